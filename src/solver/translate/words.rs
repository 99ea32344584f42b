//! Integer operations as bit-vector expressions. Each comes with a rough count of its gates.

use bitwuzla_sys::{
    BITWUZLA_KIND_BV_ADD as ADD, BITWUZLA_KIND_BV_AND as AND, BITWUZLA_KIND_BV_ASHR as ASHR,
    BITWUZLA_KIND_BV_CONCAT as CONCAT, BITWUZLA_KIND_BV_MUL as MUL, BITWUZLA_KIND_BV_NOT as NOT,
    BITWUZLA_KIND_BV_OR as OR, BITWUZLA_KIND_BV_SDIV as SDIV, BITWUZLA_KIND_BV_SHL as SHL,
    BITWUZLA_KIND_BV_SHR as SHR, BITWUZLA_KIND_BV_SLE as SLE, BITWUZLA_KIND_BV_SLT as SLT,
    BITWUZLA_KIND_BV_SUB as SUB, BITWUZLA_KIND_BV_UDIV as UDIV, BITWUZLA_KIND_BV_ULE as ULE,
    BITWUZLA_KIND_BV_ULT as ULT, BITWUZLA_KIND_BV_XOR as XOR, BITWUZLA_KIND_OR as EITHER,
};

use super::{CHOOSE, EQUAL, Expression, Form, Shape, Translation, Word};
use super::{signed_width, unsigned_width};
use crate::value::{Binary, Compare, Range, Unary};

/// Gates for one bit of a sum.
const ADDER: u32 = 8;
/// Gates for one bit of a divider's row, which subtracts and then chooses.
const DIVIDER: u32 = 24;

fn width_as(signed: bool, word: Word) -> u32 {
    if signed { signed_width(word.range) } else { unsigned_width(word.range) }
}

/// How many additions a multiplication by `word` takes.
fn rows(word: Word) -> u32 {
    word.range.possible_bits().count_ones()
}

impl Translation {
    /// A fresh vector that is kept within `range`.
    pub(super) fn unknown(&self, range: Range) -> Form {
        let shape @ Shape { width, signed } = Shape::of(range);
        let constant = |value| self.bitwuzla.constant(width, value);
        let (mask, value) = range.known_bits();
        let mut vector = self.bitwuzla.unknown(width);
        if mask << (32 - width) != 0 {
            let free = self.bitwuzla.apply(AND, [vector, constant(!mask)]);
            vector = self.bitwuzla.apply(OR, [free, constant(value)]);
        }
        if range != Range::with_bits(mask, value) {
            let (low, high) = range.ends();
            let kind = if signed { SLE } else { ULE };
            let above = self.bitwuzla.apply(kind, [constant(low), vector]);
            let below = self.bitwuzla.apply(kind, [vector, constant(high)]);
            let wraps = if signed { low as i32 > high as i32 } else { low > high };
            self.assert(
                self.bitwuzla.apply(if wraps { EITHER } else { super::AND }, [above, below]),
            );
        }
        Form::Vector(vector, shape)
    }

    pub(super) fn unary(&self, op: Unary, a: Word) -> (Form, u32) {
        let whole = self.bits(a, 32);
        let reversed = |width: u32| {
            (1..32 / width).fold(self.field(whole, 0, width), |high, index| {
                self.bitwuzla.apply(CONCAT, [high, self.field(whole, index * width, width)])
            })
        };
        let extended = |width| Form::Vector(self.bits(a, width), Shape { width, signed: true });
        match op {
            Unary::Not => (Form::Vector(self.bitwuzla.apply(NOT, [whole]), Shape::WORD), 4),
            Unary::ReverseBits => (Form::Vector(reversed(1), Shape::WORD), 64),
            Unary::ReverseBytes => (Form::Vector(reversed(8), Shape::WORD), 8),
            Unary::SignExtendByte => (extended(8), 4),
            Unary::SignExtendHalf => (extended(16), 4),
            Unary::LeadingZeros => {
                let count = |zeros| self.bitwuzla.constant(6, zeros);
                let zeros = (0..unsigned_width(a.range)).fold(count(32), |lower, bit| {
                    let one = self.bitwuzla.constant(1, 1);
                    let is_set = self.bitwuzla.apply(EQUAL, [self.field(whole, bit, 1), one]);
                    self.bitwuzla.apply(CHOOSE, [is_set, count(31 - bit), lower])
                });
                (Form::Vector(zeros, Shape { width: 6, signed: false }), 32 * ADDER)
            }
        }
    }

