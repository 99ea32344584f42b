//! `check`: holds a firmware to the gates of a `thumbscrew.yaml`.
//!
//! Entries run side by side, each to a first bound. Only one whose gates that leaves undecided goes on.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;

use super::error::CommandError;
use super::flags::{EffortFlags, GateOutput, Loaded, Prepared};
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Exit, given, output, parsers};
use crate::analysis::Verdict;
use crate::analysis::audit::{Slot, Slots, Wants};
use crate::analysis::check::{Baseline, Checked, EntrySpec, Figures, GateFile, stack_of};
use crate::api::{self, Loader, Refusal};
use crate::bound::Budget;
use crate::environment::{Environment, Keyed, Origin, Time};
use crate::image::LoadOptions;
use crate::problem::{Options, ProblemError};
use crate::report::{
    self, CheckReport, File, ScheduleReport, WorstCaseReport, checked, checked_task,
};
use crate::target::yaml::{KeyPath, suggestion};

/// The share of an entry's time for its stack.
const STACK_SHARE: f64 = 0.3;

#[derive(Args)]
pub(super) struct Arguments {
    /// The image, its entries and their gates; `init FIRMWARE --gate` drafts one
    #[arg(default_value = "thumbscrew.yaml")]
    file: PathBuf,
    /// Write the file that `baseline` names, and compare with none
    #[arg(long)]
    record: bool,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    output: GateOutput,
}

struct Checker<'a> {
    file: &'a GateFile,
    loaded: &'a Loaded,
    /// What all the entries share, the facts among it.
    options: Options,
    baseline: Vec<Figures>,
    is_recording: bool,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let (file, output) = (&GateFile::load(&self.file)?, self.output.flags());
        let kept = file.baseline.as_ref().map(|it| file.path(it));
        given::also(
            file.files().into_iter().chain(kept.clone().filter(|_| !self.record)).collect(),
        );
        let session = Session::start(&self.effort, &output, Some(DEFAULT_TIMEOUT))?;
        let baseline = match (&kept, self.record) {
            (Some(path), false) => read_baseline(path)?,
            (Some(path), true) => given::spare([path.clone()].into_iter()).map(|()| Vec::new())?,
            (None, true) => {
                return Err(file
                    .error(
                        &[],
                        "there is no `baseline` to record",
                        "add `baseline: thumbscrew-baseline.json`",
                    )
                    .into());
            }
            (None, false) => Vec::new(),
        };
        let loaded = &load(file)?;
        let clock = file.clock.as_deref().map(parsers::hertz).transpose();
        let clock = clock.map_err(|fix| file.error(&["clock"], "that is no frequency", fix))?;
        let options = Options { stubs: file.stubs.clone(), clock, ..Options::default() };
        self.effort
            .open_cache(&session.budget, (&file.firmware.to_string_lossy(), &loaded.target.name));
        let checker = Checker { file, loaded, options, baseline, is_recording: self.record };
        let mut entries = checker.entries(&session.budget.share(if file.tasks.is_empty() {
            1.0
        } else {
            0.5
        }))?;
        entries.extend(checker.tasks(&session.budget)?);
        let report = CheckReport {
            file: file.name(),
            image: &loaded.image,
            target: &loaded.target.name,
            entries: &entries,
        };
        if let Some(path) = kept.filter(|_| self.record && !session.budget.is_interrupted()) {
            output::write_files(
                Path::new(""),
                &[File::new(path.to_string_lossy(), report::json(&report))],
            )?;
        }
        session.deliver_as(&report, self.output.format)?;
        Ok(report.verdict().into())
    }
}

