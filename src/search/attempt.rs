//! One unfolding of a question, and the workers that close the gap on it.
//!
//! Each thread has its own workers and gives the next turn to whichever is furthest behind its share.
//! Work is counted, not timed, so one job always does the same things in the same order.

use super::asker::{Asker, Effort};
use super::climb::{Climber, Corpus};
use super::clock::Clock;
use super::dag::{Dag, Label, NodeId, Note, Repeat};
use super::exits::Exits;
use super::judge::{Judge, Ruling, Span};
use super::prove::{Lessons, Prover, Referee};
use super::space::Space;
use super::sweep::{LANES, Sweep};
use super::tally::{Entrant, Tally};
use super::threads::on_each;
use super::unfold::Unfolding;
use super::weighted::{BEYOND_COUNT, NO_PATH, Sense, Weight, Weighted};
use super::witness::Reader;
use super::{Reason, Workers};
use crate::scenario::{End, Scenario};
use crate::solver::Answer;
use crate::value::{Assignment, Compare, Domain, Evaluator, Node, Term};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// An input dearer than this is not replayed: it would take minutes.
const LONGEST_REPLAY: u64 = 1 << 29;
/// Such an input is replayed with its long loops cut down to this many turns.
const REPLAYED_TURNS: u64 = 1 << 20;
const SHORTENING_ALLOWANCE: Effort = 2000;
/// Operations on lanes that a millisecond buys.
const LANE_STEPS_PER_EFFORT: u64 = 40_000;
/// A sweep that would take longer than this on each job is not begun.
const LONGEST_SWEEP: Effort = 100_000;
const SLICE: Effort = 20;
/// Graphs of fewer edges than this keep several states of the caches apart at each node.
const SMALL_DAG: usize = 20_000;

pub struct Attempt {
    pub dag: Dag,
    pub unfolding: Unfolding,
    /// Absent if no path completes.
    timed: Option<Weighted>,
    pub exits: Exits,
    lessons: Lessons,
    /// For each summarised loop, what cuts it down to a length that can be replayed.
    shortened: Vec<Term>,
    marks: Marks,
}

/// How far the workers have got.
#[derive(Default)]
struct Marks {
    /// No complete path is heavier.
    ceiling: AtomicI64,
    /// The dag cannot rule out a path this heavy, whatever its input replays to.
    floor: AtomicI64,
    is_closed: AtomicBool,
    is_too_long: AtomicBool,
    next_batch: AtomicU64,
    batches_done: AtomicU64,
}

impl Attempt {
    /// Times the dag. `None` if stopped.
    pub fn new(dag: Dag, mut unfolding: Unfolding, span: Span, tally: &Tally) -> Option<Self> {
        let timed = match dag.end {
            Some(_) => {
                Some(weigh(&dag, &mut unfolding, span, tally.sense, &|| tally.budget.is_spent())?)
            }
            None => None,
        };
        let shorten = |repeat: &Repeat| {
            unfolding.terms.compare_with(
                Compare::Equal,
                repeat.turns,
                repeat.most.min(REPLAYED_TURNS) as u32,
            )
        };
        let shortened = dag.repeats.iter().map(shorten).collect();
        let (exits, marks) = (Exits::new(&dag), Marks::default());
        marks.ceiling.store(timed.as_ref().map_or(NO_PATH, Weighted::heaviest), Relaxed);
        marks.floor.store(NO_PATH, Relaxed);
        marks.is_closed.store(exits.is_closed(), Relaxed);
        marks.publish(tally);
        Some(Self { dag, unfolding, timed, exits, lessons: Lessons::default(), shortened, marks })
    }

    /// Whether the bound is as low as this unfolding allows.
    pub fn is_exhausted(&self, tally: &Tally) -> bool {
        self.marks.is_exhausted(tally)
    }

    /// Whether the heaviest path that stands is too long to replay.
    pub fn is_too_long(&self) -> bool {
        self.marks.is_too_long.load(Relaxed)
    }

    /// Whether every path has been refuted.
    pub fn has_no_path(&self) -> bool {
        self.marks.ceiling.load(Relaxed) == NO_PATH
    }

    /// Why the bound is above every input, once it is exhausted.
    pub fn shortfall(&self, scenario: &Scenario) -> Reason {
        let counted = self.dag.repeats.iter().filter(|repeat| repeat.counted && repeat.is_limited);
        match counted.max_by_key(|repeat| repeat.most).filter(|_| self.is_too_long()) {
            Some(repeat) => {
                let reader = Reader::new(scenario, &self.dag, &self.unfolding, &[]);
                Reason::TooLong {
                    head: repeat.address,
                    turns: repeat.most,
                    inputs: reader.names_in(repeat.last),
                }
            }
            None => Reason::Approximated,
        }
    }

