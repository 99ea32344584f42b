//! Which other threads can change a variable, between two arrivals at a place or in mid-iteration.

use super::extent::Extent;
use super::layer::{Overlap, Reading, overlay};
use super::moment::Moment;
use super::piece::{Location, Space, Value};
use super::preemption::Other;
use super::progress::Progress;
use super::threads::Role;
use super::world::World;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Exception;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The other threads that store to a variable.
#[derive(Clone, Copy, Debug)]
pub struct Writers {
    /// What they can store in mid-iteration, which may be nothing.
    pub preempting: Value,
    /// They only ever add to it.
    pub counts: bool,
    /// Some are handlers or DMA, and not the main loop or a task.
    pub are_handlers: bool,
    /// Some are DMA, the NMI or the other core, which no mask holds back.
    pub ignore_masks: bool,
}

impl Moment {
    /// The other threads that store to these bytes, if there are any but the handlers of `scripted`.
    pub fn writers(&self, location: Location, size: Size, scripted: &[u16]) -> Option<Writers> {
        self.with_world(|world| {
            let extent = Extent::of(location.address(), size.bytes());
            let (in_blob, place) =
                (world.is_overwritten(location.space(), extent), (location, size));
            let is_taken = world.is_strayed_to(location);
            let in_sites = world
                .heap
                .may_be_in_site(&world.domain.values, location)
                .then(|| self.in_sites(world, size));
            let lender = world.owner(location.space()).filter(|_| world.has_escaped(location));
            let World { threads, domain, stores, spills, heap, .. } = world;
            let mut found: SmallVec<[Overlap; 4]> = SmallVec::new();
            stores.overlaps(&domain.values, place, Reading::Stored, &mut found);
            if found.is_empty() && !in_blob && !is_taken && in_sites.is_none() && lender.is_none() {
                return None;
            }
            let mut writers = None;
            for &Other { role, stores, preempts, is_parallel } in &self.others {
                let (thread, values) = (&threads[stores], &mut domain.values);
                found.clear();
                thread.stores.overlaps(values, place, Reading::Stored, &mut found);
                // The frames of the blob's functions stand for those of every thread that calls them.
                let is_task = matches!(thread.role, Role::Task(_)) && !self.own.contains(stores);
                let is_lent = lender == Some(stores) && (is_parallel || is_task && preempts);
                if is_lent {
                    spills.overlaps(values, place, Reading::Stored, &mut found);
                }
                let is_wild =
                    in_blob && thread.stores.is_wild || is_taken && thread.stores.is_stray;
                let reaches = |site: Space| {
                    thread.stores.reaches(site)
                        || thread.stores.is_wild && values.blob.meets(site, Extent::ALL)
                };
                let in_sites = in_sites
                    .filter(|_| heap.sites.values().any(|&site| reaches(Space::Frame(site))));
                let is_wild = is_wild || in_sites.is_some();
                if role.is_one_of(scripted) && !is_parallel || found.is_empty() && !is_wild {
                    continue;
                }
                let all = writers.get_or_insert(Writers {
                    preempting: Value::NOTHING,
                    counts: true,
                    are_handlers: false,
                    ignore_masks: false,
                });
                all.are_handlers |= matches!(role, Role::Handler(_) | Role::Dma);
                all.ignore_masks |=
                    is_parallel || role == Role::Dma || role == Role::Handler(Exception::NMI.0);
                all.counts &= !is_wild && !is_lent && thread.stores.counts(values, location, size);
                if preempts {
                    let mut stored = overlay(values, Value::NOTHING, size, &found);
                    if in_blob {
                        stored = values.in_blob(location, size);
                    } else if is_wild {
                        let any = in_sites.unwrap_or_else(|| values.part_of(Value::NOTHING, size));
                        stored = values.join(stored, any);
                    }
                    let stored = heap.real(values, stored);
                    all.preempting = values.join(all.preempting, stored);
                }
            }
            writers
        })
    }

    /// What start-up and the main loop leave in a word of RAM, if all else that stores to it runs under
    /// a call of `entry`, and no such call preempts another.
    pub fn left_for(&self, entry: Address, word: Address) -> Option<Value> {
        let (location, extent) = (Location::new(Space::Memory, word.0), Extent::of(word.0, 4));
        let has_writers = self.writers(location, Size::Word, &[]).is_some();
        let Progress { world, jobs, .. } = &mut *self.facts().progress();
        let is_outside = jobs.called(Some(entry));
        let is_open = world
            .storers
            .iter()
            .any(|(job, stored)| stored.meets(extent) && is_outside[job.index()])
            || world.declared.iter().any(|declared| declared.meets(extent))
            || world.is_overwritten(Space::Memory, extent)
            || world.is_strayed_to(location)
            || world.heap.may_be_in_site(&world.domain.values, location);
        let view = world.threads[self.by.thread].view.as_ref()?.all.globals.clone();
        let left = view.read(world.values(), location, Size::Word);
        (self.is_reached() && !has_writers && !is_open && left != Value::NOTHING).then_some(left)
    }

    /// The loads from locals that a preempting thread can store to, each with what it can store.
    pub fn lent_loads(&self, scripted: &[u16]) -> BTreeMap<(Address, Size), Value> {
        self.with_world(|World { threads, domain, lent_loads, heap, .. }| {
            let (values, mut found) = (&mut domain.values, BTreeMap::new());
            let preempting = self.others.iter().filter(|other| {
                other.preempts && (other.is_parallel || !other.role.is_one_of(scripted))
            });
            for thread in preempting.map(|other| &threads[other.stores]) {
                for &(at, space, addresses, size) in &*lent_loads {
                    let (first, high) = addresses.unsigned();
                    let extent = Extent { first, last: high.saturating_add(size.bytes() - 1) };
                    let mut stores = thread.stores.within(values, space, extent);
                    let is_wild = thread.stores.is_wild && values.blob.meets(space, extent)
                        || thread.stores.is_stray;
                    stores.extend(is_wild.then_some((None, Value::ANY)));
                    for (length, value) in stores {
                        let value = heap.real(values, value);
                        let all = found.entry((at, size)).or_insert(Value::NOTHING);
                        *all = values
                            .join(*all, if length == Some(size) { value } else { Value::ANY });
                    }
                }
            }
            found
        })
    }
}
