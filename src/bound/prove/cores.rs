//! Turns a refutation into conflicts that are short and early, for those take the most paths away.

use super::{Look, Prover};
use crate::bound::dag::{EdgeId, Label};
use crate::bound::heuristics::Effort;
use crate::solver::{Answer, FEW_STEPS};
use crate::value::{Assignment, Term};

impl Prover<'_> {
    /// With no horizon the session is asked, unless the question is tiny.
    fn ask(&mut self, edges: &[EdgeId], horizon: Option<Term>, allowance: Effort) -> Answer {
        let conditions = self.conditions(edges);
        let is_tiny = || self.terms.cone_size(&conditions, Term::FIRST, FEW_STEPS) < FEW_STEPS;
        match horizon.or_else(|| is_tiny().then_some(Term::FIRST)) {
            Some(horizon) => self.asker.with_core(&self.terms, &conditions, horizon, allowance),
            None => self.asker.resuming(&mut self.session, &self.terms, &conditions, allowance),
        }
    }

    /// Takes conflicts out of a stretch until the rest of it is feasible.
    pub(super) fn refute(
        &mut self,
        stretch: &[EdgeId],
        horizon: Option<Term>,
        allowance: Effort,
        on_model: &mut dyn FnMut(&Assignment),
    ) -> Look {
        let (mut rest, mut look) = (stretch.to_vec(), None);
        let began = self.asker.spent();
        loop {
            let asked = self.asker.spent();
            let core = match self.ask(&rest, horizon, allowance) {
                Answer::Sat(model) => {
                    on_model(&model);
                    return look.unwrap_or(Look::Feasible);
                }
                Answer::Unknown => return look.unwrap_or(Look::Undecided),
                Answer::Unsat(core) => picked(&rest, core),
            };
            // Fewer edges are seldom easier to refute, unless a session remembers how.
            let again = horizon.map_or(0, |_| 2 * (self.asker.spent() - asked));
            let each = again.max(allowance / 4);
            let mut core = self.shrink(core, horizon, each);
            self.bring_forward(&mut core, &rest, horizon, each);
            rest.retain(|edge| !core.contains(edge));
            self.shared_conflicts.add(core);
            look = Some(Look::Refuted);
            if rest.is_empty() || self.asker.spent() > began + 8 * allowance {
                return Look::Refuted;
            }
        }
    }

    /// Drops the edges that a core can do without: the smaller it is, the more paths it refutes.
    fn shrink(
        &mut self,
        mut core: Vec<EdgeId>,
        horizon: Option<Term>,
        allowance: Effort,
    ) -> Vec<EdgeId> {
        let began = self.asker.spent();
        let mut chunk = core.len().div_ceil(4);
        loop {
            let mut start = 0;
            while start < core.len()
                && chunk < core.len()
                && self.asker.spent()
                    < began + self.asker.heuristics().shrinking_queries * allowance
            {
                let mut fewer = core.clone();
                fewer.drain(start..core.len().min(start + chunk));
                match self.ask(&fewer, horizon, allowance) {
                    Answer::Unsat(kept) => core = picked(&fewer, kept),
                    Answer::Sat(_) | Answer::Unknown => start += chunk,
                }
            }
            if chunk == 1 {
                return core;
            }
            chunk = chunk.div_ceil(4);
        }
    }

    /// Puts the core's last edge as early in its loop as the stretch allows. What forbids a tenth
    /// one often forbids the fifth, and that conflict stands for all six.
    fn bring_forward(
        &mut self,
        core: &mut [EdgeId],
        stretch: &[EdgeId],
        horizon: Option<Term>,
        allowance: Effort,
    ) {
        let Some((&last, others)) = core.split_last() else { return };
        let (label, after) = (self.dag.edge(last).label, others.last().copied());
        let is_earlier_trip = |edge: &EdgeId| {
            Some(*edge) > after
                && *edge < last
                && matches!(label, Label::Control(_))
                && self.dag.edge(*edge).label == label
        };
        let trips: Vec<EdgeId> = stretch.iter().copied().filter(is_earlier_trip).collect();
        let (mut left, mut stride, mut tried) = (trips.len(), 1, core.to_vec());
        while let Some(index) = left.checked_sub(stride).filter(|_| stride > 0) {
            tried[core.len() - 1] = trips[index];
            if matches!(self.ask(&tried, horizon, allowance), Answer::Unsat(_)) {
                core.copy_from_slice(&tried);
                (left, stride) = (index, (2 * stride).min(index));
            } else {
                stride /= 2;
            }
        }
    }
}

/// The edges at the indices of a core, in path order. An empty core blames them all.
fn picked(edges: &[EdgeId], mut core: Vec<usize>) -> Vec<EdgeId> {
    core.sort_unstable();
    core.dedup();
    if core.is_empty() {
        edges.to_vec()
    } else {
        core.into_iter().map(|index| edges[index]).collect()
    }
}
