//! Seeded words, ranges and straight-line programs for property tests, dense in corner cases and in
//! the shapes that rewrites look for.

use fastrand::Rng;

use super::{
    Assignment, Binary, Compare, Domain, Float, Logic, Range, Rounding, Term, Unary, Words,
};

pub const UNARY: [Unary; 6] = {
    use Unary::*;
    [Not, LeadingZeros, ReverseBits, ReverseBytes, SignExtendByte, SignExtendHalf]
};
pub const BINARY: [Binary; 14] = {
    use Binary::*;
    [
        Add,
        Sub,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRight,
        ShiftRightSigned,
        RotateRight,
        Mul,
        MulHighUnsigned,
        MulHighSigned,
        DivUnsigned,
        DivSigned,
    ]
};
pub const COMPARE: [Compare; 3] = [Compare::Equal, Compare::LessUnsigned, Compare::LessSigned];
pub const LOGIC: [Logic; 3] = [Logic::And, Logic::Or, Logic::Xor];
pub const FLOAT: [Float; 9] = {
    use Float::*;
    [Add, Mul, Div, Sqrt, MulAdd, FromSigned, FromUnsigned, ToSigned, ToUnsigned]
};
pub const ROUNDING: [Rounding; 4] =
    [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];

/// Multiplies the number of cases, for a long campaign.
pub fn cases(usual: u64) -> std::ops::Range<u64> {
    let factor = std::env::var("THUMBSCREW_TEST_FACTOR").ok().and_then(|text| text.parse().ok());
    0..usual * factor.unwrap_or(1)
}

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

pub fn word(rng: &mut Rng) -> u32 {
    let nudge = rng.u32(..5).wrapping_sub(2);
    let word = match rng.u8(..8) {
        0 => pick(rng, &[0, 1, 5, 8, 16, 24, 31, 32, 1 << 31]),
        1 => nudge,
        2 => return rng.u32(..34),
        3 => (1u32 << rng.u32(..32)).wrapping_add(nudge),
        4 => pick(rng, &[0xff, 0xffff]) << (8 * rng.u32(..4)),
        5 => (1u32 << 31).wrapping_add(nudge),
        6 => rng.u32(..) >> rng.u32(..32),
        _ => rng.u32(..),
    };
    if rng.u8(..5) == 0 { !word } else { word }
}

pub fn float(rng: &mut Rng) -> u32 {
    let any = rng.u32(..256);
    let exponent = pick(rng, &[0, 1, 103, 126, 127, 128, 150, 151, 157, 158, 159, 254, 255, any]);
    rng.u32(..2) << 31 | exponent << 23 | word(rng) & 0x7f_ffff
}

/// A range that holds `member`.
pub fn range_around(rng: &mut Rng, member: u32) -> Range {
    let (below, above) = (word(rng) >> rng.u32(..32), word(rng) >> rng.u32(..32));
    let interval = match rng.u8(..6) {
        0 => Range::FULL,
        1 => Range::between(word(rng), word(rng)),
        _ => Range::between(member.wrapping_sub(below), member.wrapping_add(above)),
    };
    let bits = Range::with_bits(if rng.bool() { 0 } else { word(rng) }, member);
    if interval.contains(member) { interval.narrowed(bits) } else { bits }
}

pub fn member(rng: &mut Rng, range: Range) -> u32 {
    let ((low, high), (mask, value)) = (range.ends(), range.known_bits());
    let inside = low.wrapping_add(rng.u32(..=high.wrapping_sub(low))) & !mask | value;
    let options = [low, high, word(rng), word(rng), inside, inside, range.signed().0 as u32];
    Some(pick(rng, &options)).filter(|&word| range.contains(word)).unwrap_or(low)
}

/// The values that a random program has made so far. The same seed takes the same steps in every
/// domain.
#[derive(Clone)]
pub struct Program<W, B> {
    rng: Rng,
    pub words: Vec<W>,
    pub bits: Vec<B>,
    /// A few constants, so that they meet again.
    constants: [u32; 4],
    /// A few kinds of step, so that they pile up.
    kinds: [u8; 5],
}

impl<W: Copy, B: Copy> Program<W, B> {
    pub fn new(d: &mut impl Domain<Word = W, Bit = B>, seed: u64, words: Vec<W>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let constants = [(); 4].map(|()| word(&mut rng));
        let kinds = [(); 5].map(|()| rng.u8(..KINDS));
        let bits = words.iter().map(|&word| d.test(word, 0)).collect();
        Self { rng, words, bits, constants, kinds }
    }

    pub fn run(&mut self, d: &mut impl Domain<Word = W, Bit = B>, steps: usize) {
        for _ in 0..steps {
            step(d, &mut self.rng, (&mut self.words, &mut self.bits), &self.constants, &self.kinds);
        }
    }
}

impl<W: Copy> Program<W, W> {
    /// The words, then the bits.
    pub fn values(&self) -> Vec<W> {
        [&self.words[..], &self.bits].concat()
    }
}

/// The words, then the bits, of the program `seed` on concrete inputs.
pub fn concretely(seed: u64, inputs: &[u32], steps: usize) -> Vec<u32> {
    let mut program = Program::new(&mut Words, seed, inputs.to_vec());
    program.run(&mut Words, steps);
    program.words.into_iter().chain(program.bits.into_iter().map(u32::from)).collect()
}

