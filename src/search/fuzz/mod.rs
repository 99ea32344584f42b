//! Looks for expensive inputs by changing others on the concrete machine.
//!
//! A walker keeps any change that is no cheaper, so it drifts across plateaus. An input that runs
//! some edge more often than any before is kept too, and walks start from those: an expensive path
//! is often made of parts that each turned up in a cheap one.

mod beam;
mod indices;
mod legal;
mod mutator;
mod plan;
mod repair;

pub use beam::{Landmark, search_sequences};
pub use indices::Indices;
pub use legal::enter_legal_sequence;

use super::incumbent::{Incumbent, Submitter};
use crate::bound::{Asker, Effort, NO_PATH, Weight};
use crate::image::Address;
use crate::isa::Size;
use crate::problem::{InputId, Port, Problem, Span, Stimulus};
use crate::replay::{Candidate, End, Observer, Position, Replayed, Replayer};
use fastrand::Rng;
use legal::Admitter;
use mutator::{Choice, Mutator, Pool};
use repair::{Refusal, Repairer};
use rustc_hash::FxHashMap;

const EDGES: usize = 1 << 14;
const MOST_KEPT: usize = 512;
/// A run may be this long at first, and this long at most, in instructions for each iteration.
const FIRST_LIMIT: u64 = 1 << 20;
const LAST_LIMIT: u64 = 1 << 25;
/// What a millisecond buys, in instructions, and what a run and a register's read cost besides.
pub const INSTRUCTIONS_PER_EFFORT: u64 = 80_000;
const RUN_OVERHEAD: u64 = 100;
const READ_OVERHEAD: u64 = 20;
/// Indices stay inside their arrays until nothing has been gained for this long.
const INSIDE_ARRAYS: Effort = 200;
/// After this much, one change in so many is a store of other code in mid-iteration.
const BEFORE_INTERFERING: (Effort, u8) = (500, 8);

/// What a fuzzer has found. It outlives the fuzzer, which lasts for one spell of work.
#[derive(Clone)]
pub struct Corpus {
    rng: Rng,
    pool: Pool,
    kept: Vec<(Candidate, Weight)>,
    most_counts: Vec<u32>,
    /// Candidates still to be run.
    unseen: Vec<Candidate>,
    instructions: u64,
    indices: Indices,
    repairer: Repairer,
    admitter: Admitter,
    /// The part of `instructions` that stands for fixing.
    repairing: u64,
    improved_at: u64,
    limit: u64,
}

impl Corpus {
    pub fn new(problem: &Problem, span: Span, seed: u64, seeds: &[Vec<Stimulus>]) -> Self {
        let idle = problem
            .automaton
            .initial
            .iter()
            .map(|&state| vec![Stimulus { state, ..Stimulus::default() }; span.iterations]);
        let unseen = seeds
            .iter()
            .cloned()
            .chain(idle)
            .map(|stimuli| Candidate::new(problem, stimuli, span.from_any_state));
        let (unseen, most_counts) = (unseen.collect(), vec![0; EDGES]);
        Self {
            rng: Rng::with_seed(seed),
            pool: Pool::new(problem),
            kept: Vec::new(),
            most_counts,
            unseen,
            instructions: 0,
            indices: Indices::default(),
            repairer: Repairer::default(),
            admitter: Admitter::default(),
            repairing: 0,
            improved_at: 0,
            limit: FIRST_LIMIT,
        }
    }

    /// Adds inputs that can affect time, and constants that the code compares with.
    pub fn learn(&mut self, problem: &Problem, inputs: &[InputId], hints: &[u32]) {
        inputs.iter().filter(|&&id| !problem.input(id).each_read).for_each(|&id| self.pool.add(id));
        self.pool.hints = hints.to_vec();
    }

    /// Starts over from what it has, with each index inside its array.
    pub fn prefer(&mut self, indices: &Indices) {
        if self.indices != *indices {
            self.indices = indices.clone();
            self.improved_at = self.instructions;
            self.start_over();
        }
    }

    fn start_over(&mut self) {
        self.unseen.extend(self.kept.drain(..).map(|(candidate, _)| candidate));
        self.most_counts.fill(0);
    }

    fn confine(&self, candidate: &mut Candidate) {
        if !self.has_stalled(INSIDE_ARRAYS) {
            self.indices.wrap(&mut candidate.stimuli);
        }
    }

