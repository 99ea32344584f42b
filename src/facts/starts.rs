//! How each thread starts: which code it runs, or what it stores if it runs none.

use super::blob::{AMONG_ARGUMENTS, NEAR_ARGUMENTS};
use super::dma::run_dma;
use super::expression::Word;
use super::extent::Extent;
use super::interpreter::Interpreter;
use super::layer::Reading;
use super::loads::Reader;
use super::objects::Class;
use super::origin::Heading;
use super::piece::{FRAME_TOP, FrameId, Location, Space, Value};
use super::processor::Core;
use super::program::{Halt, Program};
use super::readers::JobId;
use super::state::{Activation, State};
use super::targets::Targets;
use super::threads::{Role, ThreadId};
use super::world::{EXCEPTION_FRAME, EXCEPTION_STACK, World};
use crate::image::Address;
use crate::isa::{Instruction, Register, Size};
use crate::machine::{Kind, register};
use crate::value::Range;
use std::collections::BTreeSet;

impl Interpreter<'_> {
    pub fn start(&mut self, job: JobId, thread: ThreadId) -> Result<(), Halt> {
        let (by, mut state) = (self.activation(job, thread, EXCEPTION_FRAME), State::new());
        let world = &mut self.progress.world;
        let stack = world.values().in_frame(EXCEPTION_FRAME, EXCEPTION_STACK);
        state.set(Register::SP, stack);
        match world.threads[thread].role {
            Role::Handler(exception) => {
                for handler in handlers(world, &by, exception) {
                    self.summary(&by, handler, state.clone())?;
                }
            }
            Role::Kernel => {
                let stacks = Targets::around(world, world.stacks, Heading::Either);
                world.note_called(&by, &stacks.called);
                if stacks.is_wild {
                    (0..13).for_each(|index| state.set(Register::new(index), Value::WILD));
                    self.wild_call(&by, state.clone())?;
                }
                for (space, addresses) in stacks.places {
                    let world = &mut self.progress.world;
                    let held = words_in(world, &by, space, addresses);
                    let passed = world.values().join(held, Value::ANY);
                    (0..13).for_each(|index| state.set(Register::new(index), passed));
                    if world.values().is_wild(held) {
                        self.wild_call(&by, state.clone())?;
                    }
                    for function in functions_in(&mut self.progress.world, held) {
                        let (world, role) = (&mut self.progress.world, Role::Task(function));
                        world.start(role, &by, &mut state);
                        let task = Activation { thread: world.threads.of(role), ..by };
                        self.summary(&task, function, state.clone())?;
                    }
                }
            }
            Role::Dma => run_dma(world, &by, state),
            Role::Core => self.run_second_core(&by, state)?,
            Role::Wild => {
                close_blob(world, &by);
                self.run_blob(&by, state)?;
            }
            Role::Reset | Role::Calls | Role::Loop(_) | Role::Task(_) | Role::Probe(_) => {}
        }
        Ok(())
    }

    /// Runs each function of the blob with wild arguments, if anything calls them.
    fn run_blob(&mut self, by: &Activation, mut state: Box<State>) -> Result<(), Halt> {
        let world = &mut self.progress.world;
        if world.wild.stacks.is_empty() {
            return Ok(());
        }
        // Arguments on the stack lie in the callers' frames.
        let frame = *world.wild.frame.get_or_insert(FrameId(world.frames.len() as u32));
        if frame.index() == world.frames.len() {
            world.new_frame(None);
        }
        for stack in Vec::from_iter(world.wild.stacks.iter().copied()) {
            world.add_caller(frame, stack);
        }
        state.set(Register::SP, world.values().in_frame(frame, FRAME_TOP));
        (0..13).for_each(|index| state.set(Register::new(index), Value::WILD));
        let (mut uses, mut result) = (world.wild.uses, world.wild.result.unwrap_or(Value::WILD));
        // To call the reset handler is to start again.
        let reset = world.objects().chip.image.vector_table().map(|table| table.reset);
        for function in world.domain.values.blob.functions.clone() {
            if Some(function) == reset || self.is_data(function) {
                continue;
            }
            // What never returns takes over its caller's thread, and so is like a task.
            let mut by = *by;
            if !self.routine(function).graph.may_return() {
                let (world, role) = (&mut self.progress.world, Role::Task(function));
                world.start(role, &by, &mut state);
                by.thread = world.threads.of(role);
            }
            for after in self.call(&by, (Address(0), function), state.clone())?.to_caller {
                let returned = after.get(Register::new(0));
                result = self
                    .progress
                    .world
                    .values()
                    .keeping_all(|values| values.join(result, returned));
            }
            uses |= self.progress.uses.get(&function).copied().unwrap_or(0xf);
        }
        let World { wild, stale, .. } = &mut self.progress.world;
        if (wild.uses, wild.result) != (uses, Some(result)) {
            (wild.uses, wild.result) = (uses, Some(result));
            stale.extend(std::mem::take(&mut wild.calling));
        }
        Ok(())
    }
}

