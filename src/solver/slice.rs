//! Cuts a query into groups of conditions that share no unknown.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Query;
use super::problem::{Problem, Root, Step};
use crate::value::{Assignment, Domain, Logic, Node, Term, Terms};

/// A problem, and what its parts stand for in the query.
pub struct Group {
    pub problem: Problem,
    pub unknowns: Vec<Term>,
    /// For each root, the assumption that it is part of.
    origins: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
struct Condition {
    term: Term,
    truth: bool,
    assumption: Option<usize>,
}

impl Group {
    fn new(terms: &Terms, conditions: &[Condition], horizon: Term) -> Self {
        let roots: Vec<_> = conditions.iter().map(|condition| condition.term).collect();
        let mut numbers = FxHashMap::default();
        let cone = terms.cone(&roots, horizon, |term| numbers.insert(term, Term::FIRST).is_none());
        let (mut steps, mut unknowns) = (Vec::with_capacity(cone.len()), Vec::new());
        for term in cone {
            let node = terms.node_within(term, horizon).map(|operand| numbers[&operand]);
            unknowns.extend((node == Node::Variable).then_some(term));
            numbers.insert(term, Term::from_index(steps.len()));
            steps.push(Step { node, range: terms.range(term) });
        }
        let root = |&Condition { term, truth, assumption }| Root {
            term: numbers[&term],
            truth,
            is_assumed: assumption.is_some(),
        };
        Self {
            problem: Problem { steps, roots: conditions.iter().map(root).collect() },
            unknowns,
            origins: conditions.iter().map(|condition| condition.assumption).collect(),
        }
    }

    pub fn assign(&self, values: &[u32], model: &mut Assignment) {
        self.unknowns.iter().zip(values).for_each(|(&unknown, &value)| model.set(unknown, value));
    }

    pub fn core(&self, roots: &[usize]) -> Vec<usize> {
        ascending(roots.iter().map(|&root| self.origins[root]))
    }
}

fn ascending(assumptions: impl IntoIterator<Item = Option<usize>>) -> Vec<usize> {
    let mut core: Vec<_> = assumptions.into_iter().flatten().collect();
    core.sort_unstable();
    core.dedup();
    core
}

/// The groups, or a core if the query is false on its face.
pub fn split(terms: &Terms, query: &Query) -> Result<Vec<Group>, Vec<usize>> {
    let conditions = conjuncts(terms, query)?;
    // Union-find over the conditions: each points at an earlier one of its group, or at itself.
    let mut leaders: Vec<usize> = (0..conditions.len()).collect();
    let mut first_users = FxHashMap::default();
    for (index, condition) in conditions.iter().enumerate() {
        let mut met = FxHashSet::default();
        terms.cone(&[condition.term], query.horizon, |term| match first_users.entry(term) {
            _ if terms.known(term).is_some() => false,
            Entry::Vacant(entry) => *entry.insert(index) == index,
            Entry::Occupied(entry) => {
                met.insert(*entry.get());
                false
            }
        });
        for other in met {
            let (a, b) = (leader(&mut leaders, index), leader(&mut leaders, other));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut members = vec![Vec::new(); conditions.len()];
    for (index, &condition) in conditions.iter().enumerate() {
        members[leader(&mut leaders, index)].push(condition);
    }
    members.retain(|group| !group.is_empty());
    Ok(members.iter().map(|group| Group::new(terms, group, query.horizon)).collect())
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

/// The conditions with conjunctions taken apart, and without constants or repeats.
fn conjuncts(terms: &Terms, query: &Query) -> Result<Vec<Condition>, Vec<usize>> {
    let facts = query.facts.iter().map(|&term| (term, None));
    let assumptions =
        query.assumptions.iter().enumerate().map(|(index, &term)| (term, Some(index)));
    let mut pending: Vec<_> = (facts.chain(assumptions).rev())
        .map(|(term, assumption)| Condition { term, truth: true, assumption })
        .collect();
    let mut seen = FxHashMap::<Term, Condition>::default();
    let mut conditions = Vec::new();
    while let Some(condition @ Condition { term, truth, assumption }) = pending.pop() {
        match (terms.decided(term), seen.get(&term)) {
            (Some(decided), _) if decided != truth => return Err(ascending([assumption])),
            (_, Some(earlier)) if earlier.truth != truth => {
                return Err(ascending([earlier.assumption, assumption]));
            }
            (None, None) => seen.insert(term, condition),
            _ => continue,
        };
        match (terms.node_within(term, query.horizon), truth) {
            (Node::Negate(term), _) => pending.push(Condition { term, truth: !truth, assumption }),
            (Node::Logic(Logic::And, a, b), true) | (Node::Logic(Logic::Or, a, b), false) => {
                pending.extend([b, a].map(|term| Condition { term, ..condition }));
            }
            _ => conditions.push(condition),
        }
    }
    Ok(conditions)
}
