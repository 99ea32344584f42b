//! Puts questions to the solver within an allowance.
//!
//! An allowance is counted in the solver's polls, and the clock is only a backstop, so that a run
//! on one job can be repeated to the byte.

use super::budget::Budget;
use super::heuristics::{Effort, Heuristics};
use crate::solver::{Answer, Polls, Query, Resumable, Session, Solver};
use crate::value::{Term, Terms};
use std::time::Duration;

/// How often Bitwuzla asks whether to stop, on a formula of middling size.
const POLLS_PER_MILLISECOND: u64 = 20;
/// What starting it and encoding a small query cost, during which it does not ask.
const EFFORT_PER_START: Effort = 2;
/// The clock ends a query that has taken this many times its allowance, with one job and with more.
const REPEATABLE_SLACK: u64 = 60;
const SLACK: u64 = 6;

pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Asker<'a> {
    solver: Solver,
    meter: Meter<'a>,
}

struct Meter<'a> {
    stop: Stop<'a>,
    budget: &'a Budget,
    polls: u64,
}

impl Meter<'_> {
    /// `ask` gets the limit by the clock, the count of its work, and a way to stop that counts it.
    fn run(
        &mut self,
        allowance: Effort,
        ask: impl FnOnce(Duration, &Polls, Stop) -> Answer,
    ) -> Answer {
        let polls = Polls::new(&self.budget.store, allowance.saturating_mul(POLLS_PER_MILLISECOND));
        let slack = if self.budget.jobs == 1 { REPEATABLE_SLACK } else { SLACK };
        let limit = Duration::from_millis(allowance.saturating_mul(slack));
        let limit = self.budget.remaining().map_or(limit, |left| left.min(limit));
        let answer = ask(limit, &polls, &|| polls.count() || (self.stop)());
        self.polls += polls.used() + POLLS_PER_MILLISECOND / 4;
        answer
    }
}

impl<'a> Asker<'a> {
    pub fn new(stop: Stop<'a>, budget: &'a Budget) -> Self {
        Self { solver: Solver::new(), meter: Meter { stop, budget, polls: 0 } }
    }

    /// The work done so far.
    pub fn spent(&self) -> Effort {
        self.meter.polls / POLLS_PER_MILLISECOND + self.solver.starts * EFFORT_PER_START
    }

    /// How many questions have taken more than a look.
    pub fn starts(&self) -> u64 {
        self.solver.starts
    }

    pub fn heuristics(&self) -> &'a Heuristics {
        &self.meter.budget.heuristics
    }

    pub fn budget(&self) -> &'a Budget {
        self.meter.budget
    }

    pub fn has_asked(&self) -> bool {
        self.meter.polls > 0
    }

    pub fn should_stop(&self) -> bool {
        (self.meter.stop)()
    }

    /// Whether `facts` can all hold, with the terms before `horizon` taken as free.
    pub fn possible(
        &mut self,
        terms: &Terms,
        facts: &[Term],
        horizon: Term,
        allowance: Effort,
    ) -> Answer {
        self.meter.run(allowance, |limit, polls, stop| {
            self.solver.check_within(
                terms,
                &Query { facts, assumptions: &[], horizon, limit, stop },
                polls,
            )
        })
    }

    /// As [`Asker::possible`], and a refutation says which of `assumptions` it needs.
    pub fn with_core(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        horizon: Term,
        allowance: Effort,
    ) -> Answer {
        self.meter.run(allowance, |limit, polls, stop| {
            self.solver.check_within(
                terms,
                &Query { facts: &[], assumptions, horizon, limit, stop },
                polls,
            )
        })
    }

    /// As [`Asker::with_core`], keeping what is learnt in `session`.
    pub fn in_session(
        &mut self,
        session: &mut Session,
        terms: &Terms,
        assumptions: &[Term],
        allowance: Effort,
    ) -> Answer {
        self.meter.run(allowance, |limit, _, stop| session.check(terms, assumptions, limit, stop))
    }

    /// The same in a session that a later run can skip.
    pub fn resuming(
        &mut self,
        session: &mut Resumable,
        terms: &Terms,
        assumptions: &[Term],
        allowance: Effort,
    ) -> Answer {
        let stop = self.meter.stop;
        self.meter.run(allowance, |limit, polls, _| {
            session.check(terms, assumptions, (limit, polls), stop)
        })
    }
}
