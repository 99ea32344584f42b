//! Condition codes, and the state that an IT block carries from one instruction to the next.

use super::Flags;
use crate::value::{Domain, Logic};

/// In the order of their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    CarrySet,
    CarryClear,
    Minus,
    Plus,
    Overflow,
    NoOverflow,
    Higher,
    LowerOrSame,
    GreaterOrEqual,
    Less,
    Greater,
    LessOrEqual,
    Always,
}

impl Condition {
    const NAMED: [(Self, &str); 14] = [
        (Self::Equal, "eq"),
        (Self::NotEqual, "ne"),
        (Self::CarrySet, "hs"),
        (Self::CarryClear, "lo"),
        (Self::Minus, "mi"),
        (Self::Plus, "pl"),
        (Self::Overflow, "vs"),
        (Self::NoOverflow, "vc"),
        (Self::Higher, "hi"),
        (Self::LowerOrSame, "ls"),
        (Self::GreaterOrEqual, "ge"),
        (Self::Less, "lt"),
        (Self::Greater, "gt"),
        (Self::LessOrEqual, "le"),
    ];

    pub(super) fn from_code(code: u8) -> Self {
        Self::NAMED.get(usize::from(code)).map_or(Self::Always, |named| named.0)
    }

    pub(super) fn suffix(self) -> &'static str {
        Self::NAMED.get(self as usize).map_or("", |named| named.1)
    }

    #[inline(always)]
    pub fn holds<D: Domain>(self, d: &mut D, flags: &Flags<D::Bit>) -> D::Bit {
        let even = match self {
            Self::Always => return d.bit(true),
            Self::Equal | Self::NotEqual => flags.zero,
            Self::CarrySet | Self::CarryClear => flags.carry,
            Self::Minus | Self::Plus => flags.negative,
            Self::Overflow | Self::NoOverflow => flags.overflow,
            Self::Higher | Self::LowerOrSame => {
                let nonzero = d.negate(flags.zero);
                d.logic(Logic::And, flags.carry, nonzero)
            }
            Self::GreaterOrEqual | Self::Less => {
                let less = d.logic(Logic::Xor, flags.negative, flags.overflow);
                d.negate(less)
            }
            Self::Greater | Self::LessOrEqual => {
                let less = d.logic(Logic::Xor, flags.negative, flags.overflow);
                let at_most = d.logic(Logic::Or, less, flags.zero);
                d.negate(at_most)
            }
        };
        if self as u8 & 1 == 0 { even } else { d.negate(even) }
    }
}

/// EPSR.IT: the next instruction's condition in the top four bits, and what follows it below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItState(u8);

impl ItState {
    #[inline(always)]
    pub const fn from_bits(bits: u8) -> Self {
        Self(if bits & 15 == 0 { 0 } else { bits })
    }

    #[inline(always)]
    pub const fn bits(self) -> u8 {
        self.0
    }

    #[inline(always)]
    pub const fn is_active(self) -> bool {
        self.0 != 0
    }

    pub fn condition(self) -> Condition {
        if self.is_active() { Condition::from_code(self.0 >> 4) } else { Condition::Always }
    }

    /// The state one instruction later, whether that ran or was skipped.
    #[inline(always)]
    pub const fn advanced(self) -> Self {
        Self::from_bits(self.0 & 0xe0 | (self.0 << 1) & 0x1f)
    }

    /// The state's two fields in xPSR.
    pub const fn to_xpsr(self) -> u32 {
        (self.0 as u32 & 3) << 25 | (self.0 as u32 >> 2) << 10
    }

    pub const fn from_xpsr(xpsr: u32) -> Self {
        Self::from_bits((xpsr >> 25 & 3 | xpsr >> 8 & 0xfc) as u8)
    }
}
