//! Random testing: each run draws all its inputs afresh, with no feedback from the runs before.
//!
//! Values lean towards small numbers and the corners of their types, and in some runs they get
//! stuck, since a long row of equal values is otherwise never drawn. No handler preempts.

use super::hunt::Hunt;
use super::probe::Source;
use super::tester::Tester;
use crate::bound::{Effort, Stop};
use crate::environment::ValueType;
use crate::problem::{Problem, Reading, Stimulus, low_mask, mutated};
use crate::replay::Candidate;
use fastrand::Rng;

const INSTRUCTIONS_PER_EFFORT: u64 = 80_000;
const RUN_OVERHEAD: u64 = 500;
/// Every other run may be this long, every fourth twice that, and so on.
const SHORTEST_LIMIT: u64 = 1 << 15;
const MOST_DOUBLINGS: u32 = 11;
/// Of more inputs than this, each run draws about so many.
const MOST_DRAWN: usize = 256;
/// One run in so many gets stuck.
const STUCK_RARITY: u8 = 6;

/// The values of one run.
#[derive(Clone)]
pub struct Draws {
    rng: Rng,
    /// How many values in eight are small, and how many bits those have.
    small: (u8, u8),
    /// How many more values are drawn afresh. After that each type repeats one value.
    fresh: u64,
}

impl Draws {
    fn new(rng: &mut Rng) -> Self {
        let small = ([0, 0, 4, 7, 8][rng.usize(..5)], rng.u8(1..=8));
        let early = rng.u64(..64) >> rng.u8(..6);
        let fresh = if rng.u8(..STUCK_RARITY) == 0 { early } else { u64::MAX };
        Self { rng: rng.fork(), small, fresh }
    }

    pub fn value(&mut self, of: &ValueType) -> u64 {
        let mut stuck = self.rng.clone();
        let rng = if self.fresh == 0 { &mut stuck } else { &mut self.rng };
        self.fresh = self.fresh.saturating_sub(1);
        let (share, bits) = self.small;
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
    /// The instructions of the shortest run that has ended by itself. A lower limit is no use.
    shortest: Option<u64>,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), runs: 0, shortest: None }
    }

    pub fn test(&mut self, hunt: &Hunt, problem: &Problem, effort: Effort, stop: Stop) {
        let (mut tester, mut spent) = (Tester::new(hunt, problem, stop), 0);
        while spent / INSTRUCTIONS_PER_EFFORT < effort && !stop() {
            self.runs += 1;
            let mut draws = Draws::new(&mut self.rng);
            let stimuli = self.stimuli(problem, hunt.request.iterations, &mut draws);
            let overhead = RUN_OVERHEAD * stimuli.len() as u64;
            let limit = SHORTEST_LIMIT << self.runs.trailing_zeros().min(MOST_DOUBLINGS);
            let limit = limit.max(4 * self.shortest.unwrap_or(0));
            tester.set_limit(limit);
            tester.test(Candidate::new(problem, stimuli, false), Source::Random(draws));
            // A run's own count leaves its waits out, and those may have used up the limit.
            let length = if tester.was_too_long() { limit } else { tester.instructions() };
            if !tester.was_too_long() {
                self.shortest = Some(self.shortest.map_or(length, |least| least.min(length)));
            }
            spent += overhead + length;
        }
    }

    /// A walk along the automaton's edges, whether or not they hold: the run will tell.
    fn stimuli(&mut self, problem: &Problem, count: u32, draws: &mut Draws) -> Vec<Stimulus> {
        let (automaton, rng) = (&problem.automaton, &mut self.rng);
        let mut state = rng.choice(&automaton.initial).copied().unwrap_or_default();
        let stimulus = |index| {
            let mut stimulus = Stimulus { state, ..Stimulus::default() };
            for (id, input) in problem.inputs() {
                let is_chosen = !input.each_read && (index == 0 || input.each_iteration);
                if is_chosen && rng.usize(..problem.input_count()) < MOST_DRAWN {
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
