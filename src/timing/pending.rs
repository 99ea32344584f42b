//! The room's signatures, until their bodies land.
use super::{Cycles, Event};
use crate::image::Address;
use crate::isa::Instruction;
use crate::isa::{Size, Variable};
use crate::target::Target;
use crate::value::Domain;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccessClass(pub(super) u32);
impl AccessClass {
    pub(super) const LINE_MASK: u32 = 0;
}
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Settings(pub(super) u32);
/// The addresses from `low` to `high` with `address & mask == value` all have `class`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassedRange {
    pub low: Address,
    pub high: Address,
    pub mask: u32,
    pub value: u32,
    pub class: AccessClass,
}
#[derive(Debug)]
pub struct Model;
impl Model {
    pub fn new(_target: &Target) -> Self {
        todo!()
    }
    pub fn access_class(&self, _address: Address, _size: Size) -> AccessClass {
        todo!()
    }
    pub fn access_classes(&self, _low: Address, _high: Address, _size: Size) -> Vec<ClassedRange> {
        todo!()
    }
    /// Below `OPERAND_CLASSES`; a larger class never takes less time.
    pub fn operand_class<D: Domain>(
        &self,
        _d: &mut D,
        _operation: Variable,
        _a: D::Word,
        _b: D::Word,
    ) -> Option<D::Word> {
        todo!()
    }
    pub fn settings(&self, _read_register: impl Fn(Address) -> u32) -> Settings {
        todo!()
    }
    pub fn controls(&self, _address: Address) -> bool {
        todo!()
    }
    /// Cold, at clock phase zero.
    pub fn caches(&self) -> Caches {
        todo!()
    }
}
pub const OPERAND_CLASSES: u32 = 13;
/// Raw halfwords of code; any `Fn(Address) -> u16` will do. Give 0 where nothing is mapped.
pub trait Code {
    fn halfword(&self, address: Address) -> u16;
}
impl<F: Fn(Address) -> u16> Code for F {
    fn halfword(&self, address: Address) -> u16 {
        self(address)
    }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpanId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
/// `clone_from` does not allocate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caches;
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KnownCaches;
impl KnownCaches {
    pub fn unknown() -> Self {
        todo!()
    }
    pub fn cold() -> Self {
        todo!()
    }
    pub fn join(&self, _other: &Self) -> Self {
        todo!()
    }
}
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub state: StateId,
    pub cycles: Cycles,
    pub caches: KnownCaches,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    Fetch,
}
/// One per instruction. `Stall` has Display.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explained {
    pub cycles: Cycles,
    pub stalls: Vec<(Stall, Cycles)>,
}
pub struct Automaton;
impl Automaton {
    pub fn new(_model: Arc<Model>) -> Self {
        todo!()
    }
    pub fn start(&mut self, _entry: Address, _settings: Settings) -> StateId {
        todo!()
    }
    pub fn starts(&mut self, _entry: Address, _settings: Settings) -> Vec<StateId> {
        todo!()
    }
    /// For replay: register a block once, then `run` it.
    pub fn block(&mut self, _instructions: &[Instruction], _code: &impl Code) -> BlockId {
        todo!()
    }
    /// Times the instructions `part` of the block; events are indexed from the block's start. Has its own per-block cache.
    pub fn run(
        &mut self,
        _state: StateId,
        _block: BlockId,
        _part: std::ops::Range<usize>,
        _events: &[Event],
        _caches: &mut Caches,
    ) -> (StateId, Cycles) {
        todo!()
    }
    pub fn span(
        &mut self,
        _instructions: &[Instruction],
        _events: &[Event],
        _code: &impl Code,
    ) -> SpanId {
        todo!()
    }
    pub fn advance(
        &mut self,
        _state: StateId,
        _span: SpanId,
        _caches: &mut Caches,
    ) -> (StateId, Cycles) {
        todo!()
    }
    pub fn outcomes(
        &mut self,
        _state: StateId,
        _span: SpanId,
        _known: &KnownCaches,
    ) -> smallvec::SmallVec<[Outcome; 2]> {
        todo!()
    }
    /// What is still owed at the end of an iteration. Changes nothing.
    pub fn finish(&mut self, _state: StateId, _caches: &Caches) -> Cycles {
        todo!()
    }
    /// The most that `finish` can give.
    pub fn finish_bound(&mut self, _state: StateId, _known: &KnownCaches) -> Cycles {
        todo!()
    }
    /// For CYCCNT and timers: `state` is after a span that ends with the accessing instruction (its events so far included).
    /// Add the result to the cycles counted up to `state` to get the cycle of that last access. Changes nothing.
    pub fn last_access(&mut self, _state: StateId, _caches: &Caches) -> Cycles {
        todo!()
    }
    pub fn explain(
        &mut self,
        _state: StateId,
        _span: SpanId,
        _caches: &mut Caches,
    ) -> (StateId, Vec<Explained>) {
        todo!()
    }
}
