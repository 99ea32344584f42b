//! Sets of registers and flags.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::{Register, Single};

/// Core registers in bits 0 to 15, then the flags, then FPSCR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(pub u32);

impl RegisterSet {
    pub const EMPTY: Self = Self(0);
    pub const CORE: Self = Self(0xffff);
    pub const NEGATIVE: Self = Self(1 << 16);
    pub const ZERO: Self = Self(1 << 17);
    pub const CARRY: Self = Self(1 << 18);
    pub const OVERFLOW: Self = Self(1 << 19);
    /// N, Z, C and V.
    pub const FLAGS: Self = Self(15 << 16);
    pub const SATURATED: Self = Self(1 << 20);
    pub const GREATER_EQUAL: Self = Self(1 << 21);
    pub const FPSCR: Self = Self(1 << 22);
    pub const ALL: Self = Self((1 << 23) - 1);

    pub fn of(registers: impl IntoIterator<Item = Register>) -> Self {
        Self(registers.into_iter().fold(0, |bits, register| bits | 1 << register.index()))
    }

    #[inline(always)]
    pub const fn contains(self, register: Register) -> bool {
        self.0 >> register.index() & 1 != 0
    }

    #[inline(always)]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// How many core registers it holds.
    #[inline(always)]
    pub const fn count(self) -> u32 {
        // Quicker than `count_ones`, which is not one instruction on every host.
        const ONES: [u8; 256] = {
            let (mut ones, mut byte) = ([0; 256], 0);
            while byte < 256 {
                ones[byte] = byte.count_ones() as u8;
                byte += 1;
            }
            ones
        };
        (ONES[self.0 as u8 as usize] + ONES[(self.0 >> 8) as u8 as usize]) as u32
    }

    /// The core registers, lowest first.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut left = self.0 as u16;
        std::iter::from_fn(move || {
            let lowest = (left != 0).then(|| Register::new(left.trailing_zeros() as u8));
            left &= left.wrapping_sub(1);
            lowest
        })
    }
}

impl BitOr for RegisterSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Single-precision registers, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SingleSet(pub u32);

impl SingleSet {
    pub fn of(singles: impl IntoIterator<Item = Single>) -> Self {
        Self(singles.into_iter().fold(0, |bits, single| bits | 1 << single.index()))
    }
}