    /// Tells the climbers which inputs matter and what they are compared with.
    pub fn teach(&self, scenario: &Scenario, corpora: &mut [Corpus]) {
        let (terms, mut hints) = (&self.unfolding.terms, std::collections::BTreeSet::new());
        for condition in self.dag.conditions() {
            let compared =
                if let Node::Negate(inner) = terms.node(condition) { inner } else { condition };
            hints.extend(
                terms.node(compared).operands().filter_map(|operand| terms.range(operand).single()),
            );
        }
        let inputs = Reader::new(scenario, &self.dag, &self.unfolding, &[]).inputs();
        let hints: Vec<u32> = hints.into_iter().collect();
        corpora.iter_mut().for_each(|corpus| corpus.learn(scenario, &inputs, &hints));
    }

    /// Works on all jobs until this unfolding is exhausted, or each has spent `most`.
    pub fn work(
        &mut self,
        scenario: &Scenario,
        span: Span,
        workers: Workers,
        tally: &Tally,
        corpora: &mut [Corpus],
        most: Effort,
    ) {
        let Self { dag, unfolding, timed, exits, lessons, shortened, marks } = self;
        let (dag, unfolding, marks, jobs) = (&*dag, &*unfolding, &*marks, corpora.len());
        let reader = Reader::new(scenario, dag, unfolding, &[]);
        let sweep = timed
            .as_ref()
            .filter(|_| workers.sweep)
            .and_then(|timed| Sweep::plan(dag, &unfolding.terms, timed, &[], &[]));
        let sweep = sweep.and_then(|sweep| Some((sweep.space(&unfolding.terms)?, sweep)));
        let sweep_effort = |(space, sweep): &(Space, Sweep)| {
            space.batches().saturating_mul(sweep.batch_size()) / LANE_STEPS_PER_EFFORT / jobs as u64
        };
        let sweep = sweep.filter(|sweep| sweep_effort(sweep) <= LONGEST_SWEEP);
        let exits = Mutex::new(exits);
        let is_over = || tally.budget.is_spent() || marks.is_exhausted(tally);
        let is_spent = || tally.budget.is_spent();
        on_each(corpora, |job, corpus| {
            let asker = |stop| Asker::new(stop, tally.budget);
            let judge = || Judge::new(scenario, span, &is_spent);
            let mut umpire = Umpire {
                dag,
                unfolding,
                timed: timed.as_ref(),
                shortened,
                marks,
                tally,
                reader: &reader,
                entrant: Entrant::new(judge()),
                asker: asker(&is_spent),
            };
            umpire.entrant.catch_up(tally);
            let mut prover = timed
                .as_ref()
                .filter(|_| workers.prove)
                .map(|timed| Prover::new(dag, &unfolding.terms, timed, lessons, asker(&is_over)));
            let mut climber = (workers.climb && (job + 1 == jobs || job > 1))
                .then(|| Climber::new(scenario, span, tally, corpus, judge()));
            let mut exits =
                (job == 0).then(|| exits.lock().unwrap_or_else(PoisonError::into_inner));
            let mut scratch = sweep.as_ref().map(|(_, sweep)| sweep.scratch());
            // What each worker has had, scaled by its share, and what all have had.
            let (mut behind, mut spent) = ([0; 4], 0);
            loop {
                let is_hopeful =
                    exits.as_ref().is_some_and(|exits| !exits.is_closed() && exits.may_close());
                if spent >= most || is_spent() || (is_over() && !is_hopeful) {
                    break;
                }
                let is_sweeping = sweep
                    .as_ref()
                    .filter(|(space, _)| marks.next_batch.load(Relaxed) < space.batches());
                let shares = [
                    (
                        Task::Exits,
                        exits
                            .as_ref()
                            .filter(|exits| !exits.is_settled())
                            .map(|_| if is_hopeful { 16 } else { 2 }),
                    ),
                    (
                        Task::Sweep,
                        is_sweeping.map(|sweep| if sweep_effort(sweep) < 3000 { 64 } else { 8 }),
                    ),
                    (
                        Task::Climb,
                        climber
                            .as_ref()
                            .map(|climber| if climber.corpus.has_stalled(200) { 1 } else { 16 }),
                    ),
                    (Task::Prove, prover.as_ref().map(|_| 8)),
                ];
                let ready =
                    shares.into_iter().filter(|(task, _)| *task == Task::Exits || !is_over());
                let Some((task, share)) = ready
                    .filter_map(|(task, share)| Some((task, share?)))
                    .min_by_key(|&(task, _)| behind[task as usize])
                else {
                    break;
                };
                let used = match (
                    task,
                    &mut exits,
                    sweep.as_ref().zip(scratch.as_mut()),
                    &mut climber,
                    &mut prover,
                ) {
                    (Task::Exits, Some(exits), ..) => {
                        let began = umpire.asker.spent();
                        exits.step(
                            dag,
                            unfolding,
                            &reader,
                            &mut umpire.asker,
                            &mut umpire.entrant.judge,
                        );
                        marks.is_closed.store(exits.is_closed(), Relaxed);
                        marks.publish(tally);
                        umpire.asker.spent() - began
                    }
                    (Task::Sweep, _, Some((sweep, scratch)), ..) => umpire.sweep(sweep, scratch),
                    (Task::Climb, _, _, Some(climber), _) => {
                        let began = climber.corpus.spent();
                        climber.climb(SLICE);
                        climber.corpus.spent() - began
                    }
                    (Task::Prove, .., Some(prover)) => {
                        let began = prover.spent();
                        prover.step(&mut umpire);
                        prover.spent() - began
                    }
                    _ => break,
                };
                behind[task as usize] += (used + 1) * 64 / share;
                spent += used + 1;
            }
        });
    }

