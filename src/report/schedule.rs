//! The report of `schedule`.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::caveats::share_of;
use super::caveats::verdict_word;
use super::page::{Cell, Content, Fact, Note, Table, Tone};
use super::subject::file_name;
use super::{CourseReport, File, Page, Report, Subject, words};
use crate::analysis::Verdict;
use crate::analysis::schedule::{Basis, Context, Judged, Obstacle, Role, Schedule};
use crate::replay::benchmark;
use crate::timing::Cycles;

const ARRIVALS: &str = "arrivals.csv";
const MARK: &str = "* holds under conditional.yaml, which --out writes and --env declares";

pub struct ScheduleReport<'a> {
    pub schedule: &'a Schedule,
    pub remarks: &'a [String],
}

/// A proved figure, or else a conditional one with its mark.
fn figure(proved: Option<u64>, conditional: Option<u64>) -> Cell {
    match (proved, conditional) {
        (Some(number), _) => Cell { text: format!("{number} "), ..Cell::count(number) },
        (_, Some(number)) => Cell { text: format!("{number}*"), ..Cell::count(number) },
        _ => Cell { text: "- ".to_owned(), number: Some(-1.0) },
    }
}

fn in_cycles(proved: Option<Cycles>, conditional: Option<Cycles>) -> Cell {
    figure(proved.map(|it| it.0), conditional.map(|it| it.0))
}

fn kind(context: &Context) -> &'static str {
    match context.role {
        Role::Handler { .. } | Role::Preemption => "handler",
        Role::Task(_) => "task",
        Role::MainLoop => "main_loop",
    }
}

