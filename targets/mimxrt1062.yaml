# Compared with the register header of the Teensy 4, not with the manual. The program divides 512 KB
# between the two tightly coupled memories, so each is given room for all of it. A register that is not
# listed is an input on every read.
extends: timing/mimxrt1062
description: NXP i.MX RT1062, as on a Teensy 4
known_as: [mimxrt106, imxrt106]
core: m7
fpu: true
double_precision: true
priority_bits: 4
mpu_regions: 16
systick_divider: 6000
dma_from_starts: true
no_dma: [GPIO, IOMUXC, IOMUXC_GPR, CCM, CCM_ANALOG, GPT, PIT, LPUART, LPSPI, LPI2C]
memory:
  itcm: {start: 0, size: 512K, kind: ram}
  rom: {start: 0x00200000, size: 128K, kind: factory}
  dtcm: {start: 0x20000000, size: 512K, kind: ram}
  ocram: {start: 0x20200000, size: 1M, kind: ram}
  peripherals: {start: 0x40000000, size: 512M, kind: device}
  flash: {start: 0x60000000, size: 16M, kind: flash}
  external: {start: 0x70000000, size: 768M, kind: external}
types:
  gpio:
    DR: 0x00 volatile
    GDIR: 0x04
    PSR: 0x08 input
    DR_SET: 0x84 sets DR
    DR_CLEAR: 0x88 clears DR
    DR_TOGGLE: 0x8c toggles DR
  lpuart:
    BAUD: {at: 0x10, reset: 0x0f000004}
    STAT: {at: 0x14, rule: input, RDRF: 21, TC: 22 ready, TDRE: 23 ready}
    CTRL: 0x18 volatile
    DATA: {at: 0x1c, rule: input, R: 0..9 stream when STAT.RDRF}
  adc:
    HS: {at: 0x20, rule: input, COCO0: 0 ready}
    R<0-7>: {at: 0x24, rule: constant, CDATA: 0..11 input}
    GC: {at: 0x48, CAL: 7 clears itself}
