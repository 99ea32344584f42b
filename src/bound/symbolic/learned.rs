//! What one symbolic execution of a problem learns for the next.

use super::graph::Circuit;
use super::graph::arithmetic::{Kind, Reached};
use super::sharing::{Sharing, Touch};
use crate::bound::dag::{Cause, Dag};
use crate::bound::ending::Hazard;
use crate::bound::waits::WaitFound;
use crate::image::Address;
use crate::problem::Confined;
use crate::value::Range;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What one symbolic execution of a problem learns for the next. It is kept even if that one breaks
/// off.
#[derive(Clone, Default)]
pub struct Learned {
    /// By routine, the edges that its graph lacked.
    pub edges: FxHashMap<Address, Vec<(Address, Address)>>,
    /// Where a `bl` that was taken for a branch would return to.
    pub far_returns: FxHashSet<Address>,
    /// By register, what code that preempts can write to it.
    pub register_changes: FxHashMap<Address, Option<Range>>,
    /// By exclusive load, whether its pair is tried again when it fails.
    pub retries: FxHashMap<Address, bool>,
    /// Functions that recursed past every limit.
    pub bottomless: FxHashSet<Address>,
    /// The most work that a call of each function has taken inline.
    pub work: FxHashMap<Address, u64>,
    pub loops: FxHashMap<Address, LoopHints>,
    /// The loops that only [their states](finite) limit, each with the patience that it outlasted.
    pub finite: FxHashMap<Address, u64>,
    pub lemmas: LemmaCache,
    /// The instructions that each kind of call of a soft-float routine can run, if that is known.
    pub reaches: FxHashMap<(Address, Kind), Option<Arc<Reached>>>,
    /// The extent of the array at each address that a store has been based on.
    pub arrays: FxHashMap<Address, Option<(u32, u32)>>,
    /// The array that a store first pointed into, by its address and its base register's value.
    pub indexed: FxHashMap<(Address, u32), (u32, u32)>,
    /// For each such access, all that it has been seen to keep to.
    pub kept_to: Confined,
    pub waits: BTreeMap<Address, WaitFound>,
    /// The waits and the sleeps that lie in an iteration, and not between two.
    pub met: BTreeSet<Address>,
    pub sharing: Sharing,
    /// In an isolated entry, each load of a word that is free, and that word.
    pub free_loads: BTreeSet<(Address, Address)>,
    /// The functions that were under way, outermost first, when a limit last ended it.
    pub halted_in: Vec<Address>,
}

impl Learned {
    /// The accesses at which paths of `dag` end because they leave their objects.
    pub fn confined(&self, dag: &Dag) -> Confined {
        let out_of_bounds_at = dag.exits.iter().filter(|exit| {
            matches!(exit.cause, Cause::Hazard(Hazard::OutOfBoundsStore | Hazard::OutOfBoundsLoad))
        });
        let (places, mut confined) =
            (BTreeSet::from_iter(out_of_bounds_at.map(|exit| exit.at)), self.kept_to.clone());
        confined.objects.retain(|at, _| places.contains(at));
        confined.fences.retain(|at, _| places.contains(at));
        confined
    }

    /// The waits that an iteration meets. A sleep is a wait with no body.
    pub fn waits(&self) -> Vec<WaitFound> {
        let sleep = |head| WaitFound::new(crate::problem::Wait::new(head, Vec::new()));
        self.met
            .iter()
            .map(|head| self.waits.get(head).cloned().unwrap_or_else(|| sleep(*head)))
            .collect()
    }

    /// Whether there are new places for a handler to fire at, so that symbolic execution must start
    /// again.
    pub fn learn_preemptions(&mut self) -> bool {
        let Sharing { program, handlers, points, has_grown, .. } = &mut self.sharing;
        let before = points.len();
        if std::mem::take(has_grown) {
            let conflicts = |touch: Touch| {
                touch == Touch::Control || handlers.iter().any(|&other| touch.conflicts(other))
            };
            points.extend(program.iter().filter(|one| conflicts(one.0)).map(|one| one.1));
        }
        points.len() > before
    }

    pub fn wants_lemmas(&self) -> bool {
        !self.lemmas.wanted.is_empty()
    }
}

/// What outlasts a symbolic execution.
#[derive(Clone, Default)]
pub struct LemmaCache {
    /// The functions in which limits are looked for.
    pub wanted: FxHashSet<Address>,
    pub known: FxHashMap<Circuit, Option<u32>>,
}

/// What earlier calls have shown about one loop.
#[derive(Clone, Default)]
pub struct LoopHints {
    /// The most iterations after which ranges alone have ended it.
    pub ended_after: u64,
    /// Numbers of iterations that the solver has found to be one too many.
    pub hints: Vec<u64>,
    pub vain_questions: u32,
    /// Its iterations are decided by constants, and an induction has given nothing better than
    /// unrolling.
    pub resists: bool,
    /// More time has not helped the solver to a limit.
    pub defies_solver: bool,
    /// Its limit is best found at once, before its own iterations clutter the question.
    pub is_summarised_first: bool,
    /// The return addresses of the calls in which only the end of a variable limits it.
    pub fenced_for: Vec<Option<Address>>,
    /// Whether nothing can leave it, once it has been found endless.
    pub is_sealed: Option<bool>,
    /// The call sites from which it is known not to be a wait.
    pub computing_for: Vec<Option<Address>>,
}
