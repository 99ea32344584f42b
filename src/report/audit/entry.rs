//! Words what was found about one image, and about one entry, into an audit's records.

use crate::replay::benchmark;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::super::page::Note;
use super::super::{File, Subject, words};
use crate::analysis::audit::{
    Audit, ConditionalRecord, DeadlineRecord, Entry, EntryRecord, Examined, Finding, FindingKind,
    Firmware, ImageRecord, Kind, Preparation, SecretRecord, SecretVerdict, Shown,
};
use crate::analysis::{Judgement, Verdict};
use crate::bound::{Gap, Hazard, HazardFound, Reason};
use crate::image::Address;
use crate::isa::Fault;
use crate::problem::{InputId, Port, Problem, Role, Stimulus, Waits};
use crate::search::examine::Leak;
use crate::search::overruns::Overrun;

/// Registers that the target does not name are grouped by blocks of this size.
const UNNAMED_BLOCK: u32 = 0x400;
/// A finding's run may never end, so it is followed for only so many instructions more than the worst.
const LONGEST_FINDING: u64 = 1 << 20;
const SYSTEM_SPACE: Address = Address(0xe000_0000);
const NEEDS_INTERRUPTS: &str = "start-up may wait for an interrupt, and the search runs none";
const NEVER_SETTLES: &str =
    "start-up was not seen to settle in a loop, so it has no end to be timed to";

/// A piece of an audit with its benchmarks, by name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Part {
    pub audit: Audit,
    pub benchmarks: BTreeMap<String, String>,
}

impl Part {
    pub fn absorb(&mut self, other: Self) {
        self.audit.absorb(other.audit);
        other
            .benchmarks
            .into_iter()
            .for_each(|(name, text)| _ = self.benchmarks.entry(name).or_insert(text));
    }

    pub(super) fn files(&self) -> Vec<File> {
        self.benchmarks.iter().map(|(name, text)| File::new(name, text.as_bytes())).collect()
    }

    /// An entry that could not be searched. A deadline for it is undecided.
    pub fn failed(image: &ImageRecord, entry: &Entry, why: String, has_deadline: bool) -> Self {
        let deadline = has_deadline.then(|| DeadlineRecord {
            verdict: Verdict::Undecided,
            text: format!("undecided: {why}"),
        });
        let entries = vec![EntryRecord { reasons: vec![why], deadline, ..blank(image, entry) }];
        Self { audit: Audit { entries, ..Audit::default() }, ..Self::default() }
    }

    /// Adds a store that a run of the whole system shows, unless one call from boot's state does.
    pub fn add_overrun(
        &mut self,
        image: &ImageRecord,
        entry: &Entry,
        problem: &Problem,
        found: Overrun,
    ) {
        let (subject, Overrun { store: at, calls, arrivals, .. }) = (Subject::of(problem), found);
        let name = format!("{}/{at}-arrivals.csv", image.fingerprint);
        let hazard = HazardFound { hazard: Hazard::OutOfBoundsStore, at, calls, stimuli: None };
        let interrupts = arrivals.requests.iter().map(|it| problem.interrupt_name(it.1));
        let shown = Shown {
            input: Some(serde_json::json!({ "interrupts": interrupts.collect::<Vec<_>>() })),
            arrivals: Some(name.clone()),
            ..Shown::default()
        };
        let kind = FindingKind::OutOfBoundsStore;
        let new = finding(
            subject,
            (image, entry),
            kind,
            (at, &hazard.calls),
            subject.hazard(&hazard),
            shown,
        );
        let is_same = |it: &Finding| {
            (it.kind, &it.image, &it.entry, &it.address)
                == (kind, &new.image, &new.entry, &new.address)
        };
        let findings = &mut self.audit.findings;
        findings.retain(|it| !is_same(it) || it.is_from_reset());
        if !findings.iter().any(is_same) {
            findings.push(new);
            let table = arrivals.table().to_csv();
            self.benchmarks.insert(name, String::from_utf8_lossy(&table).into_owned());
        }
    }

