//! The machine as one bundle of paths leaves it, and how such states fork.

use super::Unfolder;
use super::memory::{Cell, Key, Memory};
use super::passed::Passed;
use super::scan::LookUp;
use crate::image::Address;
use crate::isa::{Register, Registers, Size};
use crate::search::dag::{Cause, Edge, Exit, Label, NodeId, Note, Step};
use crate::search::guard::Guard;
use crate::value::{Domain, Facts, Range, Term, Terms, Tracker, Value};
use smallvec::SmallVec;
use std::rc::Rc;

/// How far below the stack pointer stale frames are looked for.
const DEAD_STACK: u32 = 2048;
const LARGEST_STACK: u32 = 1 << 16;
const OUTER_FRAMES: u32 = 256;
const LONG_EDGE: usize = 256;

/// The edge that a state is on: it gets its end at the next fork or merge.
#[derive(Clone)]
pub struct Trail {
    pub from: NodeId,
    pub condition: Term,
    /// For [`Edge::implied`], where that is more than the condition.
    pub implied: Option<Term>,
    pub label: Label,
    pub steps: Vec<Step>,
    pub iteration: Option<u32>,
}

impl Trail {
    pub fn new(from: NodeId, iteration: Option<u32>) -> Self {
        let (condition, label) = (Term::TRUE, Label::Other);
        Self { from, condition, implied: None, label, steps: Vec::new(), iteration }
    }
}

/// Registers that a call under way has pushed: the first byte, and the word that holds LR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Saved {
    pub first: u32,
    pub link: u32,
}

#[derive(Clone)]
pub struct State {
    pub pc: Address,
    pub registers: Registers<Value, Value>,
    pub memory: Memory,
    /// First and last words of the stretches where an absent word is unknown and not initial.
    pub smashed: Rc<Vec<(Key, Key)>>,
    pub saved: SmallVec<[Saved; 8]>,
    pub facts: Facts,
    pub passed: Passed,
    /// The latest load from one of several addresses.
    pub looked_up: Option<Rc<LookUp>>,
    pub guard: Guard,
    pub trail: Trail,
    /// Holds if the path has done anything that a wait would not, since a trial began.
    pub busy: Term,
    /// The work count at which all the state's paths had last done such a thing.
    pub surely_busy: u64,
}

impl State {
    pub fn stack_pointer(&self) -> Option<u32> {
        self.registers.general[Register::SP.index()].range.single()
    }

    pub fn tracker<'t>(&'t self, terms: &'t mut Terms) -> Tracker<'t> {
        Tracker { terms, facts: &self.facts }
    }

    /// Narrows the state to where `condition` is `truth`. Returns whether anything is left.
    pub fn narrow(&mut self, terms: &mut Terms, condition: Value, truth: bool) -> bool {
        let mut live = values_of(&mut self.registers);
        live.retain(|value| value.range.single().is_none());
        let is_possible = self.facts.assume(terms, condition, truth, &mut live);
        drop(live);
        is_possible && self.narrow_address(terms)
    }
}

/// Every value in the registers, the general ones first and in order.
pub fn values_of(registers: &mut Registers<Value, Value>) -> SmallVec<[&mut Value; 64]> {
    let Registers {
        general,
        flags,
        greater_equal,
        other_stack,
        primask,
        faultmask,
        basepri,
        control,
        exception: _,
        exclusive,
        single,
        fpscr,
    } = registers;
    let flags = [
        &mut flags.negative,
        &mut flags.zero,
        &mut flags.carry,
        &mut flags.overflow,
        &mut flags.saturated,
    ];
    let others = [
        exclusive,
        greater_equal,
        other_stack,
        primask,
        faultmask,
        basepri,
        control,
        &mut fpscr.control,
        &mut fpscr.exceptions,
    ];
    general
        .iter_mut()
        .chain(flags)
        .chain(&mut fpscr.comparison)
        .chain(others)
        .chain(single)
        .collect()
}

/// The indices in [`values_of`] that hold truth values.
pub const BITS: std::ops::Range<usize> = 16..26;

