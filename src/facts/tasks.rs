//! Which functions may run as more than one task, and so preempt themselves.
//!
//! A kernel starts a task by way of a stack that holds its function's address. So there is one at
//! most if only one word of all the stacks ever holds that.

use super::objects::Class;
use super::origin::Heading;
use super::piece::{Location, Space, Value};
use super::targets::Targets;
use super::world::World;
use crate::image::Address;
use crate::value::Range;
use std::collections::BTreeSet;

impl World {
    /// Notes where the addresses of functions in `value` are stored.
    pub fn note_homes(&mut self, value: Value, places: &[(Space, Range)], is_unresolved: bool) {
        let pointers = self.values().provenance(value);
        if pointers == Value::NOTHING || self.footprint.is_some() {
            return;
        }
        let word = |&(space, range): &(Space, Range)| range.single().filter(|_| !space.is_site());
        let lasting =
            || places.iter().filter(|place| place.0 == Space::Memory || place.0.is_site());
        for piece in self.values().pieces(pointers) {
            if self.values().class(&piece) == Class::Code {
                let homes = self.homes.entry(Address::of_code(piece.source().address));
                let homes = homes.or_insert(Some(BTreeSet::new()));
                match lasting().map(word).collect::<Option<Vec<u32>>>().filter(|_| !is_unresolved) {
                    Some(words) => {
                        homes.iter_mut().for_each(|all| all.extend(words.iter().map(|at| at & !3)))
                    }
                    None => *homes = None,
                }
            }
        }
    }

    pub fn may_run_twice(&mut self, function: Address) -> bool {
        let stacks = Targets::around(self, self.stacks, Heading::Either);
        let Some(Some(homes)) = self.homes.get(&function) else { return true };
        let is_in_blob =
            |at: u32| self.domain.values.blob.contains(Location::new(Space::Memory, at));
        let is_on_stack = |&&at: &&u32| {
            stacks.is_wild && is_in_blob(at)
                || stacks
                    .places
                    .iter()
                    .any(|place| place.0 == Space::Memory && place.1.contains(at))
        };
        homes.iter().filter(is_on_stack).count() != 1
    }
}
