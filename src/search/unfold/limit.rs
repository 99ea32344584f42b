//! How many turns a summarised loop can make.
//!
//! Each comparison of a counter suggests the turn at which the loop must stop, and the solver
//! checks that it does. Failing that there may be a [rank](super::ranking), and last a value that
//! moves one way on every turn limits the turns to its range.

use super::Unfolder;
use super::invariant::{Change, Invariant, Trial};
use super::state::State;
use crate::solver::Answer;
use crate::value::{Binary, Compare, Domain, Node, Term, Terms};
use std::collections::BTreeSet;

const MOST_COMPARISONS: usize = 6;
const MOST_MONOTONES: usize = 6;
/// A limit this low is not worth tightening with the solver.
const FEW_TURNS: u32 = 256;
/// A limit of so many turns has the other guesses tried.
const MANY_TURNS: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Limit {
    /// The most whole turns, in terms of what the loop started with.
    pub last: Term,
    pub most: u32,
    pub basis: Basis,
}

/// What a limit rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Counter,
    /// Something that falls on every turn.
    Rank,
    /// Merely the range of a value that moves one way, so it may be far too high.
    Range,
    /// The number of [states](super::finite) that decide its course. With more turns it never ends.
    States,
}

/// The terms under `roots` that were made since `horizon`, and the older ones that they use.
pub fn cone(terms: &Terms, roots: &[Term], horizon: Term) -> BTreeSet<Term> {
    let (mut found, mut waiting) = (BTreeSet::new(), roots.to_vec());
    while let Some(term) = waiting.pop() {
        if found.insert(term) && term >= horizon {
            waiting.extend(terms.node(term).operands());
        }
    }
    found
}

/// The variables made since `horizon` that `roots` depend on.
pub fn new_variables(terms: &Terms, roots: &[Term], horizon: Term) -> BTreeSet<Term> {
    let mut found = cone(terms, roots, horizon);
    found.retain(|&term| term >= horizon && terms.node(term) == Node::Variable);
    found
}

