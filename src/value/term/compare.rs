//! Rewrites of comparisons. `a - b == 0` and `a == b` become one term, whichever way constants are
//! spread over the two sides, so that the flags of one subtraction can be matched up.

use super::sum::Sum;
use super::{Node, Term, Terms, partner};
use crate::value::{Binary, Compare, Domain, Range, Ranges, SIGN, Unary};

/// How many levels of choices a comparison with a constant is moved into.
const CHOICE_DEPTH: u32 = 3;
/// The same for an entry of a table.
const TABLE_DEPTH: u32 = 10;

impl Terms {
    pub(super) fn rewrite_compare(&mut self, op: Compare, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(self.bit(op == Compare::Equal));
        }
        let rewritten = match op {
            Compare::Equal => self.rewrite_equal(a, b),
            // What limits Euclid's algorithm. A solver of bits does not see it past a dozen bits.
            Compare::LessUnsigned if self.is_remainder(a, b) => Some(self.as_bit(b)),
            Compare::LessUnsigned => self.rewrite_less(op, a, b, 0),
            Compare::LessSigned => self.rewrite_less(op, a, b, SIGN),
        };
        rewritten.or_else(|| match (self.known(a), self.known(b)) {
            (_, Some(b)) => self.decide_choices(a, &|arm| Ranges.compare_with(op, arm, b)),
            (Some(a), _) => {
                self.decide_choices(b, &|arm| Ranges.compare(op, Range::exactly(a), arm))
            }
            _ => None,
        })
    }

    /// Whether `address`, which is at least `lowest`, is below `limit`. The term stays the same if all
    /// three move together.
    pub fn is_before(&mut self, address: Term, lowest: u32, limit: u32) -> Term {
        let decide = |arm| Ranges.compare_with(Compare::LessUnsigned, arm, limit);
        let is_entry = self.is_decided_by_choices(address, &decide, TABLE_DEPTH);
        is_entry.then(|| self.over_choices(address, &decide)).flatten().unwrap_or_else(|| {
            let offset = self.offset(address, lowest.wrapping_neg());
            self.compare_with(Compare::LessUnsigned, offset, limit - lowest)
        })
    }

    fn rewrite_equal(&mut self, a: Term, b: Term) -> Option<Term> {
        // A remainder that is not zero is the next divisor, so it is left for the branch to narrow.
        let factors = self
            .operands_of(Binary::Sub, a)
            .and_then(|(_, product)| self.operands_of(Binary::Mul, product));
        if b == Term::FALSE && factors.is_some_and(|(divisor, _)| self.is_remainder(a, divisor)) {
            return None;
        }
        let Sum { parts, constant } = self.sum(a, b, true);
        let (x, y) = match parts[..] {
            [(x, false)] if (x, Some(constant.wrapping_neg())) == (a, self.known(b)) => {
                return self.rewrite_equal_constant(a, constant.wrapping_neg());
            }
            [(x, false)] => (x, self.word(constant.wrapping_neg())),
            [(x, true)] => (x, self.word(constant)),
            [(x, false), (y, true)] => self.balance(x, y, constant),
            [_, _] => return None,
            _ => return Some(self.bit(constant == 0)),
        };
        ((x, y) != (a, b) && (y, x) != (a, b)).then(|| self.compare(Compare::Equal, x, y))
    }

    /// The two sides of `x - y + constant == 0`, with the constant on the younger.
    fn balance(&mut self, x: Term, y: Term, constant: u32) -> (Term, Term) {
        if x < y {
            (x, self.offset(y, constant.wrapping_neg()))
        } else {
            (y, self.offset(x, constant))
        }
    }

    fn rewrite_equal_constant(&mut self, a: Term, constant: u32) -> Option<Term> {
        if let Some((x, key)) = self.with_constant(Binary::Xor, a) {
            return Some(self.compare_with(Compare::Equal, x, constant ^ key));
        }
        if let (Some((x, SIGN)), 0 | SIGN) = (self.with_constant(Binary::And, a), constant) {
            let negative = self.compare_with(Compare::LessSigned, x, 0);
            return Some(self.signed_as((negative, constant == SIGN)));
        }
        let (x, y) = match self.node(a) {
            _ if self.range(a).is_bit() && constant <= 1 => {
                return Some(self.signed_as((a, constant == 1)));
            }
            // A difference that is known better than its operands tell is left for branches to narrow.
            Node::Binary(Binary::Sub, x, y)
                if self.range(x).minus(self.range(y)).within(self.range(a)) =>
            {
                self.balance(x, y, constant.wrapping_neg())
            }
            Node::Binary(Binary::Xor, x, y) if constant == 0 => (x, y),
            Node::Unary(op @ (Unary::ReverseBits | Unary::ReverseBytes), x) => {
                (x, self.word(op.apply(constant)))
            }
            _ => return None,
        };
        Some(self.compare(Compare::Equal, x, y))
    }

    /// Whether `term` is `x - x / divisor * divisor` for some `x`.
    pub(super) fn is_remainder(&self, term: Term, divisor: Term) -> bool {
        self.operands_of(Binary::Sub, term).is_some_and(|(x, product)| {
            let factors = self.operands_of(Binary::Mul, product);
            let quotient = factors.and_then(|factors| partner(factors, divisor));
            quotient.and_then(|q| self.operands_of(Binary::DivUnsigned, q)) == Some((x, divisor))
        })
    }

    /// `b + step < b` only asks whether the sum wraps.
    fn rewrite_less(&mut self, op: Compare, a: Term, b: Term, bias: u32) -> Option<Term> {
        let ((a_base, a_offset), (b_base, b_offset)) = (self.linear(a), self.linear(b));
        (a_base == b_base && a_offset != b_offset).then(|| {
            let stays = self.compare_with(op, b, b_offset.wrapping_sub(a_offset) ^ bias);
            self.negate(stays)
        })
    }

    /// The comparison as logic over the conditions in `choice`, if ranges decide it for every arm.
    fn decide_choices(&mut self, choice: Term, decide: &Decide) -> Option<Term> {
        self.is_decided_by_choices(choice, decide, CHOICE_DEPTH)
            .then(|| self.over_choices(choice, decide))?
    }

    fn is_decided_by_choices(&self, term: Term, decide: &Decide, depth: u32) -> bool {
        decide(self.range(term)).is_some()
            || match self.node(term) {
                Node::Select(_, a, b) if depth > 0 => {
                    [a, b].into_iter().all(|arm| self.is_decided_by_choices(arm, decide, depth - 1))
                }
                _ => self.range(term).is_bit(),
            }
    }

    fn over_choices(&mut self, term: Term, decide: &Decide) -> Option<Term> {
        if let Some(truth) = decide(self.range(term)) {
            return Some(self.bit(truth));
        }
        let (when, then, otherwise) = match self.node(term) {
            _ if self.range(term).is_bit() => (term, Term::TRUE, Term::FALSE),
            Node::Select(when, then, otherwise) => (when, then, otherwise),
            _ => return None,
        };
        let (then, otherwise) =
            (self.over_choices(then, decide)?, self.over_choices(otherwise, decide)?);
        Some(self.select(when, then, otherwise))
    }
}

type Decide<'a> = dyn Fn(Range) -> Option<bool> + 'a;
