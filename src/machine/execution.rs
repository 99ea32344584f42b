//! The concrete `Processor`: what instructions and exceptions see of the machine.

use super::exception;
use super::register::{AIRCR, AIRCR_SYSRESETREQ, ICSR, ICSR_ISRPENDING, NVIC_ISPR};
use super::state::{Owed, State};
use super::timers::Timers;
use super::{Access, Bank, Chip, Exception, Hooks, Intent, Route, System, Use, code::Block};
use crate::image::Address;
use crate::isa::{Fault, Jump, Processor, Registers, Request, Size, Variable};
use crate::timing::{Cycles, Event};
use crate::value::{Domain, Words, forward_domain};

pub(super) struct Execution<'a> {
    pub chip: &'a Chip,
    pub state: &'a mut State,
    /// Not generic, so that the instruction set is compiled once for all kinds of hooks.
    pub hooks: &'a mut dyn Hooks,
    /// `None` between instructions, where accesses have no time of their own.
    pub block: Option<&'a Block>,
}

impl<'a> Execution<'a> {
    pub fn between(chip: &'a Chip, state: &'a mut State, hooks: &'a mut dyn Hooks) -> Self {
        Self { chip, state, hooks, block: None }
    }

    /// The instruction in hand.
    #[inline(always)]
    fn at(&self) -> Address {
        let own = self.block.and_then(|block| block.instructions.get(self.state.index));
        own.map_or(self.state.core.pc, |instruction| instruction.address)
    }

    fn route(
        &mut self,
        address: u32,
        size: Size,
        aligned: bool,
        write: bool,
    ) -> Result<Route, Fault> {
        let system = &self.chip.peripherals.system;
        let aligned =
            aligned || (!address.is_multiple_of(size.bytes()) && system.traps_unaligned(self));
        let intent = Intent { write, aligned, privileged: system.is_privileged(self) };
        // The MPU has no say in the read of a vector, which is made between instructions.
        let wanted = if write { Use::Write } else { Use::Read };
        let is_allowed = self.block.is_none() && !write
            || self.state.memory.allows(Address(address), size.bytes(), wanted);
        let route = match self.chip.map.route(Address(address), size, intent) {
            route if is_allowed || route == Err(Fault::Unaligned) => route,
            _ => Err(Fault::Protected),
        };
        route.inspect_err(|_| self.state.blamed = Some(Address(address)))
    }

    #[inline(never)]
    fn slow_load(&mut self, address: u32, size: Size, aligned: bool) -> Result<u32, Fault> {
        Ok(match self.route(address, size, aligned, false)? {
            Route::Memory(canonical) => {
                self.state.memory.open(Address(address), false);
                self.check_memory();
                self.state.memory.read(canonical, size)
            }
            Route::MemoryBit(field) => {
                field.load(self, |this, word, _| this.state.memory.read(word, Size::Word))
            }
            Route::Device(field) => field.load(self, |this, register, mask| {
                let value = this.chip.peripherals.read(this, register);
                this.hooks.device_read(this.at(), register, mask, value)
            }),
        })
    }

    #[inline(never)]
    fn slow_store(
        &mut self,
        address: u32,
        size: Size,
        aligned: bool,
        value: u32,
    ) -> Result<(), Fault> {
        let programs = self.state.switches.programs_flash
            && self.chip.map.kind_at(Address(address)) == super::Kind::Flash;
        let route = self.route(address, size, aligned, !programs)?;
        self.store_along(route, Address(address), size, value);
        Ok(())
    }

