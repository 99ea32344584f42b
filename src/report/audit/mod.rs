//! The report of `audit`.

mod entry;

pub use entry::{Part, image_record};

use serde_json::{Value, json};

use super::caveats::verdict_word;
use super::page::{Cell, Content, Fact, Note, Table, Tone};
use super::subject::file_name;
use super::{File, Page, Report, merged, words};
use crate::analysis::audit::baseline::{Comparison, Figure, Growth};
use crate::analysis::audit::stack::{self, Need};
use crate::analysis::audit::{
    Audit, EntryRecord, Finding, ImageRecord, Kind, SecretRecord, SecretVerdict,
};
use crate::search::Status;

const ENTRIES_ON_SCREEN: usize = 60;
const FINDINGS_ON_SCREEN: usize = 30;

pub struct AuditReport<'a> {
    pub part: &'a Part,
    pub comparison: Option<&'a Comparison>,
}

fn figure(number: Option<u64>) -> Cell {
    number.map_or(Cell { text: "-".to_owned(), number: Some(-1.0) }, Cell::count)
}

fn role(entry: &EntryRecord) -> String {
    let enabled = entry.vectors.iter().find(|vector| vector.enabled);
    match (entry.kind, enabled) {
        (Kind::Handler, Some(vector)) => return format!("priority {}", vector.priority),
        (Kind::Handler, None) => "not enabled",
        (Kind::Startup, _) => "start-up",
        (Kind::MainLoop, _) => "main loop",
        (Kind::Task, _) => "task",
        (Kind::FaultHandler, _) => "fault",
        (Kind::DefaultHandler, _) => "default",
        (Kind::Function, _) => "function",
    }
    .to_owned()
}

fn entry_row(entry: &EntryRecord) -> Vec<Cell> {
    let status = match entry.status {
        Status::Exact => "exact",
        Status::Bounded => "bounded",
        Status::Open => &entry
            .conditional
            .as_ref()
            .map_or("open".to_owned(), |it| format!("conditional {}", it.bound_cycles)),
    };
    let waits = if entry.excludes_waits { " + waits" } else { "" };
    let cycles = [entry.worst_cycles, entry.bound_cycles, entry.masked_cycles]
        .map(|cycles| figure(cycles.map(|cycles| cycles.0)));
    let names =
        [&entry.name, &entry.address, &role(entry), &format!("{status}{waits}")].map(Cell::text);
    let rest = [
        figure(entry.stack_bytes.map(u64::from)),
        Cell::text(words::list(entry.peripherals.iter().cloned(), 4)),
    ];
    names.into_iter().chain(cycles).chain(rest).collect()
}

