//! What is known of the tasks of one start-up.

use super::description::{Kernel, Urgency};
use crate::image::{Address, Image};
use crate::machine::Snapshot;

#[derive(Debug, Default)]
pub struct System {
    pub kernel: Option<&'static Kernel>,
    pub tasks: Vec<Task>,
    /// What code outside handlers has set the process stack pointer to.
    pub process_stacks: Vec<u32>,
    /// The state at the start of a function that switches stacks.
    pub switching: Option<Snapshot>,
}

#[derive(Clone, Debug)]
pub struct Task {
    /// As the kernel has it, or else its function's. No other task has the same.
    pub name: String,
    pub function: Address,
    /// As the kernel has it.
    pub priority: Option<i32>,
    /// Where its stack pointer began, if it has run.
    pub stack_top: Option<u32>,
    pub stack_size: Option<u32>,
    /// The part of that which the kernel leaves it.
    pub stack_room: Option<u32>,
    /// The state in which it began.
    pub start: Option<Snapshot>,
    /// It ended during start-up.
    pub has_ended: bool,
    /// `None` if it has no loop.
    pub activation: Option<Activation>,
}

/// One iteration of a task's loop, from `at` to `at`.
#[derive(Clone, Debug)]
pub struct Activation {
    pub at: Address,
    /// A state in which the task is there.
    pub state: Option<Snapshot>,
    /// Start-up left the task in an earlier loop, which was made to end.
    pub is_forced: bool,
    /// The instruction there calls a function that blocks. Otherwise an activation may take in the
    /// end of one iteration and the start of the next.
    pub is_aligned: bool,
    /// What that call waits for, if it is only time.
    pub delay: Option<Delay>,
    /// It may also block elsewhere, other than for a mutex.
    pub suspends: bool,
    /// It may take a mutex.
    pub takes_mutex: bool,
    /// It may lock the scheduler.
    pub locks: bool,
    /// It may change the priority of a task.
    pub reprioritises: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Delay {
    pub ticks: u32,
    /// The count is of ticks only if a tick is a millisecond.
    pub may_be_milliseconds: bool,
    /// The code gives it as a constant.
    pub is_constant: bool,
}

impl System {
    /// By its name in any case, or by its function if no other task has that.
    pub fn task(&self, image: &Image, name: &str) -> Option<&Task> {
        let named = self.tasks.iter().find(|task| task.name.eq_ignore_ascii_case(name.trim()));
        let function = image.locate(name).ok();
        let mut running = self.tasks.iter().filter(|task| Some(task.function) == function);
        named.or(running.next().filter(|_| running.next().is_none()))
    }

    /// The lower, the sooner it runs.
    pub fn rank(&self, task: &Task) -> Option<i64> {
        let priority = i64::from(task.priority?);
        Some(match self.kernel?.urgent {
            Urgency::High => -priority,
            Urgency::Low => priority,
        })
    }
}

impl Task {
    /// Whether a stack pointer is on its stack.
    pub fn owns(&self, stack: u32) -> bool {
        self.is_within(stack, self.stack_size)
    }

    /// The same without what the kernel may keep there.
    pub fn has_room_at(&self, address: u32) -> bool {
        self.is_within(address, self.stack_room)
    }

    fn is_within(&self, stack: u32, bytes: Option<u32>) -> bool {
        const USUAL_STACK: u32 = 1024;
        let depth = self.stack_top.and_then(|top| top.checked_sub(stack));
        depth.is_some_and(|depth| depth < bytes.unwrap_or(USUAL_STACK))
    }
}
