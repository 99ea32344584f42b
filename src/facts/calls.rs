//! Takes a state past a call: by a summary, as a whole, or through the blob.

use super::blocks::BlockOperation;
use super::contexts::Passed;
use super::effort::Detail;
use super::interpreter::{EXPENSIVE_JOB, Interpreter};
use super::piece::Value;
use super::processor::Core;
use super::program::{Halt, Program, Returns, forget_results};
use super::progress::Progress;
use super::state::{Activation, PASSED, State};
use super::threads::Role;
use super::world::World;
use crate::flow::{Block, past_veneer, reads_return_address};
use crate::image::Address;
use crate::isa::{
    DecodeError, Decoder, Features, Flow, Instruction, ItState, Operation, Register, RegisterSet,
};
use crate::machine::Exception;
use smallvec::SmallVec;

/// A context is analysed at its first call unless this many are under way.
const DEEPEST_NESTING: u32 = 64;
/// Without symbols, a function is taken to end so many instructions after a jump by an offset.
const LONGEST_OFFSET: usize = 1024;

impl Program for Interpreter<'_> {
    fn world(&mut self) -> &mut World {
        &mut self.progress.world
    }

    fn call(
        &mut self,
        by: &Activation,
        (from, function): (Address, Address),
        state: Box<State>,
    ) -> Result<Returns, Halt> {
        match self.progress.world.heap.entered(from, function) {
            Some(allocator) if !self.given.stubs.contains(&function) => {
                self.allocate(by, (from, function), allocator, state)
            }
            _ if self.progress.world.heap.is_allocator(from) => {
                self.serve_allocator(by, (from, function), state)
            }
            _ => self.enter(by, (from, function), state),
        }
    }

    fn unresolved_call(
        &mut self,
        by: &Activation,
        at: Address,
        mut state: Box<State>,
    ) -> Result<Box<State>, Halt> {
        let world = &mut self.progress.world;
        world.note_unresolved(by, at);
        world.footprint.iter_mut().for_each(|it| it.is_partial = true);
        if by.gives_up && world.follows_wild(by) {
            world.leak_functions();
            return self.wild_call(by, state);
        }
        forget_results(&mut state);
        Ok(state)
    }

    fn wild_call(&mut self, by: &Activation, mut state: Box<State>) -> Result<Box<State>, Halt> {
        let (world, registers) = (&mut self.progress.world, state.general());
        forget_results(&mut state);
        state.loaded.clear();
        if !world.follows_wild(by) {
            world.footprint.iter_mut().for_each(|it| it.is_partial = true);
            return Ok(state);
        }
        let uses = world.wild.uses
            & if world.threads[by.thread].role == Role::Kernel { PASSED } else { 0xf };
        for (_, &value) in registers.iter().enumerate().filter(|(index, _)| uses >> index & 1 == 1)
        {
            match world.values().entries(value) & PASSED {
                0 => world.leak(value),
                callers => return Err(Halt::Uses(callers)),
            }
        }
        world.call_in_blob(by, &mut state);
        world.wild.calling.insert(by.job);
        if world.wild.stacks.insert(registers[Register::SP.index()]) {
            world.wake_wild();
        }
        state.set(Register::new(0), world.wild.result.unwrap_or(Value::WILD));
        state.set(Register::new(1), Value::WILD);
        Ok(state)
    }

    fn is_stubbed(&self, block: &Block) -> bool {
        self.given.stubs.contains(&block.start)
    }

    fn stub_stores(&self, stub: Address) -> Vec<Instruction> {
        self.given.stub_stores.iter().filter(|store| store.address == stub).copied().collect()
    }

    fn is_stubbed_call(&self, number: u8) -> bool {
        self.given.stubbed_calls.contains(&number)
    }

    fn is_switch(&mut self, function: Address) -> bool {
        let function = past_veneer(&mut self.code, function);
        reads_return_address(&mut self.code, function)
            && self.routine(function).graph.blocks().len() == 1
            && self
                .routine(function)
                .graph
                .instructions()
                .all(|one| !matches!(one.operation, Operation::Store { .. }))
    }

    fn is_continuation(&mut self, function: Address) -> bool {
        let routine = self.routine(function);
        let first = routine.graph.block(routine.graph.entry()).instructions.first();
        first.is_some_and(|first| {
            first.reads().contains(Register::LR)
                && first.writes().contains(Register::LR)
                && first.flow() == Flow::Next
        })
    }

    fn is_label(&self, address: Address) -> bool {
        let image = &self.booted.chip().image;
        let symbols = image.symbols();
        let mut here = symbols[symbols.partition_point(|one| one.address < address)..]
            .iter()
            .take_while(|one| one.address == address);
        here.clone().next().is_some() && here.all(|one| one.size == 0) && image.holds_code(address)
    }

    fn instructions_after(&mut self, jump: &Instruction) -> Vec<Address> {
        let function = self.progress.world.objects().symbol(jump.address.0);
        let next = |last: &Instruction| self.code.decode(last.next(), last.it_after());
        let rest = std::iter::successors(Some(*jump), next).skip(1).take(LONGEST_OFFSET);
        rest.map(|it| it.address).take_while(|it| function.contains(it.0)).collect()
    }

    fn is_decodable(&self, address: Address) -> bool {
        let chip = &self.progress.world.objects().chip;
        let halfword = |at: Address| {
            chip.image
                .read(at, 2)
                .and_then(<[u8]>::first_chunk)
                .map_or(0, |&bytes| u16::from_le_bytes(bytes))
        };
        let decoded = Decoder::new(Features::of(&chip.target)).decode(
            address,
            [address, address.plus(2)].map(halfword),
            ItState::default(),
        );
        matches!(decoded, Ok(_) | Err(DecodeError::Undefined))
    }

    fn ends_there(&self) -> bool {
        self.given.ends_there
    }

    fn should_stop(&mut self) -> bool {
        self.is_spent()
    }
}