impl Unfolder<'_> {
    pub(super) fn constant(&mut self, value: u32) -> Value {
        Value { term: self.terms.word(value), range: Range::exactly(value) }
    }

    pub(super) fn fresh(&mut self, range: Range) -> Value {
        self.is_concrete &= self.trials > 0 || range.single().is_some();
        let term = self.terms.variable(range);
        self.terms.value(term)
    }

    /// A fresh value for the register at this index of [`values_of`].
    pub(super) fn fresh_register(&mut self, index: usize, range: Range) -> Value {
        let word = self.fresh(range);
        if BITS.contains(&index) { self.as_bit(word) } else { word }
    }

    pub(super) fn note(&mut self, state: &mut State, note: Note) {
        state.trail.steps.push(self.dag.note(note));
    }

    /// Ends the state's edge at `to`, which must be the newest node, and starts it again from there.
    pub(super) fn close_at(&mut self, state: &mut State, to: NodeId) {
        let Trail { from, condition, implied, label, ref mut steps, iteration } = state.trail;
        let first = self.dag.steps.len() as u32;
        self.dag.steps.append(steps);
        self.dag.edges.push(Edge {
            from,
            to,
            condition,
            implied: implied.unwrap_or(condition),
            label,
            steps: first..self.dag.steps.len() as u32,
            iteration,
        });
        state.trail = Trail { steps: std::mem::take(steps), ..Trail::new(to, iteration) };
    }

    pub(super) fn close(&mut self, state: &mut State, ways: u8) -> NodeId {
        let node = self.dag.add_node(ways);
        self.close_at(state, node);
        node
    }

    /// Ends a long edge, for the state is about to be copied with it.
    pub(super) fn shorten(&mut self, state: &mut State) {
        if state.trail.steps.len() > LONG_EDGE {
            self.close(state, 1);
        }
    }

    /// Goes on by one of several edges whose conditions cover every case and that differ only in time.
    pub(super) fn by_one_of(&mut self, state: &mut State, ways: Vec<(Term, Vec<Step>)>) -> NodeId {
        let from = self.close(state, ways.len().try_into().unwrap_or(1));
        let to = self.dag.add_node(1);
        for (condition, steps) in ways {
            let plain = Trail::new(from, state.trail.iteration);
            state.trail = Trail { condition, label: Label::Timing, steps, ..plain };
            self.close_at(state, to);
        }
        to
    }

    /// The states where `condition` holds and where it does not, as far as each is possible.
    pub(super) fn fork(
        &mut self,
        mut state: Box<State>,
        condition: Value,
        label: Label,
    ) -> [Option<Box<State>>; 2] {
        match condition.range.single() {
            Some(0) => return [None, Some(state)],
            Some(_) => return [Some(state), None],
            None => {}
        }
        let steps = std::mem::take(&mut state.trail.steps);
        let mut other = state.clone();
        let holds = state.narrow(&mut self.terms, condition, true);
        let fails = other.narrow(&mut self.terms, condition, false);
        if !(holds && fails) {
            let mut only = if holds { state } else { other };
            only.trail.steps = steps;
            return if holds { [Some(only), None] } else { [None, fails.then_some(only)] };
        }
        state.trail.steps = steps;
        self.forks_left = self.forks_left.saturating_sub(1);
        self.close(&mut state, 2);
        let conditions = [condition.term, self.terms.negate(condition.term)];
        let guards = self.guards.fork(state.guard, conditions);
        other.trail.from = state.trail.from;
        let mut sides = [state, other];
        for (index, side) in sides.iter_mut().enumerate() {
            side.trail.implied = side.passed.extend(&mut self.terms, conditions[index]);
            (side.guard, side.trail.condition, side.trail.label) =
                (guards[index], conditions[index], label);
        }
        sides.map(Some)
    }

    /// Leaves out the executions on which `condition` fails. Returns whether any are left.
    pub(super) fn assume(&mut self, state: &mut State, condition: Value) -> bool {
        if let Some(truth) = condition.range.single() {
            return truth != 0;
        }
        self.close(state, 1);
        state.trail.condition = condition.term;
        state.guard = self.guards.assume(state.guard, condition.term);
        state.narrow(&mut self.terms, condition, true)
    }

    /// Ends the state's paths short of the end.
    pub(super) fn exit(
        &mut self,
        mut state: Box<State>,
        cause: Cause,
        at: Address,
        subject: Option<Term>,
    ) {
        let node = self.close(&mut state, 1);
        self.record_exit(node, state.guard, cause, at, subject);
    }

    pub(super) fn record_exit(
        &mut self,
        node: NodeId,
        guard: Guard,
        cause: Cause,
        at: Address,
        subject: Option<Term>,
    ) {
        self.dag.exits.push(Exit { subject, ..self.exit_here(node, guard, cause, at) });
    }

    pub(super) fn exit_here(&self, node: NodeId, guard: Guard, cause: Cause, at: Address) -> Exit {
        let calls = self.frames.iter().filter_map(|frame| frame.called_from).collect();
        let frames = self.frames.iter().map(|frame| (frame.guard, frame.horizon)).collect();
        Exit { cause, at, calls, node, guard, frames, subject: None }
    }

    /// Whether a word is in a frame that has been left. It is forgotten, never assumed.
    pub(super) fn is_dead(&self, state: &State, key: Key) -> bool {
        let (Some(Address(address)), Some(top)) = (key.address(), state.stack_pointer()) else {
            return false;
        };
        address < top && address >= top.saturating_sub(DEAD_STACK).max(self.findings.lowest_stack)
    }

    /// Whether an address is in a frame, as far as can be told.
    pub(super) fn is_on_stack(&self, state: &State, Address(address): Address) -> bool {
        let top = state.stack_pointer().unwrap_or(u32::MAX);
        let first_top = self.scenario.start.registers().general[Register::SP.index()];
        // Frames of callers that were under way at the start lie just above.
        let reach = if top.abs_diff(first_top) < LARGEST_STACK { first_top.max(top) } else { top };
        (top.saturating_sub(64)..reach.saturating_add(OUTER_FRAMES)).contains(&address)
            && (address < reach
                || self
                    .scenario
                    .image
                    .object_at(Address(address))
                    .is_none_or(|object| object.address.0 <= top))
    }

    /// A word as the state has it, which may be unknown.
    pub(super) fn peek(&mut self, state: &State, key: Key) -> Cell {
        match state.memory.get(key) {
            Some(cell) => cell.clone(),
            None if state.smashed.iter().any(|&(first, last)| (first..=last).contains(&key)) => {
                Cell::Unknown
            }
            None => self.initial(key),
        }
    }

    /// A word that is known at least by name, so that two reads of it agree.
    pub(super) fn cell(&mut self, state: &mut State, key: Key) -> Cell {
        let cell = self.peek(state, key);
        if cell != Cell::Unknown {
            return cell;
        }
        let named = Cell::Whole(self.fresh(Range::FULL));
        state.memory.set(key, named.clone());
        named
    }

    /// An aligned part of a word.
    pub(super) fn get(&mut self, state: &mut State, key: Key, offset: u32, size: Size) -> Value {
        let cell = self.cell(state, key);
        let known = cell.read(&mut state.tracker(&mut self.terms), offset, size);
        known.unwrap_or_else(|| self.fresh(Range::between(0, size.mask())))
    }

    pub(super) fn put(
        &mut self,
        state: &mut State,
        key: Key,
        offset: u32,
        size: Size,
        value: Value,
    ) {
        let cell = match size {
            Size::Word => Cell::Whole(value),
            _ => {
                self.cell(state, key).with(&mut state.tracker(&mut self.terms), offset, size, value)
            }
        };
        state.memory.set(key, cell);
    }
}

/// `a` where `on_a` holds and `b` elsewhere, each with the range that its own paths gave it.
pub fn choose(terms: &mut Terms, on_a: Term, a: Value, b: Value, is_bit: bool) -> Value {
    let term = if is_bit {
        terms.select_bit(on_a, a.term, b.term)
    } else {
        terms.select(on_a, a.term, b.term)
    };
    let range = a.range.join(b.range);
    Value { term, range: range.meet(terms.range(term)).unwrap_or(range) }
}
