# Layout checked against Microchip's ATSAMD51J19A.svd, and the rules against its field descriptions and
# access rights. The memories are the largest of the line, from the first page of the data sheet.
# Unconfirmed: SERCOM6, SERCOM7, TC6 and TC7, which only larger packages have, and the addresses of the
# memories. A peripheral that stalls the bus while it synchronises is not counted.
extends: [parts/samd, timing/samd51]
mpu_regions: 8
description: Microchip SAM D51
known_as: [atsamd51, same51, same53, same54, atsame51, atsame53, atsame54]
core: m4
fpu: true
priority_bits: 3
flash_controller: NVMCTRL
memory:
  flash: {start: 0, size: 1M, kind: flash}
  calibration: {start: 0x00800000, size: 16K, kind: factory}
  user_row: {start: 0x00804000, size: 512, kind: factory}
  serial_number: {start: 0x00806000, size: 4K, kind: factory}
  sram: {start: 0x20000000, size: 256K, kind: ram}
  peripherals: {start: 0x40000000, size: 112M, kind: device}
  backup_ram: {start: 0x47000000, size: 8K, kind: backup}
  quad_spi: {start: 0x04000000, size: 16M, kind: external}
types:
  sercom:
    DATA: {at: 0x28, rule: input, DATA: 0..8 stream when INTFLAG.RXC}
  tc:
    CTRLA: {at: 0x00, SWRST: 0 clears itself, ENABLE: 1 volatile, PRESCALER: 8..10}
    INTENCLR: {at: 0x08, bits: 8, rule: clears INTENSET readback}
    INTENSET: {at: 0x09, bits: 8, rule: sets INTENSET readback}
    INTFLAG: {at: 0x0a, bits: 8, rule: input, OVF: 0 ready, MC0: 4 ready}
    STATUS: {at: 0x0b, bits: 8, rule: input}
    SYNCBUSY: 0x10 input
    COUNT: {at: 0x14, rule: "counts every [1, 2, 4, 8, 16, 64, 256, 1024][CTRLA.PRESCALER]"}
  adc:
    CTRLA: {at: 0x00, bits: 16, SWRST: 0 clears itself, ENABLE: 1 volatile}
    INPUTCTRL: {at: 0x04, bits: 16, rule: volatile}
    CTRLB: {at: 0x06, bits: 16, rule: volatile}
    REFCTRL: {at: 0x08, bits: 8, rule: volatile}
    AVGCTRL: {at: 0x0a, bits: 8, rule: volatile}
    SAMPCTRL: {at: 0x0b, bits: 8, rule: volatile}
    SWTRIG: {at: 0x14, bits: 8, FLUSH: 0 clears itself, START: 1 clears itself}
    INTENCLR: {at: 0x2c, bits: 8, rule: clears INTENSET readback}
    INTENSET: {at: 0x2d, bits: 8, rule: sets INTENSET readback}
    INTFLAG: {at: 0x2e, bits: 8, rule: input, RESRDY: 0 ready}
    STATUS: {at: 0x2f, bits: 8, rule: input}
    SYNCBUSY: 0x30 input
    RESULT: {at: 0x40, bits: 16, rule: input}
    CALIB: {at: 0x48, bits: 16}
