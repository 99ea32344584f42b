//! Rewrites of sums and products. A sum keeps its constant outermost, so that addresses with one
//! base differ only there.

use smallvec::SmallVec;

use super::{Node, Term, Terms};
use crate::value::{Binary, Domain, SIGN, Unary};

/// How many levels of additions are opened in search of parts that cancel.
const CANCELLING_DEPTH: u32 = 2;

#[derive(Default)]
pub(super) struct Sum {
    /// Each with whether it is subtracted.
    pub parts: SmallVec<[(Term, bool); 8]>,
    pub constant: u32,
}

impl Sum {
    fn include(&mut self, terms: &Terms, term: Term, subtracted: bool, depth: u32) {
        let (base, constant) = terms.linear(term);
        let signed = |word: u32| if subtracted { word.wrapping_neg() } else { word };
        self.constant = self.constant.wrapping_add(signed(constant));
        let Some(base) = base else { return };
        match terms.node(base) {
            Node::Binary(Binary::Sub, Term::FALSE, negated) => self.push(negated, !subtracted),
            Node::Unary(Unary::Not, inverted) => {
                self.constant = self.constant.wrapping_sub(signed(1));
                self.push(inverted, !subtracted);
            }
            Node::Binary(op @ (Binary::Add | Binary::Sub), a, b) if depth > 0 => {
                self.include(terms, a, subtracted, depth - 1);
                self.include(terms, b, subtracted != (op == Binary::Sub), depth - 1);
            }
            _ => self.push(base, subtracted),
        }
    }

    fn push(&mut self, term: Term, subtracted: bool) {
        match self.parts.iter().position(|&part| part == (term, !subtracted)) {
            Some(opposite) => drop(self.parts.remove(opposite)),
            None => self.parts.push((term, subtracted)),
        }
    }
}

impl Terms {
    /// `a + b` or `a - b` as a constant and at most two parts, the added one or the older first.
    pub(super) fn sum(&self, a: Term, b: Term, subtract: bool) -> Sum {
        let opened = |a_depth, b_depth| {
            let mut sum = Sum::default();
            sum.include(self, a, false, a_depth);
            sum.include(self, b, subtract, b_depth);
            sum
        };
        let mut sum = opened(0, 0);
        if sum.parts.len() == 2 {
            let depths = [(1, 0), (0, 1), (1, 1), (CANCELLING_DEPTH, CANCELLING_DEPTH)];
            // Without a cancellation, opening anything gives three parts or more.
            let mut deeper = depths.into_iter().map(|(a, b)| opened(a, b));
            let shorter = |other: &Sum| other.parts.len() <= 2 && other.parts != sum.parts;
            sum = deeper.find(shorter).unwrap_or(sum);
        }
        sum.parts.sort_unstable_by_key(|&(term, subtracted)| (subtracted, term));
        sum
    }

    pub(super) fn rewrite_sum(&mut self, a: Term, b: Term, subtract: bool) -> Option<Term> {
        let Sum { parts, constant } = self.sum(a, b, subtract);
        let base = match parts[..] {
            [(x, true)] if (a, b, subtract) == (Term::FALSE, x, true) => return None,
            [(x, false), (y, false)] if x == y => self.binary_with(Binary::ShiftLeft, x, 1),
            [(x, false), (y, minus)] if (x, y, minus) == (a, b, subtract) => return None,
            [(x, false), (y, false)] => self.binary(Binary::Add, x, y),
            [(x, false), (y, true)] => self.binary(Binary::Sub, x, y),
            [(x, true), (y, _)] => {
                let both = self.binary(Binary::Add, x, y);
                self.binary(Binary::Sub, Term::FALSE, both)
            }
            [(x, true)] => self.binary(Binary::Sub, Term::FALSE, x),
            [(x, false)] => x,
            _ => Term::FALSE,
        };
        let is_as_written =
            base == a && !subtract && constant != 0 && self.known(b) == Some(constant);
        (!is_as_written).then(|| self.offset(base, constant))
    }

    pub(super) fn offset(&mut self, base: Term, constant: u32) -> Term {
        if constant == 0 { base } else { self.binary_with(Binary::Add, base, constant) }
    }

    pub(super) fn rewrite_product(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        let natural = (self.range(a).possible_bits() | self.range(b).possible_bits()) & SIGN == 0;
        let exponent = |power: u32| power.trailing_zeros();
        Some(match (op, self.known(b)) {
            (Binary::DivSigned, Some(1)) => a,
            (Binary::DivSigned, _) if natural => self.binary(Binary::DivUnsigned, a, b),
            (Binary::MulHighSigned, _) if natural => self.binary(Binary::MulHighUnsigned, a, b),
            (Binary::DivUnsigned, Some(divisor)) if divisor.is_power_of_two() => {
                self.binary_with(Binary::ShiftRight, a, exponent(divisor))
            }
            (Binary::Mul, Some(u32::MAX)) => self.binary(Binary::Sub, Term::FALSE, a),
            (Binary::Mul, Some(factor)) if factor.is_power_of_two() => {
                self.binary_with(Binary::ShiftLeft, a, exponent(factor))
            }
            (Binary::Mul, Some(factor)) => match self.with_constant(Binary::Mul, a) {
                Some((x, first)) => self.binary_with(op, x, first.wrapping_mul(factor)),
                None => return self.distribute(op, a, factor),
            },
            _ => return None,
        })
    }

    /// `(x + c) op k` as `(x op k) + (c op k)`, for a multiplication or a left shift.
    pub(super) fn distribute(&mut self, op: Binary, a: Term, by: u32) -> Option<Term> {
        let (base, constant) = self.with_constant(Binary::Add, a)?;
        let scaled = self.binary_with(op, base, by);
        Some(self.offset(scaled, op.apply(constant, by)))
    }
}
