//! The targets of computed jumps.
//!
//! Compilers have many ways to index a table, so none is matched as such. The instructions that
//! form the target are sliced from a path to the jump and run for index 0, 1, 2 and so on, through
//! the helper if the jump is a call to one. The table ends where its guard says, or else at the
//! first entry that makes no sense.

use super::Code;
use super::partial::Partial;
use crate::image::Address;
use crate::isa::{Condition, Data, Flow, Instruction, ItState, Operand, Operation};
use crate::isa::{Register, RegisterSet, Shift, Size};

const MOST_ENTRIES: u32 = 4096;
/// How far back a table's address may be loaded, as it is when hoisted out of a loop.
const LONGEST_PATH: usize = 256;
/// How far back the test of the index may be.
const FURTHEST_GUARD: usize = 16;
const LONGEST_HELPER: usize = 16;
/// How far the cases of a table with no guard may lie from their jump.
const FURTHEST_CASE: u32 = 1 << 17;
/// The registers that a call may change: r0 to r3, r12 and LR.
pub(super) const SCRATCH: RegisterSet = RegisterSet(0x500f);

/// Where the first instruction of `path` may go. `path` runs backwards from there.
pub(super) fn targets(code: &mut Code, path: impl Iterator<Item = Instruction>) -> Vec<Address> {
    let path: Vec<_> = path.take(LONGEST_PATH).collect();
    let Some(&jump) = path.first() else { return Vec::new() };
    let helper = match jump.flow() {
        Flow::Call { target, .. } => {
            let helper = past_veneer(code, target);
            straight_run(code, helper)
        }
        _ => Vec::new(),
    };
    let Some(slice) = slice(&path, &helper) else { return Vec::new() };
    let count = guarded_count(&path);
    let mut targets: Vec<Address> = Vec::new();
    let mut table = None;
    for index in 0..count.unwrap_or(MOST_ENTRIES).min(MOST_ENTRIES) {
        let Some((target, entry)) = run(code, &slice, &helper, index) else {
            // A guarded table of functions may have gaps.
            if count.is_some() && index > 0 { continue } else { break }
        };
        let Some(entry) = entry else {
            targets.extend(helper.is_empty().then_some(target));
            break;
        };
        let table = *table.get_or_insert(entry);
        let runs_into_code =
            targets.iter().chain([&target]).any(|case| (table..=entry).contains(case));
        let is_far = count.is_none() && target.0.abs_diff(jump.address.0) > FURTHEST_CASE;
        let is_stuck = index > 0 && entry == table;
        if runs_into_code || is_far || is_stuck || code.decode(target, ItState::default()).is_none()
        {
            break;
        }
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    targets
}

/// Whether a function starts by computing with its return address, as the helpers of a `switch` do.
pub fn reads_return_address(code: &mut Code, function: Address) -> bool {
    let mut address = past_veneer(code, function);
    for _ in 0..3 {
        let Some(instruction) = code.decode(address, ItState::default()) else { break };
        if instruction.flow() != Flow::Next || instruction.writes().contains(Register::LR) {
            break;
        }
        if let Operation::Move { operand: Operand::Register(Register::LR), .. } =
            instruction.operation
        {
            return true;
        }
        if let Operation::Load { at, .. } = instruction.operation
            && at.base() == Some(Register::LR)
        {
            return true;
        }
        address = instruction.next();
    }
    false
}

/// The function that a linker's veneer leads to, or else `function` itself.
pub fn past_veneer(code: &mut Code, function: Address) -> Address {
    let run = straight_run(code, function);
    let only_passes = |it: &Instruction| {
        it.literal().is_some()
            || it.reads().contains(Register::SP) && it.writes().contains(Register::SP)
            || matches!(it.operation, Operation::Move { .. })
            || matches!(it.flow(), Flow::IndirectJump { .. })
    };
    let is_veneer =
        run.iter().all(|it| only_passes(it) && !(it.reads() | it.writes()).contains(Register::LR))
            && run.last().is_some_and(|it| matches!(it.flow(), Flow::IndirectJump { .. }));
    match run.iter().filter_map(Instruction::literal).collect::<Vec<_>>()[..] {
        [(literal, _)] if is_veneer => {
            code.read(literal, Size::Word).map_or(function, Address::of_code)
        }
        _ => function,
    }
}

/// The instructions from `start` through the first computed jump or return.
fn straight_run(code: &mut Code, start: Address) -> Vec<Instruction> {
    let mut run: Vec<Instruction> = Vec::new();
    let mut next = code.decode(start, ItState::default());
    while let Some(instruction) = next.filter(|_| run.len() < LONGEST_HELPER) {
        run.push(instruction);
        if matches!(instruction.flow(), Flow::Return { .. } | Flow::IndirectJump { .. }) {
            break;
        }
        next = code.decode(instruction.next(), instruction.it_after());
    }
    run
}

/// The instructions that iteration an index into the target, in running order and the jump last.
/// Every register that they read and do not write is taken to hold the index.
fn slice(path: &[Instruction], helper: &[Instruction]) -> Option<Vec<Instruction>> {
    let (jump, earlier) = path.split_first()?;
    let reads_table = |instruction: &Instruction| instruction.literal().is_none();
    let (mut has_entry, mut has_address) = match jump.operation {
        Operation::TableBranch { n, .. } => (true, n.is_none()),
        Operation::Call { .. } => (!helper.is_empty(), true),
        Operation::LoadPc { .. } => (true, !reads_table(jump)),
        Operation::BranchRegister { offset, .. } => (false, offset != 0),
        _ => (false, false),
    };
    let mut needed = jump.reads() & RegisterSet::CORE;
    let mut wants_low_half = RegisterSet::EMPTY;
    let mut slice = vec![*jump];
    for instruction in earlier {
        if matches!(instruction.flow(), Flow::Call { .. } | Flow::IndirectCall { .. }) {
            needed = needed - SCRATCH;
        }
        if !instruction.writes().intersects(needed) {
            continue;
        }
        let is_address =
            |value: u32| value > 0xfff || value > instruction.address.0 && value > 0xff;
        let takes_part = match instruction.operation {
            _ if instruction.condition != Condition::Always => false,
            Operation::Load { .. } if !reads_table(instruction) => {
                has_address = true;
                true
            }
            Operation::Load { at, .. } => {
                at.base() != Some(Register::SP) && !std::mem::replace(&mut has_entry, true)
            }
            Operation::MoveTop { d, .. } => {
                wants_low_half |= RegisterSet::of([d]);
                true
            }
            Operation::Move { d, operand: Operand::Immediate { value, .. }, .. }
            | Operation::Add(Data { d, operand: Operand::Immediate { value, .. }, .. }) => {
                let is_table = is_address(value) || wants_low_half.contains(d);
                has_address |= is_table;
                is_table || !has_entry
            }
            Operation::Move { operand, .. } => {
                matches!(
                    operand,
                    Operand::Register(_) | Operand::Shifted { shift: Shift::Left, .. }
                )
            }
            Operation::Add(_) => !has_entry || !has_address,
            Operation::Or(_) => !has_entry,
            _ => false,
        };
        needed = needed - instruction.writes();
        if takes_part {
            needed |= instruction.reads() & RegisterSet::CORE;
            slice.push(*instruction);
        } else if !has_entry {
            // The target comes from somewhere other than a table.
            return None;
        }
    }
    slice.reverse();
    let is_indexed = needed != RegisterSet::EMPTY;
    (has_address && (has_entry || !is_indexed)).then_some(slice)
}

/// How many indices the nearest test or mask before the jump lets through, if it is of the index.
fn guarded_count(path: &[Instruction]) -> Option<u32> {
    let is_call = matches!(path[0].flow(), Flow::Call { .. });
    let mut sources = if is_call { RegisterSet::of([Register::new(0)]) } else { path[0].reads() };
    let (mut holds, mut reloaded) = (None, Vec::new());
    for (index, pair) in path.windows(2).enumerate().take(FURTHEST_GUARD) {
        let (after, instruction) = (pair[0], pair[1]);
        let is_taken = after.address != instruction.next();
        let is_source = instruction.writes().intersects(sources & RegisterSet::CORE);
        match (instruction.operation, holds) {
            (Operation::Branch { .. }, None) if instruction.condition != Condition::Always => {
                holds = Some((instruction.condition, is_taken));
            }
            (Operation::Compare { operand: Operand::Immediate { value, .. }, .. }, Some(holds)) => {
                // Without optimisation the test and the jump each load the index.
                let tested = instruction.reads() & RegisterSet::CORE;
                let maker = path[index + 2..].iter().find(|it| it.writes().intersects(tested));
                let is_index = tested.intersects(sources)
                    || maker.is_some_and(|it| match it.operation {
                        Operation::Load { at, .. } => reloaded.contains(&at),
                        Operation::Move { operand: Operand::Register(from), .. } => {
                            sources.contains(from)
                        }
                        _ => false,
                    });
                return match holds {
                    _ if !is_index => None,
                    (Condition::Higher, false) | (Condition::LowerOrSame, true) => {
                        value.checked_add(1)
                    }
                    (Condition::CarrySet, false) | (Condition::CarryClear, true) => Some(value),
                    _ => None,
                };
            }
            (Operation::And(Data { operand: Operand::Immediate { value, .. }, .. }), None)
                if is_source =>
            {
                return value.checked_add(1);
            }
            (Operation::Call { .. } | Operation::CallExchange { .. }, _) => return None,
            (_, Some(_)) if instruction.writes().intersects(RegisterSet::FLAGS) => return None,
            (Operation::Load { at, .. }, _) if is_source => reloaded.push(at),
            _ => {}
        }
        if is_source {
            sources = (sources - instruction.writes()) | instruction.reads();
        }
    }
    None
}

/// The target for one index, and the address of the table entry that it came from.
fn run(
    code: &Code,
    slice: &[Instruction],
    helper: &[Instruction],
    index: u32,
) -> Option<(Address, Option<Address>)> {
    let mut core = Partial::new(|address, size| code.read(address, size));
    core.registers.general = [Some(index); 16];
    core.registers.general[Register::SP.index()] = None;
    let mut entry = None;
    let mut step = |instruction: &Instruction| {
        let next = core.step(instruction).ok()?;
        if instruction.literal().is_none() {
            entry = core.accesses.last().map(|access| access.address).or(entry);
        }
        next
    };
    let mut next = None;
    for instruction in slice {
        next = step(&Instruction { condition: Condition::Always, ..*instruction });
    }
    next = helper.first().map(|first| first.address).or(next);
    for instruction in helper {
        if next == Some(instruction.address) {
            next = step(instruction);
        }
    }
    Some((next?, entry))
}
