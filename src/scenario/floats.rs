//! Whether a handler has to stack the floating-point registers of the code that it interrupts.
//!
//! The thread has such a context from its first floating-point instruction on, which may come after
//! start-up has settled. Only direct calls are followed, so where none is found that is said.

use super::Assumption;
use super::program::Program;
use crate::flow::Code;
use crate::image::Address;
use crate::isa::{Flow, Instruction};
use crate::machine::Machine;
use crate::machine::register::{CONTROL_FPCA, CPACR, FPCCR, FPCCR_ASPEN, FPCCR_LSPEN};
use rustc_hash::FxHashSet;

/// Gives `machine`, which is in `program`'s state, the context if the thread comes to have one and
/// `handler` pays for it.
pub fn give_context(
    program: Program,
    machine: &mut Machine,
    handler: Address,
) -> Option<Assumption> {
    let is_set = |word: u32, bit: u32| word >> bit & 1 == 1;
    let (settings, is_on) = (machine.stored(FPCCR), machine.stored(CPACR) >> 20 & 3 != 0);
    let is_automatic = program.target.fpu && is_on && is_set(settings, FPCCR_ASPEN);
    if !is_automatic || is_set(machine.registers().control, CONTROL_FPCA) {
        return None;
    }
    let mut code = program.code();
    if is_set(settings, FPCCR_LSPEN) && !may_use_floats(program, &mut code, handler, true) {
        return None;
    }
    if !may_use_floats(program, &mut code, machine.pc(), false) {
        return Some(Assumption::NoFloatContext);
    }
    machine.registers_mut().control |= 1 << CONTROL_FPCA;
    None
}

/// From `start` on, callees included. Code behind a pointer does if `unknown_does`.
fn may_use_floats(program: Program, code: &mut Code, start: Address, unknown_does: bool) -> bool {
    let is_float = |one: &Instruction| one.reads_singles().0 | one.writes_singles().0 != 0;
    let (mut waiting, mut seen) = (vec![start], FxHashSet::from_iter([start]));
    while let Some(start) = waiting.pop() {
        for block in code.function(start).blocks() {
            let is_unknown =
                block.is_open() || matches!(block.flow(), Some(Flow::IndirectCall { .. }));
            if block.instructions.iter().any(is_float) || is_unknown && unknown_does {
                return true;
            }
            if let Some(Flow::Call { target, .. }) = block.flow()
                && !program.is_stubbed(target)
                && seen.insert(target)
            {
                waiting.push(target);
            }
        }
    }
    false
}
