//! Bytes and IT state to a typed instruction, and each instruction's meaning.

mod processor;
mod registers;

pub use processor::{Fault, Jump, Processor, Request, Size, Variable};
pub use registers::{Flags, Register, Registers};
