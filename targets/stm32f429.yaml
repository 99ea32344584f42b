# Layout checked against ST's STM32F429.svd.
# Its manual is RM0090, whose sections are cited in the parts that it extends.
extends: [parts/stm32f4, timing/stm32f429]
description: STMicroelectronics STM32F429
memory:
  flash: {size: 2M}
  sram: {size: 192K}
  sdram: {start: 0xc0000000, size: 512M, kind: ram}
peripherals:
  RCC:
    registers:
      CR: {PLLSAION: 28, PLLSAIRDY: 29 follows PLLSAION}
      PLLI2SCFGR: {reset: 0x24003000}
      PLLSAICFGR: {at: 0x88, reset: 0x24003000}
      DCKCFGR: 0x8c
  FLASH: {registers: {ACR: {LATENCY: 0..3}}}
  PWR:
    registers:
      # Clearing ODEN clears ODSWEN too (RM0090 5.5.1).
      CR: {reset: 0xc000, VOS: 14..15, ODEN: 16, ODSWEN: 17 volatile}
      CSR: {ODRDY: 16 follows CR.ODEN, ODSWRDY: 17 input like CR.ODSWEN}
  GPIOJ: {type: gpio, at: 0x40022400}
  GPIOK: {type: gpio, at: 0x40022800}
  UART7: {type: usart, at: 0x40007800, irq: 82}
  UART8: {type: usart, at: 0x40007c00, irq: 83}
  SPI4: {type: spi, at: 0x40013400, irq: 84}
  SPI5: {type: spi, at: 0x40015000, irq: 85}
  SPI6: {type: spi, at: 0x40015400, irq: 86}
  SAI: {at: 0x40015800, irq: 87}
  LTDC: {at: 0x40016800, irq: 88}
  DMA2D: {at: 0x4002b000, size: 0xc00, irq: 90}
