# Layout checked against Microchip's ATSAMD21G18A.svd. The memories are the largest of the line.
# The rules were compared with the SVD's field descriptions and access rights. Of the data sheet only
# the sections on synchronisation were consulted: 14.3.1.6, 14.3.1.7 and 14.3.2.2 (ENABLE, SWRST and
# SYNCBUSY). They say that an access during synchronisation can stall the bus, which is not counted.
extends: [parts/samd, timing/samd21]
description: Microchip SAM D21
known_as: [atsamd21, samr21, atsamr21]
core: m0plus
priority_bits: 2
flash_controller: NVMCTRL
memory:
  flash: {start: 0, size: 256K, kind: flash}
  # Only some parts have this flash, which can be written while the other is read.
  rww_flash: {start: 0x00400000, size: 4K, kind: flash}
  auxiliary: {start: 0x00800000, size: 16K, kind: factory}
  user_row: {start: 0x00804000, size: 256, kind: factory}
  calibration: {start: 0x00806000, size: 40K, kind: factory}
  sram: {start: 0x20000000, size: 32K, kind: ram}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
  io_bus: {start: 0x60000000, size: 512, kind: device}
types:
  tc:
    CTRLA: {at: 0x00, bits: 16, SWRST: 0 clears itself, ENABLE: 1 volatile, PRESCALER: 8..10}
    INTENCLR: {at: 0x0c, bits: 8, rule: clears INTENSET readback}
    INTENSET: {at: 0x0d, bits: 8, rule: sets INTENSET readback}
    INTFLAG: {at: 0x0e, bits: 8, rule: input, OVF: 0 ready, MC0: 4 ready}
    STATUS: {at: 0x0f, bits: 8, rule: input, SYNCBUSY: 7}
    COUNT: {at: 0x10, rule: "counts every [1, 2, 4, 8, 16, 64, 256, 1024][CTRLA.PRESCALER]"}
