//! How long a divide or a Cortex-M3 long multiply takes, written once for every domain.
//!
//! The rules are those that the CMEmu authors fitted to silicon.

use crate::isa::Variable;
use crate::value::{Binary, Compare, Domain, Logic, Unary};

/// An operand class is the operation's time in cycles, so it is always below this.
pub const OPERAND_CLASSES: u32 = 13;

#[inline(always)]
pub(super) fn cycles<D: Domain>(d: &mut D, operation: Variable, a: D::Word, b: D::Word) -> D::Word {
    match operation {
        Variable::Divide { signed } => divide(d, signed, a, b),
        Variable::LongMultiply { signed, accumulate } => multiply(d, signed, accumulate, a, b),
    }
}

/// The divider skips to the first quotient bit that can be set, and then makes four a cycle.
#[inline]
fn divide<D: Domain>(d: &mut D, signed: bool, a: D::Word, b: D::Word) -> D::Word {
    let (dividend, divisor) = if signed { magnitudes(d, a, b) } else { (a, b) };
    let above_dividend = d.unary(Unary::LeadingZeros, dividend);
    let above_divisor = d.unary(Unary::LeadingZeros, divisor);
    let is_smaller = d.compare(Compare::LessUnsigned, above_divisor, above_dividend);
    let bits = d.binary(Binary::Sub, above_divisor, above_dividend);
    let steps = d.binary_with(Binary::ShiftRight, bits, 2);
    // The mask changes nothing; it tells a range that the count is small.
    let steps = d.binary_with(Binary::And, steps, 7);
    let full = d.binary_with(Binary::Add, steps, 5);
    let (two, three) = (d.word(2), d.word(3));
    let nonzero = d.select(is_smaller, three, full);
    let is_trivial = either_is_zero(d, a, b);
    d.select(is_trivial, two, nonzero)
}

/// A Cortex-M33's divider (RP2350 data sheet, 3.7.4.9.4).
#[inline]
pub(super) fn plain_divide<D: Domain>(d: &mut D, signed: bool, a: D::Word, b: D::Word) -> D::Word {
    let [above_dividend, above_divisor] = [a, b].map(|word| {
        let sign = if signed { sign(d, word) } else { d.word(0) };
        let complemented = d.binary(Binary::Xor, word, sign);
        let absolute = d.binary(Binary::Sub, complemented, sign);
        d.unary(Unary::LeadingZeros, absolute)
    });
    let is_smaller = d.compare(Compare::LessUnsigned, above_divisor, above_dividend);
    let bits = d.binary(Binary::Sub, above_divisor, above_dividend);
    let steps = d.extract(bits, 2, 3);
    let (two, full) = (d.word(2), d.binary_with(Binary::Add, steps, 4));
    let is_trivial = either_is_zero(d, a, b);
    let is_quick = d.logic(Logic::Or, is_smaller, is_trivial);
    d.select(is_quick, two, full)
}

/// The operands as the divider sizes them. It measures a negative divisor by its complement, which
/// is a bit shorter for a power of two, and then treats the most negative dividend likewise.
#[inline]
fn magnitudes<D: Domain>(d: &mut D, a: D::Word, b: D::Word) -> (D::Word, D::Word) {
    let (a_sign, b_sign) = (sign(d, a), sign(d, b));
    let complemented = d.binary(Binary::Xor, a, a_sign);
    let absolute = d.binary(Binary::Sub, complemented, a_sign);
    let top = d.binary(Binary::And, absolute, b_sign);
    let top = d.binary_with(Binary::ShiftRight, top, 31);
    (d.binary(Binary::Sub, absolute, top), d.binary(Binary::Xor, b, b_sign))
}

fn sign<D: Domain>(d: &mut D, word: D::Word) -> D::Word {
    d.binary_with(Binary::ShiftRightSigned, word, 31)
}

fn either_is_zero<D: Domain>(d: &mut D, a: D::Word, b: D::Word) -> D::Bit {
    let (a, b) = (d.compare_with(Compare::Equal, a, 0), d.compare_with(Compare::Equal, b, 0));
    d.logic(Logic::Or, a, b)
}

/// Which halves of an operand are not zero.
#[derive(Clone, Copy)]
struct Halves<B> {
    only_low: B,
    only_high: B,
}

impl<B: Copy> Halves<B> {
    fn of<D: Domain<Bit = B>>(d: &mut D, word: D::Word) -> Self {
        let low = d.binary_with(Binary::And, word, 0xffff);
        Self {
            only_low: d.compare_with(Compare::LessUnsigned, word, 0x1_0000),
            only_high: d.compare_with(Compare::Equal, low, 0),
        }
    }

    fn choose<D: Domain<Bit = B>>(self, d: &mut D, [low, high, both]: [D::Word; 3]) -> D::Word {
        let wide = d.select(self.only_high, high, both);
        d.select(self.only_low, low, wide)
    }
}

/// The multiplier works on halves and skips those that are zero. A sign can cost a further cycle.
#[inline(always)]
fn multiply<D: Domain>(d: &mut D, signed: bool, adds: bool, n: D::Word, m: D::Word) -> D::Word {
    // Rows are Rn and columns Rm: only the low half, only the high half, both.
    let table =
        if adds { [[3, 5, 5], [5, 5, 6], [5, 6, 7]] } else { [[3, 4, 4], [4, 3, 4], [4, 4, 5]] };
    let sign_costs = [[false, true, true], [false, true, false], [false, true, false]];
    let either = d.binary(Binary::Or, n, m);
    let negative = d.binary_with(Binary::ShiftRight, either, 31);
    let (n_halves, m_halves) = (Halves::of(d, n), Halves::of(d, m));
    // Loops unroll, where `array::map` would leave calls.
    let mut rows = [negative; 3];
    for row in 0..3 {
        let mut cells = [negative; 3];
        for (column, cell) in cells.iter_mut().enumerate() {
            *cell = match signed && sign_costs[row][column] {
                true => d.binary_with(Binary::Add, negative, table[row][column]),
                false => d.word(table[row][column]),
            };
        }
        rows[row] = m_halves.choose(d, cells);
    }
    let nonzero = n_halves.choose(d, rows);
    let (is_trivial, three) = (either_is_zero(d, n, m), d.word(3));
    d.select(is_trivial, three, nonzero)
}
