//! Everything that a run changes, and the work on it that needs no hooks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::execution::Execution;
use super::memory::Memory;
use super::timers::Timers;
use super::{Chip, Control, Exception, Protection, Snapshot, Switches, exception};
use crate::image::Address;
use crate::isa::{Fault, ItState, Jump, Registers, Size, Variable};
use crate::timing::{Cycles, Event, Settings, Trail};
use crate::value::Words;

/// Device and system registers that have been written.
pub(super) type Stored = FxHashMap<Address, u32>;

/// The part of the state that a snapshot copies as it is.
#[derive(Clone, Default)]
pub(super) struct Core {
    pub registers: Registers<u32, bool>,
    pub pc: Address,
    pub it: ItState,
    pub instructions: u64,
    pub settings: Settings,
    pub timers: Timers,
    /// False only if no enabled exception is pending.
    pub may_be_pending: bool,
    /// The register that `sev` sets and `wfe` clears.
    pub event: bool,
    /// What the MPU allows, while it is on.
    pub protection: Option<Arc<Protection>>,
}

/// What an instruction leaves to be done once it is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owed {
    Fault { fault: Fault, at: Address, address: Option<Address> },
    SupervisorCall { at: Address },
    ExceptionReturn { at: Address, value: u32 },
    Sleep,
    Reset,
}

pub(super) struct State {
    pub chip: Arc<Chip>,
    pub core: Core,
    pub memory: Memory,
    /// Registers as of the last restore, and those written since.
    pub restored: Arc<Stored>,
    pub written: Stored,
    pub clock: Clock,
    pub switches: Switches,
    /// The instruction count at which a breakpoint is passed over.
    pub passed: Option<u64>,

    /// The events of the block in hand.
    pub trail: Trail,
    /// The place in its block of the instruction that the full machine has in hand.
    pub index: usize,
    /// Until this cycle, blocks may follow one another with nothing looked at in between.
    pub horizon: Cycles,
    pub owed: Option<Owed>,
    pub hook_stopped: bool,
    /// The register that remaps memory has been written.
    pub may_be_remapped: bool,
    /// Hooks must see every load and store.
    pub is_watched: bool,
    /// The data address to blame for the fault being raised.
    pub blamed: Option<Address>,
    /// A floating-point instruction needs no check and no change of context.
    pub floats_ready: bool,
}

