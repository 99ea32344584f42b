//! The audit of one image: boots it, deals out the entries that are not yet saved, and gathers them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::store::Store;
use super::worker::Which;
use super::workers::{Loss, Worker, WorkerPool};
use super::{Arguments, explained};
use crate::analysis::audit::{
    Entry, Firmware, ImageRecord, Preparation, Selection, Slot, Slots, Wants,
};
use crate::analysis::declared_deadline;
use crate::api::{self, Refusal};
use crate::bound::Budget;
use crate::cli::flags::Loaded;
use crate::problem::{Options, ProblemError, Startup, Stub};
use crate::report::{Part, image_record};
use crate::search::overruns::{Overrun, overruns};

/// The share of an image's time that its start-up may take.
const BOOT_SHARE: f64 = 0.3;
/// The share of what is left that runs of the whole system may take.
const OVERRUNS_SHARE: f64 = 0.1;
const CRASHED: &str = "the analysis of this entry crashed; please report this as a bug";
const NO_TIME: &str = "the time ran out before its slot; raise --timeout";

/// What came of one slot of one entry.
#[derive(Serialize, Deserialize)]
pub struct Done {
    part: Part,
    end: End,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum End {
    Searched,
    Failed,
    /// The flags or the environment do not fit it.
    BadInput,
}

impl Done {
    fn wants(&self) -> Wants {
        let each = self.part.audit.entries.iter().map(|it| {
            Wants::new(it.timed_out, it.bound_cycles.is_some() || it.conditional.is_some())
        });
        each.min().unwrap_or(Wants::Nothing)
    }

    /// A later slot's result replaces an earlier one's unless this is less.
    fn merit(&self) -> impl Ord + use<> {
        let entry = self.part.audit.entries.first();
        let figures = entry.map(|one| {
            (
                one.bound_cycles.is_some(),
                one.conditional.is_some() || one.bound_cycles.is_some(),
                !one.timed_out,
                one.worst_cycles,
            )
        });
        (self.end == End::Searched, figures)
    }
}

pub struct Booted<'a> {
    arguments: &'a Arguments,
    index: usize,
    firmware: Firmware,
    record: ImageRecord,
}

impl<'a> Booted<'a> {
    /// Boots the image that has this `index` among the command's.
    pub fn new(
        arguments: &'a Arguments,
        index: usize,
        options: &Options,
        budget: &Budget,
    ) -> miette::Result<Self> {
        let options = Options { deadline: budget.share(BOOT_SHARE).deadline, ..options.clone() };
        Self::boot(arguments, index, &options)
    }

    /// The same in a worker, if the files still are what they were.
    pub fn again(
        arguments: &'a Arguments,
        image: &Which,
        options: &Options,
        budget: &Budget,
    ) -> Option<Self> {
        let options =
            Options { boot_fails: !image.has_booted, deadline: budget.deadline, ..options.clone() };
        let booted = Self::boot(arguments, image.index, &options).ok()?;
        (booted.record.fingerprint == image.fingerprint).then_some(booted)
    }

    fn boot(arguments: &'a Arguments, index: usize, options: &Options) -> miette::Result<Self> {
        let Arguments { firmware: paths, chip, scope, .. } = arguments;
        let Loaded { image, target, inferred } = chip.load(&paths[index])?;
        let selection =
            Selection { named: &scope.entries, every_function: scope.functions, only: &scope.only };
        let firmware = Firmware::boot(image, target, options, selection)?;
        let fingerprint = fingerprint(arguments, index, &firmware.startup);
        let record = image_record(&firmware, fingerprint, inferred);
        Ok(Self { arguments, index, firmware, record })
    }

    /// Audits the entries for which `is_mine` holds. `limits` are the whole command's.
    pub fn audit_all(
        self,
        is_mine: impl Fn(usize) -> bool,
        budget: &Budget,
        limits: &Budget,
    ) -> miette::Result<Part> {
        let Self { arguments, firmware, record, .. } = &self;
        let store = Store::new(arguments.output.out.as_deref(), record, arguments.effort.timeout);
        let (mut whole, mut undone) = (Part::default(), Vec::new());
        for (index, entry) in firmware.entries.iter().enumerate().filter(|one| is_mine(one.0)) {
            match store.finished(entry) {
                Some(part) => whole.absorb(part),
                None => undone.push((index, firmware.estimates[index])),
            }
        }
        let overruns = self.overruns(&is_mine, &budget.share(OVERRUNS_SHARE));
        let slots = Slots::new(&undone, budget);
        let workers = self.workers(limits, slots.jobs());
        let results: Vec<Mutex<Option<Done>>> =
            firmware.entries.iter().map(|_| Mutex::default()).collect();
        slots.run(|post: &mut Option<Worker>, entry, slot| {
            let done = self.take_turn(workers.as_ref(), post, entry, slot);
            let wants = done.wants();
            let mut earlier = results[entry].lock().unwrap_or_else(PoisonError::into_inner);
            if earlier.as_ref().is_none_or(|earlier| done.merit() >= earlier.merit()) {
                if done.end == End::Searched && !budget.is_interrupted() {
                    store.save(&firmware.entries[entry], &done.part);
                }
                *earlier = Some(done);
            }
            wants
        });
        let mut misfits = Vec::new();
        for (entry, result) in results.into_iter().enumerate() {
            if let Some(done) = result.into_inner().unwrap_or_else(PoisonError::into_inner) {
                misfits.extend((done.end == End::BadInput).then_some(entry));
                whole.absorb(done.part);
            }
        }
        // What stops every entry but start-up, which takes no inputs, is the user's to fix.
        if let Some(&entry) = misfits.last().filter(|_| misfits.len() + 1 >= firmware.entries.len())
            && let (_, Some(error)) =
                self.audit(entry, Slot { whole: limits, time: None, is_first: false })
        {
            return Err(error);
        }
        for (entry, preparation, found) in overruns {
            whole.add_overrun(record, entry, &preparation.problem, found);
        }
        whole.audit.images.push(self.record);
        Ok(whole)
    }

