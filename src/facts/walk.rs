//! Takes a state through one function, in an order where all the paths to a block arrive before it
//! runs. A loop is unrolled while constants decide it, and then widened.

use super::memo::Widening;
use super::piece::Value;
use super::program::{Halt, Program, Returns, forget_results};
use super::routine::Routine;
use super::state::{Activation, State};
use super::step::{Outcome, entries_used, step};
use super::threads::Role;
use super::view::absorb;
use crate::flow::{Block, BlockId, Element, Graph, flatten};
use crate::image::Address;
use crate::isa::{Flow, Instruction, Jump, Mode, Operation, Register, RegisterSet};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How far a loop is unrolled, in iterations and in instructions: in start-up, and elsewhere.
const UNROLLING: [(u32, u64); 2] = [(64, 50_000), (8, 400)];
/// The same for one that only constants decide, and that stores to memory in each iteration.
const FILLING: [u32; 2] = [1 << 20, 64];
/// It passes through fewer blocks than this in an iteration, and stores nothing in no more than so
/// many in a row, as a decompressor may.
const MOST_FILLING_BLOCKS: usize = 32;
const MOST_IDLE: u32 = 3;
/// It takes no more than so many instructions, and so many more for each store.
const FILLING_WORK: (u64, u64) = (15_000, 16);
/// A loop's head is joined this often before it is widened.
const JOINS: u32 = 2;
/// So many states are kept apart at one block.
pub const MOST_APART: usize = 8;

pub struct Walk<'a, P> {
    pub program: &'a mut P,
    pub routine: &'a Routine,
    pub by: Activation,
    /// r4 to r11 as the function found them.
    pub kept: [Value; 15],
    pending: Vec<SmallVec<[Box<State>; 1]>>,
    /// The blocks that have run since the innermost loop's iteration began, each with where it led.
    pub taken: Vec<(BlockId, Option<BlockId>)>,
    edges: Vec<(Address, Address)>,
    /// What each loop inside one that is being widened has come to, and in how many steps.
    invariants: FxHashMap<BlockId, (Box<State>, u32)>,
    /// The registers that `longjmp` brings back, by where it lands.
    pub saved: FxHashMap<Address, [Value; 15]>,
    pub returns: Returns,
}

impl<'a, P: Program> Walk<'a, P> {
    pub fn run(
        program: &'a mut P,
        routine: &'a Routine,
        by: Activation,
        state: Box<State>,
    ) -> Result<Returns, Halt> {
        let (kept, pending) =
            (state.general(), routine.graph.blocks().iter().map(|_| SmallVec::new()).collect());
        let (taken, edges, invariants, saved, returns) = Default::default();
        let mut walk =
            Self { program, routine, by, kept, pending, taken, edges, invariants, saved, returns };
        walk.pending[routine.graph.entry().index()].push(state);
        walk.elements(routine.graph.order())?;
        Ok(walk.returns)
    }

    fn elements(&mut self, elements: &[Element]) -> Result<(), Halt> {
        for element in elements {
            match *element {
                Element::Block(block) => {
                    for state in std::mem::take(&mut self.pending[block.index()]) {
                        self.block(block, state)?;
                    }
                }
                Element::Loop { head, ref body } => {
                    let outer = self.by;
                    let result = self.repeat(head, body);
                    self.by = outer;
                    result?;
                }
            }
        }
        Ok(())
    }

    fn merged(&mut self, block: BlockId) -> Option<Box<State>> {
        let values = self.program.world().values();
        std::mem::take(&mut self.pending[block.index()]).into_iter().reduce(|mut all, one| {
            all.absorb(&one, values, None);
            all
        })
    }

