//! The thresholds that trade precision for time, and the methods that run.
//!
//! Every setting gives true figures: only their distance and the time taken change. The tests draw
//! settings at random.

/// An amount of work: about a millisecond each.
pub type Effort = u64;

/// Where limits are looked for on what calls return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lemmas {
    Nowhere,
    /// In the functions where an earlier symbolic execution lacked them.
    WhereWanted,
    #[cfg(test)]
    Everywhere,
}

/// Declares each with its default, and the values that tests draw it from.
macro_rules! heuristics {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr, $range:expr;)*) => {
        #[derive(Clone, Copy, Debug)]
        pub struct Heuristics {
            pub methods: Methods,
            pub lemmas: Lemmas,
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Heuristics {
            pub const USUAL: Self =
                Self { methods: Methods::ALL, lemmas: Lemmas::Nowhere, $($name: $default,)* };

            /// Each is as usual, at an end of its range, or anywhere in it.
            #[cfg(test)]
            pub fn drawn(rng: &mut fastrand::Rng) -> Self {
                let mut draw = |usual: u64, range: std::ops::RangeInclusive<u64>| {
                    [usual, *range.start(), *range.end(), rng.u64(range)][rng.usize(..4)]
                };
                Self { $($name: draw($default, $range) as $type,)* ..Self::USUAL }
            }
        }
    };
}

/// The ways to close the gap between an input and a bound.
#[derive(Clone, Copy, Debug)]
pub struct Methods {
    pub fuzz: bool,
    pub prove: bool,
    pub sweep: bool,
    pub tree: bool,
}

impl Methods {
    pub const ALL: Self = Self { fuzz: true, prove: true, sweep: true, tree: true };
}

