//! Builds the execution graph: forks states, ends their edges, and records where they stop.

use super::frames::Frame;
use super::memory::{Cell, Key, Memory};
use super::meter::{LONGEST_CONCRETE_RUN, Meter, WORK_PER_EFFORT};
use super::outline::{Caller, Outline};
use super::state::{BITS, State, Trail};
use crate::bound::asker::Asker;
use crate::bound::dag::{Cause, Dag, Edge, Exit, Label, NodeId, Note, Sight, Step};
use crate::bound::ending::Hazard;
use crate::bound::guard::{Guard, Guards};
use crate::bound::symbolic::Halt;
use crate::bound::symbolic::execution::{Execution, Findings};
use crate::bound::symbolic::plan::Plan;
use crate::image::Address;
use crate::isa::{Fault, Register, Size};
use crate::machine::Chip;
use crate::problem::Problem;
use crate::timing::Automaton;
use crate::value::{Domain, Range, Term, Terms, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::Instant;

/// How far below the stack pointer stale frames are looked for.
const DEAD_STACK: u32 = 2048;

const LARGEST_STACK: u32 = 1 << 16;

const OUTER_FRAMES: u32 = 256;

/// What a term costs in memory, with its share of the tables and of the copy that a prover makes.
const BYTES_PER_TERM: usize = 160;
/// What an edge of the dag grows to once it is timed and split.
const GROWTH: usize = 12;

pub struct Builder<'a> {
    pub problem: &'a Problem,
    pub chip: &'a Chip,
    pub plan: &'a Plan,
    pub asker: Asker<'a>,
    pub terms: Terms,
    pub guards: Guards,
    pub automaton: Automaton,
    pub dag: Dag,
    pub findings: Findings,
    /// The words whose first values have been looked at.
    pub initial: FxHashMap<Key, Cell>,
    /// Those that the problem has been asked about.
    seen: FxHashSet<Address>,
    /// The conditions under which a word that may be a pointer is a number instead.
    pub numbers: FxHashSet<Term>,
    pub frames: Vec<Frame>,
    /// Those of the functions that are being summarised, outermost first.
    pub callers: Vec<Caller>,
    /// How many trials are under way.
    pub trials: u32,
    pub meter: Meter,
}

impl<'a> Builder<'a> {
    pub fn new(problem: &'a Problem, plan: &'a Plan, asker: Asker<'a>) -> Self {
        let chip = &**problem.start.chip();
        let (guards, dag, initial, seen, frames, callers, trials) = Default::default();
        let findings = Findings { lowest_stack: u32::MAX, ..Findings::default() };
        let (terms, automaton) = (Terms::new(), Automaton::new(chip.model.clone()));
        let meter = Meter::new(plan.most_work);
        Self {
            problem,
            chip,
            plan,
            asker,
            terms,
            guards,
            automaton,
            dag,
            findings,
            initial,
            seen,
            numbers: FxHashSet::default(),
            frames,
            callers,
            trials,
            meter,
        }
    }

    pub fn finish(self) -> Execution {
        let Self { problem, terms, guards, mut automaton, findings, .. } = self;
        let first = automaton.start(problem.entry, problem.start.settings());
        Execution { terms, guards, automaton, first, findings }
    }

    pub fn constant(&mut self, value: u32) -> Value {
        Value { term: self.terms.word(value), range: Range::exactly(value) }
    }

    pub fn fresh(&mut self, range: Range) -> Value {
        self.meter.is_concrete &= self.trials > 0 || range.single().is_some();
        let term = self.terms.variable(range);
        self.terms.value(term)
    }

    /// A fresh value for the register at this index of [`values_of`].
    pub fn fresh_register(&mut self, index: usize, outline: &Outline) -> Value {
        let word = self.fresh_like(outline);
        if BITS.contains(&index) { self.as_bit(word) } else { word }
    }

    pub fn note(&mut self, state: &mut State, note: Note) {
        state.trail.steps.push(self.dag.note(note));
    }

