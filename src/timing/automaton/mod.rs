//! Timing as an automaton that is built as it is used: states and spans get numbers, and each
//! transition is simulated once.

mod memo;
mod outcomes;
mod recent;

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use memo::{Memo, Node, Task};
pub use recent::Latest;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::access::Memory;
use super::context::{Context, Question, Stall};
use super::flash::Flash;
use super::op::{Code, Op};
use super::{Caches, Cycles, Event, Model, Settings, State};
use crate::image::Address;
use crate::isa::{Instruction, Size};

/// A [`State`] in one automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(u32);

/// Consecutive instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);

/// Consecutive instructions, and what happened to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpanId(u32);

/// One instruction's share of a span's time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explained {
    pub cycles: Cycles,
    /// How much of that was spent waiting, and for what.
    pub stalls: Vec<(Stall, Cycles)>,
}

/// The answers given so far, on the way down a tree.
type Path = SmallVec<[u8; 16]>;

/// One chip's timing, for one thread. How a run is cut into spans never changes its total.
pub struct Automaton {
    model: Arc<Model>,
    states: IndexSet<State, FxBuildHasher>,
    blocks: IndexSet<Box<[Op]>, FxBuildHasher>,
    spans: IndexSet<(BlockId, Arc<[Event]>), FxBuildHasher>,
    starts: rustc_hash::FxHashMap<(Address, Settings), StateId>,
    memo: Memo,
}

