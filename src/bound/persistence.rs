//! Charges once for a flash line that cannot be evicted, where a join has forgotten whether it is cached.
//!
//! A first timing shows which lines each node may use and miss. Every path visits nodes in rising
//! order, so a range of nodes whose lines all fit is a [`Scope`]; so is a summarised loop. A second
//! timing charges a path as it enters a scope, and gives rebates inside. Both timings are bounds, and
//! the lower is kept. In the second only whole paths are: a part of one may weigh less than it takes.

use super::dag::{Context, Edge, NodeId, Reached, Repeat};
use super::timing::{Clock, Spread};
use super::weight::{BEYOND_COUNT, Sense, Weight, plus};
use crate::timing::{Footprint, Persistence, Rebates, Scope};
use std::ops::RangeInclusive;

/// What one timing of some nodes does about persistence.
pub enum Pass<'a> {
    Plain,
    Finding(&'a mut Persistence),
    Charging(Charges),
}

/// Scopes over nodes, taken up and dropped as the edges go by in order.
pub struct Charges {
    /// The next to begin is last.
    waiting: Vec<Scope>,
    active: Vec<Scope>,
}

impl Charges {
    /// Brings `rebates` up to `edge`, and gives the price of the scopes that it enters.
    pub fn enter(&mut self, edge: &Edge, rebates: &mut Rebates) -> Weight {
        for ended in self.active.extract_if(.., |scope| scope.last() < edge.to.0) {
            rebates.withdraw(&ended);
        }
        while let Some(begun) = self.waiting.pop_if(|scope| scope.first() <= edge.to.0) {
            rebates.grant(&begun);
            self.active.push(begun);
        }
        price(self.active.iter().filter(|scope| edge.from.0 < scope.first()))
    }
}

fn price<'a>(scopes: impl IntoIterator<Item = &'a Scope>) -> Weight {
    scopes.into_iter().map(|scope| Weight::from(scope.price)).sum()
}

fn heaviest(reached: &Reached) -> Option<Weight> {
    reached.iter().map(|&(_, weight)| weight).max()
}

impl Clock<'_> {
    /// Rebates must not bring a weight that has lost count back among the true ones.
    fn may_lower(&self, plain: &Reached) -> bool {
        self.sense == Sense::Worst && !self.is_hasty && heaviest(plain) < Some(BEYOND_COUNT / 2)
    }

    /// [`Clock::spread`] over the dag as far as `end`, with scopes where they lower the longest path.
    pub(super) fn spread_with_scopes(&mut self, end: NodeId, start: Context) -> Option<Spread> {
        let mut found = Persistence::default();
        let plain = self.spread(NodeId::START, end, start.clone(), Pass::Finding(&mut found))?;
        let mut waiting = self.not_yet_charged(found);
        waiting.retain(|scope| scope.misses.len() >= self.repeated_misses);
        let ends = plain.ends();
        if waiting.is_empty() || !self.may_lower(&ends) {
            return Some(plain);
        }
        waiting.sort_by_key(|scope| std::cmp::Reverse(scope.first()));
        let (charges, outer) = (Charges { waiting, active: Vec::new() }, self.rebates.clone());
        let charged = self.spread(NodeId::START, end, start, Pass::Charging(charges));
        self.rebates = outer;
        let is_lower = |charged: &Spread| heaviest(&charged.ends()) < heaviest(&ends);
        Some(charged.filter(is_lower).unwrap_or(plain))
    }

    /// So many iterations of a loop, as one scope if that is lower.
    pub(super) fn repeated(
        &mut self,
        repeat: &Repeat,
        start: Context,
        trips: RangeInclusive<u64>,
    ) -> Option<Reached> {
        let iterations = self.iterations(repeat, start.clone())?;
        let plain = iterations.repeated(&trips, self.stop)?;
        if !self.may_lower(&plain) || !repeat.counted || *trips.end() < 2 {
            return Some(plain);
        }
        let scopes = self.scopes_of(&iterations.again);
        if scopes.is_empty() {
            return Some(plain);
        }
        let outer = self.rebates.clone();
        scopes.iter().for_each(|scope| self.rebates.grant(scope));
        let iterations = self.iterations(repeat, start);
        self.rebates = outer;
        let mut charged = iterations?.repeated(&trips, self.stop)?;
        charged.iter_mut().for_each(|(_, weight)| *weight = plus(*weight, price(&scopes)));
        Some(if heaviest(&charged) < heaviest(&plain) { charged } else { plain })
    }

    fn scopes_of(&self, footprint: &Footprint) -> Vec<Scope> {
        let mut found = Persistence::default();
        found.visit(self.automaton.model(), 0, footprint);
        self.not_yet_charged(found)
    }

    fn not_yet_charged(&self, found: Persistence) -> Vec<Scope> {
        found.scopes().filter(|scope| self.rebates.of(scope.line) == 0).collect()
    }
}
