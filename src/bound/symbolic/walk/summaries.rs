//! The summaries that one symbolic execution has made, of callees and of loops.

use crate::bound::dag::{Callee, Exit};
use crate::bound::symbolic::graph::arithmetic::Kind;
use crate::bound::symbolic::graph::{Key, Outline, Pieces, Saved};
use crate::bound::symbolic::induction::Invariant;
use crate::image::Address;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

/// The calls that can share a summary.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub callee: Address,
    pub link: u32,
    pub stack: u32,
    pub exception: u16,
    pub kind: Option<Kind>,
}

/// Registers are named by their index in [`values_of`](crate::bound::symbolic::graph::values_of).
pub struct Summary {
    /// What it takes from its caller. Any other register may hold anything.
    pub arguments: Vec<(usize, Outline)>,
    pub memory: Rc<BTreeMap<Key, Pieces>>,
    pub saved: SmallVec<[Saved; 8]>,
    /// It only computes, and every path returns.
    pub is_pure: bool,
    /// Absent if no path returns.
    pub paths: Option<Arc<Callee>>,
    /// One for each place where paths stop, and each cause.
    pub exits: Vec<Exit>,
    pub effects: Effects,
}

#[derive(Default)]
pub struct Effects {
    pub results: Vec<(usize, Outline)>,
    pub stored: Vec<(Key, Pieces)>,
    /// The words of its frames, and those of which nothing is known.
    pub lost: Vec<Key>,
    pub forgotten: Vec<(Key, Key)>,
    /// What it adds to the records.
    pub touched: FxHashSet<Address>,
    pub polls: Vec<Address>,
    pub signals: Vec<Address>,
    pub may_be_busy: bool,
    pub is_surely_busy: bool,
}

#[derive(Default)]
pub struct Summaries {
    pub known: FxHashMap<CallSite, Vec<Rc<Summary>>>,
    /// Callees that do more than compute, or are too long to be taken for a computation.
    pub impure: FxHashSet<Address>,
    /// Those that do not return as a call should, or are being summarised.
    pub refused: FxHashSet<Address>,
    /// Those whose recursion a modular execution has given up.
    pub bottomless: FxHashSet<Address>,
    /// The loops that it has summarised, by head and by the call that their function is in.
    pub loops: FxHashSet<(Address, Option<Address>)>,
    /// Those that it has given up. It does so at once from then on, so no trial misses a later path.
    pub given_up: FxHashSet<(Address, Option<Address>)>,
    /// The last invariant of each loop by its head, its stack pointer, and whether it was scouted.
    pub invariants: FxHashMap<(Address, Option<u32>, bool), Invariant>,
}
