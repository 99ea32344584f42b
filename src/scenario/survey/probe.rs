//! Runs the program and its handlers on random peripheral values, to see stores that reading misses.

use super::guess::{Pointee, Pointees};
use super::{Entry, Footprint, Roots, Survey};
use crate::image::Address;
use crate::isa::{ItState, Register, Size};
use crate::machine::{Access, Control, Exception, Hooks, Kind, Limits, Machine, Stop, Switches};
use crate::scenario::program::Program;
use crate::scenario::{Options, Shape, Stub, StubSite};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// How often each probe leaves a register at its usual value, in sixteenths.
const USUAL_SHARES: [u8; 4] = [16, 15, 12, 4];
const HANDLER_INSTRUCTIONS: u64 = 5000;
/// A handler then gets up to so many runs on random values alone, which share one run's instructions.
const MORE_RUNS: usize = 48;
/// The program runs this many slices, and an interrupt is raised after each.
const SLICES: u32 = 64;
const SLICE_INSTRUCTIONS: u64 = 1000;

struct Probe<'a> {
    program: &'a Program<'a>,
    random: fastrand::Rng,
    usual_share: u8,
    /// A handler's return ends the run.
    is_handler: bool,
    /// The instruction, the address and the size.
    stores: FxHashSet<(Address, Address, Size)>,
    pointers: FxHashSet<(Address, u32)>,
    /// The words that were given a value that is no address.
    numbers: FxHashSet<Address>,
    writes: FxHashSet<Address>,
    /// Loads of words: the instruction and the address.
    loads: FxHashSet<(Address, Address)>,
    /// The stores since the last block began.
    recent: Vec<Access>,
}

impl Hooks for Probe<'_> {
    fn block(&mut self, _: Address) -> Control {
        self.keep();
        Control::Continue
    }

    fn load(&mut self, access: Access) -> u32 {
        if access.size == Size::Word && self.program.kind(access.address) == Kind::Ram {
            self.loads.insert((access.at, self.program.resolve(access.address)));
        }
        access.value
    }

    fn store(&mut self, access: Access) -> Control {
        self.recent.push(access);
        Control::Continue
    }

    fn device_write(&mut self, _: Address, register: Address, _: u32, _: u32) -> Control {
        self.writes.insert(register);
        Control::Continue
    }

    fn outside(&mut self, _: Address, _: u32, usual: u32) -> u32 {
        if self.random.u8(..16) < self.usual_share { usual } else { self.random.u32(..) }
    }

    fn supervisor_call(&mut self, _: Address, number: u8) -> bool {
        self.program.stubs.iter().any(|stub| stub.site == StubSite::SupervisorCall(number))
    }

    fn exception_entered(&mut self, _: Exception) -> Control {
        // The stores just before this are the exception's frame.
        self.recent.clear();
        Control::Continue
    }

    fn exception_returned(&mut self, _: Exception) -> Control {
        if self.is_handler { Control::Stop } else { Control::Continue }
    }
}

impl<'a> Probe<'a> {
    fn new(program: &'a Program<'a>, is_handler: bool) -> Self {
        let (random, usual_share) = (fastrand::Rng::with_seed(0), USUAL_SHARES[0]);
        let (stores, pointers, numbers, writes, loads, recent) = Default::default();
        Self {
            program,
            random,
            usual_share,
            is_handler,
            stores,
            pointers,
            numbers,
            writes,
            loads,
            recent,
        }
    }

    fn keep(&mut self) {
        for Access { at, address, size, value } in self.recent.drain(..) {
            self.stores.insert((at, address, size));
            if size == Size::Word && self.program.looks_like_pointer(value) {
                self.pointers.insert((address, value));
            } else if value != 0 && !self.program.may_be_address(value) {
                self.numbers.insert(address);
            }
        }
    }

    /// Runs through stubs. Returns whether the program can go on.
    fn run(&mut self, machine: &mut Machine, instructions: u64) -> bool {
        let end = machine.instructions() + instructions;
        // Stubs that return into one another use up no instructions.
        for _ in 0..instructions {
            match machine.run(self, Limits::instructions(end - machine.instructions())) {
                Stop::Breakpoint(at) if self.program.is_stubbed(at) => {
                    machine.return_from_call();
                }
                stop => return matches!(stop, Stop::Limit | Stop::Sleeping),
            }
        }
        true
    }