heuristics! {
    /// A loop is summarised if unrolling it takes more work than this. A unit is about an instruction.
    unroll: u64 = 1 << 17, 1 << 6..=1 << 18;
    /// How many iterations a loop with no known limit is unrolled for.
    patience: u64 = 300, 4..=600;
    /// What the solver gets for each question of symbolic execution.
    allowance: Effort = 100, 1..=400;
    /// What it gets in all for the questions that can only lower a bound.
    curiosity: Effort = 200, 0..=2000;
    /// After this much work, callees are summarised and the solver is asked less.
    hurry_after: u64 = 100_000, 0..=200_000;
    /// After this much, so is every large callee, and loops are bounded and not unrolled.
    modular_after: u64 = 1_500_000, 0..=600_000;
    /// From then on, a callee that does more than compute is summarised if it takes this much work.
    large_callee: u64 = 400, 0..=800;
    /// The solver is first asked after this many iterations that could have been the last.
    first_question: u64 = 12, 1..=40;
    /// An invariant is first looked for after this many of those.
    first_summary: u64 = 72, 2..=150;
    /// Or after this many iterations of much work.
    fewest_unrolled: u64 = 6, 1..=12;
    /// Once the solver has been asked so often in vain about a loop, an invariant has to come first.
    eager_questions: u32 = 3, 0..=6;
    /// A loop that could have ended, and then for so many iterations could not, may never end.
    stuck_after: u64 = 3, 1..=8;
    /// One that has been stuck so often, and gone on, merely skips some counts.
    most_stickings: u32 = 2, 0..=4;
    /// How often a call starts over to unroll one loop less far.
    most_restarts: usize = 4, 0..=8;
    /// A nest of loops whose counter moves by uneven steps is unrolled for up to so many of its values.
    most_partitions: u64 = 48, 0..=64;
    /// Finding an invariant may cost this much work.
    invariant_work: u64 = 400_000, 0..=800_000;
    /// Or as much as this many iterations.
    invariant_trips: u64 = 40, 1..=80;
    /// On a concrete run it may fork this often: with more, a summary would be far from exact.
    invariant_forks: u64 = 256, 1..=512;
    /// How many sets of constant arguments get a summary of a computation at one call site.
    callee_variants: usize = 3, 0..=6;
    /// A first argument with fewer values than this says too much to be forgotten.
    telling_values: u64 = 1 << 20, 2..=1 << 24;
    /// States that wait at one block are merged early past this many.
    most_waiting: usize = 4096, 1..=8192;
    /// How long the effects of a store outside its array are followed.
    out_of_bounds_work: u64 = 200_000, 0..=400_000;
    /// How often a store that can land anywhere is followed before all such become gaps.
    most_wild_stores: u64 = 16, 0..=64;
    /// How many calls a lemma may span.
    lemma_calls: usize = 8, 1..=12;
    /// A result of fewer terms than this is left to ranges.
    lemma_terms: usize = 100, 1..=200;
    /// A call of this much work, or with a loop of so many iterations, may be worth a lemma.
    long_call: u64 = 2000, 1..=4000;
    /// The most addresses of one access that are followed one by one in memory.
    most_addresses: usize = 1024, 2..=2048;
    /// The most that are ruled out again by what a branch shows of the byte loaded.
    most_scanned: usize = 128, 0..=256;
    /// States inside an IT block stay apart, for each knows its condition, up to this many.
    most_apart: usize = 6, 1..=12;
    /// An edge of more steps than this is ended before its state is copied.
    long_edge: usize = 256, 0..=512;
    /// How many terms of context a question may have, for each unit of its allowance.
    context_per_effort: usize = 40, 1..=80;
    /// So many facts of a context that is too large are looked at one by one.
    most_sifted: usize = 200, 0..=400;
    /// No more allowed values of an input than this are written out one by one.
    most_listed: u64 = 32, 0..=64;
    /// The most counters of one iteration that the solver is asked about.
    most_counters: usize = 6, 0..=12;
    /// So many of a loop's comparisons are tried for its bound.
    most_comparisons: usize = 6, 0..=12;
    /// And so many values that may move one way.
    most_monotones: usize = 6, 0..=12;
    /// And so many ranking functions.
    most_ranks: usize = 12, 0..=24;
    /// A loop bound this low is not worth tightening with the solver.
    low_bound: u32 = 256, 0..=512;
    /// How many states of the caches a small graph keeps apart at each node.
    cache_variants: usize = 6, 1..=12;
    /// So many times as many are kept apart when a graph is timed again.
    more_variants: usize = 3, 1..=6;
    /// A flash line that may miss at so many nodes, and is not evicted between them, is charged once.
    repeated_misses: usize = 3, 1..=6;
    /// A graph of fewer edges than this is small.
    small_graph: usize = 20_000, 0..=40_000;
    /// A path with no more terms than this is asked about whole, at once.
    small_path: usize = 600, 0..=1200;
    /// The edges with most slack get two thirds of the work, after a third of this.
    slack_head_start: Effort = 3000, 0..=6000;
    /// After this much work on windows that has refuted some, other methods go next.
    windows_at_a_time: Effort = 1000, 0..=2000;
    /// A solver's session slows as it fills, so it is begun afresh after this much work.
    session_life: Effort = 20_000, 1..=40_000;
    /// An unsatisfiable core is shrunk for the allowance of so many queries.
    shrinking_queries: Effort = 16, 0..=32;
    /// A sweep that would take longer than this on each job is not begun.
    longest_sweep: Effort = 100_000, 0..=200_000;
    /// What each method gets at a time.
    slice: Effort = 20, 1..=40;
    /// The fuzzing before anything else, so that there is an input however soon the search is stopped.
    first_fuzzing: Effort = 3, 0..=6;
    /// And the fuzzing before a search with no bound is broken off for something else.
    fuzzing_when_open: Effort = 100, 0..=200;
    /// What one graph gets before a finer one is made.
    coarse_work: Effort = 1500, 0..=3000;
    /// What gaps get before stores are confined to their objects.
    gap_work: Effort = 1000, 0..=2000;
    /// What hazards get once the figures are settled.
    hazard_work: Effort = 6000, 0..=12_000;
    /// With nothing left to prove, fuzzing ends after this much without a gain.
    last_fuzzing: Effort = 5000, 1..=10_000;
    /// A graph that leaves nothing out shows how little there is to try: so much for each edge.
    fuzzing_per_edge: Effort = 10, 1..=20;
    /// So many instructions are replayed to make the worst input simple.
    minimising: u64 = 8_000_000, 0..=16_000_000;
    /// Finer graphs are tried for a gap that inputs reach until loops get this many iterations.
    patience_with_gaps: u64 = 1000, 0..=2000;
}
