//! One iteration: bounding, symbolic exploration and climbing.

mod budget;
mod ending;
mod outcome;

pub use budget::{Budget, Progress};
pub use ending::{Gap, Hazard, Reason};
pub use outcome::{HazardFound, Outcome, Status, WaitFound, Witness};
