//! Whether a worst case keeps its deadline, once the handlers that can preempt it are counted.
//!
//! Interference is the classic response-time fixed point over each handler's bound and least
//! interval. It can leave a deadline undecided but never breaks one, since no input shows it.

use super::{Verdict, wcet};
use crate::environment::{EnvironmentError, Keyed, Time};
use crate::image::{Address, Image};
use crate::machine::{Exception, Handler, Machine, register};
use crate::scenario::{Options, Scenario, Shape, StateMode, interrupt_named};
use crate::search::{Budget, HazardFound, Outcome};
use crate::timing::Cycles;

/// A response time that has not settled after this many rounds is taken to have no bound.
const MOST_ROUNDS: usize = 1_000_000;

/// A handler that can delay the entry.
#[derive(Clone, Debug)]
pub struct Interference {
    pub name: String,
    pub interval: Cycles,
    /// The bound of one run, and of refilling what it displaces. `None` if none was proved.
    pub cost: Option<Cycles>,
}

pub struct Deadline {
    limit: Cycles,
    interference: Vec<Interference>,
    waived: Vec<Address>,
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
    /// A wait has no latency.
    Waits,
    /// It is met without the handlers, but not proved with them.
    Interference,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub limit: Cycles,
    pub verdict: Verdict,
    pub obstacle: Option<Obstacle>,
    pub interference: Vec<Interference>,
    /// The bound with interference, if that is within the limit.
    pub response: Option<Cycles>,
}

/// The environment's deadline for the scenario's entry. Every name is checked, so that a misspelt
/// one cannot turn a gate off.
pub fn declared_deadline(scenario: &Scenario) -> Result<Option<Time>, EnvironmentError> {
    let mut found = None;
    for declared in &scenario.environment.deadlines {
        if locate(scenario, declared)? == scenario.entry {
            found = Some(declared.value);
        }
    }
    Ok(found)
}

fn locate<T>(scenario: &Scenario, declared: &Keyed<T>) -> Result<Address, EnvironmentError> {
    let mend = "name a function, an address or a file:line of this firmware";
    scenario
        .image
        .locate(&declared.name)
        .map_err(|error| scenario.environment.error(&declared.origin, error, mend))
}

impl Deadline {
    /// Bounds each handler that has a least interval and can delay the scenario's entry.
    pub fn new(
        scenario: &Scenario,
        options: &Options,
        limit: Cycles,
        budget: &Budget,
    ) -> Result<Self, EnvironmentError> {
        let environment = &scenario.environment;
        let waived = environment
            .waive
            .iter()
            .map(|place| locate(scenario, place))
            .collect::<Result<_, _>>()?;
        let mut deadline = Self { limit, interference: Vec::new(), waived };
        let mut machine = Machine::from_snapshot(&scenario.start);
        for (index, declared) in environment.interrupts.iter().enumerate() {
            let wrong = |cause, mend| environment.error(&declared.origin, cause, mend);
            let handler =
                interrupt_named(&scenario.image, &scenario.target, &mut machine, &declared.name)
                    .ok_or_else(|| {
                        wrong(
                            "no such interrupt has a handler",
                            "give its name in the target, its handler or its IRQ number",
                        )
                    })?;
            let interval = declared.value.floor(scenario.clock_hz).ok_or_else(|| {
                wrong("the core's clock is not known", "give --clock, or the interval in cycles")
            })?;
            if can_delay(scenario, &mut machine, handler) {
                let share = budget.share(1.0 / (environment.interrupts.len() - index) as f64);
                let cost = deadline
                    .bound_of(scenario, options, handler, &share)
                    .map(|bound| bound + refill(scenario));
                deadline.interference.push(Interference {
                    name: declared.name.clone(),
                    interval,
                    cost,
                });
            }
        }
        Ok(deadline)
    }

    fn bound_of(
        &self,
        scenario: &Scenario,
        options: &Options,
        handler: Handler,
        budget: &Budget,
    ) -> Option<Cycles> {
        let options = Options {
            entry: handler.address.to_string(),
            until: None,
            state: Some(options.state().max(StateMode::Live)),
            environment: options.environment.annotations(),
            sequence: false,
            deadline: budget.deadline,
            ..options.clone()
        };
        let mut own =
            Scenario::new(scenario.image.clone(), scenario.target.clone(), &options).ok()?;
        let outcome = wcet(&mut own, false, budget).worst;
        let is_whole = matches!(own.shape, Shape::Handler { .. })
            && !outcome.excludes_waits()
            && outcome.hazards.iter().all(|hazard| self.waives(&scenario.image, hazard));
        outcome.bound.filter(|_| is_whole)
    }