impl Automaton {
    pub fn new(model: Arc<Model>) -> Self {
        Self {
            model,
            states: IndexSet::default(),
            blocks: IndexSet::default(),
            spans: IndexSet::default(),
            starts: Default::default(),
            memo: Memo::default(),
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// A state in a form that another automaton can `import`.
    pub fn export(&self, state: StateId) -> State {
        self.states[state.0 as usize].clone()
    }

    /// All that a span's time depends on, besides the model and the state.
    pub fn content(&self, span: SpanId) -> impl std::hash::Hash {
        let (block, events) = &self.spans[span.0 as usize];
        (&self.blocks[block.0 as usize], events)
    }

    pub fn settings(&self, state: StateId) -> Settings {
        self.states[state.0 as usize].settings
    }

    pub fn import(&mut self, state: &State) -> StateId {
        let known = self.states.get_index_of(state);
        StateId(known.unwrap_or_else(|| self.states.insert_full(state.clone()).0) as u32)
    }

    /// The state after a taken `bl` to `entry` from far away, with nothing cached.
    pub fn start(&mut self, entry: Address, settings: Settings) -> StateId {
        if let Some(&state) = self.starts.get(&(entry, settings)) {
            return state;
        }
        let state = self.after_branch(entry, settings, None, [1, 1]);
        self.starts.insert((entry, settings), state);
        state
    }

    /// Every state that a taken `bl` to `entry` can leave, `start` first.
    pub fn starts(&mut self, entry: Address, settings: Settings) -> Vec<StateId> {
        let mut states = IndexSet::new();
        let callers = (0..=self.model.spec.flash.prefetch_lines).map(Some);
        for lines_before in [None].into_iter().chain(callers) {
            for misses in [[1, 1], [1, 0], [0, 1], [0, 0]] {
                states.insert(self.after_branch(entry, settings, lines_before, misses));
            }
        }
        states.into_iter().collect()
    }

    /// One of each group of `states` that differ only in the dividers of buses which no span uses.
    pub fn distinct(&self, states: &[StateId]) -> Vec<StateId> {
        let (model, events) = (&self.model, self.spans.iter().flat_map(|span| span.1.iter()));
        let fetched = self.blocks.iter().filter_map(|block| block.first());
        let classes = fetched.map(|op| model.map.class(op.address.word(), Size::Word));
        let used: FxHashSet<Memory> =
            classes.chain(events.filter_map(|it| it.access())).map(|it| it.memory()).collect();
        let idle = (0..model.buses.len() as u8).filter(|&bus| !used.contains(&Memory::Bus(bus)));
        let mut seen = FxHashSet::default();
        let is_new = |&id: &StateId| {
            let mut state = self.export(id);
            state.settings =
                idle.clone().fold(state.settings, |it, bus| it.undivided(&model.buses, bus));
            seen.insert(state)
        };
        states.iter().copied().filter(is_new).collect()
    }

    /// `lines_before` places a caller that is near enough to have filled the flash's buffers.
    /// `misses` answers for the first line that is fetched, and for any other.
    fn after_branch(
        &mut self,
        entry: Address,
        settings: Settings,
        lines_before: Option<u8>,
        misses: [u8; 2],
    ) -> StateId {
        let first = self.model.map.line(entry);
        let oracle = &mut |question| match question {
            Question::Fetch(line) => misses[usize::from(line != first)],
            _ => 0,
        };
        let mut cx = Context { model: &self.model, settings, now: 0, oracle, stalls: None };
        let flash = lines_before.map_or(Flash::default(), |lines| Flash::warm(&cx, entry, lines));
        let state = State::after_branch(&mut cx, flash, entry);
        self.import(&state)
    }

    pub fn block(&mut self, instructions: &[Instruction], code: &impl Code) -> BlockId {
        let ops = instructions.iter().map(|instruction| Op::new(instruction, code)).collect();
        BlockId(self.blocks.insert_full(ops).0 as u32)
    }

    pub fn span(
        &mut self,
        instructions: &[Instruction],
        events: &[Event],
        code: &impl Code,
    ) -> SpanId {
        let block = self.block(instructions, code);
        SpanId(self.spans.insert_full((block, events.into())).0 as u32)
    }

    /// Where a span's first instruction is, if it has one.
    pub fn start_of(&self, span: SpanId) -> Option<Address> {
        let (block, _) = &self.spans[span.0 as usize];
        self.blocks[block.0 as usize].first().map(|op| op.address)
    }

    /// Times the instructions `part` of a block. Events are indexed from the block's start.
    #[inline]
    pub fn run(
        &mut self,
        state: StateId,
        block: BlockId,
        part: Range<usize>,
        events: &[Event],
        caches: &mut Caches,
    ) -> (StateId, Cycles) {
        self.follow(state, Task::run(block, part), events, caches)
    }

    pub fn advance(
        &mut self,
        state: StateId,
        span: SpanId,
        caches: &mut Caches,
    ) -> (StateId, Cycles) {
        let (block, part, events) = self.parts(span);
        self.run(state, block, part, &events, caches)
    }

    /// What is still owed at the end of an iteration: the rest of its last instruction, and of a
    /// return's refill.
    pub fn finish(&mut self, state: StateId, caches: &Caches) -> Cycles {
        self.peek(state, Task::Finish, caches)
    }

    /// How long after the cycles charged so far the latest load or store has its data.
    pub fn last_access(&mut self, state: StateId, caches: &Caches) -> Cycles {
        self.peek(state, Task::LastAccess, caches)
    }

    /// Like `advance`, with each instruction's cycles. A span of exception events has one entry.
    pub fn explain(
        &mut self,
        state: StateId,
        span: SpanId,
        caches: &mut Caches,
    ) -> (StateId, Vec<Explained>) {
        let (block, whole, events) = self.parts(span);
        let mut state = self.export(state);
        let mut rest = &events[..];
        let mut explained = Vec::new();
        for index in 0..whole.end.max(1) {
            let part = index..whole.end.min(index + 1);
            let (own, later) = split_events(rest, part.end, whole.end);
            let mut lost = Vec::new();
            let oracle = &mut |question| caches.answer(&self.model, own, question);
            let mut cx = context(&self.model, &state, oracle);
            cx.stalls = Some(&mut lost);
            let cycles =
                Cycles(state.run(&mut cx, &self.blocks[block.0 as usize], part, own).into());
            let stalls = lost.chunk_by(|a, b| a == b).map(|run| (run[0], Cycles(run.len() as u64)));
            explained.push(Explained { cycles, stalls: stalls.collect() });
            if self.model.has_dividers {
                caches.elapse(cycles);
            }
            rest = later;
        }
        (self.import(&state), explained)
    }

    fn parts(&self, span: SpanId) -> (BlockId, Range<usize>, Arc<[Event]>) {
        let (block, events) = &self.spans[span.0 as usize];
        (*block, 0..self.blocks[block.0 as usize].len(), Arc::clone(events))
    }

    fn peek(&mut self, state: StateId, task: Task, caches: &Caches) -> Cycles {
        let root = self.memo.root(state, task, &[]);
        match self.memo.nodes[root] {
            Node::End { cycles, .. } => Cycles(cycles.into()),
            _ => self.follow(state, task, &[], &mut caches.clone()).1,
        }
    }

    #[inline]
    fn follow(
        &mut self,
        from: StateId,
        task: Task,
        events: &[Event],
        caches: &mut Caches,
    ) -> (StateId, Cycles) {
        let root = self.memo.root(from, task, events);
        self.descend(root, from, task, events, caches)
    }

    /// Goes down a transition's tree as the caches answer.
    #[inline]
    fn descend(
        &mut self,
        root: usize,
        from: StateId,
        task: Task,
        events: &[Event],
        caches: &mut Caches,
    ) -> (StateId, Cycles) {
        let (mut at, mut path) = (root, Path::new());
        let (state, cycles) = loop {
            match self.memo.nodes[at] {
                Node::End { state, cycles } => break (state, cycles),
                Node::Ask { question, first } => {
                    let answer = caches.answer(&self.model, events, question);
                    path.push(answer);
                    at = first as usize + usize::from(answer);
                }
                Node::Unexplored => {
                    let answer = |model: &Model, question| caches.answer(model, events, question);
                    break self.explore(from, task, events, root, &path, answer);
                }
            }
        };
        self.take(state, cycles, caches)
    }

    /// Simulates a transition with the answers in `path`, and then those that `answer` gives, and
    /// adds the branch to the tree at `root`.
    #[cold]
    fn explore(
        &mut self,
        from: StateId,
        task: Task,
        events: &[Event],
        root: usize,
        path: &[u8],
        mut answer: impl FnMut(&Model, Question) -> u8,
    ) -> (StateId, u32) {
        let mut state = self.export(from);
        let (mut at, mut given) = (root, path.iter().copied());
        let oracle = &mut |question| {
            let answer = given.next().unwrap_or_else(|| answer(&self.model, question));
            at = self.memo.fork(at, question) + usize::from(answer);
            answer
        };
        let mut cx = context(&self.model, &state, oracle);
        let (cycles, after) = match task {
            Task::Run { block, start, end } => {
                let ops = &self.blocks[block.0 as usize];
                let cycles = state.run(&mut cx, ops, start as usize..end as usize, events);
                (cycles, StateId(self.states.insert_full(state).0 as u32))
            }
            Task::Finish => (state.finish(&mut cx), from),
            Task::LastAccess => (state.last_access(&mut cx), from),
        };
        self.memo.nodes[at] = Node::End { state: after, cycles };
        (after, cycles)
    }
}

fn context<'a>(
    model: &'a Model,
    state: &State,
    oracle: &'a mut dyn FnMut(Question) -> u8,
) -> Context<'a> {
    let now = state.credit().wrapping_neg();
    Context { model, settings: state.settings, now, oracle, stalls: None }
}

/// The events of the instructions before `cut`, and the rest. A cut at the `end` takes them all.
fn split_events(events: &[Event], cut: usize, end: usize) -> (&[Event], &[Event]) {
    events.split_at(events.partition_point(|event| event.index() < cut || cut == end))
}
