//! Reads functions along all their branches, and callees once for each set of pointers passed.
//!
//! No condition is decided, so code that cannot run is read too: that errs on the side of freeing.

use super::frame::{Frame, Slots};
use super::guess::{FRAME, Guess, Pointees, Values, is_in_frame};
use super::origin::Origin;
use super::step::Stepper;
use super::{Footprint, Pointers, Roots};
use crate::flow::{Block, BlockId, Code, Graph};
use crate::image::Address;
use crate::isa::{Flow, Register, RegisterSet};
use crate::scenario::program::Program;
use crate::scenario::{Options, Shape};
use crate::value::Domain;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Instructions in one reading of the whole program, with a share for the words looked at.
const MOST_STEPS: usize = 3_000_000;
/// After this many sets of arguments, a function is only read again for new pointers to RAM.
const MANY_CONTEXTS: usize = 16;
const MOST_CONTEXTS: usize = 256;
const DEEPEST_CALL: usize = 48;
const DEEPEST_RETURN: usize = 32;
/// Words of arguments on the stack that are passed on.
const STACK_ARGUMENTS: u32 = 4;
/// After this many visits a block widens as a loop's head does, so that every reading ends.
const PATIENCE: u32 = 24;
const LONGEST_VIRTUAL_TABLE: u32 = 128;
const SP: usize = Register::SP.index();
const LR: usize = Register::LR.index();
/// What a call may change.
const SCRATCH: [usize; 5] = [0, 1, 2, 3, 12];

/// How a function leaves, if it does: its frame, and where it jumps to.
type Exit = Option<(Frame, Guess)>;

/// What a call does for its caller.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// The scratch registers after it.
    after: [Guess; 5],
    followed_arguments: u8,
}

pub struct Walk<'a, 'code> {
    program: &'a Program<'a>,
    code: &'a mut Code<'code>,
    options: &'a Options,
    stepper: Stepper<'a>,
    summaries: FxHashMap<(Address, Frame), Summary>,
    contexts: FxHashMap<Address, usize>,
    depth: usize,
    steps: usize,
}

