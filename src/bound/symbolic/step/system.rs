//! Transfers of control that are not branches: exceptions, and calls that are stubbed.

use super::block::{Departures, Onward, Thread};
use super::processor::Stop;
use super::stepper::Stepper;
use crate::boot::StubSite;
use crate::bound::dag::{Cause, Note};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{Saved, State};
use crate::flow::Block;
use crate::image::Address;
use crate::isa::{Fault, ItState, Register};
use crate::machine::exception::{self, Exception};
use crate::problem::{Cell, Handed, Stub};
use crate::timing::Event;
use crate::value::{Binary, Compare, Domain, Value};
use smallvec::SmallVec;

/// The bytes that an exception stacks: at least, and with floats and padding.
const BASIC_FRAME: u32 = 32;
const LARGEST_FRAME: u32 = 108;
const MOST_STACKS: u64 = 1 << 16;

impl Stepper<'_, '_> {
    fn apply_stub(&mut self, stub: &Stub, state: &mut State) {
        self.graph.note(state, Note::Cost(stub.cost));
        for handed in stub.handed.iter().filter(|it| it.through.is_none()) {
            for (index, word) in self.words_of(handed, state).into_iter().enumerate() {
                state.registers.general[index] = word;
                if handed.named.value_type().is_real() {
                    state.registers.single[index] = word;
                }
            }
        }
        if let Some(allowed) = &stub.returns {
            for word in 0..stub.words() {
                let [value, _] = self.graph.within(allowed, allowed.nearest(0));
                self.graph.findings.ports.insert(value.term, stub.port());
                self.graph.note(state, Note::Read(stub.port(), value.term));
                state.registers.general[word] = value;
                if stub.returns_float {
                    state.registers.single[word] = value;
                }
            }
        }
    }

    fn words_of(&mut self, handed: &Handed, state: &mut State) -> Vec<Value> {
        self.records.purity.spoil();
        let cells: Vec<_> = handed.named.place.parts().map(|part| part.cell).collect();
        let held = |cell| {
            if let Cell::Outside(word) = cell {
                self.graph.outside(state, word as usize)
            } else {
                Value::FALSE
            }
        };
        let mut held = cells.into_iter().map(held).collect::<Vec<_>>().into_iter();
        handed.words(&mut state.tracker(&mut self.graph.terms), |_, _| {
            held.next().unwrap_or(Value::FALSE)
        })
    }

    /// Stores a stub's inputs through its pointers.
    fn hand_over(&mut self, stub: &Stub, state: Box<State>) -> Vec<Box<State>> {
        let (at, mut states) = (state.pc, vec![state]);
        for (handed, (pointer, offset)) in
            stub.handed.iter().filter_map(|it| Some((it, it.through?)))
        {
            for index in 0..usize::from(handed.named.place.bits.div_ceil(32)) {
                for mut state in std::mem::take(&mut states) {
                    let word = self.words_of(handed, &mut state)[index];
                    let stored = self.attempt(state, at, |core| {
                        let pointer = core.state.registers.general[pointer.index()];
                        let address =
                            core.binary_with(Binary::Add, pointer, offset + 4 * index as u32);
                        core.store_to(address, handed.size(), true, word)
                    });
                    states.extend(stored.into_iter().map(|it| it.0));
                }
            }
        }
        states
    }

    pub fn skip_function(&mut self, stub: &Stub, state: Box<State>, departures: &mut Departures) {
        for state in self.hand_over(stub, state) {
            self.return_from_stub(stub, state, departures);
        }
    }

    fn return_from_stub(
        &mut self,
        stub: &Stub,
        mut state: Box<State>,
        departures: &mut Departures,
    ) {
        let (at, link) = (state.pc, state.registers.general[Register::LR.index()]);
        if stub.assumes() {
            let mut d = state.tracker(&mut self.graph.terms);
            let fails = d.compare_with(Compare::Equal, state.registers.general[0], 0);
            let holds = d.negate(fails);
            if !self.graph.assume(&mut state, holds) {
                return;
            }
        }
        if !stub.is_switch && stub.convention.is_none() {
            self.watch_stub(&mut state, at);
        }
        self.graph.note(&mut state, Note::Finish);
        self.apply_stub(stub, &mut state);
        for (mut state, pointer) in self.by_value(state, link, at) {
            state.pc = Address::of_code(pointer);
            for mut state in self.begin_timing(state, false) {
                if !exception::is_exception_return(state.registers.exception, pointer) {
                    departures.push((state, Onward::Return));
                    continue;
                }
                state.pc = at;
                for (mut state, event) in self.leave_exception(state, pointer) {
                    let step = self.span_of(&[], &[event]);
                    state.trail.steps.push(step);
                    departures.push((state, Onward::Return));
                }
            }
        }
    }

