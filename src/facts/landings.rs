//! Where each store instruction lands, over all runs.

use super::extent::Extent;
use super::objects::Objects;
use super::piece::Space;
use super::targets::Targets;
use crate::image::Address;
use crate::isa::Size;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Landings {
    /// By the store and the first byte of an object.
    parts: BTreeMap<(Address, u32), Extent>,
    unresolved: FxHashSet<Address>,
}

impl Landings {
    pub fn note(&mut self, objects: &Objects, store: Address, targets: &Targets, size: Size) {
        self.unresolved.extend(targets.is_unresolved.then_some(store));
        for (_, addresses) in targets.places.iter().filter(|place| place.0 == Space::Memory) {
            let (first, high) = addresses.unsigned();
            let last = high.saturating_add(size.bytes() - 1);
            let part = self.parts.entry((store, objects.object(first).first));
            let part = part.or_insert(Extent { first, last });
            *part = Extent { first: part.first.min(first), last: part.last.max(last) };
        }
    }

    /// One extent in each object, unless they are not known or no run stores there.
    pub fn of(&self, store: Address) -> Option<Vec<Extent>> {
        let parts: Vec<_> =
            self.parts.range((store, 0)..=(store, u32::MAX)).map(|it| *it.1).collect();
        (!parts.is_empty() && !self.unresolved.contains(&store)).then_some(parts)
    }
}
