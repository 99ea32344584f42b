//! What a search has come to: its input, its bound and the account of that, and why they do not meet.

use super::extreme::{MANY_CYCLES, Search};
use super::incumbent::Submitter;
use super::minimise::minimised;
use super::outcome::{Outcome, Status};
use crate::bound::symbolic::Halt;
use crate::bound::{Account, Gap, Hazard, HazardFound, NO_PATH, Reason, Sense, Until};
use crate::isa::Fault;
use crate::problem::{Problem, Stimulus};
use crate::replay::{Candidate, Replayer, Witness};
use std::time::Duration;

/// The last replay may overrun the deadline by this much.
const GRACE: Duration = Duration::from_secs(1);

impl Search<'_> {
    /// The leader, which may have to be replayed again if waits were found after it was.
    fn witness(&self, problem: &Problem) -> Option<Witness> {
        let incumbent = self.incumbent;
        let is_wanted = incumbent.budget.until != Until::Gap;
        let grace = incumbent.budget.grace(GRACE, if is_wanted { GRACE } else { Duration::ZERO });
        let stop = || grace.is_spent();
        let mut submitter = Submitter::new(Replayer::new(problem, self.span, &stop));
        let mut former = std::mem::take(&mut incumbent.books().former);
        if incumbent.best() == NO_PATH {
            let state = problem.automaton.initial.first().copied().unwrap_or_default();
            former.push(Candidate::new(
                problem,
                vec![Stimulus { state, ..Stimulus::default() }; self.span.iterations],
                self.span.from_any_state,
            ));
        }
        let mut enter_all = || {
            submitter.catch_up(incumbent);
            for candidate in former.iter().rev().filter(|_| !incumbent.is_settled()) {
                submitter.enter(incumbent, &mut candidate.clone(), &mut ());
            }
        };
        enter_all();
        // A graph with gaps may know too few of a store's objects, and so forbid every run.
        if incumbent.best() == NO_PATH && incumbent.ceiling().is_none() {
            incumbent.confine(Default::default());
            enter_all();
        }
        let leader = incumbent.books().leader.take()?;
        let (replayer, most) = (&mut submitter.replayer, incumbent.budget.heuristics.minimising);
        Some(if is_wanted { minimised(problem, replayer, leader, most) } else { leader.1 })
    }

    /// What there is while the search has no bound.
    pub(super) fn so_far(&self, problem: &Problem) -> Outcome {
        let books = self.incumbent.books();
        let outcome = Outcome {
            witness: books.leader.as_ref().map(|leader| leader.1.clone()),
            waits: books.waits.clone(),
            free_loads: self.learned.free_loads.clone(),
            loop_inputs: self.attempt.iter().flat_map(|it| it.loop_inputs(problem)).collect(),
            address_inputs: self.attempt.iter().flat_map(|it| it.address_inputs(problem)).collect(),
            ..Outcome::default()
        };
        drop(books);
        Outcome { reasons: self.reasons(problem, &outcome), ..outcome }
    }

    pub fn outcome(&mut self, problem: &Problem) -> Outcome {
        let (incumbent, witness) = (self.incumbent, self.witness(problem));
        let is_contradicted = incumbent.ceiling().is_some_and(|ceiling| incumbent.best() > ceiling);
        let bound = incumbent.books().bound.clone().filter(|_| !is_contradicted);
        let mut hazards = self
            .attempt
            .as_ref()
            .map_or(Vec::new(), |attempt| attempt.proof.exits().hazards(&attempt.proof.dag));
        let mut books = incumbent.books();
        for ((hazard, at), stimuli) in std::mem::take(&mut books.faults) {
            HazardFound { hazard, at, calls: Vec::new(), stimuli: Some(stimuli) }
                .join(&mut hazards);
        }
        let mut outcome = Outcome {
            account: None,
            loop_inputs: self.attempt.iter().flat_map(|it| it.loop_inputs(problem)).collect(),
            address_inputs: self.attempt.iter().flat_map(|it| it.address_inputs(problem)).collect(),
            free_loads: self.learned.free_loads.clone(),
            witness,
            bound,
            reasons: Vec::new(),
            waits: std::mem::take(&mut books.waits),
            hazards,
        };
        if is_contradicted {
            outcome.reasons.push(Reason::Contradicted);
        } else if !incumbent.is_settled() {
            outcome.reasons = self.reasons(problem, &outcome);
        }
        // A replay cannot program the flash, which is no fault of the program's.
        let programs = |reason: &Reason| match *reason {
            Reason::Gap { gap: Gap::FlashProgramming, at, .. } => Some(at),
            _ => None,
        };
        let programming = Vec::from_iter(outcome.reasons.iter().filter_map(programs));
        outcome.hazards.retain(|it| {
            it.hazard != Hazard::Fault(Fault::ReadOnly) || !programming.contains(&it.at)
        });
        // An exact bound's path is its input's, unless that is too long to profile.
        let is_wanted = incumbent.sense == Sense::Worst
            && match outcome.status() {
                Status::Exact => incumbent.best() > MANY_CYCLES,
                Status::Bounded => true,
                Status::Open => false,
            };
        if let Some(attempt) = self.attempt.as_mut().filter(|_| is_wanted) {
            let (grace, iterations) =
                (incumbent.budget.grace(GRACE / 2, GRACE * 3 / 2), self.span.iterations as u32);
            let places = (problem.entry, self.learned.loops.keys().copied());
            outcome.account =
                Account::of(&mut attempt.proof, places, iterations, &|| grace.is_spent());
        }
        outcome
    }

    fn reasons(&self, problem: &Problem, outcome: &Outcome) -> Vec<Reason> {
        let mut reasons = Vec::new();
        let mut is_finished = self.halt.is_none();
        if let Some(attempt) = &self.attempt {
            is_finished &=
                attempt.is_exhausted(self.incumbent) || !attempt.proof.exits().may_close();
            if outcome.bound.is_none() {
                reasons.extend(attempt.proof.exits().reasons(&attempt.proof.dag));
            }
            if attempt.is_exhausted(self.incumbent)
                && !attempt.proof.has_no_path()
                && reasons.is_empty()
            {
                reasons.push(attempt.shortfall(problem));
            }
        }
        if self.attempt.is_none() && problem.incomplete().is_some() {
            reasons.push(Reason::Gap { gap: Gap::NoFacts, at: problem.entry, calls: Vec::new() });
        }
        let is_unfinished = self.attempt.is_none() && !self.learned.halted_in.is_empty();
        reasons.extend(is_unfinished.then(|| Reason::Unfinished(self.learned.halted_in.clone())));
        match self.halt {
            Some(Halt::OutOfMemory) => reasons.push(Reason::Memory),
            Some(Halt::OutOfWork) => reasons.push(Reason::TooManyNodes),
            _ if is_finished && self.attempt.is_some() => {}
            _ => reasons.push(self.incumbent.budget.limit()),
        }
        let is_cut_short = reasons.last() == Some(&self.incumbent.budget.limit());
        if outcome.witness.is_none() && !is_cut_short {
            let is_forbidden = outcome.hazards.is_empty()
                && self.attempt.as_ref().is_some_and(|attempt| {
                    attempt.proof.has_no_path() && attempt.proof.is_closed()
                });
            reasons.push(if is_forbidden { Reason::NoSequence } else { Reason::NeverCompletes });
        }
        reasons
    }
}
