# Layout checked against Freescale's MK64F12.svd, and the rules against its field descriptions and access
# rights. No manual was consulted. Unconfirmed: the memories, which are the largest of the line, and the
# clock formulas, which are checked only by booting firmware.
extends: timing/k64
description: NXP Kinetis K64
known_as: [mk64f]
core: m4
fpu: true
priority_bits: 4
bit_banding: true
dma_from_starts: true
flash_controller: FTFE
no_dma: [GPIO, PORT, SIM, FTM, PIT]
memory:
  flash: {start: 0, size: 1M, kind: flash}
  flex_nvm: {start: 0x10000000, size: 128K, kind: flash}
  # Emulated EEPROM, whose contents last.
  flex_ram: {start: 0x14000000, size: 4K, kind: backup}
  sram_lower: {start: 0x1fff0000, size: 64K, kind: ram}
  sram: {start: 0x20000000, size: 192K, kind: ram}
  peripherals: {start: 0x40000000, size: 1M, kind: device}
  external: {start: 0x60000000, size: 2048M, kind: external}
  core_peripherals: {start: 0xe0080000, size: 8K, kind: device}
types:
  gpio:
    PDOR: 0x00
    PSOR: 0x04 sets PDOR
    PCOR: 0x08 clears PDOR
    PTOR: 0x0c toggles PDOR
    PDIR: 0x10 input
    PDDR: 0x14
  # A pin's reset value depends on the pin.
  port:
    PCR<0-31>: 0x00 volatile
    ISFR: 0xa0 input
  uart:
    BDH: {at: 0x00, bits: 8}
    BDL: {at: 0x01, bits: 8, reset: 4}
    C1: {at: 0x02, bits: 8}
    C2: {at: 0x03, bits: 8, RWU: 1 volatile}
    S1: {at: 0x04, bits: 8, rule: input, RDRF: 5, TC: 6 ready, TDRE: 7 ready}
    D: {at: 0x07, bits: 8, rule: constant, RT: 0..7 stream when S1.RDRF}
  spi:
    MCR: {at: 0x00, reset: 0x4001, CLR_RXF: 10 constant, CLR_TXF: 11 constant}
    CTAR<0-1>: {at: 0x0c, reset: 0x78000000}
    SR: {at: 0x2c, rule: input, RFDF: 17 ready, TFFF: 25 ready, EOQF: 28 ready, TCF: 31 ready}
    PUSHR: 0x34 volatile
    POPR: {at: 0x38, rule: input, RXDATA: 0..15 stream when SR.RFDF}
  i2c:
    F: {at: 0x01, bits: 8}
    C1: {at: 0x02, bits: 8, RSTA: 2 constant, MST: 5 volatile}
    S: {at: 0x03, bits: 8, rule: input, IICIF: 1 ready, BUSY: 5 input like C1.MST, TCF: 7 ready}
    D: {at: 0x04, bits: 8, rule: constant, DATA: 0..7 stream when S.IICIF}
  adc:
    SC1<0-1>: {at: 0x00, reset: 0x1f, COCO: 7 ready}
    CFG1: 0x08
    CFG2: 0x0c
    R<0-1>: {at: 0x10, rule: constant, D: 0..15 input}
    SC2: {at: 0x20, ADACT: 7 input}
    SC3: {at: 0x24, CALF: 6 input, CAL: 7 clears itself}
  ftm:
    SC: {at: 0x00, PS: 0..2, TOF: 7 ready}
    CNT: {at: 0x04, rule: constant, COUNT: "0..15 counts every 2 << SC.PS"}
    MOD: 0x08 volatile
