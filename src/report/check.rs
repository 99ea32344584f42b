//! The report of `check`, and the draft of its file.

use serde_json::{Value, json};
use serde_yaml::Mapping;

use super::caveats::verdict_word;
use super::diff::{causes, place};
use super::page::{Cell, Content, Fact, Note, Table};
use super::subject::file_name;
use super::{
    Case, File, Gated, Page, Report, ScheduleReport, WorstCaseReport, merged, printable, words,
};
use crate::analysis::Verdict;
use crate::analysis::check::{Checked, Figures, Gate, GateKind};
use crate::analysis::costs::costs;
use crate::analysis::schedule::Basis;
use crate::bound::Reason;
use crate::image::{Address, Image};

/// A drafted limit leaves this much room, in percent.
const HEADROOM: u64 = 20;

pub struct CheckReport<'a> {
    pub file: &'a str,
    pub image: &'a Image,
    pub target: &'a str,
    pub entries: &'a [Checked],
}

fn line_of(image: &Image, at: Address) -> Option<(String, u32)> {
    image.line_at(at).map(|it| (it.file, it.line))
}

/// What a search found, with no gate but its deadline.
pub fn checked(name: &str, report: &WorstCaseReport) -> Checked {
    let (subject, outcome) = (report.subject, &report.found.worst);
    let witness = outcome.witness.as_ref();
    let deadline = report.judgement.map(|it| Gate {
        kind: GateKind::Deadline,
        limit: Some(it.limit.0),
        verdict: it.verdict,
        detail: Some(subject.verdict(it, outcome).detail),
    });
    Checked {
        figures: Figures {
            name: name.to_owned(),
            worst_cycles: witness.map(|it| it.cycles),
            bound_cycles: outcome.bound_cycles(),
            functions: costs(subject.problem, &report.profile()),
            ..Figures::default()
        },
        place: line_of(&subject.problem.image, subject.problem.entry),
        conditional_cycles: report.found.conditional.as_ref().map(|it| it.bound.cycles()),
        conditional: report.found.conditional.as_ref().map(|it| it.environment.clone()),
        excludes_waits: outcome.excludes_waits(),
        reasons: report.reason_sentences(outcome),
        gates: Vec::from_iter(deadline),
        input: witness.and_then(|it| it.stimuli().first()).map(|it| subject.input_json(it)),
        benchmark: witness.map(|it| report.table(outcome, it.stimuli()).to_csv()),
        may_improve: outcome.reasons.contains(&Reason::TimedOut),
        changes: None,
    }
}

/// The same for one of a schedule's contexts.
pub fn checked_task(name: &str, report: &ScheduleReport, index: usize) -> Checked {
    let (context, judged) = (&report.schedule.contexts[index], &report.schedule.judged[index]);
    let (measured, why) =
        (&context.measured, judged.obstacle.map(|it| report.obstacle(it).sentence()));
    let declared = measured.declared.as_ref();
    let profiled = declared.map(|(problem, found)| {
        let found =
            &crate::analysis::WorstCase { worst: found.outcome.clone(), ..Default::default() };
        checked(
            name,
            &WorstCaseReport {
                subject: super::Subject::of(problem),
                found,
                sequence: None,
                judgement: None,
            },
        )
    });
    let profiled = profiled.unwrap_or_default();
    let response = judged
        .proved
        .time
        .ok()
        .map(|it| format!("it responds within {}", words::count(it.0, "cycle")));
    let deadline = Gate {
        kind: GateKind::Deadline,
        limit: context.deadline.map(|it| it.0),
        verdict: judged.verdict,
        detail: why.or(response),
    };
    Checked {
        figures: Figures {
            name: name.to_owned(),
            is_task: true,
            stack_bytes: context.stack(),
            ..profiled.figures
        },
        place: line_of(&report.schedule.firmware.startup.image, context.entry.address),
        conditional_cycles: measured
            .bound(Basis::Conditional)
            .filter(|_| measured.bound(Basis::Proved).is_none()),
        gates: Vec::from_iter(context.deadline.map(|_| deadline)),
        ..profiled
    }
}

