extends: timing/cortex-m4
description: A bare Cortex-M4 with its FPU, with no wait states and no peripherals
core: m4
priority_bits: 8
bit_banding: truenfpu: true
