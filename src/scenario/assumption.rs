//! What the figures take for granted.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Assumption {
    #[error("start-up was not run")]
    NoBoot,
}
