//! Runs one basic block on a state: forks inside it, and its timing spans.

use super::processor::{Effects, Pins, Stop, Symbolic, Transfer};
use super::protection;
use super::stepper::Stepper;
use crate::boot::StubSite;
use crate::bound::dag::{Cause, Label, Step};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{Key, Saved, State};
use crate::bound::symbolic::sharing::{Running, Touch};
use crate::flow::{Block, Branch, is_retried};
use crate::image::Address;
use crate::isa::{
    self, Addressing, DecodeError, Decoder, Fault, Features, Instruction, ItState, Operation,
    Register, Size,
};
use crate::machine::{Kind, Use};
use crate::problem::halfword;
use crate::timing::Event;
use crate::value::Range;
use smallvec::{SmallVec, smallvec};

/// An instruction that splits more often than this is given up.
const MOST_PINS: usize = 400;
/// So is an action of the core that is run more often, as a return through a frame that is not known is.
const MOST_TRIES: usize = 512;

/// A state, with the instructions that it has run since its last span.
pub struct Thread {
    pub state: Box<State>,
    pub run: Run,
}

#[derive(Clone, Default)]
pub struct Run {
    /// Indices into the block.
    part: std::ops::Range<usize>,
    events: SmallVec<[Event; 16]>,
}

impl Run {
    /// The index in the span of its last instruction.
    pub fn last(&self) -> usize {
        self.part.len().saturating_sub(1)
    }

    pub fn latest<'b>(&self, block: &'b Block) -> &'b Instruction {
        &block.instructions[self.part.end - 1]
    }

    pub fn add(&mut self, event: Event) {
        self.events.push(event.at(self.last()));
    }
}

pub type Departures = SmallVec<[(Box<State>, Onward); 2]>;

impl Stepper<'_, '_> {
    pub fn execute(&mut self, block: &Block, state: Box<State>) -> Departures {
        let Some(state) = self.past_goal(block, state) else { return Departures::new() };
        let mut departures = self.run_through(block, state);
        let last = block.instructions.last().filter(|_| !self.graph.plan.branches.is_empty());
        for ((state, _), last) in departures.iter_mut().zip(last.into_iter().cycle()) {
            let branch = Branch::of(last, state.pc);
            if self.graph.plan.branches.contains(&branch) {
                let node = self.graph.close(state, 1);
                self.graph.record_exit(
                    node,
                    state.guard,
                    Cause::Branch(branch.way),
                    branch.at,
                    None,
                );
            }
        }
        departures
    }

    /// Ends the paths for which the block starts with a goal. One that its IT block skips is none.
    fn past_goal(&mut self, block: &Block, state: Box<State>) -> Option<Box<State>> {
        if !self.graph.plan.goals.contains(&block.start) {
            return Some(state);
        }
        let it = block.instructions.first().map(|first| first.it).unwrap_or_default();
        let runs =
            it.condition().holds(&mut state.tracker(&mut self.graph.terms), &state.registers.flags);
        let [arrived, skipping] = self.graph.fork(state, runs, Label::Other);
        if let Some(state) = arrived {
            self.graph.exit(state, Cause::Goal, block.start, None);
        }
        skipping
    }

