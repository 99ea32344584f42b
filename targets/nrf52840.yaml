# Layout checked against Nordic's nrf52840.svd.
# What the rules were compared with is in parts/nrf5.
extends: [parts/nrf5, timing/nrf52840]
description: Nordic nRF52840
core: m4
fpu: true
priority_bits: 3
memory:
  flash: {size: 1M}
  sram: {size: 256K}
  code_ram: {start: 0x00800000, alias_of: sram}
types:
  uart:
    BAUDRATE: {at: 0x524, reset: 0x04000000}
    EVENTS_ENDRX: {at: 0x110, rule: constant, SET: 0 input}
    EVENTS_ENDTX: {at: 0x120, rule: constant, SET: 0 ready}
    EVENTS_TXSTOPPED: {at: 0x158, rule: constant, SET: 0 ready}
  serial-master:
    EVENTS_END: {at: 0x118, rule: constant, SET: 0 ready}
  timer:
    CC<0-3>: 0x540 counts every 4 << PRESCALER
  rtc:
    COUNTER: {at: 0x504, rule: constant, COUNTER: 0..23 counts every 1953 * (PRESCALER + 1)}
peripherals:
  FICR:
    registers:
      CODEPAGESIZE: {at: 0x10, reset: 4096, rule: constant}
      CODESIZE: {at: 0x14, reset: 256, rule: constant}
  NVMC: {registers: {ICACHECNF: {at: 0x540, CACHEEN: 0}}}
  P0: {type: gpio, at: 0x50000000, size: 0x780}
  P1: {type: gpio, at: 0x50000300, size: 0x780}
  SAADC:
    type: interrupting
    at: 0x40007000
    size: 4K
    irq: 7
    registers:
      EVENTS_STARTED: {at: 0x100, rule: constant, SET: 0 ready}
      EVENTS_END: {at: 0x104, rule: constant, SET: 0 ready}
      EVENTS_CALIBRATEDONE: {at: 0x110, rule: constant, SET: 0 ready}
      EVENTS_STOPPED: {at: 0x114, rule: constant, SET: 0 ready}
      ENABLE: 0x500
  TIMER3: {type: timer, at: 0x4001a000, size: 4K, irq: 26}
  TIMER4: {type: timer, at: 0x4001b000, size: 4K, irq: 27}
  PWM0: {at: 0x4001c000, size: 4K, irq: 28}
  SPI2: {type: serial-master, at: 0x40023000, size: 4K, irq: 35}
  RTC2: {type: rtc, at: 0x40024000, size: 4K, irq: 36}
  USBD: {at: 0x40027000, size: 4K, irq: 39}
  UARTE1: {type: uart, at: 0x40028000, size: 4K, irq: 40}
  QSPI: {at: 0x40029000, size: 4K, irq: 41}
  SPIM3: {type: serial-master, at: 0x4002f000, size: 4K, irq: 47}
clocks:
  core: 64000000