    /// The bound after a brief spell of proving, with no climbing.
    pub fn tighten(&mut self, scenario: &Scenario, tally: &Tally) -> Option<Weight> {
        const BRIEFLY: Effort = 4000;
        let corpus = || Corpus::new(scenario, Span::ONE, 0, &[]);
        let mut corpora: Vec<Corpus> =
            std::iter::repeat_with(corpus).take(tally.budget.jobs.max(1)).collect();
        self.work(
            scenario,
            Span::ONE,
            Workers { climb: false, ..Workers::ALL },
            tally,
            &mut corpora,
            BRIEFLY,
        );
        self.settle_exits(scenario, Span::ONE, tally, BRIEFLY / 4);
        self.exits.is_closed().then(|| self.marks.ceiling.load(Relaxed))
    }

    /// Spends up to `most` on the hazards that are neither shown nor refuted.
    pub fn settle_exits(&mut self, scenario: &Scenario, span: Span, tally: &Tally, most: Effort) {
        let is_spent = || tally.budget.is_spent();
        let reader = Reader::new(scenario, &self.dag, &self.unfolding, &[]);
        let (mut asker, mut entrant) = (
            Asker::new(&is_spent, tally.budget),
            Entrant::new(Judge::new(scenario, span, &is_spent)),
        );
        entrant.catch_up(tally);
        for steps in 0.. {
            if self.exits.is_settled() || is_spent() || asker.spent() + steps / 8 >= most {
                break;
            }
            self.exits.step(&self.dag, &self.unfolding, &reader, &mut asker, &mut entrant.judge);
        }
        self.marks.is_closed.store(self.exits.is_closed(), Relaxed);
        self.marks.publish(tally);
    }
}

/// The dag's complete paths, each weighing as much as its dearest window of iterations.
pub fn weigh(
    dag: &Dag,
    unfolding: &mut Unfolding,
    span: Span,
    sense: Sense,
    stop: &dyn Fn() -> bool,
) -> Option<Weighted> {
    let window = span.window.min(span.iterations) as u32;
    let variants =
        if dag.edges.len() * (span.iterations + 1 - window as usize) < SMALL_DAG { 6 } else { 1 };
    let graphs = (0..=span.iterations as u32 - window).map(|first| {
        let mut clock = Clock {
            dag,
            automaton: &mut unfolding.automaton,
            sense,
            counted: first..first + window,
            variants,
            stop,
        };
        clock.weigh(unfolding.first, dag.end?)
    });
    Weighted::union(graphs.collect::<Option<_>>()?)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Task {
    Exits,
    Sweep,
    Climb,
    Prove,
}

impl Marks {
    fn to_beat(&self, tally: &Tally) -> Weight {
        tally.best().max(self.floor.load(Relaxed))
    }

    fn is_exhausted(&self, tally: &Tally) -> bool {
        tally.is_settled() || self.ceiling.load(Relaxed) <= self.to_beat(tally)
    }

    fn publish(&self, tally: &Tally) {
        if self.is_closed.load(Relaxed) {
            tally.lower(self.ceiling.load(Relaxed));
        }
    }
}

/// Takes one thread's findings to the tally.
struct Umpire<'a> {
    dag: &'a Dag,
    unfolding: &'a Unfolding,
    timed: Option<&'a Weighted>,
    shortened: &'a [Term],
    marks: &'a Marks,
    tally: &'a Tally<'a>,
    reader: &'a Reader<'a>,
    entrant: Entrant<'a>,
    asker: Asker<'a>,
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

    fn sweep(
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
        if self.marks.batches_done.fetch_add(swept, std::sync::atomic::Ordering::AcqRel) + swept
            == space.batches()
        {
            self.proved(self.to_beat());
        }
        swept * sweep.batch_size() / LANE_STEPS_PER_EFFORT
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
            self.entrant
                .judge
                .runner
                .set_limit(weight.unsigned_abs().clamp(1 << 22, LONGEST_REPLAY) * 4);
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
