# Layout checked against ST's STM32F100xx.svd. The memories are the largest of the line.
# Its manual is RM0041, whose sections are cited in the parts that it extends.
extends: [parts/stm32f1, timing/stm32f100]
description: STMicroelectronics STM32F100
memory:
  flash: {size: 512K}
  sram: {size: 32K}
peripherals:
  FLASH: {registers: {ACR: 0x00}}
  RCC: {registers: {CFGR2: {at: 0x2c, PREDIV1: 0..3}}}
  TIM15: {type: timer, at: 0x40014000, irq: 24}
  TIM16: {type: timer, at: 0x40014400, irq: 25}
  TIM17: {type: timer, at: 0x40014800, irq: 26}
  CEC: {at: 0x40007800, irq: 42}
clocks:
  # PLLXTPRE is the lowest bit of PREDIV1 under another name; firmware writes one or the other.
  divider: "[RCC.CFGR.PLLXTPRE, RCC.CFGR2.PREDIV1][RCC.CFGR2.PREDIV1] + 1"
  pll_input: "[hsi / 2, crystal / divider][RCC.CFGR.PLLSRC]"