fn gate_name(kind: GateKind) -> &'static str {
    match kind {
        GateKind::Deadline => "deadline",
        GateKind::Budget => "budget",
        GateKind::Stack => "stack",
        GateKind::Growth => "growth",
        GateKind::StackGrowth => "stack growth",
    }
}

fn message(entry: &Checked, gate: &Gate) -> String {
    let Figures { worst_cycles, bound_cycles, stack_bytes, .. } = &entry.figures;
    let limit = gate.limit.unwrap_or_default();
    let own = || match (gate.kind, gate.verdict, worst_cycles, bound_cycles) {
        (GateKind::Stack | GateKind::StackGrowth, ..) => match stack_bytes {
            Some(bytes) => format!("the stack's bound is {bytes} bytes, and {limit} are allowed"),
            None => "the stack has no bound".to_owned(),
        },
        (_, Verdict::Broken, Some(worst), _) => {
            format!("an input takes {worst} cycles, and {limit} are allowed")
        }
        (.., Some(bound)) => format!("the bound is {bound} cycles, and {limit} are allowed"),
        _ => format!(
            "there is no bound: {}",
            entry.reasons.first().map_or("run `schedule` to see why", String::as_str)
        ),
    };
    gate.detail.clone().unwrap_or_else(own)
}

impl CheckReport<'_> {
    pub fn verdict(&self) -> Verdict {
        Verdict::of_all(self.entries.iter().map(Checked::verdict))
    }

    fn benchmark_name(index: usize, entry: &Checked) -> Option<String> {
        let name = entry.figures.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        entry.benchmark.as_ref().map(|_| format!("{}-{name:.60}.csv", index + 1))
    }
}

impl Report for CheckReport<'_> {
    fn json(&self) -> Value {
        let entry = |(index, it): (usize, &Checked)| {
            merged([
                json!(it),
                json!({ "verdict": it.verdict(), "benchmark": Self::benchmark_name(index, it) }),
            ])
        };
        json!({
            "command": "check",
            "file": self.file,
            "firmware": self.image.path().to_string_lossy(),
            "target": self.target,
            "verdict": self.verdict(),
            "entries": self.entries.iter().enumerate().map(entry).collect::<Value>(),
        })
    }

    fn page(&self, _: bool) -> Page {
        let (cases, (word, tone)) = (self.cases(), verdict_word(self.verdict()));
        let with = |verdict| cases.iter().filter(|it| it.verdict == verdict).count();
        let counts = format!(
            "{} met, {} broken, {} undecided",
            with(Verdict::Met),
            with(Verdict::Broken),
            with(Verdict::Undecided)
        );
        let mut page = Page {
            title: format!("Check of {}", file_name(&self.image.path().to_string_lossy())),
            subtitle: format!("{}; times in cycles, stacks in bytes", self.target),
            facts: vec![Fact::new("gates", word, counts, tone)],
            ..Page::default()
        };
        let row = |entry: &Checked| {
            let Figures { name, worst_cycles, bound_cycles, stack_bytes, .. } = &entry.figures;
            let figures = [
                worst_cycles.map(|it| it.0),
                bound_cycles.map(|it| it.0),
                stack_bytes.map(u64::from),
            ];
            let figures = figures.map(|it| {
                it.map_or(Cell { text: "-".to_owned(), number: Some(-1.0) }, Cell::count)
            });
            let gates =
                entry.gates.iter().map(|it| gate_name(it.kind)).collect::<Vec<_>>().join(", ");
            let verdict = verdict_word(entry.verdict()).0.to_owned()
                + if entry.excludes_waits { ", waits not counted" } else { "" };
            [Cell::text(name)]
                .into_iter()
                .chain(figures)
                .chain([verdict, gates].map(Cell::text))
                .collect()
        };
        let headings = ["Entry", "Worst", "Bound", "Stack", "Verdict", "Gates"];
        page.add(
            "Entries",
            Content::Table(Table::new(&headings, self.entries.iter().map(row), usize::MAX)),
        );
        let note = |it: &Case| Note {
            text: format!(
                "{}: {} {}: {}",
                it.entry,
                it.gate,
                verdict_word(it.verdict).0,
                it.message
            ),
            fix: Some(it.causes.join("; ")).filter(|it| !it.is_empty()),
        };
        page.add(
            "Not met",
            Content::Notes(
                cases.iter().filter(|it| it.verdict != Verdict::Met).map(note).collect(),
            ),
        );
        page
    }

    fn files(&self) -> Vec<File> {
        let inputs = self.entries.iter().enumerate().filter_map(|(index, it)| {
            Some(File::new(Self::benchmark_name(index, it)?, it.benchmark.clone()?))
        });
        inputs.chain(self.formatted_files()).collect()
    }
}

