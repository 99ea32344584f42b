//! Events to cycles: cores, buses and flash interfaces.

mod cycles;

pub use cycles::Cycles;