impl State {
    pub fn new(snapshot: &Snapshot) -> Self {
        let (chip, core) = (Arc::clone(&snapshot.chip), snapshot.core.clone());
        let mut memory = Memory::new(Arc::clone(&chip));
        memory.restore(&snapshot.pages);
        Self {
            clock: Clock::new(&chip.model, &snapshot.clock),
            chip,
            core,
            memory,
            restored: Arc::clone(&snapshot.stored),
            written: Stored::default(),
            switches: Switches::default(),
            passed: None,
            trail: Trail::default(),
            is_watched: false,
            index: 0,
            horizon: Cycles(0),
            owed: None,
            hook_stopped: false,
            may_be_remapped: false,
            blamed: None,
            floats_ready: false,
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut stored = Arc::clone(&self.restored);
        if !self.written.is_empty() {
            Arc::make_mut(&mut stored).extend(&self.written);
        }
        Snapshot {
            chip: Arc::clone(&self.chip),
            core: self.core.clone(),
            pages: self.memory.written(),
            stored,
            clock: self.clock.save(),
        }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.core.clone_from(&snapshot.core);
        self.memory.restore(&snapshot.pages);
        if !Arc::ptr_eq(&self.restored, &snapshot.stored) {
            self.restored = Arc::clone(&snapshot.stored);
        }
        self.written.clear();
        self.clock.restore(&snapshot.clock);
        self.passed = None;
    }

    /// Moves to the chip that has the memory map which the firmware has chosen, if this one has not.
    #[cold]
    pub fn follow_remap(&mut self) -> Option<Arc<Chip>> {
        self.may_be_remapped = false;
        self.chip = self.chip.remapped(|register| self.stored(register))?;
        self.memory.remap(Arc::clone(&self.chip));
        self.clock = Clock::new(&self.chip.model, &self.clock.save());
        Some(Arc::clone(&self.chip))
    }

    pub fn stored(&self, register: Address) -> u32 {
        let written = self.written.get(&register).or_else(|| self.restored.get(&register));
        written.copied().unwrap_or_else(|| self.chip.peripherals.reset_value(register))
    }

    /// Reads the MPU's regions again.
    pub fn note_protection(&mut self) {
        self.core.protection =
            self.chip.peripherals.system.protection(|word| self.stored(word)).map(Arc::new);
    }

    /// Has memory guarded as the MPU and the core's mode now ask.
    #[inline]
    pub fn guard_memory(&mut self) {
        let Core { registers, protection, .. } = &self.core;
        let protection = protection
            .as_ref()
            .filter(|it| it.applies(registers.exception, registers.faultmask != 0));
        self.memory.guard(protection, registers.exception != 0 || registers.control & 1 == 0);
    }

    /// A halfword of code as timing sees it: zero where there is no memory.
    pub fn halfword(memory: &Memory, chip: &Chip, address: Address) -> u16 {
        match chip.map.is_executable(address) {
            true => memory.read(chip.map.canonical(address), Size::Half) as u16,
            false => 0,
        }
    }

    /// Leaves the block after the instruction in hand, and has the run look at what has changed.
    #[inline]
    pub fn alert(&mut self) {
        self.horizon = Cycles(0);
    }

    #[inline]
    pub fn is_alert(&self) -> bool {
        self.horizon == Cycles(0)
    }

    #[inline(always)]
    pub fn heed(&mut self, control: Control) {
        if control == Control::Stop {
            self.hook_stopped = true;
            self.alert();
        }
    }

    #[inline]
    pub fn owe(&mut self, owed: Owed) {
        self.owed = Some(owed);
        self.alert();
    }

    /// Takes a branch, as instruction `index` of its block.
    #[inline(always)]
    pub fn jump_to(&mut self, index: usize, target: Address) {
        self.trail.branch(index, target);
        self.core.pc = target;
    }

    #[inline(always)]
    pub fn jump(&mut self, index: usize, at: Address, target: u32, kind: Jump) {
        if kind == Jump::Exchange
            && exception::is_exception_return(self.core.registers.exception, target)
        {
            self.owe(Owed::ExceptionReturn { at, value: target });
        } else if matches!(kind, Jump::Exchange | Jump::CallExchange) && target & 1 == 0 {
            let address = Some(Address(target));
            self.owe(Owed::Fault { fault: Fault::ThumbBitClear, at, address });
        }
        self.jump_to(index, Address::of_code(target));
    }

    #[inline(always)]
    pub fn note_operands(&mut self, index: usize, operation: Variable, a: u32, b: u32) {
        if let Some(class) = self.chip.model.operand_class(&mut Words, operation, a, b) {
            self.trail.operands(index, class);
        }
    }

    /// Counts something that happens between instructions.
    pub fn count_event(&mut self, event: Event) {
        let clock = &mut self.clock;
        let code = |address| Self::halfword(&self.memory, &self.chip, address);
        let span = clock.automaton.span(&[], &[event], &code);
        let (state, cycles) = clock.automaton.advance(clock.state, span, &mut clock.caches);
        clock.state = state;
        clock.now += cycles;
    }

    pub fn raise(&mut self, exception: Exception) {
        let chip = Arc::clone(&self.chip);
        exception::set_pending(&mut Execution::between(&chip, self, &mut ()), exception, true);
        self.core.may_be_pending = true;
    }

    /// Brings the timers up to `now`.
    #[inline]
    pub fn advance_timers(&mut self, now: Cycles) {
        if self.core.timers.advance(now) {
            self.raise(Exception::SYS_TICK);
        }
    }

    /// Writes a register as firmware would, but in no time and unseen by hooks.
    pub fn write_register(&mut self, register: Address, value: u32, mask: u32) {
        let chip = Arc::clone(&self.chip);
        Execution::between(&chip, self, &mut ()).write_register(register, value, mask);
    }
}
