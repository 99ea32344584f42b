//! What the walk of one function needs of the rest of the program.

use super::expression::Word;
use super::piece::Value;
use super::state::{Activation, State};
use super::world::World;
use crate::flow::Block;
use crate::image::Address;
use crate::isa::Instruction;
use crate::isa::Register;
use smallvec::SmallVec;

/// Why the walk of a function broke off.
pub enum Halt {
    /// Control passes along edges that the graph lacks.
    Edges(Vec<(Address, Address)>),
    /// The function looks at what its caller left in these registers.
    Uses(u16),
    /// The instruction here cannot be decoded.
    Unsupported(Address),
    Stopped,
}

/// The states in which a call ends.
#[derive(Clone, Default)]
pub struct Returns {
    pub to_caller: SmallVec<[Box<State>; 2]>,
    /// Some helpers pop their caller's frame, and return for it.
    pub for_caller: SmallVec<[Box<State>; 2]>,
}

/// What a walk needs of the rest of the program.
pub trait Program {
    fn world(&mut self) -> &mut World;
    fn call(
        &mut self,
        by: &Activation,
        from_and_to: (Address, Address),
        state: Box<State>,
    ) -> Result<Returns, Halt>;
    /// Takes a state past a call through a number that no address went into.
    fn unresolved_call(
        &mut self,
        by: &Activation,
        at: Address,
        state: Box<State>,
    ) -> Result<Box<State>, Halt>;
    /// Takes a state past a call of any function in the blob.
    fn wild_call(&mut self, by: &Activation, state: Box<State>) -> Result<Box<State>, Halt>;
    fn is_stubbed(&self, block: &Block) -> bool;
    fn stub_stores(&self, stub: Address) -> Vec<Instruction>;
    fn is_stubbed_call(&self, number: u8) -> bool;
    /// Whether this only picks a case of a `switch`, as the graph has worked out.
    fn is_switch(&mut self, function: Address) -> bool;
    /// Whether this computes with its return address, and so goes on with its caller's work.
    fn is_continuation(&mut self, function: Address) -> bool;
    /// Whether a label lies here, in hand-written code that the graph may have taken to end at it.
    fn is_label(&self, address: Address) -> bool;
    /// Where a jump by an offset that is not known can land: on the rest of its function.
    fn instructions_after(&mut self, jump: &Instruction) -> Vec<Address>;
    fn is_decodable(&self, address: Address) -> bool;
    /// Whether every run ends at the place that is asked about.
    fn ends_there(&self) -> bool;
    fn should_stop(&mut self) -> bool;
}

/// What a call that is not followed may leave in the registers.
pub fn forget_results(state: &mut State) {
    [0, 1, 2, 3, 12].into_iter().for_each(|index| state.set(Register::new(index), Value::ANY));
    state.registers.single[..16].fill(Word::of(Value::ANY));
    state.registers.flags = Default::default();
    state.registers.fpscr.comparison = Default::default();
}
