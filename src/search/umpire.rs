//! Takes what one thread's workers find to the tally, and keeps count of how far all have got.

use super::asker::{Asker, Effort};
use super::dag::{Dag, Label, NodeId, Note};
use super::judge::Ruling;
use super::prove::Referee;
use super::space::Space;
use super::sweep::{LANES, Sweep};
use super::tally::{Entrant, Tally};
use super::tree::{TooWide, Tree, Walker};
use super::unfold::Unfolding;
use super::weighted::{BEYOND_COUNT, NO_PATH, Weight, Weighted};
use super::witness::Reader;
use crate::scenario::End;
use crate::solver::Answer;
use crate::value::{Assignment, Evaluator, Term};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

/// An input dearer than this is not replayed: it would take minutes.
const LONGEST_REPLAY: u64 = 1 << 29;
/// Such an input is replayed with its long loops cut down to this many turns.
pub const REPLAYED_TURNS: u64 = 1 << 20;
const SHORTENING_ALLOWANCE: Effort = 2000;
/// Operations on lanes that a millisecond buys.
pub const LANE_STEPS_PER_EFFORT: u64 = 40_000;
/// Terms and links of a tree's leaves that a millisecond buys.
const TREE_STEPS_PER_EFFORT: u64 = 100_000;
/// What a worker gets at a time.
pub const SLICE: Effort = 20;

/// How far the workers have got.
#[derive(Default)]
pub struct Marks {
    /// No complete path is heavier.
    pub ceiling: AtomicI64,
    /// The dag cannot rule out a path this heavy, whatever its input replays to.
    pub floor: AtomicI64,
    pub is_closed: AtomicBool,
    pub is_too_long: AtomicBool,
    /// Of a sweep, or the limbs of a tree.
    pub next_batch: AtomicU64,
    batches_done: AtomicU64,
    pub is_tree_too_wide: AtomicBool,
}

impl Marks {
    fn to_beat(&self, tally: &Tally) -> Weight {
        tally.best().max(self.floor.load(Relaxed))
    }

    pub fn is_exhausted(&self, tally: &Tally) -> bool {
        tally.is_settled() || self.ceiling.load(Relaxed) <= self.to_beat(tally)
    }

    /// A tree's walkers do not outlast a spell of work, so the next starts from the root.
    pub fn start_afresh(&self) {
        self.next_batch.store(0, Relaxed);
        self.batches_done.store(0, Relaxed);
    }

    pub fn publish(&self, tally: &Tally) {
        if self.is_closed.load(Relaxed) {
            tally.lower(self.ceiling.load(Relaxed));
        }
    }
}

/// Takes one thread's findings to the tally.
pub struct Umpire<'a> {
    pub dag: &'a Dag,
    pub unfolding: &'a Unfolding,
    pub timed: Option<&'a Weighted>,
    pub shortened: &'a [Term],
    pub marks: &'a Marks,
    pub tally: &'a Tally<'a>,
    pub reader: &'a Reader<'a>,
    pub entrant: Entrant<'a>,
    pub asker: Asker<'a>,
}

