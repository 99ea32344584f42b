//! A control-flow graph in the form that the unfolder walks: blocks by rank, and the nest of loops.

use super::state::State;
use crate::flow::{Block, BlockId, Element, Graph};
use crate::image::Address;
use crate::isa::Flow;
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
    pub loops: Vec<Loop>,
}

impl Routine {
    pub fn new(start: Address, graph: Graph) -> Self {
        let order = graph.order().to_vec();
        let mut routine = Self { start, graph, ranked: Vec::new(), loops: Vec::new() };
        routine.lay_out(&order, None);
        routine
    }

    fn lay_out(&mut self, elements: &[Element], parent: Option<usize>) {
        for element in elements {
            match element {
                Element::Block(block) => self.ranked.push((*block, parent)),
                Element::Loop { head, body } => {
                    let (index, first) = (self.loops.len(), self.ranked.len() as u32);
                    self.loops.push(Loop {
                        ranks: first..first,
                        parent,
                        blocks: Vec::new(),
                        has_exit: false,
                    });
                    self.ranked.push((*head, Some(index)));
                    self.lay_out(body, Some(index));
                    let ranks = first..self.ranked.len() as u32;
                    let leaves = |block: &Block| {
                        matches!(
                            block.flow(),
                            Some(Flow::Return { .. } | Flow::IndirectJump { .. })
                        ) || block
                            .successors
                            .iter()
                            .any(|&next| !ranks.contains(&self.graph.rank(next)))
                    };
                    let has_exit = ranks.clone().any(|rank| leaves(self.block(rank)));
                    let blocks = ranks.clone().map(|rank| self.block(rank).start).collect();
                    self.loops[index] = Loop { ranks, parent, blocks, has_exit };
                }
            }
        }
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
        Some(self.graph.rank(*next))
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
