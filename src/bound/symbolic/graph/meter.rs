//! Counts the work of symbolic execution, so that its limits do not depend on the clock.

use crate::bound::symbolic::Halt;
use crate::image::Address;

pub const WORK_PER_EFFORT: u64 = 500;

pub const LONGEST_CONCRETE_RUN: u64 = 1 << 25;

pub struct Meter {
    /// A unit is about an instruction.
    pub work: u64,
    /// What the solver has spent on lemmas, and on questions that `work` counts already.
    pub effort_apart: u64,
    /// The work at which the induction or summary under way, or else everything, is given up.
    pub ceiling: u64,
    /// How often the induction under way may still fork.
    pub forks_left: u64,
    /// What the questions have cost that can only lower a bound, and whether one is being asked.
    pub curiosity: u64,
    pub is_curious: bool,
    /// How many of those it was not asked.
    pub unasked: u64,
    /// How many questions the solver has left undecided.
    pub undecided: u64,
    /// It is being asked again about a loop that has no limit otherwise.
    pub is_last_try: bool,
    /// Outside trials, every value so far has been a constant.
    pub is_concrete: bool,
    /// The work at which the clock and the memory are next looked at.
    pub next_check: u64,
    /// The limit that has been passed, and the functions that were under way then.
    pub halt: Option<Halt>,
    pub halted_in: Vec<Address>,
}

impl Meter {
    pub fn new(ceiling: u64) -> Self {
        Self {
            work: 0,
            effort_apart: 0,
            ceiling,
            forks_left: u64::MAX,
            curiosity: 0,
            is_curious: false,
            unasked: 0,
            undecided: 0,
            is_last_try: false,
            is_concrete: true,
            next_check: 0,
            halt: None,
            halted_in: Vec::new(),
        }
    }
}
