//! The question to be asked: boot to a snapshot, what is free, waits, stubs.

mod allowed;
mod assumption;
pub mod boot;
mod device;
mod error;
mod input;
mod iteration;
mod options;
mod pending;
mod question;
mod runner;
mod stimulus;
mod stubs;
mod waits;

pub use allowed::{Allowed, Order, constant, low_mask};
pub use assumption::Assumption;
pub use error::ScenarioError;
pub use input::{Cell, Input, InputId, Output, Part, Place, Role};
pub use iteration::{Breach, End, Iteration, Observer};
pub use options::{Options, StateMode};
pub use question::{Action, Between, Scenario, Shape};
pub use runner::{Runner, Saved};
pub use stimulus::{Port, Stimulus};
pub use stubs::{Stub, StubSite};
pub use waits::{Shared, Wait, Waits};
