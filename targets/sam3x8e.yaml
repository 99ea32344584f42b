# Layout checked against Microchip's ATSAM3X8E.svd.
# The rules were compared with the SVD's field descriptions and access rights. Of the data sheet,
# Atmel-11057C, only 31.5.8 (PDSR) and 43.6.11 (LCDR and TAG) were consulted.
extends: timing/sam3x8e
mpu_regions: 8
description: Microchip SAM3X8E
known_as: [sam3x, atsam3x]
core: m3
priority_bits: 4
bit_banding: true
systick_divider: 8
dma_from_starts: true
flash_controller: EFC0
no_dma: [PIO, PMC, TC]
memory:
  flash: {start: 0x00080000, size: 512K, kind: flash}
  boot: {start: 0, alias_of: flash}
  rom: {start: 0x00100000, size: 16K, kind: device}
  # SRAM0 is seen twice, the second time just below SRAM1, which makes the two one block.
  sram: {start: 0x20070000, size: 96K, kind: ram}
  sram0: {start: 0x20000000, size: 64K, alias_of: sram}
  nand_ram: {start: 0x20100000, size: 4224, kind: ram}
  usb_ram: {start: 0x20180000, size: 512K, kind: device}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
  external: {start: 0x60000000, size: 512M, kind: external}
types:
  pio:
    PER: 0x00 sets PSR
    PDR: 0x04 clears PSR
    PSR: {at: 0x08, reset: 0xffffffff, rule: constant}
    OER: 0x10 sets OSR
    ODR: 0x14 clears OSR
    OSR: 0x18 constant
    SODR: 0x30 sets ODSR
    CODR: 0x34 clears ODSR
    # A write changes only the pins that OWER has enabled (SAM4S data sheet 11100F, 31.5.5).
    ODSR: {at: 0x38, rule: volatile, P<0-31>: 0}
    PDSR: {at: 0x3c, rule: input, P<0-31>: 0}
    IER: 0x40 sets IMR
    IDR: 0x44 clears IMR
    IMR: 0x48 constant
    ISR: 0x4c input
    ABSR: 0x70
    OWER: 0xa0 constant
  uart:
    CR: 0x00 constant
    MR: 0x04
    IER: 0x08 sets IMR
    IDR: 0x0c clears IMR
    IMR: 0x10 constant
    SR: {at: 0x14, rule: input, RXRDY: 0, TXRDY: 1 ready, ENDTX: 4 ready, OVRE: 5, TXEMPTY: 9 ready, TXBUFE: 11 ready}
    RHR: {at: 0x18, rule: constant, RXCHR: 0..8 stream when SR.RXRDY}
    THR: 0x1c constant
    BRGR: 0x20
  twi:
    CR: 0x00 constant
    MMR: 0x04
    CWGR: 0x10
    SR: {at: 0x20, rule: input, TXCOMP: 0 ready, RXRDY: 1 ready, TXRDY: 2 ready, NACK: 8}
    IER: 0x24 sets IMR
    IDR: 0x28 clears IMR
    IMR: 0x2c constant
    RHR: {at: 0x30, rule: constant, RXDATA: 0..7 stream when SR.RXRDY}
    THR: 0x34 constant
  channel:
    CCR: 0x00 constant
    CMR: {at: 0x04, TCCLKS: 0..2}
    CV: {at: 0x10, rule: "counts every [2, 8, 32, 128, 2563][CMR.TCCLKS]"}
    RA: 0x14 volatile
    RB: 0x18 volatile
    RC: 0x1c
    SR: {at: 0x20, rule: input, CPCS: 4 ready}
    IER: 0x24 sets IMR
    IDR: 0x28 clears IMR
    IMR: 0x2c constant
  efc:
    FMR: {at: 0x00, FWS: 8..11, SCOD: 16, FAM: 24}
    FCR: 0x04 constant
    FSR: {at: 0x08, rule: input, FRDY: 0 ready}
