//! The operations that every domain offers, and what each means on concrete words.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Not,
    LeadingZeros,
    ReverseBits,
    ReverseBytes,
    SignExtendByte,
    SignExtendHalf,
}

/// Arithmetic wraps. A shift by 32 or more shifts everything out, and a rotation is modulo 32.
/// Division by zero gives zero, as on the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    MulHighUnsigned,
    MulHighSigned,
    DivUnsigned,
    DivSigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Equal,
    LessUnsigned,
    LessSigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
}

/// Plain IEEE 754 single precision on bit patterns. Every NaN result is `0x7fc0_0000`; the chip's
/// NaN rules, flush-to-zero and flags are built on top, in `isa`. Unused operands are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    Add,
    Mul,
    Div,
    Sqrt,
    /// `a * b + c`, rounded once.
    MulAdd,
    FromSigned,
    FromUnsigned,
    /// Saturates; NaN gives zero.
    ToSigned,
    /// Saturates; NaN gives zero.
    ToUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, a: u32) -> u32 {
        match self {
            Self::Not => !a,
            Self::LeadingZeros => a.leading_zeros(),
            Self::ReverseBits => a.reverse_bits(),
            Self::ReverseBytes => a.swap_bytes(),
            Self::SignExtendByte => a as i8 as u32,
            Self::SignExtendHalf => a as i16 as u32,
        }
    }
}

impl Binary {
    pub fn commutes(self) -> bool {
        use Binary::{Add, And, Mul, MulHighSigned, MulHighUnsigned, Or, Xor};
        matches!(self, Add | Mul | MulHighUnsigned | MulHighSigned | And | Or | Xor)
    }

    #[inline(always)]
    pub fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::MulHighUnsigned => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Self::MulHighSigned => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
            Self::DivUnsigned => a.checked_div(b).unwrap_or(0),
            Self::DivSigned if b == 0 => 0,
            Self::DivSigned => (a as i32).wrapping_div(b as i32) as u32,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.checked_shl(b).unwrap_or(0),
            Self::ShiftRight => a.checked_shr(b).unwrap_or(0),
            Self::ShiftRightSigned => ((a as i32) >> b.min(31)) as u32,
            Self::RotateRight => a.rotate_right(b),
        }
    }
}

impl Compare {
    #[inline(always)]
    pub fn apply(self, a: u32, b: u32) -> bool {
        match self {
            Self::Equal => a == b,
            Self::LessUnsigned => a < b,
            Self::LessSigned => (a as i32) < (b as i32),
        }
    }
}

impl Logic {
    #[inline(always)]
    pub fn apply(self, a: bool, b: bool) -> bool {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}
