//! Walks over everything below some terms, on a stack of their own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, Term, Terms};
use crate::value::Domain;

impl Terms {
    /// The term's node, or a variable if it is older than `horizon` and not a constant.
    #[inline]
    pub fn node_within(&self, term: Term, horizon: Term) -> Node {
        match self.known(term) {
            Some(value) => Node::Constant(value),
            None if term < horizon => Node::Variable,
            None => self.node(term),
        }
    }

    /// The terms at and below `roots`, operands first, in an order that depends only on their
    /// structure. A term is taken, and looked into, when `enter` says so, which it may do only once.
    pub fn cone(
        &self,
        roots: &[Term],
        horizon: Term,
        mut enter: impl FnMut(Term) -> bool,
    ) -> Vec<Term> {
        let mut order = Vec::new();
        let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, is_finished)) = stack.pop() {
            if is_finished {
                order.push(term);
            } else if enter(term) {
                stack.push((term, true));
                let operands = self.node_within(term, horizon).operands();
                stack.extend(operands.map(|operand| (operand, false)));
            }
        }
        order
    }

    /// The variables that `roots` depend on, oldest first.
    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut found = self.cone(roots, Term::FIRST, |term| seen.insert(term));
        found.retain(|&term| self.node(term) == Node::Variable);
        found.sort_unstable();
        found
    }

    /// How many terms other than constants the solver would see, counting no further than `cap`.
    pub fn cone_size(&self, roots: &[Term], horizon: Term, cap: usize) -> usize {
        let mut seen = FxHashSet::default();
        let enter = |term| seen.len() < cap && self.known(term).is_none() && seen.insert(term);
        self.cone(roots, horizon, enter).len()
    }

    /// As [`Terms::cone_size`], with a product or a quotient counted as the adders that it takes.
    pub fn circuit_size(&self, roots: &[Term], horizon: Term, cap: usize) -> usize {
        let (mut seen, mut size) = (FxHashSet::default(), 0);
        self.cone(roots, horizon, |term| {
            let is_new = size < cap && self.known(term).is_none() && seen.insert(term);
            size += if is_new { self.adders(self.node_within(term, horizon)) } else { 0 };
            is_new
        });
        size
    }

    fn adders(&self, node: Node) -> usize {
        use crate::value::Binary::{DivSigned, DivUnsigned, Mul, MulHighSigned, MulHighUnsigned};
        let rows = |term| self.range(term).possible_bits().count_ones() as usize;
        match node {
            Node::Binary(Mul, a, b) => 1 + 2 * rows(a).min(rows(b)),
            Node::Binary(MulHighSigned | MulHighUnsigned, a, b) => 1 + 8 * rows(a).min(rows(b)),
            Node::Binary(DivSigned | DivUnsigned, a, _) => 1 + 8 * rows(a),
            Node::Float(..) => 256,
            _ => 1,
        }
    }

    /// The term for a node that is not a variable, simplified.
    pub fn operation(&mut self, node: Node) -> Term {
        match node {
            Node::Negate(a) => self.negate(a),
            Node::Logic(op, a, b) => self.logic(op, a, b),
            Node::Select(when, a, b) => self.select(when, a, b),
            node => self.build(node),
        }
    }

    /// `roots` with each term for which `replace` has an answer replaced by it, simplified anew.
    /// A replacement has to stay within the range of the term it replaces.
    pub fn substitute(
        &mut self,
        roots: &[Term],
        mut replace: impl FnMut(Term) -> Option<Term>,
    ) -> Vec<Term> {
        let mut new = FxHashMap::default();
        let kept = self.cone(roots, Term::FIRST, |term| {
            !new.contains_key(&term) && {
                let replacement = replace(term);
                new.insert(term, replacement.unwrap_or(term));
                replacement.is_none()
            }
        });
        for term in kept {
            let old = self.node(term);
            let rebuilt = match old.map(|operand| new[&operand]) {
                node if node == old => continue,
                node => self.operation(node),
            };
            new.insert(term, rebuilt);
        }
        roots.iter().map(|root| new[root]).collect()
    }
}
