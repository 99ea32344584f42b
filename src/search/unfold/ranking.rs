//! A limit on a loop's turns from something that falls on every turn: the distance between two
//! indices of a ring buffer, say. What the loop compares suggests it, and the solver checks it.

use super::Unfolder;
use super::invariant::{Change, Invariant, Trial};
use super::limit::{Basis, Limit, cone, new_variables};
use super::state::State;
use crate::solver::Answer;
use crate::value::{Binary, Compare, Domain, Node, Term};
use std::collections::BTreeMap;

const MOST_RANKS: usize = 12;
/// A rank that can be higher than this is no better than a range.
const HIGHEST_RANK: u32 = 0xffff;

impl Unfolder<'_> {
    pub(super) fn ranked_limit(
        &mut self,
        first: &mut State,
        invariant: &Invariant,
        trial: &mut Trial,
    ) -> Option<Limit> {
        let (turns, horizon) = (trial.turns?.term, trial.staying.horizon);
        // For each variable of the general state, its value at first and after a turn.
        let one_more = self.terms.binary_with(Binary::Add, turns, 1);
        let mut moves = BTreeMap::from([(turns, [self.terms.word(0), one_more])]);
        for (&spot, change) in &invariant.changes {
            let values = [&mut *first, &mut trial.general, &mut trial.again]
                .map(|state| self.at_spot(state, spot));
            if let (Change::Varying { .. }, [Some(start), Some(now), Some(next)]) = (change, values)
                && now.term >= horizon
                && self.terms.node(now.term) == Node::Variable
            {
                moves.insert(now.term, [start.term, next.term]);
            }
        }
        let mut ranks = self.guess_ranks(trial);
        // A remainder that is compared with zero has been rewritten out of sight.
        ranks.extend(moves.keys().filter(|&&variable| !self.terms.range(variable).is_bit()));
        ranks.retain(|&rank| {
            let variables = new_variables(&self.terms, &[rank], horizon);
            self.terms.range(rank).unsigned().1 <= HIGHEST_RANK
                && variables.iter().any(|&variable| variable != turns)
                && variables.iter().all(|variable| moves.contains_key(variable))
        });
        ranks.sort_by_key(|&rank| (self.terms.range(rank).unsigned().1, rank));
        ranks.dedup();
        for rank in ranks.into_iter().take(MOST_RANKS) {
            let [last, after] = [0, 1].map(|moment| {
                self.terms.substitute(&[rank], |term| {
                    moves.get(&term).map(|at| at[moment]).or((term < horizon).then_some(term))
                })[0]
            });
            let falls = self.terms.compare(Compare::LessUnsigned, after, rank);
            let stalls = self.terms.negate(falls);
            if matches!(self.ask(&trial.staying, &[stalls]), Answer::Unsat(_)) {
                let context = self.context(first, &[last]);
                let most = self.greatest(&context, last).min(self.terms.range(rank).unsigned().1);
                return Some(Limit { last, most, basis: Basis::Rank });
            }
        }
        None
    }

    /// What the loop compares, and how far apart the two sides are within their width.
    fn guess_ranks(&mut self, trial: &Trial) -> Vec<Term> {
        let (horizon, mut ranks) = (trial.staying.horizon, Vec::new());
        for term in cone(&self.terms, &trial.staying.facts, horizon).split_off(&horizon) {
            let Node::Compare(_, a, b) = self.terms.node(term) else { continue };
            let bits = self.terms.range(a).possible_bits() | self.terms.range(b).possible_bits();
            if bits <= 1 {
                continue;
            }
            ranks.extend([a, b]);
            for (from, to) in [(a, b), (b, a)] {
                let distance = self.terms.binary(Binary::Sub, to, from);
                let width = u32::MAX >> bits.leading_zeros();
                ranks.push(self.terms.binary_with(Binary::And, distance, width));
            }
        }
        ranks
    }
}
