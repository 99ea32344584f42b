//! Runs iterations on the concrete machine. Every reported figure comes from here.
//!
//! An iteration goes: the code that lies between iterations (unless it is the first), the inputs are
//! stored, the state's prelude, and then the counted part. All four read from the same ports.

mod changed;
mod detours;
mod drive;
mod polling;
mod ports;
mod stall;
mod trips;
mod world;

pub use polling::Polling;
pub use ports::MOST_REMEMBERED;
pub use trips::Trip;

use super::iteration::{Breach, End, Iteration, Observer};
use crate::image::Address;
use crate::isa::{Register, Size};
use crate::machine::{Exception, Machine, Snapshot};
use crate::problem::{
    Action, Between, Cell, Confined, Input, Port, Problem, Shape, Stimulus, Stub, Waits, constant,
    joined,
};
use crate::timing::Cycles;
use crate::value::Words;
use drive::Goal;
use world::Books;

/// How long an iteration may be unless [`Runner::set_limit`] says otherwise.
const USUAL_LIMIT: u64 = 100_000_000;

pub struct Runner<'s> {
    problem: &'s Problem,
    machine: Machine,
    books: Books,
    limit: u64,
    /// The counted part stops after so many instructions.
    pause: Option<u64>,
    should_stop: Option<&'s (dyn Fn() -> bool + Sync)>,
    /// Return addresses, and places where handlers fire, that have a breakpoint.
    returns: Vec<Address>,
    carried: Carried,
}

/// What a sequence carries besides the machine.
#[derive(Clone, Debug, Default)]
struct Carried {
    has_run: bool,
    /// The time that preludes have let pass.
    elapsed: Cycles,
    /// The part of the period that the last iteration used up.
    spent: Cycles,
}

/// A runner between two iterations. It can be restored on another runner of the same problem.
#[derive(Clone)]
pub struct Saved {
    machine: Snapshot,
    carried: Carried,
    latched: Vec<(Address, u32)>,
    outside: Vec<u32>,
}

impl<'s> Runner<'s> {
    pub fn new(problem: &'s Problem) -> Self {
        let mut machine = Machine::from_snapshot(&problem.start);
        Stub::functions(&problem.stubs).for_each(|function| machine.add_breakpoint(function));
        if let Shape::Until(until) = problem.shape {
            machine.add_breakpoint(until);
        }
        problem.halts.iter().for_each(|&halt| machine.add_breakpoint(halt));
        let mut runner = Self {
            problem,
            machine,
            books: Books::new(problem),
            limit: USUAL_LIMIT,
            pause: None,
            should_stop: None,
            returns: Vec::new(),
            carried: Carried::default(),
        };
        runner.set_waits(&Waits::default());
        runner
    }

    pub fn set_waits(&mut self, waits: &Waits) {
        self.books.trips.watch(self.problem, waits);
        self.books.trips.heads().for_each(|head| self.machine.add_breakpoint(head));
    }

    /// An iteration in which one of these stores leaves its objects is `End::Forbidden`.
    pub fn confine(&mut self, stores: &Confined) {
        self.books.confined.clone_from(stores);
    }

    /// An iteration that runs more instructions than this, waiting included, is `End::TooLong`.
    pub fn set_limit(&mut self, instructions: u64) {
        self.limit = instructions;
    }

    /// So is one during which this comes to hold. It is asked now and then in a long iteration.
    pub fn set_stop(&mut self, should_stop: &'s (dyn Fn() -> bool + Sync)) {
        self.should_stop = Some(should_stop);
    }

    /// Goes back to before the first iteration.
    pub fn reset(&mut self) {
        self.machine.restore(&self.problem.start);
        self.carried = Carried::default();
        self.books.reset(self.problem);
    }

