//! How large a float can be, and how near to zero without being zero. Infinities and NaNs are always allowed.
//!
//! That is enough to show that the operands of a soft-float routine are not subnormal, which takes it ten
//! times as long. The operations hold for any rounding, and whether or not subnormals are flushed to zero.

use super::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Single,
    Double,
}

impl Format {
    /// The bits below the exponent: in all, and in the word that has it.
    pub fn fraction(self) -> (i32, u32) {
        if self == Self::Single { (23, 23) } else { (52, 20) }
    }

    /// Moderate exponents are nearer to zero than this.
    pub fn moderate(self) -> i32 {
        self.bias() / 2 - 2
    }

    pub fn bias(self) -> i32 {
        if self == Self::Single { 127 } else { 1023 }
    }

    /// The exponents of the least normal number, and of the least of all.
    fn least(self) -> (i32, i32) {
        (1 - self.bias(), 1 - self.bias() - self.fraction().0)
    }
}

/// A finite member other than zero is from 2^`least` to 2^`most`, and a multiple of 2^`step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Magnitudes {
    least: i32,
    most: i32,
    step: i32,
    may_be_zero: bool,
}

/// Beyond every exponent.
const FAR: i32 = 1 << 14;

impl Magnitudes {
    const ZERO: Self = Self { least: FAR, most: -FAR, step: FAR, may_be_zero: true };
    /// Those of an integer of up to 64 bits.
    pub const WHOLE: Self = Self { least: 0, most: 64, step: 0, may_be_zero: true };

    /// Those of a float with its first word, less the sign, in `high`, and for a double the other in `low`.
    pub fn of(format: Format, high: Range, low: Range) -> Self {
        let ((fraction, in_word), (first, last)) = (format.fraction(), high.unsigned());
        let exponent = |word: u32| (word >> in_word) as i32 - format.bias();
        let bits = match format {
            Format::Single => u64::from(high.possible_bits()),
            Format::Double => {
                u64::from(high.possible_bits()) << 32 | u64::from(low.possible_bits())
            }
        };
        let least = if first >> in_word == 0 { -FAR } else { exponent(first) };
        let step = least - fraction + (bits.trailing_zeros() as i32).min(fraction);
        let all = Self { least, most: exponent(last) + 1, step, may_be_zero: false };
        if bits == 0 { Self::ZERO } else { all.rounded(format) }
    }

    pub fn may_be_subnormal(self, format: Format) -> bool {
        self.least < format.least().0
    }

    /// Whether no product or quotient of two such comes near to the ends of `format`.
    pub fn is_moderate(self, format: Format) -> bool {
        self.least >= -format.moderate() && self.most < format.moderate()
    }

    pub fn says_anything(self, format: Format) -> bool {
        self.least > format.least().1 || self.most <= format.bias()
    }

