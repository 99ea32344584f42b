//! All that some code may ever store, in no order.
//!
//! Each place keeps what was stored there, and a widened copy that loads see. The fixed point is
//! reached on the copy, so what was stored is one step narrower: an index that is stored modulo 16
//! is known to be below 16, though its loads gave anything.

use super::extent::Extent;
use super::memo::{Held, Widening};
use super::piece::{Location, Space, Value, aligned};
use super::value::Values;
use crate::isa::Size;
use crate::machine::Kind;
use crate::value::Range;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A place is widened once it has grown this often.
const GROWTHS: u8 = 8;
/// In a hurry, it is taken to have grown this often from its second growth on.
const HURRIED_GROWTHS: u8 = 32;
/// An object with more weak updates than this has those of each size merged.
const MOST_WEAK: usize = 12;

/// Which of a place's two values is wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    Widened,
    /// The same, by code that loads characters only one at a time.
    PastText,
    Stored,
}

impl Reading {
    /// Whether a load of `size` cannot be of what was stored. Zeros may come of clearing a whole object.
    pub fn passes_over(self, size: Size, (length, value): Held) -> bool {
        self == Self::PastText
            && size > Size::Byte
            && length == Some(Size::Byte)
            && value != Value::Exact(0)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    stored: Value,
    widened: Value,
    growths: u8,
    /// Every store adds to what was there.
    counts: bool,
}

impl Entry {
    const EMPTY: Self =
        Self { stored: Value::NOTHING, widened: Value::NOTHING, growths: 0, counts: true };

    fn add(&mut self, values: &mut Values, store: Store, is_register: bool) -> bool {
        self.counts &= store.counts;
        self.stored = values.join(self.stored, store.value);
        let mut grown = values.join(self.widened, store.value);
        if values.is_hurried && grown != self.widened && self.growths > 1 {
            self.growths = self.growths.max(HURRIED_GROWTHS);
        }
        if grown != self.widened && (self.growths >= GROWTHS || store.counts && self.growths >= 2) {
            let steps = u32::from(self.growths.saturating_sub(GROWTHS) / 4);
            let numbers = if is_register { Widening::Bits } else { Widening::after(steps) };
            grown = values.widen(self.widened, store.value, numbers);
            grown = values.extract(grown, 0, store.size);
        }
        let has_grown = std::mem::replace(&mut self.widened, grown) != grown;
        let is_wide = values.pieces(grown).iter().any(|piece| piece.range.single().is_none());
        self.growths =
            self.growths.saturating_add(u8::from(has_grown) * if is_wide { 4 } else { 1 });
        has_grown
    }

    fn get(&self, reading: Reading) -> Value {
        if reading == Reading::Stored { self.stored } else { self.widened }
    }
}

/// What is stored.
#[derive(Clone, Copy)]
pub struct Store {
    pub size: Size,
    pub value: Value,
    /// It is what the place held, plus something.
    pub counts: bool,
}

/// A store that may overlap a load: its offset from the load's first byte, its size and its value.
pub type Overlap = (i32, Size, Value);

#[derive(Default)]
pub struct Layer {
    cells: BTreeMap<(Location, Size), Entry>,
    /// Weak updates, to one of many addresses, by the first byte of their object.
    weak: FxHashMap<Location, Vec<(Range, Size, Entry)>>,
    /// Anything may be stored anywhere in the blob.
    pub is_wild: bool,
    /// Any number may be stored in any object whose address is taken.
    pub is_stray: bool,
}

/// The first byte of the object that holds `location`.
pub fn object_key(values: &Values, location: Location) -> Location {
    match location.space() {
        Space::Memory => {
            Location::new(Space::Memory, values.objects.object(location.address()).first)
        }
        frame => Location::new(frame, 0),
    }
}

/// The last byte of that object.
pub fn last_of(values: &Values, location: Location) -> Location {
    let space = location.space();
    Location::new(
        space,
        if space == Space::Memory {
            values.objects.object(location.address()).last
        } else {
            u32::MAX
        },
    )
}

impl Layer {
    /// Returns whether loads may now see more.
    pub fn add(&mut self, values: &mut Values, location: Location, store: Store) -> bool {
        let is_register = location.space() == Space::Memory
            && matches!(values.objects.kind(location.address()), Kind::Device | Kind::System);
        self.cells.entry((location, store.size)).or_insert(Entry::EMPTY).add(
            values,
            store,
            is_register,
        )
    }

    /// The same for one of `addresses`, which lie in one object.
    pub fn add_weak(
        &mut self,
        values: &mut Values,
        space: Space,
        addresses: Range,
        store: Store,
    ) -> bool {
        let key = object_key(values, Location::new(space, addresses.unsigned().0));
        let weak = self.weak.entry(key).or_default();
        let is_full = weak.len() >= MOST_WEAK;
        let same = weak.iter().position(|one| one.1 == store.size && one.0 == addresses);
        let wider = || weak.iter().rposition(|one| is_full && one.1 == store.size);
        let index = same.or_else(wider).unwrap_or(weak.len());
        if index == weak.len() {
            weak.push((addresses, store.size, Entry::EMPTY));
        }
        let (range, _, entry) = &mut weak[index];
        let is_new = !addresses.within(*range);
        if is_new {
            let (a, b) = (range.unsigned(), addresses.unsigned());
            let both = Extent { first: a.0.min(b.0), last: a.1.max(b.1) };
            *range = both.clip(aligned(range.join(addresses))).unwrap_or(addresses);
        }
        entry.add(values, Store { counts: false, ..store }, false) | is_new
    }