peripherals:
  CCM:
    at: 0x400fc000
    size: 16K
    registers:
      CACRR: {at: 0x10, reset: 1, ARM_PODF: 0..2}
      CBCDR: {at: 0x14, reset: 0x000a8300, rule: volatile, AHB_PODF: 10..12 stored, PERIPH_CLK_SEL: 25 stored}
      CBCMR: {at: 0x18, reset: 0x2dae8324, rule: volatile, PRE_PERIPH_CLK_SEL: 18..19 stored}
      CDHIPR: 0x48 input
  CCM_ANALOG:
    at: 0x400d8000
    size: 4K
    registers:
      PLL_ARM: {at: 0x00, reset: 0x2042, rule: volatile, DIV_SELECT: 0..6 stored, LOCK: 31 ready}
      PLL_ARM_SET: 0x04 sets PLL_ARM
      PLL_ARM_CLR: 0x08 clears PLL_ARM
      PLL_USB1: {at: 0x10, reset: 0x3040, rule: volatile, LOCK: 31 ready}
      PLL_USB1_SET: 0x14 sets PLL_USB1
      PLL_USB1_CLR: 0x18 clears PLL_USB1
  DCDC: {at: 0x40080000, size: 16K, registers: {REG0: {at: 0x00, rule: volatile, STS_DC_OK: 31 ready}}}
  AIPSTZ1: {at: 0x4007c000, size: 16K}
  PIT: {at: 0x40084000, size: 16K, irq: 122}
  CMP1: {at: 0x40094000, size: 16K}
  IOMUXC_SNVS_GPR: {at: 0x400a4000, size: 16K}
  IOMUXC_SNVS: {at: 0x400a8000, size: 16K}
  IOMUXC_GPR: {at: 0x400ac000, size: 16K}
  FLEXRAM: {at: 0x400b0000, size: 16K}
  EWM: {at: 0x400b4000, size: 16K, irq: 94}
  WDOG1: {at: 0x400b8000, size: 16K, irq: 92}
  WDOG3: {at: 0x400bc000, size: 16K}
  GPIO5: {type: gpio, at: 0x400c0000, size: 16K}
  ADC1: {type: adc, at: 0x400c4000, size: 16K, irq: 67}
  ADC2: {type: adc, at: 0x400c8000, size: 16K, irq: 68}
  TRNG: {at: 0x400cc000, size: 16K, irq: 53}
  WDOG2: {at: 0x400d0000, size: 16K, irq: 45}
  SNVS: {at: 0x400d4000, size: 16K}
  TSC: {at: 0x400e0000, size: 16K}
  DMA: {at: 0x400e8000, size: 16K}
  DMAMUX: {at: 0x400ec000, size: 16K}
  GPC: {at: 0x400f4000, size: 16K, irq: 97}
  SRC: {at: 0x400f8000, size: 16K, irq: 98}
  AIPSTZ2: {at: 0x4017c000, size: 16K}
  LPUART1: {type: lpuart, at: 0x40184000, size: 16K, irq: 20}
  LPUART2: {type: lpuart, at: 0x40188000, size: 16K, irq: 21}
  LPUART3: {type: lpuart, at: 0x4018c000, size: 16K, irq: 22}
  LPUART4: {type: lpuart, at: 0x40190000, size: 16K, irq: 23}
  LPUART5: {type: lpuart, at: 0x40194000, size: 16K, irq: 24}
  LPUART6: {type: lpuart, at: 0x40198000, size: 16K, irq: 25}
  LPUART7: {type: lpuart, at: 0x4019c000, size: 16K, irq: 26}
  LPUART8: {type: lpuart, at: 0x401a0000, size: 16K, irq: 27}
  FLEXIO1: {at: 0x401ac000, size: 16K, irq: 90}
  FLEXIO2: {at: 0x401b0000, size: 16K, irq: 91}
  GPIO1: {type: gpio, at: 0x401b8000, size: 16K}
  GPIO2: {type: gpio, at: 0x401bc000, size: 16K}
  GPIO3: {type: gpio, at: 0x401c0000, size: 16K}
  GPIO4: {type: gpio, at: 0x401c4000, size: 16K}
  FLEXCAN1: {at: 0x401d0000, size: 16K}
  FLEXCAN2: {at: 0x401d4000, size: 16K}
  FLEXCAN3: {at: 0x401d8000, size: 16K}
  TMR1: {at: 0x401dc000, size: 16K}
  TMR2: {at: 0x401e0000, size: 16K}
  TMR3: {at: 0x401e4000, size: 16K}
  TMR4: {at: 0x401e8000, size: 16K}
  GPT1: {at: 0x401ec000, size: 16K, irq: 100}
  GPT2: {at: 0x401f0000, size: 16K, irq: 101}
  OCOTP: {at: 0x401f4000, size: 16K}
  IOMUXC: {at: 0x401f8000, size: 16K}
  KPP: {at: 0x401fc000, size: 16K, irq: 39}
  AIPSTZ3: {at: 0x4027c000, size: 16K}
  FLEXSPI2: {at: 0x402a4000, size: 16K, irq: 107}
  FLEXSPI: {at: 0x402a8000, size: 16K, irq: 108}
  PXP: {at: 0x402b4000, size: 16K, irq: 44}
  LCDIF: {at: 0x402b8000, size: 16K, irq: 42}
  CSI: {at: 0x402bc000, size: 16K, irq: 43}
  USDHC1: {at: 0x402c0000, size: 16K}
  USDHC2: {at: 0x402c4000, size: 16K}
  ENET2: {at: 0x402d4000, size: 16K, irq: 152}
  ENET: {at: 0x402d8000, size: 16K, irq: 114}
  USB1: {at: 0x402e0000, size: 16K, irq: 113}
  SEMC: {at: 0x402f0000, size: 16K, irq: 109}
  DCP: {at: 0x402fc000, size: 16K}
  AIPSTZ4: {at: 0x4037c000, size: 16K}
  SPDIF: {at: 0x40380000, size: 16K, irq: 60}
  I2S1: {at: 0x40384000, size: 16K}
  I2S2: {at: 0x40388000, size: 16K}
  I2S3: {at: 0x4038c000, size: 16K}
  LPSPI1: {at: 0x40394000, size: 16K, irq: 32}
  LPSPI2: {at: 0x40398000, size: 16K, irq: 33}
  LPSPI3: {at: 0x4039c000, size: 16K, irq: 34}
  LPSPI4: {at: 0x403a0000, size: 16K, irq: 35}
  ADC_ETC: {at: 0x403b0000, size: 16K}
  AOI1: {at: 0x403b4000, size: 16K}
  AOI2: {at: 0x403b8000, size: 16K}
  XBARA1: {at: 0x403bc000, size: 16K}
  XBARB2: {at: 0x403c0000, size: 16K}
  XBARB3: {at: 0x403c4000, size: 16K}
  ENC1: {at: 0x403c8000, size: 16K, irq: 129}
  ENC2: {at: 0x403cc000, size: 16K, irq: 130}
  ENC3: {at: 0x403d0000, size: 16K, irq: 131}
  ENC4: {at: 0x403d4000, size: 16K, irq: 132}
  FLEXPWM1: {at: 0x403dc000, size: 16K}
  FLEXPWM2: {at: 0x403e0000, size: 16K}
  FLEXPWM3: {at: 0x403e4000, size: 16K}
  FLEXPWM4: {at: 0x403e8000, size: 16K}
  BEE: {at: 0x403ec000, size: 16K, irq: 55}
  LPI2C1: {at: 0x403f0000, size: 16K, irq: 28}
  LPI2C2: {at: 0x403f4000, size: 16K, irq: 29}
  LPI2C3: {at: 0x403f8000, size: 16K, irq: 30}
  LPI2C4: {at: 0x403fc000, size: 16K, irq: 31}
  GPIO6: {type: gpio, at: 0x42000000, size: 16K}
  GPIO7: {type: gpio, at: 0x42004000, size: 16K}
  GPIO8: {type: gpio, at: 0x42008000, size: 16K}
  GPIO9: {type: gpio, at: 0x4200c000, size: 16K}
  FLEXIO3: {at: 0x42020000, size: 16K, irq: 156}
