//! Random testing: each run draws all its inputs afresh, with no feedback from the runs before.
//!
//! Values lean towards small numbers and the corners of their types. No handler preempts.

use super::hunt::Hunt;
use super::probe::Source;
use super::tester::Tester;
use crate::environment::ValueType;
use crate::scenario::{Scenario, Stimulus, low_mask};
use crate::search::asker::{Effort, Stop};
use crate::search::climb::mutate::{Reading, mutated};
use crate::search::judge::Candidate;
use fastrand::Rng;

const INSTRUCTIONS_PER_EFFORT: u64 = 80_000;
const RUN_OVERHEAD: u64 = 500;
/// Every other run may be this long, every fourth twice that, and so on.
const SHORTEST_LIMIT: u64 = 1 << 15;
const MOST_DOUBLINGS: u32 = 11;
/// Of more inputs than this, each run draws about so many.
const MOST_DRAWN: usize = 256;

/// The values of one run.
#[derive(Clone)]
pub struct Draws {
    rng: Rng,
    /// How many values in eight are small, and how many bits those have.
    small: (u8, u8),
}

impl Draws {
    pub fn value(&mut self, of: &ValueType) -> u64 {
        let (rng, (share, bits)) = (&mut self.rng, self.small);
        if rng.u8(..8) < share && !of.is_real() {
            return rng.u64(..=low_mask(bits.min(of.bits)));
        }
        let (any, reading) =
            (rng.u64(..), if of.is_real() { Reading::Float } else { Reading::Integer });
        mutated(rng, any, of.bits, reading, &[])
    }
}

pub struct Dice {
    rng: Rng,
    runs: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), runs: 0 }
    }

    pub fn test(&mut self, hunt: &Hunt, scenario: &Scenario, effort: Effort, stop: Stop) {
        let (mut tester, mut spent) = (Tester::new(hunt, scenario, stop), 0);
        while spent / INSTRUCTIONS_PER_EFFORT < effort && !stop() {
            self.runs += 1;
            let small = ([0, 0, 4, 7, 8][self.rng.usize(..5)], self.rng.u8(1..=8));
            let mut draws = Draws { rng: self.rng.fork(), small };
            let stimuli = self.stimuli(scenario, hunt.request.iterations, &mut draws);
            let overhead = RUN_OVERHEAD * stimuli.len() as u64;
            tester.set_limit(SHORTEST_LIMIT << self.runs.trailing_zeros().min(MOST_DOUBLINGS));
            tester.test(Candidate::new(scenario, stimuli, false), Source::Random(draws));
            spent += overhead + tester.instructions();
        }
    }

    /// A walk along the automaton's edges, whether or not they hold: the run will tell.
    fn stimuli(&mut self, scenario: &Scenario, count: u32, draws: &mut Draws) -> Vec<Stimulus> {
        let (automaton, rng) = (&scenario.automaton, &mut self.rng);
        let mut state = rng.choice(&automaton.initial).copied().unwrap_or_default();
        let stimulus = |index| {
            let mut stimulus = Stimulus { state, ..Stimulus::default() };
            for (id, input) in scenario.ids().zip(&scenario.inputs) {
                let is_chosen = !input.each_read && (index == 0 || input.each_iteration);
                if is_chosen && rng.usize(..scenario.inputs.len()) < MOST_DRAWN {
                    let (allowed, drawn) = (&input.allowed, draws.value(&input.value_type()));
                    let other = || allowed.nth(drawn % allowed.count());
                    stimulus
                        .values
                        .insert(id, if allowed.contains(drawn) { drawn } else { other() });
                }
            }
            let next: Vec<_> = automaton.edges(state).map(|(_, to)| to).collect();
            state = rng.choice(next).unwrap_or(state);
            stimulus
        };
        (0..count).map(stimulus).collect()
    }
}
