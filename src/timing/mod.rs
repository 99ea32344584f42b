//! Events to cycles: cores, buses and flash interfaces.
//!
//! A core is simulated cycle by cycle from a small state that holds only relative times. What
//! would make that state large, the caches and the phase of the bus clocks, stays outside it and is
//! consulted through questions. The [`Automaton`] remembers each transition as a tree of them.

mod access;
mod automaton;
mod caches;
mod contention;
mod context;
mod cycles;
mod event;
mod flash;
mod hint;
mod model;
mod op;
mod operands;
mod pipeline;
mod profile;
mod scoreboard;
mod serial;
mod settings;
mod state;
mod step;
#[cfg(test)]
mod tests;
mod trail;

pub use access::{AccessClass, Stretch};
pub use automaton::{Automaton, BlockId, Latest, SpanId, StateId};
pub use caches::{Caches, Footprint, KnownCaches, Persistence, Rebates, Scope};
pub use contention::Traffic;
pub use context::Stall;
pub use cycles::Cycles;
pub use event::{Event, Happening};
pub use hint::rarely;
pub use model::Model;
pub use operands::OPERAND_CLASSES;
pub use settings::{FLASH_UNCACHED, MPU_CACHING, RAM_UNCACHED, SERIAL_ISSUE, Settings};
pub use state::State;
pub use trail::Trail;
