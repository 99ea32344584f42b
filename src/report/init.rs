//! The reports of `init`: a list of entries, or a draft environment file.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::page::{Cell, Content, Note, Table};
use super::subject::{file_name, short_line};
use super::{File, Page, Report, Subject, merged, printable};
use crate::analysis::init::{Candidate, Candidates, Findings, Kind, Signal};
use crate::image::{Address, Image};
use crate::machine::Exception;
use crate::scenario::{Polling, Port};
use crate::target::Target;

const ENTRIES_ON_SCREEN: usize = 20;
/// The most of each kind of signal in a draft.
const MOST_DRAFTED: usize = 24;

pub struct CandidatesReport<'a> {
    pub image: &'a Image,
    pub target: &'a Target,
    pub candidates: &'a Candidates,
    pub remarks: &'a [String],
}

impl CandidatesReport<'_> {
    /// A name that finds this address again.
    fn name(&self, address: Address) -> String {
        let name = self.image.describe(address);
        if self.image.locate(&name).is_ok_and(|found| found == address) {
            name
        } else {
            address.to_string()
        }
    }

    fn description(&self, candidate: &Candidate) -> String {
        let (what, active) = match candidate.kind {
            Kind::Step { caller } => {
                (format!("called by the loop in {}", self.name(caller)), "running")
            }
            Kind::Loop => ("one turn of an endless loop".to_owned(), "running"),
            Kind::Handler { exception } => {
                let name = self
                    .target
                    .interrupt_name(exception)
                    .map_or_else(|| Exception(exception).to_string(), str::to_owned);
                (format!("handler of {name}"), "enabled")
            }
        };
        if candidate.is_active { format!("{what}, {active}") } else { what }
    }
}

impl Report for CandidatesReport<'_> {
    fn json(&self) -> Value {
        let entry = |candidate: &Candidate| {
            let name = self.name(candidate.address);
            json!({
                "name": name,
                "address": candidate.address.to_string(),
                "kind": match candidate.kind {
                    Kind::Step { .. } => "function",
                    Kind::Loop => "loop",
                    Kind::Handler { .. } => "handler",
                },
                "until": (candidate.kind == Kind::Loop).then_some(&name),
                "active": candidate.is_active,
                "instructions": candidate.instructions,
            })
        };
        json!({
            "command": "init",
            "firmware": self.image.path().to_string_lossy(),
            "target": self.target.name,
            "entries": self.candidates.found.iter().map(entry).collect::<Value>(),
            "boot_error": self.candidates.boot_error.as_ref().map(ToString::to_string),
            "remarks": self.remarks,
        })
    }

    fn page(&self, _is_full: bool) -> Page {
        let row = |candidate: &Candidate| {
            let name = self.name(candidate.address);
            let entry =
                if candidate.kind == Kind::Loop { format!("{name} --until {name}") } else { name };
            let line =
                self.image.line_at(candidate.address).as_ref().map(short_line).unwrap_or_default();
            vec![
                Cell::text(entry),
                Cell::text(self.description(candidate)),
                Cell::count(candidate.instructions as u64),
                Cell::text(line),
            ]
        };
        let title =
            format!("Likely entries of {}", file_name(&self.image.path().to_string_lossy()));
        let mut page = Page { title, subtitle: self.target.name.clone(), ..Page::default() };
        let rows = self.candidates.found.iter().map(row);
        page.add(
            "The likeliest first",
            Content::Table(Table::new(
                &["ENTRY", "What it is", "Instructions", "Source"],
                rows,
                ENTRIES_ON_SCREEN,
            )),
        );
        let mut notes: Vec<_> = self.remarks.iter().map(Note::new).collect();
        notes.extend(self.candidates.boot_error.iter().map(|error| Note {
            text: format!("nothing is known to be running or enabled: {error}"),
            mend: miette::Diagnostic::help(error).map(|help| help.to_string()),
        }));
        notes.push(Note::new(match self.candidates.found.is_empty() {
            true => "no endless loop or handler was found; any function can be an entry",
            false => "`thumbscrew init FIRMWARE ENTRY` drafts an environment file for one of these",
        }));
        page.add("Notes", Content::Notes(notes));
        page
    }
}

pub struct DraftReport<'a> {
    pub subject: Subject<'a>,
    pub findings: &'a Findings,
}

/// A file's lines, and the names that it has given out.
#[derive(Default)]
struct Draft {
    text: String,
    names: BTreeSet<String>,
}

impl Draft {
    /// Names from the firmware cannot break out of a line.
    fn line(&mut self, line: &str) {
        self.text.extend(
            printable(line)
                .chars()
                .filter(|c| !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}')),
        );
        self.text.push('\n');
    }

