//! A place in the chip's address space.

use std::fmt;

/// A byte address. An address of code never has the Thumb bit.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u32);

impl Address {
    /// The instruction that a function pointer or a return address points at.
    #[inline]
    pub const fn of_code(pointer: u32) -> Self {
        Self(pointer & !1)
    }

    /// The address `bytes` further on, wrapping as the bus does.
    #[inline]
    pub const fn plus(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// The word that holds this byte.
    #[inline]
    pub const fn word(self) -> Self {
        Self(self.0 & !3)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
