//! The domain trait and its three domains: word, range and term; and the product of the last two,
//! on which the search runs.

mod domain;
mod float;
mod magnitudes;
mod operation;
#[cfg(test)]
pub mod random;
mod range;
mod term;
#[cfg(test)]
mod tests;
mod track;
mod word;

pub use domain::Domain;
pub(crate) use domain::forward_domain;
pub use magnitudes::{Format, Magnitudes};
pub use operation::{Binary, Compare, Float, Logic, Rounding, Unary};
pub use range::{Range, Ranges};
pub use term::{Assignment, Bisected, Evaluator, Node, Term, Terms, bisect};
pub use track::{Facts, Tracker, Value};
pub use word::Words;

/// The sign bit of a word.
pub const SIGN: u32 = 1 << 31;
