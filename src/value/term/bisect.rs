//! Solves a few operations by ranges alone: narrow them forward and backward, halve an unknown, and
//! go on in each half.
//!
//! A product is one step here and hundreds of adders to a solver of bits, so this finds the factors
//! of a word long before one does. Ranges say little after a wrap or an xor, so nothing is halved
//! unless there is a product that cannot wrap.

use super::{Node, Term};
use crate::value::{Binary, Logic, Range};

/// What came of a bisection.
#[derive(Debug, PartialEq, Eq)]
pub enum Bisected {
    /// A value for each variable, in order, that keeps every node within its range.
    Solved(Vec<u32>),
    Impossible,
    GivenUp,
}

/// A term's number is its place in `nodes` and in `ranges`. At most `most_rounds` boxes are looked at.
pub fn bisect(nodes: &[Node], ranges: &[Range], most_rounds: usize) -> Bisected {
    let variables: Vec<usize> = (0..nodes.len()).filter(|&i| nodes[i] == Node::Variable).collect();
    // The boxes still to be looked at, end to end.
    let mut stack = ranges.to_vec();
    for round in 0..most_rounds {
        let Some(top) = stack.len().checked_sub(nodes.len()) else { return Bisected::Impossible };
        let here = &mut stack[top..];
        if backward(nodes, here).and_then(|()| forward(nodes, here)).is_none() {
            stack.truncate(top);
            continue;
        }
        if round == 0 && !nodes.iter().any(|&node| is_plain_product(node, here)) {
            break;
        }
        let span = |index: &usize| here[*index].ends().1.wrapping_sub(here[*index].ends().0);
        let open = variables.iter().copied().filter(|index| span(index) > 0);
        let Some(index) = open.min_by_key(span) else {
            return Bisected::Solved(variables.iter().map(|&index| here[index].ends().0).collect());
        };
        let (whole, (low, high)) = (here[index], here[index].ends());
        let middle = low.wrapping_add(span(&index) / 2);
        here[index] = whole.narrowed(Range::between(middle.wrapping_add(1), high));
        stack.extend_from_within(top..);
        stack[top + nodes.len() + index] = whole.narrowed(Range::between(low, middle));
    }
    Bisected::GivenUp
}

/// Whether it multiplies two unknowns, and cannot wrap.
fn is_plain_product(node: Node, ranges: &[Range]) -> bool {
    let Node::Binary(Binary::Mul, a, b) = node else { return false };
    let [a, b] = [a, b].map(|operand| ranges[operand.index()]);
    a.single().or(b.single()).is_none() && a.unsigned().1.checked_mul(b.unsigned().1).is_some()
}

fn forward(nodes: &[Node], ranges: &mut [Range]) -> Option<()> {
    for (index, node) in nodes.iter().enumerate() {
        let single = |term: Term| ranges[term.index()].single();
        let derived = match node {
            Node::Constant(_) | Node::Variable => continue,
            // Exact, so that a box of single values is a solution.
            _ if node.operands().all(|operand| single(operand).is_some()) => {
                Range::exactly(node.apply(|operand| ranges[operand.index()].ends().0)?)
            }
            _ => node.range(&|operand| ranges[operand.index()]),
        };
        ranges[index] = ranges[index].meet(derived)?;
    }
    Some(())
}

fn backward(nodes: &[Node], ranges: &mut [Range]) -> Option<()> {
    for (index, &node) in nodes.iter().enumerate().rev() {
        let result = ranges[index];
        let mut narrow = |term: Term, range| {
            ranges[term.index()].meet(range).map(|both| ranges[term.index()] = both)
        };
        match (node, result.truth()) {
            (Node::Negate(a), Some(truth)) => narrow(a, Range::exactly((!truth).into()))?,
            (Node::Logic(Logic::And, a, b), Some(true))
            | (Node::Logic(Logic::Or, a, b), Some(false)) => {
                narrow(a, result)?;
                narrow(b, result)?;
            }
            (Node::Unary(op, a), _) => {
                ranges[a.index()] = ranges[a.index()].before_unary(op, result)?
            }
            (Node::Binary(op, a, b), _) => {
                let [a, b] = [a, b].map(Term::index);
                ranges[a] = ranges[a].left_of(op, ranges[b], result)?;
                ranges[b] = ranges[b].right_of(op, ranges[a], result)?;
            }
            (Node::Compare(op, a, b), Some(truth)) => {
                let [a, b] = [a, b].map(Term::index);
                (ranges[a], ranges[b]) = Range::compared(op, truth, ranges[a], ranges[b])?;
            }
            _ => {}
        }
    }
    Some(())
}