fn finding_note(finding: &Finding) -> Note {
    let evidence = match (finding.shown.file(), finding.shown.needs_freed_state) {
        (Some(file), false) => format!("see {file}"),
        (Some(file), true) => format!("see {file}, from a state that boot was not shown to reach"),
        (None, _) => "neither shown nor ruled out".to_owned(),
    };
    let values = finding.shown.input.iter().filter_map(Value::as_object).flatten();
    let values = words::list(
        values.map(|(name, value)| {
            format!("{name} = {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        }),
        4,
    );
    let details = [
        ("calls", finding.calls.join(" > ")),
        (
            "code",
            finding
                .disassembly
                .iter()
                .map(|it| it.split_once("  ").map_or(&it[..], |it| it.1))
                .collect::<Vec<_>>()
                .join("; "),
        ),
        ("input", values.chars().take(200).collect()),
    ];
    let details: Vec<_> = details
        .iter()
        .filter(|it| !it.1.is_empty())
        .map(|(what, text)| format!("{what}: {text}"))
        .collect();
    Note {
        text: format!("{}: {}: {evidence}", finding.entry, finding.text),
        fix: Some(details.join(". ")).filter(|it| !it.is_empty()),
    }
}

fn stack_notes(need: &Need) -> Vec<Note> {
    let room = need
        .room_bytes
        .map(|room| format!(", and there is room for {room} at most"))
        .unwrap_or_default();
    let chain = need.chain.join(" + ");
    let verdict = if need.room_bytes.is_some_and(|room| need.known_bytes > room.into()) {
        ": it may overflow"
    } else {
        ""
    };
    let first = match need.bytes {
        Some(bytes) => format!(
            "{bytes} bytes with the enabled handlers nested by priority ({chain}){room}{verdict}"
        ),
        None => format!(
            "no bound, for want of one for {}; the rest need {} bytes{room}{verdict}",
            words::list(need.unknown.iter().cloned(), 4),
            need.known_bytes
        ),
    };
    let later = need.any_priorities_bytes.filter(|&bytes| Some(bytes) != need.bytes);
    let later = later.map(|bytes| {
        format!("{bytes} bytes with fault handlers, and with every handler enabled at any priority")
    });
    [first].into_iter().chain(later).map(Note::new).collect()
}

fn growth_note(Growth { name, figure, before, now, verdict, .. }: &Growth) -> Note {
    let unit = match figure {
        Figure::Cycles => "cycles",
        Figure::Stack => "bytes of stack",
    };
    let now = now.map_or("no bound".to_owned(), |now| now.to_string());
    Note::new(format!(
        "{name}: {before} {unit} before, and {now} now: {}",
        verdict_word(*verdict).0
    ))
}

fn gate_notes(entry: &EntryRecord) -> impl Iterator<Item = Note> {
    let secret = |SecretRecord { name, verdict }: &SecretRecord| match verdict {
        SecretVerdict::Dependent => format!("its time depends on `{name}`"),
        SecretVerdict::Independent => format!("its time is proved not to depend on `{name}`"),
        SecretVerdict::Unknown => format!("whether its time depends on `{name}` was not settled"),
    };
    let deadline = entry.deadline.iter().map(|deadline| format!("deadline of {}", deadline.text));
    deadline
        .chain(entry.secrets.iter().map(secret))
        .map(|text| Note::new(format!("{}: {text}", entry.name)))
}

impl AuditReport<'_> {
    fn add_image(&self, page: &mut Page, image: &ImageRecord, is_full: bool) {
        let audit = &self.part.audit;
        let title = |what: &str| {
            if audit.images.len() > 1 {
                format!("{}: {what}", image.image)
            } else {
                what.to_owned()
            }
        };
        if let Some(error) = &image.error {
            return page.add(title("Not audited"), Content::Notes(vec![Note::new(error)]));
        }
        let entries = audit.entries_of(&image.image);
        let found = format!(
            "{} and {}, {} of them unresolved",
            words::count(image.functions.len() as u64, "function"),
            words::count(image.indirect_calls as u64, "indirect call"),
            image.unresolved_calls
        );
        let part = (entries.len() != image.entries).then(|| {
            format!(
                "{} of its {} entries are here; `audit --merge` joins shards",
                entries.len(),
                image.entries
            )
        });
        let about =
            [format!("{}, timing {}", image.target, image.validation), image.boot.clone(), found];
        page.add(
            title("Image"),
            Content::Notes(
                about.iter().chain(&image.inferred).chain(&part).map(Note::new).collect(),
            ),
        );
        let headings = [
            "Entry",
            "Address",
            "Role",
            "Status",
            "Worst",
            "Bound",
            "Masked",
            "Stack",
            "Peripherals",
        ];
        page.add(
            title("Entries"),
            Content::Table(Table::new(
                &headings,
                entries.iter().map(|entry| entry_row(entry)),
                ENTRIES_ON_SCREEN,
            )),
        );
        page.add(
            title("Stack"),
            Content::Notes(stack::need(image, &entries).iter().flat_map(stack_notes).collect()),
        );
        let findings = audit.findings.iter().filter(|finding| finding.image == image.image);
        let (shown, doubtful): (Vec<_>, Vec<_>) = findings.partition(|it| it.is_from_reset());
        let mut notes: Vec<Note> = shown.into_iter().map(finding_note).collect();
        if !is_full && notes.len() > FINDINGS_ON_SCREEN {
            let rest = notes.split_off(FINDINGS_ON_SCREEN).len();
            notes.push(Note::new(format!("and {rest} more, which --json and --out give")));
        }
        page.add(title("Findings"), Content::Notes(notes));
        page.add(
            title("Findings that need a state not shown to occur"),
            Content::Folded(doubtful.into_iter().map(finding_note).collect()),
        );
        page.add(
            title("Deadlines and secrets"),
            Content::Notes(entries.iter().flat_map(|entry| gate_notes(entry)).collect()),
        );
        let open = entries.iter().filter(|entry| {
            entry.status == Status::Open
                && !matches!(entry.kind, Kind::DefaultHandler | Kind::FaultHandler)
        });
        let why = open.filter_map(|entry| {
            Some(Note::new(format!("{}: {}", entry.name, entry.reasons.first()?)))
        });
        page.add(title("No bound, because"), Content::Notes(why.collect()));
    }

    fn facts(&self) -> Vec<Fact> {
        let Audit { entries, findings, .. } = &self.part.audit;
        let with = |status| entries.iter().filter(|entry| entry.status == status).count();
        let statuses = format!(
            "{} exact, {} bounded, {} open",
            with(Status::Exact),
            with(Status::Bounded),
            with(Status::Open)
        );
        let shown = findings.iter().filter(|finding| finding.is_from_reset()).count();
        let tone = if findings.is_empty() { Tone::Plain } else { Tone::Doubtful };
        let mut facts = vec![
            Fact::new("entries", entries.len().to_string(), statuses, Tone::Plain),
            Fact::new(
                "findings",
                findings.len().to_string(),
                format!("{shown} with an input from reset"),
                tone,
            ),
        ];
        facts.extend(self.comparison.map(|comparison| {
            let (word, tone) = verdict_word(comparison.verdict);
            Fact::new(
                "baseline",
                word,
                format!("{} compared, {} new", comparison.compared, comparison.new.len()),
                tone,
            )
        }));
        facts
    }
}

impl Report for AuditReport<'_> {
    fn json(&self) -> Value {
        let audit = &self.part.audit;
        let image = |image: &ImageRecord| {
            merged([
                json!(image),
                json!({ "stack": stack::need(image, &audit.entries_of(&image.image)) }),
            ])
        };
        json!({
            "command": "audit",
            "entries": audit.entries,
            "findings": audit.findings,
            "baseline": self.comparison,
            "images": audit.images.iter().map(image).collect::<Value>(),
        })
    }

    fn page(&self, is_full: bool) -> Page {
        let images = &self.part.audit.images;
        let mut page = Page {
            title: format!(
                "Audit of {}",
                words::list(images.iter().map(|image| file_name(&image.image).to_owned()), 3)
            ),
            subtitle: "times in cycles, stacks in bytes; the JSON has what each entry assumes"
                .to_owned(),
            facts: self.facts(),
            ..Page::default()
        };
        let grown = self.comparison.iter().flat_map(|comparison| &comparison.grown);
        page.add("Against the baseline", Content::Notes(grown.map(growth_note).collect()));
        images.iter().for_each(|image| self.add_image(&mut page, image, is_full));
        page
    }

    fn files(&self) -> Vec<File> {
        self.part.files()
    }
}
