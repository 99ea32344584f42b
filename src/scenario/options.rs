//! What the user asked for, before any name is resolved.

use super::pending::Environment;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

/// Which globals are free. Each mode includes the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
pub enum StateMode {
    /// As boot left them, so the run can really happen
    Boot,
    /// Free, except what start-up initialised and nothing stores to afterwards
    Live,
    /// Also free what start-up initialised, pointers aside
    Any,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A symbol, `symbol+offset`, an address or `file.c:line`.
    pub entry: String,
    /// The iteration ends before this location, and not at the return.
    pub until: Option<String>,
    pub no_boot: bool,
    /// By default `Boot` for a sequence, and `Live` otherwise.
    pub state: Option<StateMode>,
    /// Each is `NAME=LOW..HIGH`, `NAME=VALUE` or `NAME`.
    pub inputs: Vec<String>,
    /// Each is a location or `svc:N`.
    pub stubs: Vec<String>,
    pub environment: Environment,
    /// More than one iteration will be run.
    pub sequence: bool,
    /// The core's clock in hertz, in place of what the firmware set up.
    pub clock: Option<u64>,
    /// Flash wait states, in place of what the firmware set up.
    pub wait_states: Option<u32>,
    /// Boot and probing give up when this is set, or when `deadline` passes.
    pub interrupted: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
}
