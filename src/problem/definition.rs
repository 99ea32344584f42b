//! The problem itself: a start, an end, and what the world may choose on the way.

use super::allowed::Allowed;
use super::assumption::Assumption;
use super::devices::Devices;
use super::input::{Cell, Input, InputId, Output, Place, Role};
use super::known::Known;
use super::known::numbers;
use super::late::Late;
use super::loops::Loops;
use super::names::Names;
use super::options::{Options, StateMode};
use super::prelude::Action;
use super::premise::Premise;
use super::program::Program;
use super::startup::Startup;
use super::state::State;
use super::stimulus::Stimulus;
use super::stubs::Stub;
use super::tasks::KernelCode;
use crate::boot::StubSite;
use crate::environment::{Automaton, Environment, StateId};
use crate::facts::{Incomplete, Interrupt};
use crate::flow::Code;
use crate::image::Scalar;
use crate::image::{Address, Image, Parameter};
use crate::isa::Mode;
use crate::isa::Size;
use crate::machine::Kind;
use crate::machine::register::{ICSR, NVIC_ISPR, STIR};
use crate::machine::{Exception, Snapshot};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Where an iteration ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// At the return, whose refill counts. LR holds `returns_to` in the start snapshot.
    Function { returns_to: Address },
    /// The start snapshot is in the interrupted code, with pc where the handler returns to.
    /// Exception entry and return count.
    Handler { exception: u16 },
    /// Before this instruction, once at least one has run.
    Until(Address),
}

/// What happens from the end of one iteration to the start of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Between {
    /// The caller's code runs, uncounted, until it reaches the entry.
    Caller,
    /// Registers and pc are as at the start again; memory and peripherals carry over.
    Reenter,
}

pub struct Problem {
    pub image: Arc<Image>,
    pub target: Arc<Target>,
    /// The machine at the entry, with fresh objects laid out and caches cold. No input is stored in it.
    pub start: Snapshot,
    pub entry: Address,
    pub shape: Shape,
    pub between: Between,
    /// The interrupt that the caller waits for between iterations, which is raised until it comes back.
    pub waker: Option<u16>,
    /// The exceptions that may fire between instructions: see [`Port::Preempt`](super::stimulus::Port).
    pub preempting: Vec<u16>,
    /// A run ends before any of these instructions, with `End::Arrived`. At first they are Rust's panics.
    pub halts: Vec<Address>,
    pub state: StateMode,
    pub clock_hz: Option<u64>,
    pub environment: Environment,
    pub automaton: Automaton,
    pub premises: Arc<[Premise]>,
    pub assumptions: Vec<Assumption>,
    pub(super) inputs: boxcar::Vec<Input>,
    /// The environment's inputs, by the automaton's slots.
    pub declared: Vec<InputId>,
    pub outputs: Vec<Output>,
    pub stubs: Vec<Stub>,
    /// Empty unless the entry is isolated.
    pub kernel_code: KernelCode,
    pub devices: Devices,
    /// What each word of [`Cell::Outside`] holds before the first iteration.
    pub outside: Vec<u32>,
    /// Where the fresh objects lie: the first byte, and how many.
    pub fresh: Vec<(Address, u32)>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) by_word: FxHashMap<Address, SmallVec<[InputId; 2]>>,
    /// The inputs whose default is stored when a stimulus does not have them, in order.
    pub defaulted: Vec<InputId>,
    /// Some input in memory is chosen at each read.
    pub has_volatile_memory: bool,
    pub(super) preludes: Vec<Vec<Action>>,
    pub loops: Loops,
    /// The exceptions that can ever be taken.
    pub interrupts: Vec<Interrupt>,
    pub is_sequence: bool,
    /// A stimulus comes from a file, and what it says that a load finds is not checked against the facts.
    pub believes_changes: bool,
    pub(super) is_clock_declared: bool,
    pub(super) own_objects: Vec<String>,
    /// The pointer arguments that are inputs.
    pub passed: Vec<Place>,
    /// Special registers that differ between calls, and are no inputs as no read of them was foreseen.
    pub unsettled_modes: Vec<Mode>,
    /// See [`Problem::protection`].
    pub(super) protection: std::sync::OnceLock<Option<crate::machine::Protection>>,
    pub(super) flash_commands: std::sync::OnceLock<Vec<Address>>,
    /// What it was built from.
    pub options: Options,
    pub startup: Startup,
    pub known: Known,
    pub(super) kept: State,
    pub(super) late: Late,
}

