# Layout checked against ST's STM32F407.svd.
# Its manual is RM0090, whose sections are cited in the parts that it extends.
extends: [parts/stm32f4, timing/stm32f407]
description: STMicroelectronics STM32F407
memory:
  flash: {size: 1M}
  sram: {size: 128K}
