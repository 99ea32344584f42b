//! Rewrites of masks, shifts and extensions. A field of a word becomes one shift under one mask, so
//! bytes that were split and put together again give back the word.

use super::{Node, Term, Terms, partner};
use crate::value::Binary::{self, And, Or, RotateRight, ShiftLeft, ShiftRight, ShiftRightSigned};
use crate::value::{Compare, Domain, Logic, SIGN, Unary};

/// How many layers are looked through for the source of some bits: enough for four byte stores.
const SOURCE_DEPTH: usize = 12;

impl Terms {
    pub(super) fn rewrite_unary(&mut self, op: Unary, a: Term) -> Option<Term> {
        let kept = match op {
            Unary::SignExtendByte => 0xff,
            Unary::SignExtendHalf => 0xffff,
            Unary::LeadingZeros => return None,
            Unary::Not | Unary::ReverseBits | Unary::ReverseBytes => {
                return match self.node(a) {
                    Node::Unary(first, x) if first == op => Some(x),
                    _ => None,
                };
            }
        };
        if self.range(a).survives(op) {
            return Some(a);
        }
        let source = self.source(a, kept);
        (source != a).then(|| self.unary(op, source))
    }

    pub(super) fn rewrite_bitwise(&mut self, op: Logic, a: Term, b: Term) -> Option<Term> {
        let (a_range, b_range) = (self.range(a), self.range(b));
        match op {
            _ if a == b => Some(if op == Logic::Xor { Term::FALSE } else { a }),
            _ if a_range.is_bit() && b_range.is_bit() => Some(self.logic(op, a, b)),
            Logic::And if b_range.has_all_of(a_range) => Some(a),
            Logic::And if a_range.has_all_of(b_range) => Some(b),
            Logic::Or if a_range.has_all_of(b_range) => Some(a),
            Logic::Or if b_range.has_all_of(a_range) => Some(b),
            Logic::And => self.rewrite_mask(a, self.known(b)?),
            Logic::Or => self.rewrite_or(a, b).or_else(|| self.rewrite_or(b, a)),
            Logic::Xor => self.rewrite_xor(a, b).or_else(|| self.rewrite_xor(b, a)),
        }
    }

    fn rewrite_mask(&mut self, a: Term, mask: u32) -> Option<Term> {
        if let Some((x, first)) = self.with_constant(And, a) {
            return Some(self.binary_with(And, x, first & mask));
        }
        let mut simpler = self.source(a, mask);
        if let Node::Binary(op @ (ShiftRight | ShiftRightSigned), x, by) = self.node(simpler)
            && let Some(amount @ 1..32) = self.known(by)
            && (op == ShiftRight || mask.leading_zeros() >= amount)
        {
            let source = self.source(x, mask << amount);
            simpler = self.binary(ShiftRight, source, by);
        }
        if simpler != a {
            return Some(self.binary_with(And, simpler, mask));
        }
        // Of two fields side by side, mask only the one that is cut.
        let (x, y) = self.operands_of(Or, a)?;
        let bits = |term| self.range(term).possible_bits();
        let (whole, cut) = if bits(x) & !mask == 0 { (x, y) } else { (y, x) };
        (bits(whole) & (!mask | bits(cut)) == 0).then(|| {
            let rest = self.binary_with(And, cut, mask);
            self.binary(Or, rest, whole)
        })
    }

    fn rewrite_or(&mut self, a: Term, b: Term) -> Option<Term> {
        if let Some(both) = self.merge_fields(a, b) {
            return Some(both);
        }
        let (x, y) = self.operands_of(Or, a)?;
        [(x, y), (y, x)].into_iter().find_map(|(field, rest)| {
            let both = self.merge_fields(field, b)?;
            Some(self.binary(Or, rest, both))
        })
    }

    /// `a | b`, if both are constants or both are masks of one word.
    fn merge_fields(&mut self, a: Term, b: Term) -> Option<Term> {
        if let (Some(a), Some(b)) = (self.known(a), self.known(b)) {
            return Some(self.word(a | b));
        }
        let field = |term| self.with_constant(And, term).unwrap_or((term, u32::MAX));
        let ((x, x_mask), (y, y_mask)) = (field(a), field(b));
        (x == y).then(|| self.binary_with(And, x, x_mask | y_mask))
    }

