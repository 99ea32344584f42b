//! The range of a result, from the ranges of operands that are taken to be unrelated.

use super::{Range, floats, low_bits, smear};
use crate::value::{Binary, Compare, Domain, Float, Logic, Rounding, SIGN, Unary};

/// Words are [`Range`]s, and a bit is `None` when it may be either.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranges;

impl Domain for Ranges {
    type Word = Range;
    type Bit = Option<bool>;

    fn word(&mut self, value: u32) -> Range {
        Range::exactly(value)
    }

    fn bit(&mut self, value: bool) -> Option<bool> {
        Some(value)
    }

    fn unary(&mut self, op: Unary, a: Range) -> Range {
        match op {
            Unary::Not => a.complement(),
            Unary::LeadingZeros => {
                let (low, high) = a.unsigned();
                Range::between(high.leading_zeros(), low.leading_zeros())
            }
            Unary::ReverseBits | Unary::ReverseBytes => {
                Range::with_bits(op.apply(a.mask), op.apply(a.value))
            }
            Unary::SignExtendByte => a.shift_left(24).shift_right_signed(24),
            Unary::SignExtendHalf => a.shift_left(16).shift_right_signed(16),
        }
    }

    fn binary(&mut self, op: Binary, a: Range, b: Range) -> Range {
        if let (Some(a), Some(b)) = (a.single(), b.single()) {
            return Range::exactly(op.apply(a, b));
        }
        match op {
            Binary::Add => a.plus(b),
            Binary::Sub => a.minus(b),
            Binary::Mul => multiply(a, b),
            Binary::MulHighUnsigned => {
                let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(), b.unsigned());
                Range::between(op.apply(a_low, b_low), op.apply(a_high, b_high))
            }
            Binary::MulHighSigned => corners(a.signed(), b.signed(), |a, b| (a * b) >> 32),
            Binary::DivUnsigned => divide_unsigned(a, b),
            Binary::DivSigned => divide_signed(a, b),
            Binary::And => a.and(b),
            Binary::Or => a.or(b),
            Binary::Xor => a.xor(b),
            Binary::ShiftLeft => shift(a, b, Range::shift_left),
            Binary::ShiftRight => shift(a, b, Range::shift_right),
            Binary::ShiftRightSigned => shift(a, b, Range::shift_right_signed),
            Binary::RotateRight => shift(a, b.and(Range::exactly(31)), Range::rotate_right),
        }
    }

    fn compare(&mut self, op: Compare, a: Range, b: Range) -> Option<bool> {
        let (a, b) = match op {
            Compare::Equal if a.single().is_some() && a == b => return Some(true),
            Compare::Equal => return a.meet(b).is_none().then_some(false),
            Compare::LessUnsigned => (a.unsigned(), b.unsigned()),
            Compare::LessSigned => (a.flip_sign().unsigned(), b.flip_sign().unsigned()),
        };
        if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
    }

    fn logic(&mut self, op: Logic, a: Option<bool>, b: Option<bool>) -> Option<bool> {
        match op {
            Logic::And if a == Some(false) || b == Some(false) => Some(false),
            Logic::Or if a == Some(true) || b == Some(true) => Some(true),
            _ => Some(op.apply(a?, b?)),
        }
    }

    fn negate(&mut self, a: Option<bool>) -> Option<bool> {
        a.map(|a| !a)
    }

    fn select(&mut self, when: Option<bool>, then: Range, otherwise: Range) -> Range {
        match when {
            Some(true) => then,
            Some(false) => otherwise,
            None => then.join(otherwise),
        }
    }

    fn select_bit(&mut self, when: Self::Bit, then: Self::Bit, otherwise: Self::Bit) -> Self::Bit {
        if then == otherwise || when? { then } else { otherwise }
    }

    fn float(&mut self, op: Float, operands: [Range; 3], rounding: Rounding) -> Range {
        floats::apply(op, operands, rounding).unwrap_or(Range::FULL)
    }

    fn known(&self, word: Range) -> Option<u32> {
        word.single()
    }

    fn decided(&self, bit: Option<bool>) -> Option<bool> {
        bit
    }
}

impl Range {
    /// Whether every bit that may be set in `other` is surely set here.
    pub(in crate::value) fn has_all_of(self, other: Self) -> bool {
        other.possible_bits() & !self.value == 0
    }

    /// Whether `op` is a sign extension that changes no member.
    pub(in crate::value) fn survives(self, op: Unary) -> bool {
        let (low, high) = self.signed();
        matches!(op, Unary::SignExtendByte | Unary::SignExtendHalf)
            && [low as u32, high as u32].into_iter().all(|end| op.apply(end) == end)
    }

    pub(super) fn complement(self) -> Self {
        Self { low: !self.high, high: !self.low, mask: self.mask, value: !self.value & self.mask }
    }

    pub(in crate::value) fn plus(self, other: Self) -> Self {
        self.add_with_carry(other, 0)
    }

    pub(in crate::value) fn minus(self, other: Self) -> Self {
        self.add_with_carry(other.complement(), 1)
    }

    fn add_with_carry(self, other: Self, carry: u32) -> Self {
        let sum = |a: u32, b: u32| a.wrapping_add(b).wrapping_add(carry);
        // A carry is known where the least and the greatest sum agree on it.
        let least = sum(self.value, other.value);
        let greatest = sum(self.possible_bits(), other.possible_bits());
        let mask = self.mask & other.mask & !(least ^ greatest);
        let span = u64::from(self.span()) + u64::from(other.span());
        Self::spanning(sum(self.low, other.low), span, mask, least)
    }

