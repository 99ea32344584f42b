//! States, and the graph that their forks and merges make.

pub mod arithmetic;
mod ask;
mod automaton;
mod builder;
pub mod candidates;
pub mod cases;
mod circuit;
mod floats;
mod frames;
mod memory;
mod merge;
mod meter;
mod outline;
mod passed;
mod scan;
mod state;
mod world;

pub use ask::Context;
pub use builder::Builder;
pub use circuit::{Cap, Circuit, MAGNITUDE};
pub use floats::Float;
pub use frames::{Call, Frame};
pub use memory::{Cell, Key, Memory};
pub use meter::{Meter, WORK_PER_EFFORT};
pub use outline::{Caller, Outline, Pieces};
pub use state::{BITS, FLAGS, LookUp, MODES, SINGLES, Saved, State, Trail, choose, values_of};
pub use world::Own;
