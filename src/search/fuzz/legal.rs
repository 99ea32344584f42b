//! Sequences that the environment allows, made by running the loop.
//!
//! Each iteration gets the inputs of the last if its `assume` holds of them, and otherwise the
//! nearest that the solver finds. At a dead end, or an iteration that does not complete, the walk
//! goes back, changes something, and plans further ahead; the more often, the further. One that hangs
//! is first run again with polls that get changing answers.

use super::mutator::{Mutator, Pool};
use super::plan::{Request, Step, plan};
use super::{FIRST_LIMIT, INSTRUCTIONS_PER_EFFORT, LAST_LIMIT, Loads, RUN_OVERHEAD};
use crate::bound::{Asker, Budget, Effort};
use crate::problem::{Port, Problem, Span, Stimulus, allowed_at};
use crate::replay::{
    Before, Candidate, End, Iteration, Observer, Position, Replayer, Runner, Saved,
};
use crate::search::incumbent::{Incumbent, Submitter};
use fastrand::Rng;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The most iterations that are planned at once, as a power of two.
const FURTHEST_PLAN: u32 = 8;
const MOST_REMEMBERED: usize = 4096;
const MOST_AVOIDED: usize = 16;
/// Of an iteration that did not complete, so many reads of each port are kept to be changed.
const MOST_READS: usize = 256;

/// Makes stimuli ones that the automaton admits.
#[derive(Clone, Default)]
pub struct Admitter {
    /// What did so before, by all that an `assume` sees but the inputs.
    known: FxHashMap<Position, Step>,
}

impl Admitter {
    /// Admits `stimulus` as it is, or as was done at this position before.
    fn recall(&self, problem: &Problem, position: &mut Position, stimulus: &mut Stimulus) -> bool {
        position.admit(problem, stimulus)
            || self.known.get(&essence(problem, position)).is_some_and(|step| {
                let mut changed = stimulus.clone();
                let is_admitted = follow(problem, step, position, &mut changed);
                if is_admitted {
                    *stimulus = changed;
                }
                is_admitted
            })
    }

    fn remember(&mut self, problem: &Problem, position: &Position, step: &Step) {
        if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        self.known.insert(essence(problem, position), step.clone());
    }

    /// Changes what it must of `stimulus`, and returns whether it is then admitted.
    pub fn admit(
        &mut self,
        problem: &Problem,
        position: &mut Position,
        stimulus: &mut Stimulus,
        goes_on: bool,
        asker: &mut Asker,
    ) -> bool {
        if self.recall(problem, position, stimulus) {
            return true;
        }
        let wish = (stimulus.state, &declared_values(problem, stimulus)[..]);
        let request =
            Request { problem, position, wish, avoided: &[], steps: 1, goes_on, is_first: false };
        let Some(plan) = plan(&request, asker) else { return false };
        self.remember(problem, position, &plan.steps[0]);
        follow(problem, &plan.steps[0], position, stimulus)
    }

    /// Changes what it must of each iteration in turn, with no going back. Returns whether all of
    /// them then ran, and the instructions that that took.
    pub fn repair(
        &mut self,
        problem: &Problem,
        runner: &mut Runner,
        mut position: Position,
        stimuli: &mut [Stimulus],
        asker: &mut Asker,
    ) -> (bool, u64) {
        let (count, mut instructions) = (stimuli.len(), 0);
        runner.reset();
        let is_whole = stimuli.iter_mut().zip(1..).all(|(stimulus, number)| {
            if !self.admit(problem, &mut position, stimulus, number < count, asker) {
                return false;
            }
            let iteration = runner.iterate(stimulus, &mut ());
            instructions += iteration.instructions + RUN_OVERHEAD;
            position.advance(problem, stimulus, &iteration.outputs);
            iteration.end == End::Completed && !asker.should_stop()
        });
        (is_whole, instructions)
    }
}

/// A position without the previous values that no expression uses.
fn essence(problem: &Problem, position: &Position) -> Position {
    let (automaton, mut essence) = (&problem.automaton, position.clone());
    let inputs = essence.previous_inputs.iter_mut().zip(&automaton.inputs);
    let all = inputs.chain(essence.previous_outputs.iter_mut().zip(&automaton.outputs));
    all.filter(|(_, tracked)| !tracked.is_previous_used).for_each(|(value, _)| *value = [0; 2]);
    essence
}

fn declared_values(problem: &Problem, stimulus: &Stimulus) -> Vec<u64> {
    problem.declared.iter().map(|&id| problem.value(id, stimulus)).collect()
}

/// Gives `stimulus` the step's choices, and returns whether it is then admitted.
fn follow(
    problem: &Problem,
    step: &Step,
    position: &mut Position,
    stimulus: &mut Stimulus,
) -> bool {
    stimulus.state = step.state;
    for &(slot, value) in &step.inputs {
        let id = problem.declared[slot];
        stimulus.values.insert(id, problem.input(id).allowed.nearest(value));
    }
    position.admit(problem, stimulus)
}