    /// Adds what was stored, but for saved registers and frames that are gone by the start.
    fn report(mut self, footprint: &mut Footprint, survey_pointers: &mut super::Pointers) {
        self.keep();
        let program = self.program;
        let mut code = program.code();
        let mut is_push = |at| {
            code.decode(at, ItState::default())
                .is_some_and(|one| one.writes().contains(Register::SP))
        };
        let pushed: FxHashSet<_> =
            self.stores.iter().filter(|store| is_push(store.0)).map(|s| s.1).collect();
        let stack = program.stack_pointer();
        let is_near = |address: &Address| stack.0.wrapping_sub(address.0) < 0x4000;
        let lowest = pushed.iter().copied().filter(is_near).min().unwrap_or(stack);
        let is_variable = |address: Address| {
            let is_named =
                || program.image.object_at(address).is_some_and(|object| object.size < 256);
            let is_dead =
                (lowest.0.saturating_sub(256)..stack.0).contains(&address.0) && !is_named();
            program.kind(address) == Kind::Ram && !is_dead && !pushed.contains(&address.word())
        };
        for &(_, address, size) in &self.stores {
            let byte = program.resolve(address);
            if is_variable(byte) {
                footprint.note_store(byte, if byte == address { size.bytes() } else { 1 });
            }
        }
        footprint.registers_written.extend(self.writes);
        survey_pointers.loads.extend(self.loads.into_iter().filter(|load| is_variable(load.1)));
        // Among many random numbers a few look like addresses.
        let is_pointer = |word| is_variable(word) && !self.numbers.contains(&word);
        let mut pointers: Vec<_> = self.pointers.into_iter().filter(|p| is_pointer(p.0)).collect();
        pointers.sort_unstable();
        for (word, value) in pointers {
            let known = smallvec::smallvec![Pointee { address: Address(value), indexed: false }];
            // What reading the code did not find may have other values too.
            let unread = || Pointees { open: true, ..Pointees::default() };
            let stored = survey_pointers.stored.entry(word).or_insert_with(unread);
            let is_covered = |old: &Pointee| {
                let extent = program.extent(old.address).filter(|_| old.indexed);
                extent.is_some_and(|extent| value.wrapping_sub(extent.start.0) < extent.size)
            };
            if !stored.known.iter().any(is_covered) {
                stored.absorb(&Pointees { known, open: false }, false);
            }
        }
    }
}

fn machine_for(program: &Program) -> Machine {
    let mut machine = Machine::from_snapshot(program.state);
    Stub::functions(program.stubs).for_each(|function| machine.add_breakpoint(function));
    machine
}

pub fn handlers(program: &Program, survey: &mut Survey) {
    let mut machine = machine_for(program);
    for (&exception, footprint) in &mut survey.handlers {
        let mut probe = Probe::new(program, true);
        let usual = USUAL_SHARES.into_iter().flat_map(|share| [share; 2]);
        let (first, mut spent) = (usual.clone().count(), 0);
        for (run, usual_share) in usual.chain([0; MORE_RUNS]).enumerate() {
            if run >= first && spent > HANDLER_INSTRUCTIONS {
                break;
            }
            machine.restore(program.state);
            probe.usual_share = usual_share;
            if machine.enter_exception(&mut probe, Exception(exception)).is_ok() {
                let before = machine.instructions();
                probe.run(&mut machine, HANDLER_INSTRUCTIONS);
                spent += if run >= first { machine.instructions() - before } else { 0 };
            }
        }
        probe.report(footprint, &mut survey.pointers);
    }
}

/// Runs on from the start, and from where start-up settled.
pub fn program(
    program: &Program,
    roots: &Roots,
    survey: &mut Survey,
    rest: &mut Footprint,
    options: &Options,
) {
    let mut machine = machine_for(program);
    machine.set_switches(Switches { interrupts: true, ..Switches::default() });
    let mut probe = Probe::new(program, false);
    let enabled = machine.enabled_exceptions();
    let raised: Vec<_> = enabled.iter().map(|handler| handler.exception).collect();
    if let Some(Entry { shape: Shape::Function { returns_to }, is_reached: false, .. }) =
        roots.entry
    {
        machine.add_breakpoint(returns_to);
    }
    let mut read: BTreeSet<Address> = survey.entry.registers_read.clone();
    read.extend(survey.handlers.values().flat_map(|handler| &handler.registers_read));
    let starts = [Some(program.state), roots.settled.map(|settled| settled.state)];
    for start in starts.into_iter().flatten() {
        for usual_share in USUAL_SHARES.into_iter().take_while(|_| !options.is_spent()) {
            machine.restore(start);
            probe.usual_share = usual_share;
            for slice in 0..SLICES as usize {
                if !probe.run(&mut machine, SLICE_INSTRUCTIONS) {
                    break;
                }
                if let Some(&exception) = raised.get(slice % raised.len().max(1)) {
                    machine.raise(exception);
                }
                note_changes(&machine, program, &read, &mut survey.changed_bits);
            }
        }
    }
    probe.report(rest, &mut survey.pointers);
    let footprints = survey.handlers.values().chain([&survey.entry, rest]);
    let writes: FxHashSet<_> = footprints.flat_map(|footprint| &footprint.writes).collect();
    for &(address, size, value) in writes {
        machine.restore(program.state);
        if machine.poke(address, size, value & size.mask()).is_ok() {
            note_changes(&machine, program, &read, &mut survey.written_bits);
        }
    }
}

fn note_changes(
    machine: &Machine,
    program: &Program,
    registers: &BTreeSet<Address>,
    changed: &mut BTreeMap<Address, u32>,
) {
    for &register in registers {
        *changed.entry(register).or_default() |=
            machine.stored(register) ^ program.state.stored(register);
    }
}
