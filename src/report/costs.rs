//! Where a run's cycles go: functions, source lines, stalls, and the flame graph.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::brief::Summary;
use super::html::{Flame, Frame};
use super::page::{Cell, Content, Page, Table};
use super::subject::short_line;
use super::{File, Subject, listing, printable};
use crate::analysis::profile::{Call, Profile, profile};
use crate::image::Address;
use crate::problem::{Stimulus, Waits};
use crate::timing::Cycles;
use serde_json::{Value, json};

/// Profiling is slow, and comes after the search has used up the timeout.
const MOST_PROFILED: Cycles = Cycles(3_000_000);
const MOST_TIME: Duration = Duration::from_secs(2);
/// It ends so long after the timeout, unless that leaves it less than the least.
const PAST_TIMEOUT: Duration = Duration::from_millis(1500);
const LEAST_TIME: Duration = Duration::from_millis(100);
const ON_SCREEN: usize = 3;

/// Iterations that were run, and what each cost.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub stimuli: &'a [Stimulus],
    pub waits: &'a Waits,
    pub cycles: &'a [Cycles],
}

impl Run<'_> {
    /// The most expensive `span` iterations in a row, and their sum.
    fn costliest(self, span: usize) -> (Range<usize>, Cycles) {
        let span = span.min(self.cycles.len());
        let mut sum: Cycles = self.cycles[..span].iter().copied().sum();
        let mut best = (0..span, sum);
        for (end, (&entering, &leaving)) in
            (span + 1..).zip(self.cycles[span..].iter().zip(self.cycles))
        {
            sum = sum + entering - leaving;
            if sum > best.1 {
                best = (end - span..end, sum);
            }
        }
        best
    }

    /// Those of them that are profiled, if they are not too long, or else the most expensive one.
    fn profiled(self, span: usize) -> Option<(Range<usize>, Cycles)> {
        [span, 1].map(|span| self.costliest(span)).into_iter().find(|it| it.1 <= MOST_PROFILED)
    }
}

/// The profile of some of a run's iterations.
pub(super) struct Costs {
    pub profile: Profile,
    /// `None` if even one iteration is too long to profile.
    covers: Option<Range<usize>>,
    pub is_whole_run: bool,
}

impl Costs {
    /// Which iterations are profiled, in words that can follow a title.
    fn part(&self) -> Option<String> {
        let covers = self.covers.as_ref()?;
        Some(match covers.len() {
            _ if self.is_whole_run => String::new(),
            1 => format!(" in iteration {}", covers.end),
            _ => format!(" in iterations {} to {}", covers.start + 1, covers.end),
        })
    }
}

fn functions_of(profile: &Profile) -> Vec<(Address, Function)> {
    let mut functions = BTreeMap::new();
    add_functions(&profile.calls, &mut Vec::new(), &mut functions);
    costliest_first(functions, |function| function.own).collect()
}

#[derive(Default)]
struct Function {
    calls: u64,
    own: Cycles,
    with_callees: Cycles,
}

