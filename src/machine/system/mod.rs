//! The registers of the private peripheral bus, for any domain: NVIC, SCB, SysTick and DWT.
//!
//! All state lives in the `Bank`. What depends on time or on the world comes through
//! `Bank::outside`; the concrete machine supplies the true figure as `usual`. There is
//! no debugger. A register that is not named here holds what was written to it.

mod mpu;
pub mod register;

use register::*;
use smallvec::{SmallVec, smallvec};

use super::{Bank, Protection};
use crate::image::Address;
use crate::isa::Processor;
use crate::target::{CacheSpec, Core, Engine, FloatUnit, Target};
use crate::timing::SERIAL_ISSUE;
use crate::value::{Binary, Compare, Domain};

/// The bits of ICSR that an interrupt may change at any moment.
const ICSR_OUTSIDE: u32 = 1 << ICSR_PENDSTSET | 1 << ICSR_ISRPENDING | 0x1ff << 12;
const PRIORITY_GROUPING: u32 = 0x700;
/// The variant and the revision in CPUID, which differ among the chips of one part number.
const REVISION: u32 = 0x00f0_000f;
/// Exception numbers, and their bits in SHCSR.
const SHCSR_ACTIVE: [(u32, u32); 6] = [(4, 0), (5, 1), (6, 3), (11, 7), (14, 10), (15, 11)];
const SHCSR_PENDING: [(u32, u32); 4] = [(6, 12), (4, 13), (5, 14), (11, 15)];
/// The ITM's stimulus ports, which read as 1 when they have room.
const ITM_PORTS: std::ops::Range<u32> = 0xe000_0000..0xe000_0400;

/// What one kind of core has in its system registers.
#[derive(Clone, Copy, Debug)]
pub struct System {
    core: Core,
    fpu: FloatUnit,
    secure: bool,
    has_coprocessors: bool,
    pub(super) mpu: mpu::Mpu,
    /// What CCSIDR says of the data cache and of the instruction cache.
    cache_sizes: [u32; 2],
    priority_mask: u32,
    vector_table: Address,
}

impl System {
    /// `vector_table` is VTOR at reset: zero, unless the image relies on a boot loader.
    pub fn new(target: &Target, vector_table: Address) -> Self {
        Self {
            core: target.core,
            fpu: match target.core.spec().float_unit {
                _ if !target.fpu => FloatUnit::None,
                _ if target.double_precision => FloatUnit::V5Double,
                best => best.clamp(FloatUnit::V4, FloatUnit::V5),
            },
            secure: target.equipment.secure,
            has_coprocessors: target.equipment.coprocessors.is_some(),
            mpu: mpu::Mpu::of(target),
            cache_sizes: [&target.timing.flash.data_cache, &target.timing.flash.instruction_cache]
                .map(|cache| cache.as_ref().map_or(0, cache_size)),
            priority_mask: 0xff00 >> u32::from(target.priority_bits).min(8) & 0xff,
            vector_table,
        }
    }

    pub fn owns(register: Address) -> bool {
        matches!(register.0, 0xe000_0000..0xe004_0000)
    }

    /// Whether the core is ARMv6-M, or the Baseline of ARMv8-M.
    pub fn is_baseline(&self) -> bool {
        self.core.is_baseline()
    }

    pub fn is_v8(&self) -> bool {
        self.core.is_v8()
    }

    /// Whether an ARMv8-M core is in its Secure state.
    pub fn is_secure(&self) -> bool {
        self.secure
    }

    pub fn has_fpu(&self) -> bool {
        self.fpu != FloatUnit::None
    }

    /// The most external interrupts that the core can have.
    pub fn interrupts(&self) -> u16 {
        self.core.spec().interrupts
    }

    /// The stored words that say what the MPU allows.
    pub fn protection_words(&self) -> impl Iterator<Item = Address> + use<> {
        self.mpu.words()
    }

    /// What the MPU allows, unless it is off or there is none.
    pub fn protection(&self, stored: impl FnMut(Address) -> u32) -> Option<Protection> {
        self.mpu.protection(stored)
    }

    /// Whether every unaligned access faults.
    pub fn traps_unaligned<B: Bank>(&self, bank: &mut B) -> B::Bit {
        let ccr = bank.stored(CCR);
        bank.test(ccr, CCR_UNALIGN_TRP)
    }

    pub fn traps_zero_divisor<B: Bank>(&self, bank: &mut B) -> B::Bit {
        let ccr = bank.stored(CCR);
        bank.test(ccr, CCR_DIV_0_TRP)
    }

    pub fn is_privileged<P: Processor>(&self, p: &mut P) -> P::Bit {
        if p.registers().exception != 0 {
            return p.bit(true);
        }
        let control = p.registers().control;
        let unprivileged = p.test(control, CONTROL_NPRIV);
        p.negate(unprivileged)
    }

