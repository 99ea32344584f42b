//! The caveats of a worst case in few words: each kind is named and counted.

use crate::bound::{Gap, Hazard, HazardFound, Reason, WaitFound};
use crate::problem::{Assumption, List, Premise};
use std::hash::Hash;
use std::mem::discriminant;

use indexmap::{IndexMap, IndexSet};

use super::brief::Summary;
use super::words::{count, frequency, list};
use super::{Subject, WorstCaseReport};
use crate::analysis::Judgement;
use crate::image::Address;
use crate::infer::Crystal;

/// The caveats of one report, or of several on the same entry. The first words them.
pub(super) fn of_caveats(reports: &[WorstCaseReport]) -> Vec<Summary> {
    let Some(first) = reports.first() else { return Vec::new() };
    let subject = first.subject;
    let worst = || reports.iter().map(|report| &report.found.worst);
    let best = reports.iter().filter_map(|report| report.found.best.as_ref());
    let mut hazards: Vec<_> = worst().flat_map(|outcome| &outcome.hazards).collect();
    hazards.sort_by_key(|found| found.stimuli.is_none());
    let hazards = distinct(hazards, |found| (found.hazard, found.at));
    let mut waits: Vec<_> = worst().flat_map(|outcome| &outcome.waits).collect();
    waits.sort_by_key(|found| found.wait.most_trips.is_some());
    let waits = distinct(waits, |found| found.wait.head);
    let assumed = reports.iter().flat_map(|report| &report.subject.problem.assumptions);
    let assumed = grouped(distinct(assumed, ToString::to_string), |one| topic(one));
    let premises = reports.iter().flat_map(WorstCaseReport::premises);
    let premises = grouped(distinct(premises, ToString::to_string), |one| discriminant(*one));
    let delays = reports.iter().filter_map(|report| report.judgement).flat_map(delays);
    let remarks = reports.iter().flat_map(|report| report.remarks());
    let [why, why_fix] = subject.reason_summaries(worst().flat_map(|outcome| &outcome.reasons));
    let uncounted = waits.first().filter(|found| found.wait.most_trips.is_none());
    let summaries = [
        why,
        why_fix,
        Summary::new("Best case", 1, reason_counts(best.flat_map(|outcome| &outcome.reasons))),
        Summary::new("Left out", 3, subject.hazard_counts(&hazards)),
        Summary::new("Waits", 2, subject.wait_counts(&waits)),
        Summary::fix(uncounted.map(|found| subject.wait_fix(found))),
        Summary::new("Delayed by", 2, delays.collect::<IndexSet<_>>()),
        Summary::new("Assumed", 8, premises.values().map(|all| premise_count(all))),
        Summary::new("Scope", 8, assumed.iter().filter_map(|(_, all)| assumption_count(all))),
        Summary::new("Note", 4, remarks.collect::<IndexSet<_>>()),
    ];
    summaries.into_iter().flatten().collect()
}

/// In the order in which each key first appears.
fn grouped<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

fn distinct<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    grouped(items, key).into_values().filter_map(|same| same.into_iter().next()).collect()
}

impl Subject<'_> {
    /// The first reason in full and the others by kind, and the fix of the first.
    fn reason_summaries<'r>(
        self,
        reasons: impl Iterator<Item = &'r Reason>,
    ) -> [Option<Summary>; 2] {
        let mut reasons = reasons.collect::<IndexSet<_>>().into_iter();
        let Some(first) = reasons.next().map(|reason| self.reason(reason)) else {
            return [None, None];
        };
        let others = reason_counts(reasons).into_iter().enumerate();
        let others = others.map(|(at, kind)| if at == 0 { format!("also {kind}") } else { kind });
        let items = [first.text].into_iter().chain(others);
        [Summary::new("Not exact", 4, items), Summary::fix(first.fix)]
    }

    fn hazard_counts(self, hazards: &[&HazardFound]) -> Vec<String> {
        let kind = |found: &&&HazardFound| (hazard_noun(found.hazard), found.stimuli.is_some());
        let spell = |((noun, is_shown), found): ((&str, bool), Vec<&&HazardFound>)| {
            let what = match (found.as_slice(), found[0].hazard) {
                ([only], Hazard::Fault(fault)) => format!("{fault} at {}", self.place(only.at)),
                _ => {
                    let functions = self.functions(found.iter().map(|found| found.at));
                    format!("{} in {functions}", count(found.len() as u64, noun))
                }
            };
            format!("{what}, {}", if is_shown { "shown by an input" } else { "not ruled out" })
        };
        grouped(hazards, kind).into_iter().map(spell).collect()
    }

    fn wait_counts(self, waits: &[&WaitFound]) -> Vec<String> {
        let spell = |(is_counted, found): (bool, Vec<&&WaitFound>)| {
            let functions = self.functions(found.iter().map(|found| found.wait.head));
            let costliest =
                found.iter().map(|found| found.per_trip).max().filter(|trip| trip.0 > 0);
            let trip = costliest.map(|trip| format!(", up to {trip} cycles an iteration"));
            let sources = found.iter().flat_map(|found| &found.sources).map(|&it| self.source(it));
            let counted = match is_counted {
                true => format!("counted from {}", list(sources.collect::<IndexSet<_>>(), 2)),
                false => "not counted".to_owned(),
            };
            format!("{} {counted}{}, in {functions}", found.len(), trip.unwrap_or_default())
        };
        grouped(waits, |found| found.wait.most_trips.is_some()).into_iter().map(spell).collect()
    }

    fn functions(self, places: impl Iterator<Item = Address>) -> String {
        list(places.map(|at| self.function(at)).collect::<IndexSet<_>>(), 2)
    }
}