impl Interpreter<'_> {
    /// Takes a state past a call, in whichever way suits the callee.
    pub fn enter(
        &mut self,
        by: &Activation,
        (from, function): (Address, Address),
        mut state: Box<State>,
    ) -> Result<Returns, Halt> {
        let world = &mut self.progress.world;
        world.note_read(by.thread, Some(function.0));
        // Nothing enables the NMI. It is taken to come once start-up has started anything else.
        if by.is_inlined() && state.started.iter().nth(1).is_some() {
            world.start(Role::Handler(Exception::NMI.0), by, &mut state);
        }
        if let Some(&operation) = self.progress.operations.get(&function).filter(|_| {
            self.given.place.is_none_or(|place| {
                world.objects().symbol(function.0) != world.objects().symbol(place.0)
            })
        }) {
            return self.whole(operation, by, (from, function), state);
        }
        if let Some(returns) = self.computed(by, function, &state) {
            return Ok(returns);
        }
        let world = &mut self.progress.world;
        // A kernel's trampoline hands its thread over to the task's own function.
        let task = Role::Task(function);
        if matches!(world.threads[by.thread].role, Role::Task(own) if own != function)
            && let Some(thread) = world.threads.find(task)
            && !self.routine(function).graph.may_return()
        {
            self.progress.world.start(task, by, &mut state);
            return self.summary(&Activation { thread, ..*by }, function, state);
        }
        self.call_in_order(by, function, state)
    }

    /// Takes a state past a call that fills or copies memory.
    fn whole(
        &mut self,
        operation: BlockOperation,
        by: &Activation,
        (from, function): (Address, Address),
        mut state: Box<State>,
    ) -> Result<Returns, Halt> {
        let (routine, world) = (self.routine(function), &mut self.progress.world);
        let first = routine.graph.block(routine.graph.entry()).instructions.first();
        let Some(first) = first.filter(|_| !self.given.stubs.contains(&function)) else {
            return self.summary(by, function, state);
        };
        match state.general()[..3].iter().fold(0, |all, &value| all | world.values().entries(value))
            & PASSED
        {
            0 => {}
            callers => return Err(Halt::Uses(callers)),
        }
        world.arrive(function, false, by, &state);
        world.taken_whole.insert(function);
        world.footprint.iter_mut().for_each(|footprint| _ = footprint.functions.insert(function));
        let result = state.get(Register::new(0));
        let is_allocator = world.heap.is_allocator(from);
        operation.perform(&mut Core {
            is_allocator,
            on_behalf: from,
            ..Core::new(world, by, &mut state, first)
        });
        forget_results(&mut state);
        state.set(Register::new(0), result);
        Ok(Returns { to_caller: SmallVec::from_iter([state]), ..Returns::default() })
    }

    /// Takes a state past a call by the callee's summary.
    pub fn summary(
        &mut self,
        by: &Activation,
        function: Address,
        mut state: Box<State>,
    ) -> Result<Returns, Halt> {
        let (registers, began) = (state.general(), self.progress.world.work);
        if by.is_inlined() {
            self.progress.world.publish(by.thread, &state.memory);
            self.progress.world.started.insert(by.thread);
        }
        // A summary does not see the registers that it only saves.
        if self.given.ends_there && self.given.place == Some(function) {
            self.progress.world.note_registers(function, by, (&state, Value::NOTHING), |index| {
                matches!(index, 4..12)
            });
        }
        let results = loop {
            let live = self.routine(function);
            let is_arithmetic = live.is_arithmetic;
            let live = live.graph.live_in_given(live.graph.entry(), RegisterSet::EMPTY).0 as u16;
            let Progress { world, jobs, uses, effort, .. } = &mut *self.progress;
            let used = *uses.entry(function).or_insert(live & 0xf);
            let read_only = world.formatters.read_only(function).unwrap_or_default();
            let passed: Passed = std::array::from_fn(|index| {
                if read_only.iter().any(|one| one.index() == index) {
                    Value::ANY
                } else if used >> index & 1 == 1 {
                    registers[index]
                } else {
                    Value::NOTHING
                }
            });
            match passed.iter().fold(0, |all, &value| all | world.values().entries(value)) & PASSED
            {
                0 => {}
                callers => return Err(Halt::Uses(callers)),
            }
            let passed = passed.map(|value| world.values().substitute(value, |_| Value::ANY));
            passed.iter().for_each(|&value| world.escape(value));
            // A long computation on numbers that are not all known is analysed once, for any.
            let is_known = |value: &Value| value.exact().is_some() || *value == Value::NOTHING;
            let is_general = is_arithmetic && !passed.iter().all(is_known);
            let passed = passed.map(|value| {
                let is_number = value != Value::NOTHING
                    && is_general
                    && world.values().pointers(value).is_empty();
                if is_number { Value::ANY } else { value }
            });
            let is_shared = effort.detail(function) == Detail::Shared && world.follows_wild(by);
            let thread = if is_shared { world.call_in_blob(by, &mut state) } else { by.thread };
            let job = jobs.for_call(world, thread, function, (used, effort), &passed);
            jobs.callees[by.job.index()].insert(job);
            let was_dormant = jobs.dormant.remove(&job);
            let Some(context) = jobs.context(job) else { return Ok(Returns::default()) };
            world.add_caller(context.frame, registers[Register::SP.index()]);
            let recurs = context.is_running && !std::mem::replace(&mut context.is_recursive, true);
            let has_grown = context.arguments.add(world, &passed);
            if has_grown || recurs || was_dormant {
                world.stale.insert(job);
            }
            // What is stale only because memory holds more can wait, if it is known to return.
            let is_due = has_grown && context.cost < EXPENSIVE_JOB
                || !context.results[0].is_reached() && world.stale.contains(&job);
            if !context.is_running && self.nesting < DEEPEST_NESTING && is_due {
                context.callers.remove(&by.job);
                self.run(job)?;
            }
            if let Some(context) = self.progress.jobs.context(job)
                && self.progress.uses[&function] == used
            {
                context.callers.insert(by.job);
                break context.results;
            }
        };
        let world = &mut self.progress.world;
        if by.is_inlined() {
            state.started.extend(&world.threads[by.thread].starts);
            self.in_calls += world.work - began;
            self.began = self.began.wrapping_add(world.work - began);
        }
        forget_results(&mut state);
        state.loaded.clear();
        let [to_caller, for_caller] = results.map(|results| {
            let mut after = results.is_reached().then(|| state.clone());
            for (index, &result) in results.values.iter().enumerate() {
                let value = world.values().substitute(result, |entry| registers[entry]);
                after
                    .iter_mut()
                    .filter(|after| after.general()[index] != value)
                    .for_each(|after| after.set(Register::new(index as u8), value));
            }
            after.into_iter().collect()
        });
        Ok(Returns { to_caller, for_caller })
    }

    /// Whether an odd address in an image without symbols leads to what this core cannot run.
    pub fn is_data(&mut self, function: Address) -> bool {
        let routine = self.routine(function);
        let mut ends = routine.graph.blocks().iter().filter(|block| block.instructions.is_empty());
        !self.progress.world.objects().has_symbols()
            && ends.any(|block| !self.is_decodable(block.start))
    }
}
