# What the TI CC2650 and CC2652 share. The boot ROM is not modelled, so calls into it need stubs.
# The technical reference manuals were not consulted. Addresses and rules were compared with the
# register descriptions in TI's driver library headers, inc/hw_*.h: cc26xxware of 2016-05 for the
# CC2650, and the cc13x2_cc26x2 headers of 2018-05 for the CC2652.
priority_bits: 3
bit_banding: true
no_dma: [GPIO, IOC, GPT, PRCM]
memory:
  flash: {start: 0, kind: flash}
  rom: {start: 0x10000000, size: 256K, kind: device}
  gpram: {start: 0x11000000, size: 8K, kind: ram}
  sram: {start: 0x20000000, kind: ram}
  radio_ram: {start: 0x21000000, size: 4K, kind: ram}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
  # The unbuffered view of the peripherals. The same rules are not applied to it.
  unbuffered: {start: 0x60000000, size: 1M, kind: device}
types:
  ssi:
    CR<0-1>: 0x00
    DR: {at: 0x08, rule: constant, DATA: 0..15 stream when SR.RNE}
    SR: {at: 0x0c, reset: 3, rule: input, TFE: 0, TNF: 1, RNE: 2, BSY: 4}
    CPSR: 0x10
    IMSC: 0x14
  uart:
    DR: {at: 0x00, rule: constant, DATA: 0..7 stream when MIS.RXMIS, ERRORS: 8..11 input}
    FR: {at: 0x18, reset: 0x90, rule: input, BUSY: 3, RXFE: 4, TXFF: 5, TXFE: 7}
    IBRD: 0x24
    FBRD: 0x28
    LCRH: 0x2c
    CTL: {at: 0x30, reset: 0x300}
    IMSC: 0x38
    MIS: {at: 0x40, rule: input, RXMIS: 4}
    ICR: 0x44 constant
  timer:
    CFG: 0x00
    TAMR: 0x04
    TBMR: 0x08
    CTL: {at: 0x0c, TAEN: 0 volatile, TBEN: 8 volatile}
    IMR: 0x18
    RIS: {at: 0x1c, rule: input, TATORIS: 0 ready}
    MIS: {at: 0x20, rule: input, TATOMIS: 0 ready}
    ICLR: 0x24 constant
    TAILR: {at: 0x28, reset: 0xffffffff}
    TAMATCHR: {at: 0x30, reset: 0xffffffff}
    TAPR: 0x38
    TAR: 0x48 counts to TAILR
    TAV: 0x50 counts to TAILR