    pub fn store_along(&mut self, route: Route, address: Address, size: Size, value: u32) {
        match route {
            Route::Memory(canonical) => {
                self.state.memory.open(address, true);
                if self.state.memory.quick_store(address.0, size, value).is_none() {
                    self.state.memory.write(canonical, size, value);
                }
            }
            Route::MemoryBit(field) => field.store(self, value, |this, word, value, mask| {
                let old = this.state.memory.read(word, Size::Word);
                this.state.memory.write(word, Size::Word, old & !mask | value);
            }),
            Route::Device(field) => field.store(self, value, |this, register, value, mask| {
                this.write_register(register, value, mask);
                let control = this.hooks.device_write(this.at(), register, mask, value);
                this.state.heed(control);
            }),
        }
        self.check_memory();
    }

    fn check_memory(&mut self) {
        if !self.state.memory.overwritten.is_empty() || self.state.memory.is_exhausted() {
            self.state.alert();
        }
    }

    pub fn write_register(&mut self, register: Address, value: u32, mask: u32) {
        if Timers::depend_on(register) {
            let now = Cycles(self.now());
            self.state.advance_timers(now);
        }
        self.chip.peripherals.write(self, register, value, mask);
        if System::owns(register) {
            if self.chip.peripherals.system.mpu.owns(register) {
                self.state.note_protection();
            }
            let stored = self.state.stored(register);
            self.state.core.timers.written(register, stored, self.chip.target.systick_divider);
            self.state.core.may_be_pending = true;
            self.state.floats_ready = false;
            self.state.alert();
            if register == AIRCR && stored >> AIRCR_SYSRESETREQ & 1 == 1 {
                self.keep(AIRCR, stored & !(1 << AIRCR_SYSRESETREQ));
                self.state.owed = self.block.map(|_| Owed::Reset);
            }
        }
        if self.chip.target.remap.as_ref().is_some_and(|remap| remap.field.address == register) {
            self.state.may_be_remapped = true;
            self.state.alert();
        }
        if self.chip.model.controls(register) {
            let settings = self.chip.model.settings(|register| self.state.stored(register));
            self.state.core.settings = settings;
            match self.block {
                Some(_) => self.state.trail.rare(Event::configure(self.state.index, settings)),
                None => self.state.clock.begin(self.state.core.pc, settings),
            }
        }
    }

    /// The true value of the bits of a system register that time decides.
    fn timed_bits(&mut self, register: Address) -> u32 {
        let now = Cycles(self.now());
        self.state.advance_timers(now);
        if register != ICSR {
            return self.state.core.timers.read(register);
        }
        let system = &self.chip.peripherals.system;
        let urgent = exception::most_urgent(self, system).ok().flatten();
        let words = 0..u32::from(system.interrupts()).div_ceil(32);
        let external =
            words.map(|word| self.state.stored(NVIC_ISPR.plus(4 * word))).any(|w| w != 0);
        urgent.map_or(0, |Exception(number)| u32::from(number) << 12)
            | u32::from(external) << ICSR_ISRPENDING
    }

    #[inline(never)]
    fn prepare_floats(&mut self) -> Result<(), Fault> {
        let before = self.state.trail.mark();
        let stacked = exception::use_floating_point(self, &self.chip.peripherals.system);
        self.state.trail.rewind(before);
        if stacked? {
            self.state.trail.rare(Event::lazy_stacking(self.state.index));
        }
        self.state.floats_ready = true;
        Ok(())
    }

    #[inline(never)]
    fn serve(&mut self, request: Request) -> Result<(), Fault> {
        match request {
            Request::SupervisorCall(number) => {
                let at = self.at();
                if !self.hooks.supervisor_call(at, number) {
                    self.state.owe(Owed::SupervisorCall { at });
                }
                // A stub's result is supplied between blocks.
                self.state.alert();
            }
            Request::Breakpoint(_) => return Err(Fault::Breakpoint),
            Request::WaitForEvent if self.state.core.event => self.state.core.event = false,
            Request::WaitForInterrupt | Request::WaitForEvent => self.state.owe(Owed::Sleep),
            Request::SendEvent => self.state.core.event = true,
            Request::MasksChanged => {
                self.chip.peripherals.system.trim_masks(self);
                let registers = &self.state.core.registers;
                self.hooks.masks_changed(registers.primask | registers.faultmask != 0);
                self.state.floats_ready = false;
                if self.state.core.may_be_pending && self.state.switches.interrupts
                    || self.state.core.protection.is_some()
                {
                    self.state.alert();
                }
            }
            Request::FloatingPoint => self.prepare_floats()?,
            Request::Opaque(work) => self.work_out(work)?,
        }
        Ok(())
    }
}