    pub fn spent(&self) -> Effort {
        self.instructions / INSTRUCTIONS_PER_EFFORT
    }

    /// Whether nothing has been gained for `least` work, nor for twice as long as all gains took.
    pub fn has_stalled(&self, least: Effort) -> bool {
        self.instructions - self.improved_at
            > (least * INSTRUCTIONS_PER_EFFORT).max(2 * self.improved_at)
    }
}

/// Counts how often each edge is run.
struct Counts {
    counts: Vec<u32>,
    touched: Vec<u16>,
    previous: usize,
}

impl Counts {
    fn new() -> Self {
        Self { counts: vec![0; EDGES], touched: Vec::new(), previous: 0 }
    }

    /// A hash of the edges that were run.
    fn path(&self) -> u64 {
        self.touched.iter().fold(0, |all, &edge| {
            all ^ u64::from(edge).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(edge.into())
        })
    }

    /// Starts over, and returns whether some edge was run more often than `most` has it.
    fn drain_into(&mut self, most: &mut [u32], has_completed: bool) -> bool {
        let mut is_new = false;
        for edge in self.touched.drain(..).map(usize::from) {
            // A run that does not complete is kept only for where it gets, not for how long it stays.
            let count = std::mem::take(&mut self.counts[edge]);
            let count = if has_completed { 1 + coarse(count) } else { 1 };
            is_new |= count > most[edge];
            most[edge] = most[edge].max(count);
        }
        is_new
    }
}

impl Observer for Counts {
    const WATCHES_MEMORY: bool = false;

    #[inline(always)]
    fn block(&mut self, address: Address) {
        let here = (address.0.wrapping_mul(0x9e37_79b1) >> 18) as usize;
        let edge = (here ^ self.previous) % EDGES;
        if self.counts[edge] == 0 {
            self.touched.push(edge as u16);
        }
        self.counts[edge] += 1;
        self.previous = here >> 1;
    }
}

/// Adds the inputs that a run loads to the pool.
struct Loads<'a> {
    problem: &'a Problem,
    pool: &'a mut Pool,
    counts: FxHashMap<Port, usize>,
}

impl<'a> Loads<'a> {
    fn new(problem: &'a Problem, pool: &'a mut Pool) -> Self {
        Self { problem, pool, counts: FxHashMap::default() }
    }
}

impl Observer for Loads<'_> {
    fn load(&mut self, at: Address, variable: Address, size: Size, _: u32) {
        self.uncounted_load(variable, size);
        if self.problem.change(variable, size).is_some() {
            let port = Port::Changed { at, variable };
            let count = self.counts.entry(port).and_modify(|it| *it += 1).or_insert(1);
            self.pool.add_shared(port, size, *count);
        }
    }

    fn uncounted_load(&mut self, address: Address, _: Size) {
        let Self { problem, pool, .. } = self;
        let inputs = problem.inputs_in(address.word());
        inputs.filter(|&id| !problem.input(id).each_read).for_each(|id| pool.add(id));
    }
}

pub struct Fuzzer<'a> {
    problem: &'a Problem,
    span: Span,
    incumbent: &'a Incumbent<'a>,
    pub corpus: &'a mut Corpus,
    submitter: Submitter<'a>,
    counts: Counts,
    walker: Option<(Candidate, Weight)>,
    steps_left: u32,
}

impl<'a> Fuzzer<'a> {
    pub fn new(
        problem: &'a Problem,
        span: Span,
        incumbent: &'a Incumbent<'a>,
        corpus: &'a mut Corpus,
        replayer: Replayer<'a>,
    ) -> Self {
        let counts = Counts::new();
        Self {
            problem,
            span,
            incumbent,
            corpus,
            submitter: Submitter::new(replayer),
            counts,
            walker: None,
            steps_left: 0,
        }
    }

