//! Events to cycles: cores, buses and flash interfaces.

mod cycles;
mod event;
mod pending;

pub use cycles::Cycles;
pub use event::{Event, Happening};
pub use pending::*;
