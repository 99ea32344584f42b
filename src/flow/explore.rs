//! Following control from a start address, and cutting what is found into blocks.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Block, BlockId, Code, jumps};
use crate::image::Address;
use crate::isa::{Flow, Instruction, ItState, Operand, Operation, Register};

/// Code past this many instructions is left as blocks that could not be decoded.
const MOST_INSTRUCTIONS: usize = 1 << 17;
/// ARMv6-M has no branch but `bl` that reaches past about this many bytes.
const NEAREST_FAR_JUMP: u32 = 2000;

/// What the caller knows about where a graph goes and stops.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub extra_edges: &'a [(Address, Address)],
    pub cuts: &'a [Address],
    pub is_other_function: &'a dyn Fn(Address) -> bool,
}

struct Node {
    instruction: Instruction,
    /// The instruction that this one was first reached from.
    parent: Option<Address>,
    ends_block: bool,
    targets: SmallVec<[Address; 2]>,
}

pub(super) struct Explorer<'a, 'image> {
    code: &'a mut Code<'image>,
    bounds: Bounds<'a>,
    nodes: FxHashMap<Address, Node>,
    leaders: FxHashSet<Address>,
    /// The words that instructions load as constants.
    literals: FxHashSet<Address>,
    /// Edges still to follow, each as where it goes and where it comes from.
    pending: Vec<(Address, Option<Address>)>,
    /// Calls whose return is followed last, when most of the literals are known.
    calls: Vec<Instruction>,
}

impl<'a, 'image> Explorer<'a, 'image> {
    pub fn new(code: &'a mut Code<'image>, bounds: Bounds<'a>) -> Self {
        let (nodes, leaders, literals) = Default::default();
        Self { code, bounds, nodes, leaders, literals, pending: Vec::new(), calls: Vec::new() }
    }

    pub fn blocks_from(mut self, start: Address) -> (Vec<Block>, FxHashMap<Address, BlockId>) {
        self.leaders.insert(start);
        self.pending.push((start, None));
        loop {
            if let Some((address, parent)) = self.pending.pop() {
                self.follow(address, parent);
            } else if let Some(call) = self.calls.pop() {
                if self.may_resume_at(call.next()) {
                    self.add_edge(call.address, call.next());
                }
            } else {
                return self.into_blocks();
            }
        }
    }

    /// Decodes straight on until control may leave.
    fn follow(&mut self, mut address: Address, mut parent: Option<Address>) {
        let mut it = parent.and_then(|parent| self.nodes.get(&parent)).map_or_else(
            ItState::default,
            |node| {
                let falls_through = node.instruction.next() == address;
                if falls_through { node.instruction.it_after() } else { ItState::default() }
            },
        );
        while !self.nodes.contains_key(&address)
            && self.nodes.len() < MOST_INSTRUCTIONS
            && let Some(instruction) = self.code.decode(address, it)
        {
            if let Some((literal, bytes)) = instruction.literal() {
                self.literals.extend((0..bytes).step_by(4).map(|offset| literal.plus(offset)));
            }
            let next = instruction.next();
            let extra_edges = self.bounds.extra_edges.iter().filter(move |edge| edge.0 == address);
            let ends_block = instruction.flow() != Flow::Next
                || extra_edges.clone().next().is_some()
                || self.bounds.cuts.contains(&next)
                || (self.bounds.is_other_function)(next);
            self.nodes.insert(
                address,
                Node { instruction, parent, ends_block, targets: SmallVec::new() },
            );
            if ends_block {
                extra_edges.for_each(|edge| self.add_edge(address, edge.1));
                return self.leave(instruction);
            }
            (parent, address, it) = (Some(address), next, instruction.it_after());
        }
        self.leaders.insert(address);
    }