    fn weak_at(&self, values: &Values, location: Location) -> &[(Range, Size, Entry)] {
        let weak = (!self.weak.is_empty()).then(|| self.weak.get(&object_key(values, location)));
        weak.flatten().map_or(&[], |weak| weak)
    }

    fn cells_between(
        &self,
        first: Location,
        last: Location,
    ) -> impl Iterator<Item = (&(Location, Size), &Entry)> {
        let near = self.cells.range((first.plus(-3), Size::Byte)..=(last, Size::Word));
        near.filter(move |((at, size), _)| at.plus(size.bytes().into()) > first)
    }

    /// Adds the stores that overlap `size` bytes at `location`.
    pub fn overlaps(
        &self,
        values: &Values,
        (location, size): (Location, Size),
        reading: Reading,
        found: &mut SmallVec<[Overlap; 4]>,
    ) {
        let last = location.plus(i64::from(size.bytes()) - 1);
        for (&(at, size), entry) in self.cells_between(location, last) {
            found.push((at.0.wrapping_sub(location.0) as i32, size, entry.get(reading)));
        }
        let own = self.weak_at(values, location);
        let next = Some(self.weak_at(values, last)).filter(|next| !std::ptr::eq(*next, own));
        for &(range, length, ref entry) in own.iter().chain(next.into_iter().flatten()) {
            let offsets = 1 - length.bytes() as i32..size.bytes() as i32;
            let hits =
                offsets.filter(|&by| range.contains(location.address().wrapping_add_signed(by)));
            found.extend(hits.map(|offset| (offset, length, entry.get(reading))));
        }
    }

    /// The stores to any byte of `extent`, which lies in one object. The size is `None` for a store
    /// that may not be aligned.
    pub fn within(
        &self,
        values: &Values,
        space: Space,
        extent: Extent,
    ) -> Vec<(Option<Size>, Value)> {
        let [first, last] =
            [extent.first, extent.last].map(|address| Location::new(space, address));
        let cells = self.cells_between(first, last).map(|(&(at, size), entry)| {
            (at.address().is_multiple_of(size.bytes()).then_some(size), entry.widened)
        });
        let weak = self.weak_at(values, first).iter().filter(|(range, size, _)| {
            let (low, high) = range.unsigned();
            extent.meets(Extent { first: low, last: high.saturating_add(size.bytes() - 1) })
        });
        cells.chain(weak.map(|(_, size, entry)| (Some(*size), entry.widened))).collect()
    }

    /// Whether the only stores to these bytes are of just this size, and add to what is there.
    pub fn counts(&self, values: &Values, location: Location, size: Size) -> bool {
        let mut found = SmallVec::new();
        self.overlaps(values, (location, size), Reading::Stored, &mut found);
        found.len() == 1 && self.cells.get(&(location, size)).is_some_and(|entry| entry.counts)
    }

    /// Whether it may have a store to this frame.
    pub fn reaches(&self, frame: Space) -> bool {
        let [first, last] = [0, u32::MAX].map(|address| Location::new(frame, address));
        self.is_stray
            || self.weak.contains_key(&first)
            || self.cells.range((first, Size::Byte)..=(last, Size::Word)).next().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.weak.is_empty() && !self.is_wild && !self.is_stray
    }

    /// The offset and size of each store that is made straight to a part of this word.
    pub fn parts_of(&self, word: Location) -> impl Iterator<Item = (u32, Size)> {
        let cells = self.cells.range((word, Size::Byte)..=(word.plus(3), Size::Word));
        cells.map(|((at, size), _)| (at.address() % 4, *size))
    }
}

/// What a load of `size` bytes may give, if they held `base` and any of `stores` may have followed.
pub fn overlay(values: &mut Values, base: Value, size: Size, stores: &[Overlap]) -> Value {
    let covers = |&(offset, length, _): &Overlap| {
        offset <= 0 && offset + length.bytes() as i32 >= size.bytes() as i32
    };
    let mut whole = base;
    for &(offset, _, value) in stores.iter().filter(|store| covers(store)) {
        let part = values.extract(value, offset.unsigned_abs(), size);
        whole = values.join(whole, part);
    }
    if stores.iter().all(covers) {
        return whole;
    }
    let mut lanes: SmallVec<[Value; 4]> = SmallVec::new();
    for byte in 0..size.bytes() {
        let mut lane = values.extract(whole, byte, Size::Byte);
        for &(offset, length, value) in stores.iter().filter(|store| !covers(store)) {
            if let Ok(index) = u32::try_from(byte as i32 - offset)
                && index < length.bytes()
            {
                let part = values.extract(value, index, Size::Byte);
                lane = values.join(lane, part);
            }
        }
        if lane == Value::NOTHING {
            lane = values.part_of(lane, Size::Byte);
        }
        lanes.push(lane);
    }
    let mixed = values.composed((0..).zip(lanes));
    values.join(whole, mixed)
}