    fn rewrite_xor(&mut self, a: Term, b: Term) -> Option<Term> {
        match (self.known(b), self.with_constant(Binary::Xor, a)) {
            (Some(0), _) => Some(a),
            (Some(u32::MAX), _) => Some(self.unary(Unary::Not, a)),
            (Some(second), Some((x, first))) => {
                Some(self.binary_with(Binary::Xor, x, first ^ second))
            }
            _ => partner(self.operands_of(Binary::Xor, a)?, b),
        }
    }

    pub(super) fn rewrite_shift(&mut self, op: Binary, a: Term, by: Term) -> Option<Term> {
        if op == ShiftRightSigned && self.range(a).possible_bits() & SIGN == 0 {
            return Some(self.binary(ShiftRight, a, by));
        }
        let amount = self.known(by)?;
        let used = match (op, amount) {
            (ShiftLeft | ShiftRight | ShiftRightSigned | RotateRight, 0) => return Some(a),
            (ShiftRightSigned, 32..) => return Some(self.binary_with(op, a, 31)),
            (RotateRight, 32..) => return Some(self.binary_with(op, a, amount % 32)),
            (ShiftLeft, 1..32) => u32::MAX >> amount,
            (ShiftRight | ShiftRightSigned, 1..32) => u32::MAX << amount,
            (RotateRight, _) => u32::MAX,
            _ => return None,
        };
        let source = self.source(a, used);
        if source != a {
            return Some(self.binary(op, source, by));
        }
        if op == ShiftRight
            && amount == 5
            && let Node::Unary(Unary::LeadingZeros, x) = self.node(a)
        {
            return Some(self.compare_with(Compare::Equal, x, 0));
        }
        let Node::Binary(inner, x, constant) = self.node(a) else { return None };
        Some(match (inner, self.known(constant)?, op) {
            (_, first @ 0..32, _) if inner == op => self.binary_with(op, x, first + amount),
            // A quotient by a constant has to stay in sight for its remainder to be recognised.
            (ShiftRight, _, ShiftLeft)
                if self.with_constant(Binary::MulHighUnsigned, x).is_some() =>
            {
                return None;
            }
            (ShiftLeft, 24, ShiftRightSigned) if amount == 24 => {
                self.unary(Unary::SignExtendByte, x)
            }
            (ShiftLeft, 16, ShiftRightSigned) if amount == 16 => {
                self.unary(Unary::SignExtendHalf, x)
            }
            (ShiftLeft, first @ 0..32, ShiftRight) | (ShiftRight, first @ 0..32, ShiftLeft) => {
                let net = if first > amount { inner } else { op };
                let moved = self.binary_with(net, x, first.abs_diff(amount));
                self.binary_with(And, moved, op.apply(inner.apply(u32::MAX, first), amount))
            }
            (And, mask, ShiftLeft | ShiftRight) if self.is_shifted(x) => {
                let moved = self.binary(op, x, by);
                self.binary_with(And, moved, op.apply(mask, amount))
            }
            (Binary::Add, _, ShiftLeft) => return self.distribute(op, a, amount),
            _ => return None,
        })
    }

    fn is_shifted(&self, term: Term) -> bool {
        self.with_constant(ShiftLeft, term).or(self.with_constant(ShiftRight, term)).is_some()
    }

    /// An operand, or the term itself, that agrees with `term` on the `used` bits.
    fn source(&self, mut term: Term, used: u32) -> Term {
        let all_set = |term| used & !self.range(term).known_bits().1 == 0;
        let all_clear = |term| used & self.range(term).possible_bits() == 0;
        for _ in 0..SOURCE_DEPTH {
            term = match self.node(term) {
                Node::Binary(And, x, y) if all_set(y) => x,
                Node::Binary(Or | Binary::Xor, x, y) if all_clear(y) => x,
                Node::Binary(Or | Binary::Xor, x, y) if all_clear(x) => y,
                Node::Unary(Unary::SignExtendByte, x) if used <= 0xff => x,
                Node::Unary(Unary::SignExtendHalf, x) if used <= 0xffff => x,
                _ => break,
            };
        }
        term
    }
}
