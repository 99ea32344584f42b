//! Iterations, and what lies before and between them. The order is the concrete runner's.

use super::executor::Executor;
use super::summary::MOST_ROUNDS;
use crate::bound::dag::{Cause, Dag, Label, NodeId, Note};
use crate::bound::ending::Gap;
use crate::bound::guard::Guard;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::{
    Builder, Context, FLAGS, Key, Memory, Outline, Own, State, Trail, values_of,
};
use crate::bound::symbolic::induction::{Invariant, Trial, absorb, at_spot, generalise};
use crate::bound::symbolic::sharing::Running;
use crate::image::Address;
use crate::isa::fpscr;
use crate::isa::{Register, Registers, Size};
use crate::machine::Exception;
use crate::machine::register::CONTROL_SPSEL;
use crate::problem::{Action, Between, Cell, Role, Shape};
use crate::timing::Cycles;
use crate::value::{Compare, Domain, Logic, Range, Term, Value};

/// Control may pass to so many routines that no call led to, as it does when returning outwards.
const MOST_ROUTINES: usize = 256;

/// One iteration and the automaton's move after it, as a function of the state it starts in.
pub struct Stage {
    /// It ends with the iteration: the last of a sequence needs no move.
    pub dag: Dag,
    /// Holds if the automaton's state admits the iteration's inputs.
    pub admitted: Term,
    /// Holds if the iteration completes and the automaton can move.
    pub goes_on: Term,
    /// What each of [`Carried::variables`] is afterwards.
    pub next: Vec<Term>,
}

/// A sequence of any length.
pub struct Carried {
    pub first: Stage,
    /// Every later iteration, from the state that the one before left.
    pub later: Option<Stage>,
    /// That state, in `later`: all that iterations change.
    pub variables: Vec<Term>,
}

impl Carried {
    pub fn stages(&self) -> impl Iterator<Item = &Stage> {
        std::iter::once(&self.first).chain(&self.later)
    }
}