impl Gated for CheckReport<'_> {
    fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for entry in self.entries {
            let case = |gate, verdict, message, changes: Option<_>| Case {
                entry: entry.figures.name.clone(),
                gate,
                verdict,
                message,
                causes: changes.map(causes).unwrap_or_default(),
                place: changes.and_then(place).or(entry.place.clone()),
            };
            let is_of_time =
                |it: &Gate| !matches!(it.kind, GateKind::Stack | GateKind::StackGrowth);
            cases.extend(entry.gates.iter().map(|it| {
                case(
                    gate_name(it.kind),
                    it.verdict,
                    message(entry, it),
                    entry.changes.as_ref().filter(|_| is_of_time(it)),
                )
            }));
            let answer =
                entry.figures.worst_cycles.map(|it| format!("the worst input takes {it} cycles"));
            let answer = answer.or(entry.reasons.first().cloned()).unwrap_or_default();
            cases.extend(
                entry.gates.is_empty().then(|| case("answer", entry.verdict(), answer, None)),
            );
        }
        cases
    }

    fn subject(&self) -> String {
        self.file.to_owned()
    }
}

/// `head` has the file's first keys. Each entry comes with its `until`.
pub fn draft_gates(head: &Mapping, entries: &[(Checked, Option<String>)]) -> String {
    let yaml = |mapping: &Mapping| serde_yaml::to_string(mapping).unwrap_or_default();
    let with_room = |figure: u64| (figure * (100 + HEADROOM)).div_ceil(100);
    let mut text = format!(
        "# The gates of `thumbscrew check`. Each budget and stack is today's bound and {HEADROOM}% more.\n\
         # Add `deadline: 100us` to an entry to count what can preempt it too.\n{}\
         # baseline: thumbscrew-baseline.json   # `thumbscrew check --record` writes it\n# tolerance: 5%\nentries:\n",
        yaml(head)
    );
    for (entry, until) in entries {
        let (figures, mut keys) = (&entry.figures, Mapping::new());
        keys.extend(until.iter().map(|it| ("until".into(), it.as_str().into())));
        keys.extend(figures.bound_cycles.map(|it| ("budget".into(), with_room(it.0).into())));
        keys.extend(figures.stack_bytes.map(|it| ("stack".into(), with_room(it.into()).into())));
        let environment = entry
            .conditional
            .as_ref()
            .and_then(|it| serde_yaml::from_str::<serde_yaml::Value>(it).ok());
        keys.extend(environment.clone().map(|it| ("environment".into(), it)));
        let remark = match (figures.bound_cycles, environment) {
            (None, _) => Some(format!(
                "No bound: {}",
                entry.reasons.first().map_or("the time ran out", String::as_str)
            )),
            (_, Some(_)) => Some(
                "Its bound needs the facts under `environment`, which are not proved: check them."
                    .to_owned(),
            ),
            _ => None,
        };
        let lead = if figures.bound_cycles.is_some() { "  " } else { "  # " };
        text.extend(remark.map(|it| format!("  # {}\n", printable(&it))));
        text.extend(
            yaml(&Mapping::from_iter([(figures.name.as_str().into(), keys.into())]))
                .lines()
                .map(|it| format!("{lead}{it}\n")),
        );
    }
    text
}
