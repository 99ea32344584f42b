//! Beam search over the iterations of a sequence, from snapshots at their boundaries.
//!
//! Each sequence of the beam is extended by a few stimuli that the automaton admits, and the most
//! promising extensions go on. A trial runs one iteration, so a pass takes time linear in the length.
//! A stimulus that takes some edge more often than any before joins a library, which later trials draw
//! on. Part of the beam steers towards [`Landmark`]s. Each pass is wider than the last, for as long as passes find something new.

use super::legal::Admitter;
use super::mutator::{Mutator, Pool};
use super::repair::{Refusal, Repairer};
use super::{Counts, FIRST_LIMIT, LAST_LIMIT, Loads, MOST_KEPT};
use crate::bound::{Asker, Budget};
use crate::environment::ValueType;
use crate::isa::Size;
use crate::machine::Machine;
use crate::problem::{Cell, Input, Place, Problem, Span, Stimulus, joined};
use crate::replay::{Candidate, End, Position, Replayer, Saved};
use crate::search::incumbent::{Incumbent, Submitter};
use crate::timing::Cycles;
use crate::value::Words;
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::time::Instant;

/// The first pass makes about this many trials in all, and at least these for each iteration.
const FIRST_TRIALS: usize = 128;
const FEWEST_TRIALS: usize = 2;
/// A beam has room for a branch that nears the landmarks from this many trials on.
const STEERING_TRIALS: usize = 9;
const WIDEST: usize = 32;
/// The search ends after so many passes in a row that find nothing new.
const IDLE_PASSES: u32 = 2;
/// A longer sequence would not leave the time for a second trial of each iteration.
const LONGEST: usize = 1 << 16;
/// The share of its time that a pass is planned to take at most.
const MOST_PLANNED: f64 = 0.8;

/// A value that a variable in memory has in an expensive iteration.
pub struct Landmark {
    place: Place,
    of: ValueType,
    value: f64,
    /// From where start-up leaves it.
    distance: f64,
}

impl Landmark {
    pub fn new(input: &Input, value: u64) -> Self {
        let of = input.value_type();
        let [value, usual] = [value, input.default].map(|raw| of.number(raw).approximately());
        Self { place: input.place, of, value, distance: (value - usual).abs() }
    }

    /// The share of the way that is left.
    fn remaining(&self, machine: &Machine) -> f64 {
        let word = |_: &mut Words, cell| {
            if let Cell::Memory(word) = cell {
                machine.peek(word, Size::Word).unwrap_or(0)
            } else {
                0
            }
        };
        let now = self.of.number(joined(self.place.gather(&mut Words, word))).approximately();
        // Of a number that is none, this gives the other.
        ((now - self.value).abs() / self.distance).min(2.0)
    }
}

/// A sequence so far, and the machine after it.
#[derive(Clone)]
struct Branch {
    /// Its last entry of `Beam::history`.
    last: Option<usize>,
    stimulus: Stimulus,
    runner: Saved,
    position: Position,
    total: Cycles,
    latest: Cycles,
    /// A hash of the edges that its last iteration took.
    path: u64,
    /// How far its state is from the landmarks.
    remaining: f64,
}

struct Beam<'a> {
    problem: &'a Problem,
    span: Span,
    landmarks: &'a [Landmark],
    incumbent: &'a Incumbent<'a>,
    submitter: Submitter<'a>,
    asker: Asker<'a>,
    admitter: Admitter,
    repairer: Repairer,
    pool: Pool,
    rng: Rng,
    counts: Counts,
    most_counts: Vec<u32>,
    library: Vec<Stimulus>,
    /// How often the library has grown.
    discoveries: u64,
    /// Each stimulus that a branch has taken, after the entry with this index.
    history: Vec<(Option<usize>, Stimulus)>,
}

