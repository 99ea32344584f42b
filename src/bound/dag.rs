//! Every execution of the question as a path through one acyclic graph.
//!
//! Loops are unrolled or summarised, calls are inlined, and paths meet again where control does. An
//! edge's condition is a term that is right whenever its source is reached, so a set of edges whose
//! conditions contradict each other is on no execution. Node ids are in topological order, and edges
//! are sorted by the node they enter.

use super::ending::{Gap, Hazard};
use super::guard::Guard;
use super::weight::{Sense, Weight};
use crate::image::Address;
use crate::problem::{InputId, Port};
use crate::timing::{Cycles, Footprint, KnownCaches, Rebates, SpanId, StateId};
use crate::value::Term;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const START: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeId(pub u32);

impl EdgeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that happens along an edge. Spans are by far the most common, so the rest stand apart.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Span(SpanId),
    /// An index into [`Dag::notes`].
    Note(u32),
}

#[derive(Clone, Debug)]
pub enum Note {
    /// The pipeline starts afresh, in any of these states.
    Begin(Vec<StateId>),
    /// What the pipeline still owes is counted.
    Finish,
    Cost(Cycles),
    /// Any path through a summarised callee.
    Call(Arc<Callee>),
    /// From `least` to `most` whole iterations of [`Dag::repeats`]`[repeat]`.
    Repeat {
        repeat: usize,
        least: u64,
        most: u64,
    },
    /// What follows belongs to the next iteration's stimulus.
    NextStimulus,
    /// The automaton is in this state.
    State(crate::environment::StateId),
    Read(Port, Term),
    /// The load `at` finds `found` in a variable that other code stores to, where memory held `held`.
    Load {
        at: Address,
        variable: Term,
        held: Term,
        found: Term,
    },
    Choose(InputId, [Term; 2]),
    Sight(Sight),
}

/// Something that takes no time, noted only under a plan with a `watch`.
#[derive(Clone, Debug)]
pub enum Sight {
    /// The stack pointer has moved, and is from the first of these to the second.
    Stack(u32, u32),
    /// A write of a special register has put it here, which may be on another stack.
    Switch(u32),
    /// This function is stubbed, and is called with the stack pointer no lower than this.
    Stub(Address, u32),
    /// From here on interrupts may be masked, or surely are not. It is the first step of its edge.
    Masked(bool),
    Register(Address),
    /// A read of flash at an address that inputs decide.
    Lookup(Term),
    /// The exit's guard holds where a divisor is zero. The path goes on all the same.
    ZeroDivisor(Box<Exit>),
    /// The exit's guard holds where a wait with no latency goes round again.
    Waiting(Box<Exit>),
}

/// What an edge's condition decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// Which way the instruction here goes.
    Control(Address),
    /// Only how long an instruction takes.
    Timing,
    Other,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub condition: Term,
    /// Holds on every execution that takes the edge: its condition, or that and some earlier ones.
    pub implied: Term,
    pub label: Label,
    pub steps: Range<u32>,
    /// The iteration whose cycles these are. Code between iterations has none.
    pub iteration: Option<u32>,
}

/// A summarised loop. The graph holds its last, partial iteration, from a state that stands for
/// every arrival at the head; the same nodes, as far as `again`, stand for each whole iteration
/// before it.
#[derive(Clone, Debug)]
pub struct Repeat {
    pub address: Address,
    pub head: NodeId,
    pub again: NodeId,
    /// How many whole iterations were made.
    pub trips: Term,
    pub most: u64,
    /// The most that these inputs allow, as a term; a constant if that is not known.
    pub last: Term,
    /// `most` is a limit, and not merely all that `trips` can hold.
    pub is_limited: bool,
    /// `None` if a latency or a declared bound cuts it short.
    pub basis: Option<Basis>,
    /// Whole iterations of a wait with no latency cost nothing.
    pub counted: bool,
    /// What makes an iteration go on to another.
    pub staying: Vec<Term>,
    /// Terms from here on belong to the iteration.
    pub horizon: Term,
}

/// What a limit on a loop's iterations rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Counter,
    /// The number of nodes that a heap has room for.
    Nodes,
    /// The environment says so.
    Declared,
    /// Something that falls on every iteration.
    Rank,
    /// Merely the range of a value that moves one way, so it may be far too high.
    Range,
    /// The number of states that decide its course. With more iterations it never ends.
    States,
}

/// A call, or an iteration of a loop: a stretch that can be asked about on its own.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// Its forks are at nodes from `first` up to `end`.
    pub first: NodeId,
    pub end: NodeId,
    /// The first term made in it.
    pub horizon: Term,
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Hazard(Hazard),
    Gap(Gap),
    /// One of the places that the caller asked to stop at.
    Goal,
    /// A way of a branch that the caller asked about. Paths go on from here.
    Branch(crate::flow::Way),
}

/// Where paths stop short of the end.
#[derive(Clone, Debug)]
pub struct Exit {
    pub cause: Cause,
    pub at: Address,
    pub calls: Vec<Address>,
    pub node: NodeId,
    pub guard: Guard,
    /// The guard and the first term of each call under way, outermost first.
    pub frames: Vec<(Guard, Term)>,
    /// The address stored to, for a store.
    pub subject: Option<Term>,
}