/// Answers at random once the stimulus has nothing new for a port.
struct Responder<'a> {
    problem: &'a Problem,
    stimulus: &'a Stimulus,
    rng: &'a mut Rng,
    /// For each port, the reads until then.
    left: FxHashMap<Port, usize>,
}

impl Observer for Responder<'_> {
    const WATCHES_MEMORY: bool = false;

    fn answer(&mut self, port: Port) -> Option<u32> {
        let left = self.left.entry(port).or_insert_with(|| {
            let listed = self.stimulus.reads.get(&port).map_or(&[][..], Vec::as_slice);
            listed.iter().rposition(|value| Some(value) != listed.last()).map_or(1, |at| at + 2)
        });
        let is_spent = std::mem::replace(left, left.saturating_sub(1)) == 0;
        is_spent.then(|| match allowed_at(self.problem, port) {
            Some(allowed) => allowed.nth(self.rng.u64(..allowed.count())) as u32,
            None => [0, u32::MAX, self.rng.u32(..), self.rng.u32(..)][self.rng.usize(..4)],
        })
    }
}

/// Whether it may have been polling: for ever, for too long, or for longer than is allowed.
fn hangs(end: &End) -> bool {
    match end {
        End::NotReached(end) => hangs(end),
        _ => matches!(end, End::Endless { .. } | End::TooLong { .. } | End::Forbidden(_)),
    }
}

struct Checkpoint {
    iterations: usize,
    runner: Saved,
    position: Position,
}

struct Walk<'a> {
    problem: &'a Problem,
    length: usize,
    submitter: Submitter<'a>,
    asker: Asker<'a>,
    admitter: Admitter,
    pool: Pool,
    rng: Rng,
    found: Candidate,
    position: Position,
    /// What the next iteration gets if the automaton admits it.
    wish: Stimulus,
    planned: VecDeque<Step>,
    /// The declared inputs of iterations that did not complete, the latest first.
    avoided: Vec<Vec<u64>>,
    /// The first, and the others ever further apart the further back they lie.
    checkpoints: Vec<Checkpoint>,
    /// Going back and planning ahead reach two to this power.
    trouble: u32,
    limit: u64,
    instructions: u64,
}

/// Enters a legal sequence in the incumbent, unless `patience` is spent on getting no further.
pub fn enter_legal_sequence(
    problem: &Problem,
    span: Span,
    incumbent: &Incumbent,
    budget: &Budget,
    patience: Effort,
) {
    let stop = || budget.is_spent();
    let mut submitter = Submitter::new(Replayer::new(problem, span, &stop));
    submitter.catch_up(incumbent);
    let state = problem.automaton.initial.first().copied().unwrap_or_default();
    let wish = Stimulus { state, ..Stimulus::default() };
    let before = Candidate::new(problem, vec![wish.clone()], false).before;
    let mut walk = Walk {
        problem,
        length: span.iterations,
        submitter,
        asker: Asker::new(&stop, budget),
        admitter: Admitter::default(),
        pool: Pool::new(problem),
        rng: Rng::with_seed(budget.seed ^ patience),
        position: Position::new(problem, &before, false),
        found: Candidate { stimuli: Vec::new(), before },
        wish,
        planned: VecDeque::new(),
        avoided: Vec::new(),
        checkpoints: Vec::new(),
        trouble: 0,
        limit: FIRST_LIMIT,
        instructions: 0,
    };
    if walk.finish(patience) {
        walk.submitter.enter(incumbent, &mut walk.found, &mut ());
    }
}

