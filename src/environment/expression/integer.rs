//! Integers that do not wrap: as many words as the interval of their values needs, up to four.

use smallvec::SmallVec;

use super::ExpressionError;
use super::program::{Builder, Id};
use crate::value::{Binary, Compare, Domain, Logic, Unary};

/// Low word first.
type Limbs = SmallVec<[Id; 4]>;
pub(super) type Lowered<T = Integer> = Result<T, ExpressionError>;

/// Two's complement if `low` is negative, and otherwise unsigned.
#[derive(Clone, Debug)]
pub(super) struct Integer {
    limbs: Limbs,
    pub low: i128,
    pub high: i128,
}

/// The bits of the longest magnitude in the interval, the sign apart.
fn magnitude_bits(low: i128, high: i128) -> u32 {
    128 - (!low).max(high).leading_zeros()
}

fn limbs_for(low: i128, high: i128) -> usize {
    (magnitude_bits(low, high) + u32::from(low < 0)).div_ceil(32).max(1) as usize
}

/// The least and greatest of the corners of an operation that is monotonic in each operand.
fn corners(
    a: &Integer,
    b: &Integer,
    op: impl Fn(i128, i128) -> Option<i128>,
) -> Lowered<(i128, i128)> {
    let pairs = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
    pairs.into_iter().try_fold((i128::MAX, i128::MIN), |(low, high), (a, b)| {
        let value = op(a, b).ok_or(ExpressionError::TooWide)?;
        Ok((low.min(value), high.max(value)))
    })
}

impl Builder {
    pub fn constant(&mut self, value: i128) -> Integer {
        let limbs =
            (0..limbs_for(value, value)).map(|limb| self.word((value >> (32 * limb)) as u32));
        Integer { limbs: limbs.collect(), low: value, high: value }
    }

    /// The number in these words, which must be enough for the interval that it is known to lie in.
    pub fn integer(&mut self, limbs: &[Id], low: i128, high: i128) -> Integer {
        if low == high {
            return self.constant(low);
        }
        Integer { limbs: limbs[..limbs_for(low, high)].into(), low, high }
    }

    /// The low `count` words of the number, extended if need be.
    pub fn limbs(&mut self, a: &Integer, count: usize) -> Limbs {
        let fill = self.sign_fill(a);
        (0..count).map(|limb| a.limbs.get(limb).copied().unwrap_or(fill)).collect()
    }

    fn sign_fill(&mut self, a: &Integer) -> Id {
        match a.limbs.last() {
            Some(&top) if a.low < 0 => self.binary_with(Binary::ShiftRightSigned, top, 31),
            _ => self.word(0),
        }
    }

    /// `a`, where it is known to lie in this interval whenever it matters.
    pub fn within(&mut self, a: &Integer, low: i128, high: i128) -> Integer {
        let limbs = self.limbs(a, 4);
        self.integer(&limbs, a.low.clamp(low, high), a.high.clamp(low, high))
    }

    pub fn zero_or_one(&mut self, bit: Id) -> Integer {
        let (zero, one) = (self.constant(0), self.constant(1));
        self.either(bit, &one, &zero)
    }

    pub fn either(&mut self, when: Id, a: &Integer, b: &Integer) -> Integer {
        match self.decided(when) {
            Some(true) => a.clone(),
            Some(false) => b.clone(),
            None => self.limbwise(a, b, (a.low.min(b.low), a.high.max(b.high)), |this, a, b| {
                this.select(when, a, b)
            }),
        }
    }

    /// Applies `op` to each pair of words, from the lowest up.
    fn limbwise(
        &mut self,
        a: &Integer,
        b: &Integer,
        (low, high): (i128, i128),
        mut op: impl FnMut(&mut Self, Id, Id) -> Id,
    ) -> Integer {
        let count = limbs_for(low, high);
        let pairs = self.limbs(a, count).into_iter().zip(self.limbs(b, count));
        let limbs: Limbs = pairs.map(|(a, b)| op(self, a, b)).collect();
        self.integer(&limbs, low, high)
    }