    fn repeat(&mut self, head: BlockId, body: &[Element]) -> Result<(), Halt> {
        let graph = &self.routine.graph;
        let blocks = [vec![head], flatten(body)].concat();
        if blocks.iter().all(|block| self.pending[block.index()].is_empty()) {
            return Ok(());
        } else if self.pending[head.index()].is_empty() {
            self.elements(body)?;
        }
        let ranks = graph.rank(head)..graph.rank(head) + blocks.len() as u32;
        let is_inside = |block: BlockId| ranks.contains(&graph.rank(block));
        let may_leave = |block: BlockId| {
            let block = graph.block(block);
            !block.successors.iter().all(|&next| is_inside(next))
                || matches!(block.flow(), Some(Flow::Return { .. }))
        };
        let is_endless = !blocks.iter().any(|&block| may_leave(block));
        let (kind, began) = (usize::from(!self.by.is_inlined()), self.program.world().work);
        let is_main = is_endless && self.by.is_inlined() && !self.by.is_steady();
        // A loop that clears memory seems endless if its way out ends in a call that never returns,
        // with the loop's own store laid out after that.
        let may_clear = is_main && is_clearing(graph, head);
        let (mut unrolls, mut previous) = ((!is_endless || may_clear) && !self.by.is_coarse, None);
        let mut is_entered = !is_main;
        let (outer, mut is_first) = (self.by.widening, true);
        let known = self.invariants.remove(&head).filter(|_| outer > 0);
        unrolls &= known.is_none();
        let (mut invariant, mut widened) =
            known.map_or((None, 0), |(state, steps)| (Some(state), steps));
        let (mut idle, unfilled) = (0, self.program.world().writes);
        for iteration in 1.. {
            let Some(mut state) = self.merged(head) else { break };
            // What is dead need not be found to stop growing.
            for register in
                (0..13).map(Register::new).filter(|&one| !graph.live_in(head).contains(one))
            {
                state.set(register, Value::ANY);
            }
            // A loop that counts nothing is not decided by constants, whatever its tests say.
            unrolls &= previous.as_ref().is_none_or(|before: &State| {
                state.has_counted(before, self.program.world().values())
            });
            previous = unrolls.then(|| (*state).clone());
            if !unrolls {
                if !std::mem::replace(&mut is_entered, true) {
                    self.enter_loop(graph.block(head).start, &state);
                }
                if is_main {
                    self.by.thread =
                        self.program.world().threads.of(Role::Loop(graph.block(head).start));
                    state.started.insert(self.by.thread);
                }
                (self.by.widening, widened) = (outer + 1, widened + 1);
                let how = match self.by.is_coarse {
                    true if self.program.world().values().is_hurried => {
                        (widened > 1).then(|| Widening::after(6 * widened - 6))
                    }
                    true => (widened > 1).then(|| Widening::after(3 * widened - 3)),
                    false => (widened > JOINS + 1).then(|| Widening::after(widened - JOINS - 2)),
                };
                let must_run = std::mem::take(&mut is_first);
                if let Some(known) = &mut invariant {
                    if !known.absorb(&state, self.program.world().values(), how) && !must_run {
                        break;
                    }
                    state.clone_from(known);
                }
                invariant.get_or_insert_with(|| state.clone());
            }
            let (mark, stores) = (self.taken.len(), self.program.world().writes);
            self.block(head, state)?;
            self.elements(body)?;
            let taken = &self.taken[mark..];
            let left = |from: BlockId| {
                taken.iter().any(|&(block, to)| block == from && !to.is_some_and(is_inside))
            };
            let exits = || taken.iter().map(|taken| taken.0).filter(|&block| may_leave(block));
            let world = self.program.world();
            idle = if world.writes > stores { 0 } else { idle + 1 };
            let is_filling = idle <= MOST_IDLE
                && world.writes > unfilled
                && world.work - began < FILLING_WORK.0 + FILLING_WORK.1 * (world.writes - unfilled)
                && iteration < FILLING[kind]
                && !exits().any(left);
            let (iterations, work) = UNROLLING[kind];
            let is_brief = iteration < iterations
                && world.work - began < if exits().any(left) { work / 16 } else { work };
            unrolls &= match may_clear {
                true => is_filling && taken.len() == 2,
                false => {
                    exits().any(|block| !left(block))
                        && (is_brief || is_filling && taken.len() < MOST_FILLING_BLOCKS)
                }
            };
            let mut index = 0;
            self.taken.retain(|&(_, to)| {
                index += 1;
                index <= mark || !to.is_some_and(is_inside)
            });
        }
        self.invariants
            .extend(invariant.filter(|_| outer > 0).map(|state| (head, (state, widened))));
        Ok(())
    }

