//! Runs the jobs until nothing grows: start-up, each thread's start, and each function's contexts.

use super::contexts::Job;
use super::effort::{Detail, HURRIED_AFTER, Run, most_objects};
use super::extent::Extent;
use super::given::{Given, Start};
use super::piece::{FRAME_TOP, FrameId};
use super::program::{Halt, Returns};
use super::progress::{Incomplete, Progress};
use super::readers::JobId;
use super::routine::Routine;
use super::state::{Activation, State};
use super::threads::{Role, ThreadId};
use super::walk::Walk;
use super::world::EXCEPTION_FRAME;
use crate::flow::{Code, Graph};
use crate::image::{Address, SymbolKind};
use crate::isa::Register;
use crate::machine::Snapshot;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A context whose last run took this much is expensive.
pub const EXPENSIVE_JOB: u64 = 600;
/// A probe is given up after this many instructions.
const PROBING_WORK: u64 = 100_000;
/// The analysis is given up after so many instructions, and so many more for each byte of the image.
const MOST_WORK: (u64, u64) = (4_000_000, 40);
/// A program with a kernel, a heap or a USB stack takes about this many for each byte of its code, or more.
const USUAL_WORK_PER_BYTE: u64 = 9;
/// A guess gets this many in all.
const GUESSING_WORK: u64 = 150_000;

/// Says whether to stop, given how much longer the analysis is likely to take.
pub type Stop<'a> = dyn Fn(Duration) -> bool + Sync + 'a;

