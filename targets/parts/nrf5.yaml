# What the Nordic nRF51 and nRF52 share. Tasks read as zero. Events are the world's to decide: one
# that answers a task is `ready`, and one that reports on the outside is an `input`.
# That an event stays set until firmware clears it is from the nRF52832 Product Specification, 15.6;
# the rules here allow that and more. Otherwise no manual was consulted: the rules were compared with
# the field descriptions and access rights in each chip's SVD file.
dma_from_starts: true
flash_controller: NVMC
no_dma: [GPIO, GPIOTE, P0, P1, TIMER, RTC]
memory:
  flash: {start: 0, kind: flash}
  factory: {start: 0x10000000, size: 4K, kind: factory}
  user_configuration: {start: 0x10001000, size: 4K, kind: flash}
  sram: {start: 0x20000000, kind: ram}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
  identity: {start: 0xf0000000, size: 4K, kind: device}
types:
  interrupting:
    INTEN: 0x300
    INTENSET: 0x304 sets INTEN readback
    INTENCLR: 0x308 clears INTEN readback
  gpio:
    OUT: {at: 0x504, PIN<0-31>: 0}
    OUTSET: 0x508 sets OUT readback
    OUTCLR: 0x50c clears OUT readback
    IN: {at: 0x510, rule: input, PIN<0-31>: 0}
    DIR: 0x514 volatile
    PIN_CNF<0-31>: {at: 0x700, reset: 2, DIR: 0 volatile}
  uart:
    like: interrupting
    TASKS_STARTRX: 0x000 constant
    TASKS_STARTTX: 0x008 constant
    EVENTS_RXDRDY: {at: 0x108, rule: constant, SET: 0 input}
    EVENTS_TXDRDY: {at: 0x11c, rule: constant, SET: 0 ready}
    EVENTS_ERROR: {at: 0x124, rule: constant, SET: 0 input}
    EVENTS_RXTO: {at: 0x144, rule: constant, SET: 0 ready}
    ENABLE: 0x500
    RXD: {at: 0x518, rule: constant, RXD: 0..7 stream when EVENTS_RXDRDY.SET}
    TXD: 0x51c
    BAUDRATE: 0x524
  # SPI and I2C masters share one block, and the register that holds a received byte.
  serial-master:
    like: interrupting
    EVENTS_STOPPED: {at: 0x104, rule: constant, SET: 0 ready}
    EVENTS_READY: {at: 0x108, rule: constant, SET: 0 ready}
    EVENTS_TXDSENT: {at: 0x11c, rule: constant, SET: 0 ready}
    EVENTS_ERROR: {at: 0x124, rule: constant, SET: 0 input}
    ENABLE: 0x500
    RXD: {at: 0x518, rule: constant, RXD: 0..7 stream when EVENTS_READY.SET}
    TXD: 0x51c
    FREQUENCY: {at: 0x524, reset: 0x04000000}
  timer:
    like: interrupting
    TASKS_START: 0x000 constant
    TASKS_STOP: 0x004 constant
    TASKS_CAPTURE<0-3>: 0x040 constant
    EVENTS_COMPARE<0-3>: {at: 0x140, rule: constant, SET: 0 ready}
    SHORTS: 0x200
    MODE: 0x504
    BITMODE: 0x508
    PRESCALER: {at: 0x510, reset: 4}
    # Firmware reads the time by capturing it into one of these.
    CC<0-3>: 0x540 counts every 1 << PRESCALER
  rtc:
    like: interrupting
    TASKS_START: 0x000 constant
    TASKS_STOP: 0x004 constant
    EVENTS_TICK: {at: 0x100, rule: constant, SET: 0 ready}
    EVENTS_OVRFLW: {at: 0x104, rule: constant, SET: 0 input}
    EVENTS_COMPARE<0-3>: {at: 0x140, rule: constant, SET: 0 ready}
    PRESCALER: 0x508
    CC<0-3>: 0x540
peripherals:
  FICR: {at: 0x10000000}
  CLOCK:
    type: interrupting
    at: 0x40000000
    size: 4K
    irq: 0
    registers:
      TASKS_HFCLKSTART: 0x000 constant
      TASKS_LFCLKSTART: 0x008 constant
      EVENTS_HFCLKSTARTED: {at: 0x100, rule: constant, SET: 0 ready}
      EVENTS_LFCLKSTARTED: {at: 0x104, rule: constant, SET: 0 ready}
      HFCLKSTAT: {at: 0x40c, rule: constant, SRC: 0 ready, STATE: 16 ready}
      LFCLKSTAT: {at: 0x418, rule: constant, SRC: 0..1 input like LFCLKSRC.SRC, STATE: 16 ready}
      LFCLKSRC: {at: 0x518, SRC: 0..1}
  RADIO: {at: 0x40001000, size: 4K, irq: 1}
  UART0: {type: uart, at: 0x40002000, size: 4K, irq: 2}
  SPI0: {type: serial-master, at: 0x40003000, size: 4K, irq: 3}
  SPI1: {type: serial-master, at: 0x40004000, size: 4K, irq: 4}
  GPIOTE: {type: interrupting, at: 0x40006000, size: 4K, irq: 6}
  TIMER0: {type: timer, at: 0x40008000, size: 4K, irq: 8}
  TIMER1: {type: timer, at: 0x40009000, size: 4K, irq: 9}
  TIMER2: {type: timer, at: 0x4000a000, size: 4K, irq: 10}
  RTC0: {type: rtc, at: 0x4000b000, size: 4K, irq: 11}
  TEMP: {at: 0x4000c000, size: 4K, irq: 12, registers: {EVENTS_DATARDY: {at: 0x100, rule: constant, SET: 0 ready}, TEMP: 0x508 input}}
  RNG:
    at: 0x4000d000
    size: 4K
    irq: 13
    registers:
      EVENTS_VALRDY: {at: 0x100, rule: constant, SET: 0 ready}
      VALUE: {at: 0x508, rule: constant, VALUE: 0..7 input}
  ECB: {at: 0x4000e000, size: 4K, irq: 14}
  WDT: {at: 0x40010000, size: 4K, irq: 16, registers: {CRV: {at: 0x504, reset: 0xffffffff}, RR<0-7>: 0x600 constant}}
  RTC1: {type: rtc, at: 0x40011000, size: 4K, irq: 17}
  NVMC: {at: 0x4001e000, size: 4K, registers: {READY: {at: 0x400, rule: constant, READY: 0 ready}, CONFIG: 0x504}}
  PPI: {at: 0x4001f000, size: 4K}
interrupts: {POWER_CLOCK: 0, TWI0: 3, TWI1: 4, SWI0: 20, SWI1: 21, SWI2: 22, SWI3: 23, SWI4: 24, SWI5: 25}
