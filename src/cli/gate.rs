//! The deadline of `wcet` and `stress`, and the exit code that follows from it.

use super::Exit;
use super::error::CommandError;
use super::flags::Posed;
use crate::analysis::{Deadline, Judgement, Verdict, declared_deadline};
use crate::environment::Time;
use crate::search::{Budget, Outcome};

/// The share of the time for bounding the handlers that can preempt the entry.
const HANDLERS_SHARE: f64 = 0.3;

/// The flag's deadline, or else the environment's for this entry if `is_per_iteration`.
pub(super) fn deadline(
    posed: &Posed,
    flag: Option<Time>,
    is_per_iteration: bool,
    budget: &Budget,
) -> miette::Result<Option<Deadline>> {
    let declared = declared_deadline(&posed.scenario)?.filter(|_| is_per_iteration);
    let Some(time) = flag.or(declared) else { return Ok(None) };
    let limit = time.floor(posed.scenario.clock_hz).ok_or(CommandError::NoClock(time))?;
    let budget = budget.share(HANDLERS_SHARE).quietly();
    Ok(Some(Deadline::new(&posed.scenario, &posed.options, limit, &budget)?))
}

pub(super) fn exit(outcome: &Outcome, judgement: Option<&Judgement>) -> Exit {
    match judgement.map(|judgement| judgement.verdict) {
        Some(Verdict::Broken) => Exit::Broken,
        Some(Verdict::Met) | None if outcome.witness.is_some() => Exit::Answered,
        _ => Exit::Undecided,
    }
}
