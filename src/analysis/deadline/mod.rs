//! Whether a worst case keeps its deadline, once the handlers that can preempt it are counted.
//!
//! Handlers and masked interrupts can leave a deadline undecided but never break one, since no input
//! shows them. Every one that the facts allow counts, and one with no known cost or rate is an obstacle.

mod masters;
mod overheads;
mod response;
mod waivers;

use crate::bound::Budget;
use crate::problem::{Options, Problem, Shape, StateMode, interrupt_named, rate_of};
use crate::replay::build_problem;
use crate::search::Outcome;
pub use masters::Master;
use masters::Slowdown;
pub(super) use overheads::Overheads;
pub(super) use response::Delays;
pub use response::Interference;
pub(super) use waivers::Waivers;

use super::{Verdict, wcet};
use crate::environment::{EnvironmentError, Keyed, Time};
use crate::facts::Interrupt;
use crate::image::Address;
use crate::machine::{Exception, Machine};
use crate::timing::Cycles;

pub struct Deadline {
    limit: Cycles,
    delays: Delays,
    /// Code here can keep the entry from starting, and nothing says for how long.
    masking: Option<Address>,
    /// What else stands in the way, whatever the bound.
    unknown: Option<Obstacle>,
    /// A slower clock than boot's, and the limit at that.
    slowest: Option<(Option<u64>, Option<Cycles>)>,
    waived: Waivers,
    /// There is one, and its share is not declared.
    has_other_core: bool,
}

/// Why a deadline is not proved to be met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The worst input takes longer.
    Witness,
    /// This one of the outcome's hazards is not waived.
    Hazard(usize),
    NoBound,
    /// The bound is above the deadline, and the worst input is not.
    Bound,
    /// The bound is within the deadline, but not with the wait from a request to its entry.
    Latency,
    /// A wait has no latency.
    Waits,
    /// It is met without the handlers, but not proved with them.
    Interference,
    /// It is not proved with the most that the other core can cost.
    SecondCore,
    /// The code here masks interrupts or disables the entry's, and the environment does not say for
    /// how long.
    Masking(Address),
    /// The handler of this exception can delay the entry, and the environment gives it no interval.
    Unrated(u16),
    /// The program starts this, and nothing says how much of the bus it takes.
    Share(Master),
    /// Other tasks can take the core.
    Tasks,
    /// The environment leaves out the rest of the program, and so what can delay the entry.
    Isolated,
    /// The deadline is a time, and the program can slow its clock to this, or to what is not known.
    SlowerClock(Option<u64>),
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub limit: Cycles,
    pub verdict: Verdict,
    pub obstacle: Option<Obstacle>,
    pub interference: Vec<Interference>,
    /// How long masked interrupts can keep the entry from starting.
    pub blocking: Cycles,
    /// How long a handler's request can wait for what is under way.
    pub latency: Cycles,
    /// The bound with interference, if that is within the limit.
    pub response: Option<Cycles>,
}

/// The environment's deadline for the problem's entry. Every name is checked, so that a misspelt
/// one cannot turn a gate off.
pub fn declared_deadline(problem: &Problem) -> Result<Option<Time>, EnvironmentError> {
    let (mut found, Problem { image, environment, startup, .. }) = (None, problem);
    for declared in &environment.deadlines {
        let task = startup.system.task(image, &declared.name).and_then(|it| it.activation.as_ref());
        let at =
            task.map_or_else(|| waivers::locate(image, environment, declared), |it| Ok(it.at))?;
        if at == problem.entry {
            found = Some(declared.value);
        }
    }
    Ok(found)
}

