//! What a long search leaves on disk for the next about the same entry: the summary of each graph,
//! and its inputs. Those are kept by name, and count only for what their replay shows.

use super::attempt::Attempt;
use super::incumbent::{Incumbent, Submitter};
use super::outcome::Outcome;
use crate::bound::{Effort, Sense, Summary, Weight};
use crate::environment::StateId;
use crate::problem::{Port, Problem, Span, Stimulus, allowed_at};
use crate::replay::{Candidate, Replayer};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A search that ends by itself after less work than this leaves nothing.
const LONG: Effort = 1000;

#[derive(Serialize, Deserialize)]
struct Record {
    /// Of the graphs that had a bound, in order.
    summaries: Vec<Summary>,
    /// The worst, and those that fault.
    inputs: Vec<Spelt>,
    /// The worst input's weight, if the search ended by itself.
    last_word: Option<Weight>,
}

#[derive(Serialize, Deserialize)]
struct Spelt {
    values: Vec<(String, u64)>,
    reads: Vec<(String, Vec<u32>)>,
    state: u32,
}

/// The earlier search's record, and what this one has made of it.
pub struct Earlier {
    topic: (String, bool),
    record: Option<Record>,
    /// How many graphs this search has timed.
    graphs: usize,
    /// The latest of them is the earlier search's last.
    is_at_end: bool,
    summaries: Vec<Summary>,
    spent: Effort,
}

impl Earlier {
    /// `None` if nothing is kept, or for a sequence.
    pub fn open(problem: &Problem, span: Span, incumbent: &Incumbent) -> Option<Self> {
        let store = &incumbent.budget.store;
        (store.is_open() && span.iterations == 1).then(|| {
            let topic = (problem.location(problem.entry), incumbent.sense == Sense::Worst);
            let record = store.recall(&topic);
            Self { topic, record, graphs: 0, is_at_end: false, summaries: Vec::new(), spent: 0 }
        })
    }

    /// Gives the next graph that has a bound what holds of it, and the incumbent the inputs.
    pub fn resume(
        &mut self,
        problem: &Problem,
        span: Span,
        attempt: &mut Attempt,
        incumbent: &Incumbent,
    ) {
        self.graphs += 1;
        let Some(Record { summaries, inputs, .. }) = &self.record else { return };
        let is_same = summaries.get(self.graphs - 1).is_some_and(|it| attempt.proof.take_over(it));
        self.is_at_end = is_same && self.graphs == summaries.len();
        let stop = || incumbent.budget.is_spent();
        let mut submitter = Submitter::new(Replayer::new(problem, span, &stop));
        submitter.catch_up(incumbent);
        let ports = attempt.proof.execution.findings.ports.values().copied();
        let ports = BTreeSet::from_iter(ports).into_iter();
        let ports = ports.map(|port| (problem.port_name(port), port)).collect();
        for input in inputs {
            let mut candidate =
                Candidate::new(problem, vec![input.read(problem, &ports)], span.from_any_state);
            submitter.enter(incumbent, &mut candidate, &mut ());
            incumbent.announce(candidate);
        }
    }

    /// Whether the earlier search went on from the latest graph to a finer one.
    pub fn went_on(&self) -> bool {
        self.record.as_ref().is_some_and(|it| self.graphs < it.summaries.len())
    }

    /// Whether it ended by itself just where this one is.
    pub fn ended_here(&self, incumbent: &Incumbent) -> bool {
        let last_word = self.record.as_ref().and_then(|it| it.last_word);
        self.is_at_end && last_word == Some(incumbent.best())
    }

    /// Notes a graph once the work on it is over.
    pub fn leave(&mut self, attempt: &Attempt) {
        self.spent += attempt.spent();
        if self.summaries.len() < self.graphs {
            self.summaries.extend(attempt.proof.summary());
        }
    }

    /// `last` is the graph that the search ended on.
    pub fn keep(
        mut self,
        problem: &Problem,
        (last, outcome): (&Attempt, &Outcome),
        incumbent: &Incumbent,
    ) {
        let is_long = self.spent + last.spent() >= LONG || incumbent.budget.is_spent();
        if outcome.bound.is_none() || !is_long && self.record.is_none() {
            return;
        }
        self.leave(last);
        let unreached = self.record.into_iter().flat_map(|it| it.summaries).skip(self.graphs);
        self.summaries.extend(unreached);
        let (budget, witness) = (incumbent.budget, outcome.witness.as_ref());
        let faults = outcome.hazards.iter().filter_map(|it| it.stimuli.as_deref());
        let inputs = witness.map(|it| it.stimuli()).into_iter().chain(faults).flatten();
        let record = Record {
            summaries: self.summaries,
            inputs: inputs.map(|it| Spelt::of(problem, it)).collect(),
            last_word: (!budget.is_spent() && !incumbent.is_content()).then(|| incumbent.best()),
        };
        budget.store.keep(&self.topic, &record);
    }
}

impl Spelt {
    fn of(problem: &Problem, Stimulus { values, reads, state }: &Stimulus) -> Self {
        Self {
            values: values.iter().map(|(&id, &it)| (problem.input(id).name.clone(), it)).collect(),
            reads: reads.iter().map(|(&port, it)| (problem.port_name(port), it.clone())).collect(),
            state: state.0,
        }
    }

    /// What `problem` still leaves free of it.
    fn read(&self, problem: &Problem, ports: &FxHashMap<String, Port>) -> Stimulus {
        let given: FxHashMap<_, _> = self.values.iter().map(|(name, it)| (name, *it)).collect();
        let values = problem.inputs().filter_map(|(id, input)| {
            let value = *given.get(&input.name)?;
            (!input.each_read && input.allowed.contains(value)).then_some((id, value))
        });
        let reads = self.reads.iter().filter_map(|(name, values)| {
            let port = *ports.get(name)?;
            let is_allowed = allowed_at(problem, port)
                .is_none_or(|allowed| values.iter().all(|&it| allowed.contains(it.into())));
            is_allowed.then(|| (port, values.clone()))
        });
        let state = StateId(self.state.min(problem.environment.states.len() as u32 - 1));
        Stimulus { values: values.collect(), reads: reads.collect(), state }
    }
}
