//! Transitions that have been simulated, each as a tree of the questions that it asked.
//!
//! A tree grows a branch at a time, as answers turn up. Everything here can be forgotten.

use std::hash::Hasher;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};

use super::recent::Recent;
use super::{BlockId, StateId};
use crate::timing::Event;
use crate::timing::context::Question;

/// How many nodes and events are kept before all are forgotten: some tens of megabytes.
const MOST_ITEMS: usize = 1 << 21;

/// What is asked of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Run { block: BlockId, start: u32, end: u32 },
    Finish,
    LastAccess,
}

impl Task {
    #[inline(always)]
    pub fn run(block: BlockId, part: Range<usize>) -> Self {
        Self::Run { block, start: part.start as u32, end: part.end as u32 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Node {
    Unexplored,
    /// The node for each answer lies that far after `first`.
    Ask {
        question: Question,
        first: u32,
    },
    End {
        state: StateId,
        cycles: u32,
    },
}

#[derive(Debug)]
struct Entry {
    state: StateId,
    task: Task,
    events: Range<u32>,
    root: u32,
}

#[derive(Debug, Default)]
pub(super) struct Memo {
    /// By hash. A transition that collides with another takes its place.
    entries: FxHashMap<u64, Entry>,
    events: Vec<Event>,
    pub nodes: Vec<Node>,
    pub recent: Recent,
}

impl Memo {
    /// The root of a transition's tree. Earlier positions in `nodes` may lose their meaning.
    #[inline]
    pub fn root(&mut self, state: StateId, task: Task, events: &[Event]) -> usize {
        let mut hasher = FxHasher::default();
        std::hash::Hash::hash(&(state, task), &mut hasher);
        let masked = || events.iter().map(|event| event.without_line());
        masked().for_each(|event| std::hash::Hash::hash(&event, &mut hasher));
        let hash = hasher.finish();
        if let Some(entry) = self.entries.get(&hash)
            && (entry.state, entry.task) == (state, task)
            && masked().eq(self.events[entry.events.start as usize..entry.events.end as usize]
                .iter()
                .copied())
        {
            return entry.root as usize;
        }
        self.insert(hash, state, task, events)
    }

    #[cold]
    fn insert(&mut self, hash: u64, state: StateId, task: Task, events: &[Event]) -> usize {
        if self.nodes.len() + self.events.len() > MOST_ITEMS {
            *self = Self::default();
        }
        let (start, root) = (self.events.len() as u32, self.nodes.len());
        self.events.extend(events.iter().map(|event| event.without_line()));
        self.nodes.push(Node::Unexplored);
        let events = start..self.events.len() as u32;
        self.entries.insert(hash, Entry { state, task, events, root: root as u32 });
        root
    }

    /// Notes that `question` is asked at the node `at`, and gives the node of its first answer.
    pub fn fork(&mut self, at: usize, question: Question) -> usize {
        if let Node::Ask { first, .. } = self.nodes[at] {
            return first as usize;
        }
        let first = self.nodes.len();
        self.nodes[at] = Node::Ask { question, first: first as u32 };
        self.nodes.extend((0..question.answers()).map(|_| Node::Unexplored));
        first
    }
}