impl Unfolder<'_> {
    pub(super) fn find_limit(
        &mut self,
        first: &mut State,
        invariant: &Invariant,
        trial: &mut Trial,
    ) -> Option<Limit> {
        let turns = trial.turns?.term;
        let mut guesses = self.guess_limits(turns, trial);
        guesses.sort_by_key(|&last| self.terms.range(last).unsigned().1);
        guesses.dedup();
        let near = guesses.iter().copied().find(|&last| self.stops_within(last, trial, false));
        if near.is_none()
            && let ranked @ Some(_) = self.ranked_limit(first, invariant, trial)
        {
            return ranked;
        }
        let Some(last) = near.or_else(|| {
            guesses
                .iter()
                .copied()
                .take(MOST_COMPARISONS)
                .find(|&last| self.stops_within(last, trial, true))
        }) else {
            let most = self.monotone_limit(first, invariant, trial)?;
            return Some(Limit { last: self.terms.word(most), most, basis: Basis::Range });
        };
        let most = self.terms.range(last).unsigned().1;
        if most <= FEW_TURNS {
            return Some(Limit { last, most, basis: Basis::Counter });
        }
        let context = self.context(first, &[last]);
        let mut limit = Limit { last, most: self.greatest(&context, last), basis: Basis::Counter };
        // One of a loop's tests may hold out until its counter wraps, while another ends it soon.
        for other in guesses {
            if limit.most < MANY_TURNS {
                break;
            }
            let (context, half) = (self.context(first, &[other]), self.terms.word(limit.most / 2));
            let is_long = self.terms.compare(Compare::LessUnsigned, half, other);
            if matches!(self.ask(&context, &[is_long]), Answer::Unsat(_))
                && self.stops_at(other, trial)
            {
                limit = Limit { last: other, most: self.greatest(&context, other), ..limit };
            }
        }
        Some(limit)
    }

    /// Whether the turn after `last` whole turns never comes back.
    pub(super) fn stops_at(&mut self, last: Term, trial: &Trial) -> bool {
        self.stops_within(last, trial, false) || self.stops_within(last, trial, true)
    }

    fn stops_within(&mut self, last: Term, trial: &Trial, widely: bool) -> bool {
        let Some(turns) = trial.turns else { return false };
        let there = self.terms.compare(Compare::Equal, turns.term, last);
        let wider = widely.then(|| self.wider(trial));
        matches!(self.ask(wider.as_ref().unwrap_or(&trial.staying), &[there]), Answer::Unsat(_))
    }

    /// What is known when a trial comes back, from before the loop too.
    fn wider(&mut self, trial: &Trial) -> super::ask::Context {
        let mut wider = self.context(&trial.again, &[]);
        wider.facts.extend(&trial.staying.facts);
        wider.horizon = wider.horizon.min(trial.staying.horizon);
        wider
    }

    fn guess_limits(&mut self, turns: Term, trial: &Trial) -> Vec<Term> {
        let horizon = trial.staying.horizon;
        let comparisons = cone(&self.terms, &trial.staying.facts, horizon)
            .into_iter()
            .rev()
            .filter_map(|term| match self.terms.node(term) {
                Node::Compare(_, a, b)
                    if new_variables(&self.terms, &[term], horizon).into_iter().eq([turns]) =>
                {
                    Some((term, a, b))
                }
                _ => None,
            });
        let mut guesses = Vec::new();
        for (comparison, a, b) in comparisons.take(MOST_COMPARISONS).collect::<Vec<_>>() {
            let difference = self.terms.binary(Binary::Sub, a, b);
            let samples = [0, 1, 2, 3].map(|turn| self.sample(difference, turns, turn));
            // One of three steps may be where a narrow counter wraps.
            let mut steps =
                [0, 1, 2].map(|turn| samples[turn + 1].wrapping_sub(samples[turn]) as i32);
            steps.sort_unstable();
            let (slope, zero) = (steps[1], self.terms.word(0));
            if slope == 0 {
                continue;
            }
            let at_first = self.terms.substitute(&[difference, comparison], |term| {
                if term == turns { Some(zero) } else { (term < horizon).then_some(term) }
            });
            let distance = if slope > 0 {
                self.terms.binary(Binary::Sub, zero, at_first[0])
            } else {
                at_first[0]
            };
            let widest = self.terms.range(a).unsigned().1.max(self.terms.range(b).unsigned().1);
            let wrapped = self.terms.binary_with(
                Binary::And,
                distance,
                u32::MAX >> (widest | 0xff).leading_zeros(),
            );
            for distance in [wrapped, distance] {
                let whole =
                    self.terms.binary_with(Binary::DivUnsigned, distance, slope.unsigned_abs());
                let short = self.terms.binary_with(Binary::Add, distance, slope.unsigned_abs() - 1);
                let rounded_up =
                    self.terms.binary_with(Binary::DivUnsigned, short, slope.unsigned_abs());
                let past = self.terms.binary_with(Binary::Add, whole, 1);
                for count in [rounded_up, past] {
                    guesses.push(self.terms.select(at_first[1], count, zero));
                    guesses.push(self.terms.select(at_first[1], zero, count));
                }
            }
        }
        let mut seen = BTreeSet::new();
        guesses.retain(|&guess| seen.insert(guess));
        guesses
    }

    fn monotone_limit(
        &mut self,
        first: &mut State,
        invariant: &Invariant,
        trial: &mut Trial,
    ) -> Option<u32> {
        let tested = cone(&self.terms, &trial.staying.facts, trial.staying.horizon);
        let mut moves = Vec::new();
        for (&spot, change) in &invariant.changes {
            let values = [&mut *first, &mut trial.general, &mut trial.again]
                .map(|state| self.at_spot(state, spot));
            if let (Change::Varying { .. }, [Some(start), Some(now), Some(next)]) = (change, values)
                && tested.contains(&now.term)
            {
                let (from, to) = (start.range.unsigned(), next.range.unsigned());
                moves.push((
                    from.1.saturating_sub(to.0),
                    Compare::LessUnsigned,
                    next.term,
                    now.term,
                ));
                moves.push((
                    to.1.saturating_sub(from.0),
                    Compare::LessUnsigned,
                    now.term,
                    next.term,
                ));
                let (from, to) = (start.range.signed(), next.range.signed());
                moves.push((from.1.abs_diff(to.0), Compare::LessSigned, next.term, now.term));
                moves.push((to.1.abs_diff(from.0), Compare::LessSigned, now.term, next.term));
            }
        }
        moves.truncate(4 * MOST_MONOTONES);
        moves.sort_by_key(|&(distance, ..)| distance);
        let wider = (!moves.is_empty()).then(|| self.wider(trial))?;
        moves.into_iter().find_map(|(distance, order, lesser, greater)| {
            let advances = self.terms.compare(order, lesser, greater);
            let stalls = self.terms.negate(advances);
            matches!(self.ask(&wider, &[stalls]), Answer::Unsat(_)).then_some(distance)
        })
    }
}
