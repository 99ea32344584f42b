//! What holds at every arrival at a loop's head, and the trials that it is found by.

use crate::bound::dag::Basis;
use crate::bound::symbolic::graph::{Builder, Context, Key, State, values_of};
use crate::isa::Size;
use crate::value::{Binary, Node, Range, Term, Terms, Value};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spot {
    /// An index into [`values_of`].
    Register(usize),
    Piece(Key, u32, Size),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It goes up by `stride` each iteration, and wraps within `mask`.
    Counter {
        stride: u32,
        mask: u32,
    },
    Varying {
        range: Range,
        loosened: u8,
    },
    Lost,
}

#[derive(Clone, Default)]
pub struct Invariant {
    pub changes: BTreeMap<Spot, Change>,
    pub forms: Forms,
    pub forgotten: Vec<(Key, Key)>,
}

/// One iteration, run from a general state.
pub struct Trial {
    pub general: Box<State>,
    pub again: Box<State>,
    /// How many iterations came before, if counters are wanted.
    pub trips: Option<Value>,
    /// What the iteration's coming back depends on, and the first term of the trial.
    pub staying: Context,
}

#[derive(Clone, Default, PartialEq)]
pub struct Forms {
    /// The table's columns.
    pub listed: Vec<Spot>,
    /// Those of the arrivals after the first. Each value is the same in every iteration.
    pub rows: BTreeSet<Vec<Term>>,
    /// After the first arrival these follow from spots that are not tied.
    pub tied: BTreeMap<Spot, Formula>,
}

#[derive(Clone, PartialEq)]
pub enum Formula {
    Fixed(Term),
    Spot(Spot),
    Binary(Binary, Box<[Self; 2]>),
}

#[derive(Clone, Copy)]
pub struct Limit {
    /// The most whole iterations, in terms of what the loop started with.
    pub last: Term,
    pub most: u32,
    pub basis: Basis,
}

/// The terms under `roots` that were made since `horizon`, and the older ones that they use.
pub fn cone(terms: &Terms, roots: &[Term], horizon: Term) -> BTreeSet<Term> {
    let (mut found, mut waiting) = (BTreeSet::new(), roots.to_vec());
    while let Some(term) = waiting.pop() {
        if found.insert(term) && term >= horizon {
            waiting.extend(terms.node(term).operands());
        }
    }
    found
}

/// The variables made since `horizon` that `roots` depend on.
pub fn new_variables(terms: &Terms, roots: &[Term], horizon: Term) -> BTreeSet<Term> {
    let mut found = cone(terms, roots, horizon);
    found.retain(|&term| term >= horizon && terms.node(term) == Node::Variable);
    found
}

pub fn at_spot(graph: &mut Builder, state: &mut State, spot: Spot) -> Option<Value> {
    match spot {
        Spot::Register(index) => Some(*values_of(&mut state.registers)[index]),
        Spot::Piece(key, offset, size) => {
            graph.peek(state, key).read(&mut state.tracker(&mut graph.terms), offset, size)
        }
    }
}

pub fn set_spot(graph: &mut Builder, state: &mut State, spot: Spot, value: Value) {
    match spot {
        Spot::Register(index) => *values_of(&mut state.registers)[index] = value,
        Spot::Piece(key, offset, size) => graph.put(state, key, offset, size, value),
    }
}

/// For each spot that keeps only a range: its value at the first arrival, at the start of a trial, and at its end.
pub fn varying(
    graph: &mut Builder,
    first: &mut State,
    invariant: &Invariant,
    trial: &mut Trial,
) -> Vec<[Value; 3]> {
    let values = |(&spot, change): (&Spot, &Change)| {
        let [start, now, next] =
            [&mut *first, &mut trial.general, &mut trial.again].map(|it| at_spot(graph, it, spot));
        matches!(change, Change::Varying { .. }).then_some([start?, now?, next?])
    };
    invariant.changes.iter().filter_map(values).collect()
}
