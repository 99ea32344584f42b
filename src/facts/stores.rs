//! Where a store goes: to the state, to the layer of its thread, or to the blob.

use super::expression::Word;
use super::extent::Extent;
use super::layer::Store;
use super::piece::{Location, Piece, Space, Value};
use super::processor::Core;
use super::step::switch_to;
use super::threads::{Role, ThreadId};
use super::view::{Joined, unwritten};
use super::world::{EXCEPTION_FRAME, EXCEPTION_STACK, World};
use crate::image::Address;
use crate::isa::{Register, Size};
use crate::machine::register::SYST_RVR;
use crate::machine::{Field, Kind};
use crate::value::Range;

/// A handler that stores to this word of the exception's frame has other code go on, as a kernel does.
const RETURN_ADDRESS: u32 = EXCEPTION_STACK + 24;
/// So much flash is taken to be erased together where no symbol tells its objects apart.
const PAGE: u32 = 2048;

impl Core<'_> {
    pub fn store_through(&mut self, address: Word, size: Size, word: Word) {
        let address = self.unless_null(address);
        let targets = self.targets(address, size, true);
        let (only, value) = (
            targets.only().filter(|_| !self.may_not_store),
            self.world.values().extract(word.value, 0, size),
        );
        let is_link =
            size == Size::Word && targets.places.iter().all(|place| place.0 == Space::Memory);
        let value = if is_link && !self.world.values().is_wild(value) {
            self.as_links(value)
        } else {
            value
        };
        self.state.loaded.clear();
        if !self.instruction.writes().contains(Register::SP) && !self.is_allocator {
            self.world.escape(word.value);
        }
        if only.is_none_or(|only| only.space() != Space::Frame(self.by.frame)) {
            let is_register =
                targets.places.first().is_some_and(|place| self.is_register(place.0, place.1));
            self.world.writes += 1;
            self.world.fills += u64::from(!is_register);
            self.world.note_homes(value, &targets.places, targets.is_unresolved);
        }
        if self.world.footprint.is_none() {
            let World { landings, domain, .. } = &mut *self.world;
            landings.note(&domain.values.objects, self.instruction.address, &targets, size);
        }
        if targets.is_unresolved {
            self.store_unresolved(targets.is_wild, value);
        }
        let counts = only.is_some_and(|only| self.world.domain.counts_up(word, only));
        self.is_weak = targets.places.len() + targets.bits.len() > 1 || targets.is_unresolved;
        for &(bytes, bit) in &targets.bits {
            self.store_bit(bytes, bit, word);
        }
        for &(space, addresses) in &targets.places {
            self.is_weak = only.is_none();
            if space == Space::Memory && size == Size::Word && !self.is_allocator {
                self.world.retain(addresses, value);
            } else if space == Space::Frame(EXCEPTION_FRAME) && addresses.contains(RETURN_ADDRESS) {
                let frame = self.world.values().in_frame(EXCEPTION_FRAME, EXCEPTION_STACK);
                switch_to(self.world, self.by, self.state, frame);
            }
            if self.is_register(space, addresses) {
                self.note_register_use(crate::target::Access::Write, addresses);
                self.note_reload(addresses, value);
                // Outside start-up's course, the same store again changes nothing.
                if !self.by.is_inlined()
                    && !self.world.register_stores.insert((
                        addresses.single().map(|_| self.instruction.address),
                        addresses,
                        size,
                        value,
                    ))
                {
                    continue;
                }
                self.store_registers(addresses, size, word);
            } else if self.is_absorbed(space, addresses, size) {
                self.world.leak(value);
                let value = self.world.values().part_of(Value::NOTHING, size);
                if space != Space::Frame(self.by.frame)
                    && (!self.by.is_inlined() || self.is_concurrent())
                {
                    self.add_store(space, addresses, Store { size, value, counts });
                }
            } else if let Some(at) = addresses.single() {
                self.store_at(
                    Location::new(space, at),
                    Store { size, value, counts },
                    only.is_none(),
                );
            } else {
                let value = self.world.values().substitute(value, |_| Value::ANY);
                self.add_store(space, addresses, Store { size, value, counts });
            }
        }
        self.is_weak = false;
    }

    fn note_reload(&mut self, addresses: Range, value: Value) {
        if addresses.contains(SYST_RVR.0) && self.world.footprint.is_none() {
            let each = self.world.values().pieces(value).into_iter();
            let each = each.map(|it| it.words().unsigned().1);
            self.world.greatest_reload = each.fold(self.world.greatest_reload, u32::max);
        }
    }

    /// Stores to one place, or with `is_weak` perhaps to it.
    pub fn store_at(&mut self, location: Location, store: Store, is_weak: bool) {
        let (space, address, size) = (location.space(), location.address(), store.size);
        if !address.is_multiple_of(size.bytes()) {
            for index in 0..size.bytes() {
                let value = self.world.values().extract(store.value, index, Size::Byte);
                self.store_at(
                    location.plus(index.into()),
                    Store { size: Size::Byte, value, counts: false },
                    is_weak,
                );
            }
            return;
        }
        let is_own = space == Space::Frame(self.by.frame);
        let is_flash = space == Space::Memory && self.world.objects().kind(address) == Kind::Flash;
        if is_flash {
            self.erase_around(address);
        }
        let is_local = (is_own || self.by.is_inlined() && !space.is_site())
            && !is_flash
            && !(is_weak && space != Space::Memory);
        let plain = self
            .world
            .values()
            .substitute(store.value, |_| self.by.link.map_or(Value::ANY, Value::Exact));
        if !is_local || is_own && self.by.is_recursive && plain == store.value {
            self.add_store(space, Range::exactly(address), Store { value: plain, ..store });
        }
        if !is_local {
            return;
        }
        let mut value = if is_own { store.value } else { plain };
        if is_weak {
            let old = self.state.memory.globals.read(self.world.values(), location, size);
            let old = if old == Value::NOTHING {
                unwritten(self.world.values(), location, size)
            } else {
                old
            };
            value = self.world.values().join(old, value);
        }
        self.state.memory_of(location).write(self.world.values(), location, size, value);
        // A register that a prologue pushes is often stale. As a number it keeps settings out of the blob.
        let is_saved = self.instruction.writes().contains(Register::SP)
            && self.instruction.reads().contains(Register::LR);
        let is_plain = plain == store.value;
        let value = if is_saved { self.world.values().without_settings(plain) } else { plain };
        let store = Store { value, ..store };
        let World { spills, domain, frames, frame_readers, stale, .. } = &mut *self.world;
        if let Space::Frame(frame) = space {
            frames[frame.index()].owner = Some(self.by.thread);
        }
        if space == Space::Memory {
            self.show(location, store);
        } else if is_plain
            && domain.values.keeping_all(|values| spills.add(values, location, store))
        {
            frame_readers.wake(location, location, stale);
        }
    }

    /// Flash is erased a page at a time before it is written, which takes the whole of the object.
    pub fn erase_around(&mut self, address: u32) {
        let objects = self.world.objects();
        let (object, page) = (objects.object(address), Extent::of(address & !(PAGE - 1), PAGE));
        let is_named = objects.chip.image.object_at(Address(address)).is_some();
        let words = object.clip(Range::with_bits(3, 0));
        let words = if is_named { words } else { words.and_then(|it| page.clip(it)) };
        if let Some(words) = words.filter(|_| objects.is_filled(Extent::of(address, 1))) {
            let erased = Store { size: Size::Word, value: Value::Exact(u32::MAX), counts: false };
            self.add_store(Space::Memory, words, erased);
        }
    }

    /// Whether start-up's store can come between another thread's instructions, or its runs.
    fn is_concurrent(&self) -> bool {
        let second = || self.world.threads.find(Role::Core);
        self.by.is_steady() || second().is_some_and(|it| self.state.started.contains(it))
    }

    /// Shows a store of start-up to the threads that can preempt it.
    fn show(&mut self, location: Location, store: Store) {
        if self.is_concurrent() {
            self.world.add_store(
                self.by.thread,
                Space::Memory,
                Range::exactly(location.address()),
                store,
            );
        }
        let World { threads, domain, stale, .. } = &mut *self.world;
        for id in self.state.started.iter() {
            let (thread, values) = (&mut threads[id], &mut domain.values);
            let Some(Joined { all: view, .. }) =
                thread.view.as_mut().filter(|_| !thread.role.is_main())
            else {
                continue;
            };
            let old = view.globals.read(values, location, store.size);
            let known =
                if old == Value::NOTHING { unwritten(values, location, store.size) } else { old };
            let both = values.join(known, store.value);
            if both != old {
                view.globals.write(values, location, store.size, both);
                thread.version += 1;
                thread.readers.wake(location, location, stale);
            }
        }
    }

    pub fn add_store(&mut self, space: Space, addresses: Range, store: Store) {
        let is_reset = self.by.is_inlined() && !self.by.is_steady();
        let thread = if is_reset { ThreadId::RESET } else { self.by.thread };
        let (first, high) = addresses.unsigned();
        let extent = Extent { first, last: high.saturating_add(store.size.bytes() - 1) };
        if let Some(footprint) = &mut self.world.footprint {
            footprint.stored.insert((space, extent));
        } else if space == Space::Memory {
            self.world.storers.insert((self.by.job, extent));
        }
        self.world.add_store(thread, space, addresses, store);
    }

    /// Whether a store here only feeds the blob. Registers that are pushed are no object.
    fn is_absorbed(&mut self, space: Space, addresses: Range, size: Size) -> bool {
        let (first, high) = addresses.unsigned();
        let extent = Extent { first, last: high.saturating_add(size.bytes() - 1) };
        self.reader().is_collapsed(space, extent)
            && self.world.domain.values.blob.covers(space, extent)
            && !self.instruction.writes().contains(Register::SP)
            && self.world.footprint.is_none()
    }

    /// Stores through a wild pointer, or through a number that no address went into so far.
    fn store_unresolved(&mut self, is_wild: bool, value: Value) {
        if !is_wild {
            // Only `%n` stores through a formatter's arguments.
            if self.world.formatters.contains(self.instruction.address) {
                return;
            }
            self.world.note_unresolved(self.by, self.instruction.address);
            if !self.by.gives_up {
                return;
            } else if self.world.values().pointers(value).iter().all(Piece::is_wild) {
                return self.world.store_stray(self.by, self.state, self.instruction);
            }
            self.world.leak_all();
        }
        let is_link = self.is_allocator;
        let value = if is_link { Value::ANY } else { value };
        self.world.store_wild(self.by, self.state, self.instruction, value);
    }

    fn store_bit(&mut self, bytes: Range, bit: Option<u32>, value: Word) {
        if let (Some(byte), Some(bit), true) =
            (bytes.single(), bit, self.is_register(Space::Memory, bytes))
        {
            return self.store_register(
                Field { word: Address(byte).word(), low_bit: byte % 4 * 8 + bit, bits: 1 },
                value,
            );
        }
        let any = self.world.values().part_of(Value::NOTHING, Size::Byte);
        let address = self.world.values().number(bytes);
        self.store_through(Word::of(address), Size::Byte, Word::of(any));
    }
}
