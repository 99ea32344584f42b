//! What can delay each context, and the response time that follows, for fixed priorities.
//!
//! | Delay | Counted as |
//! |---|---|
//! | A handler or a task that is no less urgent | Its bound, a refill of the flash's caches, and the kernel's switches, for each request |
//! | The instruction or the exception's entry that is under way | The longest there can be |
//! | Masks | The longest stretch of any less urgent context |
//! | A supervisor call or a switch under way | Its bound |
//! | A less urgent task that locks the scheduler or is cooperative | Its whole activation |
//! | Mutexes, with priority inheritance | The whole activation of each less urgent task that takes one |
//! | DMA | Its share of all that time |

use super::contexts::{Context, Role};
use crate::analysis::audit::Firmware;
use crate::analysis::deadline::{Delays, Interference, Master, Overheads, Waivers};
use crate::environment::EnvironmentError;
use crate::facts::Interrupt;
use crate::image::Address;
use crate::kernel::Activation;
use crate::machine::Exception;
use crate::replay::Runs;
use crate::search::examine::Examination;
use crate::timing::Cycles;

/// A response time is followed up to so many cycles.
const LONGEST: Cycles = Cycles(1 << 40);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// What is proved or declared.
    Proved,
    /// Also the conditional bounds, and the system as start-up left it.
    Conditional,
}

/// Why a deadline is not proved to be met. A number is that of the context to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The run with preemption missed it.
    Missed,
    /// The worst input takes longer by itself.
    Witness,
    /// The bound on the response is later.
    Late,
    /// That run took longer than the bound, which is withdrawn.
    Contradicted,
    NoBound(usize),
    /// A wait of its has no latency.
    Waits(usize),
    /// A path of its does not complete, and is not waived.
    Hazard(usize),
    Unrated(usize),
    /// How long it keeps interrupts masked is not known.
    Masks(usize),
    /// The code here masks or disables the interrupt, for a time that is not known.
    Blocked(Address),
    /// It may wait for something in the middle of its iteration.
    Suspends(usize),
    /// Its priority is not known, or it can change one.
    Priority(usize),
    /// Other start-ups may have other handlers or tasks.
    Unlisted,
    /// More work may come than there is time for.
    Overload,
    Share(Master),
    /// A time is declared, and the program can slow its clock.
    Clock,
}

#[derive(Clone, Copy, Debug)]
pub struct Response {
    pub blocking: Option<Cycles>,
    pub time: Result<Cycles, Obstacle>,
}

pub struct System<'a> {
    pub firmware: &'a Firmware,
    contexts: &'a [Context],
    waivers: Waivers,
    declared_masks: Option<Cycles>,
    is_clock_steady: bool,
    pub as_booted: Overheads,
    /// Unless the facts of the whole program are lacking.
    in_any_run: Option<Overheads>,
}

type Figure<T> = Result<T, Obstacle>;

impl<'a> System<'a> {
    pub fn new(firmware: &'a Firmware, contexts: &'a [Context]) -> Result<Self, EnvironmentError> {
        let environment = &firmware.options.environment;
        let mut problems =
            contexts.iter().filter_map(|it| it.measured.declared.as_ref()).map(|it| &it.0);
        let clock_hz = problems.clone().find_map(|it| it.clock_hz);
        let masks = environment
            .masked
            .as_ref()
            .map(|it| it.value.ceiling(clock_hz).ok_or_else(|| environment.no_clock(&it.origin)));
        let needs_clock = contexts.iter().any(|it| it.needs_clock) && !environment.isolated;
        let (facts, booted) = (
            firmware.facts.as_deref().filter(|_| !environment.isolated),
            &firmware.startup.snapshot,
        );
        let entries = problems.clone().filter(|it| it.incomplete().is_none());
        let entries: Vec<_> = entries.map(|it| &*it.known.any).collect();
        Ok(Self {
            firmware,
            contexts,
            waivers: Waivers::new(&firmware.startup.image, environment)?,
            as_booted: Overheads::as_booted(facts, booted, environment),
            in_any_run: facts
                .map(|it| Overheads::of(it, &entries, it.other_core(), booted, environment)),
            declared_masks: masks.transpose()?,
            is_clock_steady: !needs_clock || problems.all(|it| it.slowest_clock() == it.clock_hz),
        })
    }

