//! What the user has declared, as far as the facts depend on it.

use super::extent::Extent;
use crate::image::Address;
use crate::isa::Instruction;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Given {
    /// Functions and supervisor calls that are not run.
    pub stubs: Vec<Address>,
    pub stubbed_calls: Vec<u8>,
    /// The stub at each one's address stores any number as that stores r12.
    pub stub_stores: Vec<Instruction>,
    /// Memory and registers that may hold anything. Sorted, and not overlapping.
    pub inputs: Vec<Extent>,
    pub start: Start,
    /// A place whose registers are wanted. The start of a function that has a symbol needs none.
    pub place: Option<Address>,
    /// More of those, where the activations of tasks begin.
    pub activations: Vec<Address>,
    /// Every run ends there, so that the facts are those of the first arrival.
    pub ends_there: bool,
}

/// Where every run begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    #[default]
    Reset,
    /// There is no start-up: memory is as the image loads it, and `main` and the handlers are called.
    Loaded,
    /// From one booted state, with what cannot be resolved left out. That is a guess, which only
    /// serves to find inputs where the facts are incomplete.
    Booted,
    /// Nothing runs but what is probed, from one booted state.
    Alone,
}
