//! Finds inputs, and decides what `bound` is to refine next. No bound depends on it.
//!
//! The [`Incumbent`] holds the best witness and the best bound so far. Between them, [`fuzz`]
//! changes inputs on the concrete machine, and the models that refinement proposes are replayed.

mod attempt;
pub mod classes;
mod conclusion;
mod cover;
mod crossing;
mod earlier;
pub mod examine;
mod extreme;
pub mod fuzz;
mod hazards;
mod incumbent;
mod minimise;
mod models;
mod outcome;
pub mod overruns;
mod proposals;
#[cfg(test)]
pub mod tests;

pub use attempt::Attempt;
pub use crossing::{Crossed, cross};
pub use extreme::{Question, Search, extreme, extreme_or_else};
pub use hazards::LONGEST_RUN;
pub use incumbent::Incumbent;
pub use models::Reader;
pub use outcome::{Outcome, Status};
