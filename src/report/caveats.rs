//! Words for what a search leaves open: reasons, waits, hazards and deadlines, each with its fix.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::page::{Fact, Note, Tone};
use super::{Subject, words};
use crate::analysis::Master;
use crate::analysis::{Interference, Judgement, Obstacle, Verdict};
use crate::boot::BootError;
use crate::bound::{Gap, Hazard, HazardFound, Reason};
use crate::facts::Incomplete;
use crate::image::Address;
use crate::search::Outcome;

/// Why a master's share of the bus is needed, and how to give it.
pub(super) fn share_of(master: Master) -> (String, String) {
    let (name, key) = match master {
        Master::Dma => ("DMA", "dma_share"),
        Master::SecondCore => ("the other core", "second_core_share"),
    };
    (
        format!("{name} can hold the core up"),
        format!("put its share of the time as `{key}: PERCENT` in the --env file"),
    )
}

impl Subject<'_> {
    pub(super) fn reason(self, reason: &Reason) -> Note {
        let (text, fix) = match reason {
            Reason::Gap { gap, at, calls } => return self.gap(*gap, *at, calls),
            Reason::TooLong { head, trips, inputs } => {
                let text = format!(
                    "the loop at {} can take {trips} iterations, too many to replay",
                    self.place(*head)
                );
                let input = inputs.first().map_or("NAME", String::as_str);
                let others = if inputs.len() > 1 {
                    format!(" (it depends on {})", words::list(inputs.iter().cloned(), 5))
                } else {
                    String::new()
                };
                return Note::with_fix(
                    text,
                    format!("narrow its count with --input '{input}=LOW..HIGH'{others}"),
                );
            }
            Reason::Unfinished(functions) => {
                let distinct = IndexSet::<_>::from_iter(functions.iter().copied());
                let names: Vec<_> = distinct.into_iter().map(|at| self.function(at)).collect();
                return Note::with_fix(
                    format!("symbolic execution got no further than {}", names.join(" > ")),
                    "narrow the inputs of those functions, or give one a cost under `stubs`",
                );
            }
            Reason::TimedOut => {
                ("the timeout was reached", "raise --timeout, or narrow the inputs")
            }
            Reason::Interrupted => ("the search was interrupted", "let it run longer"),
            Reason::Memory => {
                ("precision was given up to stay within the memory limit", "raise --memory")
            }
            Reason::Approximated => (
                "the bound over-approximates a loop, a wide table, the flash cache or a state of the core",
                "narrow the inputs, or use the bound as it is",
            ),
            Reason::TooManyNodes => (
                "the sequence has too many different states to follow them all",
                "narrow the inputs' ranges, or lower --iterations",
            ),
            Reason::NeverCompletes => (
                "no input was found on which the iteration completes",
                "for a main loop or a task give --until; otherwise check --target and the inputs",
            ),
            Reason::NoSequence => (
                "no sequence of this length satisfies the environment",
                "look for a dead end: a state with no edge that holds, or an `assume` that cannot",
            ),
            Reason::Contradicted => (
                "a replayed input took longer than the bound, which is withdrawn",
                "check the assumptions below; if they hold, report this as a bug",
            ),
        };
        Note::with_fix(text, fix)
    }

    fn gap(self, gap: Gap, at: Address, calls: &[Address]) -> Note {
        let (place, function) = (self.reached(at, calls), self.function(at));
        match gap {
            Gap::UnboundedLoop => Note::with_fix(
                format!("no bound was found for the loop at {place}"),
                format!(
                    "narrow an input, or put `loops: {{\"{}\": N}}` in the --env file",
                    self.key(at)
                ),
            ),
            Gap::UnboundedRecursion => Note::with_fix(
                format!("no bound was found for the recursion at {place}"),
                format!(
                    "narrow the input that sets its depth, or give `{function}` a cost under `stubs`"
                ),
            ),
            Gap::UnknownJump => Note::with_fix(
                format!("the target of the jump at {place} is not known"),
                format!(
                    "fix the pointer with --input or --state boot, or give `{function}` a cost under `stubs`"
                ),
            ),
            Gap::UnfinishedStartUp => {
                let failure = self.problem.boot_failure();
                let what = failure.map_or("start-up did not finish".to_owned(), BootError::what);
                Note {
                    text: format!("{what}, so nothing is proved of the running firmware"),
                    fix: failure.map(BootError::fix),
                }
            }
            Gap::UnknownPointer(cell) => {
                let name = self.problem.pointer_name(cell);
                Note::with_fix(
                    format!("what `{name}` can point at is not known, and {place} uses it"),
                    format!(
                        "give its values with --input {name}=VALUE, or keep boot's with --state boot"
                    ),
                )
            }
            Gap::NoFacts => match self.problem.incomplete() {
                Some(Incomplete::Unsupported(at)) => Note::with_fix(
                    format!(
                        "the program could not be followed at {}, so what its variables can hold is not known",
                        self.place(at)
                    ),
                    format!(
                        "give `{}` a cost under `stubs`, or try another --target",
                        self.function(at)
                    ),
                ),
                Some(Incomplete::WildStore(at)) => Note::with_fix(
                    format!(
                        "the store at {} may reach any variable whose address is taken",
                        self.place(at)
                    ),
                    format!(
                        "give `{}`, or a caller that the entry does not depend on, a cost under `stubs`",
                        self.function(at)
                    ),
                ),
                Some(Incomplete::TooLarge) => Note::with_fix(
                    "the analysis of the whole program did not come to an end",
                    "give what the entry does not depend on, such as `printf`, a cost under `stubs`",
                ),
                _ => Note::with_fix(
                    "the time ran out before the whole program was analysed",
                    "give a longer --timeout",
                ),
            },
            Gap::Unsupported => self.unsupported(at, calls),
            Gap::MissingRom => Note::with_fix(
                format!("`{function}` is in the chip's boot ROM, whose code is not known"),
                "give it a cost under `stubs`, or give a copy of the ROM as the target's `boot_rom_file`",
            ),
            Gap::FlashProgramming => Note::with_fix(
                format!(
                    "the store at {place} programs or erases the flash, which stalls the core for a time that is not known"
                ),
                format!("give `{function}` a cost under `stubs`, from the chip's data sheet"),
            ),
            Gap::OtherCallers => Note::with_fix(
                format!(
                    "the iteration returns from `{function}`, which is called from several places"
                ),
                "start it in the loop itself, or keep boot's caller with --state boot",
            ),
            Gap::ChangedCode => Note::with_fix(
                format!("the code at {place} may have been overwritten"),
                "narrow the inputs that decide where stores go",
            ),
            Gap::WildStore => Note::with_fix(
                format!("where the store at {place} lands is not known"),
                format!(
                    "bound the loop that moves its pointer, or give `{function}` a cost under `stubs`"
                ),
            ),
            Gap::UnknownSetting => match self.problem.wild_store() {
                Some(store) => Note::with_fix(
                    format!(
                        "the system register used at {place} may hold anything: an input decides it, \
                         or the store at {}, whose pointer is not known",
                        self.reached(store, &[])
                    ),
                    "declare the state with --state boot, or put `isolated: true` in the --env file",
                ),
                None => Note::with_fix(
                    format!("an input decides the system register used at {place}"),
                    "fix that input with --input or --state boot",
                ),
            },
        }
    }

    pub fn hazard(self, found: &HazardFound) -> String {
        let what = match found.hazard {
            Hazard::Fault(fault) => fault.to_string(),
            Hazard::Endless => "a loop or sleep that never ends".to_owned(),
            Hazard::FrameOverwrite => "a store over registers saved on the stack".to_owned(),
            Hazard::OutOfBoundsLoad => {
                "a load outside the frame or the variable that it walks along".to_owned()
            }
            Hazard::OutOfBoundsStore => "a store outside the object that it points into".to_owned(),
            Hazard::Reset => "a request for a reset".to_owned(),
            Hazard::Panic => "a panic".to_owned(),
        };
        format!("{what} at {}", self.reached(found.at, &found.calls))
    }

    pub(super) fn verdict(self, judgement: &Judgement, outcome: &Outcome) -> Fact {
        let (word, tone) = verdict_word(judgement.verdict);
        let worst = outcome.witness.as_ref().map(|witness| witness.cycles).unwrap_or_default();
        let why = match judgement.obstacle {
            None => format!(
                "{} to spare",
                words::count((judgement.limit - judgement.response.unwrap_or_default()).0, "cycle")
            ),
            Some(Obstacle::Witness) => format!(
                "the worst input is {} over",
                words::count((worst - judgement.limit).0, "cycle")
            ),
            Some(Obstacle::Hazard(index)) => {
                format!("{} is not under `waive`", self.hazard(&outcome.hazards[index]))
            }
            Some(Obstacle::NoBound) => "there is no bound".to_owned(),
            Some(Obstacle::Bound) => "it lies between the worst input and the bound".to_owned(),
            Some(Obstacle::Latency) => format!(
                "it is not proved with the {} cycles that a request can wait for its entry",
                judgement.latency
            ),
            Some(Obstacle::Waits) => "a wait has no latency".to_owned(),
            Some(Obstacle::Masking(at)) => format!(
                "{} masks or disables interrupts; put the longest such stretch, which `audit` measures, as `masked: TIME` in the --env file",
                self.place(at)
            ),
            Some(Obstacle::Unrated(exception)) => {
                let name = self.problem.interrupt_name(exception);
                format!(
                    "{name} can delay it; put its least interval as `interrupts: {{{name}: TIME}}` in the --env file"
                )
            }
            Some(Obstacle::Isolated) => {
                "the entry is isolated, so what can delay it is not known".to_owned()
            }
            Some(Obstacle::Tasks) => {
                "other tasks can take the core from it; `schedule` counts them".to_owned()
            }
            Some(Obstacle::Share(master)) => <[_; 2]>::from(share_of(master)).join("; "),
            Some(Obstacle::SecondCore) => format!(
                "it is not proved with the most that the other core can cost; run that core from RAM, or {}",
                share_of(Master::SecondCore).1
            ),
            Some(Obstacle::SlowerClock(hz)) => format!(
                "the program can also run it at {}; --clock declares that it does not",
                hz.map_or("a clock that is not known".to_owned(), words::frequency)
            ),
            Some(Obstacle::Interference) => {
                "it is not proved once the handlers are counted".to_owned()
            }
        };
        let detail = self.timed(judgement.limit, &format!("{word}: {why}"));
        Fact::new("deadline", words::count(judgement.limit.0, "cycle"), detail, tone)
    }
}

