//! What `wcet`, `reach --cover branches` and `audit` say of a firmware under default flags.

use crate::bound::{Budget, Heuristics};
use crate::problem::Options;
use crate::problem::Problem;
use crate::search::tests::until_bounded;
use fastrand::Rng;
use std::collections::BTreeSet;
use std::time::Duration;

use super::generate::{ENTRY, Generated};
use crate::analysis::audit::{self, Selection, stack};
use crate::analysis::reach::{Aim, Aims, Request, Strategy, reach};
use crate::analysis::wcet;
use crate::api::Prepared;
use crate::flow::Branch;
use crate::report::{Part, image_record};
use crate::timing::Cycles;

/// A search that can neither prove nor refute may go on for ever. Ending it only withholds claims.
const BACKSTOP: Duration = Duration::from_secs(20);

/// Heuristics that are drawn at random may be very slow.
const BRIEFLY: Duration = Duration::from_secs(1);

pub struct Claims {
    /// If the usual heuristics give a bound: the lower of that and of one under others.
    pub cycles: Option<Cycles>,
    pub dead: BTreeSet<Branch>,
    /// Of the main stack, with the handlers nested on it.
    pub stack_bytes: Option<u64>,
}

fn given_time() -> Option<Duration> {
    Some(Duration::from_secs_f64(std::env::var("THUMBSCREW_TEST_SECONDS").ok()?.parse().unwrap()))
}

fn budget() -> Budget {
    let until_bounded = || until_bounded().at_most(BACKSTOP);
    given_time().map_or_else(until_bounded, |time| Budget::default().at_most(time))
}

pub fn claims(firmware: &Generated, rng: &mut Rng) -> (Problem, Claims) {
    let options = Options { entry: ENTRY.into(), ..Options::default() };
    let mut problem = Prepared::new(firmware.loaded.clone(), options.clone(), &Budget::default())
        .unwrap()
        .problem;
    let bound = |budget: Budget| wcet(&problem, false, &budget).worst.bound_cycles();
    let other = bound(Budget { heuristics: Heuristics::drawn(rng), ..budget().at_most(BRIEFLY) });
    let cycles = bound(budget()).map(|usual| other.map_or(usual, |other| other.min(usual)));
    let request = Request {
        aims: Aims::Branches,
        strategy: Strategy::Constraints,
        iterations: 1,
        preemptions: 0,
        given: None,
    };
    let budget = Budget::default().at_most(given_time().unwrap_or(BACKSTOP));
    let dead = reach(&mut problem, &request, &budget).dead.into_iter();
    let dead =
        dead.filter_map(|aim| if let Aim::Branch(branch) = aim { Some(branch) } else { None });
    (problem, Claims { cycles, dead: dead.collect(), stack_bytes: whole_stack(firmware, &options) })
}

fn whole_stack(firmware: &Generated, asked: &Options) -> Option<u64> {
    let (image, target) = (firmware.loaded.image.clone(), firmware.loaded.target.clone());
    let selection = Selection::default();
    let booted = audit::Firmware::boot(
        image,
        target,
        &Options { facts: asked.facts.clone(), ..Options::default() },
        selection,
    )
    .unwrap();
    let (record, mut whole) = (image_record(&booted, String::new(), Vec::new()), Part::default());
    for entry in &booted.entries {
        let preparation = booted.prepare(entry, &[], &Budget::default()).ok()?;
        // The depth comes of the graph, whatever inputs are found.
        let mut budget = budget();
        budget.heuristics.methods.fuzz = false;
        let examined = booted.examine(entry, &preparation, &budget);
        whole.absorb(Part::examined(&record, entry, &preparation, &examined, None));
    }
    stack::need(&record, &whole.audit.entries_of(&record.image))?.bytes
}