    /// Ends the state's edge at `to`, which must be the newest node, and starts it again from there.
    pub fn close_at(&mut self, state: &mut State, to: NodeId) {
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

    pub fn close(&mut self, state: &mut State, ways: u8) -> NodeId {
        let node = self.dag.add_node(ways);
        self.close_at(state, node);
        node
    }

    /// Ends a long edge, for the state is about to be copied with it.
    pub fn shorten(&mut self, state: &mut State) {
        if state.trail.steps.len() > self.plan.heuristics.long_edge {
            self.close(state, 1);
        }
    }

    /// Goes on by one of several edges whose conditions cover every case and that differ only in time.
    pub fn by_one_of(&mut self, state: &mut State, ways: Vec<(Term, Vec<Step>)>) -> NodeId {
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
    pub fn fork(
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
        self.meter.work += 1;
        if self.check_limits().is_err() {
            return [None, None];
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
        self.meter.forks_left = self.meter.forks_left.saturating_sub(1);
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
    pub fn assume(&mut self, state: &mut State, condition: Value) -> bool {
        if let Some(truth) = condition.range.single() {
            return truth != 0;
        }
        self.close(state, 1);
        state.trail.condition = condition.term;
        state.guard = self.guards.assume(state.guard, condition.term);
        state.narrow(&mut self.terms, condition, true)
    }

    /// Ends the state's paths short of the end.
    pub fn exit(
        &mut self,
        mut state: Box<State>,
        cause: Cause,
        at: Address,
        subject: Option<Term>,
    ) {
        let node = self.close(&mut state, 1);
        self.record_exit(node, state.guard, cause, at, subject);
    }

    pub fn record_exit(
        &mut self,
        node: NodeId,
        guard: Guard,
        cause: Cause,
        at: Address,
        subject: Option<Term>,
    ) {
        if matches!(cause, Cause::Gap(_)) && self.trials == 0 {
            self.asker.budget().keep_reserve(true);
        }
        self.dag.exits.push(Exit { subject, ..self.exit_here(node, guard, cause, at) });
    }

    pub fn zero_divisor(&self, state: &State, guard: Guard, at: Address) -> Sight {
        let cause = Cause::Hazard(Hazard::Fault(Fault::DivideByZero));
        Sight::ZeroDivisor(Box::new(self.exit_here(state.trail.from, guard, cause, at)))
    }

    pub fn exit_here(&self, node: NodeId, guard: Guard, cause: Cause, at: Address) -> Exit {
        let calls = self.frames.iter().filter_map(|frame| frame.called_from).collect();
        let frames = self.frames.iter().map(|frame| (frame.guard, frame.horizon)).collect();
        Exit { cause, at, calls, node, guard, frames, subject: None }
    }

    /// Whether a byte is in a frame that the iteration itself has made.
    pub fn is_own_frame(&self, address: Address) -> bool {
        /// An exception's frame lies below the stack pointer that instructions leave.
        const MARGIN: u32 = 128;
        let registers = self.problem.start.registers();
        let is_below = |top: u32| {
            let lowest = self.findings.lowest_stack.clamp(top.saturating_sub(LARGEST_STACK), top);
            (lowest.saturating_sub(MARGIN)..top).contains(&address.0)
        };
        (is_below(registers.general[Register::SP.index()]) || is_below(registers.other_stack))
            && self.problem.program().may_be_new_frame(address)
    }

    /// Has the problem decide on a word, which has to come before any question about it.
    pub fn look_at(&mut self, address: Address) {
        if self.seen.insert(address.word()) && !self.is_own_frame(address) {
            self.problem.look_at(address);
        }
    }

    /// Whether a word is in a frame that has been left. It is forgotten, never assumed.
    pub fn is_dead(&self, state: &State, key: Key) -> bool {
        let (Some(Address(address)), Some(top)) = (key.address(), state.stack_pointer()) else {
            return false;
        };
        address < top && address >= top.saturating_sub(DEAD_STACK).max(self.findings.lowest_stack)
    }

    /// Whether an address is in a frame, as far as can be told.
    pub fn is_on_stack(&self, state: &State, Address(address): Address) -> bool {
        let top = state.stack_pointer().unwrap_or(u32::MAX);
        let first_top = self.problem.start.registers().general[Register::SP.index()];
        // Frames of callers that were under way at the start lie just above.
        let reach = if top.abs_diff(first_top) < LARGEST_STACK { first_top.max(top) } else { top };
        (top.saturating_sub(64)..reach.saturating_add(OUTER_FRAMES)).contains(&address)
            && (address < reach
                || self
                    .problem
                    .image
                    .object_at(Address(address))
                    .is_none_or(|object| object.address.0 <= top))
    }

    /// A word as the state has it, which may be unknown.
    pub fn peek(&mut self, state: &State, key: Key) -> Cell {
        match state.memory.get(key) {
            Some(cell) => cell.clone(),
            None if state.forgotten.iter().any(|&(first, last)| (first..=last).contains(&key)) => {
                Cell::Unknown
            }
            None => self.inherited(key),
        }
    }

    /// A word that is known at least by name, so that two reads of it agree.
    pub fn cell(&mut self, state: &mut State, key: Key) -> Cell {
        let cell = self.peek(state, key);
        if cell != Cell::Unknown {
            return cell;
        }
        let named = Cell::Whole(self.fresh(Range::FULL));
        state.memory.set(key, named.clone());
        named
    }

    /// An aligned part of a word.
    pub fn get(&mut self, state: &mut State, key: Key, offset: u32, size: Size) -> Value {
        let cell = self.cell(state, key);
        let known = cell.read(&mut state.tracker(&mut self.terms), offset, size);
        known.unwrap_or_else(|| self.fresh(Range::between(0, size.mask())))
    }

    pub fn put(&mut self, state: &mut State, key: Key, offset: u32, size: Size, value: Value) {
        let cell = match size {
            Size::Word => Cell::Whole(value),
            _ => {
                self.cell(state, key).with(&mut state.tracker(&mut self.terms), offset, size, value)
            }
        };
        state.memory.set(key, cell);
    }

    /// Lets a stretch of words hold anything, but for the registers that calls have saved there.
    pub fn forget(&mut self, state: &mut State, stretch: (Key, Key)) {
        let (holds, saved) = (|key| (stretch.0..=stretch.1).contains(&key), state.saved.clone());
        let is_spared = |Address(word)| {
            let mut around = saved.iter().filter(|it| (it.first..=it.link).contains(&word));
            around.any(|it| !it.may_hold_locals || holds(Key::of(Address(it.link))))
        };
        for key in state.memory.differences(&Memory::default()) {
            if holds(key) && !key.address().is_some_and(is_spared) {
                state.memory.set(key, Cell::Unknown);
            }
            self.meter.work += 1;
        }
        if !state.forgotten.iter().any(|known| known.0 <= stretch.0 && stretch.1 <= known.1) {
            std::rc::Rc::make_mut(&mut state.forgotten).push(stretch);
        }
    }

    pub fn as_bit(&mut self, value: Value) -> Value {
        let term = self.terms.test(value.term, 0);
        self.terms.value(term)
    }

    pub fn is_preemptible(&self) -> bool {
        !self.problem.preempting.is_empty()
    }

    /// The work done, the solver's too. Lemmas have an allowance of their own.
    pub fn spent(&self) -> u64 {
        self.meter.work + WORK_PER_EFFORT * (self.asker.spent() - self.meter.effort_apart)
    }

    /// Whether the time or the memory has run out. Once it has, no fork has a side, so every loop
    /// over states ends, and nothing found since may be used.
    pub fn check_limits(&mut self) -> Result<(), Halt> {
        if self.meter.halt.is_none() && self.meter.work >= self.meter.next_check {
            self.meter.next_check = self.meter.work + 512;
            self.findings.is_late |= self.plan.modular_from.is_some_and(|it| Instant::now() >= it)
                && !self.runs_concretely();
            let edges = GROWTH * size_of_val(&self.dag.edges[..]);
            let bytes = BYTES_PER_TERM * self.terms.len() + edges + 2 * self.dag.bytes();
            self.findings.is_crowded |=
                bytes as u64 > self.plan.most_bytes / 4 && !self.runs_concretely();
            self.findings.is_late |= self.findings.is_crowded;
            self.findings.is_modular |= self.findings.is_late;
            let is_long = |began| self.spent() > began + self.plan.heuristics.out_of_bounds_work;
            let is_astray = self.findings.needs_frames() && !self.plan.confine_to_frames;
            self.meter.halt = match () {
                () if self.asker.should_stop() => Some(Halt::Stopped),
                () if self.findings.out_of_bounds_at.is_some_and(is_long) || is_astray => {
                    Some(Halt::OutOfBounds)
                }
                () if self.findings.wild_stores > self.plan.heuristics.most_wild_stores => {
                    Some(Halt::WildStores)
                }
                () => (bytes as u64 > self.plan.most_bytes).then_some(Halt::OutOfMemory),
            };
            if self.meter.halt.is_some() {
                self.meter.halted_in = self.frames.iter().map(|frame| frame.start).collect();
            }
        }
        self.meter.halt.map_or(Ok(()), Err)
    }

    pub fn is_hurried(&self) -> bool {
        self.spent() >= self.plan.hurry_after && !self.runs_concretely()
    }

    /// Whether so much work has been done that the rest is to cost about as much as its code is long:
    /// every large callee is summarised, and loops are bounded and not unrolled.
    pub fn is_modular(&mut self) -> bool {
        self.findings.is_modular |=
            self.spent() >= self.plan.modular_after && !self.runs_concretely();
        self.findings.is_modular
    }

    /// Whether it is best to go on with the one path that there is, which is quick and exact.
    pub fn runs_concretely(&self) -> bool {
        self.meter.is_concrete && self.meter.work < LONGEST_CONCRETE_RUN
    }
}
