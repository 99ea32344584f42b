//! Everything that the world chooses in one iteration.

use super::InputId;
use crate::environment::StateId;
use crate::image::Address;
use std::collections::BTreeMap;

/// A source of values that is asked again and again within an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Port {
    /// The bits of a register's word that neither its model nor a declared input decides.
    Register(Address),
    /// An input with `each_read`.
    Input(InputId),
    /// What a stub returns: see [`Stub::port`](super::Stub::port).
    Call(Address),
    /// A variable at each arrival at a wait's head. For a tick counter, the amount it advances.
    Polled { wait: Address, variable: Address },
    /// Asked before the instruction here until it gives zero: the number of an exception that fires.
    /// A list that runs out gives zero. These sort last.
    Preempt(Address),
}

/// One iteration's choices.
///
/// An absent argument or declared input has its default. Absent state, and an absent variable that a
/// handler writes, stay as they are. An absent port gives its usual value, and a list that runs out
/// repeats its last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stimulus {
    pub values: BTreeMap<InputId, u64>,
    pub reads: BTreeMap<Port, Vec<u32>>,
    /// The automaton's state, whose prelude runs first.
    pub state: StateId,
}
