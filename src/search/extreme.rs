//! The search for the most expensive, or the cheapest, execution: from a first concrete run to two
//! figures that meet.
//!
//! Symbolic execution starts coarse, so that a bound comes early, and is made finer only while that
//! may help.

use super::attempt::Attempt;
use super::earlier::Earlier;
use super::fuzz::{Corpus, Fuzzer};
use super::incumbent::Incumbent;
use super::outcome::Outcome;
use crate::bound::Until;
use crate::bound::symbolic::{Halt, Learned, Plan, Watch, execute};
use crate::bound::threads::{alongside, on_each, with_room};
use crate::bound::{Budget, Effort, Lemmas, NO_PATH, Sense};
use crate::problem::InputId;
use crate::problem::{Problem, Span, Stimulus};
use crate::replay::Replayer;
use std::time::Duration;

/// Where there is no top to reach, fuzzing ends at an input this expensive.
pub(super) const MANY_CYCLES: crate::bound::Weight = 1 << 20;
/// Fuzzing before a search with no bound is broken off may take this share, and looks at the clock so often.
const FUZZING_SHARE: f64 = 0.05;
const FUZZING_SLICE: Effort = 6;
/// With less time left than so many times what the facts took, the first graph is as coarse as can be.
const SHORT: u32 = 3;
/// A finer graph whose bound is so many times the last one's does not take its place.
const MUCH_WORSE: crate::bound::Weight = 4;
/// Timing the first closed graph leaves some time for a conditional bound.
const FIRST_TIMING_SHARE: f64 = 0.6;
/// If a modular graph can be had instead it gets this share, once it has had this long.
const INLINED_TIMING: (f64, Duration) = (0.15, Duration::from_secs(2));

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub span: Span,
    pub sense: Sense,
    /// Sequences to start from.
    pub seeds: &'a [Vec<Stimulus>],
}

pub fn extreme(problem: &Problem, question: Question, budget: &Budget) -> Outcome {
    extreme_or_else(problem, question, budget, |_| ())
}

/// Once no bound is in sight, `when_open` is shown why. The search goes on in the time that it leaves.
pub fn extreme_or_else(
    problem: &Problem,
    question: Question,
    budget: &Budget,
    when_open: impl FnOnce(&Outcome) + Send,
) -> Outcome {
    let incumbent = Incumbent::new(budget, question.sense);
    with_room(|| {
        let earlier = Earlier::open(problem, question.span, &incumbent);
        let mut search = Search { earlier, ..Search::new(problem, question, &incumbent) };
        // Without facts, symbolic execution only serves to find inputs.
        let may_be_bounded = problem.incomplete().is_none();
        if may_be_bounded {
            search.execute(problem, u64::MAX / 2);
        }
        let is_hopeful = search.attempt.as_ref().is_some_and(|it| it.proof.exits().may_close());
        if is_hopeful {
            search.refine(problem);
        }
        let was_cut_short = budget.is_spent();
        if incumbent.ceiling().is_none() && !search.has_enough(problem) {
            budget.release_reserve();
            search.fuzz(problem, budget.heuristics.fuzzing_when_open, FUZZING_SHARE);
            when_open(&search.so_far(problem));
        }
        if !may_be_bounded {
            search.execute(problem, u64::MAX / 2);
        }
        if !is_hopeful || was_cut_short {
            search.refine(problem);
        }
        search.fuzz_to_the_end(problem);
        let outcome = search.outcome(problem);
        if let Some((earlier, last)) = search.earlier.zip(search.attempt) {
            earlier.keep(problem, (&last, &outcome), &incumbent);
        }
        outcome
    })
}

fn timing_budget(budget: &Budget, is_first: bool, may_be_smaller: bool) -> Budget {
    let may_need_more = is_first && budget.reserve.is_some();
    let usual = budget.share(if may_need_more { FIRST_TIMING_SHARE } else { 1.0 });
    match budget.remaining().filter(|_| may_be_smaller) {
        Some(left) => usual.at_most(left.mul_f64(INLINED_TIMING.0).max(INLINED_TIMING.1)),
        None => usual,
    }
}

pub struct Search<'a> {
    pub(super) span: Span,
    pub(super) incumbent: &'a Incumbent<'a>,
    /// One for each job.
    corpora: Vec<Corpus>,
    pub learned: Learned,
    /// For [`Plan::watch`].
    pub(super) watch: Option<Watch>,
    pub(super) attempt: Option<Attempt>,
    /// Why the last symbolic execution broke off.
    pub(super) halt: Option<Halt>,
    earlier: Option<Earlier>,
}