peripherals:
  PM:
    at: 0x40000400
    irq: 0
    registers:
      CPUSEL: {at: 0x08, bits: 8, CPUDIV: 0..2}
      APBASEL: {at: 0x09, bits: 8}
      APBBSEL: {at: 0x0a, bits: 8}
      APBCSEL: {at: 0x0b, bits: 8}
      AHBMASK: {at: 0x14, reset: 0x7f}
      APBAMASK: {at: 0x18, reset: 0x7f}
      APBBMASK: {at: 0x1c, reset: 0x7f}
      APBCMASK: {at: 0x20, reset: 0x10000}
      RCAUSE: {at: 0x38, bits: 8, reset: 1, rule: input}
  SYSCTRL:
    at: 0x40000800
    irq: 1
    registers:
      PCLKSR: {at: 0x0c, rule: input, XOSCRDY: 0 ready, XOSC32KRDY: 1 ready, OSC32KRDY: 2 ready,
        OSC8MRDY: 3 ready, DFLLRDY: 4 ready, DFLLLCKF: 6 ready, DFLLLCKC: 7 ready, BOD33RDY: 9 ready,
        B33SRDY: 11 ready}
      XOSC: {at: 0x10, bits: 16, reset: 0x80}
      XOSC32K: {at: 0x14, bits: 16, reset: 0x80}
      OSC8M: {at: 0x20, reset: 0x87070382, ENABLE: 1, PRESC: 8..9, CALIB: 16..27 volatile, FRANGE: 30..31 volatile}
      DFLLCTRL: {at: 0x24, bits: 16, reset: 0x80, ENABLE: 1, MODE: 2}
      DFLLMUL: {at: 0x2c, MUL: 0..15}
      DPLLRATIO: {at: 0x48, LDR: 0..11, LDRFRAC: 16..19}
      DPLLCTRLB: {at: 0x4c, REFCLK: 4..5, DIV: 16..26}
      DPLLSTATUS: {at: 0x50, bits: 8, rule: input, LOCK: 0 ready, CLKRDY: 1 ready}
  # GENCTRL and GENDIV are windows on nine generators, chosen by their ID field. Only generator 0
  # feeds the core, so its settings are kept aside, in words that the chip leaves unused.
  GCLK:
    at: 0x40000c00
    registers:
      CTRL: {at: 0x00, bits: 8, SWRST: 0 clears itself}
      STATUS: {at: 0x01, bits: 8, rule: constant, SYNCBUSY: 7 input}
      CLKCTRL: {at: 0x02, bits: 16, rule: volatile, ID: 0..5}
      GENCTRL: {at: 0x04, rule: volatile, ID: 0..3, SRC: 8..12, DIVSEL: 20}
      GENDIV: {at: 0x08, rule: volatile, ID: 0..3, DIV: 8..23}
      CLKCTRL0: {at: 0x3f4, bits: 16, rule: keeps CLKCTRL when CLKCTRL.ID is 0}
      GENCTRL0: {at: 0x3f8, reset: 0x10600, rule: keeps GENCTRL when GENCTRL.ID is 0, SRC: 8..12, DIVSEL: 20}
      GENDIV0: {at: 0x3fc, rule: keeps GENDIV when GENDIV.ID is 0, DIV: 8..15}
  WDT:
    at: 0x40001000
    irq: 2
    registers:
      CTRL: {at: 0x00, bits: 8}
      CONFIG: {at: 0x01, bits: 8, reset: 0xbb}
      STATUS: {at: 0x07, bits: 8, rule: constant, SYNCBUSY: 7 input}
      CLEAR: {at: 0x08, bits: 8, rule: constant}
  RTC: {at: 0x40001400, irq: 3}
  EIC: {at: 0x40001800, irq: 4}
  DSU: {at: 0x41002000}
  NVMCTRL:
    at: 0x41004000
    irq: 5
    registers:
      CTRLB: {at: 0x04, RWS: 1..4, MANW: 7, READMODE: 16..17, CACHEDIS: 18}
      PARAM: {at: 0x08, reset: 0x31000, rule: input}
      INTFLAG: {at: 0x14, bits: 8, rule: input, READY: 0 ready}
  PORTA: {type: port, at: 0x41004400, size: 0x80}
  PORTB: {type: port, at: 0x41004480, size: 0x80}
  IOBUSA:
    at: 0x60000000
    size: 0x80
    registers: {DIR: 0x00 writes PORTA.DIR readback, DIRCLR: 0x04 clears PORTA.DIR readback,
      DIRSET: 0x08 sets PORTA.DIR readback, DIRTGL: 0x0c toggles PORTA.DIR readback,
      OUT: 0x10 writes PORTA.OUT readback, OUTCLR: 0x14 clears PORTA.OUT readback,
      OUTSET: 0x18 sets PORTA.OUT readback, OUTTGL: 0x1c toggles PORTA.OUT readback, IN: 0x20 input}
  IOBUSB:
    at: 0x60000080
    size: 0x80
    registers: {DIR: 0x00 writes PORTB.DIR readback, DIRCLR: 0x04 clears PORTB.DIR readback,
      DIRSET: 0x08 sets PORTB.DIR readback, DIRTGL: 0x0c toggles PORTB.DIR readback,
      OUT: 0x10 writes PORTB.OUT readback, OUTCLR: 0x14 clears PORTB.OUT readback,
      OUTSET: 0x18 sets PORTB.OUT readback, OUTTGL: 0x1c toggles PORTB.OUT readback, IN: 0x20 input}
  DMAC:
    at: 0x41004800
    irq: 6
    registers:
      CTRL: {at: 0x00, bits: 16, SWRST: 0 clears itself, DMAENABLE: 1 volatile}
      BASEADDR: 0x34
      WRBADDR: 0x38
  USB: {at: 0x41005000, irq: 7}
  SERCOM0: {type: sercom, at: 0x42000800, irq: 9}
  SERCOM1: {type: sercom, at: 0x42000c00, irq: 10}
  SERCOM2: {type: sercom, at: 0x42001000, irq: 11}
  SERCOM3: {type: sercom, at: 0x42001400, irq: 12}
  SERCOM4: {type: sercom, at: 0x42001800, irq: 13}
  SERCOM5: {type: sercom, at: 0x42001c00, irq: 14}
  TCC0: {type: tcc, at: 0x42002000, irq: 15}
  TCC1: {type: tcc, at: 0x42002400, irq: 16}
  TCC2: {type: tcc, at: 0x42002800, irq: 17}
  TC3: {type: tc, at: 0x42002c00, irq: 18}
  TC4: {type: tc, at: 0x42003000, irq: 19}
  TC5: {type: tc, at: 0x42003400, irq: 20}
  ADC:
    at: 0x42004000
    irq: 23
    registers:
      CTRLA: {at: 0x00, bits: 8, SWRST: 0 clears itself, ENABLE: 1 volatile}
      REFCTRL: {at: 0x01, bits: 8}
      AVGCTRL: {at: 0x02, bits: 8}
      SAMPCTRL: {at: 0x03, bits: 8}
      CTRLB: {at: 0x04, bits: 16}
      SWTRIG: {at: 0x0c, bits: 8, FLUSH: 0 clears itself, START: 1 clears itself}
      INPUTCTRL: {at: 0x10, INPUTOFFSET: 20..23 volatile}
      INTFLAG: {at: 0x18, bits: 8, rule: input, RESRDY: 0 ready}
      STATUS: {at: 0x19, bits: 8, rule: constant, SYNCBUSY: 7 input}
      RESULT: {at: 0x1a, bits: 16, rule: input}
  DAC: {at: 0x42004800, irq: 25}
clocks:
  crystal: 16000000
  osc8m: 8000000 / (1 << SYSCTRL.OSC8M.PRESC)
  # In closed loop the DFLL is taken to be locked to a reference that gives its nominal frequency.
  dfll: 48000000
  dpll_input: "[32768, crystal / (2 * SYSCTRL.DPLLCTRLB.DIV + 2), 0][SYSCTRL.DPLLCTRLB.REFCLK]"
  dpll: dpll_input * (16 * SYSCTRL.DPLLRATIO.LDR + 16 + SYSCTRL.DPLLRATIO.LDRFRAC) / 16
  source: "[crystal, 0, 0, 32768, 32768, 32768, osc8m, dfll, dpll][GCLK.GENCTRL0.SRC]"
  divider: "[[1, GCLK.GENDIV0.DIV][GCLK.GENDIV0.DIV], 2 << GCLK.GENDIV0.DIV][GCLK.GENCTRL0.DIVSEL]"
  core: source / divider / (1 << PM.CPUSEL.CPUDIV)
clock_limits: {crystal: 400_000..32_000_000, core: 0..48_000_000}
