//! What the call graph alone says of a function, for where the search gives no answer.

use super::Firmware;
use crate::flow::Program;
use crate::image::Address;
use crate::isa::Operation;
use crate::machine::{Kind, MemoryMap};
use crate::problem::{Startup, StateMode, Stub};
use rustc_hash::FxHashMap;
use std::sync::PoisonError;

const DEEPEST_CALL: usize = 500;

/// The registers at constant addresses in a function and in all that it is known to call.
pub fn registers(program: &Program, map: &MemoryMap, function: Address) -> Vec<Address> {
    let accesses = program.reachable_from(function).into_iter().flat_map(|one| &one.accesses);
    let words = accesses.map(|(_, access)| access.address.word());
    words.filter(|&word| matches!(map.kind_at(word), Kind::Device | Kind::System)).collect()
}

/// How far a depth can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Calls {
    /// No computed call can be followed.
    Direct,
    /// A computed call goes wherever the facts allow.
    All,
    /// It goes where boot's pointers lead, and no function calls itself.
    AsBooted,
}

/// The depth under each function that has been asked about.
#[derive(Default)]
pub struct Known(FxHashMap<(Address, Calls), Option<u32>>);

impl Firmware {
    /// The deepest chain of calls from a function. `None` with recursion, a call to what is not known,
    /// a change of stacks, or a frame whose size depends on a value.
    pub fn stack_by_calls(&self, function: Address) -> Option<u32> {
        // The facts say nothing of code that no run comes to, or of states that no run has.
        let is_told = self.options.state() != StateMode::Any
            && !self.options.environment.isolated
            && self.options.environment.inputs.is_empty()
            && self.facts.as_ref().is_some_and(|it| it.covers(function));
        self.deepest(
            function,
            if is_told { Calls::All } else { Calls::Direct },
            0,
            &mut self.stacks.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// The same for the calls that are known. It is no bound.
    pub(super) fn stack_by_known_calls(&self, function: Address) -> Option<u32> {
        self.deepest(
            function,
            Calls::AsBooted,
            0,
            &mut self.stacks.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }

    fn deepest(
        &self,
        start: Address,
        calls: Calls,
        depth: usize,
        known: &mut Known,
    ) -> Option<u32> {
        if let Some(&bytes) = known.0.get(&(start, calls)) {
            return bytes;
        }
        let Startup { system, image, .. } = &self.startup;
        let is_switch = system.kernel.is_some_and(|it| {
            it.switches.iter().any(|name| image.symbol(name).is_some_and(|it| it.address == start))
        });
        if is_switch {
            return system.kernel.map(|it| it.saved_bytes[usize::from(self.startup.target.fpu)]);
        }
        // A call back to here finds this.
        let unknown = (calls == Calls::AsBooted).then_some(0);
        known.0.insert((start, calls), unknown);
        let Some(function) = self.program().function(start).filter(|_| depth < DEEPEST_CALL) else {
            return unknown;
        };
        // A kernel serves a task's supervisor call on the main stack.
        let is_opaque = |operation| match operation {
            Operation::SupervisorCall(_) => system.kernel.is_none(),
            _ => switches_stack(operation),
        };
        if calls != Calls::AsBooted && function.instructions().any(|it| is_opaque(it.operation)) {
            return None;
        }
        let mut most = function.frame_bytes.or(unknown)?;
        for call in &function.calls {
            let callees = match (calls, call.is_indirect) {
                (Calls::Direct, true) => return None,
                (Calls::All, true) => {
                    // The facts say nothing of a jump that they take for a `switch`, nor of a stub's code.
                    let is_told =
                        |all: &Vec<_>| !all.is_empty() || !call.is_tail && self.has_no_stubs();
                    self.facts.as_ref()?.callees(call.at).filter(is_told)?
                }
                _ => Vec::from_iter(call.target),
            };
            for callee in callees {
                let below = self.deepest(callee, calls, depth + 1, known)?;
                most = most.max(call.stack_bytes.or(unknown)?.checked_add(below)?);
            }
        }
        known.0.insert((start, calls), Some(most));
        Some(most)
    }

    fn has_no_stubs(&self) -> bool {
        let stubs = Stub::sites(&self.startup.image, &self.options);
        self.startup.is_from_reset
            && stubs.is_ok_and(|stubs| Stub::functions(&stubs).next().is_none())
    }
}

fn switches_stack(operation: Operation) -> bool {
    use crate::isa::Special::{Control, MainStack, ProcessStack};
    matches!(
        operation,
        Operation::WriteSpecial { special: Control { .. } | MainStack | ProcessStack, .. }
    )
}
