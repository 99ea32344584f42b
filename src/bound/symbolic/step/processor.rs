//! The symbolic core: what instructions and peripherals are run against.

use super::stepper::Records;
use crate::bound::dag::{Cause, Note};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{Builder, Key, State};
use crate::bound::symbolic::sharing::Touch;
use crate::image::Address;
use crate::isa::{Fault, Jump, Processor, Registers, Request, Size, Variable};
use crate::machine::{Bank, exception};
use crate::problem::Port;
use crate::timing::{Event, OPERAND_CLASSES};
use crate::value::{
    Binary, Compare, Domain, Float, Logic, Range, Rounding, Term, Tracker, Unary, Value,
};
use smallvec::SmallVec;

/// What a split has settled about a term, for as long as its instruction is being run again.
pub type Pins = SmallVec<[(Term, Range); 2]>;

pub enum Stop {
    /// Run the instruction again on each side of `condition`. `subject` is a term, and its range on
    /// the side where the condition holds and on the other.
    Split {
        condition: Value,
        subject: Option<(Term, [Range; 2])>,
    },
    Exit(Cause, Option<Term>),
    /// No execution gets here.
    Infeasible,
}

impl From<Hazard> for Stop {
    fn from(hazard: Hazard) -> Self {
        Self::Exit(Cause::Hazard(hazard), None)
    }
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Self::Exit(Cause::Gap(gap), None)
    }
}

#[derive(Clone, Copy, Default)]
pub enum Transfer {
    #[default]
    Next,
    Direct(Address, Jump),
    Computed(Value, Jump),
    SupervisorCall(u8),
}

/// What an instruction did besides changing the state. It is dropped if the instruction splits.
#[derive(Default)]
pub struct Effects {
    pub transfer: Transfer,
    /// Indexed as if the instruction were the first of its span.
    pub events: SmallVec<[Event; 8]>,
    /// A position in `events`, and what may stand there instead, under which condition.
    pub choice: Option<(usize, Vec<(Term, Event)>)>,
    pub notes: Vec<Note>,
    /// Kept only where handlers may preempt.
    pub touches: Vec<Touch>,
}

pub struct Symbolic<'u, 'a> {
    pub graph: &'u mut Builder<'a>,
    pub records: &'u mut Records<'a>,
    pub state: &'u mut State,
    pub pins: &'u [(Term, Range)],
    /// The value of a store's base register, if that is a constant address in RAM.
    pub base: Option<u32>,
    /// The instruction may be taking a step along a local array, with its index made a constant.
    pub may_walk: bool,
    pub effects: Effects,
}

impl Symbolic<'_, '_> {
    fn tracker(&mut self) -> Tracker<'_> {
        self.state.tracker(&mut self.graph.terms)
    }

    /// A value's range, with what splits have settled.
    pub fn pinned(&self, value: Value) -> Result<Range, Stop> {
        let mut pins = self.pins.iter().filter(|(term, _)| *term == value.term);
        // Two wrapped ranges may overlap at both ends, and then their meet narrows nothing.
        let narrow = |range: Range, pin: Range| {
            range.meet(pin).map(|both| if both.within(pin) { both } else { pin })
        };
        pins.try_fold(value.range, |range, (_, pin)| narrow(range, *pin)).ok_or(Stop::Infeasible)
    }

    /// Emits one of `events`, whose conditions cover every case. Only time depends on which, so the
    /// state need not fork, unless the instruction has such a choice already.
    pub fn emit_one_of(&mut self, events: Vec<(Value, Event)>) -> Result<(), Stop> {
        let mut possible = Vec::new();
        for (condition, event) in events {
            match self.pinned(condition)?.single() {
                Some(0) => {}
                Some(_) => {
                    possible = vec![(condition, event)];
                    break;
                }
                None => possible.push((condition, event)),
            }
        }
        let &(condition, first) = possible.first().ok_or(Stop::Infeasible)?;
        if possible.len() > 1 {
            if self.effects.choice.is_some() {
                return Err(Stop::Split { condition, subject: None });
            }
            let ways = possible.into_iter().map(|(condition, event)| (condition.term, event));
            self.effects.choice = Some((self.effects.events.len(), ways.collect()));
        }
        self.effects.events.push(first);
        Ok(())
    }

    pub fn touch(&mut self, touch: impl FnOnce() -> Touch) {
        self.effects.touches.extend(self.graph.is_preemptible().then(touch));
    }

    /// Notes something that a wait would not do.
    pub fn note_busy(&mut self) {
        (self.state.busy, self.state.surely_busy) = (Term::TRUE, self.graph.meter.work);
    }

    /// A fresh value from a port.
    pub fn read_port(&mut self, port: Port, value: Value) -> Value {
        self.graph.findings.ports.insert(value.term, port);
        self.effects.notes.push(Note::Read(port, value.term));
        value
    }
}

impl Domain for Symbolic<'_, '_> {
    type Word = Value;
    type Bit = Value;

