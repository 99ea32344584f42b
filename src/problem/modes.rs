//! The special registers at the entry: a function may be called from a handler, or under a mask.

use super::allowed::Allowed;
use super::definition::{Between, Problem, Shape};
use super::input::{Cell, Input, Role};
use super::names::Named;
use super::options::StateMode;
use crate::image::Address;
use crate::isa::{Instruction, Mode};
use crate::machine::register::{CONTROL_FPCA, ICSR};
use std::ops::RangeInclusive;

/// The exception's number, in IPSR and in ICSR.
const ACTIVE: RangeInclusive<u8> = 0..=8;

impl Problem {
    /// Frees those that can differ between calls, and that the entry may look at.
    pub(super) fn free_modes(&mut self) {
        let is_declared_boot = self.state == StateMode::Boot && self.known.first.is_none();
        let is_reset = self.image.vector_table().is_some_and(|table| table.reset == self.entry);
        if is_declared_boot || is_reset || !self.known.any.is_reached() {
            return;
        }
        let (mut code, footprint) = (self.code(), &self.known.any.footprint);
        let own: Vec<_> =
            footprint.functions.iter().chain([&self.entry]).map(|&at| code.function(at)).collect();
        let reads_status = footprint.may_read(ICSR);
        drop(code);
        for (mode, bits, allowed) in self.varying_modes() {
            if mode == Mode::Ipsr && reads_status && matches!(self.shape, Shape::Function { .. }) {
                let status = Named::word(ICSR.to_string(), Cell::Device(ICSR));
                self.free_mode(status, ACTIVE, allowed.clone());
            }
            // FPSCR starts afresh unless the caller has used the FPU.
            if mode == Mode::Fpscr {
                let control = Named::word(Mode::Control.name(), Cell::Mode(Mode::Control));
                self.free_mode(control, CONTROL_FPCA as u8..=CONTROL_FPCA as u8, Allowed::any(1));
            }
            let mut instructions = own.iter().flat_map(|graph| graph.instructions());
            match mode == Mode::Fpscr || instructions.any(|one| one.reads_mode(mode)) {
                true => self.free_mode(Named::word(mode.name(), Cell::Mode(mode)), bits, allowed),
                false => self.unsettled_modes.push(mode),
            }
        }
    }

    /// Whether earlier code may have left other flags than the snapshot has. No input sets them.
    pub fn flags_vary(&self) -> bool {
        self.state != StateMode::Boot && !matches!(self.shape, Shape::Handler { .. })
    }

    fn free_mode(&mut self, whole: Named, bits: RangeInclusive<u8>, allowed: Allowed) {
        let Ok(mut named) = whole.bits(bits) else { return };
        if matches!(named.place.cell, Cell::Device(_)) {
            named.name = format!("stored({})", named.name);
        }
        let present = self.program().value(named.place);
        let input = Input::new(named, allowed.with(present), present, Role::FreedState);
        self.add_undeclared(Input { each_iteration: self.between == Between::Reenter, ..input });
    }

    /// Each with the bits that can differ, and their values.
    fn varying_modes(&self) -> Vec<(Mode, RangeInclusive<u8>, Allowed)> {
        let (exceptions, registers) = (self.known.any.exceptions(), self.start.registers());
        let has_others = exceptions.iter().any(|&one| one != registers.alias_of);
        let numbers =
            Allowed::values(9, exceptions.into_iter().map(u64::from)).filter(|_| has_others);
        let mut varying = Vec::from_iter(numbers.map(|numbers| (Mode::Ipsr, ACTIVE, numbers)));
        let setters = self.known.any.facts().mode_setters();
        let is_handler = matches!(self.shape, Shape::Handler { .. });
        let fields = [
            (Mode::Primask, 0..=0),
            (Mode::Faultmask, 0..=0),
            (Mode::Basepri, 0..=7),
            (Mode::Control, 0..=u8::from(!is_handler)),
            (Mode::Fpscr, 22..=26),
        ];
        // A handler can preempt code that masks less urgent ones, or that has no privilege.
        let may_vary = |mode: Mode| match self.shape {
            Shape::Function { .. } => true,
            Shape::Handler { .. } => matches!(mode, Mode::Basepri | Mode::Control),
            _ => false,
        };
        for (mode, bits) in fields.into_iter().filter(|field| may_vary(field.0)) {
            // A run-time library chooses its rounding once, and boot has seen it do so.
            let is_settled = |(block, one): &(Address, Instruction)| {
                mode == Mode::Fpscr
                    && self.startup.first_runs.contains_key(block)
                    && !one.it.is_active()
            };
            if setters.iter().any(|setter| setter.1.sets_mode(mode) && !is_settled(setter)) {
                varying.push((mode, bits.clone(), Allowed::any(bits.len() as u8)));
            }
        }
        varying
    }
}