impl Domain for Execution<'_> {
    type Word = u32;
    type Bit = bool;
    forward_domain!(self => Words);
}

impl Bank for Execution<'_> {
    fn stored(&mut self, register: Address) -> u32 {
        self.state.stored(register)
    }

    fn keep(&mut self, register: Address, value: u32) {
        self.state.written.insert(register, value);
    }

    fn outside(&mut self, register: Address, mask: u32, usual: u32) -> u32 {
        let timed = register == ICSR || Timers::depend_on(register);
        let usual = if timed { self.timed_bits(register) } else { usual };
        self.hooks.outside(register, mask, usual)
    }

    fn now(&mut self) -> u64 {
        let State { clock, trail, index, .. } = &mut *self.state;
        match self.block {
            Some(block) => {
                clock.cycle_of_access(block.timing.block, 0..*index + 1, trail.events()).0
            }
            None => clock.now.0,
        }
    }
}

impl Processor for Execution<'_> {
    type Stop = Fault;

    #[inline(always)]
    fn registers(&mut self) -> &mut Registers<u32, bool> {
        &mut self.state.core.registers
    }

    #[inline(always)]
    fn decide(&mut self, condition: bool) -> Result<bool, Fault> {
        Ok(condition)
    }

    #[inline(always)]
    fn load(&mut self, address: u32, size: Size, aligned: bool) -> Result<u32, Fault> {
        let class = self.chip.model.access_class(Address(address), size);
        self.state.trail.load(self.state.index, class);
        let value = match self.state.memory.quick_load(address, size) {
            Some((value, _)) => value,
            None => self.slow_load(address, size, aligned)?,
        };
        Ok(self.hooks.load(Access { at: self.at(), address: Address(address), size, value }))
    }

    #[inline(always)]
    fn store(&mut self, address: u32, size: Size, aligned: bool, value: u32) -> Result<(), Fault> {
        let class = self.chip.model.access_class(Address(address), size);
        self.state.trail.store(self.state.index, class);
        if self.state.memory.quick_store(address, size, value).is_none() {
            self.slow_store(address, size, aligned, value)?;
        }
        let (at, address, value) = (self.at(), Address(address), value & size.mask());
        let control = self.hooks.store(Access { at, address, size, value });
        self.state.heed(control);
        Ok(())
    }

    #[inline(always)]
    fn jump_to(&mut self, target: Address, _: Jump) {
        self.state.jump_to(self.state.index, target);
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, kind: Jump) {
        self.state.jump(self.state.index, self.at(), target, kind);
    }

    #[inline(always)]
    fn skip(&mut self) {
        self.state.trail.skipped(self.state.index);
    }

    #[inline]
    fn operands(&mut self, operation: Variable, a: u32, b: u32) -> Result<(), Fault> {
        let by_zero = matches!(operation, Variable::Divide { .. }) && b == 0;
        if by_zero && self.chip.peripherals.system.traps_zero_divisor(self) {
            return Err(Fault::DivideByZero);
        }
        self.state.note_operands(self.state.index, operation, a, b);
        Ok(())
    }

    #[inline(always)]
    fn request(&mut self, request: Request) -> Result<(), Fault> {
        match request {
            Request::FloatingPoint if self.state.floats_ready => Ok(()),
            _ => self.serve(request),
        }
    }

    #[inline(always)]
    fn fault(&mut self, fault: Fault) -> Fault {
        fault
    }
}
