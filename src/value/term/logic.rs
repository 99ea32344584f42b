//! Rewrites of truth values and choices: condition codes become single comparisons, and the
//! conditions of paths that meet again collapse to the one under which they parted.

use super::{Node, Term, Terms, partner, shared};
use crate::value::{Binary, Compare, Domain, Logic};

/// A term that is not a negation, and whether it is meant to be true.
type Literal = (Term, bool);

fn opposite((atom, positive): Literal) -> Literal {
    (atom, !positive)
}

fn dual(op: Logic) -> Logic {
    if op == Logic::And { Logic::Or } else { Logic::And }
}

impl Terms {
    fn literal(&self, term: Term) -> Literal {
        match self.node(term) {
            Node::Negate(atom) => (atom, false),
            _ => (term, true),
        }
    }

    pub(super) fn signed_as(&mut self, (atom, positive): Literal) -> Term {
        if positive { atom } else { self.negate(atom) }
    }

    /// The operands, if the literal is a conjunction (for `And`) or a disjunction (for `Or`).
    fn junction(&self, op: Logic, (atom, positive): Literal) -> Option<(Literal, Literal)> {
        let Node::Logic(found, a, b) = self.node(atom) else { return None };
        let (a, b) = (self.literal(a), self.literal(b));
        if positive {
            (found == op).then_some((a, b))
        } else {
            (found == dual(op)).then_some((opposite(a), opposite(b)))
        }
    }

    fn combine(&mut self, op: Logic, a: Literal, b: Literal) -> Term {
        let (a, b) = (self.signed_as(a), self.signed_as(b));
        self.logic(op, a, b)
    }

    pub(super) fn rewrite_logic(&mut self, op: Logic, a: Term, b: Term) -> Option<Term> {
        let (p, q) = (self.literal(a), self.literal(b));
        let constant = self.decided(b);
        if constant.is_some() || p.0 == q.0 {
            let result = |atom: bool| op.apply(atom == p.1, constant.unwrap_or(atom == q.1));
            return Some(match (result(true), result(false)) {
                (always, other) if always == other => self.bit(always),
                (positive, _) => self.signed_as((p.0, positive)),
            });
        }
        if op == Logic::Xor {
            return self.rewrite_parity(p, q);
        }
        [(p, q), (q, p)]
            .into_iter()
            .find_map(|(p, q)| self.absorb(op, p, q).or_else(|| self.merge_orders(op, p, q)))
            .or_else(|| self.factor(op, p, q))
    }

    fn rewrite_parity(&mut self, p: Literal, q: Literal) -> Option<Term> {
        if !(p.1 && q.1) {
            let parity = self.logic(Logic::Xor, p.0, q.0);
            return Some(self.signed_as((parity, p.1 == q.1)));
        }
        [(p.0, q.0), (q.0, p.0)].into_iter().find_map(|(a, b)| match self.node(a) {
            Node::Logic(Logic::Xor, x, y) => partner((x, y), b),
            _ => None,
        })
    }

    /// `p op q`, where `q` mentions `p`.
    fn absorb(&mut self, op: Logic, p: Literal, q: Literal) -> Option<Term> {
        if let Some(parts) = self.junction(op, q) {
            if partner(parts, opposite(p)).is_some() {
                return Some(self.bit(op == Logic::Or));
            }
            return partner(parts, p).map(|_| self.signed_as(q));
        }
        let parts = self.junction(dual(op), q)?;
        if partner(parts, p).is_some() {
            return Some(self.signed_as(p));
        }
        partner(parts, opposite(p)).map(|rest| self.combine(op, p, rest))
    }

    /// `(a && b) || (a && c)` as `a && (b || c)`, and its dual.
    fn factor(&mut self, op: Logic, p: Literal, q: Literal) -> Option<Term> {
        let (common, b, c) = shared(self.junction(dual(op), p)?, self.junction(dual(op), q)?)?;
        let rest = self.combine(op, b, c);
        Some(self.combine(dual(op), common, (rest, true)))
    }

    /// `p op q` as one comparison, where `p` orders two words and `q` equates them.
    fn merge_orders(&mut self, op: Logic, p: Literal, q: Literal) -> Option<Term> {
        let Node::Compare(less, a, b) = self.node(p.0) else { return None };
        let Node::Compare(Compare::Equal, ..) = self.node(q.0) else { return None };
        if less == Compare::Equal || self.compare(Compare::Equal, a, b) != q.0 {
            return None;
        }
        let result = |is_less: bool, is_equal: bool| op.apply(is_less == p.1, is_equal == q.1);
        let (below, equal, above) =
            (result(true, false), result(false, true), result(false, false));
        let literal = match (below == equal, equal == above) {
            (true, true) => (Term::TRUE, below),
            (true, false) => (self.compare(less, b, a), above),
            (false, true) => (p.0, below),
            (false, false) => (q.0, equal),
        };
        Some(self.signed_as(literal))
    }

    pub(super) fn rewrite_select(&mut self, when: Term, then: Term, other: Term) -> Option<Term> {
        if self.node(when) == self.ordered(Node::Compare(Compare::Equal, then, other)) {
            return Some(other);
        }
        [(true, then, other), (false, other, then)]
            .into_iter()
            .find_map(|(truth, arm, rest)| self.rewrite_arm((when, truth), arm, rest))
            .or_else(|| self.select_offset(when, then, other))
    }

    /// The choice of `arm` if `taken` holds, and of `rest` if not.
    fn rewrite_arm(&mut self, taken: Literal, arm: Term, rest: Term) -> Option<Term> {
        if self.range(arm).is_bit() && self.range(rest).is_bit() {
            let (atom, positive) = self.literal(arm);
            let implied = (atom == taken.0).then_some(positive == taken.1);
            match self.decided(arm).or(implied) {
                Some(true) => return Some(self.combine(Logic::Or, taken, (rest, true))),
                Some(false) => {
                    return Some(self.combine(Logic::And, opposite(taken), (rest, true)));
                }
                None => {}
            }
        }
        let Node::Select(inner, x, y) = self.node(arm) else { return None };
        let (when, chosen) = if inner == taken.0 {
            (self.signed_as(taken), if taken.1 { x } else { y })
        } else {
            let chosen = partner((x, y), rest)?;
            (self.combine(Logic::And, taken, (inner, chosen == x)), chosen)
        };
        Some(self.select(when, chosen, rest))
    }

    /// A choice between two offsets from one base keeps the base outside.
    fn select_offset(&mut self, when: Term, then: Term, otherwise: Term) -> Option<Term> {
        let ((base, first), (other_base, second)) = (self.linear(then), self.linear(otherwise));
        base.filter(|_| base == other_base)?;
        let step = self.word(first.wrapping_sub(second));
        let step = self.select(when, step, Term::FALSE);
        Some(self.binary(Binary::Add, otherwise, step))
    }
}