    /// `long` says that the high half of these operands' product is wanted too, and if it is signed.
    pub(super) fn binary(
        &self,
        op: Binary,
        a: Word,
        b: Word,
        result: Shape,
        long: Option<bool>,
    ) -> (Form, u32) {
        let at = |kind, shape: Shape, gates_per_bit: u32| {
            let vector = self.bitwuzla.apply(kind, [a, b].map(|x| self.bits(x, shape.width)));
            (Form::Vector(vector, shape), gates_per_bit * shape.width)
        };
        let rows = rows(a).min(rows(b));
        let half = |signed, low, gates| {
            (Form::Vector(self.field(self.product(a, b, signed), low, 32), Shape::WORD), gates)
        };
        let shifter = if b.range.single().is_some() { 0 } else { 16 };
        // The low bits of a sum, a product or a mask depend only on the operands' low bits.
        let (form, gates) = match (op, long) {
            (Binary::Add, _) => at(ADD, result, ADDER),
            (Binary::Sub, _) => at(SUB, result, ADDER),
            (Binary::And, _) => at(AND, result, 1),
            (Binary::Or, _) => at(OR, result, 1),
            (Binary::Xor, _) => at(XOR, result, 3),
            (Binary::Mul, None) => at(MUL, result, ADDER * rows.min(result.width / 2 + 1)),
            (Binary::Mul, Some(signed)) => half(signed, 0, 0),
            (Binary::MulHighUnsigned, _) => half(false, 32, ADDER * rows * 32),
            (Binary::MulHighSigned, _) => half(true, 32, ADDER * rows * 64),
            (Binary::DivUnsigned, _) => self.divide(a, b, false),
            (Binary::DivSigned, _) => self.divide(a, b, true),
            (Binary::ShiftLeft, _) => at(SHL, Shape::WORD, shifter),
            (Binary::ShiftRight, _) => at(SHR, Shape::WORD, shifter),
            (Binary::ShiftRightSigned, _) => at(ASHR, Shape::WORD, shifter),
            (Binary::RotateRight, _) => (self.rotate(a, b), 64 * shifter),
        };
        (form, gates + 8)
    }

    /// All 64 bits, from a multiplier no wider than the operands need.
    fn product(&self, a: Word, b: Word, signed: bool) -> Expression {
        let width = width_as(signed, a) + width_as(signed, b);
        let extend = |x| self.resize(self.bits(x, 32), Shape { width: 32, signed }, width);
        self.resize(self.bitwuzla.apply(MUL, [a, b].map(extend)), Shape { width, signed }, 64)
    }

    fn divide(&self, a: Word, b: Word, signed: bool) -> (Form, u32) {
        // The most negative dividend over minus one needs a bit more.
        let width = (width_as(signed, a) + u32::from(signed)).max(width_as(signed, b)).min(32);
        let operands @ [_, divisor] = [a, b].map(|x| self.bits(x, width));
        let mut quotient = self.bitwuzla.apply(if signed { SDIV } else { UDIV }, operands);
        if b.range.contains(0) {
            let zero = self.bitwuzla.constant(width, 0);
            let by_zero = self.bitwuzla.apply(EQUAL, [divisor, zero]);
            quotient = self.bitwuzla.apply(CHOOSE, [by_zero, zero, quotient]);
        }
        (Form::Vector(quotient, Shape { width, signed }), DIVIDER * width * width)
    }

    fn rotate(&self, a: Word, amount: Word) -> Form {
        let word = self.bits(a, 32);
        let amount = self.resize(self.bits(amount, 5), Shape { width: 5, signed: false }, 32);
        let rest = self.bitwuzla.apply(SUB, [self.bitwuzla.constant(32, 32), amount]);
        let parts = [(SHR, amount), (SHL, rest)].map(|(by, n)| self.bitwuzla.apply(by, [word, n]));
        Form::Vector(self.bitwuzla.apply(OR, parts), Shape::WORD)
    }

    pub(super) fn compare(&self, op: Compare, a: Word, b: Word) -> (Form, u32) {
        // Cutting off copies of the sign keeps both orders; cutting off zeros leaves only one.
        let [unsigned, signed] = [false, true].map(|s| width_as(s, a).max(width_as(s, b)));
        let kind = match op {
            Compare::Equal => EQUAL,
            Compare::LessSigned if signed <= unsigned => SLT,
            Compare::LessSigned | Compare::LessUnsigned => ULT,
        };
        let width = unsigned.min(signed);
        (Form::Truth(self.bitwuzla.apply(kind, [a, b].map(|x| self.bits(x, width)))), 4 * width)
    }
}
