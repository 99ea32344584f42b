//! An environment's conditions and updates, compiled for the types of one firmware.

use std::collections::BTreeMap;

use super::expression::{Load, Program, Source};
use super::{StateId, ValueType};
use crate::value::Domain;

/// One value that expressions can name: an input or output, or one element or field of it.
#[derive(Clone, Debug)]
pub struct Slot {
    /// An index into [`Environment::inputs`] or [`Environment::outputs`].
    pub spec: usize,
    /// As expressions spell it: `temp`, `frame[3]`, `config.gain`.
    pub name: String,
    pub value_type: ValueType,
}

/// The edge `next[index]` of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeId {
    pub from: StateId,
    pub index: usize,
}

/// The values of one iteration, by slot: raw bits, zero-extended, the low word first.
///
/// Inputs must lie within their declared limits (a previous one may also be its `start`), for the
/// arithmetic is only as wide as those need. A value that no expression uses is never looked at.
#[derive(Clone, Copy, Debug)]
pub struct Valuation<'a, W> {
    pub inputs: &'a [[W; 2]],
    pub outputs: &'a [[W; 2]],
    pub previous_inputs: &'a [[W; 2]],
    pub previous_outputs: &'a [[W; 2]],
    pub variables: &'a [[W; 2]],
}

/// A slot, and what the expressions want of it.
#[derive(Clone, Debug)]
pub struct Tracked {
    pub slot: Slot,
    /// For an input or output, `prev(x)` in the first iteration, which is free if there is none.
    pub start: Option<u64>,
    pub is_used: bool,
    pub is_previous_used: bool,
}

#[derive(Clone, Debug)]
pub struct Automaton {
    pub inputs: Vec<Tracked>,
    pub outputs: Vec<Tracked>,
    pub variables: Vec<Tracked>,
    pub initial: Vec<StateId>,
    pub(super) states: Vec<CompiledState>,
    /// For each value that some program reads, whether it is within its limits.
    pub(super) legality: BTreeMap<Load, Program>,
    /// The states whose expressions have the form `a < b < c`.
    pub(super) chaining: Vec<StateId>,
}

#[derive(Clone, Debug)]
pub(super) struct CompiledState {
    pub assume: Option<Program>,
    pub next: Vec<CompiledEdge>,
}

#[derive(Clone, Debug)]
pub(super) struct CompiledEdge {
    pub to: StateId,
    pub when: Option<Program>,
    pub set: Vec<(usize, Program)>,
}

impl<W: Copy> Valuation<'_, W> {
    #[inline]
    fn get(&self, load: Load) -> [W; 2] {
        let values = match load.source {
            Source::Input => self.inputs,
            Source::Output => self.outputs,
            Source::PreviousInput => self.previous_inputs,
            Source::PreviousOutput => self.previous_outputs,
            Source::Variable => self.variables,
        };
        values[load.slot as usize]
    }

    fn satisfies<D: Domain<Word = W>>(&self, d: &mut D, condition: Option<&Program>) -> D::Bit {
        match condition {
            Some(program) => program.truth(d, |_, load| self.get(load)),
            None => d.bit(true),
        }
    }
}

impl Automaton {
    /// The variables in the first iteration.
    pub fn start_variables(&self) -> Vec<u64> {
        self.variables.iter().map(|variable| variable.start.unwrap_or(0)).collect()
    }

    /// A state's edges, and where each leads.
    pub fn edges(&self, from: StateId) -> impl Iterator<Item = (EdgeId, StateId)> {
        let next = self.states[from.index()].next.iter().enumerate();
        next.map(move |(index, edge)| (EdgeId { from, index }, edge.to))
    }

    /// Whether the state's `assume` holds. It does not look at `outputs`.
    pub fn admits<D: Domain>(
        &self,
        d: &mut D,
        state: StateId,
        values: &Valuation<D::Word>,
    ) -> D::Bit {
        values.satisfies(d, self.states[state.index()].assume.as_ref())
    }

    pub fn enabled<D: Domain>(
        &self,
        d: &mut D,
        edge: EdgeId,
        values: &Valuation<D::Word>,
    ) -> D::Bit {
        values.satisfies(d, self.edge(edge).when.as_ref())
    }

    /// All the variables, once the edge is taken.
    pub fn update<D: Domain>(
        &self,
        d: &mut D,
        edge: EdgeId,
        values: &Valuation<D::Word>,
    ) -> Vec<[D::Word; 2]> {
        let mut variables = values.variables.to_vec();
        for (variable, program) in &self.edge(edge).set {
            variables[*variable] = program.value(d, |_, load| values.get(load));
        }
        variables
    }

    fn edge(&self, id: EdgeId) -> &CompiledEdge {
        &self.states[id.from.index()].next[id.index]
    }

    pub(super) fn tracked(&self, load: Load) -> &Tracked {
        let list = match load.source {
            Source::Input | Source::PreviousInput => &self.inputs,
            Source::Output | Source::PreviousOutput => &self.outputs,
            Source::Variable => &self.variables,
        };
        &list[load.slot as usize]
    }
}
