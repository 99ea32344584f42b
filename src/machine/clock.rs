//! The machine's side of timing: the pipeline's state, the caches, and the count of cycles.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::image::Address;
use crate::timing::{Automaton, BlockId, Caches, Cycles, Event, Model, Settings, StateId};

pub(super) struct Clock {
    pub automaton: Automaton,
    pub state: StateId,
    pub caches: Caches,
    pub now: Cycles,
    /// Tells this automaton's state numbers from another's.
    identity: u64,
    cold: Caches,
    scratch: Caches,
}

#[derive(Clone)]
pub(super) struct SavedClock {
    pub now: Cycles,
    caches: Caches,
    /// With the identity of the clock that it belongs to.
    state: Option<(u64, StateId)>,
}

impl SavedClock {
    pub fn at_reset(model: &Model) -> Self {
        Self { now: Cycles(0), caches: model.caches(), state: None }
    }
}

impl Clock {
    pub fn new(model: &Arc<Model>, saved: &SavedClock, pc: Address, settings: Settings) -> Self {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);
        let mut automaton = Automaton::new(Arc::clone(model));
        Self {
            state: automaton.start(pc, settings),
            automaton,
            caches: saved.caches.clone(),
            now: saved.now,
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            cold: model.caches(),
            scratch: model.caches(),
        }
    }

    pub fn save(&self) -> SavedClock {
        let state = Some((self.identity, self.state));
        SavedClock { now: self.now, caches: self.caches.clone(), state }
    }

    pub fn restore(&mut self, saved: &SavedClock, pc: Address, settings: Settings) {
        self.now = saved.now;
        self.caches.clone_from(&saved.caches);
        match saved.state {
            Some((identity, state)) if identity == self.identity => self.state = state,
            _ => self.begin(pc, settings),
        }
    }

    pub fn begin(&mut self, pc: Address, settings: Settings) {
        self.state = self.automaton.start(pc, settings);
    }

    pub fn settle(&mut self) {
        self.now += self.automaton.finish(self.state, &self.caches);
    }

    pub fn cool(&mut self) {
        self.caches.clone_from(&self.cold);
    }

    pub fn elapse(&mut self, cycles: Cycles) {
        self.now += cycles;
    }

    /// Counts the instructions `part` of a block.
    #[inline(always)]
    pub fn count(&mut self, block: BlockId, part: Range<usize>, events: &[Event]) {
        let (state, cycles) = self.automaton.run(self.state, block, part, events, &mut self.caches);
        self.state = state;
        self.now += cycles;
    }

    /// The cycle of the last access in `events`, made by the last instruction of `part`. Counts nothing.
    pub fn cycle_of_access(
        &mut self,
        block: BlockId,
        part: Range<usize>,
        events: &[Event],
    ) -> Cycles {
        self.scratch.clone_from(&self.caches);
        let (state, cycles) =
            self.automaton.run(self.state, block, part, events, &mut self.scratch);
        self.now + cycles + self.automaton.last_access(state, &self.scratch)
    }
}
