//! Registers, memory, peripherals and exceptions.