    /// What is left once an exact result has been rounded to `format`.
    pub fn rounded(self, format: Format) -> Self {
        let step = self.step.max(self.least - format.fraction().0).max(format.least().1).min(FAR);
        let least = self.least.max(step).min(FAR);
        let most = self.most.clamp(format.least().1, format.bias() + 1);
        Self { least, most, step, may_be_zero: self.may_be_zero || self.may_be_subnormal(format) }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            step: self.step.min(other.step),
            may_be_zero: self.may_be_zero || other.may_be_zero,
        }
    }

    /// Of two descriptions of one float.
    pub fn meet(self, other: Self) -> Self {
        Self {
            least: self.least.max(other.least),
            most: self.most.min(other.most),
            step: self.step.max(other.step),
            may_be_zero: self.may_be_zero && other.may_be_zero,
        }
    }

    /// Of a sum or a difference.
    pub fn plus(self, other: Self, format: Format) -> Self {
        let (step, larger) = (self.step.min(other.step), self.least.max(other.least));
        // Operands that nearly cancel are both multiples of half the larger's last place.
        let may_cancel = self.least <= other.most && other.least <= self.most;
        let least = larger - 1 - if may_cancel { format.fraction().0 } else { 0 };
        let most = self.most.max(other.most) + 1;
        let both = Self { least: least.max(step), most, step, may_be_zero: may_cancel };
        let alone = [(self, other), (other, self)].into_iter().filter(|it| it.1.may_be_zero);
        alone.fold(both, |all, (one, _)| all.join(one)).rounded(format)
    }

    pub fn times(self, other: Self, format: Format) -> Self {
        let product = Self {
            least: self.least + other.least,
            most: self.most + other.most,
            step: self.step + other.step,
            may_be_zero: self.may_be_zero || other.may_be_zero,
        };
        product.rounded(format)
    }

    pub fn over(self, other: Self, format: Format) -> Self {
        let (least, most) = (self.least - other.most, self.most - other.least);
        Self { least, most, step: -FAR, may_be_zero: true }.rounded(format)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::SIGN;
    use crate::value::random::{cases, pick, range_around};

    fn holds(all: Magnitudes, value: f64) -> bool {
        let power = |exponent: i32| 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        let is_multiple = || all.step < -1073 || value % power(all.step) == 0.0;
        match value {
            0.0 => all.may_be_zero,
            _ => {
                !value.is_finite()
                    || (power(all.least)..=power(all.most)).contains(&value.abs()) && is_multiple()
            }
        }
    }

    fn drawn(rng: &mut fastrand::Rng, format: Format) -> (f64, Magnitudes) {
        let (fraction, bias) = (format.fraction().0, format.bias() as u64);
        let any = rng.u64(..=2 * bias + 1);
        let exponent = pick(rng, &[0, 1, bias / 2, bias - 1, bias, bias, bias + 1, 2 * bias, any]);
        let (ones, any) = ((1 << fraction) - 1, rng.u64(..));
        let bits = exponent << fraction | pick(rng, &[0, 1, ones, any, any << 40]) & ones;
        let (value, words) = match format {
            Format::Single => (f32::from_bits(bits as u32).into(), [bits as u32, 0]),
            Format::Double => (f64::from_bits(bits), [(bits >> 32) as u32, bits as u32]),
        };
        let [high, low] =
            words.map(|it| if rng.bool() { Range::exactly(it) } else { range_around(rng, it) });
        let high = high.meet(Range::between(0, !SIGN)).filter(|it| it.unsigned().1 < SIGN);
        let all = Magnitudes::of(format, high.unwrap_or(Range::between(0, !SIGN)), low);
        (if rng.bool() { value } else { -value }, all)
    }

    #[test]
    fn every_result_of_the_hosts_arithmetic_is_a_member() {
        for seed in cases(4000) {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let format = pick(rng, &[Format::Single, Format::Double]);
            let mut made: Vec<_> = (0..4).map(|_| drawn(rng, format)).collect();
            for _ in 0..8 {
                let ((a, x), (b, y)) = (pick(rng, &made), pick(rng, &made));
                let (wide, all) = match rng.u8(..5) {
                    0 => (a + b, x.plus(y, format)),
                    1 => (a - b, x.plus(y, format)),
                    2 => (a * b, x.times(y, format)),
                    3 => (a / b, x.over(y, format)),
                    _ => (f64::from(a as f32), x.rounded(Format::Single)),
                };
                made.push((
                    if format == Format::Single { f64::from(wide as f32) } else { wide },
                    all,
                ));
            }
            made.iter()
                .for_each(|&(value, all)| assert!(holds(all, value), "{seed}: {value:e} {all:?}"));
        }
    }

    #[test]
    fn a_polynomial_in_a_float_is_no_subnormal_double() {
        let any = Magnitudes::of(Format::Single, Range::between(0, !SIGN), Range::FULL);
        let one = Magnitudes::of(Format::Double, Range::exactly(0x3ff0_0000), Range::exactly(0));
        let step = |sum: Magnitudes| sum.times(any, Format::Double).plus(one, Format::Double);
        let sum = (0..20).fold(one, |sum, _| step(sum));
        assert!(any.may_be_subnormal(Format::Single) && !sum.may_be_subnormal(Format::Double));
    }
}