    /// Starts the pipeline afresh at the state's `pc`: in the one state that a replay has, or with
    /// `in_any_state` in all that the bound covers.
    pub fn begin_timing(&mut self, state: Box<State>, in_any_state: bool) -> Vec<Box<State>> {
        let pc = state.pc;
        let sides = self.attempt(state, pc, |core| core.possible_settings()).into_iter();
        let begun = sides.map(|(mut state, settings)| {
            let starts = settings.into_iter().flat_map(|settings| match in_any_state {
                true => self.graph.automaton.starts(pc, settings),
                false => vec![self.graph.automaton.start(pc, settings)],
            });
            let starts = starts.collect();
            self.graph.note(&mut state, Note::Begin(starts));
            state
        });
        begun.collect()
    }

    pub fn supervisor_call(
        &mut self,
        block: &Block,
        mut thread: Thread,
        number: u8,
        threads: &mut SmallVec<[Thread; 2]>,
        departures: &mut Departures,
    ) {
        if let Some(stub) = self.graph.problem.stub(StubSite::SupervisorCall(number)) {
            self.apply_stub(stub, &mut thread.state);
            return threads.push(thread);
        }
        let (system, returns_to) = (&self.graph.chip.peripherals.system, thread.state.pc);
        let at = Address(returns_to.0.wrapping_sub(2));
        let escalated = self.attempt(thread.state, at, |core| {
            match exception::escalate(core, system, Exception::SV_CALL)? {
                Some(Exception::SV_CALL) => Ok(()),
                _ => Err(Stop::from(Hazard::Fault(Fault::Undefined))),
            }
        });
        for (state, ()) in escalated {
            for (state, event) in self.enter_exception(state, Exception::SV_CALL) {
                let mut run = thread.run.clone();
                run.add(event);
                departures.push((
                    self.flushed(block, Thread { state, run }),
                    Onward::Call { returns_to },
                ));
            }
        }
    }

    /// Takes an exception before the instruction at the state's `pc`, which is outside IT blocks.
    pub fn enter_exception(
        &mut self,
        state: Box<State>,
        exception: Exception,
    ) -> Vec<(Box<State>, Event)> {
        let (system, resume) = (&self.graph.chip.peripherals.system, state.pc);
        let (mut entered, top) = (Vec::new(), state.stack_pointer());
        for (state, entry) in self.attempt(state, resume, |core| {
            exception::enter(core, system, exception, resume, ItState::default())
        }) {
            for (mut state, vector) in self.by_value(state, entry.handler, resume) {
                self.watch_stack(&mut state);
                // The frame is spared like pushed registers, if it lies on the handler's own stack.
                if let Some((top, first)) = top.zip(state.stack_pointer())
                    && (BASIC_FRAME..=LARGEST_FRAME).contains(&top.wrapping_sub(first))
                {
                    state.saved.push(Saved {
                        first,
                        link: first + BASIC_FRAME - 4,
                        may_hold_locals: true,
                    });
                }
                if vector & 1 == 0 {
                    self.graph.exit(
                        state,
                        Cause::Hazard(Hazard::Fault(Fault::ThumbBitClear)),
                        resume,
                        None,
                    );
                    continue;
                }
                state.pc = Address::of_code(vector);
                entered.push((
                    state,
                    Event::exception_entry(0, Address::of_code(vector), entry.floats),
                ));
            }
        }
        entered
    }

    pub fn return_from_exception(
        &mut self,
        block: &Block,
        thread: Thread,
        code: u32,
        departures: &mut Departures,
    ) {
        for (state, event) in self.leave_exception(thread.state, code) {
            let mut run = thread.run.clone();
            run.add(event);
            departures.push((self.flushed(block, Thread { state, run }), Onward::Return));
        }
    }

    fn leave_exception(&mut self, state: Box<State>, code: u32) -> Vec<(Box<State>, Event)> {
        let (system, at) = (&self.graph.chip.peripherals.system, state.pc);
        let (mut left, registers) = (Vec::new(), &state.registers);
        let stack = if code & exception::RETURN_PROCESS_STACK == 0 {
            registers.general[Register::SP.index()]
        } else {
            registers.other_stack
        };
        // A frame that may be anywhere holds any return address.
        if stack.range.count() > MOST_STACKS {
            self.graph.exit(state, Cause::Gap(Gap::UnknownJump), at, None);
            return left;
        }
        // The one return address of the snapshot stands for all.
        let interrupted = self.records.interrupted.take();
        let sides = self.attempt(state, at, |core| exception::leave(core, system, code));
        self.records.interrupted = interrupted;
        for (state, resumed) in sides {
            for (mut state, address) in self.by_value(state, resumed.address, at) {
                state.pc = Address::of_code(address);
                if resumed.it.is_active()
                    && self.graph.frames.iter().all(|frame| frame.returns_to != Some(state.pc))
                {
                    self.graph.exit(state, Cause::Gap(Gap::UnknownJump), at, None);
                } else {
                    left.push((
                        state,
                        Event::exception_return(0, Address::of_code(address), resumed.floats),
                    ));
                }
            }
        }
        left
    }
}
