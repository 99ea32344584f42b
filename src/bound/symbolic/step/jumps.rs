//! Takes a branch, to each target that it can have.

use super::block::{Departures, Onward, Thread};
use super::stepper::Stepper;
use crate::bound::dag::{Cause, Label};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{State, candidates};
use crate::flow::Block;
use crate::image::Address;
use crate::isa::{Fault, Flow, Jump};
use crate::machine::exception;
use crate::timing::Event;
use crate::value::{Compare, Domain, Node, Value};
use smallvec::{SmallVec, smallvec};

/// The most targets that a computed branch may have.
const MOST_TARGETS: usize = 512;

impl Stepper<'_, '_> {
    /// A state for each value that `target` can have.
    pub fn by_value(
        &mut self,
        state: Box<State>,
        target: Value,
        at: Address,
    ) -> SmallVec<[(Box<State>, u32); 1]> {
        if let Some(only) = target.range.single() {
            return smallvec![(state, only)];
        }
        let as_pointer = self.attempt(state, at, |core| core.follow(target));
        as_pointer
            .into_iter()
            .flat_map(|(state, target)| self.by_each_value(state, target, at))
            .collect()
    }

    fn by_each_value(
        &mut self,
        state: Box<State>,
        target: Value,
        at: Address,
    ) -> SmallVec<[(Box<State>, u32); 1]> {
        let listed = candidates::of_jump(&self.graph.terms, &state.facts, target, MOST_TARGETS);
        let is_code =
            |&pointer: &u32| self.graph.problem.image.holds_code(Address::of_code(pointer));
        let listed = match listed {
            Some(listed)
                if listed.len() <= 2 || listed.iter().all(is_code) && self.is_table(target) =>
            {
                Some(listed)
            }
            listed => self.graph.solve_values(&state, target.term, MOST_TARGETS).or(listed),
        };
        let Some(listed) = listed else {
            self.graph.exit(state, Cause::Gap(Gap::UnknownJump), at, Some(target.term));
            return SmallVec::new();
        };
        let (mut found, mut waiting) = (SmallVec::new(), vec![(state, &listed[..])]);
        while let Some((mut state, values)) = waiting.pop() {
            if let &[only] = values {
                let is_it =
                    state.tracker(&mut self.graph.terms).compare_with(Compare::Equal, target, only);
                // Asking for equality with each value in turn would pile up conditions; this only narrows.
                if state.narrow(&mut self.graph.terms, is_it, true) {
                    found.push((state, only));
                }
            } else if !values.is_empty() {
                let (low, high) = values.split_at(values.len() / 2);
                let is_low = self.graph.terms.is_before(target.term, listed[0], high[0]);
                let is_low = self.graph.terms.value(is_low);
                let sides =
                    self.graph.fork(state, is_low, Label::Control(at)).into_iter().zip([low, high]);
                waiting.extend(sides.filter_map(|(state, values)| Some((state?, values))));
            }
        }
        found
    }

    /// Whether a value is a choice among constants, perhaps scaled and offset.
    fn is_table(&self, value: Value) -> bool {
        let mut term = value.term;
        while let Node::Binary(_, inner, by) = self.graph.terms.node(term)
            && self.graph.terms.range(by).single().is_some()
        {
            term = inner;
        }
        matches!(self.graph.terms.node(term), Node::Select(..))
    }

    pub fn branch(
        &mut self,
        block: &Block,
        mut thread: Thread,
        pointer: u32,
        kind: Jump,
        departures: &mut Departures,
    ) {
        let instruction = thread.run.latest(block);
        let target = Address::of_code(pointer);
        thread.run.add(Event::branch(0, target));
        if kind == Jump::Exchange
            && exception::is_exception_return(thread.state.registers.exception, pointer)
        {
            return self.return_from_exception(block, thread, pointer, departures);
        }
        let mut state = self.flushed(block, thread);
        if matches!(kind, Jump::Exchange | Jump::CallExchange) && pointer & 1 == 0 {
            return self.graph.exit(
                state,
                Cause::Hazard(Hazard::Fault(Fault::ThumbBitClear)),
                instruction.address,
                None,
            );
        }
        state.pc = target;
        let onward = match kind {
            Jump::Call | Jump::CallExchange => Onward::Call { returns_to: instruction.next() },
            _ if matches!(instruction.flow(), Flow::Return { .. }) => Onward::Return,
            _ => Onward::Within,
        };
        departures.push((state, onward));
    }
}
