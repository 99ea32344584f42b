//! The hot loop: one block after another, with one look-up for its code and one for its time.
//!
//! Whatever else may have to happen (a fault, an interrupt, a limit, overwritten code) pulls the
//! horizon in, and is dealt with in `attend`.

use super::code::{Block, Code, LONGEST_BLOCK, Unrunnable};
use super::execution::Execution;
use super::state::{Owed, State};
use super::{Control, Hooks, Limits, Machine, Stop};
use crate::isa::{DecodeError, Fault, Instruction, execute};
use crate::timing::{Cycles, Stall};

/// What one call of [`Machine::step`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// `None` if the run stopped before any was complete.
    pub instruction: Option<Instruction>,
    /// All the time that passed: an exception's entry before the instruction, and a return or a
    /// sleep after it, are included.
    pub cycles: Cycles,
    /// Why the instruction took longer than one cycle.
    pub stalls: Vec<(Stall, Cycles)>,
    pub stop: Option<Stop>,
}

/// The instruction count and the cycle at which a run ends.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    pub instructions: u64,
    pub cycles: Cycles,
}

impl Machine {
    pub fn run<H: Hooks>(&mut self, hooks: &mut H, limits: Limits) -> Stop {
        self.run_traced(hooks, limits, None)
    }

    /// Runs one instruction and explains its time. Steps add up to the same count as a run.
    pub fn step<H: Hooks>(&mut self, hooks: &mut H) -> Step {
        let (mut step, before) = (Step::default(), self.cycles());
        let stop = self.run_traced(hooks, Limits::instructions(1), Some(&mut step));
        Step { cycles: self.cycles() - before, stop: (stop != Stop::Limit).then_some(stop), ..step }
    }

    fn run_traced<H: Hooks>(
        &mut self,
        hooks: &mut H,
        limits: Limits,
        mut step: Option<&mut Step>,
    ) -> Stop {
        let deadline = Deadline {
            instructions: self.instructions().saturating_add(limits.instructions),
            cycles: self.cycles() + limits.cycles,
        };
        let Self { state, code, chip } = self;
        loop {
            code.drop_overwritten(state);
            let allowed = match Execution::between(chip, state, hooks).attend(deadline) {
                Ok(allowed) => allowed,
                Err(stop) => return stop,
            };
            code.drop_overwritten(state);
            let mut execution = Execution::between(chip, state, hooks);
            let stop = match step.as_deref_mut() {
                None => execution.run_blocks(code, allowed, Execution::count),
                Some(step) => execution.run_blocks(code, allowed, |execution, block, done| {
                    execution.explain(&block.instructions[..done], step);
                }),
            };
            let stop = match stop {
                Left::Horizon => None,
                Left::Stop(stop) => Some(stop),
                Left::Miss => prepare(code, state),
            };
            if let Some(stop) = stop {
                return stop;
            }
        }
    }
}

/// Why the hot loop was left.
enum Left {
    Horizon,
    Miss,
    Stop(Stop),
}

/// Finds or decodes the next block, or else says why there is none.
fn prepare(code: &mut Code, state: &mut State) -> Option<Stop> {
    let unrunnable = code.prepare(state).err()?;
    let at = state.core.pc;
    if code.has_breakpoint(at) && state.reaches_breakpoint() {
        return Some(Stop::Breakpoint(at));
    }
    let (fault, address) = match unrunnable {
        Unrunnable::NoCode => (Fault::NoCode, Some(at)),
        Unrunnable::Undecodable(DecodeError::Undefined) => (Fault::Undefined, None),
        Unrunnable::Undecodable(error) => return Some(Stop::Unsupported { at, error }),
    };
    state.owe(Owed::Fault { fault, at, address });
    None
}

impl State {
    /// Whether a breakpoint here stops the run, which it does not do twice in a row.
    fn reaches_breakpoint(&mut self) -> bool {
        self.passed.replace(self.core.instructions) != Some(self.core.instructions)
    }
}

impl<'a, H: Hooks> Execution<'a, H> {
    /// Runs at most `allowed` instructions. `time` counts the first so many of a block.
    #[inline(never)]
    fn run_blocks(
        &mut self,
        code: &'a Code,
        mut allowed: u64,
        mut time: impl FnMut(&mut Self, &Block, usize),
    ) -> Left {
        loop {
            let pc = self.state.core.pc;
            let Some(block) = code.recent(pc, self.state.core.it) else {
                return Left::Miss;
            };
            if block.breakpoint && self.state.reaches_breakpoint() {
                return Left::Stop(Stop::Breakpoint(pc));
            }
            if self.hooks.block(pc) == Control::Stop {
                return Left::Stop(Stop::Hook);
            }
            let done = self.run_block(block, allowed);
            time(self, block, done);
            self.state.core.instructions += done as u64;
            allowed -= done as u64;
            if self.state.clock.now >= self.state.horizon || allowed == 0 {
                return Left::Horizon;
            }
        }
    }

    /// Returns how many instructions were completed.
    #[inline(always)]
    fn run_block(&mut self, block: &'a Block, allowed: u64) -> usize {
        self.block = Some(block);
        self.state.events.clear();
        self.state.end = allowed.min(LONGEST_BLOCK as u64) as usize;
        (self.state.core.pc, self.state.core.it) = (block.next, block.it_after);
        for (index, instruction) in block.instructions.iter().enumerate() {
            self.state.index = index;
            if index >= self.state.end {
                self.stop_before(instruction, None);
                return index;
            }
            if let Err(fault) = execute(self, instruction) {
                self.stop_before(instruction, Some(fault));
                return index;
            }
        }
        block.instructions.len()
    }

    #[cold]
    fn stop_before(&mut self, instruction: &Instruction, fault: Option<Fault>) {
        let state = &mut *self.state;
        (state.core.pc, state.core.it) = (instruction.address, instruction.it);
        if let Some(fault) = fault {
            state.events.retain(|event| event.index() < state.index);
            let address = state.blamed.take();
            state.owe(Owed::Fault { fault, at: instruction.address, address });
        }
    }

    #[inline(always)]
    fn count(&mut self, block: &Block, done: usize) {
        self.state.clock.count(block.timing, 0..done, &self.state.events);
    }

    fn explain(&mut self, instructions: &[Instruction], step: &mut Step) {
        let State { clock, memory, events, .. } = &mut *self.state;
        let code = |address| State::halfword(memory, self.chip, address);
        let span = clock.automaton.span(instructions, events, &code);
        let (state, explained) = clock.automaton.explain(clock.state, span, &mut clock.caches);
        clock.state = state;
        for (instruction, explained) in instructions.iter().zip(explained) {
            clock.now += explained.cycles;
            (step.instruction, step.stalls) = (Some(*instruction), explained.stalls);
        }
    }
}