    pub fn examined(
        image: &ImageRecord,
        entry: &Entry,
        preparation: &Preparation,
        examined: &Examined,
        judgement: Option<&Judgement>,
    ) -> Self {
        let (subject, outcome) = (Subject::of(&preparation.problem), &examined.found.outcome);
        let longest_run = LONGEST_FINDING
            + outcome.witness.as_ref().map_or(0, |witness| witness.cycles.0 + witness.waiting.0);
        let mut scribe = Scribe {
            subject,
            longest_run,
            image,
            entry,
            waits: outcome.observed_waits(),
            benign: &examined.benign,
            part: Self::default(),
        };
        scribe.add_findings(examined);
        let leaks = preparation.secrets.iter().zip(&examined.found.leaks);
        let secrets = leaks.map(|((name, _), leak)| scribe.add_leak(name, leak)).collect();
        let reasons = match entry.kind {
            Kind::Startup if entry.until.is_none() && outcome.witness.is_none() => {
                vec![NEVER_SETTLES.to_owned()]
            }
            _ if examined.needs_interrupts => vec![NEEDS_INTERRUPTS.to_owned()],
            _ => outcome
                .reasons
                .iter()
                .map(|reason| reason_in_audit(subject, reason).sentence())
                .collect(),
        };
        let record = EntryRecord {
            status: outcome.status(),
            worst_cycles: outcome.witness.as_ref().map(|witness| witness.cycles),
            bound_cycles: outcome.bound_cycles(),
            conditional: examined.supposed.as_ref().map(|it| ConditionalRecord {
                bound_cycles: it.conditional.bound.cycles(),
                stack_bytes: it.found.stack_bytes,
                environment: it.conditional.environment.clone(),
            }),
            stack_size: preparation
                .problem
                .startup
                .system
                .tasks
                .iter()
                .find(|it| it.name == entry.name)
                .and_then(|it| it.stack_size),
            stack_bytes: examined.found.stack_bytes,
            masked_cycles: examined.found.masked,
            excludes_waits: outcome.excludes_waits(),
            peripherals: peripherals(subject, &examined.found.registers),
            reasons,
            timed_out: outcome.reasons.contains(&Reason::TimedOut) || examined.may_yet_suppose,
            worst: scribe.show("worst", outcome.witness.as_ref().map(|witness| witness.stimuli())),
            arguments: arguments(preparation),
            deadline: judgement.map(|judgement| {
                let fact = subject.verdict(judgement, outcome);
                DeadlineRecord {
                    verdict: judgement.verdict,
                    text: format!("{}, {}", fact.value, fact.detail),
                }
            }),
            secrets,
            assumptions: preparation.problem.premises.iter().map(ToString::to_string).collect(),
            scope: preparation.problem.assumptions.iter().map(ToString::to_string).collect(),
            pinned_pointers: (outcome.reasons.iter())
                .filter_map(|reason| match reason {
                    Reason::Gap { gap: Gap::UnknownPointer(cell), .. } => {
                        preparation.problem.unknown_pointer(*cell)
                    }
                    _ => None,
                })
                .map(str::to_owned)
                .collect::<indexmap::IndexSet<_>>()
                .into_iter()
                .collect(),
            ..blank(image, entry)
        };
        scribe.part.audit.entries.push(record);
        scribe.part
    }
}

pub fn image_record(
    firmware: &Firmware,
    fingerprint: String,
    inferred: Vec<String>,
) -> ImageRecord {
    let (startup, program) = (&firmware.startup, &firmware.program());
    let boot = match (&firmware.failure, startup.account()) {
        (Some(failure), _) => format!("{failure}, so inputs start from the image as it is loaded; {}", failure.fix()),
        (_, Some(account)) => account,
        _ if firmware.options.no_boot => "start-up was not run".to_owned(),
        _ => "there is no vector table, so start-up was not run; --entry or --functions names what to audit".to_owned(),
    };
    let indirect =
        program.functions().flat_map(|function| &function.calls).filter(|call| call.is_indirect);
    let sites: BTreeMap<Address, bool> =
        indirect.map(|call| (call.at, call.target.is_none())).collect();
    ImageRecord {
        image: startup.image.path().to_string_lossy().into_owned(),
        fingerprint,
        error: None,
        file_format: startup.image.format().to_string(),
        target: startup.target.name.clone(),
        validation: startup.target.timing.validation.to_string(),
        fpu: startup.target.fpu,
        priority_bits: startup.target.priority_bits,
        boot,
        booted: startup.has_run,
        inferred,
        functions: program.functions().map(|function| function.start.to_string()).collect(),
        indirect_calls: sites.len(),
        unresolved_calls: sites.values().filter(|&&is_unresolved| is_unresolved).count(),
        entries: firmware.entries.len(),
        stack_room_bytes: firmware.stack_room(),
    }
}

