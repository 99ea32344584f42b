//! Start-up: the one job whose state holds all of memory, and whose calls are inlined.

use super::contexts::{Job, Stage};
use super::effort::most_objects;
use super::expression::Word;
use super::extent::Extent;
use super::given::Start;
use super::interpreter::Interpreter;
use super::objects::Objects;
use super::piece::{FRAME_TOP, Location, Space, Value};
use super::program::{Halt, Returns};
use super::progress::Progress;
use super::readers::JobId;
use super::state::{Activation, State};
use super::threads::{Role, ThreadId};
use super::world::{EXCEPTION_FRAME, EXCEPTION_STACK, World};
use crate::flow::Block;
use crate::image::Address;
use crate::isa::{Flow, Register, RegisterSet, Size};
use crate::machine::{Kind, Machine};
use crate::target::Medium;
use std::collections::BTreeSet;

/// Start-up inlines its calls until it has taken this many instructions, and this deep.
const INLINING_WORK: u64 = 500_000;
const DEEPEST_INLINED: u32 = 24;
/// Its calls are jobs of their own down to this depth.
const DEEPEST_STAGE: u32 = 6;
/// Within a loop that is being widened, it inlines only what has no more instructions than this.
const SMALL_FUNCTION: usize = 100;
/// A function that has taken this many instructions in its own loops is not inlined again.
const HEAVY_FUNCTION: u64 = 20_000;
/// Nor is one that has taken as many in all, its callees included, in at least so many calls.
const MANY_CALLS: u64 = 4;
/// So many of them are not counted for each store: before any other thread is started, as while the
/// variables are unpacked, and later.
const FILLS: [u64; 2] = [16, 5];

