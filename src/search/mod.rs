//! The search: bounding, symbolic exploration and climbing.
//!
//! [`unfold`] turns a question into a [`dag`] of all its executions, and [`clock`] lays time over
//! that; the heaviest path is the first bound. Then three workers close the gap: [`climb`] looks for
//! dear inputs, [`prove`] refutes or confirms heavy paths, and [`sweep`] or [`tree`] tries every input where
//! they are few. Only the [`judge`]'s replay makes a figure for an input.

pub mod asker;
pub mod attempt;
mod budget;
pub mod classes;
pub mod climb;
mod clock;
pub mod dag;
mod ending;
pub mod examine;
pub mod exits;
mod extreme;
pub mod guard;
pub mod judge;
mod outcome;
pub mod prove;
pub mod space;
pub mod sweep;
pub mod tally;
#[cfg(test)]
pub mod tests;
pub mod threads;
mod tree;
mod umpire;
pub mod unfold;
pub mod weighted;
pub mod witness;

pub use budget::{Budget, Progress};
pub use ending::{Gap, Hazard, Reason};
pub use extreme::{Question, Search, Workers, extreme};
pub use outcome::{HazardFound, Outcome, Status, WaitFound, Witness, observed};
