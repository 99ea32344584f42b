//! How many iterations a summarised loop can make.
//!
//! Each comparison of a counter suggests the iteration at which the loop must stop, and the solver
//! checks that it does. Failing that its values may [come to rest](super::settling), or have a
//! [rank](super::ranking), and last a value that moves one way on every
//! iteration limits the iterations to its range.

use super::invariant::{
    Change, Invariant, Limit, Spot, Trial, at_spot, cone, new_variables, varying,
};
use super::ranking::ranked_limit;
use super::settling::settling_limit;
use crate::bound::dag::Basis;
use crate::bound::symbolic::graph::{Builder, State};
use crate::solver::Answer;
use crate::value::{Assignment, Binary, Compare, Domain, Evaluator, Node, Ranges, Term};
use std::collections::BTreeSet;

/// A limit of so many iterations has the other guesses tried.
const MANY_TRIPS: u32 = 1 << 16;

pub fn find_limit(
    graph: &mut Builder,
    first: &mut State,
    invariant: &Invariant,
    trial: &mut Trial,
) -> Option<Limit> {
    let trips = trial.trips?.term;
    let mut guesses = guess_limits(graph, trips, trial);
    guesses.sort_by_key(|&last| graph.terms.range(last).unsigned().1);
    guesses.dedup();
    let near = guesses.iter().copied().find(|&last| stops_within(graph, last, trial, false));
    if near.is_none()
        && let ranked @ Some(_) = settling_limit(graph, first, invariant, trial)
            .or_else(|| ranked_limit(graph, first, invariant, trial))
    {
        return ranked;
    }
    let Some(last) = near.or_else(|| {
        guesses
            .iter()
            .copied()
            .take(graph.plan.heuristics.most_comparisons)
            .find(|&last| stops_within(graph, last, trial, true))
    }) else {
        let most = monotone_limit(graph, first, invariant, trial)?;
        return Some(Limit { last: graph.terms.word(most), most, basis: Basis::Range });
    };
    let most = graph.terms.range(last).unsigned().1;
    if most <= graph.plan.heuristics.low_bound << if graph.findings.is_modular { 4 } else { 0 } {
        return Some(Limit { last, most, basis: Basis::Counter });
    }
    let context = graph.context(first, &[last]);
    let mut limit = Limit { last, most: graph.most_trips(&context, last), basis: Basis::Counter };
    // One of a loop's tests may hold out until its counter wraps, while another ends it soon.
    for other in guesses {
        if limit.most < MANY_TRIPS {
            break;
        }
        let (context, half) = (graph.context(first, &[other]), graph.terms.word(limit.most / 2));
        let is_long = graph.terms.compare(Compare::LessUnsigned, half, other);
        if matches!(graph.ask(&context, &[is_long]), Answer::Unsat(_))
            && stops_at(graph, other, trial)
        {
            limit = Limit { last: other, most: graph.most_trips(&context, other), ..limit };
        }
    }
    Some(limit)
}

/// A limit that takes no solver: a counter leaves the range that it always comes back within.
pub fn limit_by_range(
    graph: &mut Builder,
    first: &mut State,
    invariant: &Invariant,
    trial: &mut Trial,
) -> Option<Limit> {
    let mut limit_of = |(&spot, change): (&Spot, &Change)| {
        let Change::Counter { stride, mask } = *change else { return None };
        let (start, again) =
            (at_spot(graph, first, spot)?.range, at_spot(graph, &mut trial.again, spot)?.range);
        let ((low, high), step) = (again.ends(), (stride as i32).unsigned_abs());
        let span = high.wrapping_sub(low);
        // It must not be able to step over what lies outside.
        (step > 0 && span.checked_add(step)? <= mask && again.possible_bits() <= mask)
            .then_some(())?;
        let (least, most) = Ranges.binary_with(Binary::Add, start, stride).ends();
        let [least, most] = [least, most].map(|end| end.wrapping_sub(low));
        let distance = match () {
            () if least > most || most > span => span,
            () if stride as i32 > 0 => span - least,
            () => most,
        };
        Some(distance / step + 1)
    };
    let most = invariant.changes.iter().filter_map(&mut limit_of).min()?;
    Some(Limit { last: graph.terms.word(most), most, basis: Basis::Counter })
}

/// Whether the iteration after `last` whole iterations never comes back.
pub fn stops_at(graph: &mut Builder, last: Term, trial: &Trial) -> bool {
    stops_within(graph, last, trial, false) || stops_within(graph, last, trial, true)
}

fn stops_within(graph: &mut Builder, last: Term, trial: &Trial, widely: bool) -> bool {
    let Some(trips) = trial.trips else { return false };
    let there = graph.terms.compare(Compare::Equal, trips.term, last);
    let wider = widely.then(|| wider(graph, trial));
    matches!(graph.ask(wider.as_ref().unwrap_or(&trial.staying), &[there]), Answer::Unsat(_))
}

