//! What peripherals may write, given the addresses that the program writes to them.

use super::extent::Extent;
use super::layer::Store;
use super::objects::{Class, Objects};
use super::origin::{Heading, Origin};
use super::piece::{Piece, Pieces, Space, Value};
use super::processor::Core;
use super::starts::{overwrite_registers, words_in};
use super::state::{Activation, State};
use super::targets::Targets;
use super::threads::Role;
use super::value::Values;
use super::world::World;
use crate::image::Address;
use crate::isa::{Instruction, Size};
use crate::machine::Kind;
use crate::value::Range;
use std::collections::BTreeSet;

pub struct Dma {
    /// Pointers to buffers, and to descriptors that lead to more.
    buffers: Value,
    registers: BTreeSet<Extent>,
    /// One of the stores that give a peripheral an address.
    store: Option<Instruction>,
}

impl Default for Dma {
    fn default() -> Self {
        Self { buffers: Value::NOTHING, registers: BTreeSet::new(), store: None }
    }
}

impl Dma {
    /// Returns whether any of them is new.
    fn add(&mut self, values: &mut Values, pointers: Pieces) -> bool {
        let (before, mut buffers) = ((self.buffers, self.registers.len()), Pieces::new());
        for piece in pointers {
            let at = piece.source().biased();
            let is_memory = matches!(values.objects.kind(at), Kind::Ram | Kind::Flash);
            match piece.constant() {
                _ if is_memory || piece.space != Space::Memory || piece.is_wild() => {
                    buffers.push(piece)
                }
                // One that is not described may be a window on the others, as a timer's for bursts is.
                Some(at) if values.is_described(Address(at)) => {
                    _ = self.registers.insert(Extent::of(at & !3, 4))
                }
                _ => _ = self.registers.insert(values.objects.object(at)),
            }
        }
        let buffers = values.make(buffers, Value::NOTHING);
        self.buffers = values.join(self.buffers, buffers);
        before != (self.buffers, self.registers.len())
    }
}

impl Core<'_> {
    /// A peripheral that is given an address, whole or in parts, may write there at any time.
    pub fn hand_over(&mut self, register: Address, value: Value) {
        let (chip, values) = (self.world.objects().chip.clone(), self.world.values());
        let mut pointers = values.pointers(value);
        pointers.extend(values.computed_from(value));
        pointers.retain(|piece| {
            values.class(piece) == Class::Data && !is_control_word(&values.objects, piece)
        });
        let is_passive = |it| !chip.target.equipment.may_do_dma(it);
        if pointers.is_empty()
            || self.world.is_probe(self.by.thread)
            || chip.target.peripheral_at(register).is_some_and(is_passive)
        {
            return;
        }
        let World { dma, domain, .. } = &mut *self.world;
        let has_grown = dma.add(&mut domain.values, pointers);
        dma.store = Some(*self.instruction);
        self.world.start(Role::Dma, self.by, self.state);
        self.world.born.extend(self.world.threads.find(Role::Dma).filter(|_| has_grown));
    }
}

/// Whether this only looks like an address in flash, where the image has no constant.
fn is_control_word(objects: &Objects, piece: &Piece) -> bool {
    let at = piece.source().address;
    piece.space == Space::Memory
        && !piece.is_wild()
        && objects.kind(at) == Kind::Flash
        && (objects.is_string(at) || !objects.is_filled(Extent::of(at, 4)))
}

pub fn run_dma(world: &mut World, by: &Activation, mut state: Box<State>) {
    let Some(store) = world.dma.store else { return };
    for registers in world.dma.registers.clone() {
        if world.objects().kind(registers.first) == Kind::Device {
            overwrite_registers(world, (by, store), registers, Value::ANY);
        }
    }
    let buffers = Targets::around(world, world.dma.buffers, Heading::Up);
    world.note_called(by, &buffers.called);
    if buffers.is_wild && world.follows_wild(by) {
        world.use_wild(by, &mut state);
        world.let_overwrite_blob(by.thread);
    }
    let (further, functions) = in_descriptors(world, by, &buffers);
    let mut places = buffers.places;
    // Without symbols, objects are too coarse to follow a chain of descriptors.
    if world.objects().has_symbols() {
        let has_grown = world.dma.add(&mut world.domain.values, further);
        world.stale.extend(has_grown.then_some(by.job));
    } else {
        let further = world.values().make(further, Value::NOTHING);
        places.extend(Targets::around(world, further, Heading::Up).places);
    }
    places
        .retain(|it| it.0 != Space::Memory || world.objects().kind(it.1.unsigned().0) == Kind::Ram);
    let ends = places.iter().filter(|it| it.0 == Space::Memory);
    let rests = ends.flat_map(|it| world.objects().may_go_on(it.1.unsigned().1));
    let rests = Extent::merged(rests.collect()).into_iter();
    let rests = rests
        .filter_map(|rest| Some((Space::Memory, rest.clip(Range::with_bits(3, 0))?, Size::Word)));
    for (space, addresses, size) in
        rests.chain(places.into_iter().map(|it| (it.0, it.1, Size::Byte)))
    {
        let value = world.values().part_of(functions, size);
        world.add_store(by.thread, space, addresses, Store { size, value, counts: false });
    }
}

/// The registers and the RAM that descriptors in `buffers` lead a peripheral to, by starts or by ends.
/// Also the functions in them, which it may copy from one to another.
fn in_descriptors(world: &mut World, by: &Activation, buffers: &Targets) -> (Pieces, Value) {
    let (mut further, mut functions) = (Pieces::new(), Pieces::new());
    for &(space, addresses) in &buffers.places {
        let held = words_in(world, by, space, addresses);
        for piece in world.values().pointers(held).into_iter().filter(|it| !it.is_wild()) {
            if world.values().class(&piece) == Class::Code {
                functions.push(piece);
                continue;
            }
            let (at, is_local) = (piece.source().biased(), piece.space != Space::Memory);
            let is_buffer = |at: &u32| is_local || world.objects().kind(*at) == Kind::Ram;
            let is_register = !is_local && world.objects().kind(at) == Kind::Device;
            if is_register || world.objects().chip.target.equipment.dma_from_starts {
                further.extend((is_register || is_buffer(&at)).then_some(piece));
                continue;
            }
            let heading = if is_local { Heading::Either } else { Heading::InObject };
            let ends = [at, at.wrapping_sub(1)].into_iter().filter(is_buffer);
            let origins = ends.map(|at| Some(Origin { heading, ..Origin::at(at) }));
            further.extend(origins.map(|origin| Piece { range: Range::FULL, origin, ..piece }));
        }
    }
    (further, world.values().make(functions, Value::NOTHING))
}
