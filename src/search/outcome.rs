//! What a search finds.

use super::{Hazard, Reason};
use crate::image::Address;
use crate::scenario::{Stimulus, Wait};
use crate::timing::Cycles;

/// An input, and what its replay measured.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// The objective's figure.
    pub cycles: Cycles,
    pub instructions: u64,
    /// Turns of waits with no latency, which `cycles` leaves out.
    pub waiting: Cycles,
    /// One for each iteration.
    pub stimuli: Vec<Stimulus>,
    pub iterations: Vec<Cycles>,
}

/// A wait that some path meets. One with no body is a sleep: `wfi` or `wfe`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitFound {
    pub wait: Wait,
    /// The registers and variables that it reads.
    pub polls: Vec<Address>,
    /// The most that one turn costs.
    pub per_turn: Cycles,
    pub latency: Option<Cycles>,
    /// It also ends when a counter or the tick runs out.
    pub has_timeout: bool,
}

/// A path that does not complete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HazardFound {
    pub hazard: Hazard,
    pub at: Address,
    /// The call sites that lead there, outermost first.
    pub calls: Vec<Address>,
    /// An input whose replay shows it. Without one it was neither shown nor ruled out.
    pub stimuli: Option<Vec<Stimulus>>,
}

impl HazardFound {
    /// Adds it to `hazards`, or lends its input to the one that is there.
    pub fn join(self, hazards: &mut Vec<Self>) {
        match hazards.iter_mut().find(|known| (known.hazard, known.at) == (self.hazard, self.at)) {
            Some(known) => {
                known.stimuli = known.stimuli.take().or(self.stimuli);
                if known.calls.is_empty() {
                    known.calls = self.calls;
                }
            }
            None => hazards.push(self),
        }
    }
}

/// An input and a proved limit on all others.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub witness: Option<Witness>,
    /// From above for the worst case, from below for the best.
    pub bound: Option<Cycles>,
    pub reasons: Vec<Reason>,
    pub waits: Vec<WaitFound>,
    pub hazards: Vec<HazardFound>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Exact,
    Bounded,
    #[default]
    Open,
}

impl Outcome {
    pub fn status(&self) -> Status {
        match (&self.witness, self.bound) {
            (Some(witness), Some(bound)) if witness.cycles == bound => Status::Exact,
            (_, Some(_)) => Status::Bounded,
            (_, None) => Status::Open,
        }
    }

    /// Whether the figures cover computing only.
    pub fn excludes_waits(&self) -> bool {
        self.waits.iter().any(|found| found.wait.most_turns.is_none())
    }

    /// The waits that a replay of the witness must observe.
    pub fn observed_waits(&self) -> crate::scenario::Waits {
        observed(&self.waits)
    }
}

/// The waits that a runner watches: all but the sleeps, which have no turns.
pub fn observed(waits: &[WaitFound]) -> crate::scenario::Waits {
    waits
        .iter()
        .filter(|found| !found.wait.body.is_empty())
        .map(|found| found.wait.clone())
        .collect()
}
