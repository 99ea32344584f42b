//! The scenario itself: a start, an end, and what the world may choose on the way.

use super::pending::{Automaton, Environment, Image, Snapshot, StateId, Target};
use super::{
    Assumption, Input, InputId, Options, Output, ScenarioError, Shared, StateMode, Stub, StubSite,
};
use crate::image::Address;
use crate::timing::Cycles;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// Where an iteration ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// At the return, whose refill counts. LR holds `returns_to` in the start snapshot.
    Function { returns_to: Address },
    /// The start snapshot is in the interrupted code, with pc where the handler returns to.
    /// Exception entry and return count.
    Handler { exception: u16 },
    /// Before this instruction, once at least one has run.
    Until(Address),
}

/// What happens from the end of one iteration to the start of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Between {
    /// The caller's code runs, uncounted, until it reaches the entry.
    Caller,
    /// Registers and pc are as at the start again; memory and peripherals carry over.
    Reenter,
}

/// A step of a state's prelude, which runs uncounted before the iteration's inputs are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// The real handler runs to its return. Its reads come from the iteration's ports.
    Raise(u16),
    /// These inputs are stored to memory, as DMA would, before the actions that follow.
    Fill(Vec<InputId>),
    /// SysTick and the timers advance, and the handlers that this triggers run.
    Elapse(Cycles),
}

pub struct Scenario {
    pub image: Arc<Image>,
    pub target: Arc<Target>,
    /// The machine at the entry, with fresh objects laid out and every input at its default.
    pub start: Snapshot,
    pub entry: Address,
    pub shape: Shape,
    pub between: Between,
    pub state: StateMode,
    pub clock_hz: Option<u64>,
    pub environment: Environment,
    pub automaton: Automaton,
    pub assumptions: Vec<Assumption>,
    pub inputs: Vec<Input>,
    /// The environment's inputs, in its order.
    pub declared: Vec<InputId>,
    pub outputs: Vec<Output>,
    pub stubs: Vec<Stub>,
    pub(super) by_word: FxHashMap<Address, SmallVec<[InputId; 2]>>,
}

impl Scenario {
    /// Boots the image and works out what is free.
    pub fn new(
        _image: Arc<Image>,
        _target: Arc<Target>,
        _options: &Options,
    ) -> Result<Self, ScenarioError> {
        todo!()
    }

    /// Frees the pinned state at these (address, size in bytes), which the program was found to store
    /// to. Existing ids stay valid. Returns whether anything was freed.
    pub fn free_more(&mut self, _stored: impl IntoIterator<Item = (Address, u32)>) -> bool {
        todo!()
    }

    #[inline]
    pub fn input(&self, id: InputId) -> &Input {
        &self.inputs[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = InputId> + use<> {
        (0..self.inputs.len() as u32).map(InputId)
    }

    /// The inputs with bits in this word of memory or of a peripheral, in the order of their ids.
    #[inline]
    pub fn inputs_in(&self, word: Address) -> &[InputId] {
        self.by_word.get(&word).map_or(&[], |ids| ids)
    }

    pub fn stub(&self, site: StubSite) -> Option<&Stub> {
        self.stubs.iter().find(|stub| stub.site == site)
    }

    /// The variable that holds this byte, if an enabled handler writes it.
    pub fn handler_written(&self, _address: Address) -> Option<Shared> {
        todo!()
    }

    /// The most whole turns that the environment declares for a loop. `body` is where its blocks
    /// start.
    pub fn loop_bound(&self, _head: Address, _body: &[Address]) -> Option<u64> {
        todo!()
    }

    /// The latency that the environment declares for a wait that reads `polled`.
    pub fn latency(&self, _head: Address, _polled: &[Address]) -> Option<Cycles> {
        todo!()
    }

    pub fn prelude(&self, _state: StateId) -> &[Action] {
        todo!()
    }
}
