//! The domain trait and its three domains: word, range and term.

mod domain;
mod float;
mod operation;
mod pending;
mod word;

pub use domain::Domain;
pub(crate) use domain::forward_domain;
pub use operation::{Binary, Compare, Float, Logic, Rounding, Unary};
pub use pending::*;
pub use word::Words;
