//! Builds a problem: where an iteration starts and ends, and then what is free in it.

use super::arguments::{Arguments, Call};
use super::assumption::Assumption;
use super::declared;
use super::definition::{Between, Problem, Shape};
use super::devices::{Device, Devices};
use super::error::ProblemError;
use super::input::Cell;
use super::known::Known;
use super::loops::Loops;
use super::options::Options;
use super::prelude::handler_at;
use super::program::{Program, put_word};
use super::startup::Startup;
use super::state::State;
use super::stubs::Stub;
use super::tasks::{KernelCode, may_be_task, switch_stub};
use crate::boot::StubSite;
use crate::environment::Environment;
use crate::facts::Interrupt;
use crate::image::{Address, Image};
use crate::isa::{Flow, ItState, Register};
use crate::machine::{Kind, Machine, register};
use crate::target::Target;
use std::sync::Arc;

/// The address of code that the user named.
pub fn code_at(image: &Image, what: &'static str, name: &str) -> Result<Address, ProblemError> {
    let address = image.locate(name).map_err(|error| ProblemError::Name { what, error })?;
    let is_data = image.object_at(address).is_some()
        && image.symbol(name).is_some_and(|symbol| symbol.kind == crate::image::SymbolKind::Object);
    if is_data || !image.holds_code(address) {
        let (name, image) = (name.to_owned(), image.path().display().to_string());
        return Err(ProblemError::NotCode { what, name, address, image });
    }
    Ok(address)
}

/// The name of a Rust task stands for the function that runs it.
fn entry_at(image: &Image, name: &str) -> Result<Address, ProblemError> {
    code_at(image, "the entry", name)
        .or_else(|error| image.rust_tasks().get(name).copied().ok_or(error))
}

/// A problem whose state is yet to be freed, for that depends on what lies between iterations.
pub struct Draft {
    /// With only the declared inputs.
    pub problem: Problem,
    arguments: Arguments,
    is_call: bool,
}

/// What a trial run shows of the entry's caller.
#[derive(Clone, Copy)]
pub enum WayBack {
    /// It comes back to the entry, if need be once this interrupt is raised.
    Found(Option<u16>),
    Missing,
}

impl Draft {
    /// Boots the image, and resolves the names.
    pub fn new(
        image: Arc<Image>,
        target: Arc<Target>,
        options: &Options,
    ) -> Result<Self, ProblemError> {
        if may_be_task(&image, &target, options) {
            let looking = Options { finds_tasks: true, ..options.clone() };
            let startup = Startup::new(image.clone(), target.clone(), None, &looking)?;
            if startup.at_task(options)?.is_some() {
                return Self::after(&startup, options);
            }
        }
        let entry = entry_at(&image, &options.entry)?;
        let until =
            options.until.as_ref().map(|until| code_at(&image, "--until", until)).transpose()?;
        // A handler may first run half-way through start-up, which is no state to measure from.
        let is_handler = image.vector_tables().iter().any(|table| {
            table.entries.iter().skip(2).any(|&handler| handler == Some(entry))
                && entry != table.reset
        });
        let goal = (!(is_handler || options.after_boot) || until.is_some()).then_some(entry);
        Self::after(&Startup::new(image, target, goal, options)?, options)
    }

