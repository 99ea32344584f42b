//! Runs iterations on the concrete machine. Every reported figure comes from here.

use super::pending::Machine;
use super::{Iteration, Observer, Port, Scenario, Stimulus, Waits};

pub struct Runner<'s> {
    scenario: &'s Scenario,
}

/// A runner between two iterations.
#[derive(Clone)]
pub struct Saved;

impl<'s> Runner<'s> {
    pub fn new(scenario: &'s Scenario) -> Self {
        Self { scenario }
    }

    pub fn set_waits(&mut self, _waits: &Waits) {
        todo!()
    }

    /// An iteration that runs more instructions than this is `End::TooLong`.
    pub fn set_limit(&mut self, _instructions: u64) {
        todo!()
    }

    /// Goes back to before the first iteration.
    pub fn reset(&mut self) {
        todo!()
    }

    /// Runs what lies between iterations (unless this is the first), the state's prelude, and then
    /// the iteration.
    pub fn iterate(&mut self, _stimulus: &Stimulus, _observer: &mut impl Observer) -> Iteration {
        todo!()
    }

    /// The values that the last iteration took from each port that it used.
    pub fn reads(&self) -> impl Iterator<Item = (Port, &[u32])> {
        std::iter::empty()
    }

    /// The bits of a port's values that mattered in the last iteration.
    pub fn mask(&self, _port: Port) -> u32 {
        todo!()
    }

    pub fn save(&mut self) -> Saved {
        todo!()
    }

    pub fn restore(&mut self, _saved: &Saved) {
        todo!()
    }

    pub fn machine(&self) -> &Machine {
        todo!()
    }
}
