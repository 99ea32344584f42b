# Layout checked against ST's STM32G474xx.svd.
# The rules were compared with its field descriptions and a related manual: see parts/stm32g.
extends: [parts/stm32g, timing/stm32g474]
description: STMicroelectronics STM32G474
core: m4
fpu: true
priority_bits: 4
bit_banding: true
memory:
  flash: {size: 512K}
  sram: {size: 96K}
  ccm: {start: 0x10000000, size: 32K, kind: ram}
  ccm_above_sram: {start: 0x20018000, alias_of: ccm}
  external: {start: 0x60000000, size: 1024M, kind: ram}
  external_control: {start: 0xa0000000, size: 8K, kind: device}
types:
  gpio: {MODER: {at: 0x00, reset: 0xffffffff}}
  g4-adc:
    ISR: {at: 0x00, rule: input, ADRDY: 0 ready, EOSMP: 1 ready, EOC: 2 ready, EOS: 3 ready, OVR: 4,
      JEOC: 5 ready, JEOS: 6 ready}
    IER: 0x04
    CR: {at: 0x08, reset: 0x20000000, ADEN: 0 volatile, ADDIS: 1 clears itself, ADSTART: 2 clears itself,
      JADSTART: 3 clears itself, ADSTP: 4 clears itself, JADSTP: 5 clears itself, ADVREGEN: 28 volatile,
      ADCAL: 31 clears itself}
    CFGR: {at: 0x0c, reset: 0x80000000}
    CFGR2: 0x10
    SMPR<1-2>: 0x14
    SQR<1-4>: 0x30
    DR: {at: 0x40, rule: constant, RDATA: 0..15 input}
    JDR<1-4>: {at: 0x80, rule: constant, JDATA: 0..15 input}
peripherals:
  RCC:
    irq: 5
    registers:
      CFGR: {at: 0x08, reset: 5, SW: 0..1, SWS: 2..3 follows SW, HPRE: 4..7, PPRE1: 8..10, PPRE2: 11..13}
      PLLCFGR: {at: 0x0c, reset: 0x1000, PLLSRC: 0..1, PLLM: 4..7, PLLN: 8..14, PLLREN: 24, PLLR: 25..26}
      AHB1ENR: {at: 0x48, reset: 0x100}
      AHB<2-3>ENR: 0x4c
      APB1ENR1: {at: 0x58, reset: 0x400}
      APB1ENR2: 0x5c
      APB2ENR: 0x60
      CCIPR: 0x88
      BDCR: {at: 0x90}
      CSR: {at: 0x94}
      CRRCR: {at: 0x98, HSI48ON: 0, HSI48RDY: 1 follows HSI48ON, HSI48CAL: 7..15 input}
  FLASH: {irq: 4, registers: {ACR: {reset: 0x600, LATENCY: 0..3, DCEN: 10}}}
  PWR: {registers: {CR5: {at: 0x80, reset: 0x100, R1MODE: 8}}}
  GPIOA: {type: gpio, at: 0x48000000}
  GPIOB: {type: gpio, at: 0x48000400}
  GPIOC: {type: gpio, at: 0x48000800}
  GPIOD: {type: gpio, at: 0x48000c00}
  GPIOE: {type: gpio, at: 0x48001000}
  GPIOF: {type: gpio, at: 0x48001400}
  GPIOG: {type: gpio, at: 0x48001800}
  RTC: {irq: 3}
  TIM1: {irq: 25}
  TIM2: {irq: 28}
  TIM3: {irq: 29}
  TIM4: {type: timer, at: 0x40000800, irq: 30}
  TIM5: {type: wide-timer, at: 0x40000c00, irq: 50}
  TIM6: {irq: 54}
  TIM7: {irq: 55}
  TIM8: {type: timer, at: 0x40013400, irq: 44}
  TIM15: {irq: 24}
  TIM16: {irq: 25}
  TIM17: {irq: 26}
  TIM20: {type: timer, at: 0x40015000, irq: 78}
  SPI1: {irq: 35}
  SPI2: {irq: 36}
  SPI3: {type: spi, at: 0x40003c00, irq: 51}
  USART1: {irq: 37}
  USART2: {irq: 38}
  USART3: {irq: 39}
  UART4: {type: usart, at: 0x40004c00, irq: 52}
  UART5: {type: usart, at: 0x40005000, irq: 53}
  LPUART1: {irq: 91}
  I2C1: {irq: 31}
  I2C2: {irq: 33}
  I2C3: {type: i2c, at: 0x40007800, irq: 92}
  ADC1: {type: g4-adc, at: 0x50000000, size: 0x100, irq: 18}
  ADC2: {type: g4-adc, at: 0x50000100, size: 0x100, irq: 18}
  ADC3: {type: g4-adc, at: 0x50000400, size: 0x100, irq: 47}
  ADC4: {type: g4-adc, at: 0x50000500, size: 0x100, irq: 61}
  ADC5: {type: g4-adc, at: 0x50000600, size: 0x100, irq: 62}
  ADC12_COMMON: {at: 0x50000300, size: 0x100, registers: {CCR: 0x08}}
  ADC345_COMMON: {at: 0x50000700, size: 0x100, registers: {CCR: 0x08}}
  DAC1: {at: 0x50000800}
  DMA2: {type: dma, at: 0x40020400}
  CORDIC: {at: 0x40020c00, irq: 100}
  FMAC: {at: 0x40021400, irq: 101}
  HRTIM: {at: 0x40016800, irq: 67}
  FDCAN1: {at: 0x40006400, irq: 21}
  USB: {at: 0x40005c00, size: 0x800, irq: 20}
  DBGMCU: {at: 0xe0042000}
interrupts: {EXTI0_1: null, EXTI2_3: null, EXTI4_15: null, DMA1_Channel2_3: null, EXTI0: 6, EXTI1: 7,
  EXTI2: 8, EXTI3: 9, EXTI4: 10, DMA1_Channel1: 11, DMA1_Channel2: 12, DMA1_Channel3: 13,
  DMA1_Channel4: 14, DMA1_Channel5: 15, DMA1_Channel6: 16, DMA1_Channel7: 17, ADC1_2: 18, EXTI9_5: 23,
  TIM1_UP_TIM16: 25, TIM1_CC: 27, EXTI15_10: 40, TIM6_DAC: 54}
clocks:
  system: "[hsi, hsi, crystal, vco / (2 * RCC.PLLCFGR.PLLR + 2)][RCC.CFGR.SW]"
  apb1: core / [1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE1]
  apb2: core / [1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE2]
