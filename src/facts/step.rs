//! One instruction on one state.

use super::expression::{Bit, NodeId, Word};
use super::extent::Extent;
use super::memo::Widening;
use super::piece::{FRAME_TOP, Location, Space, Value};
use super::processor::{Core, Infeasible};
use super::state::{Activation, PASSED, State};
use super::threads::Role;
use super::world::{Blocker, EXCEPTION_FRAME, EXCEPTION_STACK, World};
use crate::isa::{
    self, Condition, FloatingPoint, Instruction, Jump, Operand, Operation, Processor, Register,
    RegisterSet, Special,
};
use crate::machine::Kind;
use smallvec::SmallVec;

/// Those that it only keeps for its caller, as a rule: r4 to r12.
const KEPT: u16 = 0x1ff0;
/// No frame is larger than this.
const LARGEST_FRAME: u32 = 1 << 20;

/// A state after an instruction, and where it jumps.
pub type Outcome = (Box<State>, Option<(Value, Jump)>);

/// The registers whose values on entry an instruction would look at. To copy or push one is not to.
pub fn entries_used(world: &World, state: &State, instruction: &Instruction) -> u16 {
    let entries = |register| world.domain.values.entries(state.get(register));
    let read =
        (instruction.reads() & RegisterSet::CORE).iter().fold(0, |all, one| all | entries(one));
    let is_on_stack = |base| base == Some(Register::SP);
    PASSED
        & match instruction.operation {
            _ if read == 0 => 0,
            Operation::Move { operand: Operand::Register(_), .. } => 0,
            Operation::StoreMultiple { base, .. } if base.n == Register::SP => read & !KEPT,
            Operation::Store { at, .. } | Operation::StoreDual { at, .. }
                if is_on_stack(at.written()) =>
            {
                read & !KEPT
            }
            _ => read,
        }
}

pub fn step(
    world: &mut World,
    by: &Activation,
    state: Box<State>,
    (instruction, precedes_store): (&Instruction, bool),
    outcomes: &mut SmallVec<[Outcome; 2]>,
) {
    world.note_read(by.thread, Some(instruction.address.0));
    let mut waiting: SmallVec<[_; 2]> = SmallVec::from_iter([(state, Vec::new())]);
    while let Some((mut state, answers)) = waiting.pop() {
        world.work += 1;
        for register in (instruction.reads() & RegisterSet::CORE).iter() {
            let word = &mut state.registers.general[register.index()];
            if word.node == NodeId::NONE && register != Register::SP {
                *word = world.domain.leaf(word.value);
            }
        }
        let stack = state.get(Register::SP);
        let mut core =
            Core { answers, precedes_store, ..Core::new(world, by, &mut state, instruction) };
        let (result, jump) = (run(&mut core), core.jump);
        waiting.extend(core.forks);
        if result.is_ok() {
            if state.get(Register::SP) != stack {
                follow_stack(world, by, &mut state, instruction);
            }
            outcomes.push((state, jump));
        }
    }
}

fn run(core: &mut Core) -> Result<(), Infeasible> {
    let instruction = core.instruction;
    if instruction.condition != Condition::Always {
        let flags = core.state.registers.flags;
        let holds = instruction.condition.holds(core, &flags);
        if !core.decide(holds)? {
            return Ok(());
        }
    }
    let blocker = Blocker { at: instruction.address, exception: None };
    match instruction.operation {
        Operation::FloatingPoint(operation)
            if is_unknown_arithmetic(core.state, instruction, operation) =>
        {
            core.world.threads[core.by.thread].uses_floats = true;
            let (registers, written) = (&mut core.state.registers, instruction.writes_singles().0);
            (0..32)
                .filter(|index| written >> index & 1 == 1)
                .for_each(|index| registers.single[index] = Word::of(Value::ANY));
            registers.fpscr.comparison = [Bit::default(); 4];
            registers.fpscr.exceptions = Word::of(Value::ANY);
        }
        Operation::ChangeMasks { disable, .. } => {
            if disable {
                core.world.block(blocker, core.by, core.state);
            }
        }
        Operation::WriteSpecial { n, special } if special.is_mask() => {
            if core.state.get(n) != Value::Exact(0) {
                core.world.block(blocker, core.by, core.state);
            }
        }
        Operation::WriteSpecial {
            n,
            special:
                special @ (Special::MainStack | Special::ProcessStack | Special::Control { .. }),
        } => {
            let value = core.state.get(n);
            if core.by.is_inlined()
                && value.exact().and(core.state.registers.control.value.exact()).is_some()
            {
                isa::perform(core, instruction)?;
            } else if special == Special::ProcessStack {
                switch_to(core.world, core.by, core.state, value);
            }
        }
        Operation::ReadSpecial { d, special } => {
            let frame = core.world.values().in_frame(EXCEPTION_FRAME, EXCEPTION_STACK);
            let value = match special {
                Special::MainStack => {
                    core.world.domain.values.join(frame, core.state.get(Register::SP))
                }
                Special::ProcessStack => frame,
                Special::Control { .. } if core.by.is_inlined() => {
                    core.state.registers.control.value
                }
                Special::Status {
                    flags: false,
                    saturated: false,
                    greater_equal: false,
                    exception: true,
                } => match core.world.threads[core.by.thread].role {
                    Role::Handler(number) => Value::Exact(number.into()),
                    _ => Value::ANY,
                },
                _ => Value::ANY,
            };
            core.state.set(d, value);
        }
        Operation::StoreExclusive { .. } => {
            // Any exception in between makes it fail.
            core.state.registers.exclusive = Bit::default();
            isa::perform(core, instruction)?;
        }
        _ => isa::perform(core, instruction)?,
    }
    Ok(())
}

