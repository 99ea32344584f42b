//! Loads, stores and calls through wild pointers, and how they make the blob grow.

use super::extent::Extent;
use super::layer::last_of;
use super::objects::Class;
use super::piece::{Location, Space, Value};
use super::state::{Activation, State};
use super::threads::{Role, ThreadId, ThreadSet};
use super::world::World;
use crate::image::Address;
use crate::isa::Instruction;
use crate::machine::Kind;

impl World {
    /// Whether what this activation does through wild pointers counts. A guess leaves it out.
    pub fn follows_wild(&self, by: &Activation) -> bool {
        !self.is_guess && !self.is_probe(by.thread)
    }

    /// Lets the pointers in `value` join the blob.
    pub fn leak(&mut self, value: Value) {
        if self.footprint.is_none() && self.wild.leaked.insert(value) {
            let values = self.values();
            for part in [value, values.fragments(value)] {
                let pointers = values.pointers(part);
                values.forgotten.extend(pointers.into_iter().filter(|piece| !piece.is_wild()));
            }
            self.grow_blob();
        }
    }

    /// Lets every address that is taken join the blob, from now on too.
    pub fn leak_all(&mut self) {
        if !std::mem::replace(&mut self.wild.takes_all, true) {
            self.escaping.clone().into_iter().for_each(|value| self.leak(value));
        }
    }

    /// Lets every function whose address is taken join the blob.
    pub fn leak_functions(&mut self) {
        let functions = &mut self.domain.values.blob.functions;
        if self
            .taken_functions
            .iter()
            .fold(false, |grown, &function| functions.insert(function) | grown)
        {
            self.wake_wild();
        }
    }

    /// Takes in the pointers that wild ones have replaced.
    pub fn grow_blob(&mut self) {
        let (values, mut has_grown) = (&mut self.domain.values, false);
        for pointer in std::mem::take(&mut values.forgotten) {
            if values.class(&pointer) == Class::Code {
                has_grown |=
                    values.blob.functions.insert(Address::of_code(pointer.source().address));
                continue;
            }
            for extent in values.blob.add(&values.objects, &pointer) {
                let [first, last] =
                    [extent.first, extent.last].map(|at| Location::new(pointer.space, at));
                if self.stores.is_wild {
                    self.store_readers.wake(first, last, &mut self.stale);
                }
                has_grown = true;
            }
        }
        if has_grown {
            values.memo.wild_joins.clear();
            self.wake_wild();
        }
    }

    /// Has the thread that looks after the blob run again.
    pub fn wake_wild(&mut self) {
        let thread = self.threads.find(Role::Wild).filter(|id| self.born.last() != Some(id));
        self.born.extend(thread);
    }

    /// Notes that the running code uses a wild pointer, so that the blob has to be closed.
    pub fn use_wild(&mut self, by: &Activation, state: &mut State) {
        if self.follows_wild(by) {
            self.start(Role::Wild, by, state);
        }
    }

    /// Notes that the running code has the blob's thread run something for it, and gives that thread.
    pub fn call_in_blob(&mut self, by: &Activation, state: &mut State) -> ThreadId {
        self.use_wild(by, state);
        let is_reset = by.is_inlined() && !by.is_steady();
        self.wild.callers.insert(if is_reset { ThreadId::RESET } else { by.thread });
        self.threads.of(Role::Wild)
    }

    /// Notes that the running code stores `value` through a wild pointer.
    pub fn store_wild(
        &mut self,
        by: &Activation,
        state: &mut State,
        at: &Instruction,
        value: Value,
    ) {
        if !self.follows_wild(by) {
            return;
        }
        self.use_wild(by, state);
        self.leak(value);
        if self.wild.store.is_none() {
            self.wild.store = Some(*at);
            self.wake_wild();
        }
        let thread = self.storing_thread(by, state);
        self.let_overwrite_blob(thread);
    }

    /// Notes that the running code stores a number through a number that no address went into.
    pub fn store_stray(&mut self, by: &Activation, state: &mut State, at: &Instruction) {
        let thread = self.storing_thread(by, state);
        self.wild.stray = self.wild.stray.or(Some(at.address));
        if !std::mem::replace(&mut self.threads[thread].stores.is_stray, true) {
            let was_stray = std::mem::replace(&mut self.stores.is_stray, true);
            let readers = if was_stray { &mut self.layer_readers } else { &mut self.store_readers };
            for &first in &self.escaped {
                readers.wake(first, last_of(&self.domain.values, first), &mut self.stale);
            }
        }
    }

    /// Start-up sees its own layer from reset on, but another thread's only once it has started that.
    fn storing_thread(&mut self, by: &Activation, state: &mut State) -> ThreadId {
        if by.is_inlined() && !by.is_steady() { self.call_in_blob(by, state) } else { by.thread }
    }

    /// Whether a stray store of some thread can reach this byte of RAM or of a frame.
    pub fn is_strayed_to(&self, location: Location) -> bool {
        self.stores.is_stray
            && self.has_escaped(location)
            && (location.space() != Space::Memory
                || self.objects().kind(location.address()) == Kind::Ram
                    && !self.objects().is_only_named(location.address()))
    }

    pub fn let_overwrite_blob(&mut self, thread: ThreadId) {
        if std::mem::replace(&mut self.threads[thread].stores.is_wild, true) {
            return;
        }
        let was_wild = std::mem::replace(&mut self.stores.is_wild, true);
        let readers = if was_wild { &mut self.layer_readers } else { &mut self.store_readers };
        for (space, extent) in self.domain.values.blob.extents() {
            let [first, last] = [extent.first, extent.last].map(|at| Location::new(space, at));
            readers.wake(first, last, &mut self.stale);
        }
    }

    /// `threads`, and those for which one of them runs the blob's functions.
    pub fn with_wild_callers(&self, mut threads: ThreadSet) -> ThreadSet {
        if self.threads.find(Role::Wild).is_some_and(|wild| threads.contains(wild)) {
            threads.extend(&self.wild.callers);
        }
        threads
    }

    /// Whether a wild store of some thread can reach these bytes of RAM or of a frame.
    pub fn is_overwritten(&self, space: Space, extent: Extent) -> bool {
        self.stores.is_wild
            && self.domain.values.blob.meets(space, extent)
            && (space != Space::Memory || self.objects().kind(extent.first) == Kind::Ram)
    }
}
