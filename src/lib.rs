//! Worst-case inputs and proved cycle bounds for ARM Cortex-M firmware.

// The rooms, in order: each uses only those above it.
mod image;

mod target;

mod value;

mod solver;

mod isa;

mod timing;

mod machine;

mod flow;

mod environment;

mod scenario;

mod search;

mod analysis;

mod report;

mod cli;

pub use cli::run_command_line;