pub struct Interpreter<'a> {
    pub progress: &'a mut Progress,
    pub code: Code<'a>,
    pub given: &'a Given,
    pub booted: &'a Snapshot,
    stop: &'a Stop<'a>,
    resumed: Instant,
    /// The work that an image with so much code takes at the least, as a rule.
    usual_work: u64,
    /// The probe that is under way.
    probing: Option<ThreadId>,
    /// The work at which start-up's present run would have begun had it skipped nothing, and at which the clock was last looked at.
    pub began: u64,
    checked: u64,
    /// The work of the calls that the innermost inlined function has made.
    pub in_calls: u64,
    pub nesting: u32,
    /// The effort of the jobs that the innermost running one has run.
    in_jobs: u64,
    pub under_way: Vec<Address>,
    /// How often start-up's present run has inlined each function, and the work of that.
    pub inlined: FxHashMap<Address, (u64, u64)>,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        progress: &'a mut Progress,
        code: Code<'a>,
        given: &'a Given,
        booted: &'a Snapshot,
        stop: &'a Stop<'a>,
    ) -> Self {
        let (under_way, inlined, probing, began, checked, in_calls, nesting) = Default::default();
        let functions =
            booted.chip().image.symbols().iter().filter(|it| it.kind == SymbolKind::Function);
        let code_bytes: u64 =
            Extent::merged(functions.map(|it| Extent::of(it.address.0, it.size)).collect())
                .iter()
                .map(|it| u64::from(it.last - it.first))
                .sum();
        Self {
            resumed: Instant::now(),
            usual_work: USUAL_WORK_PER_BYTE * code_bytes,
            progress,
            code,
            given,
            booted,
            stop,
            under_way,
            inlined,
            probing,
            began,
            checked,
            in_calls,
            nesting,
            in_jobs: 0,
        }
    }

    /// Why the analysis is not to go on, however much time there is.
    pub fn exhausted(&self) -> Option<Incomplete> {
        let segments = self.booted.chip().image.segments().iter();
        let bytes: usize = segments.map(|one| one.bytes.len()).sum();
        let most = match self.given.start {
            Start::Booted => GUESSING_WORK,
            _ => MOST_WORK.0 + MOST_WORK.1 * bytes as u64,
        };
        (self.progress.world.work > most).then_some(Incomplete::TooLarge)
    }

    pub fn is_spent(&mut self) -> bool {
        let work = self.progress.world.work;
        work.abs_diff(self.checked) > 100 && {
            self.checked = work;
            let is_spent = if self.probing.is_some() {
                work - self.began
                    > PROBING_WORK / if self.given.start == Start::Reset { 1 } else { 8 }
            } else {
                self.exhausted().is_some()
            };
            let (spent, left) =
                (self.progress.time + self.resumed.elapsed(), self.usual_work.saturating_sub(work));
            is_spent || (self.stop)(spent.mul_f64(left as f64 / work.max(1) as f64))
        }
    }

    /// Runs every stale job. The expensive ones wait until the others have settled, and start-up longest.
    pub fn settle(&mut self) -> Result<(), Halt> {
        loop {
            let Progress { world, jobs, .. } = &mut *self.progress;
            world.grow_blob();
            world.stale.extend(
                std::mem::take(&mut world.born).into_iter().map(|thread| jobs.start_of(thread)),
            );
            jobs.review(world);
            if let Some(probe) = self.probing {
                world.stale.retain(|&job| {
                    jobs.context(job).is_some_and(|context| context.thread == probe)
                });
            }
            // In rounds, so that a job sees all that the others have added, and runs again less often.
            let round: Vec<JobId> = world.stale.iter().rev().copied().collect();
            let mut rank = |job: JobId| match jobs.context(job) {
                Some(context) => u8::from(context.cost >= EXPENSIVE_JOB),
                None => 2 * u8::from(jobs.is_startup(job)),
            };
            let least = round.iter().map(|&job| rank(job)).min();
            let mut round: Vec<JobId> =
                round.into_iter().filter(|&job| Some(rank(job)) == least).collect();
            // Late in a long analysis, start-up is spared one run by giving up on the others first.
            if least == Some(2)
                && self.progress.world.effort() > 2 * HURRIED_AFTER
                && self.give_up()
            {
                continue;
            } else if least == Some(2) {
                // A stage hands its state on to those after it.
                round.reverse();
            }
            for &job in &round {
                if self.progress.world.stale.contains(&job) {
                    self.run(job)?;
                }
            }
            if !round.is_empty() {
                continue;
            }
            if !self.give_up() {
                return Ok(());
            }
        }
    }

    /// Has what is unresolved reach all that it can from now on. Returns whether there was any.
    fn give_up(&mut self) -> bool {
        let Progress { world, given_up, .. } = &mut *self.progress;
        if self.probing.is_some() || self.given.start == Start::Booted {
            return false;
        }
        let hopeless: Vec<_> =
            world.unresolved.keys().copied().filter(|&job| given_up.insert(job)).collect();
        world.stale.extend(&hopeless);
        !hopeless.is_empty()
    }

    pub fn activation(&self, job: JobId, thread: ThreadId, frame: FrameId) -> Activation {
        let gives_up = self.progress.given_up.contains(&job);
        Activation { gives_up, ..Activation::new(job, thread, frame) }
    }

    pub fn run(&mut self, job: JobId) -> Result<(), Halt> {
        self.progress.world.unresolved.remove(&job);
        self.progress.world.stale.remove(&job);
        self.progress.jobs.callees[job.index()].clear();
        let mark = self.progress.world.domain.mark();
        let stores = std::mem::take(&mut self.progress.world.register_stores);
        let result = match self.progress.jobs.all[job.index()] {
            Job::Reset => {
                let result = self.reset();
                let Progress { world, jobs, .. } = &mut *self.progress;
                jobs.started.insert(job, std::mem::take(&mut world.started));
                result
            }
            Job::Start(thread) => self.start(job, thread),
            Job::Function(_) => self.function(job),
            Job::Stage(_) => self.stage_again(job),
        };
        self.progress.world.domain.forget_since(mark);
        self.progress.world.register_stores = stores;
        self.progress.world.stale.extend(result.is_err().then_some(job));
        result
    }

    /// Analyses `function` in a thread that nothing else sees.
    pub fn probe(
        &mut self,
        thread: ThreadId,
        function: Address,
        state: Box<State>,
    ) -> Result<(), Halt> {
        let job = self.progress.jobs.start_of(thread);
        let by = self.activation(job, thread, EXCEPTION_FRAME);
        // A probe changes nothing for the program's own threads, which may have work left.
        let stale = std::mem::take(&mut self.progress.world.stale);
        (self.probing, self.began) = (Some(thread), self.progress.world.work);
        let result = loop {
            let used = self.progress.uses.get(&function).copied();
            let result = self.summary(&by, function, state.clone()).and_then(|_| self.settle());
            if result.is_err() || self.progress.uses.get(&function).copied() == used {
                break result;
            }
        };
        self.progress.world.stale = stale;
        result
    }

    fn function(&mut self, job: JobId) -> Result<(), Halt> {
        let Progress { world, jobs, uses, effort, .. } = &mut *self.progress;
        let Some(context) = jobs.context(job) else { return Ok(()) };
        let (function, thread, frame, is_recursive) =
            (context.function, context.thread, context.frame, context.is_recursive);
        let is_coarse = context.detail != Detail::Fine;
        let is_outdated = match effort.detail(function) {
            Detail::Fine => false,
            Detail::Coarse => !is_coarse,
            Detail::Shared => {
                !is_coarse
                    || !world.is_guess
                        && !matches!(world.threads[thread].role, Role::Wild | Role::Probe(_))
            }
        };
        if uses.get(&function).is_some_and(|&now| now != context.uses) || is_outdated {
            world.stale.extend(context.callers.drain());
            return Ok(());
        }
        let mut state = State::new();
        for index in 0..15 {
            let is_passed = context.uses >> index & 1 == 1;
            let value = if is_passed {
                context.arguments.values[index]
            } else {
                world.values().entry(index)
            };
            state.set(Register::new(index as u8), value);
        }
        state.set(Register::SP, world.values().in_frame(frame, FRAME_TOP));
        context.is_running = true;
        world.footprint.iter_mut().for_each(|footprint| _ = footprint.functions.insert(function));
        self.nesting += 1;
        let (began, outer) = (world.effort(), std::mem::take(&mut self.in_jobs));
        let result = self.walk(
            Activation { is_recursive, is_coarse, ..self.activation(job, thread, frame) },
            function,
            state,
        );
        self.nesting -= 1;
        let instructions = self.routine(function).graph.instructions().count() as u64;
        let Progress { world, jobs, uses, effort, .. } = &mut *self.progress;
        let (all, threads) = (world.effort() - began, jobs.threads_calling(function));
        let work = all - std::mem::replace(&mut self.in_jobs, outer + all);
        if !world.is_probe(thread) {
            world.domain.values.is_hurried = world.effort() > HURRIED_AFTER;
            world.domain.values.most_objects = Some(most_objects(world.effort()));
            effort.spend(function, &Run { instructions, work, threads }, world.effort());
        }
        let Some(context) = jobs.context(job) else { return Ok(()) };
        (context.is_running, context.cost) = (false, work);
        let has_grown = match result {
            Ok(Returns { to_caller, for_caller }) => {
                let ends = to_caller
                    .iter()
                    .map(|state| (0, state))
                    .chain(for_caller.iter().map(|state| (1, state)));
                ends.fold(false, |grown, (kind, state)| {
                    context.results[kind].add(world, &state.general()) | grown
                })
            }
            Err(Halt::Uses(more)) => {
                *uses.entry(function).or_default() |= more;
                true
            }
            Err(halt) => return Err(halt),
        };
        if has_grown {
            world.stale.extend(context.callers.drain());
        }
        Ok(())
    }

    pub fn routine(&mut self, function: Address) -> Arc<Routine> {
        let Progress { routines, edges, world, .. } = &mut *self.progress;
        let routine = routines.entry(function).or_insert_with(|| {
            let image = &world.objects().chip.image;
            let others = self.given.activations.iter().filter(|_| !self.given.ends_there);
            let asked: Vec<_> = self.given.place.iter().chain(others).copied().collect();
            let cuts = [&asked[..], &self.given.stubs].concat();
            let graph = Graph::explore(
                function,
                &mut self.code,
                edges.get(&function).map_or(&[], |edges| edges),
                &cuts,
            );
            Arc::new(Routine::new(image, graph, &asked))
        });
        routine.clone()
    }

    pub fn walk(
        &mut self,
        by: Activation,
        function: Address,
        state: Box<State>,
    ) -> Result<Returns, Halt> {
        loop {
            let routine = self.routine(function);
            let result = Walk::run(self, &routine, by, state.clone());
            match result {
                Err(Halt::Edges(more)) => {
                    let edges = self.progress.edges.entry(function).or_default();
                    let is_current = self
                        .progress
                        .routines
                        .remove(&function)
                        .is_some_and(|now| Arc::ptr_eq(&now, &routine));
                    match more.iter().find(|edge| !edges.contains(edge)) {
                        None if is_current => return Err(Halt::Unsupported(more[0].0)),
                        _ => edges.extend(more),
                    }
                }
                result => return result,
            }
        }
    }
}
