//! Times a graph again, for only the edges of paths that may still be heavier than the best input.
//!
//! The others spoil what is known of the caches where they join. More care is taken over the joins that are left.

use super::budget::Budget;
use super::proof::Proof;
use super::timing::{Pace, weigh_at_pace};
use super::weight::{NO_PATH, Sense, Weight};
use super::weighted::Weighted;
use crate::problem::Span;
use std::time::Duration;

/// Timing again takes about so many times as long as the first time.
const SLOWER: u32 = 5;

impl Proof {
    pub fn has_conflicts(&self) -> bool {
        !self.shared_conflicts.is_empty()
    }

    /// How long it would take, if it may lower the ceiling.
    pub fn retiming_time(&self) -> Option<Duration> {
        let has_caches = self.execution.automaton.model().has_caches();
        (has_caches && self.sense == Sense::Worst && self.timed.is_some() && !self.is_hasty)
            .then(|| SLOWER * self.timing_time)
    }

    /// `best` is the weight of an input. `None` unless the heaviest path that stands becomes lighter.
    pub fn retime(&mut self, span: Span, best: Weight, budget: &Budget) -> Option<()> {
        let (stop, dag) = (|| budget.is_spent(), &self.dag);
        let standing = |timed: &Weighted| self.shared_conflicts.avoided(dag, timed, best, &stop);
        let before = standing(self.timed.as_ref()?).filter(|it| it.heaviest() != NO_PATH)?;
        let mut kept = vec![false; dag.edges.len()];
        before.links.iter().for_each(|link| kept[link.edge.index()] = true);
        let (pace, heuristics) = (Pace::Careful(&kept), &budget.heuristics);
        let timed =
            weigh_at_pace(dag, &mut self.execution, span, self.sense, heuristics, pace, &stop)?;
        let after = standing(&timed).filter(|it| it.heaviest() < before.heaviest())?;
        self.shared_conflicts.note_heaviest(&after);
        let ceiling = self.ceiling().min(after.heaviest().max(best));
        (self.timed, self.ceiling, self.floor) = (Some(timed), ceiling.into(), best.into());
        (self.batches, self.is_retimed) = (Default::default(), true);
        Some(())
    }
}