    fn leave(&mut self, instruction: Instruction) {
        let from = instruction.address;
        let falls_through = match instruction.flow() {
            Flow::Next => true,
            Flow::Trap => false,
            Flow::Return { conditional } => conditional,
            Flow::Branch { target, conditional } => {
                self.add_edge(from, target);
                conditional
            }
            Flow::IndirectJump { conditional } => {
                self.add_table(instruction);
                conditional
            }
            Flow::IndirectCall { conditional } => {
                self.calls.push(instruction);
                conditional
            }
            Flow::Call { target, conditional: false } if self.is_far_jump(from, target) => {
                self.add_edge(from, target);
                false
            }
            Flow::Call { target, conditional } => {
                let is_switch =
                    jumps::reads_return_address(self.code, target) && self.add_table(instruction);
                if !is_switch && self.code.callee(target).returns {
                    self.calls.push(instruction);
                }
                conditional
            }
        };
        if falls_through {
            self.add_edge(from, instruction.next());
        }
    }

    /// Code that has not saved LR is the middle of a function, so a `bl` back into it is a loop.
    fn is_far_jump(&mut self, from: Address, target: Address) -> bool {
        let reads_link = |node: &Node| node.instruction.reads().contains(Register::LR);
        let loops = || self.nodes.contains_key(&target) && !self.nodes.values().any(reads_link);
        from.0.abs_diff(target.0) >= NEAREST_FAR_JUMP
            && (loops() || self.code.is_mid_function(from, target))
    }

    /// Adds the targets of a computed jump, and says whether any were found.
    fn add_table(&mut self, jump: Instruction) -> bool {
        let earlier = |node: &&Node| self.nodes.get(&node.parent?);
        let path = std::iter::successors(self.nodes.get(&jump.address), earlier);
        let targets = jumps::targets(self.code, path.map(|node| node.instruction));
        targets.iter().for_each(|&target| self.add_edge(jump.address, target));
        !targets.is_empty()
    }

    /// A compiler that knows a call not to return puts data or the next function after it.
    fn may_resume_at(&mut self, address: Address) -> bool {
        let is_foreign = |explorer: &Self, address| {
            explorer.literals.contains(&address)
                || explorer.code.is_named_function(address)
                || (explorer.bounds.is_other_function)(address)
        };
        let next = self.code.decode(address, ItState::default());
        !is_foreign(self, address)
            && !next.is_some_and(|next| is_padding(&next) && is_foreign(self, next.next()))
    }

    fn add_edge(&mut self, from: Address, to: Address) {
        let Some(node) = self.nodes.get_mut(&from).filter(|node| !node.targets.contains(&to))
        else {
            return;
        };
        node.targets.push(to);
        if !(self.bounds.is_other_function)(to) && self.leaders.insert(to) {
            self.pending.push((to, Some(from)));
        }
    }

    fn into_blocks(self) -> (Vec<Block>, FxHashMap<Address, BlockId>) {
        let mut leaders: Vec<_> = self.leaders.iter().copied().collect();
        leaders.sort_unstable();
        let ids: FxHashMap<_, _> = leaders.iter().copied().zip((0..).map(BlockId)).collect();
        let block = |start: Address| {
            let (instructions, successors, tail_calls) = Default::default();
            let mut block = Block { start, instructions, successors, tail_calls };
            let mut address = start;
            while let Some(node) = self.nodes.get(&address) {
                block.instructions.push(node.instruction);
                address = node.instruction.next();
                if node.ends_block {
                    for target in &node.targets {
                        match ids.get(target) {
                            Some(&id) => block.successors.push(id),
                            None => block.tail_calls.push(*target),
                        }
                    }
                    break;
                }
                if let Some(&id) = ids.get(&address) {
                    block.successors.push(id);
                    break;
                }
            }
            block
        };
        (leaders.into_iter().map(block).collect(), ids)
    }
}

/// `nop`, or a move of a register to itself, which assemblers align with.
pub(super) fn is_padding(instruction: &Instruction) -> bool {
    match instruction.operation {
        Operation::Move { d, operand, .. } => operand == Operand::Register(d),
        operation => operation == Operation::Nop,
    }
}
