//! Where there is no bound: a few plain facts under which there is one, as an environment file.
//!
//! Each round searches under the facts so far, and each gap that it meets [suggests](suggest) another. They are
//! guesses, so the bound that follows enters no status and no verdict. Whoever copies them has declared them.

mod fact;
mod kernel;
mod observed;
mod suggest;

pub use fact::{Fact, yaml};

use crate::bound::{Bound, Budget, Heuristics, Reason, Until};
use crate::environment::{Environment, Origin};
use crate::problem::{Options, Problem, Startup};
use crate::replay::build_problem_after;
use crate::search::{Outcome, Status};
use observed::Observed;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use suggest::Round;

/// The share of the time that a search leaves for this once it meets a gap.
pub const CONDITIONAL_SHARE: f64 = 0.5;
/// The share of what is left for a round.
const ROUND_SHARE: f64 = 0.7;
/// A coarse round that takes long is better cut short for another fact, once it has had this much.
const COARSE_ROUND: (f64, Duration) = (0.25, Duration::from_secs(1));
/// Once there is a bound: the share for doing with fewer facts, and then for lowering it.
const LATER_SHARE: f64 = 0.6;
const MOST_ROUNDS: usize = 24;
/// With time for fewer rounds than this, the facts that are surest to help come first.
const LATE_ROUNDS: f64 = 6.0;
/// With time for fewer than this, every large callee is given a cost.
const LAST_ROUNDS: f64 = 2.5;
/// A round gets so many times as long as one before it is known to have needed.
const LONGER: u32 = 2;

#[derive(Clone, Debug)]
pub struct Conditional {
    pub bound: Bound,
    pub facts: Vec<Fact>,
    /// The user's own environment with the facts added, as YAML.
    pub environment: String,
}

/// How much precision a round gives up.
#[derive(Clone, Copy)]
enum Grain {
    Fine,
    /// It is modular from the start, and hardly asks the solver. Some of its gaps need no fact.
    Coarse,
}

impl Grain {
    fn share_of(self, budget: &Budget, needed: Duration) -> Budget {
        let (share, (fraction, least)) = (budget.share(ROUND_SHARE), COARSE_ROUND);
        match (self, budget.remaining()) {
            (Self::Coarse, Some(left)) => {
                let usual = left.mul_f64(fraction).max(least).min(left.mul_f64(ROUND_SHARE));
                budget.at_most(usual.max(needed * LONGER))
            }
            _ => share,
        }
    }

    fn heuristics(self, usual: Heuristics) -> Heuristics {
        let fine = Heuristics {
            out_of_bounds_work: 0,
            most_wild_stores: 0,
            first_fuzzing: usual.first_fuzzing.div_ceil(8),
            ..usual
        };
        match self {
            Self::Fine => fine,
            Self::Coarse => Heuristics {
                modular_after: 0,
                allowance: usual.allowance.div_ceil(10),
                first_summary: usual.first_summary.div_ceil(8).max(2),
                gap_work: usual.gap_work / 8,
                cache_variants: 1,
                ..fine
            },
        }
    }
}

/// `found` is what `search` gave for `problem`, which was built from `options`. `facts` are those of an
/// earlier try, if there was one, and are left as far as this one got.
pub fn conditional(
    (problem, options): (&Problem, &Options),
    (found, facts): (&Outcome, &mut Vec<Fact>),
    budget: &Budget,
    search: impl Fn(&Problem, &Budget) -> Outcome,
) -> Option<Conditional> {
    found.bound.is_none().then_some(())?;
    let (observed, mut first) = (&Observed::new(problem, found), Vec::new());
    let is_late = affords_fewer(budget, LATE_ROUNDS, problem.facts_time());
    Round { problem, outcome: found, observed, is_late, is_last: false, earlier: &[] }
        .add_facts(&mut first)
        .then_some(())?;
    let startup = &problem.startup;
    Rounds { startup, options, observed: Some(observed), search }.run(first, facts, budget)
}

/// The same with no search before, for code that is known to need isolating.
pub fn isolated(
    (startup, options): (&Startup, &Options),
    facts: &mut Vec<Fact>,
    budget: &Budget,
    search: impl Fn(&Problem, &Budget) -> Outcome,
) -> Option<Conditional> {
    let first = Vec::from_iter((!options.environment.isolated).then_some(Fact::Isolated));
    Rounds { startup, options, observed: None, search }.run(first, facts, budget)
}

fn affords_fewer(budget: &Budget, rounds: f64, each: Duration) -> bool {
    budget.remaining().is_some_and(|left| left < each.mul_f64(rounds))
}

struct Rounds<'a, Search> {
    startup: &'a Startup,
    options: &'a Options,
    /// Of the question as it was asked. Otherwise each round has its own.
    observed: Option<&'a Observed<'a>>,
    search: Search,
}

/// A conditional bound, and the problem that it is a bound of.
struct Found {
    conditional: Conditional,
    problem: Problem,
    is_exact: bool,
    /// It counts a loop that only its counter's type limits.
    is_rough: bool,
}