fn read_baseline(path: &Path) -> Result<Vec<Figures>, CommandError> {
    let wrong = |cause: String| CommandError::NotABaseline { path: path.to_owned(), cause };
    let bytes = std::fs::read(path).map_err(|cause| wrong(cause.to_string()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text)
        .map(|it: Baseline| it.entries)
        .map_err(|cause| wrong(cause.to_string()))
}

fn load(file: &GateFile) -> Result<Loaded, Refusal> {
    let as_file = |name: &String| Some(file.path(Path::new(name))).filter(|it| it.is_file());
    let loader = Loader {
        image: LoadOptions {
            symbols: file.symbols.as_ref().map(|it| file.path(it)),
            ..LoadOptions::default()
        },
        target: file
            .target
            .as_ref()
            .map(|name| as_file(name).map_or(name.clone(), |it| it.to_string_lossy().into_owned())),
        svd: file.svd.as_ref().map(|it| file.path(it)),
        wait_states: None,
    };
    loader.load(&file.path(&file.firmware))
}

/// One entry's figures. With `wants_stack` that is bounded too. Also gives the core's clock.
pub(super) fn measure(
    loaded: &Loaded,
    options: Options,
    (deadline, wants_stack): (Option<Time>, bool),
    slot: Slot,
) -> Result<(Checked, Option<u64>), Refusal> {
    let name = options.entry.clone();
    let mut prepared = Prepared::new(loaded.clone(), options, slot.whole)?;
    let stack = wants_stack
        .then(|| stack_of(&prepared.problem, &slot.for_searching().share(STACK_SHARE)))
        .flatten();
    let (found, judgement) = &prepared.wcet(deadline, &slot.for_searching())?;
    let mut entry = checked(
        &name,
        &WorstCaseReport {
            subject: prepared.subject(),
            found,
            sequence: None,
            judgement: judgement.as_ref(),
        },
    );
    entry.figures.stack_bytes = stack;
    entry.may_improve |= wants_stack && stack.is_none();
    Ok((entry, prepared.problem.clock_hz))
}

impl Checker<'_> {
    fn old(&self, name: &str, is_task: bool) -> Option<&Figures> {
        self.baseline.iter().find(|it| it.name == name && it.is_task == is_task)
    }

    fn entries(&self, budget: &Budget) -> miette::Result<Vec<Checked>> {
        let specs: Vec<_> = self.file.entries.iter().collect();
        let environments = specs
            .iter()
            .map(|(name, _)| self.file.environment(Some(name)))
            .collect::<Result<Vec<_>, _>>()?;
        let results: Vec<Mutex<Option<miette::Result<Checked>>>> =
            specs.iter().map(|_| Mutex::default()).collect();
        let estimates: Vec<_> = (0..specs.len()).map(|index| (index, 1.0)).collect();
        Slots::new(&estimates, budget).run(|(): &mut (), index, slot| {
            let mut kept = results[index].lock().unwrap_or_else(PoisonError::into_inner);
            let new = self.entry(specs[index], &environments[index], slot);
            let merit = |it: &Checked| {
                (
                    it.verdict() != Verdict::Undecided,
                    it.figures.bound_cycles.map(std::cmp::Reverse),
                    it.figures.worst_cycles,
                )
            };
            let goes_on = new.as_ref().is_ok_and(|it| {
                it.may_improve && (self.is_recording || it.verdict() == Verdict::Undecided)
            });
            let wants =
                Wants::new(goes_on, new.as_ref().is_ok_and(|it| it.figures.bound_cycles.is_some()));
            match (&*kept, &new) {
                (Some(Ok(old)), Ok(new)) if merit(new) < merit(old) => {}
                (Some(Ok(_)), Err(_)) => {}
                _ => *kept = Some(new),
            }
            wants
        });
        results
            .into_iter()
            .filter_map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner))
            .collect()
    }

    fn entry(
        &self,
        (name, spec): (&String, &EntrySpec),
        environment: &Environment,
        slot: Slot,
    ) -> miette::Result<Checked> {
        let options = Options {
            entry: name.clone(),
            until: spec.until.clone(),
            environment: environment.clone(),
            ..self.options.clone()
        };
        let wants_stack = self.is_recording
            || spec.stack.is_some()
            || self.old(name, false).is_some_and(|it| it.stack_bytes.is_some());
        let (entry, clock_hz) =
            match measure(self.loaded, options, (spec.deadline, wants_stack), slot) {
                Err(Refusal::Problem(
                    error @ (ProblemError::Name { .. } | ProblemError::NotCode { .. }),
                )) => {
                    return Err(self
                        .file
                        .error(
                            &["entries", name],
                            error,
                            "`thumbscrew init FIRMWARE` lists likely entries",
                        )
                        .into());
                }
                Err(late) if late.kind() == api::ErrorKind::Timeout => {
                    let figures = Figures { name: name.clone(), ..Figures::default() };
                    return Ok(Checked {
                        figures,
                        reasons: vec![
                            "the time ran out before its slot; raise --timeout".to_owned(),
                        ],
                        ..Checked::default()
                    });
                }
                measured => measured?,
            };
        self.gated(entry, ("entries", spec), clock_hz)
    }

    fn gated(
        &self,
        mut entry: Checked,
        (section, spec): (&str, &EntrySpec),
        clock_hz: Option<u64>,
    ) -> miette::Result<Checked> {
        let name = entry.figures.name.clone();
        if let Some(time) = spec.budget {
            let no_clock = || {
                self.file.error(
                    &[section, &name, "budget"],
                    "the core's clock is not known",
                    "give `clock`, or the budget in cycles",
                )
            };
            entry.hold_to_budget(time.floor(clock_hz).ok_or_else(no_clock)?);
        }
        spec.stack.inspect(|&it| entry.hold_to_stack(it));
        let tolerance = spec.tolerance.or(self.file.tolerance).map_or(0.0, |it| it.0);
        self.old(&name, entry.figures.is_task)
            .inspect(|old| entry.hold_to_baseline(old, tolerance));
        Ok(entry)
    }

    fn tasks(&self, budget: &Budget) -> miette::Result<Vec<Checked>> {
        if self.file.tasks.is_empty() {
            return Ok(Vec::new());
        }
        let mut environment = self.file.environment(None)?;
        environment.deadlines.extend(self.file.tasks.iter().filter_map(|(name, spec)| {
            Some(Keyed {
                name: name.clone(),
                value: spec.deadline?,
                origin: Origin::File(KeyPath::of(&["tasks", name, "deadline"])),
            })
        }));
        let schedule =
            &api::schedule(self.loaded, Options { environment, ..self.options.clone() }, budget)?;
        let (report, startup) =
            (ScheduleReport { schedule, remarks: &[] }, &schedule.firmware.startup);
        let one = |(name, spec): (&String, &EntrySpec)| {
            let own = startup.system.task(&startup.image, name).map_or(name, |it| &it.name);
            let names = || schedule.contexts.iter().map(|it| it.entry.name.as_str());
            let unknown = || {
                self.file.error(
                    &["tasks", name],
                    "there is no such task or handler",
                    suggestion(name, names()),
                )
            };
            let index = names().position(|it| it.eq_ignore_ascii_case(own)).ok_or_else(unknown)?;
            let mut entry = checked_task(name, &report, index);
            schedule.contexts[index]
                .stack_room
                .filter(|_| spec.stack.is_none())
                .inspect(|&it| entry.hold_to_stack(it));
            self.gated(entry, ("tasks", spec), schedule.clock_hz)
        };
        self.file.tasks.iter().map(one).collect()
    }
}