fn reason_counts<'r>(reasons: impl Iterator<Item = &'r Reason>) -> Vec<String> {
    let kind = |reason: &&Reason| reason_count(reason, 1);
    grouped(reasons, kind).values().map(|all| reason_count(all[0], all.len() as u64)).collect()
}

/// So many reasons of this one's kind.
fn reason_count(reason: &Reason, number: u64) -> String {
    match reason {
        Reason::Gap { gap, .. } => count(
            number,
            match gap {
                Gap::UnboundedLoop => "unbounded loop",
                Gap::UnboundedRecursion => "unbounded recursion",
                Gap::WildStore => "wild store",
                Gap::UnknownJump => "unknown jump",
                Gap::Unsupported => "unsupported instruction",
                Gap::MissingRom => "boot ROM call",
                Gap::FlashProgramming => "flash write",
                Gap::ChangedCode => "overwritten instruction",
                Gap::UnknownSetting => "unknown system setting",
                Gap::UnfinishedStartUp => "unfinished start-up",
                Gap::UnknownPointer(_) => "unknown pointer",
                Gap::OtherCallers => "ambiguous return",
                Gap::NoFacts => "unfinished analysis",
            },
        ),
        Reason::TooLong { .. } => format!("{} too long to replay", count(number, "loop")),
        Reason::TimedOut => "the timeout".to_owned(),
        Reason::Unfinished(_) => "an unfinished walk".to_owned(),
        Reason::Interrupted => "Ctrl-C".to_owned(),
        Reason::Memory => "the memory limit".to_owned(),
        Reason::Approximated => "an over-approximation".to_owned(),
        Reason::TooManyNodes => "too many states".to_owned(),
        Reason::NeverCompletes => "no input completes".to_owned(),
        Reason::NoSequence => "no sequence is allowed".to_owned(),
        Reason::Contradicted => "a replay exceeded the bound".to_owned(),
    }
}

fn hazard_noun(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::Fault(_) => "fault",
        Hazard::Endless => "endless loop",
        Hazard::FrameOverwrite => "overwritten frame",
        Hazard::OutOfBoundsLoad => "out-of-bounds load",
        Hazard::OutOfBoundsStore => "out-of-bounds store",
        Hazard::Reset => "reset",
        Hazard::Panic => "panic",
    }
}

fn delays(judgement: &Judgement) -> impl Iterator<Item = String> {
    let handlers = judgement.interference.iter().map(|handler| match handler.cost {
        Some(cost) => format!("{} {cost} cycles in {}", handler.name, handler.interval),
        None => format!("{} with no bound", handler.name),
    });
    let starts = [("masking", judgement.blocking), ("latency", judgement.latency)].into_iter();
    handlers
        .chain(starts.filter(|it| it.1.0 > 0).map(|(what, time)| format!("{what} {time} cycles")))
}

/// Assumptions of one topic are counted together.
fn topic(assumption: &Assumption) -> impl Hash + Eq + use<> {
    let is_forced = matches!(assumption, Assumption::BootHelp(help) if help.is_forced());
    (discriminant(assumption), is_forced)
}

/// `all` are of one topic.
pub(super) fn assumption_count(all: &[&Assumption]) -> Option<String> {
    let names: IndexSet<&String> = all.iter().flat_map(|one| one.names()).collect();
    let several = |noun| count(all.len() as u64, noun);
    let named = |noun| count(names.len() as u64, noun);
    Some(match all.first()? {
        Assumption::NoVectorTable => "start-up not run".to_owned(),
        Assumption::Settled(_) => "starts where start-up settled".to_owned(),
        Assumption::Unfinished(_) => "starts where start-up stopped".to_owned(),
        Assumption::BootHelp(help) if help.is_forced() => {
            format!("start-up forced past {}", several("place"))
        }
        Assumption::BootHelp(_) => format!("start-up helped {}", several("time")),
        Assumption::Crystal(Crystal::Unsettled { .. }) => "an unknown crystal".to_owned(),
        Assumption::Crystal(Crystal::Settled { crystal_hz, .. }) => {
            format!("a crystal of {}", frequency(*crystal_hz))
        }
        Assumption::FreshObject { .. } => several("fresh object"),
        Assumption::NoRoom { .. } => several("null pointer"),
        Assumption::UntypedArguments(_) => named("untyped argument"),
        Assumption::HandlersLeftOut(_) => format!("the time of {} left out", named("handler")),
        Assumption::OtherCoreLeftOut => "delays by the other core left out".to_owned(),
        Assumption::Reentered => "no caller between iterations".to_owned(),
        Assumption::Woken(by) => format!("{by} wakes the caller"),
    })
}

/// `all` are of one kind, and not none.
fn premise_count(all: &[&Premise]) -> String {
    let several = |noun| count(all.len() as u64, noun);
    match all[0] {
        Premise::Chip(_) => "the chip as described".to_owned(),
        Premise::Objects => "accesses keep to their objects".to_owned(),
        Premise::NoBoot => "start-up not run".to_owned(),
        Premise::Isolated => "the entry isolated".to_owned(),
        Premise::BootState => "globals as start-up left them".to_owned(),
        Premise::Inputs(List(names)) => count(names.len() as u64, "declared input"),
        Premise::Stubbed { .. } => several("stub"),
        Premise::LoopBound { .. } => several("declared loop bound"),
        Premise::Latency { .. } => several("declared wait"),
    }
}
