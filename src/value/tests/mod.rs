//! Every domain against concrete words, and the idioms whose precision the bounds depend on.

mod idioms;
mod programs;
mod ranges;