impl Umpire<'_> {
    /// Replays an input that takes the same path as `values`, with fewer turns of its long loops.
    fn replay_shortened(&mut self, values: &mut Evaluator) {
        let mut facts = Vec::new();
        for edge in self
            .reader
            .path(values, NodeId::START, self.dag.end)
            .into_iter()
            .map(|edge| self.dag.edge(edge))
        {
            facts.extend((edge.label != Label::Timing).then_some(edge.condition));
            facts.extend(self.dag.notes_of(edge).filter_map(|note| match *note {
                Note::Repeat { repeat, most, .. } if most > REPLAYED_TURNS => {
                    Some(self.shortened[repeat])
                }
                _ => None,
            }));
        }
        if let Answer::Sat(model) =
            self.asker.possible(&self.unfolding.terms, &facts, Term::FIRST, SHORTENING_ALLOWANCE)
        {
            let mut candidate = self.reader.candidate(&model, &mut self.asker);
            self.entrant.judge.runner.set_limit(LONGEST_REPLAY / 4);
            self.entrant.enter(self.tally, &mut candidate, &mut ());
        }
    }

    pub fn sweep(
        &mut self,
        (space, sweep): &(Space, Sweep),
        scratch: &mut super::sweep::Scratch,
    ) -> Effort {
        let count = (SLICE * LANE_STEPS_PER_EFFORT).div_ceil(sweep.batch_size());
        let first = self.marks.next_batch.fetch_add(count, Relaxed).min(space.batches());
        let batches = first..space.batches().min(first + count);
        let mut heaviest = (NO_PATH, 0, 0);
        for batch in batches.clone() {
            sweep.fill(space, batch, scratch);
            let weights = sweep.weigh(scratch);
            heaviest = (0..LANES)
                .map(|lane| (weights[lane], batch, lane))
                .fold(heaviest, |most, one| if one.0 > most.0 { one } else { most });
        }
        if heaviest.0 > self.to_beat() {
            self.propose(&sweep.model(space, heaviest.1, heaviest.2));
        }
        let swept = batches.end - batches.start;
        self.count_done(swept, space.batches());
        swept * sweep.batch_size() / LANE_STEPS_PER_EFFORT
    }

    pub fn walk(&mut self, tree: &Tree, walker: &mut Walker) -> Effort {
        let began = walker.steps;
        while walker.steps - began < SLICE * TREE_STEPS_PER_EFFORT {
            if !walker.is_on_a_limb() {
                match self.marks.next_batch.fetch_add(1, Relaxed) {
                    limb if limb < tree.limbs() => walker.climb_onto(limb),
                    _ => break,
                }
            }
            match walker.weigh() {
                Ok(weight) if weight > self.to_beat() => self.propose(&walker.model()),
                Ok(_) => {}
                Err(TooWide) => {
                    self.marks.is_tree_too_wide.store(true, Relaxed);
                    break;
                }
            }
            walker.advance();
            if !walker.is_on_a_limb() {
                self.count_done(1, tree.limbs());
            }
        }
        (walker.steps - began) / TREE_STEPS_PER_EFFORT
    }

    /// Once all the batches are done, every input has been weighed.
    fn count_done(&mut self, batches: u64, all: u64) {
        if self.marks.batches_done.fetch_add(batches, AcqRel) + batches == all {
            self.proved(self.to_beat());
        }
    }
}

impl Referee for Umpire<'_> {
    fn to_beat(&self) -> Weight {
        self.marks.to_beat(self.tally)
    }

    fn ceiling(&self) -> Weight {
        self.marks.ceiling.load(Relaxed)
    }

    fn proved(&mut self, ceiling: Weight) {
        self.marks.ceiling.fetch_min(ceiling, Relaxed);
        self.marks.publish(self.tally);
    }

    fn propose(&mut self, model: &Assignment) {
        let mut values = Evaluator::new(&self.unfolding.terms, model);
        let weight = self.timed.map_or(NO_PATH, |timed| {
            timed.along(|edge| values.value(self.dag.edge(edge).condition) != 0)
        });
        let is_too_long =
            weight != NO_PATH && weight.unsigned_abs().min(BEYOND_COUNT as u64) > LONGEST_REPLAY;
        let mut ruling = Ruling::Ended(End::TooLong { at: Default::default() });
        if is_too_long {
            self.replay_shortened(&mut values);
        } else {
            let mut candidate = self.reader.candidate(model, &mut self.asker);
            // A model of a few edges alone may be on no complete path, and wait or spin for ever.
            let expected = if weight == NO_PATH { 0 } else { weight.unsigned_abs() };
            self.entrant.judge.runner.set_limit(expected.clamp(1 << 22, LONGEST_REPLAY) * 4);
            ruling = self.entrant.enter(self.tally, &mut candidate, &mut ());
            let news = &mut self.tally.books().news;
            news.truncate(64);
            news.push(candidate);
        }
        if weight > self.marks.floor.fetch_max(weight, Relaxed) {
            self.marks
                .is_too_long
                .store(matches!(ruling, Ruling::Ended(End::TooLong { .. })), Relaxed);
        }
    }
}
