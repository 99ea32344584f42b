//! Lowers a proof's ceiling: by refuting heavy paths, or by weighing every input.
//!
//! The search says which method goes next, and replays the models that they find. Nothing that it does
//! can take the ceiling below a path that has not been refuted.

use super::asker::Asker;
use super::budget::Budget;
use super::heuristics::{Effort, Heuristics};
use super::proof::Proof;
use super::prove::{Prover, Referee};
use super::proved::Bound;
use super::space::{LANES, Space};
use super::sweep::{Scratch, Sweep};
use super::tree::{TooWide, Tree, Walker};
use super::weight::{NO_PATH, Weight};
use crate::value::{Assignment, Evaluator};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// Operations on lanes that a millisecond buys.
const LANE_STEPS_PER_EFFORT: u64 = 40_000;
/// Terms and links of a tree's leaves that a millisecond buys.
const TREE_STEPS_PER_EFFORT: u64 = 100_000;

/// The search, as refinement sees it.
pub trait Inputs {
    /// Paths no heavier than this need not be looked at. It must not fall.
    fn best(&self) -> Weight;
    /// An input worth replaying, whose path has this weight. `is_heaviest` says that no model
    /// before it weighed as much.
    fn propose(&mut self, model: &Assignment, weight: Weight, is_heaviest: bool);
    fn lower(&mut self, bound: Bound);
}

/// The way to weigh every input of a graph, if they are few enough.
pub enum Enumeration<'a> {
    /// With what it takes on each job.
    Sweep(Space, Sweep<'a>, Effort),
    Tree(Tree<'a>),
    TooMany,
}

impl<'a> Enumeration<'a> {
    pub fn of(proof: &'a Proof, budget: &Budget) -> Self {
        let (Proof { dag, execution, .. }, heuristics) = (proof, &budget.heuristics);
        let Some(timed) = &proof.timed else { return Self::TooMany };
        let sweep = || {
            let sweep = Sweep::plan(dag, &execution.terms, timed, &[], &[])?;
            let space = sweep.space(&execution.terms)?;
            let steps = space.batches().saturating_mul(sweep.batch_size());
            let effort = steps / LANE_STEPS_PER_EFFORT / budget.jobs.max(1) as u64;
            (effort <= heuristics.longest_sweep).then_some(Self::Sweep(space, sweep, effort))
        };
        let tree = || {
            // A tree's walkers do not outlast a spell of work, so the next starts from the root.
            proof.batches.iter().for_each(|count| count.store(0, Relaxed));
            Tree::plan(dag, &execution.terms, timed).map(Self::Tree)
        };
        let swept = heuristics.methods.sweep.then(sweep).flatten();
        swept.or_else(|| heuristics.methods.tree.then(tree)?).unwrap_or(Self::TooMany)
    }
}

/// One job's part in refining a proof.
pub struct Refiner<'a> {
    proof: &'a Proof,
    enumeration: &'a Enumeration<'a>,
    slice: Effort,
    prover: Option<Prover<'a>>,
    scratch: Option<Scratch>,
    walker: Option<Walker<'a>>,
}

impl<'a> Refiner<'a> {
    pub fn new(proof: &'a Proof, enumeration: &'a Enumeration<'a>, asker: Asker<'a>) -> Self {
        let Heuristics { methods, slice, .. } = *asker.heuristics();
        let prover = proof.timed.as_ref().filter(|_| methods.prove).map(|timed| {
            Prover::new(&proof.dag, &proof.execution.terms, timed, &proof.shared_conflicts, asker)
        });
        Self { proof, enumeration, slice, prover, scratch: None, walker: None }
    }

    pub fn can_prove(&self) -> bool {
        self.prover.is_some()
    }

    /// Whether inputs are left to be weighed.
    pub fn can_enumerate(&self) -> bool {
        let taken = self.proof.batches[0].load(Relaxed);
        match self.enumeration {
            Enumeration::Sweep(space, ..) => taken < space.batches(),
            Enumeration::Tree(tree) => {
                let is_busy = self.walker.as_ref().is_some_and(Walker::is_on_a_limb);
                (is_busy || taken < tree.limbs()) && !self.proof.is_tree_too_wide.load(Relaxed)
            }
            Enumeration::TooMany => false,
        }
    }

    /// Asks about the heaviest path that stands. Returns the work that took.
    pub fn prove(&mut self, inputs: &mut dyn Inputs) -> Effort {
        let Some(prover) = &mut self.prover else { return 0 };
        let began = prover.spent();
        prover.step(&mut Findings { proof: self.proof, inputs });
        prover.spent() - began
    }

