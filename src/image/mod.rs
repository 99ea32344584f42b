//! Firmware files to memory contents, symbols, types and source lines.

mod address;

pub use address::Address;
