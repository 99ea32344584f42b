//! What one function calls and touches, found by propagating constants through its graph.
//!
//! Memory is taken as [`Code`] gives it, so an address or target that passes through a variable is
//! the one that it has there. A run may see others.

use std::sync::Arc;

use super::jumps::{self, SCRATCH};
use super::partial::{Access, Partial};
use super::{Block, BlockId, Code, Graph, flatten};
use crate::image::Address;
use crate::isa::{Condition, Flow, Instruction, Operation, Register, Size};

/// Stands for the stack pointer at entry. No chip has memory near it.
const STACK_TOP: u32 = 0xdff0_0000;
const LARGEST_FRAME: u32 = 1 << 19;

type Values = [Option<u32>; 16];

/// A place where a function hands control to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub at: Address,
    /// `None` for a computed call or jump with no known target.
    pub target: Option<Address>,
    /// The target is computed, so there may be others than those listed.
    pub is_indirect: bool,
    /// The callee returns to this function's caller.
    pub is_tail: bool,
    /// How many bytes this function has on the stack here, if that is constant.
    pub stack_bytes: Option<u32>,
}

/// A function, without those that it calls.
#[derive(Clone, Debug)]
pub struct Function {
    pub start: Address,
    /// Stops at tail calls.
    pub graph: Arc<Graph>,
    /// In order of address.
    pub calls: Vec<Call>,
    /// Loads and stores at constant addresses, literals and the stack aside, each with its instruction.
    pub accesses: Vec<(Address, Access)>,
    /// The literals and `movw`/`movt` pairs that it loads, in order of value.
    pub constants: Vec<u32>,
    /// The most that it has on the stack, unless that depends on a value.
    pub frame_bytes: Option<u32>,
    /// The branches that it takes with nothing on the stack, as a tail call is taken.
    pub(super) bare_branches: Vec<Instruction>,
}

impl Function {
    pub(super) fn new(start: Address, graph: Graph, code: &mut Code) -> Self {
        let graph = Arc::new(graph);
        let (calls, accesses, constants, bare_branches) = Default::default();
        let mut function = Self {
            start,
            graph: graph.clone(),
            calls,
            accesses,
            constants,
            frame_bytes: Some(0),
            bare_branches,
        };
        for (id, values) in (0..).map(BlockId).zip(values_at_blocks(&graph, code)) {
            let before_last = function.scan(graph.block(id), values.unwrap_or_default(), code);
            function.add_calls(id, &before_last, code);
        }
        function.calls.sort_by_key(|call| call.at);
        function.constants.sort_unstable();
        function.constants.dedup();
        function
    }

    /// The functions that it is known to call or jump to, each once.
    pub fn callees(&self) -> Vec<Address> {
        let mut callees: Vec<_> = self.calls.iter().filter_map(|call| call.target).collect();
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    /// Its instructions, by address.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.graph.instructions()
    }

    /// McCabe's number: one more than the decisions between blocks.
    pub fn cyclomatic_complexity(&self) -> u32 {
        let ways = |block: &Block| {
            let returns = matches!(block.flow(), Some(Flow::Return { .. }));
            block.successors.len() + block.tail_calls.len() + usize::from(returns)
        };
        1 + self
            .graph
            .blocks()
            .iter()
            .map(|block| ways(block).saturating_sub(1) as u32)
            .sum::<u32>()
    }

    /// Notes what a block touches, and gives the values before its last instruction.
    fn scan(&mut self, block: &Block, mut values: Values, code: &Code) -> Values {
        let mut core = Partial::new(|address, size| code.read(address, size));
        let (mut before, first_stack) = (values, first_stack(&self.graph, code));
        for instruction in &block.instructions {
            before = values;
            values = step(&mut core, instruction, values, first_stack);
            self.frame_bytes =
                self.frame_bytes.zip(stack_bytes(&values)).map(|(most, now)| most.max(now));
            match (instruction.literal(), instruction.operation) {
                (Some((literal, 4)), _) => self.constants.extend(code.read(literal, Size::Word)),
                (Some(_), _) => {}
                (None, Operation::MoveTop { d, .. }) => self.constants.extend(values[d.index()]),
                (None, Operation::TableBranch { .. }) => {}
                (None, _) => {
                    let off_stack =
                        |access: &&Access| access.address.0.abs_diff(STACK_TOP) > LARGEST_FRAME;
                    self.accesses.extend(
                        core.accesses
                            .iter()
                            .filter(off_stack)
                            .map(|access| (instruction.address, *access)),
                    );
                }
            }
        }
        if block.tail_calls.is_empty() || block.flow() != Some(Flow::Next) {
            before
        } else {
            values
        }
    }