    pub fn note_started(&mut self, state: &State) {
        if self.by.is_inlined() {
            self.program.world().started.extend(&state.started);
        }
    }

    fn enter_loop(&mut self, head: Address, state: &State) {
        let world = self.program.world();
        let thread = world.threads.of(Role::Loop(head));
        world.publish(thread, &state.memory);
        let entered = world.threads[thread].entered.get_or_insert_with(|| state.memory.clone());
        absorb(&mut entered.globals, &state.memory.globals, &mut world.domain.values, None);
    }

    fn block(&mut self, id: BlockId, mut state: Box<State>) -> Result<(), Halt> {
        let block = self.routine.graph.block(id);
        let world = self.program.world();
        if world.visited.insert(block.start) {
            let sets_mode = |one: &&Instruction| Mode::ALL.iter().any(|&it| one.sets_mode(it));
            let setters = block.instructions.iter().filter(sets_mode);
            world.mode_setters.extend(setters.map(|&one| (block.start, one)));
            world.sets_process_stack |=
                block.instructions.iter().any(Instruction::sets_process_stack);
        }
        if !world.is_probe(self.by.thread) {
            world.run.insert(block.start);
        }
        self.note_started(&state);
        self.program.world().grow_blob();
        let function = self.routine.graph.block(self.routine.graph.entry()).start;
        if self.program.should_stop() {
            return Err(Halt::Stopped);
        } else if self.routine.is_noted[id.index()]
            && self.program.world().heap.entered(function, block.start).is_some()
        {
            // A jump to an allocator is a call like any other.
            let returns = self.program.call(&self.by, (function, block.start), state)?;
            return returns.to_caller.into_iter().try_for_each(|state| self.leave(id, state));
        } else if self.routine.is_noted[id.index()] {
            self.program.world().arrive(
                block.start,
                self.routine.asked.contains(&id),
                &self.by,
                &state,
            );
        }
        let world = self.program.world();
        if self.routine.is_noted[id.index()]
            && let Some(registers) = world.formatters.read_only(block.start)
        {
            registers.iter().for_each(|&register| state.set(register, Value::ANY));
        }
        if self.routine.asked.contains(&id) && self.program.ends_there() {
            return Ok(());
        } else if self.program.is_stubbed(block) || block.instructions.is_empty() {
            if block.instructions.is_empty() && !self.program.is_decodable(block.start) {
                return Err(Halt::Unsupported(block.start));
            }
            for store in self.program.stub_stores(block.start) {
                let (world, mut outcomes) = (self.program.world(), SmallVec::new());
                state.set(Register::new(12), Value::ANY);
                match entries_used(world, &state, &store) {
                    0 => step(world, &self.by, state, (&store, true), &mut outcomes),
                    registers => return Err(Halt::Uses(registers)),
                }
                let Some((after, _)) = outcomes.pop() else { return Ok(()) };
                state = after;
                outcomes
                    .iter()
                    .for_each(|(other, _)| _ = state.absorb(other, world.values(), None));
            }
            forget_results(&mut state);
            return self.leave(id, state);
        }
        let mut outcomes: SmallVec<[Outcome; 2]> = smallvec![(state, None)];
        let last_store = block
            .instructions
            .iter()
            .rposition(|one| matches!(one.operation, Operation::Store { .. }));
        // The ways through one IT block are kept apart for the next, which may test the same flags.
        let last_conditional = block.instructions.iter().rposition(|one| one.it.is_active());
        for (index, instruction) in block.instructions.iter().enumerate() {
            if outcomes.len() > if Some(index) < last_conditional { 2 } else { 1 }
                && !instruction.it.is_active()
            {
                let (values, (mut all, _)) =
                    (self.program.world().values(), outcomes.swap_remove(0));
                outcomes.drain(..).for_each(|(other, _)| _ = all.absorb(&other, values, None));
                outcomes.push((all, None));
            }
            if matches!(instruction.operation, Operation::SupervisorCall(number) if self.program.is_stubbed_call(number))
            {
                outcomes.iter_mut().for_each(|(state, _)| state.set(Register::new(0), Value::ANY));
                continue;
            }
            let world = self.program.world();
            for (state, _) in std::mem::take(&mut outcomes) {
                match entries_used(world, &state, instruction) {
                    0 => step(
                        world,
                        &self.by,
                        state,
                        (instruction, Some(index) < last_store),
                        &mut outcomes,
                    ),
                    registers => return Err(Halt::Uses(registers)),
                }
            }
        }
        let last = &block.instructions[block.instructions.len() - 1];
        for (state, jump) in outcomes {
            match jump {
                None => self.go(
                    id,
                    last.next(),
                    state,
                    self.program.is_label(last.next())
                        || matches!(last.operation, Operation::Breakpoint(_)),
                ),
                Some((target, Jump::Call)) if self.routine.graph.is_far_jump(id) => {
                    self.jump(id, target, state)?
                }
                Some((target, Jump::Call | Jump::CallExchange)) => self.call(id, target, state)?,
                Some((target, _)) => self.jump(id, target, state)?,
            }
        }
        if self.edges.is_empty() {
            Ok(())
        } else {
            Err(Halt::Edges(std::mem::take(&mut self.edges)))
        }
    }

