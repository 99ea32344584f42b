//! `stress`: the worst sequence of iterations through the environment.

use super::{Objective, WorstCase};
use crate::scenario::{Scenario, Stimulus};
use crate::search::Budget;

/// `seeds` are sequences to start from.
pub fn stress(
    _scenario: &mut Scenario,
    _iterations: usize,
    _objective: Objective,
    _seeds: &[Vec<Stimulus>],
    _budget: &Budget,
) -> WorstCase {
    todo!()
}
