//! What holds in every run from reset: an abstract interpretation of the whole image, on value sets
//! (Balakrishnan and Reps, 2004), one thread at a time against what the others may store (Miné, 2012).
//!
//! Start-up is followed in order, with its calls inlined. The loop that it ends in, each handler and
//! each task are summarised function by function, and see start-up's memory under every store of
//! every thread. All of it only grows, until nothing does. It takes for granted that the chip is as
//! described, that the program keeps to its objects, and what is [`Given`].
//!
//! This room knows nothing of time, of inputs or of the search. A [`Moment`] is what it tells of
//! one place in the code, and an [`Interrupt`] of one exception.

mod allocation;
mod analysis;
mod arithmetic;
mod blob;
mod blocks;
mod callers;
mod calls;
mod constants;
mod contexts;
mod cores;
mod dma;
mod effort;
mod expression;
mod extent;
mod given;
mod heap;
mod heaps;
mod interpreter;
mod interrupts;
mod landings;
mod layer;
mod library;
mod loads;
mod mathematics;
mod memo;
mod memory;
mod moment;
mod narrowing;
mod objects;
mod origin;
mod piece;
mod preemption;
mod processor;
mod program;
mod progress;
mod readers;
mod register_users;
mod registers;
mod retained;
mod routine;
mod starts;
mod startup;
mod state;
mod step;
mod stores;
mod tables;
mod targets;
mod tasks;
#[cfg(test)]
mod tests;
mod threads;
mod transfers;
mod value;
mod view;
mod walk;
mod widening;
mod wild;
mod world;
mod writers;

pub use analysis::{Cache, Facts};
pub use extent::Extent;
pub use given::{Given, Start};
pub use heaps::Heaps;
pub use interrupts::Interrupt;
pub use moment::Moment;
pub use origin::common_stride;
pub use piece::{FRAME_TOP, FrameId, Location, Space, Value};
pub use progress::Incomplete;
pub use writers::Writers;
