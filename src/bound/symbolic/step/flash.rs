//! Stores that program or erase the flash. The core then stalls for a time that is not modelled.

use super::processor::{Stop, Symbolic};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::Key;
use crate::image::Address;
use crate::isa::Fault;
use crate::machine::Kind;

impl Symbolic<'_, '_> {
    /// What comes of a store to flash. It is meant, and no fault, if the iteration has written to the
    /// flash's controller, or if the program does so and the store goes nowhere else.
    pub fn store_to_flash(&mut self) -> Stop {
        let (problem, map) = (self.graph.problem, &self.graph.chip.map);
        let commands = problem.flash_commands();
        let landings = || problem.known.any.facts().stored_by(self.state.pc);
        let is_in_flash = |at: u32| map.kind_at(Address(at)) == Kind::Flash;
        let is_aimed = !commands.is_empty()
            && landings().is_some_and(|all| all.iter().all(|it| is_in_flash(it.first)));
        let mut keys = commands.iter().map(|&it| Key::of(it));
        match is_aimed || keys.any(|it| self.graph.peek(self.state, it) != self.graph.initial(it)) {
            true => Gap::FlashProgramming.into(),
            false => Hazard::Fault(Fault::ReadOnly).into(),
        }
    }
}
