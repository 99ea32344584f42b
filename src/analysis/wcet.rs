//! `wcet`: the worst case of one iteration.

use super::WorstCase;
use crate::scenario::{Scenario, StateMode};
use crate::search::judge::Span;
use crate::search::weighted::Sense;
use crate::search::{Budget, Question, Workers, extreme};

pub(super) fn one_iteration(scenario: &Scenario) -> Span {
    // With the program's state free the iteration may be any of a run, so the automaton's is too.
    Span { iterations: 1, window: 1, from_any_state: scenario.state != StateMode::Boot }
}

/// `scenario` gains the inputs that the search finds to be free.
pub fn wcet(scenario: &mut Scenario, with_best: bool, budget: &Budget) -> WorstCase {
    let span = one_iteration(scenario);
    let question = |sense| Question { span, sense, seeds: &[], workers: Workers::ALL };
    let worst =
        extreme(scenario, question(Sense::Worst), &budget.share(if with_best { 0.7 } else { 1.0 }));
    let best = with_best.then(|| extreme(scenario, question(Sense::Best), &budget.quietly()));
    WorstCase { worst, best }
}
