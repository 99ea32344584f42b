//! One module per command. Each returns data and formats nothing.

mod stress;
mod wcet;
mod worst_case;

pub use stress::stress;
pub use wcet::wcet;
pub use worst_case::{Objective, Verdict, WorstCase};
