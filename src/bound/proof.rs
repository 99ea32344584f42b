//! A timed execution graph, and what has been proved of it so far.
//!
//! Its ceiling starts at the longest path, and only a [`Refiner`](super::Refiner) lowers it. That is a
//! bound once no execution can get to anything that the graph leaves out. Jobs share one proof.

use super::asker::Asker;
use super::budget::Budget;
use super::dag::{Dag, EdgeId, Note};
use super::exits::{Exits, Show};
use super::prove::SharedConflicts;
use super::proved::Bound;
use super::symbolic::Execution;
use super::timing::{Pace, weigh_at_pace};
use super::weight::{BEYOND_COUNT, NO_PATH, Sense, Weight};
use super::weighted::Weighted;
use crate::problem::{Premise, Problem, Span};
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub struct Proof {
    pub dag: Dag,
    pub execution: Execution,
    pub(super) sense: Sense,
    premises: Arc<[Premise]>,
    exits: Mutex<Exits>,
    is_closed: AtomicBool,
    /// Absent if no path completes, or until it is timed. It may lack paths that are no heavier than `floor`.
    pub(super) timed: Option<Weighted>,
    /// It was [timed in haste](super::timing::Clock::is_hasty).
    pub(super) is_hasty: bool,
    pub(super) timing_time: Duration,
    /// Its ceiling owes something to [timing it again](Proof::retime), in this run or an earlier one.
    pub(super) is_retimed: bool,
    pub(super) shared_conflicts: SharedConflicts,
    /// No complete path is heavier.
    pub(super) ceiling: AtomicI64,
    /// The graph cannot rule out a path this heavy, whatever its input replays to.
    pub(super) floor: AtomicI64,
    /// The heaviest path that a model has taken, with its weight.
    pub(super) model_path: Mutex<Option<(Weight, Vec<EdgeId>)>>,
    /// The batches of a sweep, or the limbs of a tree: how many are taken, and how many done.
    pub(super) batches: [AtomicU64; 2],
    pub(super) is_tree_too_wide: AtomicBool,
}

impl Proof {
    /// It has no ceiling until it is [timed](Proof::time).
    pub fn new(problem: &Problem, dag: Dag, execution: Execution, sense: Sense) -> Self {
        let exits = Exits::new(&dag);
        let (shared_conflicts, model_path, batches, is_tree_too_wide) = Default::default();
        Self {
            ceiling: dag.end.map_or(NO_PATH, |_| BEYOND_COUNT).into(),
            floor: NO_PATH.into(),
            is_closed: exits.is_closed().into(),
            exits: Mutex::new(exits),
            premises: problem.premises.clone(),
            dag,
            execution,
            sense,
            timed: None,
            is_hasty: false,
            is_retimed: false,
            timing_time: Duration::ZERO,
            shared_conflicts,
            model_path,
            batches,
            is_tree_too_wide,
        }
    }

    /// Times the graph, unless that has been done. `None` if the budget runs out.
    pub fn time(&mut self, span: Span, budget: &Budget) -> Option<()> {
        if self.timed.is_none() && self.dag.end.is_some() {
            let has_callees = self.dag.notes.iter().any(|note| matches!(note, Note::Call(_)));
            let is_long =
                has_callees && self.execution.findings.is_modular && budget.deadline.is_some();
            let mut weigh = |pace, budget: &Budget| {
                let (Self { dag, execution, sense, .. }, stop) = (&mut *self, || budget.is_spent());
                weigh_at_pace(dag, execution, span, *sense, &budget.heuristics, pace, &stop)
            };
            // Each callee is timed for each state of the caches, which may take more time than there is.
            let hasty =
                if is_long { Some(weigh(Pace::Hasty, &budget.with_overtime())?) } else { None };
            let began = Instant::now();
            let full = weigh(Pace::Usual, &budget.share(if is_long { 0.5 } else { 1.0 }));
            (self.is_hasty, self.timing_time) = (full.is_none(), began.elapsed());
            let timed = full.or(hasty)?;
            (self.ceiling, self.timed) = (timed.heaviest().into(), Some(timed));
        }
        Some(())
    }

    pub fn bound(&self) -> Option<Bound> {
        Bound::new(self.ceiling(), self.sense, &self.premises).filter(|_| self.is_closed())
    }

    /// What the bound would be if no path could get to a gap.
    pub fn ceiling(&self) -> Weight {
        self.ceiling.load(Relaxed)
    }

    /// The path that the ceiling is of, or else the heaviest that no conflict has been found to rule out.
    pub(super) fn heaviest_path(&self) -> Option<Vec<EdgeId>> {
        let of_model = self.model_path.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let of_model = of_model.filter(|it| it.0 == self.ceiling()).map(|it| it.1);
        let of_graph = || self.timed.as_ref().map(Weighted::heaviest_path);
        of_model.or_else(|| self.shared_conflicts.heaviest_path()).or_else(of_graph)
    }

    /// Whether no path can get to anything that could not be followed.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// Whether every path has been refuted.
    pub fn has_no_path(&self) -> bool {
        self.ceiling() == NO_PATH
    }

    /// Whether the ceiling is as low as this graph allows, given an input that weighs `best`.
    pub fn is_exhausted(&self, best: Weight) -> bool {
        self.ceiling() <= best.max(self.floor.load(Relaxed))
    }

    pub fn exits(&self) -> impl Deref<Target = Exits> {
        self.exits.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks about one exit: see [`Exits::step`].
    pub fn check_exit(&self, asker: &mut Asker, show: Show) {
        let mut exits = self.exits.lock().unwrap_or_else(PoisonError::into_inner);
        exits.step(&self.dag, &self.execution, asker, show);
        self.is_closed.store(exits.is_closed(), Relaxed);
    }
}