    pub fn iterate<O: Observer>(&mut self, stimulus: &Stimulus, observer: &mut O) -> Iteration {
        self.books.ports.clear();
        self.books.walked.clear();
        self.books.changed.begin(stimulus);
        self.expect_preemptions(stimulus);
        (self.books.ticks_taken, self.books.out_of_bounds) = (0, None);
        if let Err(end) = self.prepare(stimulus, observer) {
            let end = End::NotReached(Box::new(end));
            let (cycles, waiting) = (Cycles(0), Cycles(0));
            return Iteration { cycles, waiting, instructions: 0, end, outputs: self.outputs() };
        }
        self.carried.has_run = true;
        self.books.trips.clear();
        self.books.changed.begin_counting();
        self.machine.begin_timing();
        self.machine.pass_breakpoint();
        let (began, first) = (self.machine.cycles(), self.machine.instructions());
        let goal = self.goal();
        let end = self.drive::<O, true>(goal, self.limit, stimulus, observer);
        if end == End::Completed {
            self.settle(observer);
        }
        let out_of_bounds = self.books.out_of_bounds.filter(|_| end == End::Completed);
        let end = out_of_bounds.map_or(end, |at| End::Forbidden(Breach::OutOfBounds { at }));
        self.carried.spent = self.machine.cycles() - began;
        let (waiting, waited) = self.books.trips.waited();
        Iteration {
            cycles: self.carried.spent - waiting,
            waiting,
            instructions: self.machine.instructions() - first - waited,
            end,
            outputs: self.outputs(),
        }
    }

    /// With `pause`, leaves the machine after so many counted instructions, which is `End::TooLong`.
    pub fn iterate_until(&mut self, stimulus: &Stimulus, pause: Option<u64>) -> Iteration {
        self.pause = pause;
        let iteration = self.iterate(stimulus, &mut ());
        self.pause = None;
        iteration
    }

    /// The values that the last iteration took from each port that it used.
    pub fn reads(&self) -> impl Iterator<Item = (Port, &[u32])> {
        self.books.ports.reads()
    }

    /// Rewrites the last iteration's stimulus so that other code stores in mid-iteration only where
    /// a value given at the start would not do as well.
    pub fn simplify_changes(&self, stimulus: &mut Stimulus) {
        self.books.changed.simplify(stimulus);
    }

    /// The bits of a port's values that have been asked for.
    pub fn mask(&self, port: Port) -> u32 {
        self.books.ports.mask(port)
    }

    pub fn save(&mut self) -> Saved {
        let (carried, latched) = (self.carried.clone(), self.books.latched.clone());
        Saved {
            machine: self.machine.snapshot(),
            carried,
            latched,
            outside: self.books.outside.clone(),
        }
    }

