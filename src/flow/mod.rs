//! Control-flow and call graphs, loops and liveness.
//!
//! All of it comes from reading the code, so a jump that only a run can resolve is missed until
//! the caller supplies the edge. No calling convention is assumed.

mod code;
mod distance;
mod explore;
mod function;
mod graph;
mod jumps;
mod liveness;
mod locality;
mod order;
mod partial;
mod plausible;
mod program;
mod retry;
#[cfg(test)]
mod tests;

pub use code::Code;
pub use distance::{Branch, Distances, Way};
pub use function::{Call, Function};
pub use graph::{Block, BlockId, Graph};
pub use jumps::{past_veneer, reads_return_address};
pub use locality::stores_locally;
pub use order::{Element, flatten};
pub use program::Program;
pub use retry::is_retried;
