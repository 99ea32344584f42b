//! The program status register as one word, as it is stacked.

use super::{Flags, ItState, Processor};
use crate::value::{Binary, Domain};

pub const THUMB: u32 = 1 << 24;
pub const EXCEPTION: u32 = 0x1ff;
pub(super) const GREATER_EQUAL_LOW: u32 = 16;

/// The flags and GE in their places.
pub(super) fn application<P: Processor>(p: &mut P) -> P::Word {
    let greater_equal = p.registers().greater_equal;
    let word = p.binary_with(Binary::ShiftLeft, greater_equal, GREATER_EQUAL_LOW);
    let flags = p.registers().flags.to_array();
    with_top_bits(p, word, &flags)
}

/// `word` with `bits` laid over it from bit 31 down.
pub(super) fn with_top_bits<D: Domain>(d: &mut D, word: D::Word, bits: &[D::Bit]) -> D::Word {
    bits.iter().enumerate().fold(word, |word, (index, &bit)| {
        let (set, clear) = (d.word(1 << (31 - index)), d.word(0));
        let placed = d.select(bit, set, clear);
        d.binary(Binary::Or, word, placed)
    })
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
