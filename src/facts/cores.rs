//! A second core: what it is started with, which threads may run on it, and what they use of the bus.
//!
//! Each core has its own system registers and its own mailbox. Here the two share one of each, which holds
//! what either can.

use super::analysis::Facts;
use super::interpreter::Interpreter;
use super::layer::{Reading, Store};
use super::loads::Reader;
use super::moment::Moment;
use super::origin::Heading;
use super::piece::{Location, Piece, Space, Value};
use super::processor::Core;
use super::program::{Halt, Program};
use super::starts::{functions_in, words_in};
use super::state::{Activation, State};
use super::targets::Targets;
use super::threads::{Role, ThreadId, ThreadSet};
use super::world::World;
use crate::image::Address;
use crate::isa::{Register, Size};
use crate::machine::{Kind, register};
use crate::timing::Traffic;
use crate::value::Range;

/// A vector table begins at a multiple of this, and has its system exceptions within as many bytes.
const TABLE_ALIGNMENT: u32 = 128;

fn word(address: Address) -> Location {
    Location::new(Space::Memory, address.0)
}

fn store(value: Value) -> Store {
    Store { size: Size::Word, value, counts: false }
}

impl Core<'_> {
    /// Any word in the mailbox may be one of those that start the other core.
    pub fn send(&mut self, mailbox: Address, value: Value) {
        // A wild store does not make the six exchanges that this takes.
        if !self.may_not_store {
            self.add_store(Space::Memory, Range::exactly(mailbox.0), store(value));
            self.world.start(Role::Core, self.by, self.state);
        }
    }

    /// What a read of a register can give because there are two cores, given what it would with one.
    pub fn with_second_core(&mut self, register: Address, alone: Value) -> Value {
        let Some(cores) = self.world.objects().chip.target.equipment.second_core else {
            return alone;
        };
        match self.world.threads[self.by.thread].role {
            _ if register == cores.inbox => {
                let sent = self.reader().at(word(cores.outbox), Size::Word).0;
                self.world.values().join(alone, sent)
            }
            Role::Core if register == cores.id => Value::Exact(1),
            role if register == cores.id && role.is_main() => Value::Exact(0),
            _ if register == cores.id => self.reader().at(word(register), Size::Word).0,
            _ => alone,
        }
    }
}

impl Interpreter<'_> {
    /// It is sent a vector table, a stack and a function, which may take others from that stack.
    pub fn run_second_core(&mut self, by: &Activation, mut state: Box<State>) -> Result<(), Halt> {
        let world = &mut self.progress.world;
        let chip = world.objects().chip.clone();
        let Some(cores) = chip.target.equipment.second_core else { return Ok(()) };
        world.add_store(
            by.thread,
            Space::Memory,
            Range::exactly(cores.id.0),
            store(Value::Exact(1)),
        );
        let mut reader = Reader { world, by, state: &State::new(), reading: Reading::Widened };
        let [sent, tables] =
            [cores.outbox, register::VTOR].map(|it| reader.at(word(it), Size::Word).0);
        let mut pointers = world.values().pointers(sent);
        for at in pointers.iter().filter_map(Piece::constant).filter(|it| it % TABLE_ALIGNMENT == 0)
        {
            let held =
                words_in(world, by, Space::Memory, Range::between(at, at + TABLE_ALIGNMENT - 1));
            if !functions_in(world, held).is_empty() {
                let vtor = Range::exactly(register::VTOR.0);
                world.add_store(by.thread, Space::Memory, vtor, store(Value::Exact(at)));
            }
        }
        let tables = world.values().pieces(tables);
        pointers.retain(|it| {
            let is_in_ram = it.space != Space::Memory
                || world.objects().kind(it.source().biased().wrapping_sub(1)) == Kind::Ram;
            it.is_wild() || is_in_ram && tables.iter().all(|table| table.range != it.range)
        });
        let pointers = world.values().make(pointers, Value::NOTHING);
        let stacks = Targets::around(world, pointers, Heading::Either);
        world.note_called(by, &stacks.called);
        let held = stacks.places.into_iter().fold(sent, |all, (space, addresses)| {
            let held = words_in(world, by, space, addresses);
            world.values().join(all, held)
        });
        let (passed, is_wild) =
            (world.values().join(held, Value::ANY), world.values().is_wild(held));
        (0..13).for_each(|index| state.set(Register::new(index), passed));
        let reset = chip.image.vector_table().map(|table| table.reset);
        for function in functions_in(world, held).into_iter().filter(|&it| Some(it) != reset) {
            self.summary(by, function, state.clone())?;
        }
        if is_wild {
            self.wild_call(by, state)?;
        }
        Ok(())
    }
}

impl World {
    /// The threads that may run on the second core.
    pub fn on_second_core(&self) -> ThreadSet {
        self.threads.find(Role::Core).map_or_else(ThreadSet::default, |it| self.threads[it].starts)
    }

    /// Notes a fetch or a load. `None` is one from anywhere.
    pub fn note_read(&mut self, thread: ThreadId, address: Option<u32>) {
        if self.objects().chip.target.equipment.second_core.is_some() {
            let is_flash = address.is_none_or(|it| self.objects().kind(it) == Kind::Flash);
            self.threads[thread].reads_flash |= is_flash;
        }
    }

    /// What can meet the accesses of `own` on the bus, if a second core can run.
    fn other_core(&self, own: ThreadSet) -> Option<Traffic> {
        self.threads.find(Role::Core)?;
        let second = self.on_second_core();
        let is_own_there = own.iter().any(|it| second.contains(it));
        let others = self.threads.iter().filter(|it| is_own_there || second.contains(it.0));
        Some(self.traffic_of(others.map(|it| it.1)))
    }
}

impl Facts {
    /// What the other core can put on the bus while any handler or task runs.
    pub fn other_core(&self) -> Option<Traffic> {
        let (world, mut contexts) = (&self.progress().world, ThreadSet::default());
        let is_context = |role| matches!(role, Role::Handler(_) | Role::Task(_));
        world
            .threads
            .iter()
            .filter(|it| is_context(it.1.role))
            .for_each(|it| contexts.insert(it.0));
        world.other_core(contexts)
    }
}

impl Moment {
    /// What the other core can put on the bus while the code here runs.
    pub fn other_core(&self) -> Option<Traffic> {
        self.with_world(|world| world.other_core(self.own))
    }
}
