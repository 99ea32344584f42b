//! One execution graph of a problem, and the jobs that close the gap on it.
//!
//! Each job gives the next slice to whichever method is furthest behind its share. Work is counted,
//! not timed, so one job always does the same things in the same order.

use super::fuzz::{Corpus, Fuzzer, Indices};
use super::incumbent::{Incumbent, Submitter};
use super::models::Reader;
use super::proposals::{Proposals, REPLAYED_TRIPS};
use crate::bound::dag::{Cause, Dag, Edge, Label, Repeat};
use crate::bound::symbolic::Execution;
use crate::bound::threads::on_each;
use crate::bound::{Asker, Budget, Effort, Enumeration, Proof, Reason, Refiner, Sense};
use crate::image::Address;
use crate::problem::InputId;
use crate::problem::{Problem, Span};
use crate::replay::Replayer;
use crate::value::{Compare, Domain, Node, Term};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub struct Attempt {
    pub proof: Proof,
    shortened: Vec<Term>,
    is_too_long: AtomicBool,
    /// The most work that a job has done on it at a time.
    spent: AtomicU64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Task {
    Cover,
    Enumerate,
    Exits,
    Fuzz,
    Prove,
}

impl Attempt {
    pub fn new(problem: &Problem, dag: Dag, mut execution: Execution, sense: Sense) -> Self {
        let shorten = |repeat: &Repeat| {
            execution.terms.compare_with(
                Compare::Equal,
                repeat.trips,
                repeat.most.min(REPLAYED_TRIPS) as u32,
            )
        };
        let shortened = dag.repeats.iter().map(shorten).collect();
        let proof = Proof::new(problem, dag, execution, sense);
        Self { proof, shortened, is_too_long: false.into(), spent: 0.into() }
    }

    /// Gives `incumbent` the first bound. `None` if stopped.
    pub fn time(&mut self, span: Span, incumbent: &Incumbent) -> Option<()> {
        self.proof.time(span, incumbent.budget)?;
        incumbent.lower(self.proof.bound());
        Some(())
    }

    pub fn spent(&self) -> Effort {
        self.spent.load(Relaxed)
    }

    /// Whether the bound is as low as this graph allows.
    pub fn is_exhausted(&self, incumbent: &Incumbent) -> bool {
        incumbent.is_settled() || self.proof.is_exhausted(incumbent.best())
    }

    /// Whether the heaviest path that stands is too long to replay.
    pub fn is_too_long(&self) -> bool {
        self.is_too_long.load(Relaxed)
    }

    /// The size of the dag, if it has no gap and no summary of a loop or a callee.
    pub fn edges_if_faithful(&self) -> Option<usize> {
        let is_summarised = self.proof.execution.findings.coarse
            || self.proof.dag.repeats.iter().any(|repeat| repeat.counted);
        (self.proof.is_closed() && !is_summarised).then_some(self.proof.dag.edges.len())
    }

    /// Why the bound is above every input, once it is exhausted.
    pub fn shortfall(&self, problem: &Problem) -> Reason {
        let counted =
            self.proof.dag.repeats.iter().filter(|repeat| repeat.counted && repeat.is_limited);
        match counted.max_by_key(|repeat| repeat.most).filter(|_| self.is_too_long()) {
            Some(repeat) => {
                let reader = Reader::new(problem, &self.proof.dag, &self.proof.execution, &[]);
                Reason::TooLong {
                    head: repeat.address,
                    trips: repeat.most,
                    inputs: reader.names_in(repeat.last),
                }
            }
            None => Reason::Approximated,
        }
    }

    /// For each loop with no bound, the inputs that its tests depend on.
    pub fn loop_inputs(&self, problem: &Problem) -> BTreeMap<Address, Vec<InputId>> {
        let Proof { dag, execution, .. } = &self.proof;
        let mut unbounded =
            dag.repeats.iter().filter(|one| one.counted && !one.is_limited).peekable();
        let Some(reader) = unbounded.peek().map(|_| Reader::new(problem, dag, execution, &[]))
        else {
            return BTreeMap::new();
        };
        let unbounded: BTreeMap<_, _> = unbounded.map(|repeat| (repeat.address, repeat)).collect();
        let inputs = |(head, repeat): (Address, &Repeat)| {
            let body = &dag.edges[dag.edges_between(repeat.head, repeat.again)];
            let is_test = |edge: &&Edge| {
                matches!(edge.label, Label::Control(_))
                    && body.iter().any(|own| own.label == edge.label)
            };
            let first = dag.edges.iter().find(is_test);
            (head, first.map(|edge| reader.inputs_in(edge.condition)).unwrap_or_default())
        };
        unbounded.into_iter().map(inputs).collect()
    }

    /// For each jump or store that can go anywhere, the inputs that its address depends on.
    pub fn address_inputs(&self, problem: &Problem) -> BTreeMap<Address, Vec<InputId>> {
        let Proof { dag, execution, .. } = &self.proof;
        let gaps = dag.exits.iter().filter(|exit| matches!(exit.cause, Cause::Gap(_)));
        let addresses: BTreeMap<_, _> =
            gaps.filter_map(|exit| Some((exit.at, exit.subject?))).collect();
        let reader = std::cell::LazyCell::new(|| Reader::new(problem, dag, execution, &[]));
        addresses.into_iter().map(|(at, address)| (at, reader.inputs_in(address))).collect()
    }

    /// Tells the fuzzers which inputs matter and what they are compared with.
    pub fn teach(&self, problem: &Problem, incumbent: &Incumbent, corpora: &mut [Corpus]) {
        let (terms, mut hints) = (&self.proof.execution.terms, std::collections::BTreeSet::new());
        for condition in self.proof.dag.conditions() {
            let compared =
                if let Node::Negate(inner) = terms.node(condition) { inner } else { condition };
            hints.extend(
                terms.node(compared).operands().filter_map(|operand| terms.range(operand).single()),
            );
        }
        let reader = Reader::new(problem, &self.proof.dag, &self.proof.execution, &[]);
        let (inputs, indices) = (reader.inputs(), Indices::find(problem, terms, &reader));
        let hints: Vec<u32> = hints.into_iter().collect();
        for corpus in corpora {
            corpus.learn(problem, &inputs, &hints);
            corpus.prefer(&indices);
        }
        incumbent.prefer(indices);
    }

    fn proposals<'a>(
        &'a self,
        reader: &'a Reader,
        replayer: Replayer<'a>,
        asker: Asker<'a>,
        incumbent: &'a Incumbent,
    ) -> Proposals<'a> {
        let (Self { proof, shortened, is_too_long, .. }, mut submitter) =
            (self, Submitter::new(replayer));
        submitter.catch_up(incumbent);
        Proposals { proof, shortened, is_too_long, incumbent, reader, submitter, asker }
    }

    /// Works on all jobs until this graph is exhausted, or each has spent `most`. With no corpora
    /// nothing is fuzzed.
    pub fn work(
        &self,
        problem: &Problem,
        span: Span,
        incumbent: &Incumbent,
        corpora: &mut [Corpus],
        most: Effort,
    ) {
        self.work_within(problem, span, incumbent, corpora, (most, incumbent.budget));
    }

    /// Works in spells, for as long as [timing the graph again](Proof::retime) after each lowers it.
    pub fn work_and_retime(
        &mut self,
        problem: &Problem,
        span: Span,
        incumbent: &Incumbent,
        corpora: &mut [Corpus],
    ) {
        // Where an earlier search has refuted paths, the first spell is short.
        let (budget, mut is_resumed) =
            (incumbent.budget, self.spent() == 0 && self.proof.has_conflicts());
        while let Some(needed) = self.proof.retiming_time()
            && budget.remaining().is_none_or(|it| it.mul_f64(RETIMING_SHARE) > needed)
        {
            let spell = budget.share(1.0 - RETIMING_SHARE);
            let most = if is_resumed { budget.heuristics.coarse_work } else { Effort::MAX };
            self.work_within(problem, span, incumbent, corpora, (most, &spell));
            // The caches are only a small part of a wide gap.
            let has_gained = !incumbent.should_stop()
                && (self.is_near(incumbent) || self.is_exhausted(incumbent))
                && self.proof.retime(span, incumbent.best(), budget).is_some();
            incumbent.lower(self.proof.bound());
            if !std::mem::take(&mut is_resumed) && !has_gained {
                return;
            }
        }
    }

    /// [`Attempt::work`], within a part of the incumbent's budget.
    fn work_within(
        &self,
        problem: &Problem,
        span: Span,
        incumbent: &Incumbent,
        corpora: &mut [Corpus],
        (most, budget): (Effort, &Budget),
    ) {
        let (proof, jobs) = (&self.proof, incumbent.budget.jobs.max(1));
        let reader = Reader::new(problem, &proof.dag, &proof.execution, &[]);
        let enumeration = Enumeration::of(proof, incumbent.budget);
        let is_spent = || budget.is_spent() || incumbent.is_content();
        let is_over = || is_spent() || self.is_exhausted(incumbent);
        let mut corpora: Vec<_> = corpora.iter_mut().map(Some).collect();
        corpora.resize_with(jobs, || None);
        on_each(&mut corpora, |job, corpus| {
            let replayer = || Replayer::new(problem, span, &is_spent);
            let mut proposals = self.proposals(
                &reader,
                replayer(),
                Asker::new(&is_spent, incumbent.budget),
                incumbent,
            );
            let mut refiner =
                Refiner::new(proof, &enumeration, Asker::new(&is_over, incumbent.budget));
            let fuzzes = incumbent.budget.heuristics.methods.fuzz && (job + 1 == jobs || job > 1);
            let (mut covering, mut may_cover) =
                (None, fuzzes && job + 1 == jobs && corpus.is_some());
            let mut fuzzer = corpus
                .take()
                .filter(|_| fuzzes)
                .map(|corpus| Fuzzer::new(problem, span, incumbent, corpus, replayer()));
            // What each method has had, scaled by its share, and what all have had.
            let (mut behind, mut spent) = ([0; 5], 0);
            while spent < most && !is_spent() {
                let exits = (job == 0).then(|| self.share_of_exits()).flatten();
                let shares = [
                    (
                        Task::Cover,
                        (may_cover && spent > BEFORE_COVERING && !self.is_near(incumbent))
                            .then_some(4),
                    ),
                    (Task::Enumerate, refiner.can_enumerate().then(|| share_of(&enumeration))),
                    (Task::Exits, exits.filter(|&share| share == HOPEFUL || !is_over())),
                    (Task::Fuzz, fuzzer.as_ref().map(|one| self.share_of_fuzzing(one, incumbent))),
                    (Task::Prove, refiner.can_prove().then_some(8)),
                ];
                let ready =
                    shares.into_iter().filter(|(task, _)| *task == Task::Exits || !is_over());
                let ready = ready.filter_map(|(task, share)| Some((task, share?)));
                let Some((task, share)) = ready.min_by_key(|&(task, _)| behind[task as usize])
                else {
                    break;
                };
                let used = match task {
                    Task::Cover => {
                        let covering = covering.get_or_insert_with(|| proposals.covering());
                        let used = proposals.cover(covering);
                        may_cover = used.is_some();
                        used.unwrap_or(0)
                    }
                    Task::Enumerate => refiner.enumerate(&mut proposals),
                    Task::Exits => proposals.check_exit(),
                    Task::Prove => refiner.prove(&mut proposals),
                    Task::Fuzz => fuzzer.as_mut().map_or(0, |fuzzer| {
                        let began = fuzzer.corpus.spent();
                        fuzzer.fuzz(incumbent.budget.heuristics.slice);
                        fuzzer.corpus.spent() - began
                    }),
                };
                behind[task as usize] += (used + 1) * 64 / share;
                spent += used + 1;
            }
            self.spent.fetch_max(spent, Relaxed);
        });
    }

    fn share_of_exits(&self) -> Option<Effort> {
        let exits = self.proof.exits();
        let is_hopeful = !exits.is_closed() && exits.may_close();
        (!exits.is_settled()).then_some(if is_hopeful { HOPEFUL } else { 2 })
    }

    fn is_near(&self, incumbent: &Incumbent) -> bool {
        let ceiling = self.proof.ceiling();
        incumbent.best() >= ceiling.saturating_sub(ceiling.saturating_abs() / 4)
    }

    /// While the figures are far apart, the input is as likely to be wrong as the bound.
    fn share_of_fuzzing(&self, fuzzer: &Fuzzer, incumbent: &Incumbent) -> Effort {
        match fuzzer.corpus.has_stalled(200) {
            true if self.is_near(incumbent) => 1,
            true => 6,
            false => 16,
        }
    }

    /// Spends up to `most` on the exits that are neither shown nor refuted.
    pub fn settle_exits(&self, problem: &Problem, span: Span, incumbent: &Incumbent, most: Effort) {
        let is_spent = || incumbent.budget.is_spent() || incumbent.is_content();
        let reader = Reader::new(problem, &self.proof.dag, &self.proof.execution, &[]);
        let replayer = Replayer::new(problem, span, &is_spent);
        let mut proposals =
            self.proposals(&reader, replayer, Asker::new(&is_spent, incumbent.budget), incumbent);
        for steps in 0.. {
            if self.proof.exits().is_settled()
                || is_spent()
                || proposals.asker.spent() + steps / 8 >= most
            {
                break;
            }
            proposals.check_exit();
        }
    }
}

/// Proving leaves this share of the time for timing the graph again.
const RETIMING_SHARE: f64 = 0.3;
/// The share of the exits while refuting them may still bring a bound.
const HOPEFUL: Effort = 16;
/// Most small problems are settled with less, and need no search for new branches.
const BEFORE_COVERING: Effort = 300;

fn share_of(enumeration: &Enumeration) -> Effort {
    match enumeration {
        Enumeration::Sweep(_, _, ..3000) => 64,
        Enumeration::Sweep(..) => 8,
        Enumeration::Tree(_) | Enumeration::TooMany => 16,
    }
}
