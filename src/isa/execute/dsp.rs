//! The DSP extension of ARMv7E-M: packed arithmetic, saturation and signed multiplies.

use super::data::value_of;
use super::notation::{Long, Scope, Word};
use crate::isa::{Dsp, Lanes, Overflow, Processor, Product};
use crate::value::Binary;

#[inline(never)]
pub fn execute<P: Processor>(p: &mut P, operation: &Dsp) {
    let s = &Scope::new(p);
    let or_zero = |register: Option<_>| register.map_or_else(|| s.constant(0), |a| s.read(a));
    match *operation {
        Dsp::Parallel { lanes, overflow, signed, d, n, m } => {
            s.write(d, parallel(lanes, overflow, signed, s.read(n), s.read(m)));
        }
        Dsp::Saturating { d, m, n, subtract, double } => {
            let n = if double { saturating(s.read(n), s.read(n), false) } else { s.read(n) };
            s.write(d, saturating(s.read(m), n, subtract));
        }
        Dsp::SaturateHalves { d, n, bits, signed } => {
            let result = by_lane(s, 16, |low| {
                let (half, saturated) =
                    s.read(n).field(low, 16, true).saturate(bits.into(), signed);
                s.note_saturation(saturated);
                half
            });
            s.write(d, result);
        }
        Dsp::ExtendBytes { d, m, rotation, signed, add } => {
            let bytes = s.read(m).binary(Binary::RotateRight, u32::from(rotation));
            s.write(d, by_lane(s, 16, |low| (or_zero(add) >> low) + bytes.field(low, 8, signed)));
        }
        Dsp::Pack { d, n, ref operand, top_from_n } => {
            let shifted = s.word(s.with(|p| value_of(p, operand)));
            s.write(d, shifted.blend(s.read(n), if top_from_n { 0xffff_0000 } else { 0xffff }));
        }
        Dsp::Select { d, n, m } => {
            let chosen = s.word(s.registers(|r| r.greater_equal));
            s.write(
                d,
                by_lane(s, 8, |low| chosen.test(low / 8).select(s.read(n), s.read(m)) >> low),
            );
        }
        Dsp::SumOfDifferences { d, n, m, a } => {
            let total = [0, 8, 16, 24].into_iter().fold(or_zero(a), |total, low| {
                let (x, y) = (s.read(n).field(low, 8, false), s.read(m).field(low, 8, false));
                total + x.below(y).select(y - x, x - y)
            });
            s.write(d, total);
        }
        Dsp::Multiply { product, d, n, m, a } => {
            let exact = multiply(product, s.read(n), s.read(m)) + Long::extend(or_zero(a), true);
            if operation.may_saturate() {
                s.note_saturation(!exact.high.equals(exact.low.shift_right_signed(31)));
            }
            s.write(d, exact.low);
        }
        Dsp::MultiplyLong { product, d, n, m } => {
            s.write_pair(d, s.read_pair(d) + multiply(product, s.read(n), s.read(m)));
        }
        Dsp::MultiplyHigh { d, n, m, a, subtract, round } => {
            let start = Long { low: s.constant(u32::from(round) << 31), high: or_zero(a) };
            let product = Long::product(s.read(n), s.read(m), true);
            s.write(d, if subtract { start - product } else { start + product }.high);
        }
        Dsp::MultiplyAddTwice { d, n, m } => {
            let [low, high] = [d.low, d.high].map(|half| Long::extend(s.read(half), false));
            s.write_pair(d, Long::product(s.read(n), s.read(m), false) + low + high);
        }
    }
}

/// Packs the low `width` bits of what `lane` gives for each lane's lowest bit.
#[inline(always)]
fn by_lane<'s, P: Processor>(
    s: &'s Scope<'s, P>,
    width: u32,
    mut lane: impl FnMut(u32) -> Word<'s, P>,
) -> Word<'s, P> {
    (0..32 / width).fold(s.constant(0), |packed, index| {
        packed | lane(index * width).field(0, width, false) << (index * width)
    })
}

fn parallel<'s, P: Processor>(
    lanes: Lanes,
    overflow: Overflow,
    signed: bool,
    n: Word<'s, P>,
    m: Word<'s, P>,
) -> Word<'s, P> {
    let s = n.scope;
    let width = if matches!(lanes, Lanes::AddBytes | Lanes::SubtractBytes) { 8 } else { 16 };
    let exchange = if matches!(lanes, Lanes::AddSubtract | Lanes::SubtractAdd) { 16 } else { 0 };
    let mut greater_equal = s.constant(0);
    let result = by_lane(s, width, |low| {
        let subtract = match lanes {
            Lanes::AddBytes | Lanes::AddHalves => false,
            Lanes::SubtractBytes | Lanes::SubtractHalves => true,
            Lanes::AddSubtract => low == 0,
            Lanes::SubtractAdd => low != 0,
        };
        let (a, b) = (n.field(low, width, signed), m.field(low ^ exchange, width, signed));
        let exact = if subtract { a - b } else { a + b };
        match overflow {
            Overflow::Wrap => {
                let threshold: u32 = if signed || subtract { 0 } else { 1 << width };
                let bits: u32 = if width == 8 { 1 } else { 3 };
                greater_equal = greater_equal | exact.less(threshold).select(0, bits << (low / 8));
                exact
            }
            Overflow::Saturate => exact.saturate(width, signed).0,
            Overflow::Halve => exact >> 1,
        }
    });
    if overflow == Overflow::Wrap {
        s.registers(|r| r.greater_equal = greater_equal.raw);
    }
    result
}

/// A signed sum or difference, clamped to 32 bits.
fn saturating<'s, P: Processor>(a: Word<'s, P>, b: Word<'s, P>, subtract: bool) -> Word<'s, P> {
    let wrapped = if subtract { a - b } else { a + b };
    let signs_allow = if subtract { a ^ b } else { wrapped ^ b };
    let overflows = (signs_allow & (wrapped ^ a)).less(0);
    a.scope.note_saturation(overflows);
    overflows.select(a.less(0).select(0x8000_0000, 0x7fff_ffff), wrapped)
}

fn multiply<'s, P: Processor>(product: Product, n: Word<'s, P>, m: Word<'s, P>) -> Long<'s, P> {
    let half = |word: Word<'s, P>, top: bool| word.field(16 * u32::from(top), 16, true);
    let halves = |n_top, m_top| Long::extend(half(n, n_top) * half(m, m_top), true);
    match product {
        Product::Halves { n_top, m_top } => halves(n_top, m_top),
        Product::WordByHalf { m_top } => {
            Long::extend(n.binary(Binary::MulHighSigned, half(m, m_top) << 16), true)
        }
        Product::Dual { subtract, exchange } => {
            let (bottom, top) = (halves(false, exchange), halves(true, !exchange));
            if subtract { bottom - top } else { bottom + top }
        }
    }
}