    pub fn successor(&self, from: BlockId, to: Address) -> Option<BlockId> {
        let graph = &self.routine.graph;
        graph.block(from).successors.iter().copied().find(|&next| graph.block(next).start == to)
    }

    pub fn last_of(&self, block: BlockId) -> Address {
        let block = self.routine.graph.block(block);
        block.instructions.last().map_or(block.start, |last| last.address)
    }

    /// Goes on at `to`. If the graph has no such edge it gets one with `may_be_new`, and otherwise
    /// the compiler knew that control does not get there.
    pub fn go(&mut self, from: BlockId, to: Address, state: Box<State>, may_be_new: bool) {
        let Some(next) = self.successor(from, to) else {
            return self.edges.extend(may_be_new.then_some((self.last_of(from), to)));
        };
        self.taken.push((from, Some(next)));
        let graph = &self.routine.graph;
        let is_call = |block| {
            matches!(graph.block(block).flow(), Some(Flow::Call { .. } | Flow::IndirectCall { .. }))
        };
        // What a function returns is tested at once, so its ways out are kept apart until then.
        let is_tail = matches!(graph.block(next).flow(), Some(Flow::Return { .. }))
            || is_call(from) && !is_call(next);
        let waiting = &mut self.pending[next.index()];
        let is_apart = self.by.is_inlined() && is_tail && waiting.len() < MOST_APART;
        match (!is_apart && !waiting.is_empty()).then_some(0) {
            Some(index) => _ = waiting[index].absorb(&state, self.program.world().values(), None),
            None => waiting.push(state),
        }
    }
}

/// Whether a loop's head only tests whether to go to a block that stores, moves on and comes back.
fn is_clearing(graph: &Graph, head: BlockId) -> bool {
    let steps = |one: &Instruction| {
        matches!(one.operation, Operation::Store { .. } | Operation::StoreMultiple { .. })
            && one.writes() & RegisterSet::CORE != RegisterSet::EMPTY
    };
    let is_body = |block: &Block| {
        block.successors[..] == [head]
            && block.instructions.len() <= 2
            && block.instructions.iter().any(steps)
    };
    let test = graph.block(head);
    test.instructions.len() <= 3 && test.successors.iter().any(|&next| is_body(graph.block(next)))
}
