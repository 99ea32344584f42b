//! A control-flow graph in the form that the symbolic executor walks: blocks by rank, and the nest
//! of loops.

use crate::bound::symbolic::graph::State;
use crate::flow::{Block, BlockId, Element, Graph, flatten};
use crate::image::Address;
use crate::isa::{Flow, Instruction, Operation, RegisterSet};
use std::ops::Range;

pub struct Loop {
    /// The head's rank is the first.
    pub ranks: Range<u32>,
    parent: Option<usize>,
    /// Where its blocks start, the head first.
    pub blocks: Vec<Address>,
    /// Whether the code shows any way out.
    pub has_exit: bool,
}

impl Loop {
    pub fn head(&self) -> Address {
        self.blocks[0]
    }

    pub fn body(&self) -> Range<u32> {
        self.ranks.start + 1..self.ranks.end
    }
}

pub struct Routine {
    pub start: Address,
    pub graph: Graph,
    /// Each block and the innermost loop around it, by rank.
    ranked: Vec<(BlockId, Option<usize>)>,
    /// The rank at which a state from elsewhere waits for each block.
    ranks: Vec<u32>,
    /// The ranks that only pass a state on to the next: see [`Routine::shares_head`].
    gates: Vec<u32>,
    pub loops: Vec<Loop>,
}

impl Routine {
    pub fn new(start: Address, graph: Graph) -> Self {
        let order = graph.order().to_vec();
        let (ranks, (ranked, gates, loops)) =
            (vec![u32::MAX; graph.blocks().len()], Default::default());
        let mut routine = Self { start, graph, ranked, ranks, gates, loops };
        routine.lay_out(&order, None);
        routine
    }

    /// Whether a loop's head is by itself a loop that polls, as in `while (*p) { while (!ready); ... }`,
    /// or that counts in a register which the rest sets afresh. That gets a loop of its own, and the outer
    /// one a gate for its head.
    fn shares_head(&self, head: BlockId, body: &[Element]) -> bool {
        let block = self.graph.block(head);
        let written =
            block.instructions.iter().fold(RegisterSet::EMPTY, |all, one| all | one.writes());
        let written = written & RegisterSet::CORE;
        let reloads = |one: &Instruction| {
            matches!(one.operation, Operation::Load { .. })
                && one.reads() & written == RegisterSet::EMPTY
        };
        let stores = |one: &Instruction| matches!(one.operation, Operation::Store { .. });
        let counters = written & self.graph.live_in(head);
        let resets = |one: &Instruction| {
            (one.writes() & counters).iter().any(|counter| !one.reads().contains(counter))
        };
        let mut rest = flatten(body).into_iter().flat_map(|id| &self.graph.block(id).instructions);
        !body.is_empty()
            && block.successors.contains(&head)
            && (block.instructions.iter().any(reloads) && !block.instructions.iter().any(stores)
                || rest.any(resets))
    }

    fn rank_next(&mut self, block: BlockId, within: Option<usize>) {
        self.ranks[block.index()] = self.ranks[block.index()].min(self.ranked.len() as u32);
        self.ranked.push((block, within));
    }

    pub fn rank(&self, block: BlockId) -> u32 {
        self.ranks[block.index()]
    }

    pub fn is_gate(&self, rank: u32) -> bool {
        self.gates.contains(&rank)
    }

    fn lay_out(&mut self, elements: &[Element], parent: Option<usize>) {
        for element in elements {
            match element {
                Element::Block(block) => self.rank_next(*block, parent),
                Element::Loop { head, body } => {
                    let (index, first) = (self.loops.len(), self.ranked.len() as u32);
                    self.loops.push(Loop {
                        ranks: first..first,
                        parent,
                        blocks: Vec::new(),
                        has_exit: false,
                    });
                    self.rank_next(*head, Some(index));
                    if self.shares_head(*head, body) {
                        self.gates.push(first);
                        self.lay_out(
                            &[Element::Loop { head: *head, body: Vec::new() }],
                            Some(index),
                        );
                    }
                    self.lay_out(body, Some(index));
                    let ranks = first..self.ranked.len() as u32;
                    let leaves = |block: &Block| {
                        matches!(
                            block.flow(),
                            Some(Flow::Return { .. } | Flow::IndirectJump { .. })
                        ) || block
                            .successors
                            .iter()
                            .any(|&next| next != *head && !ranks.contains(&self.rank(next)))
                    };
                    let has_exit = ranks.clone().any(|rank| leaves(self.block(rank)));
                    let blocks = ranks.clone().map(|rank| self.block(rank).start).collect();
                    self.loops[index] = Loop { ranks, parent, blocks, has_exit };
                }
            }
        }
    }

    pub fn has_inner_loop(&self, index: usize) -> bool {
        self.loops.iter().any(|inner| inner.parent == Some(index))
    }

    pub fn all(&self) -> Range<u32> {
        0..self.ranked.len() as u32
    }

    pub fn id(&self, rank: u32) -> BlockId {
        self.ranked[rank as usize].0
    }

    pub fn block(&self, rank: u32) -> &Block {
        self.graph.block(self.ranked[rank as usize].0)
    }

    /// The outermost loop around the block of this rank that lies inside `within`.
    pub fn loop_at(&self, rank: u32, within: Option<usize>) -> Option<usize> {
        let around =
            std::iter::successors(self.ranked[rank as usize].1, |&index| self.loops[index].parent);
        around.take_while(|&index| Some(index) != within).last()
    }

    /// The rank of the successor of `block` that starts at `address`.
    pub fn successor(&self, block: &Block, address: Address) -> Option<u32> {
        let next =
            block.successors.iter().find(|&&next| self.graph.block(next).start == address)?;
        let rank = self.rank(*next);
        Some(rank + u32::from(block.start == address && self.is_gate(rank)))
    }
}

/// The states that wait at a routine's blocks, and those that have left it.
#[derive(Default)]
pub struct Pending {
    waiting: Vec<(u32, Vec<Box<State>>)>,
    pub left: Vec<Box<State>>,
}

impl Pending {
    /// The states that wait at a rank.
    pub fn at(&mut self, rank: u32) -> &mut Vec<Box<State>> {
        let index =
            self.waiting.iter().position(|(known, _)| *known == rank).unwrap_or_else(|| {
                self.waiting.push((rank, Vec::new()));
                self.waiting.len() - 1
            });
        &mut self.waiting[index].1
    }

    pub fn take(&mut self, rank: u32) -> Vec<Box<State>> {
        let index = self.waiting.iter().position(|(known, _)| *known == rank);
        index.map(|index| self.waiting.swap_remove(index).1).unwrap_or_default()
    }

    pub fn first_in(&self, ranks: &Range<u32>) -> Option<u32> {
        self.waiting.iter().map(|(rank, _)| *rank).filter(|rank| ranks.contains(rank)).min()
    }

    pub fn count(&self) -> usize {
        self.left.len() + self.waiting.iter().map(|(_, states)| states.len()).sum::<usize>()
    }
}