peripherals:
  AIPS0: {at: 0x40000000}
  AXBS: {at: 0x40004000, size: 4K}
  DMA: {at: 0x40008000, size: 8K}
  MPU: {at: 0x4000d000, size: 4K}
  FMC: {at: 0x4001f000, registers: {PFB0CR: {at: 0x04, reset: 0x3004001f, CINV_WAY: 20..23 constant, S_B_INV: 19 constant, B0MW: 17..18 constant, B0RWSC: 28..31 input}}}
  FTFE:
    at: 0x40020000
    irq: 18
    registers:
      FSTAT: {at: 0x00, bits: 8, rule: input, CCIF: 7 ready}
      FCNFG: {at: 0x01, bits: 8, rule: volatile, EEERDY: 0 ready}
  DMAMUX: {at: 0x40021000}
  CAN0: {at: 0x40024000, size: 4K, irq: 75}
  RNG: {at: 0x40029000, irq: 23, registers: {SR: {at: 0x04, reset: 0x10100, rule: input}, OR: 0x0c input}}
  I2S0: {at: 0x4002f000, irq: 28}
  CRC: {at: 0x40032000}
  PDB0: {at: 0x40036000, irq: 52}
  PIT: {at: 0x40037000, registers: {TFLG<0-3>: {at: 0x10c, step: 16, rule: constant, TIF: 0 ready}}}
  RTC: {at: 0x4003d000, size: 4K, irq: 46}
  RFVBAT: {at: 0x4003e000}
  LPTMR0: {at: 0x40040000, irq: 58}
  RFSYS: {at: 0x40041000}
  SIM:
    at: 0x40047000
    size: 8K
    registers:
      SOPT2: {at: 0x1004, reset: 0x1000}
      CLKDIV1: {at: 0x1044, reset: 0x10000, OUTDIV4: 16..19, OUTDIV2: 24..27, OUTDIV1: 28..31}
  WDOG: {at: 0x40052000, irq: 22}
  MCG:
    at: 0x40064000
    registers:
      C1: {at: 0x00, bits: 8, reset: 4, IREFS: 2, FRDIV: 3..5, CLKS: 6..7}
      C2: {at: 0x01, bits: 8, reset: 0x80, IRCS: 0, RANGE: 4..5, FCFTRIM: 6 volatile}
      C4: {at: 0x03, bits: 8, SCFTRIM: 0 volatile, FCTRIM: 1..4 volatile, DRST_DRS: 5..6, DMX32: 7}
      C5: {at: 0x04, bits: 8, PRDIV0: 0..4}
      C6: {at: 0x05, bits: 8, VDIV0: 0..4, PLLS: 6}
      # CLKST is 3 for the PLL and 0 for the FLL, though CLKS selects both as 0. No rule says that.
      S: {at: 0x06, bits: 8, reset: 0x10, rule: input, IRCST: 0 follows C2.IRCS, OSCINIT0: 1 ready,
        CLKST: 2..3 input like C1.CLKS, IREFST: 4 follows C1.IREFS, PLLST: 5 follows C6.PLLS, LOCK0: 6 ready}
      SC: {at: 0x08, bits: 8, reset: 2, LOCS0: 0 input, FCRDIV: 1..3, ATMF: 5 input, ATME: 7 clears itself}
      C7: {at: 0x0c, bits: 8, OSCSEL: 0..1}
  OSC: {at: 0x40065000}
  USB0: {at: 0x40072000, irq: 53, registers: {USBTRC0: {at: 0x10c, bits: 8, rule: volatile, USBRESET: 7 clears itself}}}
  CMP: {at: 0x40073000}
  VREF: {at: 0x40074000}
  LLWU: {at: 0x4007c000, irq: 21}
  PMC: {at: 0x4007d000, irq: 20, registers: {REGSC: {at: 0x02, bits: 8, reset: 4, REGONS: 2 input, ACKISO: 3 input}}}
  SMC: {at: 0x4007e000, registers: {PMSTAT: {at: 0x03, bits: 8, reset: 1, rule: input}}}
  RCM: {at: 0x4007f000, registers: {SRS0: {at: 0x00, bits: 8, reset: 0x82, rule: input}}}
  SDHC: {at: 0x400b1000, irq: 81}
  ENET: {at: 0x400c0000, size: 4K, irq: 82}
  DAC0: {at: 0x400cc000, irq: 56}
  DAC1: {at: 0x400cd000, irq: 72}
  UART0: {type: uart, at: 0x4006a000, irq: 31}
  UART1: {type: uart, at: 0x4006b000, irq: 33}
  UART2: {type: uart, at: 0x4006c000, irq: 35}
  UART3: {type: uart, at: 0x4006d000, irq: 37}
  UART4: {type: uart, at: 0x400ea000, irq: 66}
  UART5: {type: uart, at: 0x400eb000, irq: 68}
  SPI0: {type: spi, at: 0x4002c000, irq: 26}
  SPI1: {type: spi, at: 0x4002d000, irq: 27}
  SPI2: {type: spi, at: 0x400ac000, irq: 65}
  I2C0: {type: i2c, at: 0x40066000, irq: 24}
  I2C1: {type: i2c, at: 0x40067000, irq: 25}
  I2C2: {type: i2c, at: 0x400e6000, irq: 74}
  ADC0: {type: adc, at: 0x4003b000, irq: 39}
  ADC1: {type: adc, at: 0x400bb000, irq: 73}
  FTM0: {type: ftm, at: 0x40038000, irq: 42}
  FTM1: {type: ftm, at: 0x40039000, irq: 43}
  FTM2: {type: ftm, at: 0x4003a000, irq: 44}
  FTM3: {type: ftm, at: 0x400b9000, irq: 71}
  PORTA: {type: port, at: 0x40049000, irq: 59}
  PORTB: {type: port, at: 0x4004a000, irq: 60}
  PORTC: {type: port, at: 0x4004b000, irq: 61}
  PORTD: {type: port, at: 0x4004c000, irq: 62}
  PORTE: {type: port, at: 0x4004d000, irq: 63}
  GPIOA: {type: gpio, at: 0x400ff000, size: 0x40}
  GPIOB: {type: gpio, at: 0x400ff040, size: 0x40}
  GPIOC: {type: gpio, at: 0x400ff080, size: 0x40}
  GPIOD: {type: gpio, at: 0x400ff0c0, size: 0x40}
  GPIOE: {type: gpio, at: 0x400ff100, size: 0x40}
interrupts: {PIT0: 48, PIT1: 49, PIT2: 50, PIT3: 51}
clocks:
  crystal: 16000000
  external: "[crystal, 32768, 48000000][MCG.C7.OSCSEL]"
  fll_divider: "[1 << MCG.C1.FRDIV, [32, 64, 128, 256, 512, 1024, 1280, 1536][MCG.C1.FRDIV]][MCG.C2.RANGE]"
  fll_input: "[[external / fll_divider, external / (1 << MCG.C1.FRDIV), external / fll_divider][MCG.C7.OSCSEL], 32768][MCG.C1.IREFS]"
  fll: "fll_input * [[640, 1280, 1920, 2560][MCG.C4.DRST_DRS], [732, 1464, 2197, 2929][MCG.C4.DRST_DRS]][MCG.C4.DMX32]"
  pll: external * (MCG.C6.VDIV0 + 24) / (MCG.C5.PRDIV0 + 1)
  internal: "[32768, 4000000 / (1 << MCG.SC.FCRDIV)][MCG.C2.IRCS]"
  core: "[[fll, pll][MCG.C6.PLLS], internal, external][MCG.C1.CLKS] / (SIM.CLKDIV1.OUTDIV1 + 1)"
clock_limits: {crystal: 3_000_000..50_000_000, core: 0..120_000_000}
