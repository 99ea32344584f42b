//! Loads that walk along a variable in a loop: noting them, and ending the paths on which they pass its end.

use super::processor::{Stop, Symbolic};
use crate::bound::dag::Cause;
use crate::bound::ending::Hazard;
use crate::bound::guard::Guard;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Kind;
use crate::problem::Fence;
use crate::value::{Term, Value};

#[derive(Default)]
pub struct Walks {
    /// Those of the loops that are under way.
    pub fenced: Vec<Fenced>,
    /// While an iteration is searched for them.
    pub log: Option<Log>,
}

#[derive(Clone, Copy)]
pub struct Fenced {
    pub at: Address,
    /// How many calls are under way at its loop.
    pub depth: usize,
    pub fence: Fence,
}

pub struct Log {
    pub depth: usize,
    pub loads: Vec<Load>,
    /// A pointer was loaded from a variable, where a store may change it.
    pub has_held_pointer: bool,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub at: Address,
    pub address: Term,
    pub size: Size,
    pub guard: Guard,
}

impl Symbolic<'_, '_> {
    pub fn keep_to_fences(&mut self, address: Value, size: Size) -> Result<(), Stop> {
        let (at, depth, walks) = (self.state.pc, self.graph.frames.len(), &mut self.records.walks);
        if let Some(log) = walks.log.as_mut().filter(|it| it.depth == depth)
            && !log.loads.iter().any(|it| (it.at, it.address) == (at, address.term))
        {
            log.loads.push(Load { at, address: address.term, size, guard: self.state.guard });
        }
        let own = walks.fenced.iter().filter(|it| (it.at, it.depth) == (at, depth));
        for (first, last) in Vec::from_iter(own.map(|it| it.fence.allowed())) {
            if !self.lies_within(address, first, last)? {
                return Err(Stop::Exit(Cause::Hazard(Hazard::OutOfBoundsLoad), Some(address.term)));
            }
        }
        Ok(())
    }

    pub fn note_held_pointer(&mut self, from: Address, value: Value) {
        let Some(log) = &mut self.records.walks.log else { return };
        let is_ram = |word: u32| self.graph.chip.map.kind_at(Address(word)) == Kind::Ram;
        let (base, (least, most)) = (self.graph.terms.linear(value.term).1, value.range.unsigned());
        log.has_held_pointer |= is_ram(from.0)
            && !self.graph.is_own_frame(from)
            && [base, least, most].into_iter().any(is_ram);
    }
}