    fn run_through(&mut self, block: &Block, mut state: Box<State>) -> Departures {
        let (mut departures, problem) = (Departures::new(), self.graph.problem);
        if problem.halts.contains(&block.start) && problem.image.is_panic(block.start) {
            self.watch_stub(&mut state, block.start);
            self.graph.exit(state, Cause::Hazard(Hazard::Panic), block.start, None);
            return departures;
        }
        if let Some(cause) = self.obstacle(block, &state) {
            self.graph.exit(state, cause, block.start, None);
            return departures;
        }
        if let Some(stub) = self.graph.problem.stub(StubSite::Function(block.start)) {
            self.skip_function(stub, state, &mut departures);
            return departures;
        }
        let mut threads: SmallVec<[Thread; 2]> = smallvec![Thread { state, run: Run::default() }];
        self.watch_arrival(&mut threads[0].state, block.start);
        for (index, instruction) in block.instructions.iter().enumerate() {
            let mut unsplit: SmallVec<[(Thread, Pins); 2]> =
                threads.drain(..).map(|thread| (thread, Pins::new())).collect();
            while let Some((mut thread, pins)) = unsplit.pop() {
                self.graph.meter.work += 1;
                thread.state.pc = instruction.address;
                let base = match instruction.operation {
                    Operation::Store { at: Addressing::Indexed { n, .. }, .. } => {
                        thread.state.registers.general[n.index()]
                            .range
                            .single()
                            .filter(|&base| self.graph.chip.map.kind_at(Address(base)) == Kind::Ram)
                    }
                    _ => None,
                };
                let is_counted = thread.state.trail.iteration.is_some()
                    && thread.state.registers.exception == thread.state.registers.alias_of;
                let unsettled =
                    if is_counted { &self.graph.problem.unsettled_modes[..] } else { &[] };
                let stack = thread.state.stack_pointer();
                let mut core = Symbolic {
                    base,
                    may_walk: self.graph.findings.is_partitioned
                        && !instruction.reads().contains(Register::SP),
                    graph: self.graph,
                    records: self.records,
                    state: &mut thread.state,
                    pins: &pins,
                    effects: Effects::default(),
                };
                let result = match unsettled.iter().any(|&mode| instruction.reads_mode(mode)) {
                    true => Err(Gap::UnknownSetting.into()),
                    false => isa::execute(&mut core, instruction),
                };
                let mut effects = core.effects;
                if let Err(stop) = result {
                    self.flush(block, &mut thread);
                    let sides = self.stopped(thread.state, stop, pins, instruction.address);
                    unsplit.extend(
                        sides
                            .into_iter()
                            .map(|(state, pins)| (Thread { state, run: thread.run.clone() }, pins)),
                    );
                    continue;
                }
                self.track_stack(&mut thread.state, stack, &block.instructions[index..]);
                self.watch_instruction(&mut thread.state, instruction, stack);
                // An exception makes the exclusive store fail, whatever its handler touches.
                if matches!(instruction.operation, Operation::LoadExclusive { .. }) {
                    effects.touches.extend(self.graph.is_preemptible().then_some(Touch::Control));
                    self.unsettle_monitor(&mut thread.state, instruction.address);
                }
                let (touches, left) = (std::mem::take(&mut effects.touches), departures.len());
                if !matches!(effects.transfer, Transfer::Computed(..)) {
                    self.note_touches(&thread.state, &touches, instruction.next());
                }
                self.complete(block, index, thread, effects, &mut threads, &mut departures);
                self.watch_masks(block, instruction, threads.last_mut());
                for (state, _) in &departures[left..] {
                    self.note_touches(state, &touches, state.pc);
                }
            }
            if threads.len() > 1
                && (!instruction.it_after().is_active()
                    || threads.len() > self.graph.plan.heuristics.most_apart)
            {
                let states = threads.drain(..).map(|thread| self.flushed(block, thread)).collect();
                let run = Run { part: index + 1..index + 1, ..Run::default() };
                threads.extend(self.graph.merge_all(states).map(|state| Thread { state, run }));
            }
        }
        departures.extend(
            threads.into_iter().map(|thread| (self.flushed(block, thread), Onward::Within)),
        );
        departures
    }

    /// Any handler may clear the monitor. If that only has the pair at `load` run again, the time is
    /// the handler's doing, and no part of the iteration's.
    fn unsettle_monitor(&mut self, state: &mut State, load: Address) {
        let (plan, problem) = (&self.graph.plan, self.graph.problem);
        let is_masked = !state.registers.primask.range.contains(0) && !problem.starts_masked();
        let asks_for_places = !plan.goals.is_empty() || !plan.branches.is_empty();
        let known = self.records.learned.retries.entry(load);
        let counts =
            asks_for_places || !*known.or_insert_with(|| is_retried(&mut problem.code(), load));
        if counts && !is_masked && problem.other_handlers().next().is_some() {
            let coin = self.graph.fresh(Range::BIT);
            state.registers.exclusive = self.graph.as_bit(coin);
        }
    }

    /// Why a block cannot or should not be run.
    fn obstacle(&mut self, block: &Block, state: &State) -> Option<Cause> {
        let (start, chip) = (block.start, self.graph.chip);
        let map = &chip.map;
        if self.graph.problem.stub(StubSite::Function(start)).is_some() {
            return None;
        } else if !map.is_executable(start) {
            return Some(Cause::Hazard(Hazard::Fault(Fault::NoCode)));
        } else if chip.target.equipment.stand_in.contains(&start)
            && self.graph.plan.goals.is_empty()
            && self.graph.plan.branches.is_empty()
        {
            // It does what the ROM does, so only a question of time must stop here.
            return Some(Cause::Gap(Gap::MissingRom));
        } else if protection::in_force(self.graph.problem, state)
            .is_some_and(|(it, privileged)| !it.allows(start, 2, Use::Fetch, privileged))
        {
            return Some(Cause::Hazard(Hazard::Fault(Fault::Protected)));
        }
        let end = block.instructions.last().map_or(start.plus(2), Instruction::next);
        if map.kind_at(start) == Kind::Ram {
            let is_changed = |half: Address| {
                let cell = self.graph.peek(state, Key::of(map.canonical(half)));
                let held =
                    cell.read(&mut state.tracker(&mut self.graph.terms), half.0 % 4, Size::Half);
                let decoded = self.graph.problem.image.read(half, 2).map_or_else(
                    || halfword(self.graph.problem, half),
                    |bytes| u16::from_le_bytes([bytes[0], bytes[1]]),
                );
                held.and_then(|held| held.range.single()) != Some(decoded.into())
            };
            let mut halves = (start.0..end.0).step_by(2).map(Address);
            if halves.any(is_changed) {
                return Some(Cause::Gap(Gap::ChangedCode));
            }
            self.records.purity.spoil();
        }
        block.instructions.is_empty().then(|| {
            let halves = [start, start.plus(2)].map(|half| halfword(self.graph.problem, half));
            match Decoder::new(Features::of(&chip.target)).decode(start, halves, ItState::default())
            {
                Err(DecodeError::Undefined) => Cause::Hazard(Hazard::Fault(Fault::Undefined)),
                _ => Cause::Gap(Gap::Unsupported),
            }
        })
    }

