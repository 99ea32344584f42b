//! Runs the machine to a goal, seeing to stubs, waits and stalls on the way.

use super::Runner;
use super::stall::Stall;
use super::trips::Moment;
use super::world::World;
use crate::boot::StubSite;
use crate::image::Address;
use crate::isa::{Fault, Register, Size};
use crate::machine::{Exception, Kind, Limits, Stop, Switches};
use crate::problem::{Port, Stimulus, Stub};
use crate::replay::iteration::{Breach, End, Observer, Overhead};
use crate::value::Words;

/// The caller gets this many instructions to come back with no interrupt but the one known to be
/// needed, and this many in all.
const CALLER_PATIENCE: u64 = 200_000;
const LONGEST_CALLER: u64 = 20_000_000;
/// While the caller waits for an interrupt, it is raised this often.
const WAKING_INTERVAL: u64 = 1000;
/// A run asks this often whether to stop, and one that goes by steps more often.
const INSTRUCTIONS_PER_ASKING: u64 = 1 << 17;
const STEPS_PER_ASKING: u64 = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Reach(Address),
    /// Reach `to` with the frames below `stack` gone.
    Return {
        to: Address,
        stack: u32,
    },
    /// Enter this handler, and return from it.
    Handle(Exception),
}

impl Runner<'_> {
    pub(super) fn drive<O: Observer, const COUNTED: bool>(
        &mut self,
        goal: Goal,
        limit: u64,
        stimulus: &Stimulus,
        observer: &mut O,
    ) -> End {
        let handling = if let Goal::Handle(exception) = goal { Some(exception) } else { None };
        let last = self.machine.instructions().saturating_add(limit);
        let pause =
            self.pause.filter(|_| COUNTED).map_or(u64::MAX, |it| self.machine.instructions() + it);
        let mut stall = Stall::new(&self.machine);
        let mut entering = handling;
        self.books.digest = None;
        // Breakpoints are passed at the start, so what they stand for is seen to here.
        if handling.is_none()
            && let Err(end) = self.attend::<O, COUNTED>(true, stimulus, observer)
        {
            return end;
        }
        loop {
            if entering.is_none() && self.machine.instructions() >= pause {
                let at = self.machine.pc();
                let stub = self.problem.stub(StubSite::Function(at));
                let ended = stub
                    .and_then(|stub| self.stand_in::<O, COUNTED>(stub, stimulus, observer).err());
                return ended.unwrap_or(End::TooLong { at });
            }
            let Self { problem, machine, books, .. } = self;
            let mut world: World<O, COUNTED> = World {
                problem,
                stimulus,
                observer,
                books,
                handling,
                has_returned: false,
                supervisor_call: None,
            };
            // One more than the limit, for the goal is only seen on looking at the next instruction.
            let slice = stall.slice(machine).min((last - machine.instructions()).saturating_add(1));
            let every =
                if COUNTED && O::STEPS { STEPS_PER_ASKING } else { INSTRUCTIONS_PER_ASKING };
            let (slice, spell) = (slice.min(every), machine.instructions() / every);
            let stop = if let Some(exception) = entering.take() {
                let before = machine.cycles();
                let entered = machine.enter_exception(&mut world, exception);
                if COUNTED {
                    world.observer.overhead(Overhead::ExceptionEntry, machine.cycles() - before);
                }
                entered.err().unwrap_or(Stop::Limit)
            } else if COUNTED && O::STEPS {
                let step = machine.step(&mut world);
                world.observer.step(&step, machine);
                step.stop.unwrap_or(Stop::Limit)
            } else {
                let until_pause = pause - machine.instructions();
                machine.run(&mut world, Limits::instructions(slice.min(until_pause)))
            };
            if world.has_returned {
                return End::Completed;
            }
            let called = world.supervisor_call.map(StubSite::SupervisorCall);
            if let Some(stub) = called.and_then(|site| self.problem.stub(site))
                && let Err(end) = self.stand_in::<O, COUNTED>(stub, stimulus, observer)
            {
                return end;
            }
            let at = self.machine.pc();
            match stop {
                Stop::Breakpoint(_) if self.is_at(goal) => return End::Completed,
                Stop::Breakpoint(_) => {
                    let may_preempt = COUNTED || handling.is_none();
                    if let Err(end) = self.attend::<O, COUNTED>(may_preempt, stimulus, observer) {
                        return end;
                    }
                }
                Stop::Fault { fault, at, address } => return End::Fault { fault, at, address },
                Stop::Unsupported { at, error } => return End::Unsupported { at, error },
                Stop::Reset => return End::Reset { at },
                Stop::OutOfMemory => return End::TooLong { at },
                // A sleep is taken to end at once: a loop around it is a wait.
                Stop::Sleeping | Stop::Limit | Stop::Hook => {}
            }
            let is_due =
                stall.is_due(&self.machine) || self.machine.instructions() / every != spell;
            let is_stopped = is_due && self.should_stop.is_some_and(|stop| stop());
            if stall.is_endless(&self.machine, &mut self.books) {
                return End::Endless { at };
            }
            // A machine whose clock has run out runs no more instructions.
            let is_out_of_time = self.machine.cycles().0 == u64::MAX;
            if is_stopped || is_out_of_time || self.machine.instructions() > last {
                return End::TooLong { at };
            }
        }
    }

    /// Does what a breakpoint at the next instruction stands for.
    #[inline]
    fn attend<O: Observer, const COUNTED: bool>(
        &mut self,
        may_preempt: bool,
        stimulus: &Stimulus,
        observer: &mut O,
    ) -> Result<(), End> {
        let at = self.machine.pc();
        if self.detour(may_preempt, stimulus, observer)? {
            return Ok(());
        }
        match self.problem.stub(StubSite::Function(at)) {
            Some(stub) if stub.assumes() && self.machine.registers().general[0] == 0 => {
                let at = Address::of_code(self.machine.register(Register::LR));
                return Err(End::Forbidden(Breach::Assumption { at }));
            }
            Some(stub) => self.stand_in::<O, COUNTED>(stub, stimulus, observer)?,
            None if COUNTED => self.arrive(at, stimulus, observer)?,
            None => {}
        }
        Ok(())
    }

    fn is_at(&self, goal: Goal) -> bool {
        match goal {
            Goal::Reach(address) => self.machine.pc() == address,
            Goal::Return { to, stack } => {
                self.machine.pc() == to && self.machine.register(Register::SP) >= stack
            }
            Goal::Handle(_) => false,
        }
    }

    /// If `head` is that of a wait or of a bounded loop, counts the arrival.
    #[inline]
    fn arrive(
        &mut self,
        head: Address,
        stimulus: &Stimulus,
        observer: &mut impl Observer,
    ) -> Result<(), End> {
        let now =
            Moment { cycles: self.machine.cycles(), instructions: self.machine.instructions() };
        if let Some(trip) = self.books.trips.arrive(head, now).map_err(End::Forbidden)? {
            observer.trip(&trip);
        }
        for shared in self.books.trips.variables(head) {
            let size = match shared.size {
                1 => Size::Byte,
                2 => Size::Half,
                _ => Size::Word,
            };
            let port = Port::Polled { wait: head, variable: shared.address };
            let present = self.machine.peek(shared.address, size).unwrap_or(0);
            let (usual, base) = if shared.is_tick { (1, present) } else { (present, 0) };
            let value =
                base.wrapping_add(self.books.ports.next(port, stimulus, size.mask(), usual));
            self.books.changed.touch(shared.address, shared.size);
            // A benchmark may name an address that is not mapped; the loop then faults on it too.
            let _ = self.machine.poke(shared.address, size, value & size.mask());
        }
        Ok(())
    }

    /// Does what a stub does in place of the call.
    fn stand_in<O: Observer, const COUNTED: bool>(
        &mut self,
        stub: &Stub,
        stimulus: &Stimulus,
        observer: &mut O,
    ) -> Result<(), End> {
        self.hand_over(stub)?;
        if let Some(usual) = stub.usual_result() {
            let registers = self.machine.registers_mut();
            for word in 0..stub.words() {
                let value = self.books.ports.ask(stub.port(), stimulus, observer, u32::MAX, usual);
                registers.general[word] = value;
                if stub.returns_float {
                    registers.single[word] = value;
                }
            }
        }
        let before = self.machine.cycles();
        if let StubSite::Function(_) = stub.site {
            self.machine.settle();
        }
        self.machine.elapse(stub.cost);
        if COUNTED {
            observer.overhead(Overhead::Stub(stub.site), self.machine.cycles() - before);
        }
        if matches!(stub.site, StubSite::Function(_)) && self.machine.return_from_call() && COUNTED
        {
            self.books.trips.returned();
            observer.returned(self.machine.pc());
        }
        Ok(())
    }

    /// Stores a stub's inputs through its pointers, and returns its result.
    fn hand_over(&mut self, stub: &Stub) -> Result<(), End> {
        let (at, arguments) = (self.machine.pc(), self.machine.registers().general);
        for handed in &stub.handed {
            for (index, word) in
                handed.words(&mut Words, |_, cell| self.word(cell)).into_iter().enumerate()
            {
                let Some((pointer, offset)) = handed.through else {
                    let registers = self.machine.registers_mut();
                    registers.general[index] = word;
                    if handed.named.value_type().is_real() {
                        registers.single[index] = word;
                    }
                    continue;
                };
                let (address, size) = (
                    Address(arguments[pointer.index()]).plus(offset + 4 * index as u32),
                    handed.size(),
                );
                let stored = match self.problem.start.map().kind_at(address) {
                    _ if !address.0.is_multiple_of(size.bytes()) => Err(Fault::Unaligned),
                    Kind::Flash => Err(Fault::ReadOnly),
                    _ => self.machine.poke(address, size, word & size.mask()),
                };
                stored.map_err(|fault| End::Fault { fault, at, address: Some(address) })?;
                self.books.changed.touch(address, size.bytes());
            }
        }
        Ok(())
    }

    /// Counts what the pipeline still owes at the end of an iteration.
    pub(super) fn settle(&mut self, observer: &mut impl Observer) {
        let before = self.machine.cycles();
        self.machine.settle();
        observer.overhead(Overhead::Refill, self.machine.cycles() - before);
    }

    pub(super) fn run_handler<O: Observer>(
        &mut self,
        exception: Exception,
        stimulus: &Stimulus,
        observer: &mut O,
    ) -> Result<(), End> {
        match self.drive::<O, false>(Goal::Handle(exception), self.limit, stimulus, observer) {
            End::Completed => Ok(()),
            end => Err(end),
        }
    }

    /// Runs on, uncounted, until the entry is next.
    pub(super) fn run_caller<O: Observer>(
        &mut self,
        stimulus: &Stimulus,
        observer: &mut O,
    ) -> Result<(), End> {
        let waker = self.problem.waker.map(Exception);
        match self.come_back(waker.as_slice(), CALLER_PATIENCE, stimulus, observer) {
            Err(End::Endless { .. } | End::TooLong { .. }) => {
                let handlers = self.machine.enabled_exceptions().into_iter();
                let wakers: Vec<_> = handlers.map(|handler| handler.exception).collect();
                self.come_back(&wakers, LONGEST_CALLER, stimulus, observer)
            }
            ended => ended,
        }
    }

    /// Runs to the entry, raising `wakers` in turn for as long as it is not reached.
    pub fn come_back<O: Observer>(
        &mut self,
        wakers: &[Exception],
        limit: u64,
        stimulus: &Stimulus,
        observer: &mut O,
    ) -> Result<(), End> {
        let entry = self.problem.entry;
        if self.machine.pc() == entry {
            return Ok(());
        }
        if !self.returns.contains(&entry) {
            self.returns.push(entry);
            self.machine.add_breakpoint(entry);
        }
        let slice = if wakers.is_empty() { limit } else { WAKING_INTERVAL };
        self.machine
            .set_switches(Switches { interrupts: !wakers.is_empty(), ..Switches::default() });
        let mut end = self.drive::<O, false>(Goal::Reach(entry), slice, stimulus, observer);
        for &waker in wakers.iter().cycle().take((limit / slice) as usize) {
            if !matches!(end, End::TooLong { .. }) {
                break;
            }
            self.machine.raise(waker);
            end = self.drive::<O, false>(Goal::Reach(entry), slice, stimulus, observer);
        }
        self.machine.set_switches(Switches::default());
        if end == End::Completed { Ok(()) } else { Err(end) }
    }
}