interrupts: {DMA_CH0: 0, DMA_CH1: 1, DMA_CH2: 2, DMA_CH3: 3, DMA_CH4: 4, DMA_CH5: 5, DMA_CH6: 6, DMA_CH7: 7,
  DMA_CH8: 8, DMA_CH9: 9, DMA_CH10: 10, DMA_CH11: 11, DMA_CH12: 12, DMA_CH13: 13, DMA_CH14: 14, DMA_CH15: 15,
  DMA_ERROR: 16, CTI0: 17, CTI1: 18, CORE_ERROR: 19, LPUART1: 20, LPUART2: 21, LPUART3: 22, LPUART4: 23,
  LPUART5: 24, LPUART6: 25, LPUART7: 26, LPUART8: 27, LPI2C1: 28, LPI2C2: 29, LPI2C3: 30, LPI2C4: 31,
  LPSPI1: 32, LPSPI2: 33, LPSPI3: 34, LPSPI4: 35, CAN1: 36, CAN2: 37, ADDR_ERR: 38, KPP: 39, TSC_DIG: 40,
  GPR_IRQ: 41, LCDIF: 42, CSI: 43, PXP: 44, WDOG2: 45, SNVS_IRQ: 46, SNVS_SECURITY: 47, SNVS_ONOFF: 48,
  CSU: 49, DCP0: 50, DCP1: 51, DCP2: 52, TRNG: 53, SJC_IRQ: 54, BEE: 55, SAI1: 56, SAI2: 57, SAI3_RX: 58,
  SAI3_TX: 59, SPDIF: 60, BROWNOUT0: 61, TEMPERATURE: 63, TEMPERATURE_PANIC: 64, USBPHY0: 65, USBPHY1: 66,
  ADC1: 67, ADC2: 68, DCDC: 69, SOFTWARE: 70, GPIO1_INT0: 72, GPIO1_INT1: 73, GPIO1_INT2: 74, GPIO1_INT3: 75,
  GPIO1_INT4: 76, GPIO1_INT5: 77, GPIO1_INT6: 78, GPIO1_INT7: 79, GPIO1_0_15: 80, GPIO1_16_31: 81,
  GPIO2_0_15: 82, GPIO2_16_31: 83, GPIO3_0_15: 84, GPIO3_16_31: 85, GPIO4_0_15: 86, GPIO4_16_31: 87,
  GPIO5_0_15: 88, GPIO5_16_31: 89, FLEXIO1: 90, FLEXIO2: 91, WDOG1: 92, RTWDOG: 93, EWM: 94, CCM1: 95,
  CCM2: 96, GPC: 97, SRC: 98, GPT1: 100, GPT2: 101, FLEXPWM1_0: 102, FLEXPWM1_1: 103, FLEXPWM1_2: 104,
  FLEXPWM1_3: 105, FLEXPWM1_FAULT: 106, FLEXSPI2: 107, FLEXSPI: 108, SEMC: 109, SDHC1: 110, SDHC2: 111,
  USB2: 112, USB1: 113, ENET: 114, ENET_TIMER: 115, XBAR1_01: 116, XBAR1_23: 117, ADC_ETC0: 118,
  ADC_ETC1: 119, ADC_ETC2: 120, ADC_ETC_ERR: 121, PIT: 122, ACMP1: 123, ACMP2: 124, ACMP3: 125, ACMP4: 126,
  ENC1: 129, ENC2: 130, ENC3: 131, ENC4: 132, QTIMER1: 133, QTIMER2: 134, QTIMER3: 135, QTIMER4: 136,
  FLEXPWM2_0: 137, FLEXPWM2_1: 138, FLEXPWM2_2: 139, FLEXPWM2_3: 140, FLEXPWM2_FAULT: 141, FLEXPWM3_0: 142,
  FLEXPWM3_1: 143, FLEXPWM3_2: 144, FLEXPWM3_3: 145, FLEXPWM3_FAULT: 146, FLEXPWM4_0: 147, FLEXPWM4_1: 148,
  FLEXPWM4_2: 149, FLEXPWM4_3: 150, FLEXPWM4_FAULT: 151, ENET2: 152, ENET2_TIMER: 153, CAN3: 154,
  FLEXIO3: 156, GPIO6789: 157, SJC_DEBUG: 158, NMI_WAKEUP: 159}
clocks:
  # The core's clock is known only while it comes from its own PLL.
  arm_pll: 12000000 * CCM_ANALOG.PLL_ARM.DIV_SELECT / (CCM.CACRR.ARM_PODF + 1)
  core: "[[0, 0, 0, arm_pll][CCM.CBCMR.PRE_PERIPH_CLK_SEL], 0][CCM.CBCDR.PERIPH_CLK_SEL] / (CCM.CBCDR.AHB_PODF + 1)"
