//! Invariants of loops, and bounds on their iterations.

mod counters;
mod forms;
mod generalise;
mod invariant;
mod limit;
mod ranking;
mod settling;

pub use forms::{forms_after, sharpen};
pub use generalise::{absorb, generalise};
pub use invariant::{
    Change, Invariant, Limit, Spot, Trial, at_spot, cone, new_variables, set_spot,
};
pub use limit::{find_limit, limit_by_range, sample, stops_at};
