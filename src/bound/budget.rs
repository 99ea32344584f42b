//! What a search may spend, and how it tells of its progress.

use super::ending::Reason;
use super::heuristics::Heuristics;
use crate::solver::Store;
use crate::timing::Cycles;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The two figures so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub worst: Option<Cycles>,
    pub bound: Option<Cycles>,
}

/// What ends a search, besides its limits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    Settled,
    /// Also a loop with no bound, on state that an [invariant](super::invariants) may limit.
    GapInState,
    /// Also any gap.
    Gap,
}

/// An earlier deadline, for a search that meets a gap.
pub struct Reserve {
    begins: Instant,
    is_kept: AtomicBool,
    is_released: AtomicBool,
}

#[derive(Clone)]
pub struct Budget {
    pub deadline: Option<Instant>,
    /// The deadline of the budget that this is a part of.
    pub whole: Option<Instant>,
    /// A later deadline for the first timing of a closed graph, which would otherwise have been made in vain.
    pub overtime: Option<Instant>,
    /// Set from outside, as by Ctrl-C.
    pub interrupted: Arc<AtomicBool>,
    /// Set just before that by whoever sees that the process has all the memory it may.
    pub is_full: Arc<AtomicBool>,
    pub reserve: Option<Arc<Reserve>>,
    pub until: Until,
    /// From this moment on a search is content with any bound.
    pub content_from: Option<Instant>,
    pub jobs: usize,
    pub seed: u64,
    /// In bytes. A search gives up precision rather than pass it.
    pub memory: u64,
    pub heuristics: Heuristics,
    pub store: Arc<Store>,
    pub progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Budget {
    /// One job and no deadline.
    fn default() -> Self {
        Self {
            deadline: None,
            whole: None,
            overtime: None,
            interrupted: Arc::default(),
            is_full: Arc::default(),
            reserve: None,
            until: Until::Settled,
            content_from: None,
            jobs: 1,
            seed: 0,
            memory: 4 << 30,
            heuristics: Heuristics::USUAL,
            store: Arc::default(),
            progress: Arc::new(|_| ()),
        }
    }
}

impl Budget {
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub fn is_spent(&self) -> bool {
        let holds = |it: &&Reserve| it.is_kept.load(Relaxed) && !it.is_released.load(Relaxed);
        let reserve = self.reserve.as_deref().filter(holds).map(|reserve| reserve.begins);
        let end = reserve.into_iter().chain(self.deadline).min();
        self.is_interrupted() || end.is_some_and(|end| Instant::now() >= end)
    }

    /// The limit to blame for a search that is cut short.
    pub fn limit(&self) -> Reason {
        match (self.is_full.load(Relaxed), self.is_interrupted()) {
            (true, _) => Reason::Memory,
            (_, true) => Reason::Interrupted,
            _ => Reason::TimedOut,
        }
    }

    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// This budget, but ending after `time` at the latest.
    pub fn at_most(&self, time: Duration) -> Self {
        let ends = self.deadline.into_iter().chain(Instant::now().checked_add(time));
        Self { deadline: ends.min(), whole: self.whole.or(self.deadline), ..self.clone() }
    }

    /// `time` for rounding off, even if this budget is spent. However often that is asked for, it ends no more than
    /// `late` after the whole.
    pub fn grace(&self, time: Duration, late: Duration) -> Self {
        let deadline = self.whole.or(self.deadline).and_then(|end| end.checked_add(late));
        Self { deadline, ..Self::default() }.at_most(time)
    }

    /// This budget, for a search that is only to come to a first bound, unless it is soon done.
    pub fn for_first_bound(&self) -> Self {
        const SOON: Duration = Duration::from_millis(100);
        Self { content_from: self.deadline.map(|_| Instant::now() + SOON), ..self.clone() }
    }

    pub fn with_overtime(&self) -> Self {
        Self { deadline: self.overtime.or(self.deadline), ..self.clone() }
    }

    /// This budget, with only a fraction of the time that is left.
    pub fn share(&self, fraction: f64) -> Self {
        self.remaining().map_or_else(|| self.clone(), |left| self.at_most(left.mul_f64(fraction)))
    }

    /// This budget, of which a search that meets a gap leaves this fraction.
    pub fn reserving(&self, fraction: f64) -> Self {
        let (is_kept, is_released) = Default::default();
        let begins = self.share(1.0 - fraction).deadline;
        let reserve = begins.map(|begins| Arc::new(Reserve { begins, is_kept, is_released }));
        Self { reserve, ..self.clone() }
    }

    pub fn keep_reserve(&self, is_kept: bool) {
        self.reserve.iter().for_each(|reserve| reserve.is_kept.store(is_kept, Relaxed));
    }

    /// It is never kept again.
    pub fn release_reserve(&self) {
        self.reserve.iter().for_each(|reserve| reserve.is_released.store(true, Relaxed));
    }

    /// This budget, for a part of the work whose figures are not the command's.
    pub fn quietly(&self) -> Self {
        Self { progress: Arc::new(|_| ()), ..self.clone() }
    }
}
