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
    /// The iteration has looked at a fixed place, which a store that a scout passes over may change.
    pub may_see_stores: bool,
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
        if let Some(log) = &mut walks.log {
            let may_change = |from| self.graph.chip.map.kind_at(Address(from)) != Kind::Flash;
            log.may_see_stores |= address.range.single().is_some_and(may_change);
            let is_known = |it: &Load| (it.at, it.address) == (at, address.term);
            if log.depth == depth && !log.loads.iter().any(is_known) {
                log.loads.push(Load { at, address: address.term, size, guard: self.state.guard });
            }
        }
        let own = walks.fenced.iter().filter(|it| (it.at, it.depth) == (at, depth));
        for (first, last) in Vec::from_iter(own.map(|it| it.fence.allowed())) {
            if !self.lies_within(address, first, last)? {
                return Err(Stop::Exit(Cause::Hazard(Hazard::OutOfBoundsLoad), Some(address.term)));
            }
        }
        Ok(())
    }
}