impl<'a, 'code> Walk<'a, 'code> {
    pub fn new(
        program: &'a Program<'a>,
        code: &'a mut Code<'code>,
        pointers: &'a mut Pointers,
        options: &'a Options,
    ) -> Self {
        Self {
            program,
            code,
            options,
            stepper: Stepper::new(program, pointers),
            summaries: FxHashMap::default(),
            contexts: FxHashMap::default(),
            depth: 0,
            steps: 0,
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.steps >= MOST_STEPS
    }

    /// What was touched since this was last called.
    pub fn take_footprint(&mut self) -> Footprint {
        self.summaries.clear();
        self.contexts.clear();
        std::mem::take(&mut self.stepper.footprint)
    }

    /// Reads the code from `start` to its return, knowing nothing of its registers.
    pub fn function(&mut self, start: Address) {
        self.call(start, &Frame { general: [Guess::UNKNOWN; 16], slots: Slots::default() });
    }

    pub fn iteration(&mut self, entry: Address, shape: Shape) {
        let until = match shape {
            Shape::Handler { .. } => return self.function(entry),
            Shape::Until(until) => Some(until),
            Shape::Function { .. } => None,
        };
        let graph = Graph::explore(entry, self.code, &[], until.as_slice());
        // Numbers in registers may be others in another iteration.
        let mut frame = self.present(self.program);
        for register in &mut frame.general[..SP] {
            *register = self.pointer_only(*register);
        }
        self.graph(&graph, frame, until);
    }

    /// Reads on from the start, and from where start-up settled, through every caller. Returns the
    /// registers that differ when a loop comes back to the entry.
    pub fn onward(&mut self, roots: &Roots) -> Vec<(Register, Pointees)> {
        if let Some(settled) = &roots.settled {
            self.through_callers(settled.state.pc(), self.present(settled));
        }
        let Some(entry) = roots.entry else { return Vec::new() };
        let mut frame = self.present(self.program);
        if entry.is_call {
            for register in &mut frame.general[..4] {
                *register = self.pointer_only(*register);
            }
        }
        if !entry.is_reached {
            frame.general[LR] = Guess::UNKNOWN;
        }
        let first = frame.general;
        let Some(again) = self.through_callers(entry.address, frame) else { return Vec::new() };
        let changed = (0..SP).filter(|&index| again.general[index].values != first[index].values);
        let pointees = |index: usize| self.stepper.guesses.pointees(again.general[index]);
        changed.map(|index| (Register::new(index as u8), pointees(index))).collect()
    }

    fn present(&self, program: &Program) -> Frame {
        Frame {
            general: program.state.registers().general.map(Guess::exact),
            slots: Slots::default(),
        }
    }

    /// Returns what holds at `start` itself, on every arrival.
    fn through_callers(&mut self, mut start: Address, mut frame: Frame) -> Option<Frame> {
        let mut at_start = None;
        for _ in 0..DEEPEST_RETURN {
            let graph = self.code.function(start);
            let (arrivals, exit) = self.graph(&graph, frame, None);
            at_start.get_or_insert(arrivals);
            let Some((left, target)) = exit else { break };
            let targets = self.stepper.guesses.pointees(target).known;
            let Some(caller) = targets.iter().find(|to| self.program.is_code(to.address.0)) else {
                break;
            };
            (start, frame) = (Address::of_code(caller.address.0), left);
            frame.general[LR] = Guess::UNKNOWN;
        }
        at_start
    }

    fn pointer_only(&mut self, guess: Guess) -> Guess {
        let mut pointees = self.stepper.guesses.pointees(guess);
        if pointees.known.is_empty() {
            return Guess::UNKNOWN;
        }
        pointees.known.retain(|pointee| !is_in_frame(pointee.address.0));
        match (guess.values, pointees.known.is_empty()) {
            (_, true) => Guess::CALLERS,
            (Values::Exact(value), _) => Guess::exact(value),
            _ => self.stepper.guesses.among(pointees),
        }
    }

    /// Runs a graph until nothing changes. Returns the frame at its start, and how it leaves.
    fn graph(&mut self, graph: &Graph, first: Frame, until: Option<Address>) -> (Frame, Exit) {
        let mut frames: Vec<Option<Frame>> = vec![None; graph.blocks().len()];
        let mut visits = vec![0; frames.len()];
        frames[graph.entry().index()] = Some(first.clone());
        let mut work = BTreeSet::from([(graph.rank(graph.entry()), graph.entry())]);
        let mut exit = None;
        while let Some((rank, id)) = work.pop_first() {
            let (block, Some(frame)) = (graph.block(id), frames[id.index()].clone()) else {
                continue;
            };
            if self.spend(block.instructions.len()) {
                break;
            }
            visits[id.index()] += 1;
            let frame = self.block(block, frame, &mut exit);
            let goes_on = |next: &&BlockId| Some(graph.block(**next).start) != until;
            for &next in block.successors.iter().filter(goes_on) {
                let widen = graph.rank(next) <= rank || visits[next.index()] > PATIENCE;
                let changed = match &mut frames[next.index()] {
                    Some(known) => known.absorb(&frame, &mut self.stepper.guesses, widen),
                    unseen => unseen.replace(frame.clone()).is_none(),
                };
                if changed {
                    work.insert((graph.rank(next), next));
                }
            }
        }
        (frames.swap_remove(graph.entry().index()).unwrap_or(first), exit)
    }

    /// Counts steps, and says whether there are none left.
    fn spend(&mut self, instructions: usize) -> bool {
        let before = self.steps;
        self.steps += instructions + 1 + std::mem::take(&mut self.stepper.words_seen) / 8;
        if before >> 14 != self.steps >> 14 && self.options.is_spent() {
            self.steps = MOST_STEPS;
        }
        self.is_cut_short()
    }

    /// The frame that a block hands to its successors.
    fn block(&mut self, block: &Block, before: Frame, exit: &mut Exit) -> Frame {
        let leaves = matches!(block.flow(), Some(Flow::Return { .. })) || block.is_open();
        let (body, last) = block.instructions.split_at(block.instructions.len().saturating_sub(1));
        let (staying, mut frame) = match leaves {
            true => {
                let staying = self.stepper.run(before, body);
                (Some(staying.clone()), self.stepper.run(staying, last))
            }
            false => (None, self.stepper.run(before, &block.instructions)),
        };
        let mut target = self.stepper.target;
        match block.flow() {
            Some(Flow::Call { .. } | Flow::IndirectCall { .. }) => {
                self.call_all(target, &mut frame)
            }
            Some(Flow::IndirectJump { .. }) if leaves => {
                self.call_all(target, &mut frame);
                target = frame.general[LR];
            }
            _ => {}
        }
        let Some(staying) = staying else { return frame };
        match exit {
            Some((known, to)) => {
                known.absorb(&frame, &mut self.stepper.guesses, false);
                *to = self.stepper.guesses.join(*to, target, false);
            }
            None => *exit = Some((frame, target)),
        }
        staying
    }

    fn call_all(&mut self, target: Guess, frame: &mut Frame) {
        let mut callees: Vec<u32> = match self.stepper.known(target) {
            Some(only) => vec![only],
            None => self.stepper.follow(target).known.iter().map(|to| to.address.0).collect(),
        };
        callees.retain(|&callee| self.program.is_code(callee));
        let is_virtual = callees.len() > 1;
        let mut results = Vec::new();
        for callee in callees {
            let narrowed = is_virtual.then(|| self.with_receivers(callee, frame)).flatten();
            results.push(self.call(Address::of_code(callee), narrowed.as_ref().unwrap_or(frame)));
        }
        let passed: [Origin; 4] = std::array::from_fn(|index| frame.general[index].origin);
        let followed = results.iter().fold(0, |all, result| all | result.followed_arguments);
        for index in (0..passed.len()).filter(|index| followed >> index & 1 == 1) {
            self.stepper.follow_origin(passed[index]);
        }
        // A callee that is handed a slot's address may change any slot.
        let guesses = &mut self.stepper.guesses;
        let points_here = |guess: &Guess| {
            guesses.pointees(*guess).known.iter().any(|pointee| is_in_frame(pointee.address.0))
        };
        if frame.general[..4].iter().any(points_here) {
            frame.slots.retain(|slot| !guesses.pointees(slot).known.is_empty());
        }
        for (index, register) in SCRATCH.into_iter().enumerate() {
            let before = frame.general[register];
            let after = results.iter().map(|result| {
                let left = result.after[index];
                let origin = match left.origin {
                    Origin::Argument(argument) => passed[usize::from(argument)],
                    origin => origin,
                };
                Guess { origin, ..if left.values == Values::Callers { before } else { left } }
            });
            let joined = after.reduce(|a, b| guesses.join(a, b, false));
            frame.general[register] = joined.unwrap_or_default();
        }
    }

    /// The frame with only those objects in r0 whose virtual table has `method`, if any has.
    fn with_receivers(&mut self, method: u32, frame: &Frame) -> Option<Frame> {
        let program = self.program;
        let has_method = |object: Address| {
            let table = Address(program.word(object).unwrap_or(0));
            let entries =
                (0..LONGEST_VIRTUAL_TABLE).map_while(|index| program.word(table.plus(4 * index)));
            entries.take_while(|&entry| program.is_code(entry)).any(|entry| entry == method)
        };
        let mut receivers = self.stepper.guesses.pointees(frame.general[0]);
        receivers.known.retain(|one| one.indexed || has_method(one.address));
        let mut frame = (!receivers.known.is_empty()).then(|| frame.clone())?;
        frame.general[0] = self.stepper.guesses.among(receivers);
        Some(frame)
    }

    fn call(&mut self, callee: Address, caller: &Frame) -> Summary {
        let unknown = Summary::default();
        if self.depth >= DEEPEST_CALL || self.program.is_stubbed(callee) {
            return unknown;
        }
        let graph = self.code.function(callee);
        let read = graph.live_in_given(graph.entry(), RegisterSet::EMPTY);
        let key = (callee, self.arguments(callee, read, caller));
        if let Some(&known) = self.summaries.get(&key) {
            return known;
        }
        *self.contexts.entry(callee).or_default() += 1;
        self.stepper.footprint.functions.insert(callee);
        // A recursive call finds this entry.
        self.summaries.insert(key.clone(), unknown);
        self.depth += 1;
        let callers = std::mem::take(&mut self.stepper.followed_arguments);
        let (_, exit) = self.graph(&graph, key.1.clone(), None);
        let followed_arguments = std::mem::replace(&mut self.stepper.followed_arguments, callers);
        self.depth -= 1;
        let after = exit.map(|(frame, _)| SCRATCH.map(|index| frame.general[index]));
        let summary = Summary { after: after.unwrap_or_default(), followed_arguments };
        self.summaries.insert(key, summary);
        summary
    }

    /// A callee's first frame: the pointers that it reads, and nothing else.
    fn arguments(&mut self, callee: Address, read: RegisterSet, caller: &Frame) -> Frame {
        let contexts = self.contexts.get(&callee).copied().unwrap_or(0);
        let pass = |walk: &mut Self, guess: Guess| {
            let pointees = walk.stepper.guesses.pointees(guess).known;
            let in_ram =
                pointees.iter().any(|p| walk.program.kind(p.address) == crate::machine::Kind::Ram);
            let is_code = pointees.iter().any(|p| walk.program.is_code(p.address.0));
            let matters =
                contexts < MANY_CONTEXTS || contexts < MOST_CONTEXTS && (in_ram || is_code);
            if matters && !pointees.is_empty() { walk.pointer_only(guess) } else { Guess::CALLERS }
        };
        let mut frame = Frame { general: [Guess::CALLERS; 16], slots: Slots::default() };
        for index in (0..4).filter(|&index| read.contains(Register::new(index as u8))) {
            frame.general[index] = pass(self, caller.general[index]);
        }
        for (index, argument) in (0..4).zip(&mut frame.general) {
            argument.origin = Origin::Argument(index);
        }
        frame.general[SP] = Guess::exact(FRAME);
        let stack = self.stepper.known(caller.general[SP]);
        let takes_more = self.program.image.parameters(callee).is_some_and(|parameters| {
            parameters.iter().map(|parameter| parameter.slots.len()).sum::<usize>() > 4
        });
        for offset in (0..STACK_ARGUMENTS).map(|word| 4 * word).filter(|_| takes_more) {
            if let Some(slot) = stack.and_then(|sp| caller.slots.get(sp.wrapping_add(offset))) {
                frame.slots.insert(FRAME + offset, pass(self, slot));
            }
        }
        frame
    }
}