    /// A waived function covers what happens in it and in its callees; a line, its instructions.
    fn waives(&self, image: &Image, hazard: &HazardFound) -> bool {
        let covers = |waived: Address, place: Address| {
            waived == place
                || image.function_at(place).is_some_and(|function| function.address == waived)
                || image.line_at(waived).is_some_and(|line| Some(line) == image.line_at(place))
        };
        let mut places = hazard.calls.iter().chain([&hazard.at]);
        places.any(|&place| self.waived.iter().any(|&waived| covers(waived, place)))
    }

    pub fn judge(self, scenario: &Scenario, outcome: &Outcome) -> Judgement {
        let unwaived = || {
            outcome
                .hazards
                .iter()
                .enumerate()
                .filter(|(_, hazard)| !self.waives(&scenario.image, hazard))
        };
        let response =
            outcome.bound.and_then(|bound| response_time(bound, &self.interference, self.limit));
        let shown = if outcome.witness.as_ref().is_some_and(|witness| witness.cycles > self.limit) {
            Some(Obstacle::Witness)
        } else {
            unwaived()
                .find(|(_, hazard)| hazard.stimuli.is_some())
                .map(|(index, _)| Obstacle::Hazard(index))
        };
        let doubt = match outcome.bound {
            None => Some(Obstacle::NoBound),
            Some(bound) if bound > self.limit => Some(Obstacle::Bound),
            _ if outcome.excludes_waits() => Some(Obstacle::Waits),
            _ if response.is_none() => Some(Obstacle::Interference),
            _ => unwaived().next().map(|(index, _)| Obstacle::Hazard(index)),
        };
        let verdict = match (shown, doubt) {
            (Some(_), _) => Verdict::Broken,
            (_, Some(_)) => Verdict::Undecided,
            _ => Verdict::Met,
        };
        Judgement {
            limit: self.limit,
            verdict,
            obstacle: shown.or(doubt),
            interference: self.interference,
            response,
        }
    }
}

/// Every handler preempts thread code. A handler is preempted by a more urgent group, and kept
/// waiting by its own.
fn can_delay(scenario: &Scenario, machine: &mut Machine, handler: Handler) -> bool {
    let Shape::Handler { exception } = scenario.shape else { return true };
    let subgroup_bits = (scenario.start.stored(register::AIRCR) >> 8 & 7) + 1;
    let own = machine.handler(Exception(exception));
    handler.exception != Exception(exception)
        && own.is_none_or(|own| handler.priority >> subgroup_bits <= own.priority >> subgroup_bits)
}

/// What the preempted code may pay to read again each flash line that was buffered or cached.
fn refill(scenario: &Scenario) -> Cycles {
    let flash = &scenario.target.timing.flash;
    let stored = |register| scenario.start.stored(Address(register));
    let wait_states = u64::from(flash.wait_states.value(stored));
    let caches = flash.instruction_cache.iter().chain(&flash.data_cache);
    let cached = caches.filter(|cache| cache.enabled.value(stored) != 0);
    let misses =
        cached.map(|cache| u64::from(cache.lines) * (wait_states + u64::from(cache.miss_penalty)));
    let buffers = 2 + u64::from(flash.prefetch_lines);
    Cycles(buffers * wait_states + misses.sum::<u64>())
}

/// The least time that holds `bound` and every run of a handler that can start within it.
fn response_time(bound: Cycles, handlers: &[Interference], limit: Cycles) -> Option<Cycles> {
    let mut response = bound;
    for _ in 0..MOST_ROUNDS {
        let delay = |handler: &Interference| {
            Some(handler.cost? * response.0.div_ceil(handler.interval.0.max(1)))
        };
        let next = bound + handlers.iter().map(delay).sum::<Option<Cycles>>()?;
        if next > limit || next == response {
            return Some(next).filter(|&next| next <= limit);
        }
        response = next;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the handlers as often as they may, a cycle at a time, until the work is done.
    fn simulate(mut work: u64, handlers: &[(u64, u64)], limit: u64) -> Option<Cycles> {
        let mut owed = 0;
        (0..limit).find_map(|now| {
            owed += handlers
                .iter()
                .filter(|(interval, _)| now % interval == 0)
                .map(|(_, cost)| cost)
                .sum::<u64>();
            *(if owed > 0 { &mut owed } else { &mut work }) -= 1;
            (work == 0).then_some(Cycles(now + 1))
        })
    }

    #[test]
    fn the_response_time_is_that_of_a_simulation() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let pairs: Vec<_> =
                (0..random.u8(..4)).map(|_| (random.u64(10..200), random.u64(1..30))).collect();
            let handler = |&(interval, cost)| Interference {
                name: String::new(),
                interval: Cycles(interval),
                cost: Some(Cycles(cost)),
            };
            let (work, handlers) =
                (random.u64(1..500), pairs.iter().map(handler).collect::<Vec<_>>());
            assert_eq!(
                response_time(Cycles(work), &handlers, Cycles(1000)),
                simulate(work, &pairs, 1000)
            );
        }
    }
}
