# Layout checked against NXP's LPC176x5x_v0.2.svd.
# The rules were compared with the SVD's field descriptions and access rights. Of the user manual,
# UM10360 Rev 3, only table 280 (LSR) was consulted.
extends: timing/lpc1768
mpu_regions: 8
description: NXP LPC1768
known_as: [lpc17xx, lpc1769, lpc1758, lpc1759]
core: m3
priority_bits: 5
bit_banding: true
dma_from_starts: true
no_dma: [GPIO, GPIOINT, PINCONNECT, SYSCON, TIMER]
memory:
  flash: {start: 0, size: 512K, kind: flash}
  sram: {start: 0x10000000, size: 32K, kind: ram}
  rom: {start: 0x1fff0000, size: 8K, kind: device}
  ahb_sram: {start: 0x2007c000, size: 32K, kind: ram}
  gpio: {start: 0x2009c000, size: 16K, kind: device}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
types:
  gpio:
    DIR: 0x00
    MASK: 0x10
    PIN: {at: 0x14, rule: volatile, P<0-31>: 0}
    SET: 0x18 sets PIN readback
    CLR: 0x1c clears PIN
  timer:
    IR: {at: 0x00, rule: input, MR0INT: 0 ready}
    TCR: {at: 0x04, CEN: 0 volatile, CRST: 1}
    TC: 0x08 counts every 4 * (PR + 1)
    PR: 0x0c
    MCR: 0x14
    MR<0-3>: 0x18
    CCR: 0x28
  # The first two words are the baud divisor while LCR.DLAB is set, so they stay free.
  uart:
    RBR: {at: 0x00, rule: constant, RBR: 0..7 stream when LSR.RDR}
    IER: 0x04 volatile
    IIR: {at: 0x08, reset: 1, rule: input}
    LCR: {at: 0x0c, DLAB: 7}
    LSR: {at: 0x14, rule: input, RDR: 0, THRE: 5 ready, TEMT: 6 ready}
    FDR: {at: 0x28, reset: 0x10}
  ssp:
    CR<0-1>: 0x00
    DR: {at: 0x08, rule: constant, DATA: 0..15 stream when SR.RNE}
    SR: {at: 0x0c, rule: input, TFE: 0 ready, TNF: 1 ready, RNE: 2 ready, BSY: 4}
    CPSR: {at: 0x10, ODD: 0 constant}
  i2c:
    CONSET: {at: 0x00, rule: input, SI: 3 ready, STO: 4, STA: 5}
    STAT: {at: 0x04, reset: 0xf8, rule: constant, STATUS: 3..7 input}
    DAT: {at: 0x08, rule: constant, DATA: 0..7 stream when CONSET.SI}
    SCLH: {at: 0x10, reset: 4}
    SCLL: {at: 0x14, reset: 4}
    CONCLR: 0x18 constant
