//! The report of `suite`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::classes::{Listed, coverage_facts, coverage_json, kind};
use super::page::{Cell, Content, Fact, Note, Page, Table, Tone};
use super::{File, Report, Subject, export, merged, words};
use crate::analysis::suite::{Class, Suite};
use crate::scenario::End;

pub struct SuiteReport<'a> {
    pub subject: Subject<'a>,
    pub suite: &'a Suite,
}

impl SuiteReport<'_> {
    fn listed(&self) -> Listed<'_> {
        let Suite { classes, waits, .. } = self.suite;
        Listed { subject: self.subject, classes, waits, stem: "class" }
    }

    fn dearest(&self) -> Option<&Class> {
        self.suite.classes.first().filter(|class| class.member.run.end == End::Completed)
    }

    fn reasons(&self) -> Vec<Note> {
        let Suite { classes, found, doubts, .. } = self.suite;
        let limited = (classes.len() < *found).then(|| {
            Note::new(format!("--limit picks {} of the {found} classes found", classes.len()))
        });
        doubts.iter().map(|doubt| self.subject.doubt(doubt)).chain(limited).collect()
    }
}

impl Report for SuiteReport<'_> {
    fn json(&self) -> Value {
        let (subject, suite) = (self.subject, self.suite);
        let own = json!({
            "complete": suite.is_complete(),
            "equivalence": suite.request.equivalence,
            "iterations": suite.request.iterations.unwrap_or(1),
            "classes_found": suite.found,
            "worst_cycles": self.dearest().map(|class| class.member.run.cycles),
            "bound_cycles": suite.worst.bound,
            "reasons": self.reasons().iter().map(Note::sentence).collect::<Value>(),
            "coverage": coverage_json(suite.coverage),
            "excludes_waits": suite.worst.excludes_waits(),
            "waits": suite.worst.waits.iter().map(|found| subject.wait_json(found)).collect::<Value>(),
        });
        merged([own, subject.json("suite"), json!({ "classes": self.listed().json() })])
    }

    fn page(&self, _: bool) -> Page {
        let (subject, suite) = (self.subject, self.suite);
        let length = suite.request.iterations.map(|count| words::count(count as u64, "iteration"));
        let length = length.map(|length| format!(" for {length}")).unwrap_or_default();
        let mut page =
            subject.page(&format!("Suite by {}{length}", kind(suite.request.equivalence)));
        let (detail, tone) = match suite.is_complete() {
            true => ("complete: no class is missing", Tone::Good),
            false => ("not complete", Tone::Doubtful),
        };
        page.facts.push(Fact::new("classes", suite.classes.len().to_string(), detail, tone));
        page.facts.extend(self.dearest().map(|class| {
            let cycles = class.member.run.cycles;
            let bound = match suite.worst.bound {
                Some(bound) if bound == cycles => "the worst case".to_owned(),
                Some(bound) => format!("the bound is {bound}"),
                None => "no bound was proved".to_owned(),
            };
            Fact::new(
                "dearest",
                words::count(cycles.0, "cycle"),
                subject.timed(cycles, &bound),
                Tone::Plain,
            )
        }));
        page.facts.extend(coverage_facts(suite.coverage));
        page.add("Not complete, because", Content::Notes(self.reasons()));
        self.listed().add_to(&mut page, "Classes");
        page.add("Waits", Content::Notes(subject.waits(&suite.worst.waits)));
        subject.add_caveats(&mut page);
        page
    }

    fn files(&self) -> Vec<File> {
        let listed = self.listed();
        let mut files = listed.files();
        files.extend(
            self.dearest().map(|class| listed.file("worst.csv".to_owned(), &class.member.stimuli)),
        );
        files.extend(export::files(listed));
        files
    }
}

/// The suites of one entry in several environments. The dearest's stands at the top.
pub struct Suites<'a>(pub &'a [SuiteReport<'a>]);

fn environment<'a>(report: &SuiteReport<'a>) -> &'a str {
    report.subject.scenario.environment.file().unwrap_or_default()
}

impl Suites<'_> {
    fn dearest(&self) -> Option<&SuiteReport<'_>> {
        self.0
            .iter()
            .rev()
            .max_by_key(|report| report.dearest().map(|class| class.member.run.cycles))
    }

    /// How many of a suite's classes are in no other.
    fn own_classes(&self, index: usize) -> usize {
        let keys =
            |index: usize| self.0[index].suite.classes.iter().map(|class| class.member.run.key);
        let others: BTreeSet<_> =
            (0..self.0.len()).filter(|&other| other != index).flat_map(keys).collect();
        keys(index).filter(|key| !others.contains(key)).count()
    }
}

impl Report for Suites<'_> {
    fn json(&self) -> Value {
        let each = |(index, report): (usize, &SuiteReport)| {
            merged([json!({ "own_classes": self.own_classes(index) }), report.json()])
        };
        let bounds: Option<Vec<_>> = self.0.iter().map(|report| report.suite.worst.bound).collect();
        let own = json!({
            "complete": self.0.iter().all(|report| report.suite.is_complete()),
            "bound_cycles": bounds.and_then(|all| all.into_iter().max()),
            "environments": self.0.iter().enumerate().map(each).collect::<Value>(),
        });
        merged(self.dearest().map(Report::json).into_iter().chain([own]))
    }

    fn page(&self, is_full: bool) -> Page {
        let row = |(index, report): (usize, &SuiteReport)| {
            let Suite { classes, coverage, .. } = report.suite;
            vec![
                Cell::text(environment(report)),
                Cell::count(classes.len() as u64),
                Cell::count(self.own_classes(index) as u64),
                Cell::text(if report.suite.is_complete() { "yes" } else { "no" }),
                report
                    .dearest()
                    .map_or(Cell::text("none"), |class| Cell::count(class.member.run.cycles.0)),
                Cell::share(coverage.branches.covered as u64, coverage.branches.total as u64),
            ]
        };
        let headings = ["Environment", "Classes", "Only here", "Complete", "Dearest", "Branches"];
        let mut page = Page::default();
        page.add(
            "Environments",
            Content::Table(Table::new(&headings, self.0.iter().enumerate().map(row), usize::MAX)),
        );
        for report in self.0 {
            let own = report.page(is_full);
            (page.title, page.subtitle) = (own.title, own.subtitle);
            for mut section in own.sections {
                if let Content::Table(table) = &mut section.content {
                    table.on_screen = 0;
                }
                page.add(format!("{}: {}", environment(report), section.title), section.content);
            }
        }
        page
    }

    fn files(&self) -> Vec<File> {
        let within = |(number, report): (usize, &SuiteReport)| {
            let stem =
                Path::new(environment(report)).file_stem().unwrap_or_default().to_string_lossy();
            let moved =
                |file: File| File::new(format!("{number}-{stem}/{}", file.name), file.bytes);
            report.files().into_iter().map(moved).collect::<Vec<_>>()
        };
        (1..)
            .zip(self.0)
            .flat_map(within)
            .chain(self.dearest().into_iter().flat_map(Report::files))
            .collect()
    }
}
