# The peripherals that the SAM D21 and D51 share. What was checked is in each chip's file.
no_dma: [PORT, IOBUS, GCLK, MCLK, PM, EIC, SERCOM, TC, TCC]
types:
  port:
    DIR: 0x00
    DIRCLR: 0x04 clears DIR readback
    DIRSET: 0x08 sets DIR readback
    DIRTGL: 0x0c toggles DIR readback
    OUT: 0x10
    OUTCLR: 0x14 clears OUT readback
    OUTSET: 0x18 sets OUT readback
    OUTTGL: 0x1c toggles OUT readback
    IN: 0x20 input
  # As a UART, an SPI or an I2C port: the flags that answer a transfer are the same bits.
  # A software reset clears ENABLE.
  sercom:
    CTRLA: {at: 0x00, SWRST: 0 clears itself, ENABLE: 1 volatile, MODE: 2..4}
    CTRLB: 0x04 volatile
    BAUD: 0x0c
    INTENCLR: {at: 0x14, bits: 8, rule: clears INTENSET readback}
    INTENSET: {at: 0x16, bits: 8, rule: sets INTENSET readback}
    INTFLAG: {at: 0x18, bits: 8, rule: input, DRE: 0 ready, TXC: 1 ready, RXC: 2}
    STATUS: {at: 0x1a, bits: 16, reset: 0x10, rule: input, BUSSTATE: 4..5}
    SYNCBUSY: 0x1c input
    DATA: {at: 0x28, rule: constant, DATA: 0..8 stream when INTFLAG.RXC}
  tcc:
    CTRLA: {at: 0x00, SWRST: 0 clears itself, ENABLE: 1 volatile}
    SYNCBUSY: 0x08 input
    INTFLAG: {at: 0x2c, rule: input, OVF: 0 ready}
    PER: {at: 0x40, reset: 0xffffffff, rule: volatile}
    CC<0-3>: 0x44 volatile
