//! What is kept of an analysis, so that it can go on after a stop or with a probe.

use super::blocks::BlockOperation;
use super::contexts::Jobs;
use super::effort::Effort;
use super::library::mathematics;
use super::mathematics::Computation;
use super::piece::FrameId;
use super::readers::JobId;
use super::routine::Routine;
use super::world::World;
use crate::image::Address;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Why the facts may leave out runs, so that nothing can be proved from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incomplete {
    /// The time ran out, or the user interrupted.
    Stopped,
    /// The code here could not be followed.
    Unsupported(Address),
    /// The analysis has done all the work that it may.
    TooLarge,
    /// A question cannot be answered because of the store here, through a wild pointer.
    WildStore(Address),
}

pub struct Progress {
    pub world: World,
    pub incomplete: Option<Incomplete>,
    pub jobs: Jobs,
    pub effort: Effort,
    /// Spent on the analysis itself, probes aside.
    pub time: std::time::Duration,
    pub operations: FxHashMap<Address, BlockOperation>,
    /// The mathematical functions that have yet to be looked at, and those that can be taken whole.
    pub mathematics: FxHashSet<Address>,
    pub computations: FxHashMap<Address, Computation>,
    pub routines: FxHashMap<Address, Arc<Routine>>,
    pub edges: FxHashMap<Address, Vec<(Address, Address)>>,
    pub uses: FxHashMap<Address, u16>,
    pub sizes: FxHashMap<Address, usize>,
    pub heavy: FxHashSet<Address>,
    pub inlined_frames: FxHashMap<(Address, Option<u32>, u32), FrameId>,
    pub given_up: FxHashSet<JobId>,
}

impl Progress {
    pub fn new(mut world: World) -> Self {
        world.stale.insert(JobId::RESET);
        let (routines, edges, uses, sizes, heavy, inlined_frames, given_up) = Default::default();
        Self {
            operations: BlockOperation::all(&world.objects().chip.image),
            mathematics: mathematics(&world.objects().chip.image),
            computations: FxHashMap::default(),
            world,
            incomplete: Some(Incomplete::Stopped),
            jobs: Jobs::new(),
            effort: Effort::default(),
            time: std::time::Duration::ZERO,
            routines,
            edges,
            uses,
            sizes,
            heavy,
            inlined_frames,
            given_up,
        }
    }
}
