//! What the branches taken on a path have shown about terms.
//!
//! Only the most recent facts are kept. Forgetting one costs precision, never truth.

use std::sync::Arc;

use super::Value;
use crate::value::{Range, Term, Terms};

const MOST_FACTS: usize = 48;

/// How many operations away from a known term a range is worked out again.
pub(super) const REACH: u32 = 2;

#[derive(Clone, Copy, Debug)]
struct Fact {
    term: Term,
    range: Range,
    /// The term's range on any path, by which a join tells that nothing is left of the fact.
    own: Range,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Oldest first.
    list: Option<Arc<[Fact]>>,
    /// A bit for each term's number modulo 128, which answers most look-ups.
    filter: u128,
}

impl Facts {
    /// The value, narrowed by what was learnt since it was computed.
    pub fn refine(&self, terms: &Terms, value: Value) -> Value {
        if self.filter == 0 || value.range.single().is_some() {
            return value;
        }
        let learnt = estimate(terms, value.term, REACH, &|term| self.get(term));
        Value { range: value.range.narrowed(learnt), ..value }
    }

    /// What holds on both of two paths.
    pub fn join(&self, other: &Self) -> Self {
        if let (Some(ours), Some(theirs)) = (&self.list, &other.list)
            && Arc::ptr_eq(ours, theirs)
        {
            return self.clone();
        }
        Self::of(self.facts().iter().filter_map(|fact| {
            let range = fact.range.join(other.get(fact.term)?);
            (range == fact.range || !fact.own.within(range)).then_some(Fact { range, ..*fact })
        }))
    }

    #[inline]
    pub(super) fn get(&self, term: Term) -> Option<Range> {
        if self.filter & filter_bit(term) == 0 {
            return None;
        }
        self.facts().iter().rev().find(|fact| fact.term == term).map(|fact| fact.range)
    }

    /// Adds facts about distinct terms, in place of earlier ones about them.
    pub(super) fn record(&mut self, terms: &Terms, learnt: &[Value]) {
        let is_stale = |fact: &Fact| learnt.iter().any(|value| value.term == fact.term);
        let mut list: Vec<Fact> = self.facts().iter().filter(|f| !is_stale(f)).copied().collect();
        let fact = |&Value { term, range }| Fact { term, range, own: terms.range(term) };
        list.extend(learnt.iter().map(fact));
        *self = Self::of(list.drain(list.len().saturating_sub(MOST_FACTS)..));
    }

    fn of(facts: impl Iterator<Item = Fact>) -> Self {
        let list: Arc<[Fact]> = facts.collect();
        let filter = list.iter().fold(0, |filter, fact| filter | filter_bit(fact.term));
        Self { list: Some(list), filter }
    }

    #[inline]
    fn facts(&self) -> &[Fact] {
        self.list.as_deref().unwrap_or_default()
    }
}

#[inline]
fn filter_bit(term: Term) -> u128 {
    1 << (term.index() % 128)
}

pub(super) type Known<'a> = dyn Fn(Term) -> Option<Range> + 'a;

/// The term's range, given what is `known` of it and of the terms up to `depth` levels below it.
pub(super) fn estimate(terms: &Terms, term: Term, depth: u32, known: &Known) -> Range {
    let mut range = terms.range(term);
    if range.single().is_none() {
        range = known(term).map_or(range, |known| range.narrowed(known));
    }
    if range.single().is_none() && rests_on(terms, term, depth, &|x| known(x).is_some()) {
        let operand = |operand| estimate(terms, operand, depth - 1, known);
        range = range.narrowed(terms.derive(terms.node(term), &operand));
    }
    range
}

/// Whether a `wanted` term that is not constant lies at most `depth` levels below `term`.
pub(super) fn rests_on(
    terms: &Terms,
    term: Term,
    depth: u32,
    wanted: &dyn Fn(Term) -> bool,
) -> bool {
    depth > 0
        && terms.node(term).operands().any(|operand| {
            terms.range(operand).single().is_none()
                && (wanted(operand) || rests_on(terms, operand, depth - 1, wanted))
        })
}
