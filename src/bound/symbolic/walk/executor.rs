//! Takes states through calls, loops and iterations.

use super::routine::Routine;
use super::soft_float::Reach;
use super::summaries::Summaries;
use crate::bound::asker::{Asker, Stop};
use crate::bound::budget::Budget;
use crate::bound::dag::Dag;
use crate::bound::symbolic::execution::{Execution, Halt};
use crate::bound::symbolic::graph::Builder;
use crate::bound::symbolic::graph::Meter;
use crate::bound::symbolic::graph::arithmetic::Arithmetic;
use crate::bound::symbolic::learned::Learned;
use crate::bound::symbolic::plan::Plan;
use crate::bound::symbolic::step::{Records, Stepper};
use crate::flow::Code;
use crate::image::Address;
use crate::problem::{Problem, Shape, Stub};
use crate::value::Term;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Executor<'a> {
    pub(super) graph: Builder<'a>,
    pub(super) records: Records<'a>,
    pub(super) on_wait: &'a dyn Fn(&Learned),
    pub(super) code: Code<'a>,
    /// Where blocks must start, besides where control flow has them.
    pub(super) cuts: Vec<Address>,
    pub(super) routines: FxHashMap<Address, Rc<Routine>>,
    pub(super) summaries: Summaries,
    pub(super) arithmetic: FxHashMap<Address, Arithmetic>,
    pub(super) reach: Option<Reach>,
    /// Paths leave every call when they get here.
    pub(super) stop_at: Option<Address>,
    /// How many calls and iterations are under way.
    pub(super) nesting: u32,
    /// What the automaton demanded of the latest iteration's inputs.
    pub(super) admitted: Term,
    pub(super) return_sites: indexmap::IndexSet<Address>,
    pub(super) lemma_effort: u64,
    /// How many calls are under way at the loop that is being unrolled by its counter's values.
    pub(super) partitioned_at: Option<usize>,
}

/// Runs `walk` with an executor for the problem. `on_wait` is told of each wait as it is met.
///
/// If a store that leaves its array has too many effects to follow, `plan` comes to confine stores
/// and the walk starts again. So it does for too many stores that can land anywhere, and for a wait
/// that turns out longer than it was taken to be.
pub fn execute<T>(
    problem: &Problem,
    plan: &mut Plan,
    learned: &mut Learned,
    (stop, budget): (Stop, &Budget),
    on_wait: &dyn Fn(&Learned),
    mut walk: impl FnMut(&mut Executor) -> Result<T, Halt>,
) -> Result<(Execution, T), Halt> {
    loop {
        let graph = Builder::new(problem, plan, Asker::new(stop, budget));
        let mut executor = Executor::new(graph, learned, on_wait);
        let walked = walk(&mut executor);
        executor.records.learned.halted_in = std::mem::take(&mut executor.graph.meter.halted_in);
        match walked {
            Err(Halt::OutOfBounds) => {}
            Err(Halt::LongerWait) => continue,
            Err(Halt::WildStores) => {
                drop(executor);
                plan.stops_at_wild_stores = true;
                continue;
            }
            walked => return Ok((executor.graph.finish(), walked?)),
        }
        let findings = &executor.graph.findings;
        let (is_modular, needs_frames) = (findings.is_modular, findings.needs_frames());
        drop(executor);
        (plan.confine_stores, plan.confine_to_frames) =
            (true, plan.confine_to_frames || needs_frames);
        plan.modular_after /= if is_modular { 32 } else { 1 };
        // A walk that is unrolled as far as before has left its array by the time that it is summarised.
        if is_modular && needs_frames {
            plan.modular_after = 0;
            learned.loops.clear();
        }
    }
}

impl<'a> Executor<'a> {
    fn new(graph: Builder<'a>, learned: &'a mut Learned, on_wait: &'a dyn Fn(&Learned)) -> Self {
        let Builder { problem, plan, .. } = graph;
        let mut cuts = [&plan.goals[..], &[problem.entry]].concat();
        cuts.extend(learned.sharing.points.iter().copied().chain(Stub::functions(&problem.stubs)));
        if let Shape::Until(until) = problem.shape {
            cuts.push(until);
        }
        let (routines, summaries, stop_at, nesting, return_sites, lemma_effort) =
            Default::default();
        let (records, code, admitted) = (Records::new(learned, plan), problem.code(), Term::TRUE);
        Self {
            graph,
            records,
            on_wait,
            code,
            cuts,
            routines,
            summaries,
            arithmetic: Arithmetic::all(&problem.image),
            reach: None,
            stop_at,
            nesting,
            admitted,
            return_sites,
            lemma_effort,
            partitioned_at: None,
        }
    }

    pub(super) fn stepper(&mut self) -> Stepper<'_, 'a> {
        Stepper { graph: &mut self.graph, records: &mut self.records }
    }

    pub(super) fn check_budget(&mut self) -> Result<(), Halt> {
        self.graph.check_limits()?;
        let Meter { work, ceiling, forks_left, .. } = self.graph.meter;
        let is_spent = work > ceiling || forks_left == 0 || self.records.purity.is_spoilt;
        if is_spent { Err(Halt::OutOfWork) } else { Ok(()) }
    }

    /// The dag as far as it got before symbolic execution broke off.
    pub fn so_far(&mut self) -> Dag {
        std::mem::take(&mut self.graph.dag)
    }
}