#[derive(Clone, Debug)]
pub struct Dag {
    /// For each node, how many ways it forks: together their conditions always hold. One otherwise.
    pub ways: Vec<u8>,
    pub edges: Vec<Edge>,
    pub steps: Vec<Step>,
    pub notes: Vec<Note>,
    pub repeats: Vec<Repeat>,
    pub regions: Vec<Region>,
    pub exits: Vec<Exit>,
    /// Where complete executions arrive, if any can.
    pub end: Option<NodeId>,
}

/// How long each list was, so that a trial can be taken back.
#[derive(Clone, Copy)]
pub struct Mark([usize; 7]);

impl Default for Dag {
    fn default() -> Self {
        Self {
            ways: vec![1],
            edges: Vec::new(),
            steps: Vec::new(),
            notes: Vec::new(),
            repeats: Vec::new(),
            regions: Vec::new(),
            exits: Vec::new(),
            end: None,
        }
    }
}

impl Dag {
    pub fn next_node(&self) -> NodeId {
        NodeId(self.ways.len() as u32)
    }

    pub fn add_node(&mut self, ways: u8) -> NodeId {
        let node = self.next_node();
        self.ways.push(ways);
        node
    }

    pub fn note(&mut self, note: Note) -> Step {
        self.notes.push(note);
        Step::Note(self.notes.len() as u32 - 1)
    }

    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.edges[id.index()]
    }

    pub fn steps_of(&self, edge: &Edge) -> &[Step] {
        &self.steps[edge.steps.start as usize..edge.steps.end as usize]
    }

    pub fn notes_of<'a>(&'a self, edge: &Edge) -> impl Iterator<Item = &'a Note> + use<'a> {
        self.steps_of(edge).iter().filter_map(|step| match step {
            Step::Note(index) => Some(&self.notes[*index as usize]),
            Step::Span(_) => None,
        })
    }

    /// The edges that enter the nodes after `from`, up to and including `to`.
    pub fn edges_between(&self, from: NodeId, to: NodeId) -> Range<usize> {
        let after = |node| self.edges.partition_point(|edge| edge.to <= node);
        after(from)..after(to)
    }

    /// For each node from `from` to `to`, whether `to` can be reached from it.
    pub fn leading_to(&self, from: NodeId, to: NodeId) -> Vec<bool> {
        let mut leads = vec![false; to.index() - from.index() + 1];
        leads[to.index() - from.index()] = true;
        for edge in self.edges[self.edges_between(from, to)].iter().rev() {
            if edge.from >= from && leads[edge.to.index() - from.index()] {
                leads[edge.from.index() - from.index()] = true;
            }
        }
        leads
    }

    /// For each node, the edges that leave it.
    pub fn successors(&self) -> Vec<smallvec::SmallVec<[EdgeId; 2]>> {
        let mut leaving = vec![smallvec::SmallVec::new(); self.ways.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            leaving[edge.from.index()].push(EdgeId(index as u32));
        }
        leaving
    }

    /// Every condition that is not constant.
    pub fn conditions(&self) -> Vec<Term> {
        self.edges.iter().map(|edge| edge.condition).filter(|&term| term != Term::TRUE).collect()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.edges[..]) + size_of_val(&self.steps[..]) + size_of_val(&self.notes[..])
    }

    pub fn mark(&self) -> Mark {
        Mark([
            self.ways.len(),
            self.edges.len(),
            self.steps.len(),
            self.notes.len(),
            self.repeats.len(),
            self.regions.len(),
            self.exits.len(),
        ])
    }

    pub fn go_back(&mut self, Mark([nodes, edges, steps, notes, repeats, regions, exits]): Mark) {
        self.ways.truncate(nodes);
        self.edges.truncate(edges);
        self.steps.truncate(steps);
        self.notes.truncate(notes);
        self.repeats.truncate(repeats);
        self.regions.truncate(regions);
        self.exits.truncate(exits);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Context {
    pub state: StateId,
    pub caches: KnownCaches,
}

/// The contexts that can be reached, each by its heaviest way.
pub type Reached = SmallVec<[(Context, Weight); 2]>;

/// By sense, start, what is charged already, and whether it was timed in haste.
type Timings = FxHashMap<(Sense, Context, Rebates, bool), Arc<(Reached, Footprint)>>;

/// What a stretch of code can do to the masks.
#[derive(Clone, Copy, Default)]
pub struct Masking {
    pub may_mask: bool,
    pub may_end_masked: bool,
    pub may_leave_alone: bool,
}

/// The dag of a summarised callee, and where it leads from each context that it was timed in.
pub struct Callee {
    pub dag: Dag,
    pub timed: Mutex<Timings>,
    pub masks: OnceLock<Masking>,
}

impl Callee {
    pub fn new(dag: Dag) -> Self {
        Self { dag, timed: Mutex::default(), masks: OnceLock::new() }
    }

    pub fn timed(&self) -> MutexGuard<'_, Timings> {
        self.timed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Callee {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.dag.fmt(formatter)
    }
}
