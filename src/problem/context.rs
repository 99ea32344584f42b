//! What the core is in the middle of when the entry starts: the code that a handler interrupts, the
//! exceptions that are active, and floats that are yet to be stacked. The snapshot shows one case.

use super::allowed::Allowed;
use super::definition::{Between, Problem, Shape};
use super::input::{Cell, Input, Role};
use super::names::Named;
use super::options::StateMode;
use crate::facts::{Location, Space};
use crate::image::{Address, Slot};
use crate::isa::{Condition, Flow, Instruction, Operation, Register, Size};
use crate::machine::Exception;
use crate::machine::exception::{Interrupted, LAZY_BYTES};
use crate::machine::register::*;
use std::collections::BTreeSet;
use std::ops::Range;

impl Problem {
    /// Whether the snapshot is one of many states at the entry, and not the one that was declared.
    pub fn context_varies(&self) -> bool {
        self.state != StateMode::Boot
            && self.image.vector_table().is_none_or(|table| table.reset != self.entry)
    }

    /// The registers that hold whatever earlier code left. An input may set some of them.
    pub fn leftover_registers(&self) -> Vec<Register> {
        let numbers = match self.shape {
            _ if !self.context_varies() => 0..0,
            Shape::Handler { .. } => 0..15,
            // In a sequence the caller is run, and the facts have said what it keeps there.
            Shape::Function { .. } if self.between == Between::Reenter || !self.is_sequence => {
                4..12
            }
            _ => 0..0,
        };
        let is_handler = matches!(self.shape, Shape::Handler { .. });
        let is_as_booted = |register: &Register| {
            let held = self.known.any.register(*register).exact();
            !is_handler && held == Some(self.start.registers().general[register.index()])
        };
        numbers.map(Register::new).filter(|it| *it != Register::SP && !is_as_booted(it)).collect()
    }

    /// Whether the process stack may be elsewhere than the snapshot has it, while the main one is in use.
    pub fn process_stack_varies(&self) -> bool {
        self.context_varies()
            && self.start.registers().exception == 0
            && self.known.any.facts().sets_process_stack()
    }

    /// The exceptions that can be active while the entry runs, its own aside if it is a handler.
    fn active_exceptions(&self) -> BTreeSet<u16> {
        let own = match self.shape {
            Shape::Handler { exception } => vec![exception],
            _ => self.known.any.exceptions(),
        };
        let is_handler = matches!(self.shape, Shape::Handler { .. });
        let preempted = self.interrupts.iter().filter(|other| {
            let mut handlers = own.iter().filter(|&&it| it != 0 && it != other.exception);
            handlers.any(|&it| self.interrupt(it).is_none_or(|own| own.may_preempt(other)))
        });
        let callers = own.iter().copied().filter(|&it| it != 0 && !is_handler);
        preempted.map(|it| it.exception).chain(callers).collect()
    }

    /// The bits of one of the core's registers that may read otherwise than the snapshot has them,
    /// though neither a store nor an input changes them.
    pub fn unsettled_bits(&self, register: Address) -> u32 {
        let system = &self.start.chip().peripherals.system;
        let shows_active = system.active_bits(register, 0..16 + system.interrupts()) != 0;
        let active = (shows_active && self.context_varies()).then(|| self.active_exceptions());
        let has_lazy_state = [FPCCR, FPCAR].contains(&register) && !self.interrupts.is_empty();
        system.unknown_bits(register)
            | system.active_bits(register, active.into_iter().flatten())
            | if has_lazy_state { system.lazy_bits(register) } else { 0 }
    }

