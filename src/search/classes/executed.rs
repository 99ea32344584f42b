//! The dag that classes are sought in, timed as a replay would time it.
//!
//! A bound covers every state of the pipeline and the caches at the entry. A class is what a
//! benchmark replays to, so here the machine starts cold, and each path should have one cost.

use crate::bound::dag::{Cause, Dag, Note};
use crate::bound::symbolic::{Execution, Halt, Learned, Plan, execute};
use crate::bound::{Budget, Clock, Link, Reason, Sense, Weighted, observed};
use crate::problem::{Problem, Span, Waits};

/// States of the caches that are kept apart at a node.
const VARIANTS: usize = 16;
/// A summarised loop of up to this many iterations is worth symbolic execution again, to unroll it.
const FEW_TRIPS: u64 = 1 << 12;

pub struct ColdGraph {
    pub(super) dag: Dag,
    pub(super) execution: Execution,
    /// Absent if no path completes.
    pub(super) graph: Option<Weighted>,
    /// No link stands for several costs.
    pub(super) is_timed_exactly: bool,
    pub waits: Waits,
}

impl ColdGraph {
    pub fn new(problem: &Problem, span: Span, budget: &Budget) -> Result<Self, Reason> {
        let (stop, mut learned) = (|| budget.is_spent(), Learned::default());
        let mut plan = Plan::new(span.iterations as u32, budget);
        plan.from_any_state = span.from_any_state;
        let (mut execution, mut dag) = loop {
            let executed =
                execute(problem, &mut plan, &mut learned, (&stop, budget), &|_| (), |it| {
                    it.sequence()
                });
            let (execution, dag) = executed.map_err(|halt| match halt {
                Halt::OutOfMemory => Reason::Memory,
                _ => budget.limit(),
            })?;
            let has_gap = dag.exits.iter().any(|exit| matches!(exit.cause, Cause::Gap(_)));
            let may_unroll = execution.findings.coarse
                && dag.repeats.iter().any(|repeat| repeat.counted && repeat.most <= FEW_TRIPS);
            if has_gap && execution.findings.out_of_bounds_at.is_some() && !plan.confine_stores {
                plan.confine_stores = true;
            } else if let Some(finer) = plan.finer().filter(|_| may_unroll) {
                plan = finer;
            } else {
                break (execution, dag);
            }
        };
        for note in &mut dag.notes {
            if let Note::Begin(states) = note {
                states.dedup_by_key(|&mut state| execution.automaton.settings(state));
            }
        }
        let mut weigh = |sense, end| {
            let (automaton, counted) = (&mut execution.automaton, 0..span.iterations as u32);
            Clock { counted, variants: VARIANTS, ..Clock::new(&dag, automaton, sense, &stop) }
                .weigh_cold(execution.first, end)
                .ok_or_else(|| budget.limit())
        };
        let (mut graph, mut is_timed_exactly) = (None, true);
        if let Some(end) = dag.end {
            let (costliest, cheapest) = (weigh(Sense::Worst, end)?, weigh(Sense::Best, end)?);
            let negated = cheapest.links.iter().map(|link| Link { weight: -link.weight, ..*link });
            is_timed_exactly = negated.eq(costliest.links.iter().copied());
            graph = Some(costliest);
        }
        Ok(Self { dag, execution, graph, is_timed_exactly, waits: observed(&learned.waits()) })
    }
}