    fn add_calls(&mut self, id: BlockId, values: &Values, code: &mut Code) {
        let graph = self.graph.clone();
        let block = graph.block(id);
        let Some(last) = block.instructions.last() else { return };
        let stack_bytes = stack_bytes(values);
        let call = |target, is_indirect, is_tail| Call {
            at: last.address,
            target,
            is_indirect,
            is_tail,
            stack_bytes,
        };
        let is_computed = matches!(last.flow(), Flow::IndirectJump { .. });
        self.calls
            .extend(block.tail_calls.iter().map(|&target| call(Some(target), is_computed, true)));
        match last.operation {
            Operation::Call { .. } if graph.is_far_jump(id) || !block.tail_calls.is_empty() => {}
            Operation::Call { target } => self.calls.push(call(Some(target), false, false)),
            Operation::Branch { .. } if stack_bytes == Some(0) => self.bare_branches.push(*last),
            Operation::CallExchange { m } => {
                let mut targets = jumps::targets(code, path_back(&graph, id));
                if targets.is_empty() {
                    targets.extend(pointed_code(values[m.index()], code));
                }
                self.calls.extend(targets.iter().map(|&target| call(Some(target), true, false)));
                self.calls.extend(targets.is_empty().then_some(call(None, true, false)));
            }
            Operation::BranchExchange { m } if block.is_open() => {
                self.calls.push(call(pointed_code(values[m.index()], code), true, true));
            }
            _ if block.is_open() => self.calls.push(call(None, true, true)),
            _ => {}
        }
    }
}

fn pointed_code(pointer: Option<u32>, code: &Code) -> Option<Address> {
    let target = Address::of_code(pointer.filter(|pointer| pointer & 1 == 1)?);
    code.read(target, Size::Half).and(Some(target))
}

fn stack_bytes(values: &Values) -> Option<u32> {
    STACK_TOP.checked_sub(values[Register::SP.index()]?).filter(|&bytes| bytes <= LARGEST_FRAME)
}

/// The instructions of one short path to the end of a block, backwards.
fn path_back(graph: &Graph, end: BlockId) -> impl Iterator<Item = Instruction> {
    const MOST_BLOCKS: usize = 4;
    const FURTHEST_PREDECESSOR: u32 = 64;
    let predecessor = |&block: &BlockId| {
        let near = (block.0.saturating_sub(FURTHEST_PREDECESSOR)..block.0).rev().map(BlockId);
        near.into_iter().find(|&earlier| graph.block(earlier).successors.contains(&block))
    };
    let blocks = std::iter::successors(Some(end), predecessor).take(MOST_BLOCKS);
    blocks.flat_map(|block| graph.block(block).instructions.iter().rev().copied())
}

/// The registers that hold one value on every path to each block.
fn values_at_blocks(graph: &Graph, code: &Code) -> Vec<Option<Values>> {
    let mut core = Partial::new(|address, size| code.read(address, size));
    let mut at_start = vec![None::<Values>; graph.blocks().len()];
    let mut is_stale = vec![false; at_start.len()];
    at_start[graph.entry().index()].insert(Values::default())[Register::SP.index()] =
        Some(STACK_TOP);
    is_stale[graph.entry().index()] = true;
    let (in_order, first_stack) = (flatten(graph.order()), first_stack(graph, code));
    while is_stale.contains(&true) {
        for &id in &in_order {
            let (true, Some(values)) =
                (std::mem::take(&mut is_stale[id.index()]), at_start[id.index()])
            else {
                continue;
            };
            let block = graph.block(id);
            let values = block
                .instructions
                .iter()
                .fold(values, |values, next| step(&mut core, next, values, first_stack));
            for next in block.successors.iter().map(|next| next.index()) {
                let joined = Some(at_start[next].map_or(values, |known| join(known, values)));
                is_stale[next] |= std::mem::replace(&mut at_start[next], joined) != joined;
            }
        }
    }
    at_start
}

/// The stack pointer that the reset handler starts with, and often sets again. Other functions have none.
fn first_stack(graph: &Graph, code: &Code) -> Option<u32> {
    let table = code.image.vector_table()?;
    (graph.block(graph.entry()).start == table.reset).then_some(table.stack.0)
}

fn join(a: Values, b: Values) -> Values {
    std::array::from_fn(|index| a[index].filter(|_| a[index] == b[index]))
}

/// The values after an instruction, on the paths that stay in the function.
fn step<M: Fn(Address, Size) -> Option<u32>>(
    core: &mut Partial<M>,
    instruction: &Instruction,
    before: Values,
    first_stack: Option<u32>,
) -> Values {
    core.accesses.clear();
    core.registers.general = before;
    core.registers.flags = Default::default();
    let unknown = match instruction.flow() {
        Flow::Call { .. } | Flow::IndirectCall { .. } => SCRATCH,
        Flow::Branch { .. } | Flow::Return { .. } => return before,
        _ if matches!(instruction.operation, Operation::SupervisorCall(_)) => SCRATCH,
        _ => match core.step(&Instruction { condition: Condition::Always, ..*instruction }) {
            Ok(_) => Default::default(),
            Err(_) => instruction.writes(),
        },
    };
    let mut after = core.registers.general;
    unknown.iter().for_each(|register| after[register.index()] = None);
    if first_stack.is_some() && after[Register::SP.index()] == first_stack {
        after[Register::SP.index()] = Some(STACK_TOP);
    }
    if instruction.condition == Condition::Always { after } else { join(before, after) }
}
