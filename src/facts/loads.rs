//! What memory can hold, as one thread sees it.
//!
//! That is what start-up left there, and whatever any thread may store. Start-up itself has the
//! memory of its own state, and sees only the threads that it has started.

use super::extent::Extent;
use super::layer::{Layer, Overlap, Reading, overlay};
use super::memory::Memory;
use super::objects::{Class, LOW_MEMORY};
use super::piece::{Location, Pieces, Space, Value};
use super::readers::JobId;
use super::state::{Activation, State};
use super::threads::{Role, ThreadSet, Threads};
use super::value::Values;
use super::view::unwritten;
use super::world::{EXCEPTION_FRAME, World};
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Kind;
use crate::value::Range;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// A table in flash with no more entries than this is read entry by entry.
const MOST_ENTRIES: u64 = 1024;
/// More of flash than this is not looked through for pointers.
const LONGEST_TABLE: u32 = 1 << 16;

pub struct Reader<'a> {
    pub world: &'a mut World,
    pub by: &'a Activation,
    pub state: &'a State,
    pub reading: Reading,
}

/// The layers of stores that an activation sees. In flash, start-up finds those of earlier runs too.
fn layers<'w>(
    (threads, stores): (&'w Threads, &'w Layer),
    by: &Activation,
    started: ThreadSet,
    is_flash: bool,
) -> impl Iterator<Item = &'w Layer> + use<'w> {
    let is_in_order = by.is_inlined() && !is_flash;
    let own = &threads[by.thread];
    let is_probe = matches!(own.role, Role::Probe(_));
    let each = is_in_order.then(|| started.iter().map(|thread| &threads[thread].stores));
    let all = (!is_in_order).then_some(stores).into_iter().chain(is_probe.then_some(&own.stores));
    each.into_iter().flatten().chain(all)
}

