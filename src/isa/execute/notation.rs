//! Operators over any domain, so that a long formula reads like the manual's.
//!
//! A [`Word`] or [`Bit`] carries a reference to the [`Scope`] that lends it the processor.
//! Arithmetic wraps and `>>` is logical. Inlining is left to the compiler: forcing it here slows
//! every build.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use crate::isa::{Pair, Processor, Register, Registers};
use crate::value::{Binary, Compare, Logic, Unary};

pub struct Scope<'s, P>(RefCell<&'s mut P>);

pub struct Word<'s, P: Processor> {
    pub scope: &'s Scope<'s, P>,
    pub raw: P::Word,
}

pub struct Bit<'s, P: Processor> {
    scope: &'s Scope<'s, P>,
    pub raw: P::Bit,
}

/// Sixty-four bits.
pub struct Long<'s, P: Processor> {
    pub low: Word<'s, P>,
    pub high: Word<'s, P>,
}

// Deriving these would ask that the processor be `Copy` too.
macro_rules! copyable {
    ($($name:ident),*) => {$(
        impl<P: Processor> Copy for $name<'_, P> {}
        impl<P: Processor> Clone for $name<'_, P> {
            fn clone(&self) -> Self { *self }
        }
    )*};
}
copyable!(Word, Bit, Long);

/// A word or a constant.
pub trait IntoWord<'s, P: Processor>: Copy {
    fn within(self, scope: &'s Scope<'s, P>) -> Word<'s, P>;
}

impl<'s, P: Processor> IntoWord<'s, P> for Word<'s, P> {
    #[inline]
    fn within(self, _: &'s Scope<'s, P>) -> Self {
        self
    }
}

impl<'s, P: Processor> IntoWord<'s, P> for u32 {
    #[inline]
    fn within(self, scope: &'s Scope<'s, P>) -> Word<'s, P> {
        scope.constant(self)
    }
}

impl<'s, P: Processor> Scope<'s, P> {
    #[inline]
    pub fn new(p: &'s mut P) -> Self {
        Self(RefCell::new(p))
    }

    /// Lends the processor. `action` must use no operator of this scope.
    #[inline]
    pub fn with<T>(&self, action: impl FnOnce(&mut P) -> T) -> T {
        action(&mut self.0.borrow_mut())
    }

    /// Lends the registers, on the same terms.
    #[inline]
    pub fn registers<T>(&self, action: impl FnOnce(&mut Registers<P::Word, P::Bit>) -> T) -> T {
        self.with(|p| action(p.registers()))
    }

