//! Transitions from caches that are only partly known: every answer that is possible is followed.
//!
//! Taking a miss for the worst case would be wrong, since a prefetcher can make a hit cost more.

use std::ops::{Range, RangeInclusive};

use smallvec::{SmallVec, smallvec};

use super::memo::{Node, Task};
use super::{Automaton, BlockId, Path, SpanId, StateId, split_events};
use crate::timing::{Cycles, Event, KnownCaches};

/// One way that a span can go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub state: StateId,
    pub cycles: Cycles,
    pub caches: KnownCaches,
}

type Outcomes = SmallVec<[Outcome; 2]>;

/// A span with more outcomes than this is taken an instruction at a time, so that equal ones
/// merge on the way.
const MOST_UNMERGED: usize = 4;

impl Automaton {
    /// What `advance` can give for any caches in `known`. No two have the same state and cycles.
    pub fn outcomes(&mut self, state: StateId, span: SpanId, known: &KnownCaches) -> Outcomes {
        let (block, part, events) = self.parts(span);
        self.outcomes_of_part(state, block, part, &events, known)
    }

    /// The least and the most that `finish` can give for any caches in `known`.
    pub fn finish_bounds(&mut self, state: StateId, known: &KnownCaches) -> RangeInclusive<Cycles> {
        let outcomes = self.walk(state, Task::Finish, &[], known, usize::MAX).unwrap_or_default();
        let cycles = || outcomes.iter().map(|outcome| outcome.cycles);
        cycles().min().unwrap_or_default()..=cycles().max().unwrap_or_default()
    }

    fn outcomes_of_part(
        &mut self,
        state: StateId,
        block: BlockId,
        part: Range<usize>,
        events: &[Event],
        known: &KnownCaches,
    ) -> Outcomes {
        let limit = if part.len() > 1 { MOST_UNMERGED } else { usize::MAX };
        if let Some(outcomes) =
            self.walk(state, Task::run(block, part.clone()), events, known, limit)
        {
            return outcomes;
        }
        let mut outcomes: Outcomes =
            smallvec![Outcome { state, cycles: Cycles(0), caches: known.clone() }];
        let mut rest = events;
        for index in part.clone() {
            let (own, later) = split_events(rest, index + 1, part.end);
            for before in std::mem::take(&mut outcomes) {
                for after in self.outcomes_of_part(
                    before.state,
                    block,
                    index..index + 1,
                    own,
                    &before.caches,
                ) {
                    merge(&mut outcomes, Outcome { cycles: before.cycles + after.cycles, ..after });
                }
            }
            rest = later;
        }
        outcomes
    }

    /// Follows every possible branch of a transition's tree, unless there are more than `limit`.
    fn walk(
        &mut self,
        from: StateId,
        task: Task,
        events: &[Event],
        known: &KnownCaches,
        limit: usize,
    ) -> Option<Outcomes> {
        let root = self.memo.root(from, task, events);
        let (mut outcomes, mut branches) = (Outcomes::new(), 1);
        let mut open: SmallVec<[_; 2]> = smallvec![(root, Path::new(), known.clone())];
        while let Some((at, path, mut caches)) = open.pop() {
            if matches!(self.memo.nodes[at], Node::Unexplored) {
                self.explore(from, task, events, root, &path, |_, _| 0);
            }
            match self.memo.nodes[at] {
                Node::Ask { question, first } => {
                    let answers = caches.answers(&self.model, events, question);
                    branches += answers.len() - 1;
                    if branches > limit {
                        return None;
                    }
                    open.extend(answers.map(|answer| {
                        let (mut path, mut caches) = (path.clone(), caches.clone());
                        path.push(answer);
                        caches.learn(question, answer);
                        (first as usize + usize::from(answer), path, caches)
                    }));
                }
                Node::End { state, cycles } => {
                    let cycles = Cycles(cycles.into());
                    if self.model.has_dividers {
                        caches.elapse(cycles);
                    }
                    merge(&mut outcomes, Outcome { state, cycles, caches });
                }
                Node::Unexplored => unreachable!("exploring a node fills it"),
            }
        }
        Some(outcomes)
    }
}

fn merge(outcomes: &mut Outcomes, new: Outcome) {
    match outcomes.iter_mut().find(|old| (old.state, old.cycles) == (new.state, new.cycles)) {
        Some(old) => old.caches = old.caches.join(&new.caches),
        None => outcomes.push(new),
    }
}