/// Improves on the incumbent's leader.
pub fn search_sequences(
    problem: &Problem,
    span: Span,
    landmarks: &[Landmark],
    incumbent: &Incumbent,
    budget: &Budget,
) {
    if !budget.heuristics.methods.fuzz || span.iterations > LONGEST {
        return;
    }
    let (stop, is_over) = (|| budget.is_spent(), || incumbent.budget.is_spent());
    let mut beam = Beam {
        problem,
        span,
        landmarks,
        incumbent,
        submitter: Submitter::new(Replayer::new(problem, span, &is_over)),
        asker: Asker::new(&stop, budget),
        admitter: Admitter::default(),
        repairer: Repairer::default(),
        pool: Pool::new(problem),
        rng: Rng::with_seed(budget.seed),
        counts: Counts::new(),
        most_counts: Counts::new().counts,
        library: Vec::new(),
        discoveries: 0,
        history: Vec::new(),
    };
    beam.submitter.catch_up(incumbent);
    let (mut trials, mut idle) = ((FIRST_TRIALS / span.iterations).max(FEWEST_TRIALS), 0);
    trials = trials.max(if landmarks.is_empty() { 0 } else { STEERING_TRIALS });
    while idle < IDLE_PASSES && !stop() && !incumbent.is_settled() {
        let (began, before) = (Instant::now(), (incumbent.best(), beam.discoveries));
        beam.pass(trials);
        idle = if before == (incumbent.best(), beam.discoveries) { idle + 1 } else { 0 };
        let room = budget
            .remaining()
            .map_or(f64::MAX, |left| MOST_PLANNED * left.div_duration_f64(began.elapsed()));
        trials = (trials as f64 * room.min(3.0)) as usize;
        if trials < FEWEST_TRIALS {
            break;
        }
    }
}