    /// Answers `Request::MasksChanged`: BASEPRI keeps only the bits that the chip has.
    pub fn trim_masks<P: Processor>(&self, p: &mut P) {
        let basepri = p.registers().basepri;
        p.registers().basepri = p.binary_with(Binary::And, basepri, self.priority_mask);
    }

    pub fn reset_value(&self, register: Address) -> u32 {
        let has_caches = self.core.spec().has_caches;
        match register {
            CPUID => self.core.spec().cpuid,
            MPU_TYPE => u32::from(self.mpu.regions) << 8,
            VTOR => self.vector_table.0,
            AIRCR => 0xfa05_0000,
            CCR => {
                // Bit 18 says that branches are predicted.
                1 << CCR_STKALIGN
                    | u32::from(self.is_baseline()) << CCR_UNALIGN_TRP
                    | u32::from(self.is_v8()) << CCR_NONBASETHRDENA
                    | u32::from(has_caches) << 18
            }
            _ if self.is_baseline() => 0,
            ICTR => u32::from(self.interrupts() - 1) / 32,
            DWT_CTRL => 0x4000_0000,
            CLIDR if has_caches && self.cache_sizes != [0; 2] => 0x0900_0003,
            CTR if has_caches => 0x8303_c003,
            FPCCR if self.has_fpu() => 1 << FPCCR_ASPEN | 1 << FPCCR_LSPEN,
            MVFR0 if self.fpu == FloatUnit::V5Double => 0x1011_0221,
            MVFR0 if self.has_fpu() => 0x1011_0021,
            MVFR1 if self.fpu == FloatUnit::V5Double => 0x1200_0011,
            MVFR1 if self.has_fpu() => 0x1100_0011,
            MVFR2 if self.fpu >= FloatUnit::V5 => 0x40,
            _ => 0,
        }
    }

    /// The bits that firmware can set and clear by writing them.
    fn writable(&self, register: Address) -> u32 {
        let priorities = self.priority_mask * 0x0101_0101;
        let mainline = |bits| if self.is_baseline() { 0 } else { bits };
        let floating = |bits| if self.has_fpu() { bits } else { 0 };
        let spec = self.core.spec();
        match register {
            SYST_CSR => 7,
            SYST_RVR => SYST_MASK,
            VTOR if !spec.has_vtor => 0,
            VTOR => 0xffff_ff80,
            SCR => 0x16,
            CCR if self.is_v8() => mainline(0x51a),
            CCR if spec.has_caches => 0x3_011b,
            CCR => mainline(0x31b),
            CLIDR | CTR | CCSIDR | MVFR2 if spec.has_caches || self.is_v8() => 0,
            SHCSR => mainline(7 << 16),
            SHPR => mainline(priorities >> 8),
            _ if register == SHPR.plus(4) => priorities << 24,
            _ if register == SHPR.plus(8) => priorities << 16 | mainline(self.priority_mask),
            ACTLR => spec.actlr | if self.fpu == FloatUnit::V4 { 0x300 } else { 0 },
            CPACR => floating(0xf << 20) | if self.has_coprocessors { 0xffff } else { 0 },
            FPCCR => floating(0xc000_017b),
            FPCAR => floating(!7),
            FPDSCR => floating(0x07c0_0000),
            DWT_CTRL => mainline(0x007f_1fff),
            DWT_CYCCNT => mainline(u32::MAX),
            CPUID | ICTR | SYST_CVR | SYST_CALIB | MPU_TYPE | DHCSR | MVFR0 | MVFR1 => 0,
            _ if (NVIC_IPR..NVIC_IPR.plus(self.interrupts().into())).contains(&register) => {
                priorities
            }
            _ if (NVIC_ISER..CPUID).contains(&register) || ITM_PORTS.contains(&register.0) => 0,
            _ => u32::MAX,
        }
    }

    /// For a word of one of the NVIC's bit arrays: the array, the offset in it, and the bits there are.
    fn bit_array(&self, register: Address) -> Option<(Address, u32, u32)> {
        let (array, offset) = (Address(register.0 & !0x7f), register.0 & 0x7f);
        let count = u32::from(self.interrupts()).saturating_sub(offset * 8);
        let present = u32::MAX.checked_shl(count).map_or(u32::MAX, |rest| !rest);
        (NVIC_ISER..=NVIC_IABR).contains(&array).then_some((array, offset, present))
    }