impl<'a> Search<'a> {
    pub fn new(
        problem: &Problem,
        Question { span, seeds, .. }: Question,
        incumbent: &'a Incumbent<'a>,
    ) -> Self {
        let seed = |job: usize| incumbent.budget.seed.wrapping_add(job as u64);
        let corpora = (0..incumbent.budget.jobs.max(1))
            .map(|job| Corpus::new(problem, span, seed(job), seeds))
            .collect();
        let mut search = Self {
            span,
            incumbent,
            corpora,
            learned: Learned::default(),
            watch: None,
            attempt: None,
            halt: None,
            earlier: None,
        };
        search.fuzz(problem, incumbent.budget.heuristics.first_fuzzing, 1.0);
        search
    }

    /// Once there is an input, for no more than a share of the time that is left.
    fn fuzz(&mut self, problem: &Problem, effort: Effort, share: f64) {
        let (span, incumbent, last) = (self.span, self.incumbent, self.corpora.len() - 1);
        let (is_spent, own) = (|| incumbent.budget.is_spent(), incumbent.budget.share(share));
        let replayer = Replayer::new(problem, span, &is_spent);
        let effort = if incumbent.budget.heuristics.methods.fuzz { effort } else { 0 };
        let mut fuzzer = Fuzzer::new(problem, span, incumbent, &mut self.corpora[last], replayer);
        let (end, first) = (fuzzer.corpus.spent() + effort, effort.min(FUZZING_SLICE));
        fuzzer.fuzz(first);
        while fuzzer.corpus.spent() < end
            && !incumbent.should_stop()
            && (incumbent.best() == NO_PATH || !own.is_spent())
        {
            let began = fuzzer.corpus.spent();
            fuzzer.fuzz(FUZZING_SLICE);
            if fuzzer.corpus.spent() == began {
                break;
            }
        }
    }

    /// Executes symbolically and proves until the figures meet or nothing more can be proved. A
    /// symbolic execution of more than `most_work` is given up.
    pub fn close_in(&mut self, problem: &Problem, most_work: u64) {
        self.execute(problem, most_work);
        self.refine(problem);
    }

