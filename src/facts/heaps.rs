//! What the facts tell of the allocators, in the chip's own addresses.

use super::extent::Extent;
use super::moment::Moment;
use super::piece::{Location, Space};
use crate::image::Address;
use crate::isa::{Register, Size};

#[derive(Clone, Default)]
pub struct Heaps {
    /// The allocators' code, sorted.
    code: Vec<Extent>,
    /// The functions that give out a block.
    givers: Vec<Address>,
    /// Where blocks lie. Those that start-up gets and nothing gives back are left out.
    pub blocks: Vec<Extent>,
    /// The same, with the allocators' variables that change. Their links lead nowhere else.
    pub links: Vec<Extent>,
}

impl Heaps {
    pub fn is_allocator(&self, instruction: Address) -> bool {
        self.code.iter().any(|one| one.contains(instruction.0))
    }

    /// Whether this call of `function` leaves a block, or null, in [`Heaps::RESULT`].
    pub fn gives_block(&self, call: Address, function: Address) -> bool {
        self.givers.contains(&function) && !self.is_allocator(call)
    }

    pub const RESULT: Register = Register::new(0);
}

impl Moment {
    /// Nothing, unless the heaps that blocks come from are known.
    pub fn heaps(&self) -> Heaps {
        let (mut heaps, own) = self.with_world(|world| {
            let (heap, values) = (&world.heap, &world.domain.values);
            let objects = &values.objects;
            let of_startup = objects.blocks().iter().map(|block| objects.symbol(block.first));
            let mut blocks =
                Extent::merged(heap.extents(values).into_iter().chain(of_startup).collect());
            for kept in objects.blocks().iter().filter(|block| heap.is_kept(values, block.first)) {
                blocks = blocks.into_iter().flat_map(|extent| extent.without(*kept)).collect();
            }
            let is_apart = |one: &Extent| !blocks.iter().any(|blocks| blocks.meets(*one));
            let own: Vec<_> =
                heap.own.iter().map(|&at| objects.symbol(at)).filter(is_apart).collect();
            let (code, givers) = (heap.code.clone(), heap.givers().collect());
            (Heaps { code, givers, links: blocks.clone(), blocks }, own)
        });
        let is_stored =
            |at| self.is_stored_by_program(Location::new(Space::Memory, at), Size::Word);
        heaps
            .links
            .extend(own.into_iter().filter(|one| (one.first..=one.last).step_by(4).any(is_stored)));
        heaps.links.sort_unstable();
        if heaps.blocks.is_empty() { Heaps::default() } else { heaps }
    }
}