peripherals:
  PAC: {at: 0x40000000, irq: 41}
  PM: {at: 0x40000400, irq: 0}
  MCLK:
    at: 0x40000800
    irq: 1
    registers:
      INTFLAG: {at: 0x03, bits: 8, rule: constant, CKRDY: 0 ready}
      HSDIV: {at: 0x04, bits: 8, reset: 1, rule: constant}
      CPUDIV: {at: 0x05, bits: 8, reset: 1, DIV: 0..7}
      AHBMASK: {at: 0x10, reset: 0xffffff}
      APBAMASK: {at: 0x14, reset: 0x7ff}
      APBBMASK: {at: 0x18, reset: 0x18056}
      APBCMASK: {at: 0x1c, reset: 0x2000}
      APBDMASK: 0x20
  RSTC: {at: 0x40000c00, registers: {RCAUSE: {at: 0x00, bits: 8, reset: 1, rule: input}}}
  OSCCTRL:
    at: 0x40001000
    registers:
      STATUS: {at: 0x10, rule: input, XOSCRDY0: 0 ready, XOSCRDY1: 1 ready, DFLLRDY: 8 ready,
        DFLLLCKF: 10 ready, DFLLLCKC: 11 ready, DPLL0LCKR: 16 ready, DPLL1LCKR: 24 ready}
      XOSCCTRL<0-1>: {at: 0x14, reset: 0x80}
      DFLLCTRLA: {at: 0x1c, bits: 8, reset: 0x82}
      DFLLCTRLB: {at: 0x20, bits: 8}
      DFLLVAL: 0x24 volatile
      DFLLMUL: 0x28
      DFLLSYNC: {at: 0x2c, bits: 8, rule: input}
      DPLL<0-1>CTRLA: {at: 0x30, step: 0x14, bits: 8, reset: 0x80}
      DPLL<0-1>RATIO: {at: 0x34, step: 0x14, LDR: 0..12, LDRFRAC: 16..20}
      DPLL<0-1>CTRLB: {at: 0x38, step: 0x14, reset: 0x20, REFCLK: 5..7, DIV: 16..26}
      DPLL<0-1>SYNCBUSY: {at: 0x3c, step: 0x14, rule: input}
      DPLL<0-1>STATUS: {at: 0x40, step: 0x14, rule: constant, LOCK: 0 ready, CLKRDY: 1 ready}
  OSC32KCTRL: {at: 0x40001400, irq: 7, registers: {STATUS: {at: 0x0c, rule: input, XOSC32KRDY: 0 ready}}}
  SUPC:
    at: 0x40001800
    registers:
      STATUS: {at: 0x0c, rule: input, BOD33RDY: 0 ready, B33SRDY: 2 ready, VREGRDY: 8 ready, VCORERDY: 10 ready}
  # Generator 0 feeds the core, and starts on the DFLL. The SVD gives all generators one reset value.
  GCLK:
    at: 0x40001c00
    registers:
      CTRLA: {at: 0x00, bits: 8, SWRST: 0 clears itself}
      SYNCBUSY: 0x04 input
      GENCTRL0: {at: 0x20, reset: 0x106, SRC: 0..3, DIVSEL: 12, DIV: 16..31}
      GENCTRL<1-11>: {at: 0x24, SRC: 0..3, DIVSEL: 12, DIV: 16..31}
      PCHCTRL<0-47>: {at: 0x80, GEN: 0..3, CHEN: 6 volatile}
  WDT: {at: 0x40002000, irq: 10, registers: {SYNCBUSY: 0x08 input, CLEAR: {at: 0x0c, bits: 8, rule: constant}}}
  RTC: {at: 0x40002400, irq: 11}
  EIC: {at: 0x40002800, registers: {CTRLA: {at: 0x00, bits: 8, SWRST: 0 clears itself, ENABLE: 1 volatile}, SYNCBUSY: 0x04 input}}
  FREQM: {at: 0x40002c00, irq: 28}
  USB:
    at: 0x41000000
    irq: 80
    registers:
      CTRLA: {at: 0x00, bits: 8, SWRST: 0 clears itself, ENABLE: 1 volatile}
      SYNCBUSY: {at: 0x02, bits: 8, rule: input}
  DSU: {at: 0x41002000, size: 8K}
  NVMCTRL:
    at: 0x41004000
    irq: 29
    registers:
      CTRLA: {at: 0x00, bits: 16, reset: 4, AUTOWS: 2, RWS: 8..11, CACHEDIS0: 14}
      PARAM: {at: 0x08, reset: 0x60400, rule: input}
      INTFLAG: {at: 0x10, bits: 16, rule: input, DONE: 0 ready}
      STATUS: {at: 0x12, bits: 16, rule: input, READY: 0 ready}
  CMCC:
    at: 0x41006000
    registers:
      CTRL: {at: 0x08, CEN: 0}
      SR: {at: 0x0c, rule: constant, CSTS: 0 follows CTRL.CEN}
  PORTA: {type: port, at: 0x41008000, size: 0x80}
  PORTB: {type: port, at: 0x41008080, size: 0x80}
  PORTC: {type: port, at: 0x41008100, size: 0x80}
  PORTD: {type: port, at: 0x41008180, size: 0x80}
  DMAC:
    at: 0x4100a000
    irq: 31
    registers:
      CTRL: {at: 0x00, bits: 16, SWRST: 0 clears itself, DMAENABLE: 1 volatile}
      BASEADDR: 0x34
      WRBADDR: 0x38
  EVSYS: {at: 0x4100e000, irq: 36}
  SERCOM0: {type: sercom, at: 0x40003000, irq: 46}
  SERCOM1: {type: sercom, at: 0x40003400, irq: 50}
  SERCOM2: {type: sercom, at: 0x41012000, irq: 54}
  SERCOM3: {type: sercom, at: 0x41014000, irq: 58}
  SERCOM4: {type: sercom, at: 0x43000000, irq: 62}
  SERCOM5: {type: sercom, at: 0x43000400, irq: 66}
  SERCOM6: {type: sercom, at: 0x43000800, irq: 70}
  SERCOM7: {type: sercom, at: 0x43000c00, irq: 74}
  TC0: {type: tc, at: 0x40003800, irq: 107}
  TC1: {type: tc, at: 0x40003c00, irq: 108}
  TC2: {type: tc, at: 0x4101a000, irq: 109}
  TC3: {type: tc, at: 0x4101c000, irq: 110}
  TC4: {type: tc, at: 0x42001400, irq: 111}
  TC5: {type: tc, at: 0x42001800, irq: 112}
  TC6: {type: tc, at: 0x43001400, irq: 113}
  TC7: {type: tc, at: 0x43001800, irq: 114}
  TCC0: {type: tcc, at: 0x41016000, irq: 85}
  TCC1: {type: tcc, at: 0x41018000, irq: 92}
  TCC2: {type: tcc, at: 0x42000c00, irq: 97}
  TCC3: {type: tcc, at: 0x42001000, irq: 101}
  TCC4: {type: tcc, at: 0x43001000, irq: 104}
  PDEC: {at: 0x42001c00, irq: 115}
  AC: {at: 0x42002000, irq: 122}
  AES: {at: 0x42002400, irq: 130}
  TRNG: {at: 0x42002800, irq: 131, registers: {INTFLAG: {at: 0x0a, bits: 8, rule: constant, DATARDY: 0 ready}, DATA: 0x20 input}}
  QSPI: {at: 0x42003400, irq: 134}
  ADC0: {type: adc, at: 0x43001c00, irq: 118}
  ADC1: {type: adc, at: 0x43002000, irq: 120}
  DAC:
    at: 0x43002400
    irq: 123
    registers:
      CTRLA: {at: 0x00, bits: 8, SWRST: 0 clears itself, ENABLE: 1 volatile}
      STATUS: {at: 0x07, bits: 8, rule: constant, READY<0-1>: 0 ready, EOC<0-1>: 2 ready}
      SYNCBUSY: 0x08 input
  I2S: {at: 0x43002800, irq: 128}
  SDHC0: {at: 0x45000000, irq: 135}
