//! The basic blocks that one start address reaches without entering calls.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::explore::{Bounds, Explorer};
use super::liveness::{self, Usage};
use super::{Code, Element, order};
use crate::image::Address;
use crate::isa::{Flow, Instruction, RegisterSet, SingleSet};

/// A block of one graph: its index in [`Graph::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Consecutive instructions, of which only the last may branch or call.
#[derive(Clone, Debug)]
pub struct Block {
    pub start: Address,
    /// Empty where nothing could be decoded at `start`.
    pub instructions: Vec<Instruction>,
    /// After a call, the places that it returns to. After a `bl` that is a far jump, its target.
    pub successors: SmallVec<[BlockId; 2]>,
    /// The function that it jumps to, in a graph that stops at tail calls.
    pub tail_calls: SmallVec<[Address; 2]>,
}

impl Block {
    /// Where control goes after the last instruction, if there is one.
    pub fn flow(&self) -> Option<Flow> {
        self.instructions.last().map(Instruction::flow)
    }

    /// Whether control may go on in code that the graph does not hold.
    pub fn is_open(&self) -> bool {
        match self.flow() {
            None => true,
            Some(Flow::IndirectJump { conditional }) => {
                self.successors.len() + self.tail_calls.len() <= usize::from(conditional)
            }
            Some(_) => false,
        }
    }
}

/// A control-flow graph.
#[derive(Clone, Debug)]
pub struct Graph {
    /// By address.
    blocks: Vec<Block>,
    entry: BlockId,
    starts: FxHashMap<Address, BlockId>,
    order: Vec<Element>,
    ranks: Vec<u32>,
    usage: Vec<Usage>,
}

impl Graph {
    /// Follows every branch from `start`, tail calls too. An extra edge goes from the address of an
    /// instruction to the address that runs next. A block starts at each of `cuts` that is reached.
    pub fn explore(
        start: Address,
        code: &mut Code,
        extra_edges: &[(Address, Address)],
        cuts: &[Address],
    ) -> Self {
        Self::within(start, code, Bounds { extra_edges, cuts, is_other_function: &|_| false })
    }

    pub(super) fn within(start: Address, code: &mut Code, bounds: Bounds) -> Self {
        let (blocks, starts) = Explorer::new(code, bounds).blocks_from(start);
        let entry = starts[&start];
        let order = order::weak_topological(&blocks, entry);
        let in_order = order::flatten(&order);
        let mut ranks = vec![0; blocks.len()];
        for (rank, block) in in_order.iter().enumerate() {
            ranks[block.index()] = rank as u32;
        }
        let usage = liveness::solve(&blocks, &in_order, code);
        Self { blocks, entry, starts, order, ranks, usage }
    }

    /// The block at the start address.
    pub fn entry(&self) -> BlockId {
        self.entry
    }

    /// Every block, by address.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Every instruction, block by block.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// Whether a block ends with a `bl` that only jumps within the function, and calls nothing.
    pub fn is_far_jump(&self, id: BlockId) -> bool {
        let block = self.block(id);
        let goes_to =
            |target| matches!(block.successors[..], [only] if self.block(only).start == target);
        matches!(block.flow(), Some(Flow::Call { target, .. }) if goes_to(target))
    }

    #[inline]
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    /// The block that starts at this address.
    #[inline]
    pub fn block_at(&self, address: Address) -> Option<BlockId> {
        self.starts.get(&address).copied()
    }

    /// The blocks in an order where every edge goes forward, or to the head of a loop around it.
    pub fn order(&self) -> &[Element] {
        &self.order
    }

    /// Each loop's head and body, and how many loops lie around it. A loop comes before those in it.
    pub fn loops(&self) -> Vec<(BlockId, &[Element], u32)> {
        let mut loops = Vec::new();
        let mut pending = vec![(self.order(), 0)];
        while let Some((elements, depth)) = pending.pop() {
            for element in elements {
                if let Element::Loop { head, body } = element {
                    loops.push((*head, body.as_slice(), depth));
                    pending.push((body, depth + 1));
                }
            }
        }
        loops
    }

    /// A block's place in [`Graph::order`], a loop's head coming just before its body.
    #[inline]
    pub fn rank(&self, id: BlockId) -> u32 {
        self.ranks[id.index()]
    }

    /// The registers and flags whose values at the start of a block may matter to any caller.
    pub fn live_in(&self, id: BlockId) -> RegisterSet {
        self.live_in_given(id, RegisterSet::ALL)
    }

    /// As [`Graph::live_in`], when only `after_return` matter once the function has returned.
    pub fn live_in_given(&self, id: BlockId, after_return: RegisterSet) -> RegisterSet {
        self.usage[id.index()].live(after_return)
    }

    /// The floating-point registers that the function or its callees may read before they write them.
    pub fn singles_read(&self) -> SingleSet {
        self.usage().singles()
    }

    /// False only if every path is seen to loop for ever or to trap.
    pub fn may_return(&self) -> bool {
        self.blocks.iter().any(|block| {
            block.is_open()
                || !block.tail_calls.is_empty()
                || matches!(block.flow(), Some(Flow::Return { .. }))
        })
    }

    pub(super) fn usage(&self) -> Usage {
        self.usage[self.entry.index()]
    }
}
