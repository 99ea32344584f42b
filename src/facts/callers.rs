//! The threads that come to a place: the calls and the exceptions that they run under, and what they store.

use super::analysis::Facts;
use super::layer::{Overlap, Reading};
use super::moment::Moment;
use super::piece::Location;
use super::progress::Progress;
use super::threads::{Role, ThreadId};
use crate::image::Address;
use crate::isa::{Flow, Size};
use smallvec::SmallVec;
use std::collections::BTreeSet;

const START_UP: [ThreadId; 2] = [ThreadId::RESET, ThreadId::CALLS];

impl Facts {
    /// Whether the code at `place` can return to more than one call.
    pub fn has_several_callers(&self, place: Address) -> bool {
        self.calls_to(place).is_none_or(|calls| calls.len() > 1)
    }

    /// The calls that the code at `place` runs under, innermost first, if they are always the same.
    pub fn only_calls_to(&self, place: Address) -> Option<Vec<Address>> {
        let mut chain = Vec::new();
        loop {
            match Vec::from_iter(self.calls_to(*chain.last().unwrap_or(&place))?)[..] {
                [] => return Some(chain),
                [call] if !chain.contains(&call) => chain.push(call),
                _ => return None,
            }
        }
    }

    /// The calls that the code at `place` can return to. `None` if a computed jump may lead to it.
    fn calls_to(&self, place: Address) -> Option<BTreeSet<Address>> {
        let Progress { world, routines, .. } = &*self.progress();
        let holds = |function: &Address| {
            routines
                .get(function)
                .is_some_and(|it| it.graph.instructions().any(|one| one.address == place))
        };
        let holders: BTreeSet<Address> = routines.keys().copied().filter(holds).collect();
        let is_in_blob = !holders.is_disjoint(&world.domain.values.blob.functions);
        let may_go_there = |from: Address| {
            let mut targets = world.computed_calls.get(&from).into_iter().flatten();
            targets.any(|target| target.map_or(is_in_blob, |it| holders.contains(&it)))
        };
        let blocks = routines.values().flat_map(|it| it.graph.blocks());
        let mut calls = BTreeSet::new();
        for last in blocks
            .filter(|it| world.run.contains(&it.start))
            .filter_map(|it| it.instructions.last())
        {
            match last.flow() {
                Flow::Call { target, .. } if holders.contains(&target) => {
                    _ = calls.insert(last.address)
                }
                Flow::IndirectCall { .. } if may_go_there(last.address) => {
                    _ = calls.insert(last.address)
                }
                Flow::IndirectJump { .. } if may_go_there(last.address) => return None,
                _ => {}
            }
        }
        Some(calls)
    }
}

impl Moment {
    /// The values of IPSR here.
    pub fn exceptions(&self) -> Vec<u16> {
        self.with_world(|world| {
            let number = |id| match world.threads[id].role {
                Role::Handler(number) => Some(number),
                Role::Wild => None,
                _ => Some(0),
            };
            self.own.iter().filter_map(number).collect()
        })
    }

    /// Whether the code from here on may come to a floating-point instruction.
    pub fn uses_floats(&self) -> bool {
        self.footprint.is_partial || self.with_world(|it| it.threads[self.by.thread].uses_floats)
    }

    /// Whether a task comes here, which runs once a handler has returned to it.
    pub fn is_in_task(&self) -> bool {
        self.with_world(|world| {
            self.own.iter().any(|id| matches!(world.threads[id].role, Role::Task(_)))
        })
    }

    /// Whether start-up comes here before it is in a loop that it never leaves.
    pub fn is_in_start_up(&self) -> bool {
        START_UP.iter().any(|&id| self.own.contains(id))
    }

    /// Whether a thread that comes here stores to these bytes once start-up is over.
    pub fn own_threads_store(&self, location: Location, size: Size) -> bool {
        self.with_world(|world| {
            let stores = |id: ThreadId| {
                let mut found: SmallVec<[Overlap; 4]> = SmallVec::new();
                world.threads[id].stores.overlaps(
                    &world.domain.values,
                    (location, size),
                    Reading::Stored,
                    &mut found,
                );
                !found.is_empty()
            };
            self.own.iter().filter(|id| !START_UP.contains(id)).any(stores)
        })
    }
}
