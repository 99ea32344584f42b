//! Addresses and bit numbers of the core's registers (ARMv7-M manual, B3.2 to B3.4 and C1.8).

use crate::image::Address;

pub const DWT_CTRL: Address = Address(0xe000_1000);
pub const DWT_CYCCNT: Address = Address(0xe000_1004);
pub const ICTR: Address = Address(0xe000_e004);
pub const ACTLR: Address = Address(0xe000_e008);
pub const SYST_CSR: Address = Address(0xe000_e010);
pub const SYST_RVR: Address = Address(0xe000_e014);
pub const SYST_CVR: Address = Address(0xe000_e018);
pub const SYST_CALIB: Address = Address(0xe000_e01c);
pub const NVIC_ISER: Address = Address(0xe000_e100);
pub const NVIC_ICER: Address = Address(0xe000_e180);
pub const NVIC_ISPR: Address = Address(0xe000_e200);
pub const NVIC_ICPR: Address = Address(0xe000_e280);
pub const NVIC_IABR: Address = Address(0xe000_e300);
pub const NVIC_IPR: Address = Address(0xe000_e400);
pub const CPUID: Address = Address(0xe000_ed00);
pub const ICSR: Address = Address(0xe000_ed04);
pub const VTOR: Address = Address(0xe000_ed08);
pub const AIRCR: Address = Address(0xe000_ed0c);
pub const SCR: Address = Address(0xe000_ed10);
pub const CCR: Address = Address(0xe000_ed14);
pub const SHPR: Address = Address(0xe000_ed18);
pub const SHCSR: Address = Address(0xe000_ed24);
pub const CFSR: Address = Address(0xe000_ed28);
pub const HFSR: Address = Address(0xe000_ed2c);
pub const DFSR: Address = Address(0xe000_ed30);
pub const MMFAR: Address = Address(0xe000_ed34);
pub const BFAR: Address = Address(0xe000_ed38);
pub const CLIDR: Address = Address(0xe000_ed78);
pub const CTR: Address = Address(0xe000_ed7c);
pub const CCSIDR: Address = Address(0xe000_ed80);
pub const CSSELR: Address = Address(0xe000_ed84);
pub const CPACR: Address = Address(0xe000_ed88);
pub const MPU_TYPE: Address = Address(0xe000_ed90);
pub const MPU_CTRL: Address = Address(0xe000_ed94);
pub const MPU_RNR: Address = Address(0xe000_ed98);
/// The region's other register follows, and then three aliases of the pair.
pub const MPU_RBAR: Address = Address(0xe000_ed9c);
pub const MPU_MAIR: Address = Address(0xe000_edc0);
pub const SAU_CTRL: Address = Address(0xe000_edd0);
pub const DHCSR: Address = Address(0xe000_edf0);
pub const STIR: Address = Address(0xe000_ef00);
pub const FPCCR: Address = Address(0xe000_ef34);
pub const FPCAR: Address = Address(0xe000_ef38);
pub const FPDSCR: Address = Address(0xe000_ef3c);
pub const MVFR0: Address = Address(0xe000_ef40);
pub const MVFR1: Address = Address(0xe000_ef44);
pub const MVFR2: Address = Address(0xe000_ef48);

/// The core's own exceptions by number, in reserved words that firmware cannot see.
pub const SYSTEM_PENDING: Address = Address(NVIC_ISPR.0 - 4);
pub const SYSTEM_ACTIVE: Address = Address(NVIC_IABR.0 - 4);

/// More reserved words: two for each of the MPU's regions, and the double-precision coprocessor's.
pub const MPU_REGIONS: Address = Address(0xe003_f000);
pub const DOUBLE_COPROCESSOR: Address = Address(0xe003_f200);

pub const CONTROL_NPRIV: u32 = 0;
pub const CONTROL_SPSEL: u32 = 1;
pub const CONTROL_FPCA: u32 = 2;
/// Only the Secure state has it: the floating-point registers hold that state's values.
pub const CONTROL_SFPA: u32 = 3;
pub const CCR_NONBASETHRDENA: u32 = 0;
pub const CCR_UNALIGN_TRP: u32 = 3;
pub const CCR_DIV_0_TRP: u32 = 4;
pub const CCR_STKALIGN: u32 = 9;
pub const SCR_SLEEPONEXIT: u32 = 1;
pub const SYST_COUNTFLAG: u32 = 16;
pub const ICSR_RETTOBASE: u32 = 11;
pub const ICSR_ISRPENDING: u32 = 22;
pub const ICSR_PENDSTSET: u32 = 26;
pub const ICSR_PENDSVSET: u32 = 28;
pub const ICSR_NMIPENDSET: u32 = 31;
pub const AIRCR_SYSRESETREQ: u32 = 2;
pub const FPCCR_LSPACT: u32 = 0;
pub const FPCCR_LSPEN: u32 = 30;
pub const FPCCR_ASPEN: u32 = 31;

/// SysTick counts in 24 bits.
pub const SYST_MASK: u32 = 0x00ff_ffff;
