//! Terms paired with ranges that hold on one path: the domain that the search runs on.
//!
//! A value's term and range need only be right on the executions that reach its path. So a value
//! whose range has one member becomes that constant, whatever its term was.

mod assume;
mod facts;

use super::{Binary, Compare, Domain, Float, Logic, Range, Ranges, Rounding, Term, Terms, Unary};
pub use facts::Facts;

/// A word, or a bit as zero or one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub term: Term,
    pub range: Range,
}

impl Value {
    pub const FALSE: Self = Self { term: Term::FALSE, range: Range::exactly(0) };
    pub const TRUE: Self = Self { term: Term::TRUE, range: Range::exactly(1) };

    /// The term within `range`, or the constant if that leaves one value.
    #[inline]
    fn settled(terms: &mut Terms, term: Term, range: Range) -> Self {
        Self { term: range.single().map_or(term, |value| terms.word(value)), range }
    }
}

pub struct Tracker<'a> {
    pub terms: &'a mut Terms,
    pub facts: &'a Facts,
}

impl Tracker<'_> {
    #[inline]
    fn term(&mut self, value: Value) -> Term {
        match value.range.single() {
            Some(constant) if self.terms.known(value.term).is_none() => self.terms.word(constant),
            _ => value.term,
        }
    }

    /// The result `term`, whose operands' ranges alone put it within `range`.
    fn finish(&mut self, term: Term, range: Range, operands: &[Value]) -> Value {
        let terms = &*self.terms;
        let known = |wanted: Term| {
            // A rewrite may have moved an operand's constant elsewhere.
            let (base, offset) = terms.linear(wanted);
            let from_operand = operands.iter().find_map(|operand| {
                let (operand_base, operand_offset) = terms.linear(operand.term);
                let step = Range::exactly(offset.wrapping_sub(operand_offset));
                (operand_base == base).then(|| operand.range.plus(step))
            });
            from_operand.or_else(|| self.facts.get(wanted))
        };
        let mut range = terms.range(term).narrowed(range);
        if let Some(fact) = self.facts.get(term) {
            range = range.narrowed(fact);
        }
        let node = terms.node(term);
        let is_as_written =
            node.operands().all(|operand| operands.iter().any(|given| given.term == operand));
        if !is_as_written {
            range = range.narrowed(facts::estimate(terms, term, facts::REACH, &known));
        } else if let Some(related) = terms.related(node, &|x| facts::estimate(terms, x, 0, &known))
        {
            range = range.narrowed(related);
        }
        Value::settled(self.terms, term, range)
    }

    /// Builds the term only if `range` leaves a choice.
    #[inline]
    fn apply<const N: usize>(
        &mut self,
        operands: [Value; N],
        range: Range,
        build: impl FnOnce(&mut Terms, [Term; N]) -> Term,
    ) -> Value {
        if let Some(value) = range.single() {
            return self.word(value);
        }
        let operands = operands.map(|value| Value { term: self.term(value), ..value });
        let term = build(self.terms, operands.map(|value| value.term));
        self.finish(term, range, &operands)
    }

    fn symbolic_binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let constant = b.range.single();
        match op {
            Binary::And if constant.is_some() && b.range.has_all_of(a.range) => a,
            _ => {
                let range = Ranges.binary(op, a.range, b.range);
                self.apply([a, b], range, |terms, [a, b]| terms.binary(op, a, b))
            }
        }
    }

    fn symbolic_compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        let range = Range::of_truth(Ranges.compare(op, a.range, b.range));
        self.apply([a, b], range, |terms, [a, b]| terms.compare(op, a, b))
    }

    /// Each arm's range need only hold when that arm is chosen, so this also merges two paths.
    fn symbolic_select(&mut self, when: Value, then: Value, otherwise: Value) -> Value {
        let arms = [then, otherwise].map(|arm| (self.term(arm), arm.range));
        let on_path = |term| facts::estimate(self.terms, term, 0, &|term| self.facts.get(term));
        let range = self.terms.either(when.term, arms, &on_path);
        let term = self.terms.select(when.term, arms[0].0, arms[1].0);
        let range = range.narrowed(self.terms.range(term));
        let range = self.facts.get(term).map_or(range, |fact| range.narrowed(fact));
        Value::settled(self.terms, term, range)
    }
}

impl Domain for Tracker<'_> {
    type Word = Value;
    type Bit = Value;

    #[inline]
    fn word(&mut self, value: u32) -> Value {
        Value { term: self.terms.word(value), range: Range::exactly(value) }
    }

    #[inline]
    fn bit(&mut self, value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }

    #[inline]
    fn unary(&mut self, op: Unary, a: Value) -> Value {
        match a.range.single() {
            Some(a) => self.word(op.apply(a)),
            None if a.range.survives(op) => a,
            None => self.apply([a], Ranges.unary(op, a.range), |terms, [a]| terms.unary(op, a)),
        }
    }

    #[inline]
    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        match (a.range.single(), b.range.single()) {
            (Some(a), Some(b)) => self.word(op.apply(a, b)),
            _ => self.symbolic_binary(op, a, b),
        }
    }

    #[inline]
    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        match (a.range.single(), b.range.single()) {
            (Some(a), Some(b)) => self.bit(op.apply(a, b)),
            _ => self.symbolic_compare(op, a, b),
        }
    }

    #[inline]
    fn logic(&mut self, op: Logic, a: Value, b: Value) -> Value {
        match Ranges.logic(op, a.range.truth(), b.range.truth()) {
            Some(truth) => self.bit(truth),
            None => self.apply([a, b], Range::BIT, |terms, [a, b]| terms.logic(op, a, b)),
        }
    }

    #[inline]
    fn negate(&mut self, a: Value) -> Value {
        match a.range.truth() {
            Some(truth) => self.bit(!truth),
            None => self.apply([a], Range::BIT, |terms, [a]| terms.negate(a)),
        }
    }

    #[inline]
    fn select(&mut self, when: Value, then: Value, otherwise: Value) -> Value {
        match when.range.truth() {
            Some(true) => then,
            Some(false) => otherwise,
            None if then == otherwise => then,
            None => self.symbolic_select(when, then, otherwise),
        }
    }

    #[inline]
    fn select_bit(&mut self, when: Value, then: Value, otherwise: Value) -> Value {
        self.select(when, then, otherwise)
    }

    fn float(&mut self, op: Float, operands: [Value; 3], rounding: Rounding) -> Value {
        let range = Ranges.float(op, operands.map(|operand| operand.range), rounding);
        self.apply(operands, range, |terms, operands| terms.float(op, operands, rounding))
    }

    #[inline]
    fn known(&self, word: Value) -> Option<u32> {
        word.range.single()
    }

    #[inline]
    fn decided(&self, bit: Value) -> Option<bool> {
        bit.range.truth()
    }
}