    /// The stores that runs of the whole system take out of their objects, each with its handler.
    fn overruns(
        &self,
        is_mine: impl Fn(usize) -> bool,
        budget: &Budget,
    ) -> Vec<(&Entry, Preparation, Overrun)> {
        let Firmware { startup, options, entries, .. } = &self.firmware;
        let stubs = Stub::sites(&startup.image, options).unwrap_or_default();
        let posed = |found: Overrun| {
            let serves = |it: &Entry| {
                it.vectors.iter().any(|it| it.enabled && it.exception == found.exception.0)
            };
            let entry = &entries[entries.iter().position(serves).filter(|&it| is_mine(it))?];
            Some((entry, self.firmware.prepare(entry, &[], budget).ok()?, found))
        };
        overruns(startup, &stubs, budget).into_iter().filter_map(posed).collect()
    }

    /// `None` if a file is a stream, which only this process can read.
    fn workers<'l>(&self, limits: &'l Budget, jobs: usize) -> Option<WorkerPool<'l>> {
        let is_stream = |file: &Path| {
            file.starts_with("/dev/fd")
                || file == Path::new("/dev/stdin")
                || file.exists() && !file.is_file()
        };
        let (has_booted, fingerprint) = (self.record.booted, self.record.fingerprint.clone());
        let image = Which { index: self.index, has_booted, fingerprint };
        (!self.arguments.files(self.index).any(is_stream))
            .then(|| WorkerPool::new(image, limits, jobs))
    }

    fn take_turn(
        &self,
        workers: Option<&WorkerPool>,
        post: &mut Option<Worker>,
        entry: usize,
        slot: Slot,
    ) -> Done {
        let workers = workers.filter(|_| !slot.whole.is_spent());
        match workers.and_then(|workers| workers.audit(post, entry, slot)) {
            Some(Ok(done)) => done,
            Some(Err(loss)) => self.failed(entry, loss.to_string(), matches!(loss, Loss::Time)),
            None => self.audit(entry, slot).0,
        }
    }

    /// Audits an entry in this process. Whatever goes wrong becomes its reason, and a fault in the
    /// user's input is given back as well.
    pub fn audit(&self, entry: usize, slot: Slot) -> (Done, Option<miette::Report>) {
        if slot.whole.is_spent() {
            return (self.failed(entry, NO_TIME.to_owned(), true), None);
        }
        let error = match catch_unwind(AssertUnwindSafe(|| self.search(entry, slot))) {
            Ok(Ok(part)) => return (Done { part, end: End::Searched }, None),
            Ok(Err(error)) => error,
            Err(_) => return (self.failed(entry, CRASHED.to_owned(), false), None),
        };
        let is_late = matches!(error.downcast_ref(), Some(ProblemError::Boot(cause)) if cause.is_out_of_time());
        let done = self.failed(entry, explained(&error), is_late);
        let is_bad_input = matches!(error.downcast_ref(), Some(ProblemError::Environment(_)))
            || error.downcast_ref::<Refusal>().is_some();
        if is_bad_input { (Done { end: End::BadInput, ..done }, Some(error)) } else { (done, None) }
    }

    fn search(&self, entry: usize, slot: Slot) -> miette::Result<Part> {
        let (firmware, entry) = (&self.firmware, &self.firmware.entries[entry]);
        let preparation =
            firmware.prepare(entry, &self.arguments.scope.secrets, &slot.for_preparation())?;
        let budget = slot.for_searching();
        let deadline =
            |time| api::deadline(&preparation.problem, &preparation.options, time, &budget);
        let deadline = declared_deadline(&preparation.problem)?.map(deadline).transpose()?;
        let examined = firmware.examine(entry, &preparation, &budget);
        let judgement =
            deadline.map(|deadline| deadline.judge(&preparation.problem, &examined.found.outcome));
        Ok(Part::examined(&self.record, entry, &preparation, &examined, judgement.as_ref()))
    }

    fn failed(&self, entry: usize, why: String, timed_out: bool) -> Done {
        let entry = &self.firmware.entries[entry];
        let mut part = Part::failed(&self.record, entry, why, self.firmware.has_deadline(entry));
        part.audit.entries.iter_mut().for_each(|entry| entry.timed_out = timed_out);
        Done { part, end: End::Failed }
    }
}

/// Stands for all that an entry's result depends on, but the time that it is given.
fn fingerprint(arguments: &Arguments, image: usize, startup: &Startup) -> String {
    let Arguments { firmware, scope, chip, effort, .. } = arguments;
    let mut hasher = DefaultHasher::new();
    // The target as it came out, whatever files it extends.
    let flags =
        format!("{scope:?} {chip:?} {} {} {:?}", effort.seed, effort.memory, startup.target);
    (env!("CARGO_PKG_VERSION"), firmware[image].as_path(), flags, startup.has_run)
        .hash(&mut hasher);
    let files =
        arguments.files(image).chain(startup.image.files().skip(1)).filter(|file| file.is_file());
    files.for_each(|file| std::fs::read(file).ok().hash(&mut hasher));
    format!("{:012x}", hasher.finish() >> 16)
}
