//! Lets handlers fire between instructions, and finds the places where that can matter.
//!
//! A handler that fires after an instruction which shares nothing with it could as well have fired
//! before that instruction. So handlers fire only at the entry, and just after an instruction that
//! conflicts with one or may enable it. Those places are learnt from what an unfolding touches: it
//! covers every interleaving once it learns no new one. These handlers do not preempt each other.

use super::state::State;
use super::world::Own;
use super::{Halt, Lore, Unfolder};
use crate::image::Address;
use crate::isa::Register;
use crate::machine::{Exception, Kind, exception};
use crate::scenario::Port;
use crate::search::dag::{Label, Note};
use crate::value::{Binary, Compare, Domain, Range, Value};
use std::collections::BTreeSet;

/// A push stores no further below the stack pointer than this.
const DEEPEST_PUSH: u32 = 128;

/// Something that an instruction does which a handler could notice, or the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Memory {
        first: Address,
        last: Address,
        writes: bool,
    },
    /// Registers act on each other, and reading may change them, so they all count as one.
    Device,
    /// Masks, priorities, enable bits or the exclusive monitor may have changed.
    Control,
}

impl Touch {
    pub fn new(kind: Kind, first: Address, last: Address, writes: bool) -> Self {
        match kind {
            Kind::Flash | Kind::Ram => Self::Memory { first, last, writes },
            Kind::System if writes => Self::Control,
            _ => Self::Device,
        }
    }

    /// Whether this, in the interrupted code, cannot change places with a handler's `other`.
    fn conflicts(self, other: Self) -> bool {
        match (self, other) {
            (
                Self::Memory { first, last, writes },
                Self::Memory { first: low, last: high, writes: changes },
            ) => (writes || changes) && first <= high && low <= last,
            (Self::Device, Self::Device | Self::Control) => true,
            _ => false,
        }
    }
}

/// Whose code is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Running {
    Program,
    Prelude,
    /// A handler that preempts, with the stack pointer that it found.
    Handler(u32),
}

#[derive(Clone, Default)]
pub struct Sharing {
    /// What the program's instructions touch, each with the address that runs next.
    program: BTreeSet<(Touch, Address)>,
    handlers: BTreeSet<Touch>,
    /// Handlers fire before these instructions.
    pub(super) points: BTreeSet<Address>,
    has_grown: bool,
    /// The exceptions that were enabled somewhere.
    pub fired: BTreeSet<u16>,
}

impl Lore {
    /// Whether there are new places for a handler to fire at, so that unfolding must start again.
    pub fn learn_preemptions(&mut self) -> bool {
        let Sharing { program, handlers, points, has_grown, .. } = &mut self.sharing;
        let before = points.len();
        if std::mem::take(has_grown) {
            let conflicts = |touch: Touch| {
                touch == Touch::Control || handlers.iter().any(|&other| touch.conflicts(other))
            };
            points.extend(program.iter().filter(|one| conflicts(one.0)).map(|one| one.1));
        }
        points.len() > before
    }
}

impl Unfolder<'_> {
    pub(super) fn is_preemptible(&self) -> bool {
        !self.scenario.preempting.is_empty()
    }

    /// Notes what an instruction touched, which has left `state` and goes on at `next`.
    pub(super) fn note_touches(&mut self, state: &State, touches: &[Touch], next: Address) {
        let sharing = &mut self.lore.sharing;
        for &touch in touches.iter().filter(|_| self.trials == 0) {
            sharing.has_grown |= match (self.running, touch) {
                (Running::Program, _) => sharing.program.insert((touch, next)),
                (Running::Handler(top), Touch::Memory { first, last, .. })
                    if last.0 < top
                        && state.stack_pointer().is_some_and(|now| {
                            now <= top && first.0 >= now.saturating_sub(DEEPEST_PUSH)
                        })
                        && self.scenario.image.object_at(first).is_none() =>
                {
                    false
                }
                (Running::Handler(_), _) => sharing.handlers.insert(touch),
                (Running::Prelude, _) => false,
            };
        }
    }

    /// The state after any handlers that may fire before its next instruction, or none of them.
    pub(super) fn preempted(&mut self, state: Box<State>) -> Result<Option<Box<State>>, Halt> {
        let at = state.pc;
        if !self.is_preemptible()
            || self.running != Running::Program
            || (at != self.scenario.entry && !self.lore.sharing.points.contains(&at))
        {
            return Ok(Some(state));
        }
        let (mut asking, mut done) = (Some(state), Vec::new());
        while let Some(mut state) = asking {
            let [count, _] = self.held(&mut state, Own::Preemptions);
            let (mut rest, mut fired) = (Some(state), Vec::new());
            let most = self.plan.preemptions;
            for &number in &self.scenario.preempting {
                let Some(state) = rest.take() else { break };
                let coin = self.fresh(Range::BIT);
                let mut d = state.tracker(&mut self.terms);
                let (may, wants) =
                    (d.compare_with(Compare::LessUnsigned, count, most), d.test(coin, 0));
                let fires = d.logic(crate::value::Logic::And, may, wants);
                let [firing, others] = self.fork(state, fires, Label::Other);
                rest = others;
                if let Some(state) = firing {
                    fired.extend(self.fire(state, Exception(number), count)?);
                }
            }
            if let Some(mut state) = rest {
                self.note_preemption(&mut state, 0);
                done.push(state);
            }
            asking = self.merge_all(fired);
        }
        Ok(self.merge_all(done))
    }

    fn note_preemption(&mut self, state: &mut State, number: u16) {
        let (port, number) = (Port::Preempt(state.pc), self.terms.word(number.into()));
        self.note(state, Note::Read(port, number));
    }

    fn fire(
        &mut self,
        mut state: Box<State>,
        exception: Exception,
        count: Value,
    ) -> Result<Option<Box<State>>, Halt> {
        // It fires only below the limit. Saying so in the range is what ends the asking.
        let below = Range::between(0, self.plan.preemptions.saturating_sub(1));
        let Some(range) = count.range.meet(below) else { return Ok(None) };
        let (low, high) = range.unsigned();
        let term = self.terms.binary_with(Binary::Add, count.term, 1);
        let more = Value { term, range: Range::between(low + 1, high + 1) };
        self.hold(&mut state, Own::Preemptions, [more, Value::FALSE]);
        self.note_preemption(&mut state, exception.0);
        let (system, at, mut returned) = (&self.chip.peripherals.system, state.pc, Vec::new());
        let sides =
            self.attempt(state, at, |core| exception::may_interrupt(core, system, exception));
        for (state, _) in sides.into_iter().filter(|(_, is_enabled)| *is_enabled) {
            self.lore.sharing.fired.insert(exception.0);
            let top = state.registers.general[Register::SP.index()].range.unsigned().0;
            let stop_at = self.stop_at;
            self.running = Running::Handler(top);
            let after = self.run_handler(state, exception);
            (self.running, self.stop_at) = (Running::Program, stop_at);
            returned.extend(after?);
        }
        Ok(self.merge_all(returned))
    }
}
