//! Single-precision arithmetic in all four rounding modes, on a host that rounds to nearest.
//!
//! Each result is first computed in double precision. A product is exact there; a quotient or a
//! root lands on a single, or halfway between two, only when it is exact; a sum is rounded to odd.
//! So rounding a second time gives what rounding the true result once would.

use super::{Float, Rounding};

impl Float {
    /// The only NaN that these operations produce.
    pub const NAN: u32 = 0x7fc0_0000;

    /// How many operands the operation reads.
    pub fn arity(self) -> usize {
        match self {
            Self::MulAdd => 3,
            Self::Add | Self::Mul | Self::Div => 2,
            _ => 1,
        }
    }

    pub fn apply(self, operands: [u32; 3], rounding: Rounding) -> u32 {
        let [a, b, c] = operands.map(|bits| f64::from(f32::from_bits(bits)));
        let wide = match self {
            Self::Add => sum_to_odd(a, b, rounding),
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Sqrt => a.sqrt(),
            Self::MulAdd => sum_to_odd(a * b, c, rounding),
            Self::FromSigned => f64::from(operands[0] as i32),
            Self::FromUnsigned => f64::from(operands[0]),
            Self::ToSigned => return to_whole(a, rounding) as i32 as u32,
            Self::ToUnsigned => return to_whole(a, rounding) as u32,
        };
        if wide.is_nan() { Self::NAN } else { to_single(wide, rounding).to_bits() }
    }
}

/// `a + b`, with the last bit set if anything was lost.
fn sum_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        // Rounding down, a zero sum is negative unless both terms are positive.
        return -(-a - b);
    }
    let from_b = sum - a;
    let lost = (a - (sum - from_b)) + (b - from_b);
    if !sum.is_finite() || lost == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if lost > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

fn to_single(wide: f64, rounding: Rounding) -> f32 {
    let nearest = wide as f32;
    let (below, above) = (f64::from(nearest) < wide, f64::from(nearest) > wide);
    match rounding {
        Rounding::Up if below => nearest.next_up(),
        Rounding::Down if above => nearest.next_down(),
        Rounding::TowardZero if below && wide < 0.0 => nearest.next_up(),
        Rounding::TowardZero if above && wide > 0.0 => nearest.next_down(),
        _ => nearest,
    }
}

fn to_whole(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::NearestEven => value.round_ties_even(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
        Rounding::TowardZero => value.trunc(),
    }
}
