//! The exceptions that can ever be taken: their handlers, their priorities, and what holds them back.

use super::analysis::Facts;
use super::given::Start;
use super::layer::Reading;
use super::loads::Reader;
use super::piece::{Location, Space};
use super::readers::JobId;
use super::starts::handlers;
use super::state::{Activation, State};
use super::threads::{Role, ThreadId};
use super::world::{EXCEPTION_FRAME, World};
use crate::image::Address;
use crate::isa::Size;
use crate::machine::{Exception, Handler, Snapshot, register};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interrupt {
    pub exception: u16,
    pub handlers: Vec<Address>,
    /// The most and the least urgent preemption group that it has while it can be taken.
    pub priorities: [i32; 2],
    /// An instruction of other code that can keep it waiting: by a mask, or by disabling it.
    pub blocked_at: Option<Address>,
    /// One that disables it, once start-up is over.
    pub disabled_at: Option<Address>,
}

impl Interrupt {
    /// One that the program never enables, with the priority that it has in one state.
    pub fn as_booted(handler: Handler, booted: &Snapshot) -> Self {
        let subgroup_bits = (booted.stored(register::AIRCR) >> 8 & 7) + 1;
        let group = if handler.priority < 0 {
            handler.priority
        } else {
            handler.priority >> subgroup_bits << subgroup_bits
        };
        Self {
            exception: handler.exception.0,
            handlers: vec![handler.address],
            priorities: [group; 2],
            blocked_at: None,
            disabled_at: None,
        }
    }

    /// This one, with the priorities and the blockers of `other` too.
    pub fn with(self, other: Self) -> Self {
        Self {
            priorities: [
                self.priorities[0].min(other.priorities[0]),
                self.priorities[1].max(other.priorities[1]),
            ],
            blocked_at: self.blocked_at.or(other.blocked_at),
            disabled_at: self.disabled_at.or(other.disabled_at),
            ..self
        }
    }

    pub fn may_preempt(&self, other: &Self) -> bool {
        self.exception != other.exception && self.priorities[0] < other.priorities[1]
    }

    /// Whether it may preempt `other`, or be under way so that `other` has to wait.
    pub fn may_delay(&self, other: &Self) -> bool {
        self.exception != other.exception && self.priorities[0] <= other.priorities[1]
    }
}

impl Facts {
    /// By number. Faults are left out, and so is an NMI whose handler stores nothing.
    pub fn interrupts(&self) -> Vec<Interrupt> {
        let world = &mut self.progress().world;
        let running = world.threads.iter().filter(|(_, thread)| thread.view.is_some());
        let mut threads: Vec<(u16, ThreadId)> = running
            .filter_map(|(id, thread)| match thread.role {
                Role::Handler(number) if number != Exception::NMI.0 || thread.has_stores() => {
                    Some((number, id))
                }
                _ => None,
            })
            .filter(|_| self.given.start != Start::Loaded)
            .collect();
        threads.sort_unstable();
        threads.into_iter().map(|(number, thread)| interrupt(world, number, thread)).collect()
    }

    /// The numbers that the program's `svc` instructions have.
    pub fn supervisor_calls(&self) -> Vec<u8> {
        self.progress().world.supervisor_calls.iter().copied().collect()
    }

    /// Whether any code but the handler of `exception` can come to a floating-point instruction.
    pub fn uses_floats_besides(&self, exception: u16) -> bool {
        let world = &self.progress().world;
        let is_other = |role| role != Role::Handler(exception) && !matches!(role, Role::Probe(_));
        world.threads.iter().any(|(_, one)| one.uses_floats && is_other(one.role))
    }
}

fn interrupt(world: &mut World, exception: u16, thread: ThreadId) -> Interrupt {
    let (by, state) = (Activation::new(JobId::QUERY, thread, EXCEPTION_FRAME), State::new());
    let mut byte_at = |address: Address| {
        let mut reader = Reader { world, by: &by, state: &state, reading: Reading::Stored };
        let word = reader.at(Location::new(Space::Memory, address.word().0), Size::Word).0;
        let byte = world.values().extract(word, address.0 % 4, Size::Byte);
        world.values().hull(byte).unsigned()
    };
    let mut priorities = match u32::from(exception) {
        fixed @ ..4 => [fixed as i32 - 4; 2],
        number => {
            let (first, offset) =
                if number < 16 { (register::SHPR, 4) } else { (register::NVIC_IPR, 16) };
            let (priorities, splits) =
                (byte_at(first.plus(number - offset)), byte_at(register::AIRCR.plus(1)));
            let subgroup_bits = if splits.1 < 8 { splits.0 + 1 } else { 1 };
            // Where the grouping changes, the finest tells most apart and the coarsest joins most.
            let coarsest = splits.1.min(7) + 1;
            [priorities.0 >> coarsest << coarsest, priorities.1 >> subgroup_bits << subgroup_bits]
                .map(|group| group as i32)
        }
    };
    // The second core begins with its own priorities at zero.
    if world.on_second_core().contains(thread) {
        priorities[0] = priorities[0].min(0);
    }
    let blocked_at = world.blockers.iter().find_map(|(blocker, during)| {
        let is_other = world.with_wild_callers(during.by).iter().any(|by| by != thread);
        let applies = blocker.exception.is_none_or(|disabled| disabled == exception);
        (applies && (is_other || during.started.contains(thread))).then_some(blocker.at)
    });
    let disabled_at = world.blockers.iter().find_map(|(blocker, during)| {
        (blocker.exception == Some(exception) && during.by.iter().next().is_some())
            .then_some(blocker.at)
    });
    let handlers = handlers(world, &by, exception).into_iter().collect();
    Interrupt { exception, handlers, priorities, blocked_at, disabled_at }
}
