//! The question to be asked: a snapshot, what is free, waits and stubs.