/// Lets what the blob's objects hold join it, and a wild store reach its registers.
fn close_blob(world: &mut World, by: &Activation) {
    let mut done = BTreeSet::new();
    loop {
        let extents = world.domain.values.blob.extents();
        let new: Vec<_> = extents.filter(|&one| done.insert(one)).collect();
        if new.is_empty() {
            return;
        }
        for (space, extent) in new {
            match space {
                _ if space.is_site() => leak_words(world, by, space, extent),
                Space::Frame(frame) => close_frame(world, by, frame, extent),
                _ if matches!(world.objects().kind(extent.first), Kind::Device | Kind::System) => {
                    if let Some(store) = world.wild.store {
                        overwrite_registers(world, (by, store), extent, Value::WILD);
                    }
                }
                _ => {
                    let mut next = Some(extent.first);
                    while let Some(first) = next.filter(|&first| first <= extent.last) {
                        let last = world.objects().object(first).last.min(extent.last);
                        leak_words(world, by, space, Extent { first, last });
                        next = last.checked_add(1);
                    }
                }
            }
        }
    }
}

fn close_frame(world: &mut World, by: &Activation, frame: FrameId, extent: Extent) {
    let (space, saved) = (Space::Frame(frame), world.frame(frame).saved);
    let (below, above) = saved.map_or((FRAME_TOP, FRAME_TOP), |one| (one.first, one.last + 1));
    for (first, end) in [(extent.first, below), (above.max(extent.first), FRAME_TOP)] {
        if first < end {
            leak_words(world, by, space, Extent { first, last: end - 1 });
        }
    }
    let has_pushed_arguments = saved.is_none() || above < FRAME_TOP;
    if extent.contains(if has_pushed_arguments { NEAR_ARGUMENTS } else { AMONG_ARGUMENTS }) {
        let top = Location::new(space, FRAME_TOP);
        world.frame_readers.add(by.job, top, top);
        world.leak(world.frame(frame).callers);
    }
}

fn leak_words(world: &mut World, by: &Activation, space: Space, extent: Extent) {
    let state = State::new();
    let held =
        Reader { world, by, state: &state, reading: Reading::Widened }.words_in(space, extent);
    world.leak(held);
    world.grow_blob();
}

/// Lets `instruction` store `value` to any of these registers, or to none.
pub fn overwrite_registers(
    world: &mut World,
    (by, instruction): (&Activation, Instruction),
    extent: Extent,
    value: Value,
) {
    let words = Range::between(extent.first, extent.last).narrowed(Range::with_bits(3, 0));
    let (address, mut state) = (world.values().number(words), State::new());
    let mut core = Core { may_not_store: true, ..Core::new(world, by, &mut state, &instruction) };
    core.store_through(Word::of(address), Size::Word, Word::of(value));
}

/// The words in one object, as a thread sees them.
pub fn words_in(world: &mut World, by: &Activation, space: Space, addresses: Range) -> Value {
    let Some(words) = addresses.meet(Range::with_bits(3, 0)) else { return Value::NOTHING };
    let held = Reader { world, by, state: &State::new(), reading: Reading::Widened }.among(
        space,
        words,
        Size::Word,
    );
    world.values().reassembled(held)
}

pub fn functions_in(world: &mut World, value: Value) -> BTreeSet<Address> {
    let mut pieces = world.values().pieces(value);
    pieces.retain(|piece| world.values().class(piece) == Class::Code);
    pieces.iter().filter_map(|piece| piece.constant().map(Address::of_code)).collect()
}

/// The functions that any vector table in use may give for an exception.
pub fn handlers(world: &mut World, by: &Activation, exception: u16) -> BTreeSet<Address> {
    let (state, chip) = (State::new(), world.objects().chip.clone());
    let mut reader = Reader { world, by, state: &state, reading: Reading::Widened };
    let (tables, _) = reader.at(Location::new(Space::Memory, register::VTOR.0), Size::Word);
    let mut found = BTreeSet::new();
    for table in reader.world.values().pieces(tables) {
        let Some(table) = table
            .constant()
            .filter(|&at| matches!(reader.world.objects().kind(at), Kind::Flash | Kind::Ram))
        else {
            found.extend(
                chip.image
                    .vector_tables()
                    .iter()
                    .filter_map(|table| *table.entries.get(usize::from(exception))?),
            );
            continue;
        };
        let entry = chip.map.canonical(Address(table).plus(4 * u32::from(exception)));
        let (vector, _) = reader.at(Location::new(Space::Memory, entry.0), Size::Word);
        let is_code =
            |pointer: &u32| pointer & 1 == 1 && chip.image.holds_code(Address::of_code(*pointer));
        let pointers =
            reader.world.values().pieces(vector).into_iter().filter_map(|piece| piece.constant());
        found.extend(pointers.filter(is_code).map(Address::of_code));
    }
    found
}