impl ScheduleReport<'_> {
    fn each(&self) -> impl Iterator<Item = (&Context, &Judged)> {
        self.schedule.contexts.iter().zip(&self.schedule.judged)
    }

    fn course(&self) -> CourseReport<'_> {
        CourseReport { startup: &self.schedule.firmware.startup, course: &self.schedule.course }
    }

    fn why_no_bound(&self, context: &Context) -> Note {
        let (measured, name) = (&context.measured, &context.entry.name);
        let task = context.task(&self.schedule.firmware);
        let reason = measured.declared.iter().find_map(|(problem, found)| {
            Some(Subject::of(problem).reason(found.outcome.reasons.first()?))
        });
        let why = match (&measured.error, reason) {
            _ if task
                .is_some_and(|it| it.activation.as_ref().is_some_and(|it| it.state.is_none())) =>
            {
                Note::with_fix(
                    "start-up did not bring it to its loop",
                    "--stub what it waits for while it sets up",
                )
            }
            (Some(error), _) => Note::new(error.to_string()),
            _ if measured.supposed.is_some() => {
                return Note::with_fix(
                    "some bounds are only conditional",
                    "read conditional.yaml, and give it with --env",
                );
            }
            (_, Some(reason)) => reason,
            _ => {
                return Note::with_fix(
                    "some have no bound",
                    "raise --timeout, or run `wcet` on one to see why",
                );
            }
        };
        Note { text: format!("{name} has no bound: {}", why.text), ..why }
    }

    pub(super) fn obstacle(&self, obstacle: Obstacle) -> Note {
        let Schedule { contexts, firmware, .. } = self.schedule;
        let name = |index: usize| &contexts[index].entry.name;
        let (text, fix) = match obstacle {
            Obstacle::NoBound(index) => return self.why_no_bound(&contexts[index]),
            Obstacle::Missed => (
                "a run with preemption misses the deadline".to_owned(),
                format!("`replay FIRMWARE ENTRY --arrivals {ARRIVALS}` repeats it"),
            ),
            Obstacle::Witness => (
                "the worst input takes longer than the deadline by itself".to_owned(),
                "`wcet` shows where the time goes".to_owned(),
            ),
            Obstacle::Late => (
                "the bound on the response is past the deadline, and no run was seen to miss it"
                    .to_owned(),
                "raise --timeout, or narrow the inputs".to_owned(),
            ),
            Obstacle::Overload => (
                "by the bounds, more work may come than there is time for".to_owned(),
                "narrow the inputs, or give a lower `dma_share` or `second_core_share`".to_owned(),
            ),
            Obstacle::Contradicted => (
                "a run took longer than the bound on the response, which is withdrawn".to_owned(),
                "check what the environment declares; if that holds, report this as a bug"
                    .to_owned(),
            ),
            Obstacle::Waits(index) => (
                format!("a wait in {} has no latency", name(index)),
                "give it under `waits` in the --env file".to_owned(),
            ),
            Obstacle::Hazard(index) => (
                format!("a path of {} does not complete", name(index)),
                "`wcet` lists it; excuse it under `waive`".to_owned(),
            ),
            Obstacle::Unrated(index) => {
                let Context { role, key, rate, .. } = &contexts[index];
                let what =
                    if rate.is_some() { "is only as start-up left it" } else { "is not known" };
                let section = match role {
                    Role::Handler { is_service: false, .. } => "interrupts",
                    Role::Task(_) => "tasks",
                    _ => "deadlines",
                };
                (
                    format!("the period of {} {what}", name(index)),
                    format!("put it as `{section}: {{{key}: TIME}}` in the --env file"),
                )
            }
            Obstacle::Masks(index) => (
                format!("how long {} masks interrupts is not known", name(index)),
                "put the longest such stretch as `masked: TIME` in the --env file".to_owned(),
            ),
            Obstacle::Blocked(at) => (
                format!("{} masks or disables the interrupt", firmware.startup.image.describe(at)),
                "put the longest such stretch as `masked: TIME` in the --env file".to_owned(),
            ),
            Obstacle::Suspends(index) => (
                format!("{} may block in the middle of its iteration", name(index)),
                "the conditional response leaves that time out".to_owned(),
            ),
            Obstacle::Priority(index) => (
                format!("the priority of {} is not known, or it changes one", name(index)),
                "give an image with symbols".to_owned(),
            ),
            Obstacle::Unlisted => (
                "other start-ups may have other handlers or tasks".to_owned(),
                "`isolated: true` in the --env file declares that they do not".to_owned(),
            ),
            Obstacle::Share(master) => share_of(master),
            Obstacle::Clock => (
                "a time is declared, and the program can slow its clock".to_owned(),
                "--clock declares that it does not".to_owned(),
            ),
        };
        Note::with_fix(text, fix)
    }

    fn reasons(&self) -> Vec<Note> {
        let mut held = IndexMap::<(String, Option<String>), Vec<String>>::new();
        for (context, judged) in
            self.each().filter(|(it, _)| it.deadline.is_some() || !it.is_background)
        {
            if let Some(Note { text, fix }) = judged.obstacle.map(|it| self.obstacle(it)) {
                held.entry((text, fix)).or_default().push(context.entry.name.clone());
            }
        }
        let note = |((text, fix), names): ((String, _), Vec<String>)| match &names[..] {
            [only] if text.starts_with(only.as_str()) => Note { text, fix },
            _ => Note { text: format!("{}: {text}", words::list(names, 3)), fix },
        };
        let idle = (!self.schedule.judges_anything()).then(|| {
            match self.schedule.firmware.startup.has_run {
                true => Note::with_fix(
                    "nothing has a deadline",
                    "give the main loop one under `deadlines` in the --env file",
                ),
                false => Note::with_fix(
                    "start-up did not finish, so the system is not known",
                    "`audit` says why",
                ),
            }
        });
        idle.into_iter().chain(held.into_iter().map(note)).collect()
    }

    fn stacks(&self) -> Vec<Note> {
        let over = |context: &Context| {
            let (size, bytes) =
                (context.stack_room?, context.stack().or(context.supposed_stack())?);
            (bytes > size).then(|| {
                Note::new(format!("{} may need {bytes} bytes, and has {size}", context.entry.name))
            })
        };
        self.schedule.contexts.iter().filter_map(over).collect()
    }

    fn row(context: &Context, judged: &Judged) -> Vec<Cell> {
        let (measured, rate) = (&context.measured, context.rate.as_ref());
        let is_judged = context.deadline.is_some() || !context.is_background;
        vec![
            Cell::text(context.entry.name.chars().take(28).collect::<String>()),
            Cell::text(kind(context).replace('_', " ")),
            Cell {
                text: context.priority.map_or("-".to_owned(), |it| it.to_string()),
                number: Some(context.priority.unwrap_or(0).into()),
            },
            in_cycles(
                rate.filter(|it| it.is_proved).map(|it| it.period()),
                rate.map(|it| it.period()),
            ),
            in_cycles(measured.worst(), None),
            in_cycles(measured.bound(Basis::Proved), measured.bound(Basis::Conditional)),
            in_cycles(judged.proved.time.ok(), judged.conditional.time.ok()),
            figure(context.stack().map(u64::from), context.supposed_stack().map(u64::from)),
            figure(context.stack_size.map(u64::from), None),
            Cell::text(if is_judged { verdict_word(judged.verdict).0 } else { "" }),
        ]
    }

    fn context_json(&self, (context, judged): (&Context, &Judged)) -> Value {
        let (measured, rate, Schedule { course, firmware, .. }) =
            (&context.measured, context.rate.as_ref(), self.schedule);
        let is_all_proved = measured.bound(Basis::Proved).is_some() && judged.proved.time.is_ok();
        let (found, stack) = (measured.figures(Basis::Conditional), context.supposed_stack());
        let conditional = (found.is_some() && !is_all_proved || stack.is_some()).then(|| {
            json!({
                "bound_cycles": measured.bound(Basis::Conditional),
                "excludes_waits": found.is_some_and(|it| it.outcome.excludes_waits()),
                "blocking_cycles": judged.conditional.blocking,
                "response_cycles": judged.conditional.time.ok(),
                "reasons": Vec::from_iter(judged.conditional.time.err().map(|it| self.obstacle(it).sentence())),
                "stack_bytes": stack.or(context.stack()),
                "environment": measured.supposed.as_ref().map(|it| &it.conditional.environment),
            })
        });
        let used: u64 = context.runs().into_iter().map(|who| self.course().cycles_of(who)).sum();
        json!({
            "name": context.entry.name,
            "kind": kind(context),
            "function": firmware.startup.image.describe(context.entry.address),
            "priority": context.priority,
            "period_cycles": rate.map(|it| it.period()),
            "period_source": rate.map(|it| &it.source),
            "period_is_proved": rate.is_some_and(|it| it.is_proved),
            "deadline_cycles": context.deadline,
            "worst_cycles": measured.worst(),
            "bound_cycles": measured.bound(Basis::Proved),
            "blocking_cycles": judged.proved.blocking,
            "response_cycles": judged.proved.time.ok(),
            "verdict": judged.verdict,
            "reasons": Vec::from_iter(judged.obstacle.map(|it| self.obstacle(it).sentence())),
            "stack_bytes": context.stack(),
            "stack_size": context.stack_size,
            "conditional": conditional,
            "seen": {
                "response_cycles": judged.seen.as_ref().map(|it| it.end - it.start),
                "stack_bytes": context.runs().iter().filter_map(|who| course.stacks.get(who)).max(),
                "activations": course.ends.iter().filter(|it| context.runs().contains(&it.0)).count(),
                "share": used as f64 / course.cycles.max(1) as f64,
            },
        })
    }

    fn forced(&self) -> impl Iterator<Item = String> {
        let tasks = self.schedule.firmware.startup.system.tasks.iter();
        let forced = tasks.filter(|it| {
            it.activation.as_ref().is_some_and(|it| it.is_forced && it.state.is_some())
        });
        let names = words::list(forced.map(|it| it.name.clone()), 5);
        (!names.is_empty()).then(|| format!("start-up ended before {names} came to the loop, so the waits before it were made to end")).into_iter()
    }

    fn scope(&self) -> Vec<String> {
        let firmware = &self.schedule.firmware;
        let failure = firmware.failure.iter().map(|it| format!("{}; {}", it.what(), it.fix()));
        failure.chain(firmware.startup.account()).chain(self.forced()).collect()
    }
}