    fn word(&mut self, value: u32) -> Value {
        self.tracker().word(value)
    }
    fn bit(&mut self, value: bool) -> Value {
        self.tracker().bit(value)
    }
    fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.tracker().unary(op, a)
    }
    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let result = self.tracker().binary(op, a, b);
        if matches!(op, Binary::Add | Binary::Sub) && result.range.single().is_none() {
            self.note_origin(result, [a, b]);
        }
        result
    }
    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.tracker().compare(op, a, b)
    }
    fn logic(&mut self, op: Logic, a: Value, b: Value) -> Value {
        self.tracker().logic(op, a, b)
    }
    fn negate(&mut self, a: Value) -> Value {
        self.tracker().negate(a)
    }
    fn select(&mut self, when: Value, then: Value, otherwise: Value) -> Value {
        self.tracker().select(when, then, otherwise)
    }
    fn select_bit(&mut self, when: Value, then: Value, otherwise: Value) -> Value {
        self.tracker().select_bit(when, then, otherwise)
    }
    fn float(&mut self, op: Float, operands: [Value; 3], rounding: Rounding) -> Value {
        let result = self.tracker().float(op, operands, rounding);
        // What ranges say nothing of is only a burden to a modular execution.
        let is_burden = self.graph.findings.is_modular && result.range == Range::FULL;
        if is_burden { self.graph.fresh(Range::FULL) } else { result }
    }
    fn known(&self, word: Value) -> Option<u32> {
        word.range.single()
    }
    fn decided(&self, bit: Value) -> Option<bool> {
        bit.range.single().map(|value| value != 0)
    }
}

impl Bank for Symbolic<'_, '_> {
    fn stored(&mut self, address: Address) -> Value {
        self.graph.get(self.state, Key::of(address), 0, Size::Word)
    }

    fn keep(&mut self, address: Address, value: Value) {
        self.graph.put(self.state, Key::of(address), 0, Size::Word, value);
    }

    fn outside(&mut self, address: Address, mask: u32, usual: u32) -> Value {
        let free = mask & !self.graph.problem.declared_bits(address);
        if free == 0 || self.records.delivering.is_some() {
            return self.word(usual);
        }
        let value = self.graph.fresh(Range::with_bits(!free, 0));
        self.read_port(Port::Register(address), value);
        self.binary_with(Binary::Or, value, usual & !free)
    }
}

impl Processor for Symbolic<'_, '_> {
    type Stop = Stop;

    fn registers(&mut self) -> &mut Registers<Value, Value> {
        &mut self.state.registers
    }

    fn decide(&mut self, condition: Value) -> Result<bool, Stop> {
        let settled = self.pinned(condition)?.single();
        settled.map(|value| value != 0).ok_or(Stop::Split { condition, subject: None })
    }

    fn load(&mut self, address: Value, size: Size, aligned: bool) -> Result<Value, Stop> {
        self.load_from(address, size, aligned)
    }

    fn store(
        &mut self,
        address: Value,
        size: Size,
        aligned: bool,
        value: Value,
    ) -> Result<(), Stop> {
        self.store_to(address, size, aligned, value)
    }

    fn jump_to(&mut self, target: Address, kind: Jump) {
        self.effects.transfer = Transfer::Direct(target, kind);
    }

    fn jump(&mut self, target: Value, kind: Jump) {
        self.effects.transfer = Transfer::Computed(target, kind);
    }

    fn skip(&mut self) {
        self.effects.events.push(Event::skipped(0));
    }

    fn operands(&mut self, operation: Variable, a: Value, b: Value) -> Result<(), Stop> {
        let chip = self.graph.chip;
        if matches!(operation, Variable::Divide { .. }) {
            let (traps, is_zero) = (
                chip.peripherals.system.traps_zero_divisor(self),
                self.compare_with(Compare::Equal, b, 0),
            );
            let faults = self.logic(Logic::And, traps, is_zero);
            if self.decide(faults)? {
                return Err(self.fault(Fault::DivideByZero));
            }
            self.watch_divisor(is_zero);
        }
        let Some(class) = chip.model.operand_class(self, operation, a, b) else { return Ok(()) };
        let classes = (0..OPERAND_CLASSES).filter(|&number| class.range.contains(number));
        let events = classes.map(|number| {
            (self.compare_with(Compare::Equal, class, number), Event::operands(0, number))
        });
        let events = events.collect();
        self.emit_one_of(events)
    }

    fn request(&mut self, request: Request) -> Result<(), Stop> {
        self.records.purity.spoil();
        match request {
            Request::SupervisorCall(number) => {
                self.touch(|| Touch::Control);
                self.effects.transfer = Transfer::SupervisorCall(number)
            }
            Request::Breakpoint(_) => return Err(self.fault(Fault::Breakpoint)),
            Request::WaitForInterrupt | Request::WaitForEvent => {
                if self.state.trail.iteration.is_some() && self.graph.trials == 0 {
                    self.records.learned.met.insert(self.state.pc);
                }
            }
            Request::SendEvent | Request::Opaque(_) => {}
            Request::MasksChanged => {
                self.touch(|| Touch::Control);
                self.graph.chip.peripherals.system.trim_masks(self);
                self.masks_changed();
            }
            Request::FloatingPoint => {
                let (chip, before) = (self.graph.chip, self.effects.events.len());
                if exception::use_floating_point(self, &chip.peripherals.system)? {
                    self.effects.events.truncate(before);
                    self.effects.events.push(Event::lazy_stacking(0));
                }
            }
        }
        Ok(())
    }

    fn fault(&mut self, fault: Fault) -> Stop {
        Hazard::Fault(fault).into()
    }

    fn any_word(&mut self) -> Option<Value> {
        Some(self.graph.fresh(Range::FULL))
    }
}