impl Executor<'_> {
    /// The plan's iterations, one after another in one dag.
    pub fn sequence(&mut self) -> Result<Dag, Halt> {
        let start = self.start();
        let mut state = self.iteration(start, 0)?;
        for index in 1..self.graph.plan.iterations {
            state = state.and_then(|state| self.moved(state));
            let Some(earlier) = state else { break };
            state = self.next_iteration(earlier, index)?;
        }
        self.graph.dag.end = state.map(|mut state| self.graph.close(&mut state, 1));
        self.graph.check_limits()?;
        Ok(std::mem::take(&mut self.graph.dag))
    }

    /// The first iteration, and one that stands for all the others. `None` if none does.
    pub fn carried(&mut self) -> Result<Option<Carried>, Halt> {
        let carried = self.carry()?;
        self.graph.check_limits().map(|()| carried)
    }

    fn carry(&mut self) -> Result<Option<Carried>, Halt> {
        let start = self.start();
        let after = self.iteration(start, 0)?;
        let (mut first, moved) = self.stage(after);
        let Some(mut moved) = moved else {
            return Ok(Some(Carried { first, later: None, variables: Vec::new() }));
        };
        // What the first iteration's conditions say of its values holds for every later one.
        let mut entry = moved.clone();
        (entry.guard, entry.trail) = (Guard::ALWAYS, Trail::new(NodeId::START, None));
        let mut invariant = Invariant::default();
        for _ in 0..MOST_ROUNDS {
            let (mut general, horizon) = (entry.clone(), self.graph.terms.next());
            let variables = generalise(&mut self.graph, &mut general, &invariant, None, false);
            let after = self.next_iteration(general.clone(), 0)?;
            let (mut later, again) = self.stage(after);
            if let Some(again) = again {
                let mut trial = Trial {
                    general,
                    again,
                    trips: None,
                    staying: Context { facts: Vec::new(), horizon },
                };
                match absorb(&mut self.graph, &mut invariant, &mut entry, &mut trial) {
                    Some(true) => continue,
                    Some(false) => later.next = self.at_spots(&mut trial.again, &variables),
                    None => break,
                }
            } else {
                later.next = vec![Term::FALSE; variables.len()];
            }
            first.next = self.at_spots(&mut moved, &variables);
            let mut variables: Vec<Term> =
                variables.into_iter().map(|(_, variable)| variable).collect();
            // What the first iteration chose and no later one changes is carried too.
            let roots = [&later.dag.conditions()[..], &later.next, &[later.goes_on]].concat();
            let at_start = self.graph.terms.variables(
                &self.graph.findings.state.values().flatten().copied().collect::<Vec<_>>(),
            );
            for kept in self
                .graph
                .terms
                .variables(&roots)
                .into_iter()
                .filter(|variable| *variable < horizon || at_start.contains(variable))
            {
                variables.push(kept);
                first.next.push(kept);
                later.next.push(kept);
            }
            return Ok(Some(Carried { first, later: Some(later), variables }));
        }
        Ok(None)
    }

    fn at_spots(
        &mut self,
        state: &mut State,
        spots: &[(crate::bound::symbolic::induction::Spot, Term)],
    ) -> Vec<Term> {
        let values =
            spots.iter().map(|&(spot, variable)| match at_spot(&mut self.graph, state, spot) {
                Some(value) => value.term,
                None => self.graph.terms.variable(self.graph.terms.range(variable)),
            });
        values.collect()
    }

    /// Takes the dag of the iteration that ended in `state`, and makes the automaton's move.
    fn stage(&mut self, mut state: Option<Box<State>>) -> (Stage, Option<Box<State>>) {
        self.graph.dag.end = state.as_mut().map(|state| self.graph.close(state, 1));
        let moved = state.and_then(|state| self.moved(state));
        let conditions = moved.as_ref().map_or(vec![Term::FALSE], |state| {
            self.graph.guards.conditions(state.guard, Guard::ALWAYS)
        });
        let goes_on = conditions
            .into_iter()
            .fold(Term::TRUE, |all, one| self.graph.terms.logic(Logic::And, all, one));
        (
            Stage {
                dag: std::mem::take(&mut self.graph.dag),
                admitted: self.admitted,
                goes_on,
                next: Vec::new(),
            },
            moved,
        )
    }

    pub fn moved(&mut self, mut state: Box<State>) -> Option<Box<State>> {
        self.graph.move_automaton(&mut state).then_some(state)
    }

    fn start_registers(&mut self) -> Registers<Value, Value> {
        let bit = |_: &mut Builder, bit| if bit { Value::TRUE } else { Value::FALSE };
        let (problem, graph) = (self.graph.problem, &mut self.graph);
        let mut registers = problem.start.registers().map(graph, Builder::constant, bit);
        // Few entries look at what earlier code left, so a run that is otherwise concrete stays so.
        let was_concrete = graph.meter.is_concrete;
        for register in problem.leftover_registers() {
            registers.general[register.index()] = graph.fresh(Range::FULL);
        }
        let is_on_main_stack = problem.start.registers().control >> CONTROL_SPSEL & 1 == 0;
        if is_on_main_stack && problem.process_stack_varies() {
            registers.other_stack = graph.fresh(Range::with_bits(3, 0));
        }
        if problem.flags_vary() {
            let mut values = values_of(&mut registers);
            for index in FLAGS {
                *values[index] = graph.fresh_register(index, &Outline::Within(Range::BIT));
            }
            drop(values);
            registers.greater_equal = graph.fresh(Range::between(0, 0xf));
            registers.fpscr.exceptions = graph.fresh(Range::with_bits(!fpscr::EXCEPTIONS, 0));
        }
        graph.meter.is_concrete = was_concrete;
        registers
    }

    pub fn start(&mut self) -> Box<State> {
        let problem = self.graph.problem;
        let mut state = Box::new(State {
            pc: problem.start.pc(),
            registers: self.start_registers(),
            memory: Memory::default(),
            forgotten: Default::default(),
            saved: Default::default(),
            facts: Default::default(),
            floats: Default::default(),
            passed: Default::default(),
            looked_up: None,
            guard: Guard::ALWAYS,
            trail: Trail::new(NodeId::START, None),
            busy: Term::TRUE,
            surely_busy: 0,
        });
        for (id, input) in
            problem.inputs().filter(|(_, input)| !input.each_iteration && !input.each_read)
        {
            if matches!(input.place.cell, Cell::Core(_) | Cell::Single(_) | Cell::Mode(_)) {
                let value = self.graph.first_value(id);
                self.graph.store_input(&mut state, input, value);
            } else if input.role == Role::Declared {
                let value = self.graph.first_value(id);
                self.graph.hold(&mut state, Own::Input(id), value);
            }
        }
        self.graph.start_automaton(&mut state);
        let mut unknown = Vec::new();
        for index in 0..13 {
            let cell = Cell::Core(Register::new(index));
            match problem.unknown_pointer(cell) {
                Some(_) if self.graph.plan.follows_unknown => {
                    state.registers.general[usize::from(index)] = self.graph.fresh(Range::FULL);
                }
                Some(_) => unknown.push(Gap::UnknownPointer(cell)),
                None => {}
            }
        }
        let unproved = problem.boot_failure().map(|_| Gap::UnfinishedStartUp);
        let unproved = unproved.or(problem.incomplete().map(|_| Gap::NoFacts));
        for gap in unproved.into_iter().chain(unknown) {
            let node = self.graph.close(&mut state, 1);
            self.graph.record_exit(node, state.guard, Cause::Gap(gap), problem.entry, None);
        }
        state
    }

    fn next_iteration(
        &mut self,
        state: Box<State>,
        index: u32,
    ) -> Result<Option<Box<State>>, Halt> {
        self.come_back(state)?.map_or(Ok(None), |state| self.iteration(state, index))
    }

    /// From the end of one iteration to the entry.
    pub fn come_back(&mut self, mut state: Box<State>) -> Result<Option<Box<State>>, Halt> {
        self.graph.note(&mut state, Note::NextStimulus);
        Ok(match self.graph.problem.between {
            Between::Caller => self.run_caller(state)?,
            Between::Reenter => {
                (state.registers, state.pc) =
                    (self.start_registers(), self.graph.problem.start.pc());
                state.saved.clear();
                Some(state)
            }
        })
    }

    pub fn iteration(&mut self, state: Box<State>, index: u32) -> Result<Option<Box<State>>, Halt> {
        let (first, horizon) = (self.graph.dag.next_node(), self.graph.terms.next());
        let Some(state) = self.prepared(state)? else { return Ok(None) };
        self.nesting += 1;
        let done = self.counted_part(state, index);
        self.nesting -= 1;
        self.add_region(first, horizon);
        done
    }

    /// Chooses an iteration's inputs, and runs its prelude.
    pub fn prepared(&mut self, mut state: Box<State>) -> Result<Option<Box<State>>, Halt> {
        self.records.accesses = Default::default();
        let to_store = self.graph.choose_inputs(&mut state);
        let (current, possible) = self.graph.automaton_states(&mut state);
        let (mut rest, mut ready) = (Some(state), Vec::new());
        self.admitted = Term::FALSE;
        for &id in &possible {
            let Some(state) = rest.take() else { break };
            let is_it = if possible.len() == 1 {
                Value::TRUE
            } else {
                state.tracker(&mut self.graph.terms).compare_with(Compare::Equal, current, id.0)
            };
            let [here, others] = self.graph.fork(state, is_it, Label::Other);
            rest = others;
            let Some(mut state) = here else { continue };
            self.graph.note(&mut state, Note::State(id));
            let values = self.graph.values(&mut state, false);
            let admitted = self.graph.problem.automaton.admits(
                &mut state.tracker(&mut self.graph.terms),
                id,
                &values.valuation(),
            );
            let this_way = self.graph.terms.logic(Logic::And, is_it.term, admitted.term);
            self.admitted = self.graph.terms.logic(Logic::Or, self.admitted, this_way);
            if !self.graph.assume(&mut state, admitted) {
                continue;
            }
            for &(input, value) in &to_store {
                self.graph.store_input(&mut state, self.graph.problem.input(input), value);
            }
            let mut state = Some(state);
            for action in self.graph.problem.prelude(id) {
                self.records.running = Running::Prelude;
                let acted = state.map_or(Ok(None), |state| self.act(action, state));
                self.records.running = Running::Program;
                state = acted?;
            }
            ready.extend(state);
        }
        Ok(self.graph.merge_all(ready))
    }

    fn counted_part(
        &mut self,
        mut state: Box<State>,
        index: u32,
    ) -> Result<Option<Box<State>>, Halt> {
        self.graph.close(&mut state, 1);
        state.trail.iteration = Some(index);
        let begun = self.stepper().begin_timing(state, true);
        let Some(state) = self.graph.merge_all(begun) else { return Ok(None) };
        let done = match self.graph.problem.shape {
            Shape::Until(until) => self.run_to(state, until, false)?,
            Shape::Handler { exception } => self.interrupt_any(state, Exception(exception))?,
            Shape::Function { returns_to } => self.run_call(state, returns_to)?,
        };
        Ok(done.and_then(|state| self.unless_erasing(state)).map(|mut state| {
            self.graph.note(&mut state, Note::Finish);
            self.graph.close(&mut state, 1);
            state.trail.iteration = None;
            state
        }))
    }

    /// Ends the paths on which no wait has counted the time of an erase.
    fn unless_erasing(&mut self, mut state: Box<State>) -> Option<Box<State>> {
        let store = self.graph.erasing(&mut state);
        let is_done = state.tracker(&mut self.graph.terms).compare_with(Compare::Equal, store, 0);
        let [done, stalled] = self.graph.fork(state, is_done, Label::Other);
        if let Some(state) = stalled {
            let at = Address(store.range.unsigned().1);
            self.graph.exit(state, Cause::Gap(Gap::FlashProgramming), at, None);
        }
        done
    }

    /// Runs the entry to its return. A caller may call it from several places, so where it returns
    /// to is kept as a value, and the state is left at `usual`.
    fn run_call(&mut self, state: Box<State>, usual: Address) -> Result<Option<Box<State>>, Halt> {
        let (link, mut done) = (state.registers.general[Register::LR.index()], Vec::new());
        let entry = self.graph.problem.entry;
        for (mut state, link) in self.stepper().by_value(state, link, entry) {
            state.registers.general[Register::LR.index()] = self.graph.constant(link);
            let Some(mut state) = self.run_to(state, Address::of_code(link), true)? else {
                continue;
            };
            let site = self.return_sites.insert_full(state.pc).0;
            let site = self.graph.pair(site as u64);
            self.graph.hold(&mut state, Own::ReturnSite, site);
            state.pc = usual;
            done.push(state);
        }
        Ok(self.graph.merge_all(done))
    }

    /// Runs the caller from where the entry has returned to.
    fn run_caller(&mut self, mut state: Box<State>) -> Result<Option<Box<State>>, Halt> {
        let ([site, _], entry) =
            (self.graph.held(&mut state, Own::ReturnSite), self.graph.problem.entry);
        let mut sites: Vec<Address> = self.return_sites.iter().copied().collect();
        sites.extend(sites.is_empty().then_some(state.pc));
        let (mut rest, mut arrived) = (Some(state), Vec::new());
        for (index, pc) in (0..).zip(sites) {
            let Some(state) = rest.take() else { break };
            let is_it =
                state.tracker(&mut self.graph.terms).compare_with(Compare::Equal, site, index);
            let [here, others] = self.graph.fork(state, is_it, Label::Other);
            rest = others;
            let Some(mut state) = here else { continue };
            state.pc = pc;
            arrived.extend(if pc == entry {
                Some(state)
            } else {
                self.run_to(state, entry, false)?
            });
        }
        Ok(self.graph.merge_all(arrived))
    }

    /// Runs until control gets to `end`: with `by_return` only as a return does, else in any way.
    pub fn run_to(
        &mut self,
        state: Box<State>,
        end: Address,
        by_return: bool,
    ) -> Result<Option<Box<State>>, Halt> {
        self.stop_at = (!by_return).then_some(end);
        let (mut running, mut arrived) = (vec![state], Vec::new());
        for count in 0.. {
            let Some(state) = running.pop() else { break };
            if count > MOST_ROUTINES {
                let at = state.pc;
                self.graph.exit(state, Cause::Gap(Gap::UnknownJump), at, None);
                continue;
            }
            let (start, waiting) = (state.pc, running.len());
            for state in self.invoke(state, None, by_return.then_some(end))? {
                if state.pc == end { arrived.push(state) } else { running.push(state) }
            }
            let returned = &mut running[waiting..];
            if !by_return && !returned.is_empty() && self.graph.problem.has_other_callers(start) {
                for state in returned {
                    let (node, gap) = (self.graph.close(state, 1), Cause::Gap(Gap::OtherCallers));
                    self.graph.record_exit(node, state.guard, gap, start, None);
                }
            }
            running = self.merge_by_address(running);
        }
        Ok(self.graph.merge_all(arrived))
    }

    fn act(&mut self, action: &Action, mut state: Box<State>) -> Result<Option<Box<State>>, Halt> {
        match *action {
            Action::Raise(exception) => self.run_handler(state, Exception(exception)),
            Action::Fill(ref inputs) => {
                for &id in inputs {
                    let value = self.graph.held(&mut state, Own::Input(id));
                    self.graph.store_input(&mut state, self.graph.problem.input(id), value);
                }
                Ok(Some(state))
            }
            Action::Deliver(delivery) => {
                self.records.delivering = Some(delivery);
                let done = self.run_handler(state, Exception(delivery.exception));
                self.records.delivering = None;
                done
            }
            Action::Elapse(time) => self.elapse(state, time),
            Action::Set { word, value } => {
                let value = self.graph.constant(value);
                self.graph.hold_word(&mut state, Own::Outside(word), value);
                Ok(Some(state))
            }
            Action::Drain { exception, enabled, most } => {
                let (mut rest, mut drained) = (Some(state), Vec::new());
                for _ in 0..most {
                    let Some(mut state) = rest.take() else { break };
                    let control =
                        self.graph.get(&mut state, Key::of(enabled.address), 0, Size::Word);
                    let mut d = state.tracker(&mut self.graph.terms);
                    let bits = d.extract(control, enabled.low_bit, enabled.bits);
                    let is_idle = d.compare_with(Compare::Equal, bits, 0);
                    let [idle, busy] = self.graph.fork(state, is_idle, Label::Other);
                    drained.extend(idle);
                    rest = busy
                        .map_or(Ok(None), |state| self.run_handler(state, Exception(exception)))?;
                }
                Ok(self.graph.merge_all(drained.into_iter().chain(rest).collect()))
            }
        }
    }

    fn elapse(&mut self, state: Box<State>, time: Cycles) -> Result<Option<Box<State>>, Halt> {
        /// Over so many periods, any remainder of a tick adds up to a whole one.
        const PERIODS: u64 = 1 << 24;
        let ticks = self.graph.problem.ticks_in(Cycles(0), time);
        let mut state = Some(state);
        for _ in 0..ticks {
            state = state.map_or(Ok(None), |state| self.run_handler(state, Exception::SYS_TICK))?;
        }
        let Some(state) = state
            .take_if(|_| self.graph.problem.ticks_in(Cycles(0), time * PERIODS) != ticks * PERIODS)
        else {
            return Ok(state);
        };
        let phase = self.graph.fresh(Range::BIT);
        let one_more = state.tracker(&mut self.graph.terms).test(phase, 0);
        let [more, same] = self.graph.fork(state, one_more, Label::Other);
        let more = more.map_or(Ok(None), |state| self.run_handler(state, Exception::SYS_TICK))?;
        Ok(self.graph.merge_all(more.into_iter().chain(same).collect()))
    }
}
