//! How long a run may go on, and why it ended.

use crate::image::Address;
use crate::isa::Fault;
use crate::timing::Cycles;

/// How much one call of `Machine::run` may do, counted from that call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Kept to the instruction.
    pub instructions: u64,
    /// Tested between blocks, so a run may pass it by one block.
    pub cycles: Cycles,
}

impl Limits {
    pub const fn instructions(instructions: u64) -> Self {
        Self { instructions, cycles: Cycles(u64::MAX) }
    }
}

/// Why a run ended. The machine is then between two instructions, with its cycles up to date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The instruction at this address is next. Running again passes over the breakpoint.
    Breakpoint(Address),
    /// The instruction `at` faulted, on the data or target `address` if one is to blame.
    Fault {
        fault: Fault,
        at: Address,
        address: Option<Address>,
    },
    /// An instruction of another architecture or extension than the target's.
    Unsupported {
        at: Address,
        error: crate::isa::DecodeError,
    },
    /// The core sleeps, and nothing in the machine will wake it.
    Sleeping,
    /// The firmware asked for a reset through AIRCR.
    Reset,
    /// The firmware touched more memory than `MOST_MEMORY`.
    OutOfMemory,
    Limit,
    /// A hook answered `Control::Stop`.
    Hook,
}

/// What the machine does on its own. All are off on a new machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switches {
    /// Pending interrupts, SysTick and PendSV are taken. An SVC always is.
    pub interrupts: bool,
    /// A store to flash changes it, as when the flash controller is unlocked, and does not fault.
    pub programs_flash: bool,
}
