//! Shares threads, time and memory among the entries of an image, and the entries among shards.
//!
//! The quickest go first, so the time that they leave goes to the slow ones. Those that ran out of
//! time get a second turn if that would be much longer than their first.

use crate::search::Budget;
use crate::search::threads::{on_each, with_room};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// An estimate weighs by its square root, within these limits, for it may be far out.
const WEIGHTS: (f64, f64) = (0.5, 2.0);
/// A second turn starts afresh, so it has to be this many times as long.
const WORTH_AGAIN: u32 = 2;
/// The search's limit on memory leaves out the solver's, which gets the rest.
const SEARCH_MEMORY_SHARE: u64 = 4;

/// One of several runs that share an audit.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// `number` counts from one.
    pub fn new(number: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&number).then(|| Self { index: number - 1, count })
    }

    /// Images are dealt out whole if there are enough of them, which saves booting each in every shard.
    pub fn has_image(self, image: usize, images: usize) -> bool {
        images < self.count || image % self.count == self.index
    }

    pub fn has_entry(self, entry: usize, image: usize, images: usize) -> bool {
        images >= self.count || (image + entry) % self.count == self.index
    }
}

struct Turn {
    task: usize,
    weight: f64,
    /// How long its first turn took.
    had: Option<Duration>,
}

/// Runs `work` on each task, given with its estimate in seconds. It says whether more time would help.
pub fn schedule(
    tasks: &[(usize, f64)],
    budget: &Budget,
    work: impl Fn(usize, &Budget) -> bool + Sync,
) {
    let mut tasks = tasks.to_vec();
    tasks.sort_by(|a, b| a.1.total_cmp(&b.1));
    let turn = |&(task, seconds): &(usize, f64)| Turn {
        task,
        weight: seconds.sqrt().clamp(WEIGHTS.0, WEIGHTS.1),
        had: None,
    };
    let queue: Mutex<VecDeque<Turn>> = Mutex::new(tasks.iter().map(turn).collect());
    let waiting = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let jobs = budget.jobs.clamp(1, tasks.len().max(1));
    let alone = Budget {
        jobs: 1,
        memory: budget.memory / SEARCH_MEMORY_SHARE / jobs as u64,
        ..budget.quietly()
    };
    let next = || {
        let mut queue = waiting();
        let turn = queue.pop_front()?;
        let rivals = queue.iter().filter(|other| other.had.is_some() == turn.had.is_some());
        let weights = turn.weight + rivals.map(|other| other.weight).sum::<f64>();
        Some((alone.share((jobs as f64 * turn.weight / weights).min(1.0)), turn))
    };
    let worker = |_, (): &mut ()| {
        while let Some((share, turn)) = next() {
            let is_futile = |had| {
                share.is_spent() || share.remaining().is_some_and(|left| left < had * WORTH_AGAIN)
            };
            let began = Instant::now();
            if !turn.had.is_some_and(is_futile) && work(turn.task, &share) && turn.had.is_none() {
                waiting().push_back(Turn { had: Some(began.elapsed()), ..turn });
            }
        }
    };
    with_room(|| on_each(&mut vec![(); jobs], worker));
}

/// What `work` gives, or `None` if it panicked.
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
