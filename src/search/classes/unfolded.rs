//! The dag that classes are sought in, timed as a replay would time it.
//!
//! A bound covers every state of the pipeline and the caches at the entry. A class is what a
//! benchmark replays to, so here the machine starts cold, and each path should have one cost.

use crate::scenario::{Scenario, Waits};
use crate::search::asker::Asker;
use crate::search::clock::Clock;
use crate::search::dag::{Cause, Dag, Note};
use crate::search::judge::Span;
use crate::search::outcome::observed;
use crate::search::unfold::{self, Halt, Lore, Plan, Unfolding};
use crate::search::weighted::{Link, Sense, Weighted};
use crate::search::{Budget, Reason};

/// States of the caches that are kept apart at a node.
const VARIANTS: usize = 16;
/// A summarised loop of up to this many turns is worth unfolding again, to unroll it.
const FEW_TURNS: u64 = 1 << 12;

pub struct Unfolded {
    pub(super) dag: Dag,
    pub(super) unfolding: Unfolding,
    /// Absent if no path completes.
    pub(super) graph: Option<Weighted>,
    /// No link stands for several costs.
    pub(super) is_timed_exactly: bool,
    /// Time depends on nothing that a cold start leaves out.
    pub has_one_start: bool,
    pub waits: Waits,
}

/// Why a search that was stopped was.
pub(super) fn stopped(budget: &Budget) -> Reason {
    if budget.is_interrupted() { Reason::Interrupted } else { Reason::TimedOut }
}

impl Unfolded {
    /// `scenario` gains the inputs that unfolding finds to be free.
    pub fn new(scenario: &mut Scenario, span: Span, budget: &Budget) -> Result<Self, Reason> {
        let (stop, mut lore) = (|| budget.is_spent(), Lore::default());
        let mut plan = Plan::new(span.iterations as u32, budget.memory);
        plan.from_any_state = span.from_any_state;
        let unfold = |posed: &Scenario, plan: &Plan, lore: &mut Lore| {
            let asker = Asker::new(&stop, budget);
            unfold::with(posed, plan, lore, asker, &|_| (), |unfolder| unfolder.sequence())
        };
        let (mut unfolding, mut dag) = loop {
            let unfolded = unfold::until_settled(scenario, &mut plan, &mut lore, || (), unfold);
            let (unfolding, dag) = unfolded.map_err(|halt| match halt {
                Halt::OutOfMemory => Reason::Memory,
                _ => stopped(budget),
            })?;
            let has_gap = dag.exits.iter().any(|exit| matches!(exit.cause, Cause::Gap(_)));
            let may_unroll = unfolding.findings.coarse
                && dag.repeats.iter().any(|repeat| repeat.counted && repeat.most <= FEW_TURNS);
            if has_gap && unfolding.findings.strays.is_some() && !plan.confine_stores {
                plan.confine_stores = true;
            } else if let Some(finer) = plan.finer().filter(|_| may_unroll) {
                plan = finer;
            } else {
                break (unfolding, dag);
            }
        };
        let mut has_one_start = !scenario.start.chip().model.has_caches();
        for note in &mut dag.notes {
            if let Note::Begin(states) = note {
                has_one_start &= states.len() == 1;
                states.truncate(1);
            }
        }
        let mut weigh = |sense, end| {
            let (automaton, counted) = (&mut unfolding.automaton, 0..span.iterations as u32);
            Clock { dag: &dag, automaton, sense, counted, variants: VARIANTS, stop: &stop }
                .weigh_cold(unfolding.first, end)
                .ok_or_else(|| stopped(budget))
        };
        let (mut graph, mut is_timed_exactly) = (None, true);
        if let Some(end) = dag.end {
            let (dearest, cheapest) = (weigh(Sense::Worst, end)?, weigh(Sense::Best, end)?);
            let negated = cheapest.links.iter().map(|link| Link { weight: -link.weight, ..*link });
            is_timed_exactly = negated.eq(dearest.links.iter().copied());
            graph = Some(dearest);
        }
        Ok(Self {
            dag,
            unfolding,
            graph,
            is_timed_exactly,
            has_one_start,
            waits: observed(&lore.waits()),
        })
    }
}
