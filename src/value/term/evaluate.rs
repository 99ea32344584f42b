//! The values of terms, once their variables have values.

use rustc_hash::FxHashMap;

use super::{Node, Term, Terms};

/// Values for variables, each within its variable's range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment(FxHashMap<Term, u32>);

impl Assignment {
    pub fn set(&mut self, variable: Term, value: u32) {
        self.0.insert(variable, value);
    }

    pub fn get(&self, variable: Term) -> Option<u32> {
        self.0.get(&variable).copied()
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Term, u32)> {
        self.0.iter().map(|(&variable, &value)| (variable, value))
    }
}

/// Evaluates each term at most once. A variable with no value takes the least of its range.
/// Values given to terms that are not variables are ignored, so the result is always a real run.
pub struct Evaluator<'a> {
    terms: &'a Terms,
    assignment: &'a Assignment,
    values: FxHashMap<Term, u32>,
    pending: Vec<Term>,
}

impl<'a> Evaluator<'a> {
    pub fn new(terms: &'a Terms, assignment: &'a Assignment) -> Self {
        Self { terms, assignment, values: FxHashMap::default(), pending: Vec::new() }
    }

    pub fn value(&mut self, root: Term) -> u32 {
        let mut term = root;
        loop {
            match (self.attempt(term), self.pending.last().copied()) {
                (Ok(value), None) => return value,
                (Ok(_), Some(user)) => {
                    self.pending.pop();
                    term = user;
                }
                (Err(operand), _) => {
                    self.pending.push(term);
                    term = operand;
                }
            }
        }
    }

    fn ready(&self, term: Term) -> Option<u32> {
        self.terms.range(term).single().or_else(|| self.values.get(&term).copied())
    }

    /// The term's value, or an operand that has to be evaluated first.
    fn attempt(&mut self, term: Term) -> Result<u32, Term> {
        if let Some(value) = self.ready(term) {
            return Ok(value);
        }
        let value = match self.terms.node(term) {
            Node::Select(when, then, otherwise) => {
                let arm = if self.ready(when).ok_or(when)? != 0 { then } else { otherwise };
                self.ready(arm).ok_or(arm)?
            }
            node => {
                node.operands()
                    .try_for_each(|operand| self.ready(operand).map(drop).ok_or(operand))?;
                node.apply(|operand| self.ready(operand).unwrap_or(0))
                    .or_else(|| self.assignment.get(term))
                    .unwrap_or_else(|| self.terms.range(term).unsigned().0)
            }
        };
        self.values.insert(term, value);
        Ok(value)
    }
}
