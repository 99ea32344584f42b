//! Pointers that outlast a reset: in RAM that start-up does not initialise, and in registers.
//!
//! Such a word holds any number at first. It is a pointer only if an earlier run has left one there,
//! and that is one which the program stores there at some time.

use super::extent::Extent;
use super::layer::{Layer, Reading, Store};
use super::piece::{Location, Space, Value, is_open};
use super::readers::JobId;
use super::value::Values;
use super::world::World;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Kind;
use crate::value::Range;
use smallvec::SmallVec;

#[derive(Default)]
pub struct Retained(Layer);

impl Values {
    /// Notes that a variable is looked at which nothing may have written since reset.
    pub fn note_unset(&mut self, address: u32) {
        let objects = &self.objects;
        if objects.is_variable(address) || !objects.has_symbols() && objects.is_in_use(address) {
            self.unset.insert(address & !3);
        }
    }

    fn may_retain(&self, extent: Extent) -> bool {
        self.objects.kind(extent.first) == Kind::Device
            || self.unset.range(extent.first & !3..=extent.last).next().is_some()
    }
}

impl World {
    /// Notes a store of a word to one of `addresses`, which lie in one object.
    pub fn retain(&mut self, addresses: Range, value: Value) {
        let (values, Retained(layer)) = (&mut self.domain.values, &mut self.retained);
        if self.footprint.is_some() || values.provenance(value) == Value::NOTHING {
            return;
        }
        let (mut pointers, (first, last)) = (values.pointers(value), addresses.unsigned());
        pointers.retain(|it| {
            let (at, image) = (it.source().address, &values.objects.chip.image);
            let is_named = it.origin.is_none() && image.object_at(Address(at)).is_some();
            it.space == Space::Memory
                && (is_named || values.objects.is_in_use(at) || values.objects.is_function(at))
        });
        if pointers.is_empty() {
            return;
        }
        let has_grown = values.keeping_all(|values| {
            let value = values.make(pointers, Value::NOTHING);
            let store = Store { size: Size::Word, value, counts: false };
            match addresses.single() {
                Some(at) => layer.add(values, Location::new(Space::Memory, at), store),
                None => layer.add_weak(values, Space::Memory, addresses, store),
            }
        });
        if has_grown && values.may_retain(Extent { first, last }) {
            let [first, last] = [first, last].map(|at| Location::new(Space::Memory, at));
            self.store_readers.wake(first, last, &mut self.stale);
        }
    }

    /// The words of `extent`, which lies in one object, that may keep a pointer.
    pub fn unset_in(&self, extent: Extent) -> Vec<u32> {
        let (values, Retained(layer)) = (&self.domain.values, &self.retained);
        let is_used =
            values.may_retain(extent) && !layer.within(values, Space::Memory, extent).is_empty();
        values.unset.range(extent.first..=extent.last).copied().take_while(|_| is_used).collect()
    }

    /// `loaded`, or a pointer that an earlier run has left in `word`, where start-up leaves `base`.
    pub fn or_retained(&mut self, job: JobId, (word, base): (u32, Value), loaded: Value) -> Value {
        let (values, Retained(layer)) = (&mut self.domain.values, &self.retained);
        let is_unknown = || base == Value::NOTHING || is_open(&values.pieces(base));
        if base.exact().is_some() || !values.may_retain(Extent::of(word, 4)) || !is_unknown() {
            return loaded;
        }
        let (word, mut found) = (Location::new(Space::Memory, word), SmallVec::new());
        self.store_readers.add(job, word, word);
        layer.overlaps(values, (word, Size::Word), Reading::Widened, &mut found);
        found.into_iter().filter(|it| it.0 == 0).fold(loaded, |all, one| values.join(all, one.2))
    }
}
