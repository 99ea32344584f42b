//! Existing benchmarks as sequences for `stress` to start from.

use super::replay::{ReplayError, Violation, replay};
use crate::scenario::{InputId, Port, Scenario, Stimulus};
use crate::search::Budget;
use std::path::Path;

/// The file's rows as `iterations` stimuli of `asked`, or else the rule that it breaks. A short file
/// is repeated.
///
/// Reading a file frees whatever it has a column for, so it is read in `twin`, a second copy of the
/// scenario, and what is not free in `asked` is left out.
pub fn seed(
    asked: &Scenario,
    twin: &mut Scenario,
    file: &Path,
    iterations: usize,
    budget: &Budget,
) -> Result<Result<Vec<Stimulus>, Violation>, ReplayError> {
    let replayed = replay(twin, Some(file), &[], &|| budget.is_spent())?;
    if let Some(violation) = replayed.violation {
        return Ok(Err(violation));
    }
    let input = |id: &InputId| asked.inputs.get(id.index());
    let fitted = |(row, mut stimulus): (usize, Stimulus)| {
        stimulus.values.retain(|id, value| {
            input(id)
                .is_some_and(|one| (row == 0 || one.each_iteration) && one.allowed.contains(*value))
        });
        stimulus.reads.retain(|port, _| !matches!(port, Port::Input(id) if input(id).is_none()));
        stimulus
    };
    Ok(Ok(replayed.stimuli.into_iter().cycle().take(iterations).enumerate().map(fitted).collect()))
}
