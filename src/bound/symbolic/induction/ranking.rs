//! A limit on a loop's iterations from something that falls on every iteration: the distance
//! between two indices of a ring buffer, say. What the loop compares suggests it, and the solver
//! checks it.

use super::invariant::{Invariant, Limit, Trial, cone, new_variables, varying};
use crate::bound::dag::Basis;
use crate::bound::symbolic::graph::{Builder, State};
use crate::solver::Answer;
use crate::value::{Binary, Compare, Domain, Node, Term};
use std::collections::BTreeMap;

/// A rank that can be higher than this is no better than a range.
const HIGHEST_RANK: u32 = 0xffff;

pub fn ranked_limit(
    graph: &mut Builder,
    first: &mut State,
    invariant: &Invariant,
    trial: &mut Trial,
) -> Option<Limit> {
    let (trips, horizon) = (trial.trips?.term, trial.staying.horizon);
    // For each variable of the general state, its value at first and after an iteration.
    let one_more = graph.terms.binary_with(Binary::Add, trips, 1);
    let mut moves = BTreeMap::from([(trips, [graph.terms.word(0), one_more])]);
    for [start, now, next] in varying(graph, first, invariant, trial) {
        if now.term >= horizon && graph.terms.node(now.term) == Node::Variable {
            moves.insert(now.term, [start.term, next.term]);
        }
    }
    let mut ranks = guess_ranks(graph, trial);
    // A remainder that is compared with zero has been rewritten out of sight.
    ranks.extend(moves.keys().filter(|&&variable| !graph.terms.range(variable).is_bit()));
    ranks.retain(|&rank| {
        let variables = new_variables(&graph.terms, &[rank], horizon);
        graph.terms.range(rank).unsigned().1 <= HIGHEST_RANK
            && variables.iter().any(|&variable| variable != trips)
            && variables.iter().all(|variable| moves.contains_key(variable))
    });
    ranks.sort_by_key(|&rank| (graph.terms.range(rank).unsigned().1, rank));
    ranks.dedup();
    for rank in ranks.into_iter().take(graph.plan.heuristics.most_ranks) {
        let [last, after] = [0, 1].map(|moment| {
            graph.terms.substitute(&[rank], |term| {
                moves.get(&term).map(|at| at[moment]).or((term < horizon).then_some(term))
            })[0]
        });
        let falls = graph.terms.compare(Compare::LessUnsigned, after, rank);
        let stalls = graph.terms.negate(falls);
        if matches!(graph.ask(&trial.staying, &[stalls]), Answer::Unsat(_)) {
            let context = graph.context(first, &[last]);
            let most = graph.greatest(&context, last).min(graph.terms.range(rank).unsigned().1);
            return Some(Limit { last, most, basis: Basis::Rank });
        }
    }
    None
}

/// What the loop compares, and how far apart the two sides are within their width.
fn guess_ranks(graph: &mut Builder, trial: &Trial) -> Vec<Term> {
    let (horizon, mut ranks) = (trial.staying.horizon, Vec::new());
    for term in cone(&graph.terms, &trial.staying.facts, horizon).split_off(&horizon) {
        let Node::Compare(_, a, b) = graph.terms.node(term) else { continue };
        let bits = graph.terms.range(a).possible_bits() | graph.terms.range(b).possible_bits();
        if bits <= 1 {
            continue;
        }
        ranks.extend([a, b]);
        for (from, to) in [(a, b), (b, a)] {
            let distance = graph.terms.binary(Binary::Sub, to, from);
            let width = u32::MAX >> bits.leading_zeros();
            ranks.push(graph.terms.binary_with(Binary::And, distance, width));
        }
    }
    ranks
}