pub fn assignment(variables: &[Term], values: &[u32]) -> Assignment {
    let mut assignment = Assignment::default();
    variables.iter().zip(values).for_each(|(&variable, &value)| assignment.set(variable, value));
    assignment
}

const KINDS: u8 = 20;

fn recent<T: Copy>(rng: &mut Rng, values: &[T]) -> T {
    let reach = pick(rng, &[1, 3, 5, values.len()]);
    pick(rng, &values[values.len().saturating_sub(reach)..])
}

/// Appends one word or bit, or a few.
fn step<D: Domain>(
    d: &mut D,
    rng: &mut Rng,
    (words, bits): (&mut Vec<D::Word>, &mut Vec<D::Bit>),
    constants: &[u32],
    kinds: &[u8],
) {
    use Binary::*;
    let (a, b) = (recent(rng, words), recent(rng, words));
    let (p, q, r) = (recent(rng, bits), recent(rng, bits), recent(rng, bits));
    let constant = d.word(if rng.bool() { pick(rng, constants) } else { word(rng) });
    let other = if rng.bool() { constant } else { b };
    let (x, y) = if rng.u8(..4) == 0 { (other, a) } else { (a, other) };
    match if rng.u8(..4) == 0 { rng.u8(..KINDS) } else { pick(rng, kinds) } {
        0 => words.push(d.unary(pick(rng, &UNARY), a)),
        1 => words.push(d.binary(pick(rng, &BINARY), x, y)),
        2 | 3 => words.push(d.binary(pick(rng, &[Add, Sub]), x, y)),
        4 => words.push(d.binary(pick(rng, &[And, And, Or, Xor]), x, y)),
        5 => words.push(d.binary_with(
            pick(rng, &BINARY[5..9]),
            a,
            pick(rng, &[1, 5, 8, 16, 24, 31]),
        )),
        6 | 7 => bits.push(d.compare(pick(rng, &COMPARE), x, y)),
        8 | 9 => bits.push(d.logic(pick(rng, &LOGIC), p, q)),
        10 => bits.extend([d.negate(p), d.select_bit(p, q, r)]),
        11 | 12 => {
            let arm = if rng.bool() { x } else { d.word(word(rng)) };
            words.push(d.select(p, arm, y));
        }
        13 => {
            words.push(d.widen(p));
            bits.push(d.test(a, pick(rng, &[0, 7, 31])));
        }
        14 => {
            let (from, to) = (8 * rng.u32(..4), 8 * rng.u32(..4));
            let byte = d.extract(b, from, 8);
            let moved = d.binary_with(ShiftLeft, byte, to);
            words.extend([byte, d.blend(a, moved, 0xff << to)]);
        }
        15 => {
            let difference = d.binary(Sub, x, y);
            let equal = d.compare_with(Compare::Equal, difference, 0);
            let less = d.compare(pick(rng, &COMPARE[1..]), x, y);
            let [equal, less] =
                [equal, less].map(|bit| if rng.bool() { d.negate(bit) } else { bit });
            bits.extend([equal, less, d.logic(pick(rng, &LOGIC), equal, less)]);
        }
        16 => {
            let near = d.binary_with(Add, a, pick(rng, &[1, 2, u32::MAX]));
            let sum = d.binary(Add, a, other);
            words.extend([d.binary(And, a, near), d.binary(Mul, a, a)]);
            bits.push(d.compare(pick(rng, &COMPARE), sum, a));
        }
        17 => {
            let sign = d.binary_with(ShiftRightSigned, a, 31);
            let (inner, outer) = pick(rng, &[(Xor, Sub), (Add, Xor), (Xor, Add)]);
            let mixed = d.binary(inner, a, sign);
            words.push(d.binary(outer, mixed, sign));
        }
        18 => {
            let when = d.compare(pick(rng, &COMPARE), x, y);
            let moved = d.binary(Add, x, constant);
            words.push(d.select(when, pick(rng, &[x, y, moved]), pick(rng, &[x, y])));
        }
        _ => {
            let divisor = pick(rng, &[3, 5, 7, 10, 60, 1000]);
            let (quotient, divisor) = match rng.u8(..3) {
                0 => (d.binary(pick(rng, &[DivUnsigned, DivSigned]), a, other), other),
                _ => {
                    let (signed, shift) = (rng.bool(), rng.u32(..=u32::ilog2(divisor)));
                    let reciprocal = (1u64 << (32 + shift)) / u64::from(divisor) + rng.u64(..3);
                    (by_reciprocal(d, a, reciprocal as u32, shift, signed), d.word(divisor))
                }
            };
            let product = d.binary(Mul, quotient, divisor);
            words.push(d.binary(Sub, a, product));
        }
    }
}

/// A quotient by a constant, as compilers compute it.
pub fn by_reciprocal<D: Domain>(
    d: &mut D,
    x: D::Word,
    reciprocal: u32,
    shift: u32,
    signed: bool,
) -> D::Word {
    if !signed {
        let high = d.binary_with(Binary::MulHighUnsigned, x, reciprocal);
        return d.binary_with(Binary::ShiftRight, high, shift);
    }
    let mut high = d.binary_with(Binary::MulHighSigned, x, reciprocal);
    if (reciprocal as i32) < 0 {
        high = d.binary(Binary::Add, high, x);
    }
    let floor = d.binary_with(Binary::ShiftRightSigned, high, shift);
    let sign = d.binary_with(Binary::ShiftRightSigned, x, 31);
    d.binary(Binary::Sub, floor, sign)
}