    /// Makes graphs, each finer than the last, while that may help.
    fn execute(&mut self, problem: &Problem, most_work: u64) {
        let (span, incumbent) = (self.span, self.incumbent);
        let (allowance, needed) =
            (incumbent.budget.heuristics.allowance, SHORT * problem.facts_time());
        let is_short = incumbent.budget.remaining().is_some_and(|left| left < needed);
        let mut plan = Plan {
            allowance: if is_short { allowance.div_ceil(10) } else { allowance },
            from_any_state: span.from_any_state,
            most_work,
            hurry_after: incumbent.budget.heuristics.hurry_after,
            modular_after: if problem.incomplete().is_some() || is_short {
                0
            } else {
                incumbent.budget.heuristics.modular_after
            },
            fences_walks: self.watch.is_none(),
            watch: self.watch.clone(),
            ..Plan::new(span.iterations as u32, incumbent.budget)
        };
        incumbent.budget.keep_reserve(problem.incomplete().is_some());
        while !incumbent.should_stop() {
            // The first symbolic execution may take most of the time, for without it there is no
            // bound. It leaves more where a conditional one is likely to be needed.
            let is_unlikely = incumbent.budget.reserve.is_some() && problem.wild_store().is_some();
            let first = if is_unlikely { 0.6 } else { 0.75 };
            let share = if self.attempt.is_some() { 0.5 } else { first };
            let Some(mut attempt) = self.attempt(problem, &mut plan, share) else { break };
            plan.allowance = plan.allowance.max(allowance);
            // Other confinements start the figures over, so a bound is only given up for another.
            let confined = self.learned.confined(&attempt.proof.dag);
            if incumbent.ceiling().is_none() {
                incumbent.confine(confined.clone());
            }
            let findings = &attempt.proof.execution.findings;
            let (finer, may_confine) =
                (plan.finer().filter(|_| findings.coarse), findings.out_of_bounds_at.is_some());
            if !attempt.proof.is_closed() {
                let has_other_hope = findings.is_modular
                    || may_confine
                    || findings.may_leave_frame && !plan.confine_to_frames;
                let is_rough = has_other_hope || self.is_enough(problem, &attempt);
                let most = incumbent.budget.heuristics.gap_work / if is_rough { 16 } else { 1 };
                attempt.settle_exits(problem, span, incumbent, most);
            }
            let is_closed = attempt.proof.is_closed();
            if is_closed {
                let is_first = incumbent.ceiling().is_none();
                let may_be_smaller = is_first
                    && !attempt.proof.execution.findings.is_modular
                    && plan.modular_after > 0;
                let budget = timing_budget(incumbent.budget, is_first, may_be_smaller);
                if attempt.proof.time(span, &budget).is_none() {
                    self.learned.halted_in = vec![problem.entry];
                    if may_be_smaller {
                        plan.modular_after = 0;
                        continue;
                    }
                    break;
                }
                if incumbent
                    .ceiling()
                    .is_some_and(|it| attempt.proof.ceiling() / MUCH_WORSE > it.abs())
                {
                    break;
                }
                incumbent.confine(confined);
                if let Some(earlier) = &mut self.earlier {
                    self.attempt.iter().for_each(|last| earlier.leave(last));
                    earlier.resume(problem, span, &mut attempt, incumbent);
                }
                incumbent.lower(attempt.proof.bound());
            }
            incumbent.budget.keep_reserve(incumbent.ceiling().is_none());
            let findings = &attempt.proof.execution.findings;
            // A plan that differs only in what it confines need not try again what was too slow.
            let again = Plan {
                modular_after: if findings.is_modular {
                    plan.modular_after / 32
                } else {
                    plan.modular_after
                },
                ..plan.clone()
            };
            let next = if may_confine && !is_closed {
                Some(Plan {
                    confine_stores: true,
                    confine_to_frames: findings.may_leave_frame,
                    ..again
                })
            } else if findings.may_leave_frame && !plan.confine_to_frames && !is_closed {
                Some(Plan { confine_to_frames: true, ..again })
            } else if attempt.proof.exits().stop_at_pointers()
                && incumbent.budget.until != Until::Gap
            {
                Some(Plan { follows_unknown: true, ..again })
            } else if self.is_enough(problem, &attempt)
                || problem.incomplete().is_some()
                || findings.is_late && self.attempt.is_some()
            {
                None
            } else if findings.is_modular {
                Some(plan.less_modular())
            } else {
                finer.filter(|_| {
                    attempt.proof.exits().may_close()
                        || plan.patience < incumbent.budget.heuristics.patience_with_gaps
                })
            };
            attempt.teach(problem, incumbent, &mut self.corpora);
            // Proving takes a little off at a time, where a lemma may take off most.
            let awaits_lemmas = plan.lemmas == Lemmas::Nowhere
                && self.learned.wants_lemmas()
                && incumbent.ceiling().is_some_and(|ceiling| ceiling / 2 > incumbent.best().max(0));
            let is_passed = awaits_lemmas || self.earlier.as_ref().is_some_and(Earlier::went_on);
            if next.is_some() && is_closed && !is_passed && !findings.is_modular {
                attempt.work(
                    problem,
                    span,
                    incumbent,
                    &mut self.corpora,
                    incumbent.budget.heuristics.coarse_work,
                );
            }
            // The gaps that unknown pointers lead to say less than the pointers' names.
            if is_closed || incumbent.ceiling().is_none() && !plan.follows_unknown {
                self.attempt = Some(attempt);
            }
            let Some(next) = next else { break };
            plan = next;
        }
    }

    /// Works on the last graph until nothing more can be proved of it.
    fn refine(&mut self, problem: &Problem) {
        let (span, incumbent, is_wanted) = (self.span, self.incumbent, !self.has_enough(problem));
        let Some(attempt) = self.attempt.as_mut().filter(|_| is_wanted) else { return };
        let (may_close, heuristics) =
            (attempt.proof.exits().may_close(), &incumbent.budget.heuristics);
        // Where a gap is reached no bound can come, and proving only serves to find inputs.
        let is_large = attempt.proof.execution.findings.is_modular;
        if may_close || !is_large || incumbent.best() == NO_PATH {
            attempt.time(span, incumbent);
        }
        let has_room = !matches!(self.halt, Some(Halt::OutOfMemory));
        let most = if may_close && has_room { Effort::MAX } else { heuristics.coarse_work };
        if most == Effort::MAX {
            attempt.work_and_retime(problem, span, incumbent, &mut self.corpora);
        }
        attempt.work(problem, span, incumbent, &mut self.corpora, most);
        attempt.settle_exits(problem, span, incumbent, heuristics.hazard_work);
    }

