extends: timing/cortex-m0plus
description: A bare Cortex-M0+, with no wait states and no peripherals
core: m0plus
priority_bits: 2
