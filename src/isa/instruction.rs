//! A decoded instruction, and where control goes after it.

use super::Mode;
use super::{Addressing, Condition, FloatingPoint, ItState, Operation, Register};
use crate::image::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub address: Address,
    /// In bytes: two or four.
    pub size: u8,
    /// From the IT block, or a conditional branch's own.
    pub condition: Condition,
    /// The state that it was decoded in.
    pub it: ItState,
    pub operation: Operation,
    pub check: Check,
}

/// What ARMv8-M makes sure of before an operation that is otherwise an older one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    None,
    /// The address of a load-acquire or a store-release is aligned.
    Alignment,
    /// The stack pointer stays at or above its limit.
    StackLimit,
}

/// Where control goes. A `conditional` transfer may also fall through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    /// Also `svc`, and a `udf` or `bkpt` that its condition may skip.
    Next,
    Branch {
        target: Address,
        conditional: bool,
    },
    Call {
        target: Address,
        conditional: bool,
    },
    IndirectCall {
        conditional: bool,
    },
    /// `bx lr`, `mov pc, lr`, or a load of PC from the stack.
    Return {
        conditional: bool,
    },
    IndirectJump {
        conditional: bool,
    },
    /// `udf`, `bkpt`.
    Trap,
}

impl Instruction {
    /// The size in bytes of the instruction that starts with this halfword.
    #[inline(always)]
    pub const fn size_of(first: u16) -> u8 {
        if first >= 0xe800 { 4 } else { 2 }
    }

    #[inline(always)]
    pub const fn next(&self) -> Address {
        self.address.plus(self.size as u32)
    }

    #[inline(always)]
    pub const fn it_after(&self) -> ItState {
        match self.operation {
            Operation::IfThen(state) => state,
            _ => self.it.advanced(),
        }
    }

    pub fn flow(&self) -> Flow {
        let conditional = self.condition != Condition::Always;
        let indirect = |returns| match returns {
            true => Flow::Return { conditional },
            false => Flow::IndirectJump { conditional },
        };
        match self.operation {
            Operation::Branch { target } => Flow::Branch { target, conditional },
            Operation::CompareBranch { target, .. } => Flow::Branch { target, conditional: true },
            Operation::Call { target } => Flow::Call { target, conditional },
            Operation::CallExchange { .. } => Flow::IndirectCall { conditional },
            Operation::BranchExchange { m } => indirect(m == Register::LR),
            Operation::BranchRegister { m, offset } => indirect(m == Register::LR && offset == 0),
            Operation::TableBranch { .. } => indirect(false),
            Operation::LoadPc { at } => indirect(at.base() == Some(Register::SP)),
            Operation::LoadMultiple { base, list } if list.contains(Register::PC) => {
                indirect(base.n == Register::SP)
            }
            Operation::PermanentlyUndefined | Operation::Breakpoint(_) if !conditional => {
                Flow::Trap
            }
            _ => Flow::Next,
        }
    }

    /// The address and size in bytes of a PC-relative load.
    pub fn literal(&self) -> Option<(Address, u32)> {
        let (at, bytes) = match self.operation {
            Operation::Load { at, size, .. } => (at, size.bytes()),
            Operation::LoadPc { at } => (at, 4),
            Operation::LoadDual { at, .. } => (at, 8),
            Operation::FloatingPoint(FloatingPoint::Load { at, count, .. }) => {
                (at, 4 * u32::from(count))
            }
            _ => return None,
        };
        match at {
            Addressing::Literal(address) => Some((address, bytes)),
            _ => None,
        }
    }
}

impl Instruction {
    pub fn reads_mode(&self, mode: Mode) -> bool {
        matches!(self.operation, Operation::ReadSpecial { special, .. } if special.mode() == Some(mode))
    }

    pub fn sets_process_stack(&self) -> bool {
        matches!(
            self.operation,
            Operation::WriteSpecial { special: super::Special::ProcessStack, .. }
        )
    }

    /// Whether it can give the register another value than it has after reset.
    pub fn sets_mode(&self, mode: Mode) -> bool {
        match self.operation {
            Operation::ChangeMasks { disable, primask, faultmask } => {
                disable
                    && (primask && mode == Mode::Primask || faultmask && mode == Mode::Faultmask)
            }
            Operation::WriteSpecial { special, .. } => {
                mode != Mode::Ipsr && special.mode() == Some(mode)
            }
            Operation::FloatingPoint(FloatingPoint::WriteStatus { .. }) => mode == Mode::Fpscr,
            _ => false,
        }
    }
}
