# Layout checked against ST's STM32L0x3.svd.
# Its manual, RM0367, was not consulted. The rules in this file were compared only with the SVD's
# field descriptions and access rights; the shared ones with the manuals that their parts cite.
extends: [parts/stm32-late, timing/stm32l053]
description: STMicroelectronics STM32L053
core: m0plus
memory:
  flash: {size: 64K}
  eeprom: {start: 0x08080000, size: 2K, kind: ram}
  sram: {size: 8K}
types:
  gpio: {MODER: {at: 0x00, reset: 0xffffffff}}
peripherals:
  RCC:
    registers:
      CR: {at: 0x00, reset: 0x300, HSI16ON: 0, HSI16KERON: 1 volatile,
        HSI16RDYF: 2 follows HSI16ON, HSI16DIVEN: 3,
        HSI16DIVF: 4 follows HSI16DIVEN, MSION: 8, MSIRDY: 9 follows MSION, HSEON: 16,
        HSERDY: 17 follows HSEON, PLLON: 24, PLLRDY: 25 follows PLLON}
      ICSCR: {at: 0x04, reset: 0xb000, HSI16CAL: 0..7 input, MSIRANGE: 13..15, MSICAL: 16..23 input}
      CRRCR: {at: 0x08, HSI48ON: 0, HSI48RDY: 1 follows HSI48ON, HSI48CAL: 8..15 input}
      CFGR: {at: 0x0c, SW: 0..1, SWS: 2..3 follows SW, HPRE: 4..7, PPRE1: 8..10, PPRE2: 11..13,
        PLLSRC: 16, PLLMUL: 18..21, PLLDIV: 22..23}
      IOPENR: 0x2c
      AHBENR: {at: 0x30, reset: 0x100}
      APB2ENR: 0x34
      APB1ENR: 0x38
      CCIPR: 0x4c
      CSR: {at: 0x50, reset: 0x0c000000, rule: volatile, LSION: 0 stored, LSIRDY: 1 follows LSION,
        LSEON: 8 stored, LSERDY: 9 follows LSEON}
  FLASH:
    registers:
      ACR: {at: 0x00, LATENCY: 0, PRFTEN: 1, DISAB_BUF: 5, PRE_READ: 6}
      PECR: 0x04 volatile
      SR: {at: 0x18, reset: 0x0c, rule: input, BSY: 0, EOP: 1}
  PWR:
    registers:
      CR: {at: 0x00, reset: 0x1000, CWUF: 2 constant, CSBF: 3 constant, VOS: 11..12}
      CSR: {at: 0x04, rule: volatile, VREFINTRDYF: 3 ready, VOSF: 4 input}
  GPIOA: {type: gpio, at: 0x50000000}
  GPIOB: {type: gpio, at: 0x50000400}
  GPIOC: {type: gpio, at: 0x50000800}
  GPIOD: {type: gpio, at: 0x50000c00}
  GPIOH: {type: gpio, at: 0x50001c00}
  TIM2: {type: timer, at: 0x40000000, irq: 15}
  TIM3: null
  TIM7: null
  TIM21: {type: timer, at: 0x40010800, irq: 20}
  TIM22: {type: timer, at: 0x40011400, irq: 22}
  LPUART1: {type: usart, at: 0x40004800, irq: 29}
  LPTIM: {at: 0x40007c00, irq: 13}
  LCD: {at: 0x40002400, irq: 30}
  USB: {at: 0x40005c00, size: 0x800, irq: 31}
  CRS: {at: 0x40006c00}
  DAC: {at: 0x40007400}
interrupts: {DMA1_Channel4_5_6_7: 11, ADC1_COMP: 12, TIM6_DAC: 17}
clocks:
  msi: 65536 << RCC.ICSCR.MSIRANGE
  hsi: "[16000000, 4000000][RCC.CR.HSI16DIVEN]"
  vco: "[hsi, crystal][RCC.CFGR.PLLSRC] * [3, 4, 6, 8, 12, 16, 24, 32, 48][RCC.CFGR.PLLMUL]"
  system: "[msi, hsi, crystal, vco / (RCC.CFGR.PLLDIV + 1)][RCC.CFGR.SW]"
  apb1: core / [1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE1]
  apb2: core / [1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE2]