impl Deadline {
    /// Bounds each handler that has a least interval and can delay the problem's entry.
    pub fn new(
        problem: &Problem,
        options: &Options,
        limit: Cycles,
        budget: &Budget,
    ) -> Result<Self, EnvironmentError> {
        let environment = &problem.environment;
        let waived = Waivers::new(&problem.image, environment)?;
        let (any, start) = (&*problem.known.any, &problem.start);
        let facts =
            Some(any.facts()).filter(|_| problem.incomplete().is_none() && !environment.isolated);
        let Overheads { latency, refill, slowdown, has_other_core } = match facts {
            Some(facts) => Overheads::of(facts, &[any], any.other_core(), start, environment),
            None => Overheads::as_booted(None, start, environment),
        };
        let is_requested = matches!(problem.shape, Shape::Handler { .. });
        let delays = Delays {
            latency: if is_requested { latency } else { Cycles(0) },
            slowdown: slowdown.unwrap_or(Slowdown::NONE),
            ..Delays::NONE
        };
        let mut deadline = Self {
            limit,
            delays,
            masking: None,
            unknown: None,
            slowest: None,
            waived,
            has_other_core,
        };
        deadline.add_masks(problem)?;
        let mut machine = Machine::from_snapshot(&problem.start);
        let mut rated = Vec::new();
        for declared in &environment.interrupts {
            let fix = "give its name in the target, its handler or its IRQ number";
            let unknown =
                || environment.error(&declared.origin, "no such interrupt has a handler", fix);
            let handler =
                interrupt_named(&problem.image, &problem.target, &mut machine, &declared.name)
                    .ok_or_else(unknown)?;
            let interval = declared.value.floor(problem.clock_hz);
            let interval = interval.ok_or_else(|| environment.no_clock(&declared.origin))?;
            let known = problem.interrupt(handler.exception.0);
            let interrupt =
                known.cloned().unwrap_or_else(|| Interrupt::as_booted(handler, &problem.start));
            rated.push((declared.name.clone(), interrupt, vec![interval]));
        }
        for interrupt in &problem.interrupts {
            if let Some(&handler) = interrupt.handlers.first()
                && rated.iter().all(|it| it.1.exception != interrupt.exception)
                && let Some(rate) = rate_of(&problem.startup, facts, interrupt.exception, handler)
                    .filter(|it| it.is_proved)
            {
                rated.push((
                    problem.interrupt_name(interrupt.exception),
                    interrupt.clone(),
                    rate.intervals,
                ));
            }
        }
        for (index, (name, interrupt, intervals)) in rated.iter().enumerate() {
            if problem.shape == (Shape::Handler { exception: interrupt.exception }) {
                deadline.delays.own_intervals.clone_from(intervals);
            } else if can_delay(problem, interrupt) {
                let share = budget.share(1.0 / (rated.len() - index) as f64);
                let bounds = interrupt
                    .handlers
                    .iter()
                    .map(|&one| deadline.bound_of(problem, options, one, &share));
                let bound =
                    bounds.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
                let cost = bound.map(|bound| bound + refill);
                let each = |&interval| Interference {
                    name: name.clone(),
                    interval,
                    jitter: Cycles(0),
                    cost,
                };
                deadline.delays.handlers.extend(intervals.iter().map(each));
            }
        }
        // A supervisor call is made by the entry, as part of its own time, or by what it preempts.
        let is_unrated = |one: &&Interrupt| {
            rated.iter().all(|it| it.1.exception != one.exception)
                && (one.exception != Exception::SV_CALL.0 || own_interrupt(problem).is_some())
        };
        let unrated =
            problem.interrupts.iter().filter(is_unrated).find(|one| can_delay(problem, one));
        let isolated = problem.environment.isolated.then_some(Obstacle::Isolated);
        let tasks = problem.is_among_tasks().then_some(Obstacle::Tasks);
        deadline.unknown = unrated
            .map(|one| Obstacle::Unrated(one.exception))
            .or(tasks)
            .or(isolated)
            .or(slowdown.err().map(Obstacle::Share));
        Ok(deadline)
    }

    /// For a deadline that is a time: it is met only if it is at the slowest clock that the entry
    /// can run at.
    pub fn at_slowest_clock(mut self, problem: &Problem, time: Time) -> Self {
        let slowest = problem.slowest_clock();
        self.slowest = (slowest != problem.clock_hz).then(|| (slowest, time.floor(slowest)));
        self
    }

    /// For a figure that is the sum of so many iterations.
    pub fn over(mut self, iterations: usize) -> Self {
        self.delays.iterations = iterations.max(1) as u64;
        self
    }

    /// Masks keep a handler from starting. In thread code they can only have kept others pending.
    fn add_masks(&mut self, problem: &Problem) -> Result<(), EnvironmentError> {
        let (environment, registers) = (&problem.environment, problem.start.registers());
        let in_cycles = |masked: &Keyed<Time>| {
            masked
                .value
                .ceiling(problem.clock_hz)
                .ok_or_else(|| environment.no_clock(&masked.origin))
        };
        match (problem.shape, environment.masked.as_ref().map(in_cycles).transpose()?) {
            (Shape::Handler { .. }, Some(masked)) => self.delays.blocking = masked,
            (Shape::Handler { .. }, None) => {
                self.masking = own_interrupt(problem).and_then(|own| own.blocked_at);
            }
            _ => {
                let masks = registers.primask | registers.faultmask | registers.basepri;
                self.delays.starts_masked =
                    masks != 0 || problem.interrupts.iter().any(|one| one.blocked_at.is_some());
            }
        }
        Ok(())
    }

