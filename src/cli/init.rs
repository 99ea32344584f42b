//! `init`: the likely entries of a firmware, or a draft environment for one.

use std::path::PathBuf;
use std::sync::OnceLock;

use clap::Args;
use serde_yaml::Mapping;

use super::check::measure;
use super::flags::{ChipFlags, EffortFlags, IterationFlags, Loaded, OutputFlags, Question};
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Exit, terminal};
use crate::analysis::audit::{Slots, Wants};
use crate::analysis::check::Checked;
use crate::analysis::init::{Candidates, Kind, candidates, findings};
use crate::bound::Budget;
use crate::environment::Environment;
use crate::problem::Options;
use crate::report::{CandidatesReport, DraftReport, draft_gates};

const MOST_GATES: usize = 10;

#[derive(Args)]
pub(super) struct Arguments {
    /// An ELF, Intel HEX, S-record, DFU, UF2 or raw binary file
    firmware: PathBuf,
    /// Print a draft environment file for this symbol, address or file.c:line
    entry: Option<String>,
    /// Print a draft thumbscrew.yaml for `check`, with today's bounds as its limits
    #[arg(long, conflicts_with_all = ["entry", "json", "out", "no_boot", "after_boot", "base", "family", "wait_states", "inputs", "state", "until"])]
    gate: bool,
    #[command(flatten)]
    iteration: IterationFlags,
    #[command(flatten)]
    chip: ChipFlags,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let Self { firmware, entry, gate, iteration, chip, effort, output } = self;
        if let Some(entry) = entry {
            return draft(&Question { firmware, entry, iteration, chip, effort, output });
        }
        let session = Session::start(&effort, &output, Some(DEFAULT_TIMEOUT))?;
        let loaded @ Loaded { image, target, inferred } = &chip.load(&firmware)?;
        let options = Options {
            no_boot: iteration.no_boot,
            stubs: iteration.stubs,
            interrupted: session.budget.interrupted.clone(),
            deadline: session.budget.share(0.5).deadline,
            ..Options::default()
        };
        let candidates = &candidates(image, target, &options)?;
        if gate {
            let mut head = Mapping::from_iter([
                ("firmware".into(), firmware.to_string_lossy().into()),
                ("target".into(), target.name.as_str().into()),
            ]);
            head.extend(chip.keys());
            head.extend(
                (!options.stubs.is_empty()).then(|| ("stubs".into(), options.stubs.clone().into())),
            );
            let entries = measure_likeliest(
                loaded,
                candidates,
                &Options { clock: chip.clock, ..options },
                &session.budget,
            );
            session.hide_progress();
            terminal::print(draft_gates(&head, &entries))?;
            return Ok(if entries.iter().any(|it| it.0.figures.bound_cycles.is_some()) {
                Exit::Answered
            } else {
                Exit::Undecided
            });
        }
        session.deliver(&CandidatesReport { image, target, candidates, remarks: inferred })?;
        Ok(Exit::Answered)
    }
}

fn draft(question: &Question) -> miette::Result<Exit> {
    let session = Session::start(&question.effort, &question.output, Some(DEFAULT_TIMEOUT))?;
    let prepared = question.prepare(None, false, &session)?;
    let findings = &findings(&prepared.problem, &session.budget);
    let report = DraftReport { subject: prepared.subject(), findings };
    if question.output.json || question.output.out.is_some() {
        session.deliver(&report)?;
    } else {
        // The file alone, so that it can be redirected.
        session.hide_progress();
        terminal::print(report.text())?;
    }
    Ok(Exit::Answered)
}

/// A first bound of each entry that is seen to run, under its conditional environment if it needs one.
fn measure_likeliest(
    loaded: &Loaded,
    candidates: &Candidates,
    options: &Options,
    budget: &Budget,
) -> Vec<(Checked, Option<String>)> {
    let has_active = candidates.found.iter().any(|it| it.is_active && it.kind != Kind::Loop);
    let picked =
        candidates.found.iter().filter(|it| !has_active || it.is_active && it.kind != Kind::Loop);
    let picked: Vec<_> = picked.take(MOST_GATES).collect();
    let estimates: Vec<_> =
        picked.iter().map(|it| it.instructions as f64 / 1000.0).enumerate().collect();
    let results: Vec<_> = picked.iter().map(|_| OnceLock::new()).collect();
    Slots::new(&estimates, budget).run(|(): &mut (), index, slot| {
        let entry = loaded.image.location(picked[index].address);
        let until = (picked[index].kind == Kind::Loop).then(|| entry.clone());
        let options = Options { entry, until: until.clone(), ..options.clone() };
        let first = measure(loaded, options.clone(), (None, true), slot).ok().map(|it| it.0);
        let declared = first.as_ref().and_then(|it| it.conditional.clone()).and_then(|text| {
            let environment = Environment::parse("conditional.yaml", text.as_bytes()).ok()?;
            let (again, _) =
                measure(loaded, Options { environment, ..options }, (None, true), slot).ok()?;
            Some(Checked { conditional: Some(text), ..again })
                .filter(|it| it.figures.bound_cycles.is_some())
        });
        let unbounded = first.map(|it| Checked { conditional: None, ..it });
        results[index].get_or_init(|| declared.or(unbounded).map(|it| (it, until)));
        Wants::Nothing
    });
    results.into_iter().filter_map(|it| it.into_inner()?).collect()
}
