//! What symbolic execution leaves besides its dags, and why it may break off.

use crate::bound::dag::Dag;
use crate::bound::guard::Guards;
use crate::problem::{InputId, Port};
use crate::timing::{Automaton, StateId};
use crate::value::{Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Why symbolic execution broke off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Stopped,
    OutOfWork,
    OutOfMemory,
    /// What a store outside its array may have overwritten is too much to follow.
    OutOfBounds,
    /// So is what stores that can land anywhere have.
    WildStores,
    /// A wait has turned out longer than an earlier call of it was given.
    LongerWait,
    /// Something was learnt that the innermost call needs from its start. It never gets further out.
    StartOver,
}

#[derive(Clone, Default)]
pub struct Findings {
    /// A finer plan might be more precise.
    pub coarse: bool,
    /// It went on [modularly](super::graph::Builder::is_modular) from some point.
    pub is_modular: bool,
    /// The clock or the memory made it so.
    pub is_late: bool,
    /// It was the memory that did so.
    pub is_crowded: bool,
    /// A loop has been unrolled by the values of its counter.
    pub is_partitioned: bool,
    /// The work done when a store was first seen that may leave the array it points into.
    pub out_of_bounds_at: Option<u64>,
    /// An access has been seen that may leave the frame it is based in.
    pub may_leave_frame: bool,
    /// How often a store that can land anywhere has been followed.
    pub wild_stores: u64,
    /// The variables that stand for reads.
    pub ports: FxHashMap<Term, Port>,
    /// The state that the first iteration starts with, as far as it was looked at.
    pub state: BTreeMap<InputId, [Term; 2]>,
    /// The previous inputs, previous outputs and variables that the automaton starts with, by slot.
    pub before: [BTreeMap<usize, [Term; 2]>; 3],
    pub lowest_stack: u32,
}

impl Findings {
    /// Whether nothing but its frame is likely to end a walk along a local array.
    pub fn needs_frames(&self) -> bool {
        self.may_leave_frame && (self.is_modular || self.is_partitioned)
    }
}

/// What the dags of one symbolic execution share.
pub struct Execution {
    pub terms: Terms,
    pub guards: Guards,
    pub automaton: Automaton,
    /// Some timing state.
    pub first: StateId,
    pub findings: Findings,
}

/// A dag with what its terms and guards mean. It may still be growing.
#[derive(Clone, Copy)]
pub struct View<'v> {
    pub dag: &'v Dag,
    pub terms: &'v Terms,
    pub guards: &'v Guards,
    pub findings: &'v Findings,
}

impl Execution {
    pub fn view<'v>(&'v self, dag: &'v Dag) -> View<'v> {
        View { dag, terms: &self.terms, guards: &self.guards, findings: &self.findings }
    }
}