impl Reader<'_> {
    /// Whether the state, and not a view, holds this space.
    fn is_local(&self, space: Space) -> bool {
        self.by.is_inlined() && !space.is_site()
            || space == Space::Frame(self.by.frame) && !self.by.is_recursive
    }

    /// The memory that a load starts from, unless only the spills say what a frame holds.
    fn memory(&self, space: Space) -> Option<Memory> {
        let thread = Some(&self.world.threads[self.by.thread]).filter(|_| !space.is_site())?;
        let view =
            if self.is_local(space) { &self.state.memory } else { &thread.view.as_ref()?.all };
        match space {
            Space::Frame(frame) if !self.is_local(space) => {
                let is_in_order = thread.role.is_main() || matches!(thread.role, Role::Probe(_));
                (is_in_order && self.world.frame(frame).top.is_some()).then(|| view.frames.clone())
            }
            Space::Memory => Some(view.globals.clone()),
            _ => Some(view.frames.clone()),
        }
    }

    fn note(&mut self, space: Space, extent: Extent) {
        let [first, last] =
            [extent.first, extent.last].map(|address| Location::new(space, address));
        self.world.store_readers.add(self.by.job, first, last);
        if self.by.is_inlined() || self.world.is_probe(self.by.thread) {
            self.world.layer_readers.add(self.by.job, first, last);
        }
        match space {
            _ if self.is_local(space) => {}
            Space::Memory => {
                self.world.threads[self.by.thread].readers.add(self.by.job, first, last)
            }
            _ => self.world.frame_readers.add(self.by.job, first, last),
        }
        if let Some(footprint) = &mut self.world.footprint
            && space != Space::Frame(self.by.frame)
        {
            footprint.loaded.insert((space, extent));
        }
    }

    /// Whether a layer that this activation sees has a mark. Start-up's state leaves out what it has
    /// stored to the blob, so a question about that sees every layer.
    fn sees(&self, is_marked: fn(&Layer) -> bool) -> bool {
        let World { threads, stores, .. } = &*self.world;
        self.by.job == JobId::QUERY
            || layers((threads, stores), self.by, self.state.started, false).any(is_marked)
    }

    /// Whether these bytes are in the blob, and a wild store may have been made.
    pub fn is_collapsed(&self, space: Space, extent: Extent) -> bool {
        self.world.is_overwritten(space, extent) && self.sees(|layer| layer.is_wild)
    }

    /// Whether a stray store may have left any number here.
    fn is_strayed_to(&self, location: Location) -> bool {
        self.world.is_strayed_to(location) && self.sees(|layer| layer.is_stray)
    }

    fn is_declared(&self, space: Space, extent: Extent) -> bool {
        let declared = &self.world.declared;
        let next = declared.get(declared.partition_point(|one| one.last < extent.first));
        space == Space::Memory && next.is_some_and(|one| one.meets(extent))
    }

    /// `size` bytes of memory, or what a register stores. Also says whether the state alone gave it.
    pub fn at(&mut self, location: Location, size: Size) -> (Value, bool) {
        let (space, address) = (location.space(), location.address());
        if !address.is_multiple_of(size.bytes()) {
            let bytes: SmallVec<[Value; 4]> = (0..size.bytes())
                .map(|index| self.at(location.plus(index.into()), Size::Byte).0)
                .collect();
            return (self.world.values().composed((0..).zip(bytes)), false);
        }
        let extent = Extent::of(address, size.bytes());
        let is_collapsed = self.is_collapsed(space, extent);
        // What has collapsed stays so, and its readers need never run again.
        if !is_collapsed || self.world.footprint.is_some() {
            self.note(space, extent);
        }
        if is_collapsed {
            return (self.world.values().in_blob(location, size), false);
        }
        let is_flash = space == Space::Memory && self.world.objects().kind(address) == Kind::Flash;
        let mut base = match self.memory(space) {
            _ if is_flash => flash(self.world.values(), address, size),
            Some(memory) => memory.read(self.world.values(), location, size),
            None => Value::NOTHING,
        };
        let mut overlaps: SmallVec<[Overlap; 4]> = SmallVec::new();
        let World { threads, stores, spills, domain, .. } = &mut *self.world;
        let (values, place) = (&mut domain.values, (location, size));
        if base == Value::NOTHING {
            base = unwritten(values, location, size);
            spills.overlaps(values, place, self.reading, &mut overlaps);
        }
        let known = overlaps.len();
        stores.overlaps(values, place, self.reading, &mut overlaps);
        if self.by.is_inlined() && overlaps.len() > known
            || matches!(threads[self.by.thread].role, Role::Probe(_))
        {
            overlaps.truncate(known);
            layers((threads, stores), self.by, self.state.started, is_flash)
                .for_each(|layer| layer.overlaps(values, place, self.reading, &mut overlaps));
        }
        overlaps.retain(|it| !self.reading.passes_over(size, (Some(it.1), it.2)));
        if space == Space::Memory
            && overlaps.iter().any(|one| one.1 < size || values.fragments(one.2) != Value::NOTHING)
            && values.holds_number(address)
        {
            overlaps.iter_mut().for_each(|one| one.2 = values.without_fragments(one.2));
        }
        let mut value = overlay(values, base, size, &overlaps);
        // Flash is erased before it is written, and an exception pushes what it finds.
        let is_anything = value == Value::NOTHING
            || is_flash && !overlaps.is_empty()
            || space == Space::Frame(EXCEPTION_FRAME)
            || self.is_strayed_to(location)
            || self.is_declared(space, extent);
        if is_anything {
            let any = self.world.values().part_of(Value::NOTHING, size);
            value = self.world.values().join(value, any);
        }
        if space == Space::Memory && size == Size::Word {
            value = self.world.or_retained(self.by.job, (address, base), value);
        }
        (value, value == base && overlaps.is_empty() && self.is_local(space) && !is_flash)
    }

    /// Whether some store has this very word for its address.
    pub fn is_stored_straight(&mut self, word: Location, size: Size) -> bool {
        self.note(word.space(), Extent::of(word.address(), size.bytes()));
        let World { threads, stores, .. } = &*self.world;
        layers((threads, stores), self.by, self.state.started, false)
            .any(|it| it.parts_of(word).next().is_some())
    }

    /// Whether anything may have stored to this word.
    pub fn is_written(&mut self, location: Location) -> bool {
        let (memory, mut found) = (self.memory(Space::Memory).unwrap_or_default(), SmallVec::new());
        self.world.stores.overlaps(
            &self.world.domain.values,
            (location, Size::Word),
            self.reading,
            &mut found,
        );
        !found.is_empty()
            || memory.read(self.world.values(), location, Size::Word) != Value::NOTHING
    }

    /// `size` bytes at one of `addresses`, which lie in one object.
    pub fn among(&mut self, space: Space, addresses: Range, size: Size) -> Value {
        if let Some(address) = addresses.single() {
            return self.at(Location::new(space, address), size).0;
        }
        let (first, high) = addresses.unsigned();
        let extent = Extent { first, last: high.saturating_add(size.bytes() - 1) };
        let is_collapsed = self.is_collapsed(space, extent);
        let is_covered = is_collapsed && self.world.domain.values.blob.covers(space, extent);
        if !is_covered || self.world.footprint.is_some() {
            self.note(space, extent);
        }
        if is_covered {
            return self.world.values().part_of(Value::WILD, size);
        }
        let held = self.held_among(space, addresses, extent, size);
        let wild = if is_collapsed { self.world.values().part_of(Value::WILD, size) } else { held };
        self.world.values().join(held, wild)
    }

    /// The words in `extent`, which lies in one object, but for what wild stores leave there.
    pub fn words_in(&mut self, space: Space, extent: Extent) -> Value {
        let Some(words) = extent.clip(Range::with_bits(3, 0)) else { return Value::NOTHING };
        self.note(space, extent);
        self.held_among(space, words, extent, Size::Word)
    }

    fn held_among(&mut self, space: Space, addresses: Range, extent: Extent, size: Size) -> Value {
        let base = self.spread(space, addresses, extent, size);
        let is_flash =
            space == Space::Memory && self.world.objects().kind(extent.first) == Kind::Flash;
        let is_spilled = space != Space::Memory && !self.is_local(space);
        let World { threads, stores, spills, domain, .. } = &mut *self.world;
        let layers = layers((threads, stores), self.by, self.state.started, is_flash)
            .chain(is_spilled.then_some(&*spills));
        let stored = layers.flat_map(|layer| layer.within(&domain.values, space, extent));
        let stored = stored.filter(|&it| !self.reading.passes_over(size, it));
        let mut parts: Vec<_> = stored.chain([(Some(size), base)]).collect();
        let is_anything = self.is_declared(space, extent)
            || self.is_strayed_to(Location::new(space, extent.first));
        parts.extend(is_anything.then_some((None, Value::ANY)));
        match gather(self.world.values(), parts, addresses, size) {
            Value::NOTHING => self.world.values().part_of(Value::NOTHING, size),
            value if space == Space::Memory && size == Size::Word => {
                let memory = self.memory(space).unwrap_or_default();
                self.world.unset_in(extent).into_iter().fold(value, |all, word| {
                    let base = memory.read(self.world.values(), Location::new(space, word), size);
                    self.world.or_retained(self.by.job, (word, base), all)
                })
            }
            value => value,
        }
    }

    /// What such a load finds in flash, in the state or in the thread's view.
    fn spread(&mut self, space: Space, addresses: Range, extent: Extent, size: Size) -> Value {
        let is_flash =
            space == Space::Memory && self.world.objects().kind(extent.first) == Kind::Flash;
        let thread = (!is_flash).then_some(self.by.thread);
        let version = thread.map_or(0, |thread| self.world.threads[thread].version);
        let key = (is_flash || !self.is_local(space)).then_some((thread, space, addresses, size));
        if let Some(&(known, value)) = key.and_then(|key| self.world.spreads.get(&key))
            && known == version
        {
            return value;
        }
        let (memory, values) = (self.memory(space).unwrap_or_default(), self.world.values());
        let mut parts: Vec<(Option<Size>, Value)> = Vec::new();
        if is_flash && !values.objects.is_filled(extent) {
            parts.push((None, Value::ANY));
        } else if is_flash && addresses.count() <= MOST_ENTRIES {
            parts.extend(
                addresses.values().map(|address| (Some(size), flash(values, address, size))),
            );
        } else if is_flash && size == Size::Byte {
            parts.push((None, Value::ANY));
        } else if is_flash {
            let words = (extent.first & !3
                ..extent.last.min(extent.first.saturating_add(LONGEST_TABLE)))
                .step_by(4);
            parts.extend(words.map(|word| (None, flash(values, word, Size::Word))));
        } else {
            let [first, last] =
                [extent.first, extent.last].map(|address| Location::new(space, address));
            let (stored, bytes) = memory.parts(first, last);
            parts.extend(stored.into_iter().map(|(size, value)| (Some(size), value)));
            let is_whole = bytes > u64::from((extent.last | 3) - (extent.first & !3));
            if space == Space::Memory && !is_whole {
                let words = (extent.first & !3..extent.last).step_by(4).take(MOST_ENTRIES as usize);
                words.filter(|_| size == Size::Word).for_each(|word| values.note_unset(word));
                parts.push((None, Value::ANY));
            }
        }
        let value = gather(values, parts, addresses, size);
        self.world.spreads.extend(key.map(|key| (key, (version, value))));
        value
    }
}

