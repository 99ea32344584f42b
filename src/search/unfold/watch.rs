//! Notes in the dag what an audit asks about besides time: the stack, masks, registers and divisors.

use super::Unfolder;
use super::block::Thread;
use super::processor::Symbolic;
use super::state::State;
use crate::flow::Block;
use crate::image::{Address, Image};
use crate::isa::{Fault, Instruction, Operation, Register};
use crate::search::Hazard;
use crate::search::dag::{Cause, Note, Sight};
use crate::search::guard::Guard;
use crate::value::Value;

/// What Arm's run-time ABI has a division routine call when its divisor is zero.
const ZERO_DIVISOR_HANDLERS: [&str; 2] = ["__aeabi_idiv0", "__aeabi_ldiv0"];

#[derive(Clone, Debug)]
pub struct Watch {
    /// Code that a division routine runs only for a zero divisor.
    zero_divisors: Vec<Address>,
}

impl Watch {
    pub fn new(image: &Image) -> Self {
        let named = ZERO_DIVISOR_HANDLERS.iter().filter_map(|name| image.symbol(name));
        let mut zero_divisors: Vec<_> = named.map(|symbol| symbol.address).collect();
        for segment in image.segments() {
            // With no names, such a call is known by its shape: push {r0, lr}; movs r0, #0; bl; pop {r1, pc}.
            let windows = (0..).zip(segment.bytes.windows(10)).step_by(2);
            let calls = windows.filter(|(_, code)| {
                matches!(code, [0x01, 0xb5, 0, 0x20, _, 0xf0..=0xf7, _, 0xf8..=0xff, 0x02, 0xbd])
            });
            zero_divisors.extend(calls.map(|(offset, _)| segment.run.plus(offset)));
        }
        Self { zero_divisors }
    }

    /// Whether only a zero divisor leads here.
    pub fn means_zero_divisor(&self, address: Address) -> bool {
        self.zero_divisors.contains(&address)
    }
}

impl Unfolder<'_> {
    fn zero_divisor(&self, state: &State, guard: Guard, at: Address) -> Sight {
        let cause = Cause::Hazard(Hazard::Fault(Fault::DivideByZero));
        Sight::ZeroDivisor(Box::new(self.exit_here(state.trail.from, guard, cause, at)))
    }

    pub(super) fn watch_arrival(&mut self, state: &mut State, at: Address) {
        let Some(watch) = self.plan.watch.as_ref().filter(|watch| watch.means_zero_divisor(at))
        else {
            return;
        };
        let caller = self.frames.last().and_then(|frame| frame.called_from);
        let is_noted =
            caller.is_some_and(|call| watch.means_zero_divisor(Address(call.0.wrapping_sub(4))));
        if !is_noted {
            let sight = self.zero_divisor(state, state.guard, at);
            self.note(state, Note::Sight(sight));
        }
    }

    pub(super) fn watch_wait(&mut self, again: &mut State, head: Address) {
        if self.plan.watch.is_some() {
            let exit =
                self.exit_here(again.trail.from, again.guard, Cause::Hazard(Hazard::Endless), head);
            self.note(again, Note::Sight(Sight::Waiting(Box::new(exit))));
        }
    }

    pub(super) fn watch_stack(&mut self, state: &mut State) {
        if self.plan.watch.is_some() {
            let (low, high) = state.registers.general[Register::SP.index()].range.unsigned();
            self.note(state, Note::Sight(Sight::Stack(low, high)));
        }
    }

    pub(super) fn watch_instruction(&mut self, state: &mut State, instruction: &Instruction) {
        let may_switch = matches!(instruction.operation, Operation::WriteSpecial { .. });
        if self.plan.watch.is_some() && (may_switch || instruction.writes().contains(Register::SP))
        {
            self.watch_stack(state);
        }
    }

    /// `thread` has just run the instruction. A new edge starts there, so that each has one setting.
    pub(super) fn watch_masks(
        &mut self,
        block: &Block,
        instruction: &Instruction,
        thread: Option<&mut Thread>,
    ) {
        let may_mask = matches!(
            instruction.operation,
            Operation::WriteSpecial { .. } | Operation::ChangeMasks { .. }
        );
        let Some(thread) = thread.filter(|_| may_mask && self.plan.watch.is_some()) else { return };
        self.flush(block, thread);
        self.close(&mut thread.state, 1);
        let registers = &thread.state.registers;
        let masks = [registers.primask, registers.faultmask, registers.basepri];
        let is_masked = masks.iter().any(|mask| mask.range.single() != Some(0));
        self.note(&mut thread.state, Note::Sight(Sight::Masked(is_masked)));
    }
}

impl Symbolic<'_, '_> {
    pub(super) fn sight(&mut self, sight: Sight) {
        if self.unfolder.plan.watch.is_some() {
            self.effects.notes.push(Note::Sight(sight));
        }
    }

    pub(super) fn watch_divisor(&mut self, is_zero: Value) {
        if self.unfolder.plan.watch.is_some() && is_zero.range.single() != Some(0) {
            let guard = self.unfolder.guards.assume(self.state.guard, is_zero.term);
            let sight = self.unfolder.zero_divisor(self.state, guard, self.state.pc);
            self.sight(sight);
        }
    }
}
