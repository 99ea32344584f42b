//! Words that hold a pointer or a number, as a tagged union or a callback's argument does.
//!
//! Only the pointer leads to an object, so a path that follows such a word is one on which it is the
//! pointer. The other paths keep both.

use super::processor::{Stop, Symbolic};
use crate::value::{Binary, Domain, Logic, Node, Range, Term, Value};

/// How many operations before an address such a word is looked for.
const DEEPEST: u32 = 9;
/// A number that a test or a mask has kept within this is an index.
const WIDEST_INDEX: u64 = 1 << 24;

/// A value that is based on such words.
#[derive(Clone, Copy)]
struct Parted {
    is_number: Value,
    /// What it is otherwise.
    pointer: Value,
}

impl Symbolic<'_, '_> {
    /// Ends the paths on which `address` is based on such a word, and that is the number. Gives what
    /// it is on the others.
    pub fn follow(&mut self, address: Value) -> Result<Value, Stop> {
        if self.graph.numbers.is_empty() || address.range.count() < WIDEST_INDEX {
            return Ok(address);
        }
        let Some(Parted { is_number, pointer }) = self.parted(address.term, DEEPEST) else {
            return Ok(address);
        };
        match self.pinned(is_number)?.single() {
            Some(0) => pointer
                .range
                .meet(address.range)
                .map(|range| Value { range, ..pointer })
                .ok_or(Stop::Infeasible),
            Some(_) => Err(Stop::Infeasible),
            None => Err(Stop::Split {
                condition: is_number,
                subject: Some((address.term, [Range::FULL; 2])),
            }),
        }
    }

    /// Nothing, unless `term` is based on such a word.
    fn parted(&mut self, term: Term, depth: u32) -> Option<Parted> {
        let depth = depth
            .checked_sub(1)
            .filter(|_| self.graph.terms.range(term).count() >= WIDEST_INDEX)?;
        let node = self.graph.terms.node(term);
        let (terms, parts) = match node {
            Node::Select(when, a, b) if self.graph.numbers.contains(&when) => {
                let (number, inner) = (
                    Parted { is_number: Value::TRUE, pointer: self.on_path(a) },
                    self.parted(b, depth),
                );
                ([a, b], [Some(number), inner])
            }
            Node::Select(_, a, b) => ([a, b], [a, b].map(|it| self.parted(it, depth))),
            Node::Binary(op, a, b) if self.keeps_pointer(op, b) => {
                ([a, b], [self.parted(a, depth), None])
            }
            Node::Binary(op @ Binary::Add, a, b) if self.keeps_pointer(op, a) => {
                ([a, b], [None, self.parted(b, depth)])
            }
            _ => return None,
        };
        parts.iter().flatten().next()?;
        let [a, b] = [0, 1].map(|side| {
            parts[side].unwrap_or_else(|| Parted {
                is_number: Value::FALSE,
                pointer: self.on_path(terms[side]),
            })
        });
        Some(match node {
            Node::Binary(op, ..) => Parted {
                is_number: self.logic(Logic::Or, a.is_number, b.is_number),
                pointer: self.binary(op, a.pointer, b.pointer),
            },
            Node::Select(when, ..) => {
                let when = self.on_path(when);
                let (unless, is_first) =
                    (self.negate(when), self.logic(Logic::And, when, a.is_number));
                let is_second = self.logic(Logic::And, unless, b.is_number);
                let pointer = if a.is_number == Value::TRUE {
                    b.pointer
                } else {
                    self.select(when, a.pointer, b.pointer)
                };
                Parted { is_number: self.logic(Logic::Or, is_first, is_second), pointer }
            }
            _ => return None,
        })
    }

    /// Whether a pointer stays one under `op` with `other`. Beside an address, a word is an index.
    fn keeps_pointer(&self, op: Binary, other: Term) -> bool {
        let (range, program) = (self.on_path(other).range, self.graph.problem.program());
        let ((low, high), highest) = (range.signed(), range.unsigned().1);
        let is_offset = low.unsigned_abs().max(high.unsigned_abs()) < WIDEST_INDEX as u32;
        let is_listed =
            range.single().is_some() || matches!(self.graph.terms.node(other), Node::Select(..));
        let is_table = is_listed && program.may_be_address(highest);
        match op {
            Binary::Add | Binary::Sub | Binary::Or => is_offset && !is_table,
            Binary::And => is_offset && high < 0,
            _ => false,
        }
    }

    fn on_path(&self, term: Term) -> Value {
        self.state.facts.refine(&self.graph.terms, self.graph.terms.value(term))
    }
}
