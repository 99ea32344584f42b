//! The machine's side of timing: the pipeline's state, the caches, and the count of cycles.

use std::ops::Range;
use std::sync::Arc;

use super::code::Block;
use crate::image::Address;
use crate::timing::{
    self, Automaton, BlockId, Caches, Cycles, Event, Model, Settings, StateId, Trail,
};

pub(super) struct Clock {
    pub automaton: Automaton,
    pub state: StateId,
    pub caches: Caches,
    pub now: Cycles,
    /// The state last restored, and its number in this automaton.
    restored: (Arc<timing::State>, StateId),
    cold: Caches,
    scratch: Caches,
}

#[derive(Clone)]
pub(super) struct SavedClock {
    pub now: Cycles,
    caches: Caches,
    state: Arc<timing::State>,
}

impl SavedClock {
    pub fn at_reset(model: &Arc<Model>, pc: Address, settings: Settings) -> Self {
        let mut automaton = Automaton::new(Arc::clone(model));
        let start = automaton.start(pc, settings);
        let state = Arc::new(automaton.export(start));
        Self { now: Cycles(0), caches: model.caches(), state }
    }
}

impl Clock {
    pub fn new(model: &Arc<Model>, saved: &SavedClock) -> Self {
        let mut automaton = Automaton::new(Arc::clone(model));
        let state = automaton.import(&saved.state);
        Self {
            state,
            automaton,
            caches: saved.caches.clone(),
            now: saved.now,
            restored: (Arc::clone(&saved.state), state),
            cold: model.caches(),
            scratch: model.caches(),
        }
    }

    pub fn save(&self) -> SavedClock {
        let state = Arc::new(self.automaton.export(self.state));
        SavedClock { now: self.now, caches: self.caches.clone(), state }
    }

    pub fn restore(&mut self, saved: &SavedClock) {
        self.now = saved.now;
        self.caches.clone_from(&saved.caches);
        if !Arc::ptr_eq(&self.restored.0, &saved.state) {
            self.restored = (Arc::clone(&saved.state), self.automaton.import(&saved.state));
        }
        self.state = self.restored.1;
    }

    pub fn begin(&mut self, pc: Address, settings: Settings) {
        self.state = self.automaton.start(pc, settings);
    }

    pub fn settle(&mut self) {
        let owed = self.automaton.finish(self.state, &self.caches);
        self.elapse(owed);
    }

    pub fn cool(&mut self) {
        self.caches.clone_from(&self.cold);
    }

    pub fn elapse(&mut self, cycles: Cycles) {
        self.now += cycles;
        self.caches.elapse(cycles);
    }

    /// Counts a block, or only so many of its first instructions.
    #[inline(always)]
    pub fn count(&mut self, block: &Block, part: Option<usize>, trail: &Trail) {
        let Self { automaton, state, caches, .. } = self;
        let (state, cycles) = match part {
            None => automaton.run_whole(*state, &block.timing, trail, caches),
            Some(done) => {
                automaton.run(*state, block.timing.block, 0..done, trail.events(), caches)
            }
        };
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
