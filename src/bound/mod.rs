//! What no run exceeds. Only this room makes a [`Bound`], and it runs no input.
//!
//! [`symbolic`] execution turns a problem into an acyclic graph of all its executions, `timing` lays
//! time over that, and the longest path is a [`Proof`]'s first bound. A [`Refiner`] lowers it, by
//! refuting paths or by weighing every input. No heuristic can make a bound untrue.

mod account;
mod asker;
mod budget;
pub mod dag;
mod ending;
pub mod exits;
mod guard;
mod heuristics;
mod invariants;
mod masks;
mod persistence;
pub mod product;
mod proof;
pub mod prove;
mod proved;
mod refine;
mod retiming;
mod space;
mod summary;
mod sweep;
pub mod symbolic;
pub mod threads;
mod timing;
mod tree;
mod variants;
mod waits;
mod watched;
mod weight;
mod weighted;

pub use account::{Account, Summarised};
pub use asker::{Asker, Stop};
pub use budget::{Budget, Progress, Until};
pub use ending::{Gap, Hazard, HazardFound, Reason};
pub use guard::Guard;
#[cfg(test)]
pub use heuristics::Methods;
pub use heuristics::{Effort, Heuristics, Lemmas};
pub use invariants::invariants;
pub use masks::{longest_masked, masked_across};
pub use proof::Proof;
pub use proved::Bound;
pub use refine::{Enumeration, Inputs, Refiner};
pub use summary::Summary;
pub use sweep::Sweep;
pub use timing::{Clock, weigh};
pub use waits::{Lack, Source, WaitFound, observed};
pub use watched::{EXCEPTION_FRAME, all_sights, deepest_stack, sights, stack_top};
pub use weight::{BEYOND_COUNT, NO_PATH, Sense, Weight, plus};
pub use weighted::{Link, Weighted};