impl Beam<'_> {
    /// Makes so many trials for each iteration, and enters the best sequence that comes of them.
    fn pass(&mut self, trials: usize) {
        let (problem, length) = (self.problem, self.span.iterations);
        let leader = self.incumbent.books().leader.as_ref().map(|(leader, _)| leader.clone());
        let Some(leader) = leader else { return };
        self.history.clear();
        let runner = &mut self.submitter.replayer.runner;
        runner.reset();
        let mut branches = vec![Branch {
            last: None,
            stimulus: leader.stimuli[0].clone(),
            runner: runner.save(),
            position: Position::new(problem, &leader.before, false),
            total: Cycles(0),
            latest: Cycles(0),
            path: 0,
            remaining: 0.0,
        }];
        let width = trials.isqrt().div_ceil(2).min(WIDEST);
        for (index, usual) in leader.stimuli.iter().enumerate() {
            let (left, mut next) = (length - index - 1, Vec::<Branch>::new());
            // Each branch first goes on as the leader does. Late, nothing else is tried.
            for trial in 0..trials.max(branches.len()) {
                if self.asker.should_stop() && !next.is_empty() || self.incumbent.budget.is_spent()
                {
                    break;
                }
                let branch = &branches[trial % branches.len()];
                let stimulus = match trial < branches.len() {
                    true => usual.clone(),
                    false => self.variant([usual, &branch.stimulus], &next, index == 0),
                };
                next.extend(self.extend(branch, stimulus, left));
                if next.len() > 4 * WIDEST {
                    next = promising(next, 2 * WIDEST, left);
                }
            }
            branches = promising(next, width, left);
            if branches.is_empty() {
                return;
            }
            for branch in &mut branches {
                self.history
                    .push((branch.last.replace(self.history.len()), branch.stimulus.clone()));
            }
        }
        let backwards = std::iter::successors(branches[0].last, |&entry| self.history[entry].0);
        let mut stimuli: Vec<_> = backwards.map(|entry| self.history[entry].1.clone()).collect();
        stimuli.reverse();
        self.submitter.replayer.runner.set_limit(LAST_LIMIT);
        self.submitter.enter(self.incumbent, &mut Candidate { stimuli, ..leader }, &mut ());
    }

    /// A change of one of these, of a stimulus from the library, or of one that was just tried.
    fn variant(&mut self, own: [&Stimulus; 2], tried: &[Branch], is_first: bool) -> Stimulus {
        let (problem, rng) = (self.problem, &mut self.rng);
        let drawn = (0..4).filter_map(|_| rng.choice(tried)).max_by_key(|it| it.latest);
        let (kept, mate) = (rng.choice(&self.library), rng.choice(&self.library).unwrap_or(own[0]));
        let choices = [Some(own[0]), Some(own[1]), kept, kept, drawn.map(|it| &it.stimulus)];
        let from = choices[rng.usize(..choices.len())].unwrap_or(own[0]);
        let [mut changed, mate] =
            [from, mate].map(|it| Candidate { stimuli: vec![it.clone()], ..Candidate::default() });
        if rng.bool() {
            changed.stimuli[0] = from.playable(problem);
        }
        let changes = rng.u32(..).trailing_ones().min(6) + u32::from(rng.u8(..4) > 0);
        let mut mutator =
            Mutator { problem, runner: &self.submitter.replayer.runner, pool: &self.pool, rng };
        (0..changes).for_each(|_| _ = mutator.change(&mut changed, &mate));
        let mut stimulus = changed.stimuli.swap_remove(0);
        if !is_first && stimulus.values.keys().any(|&id| !problem.input(id).each_iteration) {
            stimulus.values.retain(|&id, _| problem.input(id).each_iteration);
        }
        stimulus
    }

    /// `branch` after one more iteration, with the admitted stimulus that is nearest to this one.
    fn extend(&mut self, branch: &Branch, mut stimulus: Stimulus, left: usize) -> Option<Branch> {
        let (problem, mut position) = (self.problem, branch.position.clone());
        if position.states.iter().all(|it| it.0 != stimulus.state) {
            stimulus.state = self.rng.choice(&position.states)?.0;
        }
        if !position.admit(problem, &stimulus) {
            let mut refusal = Refusal { problem, position: &position, stimulus: &mut stimulus };
            self.repairer.repair(&mut refusal, &mut self.rng, Some(&mut self.asker));
            self.admitter
                .admit(problem, &mut position, &mut stimulus, left > 0, &mut self.asker)
                .then_some(())?;
        }
        let runner = &mut self.submitter.replayer.runner;
        runner.restore(&branch.runner);
        runner.set_limit((4 * branch.latest.0).clamp(4 * FIRST_LIMIT, LAST_LIMIT));
        self.counts.previous = 0;
        let iteration = runner.iterate(&stimulus, &mut self.counts);
        let is_complete = iteration.end == End::Completed;
        let (path, is_new) =
            (self.counts.path(), self.counts.drain_into(&mut self.most_counts, is_complete));
        position.advance(problem, &stimulus, &iteration.outputs);
        (is_complete && (left == 0 || !position.states.is_empty())).then_some(())?;
        stimulus.reads = runner.reads().map(|(port, values)| (port, values.to_vec())).collect();
        let remaining = self.landmarks.iter().map(|it| it.remaining(runner.machine())).sum();
        let (saved, latest) = (runner.save(), iteration.cycles);
        if is_new {
            runner.restore(&branch.runner);
            runner.iterate(&stimulus, &mut Loads::new(problem, &mut self.pool));
            if self.library.len() >= MOST_KEPT {
                self.library.swap_remove(self.rng.usize(..MOST_KEPT));
            }
            self.library.push(stimulus.clone());
            self.discoveries += 1;
        }
        // A window's figure is approached by a sum that forgets.
        let forgotten = if self.span.window < self.span.iterations {
            branch.total.0 / (self.span.window as u64 + 1)
        } else {
            0
        };
        let total = Cycles(branch.total.0 - forgotten) + latest;
        Some(Branch {
            last: branch.last,
            stimulus,
            runner: saved,
            position,
            total,
            latest,
            path,
            remaining,
        })
    }
}

/// In turn: the most expensive so far, the nearest to the landmarks, and the most expensive if each went
/// on as it last did. Of those that are alike, only the first is kept while there are others.
fn promising(all: Vec<Branch>, most: usize, left: usize) -> Vec<Branch> {
    let ranked = |ahead: usize, nearness: f64| {
        let mut order: Vec<usize> = (0..all.len()).collect();
        let key = |one: &Branch| {
            ((nearness * one.remaining).to_bits(), Reverse(one.total + one.latest * ahead as u64))
        };
        order.sort_by_key(|&index| key(&all[index]));
        order
    };
    let orders = [ranked(0, 0.0), ranked(left, 1.0), ranked(left, 0.0)];
    let in_turn = (0..all.len()).flat_map(|rank| orders.each_ref().map(|order| order[rank]));
    let mut seen = FxHashSet::default();
    let unlike: Vec<usize> = in_turn
        .clone()
        .filter(|&index| seen.insert((all[index].path, all[index].remaining.to_bits())))
        .collect();
    let mut all: Vec<_> = all.into_iter().map(Some).collect();
    unlike.into_iter().chain(in_turn).filter_map(|index| all[index].take()).take(most).collect()
}
