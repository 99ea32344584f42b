//! `audit`: every entry of one firmware or of many, with no other input.

mod store;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;

use super::error::CommandError;
use super::flags::{ChipFlags, EffortFlags, Loaded, OutputFlags};
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Exit, parsers, worst_case};
use crate::analysis::audit::{
    Audit, Entry, Firmware, ImageRecord, Selection, Shard, baseline, contained, schedule,
};
use crate::analysis::{Verdict, declared_deadline};
use crate::environment::Environment;
use crate::report::{AuditReport, Part, image_record};
use crate::scenario::{Options, ScenarioError, StateMode};
use crate::search::Budget;
use store::Store;

/// The rest of the time is for the last entries' replays and benchmarks.
const SEARCH_SHARE: f64 = 0.95;
const CRASHED: &str = "the analysis of this entry crashed; please report this as a bug";
const NO_TIME: &str = "the time ran out before its turn; raise --timeout";

#[derive(Args)]
pub(super) struct Arguments {
    /// ELF, Intel HEX, S-record, DFU, UF2 or raw binary files; with --merge, results or their folders
    #[arg(required = true)]
    firmware: Vec<PathBuf>,
    /// Join the results of shards, and audit nothing
    #[arg(long, conflicts_with = "shard")]
    merge: bool,
    /// Do only the Kth of N parts of the work
    #[arg(long, value_name = "K/N", value_parser = parsers::shard)]
    shard: Option<Shard>,
    /// An earlier result: exit 1 if cycles or stack have grown
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How far a figure may grow past the baseline's
    #[arg(long, value_name = "PERCENT", value_parser = parsers::percentage, default_value = "0%")]
    tolerance: f64,
    /// An environment file: deadlines, inputs, waits, loop bounds, stubs
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    chip: ChipFlags,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "The entries")]
struct Scope {
    /// Audit this function too
    #[arg(long = "entry", value_name = "LOCATION")]
    entries: Vec<String>,
    /// Audit every function that is found
    #[arg(long)]
    functions: bool,
    /// Find out whether time depends on this global, register, address or argument
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// Start each entry with the image loaded, without running the start-up code
    #[arg(long)]
    no_boot: bool,
    /// Which globals are free [default: live]
    #[arg(long, value_name = "MODE")]
    state: Option<StateMode>,
    /// Free or fix a global, field or register: NAME=LOW..HIGH, NAME=VALUE or NAME
    #[arg(long = "input", value_name = "NAME=LOW..HIGH")]
    inputs: Vec<String>,
    /// A function, or svc:N, that does nothing and costs nothing
    #[arg(long = "stub", value_name = "SYMBOL|svc:N")]
    stubs: Vec<String>,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let session = Session::start(&self.effort, &self.output, Some(DEFAULT_TIMEOUT))?;
        let baseline = self.baseline.as_deref().map(store::read_result).transpose()?;
        let mut part = if self.merge {
            store::merge(&self.firmware)?
        } else {
            self.audit_all(&session.budget.share(SEARCH_SHARE))?
        };
        part.audit.sort();
        let comparison =
            baseline.map(|baseline| baseline::compare(&baseline, &part.audit, self.tolerance));
        session.deliver(&AuditReport { part: &part, comparison: comparison.as_ref() })?;
        Ok(self.exit(&part.audit, comparison.map(|comparison| comparison.verdict)))
    }

    fn exit(&self, audit: &Audit, baseline: Option<Verdict>) -> Exit {
        let Audit { images, entries, .. } = audit;
        let deadlines = entries.iter().filter_map(|entry| Some(entry.deadline.as_ref()?.verdict));
        let is_whole = entries.len() == images.iter().map(|image| image.entries).sum::<usize>();
        let is_answered = self.shard.is_some()
            || is_whole && entries.iter().any(|entry| entry.worst_cycles.is_some());
        match Verdict::of_all(deadlines.chain(baseline)) {
            Verdict::Broken => Exit::Broken,
            _ if images.iter().any(|image| image.error.is_some()) => Exit::BadInput,
            Verdict::Met if is_answered => Exit::Answered,
            _ => Exit::Undecided,
        }
    }

    fn audit_all(&self, budget: &Budget) -> miette::Result<Part> {
        let mut environment =
            self.env.as_deref().map(Environment::load).transpose()?.unwrap_or_default();
        self.scope.inputs.iter().try_for_each(|flag| environment.add_input_flag(flag))?;
        let Scope { no_boot, state, ref stubs, .. } = self.scope;
        let options = Options {
            no_boot,
            state,
            stubs: stubs.clone(),
            environment,
            clock: self.chip.clock,
            interrupted: budget.interrupted.clone(),
            ..Options::default()
        };
        let (shard, count) = (self.shard.unwrap_or(Shard::WHOLE), self.firmware.len());
        let mine: Vec<usize> = (0..count).filter(|&image| shard.has_image(image, count)).collect();
        let mut whole = Part::default();
        for (done, &image) in mine.iter().enumerate() {
            let (path, budget) =
                (&self.firmware[image], budget.share(1.0 / (mine.len() - done) as f64));
            match self.audit_one(
                path,
                &options,
                &|entry| shard.has_entry(entry, image, count),
                &budget,
            ) {
                Ok(part) => whole.absorb(part),
                Err(error) if count == 1 => return Err(error),
                Err(error) => {
                    super::terminal::complain(error.as_ref());
                    let (image, error) =
                        (path.to_string_lossy().into_owned(), Some(explained(&error)));
                    whole.audit.images.push(ImageRecord { image, error, ..ImageRecord::default() });
                }
            }
        }
        let asked = || whole.audit.entries.iter().flat_map(|entry| &entry.secrets);
        match self.scope.secrets.iter().find(|&name| asked().all(|secret| secret.name != *name)) {
            Some(name) if self.shard.is_none() && !budget.is_spent() => {
                Err(CommandError::UnknownSecret(name.clone()).into())
            }
            _ => Ok(whole),
        }
    }

    fn audit_one(
        &self,
        path: &Path,
        options: &Options,
        is_mine: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> miette::Result<Part> {
        let Loaded { image, target, inferred } = self.chip.load(path)?;
        let selection =
            Selection { named: &self.scope.entries, every_function: self.scope.functions };
        let firmware = Firmware::boot(image, target, options, selection, budget)?;
        let image =
            image_record(&firmware, self.fingerprint(path, firmware.startup.has_run), inferred);
        let store = Store::new(self.output.out.as_deref(), &image, self.effort.timeout);
        let entries = firmware.entries.iter().enumerate().filter(|&(index, _)| is_mine(index));
        let parts: Vec<(usize, Option<Part>)> =
            entries.map(|(index, entry)| (index, store.finished(entry))).collect();
        let undone = parts.iter().enumerate().filter(|(_, (_, part))| part.is_none());
        let tasks: Vec<_> =
            undone.map(|(task, &(index, _))| (task, firmware.estimates[index])).collect();
        let results = Mutex::new((parts, Vec::new()));
        let shared = || results.lock().unwrap_or_else(PoisonError::into_inner);
        schedule(&tasks, budget, |task, share| {
            let entry = &firmware.entries[shared().0[task].0];
            let (part, error) = self.audit_entry(&firmware, &image, entry, share);
            let timed_out = part.audit.entries.iter().any(|entry| entry.timed_out);
            let mut results = shared();
            let earlier = &mut results.0[task].1;
            if earlier.as_ref().is_none_or(|earlier| is_no_worse(&part, earlier)) {
                if error.is_none() && !share.is_interrupted() {
                    store.save(entry, &part);
                }
                *earlier = Some(part);
            }
            results.1.extend(error);
            timed_out
        });
        let (parts, mut errors) = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut whole = Part::default();
        parts.into_iter().filter_map(|(_, part)| part).for_each(|part| whole.absorb(part));
        // A fault in the environment that stops every entry it applies to is the user's to mend.
        errors.retain(|error| {
            matches!(error.downcast_ref(), Some(ScenarioError::Environment(_)))
                || error.downcast_ref::<CommandError>().is_some()
        });
        if errors.len() + 1 >= firmware.entries.len()
            && let Some(error) = errors.pop()
        {
            return Err(error);
        }
        whole.audit.images.push(image);
        Ok(whole)
    }

    /// Whatever goes wrong becomes the entry's reason. An error is given back as well.
    fn audit_entry(
        &self,
        firmware: &Firmware,
        image: &ImageRecord,
        entry: &Entry,
        budget: &Budget,
    ) -> (Part, Option<miette::Report>) {
        let mut deadlines = firmware.options.environment.deadlines.iter();
        let has_deadline = deadlines.any(|deadline| {
            firmware.startup.image.locate(&deadline.name).ok() == Some(entry.address)
        });
        let search = || -> miette::Result<Part> {
            let mut posing = firmware.pose(entry, &self.scope.secrets, budget)?;
            let deadline =
                |time| worst_case::deadline(&posing.scenario, &posing.options, time, budget);
            let deadline = declared_deadline(&posing.scenario)?.map(deadline).transpose()?;
            let examined = firmware.examine(entry, &mut posing, budget);
            let judgement =
                deadline.map(|deadline| deadline.judge(&posing.scenario, &examined.found.outcome));
            Ok(Part::examined(image, entry, &posing, &examined, judgement.as_ref()))
        };
        let error = match (!budget.is_spent()).then(|| contained(search)) {
            Some(Some(Ok(part))) => return (part, None),
            Some(Some(Err(error))) => error,
            Some(None) => miette::Report::msg(CRASHED),
            None => miette::Report::msg(NO_TIME),
        };
        let mut part = Part::failed(image, entry, explained(&error), has_deadline);
        part.audit.entries.iter_mut().for_each(|entry| entry.timed_out = budget.is_spent());
        (part, Some(error))
    }

    /// Stands for all that an entry's result depends on, but the time that it is given.
    fn fingerprint(&self, firmware: &Path, has_booted: bool) -> String {
        let mut hasher = DefaultHasher::new();
        let flags =
            format!("{:?} {:?} {} {}", self.scope, self.chip, self.effort.seed, self.effort.memory);
        (env!("CARGO_PKG_VERSION"), firmware, flags, has_booted).hash(&mut hasher);
        let files = self.chip.files().chain(self.env.as_deref()).chain([firmware]);
        files
            .filter(|file| file.is_file())
            .for_each(|file| std::fs::read(file).ok().hash(&mut hasher));
        format!("{:012x}", hasher.finish() >> 16)
    }
}

/// Whether a second turn's result may replace the first's.
fn is_no_worse(later: &Part, earlier: &Part) -> bool {
    let merit = |part: &Part| {
        part.audit
            .entries
            .first()
            .map(|entry| (entry.bound_cycles.is_some(), !entry.timed_out, entry.worst_cycles))
    };
    merit(later) >= merit(earlier)
}

/// An error and its mend, on one line.
fn explained(error: &miette::Report) -> String {
    error.help().map_or_else(|| error.to_string(), |mend| format!("{error}; {mend}"))
}