fn blank(image: &ImageRecord, entry: &Entry) -> EntryRecord {
    let Entry { name, kind, address, vectors, .. } = entry.clone();
    EntryRecord {
        image: image.image.clone(),
        name,
        address: address.to_string(),
        kind,
        vectors,
        ..EntryRecord::default()
    }
}

fn reason_in_audit(subject: Subject, reason: &Reason) -> Note {
    match reason {
        // The usual fix is a flag that `audit` sets itself.
        Reason::NeverCompletes => Note { fix: None, ..subject.reason(reason) },
        _ => subject.reason(reason),
    }
}

fn arguments(Preparation { options, declared, .. }: &Preparation) -> Vec<String> {
    let flag = |name: &str, value: &str| [name.to_owned(), value.to_owned()];
    let mut words = vec![options.entry.clone()];
    words.extend(options.until.iter().flat_map(|until| flag("--until", until)));
    words.extend((options.no_boot || options.boot_fails).then(|| "--no-boot".to_owned()));
    words.extend(options.after_boot.then(|| "--after-boot".to_owned()));
    let state = options.state.as_ref().and_then(clap::ValueEnum::to_possible_value);
    words.extend(state.iter().flat_map(|state| flag("--state", state.get_name())));
    words.extend(options.stubs.iter().flat_map(|stub| flag("--stub", stub)));
    words.extend(declared.iter().flat_map(|name| flag("--input", name)));
    words
}

fn peripherals(subject: Subject, registers: &BTreeSet<Address>) -> Vec<String> {
    let name = |&register: &Address| match subject.problem.target.peripheral_at(register) {
        Some(peripheral) => peripheral.name.clone(),
        None if register >= SYSTEM_SPACE => "core".to_owned(),
        None => Address(register.0 / UNNAMED_BLOCK * UNNAMED_BLOCK).to_string(),
    };
    registers.iter().map(name).collect::<BTreeSet<_>>().into_iter().collect()
}

fn finding(
    subject: Subject,
    (image, entry): (&ImageRecord, &Entry),
    kind: FindingKind,
    (at, calls): (Address, &[Address]),
    text: String,
    shown: Shown,
) -> Finding {
    Finding {
        image: image.image.clone(),
        entry: entry.name.clone(),
        entry_address: entry.address.to_string(),
        kind,
        address: at.to_string(),
        function: subject.function(at),
        text,
        calls: calls.iter().map(|&call| subject.place(call)).collect(),
        disassembly: subject.leading_up_to(at),
        shown,
        other: None,
    }
}

fn kind_of(hazard: Hazard) -> FindingKind {
    match hazard {
        Hazard::Fault(Fault::DivideByZero) => FindingKind::DivisionByZero,
        Hazard::Fault(Fault::Unaligned) => FindingKind::UnalignedAccess,
        Hazard::Fault(Fault::Unmapped) => FindingKind::UnmappedAccess,
        Hazard::Fault(_) => FindingKind::Fault,
        Hazard::Endless => FindingKind::EndlessLoop,
        Hazard::FrameOverwrite => FindingKind::ReturnAddressOverwrite,
        Hazard::OutOfBoundsLoad => FindingKind::OutOfBoundsLoad,
        Hazard::OutOfBoundsStore => FindingKind::OutOfBoundsStore,
        Hazard::Reset => FindingKind::Reset,
        Hazard::Panic => FindingKind::Panic,
    }
}

struct Scribe<'a> {
    subject: Subject<'a>,
    image: &'a ImageRecord,
    entry: &'a Entry,
    waits: Waits,
    benign: &'a BTreeSet<Address>,
    /// In instructions.
    longest_run: u64,
    part: Part,
}