/// What is known when a trial comes back, from before the loop too.
fn wider(graph: &mut Builder, trial: &Trial) -> crate::bound::symbolic::graph::Context {
    let mut wider = graph.context(&trial.again, &[]);
    wider.facts.extend(&trial.staying.facts);
    wider.horizon = wider.horizon.min(trial.staying.horizon);
    wider
}

fn guess_limits(graph: &mut Builder, trips: Term, trial: &Trial) -> Vec<Term> {
    let horizon = trial.staying.horizon;
    let comparisons = cone(&graph.terms, &trial.staying.facts, horizon)
        .into_iter()
        .rev()
        .filter_map(|term| match graph.terms.node(term) {
            Node::Compare(_, a, b)
                if new_variables(&graph.terms, &[term], horizon).into_iter().eq([trips]) =>
            {
                Some((term, a, b))
            }
            _ => None,
        });
    let mut guesses = Vec::new();
    for (comparison, a, b) in
        comparisons.take(graph.plan.heuristics.most_comparisons).collect::<Vec<_>>()
    {
        let difference = graph.terms.binary(Binary::Sub, a, b);
        let samples = [0, 1, 2, 3].map(|trip| sample(graph, difference, trips, trip));
        // One of three steps may be where a narrow counter wraps.
        let mut steps = [0, 1, 2].map(|trip| samples[trip + 1].wrapping_sub(samples[trip]) as i32);
        steps.sort_unstable();
        let (slope, zero) = (steps[1], graph.terms.word(0));
        if slope == 0 {
            continue;
        }
        let at_first = graph.terms.substitute(&[difference, comparison], |term| {
            if term == trips { Some(zero) } else { (term < horizon).then_some(term) }
        });
        let distance = if slope > 0 {
            graph.terms.binary(Binary::Sub, zero, at_first[0])
        } else {
            at_first[0]
        };
        let widest = graph.terms.range(a).unsigned().1.max(graph.terms.range(b).unsigned().1);
        let wrapped = graph.terms.binary_with(
            Binary::And,
            distance,
            u32::MAX >> (widest | 0xff).leading_zeros(),
        );
        for distance in [wrapped, distance] {
            let whole =
                graph.terms.binary_with(Binary::DivUnsigned, distance, slope.unsigned_abs());
            let short = graph.terms.binary_with(Binary::Add, distance, slope.unsigned_abs() - 1);
            let rounded_up =
                graph.terms.binary_with(Binary::DivUnsigned, short, slope.unsigned_abs());
            let past = graph.terms.binary_with(Binary::Add, whole, 1);
            for count in [rounded_up, past] {
                guesses.push(graph.terms.select(at_first[1], count, zero));
                guesses.push(graph.terms.select(at_first[1], zero, count));
            }
        }
    }
    let mut seen = BTreeSet::new();
    guesses.retain(|&guess| seen.insert(guess));
    guesses
}

fn monotone_limit(
    graph: &mut Builder,
    first: &mut State,
    invariant: &Invariant,
    trial: &mut Trial,
) -> Option<u32> {
    let tested = cone(&graph.terms, &trial.staying.facts, trial.staying.horizon);
    let mut moves = Vec::new();
    for [start, now, next] in varying(graph, first, invariant, trial) {
        if tested.contains(&now.term)
            && cone(&graph.terms, &[next.term], trial.staying.horizon).contains(&now.term)
        {
            let (from, to) = (start.range.unsigned(), next.range.unsigned());
            moves.push((from.1.saturating_sub(to.0), Compare::LessUnsigned, next.term, now.term));
            moves.push((to.1.saturating_sub(from.0), Compare::LessUnsigned, now.term, next.term));
            let (from, to) = (start.range.signed(), next.range.signed());
            moves.push((from.1.abs_diff(to.0), Compare::LessSigned, next.term, now.term));
            moves.push((to.1.abs_diff(from.0), Compare::LessSigned, now.term, next.term));
        }
    }
    moves.truncate(4 * graph.plan.heuristics.most_monotones);
    moves.sort_by_key(|&(distance, ..)| distance);
    // A limit that is all of a type is none that a modular execution has time for.
    moves.retain(|&(distance, ..)| distance < 1 << 24 || !graph.findings.is_modular);
    let wider = (!moves.is_empty()).then(|| wider(graph, trial))?;
    moves.into_iter().find_map(|(distance, order, lesser, greater)| {
        let advances = graph.terms.compare(order, lesser, greater);
        let stalls = graph.terms.negate(advances);
        matches!(graph.ask(&wider, &[stalls]), Answer::Unsat(_)).then_some(distance)
    })
}

/// A term's value when `variable` is `value` and every other has its least.
pub fn sample(graph: &Builder, term: Term, variable: Term, value: u32) -> u32 {
    let mut assignment = Assignment::default();
    assignment.set(variable, value);
    Evaluator::new(&graph.terms, &assignment).value(term)
}