impl Interpreter<'_> {
    pub fn reset(&mut self) -> Result<(), Halt> {
        let world = &mut self.progress.world;
        let image = world.objects().chip.image.clone();
        let Some(table) = image.vector_table().filter(|_| self.given.start == Start::Reset) else {
            return self.without_startup();
        };
        self.began = world.work;
        self.inlined.clear();
        let mut state = State::new();
        state.started.insert(ThreadId::RESET);
        state.set(Register::SP, Value::Exact(table.stack.0));
        state.registers.fpscr.control = Word::of(Value::Exact(0));
        // What the image loads into RAM is there from the start, but into EEPROM only at the first.
        let chip = world.objects().chip.clone();
        let is_loaded = |at: Address| {
            let region = chip.target.region_at(at);
            chip.map.kind_at(at) == Kind::Ram
                && !region.is_some_and(|it| matches!(it.medium, Medium::Eeprom | Medium::Backup))
        };
        for segment in image.segments().iter().filter(|segment| is_loaded(segment.load)) {
            for (offset, &byte) in (0..).zip(&segment.bytes) {
                let location = Location::new(
                    Space::Memory,
                    world.objects().chip.map.canonical(segment.load.plus(offset)).0,
                );
                state.memory.globals.write(
                    world.values(),
                    location,
                    Size::Byte,
                    Value::Exact(byte.into()),
                );
            }
        }
        let by = self.activation(JobId::RESET, ThreadId::CALLS, EXCEPTION_FRAME);
        self.inline(&by, table.reset, state)?;
        // The first run only finds the heap's blocks. Those that overlap, after a `free`, are one.
        let world = &mut self.progress.world;
        if world.objects().blocks().is_empty() && !world.heap.blocks.is_empty() {
            let blocks = Extent::merged_where(world.heap.blocks.iter().copied().collect(), 0);
            let objects = Objects::new(world.objects().chip.clone(), blocks);
            *self.progress = Progress::new(World::new(objects, self.given));
            self.progress.world.values().most_objects = Some(most_objects(0));
            self.began = 0;
        }
        Ok(())
    }

    /// Goes on from a state that was not reached by following start-up.
    fn without_startup(&mut self) -> Result<(), Halt> {
        let (image, world) = (&self.booted.chip().image, &mut self.progress.world);
        let mut state = State::new();
        state.memory = world.view_of(self.booted);
        state.set(Register::SP, world.values().in_frame(EXCEPTION_FRAME, EXCEPTION_STACK));
        let mut by = Activation::new(JobId::RESET, ThreadId::CALLS, EXCEPTION_FRAME);
        if self.given.start == Start::Alone {
            return Ok(());
        } else if self.given.start == Start::Booted {
            for handler in Machine::from_snapshot(self.booted).enabled_exceptions() {
                world.start(Role::Handler(handler.exception.0), &by, &mut state);
            }
            // The handlers come first, for the work may run out in the rest.
            if !world.born.is_empty() {
                world.stale.insert(JobId::RESET);
                return Ok(());
            }
            by.thread = world.threads.of(Role::Loop(self.booted.pc()));
            (0..13).map(Register::new).for_each(|one| {
                state.set(one, Value::Exact(self.booted.registers().general[one.index()]))
            });
            return self.summary(&by, self.booted.pc(), state).map(drop);
        }
        let tables = image.vector_tables().iter();
        let handlers = tables.flat_map(|table| {
            table.entries.iter().skip(2).flatten().filter(|&&one| one != table.reset)
        });
        let roots: BTreeSet<Address> =
            handlers.copied().chain(image.symbol("main").map(|main| main.address)).collect();
        roots.into_iter().try_for_each(|root| self.summary(&by, root, state.clone()).map(drop))
    }

    /// The instructions of a function and of all that it calls directly, up to just past small.
    fn size(&mut self, function: Address) -> usize {
        if let Some(&size) = self.progress.sizes.get(&function) {
            return size;
        }
        self.progress.sizes.insert(function, SMALL_FUNCTION + 1);
        let routine = self.routine(function);
        let mut size = routine.graph.instructions().count()
            * if routine.graph.loops().is_empty() { 1 } else { 4 };
        for flow in routine.graph.blocks().iter().filter_map(Block::flow) {
            size += match flow {
                Flow::Call { target, .. } if size <= SMALL_FUNCTION => self.size(target),
                Flow::IndirectCall { .. } => SMALL_FUNCTION,
                _ => 0,
            };
        }
        self.progress.sizes.insert(function, size);
        size
    }

    /// Whether a call is a long computation on a number that may be any, so that one summary serves for all.
    fn is_on_unknown_numbers(&mut self, function: Address, state: &State) -> bool {
        let routine = self.routine(function);
        let live = routine.graph.live_in_given(routine.graph.entry(), RegisterSet::EMPTY);
        routine.is_pure && live.iter().any(|it| it.index() < 4 && state.get(it) == Value::ANY)
    }

    /// Inlines a call if it is one of start-up's, and not too costly.
    pub fn call_in_order(
        &mut self,
        by: &Activation,
        function: Address,
        state: Box<State>,
    ) -> Result<Returns, Halt> {
        let is_general = by.is_inlined() && self.is_on_unknown_numbers(function, &state);
        let world = &self.progress.world;
        let inlines = by.is_inlined()
            && !is_general
            && !by.is_steady()
            && !by.may_be_left
            && by.depth < DEEPEST_INLINED
            && world.work.wrapping_sub(self.began) < INLINING_WORK
            && world.formatters.read_only(function).is_none()
            && !self.progress.heavy.contains(&function)
            && self.under_way.iter().filter(|&&outer| outer == function).count() < 2
            && (by.widening == 0 || self.size(function) <= SMALL_FUNCTION);
        match inlines {
            true if by.depth < DEEPEST_STAGE
                && by.widening == 0
                && self.size(function) > SMALL_FUNCTION =>
            {
                self.stage(by, function, state)
            }
            true => self.inline(by, function, state),
            false => self.summary(by, function, state),
        }
    }

    /// Inlines a call as a job of its own, unless its last run still holds.
    fn stage(
        &mut self,
        caller: &Activation,
        function: Address,
        mut entry: Box<State>,
    ) -> Result<Returns, Halt> {
        let Progress { world, jobs, .. } = &mut *self.progress;
        let job = jobs.next_stage(caller.job, function);
        entry.forget_nodes();
        if let Job::Stage(Some(last)) = &jobs.all[job.index()]
            && !world.stale.contains(&job)
            && !jobs.dormant.contains(&job)
            && last.caller == *caller
            && last.entry.is_same(&entry)
        {
            self.began = self.began.wrapping_sub(last.work[1]);
            return Ok(last.returns.clone());
        }
        self.run_stage(job, *caller, function, entry)
    }

    fn run_stage(
        &mut self,
        job: JobId,
        caller: Activation,
        function: Address,
        entry: Box<State>,
    ) -> Result<Returns, Halt> {
        let Progress { world, jobs, given_up, .. } = &mut *self.progress;
        world.stale.remove(&job);
        world.unresolved.remove(&job);
        jobs.dormant.remove(&job);
        jobs.callees[job.index()].clear();
        jobs.all[job.index()] = Job::Stage(None);
        let (before, outer) =
            (world.work.wrapping_sub(self.began), std::mem::take(&mut world.started));
        let by = Activation { job, gives_up: given_up.contains(&job), ..caller };
        let returns = self.inline(&by, function, entry.clone());
        let Progress { world, jobs, .. } = &mut *self.progress;
        jobs.started.insert(job, std::mem::replace(&mut world.started, outer));
        let mut returns = returns?;
        returns
            .to_caller
            .iter_mut()
            .chain(&mut returns.for_caller)
            .for_each(|state| state.forget_nodes());
        let work = [before, world.work.wrapping_sub(self.began) - before];
        let stage = Stage { caller, function, entry, returns: returns.clone(), work };
        jobs.all[job.index()] = Job::Stage(Some(Box::new(stage)));
        Ok(returns)
    }

    /// Runs a stale stage by itself. Its caller has to follow only if it ends in other states.
    pub fn stage_again(&mut self, job: JobId) -> Result<(), Halt> {
        let last =
            match std::mem::replace(&mut self.progress.jobs.all[job.index()], Job::Stage(None)) {
                Job::Stage(Some(last)) => last,
                // Its last run was stopped, and so were those of its callers.
                _ => return Ok(()),
            };
        self.began = self.progress.world.work.wrapping_sub(last.work[0]);
        self.inlined.clear();
        let returns = self.run_stage(job, last.caller, last.function, last.entry);
        let is_same = |a: &[Box<State>], b: &[Box<State>]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
        };
        let has_held = returns.as_ref().is_ok_and(|now| {
            is_same(&now.to_caller, &last.returns.to_caller)
                && is_same(&now.for_caller, &last.returns.for_caller)
        });
        self.progress.world.stale.extend((!has_held).then_some(last.caller.job));
        returns.map(drop)
    }

    fn inline(
        &mut self,
        caller: &Activation,
        function: Address,
        mut state: Box<State>,
    ) -> Result<Returns, Halt> {
        let Progress { world, inlined_frames, .. } = &mut *self.progress;
        let (stack, link) = (state.get(Register::SP), state.get(Register::LR));
        let top = match world.values().pieces(stack)[..] {
            [only] if only.space == Space::Frame(caller.frame) => {
                let top = world.frame(caller.frame).top.zip(only.range.single());
                top.map(|(top, now)| top.wrapping_add(now.wrapping_sub(FRAME_TOP)))
            }
            _ => stack.exact(),
        };
        let frame = *inlined_frames
            .entry((function, top, caller.depth))
            .or_insert_with(|| world.new_frame(top));
        world.add_caller(frame, stack);
        state.set(Register::SP, world.values().in_frame(frame, FRAME_TOP));
        state.set(Register::LR, world.values().entry(Register::LR.index()));
        state.general()[..4].iter().for_each(|&value| world.escape(value));
        let by = Activation {
            frame,
            caller_stack: stack,
            link: link.exact().or(caller.link),
            depth: caller.depth + 1,
            ..*caller
        };
        let (began, writes, outer) = (world.work, world.fills, std::mem::take(&mut self.in_calls));
        let per_fill = FILLS[usize::from(state.started.iter().nth(1).is_some())];
        self.under_way.push(function);
        let returns = self.walk(by, function, state);
        self.under_way.pop();
        let mut returns = returns?;
        let world = &mut self.progress.world;
        let (work, filled) =
            (world.work - began, per_fill * (world.fills - writes) * u64::from(self.in_calls == 0));
        let (calls, total) = self.inlined.entry(function).or_default();
        (*calls, *total) = (*calls + 1, *total + work.saturating_sub(filled));
        let is_repeated =
            *calls >= MANY_CALLS && *total > HEAVY_FUNCTION.max(*calls * 2 * SMALL_FUNCTION as u64);
        if work - self.in_calls > HEAVY_FUNCTION + filled || is_repeated {
            self.progress.heavy.insert(function);
        }
        self.in_calls = outer + work;
        for state in returns.to_caller.iter_mut().chain(&mut returns.for_caller) {
            state.memory.frames.forget(frame);
            // A library's start-up may return on another stack.
            if state.get(Register::SP).exact().is_none() {
                state.set(Register::SP, stack);
            }
            state.set(Register::LR, link);
        }
        Ok(returns)
    }
}
