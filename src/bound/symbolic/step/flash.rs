//! Programming and erasing the flash. The core stalls at its next fetch until that is done.
//!
//! That time is only known as the latency of a wait. So an erase has to be followed by such a wait, and
//! all else is a gap.

use super::processor::{Stop, Symbolic};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{Key, Own};
use crate::image::Address;
use crate::isa::{Fault, Processor};
use crate::machine::Kind;
use crate::target::Medium;
use crate::value::{Binary, Compare, Domain, Value};

impl Symbolic<'_, '_> {
    /// What comes of a store to flash. It is meant, and no fault, if the iteration has written to the
    /// flash's controller, or if the program does so and the store goes nowhere else, or is `at` a place
    /// that the image leaves blank.
    pub fn store_to_flash(&mut self, at: Option<Address>) -> Stop {
        let (problem, map) = (self.graph.problem, &self.graph.chip.map);
        let commands = problem.flash_commands();
        let facts = problem.known.any.facts();
        let landings = || facts.stored_by(self.state.pc);
        let is_in_flash = |at: u32| map.kind_at(Address(at)) == Kind::Flash;
        let is_aimed = !commands.is_empty()
            && (at.is_some_and(|at| facts.is_blank(at))
                || landings().is_some_and(|all| all.iter().all(|it| is_in_flash(it.first))));
        let mut keys = commands.iter().map(|&it| Key::of(it));
        match is_aimed || keys.any(|it| self.graph.peek(self.state, it) != self.graph.initial(it)) {
            true => Gap::FlashProgramming.into(),
            false => Hazard::Fault(Fault::ReadOnly).into(),
        }
    }

    /// Looks at a store to EEPROM or option bytes, which the machine takes like one to RAM. It programs
    /// nothing unless some code unlocks the controller.
    pub fn heed_programming(&self, address: u32) -> Result<(), Stop> {
        let medium = self.graph.chip.target.region_at(Address(address)).map(|it| it.medium);
        let programs = matches!(medium, Some(Medium::Factory | Medium::Eeprom))
            && self.state.trail.iteration.is_some()
            && !self.graph.problem.flash_commands().is_empty();
        if programs { Err(Gap::FlashProgramming.into()) } else { Ok(()) }
    }

    /// Looks at a write of `value` to a register, that is about to be made.
    pub fn heed_flash_command(&mut self, word: Address, value: Value) -> Result<(), Stop> {
        let chip = self.graph.chip;
        if self.state.trail.iteration.is_none() || !chip.is_flash_command(word) {
            return Ok(());
        } else if !chip.target.latencies.iter().any(|it| chip.is_flash_command(it.flag.address)) {
            return Err(Gap::FlashProgramming.into());
        }
        // The wait's latency goes by the settings, so they have to be those that the erase began with.
        if self.graph.erasing(self.state).range.single() != Some(0) {
            return Err(Gap::FlashProgramming.into());
        }
        let commands = chip.peripherals.devices.commands(word);
        let given = self.binary_with(Binary::And, value, commands);
        let is_idle = self.compare_with(Compare::Equal, given, 0);
        if !self.decide(is_idle)? {
            let here = self.word(self.state.pc.0);
            self.graph.hold_word(self.state, Own::Erasing, here);
        }
        Ok(())
    }
}
