//! The ways in which a path fails to complete its iteration, and why figures fail to meet.

use crate::image::Address;
use crate::isa::Fault;
use crate::problem::Stimulus;

/// What stops a path. Such a path is left out of the figures, and listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hazard {
    Fault(Fault),
    /// A loop with no way out, or a sleep with nothing to end it.
    Endless,
    /// A store through a computed address that lands on registers saved on the stack.
    FrameOverwrite,
    /// A store through a computed address that leaves the object it points into.
    OutOfBoundsStore,
    /// A load that leaves the frame, or the variable, that it walks along.
    OutOfBoundsLoad,
    /// The firmware asks for a reset.
    Reset,
    /// Rust code panics.
    Panic,
}

/// Something that the search cannot follow. If a path can get there, there is no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gap {
    /// Fix: a bound under `loops`, or a narrower input.
    UnboundedLoop,
    /// Fix: a narrower input, or a stub.
    UnboundedRecursion,
    /// Fix: fix the pointer with `--input` or `--state boot`, or stub the caller.
    UnknownJump,
    /// Fix: another `--target`, or a stub.
    Unsupported,
    /// A function of the boot ROM, which only has a stand-in. Fix: a stub, or a copy of the ROM.
    MissingRom,
    /// A store programs or erases the flash, and the core stalls meanwhile. Fix: a stub.
    FlashProgramming,
    /// The code at this place may have been overwritten.
    ChangedCode,
    /// A store here can land anywhere, and that is too much to follow.
    WildStore,
    /// An input decides a system register that time or control depends on.
    UnknownSetting,
    /// Boot did not get to the end of start-up, so the start state is not the program's.
    UnfinishedStartUp,
    /// The pointer that is here at the start is used, and the facts do not say what it points at.
    UnknownPointer(crate::problem::Cell),
    /// The iteration began here, in a function that it returns from, and that has several callers.
    OtherCallers,
    /// The facts may leave out runs of the program.
    NoFacts,
}

/// Why a result is not exact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    /// There is no bound because of what is at `at`. `calls` are the call sites that lead there,
    /// outermost first.
    Gap {
        gap: Gap,
        at: Address,
        calls: Vec<Address>,
    },
    /// A limit ended symbolic execution inside these calls, outermost first.
    Unfinished(Vec<Address>),
    TimedOut,
    Interrupted,
    /// Precision was given up to stay within `--memory`.
    Memory,
    /// The bound counts `trips` iterations of this loop, which is too long to replay. A narrower range
    /// for these inputs would fix it.
    TooLong {
        head: Address,
        trips: u64,
        inputs: Vec<String>,
    },
    /// The bound's path was not refuted, yet its input replays to another count: the search
    /// over-approximates a loop, a wide table, or a state of the caches or the core that no input sets.
    Approximated,
    /// The sequence has too many different states to follow them all.
    TooManyNodes,
    /// No input was found on which the iteration completes.
    NeverCompletes,
    /// No sequence of this length satisfies the environment.
    NoSequence,
    /// A replayed input took longer than the bound, so an assumption does not hold and the bound is
    /// withdrawn.
    Contradicted,
}

/// A path that does not complete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HazardFound {
    pub hazard: Hazard,
    pub at: Address,
    /// The call sites that lead there, outermost first.
    pub calls: Vec<Address>,
    /// An input whose replay shows it. Without one it was neither shown nor ruled out.
    pub stimuli: Option<Vec<Stimulus>>,
}

impl HazardFound {
    /// Adds it to `hazards`, or lends its input to the one that is there.
    pub fn join(self, hazards: &mut Vec<Self>) {
        match hazards.iter_mut().find(|known| (known.hazard, known.at) == (self.hazard, self.at)) {
            Some(known) => {
                known.stimuli = known.stimuli.take().or(self.stimuli);
                if known.calls.is_empty() {
                    known.calls = self.calls;
                }
            }
            None => hazards.push(self),
        }
    }
}
