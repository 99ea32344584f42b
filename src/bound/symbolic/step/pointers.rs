//! Words that hold a pointer or a number, as a tagged union or a callback's argument does.
//!
//! Only the pointer leads to an object, so a path that follows such a word is one on which it is the
//! pointer. The other paths keep both.

use super::processor::{Stop, Symbolic};
use crate::image::Address;
use crate::machine::Kind;
use crate::value::{Binary, Node, Range, Term, Value};

/// How many operations before an address such a word is looked for.
const DEEPEST: u32 = 8;
/// A number that a test or a mask has kept within this is an index.
const WIDEST_INDEX: u64 = 1 << 24;

impl Symbolic<'_, '_> {
    /// Ends the paths on which `address` is based on such a word, and that is the number.
    pub fn follow(&mut self, address: Value) -> Result<(), Stop> {
        if self.graph.numbers.is_empty() || address.range.count() < WIDEST_INDEX {
            return Ok(());
        }
        let constant = Address(self.graph.terms.linear(address.term).1);
        let is_index = self.graph.chip.map.kind_at(constant) == Kind::Ram;
        match self.number_behind(address.term, DEEPEST).filter(|_| !is_index) {
            None => Ok(()),
            Some(condition) if condition.range.single().is_some() => Err(Stop::Infeasible),
            Some(condition) => {
                Err(Stop::Split { condition, subject: Some((address.term, [Range::FULL; 2])) })
            }
        }
    }

    /// A condition that this path has not ruled out, under which `term` is based on a number.
    fn number_behind(&self, term: Term, depth: u32) -> Option<Value> {
        let terms = &self.graph.terms;
        let behind = |part| self.number_behind(part, depth.checked_sub(1)?);
        match terms.node(term) {
            Node::Select(when, _, pointer) if self.graph.numbers.contains(&when) => {
                let known = self.state.facts.refine(terms, terms.value(when));
                let range = self.pinned(known).ok()?;
                range.contains(1).then_some(Value { range, ..known }).or_else(|| behind(pointer))
            }
            Node::Binary(Binary::Add, a, b) => behind(a).or_else(|| behind(b)),
            Node::Binary(Binary::Sub | Binary::And | Binary::Or, a, _) => behind(a),
            _ => None,
        }
    }
}