/// What the image has in flash. Where it has nothing, anything may have been programmed.
pub fn flash(values: &mut Values, address: u32, size: Size) -> Value {
    // A part of an address stays one, in a packed structure too.
    let offsets = [address % 4].into_iter().chain(0..4).filter(|it| it + size.bytes() <= 4);
    for offset in offsets.filter(|_| size < Size::Word) {
        let start = address.wrapping_sub(offset);
        let Some(word) = flash(values, start, Size::Word).exact() else { continue };
        let is_address = match start % 4 {
            // Low in memory, too many numbers look like addresses of data.
            _ if word < LOW_MEMORY => start % 4 == 0 && values.objects.is_function(word),
            0 => values.objects.class(word) != Class::Number,
            _ => values.objects.is_function(word) || values.objects.is_in_use(word),
        };
        if is_address {
            return values.extract(Value::Exact(word), offset, size);
        }
    }
    let image = &values.objects.chip.image;
    // An image may be linked for an alias of the flash.
    let linked = image.segments().iter().find_map(|segment| {
        let offset = address.wrapping_sub(values.objects.chip.map.canonical(segment.load).0);
        ((offset as usize) < segment.bytes.len()).then(|| segment.load.plus(offset))
    });
    match image.read(linked.unwrap_or(Address(address)), size.bytes() as usize) {
        Some(bytes) => {
            Value::Exact(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
        }
        None => values.part_of(Value::NOTHING, size),
    }
}

/// What a load from one of `addresses` may make of values of these sizes that lie there.
fn gather(
    values: &mut Values,
    mut parts: Vec<(Option<Size>, Value)>,
    addresses: Range,
    size: Size,
) -> Value {
    parts.dedup();
    let key = (parts, addresses.within(Range::with_bits(size.bytes() - 1, 0)), size);
    let known = values.memo.gathered.get(&key).copied();
    known.unwrap_or_else(|| {
        let value = mix(values, key.0.clone(), key.1, size);
        *values.memo.gathered.entry(key).or_insert(value)
    })
}

fn mix(
    values: &mut Values,
    mut parts: Vec<(Option<Size>, Value)>,
    is_aligned: bool,
    size: Size,
) -> Value {
    let mut seen = FxHashSet::default();
    parts.retain(|part| seen.insert(*part));
    let (mut whole, mut broken, mut fragments) = (Pieces::new(), None, Value::NOTHING);
    for (length, value) in parts {
        let is_whole =
            length == Some(size) && is_aligned || value == Value::Exact(0) && length >= Some(size);
        if is_whole {
            whole.extend(values.pieces(value));
        } else {
            broken.get_or_insert_with(Pieces::new).extend(values.pointers(value));
        }
        fragments = values.join(fragments, values.fragments(value));
    }
    let whole = values.make(whole, fragments);
    let whole = values.substitute(whole, |_| Value::ANY);
    broken.map_or(whole, |pointers| {
        let pointers = values.make(pointers, Value::NOTHING);
        let pointers = values.join(pointers, fragments);
        let any = values.part_of(pointers, size);
        values.join(whole, any)
    })
}
