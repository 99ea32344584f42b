//! A weak topological order, after Bourdoncle: strongly connected parts in topological order,
//! each split again once its head is taken out. A loop with several entries gets one of them as
//! its head, so an edge may also lead into the middle of a loop.

use super::{Block, BlockId};

/// One step of a weak topological order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    Block(BlockId),
    /// Every cycle in it passes through `head`, or lies in a loop of `body`. The head is not in the body.
    Loop {
        head: BlockId,
        body: Vec<Element>,
    },
}

/// The blocks of some elements, in order.
pub fn flatten(elements: &[Element]) -> Vec<BlockId> {
    let mut blocks = Vec::new();
    let mut pending: Vec<_> = elements.iter().rev().collect();
    while let Some(element) = pending.pop() {
        match element {
            Element::Block(block) => blocks.push(*block),
            Element::Loop { head, body } => {
                blocks.push(*head);
                pending.extend(body.iter().rev());
            }
        }
    }
    blocks
}

const UNSEEN: u32 = 0;
const PLACED: u32 = u32::MAX;

pub(super) fn weak_topological(blocks: &[Block], entry: BlockId) -> Vec<Element> {
    Splitter { blocks, numbers: vec![UNSEEN; blocks.len()] }.order(&[entry])
}

struct Splitter<'a> {
    blocks: &'a [Block],
    /// For a block on Tarjan's stack, its height there.
    numbers: Vec<u32>,
}

impl Splitter<'_> {
    /// Orders the unseen blocks that `roots` reach.
    fn order(&mut self, roots: &[BlockId]) -> Vec<Element> {
        let mut parts = Vec::new();
        for &root in roots {
            if self.numbers[root.index()] == UNSEEN {
                self.connected_parts(root, &mut parts);
            }
        }
        parts.into_iter().rev().map(|(head, rest)| self.element(head, &rest)).collect()
    }

    fn element(&mut self, head: BlockId, rest: &[BlockId]) -> Element {
        let successors = &self.blocks[head.index()].successors;
        if rest.is_empty() && !successors.contains(&head) {
            return Element::Block(head);
        }
        rest.iter().for_each(|block| self.numbers[block.index()] = UNSEEN);
        Element::Loop { head, body: self.order(successors) }
    }

    /// Tarjan's algorithm without recursion. Each part comes after all those that it reaches.
    fn connected_parts(&mut self, root: BlockId, parts: &mut Vec<(BlockId, Vec<BlockId>)>) {
        struct Visit {
            block: BlockId,
            edges_done: usize,
            lowest: u32,
        }
        let mut stack = vec![root];
        self.numbers[root.index()] = 1;
        let mut path = vec![Visit { block: root, edges_done: 0, lowest: 1 }];
        while let Some(visit) = path.last_mut() {
            if let Some(&next) = self.blocks[visit.block.index()].successors.get(visit.edges_done) {
                visit.edges_done += 1;
                if self.numbers[next.index()] == UNSEEN {
                    stack.push(next);
                    self.numbers[next.index()] = stack.len() as u32;
                    path.push(Visit { block: next, edges_done: 0, lowest: stack.len() as u32 });
                } else {
                    visit.lowest = visit.lowest.min(self.numbers[next.index()]);
                }
                continue;
            }
            let (block, lowest) = (visit.block, visit.lowest);
            path.pop();
            if lowest == self.numbers[block.index()] {
                let rest = stack.split_off(lowest as usize);
                stack.pop();
                rest.iter().chain([&block]).for_each(|block| self.numbers[block.index()] = PLACED);
                parts.push((block, rest));
            } else if let Some(caller) = path.last_mut() {
                caller.lowest = caller.lowest.min(lowest);
            }
        }
    }
}