    /// Fuzzes for about `effort`, and at least until every candidate given has been run.
    pub fn fuzz(&mut self, effort: Effort) {
        let until = self.corpus.instructions + effort * INSTRUCTIONS_PER_EFFORT;
        if self.submitter.catch_up(self.incumbent) {
            self.corpus.start_over();
            (self.walker, self.corpus.limit) = (None, FIRST_LIMIT);
        }
        {
            let mut books = self.incumbent.books();
            self.corpus.unseen.append(&mut books.news);
            let is_ahead =
                self.corpus.kept.iter().all(|(_, weight)| *weight < self.incumbent.best());
            self.corpus.unseen.extend(
                books.leader.as_ref().filter(|_| is_ahead).map(|(leader, _)| leader.clone()),
            );
        }
        while let Some(mut candidate) =
            self.corpus.unseen.pop().filter(|_| !self.incumbent.budget.is_spent())
        {
            self.corpus.confine(&mut candidate);
            let weight = self.consider(&candidate, true);
            self.walker.get_or_insert((candidate, weight));
        }
        let mut child = Candidate::default();
        for run in 0u64.. {
            if self.corpus.instructions >= until || (run % 16 == 0 && self.incumbent.should_stop())
            {
                break;
            }
            self.step(&mut child);
        }
    }

    fn step(&mut self, child: &mut Candidate) {
        let may_interfere = self.span.iterations == 1 && self.corpus.spent() > BEFORE_INTERFERING.0;
        let Corpus { rng, pool, kept, instructions, .. } = &mut *self.corpus;
        *instructions += RUN_OVERHEAD;
        if self.steps_left == 0 && !kept.is_empty() {
            // Of a few drawn, the most expensive: the more are drawn, the greedier the walk.
            let draws = 1 << rng.u8(..8);
            let start =
                (0..draws).map(|_| rng.usize(..kept.len())).max_by_key(|&index| kept[index].1);
            (self.walker, self.steps_left) =
                (start.map(|index| kept[index].clone()), 16 << rng.u8(..7));
        }
        self.steps_left = self.steps_left.saturating_sub(1);
        let Some((parent, weight)) = &self.walker else { return };
        let (weight, mate) = (*weight, rng.choice(kept.iter()).map_or(parent, |(mate, _)| mate));
        child.clone_from(parent);
        let interferes = may_interfere && rng.u8(..BEFORE_INTERFERING.1) == 0;
        let changes = 1 + rng.u32(..).trailing_ones().min(6);
        let mut mutator =
            Mutator { problem: self.problem, runner: &self.submitter.replayer.runner, pool, rng };
        let interferes = interferes && mutator.interfere(&mut child.stimuli[0]).is_some();
        let changes = if interferes { 0 } else { changes };
        let choices: smallvec::SmallVec<[Choice; 8]> =
            (0..changes).filter_map(|_| mutator.change(child, mate)).collect();
        if !child.before.inputs.is_empty() && rng.bool() {
            let mut guessed = Candidate::new(
                self.problem,
                std::mem::take(&mut child.stimuli),
                self.span.from_any_state,
            );
            (child.stimuli, child.before.inputs) =
                (std::mem::take(&mut guessed.stimuli), guessed.before.inputs);
        }
        self.corpus.confine(child);
        let mut found = self.consider(child, false);
        if self.repair_step(child) {
            found = self.consider(child, false);
        }
        if self.repair(child) {
            found = self.consider(child, false);
        }
        let Corpus { rng, pool, .. } = &mut *self.corpus;
        if let ([choice], true) = (&choices[..], found != weight && found != NO_PATH) {
            pool.praise(*choice, rng);
        }
        // No rig can play such a store, so it has to gain something.
        if (found > weight || found == weight && !interferes)
            && let Some(walker) = &mut self.walker
        {
            std::mem::swap(&mut walker.0, child);
            walker.1 = found;
        }
    }

    /// Fixes a candidate that the last run refused. The solver gets up to a third of the work.
    fn repair_step(&mut self, candidate: &mut Candidate) -> bool {
        let Some((index, position)) = self.submitter.replayer.refused.clone() else { return false };
        let Corpus { rng, repairer, repairing, instructions, .. } = &mut *self.corpus;
        let stop = || self.incumbent.should_stop();
        let mut asker =
            (3 * *repairing < *instructions).then(|| Asker::new(&stop, self.incumbent.budget));
        let (problem, stimulus) = (self.problem, &mut candidate.stimuli[index]);
        let mut refusal = Refusal { problem, position: &position, stimulus };
        let is_repaired = repairer.repair(&mut refusal, rng, asker.as_mut());
        let effort = asker.filter(Asker::has_asked).map_or(0, |asker| 1 + asker.spent());
        *repairing += effort * INSTRUCTIONS_PER_EFFORT;
        *instructions += effort * INSTRUCTIONS_PER_EFFORT + RUN_OVERHEAD;
        is_repaired
    }

