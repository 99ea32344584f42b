//! One block of instructions, or one exception, on a state.

mod access;
mod block;
mod bus;
mod changes;
mod flash;
mod followed;
mod heap;
mod jumps;
mod kernel;
mod out_of_bounds;
mod pointers;
mod processor;
mod protection;
mod settings;
mod started;
mod stepper;
mod system;
mod walks;
mod watch;

pub use block::Onward;
pub use stepper::{FRAMES, Records, Scouting, Stepper};
pub use walks::{Fenced, Load, Log};
