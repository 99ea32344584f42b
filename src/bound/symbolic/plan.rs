//! What to execute symbolically, and how finely.

use crate::bound::budget::Budget;
use crate::bound::heuristics::{Effort, Heuristics, Lemmas};
use crate::flow::Branch;
use crate::image::{Address, Image};
use crate::problem::{Allowed, InputId};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// What to execute symbolically, and how finely.
#[derive(Clone, Debug)]
pub struct Plan {
    pub iterations: u32,
    /// The first iteration may be in any state of the automaton, after any inputs.
    pub from_any_state: bool,
    /// Paths stop at these places.
    pub goals: Vec<Address>,
    /// Paths that go these ways leave an exit, and go on.
    pub branches: BTreeSet<Branch>,
    /// How often in all the problem's preempting handlers may fire.
    pub preemptions: u32,
    /// A store through a computed address is taken to stay in the object that it points into.
    pub confine_stores: bool,
    /// So is any access that is based in a frame to stay in that.
    pub confine_to_frames: bool,
    /// A loop with no other limit ends with the variable that it walks along.
    pub fences_walks: bool,
    /// A store that can land anywhere is a gap.
    pub stops_at_wild_stores: bool,
    /// A pointer whose targets are not known is any word, where otherwise it is a gap.
    pub follows_unknown: bool,
    /// What some inputs are taken to start within, to show by induction that they do.
    pub assumed: BTreeMap<InputId, Allowed>,
    /// Locals that are not initialised are as in the snapshot, so nothing is proved.
    pub pins_stack: bool,
    /// This and the next six start as the heuristics have them, and grow as the plan gets finer.
    pub unroll: u64,
    pub patience: u64,
    pub hurry_after: u64,
    pub modular_after: u64,
    pub lemmas: Lemmas,
    pub allowance: Effort,
    pub curiosity: Effort,
    /// The backstop of `modular_after`.
    pub modular_from: Option<Instant>,
    pub heuristics: Heuristics,
    pub most_work: u64,
    pub most_bytes: u64,
    /// With one, the dag also notes each [`Sight`](crate::bound::dag::Sight).
    pub watch: Option<Watch>,
}

/// What Arm's run-time ABI has a division routine call when its divisor is zero.
const ZERO_DIVISOR_HANDLERS: [&str; 2] = ["__aeabi_idiv0", "__aeabi_ldiv0"];

#[derive(Clone, Debug)]
pub struct Watch {
    /// Code that a division routine runs only for a zero divisor.
    zero_divisors: Vec<Address>,
    /// No callee may be summarised.
    pub needs_every_path: bool,
}

impl Watch {
    pub fn new(image: &Image) -> Self {
        let named = ZERO_DIVISOR_HANDLERS.iter().filter_map(|name| image.symbol(name));
        let mut zero_divisors: Vec<_> = named.map(|symbol| symbol.address).collect();
        for segment in image.segments() {
            // With no names, such a call is known by its shape: push {r0, lr}; movs r0, #0; bl; pop {r1, pc}.
            let windows = (0..).zip(segment.bytes.windows(10)).step_by(2);
            let calls = windows.filter(|(_, code)| {
                matches!(code, [0x01, 0xb5, 0, 0x20, _, 0xf0..=0xf7, _, 0xf8..=0xff, 0x02, 0xbd])
            });
            zero_divisors.extend(calls.map(|(offset, _)| segment.run.plus(offset)));
        }
        Self { zero_divisors, needs_every_path: false }
    }

    /// Whether only a zero divisor leads here.
    pub fn means_zero_divisor(&self, address: Address) -> bool {
        self.zero_divisors.contains(&address)
    }
}

/// No plan unrolls a loop for more work than this.
pub const MOST_UNROLLING: u64 = 1 << 26;

impl Plan {
    pub fn new(iterations: u32, budget: &Budget) -> Self {
        let heuristics @ Heuristics { unroll, patience, allowance, lemmas, .. } = budget.heuristics;
        Self {
            iterations,
            from_any_state: false,
            goals: Vec::new(),
            branches: BTreeSet::new(),
            preemptions: 0,
            confine_stores: false,
            confine_to_frames: false,
            fences_walks: false,
            stops_at_wild_stores: false,
            follows_unknown: false,
            pins_stack: false,
            unroll,
            patience,
            hurry_after: u64::MAX,
            modular_after: u64::MAX,
            modular_from: None,
            assumed: BTreeMap::new(),
            lemmas,
            allowance,
            curiosity: heuristics.curiosity,
            heuristics,
            most_work: u64::MAX / 2,
            most_bytes: budget.memory,
            watch: None,
        }
    }

    /// The next plan to try if this one gave up precision.
    pub fn finer(&self) -> Option<Self> {
        (self.unroll < MOST_UNROLLING).then(|| Self {
            unroll: 8 * self.unroll,
            patience: 4 * self.patience,
            hurry_after: self.hurry_after.saturating_mul(32),
            modular_after: self.modular_after.saturating_mul(8),
            lemmas: self.lemmas.max(Lemmas::WhereWanted),
            allowance: 4 * self.allowance,
            curiosity: 8 * self.curiosity,
            ..self.clone()
        })
    }

    /// The next to try if this one became modular.
    pub fn less_modular(&self) -> Self {
        let modular_after =
            self.modular_after.saturating_mul(6).max(Heuristics::USUAL.modular_after);
        Self { modular_after, ..self.clone() }
    }

    /// Whether more is asked of a path than its time and how it ends.
    pub fn looks_inside(&self) -> bool {
        let Self { watch, goals, branches, preemptions, .. } = self;
        watch.as_ref().is_some_and(|it| it.needs_every_path)
            || !goals.is_empty()
            || !branches.is_empty()
            || *preemptions > 0
    }
}
