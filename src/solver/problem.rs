//! A group of conditions apart from its arena, and the ways to settle one by evaluating it.
//!
//! Terms are renumbered in the order of a walk, so two problems that differ only in the names of
//! their unknowns are equal, and one can stand as the key to the other's verdict.

use crate::value::{Bisected, Node, Range, Term, bisect};

/// How many operations are worth evaluating before Bitwuzla, whose cheapest answer costs as much.
const MOST_ENUMERATED_STEPS: u64 = 100_000;
const MOST_GUESSED_STEPS: usize = 20_000;
const MOST_GUESSES: usize = 64;
/// A problem of no more steps than this is bisected, for so many steps in all.
pub const FEW_STEPS: usize = 32;
const MOST_BISECTED_STEPS: usize = 600_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    /// A term's number is its place here.
    pub steps: Vec<Step>,
    pub roots: Vec<Root>,
}

/// The range is part of the key because the translation relies on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub node: Node,
    pub range: Range,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Root {
    pub term: Term,
    pub truth: bool,
    pub is_assumed: bool,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub enum Verdict {
    /// A value for each unknown, in order.
    Sat(Vec<u32>),
    /// Roots that, with those that are not assumed, cannot all hold.
    Unsat(Vec<usize>),
}

impl Problem {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn unknowns(&self) -> impl Iterator<Item = (Term, Range)> {
        let unknowns =
            self.steps.iter().enumerate().filter(|(_, step)| step.node == Node::Variable);
        unknowns.map(|(index, step)| (Term::from_index(index), step.range))
    }

    /// Tries the suggested values, and the least value where none is suggested or it does not fit.
    pub fn attempt(&self, suggest: impl Fn(usize) -> Option<u32>) -> Option<Verdict> {
        let choose = |(index, (_, range)): (usize, (Term, Range))| {
            suggest(index).filter(|&value| range.contains(value)).unwrap_or(range.unsigned().0)
        };
        let choice: Vec<_> = self.unknowns().enumerate().map(choose).collect();
        let is_model = self.broken(&choice, &mut Vec::new()).next().is_none();
        is_model.then_some(Verdict::Sat(choice))
    }

    /// Tries a few assignments of extreme and random values.
    pub fn guess(&self) -> Option<Verdict> {
        let mut random = fastrand::Rng::with_seed(0);
        let ranges: Vec<_> = self.unknowns().map(|(_, range)| range).collect();
        (0..MOST_GUESSES.min(MOST_GUESSED_STEPS / self.len())).find_map(|_| {
            let choice: Vec<_> = ranges.iter().map(|range| range.drawn(&mut random)).collect();
            self.attempt(|index| Some(choice[index]))
        })
    }

    /// Tries every assignment, if there are few.
    pub fn enumerate(&self) -> Option<Verdict> {
        let total = self.unknowns().try_fold(1u64, |total, (_, range)| {
            let total = total * range.count();
            (total.saturating_mul(self.len() as u64) <= MOST_ENUMERATED_STEPS).then_some(total)
        })?;
        let options: Vec<Vec<u32>> = self.unknowns().map(|(_, r)| r.values().collect()).collect();
        let (mut choice, mut values) = (vec![0; options.len()], Vec::new());
        let mut is_needed: Vec<_> = self.roots.iter().map(|root| !root.is_assumed).collect();
        for mut number in 0..total as usize {
            for (chosen, options) in choice.iter_mut().zip(&options) {
                *chosen = options[number % options.len()];
                number /= options.len();
            }
            let mut broken = self.broken(&choice, &mut values);
            if !broken.clone().any(|root| is_needed[root]) {
                match broken.next_back() {
                    Some(root) => is_needed[root] = true,
                    None => return Some(Verdict::Sat(choice)),
                }
            }
        }
        Some(Verdict::Unsat((0..self.roots.len()).filter(|&root| is_needed[root]).collect()))
    }

    /// Halves the unknowns' ranges, if the problem is a small one about a product that cannot wrap.
    pub fn bisect(&self) -> Option<Verdict> {
        if self.len() > FEW_STEPS {
            return None;
        }
        let nodes: Vec<_> = self.steps.iter().map(|step| step.node).collect();
        let mut ranges: Vec<_> = self.steps.iter().map(|step| step.range).collect();
        for root in &self.roots {
            let range = &mut ranges[root.term.index()];
            *range = if root.truth { range.without(0) } else { range.meet(Range::exactly(0)) }?;
        }
        match bisect(&nodes, &ranges, MOST_BISECTED_STEPS / self.len()) {
            Bisected::Solved(choice) => self.attempt(|index| Some(choice[index])),
            Bisected::Impossible => Some(Verdict::Unsat((0..self.roots.len()).collect())),
            Bisected::GivenUp => None,
        }
    }

    /// The roots that do not hold when the unknowns are `choice`.
    fn broken<'a>(
        &'a self,
        choice: &[u32],
        values: &'a mut Vec<u32>,
    ) -> impl DoubleEndedIterator<Item = usize> + Clone + use<'a> {
        Node::evaluate(self.steps.iter().map(|step| step.node), choice, values);
        let values = &*values;
        let roots = self.roots.iter().enumerate();
        roots.filter(|(_, root)| (values[root.term.index()] != 0) != root.truth).map(|(i, _)| i)
    }
}