    /// `a + b + carry` or `a - b - carry`, leaving the carry out in `carry`.
    fn with_carry(&mut self, op: Binary, a: Id, b: Id, carry: &mut Id) -> Id {
        let mut step = |a: Id, b: Id| {
            let result = self.binary(op, a, b);
            let (lesser, greater) = if op == Binary::Add { (result, a) } else { (a, b) };
            let carried = if self.known(b) == Some(0) {
                self.bit(false)
            } else {
                self.compare(Compare::LessUnsigned, lesser, greater)
            };
            (result, carried)
        };
        let (partial, first) = step(a, b);
        let (result, second) = step(partial, *carry);
        let carried = self.logic(Logic::Or, first, second);
        *carry = self.widen(carried);
        result
    }

    pub fn add(&mut self, a: &Integer, b: &Integer) -> Lowered {
        let mut carry = self.word(0);
        let interval = corners(a, b, i128::checked_add)?;
        Ok(self
            .limbwise(a, b, interval, |this, a, b| this.with_carry(Binary::Add, a, b, &mut carry)))
    }

    pub fn add_constant(&mut self, a: &Integer, b: i128) -> Lowered {
        let b = self.constant(b);
        self.add(a, &b)
    }

    pub fn subtract(&mut self, a: &Integer, b: &Integer) -> Lowered {
        let mut borrow = self.word(0);
        let interval = corners(a, b, i128::checked_sub)?;
        Ok(self
            .limbwise(a, b, interval, |this, a, b| this.with_carry(Binary::Sub, a, b, &mut borrow)))
    }

    /// `-a` when the bit is set, and otherwise `a`.
    pub fn negate_if(&mut self, when: Id, a: &Integer) -> Lowered {
        let zero = self.constant(0);
        let negated = self.subtract(&zero, a)?;
        Ok(self.either(when, &negated, a))
    }

    /// Whether `a` is negative, and its magnitude.
    pub fn split_sign(&mut self, a: &Integer) -> Lowered<(Id, Integer)> {
        let zero = self.constant(0);
        let is_negative = self.less(a, &zero);
        let magnitude = self.negate_if(is_negative, a)?;
        Ok((is_negative, self.within(&magnitude, 0, i128::MAX)))
    }

    pub fn multiply(&mut self, a: &Integer, b: &Integer) -> Lowered {
        let (low, high) = corners(a, b, i128::checked_mul)?;
        let count = limbs_for(low, high);
        let (a, b) = (self.limbs(a, count), self.limbs(b, count));
        let zero = self.word(0);
        let mut product: Limbs = smallvec::smallvec![zero; count];
        for (place, &factor) in a.iter().enumerate() {
            for (op, start) in [(Binary::Mul, place), (Binary::MulHighUnsigned, place + 1)] {
                let mut carry = zero;
                for (sum, &other) in product.iter_mut().skip(start).zip(&b) {
                    let part = self.binary(op, factor, other);
                    *sum = self.with_carry(Binary::Add, *sum, part, &mut carry);
                }
            }
        }
        Ok(self.integer(&product, low, high))
    }

    /// The quotient, rounded toward zero, and the remainder. Dividing by zero gives zero and `a`.
    pub fn divide(&mut self, a: &Integer, b: &Integer) -> Lowered<(Integer, Integer)> {
        let ((a_negative, dividend), (b_negative, divisor)) =
            (self.split_sign(a)?, self.split_sign(b)?);
        let divisor = self.clamp(&divisor, 1, i128::MAX);
        let (quotient, remainder) = self.divide_magnitudes(&dividend, &divisor)?;
        let is_negative = self.logic(Logic::Xor, a_negative, b_negative);
        let (quotient, remainder) =
            (self.negate_if(is_negative, &quotient)?, self.negate_if(a_negative, &remainder)?);
        let (by_zero, zero) = (self.is(b, 0), self.constant(0));
        Ok((self.either(by_zero, &zero, &quotient), self.either(by_zero, a, &remainder)))
    }

