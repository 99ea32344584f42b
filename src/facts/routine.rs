//! A function's graph, with what the analysis needs to know of it before it runs.

use super::library::is_setjmp;
use crate::flow::{Block, BlockId, Graph};
use crate::image::{Address, Image};
use crate::isa::{Flow, Instruction, Operation, Register};

/// A function that stores nothing is a long computation if it has more instructions than this.
const LONG_COMPUTATION: usize = 60;

pub struct Routine {
    pub graph: Graph,
    /// The blocks at which arrivals are noted, and those that are asked about.
    pub is_noted: Vec<bool>,
    pub asked: Vec<BlockId>,
    /// It is long, and stores only to its own frame.
    pub is_arithmetic: bool,
    /// It also loads only from there and from its literals, and calls nothing.
    pub is_pure: bool,
    /// Where its calls of `setjmp` return to.
    pub landings: Vec<Address>,
}

impl Routine {
    /// `places` are those that are asked about.
    pub fn new(image: &Image, graph: Graph, places: &[Address]) -> Self {
        let function = graph.block(graph.entry()).start;
        let is_noted = |block: &Block| {
            (block.start == function || places.contains(&block.start))
                || image
                    .function_at(block.start)
                    .is_some_and(|symbol| symbol.address == block.start)
        };
        let (is_noted, asked) = (
            graph.blocks().iter().map(is_noted).collect(),
            places.iter().filter_map(|&at| graph.block_at(at)).collect(),
        );
        let stores = |one: &Instruction| {
            matches!(one.operation, Operation::Store { .. }) && !one.reads().contains(Register::SP)
        };
        let is_arithmetic =
            graph.instructions().count() > LONG_COMPUTATION && !graph.instructions().any(stores);
        let is_pure = is_arithmetic
            && graph.instructions().all(|one| match one.operation {
                Operation::Load { .. }
                | Operation::LoadDual { .. }
                | Operation::LoadMultiple { .. }
                | Operation::StoreDual { .. }
                | Operation::StoreMultiple { .. } => {
                    one.reads().contains(Register::SP) || one.literal().is_some()
                }
                _ => !matches!(one.flow(), Flow::Call { .. } | Flow::IndirectCall { .. }),
            });
        let is_landing = |one: &&Instruction| matches!(one.flow(), Flow::Call { target, .. } if is_setjmp(image, target));
        let landings = graph.instructions().filter(is_landing).map(Instruction::next).collect();
        Self { graph, is_noted, asked, is_arithmetic, is_pure, landings }
    }
}
