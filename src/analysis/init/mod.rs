//! Where to start: a firmware's likely entries, and what an entry reads, writes and waits for.

mod candidates;
mod findings;

pub use candidates::{Candidate, Candidates, Kind, candidates};
pub use findings::{Findings, Signal, findings};