    /// The same, from a start-up that has already run with the same stubs.
    pub fn after(startup: &Startup, options: &Options) -> Result<Self, ProblemError> {
        let at_task = startup.at_task(options)?;
        let startup @ Startup { image, target, system, .. } = at_task.as_ref().unwrap_or(startup);
        let (entry, until) = match &at_task {
            Some(Startup { snapshot, .. }) => (snapshot.pc(), Some(snapshot.pc())),
            None => {
                let until = options.until.as_ref().map(|until| code_at(image, "--until", until));
                (entry_at(image, &options.entry)?, until.transpose()?)
            }
        };
        let mut assumptions = startup.assumptions.clone();
        let (hz, crystal) = crate::infer::core_clock(&startup.snapshot);
        assumptions.extend(crystal.filter(|_| options.clock.is_none()).map(Assumption::Crystal));
        let clock_hz = options.clock.or(hz);
        let mut stubs = Stub::all(image, options, clock_hz)?;
        stubs.extend(
            switch_stub(image, target, system).filter(|it| it.site != StubSite::Function(entry)),
        );
        if stubs.iter().any(|stub| stub.site == StubSite::Function(entry)) {
            return Err(ProblemError::StubbedEntry(options.entry.clone()));
        }

        let mut machine = Machine::from_snapshot(&startup.snapshot);
        let reached = startup.reached_entry && startup.snapshot.pc() == entry;
        let booted = Program { image, target, state: &startup.snapshot, stubs: &stubs };
        let is_call = is_call(&booted, entry, until, reached);
        let is_reset = image.vector_table().is_some_and(|table| table.reset == entry);
        let known = Known::new(startup, booted, options, entry, is_call, reached);
        let interrupts = known.any.facts().interrupts();
        attach(&mut machine, &interrupts, entry);
        let handler =
            handler_at(&mut machine, entry).filter(|_| until.is_none() && !reached && !is_reset);
        let mut arguments = Arguments::default();
        if let Some(handler) = handler {
            if known.incomplete.is_some()
                || options.environment.isolated
                || known.any.facts().uses_floats_besides(handler.exception.0)
            {
                give_float_context(&mut machine);
            }
        } else {
            if !reached {
                call_from_nowhere(&mut machine, image, entry);
            }
            arguments =
                Call { image, target, stubs: &stubs, known: &known, entry, is_call, reached }
                    .arguments(&mut machine);
            machine.set_pc(entry);
        }
        let registers = machine.registers_mut();
        registers.alias_of = handler.map_or(registers.exception, |handler| handler.exception.0);
        registers.alias = registers.alias_of.into();
        machine.cool_caches();
        let shape = match (handler, until) {
            (Some(handler), _) => Shape::Handler { exception: handler.exception.0 },
            (_, Some(until)) => Shape::Until(until),
            _ => Shape::Function { returns_to: Address::of_code(machine.register(Register::LR)) },
        };

        let start = machine.snapshot();
        let ends_a_run =
            |&at: &Address| !image.is_panic(entry) && Stub::functions(&stubs).all(|it| it != at);
        let halts = image.panics().filter(ends_a_run).collect();
        let mut problem = Problem {
            image: image.clone(),
            target: target.clone(),
            kernel_code: if options.environment.isolated {
                KernelCode::new(startup, &start)
            } else {
                KernelCode::default()
            },
            start,
            entry,
            shape,
            between: if reached { Between::Caller } else { Between::Reenter },
            waker: None,
            preempting: Vec::new(),
            halts,
            state: options.state(),
            clock_hz,
            environment: options.environment.clone(),
            automaton: Environment::default().compile(&[], &[])?,
            assumptions,
            premises: Arc::new([]),
            inputs: boxcar::Vec::new(),
            declared: Vec::new(),
            outputs: Vec::new(),
            stubs,
            devices: Devices::default(),
            outside: Vec::new(),
            fresh: std::mem::take(&mut arguments.fresh),
            parameters: std::mem::take(&mut arguments.parameters),
            by_word: Default::default(),
            defaulted: Vec::new(),
            has_volatile_memory: false,
            preludes: Vec::new(),
            loops: Loops::default(),
            is_sequence: options.sequence,
            believes_changes: false,
            is_clock_declared: options.clock.is_some(),
            own_objects: options.own_objects.clone(),
            passed: Vec::new(),
            unsettled_modes: Vec::new(),
            protection: std::sync::OnceLock::new(),
            flash_commands: std::sync::OnceLock::new(),
            interrupts,
            options: options.clone(),
            startup: Startup { reached_entry: reached, ..startup.clone() },
            known,
            kept: State::default(),
            late: Default::default(),
        };
        problem.declare(&mut machine)?;
        problem.let_preempt(&options.preempt, &mut machine)?;
        let functions: Vec<_> =
            problem.known.any.footprint.functions.iter().copied().chain([entry]).collect();
        problem.loops =
            Loops::resolve(&problem.names(), &problem.environment, &functions, clock_hz)?;
        Ok(Self { problem, arguments, is_call })
    }

    /// Works out what is free. Only a sequence needs the way back.
    pub fn finish(self, way_back: Option<WayBack>) -> Problem {
        let Self { mut problem, arguments, is_call } = self;
        match way_back {
            Some(WayBack::Found(waker)) => {
                let woken = waker.map(|waker| Assumption::Woken(problem.interrupt_name(waker)));
                problem.assumptions.extend(woken);
                problem.waker = waker;
            }
            Some(WayBack::Missing) => {
                problem.between = Between::Reenter;
                problem.assumptions.push(Assumption::Reentered);
            }
            None => {}
        }
        let has_other_callers = problem.between == Between::Reenter
            || problem.known.has_several_first_callers(problem.program(), problem.entry)
            || problem.known.first.is_some() && problem.caller_has_hidden_locals();
        let is_called =
            matches!(problem.shape, Shape::Function { .. }) && problem.known.any.is_reached();
        if problem.is_sequence && is_called && has_other_callers && problem.incomplete().is_none() {
            problem.known.skip_callers(
                &problem.startup,
                &problem.stubs,
                &problem.options,
                (problem.entry, problem.between),
            );
        }
        problem.free_state(arguments, is_call);
        problem.free_modes();
        problem.list_assumptions();
        Problem { premises: problem.list_premises().into(), ..problem }
    }
}

