//! One operation of a term, and the handle by which its operands are named.

use crate::value::{Binary, Compare, Domain, Float, Logic, Range, Ranges, Rounding, Unary};

/// A word or a bit in a [`super::Terms`]. Operands are older than their users, and so compare less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    /// The oldest term. As a horizon, it hides nothing.
    pub const FIRST: Self = Self(0);
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    /// Terms are numbered from zero without gaps.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }
}

/// A bit is a word that can only be zero or one. Any such term may stand where a bit is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u32),
    Variable,
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Compare(Compare, Term, Term),
    Logic(Logic, Term, Term),
    Negate(Term),
    /// When, then, otherwise.
    Select(Term, Term, Term),
    /// Unused operands are zero.
    Float(Float, [Term; 3], Rounding),
}

impl Node {
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Term> {
        let (operands, count) = match self {
            Self::Constant(_) | Self::Variable => ([Term::FIRST; 3], 0),
            Self::Unary(_, a) | Self::Negate(a) => ([a; 3], 1),
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Logic(_, a, b) => ([a, b, b], 2),
            Self::Select(a, b, c) => ([a, b, c], 3),
            Self::Float(_, operands, _) => (operands, 3),
        };
        operands.into_iter().take(count)
    }

    /// The same operation on other operands.
    pub fn map(self, mut new: impl FnMut(Term) -> Term) -> Self {
        match self {
            Self::Constant(_) | Self::Variable => self,
            Self::Unary(op, a) => Self::Unary(op, new(a)),
            Self::Binary(op, a, b) => Self::Binary(op, new(a), new(b)),
            Self::Compare(op, a, b) => Self::Compare(op, new(a), new(b)),
            Self::Logic(op, a, b) => Self::Logic(op, new(a), new(b)),
            Self::Negate(a) => Self::Negate(new(a)),
            Self::Select(a, b, c) => Self::Select(new(a), new(b), new(c)),
            Self::Float(op, operands, rounding) => Self::Float(op, operands.map(new), rounding),
        }
    }

    /// The range of the operation's result, given its operands' ranges.
    #[inline]
    pub fn range(self, range: &(impl Fn(Term) -> Range + ?Sized)) -> Range {
        let truth = |term| range(term).truth();
        match self {
            Self::Constant(value) => Range::exactly(value),
            Self::Variable => Range::FULL,
            Self::Unary(op, a) => Ranges.unary(op, range(a)),
            Self::Binary(op, a, b) => Ranges.binary(op, range(a), range(b)),
            Self::Compare(op, a, b) => Range::of_truth(Ranges.compare(op, range(a), range(b))),
            Self::Logic(op, a, b) => Range::of_truth(Ranges.logic(op, truth(a), truth(b))),
            Self::Negate(a) => Range::of_truth(Ranges.negate(truth(a))),
            Self::Select(when, a, b) => match truth(when) {
                Some(truth) => range(if truth { a } else { b }),
                None => range(a).join(range(b)),
            },
            Self::Float(op, operands, rounding) => Ranges.float(op, operands.map(range), rounding),
        }
    }

    /// Puts in `values` those of a list in which a term's number is its place. The variables take
    /// `inputs` in order.
    pub fn evaluate(nodes: impl Iterator<Item = Self>, inputs: &[u32], values: &mut Vec<u32>) {
        let mut inputs = inputs.iter().copied();
        values.clear();
        for node in nodes {
            let value = node.apply(|operand| values[operand.index()]);
            values.push(value.or_else(|| inputs.next()).unwrap_or(0));
        }
    }

    /// The operation's result, given its operands' values. A variable has none.
    #[inline]
    pub fn apply(self, value: impl Fn(Term) -> u32) -> Option<u32> {
        Some(match self {
            Self::Constant(constant) => constant,
            Self::Variable => return None,
            Self::Unary(op, a) => op.apply(value(a)),
            Self::Binary(op, a, b) => op.apply(value(a), value(b)),
            Self::Compare(op, a, b) => op.apply(value(a), value(b)).into(),
            Self::Logic(op, a, b) => op.apply(value(a) != 0, value(b) != 0).into(),
            Self::Negate(a) => (value(a) == 0).into(),
            Self::Select(when, a, b) => value(if value(when) != 0 { a } else { b }),
            Self::Float(op, operands, rounding) => op.apply(operands.map(value), rounding),
        })
    }
}
