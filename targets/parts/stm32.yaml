# What all STM32 families share. A register that is not listed is an input on every read.
# Instances share a type, so a simple timer is given registers that only a full one has.
# The rules were compared with the bit descriptions in these sections of ST's reference manuals:
#
#             RM0008 Rev 21  RM0041 Rev 6  RM0090 Rev 21  RM0360 Rev 5
#   timer     14.4-17.4      12.4-16.4     17.4-20.4      13.4-17.6
#   spi       25.5           21.4          28.5           24.6
#   dma       13.4           9.4                          10.6
#   iwdg      19.4           18.4          21.4           19.4
#   wwdg      20.6           19.6          22.6           20.5
#   exti      10.3           8.3           12.3           11.3
#   gpio                                   8.4            8.4
#   can       24.9                         32.9
#   otg                                    34.16
#   rng                                    24.4
#   rtc                                    26.6           21.7
#
# The clock limits of the families are the data sheets' for the highest supply range, unconfirmed.
# They only help to tell the crystal and the line.
systick_divider: 8
# The bus matrix serves its masters in turn (RM0008 13.3, RM0090 2.1.9).
dma_share: 50
dma_from_starts: true
# The backup domain has a reset of its own.
outlast_reset: [RCC.BDCR, RCC.CSR, RTC, TAMP, BKP]
no_dma: [GPIO, AFIO, EXTI, RCC, PWR, SYSCFG, TIM, LPTIM, USART, UART, LPUART, SPI, I2C, CAN, ADC, DAC, CRC,
  FLASH, IWDG, WWDG, RTC, DBGMCU, OTG_FS]
memory:
  flash: {start: 0x08000000, kind: flash}
  boot: {start: 0, alias_of: flash}
  factory: {start: 0x1ff00000, size: 1M, kind: factory}
  sram: {start: 0x20000000, kind: ram}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
