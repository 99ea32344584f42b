//! The blob: the objects and functions that a wild pointer can lead to.
//!
//! It is the one node for unknown memory of an inclusion-based points-to analysis (Andersen, 1994).
//! A pointer joins it when a value set grows too large to keep it, when it is stored through a wild
//! pointer or passed to a wild call, and when an object in the blob holds it. So whatever is loaded
//! from the blob is wild again, and what its objects hold need not be tracked.

use super::extent::Extent;
use super::objects::Objects;
use super::origin::Heading;
use super::piece::{FRAME_TOP, Location, PUSHED_ARGUMENTS, Piece, Space};
use crate::image::Address;
use crate::isa::{Size, bit_band};
use crate::machine::Kind;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::collections::{BTreeMap, BTreeSet};

/// A frame's byte that is in the blob if a pointer may lead to arguments that the function pushed,
/// and one that is if a pointer leads to those that its caller did.
pub const NEAR_ARGUMENTS: u32 = FRAME_TOP;
pub const AMONG_ARGUMENTS: u32 = FRAME_TOP + 1;

type Reach = SmallVec<[Extent; 2]>;

#[derive(Default)]
pub struct Blob {
    /// The last byte of each extent, by its first. No two overlap.
    extents: BTreeMap<Location, u32>,
    pub functions: BTreeSet<Address>,
    reaches: FxHashMap<Piece, Reach>,
}

impl Blob {
    pub fn extents(&self) -> impl Iterator<Item = (Space, Extent)> {
        let extent = |first: &Location, last| Extent { first: first.address(), last };
        self.extents.iter().map(move |(first, &last)| (first.space(), extent(first, last)))
    }

    /// The last extent that starts at or before `location`.
    fn before(&self, location: Location) -> Option<Extent> {
        let (first, &last) = self.extents.range(..=location).next_back()?;
        (first.space() == location.space()).then_some(Extent { first: first.address(), last })
    }

    pub fn meets(&self, space: Space, extent: Extent) -> bool {
        self.before(Location::new(space, extent.last)).is_some_and(|one| one.last >= extent.first)
    }

    pub fn contains(&self, location: Location) -> bool {
        self.meets(location.space(), Extent::of(location.address(), 1))
    }

    pub fn covers(&self, space: Space, extent: Extent) -> bool {
        self.before(Location::new(space, extent.first)).is_some_and(|one| one.last >= extent.last)
    }

    fn insert(&mut self, space: Space, mut extent: Extent) {
        while let Some(known) =
            self.before(Location::new(space, extent.last)).filter(|one| one.meets(extent))
        {
            self.extents.remove(&Location::new(space, known.first));
            extent =
                Extent { first: extent.first.min(known.first), last: extent.last.max(known.last) };
        }
        self.extents.insert(Location::new(space, extent.first), extent.last);
    }

    /// What a pointer to data can reach that is not in the blob yet.
    fn lacks(&mut self, objects: &Objects, pointer: &Piece) -> Reach {
        let mut all =
            self.reaches.entry(*pointer).or_insert_with(|| reach(objects, pointer)).clone();
        all.retain(|extent| !self.covers(pointer.space, *extent));
        all
    }

    /// Whether the wild pointer stands for this pointer to data.
    pub fn holds(&mut self, objects: &Objects, pointer: &Piece) -> bool {
        self.lacks(objects, pointer).is_empty()
    }

    /// Takes in what a pointer to data can reach, and gives what was new.
    pub fn add(&mut self, objects: &Objects, pointer: &Piece) -> Reach {
        let new = self.lacks(objects, pointer);
        new.iter().for_each(|&extent| self.insert(pointer.space, extent));
        new
    }
}

/// The objects that a pointer can lead into once its offset is lost. They are whole, for code may
/// step from a member to the structure around it.
fn reach(objects: &Objects, pointer: &Piece) -> Reach {
    let (origin, at) = (pointer.source(), pointer.source().biased());
    if pointer.space.is_site() {
        return smallvec![Extent { first: 0, last: FRAME_TOP - 1 }];
    } else if pointer.space != Space::Memory {
        let last = match at {
            FRAME_TOP.. => AMONG_ARGUMENTS,
            _ if at >= FRAME_TOP - PUSHED_ARGUMENTS => NEAR_ARGUMENTS,
            _ => FRAME_TOP - 1,
        };
        return smallvec![Extent { first: 0, last }];
    }
    if objects.is_string(origin.address) || objects.is_no_variable(origin.address) {
        return Reach::new();
    }
    let canonical = |address: u32| objects.chip.map.canonical(Address(address)).0;
    let whole = |address: u32| match bit_band::aliased_by(address) {
        Some((byte, _)) if objects.kind(address) == Kind::BitBand => {
            objects.object(canonical(byte))
        }
        _ => objects.object(canonical(address)),
    };
    let mut extents: Reach = smallvec![whole(origin.address)];
    if objects.is_unnamed_constant(origin.address) && origin.heading == Heading::Up {
        // The constants between two symbols are many, and none lies inside another.
        return smallvec![Extent { first: canonical(origin.address), ..extents[0] }];
    }
    if pointer.origin.is_some() {
        extents.extend(objects.reach(origin, pointer.range, Size::Byte).into_iter().map(|range| {
            let (low, high) = range.unsigned();
            let [low, high] = [low, high].map(whole);
            Extent { first: low.first.min(high.first), last: low.last.max(high.last) }
        }));
    }
    // It may point just past an array.
    if at == objects.object(at).first && objects.may_end_array(at) {
        extents.push(whole(at - 1));
    }
    extents.retain(|it| objects.kind(it.first) != Kind::Unmapped);
    extents.retain(|it| !(objects.is_only_named(it.first) && objects.is_only_named(it.last)));
    extents
}