impl Report for ScheduleReport<'_> {
    fn json(&self) -> Value {
        let Schedule { firmware, clock_hz, conditional, .. } = self.schedule;
        let startup = &firmware.startup;
        json!({
            "command": "schedule",
            "firmware": startup.image.path().to_string_lossy(),
            "target": startup.target.name,
            "validation": startup.target.timing.validation,
            "clock_hz": clock_hz,
            "environment": firmware.options.environment.file(),
            "kernel": startup.system.kernel.map(|it| &it.name),
            "verdict": self.schedule.verdict(),
            "contexts": self.each().map(|it| self.context_json(it)).collect::<Value>(),
            "conditional": conditional.as_ref().map(|it| json!({ "environment": it })),
            "scope": self.scope(),
            "remarks": self.remarks,
        })
    }

    fn page(&self, is_full: bool) -> Page {
        let Schedule { firmware, clock_hz, conditional, arrivals, .. } = self.schedule;
        let (startup, (word, tone)) = (&firmware.startup, verdict_word(self.schedule.verdict()));
        let with = |verdict| {
            self.each()
                .filter(|it| {
                    it.1.verdict == verdict && (it.0.deadline.is_some() || !it.0.is_background)
                })
                .count()
        };
        let counts = format!(
            "{} met, {} broken, {} undecided",
            with(Verdict::Met),
            with(Verdict::Broken),
            with(Verdict::Undecided)
        );
        let clock = clock_hz.map(|it| format!(" at {}", words::frequency(it))).unwrap_or_default();
        let mut page = Page {
            title: format!("Schedule of {}", file_name(&startup.image.path().to_string_lossy())),
            subtitle: format!(
                "{}{clock}, timing {}; times in cycles, stacks in bytes",
                startup.target.name, startup.target.timing.validation
            ),
            facts: vec![Fact::new("deadlines", word, counts, tone)],
            ..Page::default()
        };
        let tasks = words::count(
            self.each().filter(|it| matches!(it.0.role, Role::Task(_))).count() as u64,
            "task",
        );
        page.facts.extend(
            startup.system.kernel.map(|it| Fact::new("kernel", &it.name, tasks, Tone::Plain)),
        );
        let headings = [
            "Context",
            "Kind",
            "Prio",
            "Period ",
            "Worst ",
            "Bound ",
            "Response ",
            "Stack ",
            "Size ",
            "Verdict",
        ];
        page.add(
            "Contexts",
            Content::Table(Table::new(
                &headings,
                self.each().map(|(it, judged)| Self::row(it, judged)),
                usize::MAX,
            )),
        );
        page.add("Stacks that may overflow", Content::Notes(self.stacks()));
        page.add("Not met, because", Content::Notes(self.reasons()));
        if is_full {
            let misses = self.each().filter(|it| it.1.obstacle == Some(Obstacle::Missed));
            let missed: Vec<_> = misses
                .filter_map(|(it, judged)| {
                    Some((*it.runs().first()?, judged.seen.as_ref()?.start + it.deadline?.0))
                })
                .collect();
            self.course().add_to(&mut page, arrivals.end.0, &missed, 0);
        }
        page.add(
            "Note",
            Content::Notes(
                conditional
                    .iter()
                    .map(|_| Note::new(MARK))
                    .chain(self.remarks.iter().map(Note::new))
                    .collect(),
            ),
        );
        page.add("Scope", Content::Folded(self.scope().into_iter().map(Note::new).collect()));
        page
    }

    fn files(&self) -> Vec<File> {
        let Schedule { arrivals, conditional, .. } = self.schedule;
        let alone =
            self.each().filter(|it| it.1.obstacle == Some(Obstacle::Witness)).zip(1..).filter_map(
                |((context, _), number)| {
                    let (problem, found) = context.measured.declared.as_ref()?;
                    let table = benchmark::write(
                        problem,
                        found.outcome.witness.as_ref()?.stimuli(),
                        &found.outcome.observed_waits(),
                    );
                    Some(File::new(format!("worst-{number}.csv"), table.to_csv()))
                },
            );
        let conditional = conditional.iter().map(|it| File::new("conditional.yaml", it.clone()));
        alone.chain(conditional).chain([File::new(ARRIVALS, arrivals.table().to_csv())]).collect()
    }
}