types:
  timer:
    CR1: {at: 0x00, CEN: 0 volatile, OPM: 3, DIR: 4 volatile, CMS: 5..6, ARPE: 7, UIFREMAP: 11}
    CR2: 0x04
    SMCR: {at: 0x08, SMS: 0..2, ECE: 14}
    DIER: {at: 0x0c, UIE: 0, CC<1-4>IE: 1, OTHERS: 5..7}
    SR: {at: 0x10, rule: input, UIF: 0 ready, CC<1-4>IF: 1 ready}
    EGR: {at: 0x14, rule: constant, UG: 0}
    CCMR<1-2>: 0x18
    CCER: 0x20
    CNT: {at: 0x24, rule: constant, CNT: 0..15 counts every PSC + 1 to ARR, UIFCPY: 31 input if CR1.UIFREMAP}
    PSC: 0x28
    ARR: {at: 0x2c, reset: 0xffff}
    RCR: 0x30
    CCR<1-4>: 0x34 volatile
    # Hardware re-arms a break input (RM0490 Rev 6, 17.4.20).
    BDTR: {at: 0x44, MOE: 15 volatile, DISARM: 26..27 volatile}
  wide-timer:
    like: timer
    CNT: 0x24 counts every PSC + 1 to ARR
    ARR: {at: 0x2c, reset: 0xffffffff}
  spi:
    # A mode fault clears MSTR and SPE (RM0008 25.3.10). With SSM and SSI set there can be none.
    CR1: {at: 0x00, MSTR: 2 volatile unless SSM_SSI, BR: 3..5, SPE: 6 volatile unless SSM_SSI, SSM_SSI: 8..9,
      RXONLY: 10, DFF: 11, CRCNEXT: 12 volatile, CRCEN: 13, BIDIMODE: 15}
    CR2: {at: 0x04, RXDMAEN: 0, TXDMAEN: 1}
    SR: {at: 0x08, rule: input, RXNE: 0 ready, TXE: 1 ready, OVR: 6, BSY: 7}
    DR: {at: 0x0c, rule: constant, DR: 0..15 stream when SR.RXNE}
    CRCPR: {at: 0x10, reset: 7}
    I2SCFGR: {at: 0x1c, I2SMOD: 11}
  dma:
    ISR: {at: 0x00, rule: input}
    IFCR: 0x04 constant
    CCR<1-7>: {at: 0x08, step: 20, EN: 0 volatile}
    CNDTR<1-7>: {at: 0x0c, step: 20, rule: constant, NDT: 0..15 volatile}
    CPAR<1-7>: {at: 0x10, step: 20}
    CMAR<1-7>: {at: 0x14, step: 20}
  iwdg:
    KR: 0x00 constant
    # These two are stale while an update is under way (RM0008 19.4.2 and 19.4.3).
    PR: {at: 0x04, PR: 0..2 volatile}
    RLR: {at: 0x08, reset: 0xfff, RL: 0..11 volatile}
    SR: {at: 0x0c, rule: constant, PVU: 0 input, RVU: 1 input, WVU: 2 input}
  wwdg:
    # Only a reset clears WDGA and EWI.
    CR: {at: 0x00, reset: 0x7f, T: 0..6 volatile, WDGA: 7 volatile}
    CFR: {at: 0x04, reset: 0x7f, EWI: 9 volatile}
    SR: {at: 0x08, rule: constant, EWIF: 0 latched until 0}
  exti:
    IMR: 0x00
    EMR: 0x04
    RTSR: 0x08
    FTSR: 0x0c
    PR: 0x14 latched until 1
  gpio:
    MODER: 0x00
    OTYPER: 0x04
    OSPEEDR: 0x08
    PUPDR: 0x0c
    IDR: {at: 0x10, rule: constant, PINS: 0..15 input, IDR<0-15>: 0}
    ODR: {at: 0x14, PINS: 0..15, ODR<0-15>: 0}
    BSRR: {at: 0x18, BS: 0..15 sets ODR.PINS, BR: 16..31 clears ODR.PINS}
    AFRL: 0x20
    AFRH: 0x24
    BRR: {at: 0x28, rule: constant, BR: 0..15 clears ODR.PINS}
  rtc:
    CR: {at: 0x08, ADD1H: 16 constant, SUB1H: 17 constant}
    ISR: {at: 0x0c, reset: 7, rule: input, INITS: 4, RSF: 5 ready, INITF: 6 ready, INIT: 7 stored}
    PRER: {at: 0x10, reset: 0x007f00ff}
  late-rtc:
    ICSR: {at: 0x0c, reset: 7, rule: input, RSF: 5 ready, INITF: 6 ready, INIT: 7 stored}
  can:
    MCR: {at: 0x00, reset: 0x10002, INRQ: 0, SLEEP: 1 volatile, RESET: 15 clears itself}
    # Traffic on the bus may end sleep, unasked.
    MSR: {at: 0x04, reset: 0xc02, rule: input, INAK: 0 follows MCR.INRQ, SLAK: 1 input like MCR.SLEEP}
    TSR: {at: 0x08, reset: 0x1c000000, rule: input}
  otg:
    GRSTCTL: {at: 0x10, CSRST: 0 clears itself, RXFFLSH: 4 clears itself, TXFFLSH: 5 clears itself,
      TXFNUM: 6..10 stored, AHBIDL: 31 ready, rule: volatile}
  rng: {CR: 0x00, SR: {at: 0x04, rule: input, DRDY: 0 ready}, DR: 0x08 input}
  adc-common: {CCR: 0x08}
peripherals:
  WWDG: {type: wwdg, at: 0x40002c00, irq: 0}
  IWDG: {type: iwdg, at: 0x40003000}