impl Problem {
    #[inline]
    pub fn input(&self, id: InputId) -> &Input {
        &self.inputs[id.index()]
    }

    pub fn input_count(&self) -> usize {
        self.inputs.count()
    }

    pub fn ids(&self) -> impl Iterator<Item = InputId> {
        self.inputs().map(|(id, _)| id)
    }

    /// Those that have been looked at so far: see [`Problem::look_at`].
    pub fn inputs(&self) -> impl Iterator<Item = (InputId, &Input)> {
        self.inputs.iter().map(|(index, input)| (InputId(index as u32), input))
    }

    /// The inputs with bits in this word that were listed when the problem was built, as all that
    /// are declared were. They are in the order of their ids, and staged ones are left out.
    #[inline]
    pub fn listed_in(&self, word: Address) -> &[InputId] {
        self.by_word.get(&word).map_or(&[], |ids| ids)
    }

    /// Ends every run before any of these instructions.
    pub fn halt_at(&mut self, places: Vec<Address>) {
        self.halts = places;
    }

    pub fn stub(&self, site: StubSite) -> Option<&Stub> {
        self.stubs.iter().find(|stub| stub.site == site)
    }

    /// The first address and the end of the array that starts here, where no symbol tells.
    pub fn unnamed_array(&self, start: Address) -> Option<(u32, u32)> {
        let object =
            self.known.any.unnamed_object(start).filter(|object| object.first == start.0)?;
        Some((object.first, object.last.checked_add(1)?))
    }

    /// For a word of state that only the entry stores to: what it can hold at the first call.
    pub fn left_for_entry(&self, id: InputId) -> Option<Allowed> {
        let input = self.input(id);
        let is_state = input.role == Role::FreedState
            && self.state == StateMode::Live
            && (input.scalar == Scalar::Float || self.image.globals().is_empty());
        let is_call = !matches!(self.shape, Shape::Until(_)) && self.incomplete().is_none();
        let (word, size) =
            input.place.bytes().filter(|_| is_state && is_call && input.place.bits == 32)?;
        (size == 4 && word == word.word() && self.program().kind(word) == Kind::Ram)
            .then_some(())?;
        numbers(&self.known.any.words(self.known.any.left_for(self.entry, word)?), 32)
    }

    /// Whether boot came to the entry under a mask, which other callers need not.
    pub fn starts_masked(&self) -> bool {
        self.start.registers().primask | self.start.registers().faultmask != 0
    }

    /// Why nothing can be proved of this problem, if that is so.
    pub fn incomplete(&self) -> Option<Incomplete> {
        self.known.incomplete
    }

    /// A store of the program whose pointer may lead to almost any object.
    pub fn wild_store(&self) -> Option<Address> {
        self.known.any.facts().wild_store().filter(|_| !self.environment.isolated)
    }

    /// How long its facts have taken.
    pub fn facts_time(&self) -> std::time::Duration {
        self.known.any.facts().time()
    }

    /// The handlers that can run, besides the entry and those that are fired on purpose.
    pub fn other_handlers(&self) -> impl Iterator<Item = &Interrupt> {
        self.interrupts.iter().filter(|interrupt| {
            !interrupt.handlers.contains(&self.entry)
                && !self.preempting.contains(&interrupt.exception)
        })
    }

    /// One of those that can come to the function that holds `place`, if the entry answers for them:
    /// as the whole program does, and code that pends exceptions.
    pub fn handler_to(&self, place: Address) -> Option<u16> {
        let (any, is_main) =
            (&self.known.any, self.image.symbol("main").is_some_and(|it| it.address == self.entry));
        let pends = [ICSR, NVIC_ISPR, STIR].into_iter().any(|it| any.footprint.may_write(it));
        let there = (is_main || pends)
            .then(|| any.facts().arriving(self.function_at(place), &self.start))?;
        let (callers, may_switch) = (there.exceptions(), is_main && there.is_in_task());
        let handlers = || self.other_handlers().map(|one| one.exception);
        handlers().find(|one| callers.contains(one)).or(handlers().next().filter(|_| may_switch))
    }

