//! Whether bytes that something points at are a function. Nearly any bytes decode as Thumb code,
//! text and tables included, so the tests are of what compilers never write.

use super::explore::is_padding;
use super::program::Known;
use super::{Code, Graph};
use crate::image::Address;
use crate::isa::{Flow, Instruction, ItState, Operation, Register, RegisterSet, Size};

/// The registers that hold nothing of the callee's at entry: r4 to r12.
const CALLERS: RegisterSet = RegisterSet(0x1ff0);
const OPENING_LENGTH: usize = 12;

fn saves_return_address(instruction: &Instruction) -> bool {
    let is_store = matches!(
        instruction.operation,
        Operation::StoreMultiple { .. } | Operation::Store { .. } | Operation::StoreDual { .. }
    );
    is_store
        && instruction.reads().contains(Register::LR)
        && instruction.writes().contains(Register::SP)
}

/// Whether the first instruction pushes the return address.
pub fn has_prologue(code: &mut Code, _: &Known, start: Address) -> bool {
    code.decode(start, ItState::default()).is_some_and(|first| saves_return_address(&first))
}

/// Whether what lies just before could be the end of another function.
pub fn follows_an_end(code: &mut Code, known: &Known, start: Address) -> bool {
    let before = |bytes: u32| Address(start.0.wrapping_sub(bytes));
    if known.code.contains(&before(2)) || known.literals.contains(&before(2)) {
        return true;
    }
    let ends_here = |bytes: u32| {
        code.decode(before(bytes), ItState::default()).is_some_and(|last| {
            let leaves = matches!(
                last.flow(),
                Flow::Return { .. }
                    | Flow::IndirectJump { .. }
                    | Flow::Branch { conditional: false, .. }
            );
            last.next() == start && (leaves || is_padding(&last))
        })
    };
    // A literal pool mostly ends with the address of a variable, a register or a constant.
    let is_address =
        |word: u32| matches!(word >> 24, 0x20 | 0x40..=0x50 | 0xe0) || word >> 20 == start.0 >> 20;
    [2, 4].into_iter().any(ends_here)
        || start == start.word() && code.read(before(4), Size::Word).is_some_and(is_address)
}

/// Whether the first instructions use only what a caller provides, and are not text.
pub fn starts_sensibly(code: &mut Code, start: Address) -> bool {
    let bytes = code.image.read(start, 8).unwrap_or_default();
    let is_text = !bytes.is_empty() && bytes.iter().all(|byte| (b' '..=b'~').contains(byte));
    let mut undefined = CALLERS | RegisterSet::FLAGS;
    let mut next = code.decode(start, ItState::default());
    for _ in 0..OPENING_LENGTH {
        let Some(instruction) = next else { return false };
        let is_saving = instruction.writes().contains(Register::SP)
            || matches!(instruction.operation, Operation::Move { operand, set_flags: false, .. } if operand.register().is_some());
        let is_zero_fill = code.read(instruction.address, Size::Half) == Some(0);
        if is_zero_fill || !is_saving && instruction.reads().intersects(undefined) {
            return false;
        }
        if instruction.flow() != Flow::Next {
            return !matches!(instruction.flow(), Flow::Trap)
                && (!is_text || instruction.address.0 - start.0 < 8);
        }
        undefined = undefined - instruction.writes();
        next = code.decode(instruction.next(), instruction.it_after());
    }
    !is_text
}

/// Whether all of a graph is code, and it restores the return address only if it saved it.
pub fn is_whole(graph: &Graph, known: &Known) -> bool {
    let instructions = || graph.instructions();
    let pops_pc = |i: &Instruction| {
        matches!(i.flow(), Flow::Return { .. }) && i.writes().contains(Register::SP)
    };
    let joins_other_code = |i: &Instruction| {
        i.size == 2
            && matches!(i.flow(), Flow::Branch { target, .. } if known.code.contains(&target) && graph.block_at(target).is_some())
    };
    graph.blocks().iter().all(|block| !block.instructions.is_empty())
        && !instructions().any(|i| {
            known.literals.contains(&i.address)
                || !known.code.contains(&i.address) && joins_other_code(i)
        })
        && (instructions().any(saves_return_address) || !instructions().any(pops_pc))
}
