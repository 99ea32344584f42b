# The STM32H7s with one core. A fraction in a PLL's multiplier is left out of its clock.
# Compared with stm32-metapac's layouts, not with the manuals. No flag has a latency.
extends: parts/stm32-late
# Here OTG_FS is a second high-speed core, with DMA.
no_dma: [GPIO, EXTI, RCC, PWR, SYSCFG, TIM, LPTIM, USART, UART, LPUART, SPI, I2C, ADC, DAC, CRC, FLASH, IWDG, WWDG,
  RTC, DBGMCU]
core: m7
fpu: true
double_precision: true
priority_bits: 4
mpu_regions: 16
memory:
  boot: null
  itcm: {start: 0, size: 64K, kind: ram}
  d3_sram: {start: 0x38000000, size: 32K, kind: ram}
  backup: {start: 0x38800000, size: 4K, kind: backup}
  external: {start: 0x60000000, size: 1024M, kind: external}
  sdram: {start: 0xc0000000, size: 512M, kind: external}
types:
  gpio: {MODER: 0x00 volatile}
  usart: {PRESC: {at: 0x2c, PRESCALER: 0..3}}
peripherals:
  RCC:
    registers:
      CR: {at: 0x00, reset: 0x25, HSION: 0, HSIRDY: 2 follows HSION, HSIDIV: 3..4, HSIDIVF: 5 ready, CSION: 7,
        CSIRDY: 8 follows CSION, HSI48ON: 12, HSI48RDY: 13 follows HSI48ON, CKRDY: 14..15 ready, HSEON: 16,
        HSERDY: 17 follows HSEON, PLL1ON: 24, PLL1RDY: 25 follows PLL1ON, PLL2ON: 26, PLL2RDY: 27 follows PLL2ON,
        PLL3ON: 28, PLL3RDY: 29 follows PLL3ON}
      CFGR: {at: 0x10, SW: 0..2, SWS: 3..5 follows SW}
      D1CFGR: {at: 0x18, HPRE: 0..3, D1PPRE: 4..6, D1CPRE: 8..11}
      D2CFGR: {at: 0x1c, D2PPRE1: 4..6, D2PPRE2: 8..10}
      D3CFGR: {at: 0x20, D3PPRE: 4..6}
      PLLCKSELR: {at: 0x28, reset: 0x02020200, PLLSRC: 0..1, DIVM1: 4..9}
      PLLCFGR: {at: 0x2c, reset: 0x01ff0000}
      PLL<1-3>DIVR: {at: 0x30, step: 8, reset: 0x01010280, DIVN: 0..8, DIVP: 9..15}
      PLL<1-3>FRACR: {at: 0x34, step: 8}
      D1CCIPR: 0x4c
      D2CCIP<1-2>R: 0x50
      D3CCIPR: 0x58
      CIER: 0x60
      BDCR: {at: 0x70, LSEON: 0, LSERDY: 1 follows LSEON}
      CSR: {at: 0x74, LSION: 0, LSIRDY: 1 follows LSION}
      AHB3RSTR: 0x7c
      AHB<1-2>RSTR: 0x80
      AHB4RSTR: 0x88
      APB3RSTR: 0x8c
      APB1LRSTR: 0x90
      APB1HRSTR: 0x94
      APB2RSTR: 0x98
      APB4RSTR: 0x9c
      RSR: 0xd0 input
      AHB3ENR: 0xd4 volatile
      AHB<1-2>ENR: 0xd8 volatile
      AHB4ENR: 0xe0 volatile
      APB3ENR: 0xe4 volatile
      APB1LENR: 0xe8 volatile
      APB1HENR: 0xec volatile
      APB2ENR: 0xf0 volatile
      APB4ENR: 0xf4 volatile
  FLASH: {registers: {ACR: {at: 0x00, reset: 0x37, LATENCY: 0..3, WRHIGHFREQ: 4..5}}}
  PWR:
    registers:
      CSR1: {at: 0x04, rule: input, ACTVOSRDY: 13 ready, ACTVOS: 14..15 input like D3CR.VOS}
      CR3: {at: 0x0c, reset: 6, rule: volatile, USB33RDY: 26 ready}
      D3CR: {at: 0x18, reset: 0x4000, VOSRDY: 13 ready, VOS: 14..15}
clocks:
  hsi: 64000000 / (1 << RCC.CR.HSIDIV)
  pll_source: "[hsi, 4000000, crystal, 0][RCC.PLLCKSELR.PLLSRC]"
  pll_input: pll_source / RCC.PLLCKSELR.DIVM1
  vco: pll_source * (RCC.PLL1DIVR.DIVN + 1) / RCC.PLLCKSELR.DIVM1
  system: "[hsi, 4000000, crystal, vco / (RCC.PLL1DIVR.DIVP + 1)][RCC.CFGR.SW]"
  core: system / [1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 8, 16, 64, 128, 256, 512][RCC.D1CFGR.D1CPRE]
clock_limits:
  crystal: 4_000_000..50_000_000
  pll_input: 1_000_000..16_000_000
  vco: 128_000_000..960_000_000
  core: 0..480_000_000
variants:
  stm32h72 stm32h73: {clock_limits: {core: 0..550_000_000}}
  stm32h7a stm32h7b:
    peripherals: {FLASH: {registers: {ACR: {reset: 0x13}}}}
    clock_limits: {core: 0..280_000_000}