    fn divide_magnitudes(&mut self, a: &Integer, b: &Integer) -> Lowered<(Integer, Integer)> {
        let (low, high, most_left) = (a.low / b.high, a.high / b.low, a.high.min(b.high - 1));
        if let ([a], [b]) = (&a.limbs[..], &b.limbs[..]) {
            let quotient = self.binary(Binary::DivUnsigned, *a, *b);
            let whole = self.binary(Binary::Mul, quotient, *b);
            let remainder = self.binary(Binary::Sub, *a, whole);
            return Ok((
                self.integer(&[quotient], low, high),
                self.integer(&[remainder], 0, most_left),
            ));
        }
        let mut quotient: Limbs = smallvec::smallvec![self.word(0); a.limbs.len()];
        let mut remainder = self.constant(0);
        for place in (0..magnitude_bits(0, a.high)).rev() {
            let (limb, shift) = (place as usize / 32, place % 32);
            let digit = self.extract(a.limbs[limb], shift, 1);
            let digit = self.integer(&[digit], 0, 1);
            let doubled = self.add(&remainder, &remainder)?;
            let partial = self.add(&doubled, &digit)?;
            let (is_short, reduced) = (self.less(&partial, b), self.subtract(&partial, b)?);
            let next = self.either(is_short, &partial, &reduced);
            remainder = self.within(&next, 0, most_left);
            let set = self.binary_with(Binary::Or, quotient[limb], 1 << shift);
            quotient[limb] = self.select(is_short, quotient[limb], set);
        }
        Ok((self.integer(&quotient, low, high), remainder))
    }

    /// `op` is `And`, `Or` or `Xor`, on two's complement of any length.
    pub fn bitwise(&mut self, op: Binary, a: &Integer, b: &Integer) -> Integer {
        let low = a.low.min(b.low);
        let ones = i128::MAX >> (127 - magnitude_bits(low, a.high.max(b.high)));
        let masks = [a, b].into_iter().filter(|mask| op == Binary::And && mask.low >= 0);
        let interval = match masks.map(|mask| mask.high).min() {
            Some(high) => (0, high),
            None => (if low < 0 { !ones } else { 0 }, ones),
        };
        self.limbwise(a, b, interval, |this, a, b| this.binary(op, a, b))
    }

    /// A negative count shifts by nothing.
    pub fn shift_left(&mut self, a: &Integer, count: &Integer) -> Lowered {
        let count = self.clamp(count, 0, 128);
        let shift = |a: i128, count| {
            if a == 0 { Some(0) } else { a.checked_mul(2i128.checked_pow(count as u32)?) }
        };
        let (low, high) = corners(a, &count, shift)?;
        Ok(self.shift_left_within(a, &count, low, high))
    }

    /// For a count of 0 to 128, and a result that lies in the interval whenever it matters.
    pub fn shift_left_within(
        &mut self,
        a: &Integer,
        count: &Integer,
        low: i128,
        high: i128,
    ) -> Integer {
        let limbs = self.limbs(a, limbs_for(low, high));
        let shifted = self.shift_limbs(&limbs, count, [Binary::ShiftLeft, Binary::ShiftRight]);
        self.integer(&shifted, low, high)
    }

    /// Rounds down. A negative count shifts by nothing.
    pub fn shift_right(&mut self, a: &Integer, count: &Integer) -> Lowered {
        let count = self.clamp(count, 0, 127);
        let (low, high) = corners(a, &count, |a, count| Some(a >> count))?;
        if let [only] = a.limbs[..] {
            let op = if a.low < 0 { Binary::ShiftRightSigned } else { Binary::ShiftRight };
            let shifted = self.binary(op, only, count.limbs[0]);
            return Ok(self.integer(&[shifted], low, high));
        }
        // The complement of a negative number shifts in zeros.
        let fill = self.sign_fill(a);
        let flip = |this: &mut Self, limbs: &[Id]| -> Limbs {
            limbs.iter().rev().map(|&limb| this.binary(Binary::Xor, limb, fill)).collect()
        };
        let high_first = flip(self, &a.limbs);
        let shifted =
            self.shift_limbs(&high_first, &count, [Binary::ShiftRight, Binary::ShiftLeft]);
        let limbs = flip(self, &shifted);
        Ok(self.integer(&limbs, low, high))
    }

