//! Exceptions, for any domain: priorities, entry, return and the floating-point context.
//!
//! Follows chapter B1.5 of the ARMv7-M Architecture Reference Manual, of which ARMv6-M has a subset.
//! Frames move through `Processor::load` and `Processor::store`; their time is that of the entry or
//! return as a whole, so the caller emits no timing event for them. Like an instruction, each
//! function changes no register before its last call that can fail.
//!
//! Not modelled: late arrival, and an interrupt in the middle of a multiple load or store.

mod floating;
mod frame;
mod priority;

use std::fmt;

pub use floating::{LAZY_BYTES, use_floating_point};
pub use frame::{
    Entered, Interrupted, RETURN_PROCESS_STACK, RETURN_WORDS, chain, enter, is_exception_return,
    leave,
};
pub use priority::{escalate, may_interrupt, priority};
pub(super) use priority::{is_enabled, most_urgent, preempts, set_pending};

use super::Bank;
use crate::image::Address;
use crate::isa::Processor;

/// An exception number, as IPSR holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Exception(pub u16);

impl Exception {
    pub const NMI: Self = Self(2);
    pub const HARD_FAULT: Self = Self(3);
    pub const MEM_MANAGE: Self = Self(4);
    pub const BUS_FAULT: Self = Self(5);
    pub const USAGE_FAULT: Self = Self(6);
    pub const SV_CALL: Self = Self(11);
    pub const PEND_SV: Self = Self(14);
    pub const SYS_TICK: Self = Self(15);

    /// The exception of an external interrupt, numbered as the chip's manual does.
    pub const fn interrupt(number: u16) -> Self {
        Self(number.saturating_add(16))
    }

    /// The word and bit that stand for this exception in the NVIC's bit array at `array`. The
    /// core's own exceptions use the reserved word before it, which firmware cannot see.
    fn place(self, array: Address) -> (Address, u32) {
        match u32::from(self.0).checked_sub(16) {
            Some(number) => (array.plus(number / 32 * 4), number % 32),
            None => (Address(array.0 - 4), u32::from(self.0)),
        }
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::NMI => "NMI",
            Self::HARD_FAULT => "HardFault",
            Self::MEM_MANAGE => "MemManage",
            Self::BUS_FAULT => "BusFault",
            Self::USAGE_FAULT => "UsageFault",
            Self::SV_CALL => "SVCall",
            Self::PEND_SV => "PendSV",
            Self::SYS_TICK => "SysTick",
            Self(number @ 16..) => return write!(f, "interrupt {}", number - 16),
            Self(number) => return write!(f, "exception {number}"),
        })
    }
}

/// Whether bit `index` of `word` is set on this path.
fn is_set<P: Processor>(p: &mut P, word: P::Word, index: u32) -> Result<bool, P::Stop> {
    let bit = p.test(word, index);
    p.decide(bit)
}

/// Which of the bits `mask` of `word` are set on this path.
fn decide_bits<P: Processor>(p: &mut P, word: P::Word, mask: u32) -> Result<u32, P::Stop> {
    if let Some(value) = p.known(word) {
        return Ok(value & mask);
    }
    let mut value = 0;
    for index in set_bits(mask) {
        value |= u32::from(is_set(p, word, index)?) << index;
    }
    Ok(value)
}

fn set_bits(mut word: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let index = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(index)
    })
}

/// Sets the bits `mask` of a stored register to those of `value`.
fn assign<B: Bank>(bank: &mut B, register: Address, mask: u32, value: u32) {
    let (old, value) = (bank.stored(register), bank.word(value));
    let new = bank.blend(old, value, mask);
    bank.keep(register, new);
}
