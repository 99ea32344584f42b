//! Registers, memory, peripherals and exceptions.

mod devices;

pub use devices::{Bank, Devices};
