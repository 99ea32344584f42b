//! What the call graph alone says of a function, for where the search gives no answer.

use super::{Entry, Firmware};
use crate::flow::{Call, Graph, Program};
use crate::image::Address;
use crate::isa::Operation;
use crate::machine::{Kind, MemoryMap};
use crate::problem::{Startup, StateMode, Stub};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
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
    /// It goes where boot's pointers or the facts lead, and no function calls itself.
    Known,
    /// The same, and where the facts do not say, to any callback. Calls under that are [`Calls::Known`].
    Supposed,
}

/// The depth under each function that has been asked about.
#[derive(Default)]
pub struct Known {
    depths: FxHashMap<(Address, Calls), Option<u32>>,
    /// That of the deepest callback.
    callback: Option<u32>,
    /// The calls that are made only after this place are left out.
    until: Option<Address>,
}

impl Firmware {
    /// The deepest chain of calls from a function. `None` with recursion, a call to what is not known,
    /// a change of stacks, or a frame whose size depends on a value.
    pub fn stack_by_calls(&self, function: Address) -> Option<u32> {
        let known = &mut self.stacks.lock().unwrap_or_else(PoisonError::into_inner);
        self.deepest(function, self.calls_under(function), 0, known)
    }

    /// The same from reset to the main loop, whatever handlers and DMA store meanwhile.
    pub(super) fn stack_of_startup(&self, entry: &Entry) -> Option<u32> {
        let known = &mut Known { until: entry.until, ..Known::default() };
        self.deepest(entry.address, self.calls_under(entry.address), 0, known)
    }

    /// Whether every iteration of the main loop starts with the same stack pointer: under the same calls,
    /// in frames of fixed sizes.
    pub(super) fn has_one_depth(&self, entry: &Entry) -> bool {
        let is_fixed = |at| self.program().holding(at).is_none_or(|it| it.frame_bytes.is_some());
        self.facts.as_ref().is_none_or(|facts| {
            // The outermost call is the reset handler's, which may set the stack pointer outright.
            facts.only_calls_to(entry.address).is_some_and(|calls| {
                calls.into_iter().rev().skip(1).chain([entry.address]).all(is_fixed)
            })
        })
    }

    fn calls_under(&self, function: Address) -> Calls {
        // The facts say nothing of code that no run comes to, or of states that no run has.
        let is_told = self.options.state() != StateMode::Any
            && !self.options.environment.isolated
            && self.options.environment.inputs.is_empty()
            && self.facts.as_ref().is_some_and(|it| it.covers(function));
        if is_told { Calls::All } else { Calls::Direct }
    }

    /// The same if nothing recurses, and no unknown call is made under another. It is no bound.
    pub(super) fn stack_by_supposed_calls(&self, function: Address) -> Option<u32> {
        let known = &mut self.stacks.lock().unwrap_or_else(PoisonError::into_inner);
        self.deepest(function, Calls::Supposed, 0, known)
    }

    /// Of the functions that return, whose addresses the image holds, and that are no handlers.
    fn deepest_callback(&self, known: &mut Known) -> u32 {
        if let Some(bytes) = known.callback {
            return bytes;
        }
        let (program, image) = (self.program(), &self.startup.image);
        let constants = program.functions().flat_map(|it| it.constants.iter().copied());
        let pointers = image.words().chain(constants).filter(|it| it & 1 == 1);
        let mut taken = BTreeSet::from_iter(pointers.map(Address::of_code));
        taken.retain(|&at| program.function(at).is_some_and(|it| it.graph.may_return()));
        let vectors = image.vector_tables().iter().flat_map(|it| it.entries.iter().flatten());
        vectors.for_each(|it| _ = taken.remove(it));
        let depths = taken.into_iter().filter_map(|it| self.deepest(it, Calls::Known, 0, known));
        let deepest = depths.max().unwrap_or(0);
        *known.callback.insert(deepest)
    }

    fn deepest(
        &self,
        start: Address,
        calls: Calls,
        depth: usize,
        known: &mut Known,
    ) -> Option<u32> {
        if let Some(&bytes) = known.depths.get(&(start, calls)) {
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
        let unknown = matches!(calls, Calls::Known | Calls::Supposed).then_some(0);
        known.depths.insert((start, calls), unknown);
        let Some(function) = self.program().function(start).filter(|_| depth < DEEPEST_CALL) else {
            return unknown;
        };
        // A kernel serves a task's supervisor call on the main stack.
        let is_opaque = |operation| match operation {
            Operation::SupervisorCall(_) => system.kernel.is_none(),
            _ => switches_stack(operation),
        };
        if unknown.is_none() && function.instructions().any(|it| is_opaque(it.operation)) {
            return None;
        }
        let mut most = function.frame_bytes.or(unknown)?;
        let early = known.until.and_then(|until| before(&function.graph, until));
        let is_made = |it: &&Call| early.as_ref().is_none_or(|early| early.contains(&it.at));
        for call in function.calls.iter().filter(is_made) {
            let callees = match (calls, call.is_indirect) {
                (Calls::Direct, true) => return None,
                (Calls::All, true) => {
                    // The facts say nothing of a jump that they take for a `switch`, nor of a stub's code.
                    let is_told =
                        |all: &Vec<_>| !all.is_empty() || !call.is_tail && self.has_no_stubs();
                    self.facts.as_ref()?.callees(call.at).filter(is_told)?
                }
                (Calls::Known | Calls::Supposed, true) => {
                    let told = self.facts.iter().flat_map(|it| it.some_callees(call.at));
                    told.chain(call.target).collect()
                }
                (_, false) => Vec::from_iter(call.target),
            };
            let is_told = || self.facts.as_ref().and_then(|it| it.callees(call.at)).is_some();
            if calls == Calls::Supposed && call.is_indirect && !is_told() {
                most = most
                    .max(call.stack_bytes.unwrap_or(0).checked_add(self.deepest_callback(known))?);
            }
            for callee in callees {
                let below = self.deepest(callee, calls, depth + 1, known)?;
                most = most.max(call.stack_bytes.or(unknown)?.checked_add(below)?);
            }
        }
        known.depths.insert((start, calls), Some(most));
        Some(most)
    }

    fn has_no_stubs(&self) -> bool {
        let stubs = Stub::sites(&self.startup.image, &self.options);
        self.startup.is_from_reset
            && stubs.is_ok_and(|stubs| Stub::functions(&stubs).next().is_none())
    }
}

/// The instructions that control can come to without entering the block at `until`, if there is one.
fn before(graph: &Graph, until: Address) -> Option<FxHashSet<Address>> {
    let mut seen = FxHashSet::from_iter([graph.block_at(until)?]);
    let (mut pending, mut early) = (vec![graph.entry()], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            early.extend(graph.block(id).instructions.iter().map(|it| it.address));
            pending.extend(&graph.block(id).successors);
        }
    }
    Some(early)
}

fn switches_stack(operation: Operation) -> bool {
    use crate::isa::Special::{Control, MainStack, ProcessStack};
    matches!(
        operation,
        Operation::WriteSpecial { special: Control { .. } | MainStack | ProcessStack, .. }
    )
}