peripherals:
  SYSCON:
    at: 0x400fc000
    registers:
      FLASHCFG: {at: 0x000, reset: 0x303a, FLASHTIM: 12..15}
      PLL0CON: {at: 0x080, PLLE0: 0, PLLC0: 1}
      PLL0CFG: {at: 0x084, MSEL0: 0..14, NSEL0: 16..23}
      # These show the values in use, which change only at a feed.
      PLL0STAT: {at: 0x088, rule: constant, MSEL0: 0..14 input like PLL0CFG.MSEL0, NSEL0: 16..23 input like PLL0CFG.NSEL0,
        PLLE0_STAT: 24 input like PLL0CON.PLLE0, PLLC0_STAT: 25 input like PLL0CON.PLLC0, PLOCK0: 26 ready}
      PLL0FEED: 0x08c constant
      PLL1CON: {at: 0x0a0, PLLE1: 0, PLLC1: 1}
      PLL1CFG: {at: 0x0a4, MSEL1: 0..4, PSEL1: 5..6}
      PLL1STAT: {at: 0x0a8, rule: constant, MSEL1: 0..4 input like PLL1CFG.MSEL1, PSEL1: 5..6 input like PLL1CFG.PSEL1,
        PLLE1_STAT: 8 input like PLL1CON.PLLE1, PLLC1_STAT: 9 input like PLL1CON.PLLC1, PLOCK1: 10 ready}
      PLL1FEED: 0x0ac constant
      PCONP: 0x0c4 volatile
      CCLKCFG: {at: 0x104, CCLKSEL: 0..7}
      USBCLKCFG: 0x108
      CLKSRCSEL: {at: 0x10c, CLKSRC: 0..1}
      SCS: {at: 0x1a0, OSCEN: 5, OSCSTAT: 6 follows OSCEN}
      PCLKSEL<0-1>: 0x1a8
  WDT: {at: 0x40000000, irq: 0, registers: {MOD: 0x00 volatile, TC: {at: 0x04, reset: 0xff}, FEED: 0x08 constant}}
  TIMER0: {type: timer, at: 0x40004000, irq: 1}
  TIMER1: {type: timer, at: 0x40008000, irq: 2}
  TIMER2: {type: timer, at: 0x40090000, irq: 3}
  TIMER3: {type: timer, at: 0x40094000, irq: 4}
  PWM1: {type: timer, at: 0x40018000, irq: 9}
  UART0: {type: uart, at: 0x4000c000, irq: 5}
  UART1: {type: uart, at: 0x40010000, irq: 6}
  UART2: {type: uart, at: 0x40098000, irq: 7}
  UART3: {type: uart, at: 0x4009c000, irq: 8}
  I2C0: {type: i2c, at: 0x4001c000, irq: 10}
  I2C1: {type: i2c, at: 0x4005c000, irq: 11}
  I2C2: {type: i2c, at: 0x400a0000, irq: 12}
  SSP0: {type: ssp, at: 0x40088000, irq: 14}
  SSP1: {type: ssp, at: 0x40030000, irq: 15}
  RTC: {at: 0x40024000, irq: 17}
  GPIOINT: {at: 0x40028080, irq: 21}
  PINCONNECT: {at: 0x4002c000, registers: {PINSEL<0-4>: 0x00, PINMODE<0-4>: 0x40}}
  ADC:
    at: 0x40034000
    irq: 22
    registers:
      CR: 0x00
      GDR: {at: 0x04, rule: constant, RESULT: 4..15 input, CHN: 24..26 input, OVERRUN: 30 input, DONE: 31 ready}
      DR<0-7>: {at: 0x10, rule: constant, RESULT: 4..15 input, OVERRUN: 30 input, DONE: 31 ready}
  CAN1: {at: 0x40044000, irq: 25}
  DAC: {at: 0x4008c000}
  RITIMER: {at: 0x400b0000, irq: 29}
  MCPWM: {at: 0x400b8000, irq: 30}
  EMAC: {at: 0x50000000, size: 4K, irq: 28}
  GPDMA: {at: 0x50004000, irq: 26, registers: {ENBLDCHNS: 0x1c input, CONFIG: 0x30}}
  USB: {at: 0x5000c000, size: 4K, irq: 24}
  GPIO0: {type: gpio, at: 0x2009c000, size: 0x20}
  GPIO1: {type: gpio, at: 0x2009c020, size: 0x20}
  GPIO2: {type: gpio, at: 0x2009c040, size: 0x20}
  GPIO3: {type: gpio, at: 0x2009c060, size: 0x20}
  GPIO4: {type: gpio, at: 0x2009c080, size: 0x20}
clocks:
  crystal: 12000000
  source: "[4000000, crystal, 32768][SYSCON.CLKSRCSEL.CLKSRC]"
  pll: 2 * (SYSCON.PLL0CFG.MSEL0 + 1) * source / (SYSCON.PLL0CFG.NSEL0 + 1)
  core: "[source, pll][SYSCON.PLL0CON.PLLE0 * SYSCON.PLL0CON.PLLC0] / (SYSCON.CCLKCFG.CCLKSEL + 1)"
clock_limits: {crystal: 1_000_000..25_000_000, core: 0..120_000_000}
