//! What instructions run against: the graph, and the records that their accesses keep.

use super::walks::Walks;
use crate::bound::guard::Guard;
use crate::bound::symbolic::graph::Builder;
use crate::bound::symbolic::learned::Learned;
use crate::bound::symbolic::plan::Plan;
use crate::bound::symbolic::sharing::Running;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Kind;
use crate::problem::Delivery;
use crate::value::Term;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Accesses {
    /// The bytes that any path has accessed in this iteration.
    pub touched: FxHashSet<Address>,
    /// The variables that a wait's head has just given a value.
    pub refreshed: FxHashSet<Address>,
    /// Since the last instruction on any path that may clear the mask: the paths that have accessed
    /// each variable under it.
    pub held: FxHashMap<(Address, Size), Guard>,
}

impl Accesses {
    pub fn refresh(&mut self, variable: Address) {
        self.refreshed.insert(variable);
    }

    /// Takes in a summarised call, which may have cleared the mask.
    pub fn after_call(&mut self, touched: &FxHashSet<Address>) {
        self.touched.extend(touched);
        self.refreshed.retain(|variable| !touched.contains(variable));
        self.held.clear();
    }

    /// Notes an access, and returns whether it is the first.
    pub fn touch(&mut self, address: Address, size: Size) -> bool {
        (0..size.bytes()).fold(true, |all, offset| self.touched.insert(address.plus(offset)) & all)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Scouting {
    pub skipped_a_store: bool,
}

/// How far below the caller's stack pointer a summarised callee may keep its frames.
pub const FRAMES: u32 = 1024;

/// Whether the callee that is being summarised only computes.
#[derive(Default)]
pub struct Purity {
    /// The stack pointer at its call.
    pub below: Option<u32>,
    pub is_spoilt: bool,
}

impl Purity {
    /// Notes something that a summarised callee may not do.
    pub fn spoil(&mut self) {
        self.is_spoilt |= self.below.is_some();
    }

    /// Notes an access. A summarised callee may only reach its own frames, and constants.
    pub fn access(&mut self, kind: Kind, first: u32, last: u32) {
        let is_own = |top: u32| kind == Kind::Ram && top - FRAMES <= first && last < top;
        self.is_spoilt |= kind != Kind::Flash && self.below.is_some_and(|top| !is_own(top));
    }
}

/// What accesses leave behind on all paths together, and how they are to be followed.
pub struct Records<'a> {
    pub learned: &'a mut Learned,
    pub accesses: Accesses,
    pub purity: Purity,
    pub scouting: Option<Scouting>,
    pub running: Running,
    /// The byte that a handler of the prelude is being given.
    pub delivering: Option<Delivery>,
    /// The frame of the code that the entry has interrupted, which may have been anywhere.
    pub interrupted: Option<u32>,
    /// The registers and the handlers' variables that were read, in order.
    pub polls: Vec<Address>,
    /// The accesses that have been seen to index a frame, each with the start of that.
    pub in_frames: FxHashSet<(Address, u32)>,
    pub walks: Walks,
    /// For a sum of an address in RAM and unknowns, that address as the code first had it.
    pub origins: FxHashMap<Term, u32>,
    /// The unknowns that point into a block of the heap, or are null.
    pub blocks: FxHashSet<Term>,
    /// Those that stand for what an allocator has loaded from its heap, each with the address.
    pub links: FxHashMap<Term, Term>,
    /// In an isolated entry, the unknowns that were loaded from a word that is free, each with that.
    pub loaded: FxHashMap<Term, Address>,
    /// The registers that constants have been written to, in order.
    pub signals: Vec<Address>,
    /// How many more entries of tables may be written out as terms.
    pub tables_left: usize,
    /// A loop's states are being counted, for which choices are worth taking apart by cases.
    pub takes_cases: bool,
}

impl<'a> Records<'a> {
    pub fn new(learned: &'a mut Learned, plan: &Plan) -> Self {
        let (accesses, purity, scouting, delivering, polls, in_frames, signals, takes_cases) =
            Default::default();
        let (running, tables_left) = (Running::Program, 2 * plan.unroll as usize);
        Self {
            learned,
            accesses,
            purity,
            scouting,
            running,
            delivering,
            interrupted: None,
            polls,
            in_frames,
            walks: Walks::default(),
            origins: FxHashMap::default(),
            blocks: FxHashSet::default(),
            links: FxHashMap::default(),
            loaded: FxHashMap::default(),
            signals,
            tables_left,
            takes_cases,
        }
    }
}

/// Runs blocks and exceptions on states. It knows nothing of calls or loops.
pub struct Stepper<'s, 'a> {
    pub graph: &'s mut Builder<'a>,
    pub records: &'s mut Records<'a>,
}