peripherals:
  PMC:
    at: 0x400e0600
    size: 0x200
    irq: 5
    registers:
      PCER0: 0x10 sets PCSR0
      PCDR0: 0x14 clears PCSR0
      PCSR0: 0x18 constant
      UCKR: {at: 0x1c, reset: 0x10200800}
      MOR: {at: 0x20, reset: 8, MOSCXTEN: 0, MOSCRCEN: 3, MOSCRCF: 4..6, KEY: 16..23 constant, MOSCSEL: 24}
      PLLAR: {at: 0x28, reset: 0x3f00, DIVA: 0..7, MULA: 16..26}
      MCKR: {at: 0x30, reset: 1, CSS: 0..1, PRES: 4..6, PLLADIV2: 12, UPLLDIV2: 13}
      SR: {at: 0x68, rule: input, MOSCXTS: 0 ready, LOCKA: 1 ready, MCKRDY: 3 ready, LOCKU: 6 ready,
        PCKRDY<0-2>: 8 ready, MOSCSELS: 16 ready, MOSCRCS: 17 ready}
      PCER1: 0x100 sets PCSR1
      PCDR1: 0x104 clears PCSR1
      PCSR1: 0x108 constant
  EFC0: {type: efc, at: 0x400e0a00, size: 0x200, irq: 6}
  EFC1: {type: efc, at: 0x400e0c00, size: 0x200, irq: 7}
  UART: {type: uart, at: 0x400e0800, size: 0x140, irq: 8}
  USART0: {type: uart, at: 0x40098000, irq: 17}
  USART1: {type: uart, at: 0x4009c000, irq: 18}
  USART2: {type: uart, at: 0x400a0000, irq: 19}
  USART3: {type: uart, at: 0x400a4000, irq: 20}
  PIOA: {type: pio, at: 0x400e0e00, size: 0x200, irq: 11}
  PIOB: {type: pio, at: 0x400e1000, size: 0x200, irq: 12}
  PIOC: {type: pio, at: 0x400e1200, size: 0x200, irq: 13}
  PIOD: {type: pio, at: 0x400e1400, size: 0x200, irq: 14}
  TWI0: {type: twi, at: 0x4008c000, irq: 22}
  TWI1: {type: twi, at: 0x40090000, irq: 23}
  SPI0:
    at: 0x40008000
    irq: 24
    registers:
      MR: 0x04
      RDR: {at: 0x08, rule: constant, RD: 0..15 stream when SR.RDRF, PCS: 16..19 input}
      TDR: 0x0c constant
      SR: {at: 0x10, rule: input, RDRF: 0 ready, TDRE: 1 ready, TXEMPTY: 9 ready}
      CSR<0-3>: 0x30
  # The nine timer channels, named as their interrupts are.
  TC0: {type: channel, at: 0x40080000, size: 0x40, irq: 27}
  TC1: {type: channel, at: 0x40080040, size: 0x40, irq: 28}
  TC2: {type: channel, at: 0x40080080, size: 0x80, irq: 29}
  TC3: {type: channel, at: 0x40084000, size: 0x40, irq: 30}
  TC4: {type: channel, at: 0x40084040, size: 0x40, irq: 31}
  TC5: {type: channel, at: 0x40084080, size: 0x80, irq: 32}
  TC6: {type: channel, at: 0x40088000, size: 0x40, irq: 33}
  TC7: {type: channel, at: 0x40088040, size: 0x40, irq: 34}
  TC8: {type: channel, at: 0x40088080, size: 0x80, irq: 35}
  PWM:
    at: 0x40094000
    irq: 36
    registers:
      CLK: 0x00
      ENA: 0x04 sets SR
      DIS: 0x08 clears SR
      SR: 0x0c volatile
      CMR<0-7>: {at: 0x200, step: 32}
      CDTY<0-7>: {at: 0x204, step: 32, rule: volatile}
      CDTYUPD<0-7>: {at: 0x208, step: 32, rule: constant}
      CPRD<0-7>: {at: 0x20c, step: 32, rule: volatile}
  ADC:
    at: 0x400c0000
    irq: 37
    registers:
      CR: 0x00 constant
      MR: 0x04
      CHER: 0x10 sets CHSR
      CHDR: 0x14 clears CHSR
      CHSR: 0x18 constant
      LCDR: {at: 0x20, rule: constant, LDATA: 0..11 input, CHNB: 12..15 input if EMR.TAG}
      ISR: {at: 0x30, rule: input, EOC<0-15>: 0 ready, DRDY: 24 ready}
      EMR: {at: 0x40, TAG: 24}
      CDR<0-15>: {at: 0x50, rule: constant, DATA: 0..11 input}
  DACC: {at: 0x400c8000, irq: 38, registers: {ISR: {at: 0x30, rule: input, TXRDY: 0 ready, EOC: 1 ready}}}
  DMAC: {at: 0x400c4000, irq: 39, registers: {EN: 0x04, CHSR: {at: 0x30, reset: 0x3f0000, rule: input}}}
  UOTGHS: {at: 0x400ac000, size: 4K, irq: 40, registers: {SR: {at: 0x804, rule: input, CLKUSABLE: 14 ready}}}
  TRNG: {at: 0x400bc000, irq: 41, registers: {ISR: {at: 0x1c, rule: constant, DATRDY: 0 ready}}}
  EMAC: {at: 0x400b0000, irq: 42}
  CAN0: {at: 0x400b4000, irq: 43}
  CAN1: {at: 0x400b8000, irq: 44}
  MATRIX: {at: 0x400e0400, size: 0x200}
  RSTC: {at: 0x400e1a00, size: 0x10}
  SUPC: {at: 0x400e1a10, size: 0x20}
  RTT: {at: 0x400e1a30, size: 0x20, irq: 3}
  WDT: {at: 0x400e1a50, size: 0x10, irq: 4, registers: {CR: 0x00 constant, MR: {at: 0x04, reset: 0x3fff2fff}}}
  RTC: {at: 0x400e1a60, size: 0x30, irq: 2}
clocks:
  crystal: 12000000
  main: "[[4000000, 8000000, 12000000][PMC.MOR.MOSCRCF], crystal][PMC.MOR.MOSCSEL]"
  pll: main * (PMC.PLLAR.MULA + 1) / PMC.PLLAR.DIVA / (PMC.MCKR.PLLADIV2 + 1)
  master: "[32768, main, pll, 480000000 / (PMC.MCKR.UPLLDIV2 + 1)][PMC.MCKR.CSS]"
  core: master / [1, 2, 4, 8, 16, 32, 64, 3][PMC.MCKR.PRES]
clock_limits: {crystal: 3_000_000..20_000_000, core: 0..84_000_000}
