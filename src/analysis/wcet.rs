//! `wcet`: the worst case of one iteration.

use super::WorstCase;
use crate::scenario::Scenario;
use crate::search::Budget;

/// `scenario` gains the inputs that the search finds to be free.
pub fn wcet(_scenario: &mut Scenario, _with_best: bool, _budget: &Budget) -> WorstCase {
    todo!()
}
