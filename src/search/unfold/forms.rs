//! What an invariant can say of values that a range serves badly, such as pointers: that together
//! they are one row of a short table, or that one follows from others.

use super::invariant::{Change, Invariant, Spot, Trial};
use super::limit::new_variables;
use super::state::{State, choose};
use super::{Unfolder, cases};
use crate::value::{Binary, Compare, Domain, Node, Range, Term, Value};
use std::collections::{BTreeMap, BTreeSet};

const MOST_ROWS: usize = 64;
const DEEPEST_FORMULA: u8 = 4;
/// A spot with no more values than this is described well enough by its range.
const NARROW: u64 = 256;

#[derive(Clone, Default, PartialEq)]
pub struct Forms {
    /// The table's columns.
    pub listed: Vec<Spot>,
    /// Those of the arrivals after the first. Each value is the same in every turn.
    pub rows: BTreeSet<Vec<Term>>,
    /// After the first arrival these follow from spots that are not tied.
    pub tied: BTreeMap<Spot, Formula>,
}

#[derive(Clone, PartialEq)]
pub enum Formula {
    Fixed(Term),
    Spot(Spot),
    Binary(Binary, Box<[Self; 2]>),
}

impl Unfolder<'_> {
    /// Gives the spots of a general state their forms. `at_first` holds at the first arrival only.
    pub(super) fn impose_forms(
        &mut self,
        state: &mut State,
        first: &mut State,
        forms: &Forms,
        at_first: Option<Term>,
    ) {
        if forms.listed.is_empty() && forms.tied.is_empty() {
            return;
        }
        // Zero stands for the first arrival, and the other numbers for the rows.
        let index = self.fresh(Range::between(0, forms.rows.len().max(1) as u32)).term;
        let at_first =
            at_first.unwrap_or_else(|| self.terms.compare_with(Compare::Equal, index, 0));
        let mut set = |this: &mut Self, state: &mut State, spot, later: Option<Value>| {
            if let Some(start) = this.at_spot(first, spot) {
                let value = choose(&mut this.terms, at_first, start, later.unwrap_or(start), false);
                this.set_spot(state, spot, value);
            }
        };
        for (column, &spot) in forms.listed.iter().enumerate() {
            let later =
                (1..).zip(&forms.rows).fold(None, |others, (number, row)| {
                    let value = state.facts.refine(&self.terms, self.terms.value(row[column]));
                    let is_it = self.terms.compare_with(Compare::Equal, index, number);
                    Some(others.map_or(value, |others| {
                        choose(&mut self.terms, is_it, value, others, false)
                    }))
                });
            set(self, state, spot, later);
        }
        for (&spot, formula) in &forms.tied {
            if let Some(later) = self.evaluate(formula, state) {
                set(self, state, spot, Some(later));
            }
        }
    }

    fn evaluate(&mut self, formula: &Formula, state: &mut State) -> Option<Value> {
        match formula {
            Formula::Fixed(term) => Some(state.facts.refine(&self.terms, self.terms.value(*term))),
            Formula::Spot(spot) => self.at_spot(state, *spot),
            Formula::Binary(op, operands) => {
                let [a, b] = operands.each_ref().map(|operand| self.evaluate(operand, state));
                Some(state.tracker(&mut self.terms).binary(*op, a?, b?))
            }
        }
    }

    /// Narrows the values that a turn comes back with to the cases that they can have.
    pub(super) fn sharpen(&mut self, again: &mut State, invariant: &Invariant) {
        for &spot in invariant.changes.keys() {
            let Some(value) = self.at_spot(again, spot) else { continue };
            let arms = cases::arms(&self.terms, value.term).into_iter().flatten();
            let hull = arms.map(|arm| self.terms.range(arm)).reduce(Range::join);
            if let Some(range) =
                hull.and_then(|hull| value.range.meet(hull)).filter(|&range| range != value.range)
            {
                self.set_spot(again, spot, Value { range, ..value });
            }
        }
    }

    /// The forms that also hold how the trial came back.
    pub(super) fn forms_after(
        &mut self,
        first: &mut State,
        invariant: &Invariant,
        trial: &mut Trial,
    ) -> Forms {
        let (horizon, mut next) = (trial.staying.horizon, BTreeMap::new());
        for (&spot, change) in &invariant.changes {
            let value = self.at_spot(&mut trial.again, spot);
            next.extend(
                value
                    .filter(|_| matches!(change, Change::Varying { .. }))
                    .map(|value| (spot, value)),
            );
        }
        let Forms { mut listed, mut rows, .. } = invariant.forms.clone();
        let starts = listed.iter().filter_map(|&spot| Some(self.at_spot(first, spot)?.term));
        let starts: Vec<Term> = starts.collect();
        loop {
            let columns: Result<Vec<Term>, usize> = (0usize..)
                .zip(&listed)
                .map(|(column, spot)| Ok(next.get(spot).ok_or(column)?.term))
                .collect();
            let added =
                columns.and_then(|columns| self.add_rows(&mut rows, &columns, &starts, horizon));
            let Err(column) = added else { break };
            listed.remove(column);
            rows.clear();
        }
        let (narrow, wide): (Vec<_>, Vec<_>) = next
            .into_iter()
            .partition(|(spot, value)| listed.contains(spot) || value.range.count() <= NARROW);
        let narrow = narrow.into_iter().map(|(spot, value)| (value.term, spot)).collect();
        let tie = |(spot, value): (Spot, Value)| {
            Some((spot, self.formula(value.term, &narrow, horizon, DEEPEST_FORMULA)?))
        };
        Forms { tied: wide.into_iter().filter_map(tie).collect(), listed, rows }
    }

    /// Adds all that `columns` can come to together, or fails with one that is best left out.
    fn add_rows(
        &self,
        rows: &mut BTreeSet<Vec<Term>>,
        columns: &[Term],
        whole: &[Term],
        horizon: Term,
    ) -> Result<(), usize> {
        let is_varying = |value: &Term| !new_variables(&self.terms, &[*value], horizon).is_empty();
        let (found, is_all) = cases::outcomes(&self.terms, columns, whole);
        found.iter().find_map(|row| row.iter().position(is_varying)).map_or(Ok(()), Err)?;
        rows.extend(found);
        if is_all && rows.len() <= MOST_ROWS {
            return Ok(());
        }
        let variety =
            |&column: &usize| rows.iter().map(|row| row[column]).collect::<BTreeSet<_>>().len();
        (0..columns.len()).max_by_key(variety).map_or(Ok(()), Err)
    }

    /// `term` from the values of `spots` and from what is the same in every turn.
    fn formula(
        &self,
        term: Term,
        spots: &BTreeMap<Term, Spot>,
        horizon: Term,
        depth: u8,
    ) -> Option<Formula> {
        match (spots.get(&term), self.terms.node(term)) {
            _ if new_variables(&self.terms, &[term], horizon).is_empty() => {
                Some(Formula::Fixed(term))
            }
            (Some(&spot), _) => Some(Formula::Spot(spot)),
            (None, Node::Binary(op, a, b)) if depth > 0 => {
                let [a, b] = [a, b].map(|operand| self.formula(operand, spots, horizon, depth - 1));
                Some(Formula::Binary(op, Box::new([a?, b?])))
            }
            _ => None,
        }
    }
}