    fn bound_of(
        &self,
        problem: &Problem,
        options: &Options,
        handler: Address,
        budget: &Budget,
    ) -> Option<Cycles> {
        let options = Options {
            entry: handler.to_string(),
            until: None,
            state: Some(options.state().max(StateMode::Live)),
            environment: options.environment.annotations(),
            sequence: false,
            deadline: budget.deadline,
            ..options.clone()
        };
        let own = build_problem(problem.image.clone(), problem.target.clone(), &options).ok()?;
        let outcome = wcet(&own, false, budget).worst;
        let is_whole = matches!(own.shape, Shape::Handler { .. })
            && !outcome.excludes_waits()
            && outcome.hazards.iter().all(|hazard| self.waived.cover(&problem.image, hazard));
        outcome.bound_cycles().filter(|_| is_whole)
    }

    pub fn judge(self, problem: &Problem, outcome: &Outcome) -> Judgement {
        let unwaived = || {
            outcome
                .hazards
                .iter()
                .enumerate()
                .filter(|(_, hazard)| !self.waived.cover(&problem.image, hazard))
        };
        let bound = outcome.bound.as_ref().filter(|_| self.masking.is_none());
        let response =
            bound.and_then(|bound| self.delays.response_time(bound.cycles(), self.limit));
        let too_slow = self.slowest.filter(|(_, limit)| {
            limit.zip(response).is_none_or(|(limit, response)| response > limit)
        });
        let too_slow = too_slow.map(|(hz, _)| Obstacle::SlowerClock(hz));
        let shown = if outcome.witness.as_ref().is_some_and(|witness| witness.cycles > self.limit) {
            Some(Obstacle::Witness)
        } else {
            unwaived()
                .find(|(_, hazard)| hazard.stimuli.is_some())
                .map(|(index, _)| Obstacle::Hazard(index))
        };
        let caveat = match &outcome.bound {
            None => Some(Obstacle::NoBound),
            Some(bound) if bound.cycles() > self.limit => Some(Obstacle::Bound),
            _ if outcome.excludes_waits() => Some(Obstacle::Waits),
            Some(bound)
                if self.masking.is_none()
                    && bound.cycles() + self.delays.latency * self.delays.iterations
                        > self.limit =>
            {
                Some(Obstacle::Latency)
            }
            _ if response.is_none() => {
                let delay =
                    if self.has_other_core { Obstacle::SecondCore } else { Obstacle::Interference };
                Some(self.masking.map_or(delay, Obstacle::Masking))
            }
            _ => (unwaived().next().map(|(index, _)| Obstacle::Hazard(index)))
                .or(self.unknown)
                .or(too_slow),
        };
        let verdict = match (shown, caveat) {
            (Some(_), _) => Verdict::Broken,
            (_, Some(_)) => Verdict::Undecided,
            _ => Verdict::Met,
        };
        Judgement {
            limit: self.limit,
            verdict,
            obstacle: shown.or(caveat),
            interference: self.delays.handlers,
            blocking: self.delays.blocking,
            latency: self.delays.latency,
            response,
        }
    }
}

/// Every handler preempts thread code. A handler is preempted by a more urgent group, and kept
/// waiting by its own.
fn can_delay(problem: &Problem, other: &Interrupt) -> bool {
    own_interrupt(problem).is_none_or(|own| other.may_delay(&own))
}

/// The entry's own exception, if it is a handler. Of several, it has the priorities and the blockers of all.
fn own_interrupt(problem: &Problem) -> Option<Interrupt> {
    let Shape::Handler { exception } = problem.shape else { return None };
    let with_others = |own: &Interrupt| {
        let others = problem.interrupts.iter().filter(|one| one.handlers.contains(&problem.entry));
        others.cloned().fold(own.clone(), Interrupt::with)
    };
    problem.interrupt(exception).map(with_others).or_else(|| {
        let handler = Machine::from_snapshot(&problem.start).handler(Exception(exception))?;
        Some(Interrupt::as_booted(handler, &problem.start))
    })
}
