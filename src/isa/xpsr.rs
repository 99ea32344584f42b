//! The program status register as one word, as it is stacked.

use super::{Flags, ItState, Processor};
use crate::value::Binary;

pub const THUMB: u32 = 1 << 24;
pub const EXCEPTION: u32 = 0x1ff;
pub(super) const GREATER_EQUAL_LOW: u32 = 16;

/// The flags and GE in their places.
pub(super) fn application<P: Processor>(p: &mut P) -> P::Word {
    let greater_equal = p.registers().greater_equal;
    let mut word = p.binary_with(Binary::ShiftLeft, greater_equal, GREATER_EQUAL_LOW);
    for (index, flag) in p.registers().flags.to_array().into_iter().enumerate() {
        let (set, clear) = (p.word(1 << (31 - index)), p.word(0));
        let placed = p.select(flag, set, clear);
        word = p.binary(Binary::Or, word, placed);
    }
    word
}

/// The flags, GE, the Thumb bit, `it` and the exception number.
pub fn pack<P: Processor>(p: &mut P, it: ItState) -> P::Word {
    let fixed = THUMB | it.to_xpsr() | u32::from(p.registers().exception);
    let word = application(p);
    p.binary_with(Binary::Or, word, fixed)
}

/// Sets the flags and GE. The exception number and IT state are concrete, and left to the caller.
pub fn unpack<P: Processor>(p: &mut P, word: P::Word) {
    p.registers().flags = Flags::from_array([31, 30, 29, 28, 27].map(|bit| p.test(word, bit)));
    p.registers().greater_equal = p.extract(word, GREATER_EQUAL_LOW, 4);
}