    pub fn restore(&mut self, saved: &Saved) {
        self.machine.restore(&saved.machine);
        self.carried.clone_from(&saved.carried);
        self.books.latched.clone_from(&saved.latched);
        self.books.outside.clone_from(&saved.outside);
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Brings the machine to the entry, with the inputs in place.
    fn prepare(&mut self, stimulus: &Stimulus, observer: &mut impl Observer) -> Result<(), End> {
        let problem = self.problem;
        if self.carried.has_run {
            match problem.between {
                Between::Caller => self.run_caller(stimulus, observer)?,
                Between::Reenter => {
                    self.machine.registers_mut().clone_from(problem.start.registers());
                    self.machine.set_pc(problem.start.pc());
                }
            }
        }
        self.books.changed.inputs_are_stored();
        let is_first = !self.carried.has_run;
        let applies = |input: &Input| is_first || input.each_iteration;
        // Both lists are in the order of ids, which is the order that inputs are laid in.
        let mut defaults = problem.defaulted.iter().peekable();
        for (&id, &value) in &stimulus.values {
            while let Some(&absent) = defaults.next_if(|&&other| other <= id) {
                if absent < id && applies(problem.input(absent)) {
                    self.store(problem.input(absent), problem.input(absent).default);
                }
            }
            if applies(problem.input(id)) && problem.input(id).is_stored_first() {
                self.store(problem.input(id), value);
            }
        }
        for input in defaults.map(|&id| problem.input(id)).filter(|input| applies(input)) {
            self.store(input, input.default);
        }
        problem.prelude(stimulus.state).iter().try_for_each(|one| self.act(one, stimulus, observer))
    }

    fn act(
        &mut self,
        action: &Action,
        stimulus: &Stimulus,
        observer: &mut impl Observer,
    ) -> Result<(), End> {
        match action {
            Action::Raise(exception) => self.run_handler(Exception(*exception), stimulus, observer),
            Action::Fill(inputs) => {
                for &id in inputs {
                    self.store(self.problem.input(id), self.problem.value(id, stimulus));
                }
                Ok(())
            }
            Action::Deliver(delivery) => {
                self.books.delivering = Some(*delivery);
                let ended = self.run_handler(Exception(delivery.exception), stimulus, observer);
                self.books.delivering = None;
                ended
            }
            Action::Set { word, value } => {
                self.books.outside[*word] = *value;
                Ok(())
            }
            Action::Drain { exception, enabled, most } => {
                for _ in 0..*most {
                    if enabled.of(self.machine.stored(enabled.address)) == 0 {
                        break;
                    }
                    self.run_handler(Exception(*exception), stimulus, observer)?;
                }
                Ok(())
            }
            Action::Elapse(time) => {
                let due = self.problem.ticks_in(self.carried.elapsed, *time);
                // Ticks that the caller waited for are part of the period.
                let ticks = due.saturating_sub(std::mem::take(&mut self.books.ticks_taken));
                self.carried.elapsed += *time;
                self.machine.elapse(*time - std::mem::take(&mut self.carried.spent));
                (0..ticks)
                    .try_for_each(|_| self.run_handler(Exception::SYS_TICK, stimulus, observer))
            }
        }
    }

    fn goal(&mut self) -> Goal {
        match self.problem.shape {
            Shape::Handler { exception } => Goal::Handle(Exception(exception)),
            Shape::Until(until) => Goal::Reach(until),
            Shape::Function { .. } => {
                let to = Address::of_code(self.machine.register(Register::LR));
                if !self.returns.contains(&to) {
                    self.returns.push(to);
                    self.machine.add_breakpoint(to);
                }
                Goal::Return { to, stack: self.machine.register(Register::SP) }
            }
        }
    }

    #[inline]
    fn word(&self, cell: Cell) -> u32 {
        match cell {
            Cell::Core(register) => self.machine.register(register),
            Cell::Single(index) => self.machine.registers().single[usize::from(index)],
            Cell::Mode(mode) => self.machine.registers().mode(mode),
            Cell::Memory(word) => self.machine.peek(word, Size::Word).unwrap_or(0),
            Cell::Device(word) => self.machine.stored(word),
            Cell::Outside(word) => self.books.outside[word as usize],
        }
    }

    #[inline]
    fn store(&mut self, input: &Input, value: u64) {
        let value = constant(&mut Words, value);
        for part in input.place.parts() {
            let word = input.lay(&mut Words, part, self.word(part.cell), value);
            match part.cell {
                Cell::Core(register) => {
                    self.machine.registers_mut().general[register.index()] = word
                }
                Cell::Single(index) => {
                    self.machine.registers_mut().single[usize::from(index)] = word
                }
                Cell::Mode(mode) => *self.machine.registers_mut().mode_mut(mode) = word,
                Cell::Memory(address) => crate::problem::put_word(&mut self.machine, address, word),
                Cell::Device(address) => self.machine.keep(address, word),
                Cell::Outside(index) => self.books.outside[index as usize] = word,
            }
        }
    }

    fn outputs(&self) -> smallvec::SmallVec<[u64; 4]> {
        let latched =
            |cell| self.books.latched.iter().find(|(word, _)| cell == Cell::Device(*word));
        let outputs = self.problem.outputs.iter().map(|output| {
            joined(output.place.gather(&mut Words, |_, cell| match latched(cell) {
                Some(&(_, written)) if output.is_latched => written,
                _ => self.word(cell),
            }))
        });
        outputs.collect()
    }
}