    /// What else the entry can interrupt, if it is a handler that looks at its `EXC_RETURN`.
    pub fn other_interrupted(&self) -> Vec<Interrupted> {
        let (is_handler, start) =
            (matches!(self.shape, Shape::Handler { .. }), self.start.registers());
        if !(is_handler && self.context_varies() && start.exception == 0 && self.looks_at_link()) {
            return Vec::new();
        }
        let has = |bit: u32| start.control >> bit & 1 == 1;
        let booted = Interrupted {
            under: None,
            process_stack: has(CONTROL_SPSEL),
            floats: has(CONTROL_FPCA),
        };
        let on_main_stack = Interrupted { process_stack: false, ..booted };
        let mut all = vec![on_main_stack];
        if booted.process_stack || self.known.any.facts().sets_process_stack() {
            all.push(Interrupted { process_stack: true, ..booted });
        }
        let under = self.active_exceptions().pop_first();
        all.extend(under.map(|it| Interrupted { under: Some(Exception(it)), ..on_main_stack }));
        let plain =
            all.iter().filter(|it| it.floats).map(|&it| Interrupted { floats: false, ..it });
        all.extend(plain.collect::<Vec<_>>());
        all.retain(|&it| it != booted);
        all
    }

    /// Whether the entry's own code does more with its first link than to save it and return by it.
    fn looks_at_link(&self) -> bool {
        let graph = self.code().function(self.entry);
        let looks = |one: &Instruction| {
            one.reads().contains(Register::LR)
                && one.flow() == Flow::Next
                && !matches!(one.operation, Operation::StoreMultiple { base, .. } if base.n == Register::SP)
                && !matches!(one.operation, Operation::Store { .. } | Operation::StoreDual { .. })
        };
        let replaces = |one: &Instruction| {
            one.writes().contains(Register::LR) && one.condition == Condition::Always
        };
        let (mut waiting, mut seen) = (vec![graph.entry()], BTreeSet::new());
        while let Some(id) = waiting.pop() {
            let block = graph.block(id);
            match block.instructions.iter().find(|one| looks(one) || replaces(one)) {
                Some(one) if looks(one) => return true,
                Some(_) => {}
                None => waiting.extend(block.successors.iter().filter(|&&it| seen.insert(it))),
            }
        }
        false
    }

    /// Lets a function that a handler calls be the first there to use the FPU, which then stacks the
    /// interrupted code's floats. They go to the end of `spare`, which is shortened.
    pub(super) fn free_lazy_stacking(&mut self, spare: &mut Range<u32>) {
        let owes = self.start.stored(FPCCR) >> FPCCR_LSPACT & 1 == 1;
        let Some(room) = spare.end.checked_sub(LAZY_BYTES).filter(|&it| it >= spare.start) else {
            return;
        };
        if owes || !self.may_owe_floats() {
            return;
        }
        spare.end = room & !7;
        let word = |word: Address| Named::word(word.to_string(), Cell::Device(word));
        let flag = word(FPCCR).bits(FPCCR_LSPACT as u8..=FPCCR_LSPACT as u8).ok();
        let place = Allowed::values(32, [spare.end.into()]).map(|it| (word(FPCAR), it));
        for (named, allowed) in flag.map(|it| (it, Allowed::any(1))).into_iter().chain(place) {
            let named = Named { name: format!("stored({})", named.name), ..named };
            let input = Input::new(named, allowed, 0, Role::FreedState);
            self.add_undeclared(Input {
                each_iteration: self.between == Between::Reenter,
                ..input
            });
        }
    }

    fn may_owe_floats(&self) -> bool {
        let any = &self.known.any;
        let settings = any.words(any.value(Location::new(Space::Memory, FPCCR.0), Size::Word));
        let is_lazy = settings.iter().any(|it| it.possible_bits() >> FPCCR_LSPEN & 1 == 1);
        let interrupts_floats = |&it: &u16| it != 0 && any.facts().uses_floats_besides(it);
        // Its caller has used the FPU to pass a float.
        let mut slots = self.parameters.iter().flat_map(|it| &it.slots);
        self.target.fpu
            && matches!(self.shape, Shape::Function { .. })
            && self.context_varies()
            && is_lazy
            && any.uses_floats()
            && any.exceptions().iter().any(interrupts_floats)
            && !slots.any(|it| matches!(it, Slot::Single(_)))
    }
}
