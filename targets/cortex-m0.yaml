extends: timing/cortex-m0
description: A bare Cortex-M0, with no wait states and no peripherals
core: m0
priority_bits: 2
