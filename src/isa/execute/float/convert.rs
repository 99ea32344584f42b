//! Conversions between single precision and integers, fixed point and half precision.

use super::unit::{DEFAULT_NAN, INFINITY, LEAST_NORMAL, QUIET, SIGN, Unit};
use crate::isa::execute::notation::Word;
use crate::isa::fpscr::{self, Exception};
use crate::isa::{Fixed, Processor, Size};
use crate::value::{Float, Rounding, Unary};

const FRACTION_BITS: u32 = 23;
const BIAS: u32 = 127;

const HALF_SIGN: u32 = 0x8000;
const HALF_INFINITY: u32 = 0x7c00;
const HALF_LEAST_NORMAL: u32 = 0x0400;
const HALF_QUIET: u32 = 0x0200;
/// How many more fraction bits a single has than a half.
const EXTRA_BITS: u32 = 13;
/// How much greater a single's exponent bias is.
const EXTRA_BIAS: u32 = 112;

const fn power_of_two(exponent: i32) -> u32 {
    BIAS.wrapping_add_signed(exponent) << FRACTION_BITS
}

impl<'s, P: Processor> Unit<'s, P> {
    /// Exact, unless it overflows to infinity.
    fn scale(&self, value: Word<'s, P>, exponent: i32) -> Word<'s, P> {
        if exponent == 0 {
            return value;
        }
        let factor = self.scope.constant(power_of_two(exponent));
        self.plain(Float::Mul, &[value, factor], Rounding::NearestEven)
    }

    pub fn float_to_fixed(
        &self,
        value: Word<'s, P>,
        format: Fixed,
        toward_zero: bool,
    ) -> Word<'s, P> {
        let value = self.scale(self.input(value), format.fraction_bits.into());
        let convert = |op| match toward_zero {
            true => self.plain(op, &[value], Rounding::TowardZero),
            false => self.rounded(op, &[value]),
        };
        let (signed, magnitude) = (convert(Float::ToSigned), value.magnitude());
        let (result, clamped) = match (format.size, format.signed) {
            (Size::Word, true) => (
                signed,
                !magnitude.below(power_of_two(31)) & !value.equals(SIGN | power_of_two(31)),
            ),
            (Size::Word, false) => {
                (convert(Float::ToUnsigned), signed.less(0) | !magnitude.below(power_of_two(32)))
            }
            _ => signed.saturate(8 * format.size.bytes(), format.signed),
        };
        let invalid = clamped | value.is_nan();
        // Shift out the sign, the exponent and the whole part.
        let whole_bits = (magnitude >> FRACTION_BITS) - (BIAS - (32 - FRACTION_BITS));
        let fraction = magnitude.below(power_of_two(0)).select(magnitude, magnitude << whole_bits);
        self.raise(Exception::Invalid, invalid);
        self.raise(Exception::Inexact, !invalid & !fraction.equals(0));
        result
    }

    pub fn fixed_to_float(&self, value: Word<'s, P>, format: Fixed, nearest: bool) -> Word<'s, P> {
        let operands = [value.field(0, 8 * format.size.bytes(), format.signed)];
        let op = if format.signed { Float::FromSigned } else { Float::FromUnsigned };
        if !self.has_raised(Exception::Inexact) {
            self.raise(Exception::Inexact, self.is_inexact(op, &operands));
        }
        let whole = match nearest {
            true => self.plain(op, &operands, Rounding::NearestEven),
            false => self.rounded(op, &operands),
        };
        self.scale(whole, -i32::from(format.fraction_bits))
    }

    pub fn half_to_single(&self, half: Word<'s, P>) -> Word<'s, P> {
        let (sign, magnitude) = ((half & HALF_SIGN) << 16, half & !HALF_SIGN);
        let normal = (magnitude << EXTRA_BITS) + (EXTRA_BIAS << FRACTION_BITS);
        // Move a denormal's leading one to the exponent's lowest bit, where it adds one.
        let distance = magnitude.unary(Unary::LeadingZeros) - (31 - FRACTION_BITS);
        let exponent = self.scope.constant(EXTRA_BIAS + EXTRA_BITS) - distance;
        let denormal = (magnitude << distance) + (exponent << FRACTION_BITS);
        let small = magnitude.equals(0).select(0, denormal);
        let finite = sign | magnitude.below(HALF_LEAST_NORMAL).select(small, normal);

        // The alternative format has no infinity and no NaN.
        let ieee = !self.mode(fpscr::ALTERNATIVE_HALF);
        let nan = ieee & magnitude.above(HALF_INFINITY);
        self.raise(Exception::Invalid, nan & (half & HALF_QUIET).equals(0));
        let widened = sign | INFINITY | magnitude << EXTRA_BITS;
        let quiet = self.mode(fpscr::DEFAULT_NAN).select(DEFAULT_NAN, widened | QUIET);
        nan.select(quiet, (ieee & magnitude.equals(HALF_INFINITY)).select(widened, finite))
    }

    pub fn single_to_half(&self, value: Word<'s, P>) -> Word<'s, P> {
        let value = self.input(value);
        let (sign, negative) = ((value & SIGN) >> 16, value.less(0));
        let (magnitude, one) = (value.magnitude(), self.scope.constant(1));
        let exponent = magnitude >> FRACTION_BITS;

        // Line the number up so that the half is its top part, and round off the rest.
        let tiny = !exponent.above(EXTRA_BIAS);
        let significand =
            exponent.equals(0).select(magnitude, magnitude & (LEAST_NORMAL - 1) | LEAST_NORMAL);
        let aligned = tiny.select(significand, magnitude - (EXTRA_BIAS << FRACTION_BITS));
        let distance = self.scope.constant(EXTRA_BIAS + EXTRA_BITS + 1) - exponent;
        let dropped = tiny.select(distance.below(31).select(distance, 31), EXTRA_BITS);
        let (kept, rest) = (aligned >> dropped, aligned & ((one << dropped) - 1));
        let (inexact, midway) = (!rest.equals(0), one << (dropped - 1));
        let nearest = self.rounds(Rounding::NearestEven);
        let outward =
            self.rounds(Rounding::Up) & !negative | self.rounds(Rounding::Down) & negative;
        let past_midway = rest.above(midway) | rest.equals(midway) & kept.test(0);
        let rounded = kept + (nearest & past_midway | outward & inexact).select(1, 0);

        let alternative = self.mode(fpscr::ALTERNATIVE_HALF);
        let greatest = alternative.select(HALF_SIGN - 1, HALF_INFINITY - 1);
        let (finite, too_big) = (magnitude.below(INFINITY), rounded.above(greatest));
        let overflows = finite & too_big & !alternative;
        self.raise(Exception::Invalid, alternative & too_big | value.is_signalling());
        self.raise(Exception::Overflow, overflows);
        self.raise(Exception::Underflow, tiny & inexact);
        self.raise(Exception::Inexact, inexact & !too_big | overflows);

        let limit = (!alternative & (nearest | outward | !finite)).select(HALF_INFINITY, greatest);
        let payload = sign | magnitude.field(EXTRA_BITS, 10, false);
        let nan = self.mode(fpscr::DEFAULT_NAN).select(0, payload) | (HALF_INFINITY | HALF_QUIET);
        value.is_nan().select(alternative.select(sign, nan), sign | too_big.select(limit, rounded))
    }
}
