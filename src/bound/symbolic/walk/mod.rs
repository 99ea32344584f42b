//! The order in which states are run: through calls, loops and iterations.

mod callee;
mod calls;
mod endless;
mod executor;
mod explore;
mod fences;
mod finite;
mod handlers;
mod kept;
mod latency;
mod lemma;
mod lists;
mod loops;
mod partition;
mod preempt;
mod routine;
mod sequence;
mod soft_float;
mod summaries;
mod summary;
mod ticks;
mod waits;

pub use executor::execute;
pub use explore::{Explored, Guide, Position};
pub use sequence::{Carried, Stage};