    pub fn response(&self, index: usize, basis: Basis) -> Response {
        let on = On { system: self, basis, index };
        let blocking = on.blocking();
        Response { blocking: blocking.ok(), time: on.time(blocking) }
    }
}

/// The analysis of one context.
#[derive(Clone, Copy)]
struct On<'a> {
    system: &'a System<'a>,
    basis: Basis,
    index: usize,
}

impl<'a> On<'a> {
    fn context(self, index: usize) -> &'a Context {
        &self.system.contexts[index]
    }

    /// Whether the handlers, the tasks and their priorities are those that start-up left.
    fn is_as_booted(self) -> bool {
        self.basis == Basis::Conditional || self.system.firmware.options.environment.isolated
    }

    fn overheads(self) -> Overheads {
        self.system.in_any_run.filter(|_| !self.is_as_booted()).unwrap_or(self.system.as_booted)
    }

    fn others(self) -> impl Iterator<Item = usize> {
        let is_live = move |index: &usize| !matches!(self.context(*index).role, Role::Handler { is_enabled: false, .. } if self.is_as_booted());
        (0..self.system.contexts.len()).filter(move |&it| it != self.index).filter(is_live)
    }

    fn figures(self, index: usize) -> Figure<&'a Examination> {
        self.context(index).measured.figures(self.basis).ok_or(Obstacle::NoBound(index))
    }

    fn cost(self, index: usize) -> Figure<Cycles> {
        let (outcome, image) = (&self.figures(index)?.outcome, &self.system.firmware.startup.image);
        match self.basis {
            Basis::Proved if outcome.excludes_waits() => Err(Obstacle::Waits(index)),
            Basis::Proved
                if !outcome.hazards.iter().all(|it| self.system.waivers.cover(image, it)) =>
            {
                Err(Obstacle::Hazard(index))
            }
            _ => outcome.bound_cycles().ok_or(Obstacle::NoBound(index)),
        }
    }

    fn masked(self, index: usize) -> Figure<Cycles> {
        let found = self.figures(index)?;
        let polls = found.outcome.observed_waits().iter().any(|it| it.most_trips.is_none());
        let is_whole =
            |masked: &Cycles| masked.0 == 0 || !polls || self.basis == Basis::Conditional;
        found.masked_across.filter(is_whole).ok_or(Obstacle::Masks(index))
    }

    fn activation(self, index: usize) -> Option<&'a Activation> {
        self.context(index).task(self.system.firmware)?.activation.as_ref()
    }

    fn rank(self, index: usize) -> Figure<i64> {
        let task = self.context(index).task(self.system.firmware);
        let is_fixed = self.basis == Basis::Conditional
            || !self.activation(index).is_some_and(|it| it.reprioritises);
        task.and_then(|it| self.system.firmware.startup.system.rank(it))
            .filter(|_| is_fixed)
            .ok_or(Obstacle::Priority(index))
    }

    /// Whether each request of `other` can hold this context up.
    fn is_delayed_by(self, other: usize) -> Figure<bool> {
        Ok(match (&self.context(other).role, &self.context(self.index).role) {
            (Role::Handler { is_service: true, .. } | Role::Preemption | Role::MainLoop, _) => {
                false
            }
            (Role::Handler { interrupt, .. }, Role::Handler { interrupt: own, .. }) => {
                interrupt.may_delay(own)
            }
            (Role::Handler { .. }, _) => true,
            (Role::Task(_), Role::Task(_)) => self.rank(other)? <= self.rank(self.index)?,
            (Role::Task(_), _) => false,
        })
    }

    /// The kernel's switch from one task to another.
    fn switch(self) -> Figure<Cycles> {
        let is_switch = |index: &usize| {
            matches!(
                self.context(*index).role,
                Role::Handler { is_service: true, .. } | Role::Preemption
            )
        };
        let is_task = matches!(self.context(self.index).role, Role::Task(_));
        let has_preemptions =
            self.system.contexts.iter().any(|it| matches!(it.role, Role::Preemption));
        // A supervisor call is part of its caller's time, unless it is how a preempted task goes on.
        let is_called = |index: &usize| {
            !has_preemptions && self.context(*index).runs() == [Runs::Handler(Exception::SV_CALL.0)]
        };
        self.others()
            .filter(is_switch)
            .filter(|it| is_task && !is_called(it))
            .map(|it| self.cost(it))
            .sum()
    }

    fn blocking(self) -> Figure<Cycles> {
        match &self.context(self.index).role {
            Role::Handler { interrupt, .. } => self.blocking_of_handler(interrupt),
            Role::Task(_) => self.blocking_of_task(),
            Role::MainLoop | Role::Preemption => Ok(Cycles(0)),
        }
    }

    fn blocking_of_handler(self, own: &Interrupt) -> Figure<Cycles> {
        let (System { firmware, contexts, declared_masks, .. }, mut most) =
            (self.system, Cycles(0));
        let blocker = own.blocked_at.filter(|_| !self.is_as_booted());
        let has_masks = declared_masks.is_none() && (blocker.is_some() || self.is_as_booted());
        if let Some(at) = blocker.filter(|_| has_masks) {
            let is_alone = |it: &Context| {
                matches!(it.role, Role::MainLoop)
                    && it.measured.declared.as_ref().is_none_or(|it| !it.0.is_among_tasks())
            };
            if own.disabled_at.is_some()
                || !contexts.iter().any(is_alone)
                || !firmware.startup.system.tasks.is_empty()
            {
                return Err(Obstacle::Blocked(own.disabled_at.unwrap_or(at)));
            }
        }
        for other in self.others() {
            most = most.max(match &self.context(other).role {
                Role::Handler { interrupt, is_service: true, .. } if interrupt.may_delay(own) => {
                    self.service(other)?
                }
                Role::Handler { interrupt, .. } if interrupt.priorities[1] <= own.priorities[0] => {
                    Cycles(0)
                }
                Role::Preemption if has_masks => self.cost(other)?,
                _ if has_masks => self.masked(other)?,
                _ => Cycles(0),
            });
        }
        Ok(most.max(declared_masks.unwrap_or_default()))
    }

    /// A kernel that switches in PendSV may use its supervisor call only to start.
    fn service(self, index: usize) -> Figure<Cycles> {
        let only_starts =
            self.system.firmware.startup.system.kernel.is_some_and(|it| it.calls_supervisor_once);
        let is_call = self.context(index).runs() == [Runs::Handler(Exception::SV_CALL.0)];
        if only_starts && is_call && self.is_as_booted() { Ok(Cycles(0)) } else { self.cost(index) }
    }

    fn blocking_of_task(self) -> Figure<Cycles> {
        let (firmware, mut most, mut in_mutexes) = (self.system.firmware, Cycles(0), Cycles(0));
        let cooperative = firmware.startup.system.kernel.and_then(|it| it.cooperative_below);
        let (mut lower, mut wants_mutex) =
            (Vec::new(), self.activation(self.index).is_none_or(|it| it.takes_mutex));
        for other in self.others().filter(|&it| matches!(self.context(it).role, Role::Task(_))) {
            match self.is_delayed_by(other)? {
                true => wants_mutex |= self.activation(other).is_none_or(|it| it.takes_mutex),
                false => lower.push(other),
            }
        }
        for other in lower {
            let activation = self.activation(other).ok_or(Obstacle::NoBound(other))?;
            // What spans the start of an iteration has a part in two.
            let whole = || Ok(self.cost(other)? * if activation.is_aligned { 1 } else { 2 });
            let holds_on = activation.locks
                || self
                    .context(other)
                    .priority
                    .zip(cooperative)
                    .is_some_and(|(own, least)| own < least);
            most = most.max(if holds_on {
                whole()?
            } else {
                self.system.declared_masks.map_or_else(|| self.masked(other), Ok)?
            });
            if wants_mutex && activation.takes_mutex {
                if activation.suspends
                    && self.basis == Basis::Proved
                    && self.activation(self.index).is_some_and(|it| it.takes_mutex)
                {
                    return Err(Obstacle::Suspends(other));
                }
                in_mutexes += whole()? + self.switch()? * 2;
            }
        }
        Ok(most + in_mutexes)
    }

    fn intervals(self, index: usize) -> Figure<&'a [Cycles]> {
        let rate = self
            .context(index)
            .rate
            .as_ref()
            .filter(|it| it.is_proved || self.basis == Basis::Conditional);
        rate.map(|it| &it.intervals[..]).ok_or(Obstacle::Unrated(index))
    }

    /// A task is made ready by a handler, some time after that was requested.
    fn jitter(self, index: usize, interval: Cycles) -> Cycles {
        let context = self.context(index);
        let is_tick = |it: &Context| it.runs() == [Runs::Handler(Exception::SYS_TICK.0)];
        let tick = || {
            self.system
                .response(self.system.contexts.iter().position(is_tick)?, self.basis)
                .time
                .ok()
        };
        match context.role {
            Role::Task(_) if !context.is_one_activation(self.system.firmware) => interval,
            Role::Task(_) => tick().unwrap_or(interval),
            _ => Cycles(0),
        }
    }

    fn time(self, blocking: Figure<Cycles>) -> Figure<Cycles> {
        let (own, System { firmware, .. }) = (self.context(self.index), self.system);
        let Overheads { latency, refill, slowdown, .. } = self.overheads();
        let (switch, cost) = (self.switch(), self.cost(self.index)?);
        let mut delays = Delays {
            own_intervals: self.intervals(self.index).unwrap_or_default().to_vec(),
            ..Delays::NONE
        };
        for other in self.others() {
            if self.is_delayed_by(other)? {
                let switches =
                    if matches!(self.context(other).role, Role::Task(_)) { 2 } else { 1 };
                let (intervals, cost) =
                    (self.intervals(other)?, Some(self.cost(other)? + refill + switch? * switches));
                let each = |&interval| Interference {
                    name: String::new(),
                    interval,
                    jitter: self.jitter(other, interval),
                    cost,
                };
                delays.handlers.extend(intervals.iter().map(each));
            }
        }
        delays.blocking = blocking?;
        if matches!(own.role, Role::Handler { .. } | Role::Task(_)) {
            delays.latency = latency;
        }
        let is_thread = !matches!(own.role, Role::Handler { .. });
        let is_among_tasks = own.measured.declared.as_ref().is_some_and(|it| it.0.is_among_tasks())
            || matches!(own.role, Role::Task(_));
        if !self.is_as_booted() && (firmware.facts.is_none() || is_thread && is_among_tasks) {
            return Err(Obstacle::Unlisted);
        } else if self.basis == Basis::Proved && !own.is_one_activation(firmware) {
            return Err(Obstacle::Suspends(self.index));
        } else if self.basis == Basis::Proved && !self.system.is_clock_steady {
            return Err(Obstacle::Clock);
        }
        delays.slowdown = slowdown.map_err(Obstacle::Share)?;
        let load =
            |it: &Interference| it.cost.unwrap_or_default().0 as f64 / it.interval.0.max(1) as f64;
        let own_load: f64 = delays
            .own_intervals
            .iter()
            .map(|it| (cost + switch.unwrap_or_default()).0 as f64 / it.0.max(1) as f64)
            .sum();
        let is_light = own_load + delays.handlers.iter().map(load).sum::<f64>()
            <= delays.slowdown.alone as f64 / delays.slowdown.long as f64;
        let cost = cost + switch?;
        is_light.then(|| delays.response_time(cost, LONGEST)).flatten().ok_or(Obstacle::Overload)
    }
}
