//! Makes a changed input one that the environment allows again, by solving for a few of its parts.
//!
//! A change to a frame spoils its checksum, so without this no other frame would ever be tried.

use crate::environment::Valuation;
use crate::scenario::{Scenario, Stimulus, constant, joined};
use crate::search::asker::{Asker, Effort};
use crate::search::judge::Position;
use crate::solver::Answer;
use crate::value::{Domain, Evaluator, Range, Term, Terms};
use fastrand::Rng;
use std::ops;

const ALLOWANCE: Effort = 50;
/// The most inputs that are solved for.
const WIDEST: usize = 4;

/// The declared inputs that were last solved for with success.
#[derive(Clone, Default)]
pub struct Mender(ops::Range<usize>);

impl Mender {
    /// Changes `stimulus` so that `position` admits it. Returns whether it could.
    pub fn mend(
        &mut self,
        scenario: &Scenario,
        (position, stimulus): (&Position, &mut Stimulus),
        rng: &mut Rng,
        asker: &mut Asker,
    ) -> bool {
        let mut states = position.states.iter();
        let Some((state, variables)) = states.find(|(state, _)| *state == stimulus.state) else {
            return false;
        };
        let (free, mut terms) = (self.pick(scenario.declared.len(), rng), Terms::new());
        let (mut inputs, mut facts) = (Vec::new(), Vec::new());
        for (slot, &id) in scenario.declared.iter().enumerate() {
            inputs.push(if free.contains(&slot) {
                let value = [0, 1].map(|_| terms.variable(Range::FULL));
                facts.push(scenario.input(id).allowed.holds(&mut terms, value));
                value
            } else {
                constant(&mut terms, scenario.value(id, stimulus))
            });
        }
        let [previous_inputs, outputs, variables] =
            [&position.previous_inputs, &position.previous_outputs, variables].map(|values| {
                values.iter().map(|pair| pair.map(|word| terms.word(word))).collect::<Vec<_>>()
            });
        let values = Valuation {
            inputs: &inputs,
            outputs: &outputs,
            previous_inputs: &previous_inputs,
            previous_outputs: &outputs,
            variables: &variables,
        };
        facts.push(scenario.automaton.admits(&mut terms, *state, &values));
        let Answer::Sat(model) = asker.possible(&terms, &facts, Term::FIRST, ALLOWANCE) else {
            return false;
        };
        let mut solved = Evaluator::new(&terms, &model);
        for slot in free.clone() {
            let (id, value) =
                (scenario.declared[slot], inputs[slot].map(|half| solved.value(half)));
            stimulus.values.insert(id, scenario.input(id).allowed.nearest(joined(value)));
        }
        self.0 = free;
        true
    }

    /// Mostly those that served last, and else a few in a row: a check tends to come at the end.
    fn pick(&self, count: usize, rng: &mut Rng) -> ops::Range<usize> {
        if !self.0.is_empty() && rng.u8(..4) > 0 {
            return self.0.clone();
        }
        let end = if rng.bool() { count } else { rng.usize(..=count) };
        end.saturating_sub(rng.usize(1..=WIDEST))..end
    }
}