# Each family names its instances, with the bus and the clock-enable bit that stm32-metapac gives them.
# `bus` is the core cycles in one cycle of that bus. I2C and CAN have none: another device can hold them up.
latencies:
  apb1_cycle: "[1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE1]"
  apb2_cycle: "[1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE2]"
  apb_cycle: "[1, 1, 1, 1, 2, 4, 8, 16][RCC.CFGR.PPRE]"
  # A full-duplex master. Two more bit times cover the start of a frame and the gap after it.
  spi:
    needs: {CR1.SSM_SSI: 3, CR1.MSTR: 1, CR1.SPE: 1, CR1.RXONLY: 0, CR1.BIDIMODE: 0, CR1.CRCEN: 0,
      CR2.TXDMAEN: 0, I2SCFGR.I2SMOD: 0}
    bits: "[8, 16][CR1.DFF]"
    frame: (bits + 2) * (2 << CR1.BR) * bus
    SR.TXE: {within: frame, unless_written: DR}
    SR.BSY: {is: 0, within: 2 * frame, unless_written: DR}
    SR.RXNE: {within: frame, after: DR, unless_read: DR, needs: {CR2.RXDMAEN: 0}}
  # A frame has a start bit and at most two stop bits, and may wait one bit time to begin.
  usart:
    needs: {CR1.UE: 1, CR1.TE: 1, CR3.CTSE: 0, CR3.SCEN: 0, CR3.DMAT: 0, EVER.BREAK: 0}
    bit: "[never, [BRR, BRR / 16 * 8 + 7][CR1.OVER8]][BRR / 16] * bus"
    frame: (2 + 8 + CR1.M + [1, 1, 2][CR2.STOP]) * bit
  # The core cycles in a cycle of the timers' clock, which is twice a divided bus's. Each family says which it has.
  apb1_timer: never
  apb2_timer: never
  doubled_apb1: "[1, 1, 1, 1, 1, 2, 4, 8][RCC.CFGR.PPRE1]"
  doubled_apb2: "[1, 1, 1, 1, 1, 2, 4, 8][RCC.CFGR.PPRE2]"
  doubled_apb: "[1, 1, 1, 1, 1, 2, 4, 8][RCC.CFGR.PPRE]"
  # A centre-aligned counter updates at both ends. Code moves a compare value, so that has no least interval.
  timer:
    sweep: "[[[ARR + 1, ARR][CR1.CMS], never][SMCR.ECE], never][SMCR.SMS] * (PSC + 1) * clock"
    # Gated and triggered counters still count their own clock.
    usual_sweep: "[ARR + 1, ARR][CR1.CMS] * (PSC + 1) * clock * [1, never, never, never, never, 1, 1, never][SMCR.SMS]"
    cycle: usual_sweep * [1, 2][CR1.CMS]
    repeats: 1
    requests:
      DIER.UIE: {every: sweep * repeats, restarted_by: EGR CNT, cleared_by: SR}
      DIER.CC1IE: {usually: usual_sweep}
      DIER.CC2IE: {usually: usual_sweep}
      DIER.CC3IE: {usually: usual_sweep}
      DIER.CC4IE: {usually: usual_sweep}
      DIER.OTHERS: {}
  TIM1: {like: timer, clock: apb2_timer, repeats: RCR + 1}
  TIM8: {like: timer, clock: apb2_timer, repeats: RCR + 1}
  TIM2: {like: timer, clock: apb1_timer}
  TIM3: {like: timer, clock: apb1_timer}
  TIM4: {like: timer, clock: apb1_timer}
  TIM5: {like: timer, clock: apb1_timer}
  TIM6: {like: timer, clock: apb1_timer}
  TIM7: {like: timer, clock: apb1_timer}
  TIM9: {like: timer, clock: apb2_timer}
  TIM10: {like: timer, clock: apb2_timer}
  TIM11: {like: timer, clock: apb2_timer}
  TIM12: {like: timer, clock: apb1_timer}
  TIM13: {like: timer, clock: apb1_timer}
  TIM14: {like: timer, clock: apb1_timer}
  TIM15: {like: timer, clock: apb2_timer}
  TIM16: {like: timer, clock: apb2_timer}
  TIM17: {like: timer, clock: apb2_timer}
  TIM21: {like: timer, clock: apb2_timer}
  TIM22: {like: timer, clock: apb2_timer}