    /// What is left to run again after `stop`.
    pub fn stopped(
        &mut self,
        state: Box<State>,
        stop: Stop,
        pins: Pins,
        at: Address,
    ) -> SmallVec<[(Box<State>, Pins); 2]> {
        let mut sides = SmallVec::new();
        match stop {
            Stop::Infeasible => {}
            Stop::Exit(cause, subject) => self.graph.exit(state, cause, at, subject),
            Stop::Split { .. } if pins.len() > MOST_PINS => {
                self.graph.exit(state, Cause::Gap(Gap::UnknownSetting), at, None)
            }
            Stop::Split { condition, subject } => {
                let label = if subject.is_some() { Label::Other } else { Label::Control(at) };
                for (side, state) in
                    self.graph.fork(state, condition, label).into_iter().enumerate()
                {
                    let mut pins = pins.clone();
                    pins.push((condition.term, Range::exactly(1 - side as u32)));
                    pins.extend(subject.map(|(term, ranges)| (term, ranges[side])));
                    sides.extend(state.map(|state| (state, pins)));
                }
            }
        }
        sides
    }

    /// Runs an action of the core that is not an instruction, on every side of its splits.
    pub fn attempt<T>(
        &mut self,
        state: Box<State>,
        at: Address,
        mut action: impl FnMut(&mut Symbolic) -> Result<T, Stop>,
    ) -> Vec<(Box<State>, T)> {
        let (mut unsplit, mut done) = (vec![(state, Pins::new())], Vec::new());
        for tries in 0.. {
            let Some((mut state, pins)) = unsplit.pop() else { break };
            if tries >= MOST_TRIES {
                self.graph.exit(state, Cause::Gap(Gap::UnknownJump), at, None);
                continue;
            }
            match action(&mut Symbolic {
                base: None,
                may_walk: false,
                graph: self.graph,
                records: self.records,
                state: &mut state,
                pins: &pins,
                effects: Effects::default(),
            }) {
                Ok(result) => done.push((state, result)),
                Err(stop) => unsplit.extend(self.stopped(state, stop, pins, at)),
            }
        }
        done
    }

    /// Notes the registers that the first of `rest` has saved. It found the stack pointer `before`.
    fn track_stack(&mut self, state: &mut State, before: Option<u32>, rest: &[Instruction]) {
        let (Some(top), [instruction, ..]) = (state.stack_pointer(), rest) else { return };
        self.graph.findings.lowest_stack = self.graph.findings.lowest_stack.min(top);
        while state.saved.last().is_some_and(|saved| saved.link < top) {
            state.saved.pop();
        }
        if let Some(saved) = state.saved.last_mut() {
            let saves_floats = matches!(instruction.operation, Operation::FloatingPoint(_))
                && before == Some(saved.first)
                && !saved.may_hold_locals;
            saved.first = if saves_floats { top } else { saved.first.max(top) };
        }
        if let Operation::StoreMultiple { base, list } = instruction.operation
            && base.n == Register::SP
            && base.descending
            && base.write_back
            && list.0 >> 4 != 0
            && instruction.condition == isa::Condition::Always
        {
            // Pushes of r0 to r3 make room for locals or gather arguments.
            let makes_room = |one: &Instruction| {
                matches!(one.operation, Operation::Subtract(_))
                    && one.writes().contains(Register::SP)
            };
            let scratch = (list.0 & 0xf).count_ones();
            state.saved.push(Saved {
                first: top.wrapping_add(4 * scratch),
                link: top.wrapping_add(4 * (list.count() - 1)),
                may_hold_locals: !rest.iter().any(makes_room),
            });
        }
    }

