# Layout checked against ST's STM32F103xx.svd. The memories are the largest of the line.
# Its manual is RM0008, whose sections are cited in the parts that it extends.
extends: [parts/stm32f1, timing/stm32f103]
description: STMicroelectronics STM32F103
memory:
  flash: {size: 1M}
  sram: {size: 96K}
peripherals:
  FLASH:
    registers:
      ACR: {at: 0x00, reset: 0x30, LATENCY: 0..2, PRFTBE: 4, PRFTBS: 5 follows PRFTBE}
  ADC2: {type: adc, at: 0x40012800, irq: 18}
  ADC3: {type: adc, at: 0x40013c00, irq: 47}
  TIM8: {type: timer, at: 0x40013400, irq: 44}
  USB: {at: 0x40005c00, size: 0x800, irq: 20}
  CAN1: {type: can, at: 0x40006400, irq: 20}
  SDIO: {at: 0x40018000, irq: 49}
interrupts: {ADC1_2: 18, USB_HP_CAN1_TX: 19, USB_LP_CAN1_RX0: 20}
clocks:
  pll_input: "[hsi / 2, crystal / (RCC.CFGR.PLLXTPRE + 1)][RCC.CFGR.PLLSRC]"