peripherals:
  PRCM:
    at: 0x40082000
    registers:
      CLKLOADCTL: {at: 0x28, rule: constant, LOAD: 0, LOAD_DONE: 1 ready}
      GPIOCLKGR: 0x48
      GPTCLKGR: 0x54
      I2CCLKGR: 0x60
      UARTCLKGR: 0x6c
      SSICLKGR: 0x78
      PDCTL0RFC: {at: 0x130, ON: 0}
      PDCTL0SERIAL: {at: 0x134, ON: 0}
      PDCTL0PERIPH: {at: 0x138, ON: 0}
      PDSTAT0: {at: 0x140, rule: constant, RFC_ON: 0 ready, SERIAL_ON: 1 ready, PERIPH_ON: 2 ready}
      PDSTAT0RFC: {at: 0x144, rule: constant, ON: 0 ready}
      PDSTAT0SERIAL: {at: 0x148, rule: constant, ON: 0 ready}
      PDSTAT0PERIPH: {at: 0x14c, rule: constant, ON: 0 ready}
      PDSTAT1: {at: 0x194, reset: 0x1a, rule: input}
  VIMS:
    at: 0x40034000
    registers:
      STAT: {at: 0x00, rule: constant, MODE: 0..1 input like CTL.MODE, INV: 2 input, MODE_CHANGING: 3 input,
        SYSBUS_LB_DIS: 4 follows CTL.SYSBUS_LB_DIS, IDCODE_LB_DIS: 5 follows CTL.IDCODE_LB_DIS}
      CTL: {at: 0x04, MODE: 0..1, PREF_EN: 2, SYSBUS_LB_DIS: 4, IDCODE_LB_DIS: 5}
  GPIO:
    at: 0x40022000
    irq: 0
    registers:
      # The same outputs, a byte for each.
      DOUT3_0: {at: 0x00, rule: constant,
        DIO0: 0 writes DOUT31_0.DIO0 readback, DIO1: 8 writes DOUT31_0.DIO1 readback,
        DIO2: 16 writes DOUT31_0.DIO2 readback, DIO3: 24 writes DOUT31_0.DIO3 readback}
      DOUT7_4: {at: 0x04, rule: constant,
        DIO4: 0 writes DOUT31_0.DIO4 readback, DIO5: 8 writes DOUT31_0.DIO5 readback,
        DIO6: 16 writes DOUT31_0.DIO6 readback, DIO7: 24 writes DOUT31_0.DIO7 readback}
      DOUT11_8: {at: 0x08, rule: constant,
        DIO8: 0 writes DOUT31_0.DIO8 readback, DIO9: 8 writes DOUT31_0.DIO9 readback,
        DIO10: 16 writes DOUT31_0.DIO10 readback, DIO11: 24 writes DOUT31_0.DIO11 readback}
      DOUT15_12: {at: 0x0c, rule: constant,
        DIO12: 0 writes DOUT31_0.DIO12 readback, DIO13: 8 writes DOUT31_0.DIO13 readback,
        DIO14: 16 writes DOUT31_0.DIO14 readback, DIO15: 24 writes DOUT31_0.DIO15 readback}
      DOUT19_16: {at: 0x10, rule: constant,
        DIO16: 0 writes DOUT31_0.DIO16 readback, DIO17: 8 writes DOUT31_0.DIO17 readback,
        DIO18: 16 writes DOUT31_0.DIO18 readback, DIO19: 24 writes DOUT31_0.DIO19 readback}
      DOUT23_20: {at: 0x14, rule: constant,
        DIO20: 0 writes DOUT31_0.DIO20 readback, DIO21: 8 writes DOUT31_0.DIO21 readback,
        DIO22: 16 writes DOUT31_0.DIO22 readback, DIO23: 24 writes DOUT31_0.DIO23 readback}
      DOUT27_24: {at: 0x18, rule: constant,
        DIO24: 0 writes DOUT31_0.DIO24 readback, DIO25: 8 writes DOUT31_0.DIO25 readback,
        DIO26: 16 writes DOUT31_0.DIO26 readback, DIO27: 24 writes DOUT31_0.DIO27 readback}
      DOUT31_28: {at: 0x1c, rule: constant,
        DIO28: 0 writes DOUT31_0.DIO28 readback, DIO29: 8 writes DOUT31_0.DIO29 readback,
        DIO30: 16 writes DOUT31_0.DIO30 readback, DIO31: 24 writes DOUT31_0.DIO31 readback}
      DOUT31_0: {at: 0x80, DIO<0-31>: 0}
      DOUTSET31_0: 0x90 sets DOUT31_0
      DOUTCLR31_0: 0xa0 clears DOUT31_0
      DOUTTGL31_0: 0xb0 toggles DOUT31_0
      DIN31_0: {at: 0xc0, rule: input, DIO<0-31>: 0}
      DOE31_0: 0xd0
      EVFLAGS31_0: 0xe0 latched until 1
  IOC: {at: 0x40081000, registers: {IOCFG<0-31>: {at: 0x00, reset: 0x6000}}}
  SSI0: {type: ssi, at: 0x40000000, irq: 7}
  SSI1: {type: ssi, at: 0x40008000, irq: 8}
  UART0: {type: uart, at: 0x40001000, irq: 5}
  I2C0:
    at: 0x40002000
    irq: 1
    registers:
      MSA: 0x800
      MSTAT: {at: 0x804, reset: 0x20, rule: input, BUSY: 0, ERR: 1, IDLE: 5}
      MDR: {at: 0x808, rule: constant, DATA: 0..7 stream when MRIS.RIS}
      MTPR: {at: 0x80c, reset: 1}
      MRIS: {at: 0x814, rule: constant, RIS: 0 ready}
      MCR: 0x820
  GPT0: {type: timer, at: 0x40010000, irq: 15}
  GPT1: {type: timer, at: 0x40011000, irq: 17}
  GPT2: {type: timer, at: 0x40012000, irq: 19}
  GPT3: {type: timer, at: 0x40013000, irq: 21}
  UDMA0: {at: 0x40020000, size: 0x800, irq: 24, registers: {CTRL: 0x08}}
  # Only a reset clears INTEN.
  WDT:
    at: 0x40080000
    irq: 14
    registers: {LOAD: {at: 0x00, reset: 0xffffffff}, CTL: {at: 0x08, INTEN: 0 volatile}, ICR: 0x0c constant}
  AON_RTC:
    at: 0x40092000
    irq: 4
    registers: {SEC: 0x08 counts every 48000000, SUBSEC: 0x0c volatile, SYNC: 0x2c input}
  AUX_ANAIF:
    at: 0x400c9000
    registers:
      ADCFIFOSTAT: {at: 0x14, rule: input, EMPTY: 0}
      ADCFIFO: {at: 0x18, rule: constant, DATA: 0..11 input}
  AUX_DDI0_OSC: {at: 0x400ca000}
  FLASH: {at: 0x40030000, size: 0x4000, irq: 26}
  EVENT: {at: 0x40083000, size: 4K}
  AON_IOC: {at: 0x40094000}
  RFC_DBELL: {at: 0x40041000}
  FCFG1: {at: 0x50001000}
clocks:
  core: 48000000