impl Walk<'_> {
    fn spent(&self) -> Effort {
        self.asker.spent() + self.instructions / INSTRUCTIONS_PER_EFFORT
    }

    fn finish(&mut self, patience: Effort) -> bool {
        let (mut furthest, mut spent_then, mut calm) = (0, 0, 0u64);
        while self.found.stimuli.len() < self.length {
            // Going over the same ground again may always cost a few times what it did at first.
            if self.asker.should_stop() || self.spent() > patience + 4 * spent_then {
                return false;
            }
            if !self.advance() {
                self.retreat();
                calm = 0;
            } else if self.found.stimuli.len() > furthest {
                (furthest, spent_then, calm) = (furthest + 1, self.spent(), calm + 1);
                if calm > 1 << self.trouble {
                    (self.trouble, calm) = (self.trouble.saturating_sub(1), 0);
                }
            }
        }
        true
    }

    /// Adds an iteration, and returns whether the sequence can go on from it.
    fn advance(&mut self) -> bool {
        let (problem, done) = (self.problem, self.found.stimuli.len());
        self.checkpoints.retain(|kept| {
            let at = kept.iterations;
            at < done && (at == 0 || done - at < 4 << at.trailing_zeros())
        });
        let (runner, position) = (self.submitter.replayer.runner.save(), self.position.clone());
        self.checkpoints.push(Checkpoint { iterations: done, runner, position });
        self.instructions += 10 * RUN_OVERHEAD;
        if !self.admit() {
            return false;
        }
        let iteration = self.run();
        if iteration.end != End::Completed {
            let values = declared_values(problem, &self.wish);
            self.avoided.retain(|known| *known != values);
            self.avoided.insert(0, values);
            self.avoided.truncate(MOST_AVOIDED);
        }
        self.found.stimuli.push(self.wish.clone());
        self.position.advance(problem, &self.wish, &iteration.outputs);
        let may_go_on = done + 1 == self.length || !self.position.states.is_empty();
        iteration.end == End::Completed && may_go_on
    }

    /// Runs the wish from the last checkpoint. It gains the reads that are worth changing or keeping.
    fn run(&mut self) -> Iteration {
        let Self { problem, wish, rng, .. } = self;
        let runner = &mut self.submitter.replayer.runner;
        runner.set_limit(self.limit);
        let iteration = match self.trouble {
            0 => runner.iterate(wish, &mut ()),
            _ => runner.iterate(wish, &mut Loads::new(problem, &mut self.pool)),
        };
        self.instructions += iteration.instructions + iteration.waiting.0;
        let is_complete = iteration.end == End::Completed;
        let mut read = wish.reads.clone();
        if self.trouble > 0 || !is_complete {
            let reads = runner.reads().filter(|(_, it)| it.len() <= MOST_READS || !is_complete);
            for (port, values) in reads {
                read.entry(port).or_insert_with(|| values[..values.len().min(MOST_READS)].to_vec());
            }
        }
        if let Some(last) = self.checkpoints.last().filter(|_| hangs(&iteration.end)) {
            runner.restore(&last.runner);
            let left = FxHashMap::default();
            let again = runner.iterate(wish, &mut Responder { problem, stimulus: wish, rng, left });
            self.instructions += again.instructions + again.waiting.0;
            if again.end == End::Completed {
                wish.reads.extend(runner.reads().map(|(port, values)| (port, values.to_vec())));
                return again;
            }
        }
        wish.reads = read;
        let end = if let End::NotReached(end) = &iteration.end { end } else { &iteration.end };
        if matches!(end, End::TooLong { .. }) {
            self.instructions += self.limit;
            self.limit = (2 * self.limit).min(8 * LAST_LIMIT);
        }
        iteration
    }

    /// Makes the wish one that the automaton admits.
    fn admit(&mut self) -> bool {
        let Self { problem, position, wish, admitter, .. } = self;
        if let Some(step) = self.planned.pop_front()
            && follow(problem, &step, position, wish)
        {
            return true;
        }
        self.planned.clear();
        if self.trouble == 0 && admitter.recall(problem, position, wish) {
            return true;
        }
        let left = self.length - self.found.stimuli.len();
        let steps = left.min(1 << self.trouble.min(FURTHEST_PLAN));
        let (goes_on, is_first) = (steps < left, left == self.length);
        let values = declared_values(problem, wish);
        let request = Request {
            problem,
            position,
            wish: (wish.state, &values),
            avoided: &self.avoided,
            steps,
            goes_on,
            is_first,
        };
        let Some(plan) = plan(&request, &mut self.asker) else {
            return admitter.recall(problem, position, wish);
        };
        if is_first {
            self.found.before =
                Before { variables: self.found.before.variables.clone(), ..plan.before };
            *position = Position::new(problem, &self.found.before, false);
        }
        admitter.remember(problem, position, &plan.steps[0]);
        self.planned = plan.steps.into();
        self.planned.pop_front().is_some_and(|step| follow(problem, &step, position, wish))
    }

    /// Goes back some iterations, and changes the one that it comes to.
    fn retreat(&mut self) {
        self.trouble = (self.trouble + 1).min(self.length.ilog2() + 2);
        let reach = 1 << self.rng.u32(..self.trouble);
        let last = self.checkpoints.last().map_or(0, |last| last.iterations);
        self.checkpoints.retain(|kept| kept.iterations <= (last + 1).saturating_sub(reach));
        let Some(Checkpoint { iterations, runner, position }) = self.checkpoints.pop() else {
            return;
        };
        let stimuli = &mut self.found.stimuli;
        let mut again = Candidate::default();
        again.stimuli.push(stimuli.get(iterations).unwrap_or(&self.wish).clone());
        stimuli.truncate(iterations);
        let (mate, changes) = (again.clone(), 1 + self.rng.u32(..).trailing_ones().min(6));
        let mut mutator = Mutator {
            problem: self.problem,
            runner: &self.submitter.replayer.runner,
            pool: &self.pool,
            rng: &mut self.rng,
        };
        (0..changes).for_each(|_| _ = mutator.change(&mut again, &mate));
        self.submitter.replayer.runner.restore(&runner);
        (self.wish, self.position) = (again.stimuli.swap_remove(0), position);
        self.planned.clear();
        if iterations == 0 {
            (self.found.before.inputs, self.found.before.outputs) =
                (self.position.previous_inputs.clone(), self.position.previous_outputs.clone());
        }
    }
}
