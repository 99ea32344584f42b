//! One unfolding of a question, and the workers that close the gap on it.
//!
//! Each thread has its own workers and gives the next turn to whichever is furthest behind its share.
//! Work is counted, not timed, so one job always does the same things in the same order.

use super::asker::{Asker, Effort};
use super::climb::{Climber, Corpus, Indices};
use super::clock::Clock;
use super::dag::{Dag, Repeat};
use super::exits::Exits;
use super::judge::{Judge, Span};
use super::prove::{Lessons, Prover};
use super::space::Space;
use super::sweep::Sweep;
use super::tally::{Entrant, Tally};
use super::threads::on_each;
use super::tree::Tree;
use super::umpire::{LANE_STEPS_PER_EFFORT, Marks, REPLAYED_TURNS, SLICE, Umpire};
use super::unfold::Unfolding;
use super::weighted::{NO_PATH, Sense, Weight, Weighted};
use super::witness::Reader;
use super::{Reason, Workers};
use crate::scenario::Scenario;
use crate::value::{Compare, Domain, Node, Term};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

/// A sweep that would take longer than this on each job is not begun.
const LONGEST_SWEEP: Effort = 100_000;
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

    /// The size of the dag, if it has no gap and no summary of a loop or a callee.
    pub fn edges_if_faithful(&self) -> Option<usize> {
        let is_summarised =
            self.unfolding.findings.coarse || self.dag.repeats.iter().any(|repeat| repeat.counted);
        (self.exits.is_closed() && !is_summarised).then_some(self.dag.edges.len())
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
    pub fn teach(&self, scenario: &Scenario, tally: &Tally, corpora: &mut [Corpus]) {
        let (terms, mut hints) = (&self.unfolding.terms, std::collections::BTreeSet::new());
        for condition in self.dag.conditions() {
            let compared =
                if let Node::Negate(inner) = terms.node(condition) { inner } else { condition };
            hints.extend(
                terms.node(compared).operands().filter_map(|operand| terms.range(operand).single()),
            );
        }
        let reader = Reader::new(scenario, &self.dag, &self.unfolding, &[]);
        let (inputs, indices) = (reader.inputs(), Indices::find(scenario, terms, &reader));
        let hints: Vec<u32> = hints.into_iter().collect();
        for corpus in corpora {
            corpus.learn(scenario, &inputs, &hints);
            corpus.prefer(&indices);
        }
        tally.prefer(indices);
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
        let tree = timed
            .as_ref()
            .filter(|_| workers.tree && sweep.is_none())
            .and_then(|timed| Tree::plan(dag, &unfolding.terms, timed));
        if tree.is_some() {
            marks.start_afresh();
        }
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
            let mut walker = tree.as_ref().map(|tree| (tree, tree.walker()));
            // What each worker has had, scaled by its share, and what all have had.
            let (mut behind, mut spent) = ([0; 5], 0);
            loop {
                let is_hopeful =
                    exits.as_ref().is_some_and(|exits| !exits.is_closed() && exits.may_close());
                if spent >= most || is_spent() || (is_over() && !is_hopeful) {
                    break;
                }
                let is_sweeping = sweep
                    .as_ref()
                    .filter(|(space, _)| marks.next_batch.load(Relaxed) < space.batches());
                let is_walking = walker.as_ref().is_some_and(|(tree, walker)| {
                    (walker.is_on_a_limb() || marks.next_batch.load(Relaxed) < tree.limbs())
                        && !marks.is_tree_too_wide.load(Relaxed)
                });
                // While the figures are far apart, the input is as likely to be wrong as the bound.
                let ceiling = marks.ceiling.load(Relaxed);
                let is_near = tally.best() >= ceiling.saturating_sub(ceiling.saturating_abs() / 4);
                let shares = [
                    (Task::Walk, is_walking.then_some(16)),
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
                        climber.as_ref().map(|climber| match climber.corpus.has_stalled(200) {
                            true if is_near => 1,
                            true => 6,
                            false => 16,
                        }),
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
                    (Task::Walk, ..) => {
                        walker.as_mut().map_or(0, |(tree, walker)| umpire.walk(tree, walker))
                    }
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
    Walk,
    Climb,
    Prove,
}
