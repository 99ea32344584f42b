//! What an instruction's meaning is written against.

use super::{Binary, Compare, Float, Logic, Rounding, Unary};

/// Arithmetic on 32-bit words and on truth values, whatever stands for them.
pub trait Domain {
    type Word: Copy;
    type Bit: Copy;

    fn word(&mut self, value: u32) -> Self::Word;
    fn bit(&mut self, value: bool) -> Self::Bit;
    fn unary(&mut self, op: Unary, a: Self::Word) -> Self::Word;
    fn binary(&mut self, op: Binary, a: Self::Word, b: Self::Word) -> Self::Word;
    fn compare(&mut self, op: Compare, a: Self::Word, b: Self::Word) -> Self::Bit;
    fn logic(&mut self, op: Logic, a: Self::Bit, b: Self::Bit) -> Self::Bit;
    fn negate(&mut self, a: Self::Bit) -> Self::Bit;
    fn select(&mut self, when: Self::Bit, then: Self::Word, otherwise: Self::Word) -> Self::Word;
    fn select_bit(&mut self, when: Self::Bit, then: Self::Bit, otherwise: Self::Bit) -> Self::Bit;
    fn float(&mut self, op: Float, operands: [Self::Word; 3], rounding: Rounding) -> Self::Word;

    /// The word's value, if it has only one.
    fn known(&self, word: Self::Word) -> Option<u32>;
    /// The bit's value, if it has only one.
    fn decided(&self, bit: Self::Bit) -> Option<bool>;

    /// [`Domain::binary`] with a constant on the right.
    #[inline(always)]
    fn binary_with(&mut self, op: Binary, a: Self::Word, b: u32) -> Self::Word {
        let b = self.word(b);
        self.binary(op, a, b)
    }

    /// [`Domain::compare`] with a constant on the right.
    #[inline(always)]
    fn compare_with(&mut self, op: Compare, a: Self::Word, b: u32) -> Self::Bit {
        let b = self.word(b);
        self.compare(op, a, b)
    }

    /// Whether bit `index` of `a` is set.
    #[inline(always)]
    fn test(&mut self, a: Self::Word, index: u32) -> Self::Bit {
        let masked = self.binary_with(Binary::And, a, 1 << index);
        let clear = self.compare_with(Compare::Equal, masked, 0);
        self.negate(clear)
    }

    /// One for true and zero for false.
    #[inline(always)]
    fn widen(&mut self, bit: Self::Bit) -> Self::Word {
        let (one, zero) = (self.word(1), self.word(0));
        self.select(bit, one, zero)
    }

    /// The `width` bits of `a` from bit `low` up, zero-extended. `width` is 1 to 32.
    #[inline(always)]
    fn extract(&mut self, a: Self::Word, low: u32, width: u32) -> Self::Word {
        let shifted = self.binary_with(Binary::ShiftRight, a, low);
        self.binary_with(Binary::And, shifted, u32::MAX >> (32 - width))
    }

    /// The bits of `new` where `mask` is set, and of `old` elsewhere.
    #[inline(always)]
    fn blend(&mut self, old: Self::Word, new: Self::Word, mask: u32) -> Self::Word {
        let kept = self.binary_with(Binary::And, old, !mask);
        let taken = self.binary_with(Binary::And, new, mask);
        self.binary(Binary::Or, kept, taken)
    }
}

/// Implements [`Domain`]'s methods by handing each to `$inner`, an expression over `$this` (`self`)
/// that is itself a domain. For use inside an `impl Domain` block, after the two types.
macro_rules! forward_domain {
    ($this:ident => $inner:expr) => {
        #[inline(always)]
        fn word(&mut $this, value: u32) -> Self::Word { $inner.word(value) }
        #[inline(always)]
        fn bit(&mut $this, value: bool) -> Self::Bit { $inner.bit(value) }
        #[inline(always)]
        fn unary(&mut $this, op: $crate::value::Unary, a: Self::Word) -> Self::Word { $inner.unary(op, a) }
        #[inline(always)]
        fn binary(&mut $this, op: $crate::value::Binary, a: Self::Word, b: Self::Word) -> Self::Word { $inner.binary(op, a, b) }
        #[inline(always)]
        fn compare(&mut $this, op: $crate::value::Compare, a: Self::Word, b: Self::Word) -> Self::Bit { $inner.compare(op, a, b) }
        #[inline(always)]
        fn logic(&mut $this, op: $crate::value::Logic, a: Self::Bit, b: Self::Bit) -> Self::Bit { $inner.logic(op, a, b) }
        #[inline(always)]
        fn negate(&mut $this, a: Self::Bit) -> Self::Bit { $inner.negate(a) }
        #[inline(always)]
        fn select(&mut $this, when: Self::Bit, a: Self::Word, b: Self::Word) -> Self::Word { $inner.select(when, a, b) }
        #[inline(always)]
        fn select_bit(&mut $this, when: Self::Bit, a: Self::Bit, b: Self::Bit) -> Self::Bit { $inner.select_bit(when, a, b) }
        #[inline(always)]
        fn float(&mut $this, op: $crate::value::Float, operands: [Self::Word; 3], rounding: $crate::value::Rounding) -> Self::Word {
            $inner.float(op, operands, rounding)
        }
        #[inline(always)]
        fn known(&$this, word: Self::Word) -> Option<u32> { $inner.known(word) }
        #[inline(always)]
        fn decided(&$this, bit: Self::Bit) -> Option<bool> { $inner.decided(bit) }
    };
}
pub(crate) use forward_domain;
