# Layout checked against ST's STM32G071.svd.
# The rules were compared with its field descriptions and a related manual: see parts/stm32g.
extends: [parts/stm32g, timing/stm32g071]
description: STMicroelectronics STM32G071
core: m0plus
memory:
  flash: {size: 128K}
  sram: {size: 36K}
types:
  gpio: {MODER: {at: 0x00, reset: 0xffffffff}}
peripherals:
  RCC:
    registers:
      CR: {HSIDIV: 11..13}
      CFGR: {at: 0x08, SW: 0..2, SWS: 3..5 follows SW, HPRE: 8..11, PPRE: 12..14}
      PLLCFGR: {at: 0x0c, reset: 0x1000, PLLSRC: 0..1, PLLM: 4..6, PLLN: 8..14, PLLREN: 28, PLLR: 29..31}
      IOPENR: 0x34
      AHBENR: {at: 0x38, reset: 0x100}
      APBENR<1-2>: 0x3c
      CCIPR: 0x54
      BDCR: {at: 0x5c}
      CSR: {at: 0x60}
  FLASH: {registers: {ACR: {reset: 0x600, LATENCY: 0..2}}}
  EXTI:
    type: null
    at: 0x40021800
    registers: {RTSR1: 0x00, FTSR1: 0x04, RPR1: 0x0c latched until 1, FPR1: 0x10 latched until 1,
      EXTICR<1-4>: 0x60, IMR1: {at: 0x80, reset: 0xfff80000}, EMR1: 0x84}
  GPIOA: {type: gpio, at: 0x50000000}
  GPIOB: {type: gpio, at: 0x50000400}
  GPIOC: {type: gpio, at: 0x50000800}
  GPIOD: {type: gpio, at: 0x50000c00}
  GPIOF: {type: gpio, at: 0x50001400}
  TIM14: {type: timer, at: 0x40002000, irq: 19}
  USART4: {type: usart, at: 0x40004c00, irq: 29}
  DAC: {at: 0x40007400}
interrupts: {ADC1_COMP: 12, TIM1_BRK_UP_TRG_COM: 13, TIM1_CC: 14}
clocks:
  system: "[hsi / (1 << RCC.CR.HSIDIV), crystal, vco / (RCC.PLLCFGR.PLLR + 1), 32000, 32768][RCC.CFGR.SW]"
  apb: core / [1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE]