    /// Moves bits toward the later words. A word's shift by a negative amount wraps to one of 32 or
    /// more, and so contributes nothing.
    fn shift_limbs(&mut self, limbs: &[Id], count: &Integer, [onward, back]: [Binary; 2]) -> Limbs {
        let mut shifted: Limbs = smallvec::smallvec![self.word(0); limbs.len()];
        for (from, &limb) in limbs.iter().enumerate() {
            for (distance, into) in (0..).step_by(32).zip(&mut shifted[from..]) {
                let amount = self.binary_with(Binary::Sub, count.limbs[0], distance);
                let mut part = self.binary(onward, limb, amount);
                if distance > 0 {
                    let distance = self.word(distance);
                    let amount = self.binary(Binary::Sub, distance, count.limbs[0]);
                    let spilt = self.binary(back, limb, amount);
                    part = self.binary(Binary::Or, part, spilt);
                }
                *into = self.binary(Binary::Or, *into, part);
            }
        }
        shifted
    }

    /// The `width` bits of `a` from bit `low` up.
    pub fn field(&mut self, a: &Integer, low: u32, width: u32) -> Lowered {
        let (low, mask) = (self.constant(low.into()), self.constant((1 << width) - 1));
        let shifted = self.shift_right(a, &low)?;
        Ok(self.bitwise(Binary::And, &shifted, &mask))
    }

    /// How many bits a number that is not negative takes.
    pub fn bit_length(&mut self, a: &Integer) -> Integer {
        let mut length = self.word(0);
        for (end, &limb) in (32..).step_by(32).zip(&a.limbs) {
            let (end, zeros) = (self.word(end), self.unary(Unary::LeadingZeros, limb));
            let (here, is_empty) =
                (self.binary(Binary::Sub, end, zeros), self.compare_with(Compare::Equal, limb, 0));
            length = self.select(is_empty, length, here);
        }
        self.integer(&[length], magnitude_bits(0, a.low).into(), magnitude_bits(0, a.high).into())
    }

    pub fn less(&mut self, a: &Integer, b: &Integer) -> Id {
        if a.high < b.low || a.low >= b.high {
            return self.bit(a.high < b.low);
        }
        let low = a.low.min(b.low);
        let count = limbs_for(low, a.high.max(b.high));
        let pairs = self.limbs(a, count).into_iter().zip(self.limbs(b, count));
        let mut is_less = self.bit(false);
        for (limb, (a, b)) in pairs.enumerate() {
            let op = if low < 0 && limb + 1 == count {
                Compare::LessSigned
            } else {
                Compare::LessUnsigned
            };
            let (here, is_tied) = (self.compare(op, a, b), self.compare(Compare::Equal, a, b));
            let below = self.logic(Logic::And, is_tied, is_less);
            is_less = self.logic(Logic::Or, here, below);
        }
        is_less
    }

    pub fn equal(&mut self, a: &Integer, b: &Integer) -> Id {
        let count = limbs_for(a.low.min(b.low), a.high.max(b.high));
        let mut all = self.bit(a.low <= b.high && b.low <= a.high);
        for (a, b) in self.limbs(a, count).into_iter().zip(self.limbs(b, count)) {
            let here = self.compare(Compare::Equal, a, b);
            all = self.logic(Logic::And, all, here);
        }
        all
    }

    pub fn is(&mut self, a: &Integer, value: i128) -> Id {
        let value = self.constant(value);
        self.equal(a, &value)
    }

    pub fn clamp(&mut self, a: &Integer, low: i128, high: i128) -> Integer {
        let (least, most) = (self.constant(low), self.constant(high));
        let mut clamped = self.within(a, low, high);
        if a.low < low {
            let is_below = self.less(a, &least);
            clamped = self.either(is_below, &least, &clamped);
        }
        if a.high > high {
            let is_above = self.less(&most, a);
            clamped = self.either(is_above, &most, &clamped);
        }
        clamped
    }
}
