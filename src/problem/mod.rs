//! One question: the entry, its start states, its inputs, the environment and the premises.
//!
//! A [`Draft`] boots the firmware and takes from the facts what its memory can hold. The
//! [`Problem`] that it becomes does not change while it is searched. A [`Stimulus`] chooses its
//! [`Input`]s for one iteration.

mod allowed;
mod arguments;
mod arrays;
mod assumed;
mod assumption;
mod changes;
mod clock;
mod context;
mod declared;
mod definition;
mod devices;
mod error;
mod files;
mod frames;
mod freeing;
mod injection;
mod input;
mod known;
mod late;
mod loops;
mod modes;
mod mutate;
mod names;
mod objects;
mod options;
mod overlay;
mod ports;
mod prelude;
mod premise;
mod program;
mod rates;
mod results;
mod settings;
mod setup;
mod span;
mod startup;
mod state;
mod stimulus;
mod stubs;
mod tasks;
mod time;
mod verifier;
mod waits;
mod words;

#[cfg(test)]
pub use allowed::Order;
pub use allowed::{Allowed, constant, joined, low_mask};
pub use arrays::{Confined, Fence, array_at, objects_of_store};
pub use assumption::{Assumption, List};
pub use changes::Change;
pub use definition::{Between, Problem, Shape, halfword};
pub use devices::{Devices, data_registers, i2c_start};
pub use error::ProblemError;
pub use injection::{Injection, Patch, fresh_words};
pub use input::{Cell, Input, InputId, Output, Part, Place, Role};
pub use known::facts_of;
pub use loops::{LoopBody, loops_around, loops_of};
pub use mutate::{Reading, mutated};
pub use names::Named;
pub use options::{Options, StateMode};
pub use ports::{allowed_at, polled_values};
pub use prelude::{Action, Delivery, interrupt_named};
pub use premise::Premise;
pub use program::put_word;
pub use rates::{Rate, rate_of};
pub use results::Handed;
pub use setup::{Draft, WayBack, code_at};
pub use span::Span;
pub use startup::Startup;
pub use stimulus::{Choices, Interner, Port, Stimulus};
pub use stubs::Stub;
pub use verifier::verifier_stubs;
pub use waits::{Shared, Wait, Waits};
