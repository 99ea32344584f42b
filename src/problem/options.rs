//! What the user asked for, before any name is resolved.

use super::allowed::Allowed;
use super::input::Place;
use crate::environment::Environment;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Which globals are free. Each mode includes the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
pub enum StateMode {
    /// As boot left them, so the run can really happen
    Boot,
    /// Over all that they can hold in any run from reset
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
    /// Boot goes on past the entry's first call, to where start-up settles.
    pub after_boot: bool,
    /// Boot is to look for a kernel's tasks.
    pub finds_tasks: bool,
    /// Boot is known to fail, so inputs start from the loaded image. The facts are still from reset.
    pub boot_fails: bool,
    /// By default `Boot` for a sequence, and `Live` otherwise.
    pub state: Option<StateMode>,
    /// Each is a location or `svc:N`.
    pub stubs: Vec<String>,
    /// The handlers that may fire between instructions.
    pub preempt: Vec<String>,
    /// With each `--input` added to it.
    pub environment: Environment,
    /// More than one iteration will be run.
    pub sequence: bool,
    /// The entry is only called once, so that its globals are as start-up leaves them.
    pub runs_once: bool,
    /// Pointer arguments that keep their one object, as if something behind them were declared.
    pub own_objects: Vec<String>,
    /// What `bound` has proved of variables at every call, beyond the facts.
    pub invariants: Vec<(Place, Allowed)>,
    /// Questions about one image that share this are spared its analysis.
    pub facts: crate::facts::Cache,
    /// Nothing is to be proved, so the facts get no longer than this.
    pub facts_time: Option<Duration>,
    /// The core's clock in hertz, in place of what the firmware set up.
    pub clock: Option<u64>,
    /// Boot and probing give up when this is set, or when `deadline` passes.
    pub interrupted: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
}

impl Options {
    pub fn state(&self) -> StateMode {
        self.state.unwrap_or(if self.sequence || self.runs_once {
            StateMode::Boot
        } else if self.environment.isolated {
            StateMode::Any
        } else {
            StateMode::Live
        })
    }

    pub(super) fn is_spent(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}
