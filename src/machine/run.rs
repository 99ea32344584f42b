//! The hot loop: one block after another, with one look-up for its code and one for its time.
//!
//! Whatever else may have to happen (a fault, an interrupt, a limit, overwritten code) pulls the
//! horizon in, and is dealt with in `attend`.

use super::code::{Block, Code, Unrunnable};
use super::execution::Execution;
use super::state::{Owed, State};
use super::{Chip, Control, Hooks, Limits, Machine, Stop, quick};
use crate::isa::{DecodeError, Fault, Flow, Instruction, execute};
use crate::timing::{Cycles, Stall, rarely};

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
        state.is_watched = hooks.watches_memory();
        loop {
            if state.may_be_remapped
                && let Some(remapped) = state.follow_remap()
            {
                code.start_over(&remapped.target);
                *chip = remapped;
            }
            code.drop_overwritten(state);
            let allowed = match Execution::between(chip, state, hooks).attend(deadline) {
                Ok(allowed) => allowed,
                Err(stop) => return stop,
            };
            code.drop_overwritten(state);
            let stop = match step.as_deref_mut() {
                None => run_blocks(chip, state, hooks, code, allowed, |state, block, part| {
                    state.clock.count(block, part, &state.trail);
                }),
                Some(step) => {
                    run_blocks(chip, state, hooks, code, allowed, |state, block, part| {
                        state.explain(block, part.unwrap_or(block.instructions.len()), step);
                    })
                }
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
        Unrunnable::Protected => (Fault::Protected, Some(at)),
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

    fn stop_before(&mut self, instruction: &Instruction) {
        (self.core.pc, self.core.it) = (instruction.address, instruction.it);
    }

    fn explain(&mut self, block: &Block, done: usize, step: &mut Step) {
        let Self { chip, clock, memory, trail, .. } = self;
        let instructions = &block.instructions[..done];
        let code = |address| Self::halfword(memory, chip, address);
        let span = clock.automaton.span(instructions, trail.events(), &code);
        let (state, explained) = clock.automaton.explain(clock.state, span, &mut clock.caches);
        clock.state = state;
        for (&instruction, explained) in instructions.iter().zip(explained) {
            clock.now += explained.cycles;
            (step.instruction, step.stalls) = (Some(instruction), explained.stalls);
        }
    }
}

/// Runs at most `allowed` instructions. `time` counts a block, or the first so many of it.
#[inline(never)]
fn run_blocks<H: Hooks>(
    chip: &Chip,
    state: &mut State,
    hooks: &mut H,
    code: &Code,
    mut allowed: u64,
    mut time: impl FnMut(&mut State, &Block, Option<usize>),
) -> Left {
    let mut next = code.recent(state.core.pc, state.core.it);
    while let Some(block) = next {
        let pc = state.core.pc;
        if block.breakpoint {
            rarely();
            if state.reaches_breakpoint() {
                return Left::Stop(Stop::Breakpoint(pc));
            }
        }
        if hooks.block(pc) == Control::Stop {
            return Left::Stop(Stop::Hook);
        }
        state.trail.clear();
        (state.core.pc, state.core.it) = (block.next, block.it_after);
        let (whole, mut part) = (block.instructions.len(), None);
        let reached = if allowed >= whole as u64 {
            block.chain.run(state)
        } else {
            rarely();
            0
        };
        if reached != quick::DONE {
            rarely();
            let mut execution = Execution { chip, state, hooks, block: Some(block) };
            let done = execution.run_rest(block, reached, allowed.min(whole as u64) as usize);
            part = (done != whole).then_some(done);
        }
        let taken = || state.trail.target();
        let control = match block.flow {
            Flow::Branch { target, conditional: true } if part.is_none() => {
                let other = if taken().is_some() { block.next } else { target };
                hooks.decided(block.last, taken().unwrap_or(block.next), other)
            }
            Flow::Call { .. } | Flow::IndirectCall { .. } => {
                taken().map_or(Control::Continue, |to| hooks.call(block.last, to, block.next))
            }
            Flow::Return { .. } if state.owed.is_none() => {
                taken().map_or(Control::Continue, |to| hooks.returned(block.last, to))
            }
            _ => Control::Continue,
        };
        if let Some(target) = state.trail.target().filter(|_| state.owed.is_none()) {
            hooks.branched(block.last, target);
        }
        state.heed(control);
        time(state, block, part);
        let done = part.unwrap_or(whole);
        state.core.instructions += done as u64;
        allowed -= done as u64;
        if state.clock.now >= state.horizon || allowed == 0 {
            return Left::Horizon;
        }
        next = code.after(block, state.core.pc, state.core.it);
    }
    Left::Miss
}

impl Execution<'_> {
    /// Runs instruction `index` of a block on the full machine, and goes on up to `end` unless
    /// something needs attention. Returns how many of the block's instructions are complete.
    #[inline(never)]
    fn run_rest(&mut self, block: &Block, mut index: usize, end: usize) -> usize {
        while index < end {
            let (instruction, mark) = (&block.instructions[index], self.state.trail.mark());
            self.state.index = index;
            if let Err(fault) = execute(self, instruction) {
                self.state.trail.rewind(mark);
                let address = self.state.blamed.take();
                self.state.owe(Owed::Fault { fault, at: instruction.address, address });
                break;
            }
            index += 1;
            if self.state.is_alert() {
                break;
            }
            index = block.chain.run_part(self.state, index..end);
        }
        if let Some(instruction) = block.instructions.get(index) {
            self.state.stop_before(instruction);
        }
        index
    }
}