    /// Executes symbolically within a share of the time left, while the other jobs fuzz.
    fn attempt(&mut self, problem: &Problem, plan: &mut Plan, share: f64) -> Option<Attempt> {
        let (span, incumbent) = (self.span, self.incumbent);
        let budget = incumbent.budget.share(share);
        // One that a limit has made modular is no finer than the last.
        let is_bounded = incumbent.ceiling().is_some();
        let modular_from = budget.share(if self.attempt.is_some() { 0.5 } else { 0.2 }).deadline;
        plan.modular_from = modular_from.filter(|_| !is_bounded);
        let stop = || budget.is_spent() || incumbent.is_settled();
        let fuzz = |corpus: &mut Corpus, is_done: &(dyn Fn() -> bool + Sync)| {
            let mut fuzzer = Fuzzer::new(
                problem,
                span,
                incumbent,
                corpus,
                Replayer::new(problem, span, is_done),
            );
            while budget.heuristics.methods.fuzz && !is_done() && !incumbent.should_stop() {
                fuzzer.fuzz(1);
            }
        };
        let executed = alongside(&mut self.corpora[1..], fuzz, || {
            let on_wait = |learned: &Learned| incumbent.set_waits(learned.waits());
            execute(problem, plan, &mut self.learned, (&stop, &budget), &on_wait, |it| {
                it.sequence()
            })
        });
        incumbent.set_waits(self.learned.waits());
        self.halt = match &executed {
            Ok((execution, _)) => execution.findings.is_crowded.then_some(Halt::OutOfMemory),
            Err(halt) => Some(*halt),
        };
        let (execution, dag) = executed.ok().filter(|it| !(is_bounded && it.0.findings.is_late))?;
        Some(Attempt::new(problem, dag, execution, incumbent.sense))
    }

    /// Whether a graph has a gap that the search is to end at.
    fn is_enough(&self, problem: &Problem, attempt: &Attempt) -> bool {
        let may_have_invariant = |id: &InputId| problem.left_for_entry(*id).is_some();
        !attempt.proof.is_closed()
            && self.incumbent.ceiling().is_none()
            && match self.incumbent.budget.until {
                Until::Settled => false,
                Until::GapInState => {
                    attempt.loop_inputs(problem).values().flatten().any(may_have_invariant)
                }
                Until::Gap => true,
            }
    }

    fn has_enough(&self, problem: &Problem) -> bool {
        let needs_graph = self.incumbent.budget.until == Until::Gap;
        self.attempt.as_ref().map_or(needs_graph, |attempt| self.is_enough(problem, attempt))
    }

    pub fn is_executed(&self) -> bool {
        self.attempt.is_some()
    }

    pub fn fuzz_to_the_end(&mut self, problem: &Problem) {
        let (span, incumbent) = (self.span, self.incumbent);
        let is_hopeless = self
            .attempt
            .as_ref()
            .is_some_and(|attempt| attempt.proof.has_no_path() && attempt.proof.is_closed());
        // Fuzzing a loop that is unbounded, or too long to replay, only ends at the limit on runs.
        let has_no_top = self
            .attempt
            .as_ref()
            .is_some_and(|attempt| attempt.is_too_long() || !attempt.proof.exits().may_close());
        let is_too_long = || has_no_top && incumbent.best() > MANY_CYCLES;
        if !incumbent.budget.heuristics.methods.fuzz
            || is_hopeless
            || self.earlier.as_ref().is_some_and(|it| it.ended_here(incumbent))
            || self.has_enough(problem)
            || is_too_long()
            || incumbent.budget.content_from.is_some() && incumbent.best() != NO_PATH && has_no_top
            || incumbent.should_stop()
        {
            return;
        }
        let edges = self.attempt.as_ref().and_then(Attempt::edges_if_faithful);
        let patience = edges.map_or(incumbent.budget.heuristics.last_fuzzing, |edges| {
            incumbent
                .budget
                .heuristics
                .last_fuzzing
                .min(incumbent.budget.heuristics.fuzzing_per_edge * edges as Effort)
        });
        on_each(&mut self.corpora, |_, corpus| {
            let (stop, began) = (|| incumbent.should_stop(), corpus.spent());
            let mut fuzzer =
                Fuzzer::new(problem, span, incumbent, corpus, Replayer::new(problem, span, &stop));
            let is_done = |corpus: &Corpus| {
                let spent = corpus.spent() - began;
                is_too_long()
                    || (has_no_top && spent > incumbent.budget.heuristics.last_fuzzing)
                    || (corpus.has_stalled(patience) && spent > patience / 4)
            };
            while !(stop() || is_done(fuzzer.corpus)) {
                fuzzer.fuzz(patience.min(50));
            }
        });
    }
}