    /// Weighs some more inputs. Returns the work that took.
    pub fn enumerate(&mut self, inputs: &mut dyn Inputs) -> Effort {
        let mut findings = Findings { proof: self.proof, inputs };
        match self.enumeration {
            Enumeration::Sweep(space, sweep, _) => {
                let scratch = self.scratch.get_or_insert_with(|| sweep.scratch());
                findings.sweep(space, sweep, scratch, self.slice)
            }
            Enumeration::Tree(tree) => {
                findings.walk(tree, self.walker.get_or_insert_with(|| tree.walker()), self.slice)
            }
            Enumeration::TooMany => 0,
        }
    }
}

/// Takes what the methods find to the proof and to the search.
struct Findings<'a> {
    proof: &'a Proof,
    inputs: &'a mut dyn Inputs,
}

impl Findings<'_> {
    fn sweep(
        &mut self,
        space: &Space,
        sweep: &Sweep,
        scratch: &mut Scratch,
        slice: Effort,
    ) -> Effort {
        let count = (slice * LANE_STEPS_PER_EFFORT).div_ceil(sweep.batch_size());
        let first = self.proof.batches[0].fetch_add(count, Relaxed).min(space.batches());
        let batches = first..space.batches().min(first + count);
        let mut heaviest = (NO_PATH, 0, 0);
        for batch in batches.clone() {
            sweep.fill(space, batch, scratch);
            let weights = sweep.weigh(scratch);
            heaviest = (0..LANES)
                .map(|lane| (weights[lane], batch, lane))
                .fold(heaviest, |most, one| if one.0 > most.0 { one } else { most });
        }
        if heaviest.0 > self.to_beat() {
            self.propose(&sweep.model(space, heaviest.1, heaviest.2));
        }
        let swept = batches.end - batches.start;
        self.count_done(swept, space.batches());
        swept * sweep.batch_size() / LANE_STEPS_PER_EFFORT
    }

    fn walk(&mut self, tree: &Tree, walker: &mut Walker, slice: Effort) -> Effort {
        let began = walker.steps;
        while walker.steps - began < slice * TREE_STEPS_PER_EFFORT {
            if !walker.is_on_a_limb() {
                match self.proof.batches[0].fetch_add(1, Relaxed) {
                    limb if limb < tree.limbs() => walker.enter_limb(limb),
                    _ => break,
                }
            }
            match walker.weigh() {
                Ok(weight) if weight > self.to_beat() => self.propose(&walker.model()),
                Ok(_) => {}
                Err(TooWide) => {
                    self.proof.is_tree_too_wide.store(true, Relaxed);
                    break;
                }
            }
            walker.advance();
            if !walker.is_on_a_limb() {
                self.count_done(1, tree.limbs());
            }
        }
        (walker.steps - began) / TREE_STEPS_PER_EFFORT
    }

    /// Once all the batches are done, every input has been weighed.
    fn count_done(&mut self, batches: u64, all: u64) {
        if self.proof.batches[1].fetch_add(batches, AcqRel) + batches == all {
            self.proved(self.to_beat());
        }
    }
}

impl Referee for Findings<'_> {
    fn to_beat(&self) -> Weight {
        self.inputs.best().max(self.proof.floor.load(Relaxed))
    }

    fn ceiling(&self) -> Weight {
        self.proof.ceiling()
    }

    fn proved(&mut self, ceiling: Weight) {
        self.proof.ceiling.fetch_min(ceiling, Relaxed);
        self.proof.bound().into_iter().for_each(|bound| self.inputs.lower(bound));
    }

    fn propose(&mut self, model: &Assignment) {
        let Proof { dag, execution, timed, floor, .. } = self.proof;
        let mut values = Evaluator::new(&execution.terms, model);
        let mut is_taken = |edge| values.value(dag.edge(edge).condition) != 0;
        let weight = timed.as_ref().map_or(NO_PATH, |timed| timed.along(&mut is_taken));
        if let Some(timed) = timed.as_ref().filter(|_| weight > floor.load(Relaxed)) {
            let path = (weight, timed.among(is_taken).heaviest_path());
            *self.proof.model_path.lock().unwrap_or_else(PoisonError::into_inner) = Some(path);
        }
        self.inputs.propose(model, weight, weight > floor.load(Relaxed));
        floor.fetch_max(weight, Relaxed);
    }
}
