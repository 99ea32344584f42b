//! Which threads read and write each register.

use super::analysis::Facts;
use super::extent::Extent;
use super::moment::Moment;
use super::piece::Space;
use super::processor::Core;
use super::threads::{Role, Thread};
use super::world::World;
use crate::image::Address;
use crate::target::Access;
use crate::timing::Traffic;
use crate::value::Range;
use rustc_hash::FxHashSet;

/// The registers that one thread accesses.
#[derive(Default)]
pub struct RegisterUse {
    /// Each with its first and its last address.
    known: FxHashSet<(Access, (u32, u32))>,
    pub has_wild_load: bool,
}

impl Core<'_> {
    pub fn note_register_use(&mut self, access: Access, addresses: Range) {
        self.world
            .footprint
            .iter_mut()
            .for_each(|it| it.is_partial |= addresses.single().is_none());
        self.world.threads[self.by.thread].registers.known.insert((access, addresses.unsigned()));
    }
}

impl Moment {
    /// Whether a thread that can preempt this place may access that word.
    pub fn is_accessed_meanwhile(&self, access: Access, word: Address) -> bool {
        self.with_world(|world| {
            let extent = Extent::of(word.0, 4);
            let in_blob = world.domain.values.blob.meets(Space::Memory, extent);
            self.others.iter().filter(|other| other.preempts).any(|other| {
                let thread = &world.threads[other.stores];
                let is_wild = match access {
                    Access::Read => thread.registers.has_wild_load,
                    Access::Write => thread.stores.is_wild,
                };
                let meets = |&(own, (first, last)): &(Access, (u32, u32))| {
                    own == access && extent.meets(Extent { first, last })
                };
                in_blob && is_wild || thread.registers.known.iter().any(meets)
            })
        })
    }
}

impl World {
    pub fn traffic_of<'a>(&self, threads: impl Iterator<Item = &'a Thread>) -> Traffic {
        let (mut traffic, mut is_wild) = (Traffic::default(), false);
        for Thread { reads_flash, registers, stores, .. } in threads {
            traffic.reads_flash |= reads_flash;
            traffic
                .addresses
                .extend(registers.known.iter().map(|&(_, (first, last))| first..=last));
            is_wild |= registers.has_wild_load || stores.is_wild;
        }
        let blob = self.domain.values.blob.extents().filter(|it| is_wild && it.0 == Space::Memory);
        traffic.addresses.extend(blob.map(|(_, it)| it.first..=it.last));
        traffic
    }

    fn may_write(&self, thread: &Thread, word: Address) -> bool {
        let extent = Extent::of(word.0, 4);
        let meets = |&(access, (first, last)): &(Access, (u32, u32))| {
            access == Access::Write && extent.meets(Extent { first, last })
        };
        thread.registers.known.iter().any(meets)
            || thread.stores.is_wild && self.domain.values.blob.meets(Space::Memory, extent)
    }
}

impl Facts {
    /// That of the whole program.
    pub fn traffic(&self) -> Traffic {
        let world = &self.progress().world;
        world.traffic_of(world.threads.iter().map(|it| it.1))
    }

    /// Whether any code may write that register.
    pub fn is_written(&self, word: Address) -> bool {
        let world = &self.progress().world;
        world.threads.iter().any(|(_, one)| world.may_write(one, word))
    }

    /// Whether any code may write that word once start-up has entered a loop that it never leaves.
    pub fn is_written_when_running(&self, word: Address) -> bool {
        let world = &self.progress().world;
        let has_loop =
            world.threads.iter().any(|(_, one)| matches!(one.role, Role::Loop(_) | Role::Task(_)));
        let is_running =
            |one: &Thread| !(has_loop && matches!(one.role, Role::Reset | Role::Calls));
        world.threads.iter().any(|(_, one)| is_running(one) && world.may_write(one, word))
    }

    pub fn is_written_by(&self, exception: u16, word: Address) -> bool {
        let world = &self.progress().world;
        world
            .threads
            .find(Role::Handler(exception))
            .is_some_and(|id| world.may_write(&world.threads[id], word))
    }

    /// Whether code can make this exception pending.
    pub fn is_pended(&self, exception: u16) -> bool {
        self.progress().world.pended.contains(&exception)
    }

    /// Whether a peripheral is ever given an address in RAM.
    pub fn has_dma(&self) -> bool {
        self.progress().world.threads.find(Role::Dma).is_some()
    }
}
