//! What may make a function hard to analyse. The model's weights say which of these matter.

use serde::{Deserialize, Serialize};

/// Counts stop growing here: inlining makes them exponential in the depth of calls.
const MOST: f32 = 1e7;

/// The enumeration, and the list of its members.
macro_rules! factors {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Factor {
            $($(#[$doc])* $name,)*
        }

        const FACTORS: &[Factor] = &[$(Factor::$name,)*];
    };
}

factors! {
    Instructions,
    /// McCabe's number, less one.
    Decisions,
    SymbolicBranches,
    /// Those that test a product or a quotient.
    NonlinearBranches,
    /// Products and quotients of inputs, and floating-point instructions.
    Products,
    /// Instructions in loops, and in those that only inputs can end.
    LoopSize,
    SymbolicLoopSize,
    /// Symbolic branches in loops.
    LoopBranches,
    /// Loops that a word in memory ends, which may be a pointer or a variable that is pinned.
    MemoryLoops,
    Waits,
    /// Traps and loops with no way out.
    DeadEnds,
    /// Loads and stores at symbolic addresses.
    SymbolicLoads,
    SymbolicStores,
    /// Loads and stores at constant addresses.
    GlobalAccesses,
    IndirectCalls,
    RecursiveCalls,
    /// The registers that it reads as arguments, but for pointers of a known type.
    Arguments,
    /// Its symbolic branches if the chip has a flash cache, which keeps the bound from the input.
    CachedBranches,
    /// The same if its flash can have wait states, or its buses can be slower than its core.
    StalledBranches,
    /// The functions of the whole image, whose stores decide what is free.
    ImageFunctions,
    /// The instructions that reset and the handlers are known to reach.
    ImageInstructions,
    /// One if start-up is not known to call it, and so is run to its end.
    Uncalled,
    /// One if start-up was not seen to run it.
    Unreached,
    /// What setting up for it was timed to take.
    SetUpMilliseconds,
    /// One if that timing was cut short.
    SetUpCutShort,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Factors([f32; FACTORS.len()]);

impl Factors {
    pub fn get(&self, factor: Factor) -> f64 {
        self.amount(factor).into()
    }

    pub(super) fn amount(&self, factor: Factor) -> f32 {
        self.0[factor as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = (Factor, f64)> {
        FACTORS.iter().copied().map(|factor| (factor, self.get(factor)))
    }

    pub(super) fn add(&mut self, factor: Factor, amount: f32) {
        self.0[factor as usize] = (self.0[factor as usize] + amount).min(MOST);
    }

    pub(super) fn count(&mut self, factor: Factor, holds: bool) {
        self.add(factor, holds.into());
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        FACTORS.iter().copied().zip(other.0).for_each(|(factor, amount)| self.add(factor, amount));
    }
}
