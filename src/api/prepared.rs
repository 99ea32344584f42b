//! A question with its files loaded, its firmware booted and its environment checked.

use crate::bound::{Budget, Until};
use crate::problem::{Options, Problem, ProblemError};
use crate::replay::{End, build_problem, build_problem_after};
use std::path::Path;

use super::{Loaded, Refusal};
use crate::analysis::audit::{self, Selection};
use crate::analysis::replay::{Replay, ReplayError, Rule, Violation, replay};
use crate::analysis::schedule::Schedule;
use crate::analysis::{
    CONDITIONAL_SHARE, Deadline, Judgement, Objective, WorstCase, conditional, declared_deadline,
    stress, wcet_or_conditional, with_invariants,
};
use crate::environment::{Environment, Time};
use crate::image::Address;
use crate::report::{self, ReplayReport, Sequence, Subject};

pub(crate) const MOST_ITERATIONS: usize = 1_000_000;
/// The environment's own checks may take this share of the time that is left.
const CHECKING_SHARE: f64 = 0.1;
/// The share of the time for bounding the handlers that can preempt the entry.
const HANDLERS_SHARE: f64 = 0.3;
/// The share of what a search with no bound has left, for proving invariants.
const INVARIANTS_SHARE: f64 = 0.3;
/// The share of a schedule's time for start-up and the facts.
const BOOT_SHARE: f64 = 0.5;

pub(crate) struct Prepared {
    pub problem: Problem,
    pub options: Options,
    /// Choices made for the user and doubts about the environment, for the report.
    pub remarks: Vec<String>,
}

/// The environment of a file, or of none, with each `NAME=LOW..HIGH` added.
pub(crate) fn environment(file: Option<&Path>, inputs: &[String]) -> Result<Environment, Refusal> {
    let mut environment = file.map(Environment::load).transpose()?.unwrap_or_default();
    inputs.iter().try_for_each(|input| environment.add_input_flag(input))?;
    Ok(environment)
}

pub(crate) fn sequence(iterations: usize, objective: Objective) -> Result<Sequence, Refusal> {
    match objective {
        _ if !(1..=MOST_ITERATIONS).contains(&iterations) => Err(Refusal::Iterations(iterations)),
        Objective::Window(window) if window.get() > iterations => {
            Err(Refusal::LongWindow { window: window.get(), iterations })
        }
        _ => Ok(Sequence { iterations, objective }),
    }
}

/// Bounds the handlers that count against a deadline.
pub(crate) fn deadline(
    problem: &Problem,
    options: &Options,
    time: Time,
    budget: &Budget,
) -> Result<Deadline, Refusal> {
    let limit = time.floor(problem.clock_hz).ok_or(Refusal::NoClock(time))?;
    let deadline = Deadline::new(problem, options, limit, &budget.share(HANDLERS_SHARE).quietly())?;
    Ok(deadline.at_slowest_clock(problem, time))
}

/// Boots the image, and judges all that runs in it.
pub(crate) fn schedule(
    Loaded { image, target, .. }: &Loaded,
    options: Options,
    budget: &Budget,
) -> Result<Schedule, Refusal> {
    let options = Options {
        interrupted: budget.interrupted.clone(),
        deadline: budget.share(BOOT_SHARE).deadline,
        ..options
    };
    let firmware =
        audit::Firmware::boot(image.clone(), target.clone(), &options, Selection::default())?;
    Ok(crate::analysis::schedule::schedule(firmware, budget)?)
}

impl Prepared {
    pub fn new(loaded: Loaded, options: Options, budget: &Budget) -> Result<Self, Refusal> {
        let Loaded { image, target, inferred: mut remarks } = loaded;
        let options = Options {
            interrupted: budget.interrupted.clone(),
            deadline: budget.deadline,
            ..options
        };
        let problem = build_problem(image, target, &options)?;
        let checking = budget.share(CHECKING_SHARE);
        let findings = problem.automaton.check(&problem.environment, &|| checking.is_spent())?;
        remarks.extend(report::findings(&problem.environment, &findings));
        Ok(Self { problem, options, remarks })
    }