    #[inline]
    pub fn word(&'s self, raw: P::Word) -> Word<'s, P> {
        Word { scope: self, raw }
    }

    #[inline]
    pub fn bit(&'s self, raw: P::Bit) -> Bit<'s, P> {
        Bit { scope: self, raw }
    }

    #[inline]
    pub fn constant(&'s self, value: u32) -> Word<'s, P> {
        self.word(self.with(|p| p.word(value)))
    }

    #[inline]
    pub fn truth(&'s self, value: bool) -> Bit<'s, P> {
        self.bit(self.with(|p| p.bit(value)))
    }

    #[inline]
    pub fn read(&'s self, register: Register) -> Word<'s, P> {
        self.word(self.with(|p| super::read(p, register)))
    }

    #[inline]
    pub fn write(&self, register: Register, value: Word<'s, P>) {
        self.with(|p| super::write(p, register, value.raw));
    }

    #[inline]
    pub fn read_pair(&'s self, pair: Pair) -> Long<'s, P> {
        Long { low: self.read(pair.low), high: self.read(pair.high) }
    }

    #[inline]
    pub fn write_pair(&self, pair: Pair, value: Long<'s, P>) {
        self.write(pair.low, value.low);
        self.write(pair.high, value.high);
    }

    /// Sets the sticky Q flag if `when`.
    #[inline]
    pub fn note_saturation(&'s self, when: Bit<'s, P>) {
        let sticky = self.bit(self.registers(|r| r.flags.saturated)) | when;
        self.registers(|r| r.flags.saturated = sticky.raw);
    }
}

impl<'s, P: Processor> Word<'s, P> {
    #[inline]
    pub fn unary(self, op: Unary) -> Self {
        self.scope.word(self.scope.with(|p| p.unary(op, self.raw)))
    }

    #[inline]
    pub fn binary(self, op: Binary, other: impl IntoWord<'s, P>) -> Self {
        let other = other.within(self.scope);
        self.scope.word(self.scope.with(|p| p.binary(op, self.raw, other.raw)))
    }

    #[inline]
    fn compare(self, op: Compare, other: impl IntoWord<'s, P>) -> Bit<'s, P> {
        let other = other.within(self.scope);
        self.scope.bit(self.scope.with(|p| p.compare(op, self.raw, other.raw)))
    }

    #[inline]
    pub fn equals(self, other: impl IntoWord<'s, P>) -> Bit<'s, P> {
        self.compare(Compare::Equal, other)
    }

    /// Unsigned.
    #[inline]
    pub fn below(self, other: impl IntoWord<'s, P>) -> Bit<'s, P> {
        self.compare(Compare::LessUnsigned, other)
    }

    /// Unsigned.
    #[inline]
    pub fn above(self, other: impl IntoWord<'s, P>) -> Bit<'s, P> {
        other.within(self.scope).below(self)
    }

    /// Signed.
    #[inline]
    pub fn less(self, other: impl IntoWord<'s, P>) -> Bit<'s, P> {
        self.compare(Compare::LessSigned, other)
    }

    #[inline]
    pub fn test(self, index: u32) -> Bit<'s, P> {
        self.scope.bit(self.scope.with(|p| p.test(self.raw, index)))
    }

    #[inline]
    pub fn shift_right_signed(self, amount: u32) -> Self {
        self.binary(Binary::ShiftRightSigned, amount)
    }

    /// The `width` bits from bit `low` up, extended.
    #[inline]
    pub fn field(self, low: u32, width: u32, signed: bool) -> Self {
        match (signed, low, width) {
            (false, ..) => self.scope.word(self.scope.with(|p| p.extract(self.raw, low, width))),
            (true, 0, 8) => self.unary(Unary::SignExtendByte),
            (true, 0, 16) => self.unary(Unary::SignExtendHalf),
            (true, ..) => (self << (32 - low - width)).shift_right_signed(32 - width),
        }
    }

    /// The bits of `new` where `mask` is set, and its own elsewhere.
    #[inline]
    pub fn blend(self, new: Self, mask: u32) -> Self {
        self & !mask | new & mask
    }

    /// This signed number clamped to `bits` bits, and whether that changed it.
    #[inline]
    pub fn saturate(self, bits: u32, signed: bool) -> (Self, Bit<'s, P>) {
        let most = ((1u64 << (bits - u32::from(signed))) - 1) as u32;
        let least = if signed { !most } else { 0 };
        let (over, under) = (self.scope.constant(most).less(self), self.less(least));
        (over.select(most, under.select(least, self)), over | under)
    }

    #[inline]
    pub fn known(self) -> Option<u32> {
        self.scope.with(|p| p.known(self.raw))
    }
}

impl<'s, P: Processor> Bit<'s, P> {
    #[inline]
    pub fn select(
        self,
        then: impl IntoWord<'s, P>,
        otherwise: impl IntoWord<'s, P>,
    ) -> Word<'s, P> {
        let (then, otherwise) = (then.within(self.scope), otherwise.within(self.scope));
        self.scope.word(self.scope.with(|p| p.select(self.raw, then.raw, otherwise.raw)))
    }

    #[inline]
    pub fn decided(self) -> Option<bool> {
        self.scope.with(|p| p.decided(self.raw))
    }
}

impl<'s, P: Processor> Long<'s, P> {
    #[inline]
    pub fn product(a: Word<'s, P>, b: Word<'s, P>, signed: bool) -> Self {
        let high = if signed { Binary::MulHighSigned } else { Binary::MulHighUnsigned };
        Self { low: a * b, high: a.binary(high, b) }
    }

    #[inline]
    pub fn extend(low: Word<'s, P>, signed: bool) -> Self {
        Self { low, high: if signed { low.shift_right_signed(31) } else { low.scope.constant(0) } }
    }
}

impl<P: Processor> Add for Long<'_, P> {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { low, high: self.high + other.high + low.below(self.low).select(1, 0) }
    }
}

impl<P: Processor> Sub for Long<'_, P> {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        let borrow = self.low.below(other.low).select(1, 0);
        Self { low: self.low - other.low, high: self.high - other.high - borrow }
    }
}

macro_rules! word_operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<'s, P: Processor, T: IntoWord<'s, P>> $name<T> for Word<'s, P> {
            type Output = Self;
            #[inline]
            fn $method(self, other: T) -> Self { self.binary(Binary::$op, other) }
        }
    )*};
}
word_operators!(Add add Add, Sub sub Sub, Mul mul Mul, Shl shl ShiftLeft, Shr shr ShiftRight);
word_operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

macro_rules! bit_operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<P: Processor> $name for Bit<'_, P> {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                self.scope.bit(self.scope.with(|p| p.logic(Logic::$op, self.raw, other.raw)))
            }
        }
    )*};
}
bit_operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<P: Processor> Not for Bit<'_, P> {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        self.scope.bit(self.scope.with(|p| p.negate(self.raw)))
    }
}