impl Problem {
    /// Resolves the environment: its inputs, outputs, automaton and preludes.
    fn declare(&mut self, machine: &mut Machine) -> Result<(), ProblemError> {
        self.devices = Devices::new(Device::all(&self.names(), &self.environment)?);
        let handed = self.stubs.iter().flat_map(|stub| &stub.handed);
        let handed = handed.flat_map(|one| one.named.place.parts()).map(|_| 0);
        self.outside =
            self.devices.all.iter().flat_map(Device::first_words).chain(handed).collect();
        let mut inputs = declared::inputs(&self.names(), &self.environment)?;
        inputs.iter().for_each(|(_, input)| self.devices.declare(input.place));
        let rest = self.devices.rest_of_messages(&self.environment);
        if !rest.is_empty() {
            self.environment.inputs.extend(rest);
            inputs = declared::inputs(&self.names(), &self.environment)?;
            inputs.iter().for_each(|(_, input)| self.devices.declare(input.place));
        }
        let outputs = declared::outputs(&self.names(), &self.environment)?;
        let input_slots = inputs
            .iter()
            .map(|(spec, one)| declared::slot(*spec, &one.name, &one.scalar, one.place.bits));
        let output_slots = outputs
            .iter()
            .map(|(spec, one)| declared::slot(*spec, &one.name, &one.scalar, one.place.bits));
        self.automaton = self
            .environment
            .compile(&input_slots.collect::<Vec<_>>(), &output_slots.collect::<Vec<_>>())?;
        self.outputs = outputs.into_iter().map(|(_, output)| output).collect();
        let mut slots = vec![Vec::new(); self.environment.inputs.len()];
        for (spec, input) in inputs {
            let id = self.add(input);
            slots[spec].push(id);
            self.declared.push(id);
        }
        let preludes =
            self.environment.states.iter().map(|state| self.prelude_of(state, &slots, machine));
        self.preludes = preludes.collect::<Result<_, _>>()?;
        Ok(())
    }
}

/// Whether the entry is the first instruction of a function.
fn is_call(program: &Program, entry: Address, until: Option<Address>, reached: bool) -> bool {
    if let Some(function) = program.image.function_at(entry) {
        // A loop may start at a function's first instruction; an iteration of it has locals, not
        // arguments.
        return function.address == entry && !(reached && until == Some(entry));
    }
    let call = Address::of_code(program.cell(Cell::Core(Register::LR))).plus(4u32.wrapping_neg());
    let flow = program.code().decode(call, ItState::default()).map(|call| call.flow());
    until.is_none()
        || !reached
        || until != Some(entry)
            && matches!(flow, Some(Flow::Call { target, .. }) if target == entry)
}

/// Makes the machine a thread on the main stack, about to call a function that returns to just past
/// the entry's own code.
fn call_from_nowhere(machine: &mut Machine, image: &Image, entry: Address) {
    const ON_PROCESS_STACK: u32 = 2;
    const UNPRIVILEGED: u32 = 1;
    let ends = image.segments().iter().filter(|s| entry.0.wrapping_sub(s.run.0) < s.size);
    let end =
        ends.map(|segment| segment.run.plus(segment.size + 3).word()).next().unwrap_or_default();
    let registers = machine.registers_mut();
    if registers.control & ON_PROCESS_STACK != 0 {
        std::mem::swap(&mut registers.general[Register::SP.index()], &mut registers.other_stack);
    }
    registers.control &= !(ON_PROCESS_STACK | UNPRIVILEGED);
    registers.exception = 0;
    registers.general[..Register::SP.index()].fill(0);
    registers.general[Register::LR.index()] = end.0 | 1;
}

/// Puts `entry` in a vector table in RAM, if the program does so after start-up.
fn attach(machine: &mut Machine, interrupts: &[Interrupt], entry: Address) {
    let late = interrupts.iter().find(|interrupt| interrupt.handlers.contains(&entry));
    if let Some(late) = late.filter(|_| handler_at(machine, entry).is_none()) {
        let map = &machine.chip().map;
        let vector = map
            .canonical(Address(machine.stored(register::VTOR)).plus(4 * u32::from(late.exception)));
        if map.kind_at(vector) == Kind::Ram {
            put_word(machine, vector, entry.0 | 1);
        }
    }
}

/// Makes the interrupted code one that has used the FPU, so that a handler has to stack its registers.
fn give_float_context(machine: &mut Machine) {
    let is_on = machine.stored(register::CPACR) >> 20 & 3 != 0;
    let is_automatic = machine.stored(register::FPCCR) >> register::FPCCR_ASPEN & 1 == 1;
    if machine.chip().target.fpu && is_on && is_automatic {
        machine.registers_mut().control |= 1 << register::CONTROL_FPCA;
    }
}
