//! Gets waiting firmware moving, in the way that assumes least: time first, then an interrupt,
//! then another value in a register. Whatever is tried is tried on a copy, and kept only if it works.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::activity::Read;
use super::ending::Help;
use super::world::{Answer, World};
use super::{SLICE, poll, tick_period};
use crate::image::Address;
use crate::isa::Register;
use crate::machine::{Exception, Machine, Stop, register};
use crate::timing::Cycles;

/// How many slices a wait that reads the time gets before a modelled register is blamed for it:
/// a timeout of two seconds, at the usual tick.
const TIMEOUT_SLICES: u32 = 2048;
/// How many any other wait gets, since a short count may end it.
const GRACE_SLICES: u32 = 4;
/// How many times an interrupt is raised to see whether it matters: a tick may be divided down.
const RAISES: u32 = 4;
/// How far an answer to a poll is followed to see where it leads.
const TRIAL_SLICES: u64 = 4;
/// Real start-up code needs a few dozen.
const MOST_SOLVED: usize = 400;
/// The longest skip of time, as a power of two cycles.
const LONGEST_SKIP: u32 = 20;

#[derive(Default)]
pub struct Helper {
    pub given: Vec<Help>,
    /// For how many slices the present wait has lasted.
    streak: u32,
    /// The states in which slices of the present wait ended.
    states: FxHashSet<u64>,
    /// The interrupt that the present wait depends on.
    waker: Option<Exception>,
    /// The waits, by a block of theirs, for which nothing was found.
    no_waker: FxHashSet<Option<Address>>,
    no_answer: FxHashSet<Option<Address>>,
    solved: usize,
}

impl Helper {
    /// Helps after a slice, if it was a wait. Returns whether the wait can never end.
    /// `is_running` says that start-up proper is over.
    pub fn help(&mut self, machine: &mut Machine, world: &mut World, is_running: bool) -> bool {
        if !world.activity.is_waiting() {
            (self.streak, self.waker) = (0, None);
            self.states.clear();
            return false;
        }
        self.streak += 1;
        let chip = machine.chip().clone();
        let devices = &chip.peripherals.devices;
        let is_clock = |read: &Read| {
            use register::{DWT_CYCCNT, SYST_CSR, SYST_CVR};
            matches!(read.register, SYST_CSR | SYST_CVR | DWT_CYCCNT)
                || devices.is_counter(read.register)
        };
        let reads_clock = world.activity.reads.iter().any(is_clock);
        let has_tick = machine.stored(register::SYST_CSR) & 3 == 3
            && machine.would_preempt(Exception::SYS_TICK);
        let is_timed = reads_clock
            || ((has_tick || self.waker.is_some())
                && world.activity.handlers_changed(&world.activity.loaded));

        let mut polled = world.activity.polled(&chip);
        polled.retain(|read| devices.free_mask(read.register) != 0);
        let grace = match polled.first() {
            Some(read) if devices.unmodelled_mask(read.register) != 0 => 1,
            _ if is_timed => TIMEOUT_SLICES,
            _ => GRACE_SLICES,
        };
        let is_wanted = !is_running || world.has_goal();
        if is_wanted
            && self.streak == grace
            && self.answer_poll(machine, world, &polled, is_running)
        {
            self.streak = 0;
            return false;
        }
        if is_wanted && self.streak == GRACE_SLICES && !is_timed {
            self.find_waker(machine, world);
        }
        self.waker.into_iter().for_each(|waker| machine.raise(waker));
        // The first ticks show whether the handler stores to what the wait loads.
        if reads_clock || (has_tick && (is_timed || is_running || self.streak < GRACE_SLICES)) {
            machine.elapse(self.skip(machine, reads_clock));
        }
        let is_alive = is_timed || self.waker.is_some() || (has_tick && is_running);
        !is_alive && self.streak > grace.max(GRACE_SLICES) && self.repeats(machine, world)
    }