    pub(super) fn and(self, other: Self) -> Self {
        self.complement().or(other.complement()).complement()
    }

    fn or(self, other: Self) -> Self {
        let bits = |a: Self, b: Self| (a.mask & b.mask | a.value | b.value, a.value | b.value);
        let (mask, value) = bits(self, other);
        if self.is_only_bits() && other.is_only_bits() {
            return Self::with_bits(mask, value);
        }
        let of_pieces = |a: Self, b: Self| {
            // Between its ends an operand can trade one bit for all the bits below it.
            let (a_free, b_free) = (smear(a.low ^ a.high), smear(b.low ^ b.high));
            let (a_gain, b_gain) = (!a.low & b.low & a_free, a.low & !b.low & b_free);
            let low = if a_gain > b_gain {
                a.low & !smear(a_gain) | b.low
            } else {
                b.low & !smear(b_gain) | a.low
            };
            let high = a.high | b.high | smear(a.high & b.high & (a_free | b_free));
            let (mask, value) = bits(a, b);
            Self::covering(low, high, mask, value)
        };
        join_all(self.pieces().flat_map(|a| other.pieces().map(move |b| of_pieces(a, b))))
    }

    pub(super) fn xor(self, other: Self) -> Self {
        let bits = Self::with_bits(self.mask & other.mask, self.value ^ other.value);
        match (self.single(), other.single()) {
            _ if self.is_only_bits() && other.is_only_bits() => bits,
            (Some(SIGN), _) | (_, Some(SIGN)) => self.plus(other),
            _ => self.and(other.complement()).or(other.and(self.complement())).narrowed(bits),
        }
    }

    /// Whether the interval says nothing that the bits do not.
    fn is_only_bits(self) -> bool {
        self.low == self.value && self.high == self.possible_bits()
    }

    pub(super) fn shift_left(self, amount: u32) -> Self {
        if amount >= 32 {
            return Self::exactly(0);
        }
        let span = u64::from(self.span()) << amount;
        Self::spanning(self.low << amount, span, !(!self.mask << amount), self.value << amount)
    }

    fn shift_right(self, amount: u32) -> Self {
        let shifted = |word| Binary::ShiftRight.apply(word, amount);
        let (low, high) = self.unsigned();
        Self::covering(shifted(low), shifted(high), !shifted(!self.mask), shifted(self.value))
    }

    fn shift_right_signed(self, amount: u32) -> Self {
        let shifted = |word| Binary::ShiftRightSigned.apply(word, amount);
        let (low, high) = self.signed();
        let (mask, value) = (shifted(self.mask), shifted(self.value));
        Self::covering(shifted(low as u32), shifted(high as u32), mask, value)
    }

    fn rotate_right(self, amount: u32) -> Self {
        self.shift_right(amount).or(self.shift_left(32 - amount))
    }
}

pub(super) fn join_all(ranges: impl Iterator<Item = Range>) -> Range {
    ranges.reduce(Range::join).unwrap_or(Range::FULL)
}

fn shift(a: Range, amounts: Range, by: impl Fn(Range, u32) -> Range) -> Range {
    let beyond = (amounts.unsigned().1 >= 32).then_some(32);
    let amounts = amounts.values().take_while(|&amount| amount < 32).chain(beyond);
    join_all(amounts.map(|amount| by(a, amount)))
}

/// The low words of a function that takes its extremes at the corners of a box.
fn corners(a: (i32, i32), b: (i32, i32), function: impl Fn(i64, i64) -> i64) -> Range {
    let [p, q, r, s] =
        [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| function(a.into(), b.into()));
    let (low, high) = (p.min(q).min(r).min(s), p.max(q).max(r).max(s));
    Range::spanning(low as u32, high.abs_diff(low), 0, 0)
}

fn multiply(a: Range, b: Range) -> Range {
    // Each operand's unknown part is scaled by the other's trailing zeros.
    let known = |a: Range, b: Range| a.mask.trailing_ones() + b.possible_bits().trailing_zeros();
    let mask = low_bits(known(a, b).min(known(b, a)));
    let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(), b.unsigned());
    let low = u64::from(a_low) * u64::from(b_low);
    let span = u64::from(a_high) * u64::from(b_high) - low;
    let unsigned = Range::spanning(low as u32, span, mask, a.value.wrapping_mul(b.value));
    unsigned.narrowed(corners(a.signed(), b.signed(), |a, b| a * b))
}

fn divide_unsigned(a: Range, b: Range) -> Range {
    let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(), b.unsigned());
    let least_divisor = b.values().find(|&divisor| divisor != 0).unwrap_or(0);
    let low = if b_low == 0 { 0 } else { a_low / b_high };
    Range::between(low, Binary::DivUnsigned.apply(a_high, least_divisor))
}

fn divide_signed(a: Range, b: Range) -> Range {
    let divisors = b.pieces().filter_map(|piece| piece.meet(Range::between(1, u32::MAX)));
    let quotients = divisors.map(|divisors| corners(a.signed(), divisors.signed(), |a, b| a / b));
    join_all(quotients.chain(b.contains(0).then_some(Range::exactly(0))))
}
