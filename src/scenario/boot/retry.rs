//! What to try when start-up goes astray because of a choice that was boot's own.

use super::world::Answer;
use super::{Booted, Ending};
use crate::image::Address;

/// Into how many parts a tick is cut, to try tasks at other phases of it.
pub const PHASES: u64 = 8;

/// The choices that one run from reset makes differently.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Answers to polls that are not to be given.
    pub vetoed: Vec<Answer>,
    /// How many parts of a tick are let pass when the first task starts.
    pub head_start: u64,
}

/// What came of one run from reset.
pub struct Attempt {
    pub booted: Booted,
    /// Its blocks, if one was found.
    pub main_loop: Vec<Address>,
    pub blocks_seen: usize,
    pub has_scheduler: bool,
    /// The last answer that was one of several.
    pub last_choice: Option<Vec<Answer>>,
}

impl Attempt {
    fn has_failed(&self) -> bool {
        matches!(self.booted.ending, Ending::Failed(_))
    }

    /// The greater, the better.
    pub fn merit(&self) -> (bool, bool, usize) {
        (self.booted.reached_entry(), !self.has_failed(), self.blocks_seen)
    }

    /// What to try after this attempt, which followed `plan`.
    pub fn next_plan(&self, plan: &Plan) -> Option<Plan> {
        if self.booted.reached_entry() {
            return None;
        }
        // Peripherals that answer at once shift where tasks are preempted, and so can lose a race
        // that the real board wins.
        if self.has_failed() && self.has_scheduler && plan.head_start < PHASES {
            return Some(Plan { head_start: plan.head_start + 1, ..plan.clone() });
        }
        // A poll with several ways out may have been left by its error path, which shows only later.
        let vetoed = [&plan.vetoed[..], self.last_choice.as_ref()?].concat();
        Some(Plan { vetoed, head_start: plan.head_start })
    }
}
