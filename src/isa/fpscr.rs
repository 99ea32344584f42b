//! The floating-point status and control register as one word.

use super::{FloatStatus, Processor, xpsr};
use crate::value::Binary;

pub(super) const ROUNDING_LOW: u32 = 22;
pub(super) const FLUSH_TO_ZERO: u32 = 24;
pub(super) const DEFAULT_NAN: u32 = 25;
pub(super) const ALTERNATIVE_HALF: u32 = 26;
/// The bits of `FloatStatus::control`, which are also those of FPDSCR.
pub const CONTROL: u32 = 0x07c0_0000;
pub const EXCEPTIONS: u32 = 0x9f;

/// A cumulative flag, by its bit.
#[derive(Clone, Copy)]
pub(super) enum Exception {
    Invalid = 0,
    DivideByZero = 1,
    Overflow = 2,
    Underflow = 3,
    Inexact = 4,
    InputDenormal = 7,
}

pub fn pack<P: Processor>(p: &mut P) -> P::Word {
    let FloatStatus { control, comparison, exceptions } = p.registers().fpscr;
    let word = p.binary(Binary::Or, control, exceptions);
    xpsr::with_top_bits(p, word, &comparison)
}

pub fn unpack<P: Processor>(p: &mut P, word: P::Word) {
    p.registers().fpscr = FloatStatus {
        control: p.binary_with(Binary::And, word, CONTROL),
        comparison: [31, 30, 29, 28].map(|bit| p.test(word, bit)),
        exceptions: p.binary_with(Binary::And, word, EXCEPTIONS),
    };
}