    /// Runs `search`, and again if invariants may give it a bound. A sequence with none gets a conditional one.
    pub fn search<E: From<ProblemError>>(
        &mut self,
        sequence: Option<Sequence>,
        budget: &Budget,
        search: impl Fn(&mut Self, &Budget) -> Result<WorstCase, E>,
    ) -> Result<WorstCase, E> {
        let hopeful = Budget { until: Until::GapInState, ..budget.reserving(CONDITIONAL_SHARE) };
        let mut found = search(self, &hopeful)?;
        if let Some(options) = with_invariants(
            &self.problem,
            &self.options,
            &found.worst,
            &budget.share(INVARIANTS_SHARE),
        ) {
            (self.problem, self.options) =
                (build_problem_after(&self.problem.startup, &options)?, options);
            found = search(self, &budget.reserving(CONDITIONAL_SHARE))?;
        }
        if let Some(Sequence { iterations, objective }) = sequence {
            let again = |problem: &Problem, budget: &Budget| {
                stress(problem, iterations, objective, &[], budget).worst
            };
            found.conditional = conditional(
                (&self.problem, &self.options),
                (&found.worst, &mut Vec::new()),
                budget,
                again,
            );
        }
        Ok(found)
    }

    /// The worst case of one iteration, and the judgement of `time` or else of the environment's deadline.
    pub fn wcet(
        &mut self,
        time: Option<Time>,
        budget: &Budget,
    ) -> Result<(WorstCase, Option<Judgement>), Refusal> {
        let deadline = self.deadline(time, None, budget)?;
        let search = |this: &mut Self, budget: &Budget| {
            Ok::<_, Refusal>(wcet_or_conditional((&this.problem, &this.options), false, budget))
        };
        let found = self.search(None, budget, search)?;
        let judgement = deadline.map(|it| it.judge(&self.problem, &found.worst));
        Ok((found, judgement))
    }

    /// `time`, or else the environment's deadline if the figure is that of one iteration.
    pub fn deadline(
        &self,
        time: Option<Time>,
        sequence: Option<Sequence>,
        budget: &Budget,
    ) -> Result<Option<Deadline>, Refusal> {
        let is_of_one = sequence.is_none_or(|sequence| sequence.objective == Objective::Peak);
        let time = time.or(declared_deadline(&self.problem)?.filter(|_| is_of_one));
        let deadline =
            time.map(|time| deadline(&self.problem, &self.options, time, budget)).transpose()?;
        Ok(deadline.map(|it| it.over(sequence.map_or(1, Sequence::span))))
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { problem: &self.problem, remarks: &self.remarks, timeout: None }
    }

    /// A row that only breaks the automaton is still a run worth timing, so it is not refused.
    pub fn replay(
        &mut self,
        benchmark: Option<&Path>,
        show: &[(Address, u32)],
        budget: &Budget,
    ) -> Result<Replay, Refusal> {
        let replay = replay(&mut self.problem, benchmark, show, &|| budget.is_spent())?;
        if let Some(file) = benchmark.map(Path::to_owned) {
            if let Some(input) = replay.missing.clone() {
                return Err(ReplayError::MissingColumn { file, input }.into());
            }
            if let Some(Violation { row, rule: Rule::Limits { input, value } }) =
                replay.violation.clone()
            {
                return Err(Refusal::OutOfRange { file, row, input, value });
            }
        }
        match (&replay.end, ReplayReport::new(self.subject(), &replay).ending()) {
            (End::Unsupported { .. }, Some(note)) => Err(Refusal::Unsupported {
                file: self.problem.image.path().to_owned(),
                cause: note.text,
                fix: note.fix.unwrap_or_default(),
            }),
            _ => Ok(replay),
        }
    }
}