pub(super) fn verdict_word(verdict: Verdict) -> (&'static str, Tone) {
    match verdict {
        Verdict::Met => ("met", Tone::Good),
        Verdict::Broken => ("broken", Tone::Bad),
        Verdict::Undecided => ("undecided", Tone::Doubtful),
    }
}

/// A note on each thing that delays the entry.
pub(super) fn delays(judgement: &Judgement) -> Vec<Note> {
    let blocking = (judgement.blocking.0 > 0).then(|| {
        Note::new(format!(
            "masked interrupts delay the start by up to {} cycles",
            judgement.blocking
        ))
    });
    let latency = (judgement.latency.0 > 0).then(|| {
        Note::new(format!(
            "an instruction or another exception's entry or return delays the start by up to {} cycles",
            judgement.latency
        ))
    });
    judgement.interference.iter().map(interference).chain(blocking).chain(latency).collect()
}

fn interference(handler: &Interference) -> Note {
    let Interference { name, interval, cost, .. } = handler;
    match cost {
        Some(cost) => Note::new(format!("{name} takes up to {cost} cycles in every {interval}")),
        None => {
            Note::with_fix(format!("{name} has no bound"), "run `wcet` on its handler to see why")
        }
    }
}

pub(super) fn judgement_json(judgement: &Judgement) -> Value {
    let handler = |handler: &Interference| json!({ "name": handler.name, "interval_cycles": handler.interval, "bound_cycles": handler.cost });
    json!({
        "cycles": judgement.limit,
        "verdict": verdict_word(judgement.verdict).0,
        "response_cycles": judgement.response,
        "masked_cycles": judgement.blocking,
        "latency_cycles": judgement.latency,
        "interference": judgement.interference.iter().map(handler).collect::<Value>(),
    })
}
