//! Whether a turn that comes back has kept a value, or moved it by a stride.
//!
//! Terms show that at once unless the turn merged several ways; then the solver is asked, a few times.

use super::Unfolder;
use super::ask::Context;
use super::invariant::{Change, Spot};
use super::state::BITS;
use crate::solver::Answer;
use crate::value::{Binary, Compare, Domain, Node, Term, Value};
use std::collections::BTreeMap;

/// The most counters of one turn that the solver is asked about.
const MOST_DOUBTS: usize = 6;
const SMALL_CHOICE: usize = 100;

impl Unfolder<'_> {
    /// A term without the choices that coming back settles: a call's ways to fail merge with its way
    /// to succeed, though only the latter leads to another turn.
    pub(super) fn on_staying(
        &mut self,
        mut term: Term,
        staying: &Context,
        settled: &mut BTreeMap<Term, Option<bool>>,
    ) -> Term {
        let literal = |&fact: &Term| {
            if let Node::Negate(atom) = self.terms.node(fact) {
                (atom, Term::FALSE)
            } else {
                (fact, Term::TRUE)
            }
        };
        let known: BTreeMap<Term, Term> = staying.facts.iter().map(literal).collect();
        if self.is_choice(term) {
            term = self.terms.substitute(&[term], |part| {
                known.get(&part).copied().or((part < staying.horizon).then_some(part))
            })[0];
        }
        while let Node::Select(when, then, otherwise) = self.terms.node(term)
            && term >= staying.horizon
        {
            if !settled.contains_key(&when) && settled.len() < MOST_DOUBTS {
                let unless = self.terms.negate(when);
                let mut refuted = [(when, false), (unless, true)]
                    .into_iter()
                    .filter(|&(side, _)| matches!(self.ask(staying, &[side]), Answer::Unsat(_)));
                settled.insert(when, refuted.next().map(|(_, truth)| truth));
            }
            let Some(&Some(truth)) = settled.get(&when) else { break };
            term = if truth { then } else { otherwise };
        }
        term
    }

    /// A choice between zero and one is written as logic.
    fn is_choice(&self, term: Term) -> bool {
        matches!(self.terms.node(term), Node::Select(..) | Node::Logic(..) | Node::Negate(_))
    }

    /// Whether a choice among constants is what it was, when the turn comes back. Rewriting may
    /// have mixed it with the choices of the turn.
    pub(super) fn is_kept(
        &mut self,
        now: Term,
        next: Term,
        staying: &Context,
        doubts: &mut usize,
    ) -> bool {
        if !(self.is_choice(now) && self.is_choice(next)) || *doubts == MOST_DOUBTS {
            return false;
        }
        *doubts += 1;
        let same = self.terms.compare(Compare::Equal, now, next);
        let differs = self.terms.negate(same);
        let wider = Context { facts: staying.facts.clone(), horizon: staying.horizon.min(now) };
        self.terms.circuit_size(&[differs], wider.horizon, SMALL_CHOICE) < SMALL_CHOICE
            && matches!(self.ask(&wider, &[differs]), Answer::Unsat(_))
    }

    pub(super) fn guess_counter(&mut self, spot: Spot, now: Value, next: Value) -> Option<Change> {
        let mask = match spot {
            Spot::Register(index) if index < BITS.start => u32::MAX,
            Spot::Register(_) => return None,
            Spot::Piece(_, _, size) => size.mask(),
        };
        let unmasked = match self.terms.node(next.term) {
            Node::Binary(Binary::And, inner, by)
                if matches!(self.terms.range(by).single(), Some(0xff | 0xffff)) =>
            {
                inner
            }
            _ => next.term,
        };
        let ((base, from), (next_base, to)) =
            (self.terms.linear(now.term), self.terms.linear(unmasked));
        let spare = mask.leading_zeros();
        let stride = ((to.wrapping_sub(from) << spare) as i32 >> spare) as u32;
        (base == next_base).then_some(Change::Counter { stride, mask })
    }

    /// Whether a turn that comes back has added `stride`.
    pub(super) fn counts(
        &mut self,
        now: Value,
        next: Value,
        stride: u32,
        mask: u32,
        staying: &Context,
        doubts: &mut usize,
    ) -> bool {
        let moved = self.terms.binary_with(Binary::Add, now.term, stride);
        let expected = self.terms.binary_with(Binary::And, moved, mask);
        let same = self.terms.compare(Compare::Equal, expected, next.term);
        if same == Term::TRUE
            || same == Term::FALSE
            || next.range.single().is_some()
            || *doubts == MOST_DOUBTS
        {
            return same == Term::TRUE;
        }
        *doubts += 1;
        let differs = self.terms.negate(same);
        matches!(self.ask(staying, &[differs]), Answer::Unsat(_))
    }
}