clocks:
  crystal: 12000000
  # In closed loop the DFLL is taken to be locked to a reference that gives its nominal frequency.
  dfll: 48000000
  # A generator that a PLL feeds is not followed as the reference of a PLL.
  generator1: "[crystal, crystal, 0, 0, 32768, 32768, dfll, 0][GCLK.GENCTRL1.SRC]
    / [[1, GCLK.GENCTRL1.DIV][GCLK.GENCTRL1.DIV], 2 << GCLK.GENCTRL1.DIV][GCLK.GENCTRL1.DIVSEL]"
  generator2: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL2.SRC]
    / [[1, GCLK.GENCTRL2.DIV][GCLK.GENCTRL2.DIV], 2 << GCLK.GENCTRL2.DIV][GCLK.GENCTRL2.DIVSEL]"
  generator3: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL3.SRC]
    / [[1, GCLK.GENCTRL3.DIV][GCLK.GENCTRL3.DIV], 2 << GCLK.GENCTRL3.DIV][GCLK.GENCTRL3.DIVSEL]"
  generator4: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL4.SRC]
    / [[1, GCLK.GENCTRL4.DIV][GCLK.GENCTRL4.DIV], 2 << GCLK.GENCTRL4.DIV][GCLK.GENCTRL4.DIVSEL]"
  generator5: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL5.SRC]
    / [[1, GCLK.GENCTRL5.DIV][GCLK.GENCTRL5.DIV], 2 << GCLK.GENCTRL5.DIV][GCLK.GENCTRL5.DIVSEL]"
  generator6: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL6.SRC]
    / [[1, GCLK.GENCTRL6.DIV][GCLK.GENCTRL6.DIV], 2 << GCLK.GENCTRL6.DIV][GCLK.GENCTRL6.DIVSEL]"
  generator7: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL7.SRC]
    / [[1, GCLK.GENCTRL7.DIV][GCLK.GENCTRL7.DIV], 2 << GCLK.GENCTRL7.DIV][GCLK.GENCTRL7.DIVSEL]"
  generator8: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL8.SRC]
    / [[1, GCLK.GENCTRL8.DIV][GCLK.GENCTRL8.DIV], 2 << GCLK.GENCTRL8.DIV][GCLK.GENCTRL8.DIVSEL]"
  generator9: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL9.SRC]
    / [[1, GCLK.GENCTRL9.DIV][GCLK.GENCTRL9.DIV], 2 << GCLK.GENCTRL9.DIV][GCLK.GENCTRL9.DIVSEL]"
  generator10: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL10.SRC]
    / [[1, GCLK.GENCTRL10.DIV][GCLK.GENCTRL10.DIV], 2 << GCLK.GENCTRL10.DIV][GCLK.GENCTRL10.DIVSEL]"
  generator11: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, 0][GCLK.GENCTRL11.SRC]
    / [[1, GCLK.GENCTRL11.DIV][GCLK.GENCTRL11.DIV], 2 << GCLK.GENCTRL11.DIV][GCLK.GENCTRL11.DIVSEL]"
  dpll0_channel: "[0, generator1, generator2, generator3, generator4, generator5, generator6,
    generator7, generator8, generator9, generator10, generator11][GCLK.PCHCTRL1.GEN]"
  dpll0_input: "[dpll0_channel, 32768, crystal / (2 * OSCCTRL.DPLL0CTRLB.DIV + 2)][OSCCTRL.DPLL0CTRLB.REFCLK]"
  dpll0: dpll0_input * (32 * OSCCTRL.DPLL0RATIO.LDR + 32 + OSCCTRL.DPLL0RATIO.LDRFRAC) / 32
  dpll1_channel: "[0, generator1, generator2, generator3, generator4, generator5, generator6,
    generator7, generator8, generator9, generator10, generator11][GCLK.PCHCTRL2.GEN]"
  dpll1_input: "[dpll1_channel, 32768, crystal / (2 * OSCCTRL.DPLL1CTRLB.DIV + 2)][OSCCTRL.DPLL1CTRLB.REFCLK]"
  dpll1: dpll1_input * (32 * OSCCTRL.DPLL1RATIO.LDR + 32 + OSCCTRL.DPLL1RATIO.LDRFRAC) / 32
  source: "[crystal, crystal, 0, generator1, 32768, 32768, dfll, dpll0, dpll1][GCLK.GENCTRL0.SRC]"
  divider: "[[1, GCLK.GENCTRL0.DIV][GCLK.GENCTRL0.DIV], 2 << GCLK.GENCTRL0.DIV][GCLK.GENCTRL0.DIVSEL]"
  core: source / divider / MCLK.CPUDIV.DIV
clock_limits: {crystal: 8_000_000..48_000_000, core: 0..120_000_000}