impl<Search: Fn(&Problem, &Budget) -> Outcome> Rounds<'_, Search> {
    /// Comes to any bound first, then to one under fewer facts, and then lowers that.
    fn run(&self, first: Vec<Fact>, facts: &mut Vec<Fact>, budget: &Budget) -> Option<Conditional> {
        let budget = &Budget { until: Until::Gap, reserve: None, ..budget.quietly() };
        if facts.is_empty() {
            facts.clone_from(&first);
        }
        let coarse = self.until_bounded(facts, Grain::Coarse, budget);
        if coarse.is_some() && budget.content_from.is_some() {
            return coarse.map(|it| it.conditional);
        }
        let count = |found: &Found| found.conditional.facts.len();
        let may_be_fewer = coarse.as_ref().is_none_or(|it| count(it) > first.len());
        let share = budget.share(if coarse.is_some() { LATER_SHARE } else { 1.0 });
        let fine =
            may_be_fewer.then(|| self.until_bounded(&mut first.clone(), Grain::Fine, &share));
        let Found { mut conditional, problem, is_exact, .. } =
            fine.flatten().into_iter().chain(coarse).min_by_key(|it| (it.is_rough, count(it)))?;
        if !is_exact && !budget.is_spent() {
            let heuristics = Grain::Fine.heuristics(budget.heuristics);
            let later =
                (self.search)(&problem, &Budget { heuristics, ..budget.share(LATER_SHARE) });
            let lower = later.bound.filter(|it| it.cycles() < conditional.bound.cycles());
            conditional.bound = lower.unwrap_or(conditional.bound);
        }
        Some(conditional)
    }

    /// Searches under `facts`, and adds to them until there is a bound.
    fn until_bounded(&self, facts: &mut Vec<Fact>, grain: Grain, budget: &Budget) -> Option<Found> {
        let options = &Options { deadline: budget.deadline, ..self.options.clone() };
        let (of_kernel, mut found) = (kernel::kernel_facts(self.startup, options), None);
        let (heuristics, mut needed) = (grain.heuristics(budget.heuristics), Duration::ZERO);
        let mut earlier = Vec::new();
        for _ in (0..MOST_ROUNDS).take_while(|_| !budget.is_spent()) {
            let began = Instant::now();
            if facts.contains(&Fact::Isolated) || options.environment.isolated {
                let missing = of_kernel.iter().filter(|it| !facts.contains(it));
                facts.extend(missing.cloned().collect::<Vec<_>>());
            }
            let Some((problem, environment)) = under(facts, self.startup, options) else { break };
            let (overtime, share) = (budget.deadline, grain.share_of(budget, needed));
            let share = Budget { heuristics, overtime, ..share }.for_first_bound();
            let outcome = &(self.search)(&problem, &share);
            let unfinished = outcome.unfinished();
            let is_unfinished = unfinished.is_some();
            let is_cut_short = is_unfinished && share.is_spent();
            if is_unfinished && matches!(grain, Grain::Fine) {
                break;
            }
            let (own, before) = (Observed::new(&problem, outcome), facts.clone());
            let (observed, took) = (self.observed.unwrap_or(&own), began.elapsed());
            let [is_late, is_last] =
                [LATE_ROUNDS, LAST_ROUNDS].map(|it| affords_fewer(budget, it, took));
            let has_more =
                Round { problem: &problem, outcome, observed, is_late, is_last, earlier: &earlier }
                    .add_facts(facts);
            let place =
                |it: &Reason| if let Reason::Gap { at, .. } = *it { Some(at) } else { None };
            earlier.extend(BTreeSet::from_iter(outcome.reasons.iter().filter_map(place)));
            // A callee that was under way, and now has a cost, may have taken most of that time.
            let is_lighter = unfinished.is_some_and(|it| it.len() > 1)
                && facts.iter().skip(before.len()).any(|it| matches!(it, Fact::Cost { .. }));
            needed = needed.max(if is_lighter { Duration::ZERO } else { took });
            if let Some(bound) = outcome.bound.clone() {
                let conditional = Conditional { bound, facts: before, environment };
                found = Some(Found {
                    conditional,
                    problem,
                    is_exact: outcome.status() == Status::Exact,
                    is_rough: has_more,
                });
            }
            if !has_more && !is_cut_short {
                break;
            }
        }
        found
    }
}

/// The problem with these facts declared, and the text of its environment.
fn under(facts: &[Fact], startup: &Startup, options: &Options) -> Option<(Problem, String)> {
    let text = yaml(&options.environment, facts)?;
    let mut environment = Environment::parse("conditional.yaml", text.as_bytes()).ok()?;
    for input in &options.environment.inputs {
        if let Origin::Flag(flag) = &input.origin {
            environment.add_input_flag(flag).ok()?;
        }
    }
    let options = Options { environment, ..options.clone() };
    Some((build_problem_after(startup, &options).ok()?, text))
}
