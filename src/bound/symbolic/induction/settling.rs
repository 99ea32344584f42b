//! A limit on a loop whose course hangs on values that come to rest, as one that is shifted or divided does.
//!
//! Their ranges are taken through one iteration after another. Once they are constants that stay, the solver
//! checks that the next iteration is the last.

use super::invariant::{Invariant, Limit, Trial, new_variables, varying};
use crate::bound::dag::Basis;
use crate::bound::symbolic::graph::{Builder, State};
use crate::solver::Answer;
use crate::value::{Compare, Domain, Range, Term};
use std::collections::BTreeMap;

/// Enough to shift a double out.
const MOST_STEPS: u32 = 66;
/// Values that take more terms than this to compute are not worth the try.
const MOST_TERMS: usize = 64;

pub fn settling_limit(
    graph: &mut Builder,
    first: &mut State,
    invariant: &Invariant,
    trial: &mut Trial,
) -> Option<Limit> {
    let (horizon, moves) = (trial.staying.horizon, varying(graph, first, invariant, trial));
    let moves = BTreeMap::from_iter(
        moves.into_iter().map(|[start, now, next]| (now.term, (start.range, next))),
    );
    let mut deciding: BTreeMap<Term, Range> = BTreeMap::new();
    let mut waiting = Vec::from_iter(new_variables(&graph.terms, &trial.staying.facts, horizon));
    while let Some(variable) = waiting.pop() {
        let &(start, next) = moves.get(&variable)?;
        if deciding.insert(variable, start).is_none() {
            waiting.extend(new_variables(&graph.terms, &[next.term], horizon));
        }
    }
    let nexts: Vec<Term> = deciding.keys().map(|variable| moves[variable].1.term).collect();
    (!nexts.is_empty() && graph.terms.cone_size(&nexts, horizon, MOST_TERMS) < MOST_TERMS)
        .then_some(())?;
    for most in 1..MOST_STEPS {
        let terms = &mut graph.terms;
        let fresh = |(&variable, &range): (&Term, &Range)| {
            (variable, terms.variable(terms.range(variable).narrowed(range)))
        };
        let now: BTreeMap<Term, Term> = deciding.iter().map(fresh).collect();
        let after =
            terms.substitute(&nexts, |it| now.get(&it).copied().or((it < horizon).then_some(it)));
        let range = |(&variable, next): (&Term, Term)| {
            (variable, terms.range(next).narrowed(moves[&variable].1.range))
        };
        let after: BTreeMap<Term, Range> = deciding.keys().zip(after).map(range).collect();
        if after == deciding {
            let rests = |(&variable, range): (&Term, &Range)| {
                Some(terms.compare_with(Compare::Equal, variable, range.single()?))
            };
            let at_rest: Vec<Term> = deciding.iter().map(rests).collect::<Option<_>>()?;
            let ends = matches!(graph.ask(&trial.staying, &at_rest), Answer::Unsat(_));
            return ends.then(|| Limit { last: graph.terms.word(most), most, basis: Basis::Rank });
        }
        deciding = after;
    }
    None
}
