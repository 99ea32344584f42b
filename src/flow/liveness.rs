//! Which registers and flags still matter at the start of each block.
//!
//! Hand-written routines return flags and keep scratch registers, so a call counts for what its
//! callee's code does and not for what the calling convention allows. What is unknown reads all.

use super::{Block, BlockId, Code};
use crate::isa::{Condition, Flow, Instruction, Operation, Register, RegisterSet, SingleSet};

/// What some code does with the values that it starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Usage {
    /// Those that it may read.
    read: RegisterSet,
    /// Those that may still be there at its end.
    kept: RegisterSet,
    /// The same two for the floating-point registers, a bit each.
    read_singles: u32,
    kept_singles: u32,
}

impl Usage {
    pub const EVERYTHING: Self =
        Self { read: RegisterSet::ALL, read_singles: u32::MAX, ..Self::NOTHING };
    const NOTHING: Self = Self {
        read: RegisterSet::EMPTY,
        kept: RegisterSet::ALL,
        read_singles: 0,
        kept_singles: u32::MAX,
    };
    /// A function that only returns.
    pub const RETURN: Self = Self { read: RegisterSet(1 << Register::LR.index()), ..Self::NOTHING };

    pub fn reading(self, more: RegisterSet) -> Self {
        Self { read: self.read | more, ..self }
    }

    /// What matters before, given what matters after.
    pub fn live(self, after: RegisterSet) -> RegisterSet {
        self.read | self.kept & after | RegisterSet::of([Register::SP])
    }

    pub fn singles(self) -> SingleSet {
        SingleSet(self.read_singles)
    }

    fn then(self, next: Self) -> Self {
        Self {
            read: self.read | self.kept & next.read,
            kept: self.kept & next.kept,
            read_singles: self.read_singles | self.kept_singles & next.read_singles,
            kept_singles: self.kept_singles & next.kept_singles,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            read: self.read | other.read,
            kept: self.kept | other.kept,
            read_singles: self.read_singles | other.read_singles,
            kept_singles: self.kept_singles | other.kept_singles,
        }
    }

    fn of(instruction: &Instruction, code: &mut Code) -> Self {
        let own = Self {
            read: instruction.reads(),
            kept: RegisterSet::ALL - instruction.writes(),
            read_singles: instruction.reads_singles().0,
            kept_singles: !instruction.writes_singles().0,
        };
        let run = match (instruction.flow(), instruction.operation) {
            (Flow::Call { target, .. }, _) => own.then(code.callee(target).usage),
            (Flow::IndirectCall { .. }, _) | (_, Operation::SupervisorCall(_)) => Self::EVERYTHING,
            _ => own,
        };
        if instruction.condition == Condition::Always { run } else { run.or(Self::NOTHING) }
    }
}

/// For each block, the usage from its start to the function's return.
pub(super) fn solve(blocks: &[Block], in_order: &[BlockId], code: &mut Code) -> Vec<Usage> {
    let own = |block: &Block| {
        let body = block
            .instructions
            .iter()
            .fold(Usage::NOTHING, |so_far, next| so_far.then(Usage::of(next, code)));
        let next = block.instructions.last().map(Instruction::next);
        let resumes = block.successors.iter().any(|id| Some(blocks[id.index()].start) == next);
        // Where an edge may have been missed, so may a use.
        let exit = match block.flow() {
            _ if !block.tail_calls.is_empty() => Usage::EVERYTHING,
            None | Some(Flow::IndirectJump { .. }) => Usage::EVERYTHING,
            Some(Flow::Call { .. } | Flow::IndirectCall { .. }) if !resumes => Usage::EVERYTHING,
            Some(Flow::Return { .. }) => Usage::NOTHING,
            _ => Usage::default(),
        };
        (body, exit)
    };
    let own: Vec<_> = blocks.iter().map(own).collect();
    let mut usage = vec![Usage::default(); blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in in_order.iter().rev().map(|id| id.index()) {
            let (body, exit) = own[block];
            let after =
                blocks[block].successors.iter().fold(exit, |any, next| any.or(usage[next.index()]));
            let before = body.then(after);
            changed |= std::mem::replace(&mut usage[block], before) != before;
        }
    }
    usage
}
