//! The worst case of one iteration, and what else its dag shows: the deepest stack, the longest
//! stretch with interrupts masked, the registers touched, zero divisors, and whether time tells a secret.
//!
//! A figure is given only if the dag holds every execution. Paths that the solver could refute still
//! count, so the stack and the masked stretch are bounds and need not be reached.

mod masks;
mod places;
mod secret;

pub use secret::Leak;

use super::dag::{Dag, Edge, Note, Sight};
use super::judge::Span;
use super::tally::Tally;
use super::threads::with_room;
use super::unfold::Watch;
use super::weighted::Sense;
use super::{Budget, Outcome, Question, Reason, Search, Workers};
use crate::image::Address;
use crate::isa::Register;
use crate::machine::register;
use crate::scenario::{InputId, Scenario, Shape};
use crate::timing::Cycles;
use places::{Arrival, Places};
use std::collections::{BTreeMap, BTreeSet};

/// What exception entry pushes, without floating-point registers or padding.
pub const EXCEPTION_FRAME: u32 = 32;
/// A stack pointer further down than this is on another stack.
const DEEPEST_STACK: u32 = 1 << 20;
/// The share of the time for the worst case, without a secret and with one.
const SEARCH_SHARES: [f64; 2] = [0.8, 0.5];

#[derive(Clone, Debug, Default)]
pub struct Examination {
    /// Its hazards include zero divisors that do not trap, whose paths count in the figures.
    pub outcome: Outcome,
    /// Below the stack pointer at the start. A handler's includes its exception frame.
    pub stack_bytes: Option<u32>,
    pub masked: Option<Cycles>,
    /// The peripheral and system registers read or written, as far as the search got.
    pub registers: BTreeSet<Address>,
    /// How each wait, and each loop or recursion with no bound, is reached.
    pub arrivals: BTreeMap<Address, Arrival>,
    /// One for each secret.
    pub leaks: Vec<Leak>,
}

/// Each of `secrets` is the inputs that make one up. `scenario` gains those found to be free.
pub fn examine(
    scenario: &mut Scenario,
    span: Span,
    secrets: &[Vec<InputId>],
    budget: &Budget,
) -> Examination {
    let searching = budget.share(SEARCH_SHARES[usize::from(!secrets.is_empty())]);
    let (tally, watch) = (Tally::new(&searching, Sense::Worst), Watch::new(&scenario.image));
    with_room(|| {
        let question = Question { span, sense: Sense::Worst, seeds: &[], workers: Workers::ALL };
        let mut search = Search::new(scenario, question, &tally);
        search.watch = Some(watch.clone());
        search.close_in(scenario, u64::MAX / 2);
        search.climb_to_the_end(scenario);
        let (outcome, mut attempt) = (search.outcome(scenario), search.attempt.take());
        let is_whole = attempt.as_ref().is_some_and(|attempt| attempt.exits.is_closed())
            && !outcome.reasons.contains(&Reason::Contradicted);
        let mut found = Examination { outcome, ..Examination::default() };
        if let Some(attempt) = &mut attempt {
            let register =
                |sight: &Sight| if let Sight::Register(word) = sight { Some(*word) } else { None };
            found.registers = sights(&attempt.dag).filter_map(register).collect();
            let waits = found.outcome.observed_waits();
            let places = Places { scenario, span, attempt, watch: &watch, waits: &waits };
            found.outcome.hazards.extend(places.zero_divisors(&budget.share(0.3)));
            found.arrivals = places.repetitions(&budget.share(0.4));
            if is_whole {
                found.stack_bytes = deepest_stack(scenario, &attempt.dag);
                found.masked = masks::longest(scenario, attempt, found.outcome.bound, budget);
            }
        }
        for (index, inputs) in secrets.iter().enumerate() {
            let budget = budget.share(1.0 / (secrets.len() - index) as f64);
            let mut probe =
                secret::Probe { scenario, span, inputs, outcome: &found.outcome, budget: &budget };
            found.leaks.push(probe.leak(attempt.as_mut(), is_whole));
        }
        found
    })
}

fn sights_on<'a>(dag: &'a Dag, edge: &Edge) -> impl Iterator<Item = &'a Sight> + use<'a> {
    dag.notes_of(edge)
        .filter_map(|note| if let Note::Sight(sight) = note { Some(sight) } else { None })
}

/// Those of the counted part.
fn sights(dag: &Dag) -> impl Iterator<Item = &Sight> {
    dag.edges.iter().filter(|edge| edge.iteration.is_some()).flat_map(|edge| sights_on(dag, edge))
}

/// `None` if the stack pointer may leave the stack that it starts on.
fn deepest_stack(scenario: &Scenario, dag: &Dag) -> Option<u32> {
    let registers = scenario.start.registers();
    let on_process_stack = registers.control >> register::CONTROL_SPSEL & 1 == 1;
    let (start, elsewhere) = match scenario.shape {
        Shape::Handler { .. } if on_process_stack => (registers.other_stack, EXCEPTION_FRAME),
        _ => (registers.general[Register::SP.index()], 0),
    };
    // A stretch of a function may return to its callers, whose frames lie above.
    let first = scenario
        .image
        .vector_tables()
        .iter()
        .map(|table| table.stack.0)
        .filter(|&top| top >= start)
        .min();
    let top = first.filter(|_| matches!(scenario.shape, Shape::Until(_))).unwrap_or(start);
    let mut lowest = start;
    for sight in sights(dag) {
        if let Sight::Stack(low, high) = *sight {
            if high > top || top - low > DEEPEST_STACK {
                return None;
            }
            lowest = lowest.min(low);
        }
    }
    Some(start - lowest + elsewhere)
}