    pub fn interrupt(&self, exception: u16) -> Option<&Interrupt> {
        self.interrupts.iter().find(|interrupt| interrupt.exception == exception)
    }

    /// Whether the entry runs in a task that other tasks can take the core from.
    pub fn is_among_tasks(&self) -> bool {
        self.known.any.is_among_tasks()
    }

    /// The most whole iterations that the environment declares for a loop. `body` is where its
    /// blocks start, the head included.
    pub fn loop_bound(&self, head: Address, body: &[Address]) -> Option<u64> {
        self.loops.bound(head, body)
    }

    #[inline]
    pub fn prelude(&self, state: StateId) -> &[Action] {
        self.preludes.get(state.index()).map_or(&[], |actions| actions)
    }

    /// An exception by its handler's name, or else by the target's name for it.
    pub fn interrupt_name(&self, exception: u16) -> String {
        let table = self.image.vector_table();
        let handler = table.and_then(|table| *table.entries.get(usize::from(exception))?);
        let symbol = handler.and_then(|handler| self.image.function_at(handler));
        let own = symbol.filter(|symbol| !symbol.weak).map(|symbol| symbol.demangled.as_str());
        let name = own.or(self.target.interrupt_name(exception));
        name.map_or_else(|| Exception(exception).to_string(), str::to_owned)
    }

    /// What the variable of this size at `address` is called.
    pub fn variable_name(&self, address: Address, size: u32) -> String {
        match &self.image.leaves_in(address, size)[..] {
            [leaf] if leaf.address == address => leaf.name.clone(),
            _ => self.names().of_bytes(address, size).name,
        }
    }

    /// Where the function that holds this instruction starts, as far as can be told.
    pub fn function_at(&self, address: Address) -> Address {
        let called = || self.known.any.footprint.functions.range(..=address).next_back().copied();
        self.image
            .function_at(address)
            .map(|symbol| symbol.address)
            .or_else(called)
            .unwrap_or(self.entry)
    }

    /// The peripheral and system registers that the entry can read, and those it can write.
    pub fn registers_touched(&self) -> [&BTreeSet<Address>; 2] {
        let footprint = &self.known.any.footprint;
        [&footprint.registers_read, &footprint.registers_written]
    }

    /// Whether the entry is likely to load from this input's place in memory.
    pub fn is_seen_read(&self, input: &Input) -> bool {
        input.place.bytes().is_some_and(|(start, size)| self.kept.loaded.meets(start, size))
    }

    /// A reader of the code as it is at the start, with its stubs.
    pub fn code(&self) -> Code<'_> {
        self.program().code()
    }

    pub fn program(&self) -> Program<'_> {
        Program { image: &self.image, target: &self.target, state: &self.start, stubs: &self.stubs }
    }

    pub fn names(&self) -> Names<'_> {
        Names { program: self.program(), parameters: &self.parameters }
    }

    pub(super) fn add(&mut self, input: Input) -> InputId {
        let id = InputId(self.inputs.count() as u32);
        for part in input.place.parts().filter(|_| !input.staged) {
            if let Cell::Memory(word) | Cell::Device(word) = part.cell {
                self.by_word.entry(word).or_default().push(id);
            }
        }
        let is_as_default =
            || !input.each_iteration && self.program().value(input.place) == input.default;
        if matches!(input.role, Role::Argument | Role::Declared)
            && input.is_stored_first()
            && !is_as_default()
        {
            self.defaulted.push(id);
        }
        self.has_volatile_memory |= input.each_read && matches!(input.place.cell, Cell::Memory(_));
        self.inputs.push(input);
        id
    }

    /// What `stimulus` gives an input that is not chosen at each read.
    pub fn value(&self, id: InputId, stimulus: &Stimulus) -> u64 {
        stimulus.values.get(&id).copied().unwrap_or(self.input(id).default)
    }
}

/// A halfword of code as the graphs have it: from the image, where start-up may have yet to copy it.
pub fn halfword(problem: &Problem, address: Address) -> u16 {
    match problem.image.read(address, 2) {
        Some(&[low, high]) if problem.image.holds_code(address) => u16::from_le_bytes([low, high]),
        _ => problem.start.peek(address, Size::Half).unwrap_or(0) as u16,
    }
}
