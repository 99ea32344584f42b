//! Replay's short cuts past the memo's hashing: each block's latest transitions, and behind them a
//! direct-mapped table of whole blocks' transitions.

use std::cell::Cell;

use super::memo::{Node, Task};
use super::{Automaton, BlockId, StateId};
use crate::timing::{Caches, Cycles, Trail, rarely};

const SLOT_BITS: u32 = 13;
/// In place of cycles: the transition asks questions, from the node `root`.
const ASKS: u32 = u32::MAX;

/// Packed, so that its slot has no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed(4))]
struct Key {
    bytes: u64,
    target: u32,
    block: BlockId,
    from: StateId,
}

/// Two to a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Slot {
    key: Key,
    to: StateId,
    cycles: u32,
    root: u32,
}

/// Empty until it is first used, for the search has no use for it.
#[derive(Debug, Default)]
pub(super) struct Recent(Vec<Slot>);

/// A block, with its latest transition by a branch and its latest without. Their place is known before
/// the block runs, so the host need not wait for one look-up to begin the next.
pub struct Latest {
    pub block: BlockId,
    transitions: [Cell<Transition>; 2],
}

#[derive(Clone, Copy)]
struct Transition {
    bytes: u64,
    target: u32,
    from: StateId,
    to: StateId,
    cycles: u32,
}

impl Latest {
    pub fn new(block: BlockId) -> Self {
        let nowhere = StateId(u32::MAX);
        let none = Transition { bytes: 0, target: 0, from: nowhere, to: nowhere, cycles: 0 };
        Self { block, transitions: [none; 2].map(Cell::new) }
    }
}

impl Key {
    /// The state comes in last, for it is all that one block's look-up needs of the one before.
    #[inline(always)]
    fn place(self) -> usize {
        let run = self
            .bytes
            .wrapping_add(u64::from(self.block.0) << 40)
            .wrapping_add(u64::from(self.target) << 7);
        let mixed = run.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS);
        (mixed as usize + self.from.0 as usize) % (1 << SLOT_BITS)
    }
}

impl Automaton {
    /// [`Automaton::run`] for all the instructions of a block.
    #[inline(always)]
    pub fn run_whole(
        &mut self,
        from: StateId,
        latest: &Latest,
        trail: &Trail,
        caches: &mut Caches,
    ) -> (StateId, Cycles) {
        let block = latest.block;
        if let Some((bytes, target)) = trail.usual_key() {
            let (key, kept) =
                (Key { bytes, target, block, from }, &latest.transitions[target as usize & 1]);
            let it = kept.get();
            if it.from == from && it.bytes == bytes && it.target == target {
                return self.take(it.to, it.cycles, caches);
            } else if let Some(&Slot { to, cycles, .. }) =
                self.memo.recent.0.get(key.place()).filter(|it| it.key == key && it.cycles != ASKS)
            {
                kept.set(Transition { bytes, target, from, to, cycles });
                return self.take(to, cycles, caches);
            }
        }
        rarely();
        self.run_and_note(from, block, trail, caches)
    }

    #[inline(always)]
    pub(super) fn take(&self, to: StateId, cycles: u32, caches: &mut Caches) -> (StateId, Cycles) {
        let cycles = Cycles(cycles.into());
        if self.model.has_dividers {
            caches.elapse(cycles);
        }
        (to, cycles)
    }

    #[inline(never)]
    fn run_and_note(
        &mut self,
        from: StateId,
        block: BlockId,
        trail: &Trail,
        caches: &mut Caches,
    ) -> (StateId, Cycles) {
        let (task, events) =
            (Task::run(block, 0..self.blocks[block.0 as usize].len()), trail.events());
        let Some(key) = trail.key().map(|(bytes, target)| Key { bytes, target, block, from })
        else {
            return self.follow(from, task, events, caches);
        };
        if let Some(slot) = self.memo.recent.0.get(key.place()).filter(|slot| slot.key == key) {
            return self.descend(slot.root as usize, from, task, events, caches);
        }
        let root = self.memo.root(from, task, events);
        let outcome = self.descend(root, from, task, events, caches);
        let (to, cycles) = match self.memo.nodes[root] {
            Node::End { state, cycles } => (state, cycles),
            _ => (from, ASKS),
        };
        // Until they are written the other slots hold this one too, which is no less true.
        let slot = Slot { key, to, cycles, root: root as u32 };
        self.memo.recent.0.resize(1 << SLOT_BITS, slot);
        self.memo.recent.0[key.place()] = slot;
        outcome
    }
}
