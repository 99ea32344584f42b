//! Loads of variables that a handler, a task or DMA can store to in mid-iteration.
//!
//! Each such load may find any value that they store. That is left out in two cases: the variable
//! has not been accessed since it was given any value at all, or a mask has been set since it was.

use super::processor::Symbolic;
use crate::bound::dag::Note;
use crate::bound::symbolic::sharing::Running;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::exception::RETURN_WORDS;
use crate::machine::{Bank, System};
use crate::problem::{Allowed, Port};
use crate::value::{Binary, Domain, Range, Value};

impl Symbolic<'_, '_> {
    fn is_masked(&self) -> bool {
        let (registers, problem) = (&self.state.registers, self.graph.problem);
        let is_set = |mask: Value| !mask.range.contains(0);
        (is_set(registers.primask) || is_set(registers.faultmask))
            && !problem.starts_masked()
            && self.state.trail.iteration.is_some()
    }

    pub fn masks_changed(&mut self) {
        if !self.is_masked() {
            self.records.accesses.held.clear();
        }
    }

    pub fn note_store(&mut self, address: Address, size: Size, is_sure: bool) {
        self.graph.look_at(address);
        if self.graph.problem.change(address, size).is_some() {
            let is_held = is_sure && self.is_masked();
            let accesses = &mut self.records.accesses;
            accesses.touch(address, size);
            accesses.refreshed.remove(&address);
            accesses.held.extend(is_held.then_some(((address, size), self.state.guard)));
        }
    }

    /// Lets a handler or a task have written this register, which is about to be read. No input
    /// says when, so only the bound covers that.
    pub fn let_change(&mut self, word: Address) {
        let problem = self.graph.problem;
        if self.state.trail.iteration.is_none()
            || self.is_masked()
            || self.records.running != Running::Program
        {
            return;
        }
        for word in self.graph.chip.peripherals.holders(word) {
            // What is pending may be taken.
            if System::holds_pending(word) {
                let (pending, left) = (self.stored(word), self.graph.fresh(Range::FULL));
                let now = self.binary(Binary::And, pending, left);
                self.keep(word, now);
            }
            let known = self.records.learned.register_changes.entry(word);
            if let Some(written) = *known.or_insert_with(|| problem.register_change(word)) {
                let (coin, written) = (self.graph.fresh(Range::BIT), self.graph.fresh(written));
                let (is_written, held) = (self.test(coin, 0), self.stored(word));
                let now = self.select(is_written, written, held);
                self.keep(word, now);
            }
        }
    }

    /// What a read of this word can give where the snapshot's context gives `value`. No input says
    /// what else the core is in the middle of, so only the bound covers that.
    pub fn in_any_context(&mut self, word: Address, value: Value) -> Value {
        let is_stacked = |frame: u32| RETURN_WORDS.contains(&word.0.wrapping_sub(frame));
        let bits = match self.records.interrupted.is_some_and(is_stacked) {
            true => u32::MAX,
            false if System::owns(word) => self.graph.problem.unsettled_bits(word),
            false => 0,
        };
        if bits == 0 || self.state.trail.iteration.is_none() {
            return value;
        }
        let any = self.graph.fresh(Range::FULL);
        self.blend(value, any, bits)
    }

    /// What a load from `address` finds if memory holds `value` there. `addresses` has each that it
    /// can be, in order, with the one that that is an alias of.
    pub fn changed(
        &mut self,
        address: Value,
        addresses: &[(u32, Address)],
        size: Size,
        value: Value,
    ) -> Value {
        let problem = self.graph.problem;
        let load = self.state.pc;
        let change =
            |at| problem.change(at, size).or_else(|| problem.change_of_local(load, at, size));
        let changes = addresses.iter().filter_map(|&(_, at)| Some((at, change(at)?)));
        let changes: Vec<_> = changes.collect();
        if changes.is_empty() {
            return value;
        }
        let is_counted = self.state.trail.iteration.is_some()
            && self.graph.trials == 0
            && self.graph.callers.is_empty();
        let (mut allowed, mut mask): (Option<Allowed>, _) = (None, 0);
        for (at, change) in &changes {
            let (accesses, guards) = (&mut self.records.accesses, &self.graph.guards);
            let is_held = accesses
                .held
                .get(&(*at, size))
                .is_some_and(|&held| guards.is_within(self.state.guard, held))
                && problem.is_maskable(*at, size);
            let is_first =
                accesses.touch(*at, size) && is_counted && problem.starts_with_changes(*at, size);
            if !(accesses.refreshed.remove(at) || is_first || is_held) {
                mask |= change.mask;
                allowed = Some(allowed.map_or_else(
                    || change.allowed.clone().into_owned(),
                    |all| all.union(&change.allowed),
                ));
            }
        }
        if self.records.running == Running::Prelude {
            return value;
        }
        let (at, port) =
            (self.state.pc, Port::Changed { at: self.state.pc, variable: changes[0].0 });
        let found = allowed.map_or(value, |allowed| {
            let [stored, _] = self.graph.within(&allowed, allowed.nth(0));
            let mut found = self.blend(value, stored, mask);
            if !allowed.is_any() {
                let coin = self.graph.fresh(Range::BIT);
                self.graph.findings.ports.insert(coin.term, port);
                let is_stored = self.test(coin, 0);
                found = self.select(is_stored, found, value);
            }
            if changes.len() < addresses.len() {
                let listed: Vec<u32> = addresses.iter().map(|it| it.0).collect();
                let alias = addresses[0].1.0.wrapping_sub(addresses[0].0);
                let is_shared = |at: u32| {
                    changes.binary_search_by_key(&at.wrapping_add(alias), |it| it.0.0).is_ok()
                };
                let is_shared = self.is_among(address, &listed, is_shared);
                found = self.select(is_shared, found, value);
            }
            self.graph
                .findings
                .ports
                .extend(stored.range.single().is_none().then_some((stored.term, port)));
            found
        });
        self.effects.notes.push(Note::Load {
            at,
            variable: address.term,
            held: value.term,
            found: found.term,
        });
        if let &[(_, only)] = addresses
            && self.is_masked()
            && problem.is_maskable(only, size)
        {
            if found != value {
                self.store_memory(only, size, found);
            }
            self.records.accesses.held.insert((only, size), self.state.guard);
        }
        found
    }
}
