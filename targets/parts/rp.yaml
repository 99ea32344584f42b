# What the RP2040 and the RP2350 share. Compared with the register headers of the Pico SDK, and with the
# RP2350's data sheet. A register that is not listed is an input on every read.
mpu_regions: 8
second_core: {outbox: SIO.FIFO_WR, inbox: SIO.FIFO_RD, id: SIO.CPUID, priority: BUSCTRL.BUS_PRIORITY}
atomic_aliases: {start: 0x40000000, size: 512M}
dma_from_starts: true
no_dma: [SIO, IO_BANK, PADS_BANK, RESETS, CLOCKS, TIMER, PWM, PIO, UART, SPI, I2C]
memory:
  flash: {start: 0x10000000, size: 16M, kind: flash}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
  usb_ram: {start: 0x50100000, size: 4K, kind: device}
  sio: {start: 0xd0000000, size: 256K, kind: device}
types:
  clocks:
    REF_CTRL: {at: 0x30, SRC: 0..1}
    REF_DIV: 0x34 volatile
    # One bit for each source.
    REF_SELECTED: {at: 0x38, rule: constant, SOURCES: 0..3 ready}
    SYS_CTRL: {at: 0x3c, SRC: 0, AUXSRC: 5..7}
    SYS_SELECTED: {at: 0x44, rule: constant, REF: 0 follows not SYS_CTRL.SRC, AUX: 1 follows SYS_CTRL.SRC}
    PERI_CTRL: {at: 0x48, rule: volatile}
  xosc:
    CTRL: 0x00 volatile
    STATUS: {at: 0x04, rule: input, STABLE: 31 ready}
  pll:
    CS: {at: 0x00, reset: 1, REFDIV: 0..5, LOCK_N: 30 input, LOCK: 31 ready}
    PWR: {at: 0x04, reset: 0x2d}
    FBDIV_INT: {at: 0x08, FBDIV: 0..11}
    PRIM: {at: 0x0c, reset: 0x77000, POSTDIV2: 12..14, POSTDIV1: 16..18}
  resets:
    RESET: {at: 0x00, reset: 0x1fffffff, rule: volatile}
    RESET_DONE: 0x08 ready
  busctrl:
    BUS_PRIORITY: 0x00
  uart:
    DR: {at: 0x00, rule: constant, DATA: 0..7 stream when FR.RXFF, ERRORS: 8..11 input}
    FR: {at: 0x18, reset: 0x90, rule: input, BUSY: 3, RXFE: 4, TXFF: 5, RXFF: 6, TXFE: 7}
    IBRD: 0x24
    FBRD: 0x28
    LCR_H: 0x2c
    CR: {at: 0x30, reset: 0x300}
    IMSC: 0x38
  spi:
    CR<0-1>: 0x00
    DR: {at: 0x08, rule: constant, DATA: 0..15 stream when SR.RNE}
    SR: {at: 0x0c, rule: input, TFE: 0 ready, TNF: 1 ready, RNE: 2 ready, BSY: 4}
    CPSR: 0x10
  adc:
    CS: {at: 0x00, rule: volatile, READY: 8 ready}
    RESULT: {at: 0x04, rule: constant, RESULT: 0..11 input}
  # It counts microseconds. Left alone it does so as at the chip's usual clock.
  timer:
    TIMEHR: 0x08 input
    TIMELR: 0x0c counts every 125
    ALARM<0-3>: 0x10
    TIMERAWH: 0x24 input
    TIMERAWL: 0x28 counts every 125
  sio:
    CPUID: 0x00
    GPIO_IN: 0x04 input
    GPIO_HI_IN: 0x08 input
    GPIO_OUT: 0x10
    FIFO_ST: {at: 0x50, rule: input, VLD: 0, RDY: 1 ready}
    FIFO_WR: 0x54
    # While it waits to be started, the second core sends each word back.
    FIFO_RD: 0x58 input like FIFO_WR
    SPINLOCK<0-31>: {at: 0x100, reset: 1, rule: locks}
clocks:
  crystal: 12000000
  vco: crystal * PLL_SYS.FBDIV_INT.FBDIV / PLL_SYS.CS.REFDIV
  pll_sys: vco / PLL_SYS.PRIM.POSTDIV1 / PLL_SYS.PRIM.POSTDIV2
  pll_usb: crystal * PLL_USB.FBDIV_INT.FBDIV / PLL_USB.CS.REFDIV / PLL_USB.PRIM.POSTDIV1 / PLL_USB.PRIM.POSTDIV2
  # The ring oscillator has no set frequency.
  reference: "[0, 0, crystal, 0][CLOCKS.REF_CTRL.SRC]"
  core: "[reference, auxiliary][CLOCKS.SYS_CTRL.SRC] / CLOCKS.SYS_DIV.INT"
# The boot ROM's USB loader needs this crystal, so nearly every board has it.
clock_limits: {crystal: 12_000_000..12_000_000}
