//! What peripherals may write, given the addresses that the program writes to them.

use super::layer::Store;
use super::objects::{Class, Extent, Heading, Objects, Origin};
use super::piece::{Piece, Pieces, Space, Value};
use super::processor::Core;
use super::starts::{overwrite_registers, words_in};
use super::state::{Activation, State};
use super::targets::Targets;
use super::threads::Role;
use super::world::World;
use crate::image::Address;
use crate::isa::{Instruction, Size};
use crate::machine::Kind;
use crate::value::Range;
use std::collections::BTreeMap;

pub struct Dma {
    /// Pointers to buffers, and to descriptors that lead to more.
    buffers: Value,
    /// The registers whose addresses a peripheral is given, each with a store that gives it.
    registers: BTreeMap<Address, Instruction>,
}

impl Default for Dma {
    fn default() -> Self {
        Self { buffers: Value::NOTHING, registers: BTreeMap::new() }
    }
}

impl Core<'_> {
    /// A peripheral that is given an address, whole or in parts, may write there at any time.
    pub fn hand_over(&mut self, register: Address, value: Value) {
        let taken_apart = self.world.domain.taken_apart;
        let (chip, values) = (self.world.objects().chip.clone(), self.world.values());
        let mut pointers = values.pointers(value);
        pointers.extend(taken_apart.map(|it| Piece::number(Range::exactly(it))));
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
        let is_register = |piece: &Piece| {
            let kind = chip.map.kind_at(Address(piece.source().biased()));
            piece.space == Space::Memory
                && !piece.is_wild()
                && !matches!(kind, Kind::Ram | Kind::Flash)
        };
        let (registers, buffers): (Pieces, Pieces) = pointers.into_iter().partition(is_register);
        let World { dma, domain, .. } = &mut *self.world;
        let before = (dma.buffers, dma.registers.len());
        let buffers = domain.values.make(buffers, Value::NOTHING);
        dma.buffers = domain.values.join(dma.buffers, buffers);
        let words = registers.iter().filter_map(Piece::constant).map(|it| Address(it).word());
        dma.registers.extend(words.map(|word| (word, *self.instruction)));
        let has_grown = before != (dma.buffers, dma.registers.len());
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
        && (objects.is_unnamed_constant(at) || !objects.is_filled(Extent::of(at, 4)))
}

pub fn run_dma(world: &mut World, by: &Activation, mut state: Box<State>) {
    for (word, store) in world.dma.registers.clone() {
        overwrite_registers(world, (by, store), Extent::of(word.0, 4), Value::ANY);
    }
    let buffers = Targets::around(world, world.dma.buffers, Heading::Up);
    world.note_called(by, &buffers.called);
    if buffers.is_wild && world.follows_wild(by) {
        world.use_wild(by, &mut state);
        world.let_overwrite_blob(by.thread);
    }
    let further = in_descriptors(world, by, &buffers);
    let mut places = buffers.places;
    // Without symbols, objects are too coarse to follow a chain of descriptors.
    if world.objects().has_symbols() {
        let all = world.domain.values.join(world.dma.buffers, further);
        world
            .stale
            .extend((std::mem::replace(&mut world.dma.buffers, all) != all).then_some(by.job));
    } else {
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
        let value = world.values().part_of(Value::NOTHING, size);
        world.add_store(by.thread, space, addresses, Store { size, value, counts: false });
    }
}

/// The buffers in RAM that descriptors in `buffers` lead a peripheral to, by their starts or by their ends.
fn in_descriptors(world: &mut World, by: &Activation, buffers: &Targets) -> Value {
    let mut further = Pieces::new();
    for &(space, addresses) in &buffers.places {
        let held = words_in(world, by, space, addresses);
        for piece in world.values().pointers(held).into_iter().filter(|it| !it.is_wild()) {
            let (at, is_local) = (piece.source().biased(), piece.space != Space::Memory);
            let is_buffer = |at: &u32| is_local || world.objects().kind(*at) == Kind::Ram;
            if world.objects().chip.target.equipment.dma_from_starts {
                further.extend(is_buffer(&at).then_some(piece));
                continue;
            }
            let heading = if is_local { Heading::Either } else { Heading::InObject };
            let ends = [at, at.wrapping_sub(1)].into_iter().filter(is_buffer);
            let origins = ends.map(|at| Some(Origin { heading, ..Origin::at(at) }));
            further.extend(origins.map(|origin| Piece { range: Range::FULL, origin, ..piece }));
        }
    }
    world.values().make(further, Value::NOTHING)
}