    /// The words that store what a read of this register gives.
    pub(super) fn holders(&self, register: Address) -> SmallVec<[Address; 1]> {
        match self.bit_array(register) {
            Some((NVIC_ICER, offset, _)) => smallvec![NVIC_ISER.plus(offset)],
            Some((NVIC_ICPR, offset, _)) => smallvec![NVIC_ISPR.plus(offset)],
            _ if [ICSR, SHCSR].contains(&register) => smallvec![register, SYSTEM_PENDING],
            _ if self.mpu.shows_region(register) => self.mpu.words().chain([MPU_RNR]).collect(),
            _ => smallvec![register],
        }
    }

    /// Whether this word stores which exceptions are pending.
    pub fn holds_pending(word: Address) -> bool {
        (SYSTEM_PENDING..NVIC_ICPR).contains(&word)
    }

    /// The bits of a stored word that are as the program has set them. What is pending counts only
    /// if it `is_read`.
    pub fn setting_bits(&self, word: Address, is_read: bool) -> u32 {
        match word {
            AIRCR => PRIORITY_GROUPING,
            FPCCR => !self.lazy_bits(word),
            FPCAR | ICSR => 0,
            _ if (SYSTEM_ACTIVE..NVIC_IPR).contains(&word) => 0,
            _ if Self::holds_pending(word) && !is_read => 0,
            _ => u32::MAX,
        }
    }

    /// The bits that the core changes as it puts off the stacking of floats.
    pub fn lazy_bits(&self, register: Address) -> u32 {
        match register {
            FPCCR => self.writable(register) & !(1 << FPCCR_ASPEN | 1 << FPCCR_LSPEN),
            FPCAR => self.writable(register),
            _ => 0,
        }
    }

    /// The bits that the target does not describe, and those that tell of earlier faults.
    pub fn unknown_bits(&self, register: Address) -> u32 {
        match register {
            CPUID => REVISION,
            SYST_CALIB => 3 << 30 | SYST_MASK,
            CFSR | HFSR | MMFAR | BFAR if !self.is_baseline() => u32::MAX,
            _ => 0,
        }
    }

    /// The bits that differ by whether these exceptions are active.
    pub fn active_bits(&self, register: Address, active: impl IntoIterator<Item = u16>) -> u32 {
        let mut active = active.into_iter().map(u32::from);
        match (register, self.bit_array(register)) {
            _ if self.is_baseline() => 0,
            (ICSR, _) => u32::from(active.next().is_some()) << ICSR_RETTOBASE,
            (SHCSR, _) => {
                let bit = |number| SHCSR_ACTIVE.iter().find(|it| it.0 == number);
                active.filter_map(bit).fold(0, |all, it| all | 1 << it.1)
            }
            (_, Some((NVIC_IABR, offset, present))) => {
                let bits =
                    active.filter_map(|it| 1u32.checked_shl(it.checked_sub(16 + 8 * offset)?));
                bits.fold(0, |all, bit| all | bit) & present
            }
            _ => 0,
        }
    }

    pub(super) fn read<B: Bank>(&self, bank: &mut B, register: Address) -> B::Word {
        if let Some((array, offset, present)) = self.bit_array(register) {
            let word = match array {
                _ if present == 0 => bank.word(0),
                NVIC_ISER | NVIC_ICER => bank.stored(NVIC_ISER.plus(offset)),
                NVIC_ISPR | NVIC_ICPR => with_outside(bank, NVIC_ISPR.plus(offset), present),
                _ => bank.stored(register),
            };
            return word;
        }
        if self.mpu.owns(register) {
            return self.mpu.read(bank, register);
        }
        match register {
            CCSIDR if self.core.spec().has_caches => {
                let (chosen, [data, code]) =
                    (bank.stored(CSSELR), self.cache_sizes.map(|it| bank.word(it)));
                let is_code = bank.test(chosen, 0);
                bank.select(is_code, code, data)
            }
            SYST_CSR => with_outside(bank, register, 1 << SYST_COUNTFLAG),
            SYST_CVR => with_outside(bank, register, SYST_MASK),
            DWT_CYCCNT if !self.is_baseline() => bank.outside(register, u32::MAX, 0),
            ICSR => {
                let word = with_outside(bank, register, ICSR_OUTSIDE);
                let pending = bank.stored(SYSTEM_PENDING);
                let moves = [(2, ICSR_NMIPENDSET), (14, ICSR_PENDSVSET), (15, ICSR_PENDSTSET)];
                gather(bank, word, pending, moves)
            }
            SHCSR if !self.is_baseline() => {
                let word = bank.stored(register);
                let (active, pending) = (bank.stored(SYSTEM_ACTIVE), bank.stored(SYSTEM_PENDING));
                let word = gather(bank, word, active, SHCSR_ACTIVE);
                gather(bank, word, pending, SHCSR_PENDING)
            }
            _ if ITM_PORTS.contains(&register.0) => bank.outside(register, 1, 1),
            _ => bank.stored(register),
        }
    }

