//! Exclusive pairs that are tried again until they succeed.

use super::{Code, Graph};
use crate::image::Address;
use crate::isa::{Flow, Instruction, Operation, Register};
use rustc_hash::FxHashSet;

/// Whether some way leads from the store of the pair that starts at `load` back to that, which makes no call and
/// changes only locals.
pub fn is_retried(code: &mut Code, load: Address) -> bool {
    let graph = Graph::explore(load, code, &[], &[]);
    let is_pair = |one: &Instruction| matches!(one.operation, Operation::StoreExclusive { .. });
    let is_idle = |one: &Instruction| match one.operation {
        Operation::Store { .. } | Operation::StoreDual { .. } | Operation::StoreMultiple { .. } => {
            [Register::SP, Register::new(7)].iter().any(|&base| one.reads().contains(base))
        }
        _ => !matches!(one.flow(), Flow::Call { .. } | Flow::IndirectCall { .. }),
    };
    let (mut waiting, mut seen) = (vec![(graph.entry(), false)], FxHashSet::default());
    while let Some((id, has_stored)) = waiting.pop() {
        let block = graph.block(id);
        if id == graph.entry() && has_stored {
            return true;
        }
        let mut after = block.instructions.iter().skip_while(|it| !has_stored && !is_pair(it));
        if seen.insert((id, has_stored)) && after.all(is_idle) {
            let has_stored = has_stored || block.instructions.iter().any(is_pair);
            waiting.extend(block.successors.iter().map(|&next| (next, has_stored)));
        }
    }
    false
}