    /// A whole tick at most, so that none is lost. A counter is approached by growing steps, and
    /// by less than its period, which would look like no time at all.
    fn skip(&self, machine: &Machine, reads_clock: bool) -> Cycles {
        let growing = SLICE << self.streak.min(LONGEST_SKIP - SLICE.ilog2());
        Cycles(match tick_period(machine) {
            Some(period) if reads_clock => growing.min(period / 2),
            Some(period) => period.saturating_sub(2 * SLICE).max(period / 2),
            None => growing,
        })
    }

    fn repeats(&mut self, machine: &Machine, world: &World) -> bool {
        let registers = machine.registers();
        let state =
            (machine.pc(), &registers.general[..Register::PC.index()], world.activity.digest);
        !self.states.insert(FxBuildHasher.hash_one(state))
    }

    /// Looks for an enabled interrupt whose handler changes a word that the wait loads.
    fn find_waker(&mut self, machine: &mut Machine, world: &mut World) {
        let wait = world.activity.outermost();
        if world.activity.loaded.is_empty() || self.no_waker.contains(&wait) {
            return;
        }
        let start = machine.snapshot();
        let mut handlers = machine.enabled_exceptions();
        handlers.retain(|handler| handler.exception != Exception::SYS_TICK);
        let waker = handlers.into_iter().find(|handler| {
            let matters = try_interrupt(machine, world.fork(), handler.exception);
            machine.restore(&start);
            matters
        });
        match waker {
            Some(handler) => {
                self.waker = Some(handler.exception);
                self.note(Help::raised(machine, handler));
            }
            None => drop(self.no_waker.insert(wait)),
        }
    }

    /// Solves for register values that end the wait, and keeps those that lead to most new code.
    fn answer_poll(
        &mut self,
        machine: &mut Machine,
        world: &mut World,
        polled: &[Read],
        is_running: bool,
    ) -> bool {
        let wait = world.activity.outermost();
        if polled.is_empty() || self.solved >= MOST_SOLVED || self.no_answer.contains(&wait) {
            return false;
        }
        self.solved += 1;
        let start = machine.snapshot();
        let tried = poll::candidates(&start, world, polled).into_iter().filter_map(|answers| {
            let gain = try_answers(machine, world.fork(), &answers);
            machine.restore(&start);
            // A main loop can be steered round its known branches for ever.
            Some((gain.filter(|gain| *gain > 0 || !is_running)?, answers))
        });
        let Some((_, answers)) = tried.min_by_key(|(gain, _)| std::cmp::Reverse(*gain)) else {
            self.no_answer.insert(wait);
            return false;
        };
        for answer in answers {
            world.answer(answer);
            self.note(Help::answered(machine, answer));
        }
        true
    }

    fn note(&mut self, help: Help) {
        if !self.given.contains(&help) {
            self.given.push(help);
        }
    }
}

/// Whether the handler returns, having stored to a word that the wait loads.
fn try_interrupt(machine: &mut Machine, mut trial: World, exception: Exception) -> bool {
    let (awaited, waiter) = (trial.activity.loaded.clone(), machine.registers().exception);
    trial.activity.handlers_stored.clear();
    for _ in 0..RAISES {
        machine.raise(exception);
        trial.activity.begin_slice();
        match trial.run(machine, TRIAL_SLICES * SLICE) {
            Some(stop) => return matches!(stop, Stop::Breakpoint(_)),
            None if machine.registers().exception != waiter => return false,
            None if trial.activity.handlers_changed(&awaited) => return true,
            None => {}
        }
    }
    false
}

/// How many new blocks the answers lead to, if they end the wait.
fn try_answers(machine: &mut Machine, mut trial: World, answers: &[Answer]) -> Option<usize> {
    answers.iter().for_each(|answer| trial.answer(*answer));
    let (known, mut has_left) = (trial.activity.blocks_seen(), false);
    for _ in 0..TRIAL_SLICES {
        trial.activity.begin_slice();
        let stop = trial.run(machine, SLICE);
        has_left |= trial.activity.has_new_code;
        match stop {
            Some(Stop::Breakpoint(_)) => return Some(usize::MAX),
            Some(_) => return Some(0),
            None => {}
        }
    }
    has_left.then(|| trial.activity.blocks_seen() - known)
}
