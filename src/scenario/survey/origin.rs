//! Which load a word came from, so that its use as an address tells that the variable is a pointer.
//!
//! Without types there is no other way to know: most pointers are null when start-up ends. Taking a
//! number for a pointer would pin it, so a sum whose base is in doubt has no origin.

use crate::image::Address;
use crate::value::Binary;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// It is narrow, small or scaled, so it is no base.
    Number,
    #[default]
    Unknown,
    /// The function's argument in this register, plus some offset.
    Argument(u8),
    /// The word that the instruction at this address loaded, plus some offset.
    Load(Address),
}

impl Origin {
    pub fn join(self, other: Self) -> Self {
        if self > Self::Unknown { self } else { self.max(other) }
    }

    /// That of the result, where `constant` is the second operand's value if it has just one.
    pub fn after(self, op: Binary, other: Self, constant: Option<u32>) -> Self {
        match (op, self, other, constant) {
            (Binary::Add, Self::Number, base, _)
            | (Binary::Add | Binary::Sub, base, Self::Number, _)
            | (Binary::And, base, _, Some(0xffff_ff00..))
            | (Binary::Or, base, _, Some(0..=1))
            | (Binary::ShiftLeft | Binary::ShiftRight | Binary::RotateRight, base, _, Some(0)) => {
                base
            }
            (Binary::ShiftLeft, _, _, Some(..=8))
            | (Binary::And, _, _, Some(..=0xffff))
            | (Binary::Mul, ..) => Self::Number,
            _ => Self::Unknown,
        }
    }
}