impl Scribe<'_> {
    fn show(&mut self, label: &str, stimuli: Option<&[Stimulus]>) -> Shown {
        let Some(stimuli @ [.., last]) = stimuli else { return Shown::default() };
        let name = format!("{}/{}-{label}.csv", self.image.fingerprint, self.entry.address);
        let table =
            benchmark::write_within(self.subject.problem, stimuli, &self.waits, self.longest_run)
                .to_csv();
        self.part.benchmarks.insert(name.clone(), String::from_utf8_lossy(&table).into_owned());
        // Where start-up did not run, no state was shown to be reached.
        let is_unbooted = !self.image.booted && self.entry.kind != Kind::Startup;
        Shown {
            input: Some(self.subject.input_json(last)),
            benchmark: Some(name),
            arrivals: None,
            needs_freed_state: is_unbooted || self.subject.needs_freed_state(last),
        }
    }

    fn add(
        &mut self,
        kind: FindingKind,
        (at, calls): (Address, &[Address]),
        text: String,
        stimuli: Option<&[Stimulus]>,
    ) {
        if self.benign.contains(&at) && kind != FindingKind::SecretDependentTime {
            return;
        }
        let mut shown =
            self.show(&format!("finding-{}", self.part.audit.findings.len() + 1), stimuli);
        let is_wait = matches!(kind, FindingKind::WaitWithoutTimeout | FindingKind::UnboundedLoop);
        shown.needs_freed_state |=
            stimuli.iter().flat_map(|it| it.iter()).any(|it| self.needs_others_stores(it, is_wait));
        let finding =
            finding(self.subject, (self.image, self.entry), kind, (at, calls), text, shown);
        self.part.audit.findings.push(finding);
    }

    /// Whether it takes a value that some other code may store, and was not seen to.
    fn needs_others_stores(&self, stimulus: &Stimulus, is_wait: bool) -> bool {
        let is_stored = |(port, values): (&Port, &Vec<u32>)| match port {
            Port::Changed { .. } => !values.is_empty(),
            Port::Polled { .. } => !is_wait,
            _ => false,
        };
        let is_changed = |(&id, &raw): (&InputId, &u64)| {
            let input = self.subject.problem.input(id);
            input.role == Role::HandlerWritten && raw != input.default
        };
        stimulus.reads.iter().any(is_stored) || stimulus.values.iter().any(is_changed)
    }

    fn add_findings(&mut self, examined: &Examined) {
        let (subject, found) = (self.subject, &examined.found);
        for hazard in &found.outcome.hazards {
            self.add(
                kind_of(hazard.hazard),
                (hazard.at, &hazard.calls),
                subject.hazard(hazard),
                hazard.stimuli.as_deref(),
            );
        }
        let arrival = |at: &Address| found.arrivals.get(at);
        for reason in &found.outcome.reasons {
            let (kind, at, calls) = match reason {
                Reason::Gap { gap: Gap::UnboundedLoop, at, calls } => {
                    (FindingKind::UnboundedLoop, at, calls)
                }
                Reason::Gap { gap: Gap::UnboundedRecursion, at, calls } => {
                    (FindingKind::UnboundedRecursion, at, calls)
                }
                _ => continue,
            };
            self.add(
                kind,
                (*at, calls),
                subject.reason(reason).text,
                arrival(at).and_then(|arrival| arrival.stimuli.as_deref()),
            );
        }
        for wait in found
            .outcome
            .waits
            .iter()
            .filter(|wait| !wait.has_timeout && wait.wait.most_trips.is_none())
        {
            let (head, polled) = (
                wait.wait.head,
                words::list(wait.polls.iter().map(|&address| subject.datum(address)), 3),
            );
            let Some(arrival) = arrival(&head) else { continue };
            let text = format!(
                "a wait on {polled} with no timeout at {}",
                subject.reached(head, &arrival.calls)
            );
            self.add(
                FindingKind::WaitWithoutTimeout,
                (head, &arrival.calls),
                text,
                arrival.stimuli.as_deref(),
            );
        }
    }

    fn add_leak(&mut self, name: &str, leak: &Leak) -> SecretRecord {
        let verdict = match leak {
            Leak::Independent => SecretVerdict::Independent,
            Leak::Unknown => SecretVerdict::Unknown,
            Leak::Shown(pair) => {
                let [(first, one), (second, other)] = &**pair;
                let text = format!("the time depends on `{name}`: {one} or {other} cycles");
                self.add(
                    FindingKind::SecretDependentTime,
                    (self.entry.address, &[]),
                    text,
                    Some(first),
                );
                let other = self.show(
                    &format!("finding-{}-other", self.part.audit.findings.len()),
                    Some(second),
                );
                self.part
                    .audit
                    .findings
                    .last_mut()
                    .into_iter()
                    .for_each(|finding| finding.other = Some(other.clone()));
                SecretVerdict::Dependent
            }
        };
        SecretRecord { name: name.to_owned(), verdict }
    }
}
