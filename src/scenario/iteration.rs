//! How one concrete iteration went, and how to watch it.

use crate::image::Address;
use crate::isa::{Fault, Size};
use crate::timing::Cycles;
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Iteration {
    /// Computing, and the turns of waits that have a latency.
    pub cycles: Cycles,
    /// Whole turns of waits that have no latency.
    pub waiting: Cycles,
    /// Those that `cycles` covers.
    pub instructions: u64,
    pub end: End,
    /// Raw bits, in the order of `Scenario::outputs`.
    pub outputs: SmallVec<[u64; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Completed,
    Fault {
        fault: Fault,
        at: Address,
        address: Option<Address>,
    },
    Unsupported {
        at: Address,
    },
    /// The machine came back to the same state, or sleeps with nothing to wake it.
    Endless {
        at: Address,
    },
    /// The limit on instructions ran out.
    TooLong {
        at: Address,
    },
    /// The run is not one that the environment allows.
    Forbidden(Breach),
    /// The iteration never began: the caller or a handler of the prelude ended like this.
    NotReached(Box<End>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Breach {
    Latency { head: Address, most_turns: u64 },
    LoopBound { head: Address, most_turns: u64 },
}

/// Sees the counted part of an iteration. What is not overridden costs nothing.
#[allow(unused_variables, reason = "the names document the defaults")]
pub trait Observer {
    /// A straight run of instructions begins.
    #[inline(always)]
    fn block(&mut self, address: Address) {}
    #[inline(always)]
    fn call(&mut self, from: Address, to: Address) {}
    #[inline(always)]
    fn returned(&mut self, to: Address) {}
    #[inline(always)]
    fn load(&mut self, at: Address, address: Address, size: Size, value: u32) {}
    #[inline(always)]
    fn store(&mut self, at: Address, address: Address, size: Size, value: u32) {}
}

impl Observer for () {}