    /// A change to one iteration moves the plant, so that the inputs of all later ones may be wrong.
    fn repair(&mut self, candidate: &mut Candidate) -> bool {
        let Corpus { admitter, repairing, instructions, .. } = &mut *self.corpus;
        let replayer = &mut self.submitter.replayer;
        if replayer.refused.take().is_none()
            || self.span.iterations == 1
            || 3 * *repairing >= *instructions
        {
            return false;
        }
        let stop = || self.incumbent.should_stop();
        let mut asker = Asker::new(&stop, self.incumbent.budget);
        let start = Position::new(self.problem, &candidate.before, self.span.from_any_state);
        let (is_whole, run) = admitter.repair(
            self.problem,
            &mut replayer.runner,
            start,
            &mut candidate.stimuli,
            &mut asker,
        );
        *repairing += asker.spent() * INSTRUCTIONS_PER_EFFORT;
        *instructions += asker.spent() * INSTRUCTIONS_PER_EFFORT + run;
        is_whole
    }

    /// Runs a candidate, keeps it if it shows anything new or is `given`, and returns its weight.
    fn consider(&mut self, candidate: &Candidate, given: bool) -> Weight {
        let (corpus, replayer) = (&mut *self.corpus, &mut self.submitter.replayer);
        replayer.runner.set_limit(corpus.limit);
        self.counts.previous = 0;
        let replayed = replayer.run(candidate, &mut self.counts);
        let reads: usize = replayer.runner.reads().map(|(_, values)| values.len()).sum();
        let length =
            replayer.last().instructions + replayer.last().waiting.0 + READ_OVERHEAD * reads as u64;
        corpus.instructions += length + RUN_OVERHEAD * candidate.stimuli.len() as u64;
        let weight = match replayed {
            Replayed::Completed(cycles) => self.incumbent.sense.weight(cycles),
            Replayed::Ended(End::TooLong { .. })
                if corpus.kept.iter().all(|(_, weight)| *weight == NO_PATH) =>
            {
                corpus.limit = (2 * corpus.limit).min(8 * LAST_LIMIT);
                NO_PATH
            }
            _ => NO_PATH,
        };
        let is_new = self.counts.drain_into(&mut corpus.most_counts, weight != NO_PATH)
            || given
            || self.incumbent.would_lead(weight, &candidate.stimuli, &corpus.indices);
        if is_new {
            if weight > self.incumbent.best() {
                corpus.improved_at = corpus.instructions;
                corpus.limit = corpus.limit.max(
                    (4 * replayer.last().instructions / self.span.iterations as u64)
                        .min(LAST_LIMIT),
                );
            }
            self.keep(candidate, weight);
            self.corpus.instructions += length;
        }
        weight
    }

    fn keep(&mut self, candidate: &Candidate, weight: Weight) {
        let Corpus { rng, pool, kept, .. } = &mut *self.corpus;
        let mut spelt = candidate.clone();
        self.submitter.enter(self.incumbent, &mut spelt, &mut Loads::new(self.problem, pool));
        spelt.stimuli.extend(candidate.stimuli.iter().skip(spelt.stimuli.len()).cloned());
        if weight == NO_PATH {
            // It may have read a register a million times on its way to nowhere.
            spelt
                .stimuli
                .iter_mut()
                .filter(|stimulus| stimulus.reads.values().any(|values| values.len() > 256))
                .flat_map(|stimulus| stimulus.reads.values_mut())
                .for_each(|values| values.truncate(256));
        }
        let room = (MOST_KEPT * 64 / self.span.iterations).clamp(4, MOST_KEPT);
        if kept.len() >= room {
            let cheaper =
                (0..3).map(|_| rng.usize(..kept.len())).min_by_key(|&index| kept[index].1);
            kept.swap_remove(cheaper.unwrap_or(0));
        }
        kept.push((spelt, weight));
    }
}

/// A count with only its top six bits, so that a long loop is not news at each further iteration.
fn coarse(count: u32) -> u32 {
    let spare = (32 - count.leading_zeros()).saturating_sub(6);
    count >> spare << spare
}