/// Arithmetic on floats is followed only where its operands are constants.
fn is_unknown_arithmetic(
    state: &State,
    instruction: &Instruction,
    operation: FloatingPoint,
) -> bool {
    use FloatingPoint::{
        Arithmetic, Compare, Fpv5, FromFixed, FromHalf, MultiplyAccumulate, SquareRoot, ToFixed,
        ToHalf,
    };
    let (registers, read) = (&state.registers, instruction.reads_singles().0);
    let operands =
        (0..32).filter(|index| read >> index & 1 == 1).map(|index| registers.single[index]);
    (matches!(operation, Fpv5 { kind, .. } if !kind.is_move())
        || matches!(
            operation,
            Arithmetic { .. }
                | MultiplyAccumulate { .. }
                | SquareRoot { .. }
                | Compare { .. }
                | ToFixed { .. }
                | FromFixed { .. }
                | ToHalf { .. }
                | FromHalf { .. }
        ))
        && operands.chain([registers.fpscr.control]).any(|word| word.value.exact().is_none())
}

/// Notes how deep the frame is, or else that the stack is another.
fn follow_stack(world: &mut World, by: &Activation, state: &mut State, instruction: &Instruction) {
    let stack = state.registers.general[Register::SP.index()];
    let pieces = world.values().pieces(stack.value);
    for piece in pieces.iter().filter(|piece| piece.space == Space::Frame(by.frame)) {
        let frame = &mut world.frames[by.frame.index()];
        frame.lowest = frame.lowest.min(piece.range.unsigned().0.max(FRAME_TOP - LARGEST_FRAME));
    }
    if let Operation::StoreMultiple { list, .. } = instruction.operation
        && let [only] = pieces[..]
        && let Some(lowest) = only.range.single().filter(|_| only.space == Space::Frame(by.frame))
        && list.contains(Register::LR)
    {
        let arguments = (list.0 & 0xf).count_ones();
        let saved = Extent::of(lowest + 4 * arguments, 4 * (list.0.count_ones() - arguments));
        world.note_saved(by.frame, saved);
    }
    let is_variable = |location: Location| world.objects().kind(location.address()) == Kind::Ram;
    let is_loaded = matches!(instruction.operation, Operation::Load { t: Register::SP, .. })
        && instruction.literal().is_none();
    let from_variable =
        world.domain.source(stack).is_some_and(|(location, _)| is_variable(location));
    if pieces.iter().any(|piece| piece.space == Space::Memory || piece.space.is_site())
        && (!by.is_inlined() || is_loaded || from_variable)
    {
        switch_to(world, by, state, stack.value);
    }
}

/// Notes a stack that a kernel may go on from, with whatever it finds there.
pub fn switch_to(world: &mut World, by: &Activation, state: &mut State, stack: Value) {
    let mut pointers = world.values().pointers(stack);
    pointers.retain(|piece| match piece.space {
        _ if piece.is_wild() => true,
        Space::Memory => world.objects().kind(piece.source().biased().wrapping_sub(1)) == Kind::Ram,
        // A handler may build a frame for its return to go on from.
        space => space.is_site() || space == Space::Frame(EXCEPTION_FRAME),
    });
    if pointers.is_empty() || world.is_probe(by.thread) {
        return;
    }
    let (known, pointers) = (world.stacks, world.values().make(pointers, Value::NOTHING));
    world.stacks = world.values().widen(known, pointers, Widening::Alignment);
    world.start(Role::Kernel, by, state);
    world.born.extend(world.threads.find(Role::Kernel).filter(|_| known != world.stacks));
}