    /// Takes in the effects of the instruction at `index`.
    fn complete(
        &mut self,
        block: &Block,
        index: usize,
        mut thread: Thread,
        effects: Effects,
        threads: &mut SmallVec<[Thread; 2]>,
        departures: &mut Departures,
    ) {
        let instruction = &block.instructions[index];
        for note in effects.notes {
            self.graph.note(&mut thread.state, note);
        }
        thread.state.pc = instruction.next();
        let first_event = thread.run.events.len();
        thread.run.part.end = index + 1;
        effects.events.into_iter().for_each(|event| thread.run.add(event));
        let Some((position, events)) = effects.choice else {
            return self.transfer(block, thread, effects.transfer, threads, departures);
        };
        let variant = |event: Event, run: &Run| {
            let mut run = run.clone();
            run.events[first_event + position] = event.at(run.last());
            run
        };
        if matches!(effects.transfer, Transfer::Next) {
            let mut ways = Vec::new();
            for (condition, event) in events {
                ways.push((condition, vec![self.span(block, &variant(event, &thread.run))]));
            }
            self.graph.by_one_of(&mut thread.state, ways);
            return threads.push(Thread {
                run: Run { part: index + 1..index + 1, ..Run::default() },
                ..thread
            });
        }
        // A branch's own event is still to come, so here each class needs a state of its own.
        let mut rest = Some(thread.state);
        for (condition, event) in events {
            let Some(state) = rest else { break };
            let [this, others] =
                self.graph.fork(state, self.graph.terms.value(condition), Label::Timing);
            if let Some(state) = this {
                self.transfer(
                    block,
                    Thread { state, run: variant(event, &thread.run) },
                    effects.transfer,
                    threads,
                    departures,
                );
            }
            rest = others;
        }
    }

    fn transfer(
        &mut self,
        block: &Block,
        thread: Thread,
        transfer: Transfer,
        threads: &mut SmallVec<[Thread; 2]>,
        departures: &mut Departures,
    ) {
        match transfer {
            Transfer::Next => threads.push(thread),
            Transfer::Direct(target, kind) => {
                self.branch(block, thread, target.0 | 1, kind, departures)
            }
            Transfer::SupervisorCall(number) => {
                self.supervisor_call(block, thread, number, threads, departures)
            }
            Transfer::Computed(target, kind) => {
                let at = thread.run.latest(block).address;
                for (state, pointer) in self.by_value(thread.state, target, at) {
                    self.branch(
                        block,
                        Thread { state, run: thread.run.clone() },
                        pointer,
                        kind,
                        departures,
                    );
                }
            }
        }
    }

    pub fn span(&mut self, block: &Block, run: &Run) -> Step {
        self.span_of(&block.instructions[run.part.clone()], &run.events)
    }

    pub fn span_of(&mut self, instructions: &[Instruction], events: &[Event]) -> Step {
        let problem = self.graph.problem;
        Step::Span(
            self.graph.automaton.span(instructions, events, &|address| halfword(problem, address)),
        )
    }

    /// Puts what the thread has run on its edge.
    pub fn flush(&mut self, block: &Block, thread: &mut Thread) {
        if !thread.run.part.is_empty() {
            let step = self.span(block, &thread.run);
            thread.state.trail.steps.push(step);
        }
        thread.run.part.start = thread.run.part.end;
        thread.run.events.clear();
    }

    pub fn flushed(&mut self, block: &Block, mut thread: Thread) -> Box<State> {
        self.flush(block, &mut thread);
        thread.state
    }

    /// Notes what an instruction touched, which has left `state` and goes on at `next`.
    pub fn note_touches(&mut self, state: &State, touches: &[Touch], next: Address) {
        let sharing = &mut self.records.learned.sharing;
        for &touch in touches.iter().filter(|_| self.graph.trials == 0) {
            sharing.has_grown |= match (self.records.running, touch) {
                (Running::Program, _) => sharing.program.insert((touch, next)),
                (Running::Handler(top), Touch::Memory { first, last, .. })
                    if last.0 < top
                        && state.stack_pointer().is_some_and(|now| {
                            now <= top && first.0 >= now.saturating_sub(DEEPEST_PUSH)
                        })
                        && self.graph.problem.image.object_at(first).is_none() =>
                {
                    false
                }
                (Running::Handler(_), _) => sharing.handlers.insert(touch),
                (Running::Prelude, _) => false,
            };
        }
    }
}

/// How control left a block.
pub enum Onward {
    /// To the state's `pc`, in the same routine unless a caller is waiting for that address.
    Within,
    Return,
    Call {
        returns_to: Address,
    },
}

/// A push stores no further below the stack pointer than this.
const DEEPEST_PUSH: u32 = 128;