    /// A new name that expressions can use.
    fn name(&mut self, at: &str) -> String {
        let words = at.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
        let is_reserved =
            ["prev", "true", "false", "null", "abs", "min", "max"].contains(&name.as_str());
        if is_reserved || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name = format!("at_{name}");
        }
        while !self.names.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// `indent` may comment the lines out.
    fn signals(&mut self, heading: &str, indent: &str, signals: &[Signal], more_keys: &str) {
        if !signals.is_empty() && !heading.is_empty() {
            self.line(&format!("  # {heading}"));
        }
        for Signal { at, value_type } in signals.iter().take(MOST_DRAFTED) {
            let name = self.name(at);
            self.line(&format!(
                "{indent}{name}: {{ at: {}{more_keys} }}  # {value_type}",
                json!(at)
            ));
        }
        if signals.len() > MOST_DRAFTED {
            self.line(&format!("  # And {} more.", signals.len() - MOST_DRAFTED));
        }
    }
}

impl DraftReport<'_> {
    fn polled(&self, found: &Polling) -> Vec<String> {
        let scenario = self.subject.scenario;
        let registers =
            found.registers.iter().map(|&word| scenario.port_name(Port::Register(word)));
        registers
            .chain(
                found
                    .wait
                    .variables
                    .iter()
                    .map(|one| scenario.variable_name(one.address, one.size)),
            )
            .collect()
    }

    /// The environment file. As written it restricts nothing.
    pub fn text(&self) -> String {
        let (scenario, found, mut draft) = (self.subject.scenario, self.findings, Draft::default());
        let path = scenario.image.path().to_string_lossy();
        draft.line(&format!(
            "# An environment for {} in {}, on {}.",
            scenario.image.describe(scenario.entry),
            file_name(&path),
            scenario.target.name
        ));
        draft.line("# As written it restricts nothing. Add `range: [low, high]` or `values: [...]` to narrow an input.");
        let has_inputs = !found.arguments.is_empty() || !found.registers.is_empty();
        draft.line(if has_inputs { "inputs:" } else { "# inputs:" });
        draft.signals("Arguments.", "  ", &found.arguments, "");
        draft.signals(
            "Without each_read, one value serves an iteration and `assume` can name it.",
            "  ",
            &found.registers,
            ", each_read: true",
        );
        draft.signals(
            "Handlers write these, so they are inputs already. Declare one to narrow it.",
            "  # ",
            &found.shared,
            "",
        );
        for names in found.modelled.chunks(6) {
            draft.line(&format!(
                "  # Free as far as the target's rules allow: {}",
                names.join(", ")
            ));
        }
        draft.line("");
        draft.line(if found.outputs.is_empty() { "# outputs:" } else { "outputs:" });
        draft.signals("", "  ", &found.outputs, "");
        if !found.waits.is_empty() {
            draft.line("");
            draft.line("# Until a wait is given the longest that it lasts, figures leave it out and no deadline is met.");
            draft.line("# waits:");
        }
        for wait in &found.waits {
            let line = scenario
                .image
                .line_at(wait.wait.head)
                .map(|line| format!(" at {}", short_line(&line)));
            let (place, time) = (
                json!(scenario.location(wait.wait.head)),
                if scenario.clock_hz.is_some() { "100us" } else { "1000" },
            );
            draft.line(&format!(
                "#   {place}: {time}  # polls {}{}",
                self.polled(wait).join(", "),
                line.unwrap_or_default()
            ));
        }
        draft.line("");
        draft.line("# For `stress`: give a state an `assume` on the inputs, and edges a `when` on the outputs.");
        draft.line("states:");
        draft.line("  running:");
        draft.line("    next: [{ to: running }]");
        draft.text
    }
}

impl Report for DraftReport<'_> {
    fn json(&self) -> Value {
        let Findings { arguments, registers, shared, outputs, waits, .. } = self.findings;
        let signal =
            |signal: &Signal| json!({ "at": signal.at, "type": signal.value_type.to_string() });
        let wait = |found: &Polling| json!({ "at": self.subject.scenario.location(found.wait.head), "polls": self.polled(found) });
        let own = json!({
            "inputs": arguments.iter().chain(registers).chain(shared).map(signal).collect::<Value>(),
            "outputs": outputs.iter().map(signal).collect::<Value>(),
            "waits": waits.iter().map(wait).collect::<Value>(),
            "draft": self.text(),
        });
        merged([self.subject.json("init"), own])
    }

    fn page(&self, _is_full: bool) -> Page {
        let Findings { arguments, registers, shared, outputs, waits, .. } = self.findings;
        let kinds = [
            ("argument", arguments),
            ("input", registers),
            ("written by a handler", shared),
            ("output", outputs),
        ];
        let signals = kinds.into_iter().flat_map(|(kind, signals)| {
            signals.iter().map(move |one| (one.at.clone(), kind.to_owned()))
        });
        let waits = waits.iter().map(|found| {
            (
                self.subject.scenario.location(found.wait.head),
                format!("waits on {}", self.polled(found).join(", ")),
            )
        });
        let rows =
            signals.chain(waits).map(|(name, kind)| vec![Cell::text(name), Cell::text(kind)]);
        let mut page = self.subject.page("Environment");
        page.add(
            "Found",
            Content::Table(Table::new(&["Name", "What it is"], rows, ENTRIES_ON_SCREEN)),
        );
        page
    }

    fn files(&self) -> Vec<File> {
        vec![File::new("environment.yaml", self.text())]
    }
}
