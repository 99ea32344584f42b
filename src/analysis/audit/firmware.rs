//! One image, booted once, with its functions and its entries.

use super::entries::{self, Entry};
use super::{benign, calls};
use crate::analysis::conditional::Fact;
use crate::analysis::estimate::{Model, SetUp};
use crate::boot::BootError;
use crate::facts::Facts;
use crate::flow::Program;
use crate::image::{Address, Image};
use crate::problem::{Options, ProblemError, Startup, Stub, facts_of};
use crate::target::Target;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

/// The entries to add to those that the image shows.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub named: &'a [String],
    pub every_function: bool,
    /// If there are any, an entry is kept only if it has one of these in its name or is there.
    pub only: &'a [String],
}

pub struct Firmware {
    pub startup: Startup,
    /// Why start-up did not finish. Inputs then start from the image as it is loaded.
    pub failure: Option<BootError>,
    /// What the entries share.
    pub options: Options,
    /// Unless nothing can be proved from them.
    pub facts: Option<Arc<Facts>>,
    /// The variables that count time.
    pub(super) clocks: Vec<Address>,
    pub(super) stacks: Mutex<calls::Known>,
    /// How far the search for each entry's conditional bound has got, by its name.
    pub(super) learnt: Mutex<BTreeMap<String, Vec<Fact>>>,
    pub entries: Vec<Entry>,
    /// The seconds that each entry's search is expected to take, on the machine that the model was fitted on.
    pub estimates: Vec<f64>,
}

impl Firmware {
    pub fn boot(
        image: Arc<Image>,
        target: Arc<Target>,
        options: &Options,
        selection: Selection,
    ) -> Result<Self, ProblemError> {
        let mut options = Options { finds_tasks: true, ..options.clone() };
        let booted = Startup::new(image.clone(), target.clone(), None, &options);
        let (startup, failure) = match booted.and_then(Startup::finished) {
            Err(ProblemError::Boot(failure)) => {
                options.boot_fails = true;
                (Startup::new(image, target, None, &options)?, Some(failure))
            }
            booted => (booted?, None),
        };
        let stubs = Stub::sites(&startup.image, &options)?;
        let (facts, incomplete) = facts_of(&startup, &stubs, &options);
        let mut entries = entries::of(&startup, &facts.interrupts());
        // Without the facts, any handler may come to be enabled, at any priority.
        let vectors = entries.iter_mut().flat_map(|entry| &mut entry.vectors);
        vectors
            .filter(|_| incomplete.is_some())
            .for_each(|vector| (vector.enabled, vector.priority_varies) = (true, true));
        let named = named_entries(&startup, &options, selection)?;
        let starts =
            entries.iter().filter(|entry| entry.until.is_none()).map(|entry| entry.address);
        let program = startup.call_graph_with(starts.chain(named.iter().copied()));
        let all =
            program.functions().map(|function| function.start).filter(|_| selection.every_function);
        let mut listed = BTreeSet::from_iter(entries.iter().map(|entry| entry.address));
        let new = named.into_iter().map(|it| (it, false)).chain(all.map(|it| (it, true)));
        entries.extend(new.filter(|it| listed.insert(it.0)).map(|(address, is_one_of_all)| {
            Entry { is_one_of_all, ..Entry::function(&startup.image, address) }
        }));
        let picks = |text: &String, entry: &Entry| {
            entry.name.to_lowercase().contains(&text.to_lowercase())
                || startup.image.locate(text).ok() == Some(entry.address)
        };
        if let Some(text) =
            selection.only.iter().find(|text| !entries.iter().any(|it| picks(text, it)))
        {
            return Err(ProblemError::NoSuchEntry(text.clone()));
        }
        entries.retain(|entry| {
            selection.only.is_empty() || selection.only.iter().any(|it| picks(it, entry))
        });
        let estimates = Model::fitted()
            .estimates(program, &startup.image, &startup.target, &SetUp::default(), 1.0)
            .into_iter();
        let seconds: BTreeMap<Address, f64> =
            estimates.map(|one| (one.address, one.seconds)).collect();
        let of_entry = |entry: &Entry| {
            // To the model a dead end is hard, but here it is all that there is to find.
            if entry.is_meant_to_halt() {
                return 0.0;
            }
            seconds.range(..=entry.address).next_back().map_or(1.0, |(_, &seconds)| seconds)
        };
        let estimates = entries.iter().map(of_entry).collect();
        let clocks = benign::clocks(&startup);
        let facts = Some(facts).filter(|_| incomplete.is_none());
        Ok(Self {
            startup,
            failure,
            options,
            facts,
            clocks,
            stacks: Mutex::default(),
            learnt: Mutex::default(),
            entries,
            estimates,
        })
    }

    pub fn program(&self) -> &Program {
        self.startup.call_graph()
    }

    /// That of the entry at the same place, or else a middling one.
    pub fn estimate(&self, entry: &Entry) -> f64 {
        self.entries
            .iter()
            .position(|it| it.address == entry.address)
            .map_or(1.0, |index| self.estimates[index])
    }

    pub fn has_deadline(&self, entry: &Entry) -> bool {
        let mut deadlines = self.options.environment.deadlines.iter();
        deadlines.any(|one| {
            one.name.eq_ignore_ascii_case(&entry.name)
                || self.startup.image.locate(&one.name).ok() == Some(entry.address)
        })
    }
}

/// Those of the flags, and those that have a deadline.
fn named_entries(
    Startup { image, system, .. }: &Startup,
    options: &Options,
    selection: Selection,
) -> Result<Vec<Address>, ProblemError> {
    let environment = &options.environment;
    let flagged = selection.named.iter().map(|name| {
        image.locate(name).map_err(|error| ProblemError::Name { what: "--entry", error })
    });
    let timed =
        environment.deadlines.iter().filter(|it| system.task(image, &it.name).is_none()).map(
            |deadline| {
                let fix = "name a function of this firmware, or its address";
                Ok(image
                    .locate(&deadline.name)
                    .map_err(|error| environment.error(&deadline.origin, error, fix))?)
            },
        );
    flagged.chain(timed).collect()
}
