//! IEEE 754 numbers, rounded to nearest. The domains have single precision; double precision is
//! computed exactly on integers and then rounded.

use super::integer::{Integer, Lowered};
use super::program::{Builder, Id};
use crate::value::{Binary, Domain, Float, Logic, Rounding};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Format {
    Single,
    Double,
}

impl Format {
    const fn bits(self) -> u32 {
        match self {
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    /// The bits of the significand, the hidden one included.
    const fn precision(self) -> u32 {
        match self {
            Self::Single => f32::MANTISSA_DIGITS,
            Self::Double => f64::MANTISSA_DIGITS,
        }
    }

    /// The power of two of the smallest number.
    const fn least_exponent(self) -> i128 {
        match self {
            Self::Single => -149,
            Self::Double => -1074,
        }
    }

    const fn infinity(self) -> i128 {
        (1 << (self.bits() - 1)) - (1 << (self.precision() - 1))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Real {
    pub format: Format,
    /// Low word first. The high word of a single is zero.
    pub raw: [Id; 2],
}

/// Unless it is a NaN or infinite, a number is `significand * 2^exponent` with a sign.
#[derive(Clone)]
struct Parts {
    is_negative: Id,
    is_nan: Id,
    is_infinite: Id,
    significand: Integer,
    exponent: Integer,
}

/// An addend further below the other than this many places rounds as if it were only so far.
const WIDEST_GAP: i128 = 60;
/// A dividend is scaled to this many bits, so that the quotient has some to spare for rounding.
const DIVIDEND_BITS: i128 = 110;

impl Builder {
    pub fn real(&mut self, format: Format, value: f64) -> Real {
        let raw = match format {
            Format::Single => (value as f32).to_bits().into(),
            Format::Double => value.to_bits(),
        };
        Real { format, raw: [self.word(raw as u32), self.word((raw >> 32) as u32)] }
    }

    fn single(&mut self, op: Float, a: Id, b: Id) -> Real {
        let zero = self.word(0);
        Real {
            format: Format::Single,
            raw: [self.float(op, [a, b, zero], Rounding::NearestEven), zero],
        }
    }

    /// Applies `op` with the sign bit's mask, or for `And` with its complement.
    pub fn with_sign(&mut self, op: Binary, mut a: Real) -> Real {
        let top = &mut a.raw[usize::from(a.format == Format::Double)];
        *top = self.binary_with(op, *top, if op == Binary::And { !(1 << 31) } else { 1 << 31 });
        a
    }

    /// The sign, and the rest of the bits, which are ordered as the magnitudes are.
    fn sign_and_rest(&mut self, a: Real) -> (Id, Integer) {
        let is_negative = self.test(a.raw[usize::from(a.format == Format::Double)], 31);
        let rest = self.with_sign(Binary::And, a).raw;
        (is_negative, self.integer(&rest, 0, (1 << (a.format.bits() - 1)) - 1))
    }

    /// Whether neither is a NaN, and two integers that compare as they do.
    pub fn comparable(&mut self, a: Real, b: Real) -> Lowered<(Id, Integer, Integer)> {
        let first_nan = self.constant(a.format.infinity() + 1);
        let ((a_negative, a), (b_negative, b)) = (self.sign_and_rest(a), self.sign_and_rest(b));
        let (a_is_number, b_is_number) = (self.less(&a, &first_nan), self.less(&b, &first_nan));
        let is_ordered = self.logic(Logic::And, a_is_number, b_is_number);
        Ok((is_ordered, self.negate_if(a_negative, &a)?, self.negate_if(b_negative, &b)?))
    }

    fn unpack(&mut self, a: Real) -> Lowered<Parts> {
        let fraction_bits = a.format.precision() - 1;
        let (is_negative, rest) = self.sign_and_rest(a);
        let biased = self.field(&rest, fraction_bits, a.format.bits() - a.format.precision())?;
        let fraction = self.field(&rest, 0, fraction_bits)?;
        let (is_denormal, normal) =
            (self.is(&biased, 0), self.add_constant(&fraction, 1 << fraction_bits)?);
        let scale = self.clamp(&biased, 1, i128::MAX);
        let infinity = self.constant(a.format.infinity());
        Ok(Parts {
            is_negative,
            is_nan: self.less(&infinity, &rest),
            is_infinite: self.equal(&rest, &infinity),
            significand: self.either(is_denormal, &fraction, &normal),
            exponent: self.add_constant(&scale, a.format.least_exponent() - 1)?,
        })
    }

    fn pack(&mut self, format: Format, exact: &Parts) -> Lowered<Real> {
        let (precision, least) = (i128::from(format.precision()), format.least_exponent());
        let length = self.bit_length(&exact.significand);
        let top = self.add(&exact.exponent, &length)?;
        let last_place = self.add_constant(&top, -precision)?;
        let last_place = self.clamp(&last_place, least, i128::MAX);
        let significand = self.rounded(exact, &last_place, precision)?;
        // The hidden bit, and a carry out of rounding, add to the exponent's field.
        let (biased, unit) =
            (self.add_constant(&last_place, -least)?, self.constant(1 << (precision - 1)));
        let field = self.multiply(&biased, &unit)?;
        let rest = self.add(&field, &significand)?;
        let mut rest = self.clamp(&rest, 0, format.infinity());
        let is_zero = self.is(&exact.significand, 0);
        for (when, value) in [(is_zero, 0), (exact.is_infinite, format.infinity())] {
            let value = self.constant(value);
            rest = self.either(when, &value, &rest);
        }
        let limbs = self.limbs(&rest, 2);
        let positive = Real { format, raw: [limbs[0], limbs[1]] };
        let (negative, nan) = (self.with_sign(Binary::Or, positive), self.real(format, f64::NAN));
        let number = self.either_real(exact.is_negative, negative, positive);
        Ok(self.either_real(exact.is_nan, nan, number))
    }

    /// The number in units of `2^last_place`, of which it has fewer than `2^precision`.
    fn rounded(&mut self, exact: &Parts, last_place: &Integer, precision: i128) -> Lowered {
        let spare = self.subtract(&exact.exponent, last_place)?;
        let left = self.clamp(&spare, 0, 128);
        let widened = self.shift_left_within(&exact.significand, &left, 0, 1 << precision);
        let minus_one = self.constant(-1);
        let right = self.subtract(&minus_one, &spare)?;
        let right = self.clamp(&right, 0, 127);
        let halves = self.shift_right(&exact.significand, &right)?;
        let halves = self.within(&halves, 0, 2 << precision);
        let restored = self.shift_left_within(&halves, &right, 0, exact.significand.high);
        let (is_exact, last_two) =
            (self.equal(&restored, &exact.significand), self.field(&halves, 0, 2)?);
        let is_even_and_a_half = self.is(&last_two, 1);
        let is_tie_down = self.logic(Logic::And, is_exact, is_even_and_a_half);
        let raised = self.add_constant(&halves, 1)?;
        let halves = self.either(is_tie_down, &halves, &raised);
        let narrowed = self.field(&halves, 1, 64)?;
        let has_room = self.less(&minus_one, &spare);
        Ok(self.either(has_room, &widened, &narrowed))
    }

    pub fn either_real(&mut self, when: Id, a: Real, b: Real) -> Real {
        Real {
            format: a.format,
            raw: [0, 1].map(|half| self.select(when, a.raw[half], b.raw[half])),
        }
    }

    pub fn convert(&mut self, a: Real, format: Format) -> Lowered<Real> {
        if a.format == format {
            return Ok(a);
        }
        let parts = self.unpack(a)?;
        self.pack(format, &parts)
    }

    pub fn real_of(&mut self, a: &Integer, format: Format) -> Lowered<Real> {
        if a.low == a.high {
            let value =
                if format == Format::Single { f64::from(a.low as f32) } else { a.low as f64 };
            return Ok(self.real(format, value));
        }
        if format == Format::Single && i32::try_from(a.low).is_ok() && i32::try_from(a.high).is_ok()
        {
            let word = self.limbs(a, 1)[0];
            return Ok(self.single(Float::FromSigned, word, word));
        }
        let ((is_negative, significand), no) = (self.split_sign(a)?, self.bit(false));
        let exponent = self.constant(0);
        self.pack(
            format,
            &Parts { is_negative, is_nan: no, is_infinite: no, significand, exponent },
        )
    }

    /// Rounds toward zero. A NaN gives zero, and a number past 64 bits some other number past them.
    pub fn truncate(&mut self, a: Real) -> Lowered {
        let (parts, zero) = (self.unpack(a)?, self.constant(0));
        let (left, right) =
            (self.clamp(&parts.exponent, 0, 65), self.subtract(&zero, &parts.exponent)?);
        let whole = self.shift_right(&parts.significand, &right)?;
        let whole = self.shift_left(&whole, &left)?;
        let whole = self.negate_if(parts.is_negative, &whole)?;
        Ok(self.either(parts.is_nan, &zero, &whole))
    }

    /// `op` is `Add`, `Mul` or `Div`, on two numbers of one format.
    pub fn arithmetic(&mut self, op: Float, a: Real, b: Real) -> Lowered<Real> {
        if a.format == Format::Single {
            return Ok(self.single(op, a.raw[0], b.raw[0]));
        }
        let (a, b) = (self.unpack(a)?, self.unpack(b)?);
        let mut exact = match op {
            Float::Add => self.exact_sum(&a, &b)?,
            Float::Mul => self.exact_product(&a, &b)?,
            _ => self.sticky_quotient(&a, &b)?,
        };
        let is_given_nan = self.logic(Logic::Or, a.is_nan, b.is_nan);
        exact.is_nan = self.logic(Logic::Or, exact.is_nan, is_given_nan);
        self.pack(Format::Double, &exact)
    }

    fn exact_sum(&mut self, a: &Parts, b: &Parts) -> Lowered<Parts> {
        let b_leads = self.less(&a.exponent, &b.exponent);
        let highest = self.either(b_leads, &b.exponent, &a.exponent);
        let lowest = self.either(b_leads, &a.exponent, &b.exponent);
        let gap = self.subtract(&highest, &lowest)?;
        let gap = self.clamp(&gap, 0, WIDEST_GAP);
        let a_value = self.negate_if(a.is_negative, &a.significand)?;
        let b_value = self.negate_if(b.is_negative, &b.significand)?;
        let leader = self.either(b_leads, &b_value, &a_value);
        let (leader, other) =
            (self.shift_left(&leader, &gap)?, self.either(b_leads, &a_value, &b_value));
        let sum = self.add(&leader, &other)?;
        let (is_below_zero, significand) = self.split_sign(&sum)?;
        let both_negative = self.logic(Logic::And, a.is_negative, b.is_negative);
        let both_infinite = self.logic(Logic::And, a.is_infinite, b.is_infinite);
        let signs_differ = self.logic(Logic::Xor, a.is_negative, b.is_negative);
        Ok(Parts {
            is_negative: self.logic(Logic::Or, is_below_zero, both_negative),
            is_nan: self.logic(Logic::And, both_infinite, signs_differ),
            is_infinite: self.logic(Logic::Or, a.is_infinite, b.is_infinite),
            significand,
            exponent: self.subtract(&highest, &gap)?,
        })
    }

    fn exact_product(&mut self, a: &Parts, b: &Parts) -> Lowered<Parts> {
        let significand = self.multiply(&a.significand, &b.significand)?;
        let (is_zero, is_infinite) =
            (self.is(&significand, 0), self.logic(Logic::Or, a.is_infinite, b.is_infinite));
        Ok(Parts {
            is_negative: self.logic(Logic::Xor, a.is_negative, b.is_negative),
            is_nan: self.logic(Logic::And, is_zero, is_infinite),
            is_infinite,
            significand,
            exponent: self.add(&a.exponent, &b.exponent)?,
        })
    }

    /// The quotient with its last bit set if there is a remainder, which rounds as the true one does.
    fn sticky_quotient(&mut self, a: &Parts, b: &Parts) -> Lowered<Parts> {
        let (length, wanted) = (self.bit_length(&a.significand), self.constant(DIVIDEND_BITS));
        let scale = self.subtract(&wanted, &length)?;
        let dividend = self.shift_left_within(&a.significand, &scale, 0, 1 << DIVIDEND_BITS);
        let (quotient, remainder) = self.divide(&dividend, &b.significand)?;
        let (sticky, zero) = (self.clamp(&remainder, 0, 1), self.constant(0));
        let significand = self.bitwise(Binary::Or, &quotient, &sticky);
        let exponent = self.subtract(&a.exponent, &b.exponent)?;
        let (a_is_zero, b_is_zero) = (self.is(&a.significand, 0), self.is(&b.significand, 0));
        let both_zero = self.logic(Logic::And, a_is_zero, b_is_zero);
        let both_infinite = self.logic(Logic::And, a.is_infinite, b.is_infinite);
        Ok(Parts {
            is_negative: self.logic(Logic::Xor, a.is_negative, b.is_negative),
            is_nan: self.logic(Logic::Or, both_zero, both_infinite),
            is_infinite: self.logic(Logic::Or, a.is_infinite, b_is_zero),
            significand: self.either(b.is_infinite, &zero, &significand),
            exponent: self.subtract(&exponent, &scale)?,
        })
    }
}