    pub(super) fn write<B: Bank>(
        &self,
        bank: &mut B,
        register: Address,
        value: B::Word,
        mask: u32,
    ) {
        if self.mpu.owns(register) {
            return self.mpu.write(bank, register, value, mask);
        }
        let ones = bank.binary_with(Binary::And, value, mask);
        if let Some((array, offset, present)) = self.bit_array(register) {
            let ones = bank.binary_with(Binary::And, ones, present);
            match array {
                NVIC_ISER => set(bank, register, ones),
                NVIC_ICER => clear(bank, NVIC_ISER.plus(offset), ones),
                NVIC_ISPR => set(bank, register, ones),
                NVIC_ICPR => clear(bank, NVIC_ISPR.plus(offset), ones),
                _ => {}
            }
            return;
        }
        match register {
            ICSR => {
                let zero = bank.word(0);
                let cleared = gather(bank, zero, ones, [(25, 15), (27, 14)]);
                clear(bank, SYSTEM_PENDING, cleared);
                let moves = [(ICSR_NMIPENDSET, 2), (ICSR_PENDSVSET, 14), (ICSR_PENDSTSET, 15)];
                let pended = gather(bank, zero, ones, moves);
                set(bank, SYSTEM_PENDING, pended);
            }
            AIRCR => {
                let key = bank.extract(ones, 16, 16);
                let unlocked = bank.compare_with(Compare::Equal, key, 0x05fa);
                let grouping = if self.is_baseline() { 0 } else { PRIORITY_GROUPING };
                let old = bank.stored(register);
                let new = bank.blend(old, value, mask & (grouping | 1 << AIRCR_SYSRESETREQ));
                let new = bank.select(unlocked, new, old);
                bank.keep(register, new);
            }
            CFSR | HFSR | DFSR => clear(bank, register, ones),
            STIR if !self.is_baseline() => {
                let (number, one) = (bank.extract(ones, 0, 9), bank.word(1));
                for first in (0..u32::from(self.interrupts())).step_by(32) {
                    // Out of this word's reach, the shift gives zero.
                    let index = bank.binary_with(Binary::Sub, number, first);
                    let bit = bank.binary(Binary::ShiftLeft, one, index);
                    self.write(bank, NVIC_ISPR.plus(first / 8), bit, u32::MAX);
                }
            }
            _ => {
                let old = bank.stored(register);
                let new = bank.blend(old, value, mask & self.writable(register));
                bank.keep(register, new);
                if register == ACTLR && self.core.spec().engine == Engine::DualIssue {
                    let slowing =
                        bank.binary_with(Binary::And, new, self.core.spec().actlr_serialises);
                    let (none, zero, one) =
                        (bank.compare_with(Compare::Equal, slowing, 0), bank.word(0), bank.word(1));
                    let is_serial = bank.select(none, zero, one);
                    bank.keep(Address(SERIAL_ISSUE), is_serial);
                }
            }
        }
    }
}

/// CCSIDR for a cache with lines of eight words.
fn cache_size(cache: &CacheSpec) -> u32 {
    let ways = cache.ways.unwrap_or(cache.lines);
    0xf000_0001 | (cache.lines / ways - 1) << 13 | (ways - 1) << 3
}

/// The stored word, with those of the bits `mask` that the world sets.
fn with_outside<B: Bank>(bank: &mut B, register: Address, mask: u32) -> B::Word {
    let (stored, outside) = (bank.stored(register), bank.outside(register, mask, 0));
    let outside = bank.binary_with(Binary::And, outside, mask);
    bank.binary(Binary::Or, stored, outside)
}

/// `word`, with each bit `from` of `source` or-ed in as bit `to`.
fn gather<D: Domain>(
    d: &mut D,
    word: D::Word,
    source: D::Word,
    moves: impl IntoIterator<Item = (u32, u32)>,
) -> D::Word {
    moves.into_iter().fold(word, |word, (from, to)| {
        let bit = d.extract(source, from, 1);
        let bit = d.binary_with(Binary::ShiftLeft, bit, to);
        d.binary(Binary::Or, word, bit)
    })
}

fn set<B: Bank>(bank: &mut B, register: Address, ones: B::Word) {
    let old = bank.stored(register);
    let new = bank.binary(Binary::Or, old, ones);
    bank.keep(register, new);
}

fn clear<B: Bank>(bank: &mut B, register: Address, ones: B::Word) {
    let (old, kept) = (bank.stored(register), bank.binary_with(Binary::Xor, ones, u32::MAX));
    let new = bank.binary(Binary::And, old, kept);
    bank.keep(register, new);
}
