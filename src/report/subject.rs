//! What every report on one entry says: the firmware, its places, and what was taken for granted.

use crate::machine::Machine;
use serde_json::{Value, json};

use super::page::{Cell, Content, Note, Page, Table};
use super::{summaries, words};
pub(super) use crate::image::file_name;
use crate::image::{Address, SourceLine};
use crate::isa::{Decoder, Features, ItState, Size};
use crate::problem::{Problem, Shape};
use crate::replay::{Breach, End};
use crate::timing::Cycles;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub problem: &'a Problem,
    /// Choices made for the user, and doubts about the environment.
    pub remarks: &'a [String],
    /// When the command's time is up, if the report is to be quick about it after that.
    pub timeout: Option<std::time::Instant>,
}

impl<'a> Subject<'a> {
    /// With no remarks and no timeout.
    pub fn of(problem: &'a Problem) -> Self {
        Self { problem, remarks: &[], timeout: None }
    }
}

/// `control.c:42`
pub(super) fn short_line(line: &SourceLine) -> String {
    format!("{}:{}", file_name(&line.file), line.line)
}

impl Subject<'_> {
    pub(super) fn json(self, command: &str) -> Value {
        let Problem { image, target, .. } = self.problem;
        json!({
            "command": command,
            "firmware": image.path().to_string_lossy(),
            "entry": image.describe(self.problem.entry),
            "entry_address": self.problem.entry.to_string(),
            "target": target.name,
            "validation": target.timing.validation,
            "clock_hz": self.problem.clock_hz,
            "environment": self.problem.environment.file(),
            "assumptions": self.assumptions().collect::<Value>(),
            "scope": self.scope().collect::<Value>(),
        "remarks": self.remarks,
        })
    }

    /// A page headed `{what} of {entry} in {file}`.
    pub(super) fn page(self, what: &str) -> Page {
        let Problem { image, target, .. } = self.problem;
        let extent = match self.problem.shape {
            Shape::Function { .. } => String::new(),
            Shape::Handler { .. } => " (a handler, with its entry and return)".to_owned(),
            Shape::Until(until) => format!(" until {}", image.describe(until)),
        };
        let (entry, path) = (image.describe(self.problem.entry), image.path().to_string_lossy());
        let clock = self.problem.clock_hz.map(|hertz| format!(" at {}", words::frequency(hertz)));
        Page {
            title: format!("{what} of {entry}{extent} in {}", file_name(&path)),
            subtitle: format!(
                "{}{}, timing {}",
                target.name,
                clock.unwrap_or_default(),
                target.timing.validation
            ),
            ..Page::default()
        }
    }

    pub fn assumptions(self) -> impl Iterator<Item = String> {
        self.problem.premises.iter().map(ToString::to_string)
    }

    /// The state that inputs start from, and what is timed.
    pub(super) fn scope(self) -> impl Iterator<Item = String> {
        self.problem.assumptions.iter().map(ToString::to_string)
    }

    pub(super) fn add_caveats(self, page: &mut Page) {
        page.add("Assumed", Content::Notes(self.assumptions().map(Note::new).collect()));
        page.add("Scope", Content::Notes(self.scope().map(Note::new).collect()));
        let cut_short = self.problem.assumptions.iter().filter(|one| one.is_cut_short());
        let rows = cut_short.filter_map(|one| {
            let topic = summaries::assumption_count(&[one])?;
            Some(vec![Cell::text(topic), Cell::text(one.names().join(", "))])
        });
        page.add("The long lists in full", Content::Table(Table::new(&["List", "Names"], rows, 0)));
        page.add("Note", Content::Notes(self.remarks.iter().map(Note::new).collect()));
    }

    pub(super) fn microseconds(self, cycles: Cycles) -> Option<f64> {
        self.problem.clock_hz.map(|hertz| cycles.0 as f64 * 1e6 / hertz as f64)
    }

    /// The time that so many cycles take, if the clock is known, and then `rest`.
    pub(super) fn timed(self, cycles: Cycles, rest: &str) -> String {
        let parts = self.microseconds(cycles).map(words::microseconds).into_iter();
        parts.chain((!rest.is_empty()).then(|| rest.to_owned())).collect::<Vec<_>>().join(", ")
    }

    /// The function that holds the address, or else the address.
    pub(super) fn function(self, address: Address) -> String {
        let function = self.problem.image.function_at(address);
        function.map_or_else(|| address.to_string(), |function| function.demangled.clone())
    }

    /// `filter+0x12 (control.c:42)`
    pub(super) fn place(self, address: Address) -> String {
        let image = &self.problem.image;
        let line = image.line_at(address).map(|line| format!(" ({})", short_line(&line)));
        image.describe(address) + &line.unwrap_or_default()
    }

    /// A place, and the last of the call sites that lead there.
    pub(super) fn reached(self, address: Address, calls: &[Address]) -> String {
        let caller = calls.last().map(|&call| format!(", called from {}", self.place(call)));
        self.place(address) + &caller.unwrap_or_default()
    }

    /// The last few instructions of the block that ends with the one here, in assembly language.
    pub(super) fn leading_up_to(self, address: Address) -> Vec<String> {
        const MOST: usize = 6;
        let (mut code, machine) =
            (self.problem.code(), Machine::from_snapshot(&self.problem.start));
        let graphs = [self.problem.function_at(address), address].map(|start| code.function(start));
        let blocks =
            graphs.iter().flat_map(|graph| graph.blocks()).map(|block| &block.instructions);
        let up_to = blocks
            .into_iter()
            .find_map(|all| Some(&all[..=all.iter().position(|it| it.address == address)?]));
        let shown = up_to.map_or(&[][..], |all| &all[all.len().saturating_sub(MOST)..]);
        shown.iter().map(|it| format!("{}  {}", it.address, machine.disassemble(it))).collect()
    }

    /// The address as a key of an environment file names it best.
    pub(super) fn key(self, address: Address) -> String {
        let image = &self.problem.image;
        image.line_at(address).map_or_else(|| image.describe(address), |line| short_line(&line))
    }

    /// A register, a variable, or else the address.
    pub(super) fn datum(self, address: Address) -> String {
        let problem = self.problem;
        let shared = problem.handler_written(address).filter(|shared| shared.address == address);
        let variable = || shared.map(|shared| problem.variable_name(address, shared.size));
        let name = problem.target.register_name(address).or_else(variable);
        name.unwrap_or_else(|| problem.image.describe(address))
    }

    /// The instruction that the target cannot run, and what can be done about it.
    pub(super) fn unsupported(self, at: Address, calls: &[Address]) -> Note {
        let Problem { target, start, .. } = self.problem;
        let halfwords =
            [at, at.plus(2)].map(|address| start.peek(address, Size::Half).unwrap_or(0) as u16);
        let decoded = Decoder::new(Features::of(target)).decode(at, halfwords, ItState::default());
        let why = decoded.err().map(|error| format!(": {error}")).unwrap_or_default();
        let text = format!(
            "{} cannot run the instruction at {}{why}",
            target.name,
            self.reached(at, calls)
        );
        Note::with_fix(
            text,
            format!("give the --target that this was built for, or --stub '{}'", self.function(at)),
        )
    }

    /// Why an iteration did not complete, or `None` if it did.
    pub(super) fn ending(self, end: &End) -> Option<Note> {
        Some(match end {
            End::Completed => return None,
            End::Fault { fault, at, address } => {
                let address = address.map(|address| format!(" ({address})")).unwrap_or_default();
                let fix = "if the firmware is right, check --target and the inputs";
                Note::with_fix(format!("{fault}{address} at {}", self.place(*at)), fix)
            }
            End::Unsupported { at, .. } => self.unsupported(*at, &[]),
            End::Reset { at } => {
                Note::new(format!("the firmware asks for a reset at {}", self.place(*at)))
            }
            End::Endless { at } => Note::with_fix(
                format!("the firmware never leaves {}", self.place(*at)),
                "for a main loop give --until; for a poll, give the value that ends it",
            ),
            End::TooLong { at } => Note::with_fix(
                format!("the run was stopped at {}", self.place(*at)),
                "for a main loop give --until; otherwise allow more time",
            ),
            End::Forbidden(
                Breach::Latency { head, most_trips } | Breach::LoopBound { head, most_trips },
            ) => Note::with_fix(
                format!(
                    "the loop at {} takes more than the {most_trips} iterations that it is allowed",
                    self.place(*head)
                ),
                "change the input, or the entry under `waits` or `loops`",
            ),
            End::Arrived { at } => Note::new(format!("the run got to {}", self.place(*at))),
            End::Forbidden(Breach::Assumption { at }) => Note::with_fix(
                format!("the assumption before {} does not hold", self.place(*at)),
                "give inputs that satisfy it",
            ),
            End::Forbidden(Breach::OutOfBounds { at }) => {
                Note::new(format!("goes outside its array at {}", self.place(*at)))
            }
            End::Forbidden(Breach::Masked { at, exception }) => Note::with_fix(
                format!(
                    "exception {exception} is to fire before {}, where it is not enabled",
                    self.place(*at)
                ),
                "change the `preempt` column, or write the benchmark again for this firmware",
            ),
            End::NotReached(earlier) => {
                let note = self.ending(earlier)?;
                Note { text: format!("before the iteration began, {}", note.text), ..note }
            }
        })
    }
}