impl Subject<'_> {
    /// Profiles the most expensive `span` iterations in a row, or if they are too long, the most
    /// expensive one.
    pub(super) fn costs(self, run: Run, span: usize) -> Costs {
        let chosen = run.profiled(span);
        let (range, sum) = chosen.clone().unwrap_or_default();
        let stimuli = if chosen.is_none() && run.stimuli.len() == 1 { &[] } else { run.stimuli };
        let now = Instant::now();
        let left = self.timeout.map(|it| (it + PAST_TIMEOUT).saturating_duration_since(now));
        let end = now + left.map_or(MOST_TIME, |it| it.clamp(LEAST_TIME, MOST_TIME));
        let profile = profile(
            self.problem,
            stimuli,
            run.waits,
            range.clone(),
            &|| Instant::now() > end,
            |_| (),
        );
        let is_finished =
            chosen.is_some() && (Instant::now() <= end || profile.total.cycles == sum);
        Costs {
            profile,
            is_whole_run: range.len() == run.cycles.len(),
            covers: is_finished.then_some(range),
        }
    }

    /// The same without the outputs, for which the rest of the run would have to be replayed.
    pub(super) fn profile(self, run: Run, span: usize) -> Profile {
        let end = run.profiled(span).map_or(0, |it| it.0.end);
        let costs = self.costs(Run { stimuli: &run.stimuli[..end], ..run }, span);
        // A part of a profile would pass for the whole.
        if costs.covers.is_some() { costs.profile } else { Profile::default() }
    }

    pub(super) fn add_costs(self, page: &mut Page, costs: &Costs, is_full: bool) {
        let (Some(part), profile) = (costs.part(), &costs.profile) else { return };
        let whole = profile.total.cycles.0;
        let cost = |cycles: Cycles| [Cell::count(cycles.0), Cell::share(cycles.0, whole)];
        if is_full {
            let mut frames = Vec::new();
            self.add_frames(&profile.calls, None, &mut frames);
            page.add(format!("Cycles by call{part}"), Content::Flame(Flame::new(&frames)));
        }
        let functions = functions_of(profile);
        let on_screen = if functions.len() > 1 { ON_SCREEN } else { 0 };
        let rows = functions.into_iter().map(|(address, function)| {
            let rest = [
                Cell::count(function.with_callees.0),
                Cell::count(function.calls),
                Cell::text(self.function(address)),
            ];
            cost(function.own).into_iter().chain(rest).collect()
        });
        let headings = ["Cycles", "Share", "With callees", "Calls", &format!("Function{part}")];
        page.add("Functions", Content::Table(Table::new(&headings, rows, on_screen)));
        let mut sources = listing::Sources::new(&self.problem.image);
        let lines = costliest_first(profile.lines(&self.problem.image), |cost| cost.cycles).map(
            |(line, spent)| {
                let text = format!("{}  {}", short_line(&line), sources.text(&line).trim());
                cost(spent.cycles).into_iter().chain([Cell::text(text.trim_end())]).collect()
            },
        );
        let lines = lines.take(if is_full { usize::MAX } else { ON_SCREEN });
        page.add(
            "Source lines",
            Content::Table(Table::new(
                &["Cycles", "Share", &format!("Line{part}")],
                lines,
                ON_SCREEN,
            )),
        );
        let stalls = costliest_first(profile.total.stalls.iter().copied(), |cycles| *cycles);
        let rows = stalls
            .map(|(cause, cycles)| cost(cycles).into_iter().chain([Cell::text(cause)]).collect());
        page.add(
            "Stalls",
            Content::Table(Table::new(&["Cycles", "Share", "Stalled on"], rows, ON_SCREEN)),
        );
        if is_full {
            page.add(
                format!("Source and disassembly{part}"),
                Content::Listing(self.listings(profile, &mut sources)),
            );
        }
    }

    /// The top of each table of [`Subject::add_costs`].
    pub(super) fn cost_summaries(self, costs: &Costs) -> Vec<Summary> {
        let (Some(part), profile) = (costs.part(), &costs.profile) else { return Vec::new() };
        let item = |name: String, cycles: Cycles| {
            format!("{name} {cycles} ({})", Cell::share(cycles.0, profile.total.cycles.0).text)
        };
        let functions = functions_of(profile).into_iter().take(ON_SCREEN);
        let functions = functions.map(|(at, function)| item(self.function(at), function.own));
        let lines = costliest_first(profile.lines(&self.problem.image), |cost| cost.cycles);
        let lines = lines.take(ON_SCREEN).map(|(line, cost)| item(short_line(&line), cost.cycles));
        let stalls = costliest_first(profile.total.stalls.iter().copied(), |cycles| *cycles);
        let stalls = stalls.map(|(cause, cycles)| item(cause.to_string(), cycles));
        let scope = (!part.is_empty()).then(|| format!("{} cycles{part}", profile.total.cycles));
        let summaries = [
            Summary::new("Costs of", 1, scope),
            Summary::new("Functions", 2, functions),
            Summary::new("Lines", 2, lines),
            Summary::new("Stalls", 1, stalls),
        ];
        summaries.into_iter().flatten().collect()
    }

    /// The most expensive first.
    pub(super) fn functions_json(self, profile: &Profile) -> Value {
        let item = |(at, it): (Address, Function)| json!({ "function": self.function(at), "cycles": it.own, "with_callees_cycles": it.with_callees, "calls": it.calls });
        functions_of(profile)
            .into_iter()
            .filter(|_| !profile.instructions.is_empty())
            .map(item)
            .collect()
    }

    /// Folded stacks, as speedscope and flamegraph.pl read them: a line for each chain of calls.
    pub(super) fn folded(self, profile: &Profile) -> Option<File> {
        let (mut text, mut waiting) = (String::new(), vec![(String::new(), &profile.calls)]);
        while let Some((callers, call)) = waiting.pop() {
            let chain = callers + &printable(&self.function(call.function)).replace(';', ":");
            text += &format!("{chain} {}\n", call.own);
            waiting.extend(call.children.iter().rev().map(|child| (format!("{chain};"), child)));
        }
        (!profile.instructions.is_empty()).then(|| File::new("profile.folded", text))
    }

    fn add_frames(self, call: &Call, parent: Option<usize>, frames: &mut Vec<Frame>) {
        let index = frames.len();
        frames.push(Frame { name: self.function(call.function), parent, own: call.own.0 });
        call.children.iter().for_each(|child| self.add_frames(child, Some(index), frames));
    }
}

pub(super) fn costliest_first<K, V>(
    entries: impl IntoIterator<Item = (K, V)>,
    cycles: impl Fn(&V) -> Cycles,
) -> impl Iterator<Item = (K, V)> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(_, value)| Reverse(cycles(value)));
    entries.into_iter()
}

/// A recursive call's cycles are in its outermost call's `with_callees` already.
fn add_functions(
    call: &Call,
    callers: &mut Vec<Address>,
    functions: &mut BTreeMap<Address, Function>,
) {
    let function = functions.entry(call.function).or_default();
    function.calls += call.calls;
    function.own += call.own;
    if !callers.contains(&call.function) {
        function.with_callees += call.total();
    }
    callers.push(call.function);
    call.children.iter().for_each(|child| add_functions(child, callers, functions));
    callers.pop();
}
