//! What the call graph alone says of a function, for where the search gives no answer.

use crate::flow::Program;
use crate::image::Address;
use crate::isa::Operation;
use crate::machine::{Kind, MemoryMap};
use rustc_hash::FxHashMap;

const DEEPEST_CALL: usize = 500;

/// The registers at constant addresses in a function and in all that it is known to call.
pub fn registers(program: &Program, map: &MemoryMap, function: Address) -> Vec<Address> {
    let accesses = program.reachable_from(function).into_iter().flat_map(|one| &one.accesses);
    let words = accesses.map(|(_, access)| access.address.word());
    words.filter(|&word| matches!(map.kind_at(word), Kind::Device | Kind::System)).collect()
}

/// The deepest chain of calls from a function. `None` with recursion, a computed call or jump, a
/// supervisor call, or a frame whose size depends on a value.
pub fn deepest_stack(program: &Program, function: Address) -> Option<u32> {
    deepest(program, function, 0, &mut FxHashMap::default())
}

fn deepest(
    program: &Program,
    start: Address,
    depth: usize,
    known: &mut FxHashMap<Address, Option<u32>>,
) -> Option<u32> {
    if let Some(&bytes) = known.get(&start) {
        return bytes;
    }
    // A call back to here finds this, and so has no bound.
    known.insert(start, None);
    let function = program.function(start).filter(|_| depth < DEEPEST_CALL)?;
    let is_opaque = |operation| matches!(operation, Operation::SupervisorCall(_));
    if function.instructions().any(|instruction| {
        is_opaque(instruction.operation) || switches_stack(instruction.operation)
    }) {
        return None;
    }
    let mut most = function.frame_bytes?;
    for call in &function.calls {
        let callee =
            deepest(program, call.target.filter(|_| !call.is_indirect)?, depth + 1, known)?;
        most = most.max(call.stack_bytes?.checked_add(callee)?);
    }
    known.insert(start, Some(most));
    Some(most)
}

fn switches_stack(operation: Operation) -> bool {
    use crate::isa::Special::{Control, MainStack, ProcessStack};
    matches!(
        operation,
        Operation::WriteSpecial { special: Control { .. } | MainStack | ProcessStack, .. }
    )
}
