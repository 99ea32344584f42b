//! The program itself as the oracle: whatever a generated firmware does in a run from reset, the
//! default results must cover.
//!
//! `THUMBSCREW_TEST_SEEDS=FIRST..END` gives a campaign its seeds. Each search ends at its first
//! bound, unless `THUMBSCREW_TEST_SECONDS` gives it that long to lower it. The source and image of
//! each firmware that is reported go to `target/oracle/SEED`.

mod claims;
mod features;
mod generate;
mod loops;
mod observe;
mod preempted;
mod real;
mod systems;
mod values;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::search::tests::programs::seeds;
use claims::Claims;
use generate::{Generated, Writer};
use observe::Observed;

/// What the runs did that the claims deny, each with its kind.
fn contradictions(claims: &Claims, seen: &Observed) -> Vec<(&'static str, String)> {
    let cycles = claims.cycles.filter(|&bound| bound < seen.cycles);
    let cycles = cycles
        .map(|bound| format!("a call takes {} cycles, and the bound is {bound}", seen.cycles));
    let branch = seen.branches.intersection(&claims.dead).next();
    let branch = branch.map(|branch| format!("{branch:?} is taken, and is said to be dead"));
    let stack = claims.stack_bytes.filter(|&bound| bound < seen.stack_bytes);
    let stack = stack.map(|bound| {
        format!("the stack takes {} bytes, and the bound is {bound}", seen.stack_bytes)
    });
    let all =
        [("cycles", cycles), ("reach", branch), ("stack", stack), ("facts", seen.denied.clone())];
    all.into_iter().filter_map(|(kind, text)| Some((kind, text?))).collect()
}

/// What a campaign has counted.
#[derive(Default)]
struct Totals {
    firmwares: usize,
    failed: usize,
    failures: BTreeMap<&'static str, usize>,
    /// Each bound, in percent of the longest call seen.
    bounds: Vec<u64>,
    stack_bounds: usize,
    dead_branches: usize,
}

impl Totals {
    fn check(&mut self, seed: u64, add: fn(&mut Writer)) {
        let firmware = Generated::with(seed, add);
        let both = || {
            let (problem, claims) = claims::claims(&firmware, &mut fastrand::Rng::with_seed(seed));
            (
                claims,
                observe::observe(
                    &firmware,
                    seed,
                    &mut values::Values::new(&problem, problem.known.any.clone()),
                ),
            )
        };
        let (mut found, mut missing) = (vec![("panic", "a panic".to_owned())], Vec::new());
        if let Ok((claims, seen)) = catch_unwind(AssertUnwindSafe(both)) {
            self.bounds.extend(claims.cycles.map(|bound| 100 * bound.0 / seen.cycles.0));
            self.stack_bounds += usize::from(claims.stack_bytes.is_some());
            self.dead_branches += claims.dead.len();
            missing.extend(claims.cycles.is_none().then_some("no bound"));
            missing.extend(claims.stack_bytes.is_none().then_some("no stack bound"));
            found = contradictions(&claims, &seen);
        }
        self.firmwares += 1;
        self.failed += usize::from(!found.is_empty());
        found.iter().for_each(|(kind, _)| *self.failures.entry(kind).or_default() += 1);
        let remarks: Vec<&str> = found.iter().map(|(_, text)| &text[..]).chain(missing).collect();
        if !remarks.is_empty() {
            let question = firmware.keep(&Path::new("target/oracle").join(seed.to_string()));
            println!("seed {seed} ({}): thumbscrew wcet {question}", firmware.features.join(", "));
            remarks.iter().for_each(|remark| println!("    {remark}"));
        }
    }
}

#[test]
fn default_results_cover_every_run_from_reset() {
    campaign(seeds(21), |_| {});
}

#[test]
fn so_do_those_on_the_later_cores() {
    campaign(seeds(5).map(|seed| generate::LATER_SEEDS + seed), |_| {});
}

#[test]
fn so_do_those_of_loops_with_no_counter() {
    campaign(seeds(10), loops::add_one);
}

/// Their stacks were too small, or their indices were kept to the wrong arrays.
#[test]
fn so_do_those_that_have_shown_faults() {
    campaign([5516, 7210, 7613, 8843, 13507, 13594, 14222].into_iter(), |_| {});
}

fn campaign(seeds: impl Iterator<Item = u64>, add: fn(&mut Writer)) {
    let mut totals = Totals::default();
    seeds.for_each(|seed| totals.check(seed, add));
    let Totals { firmwares, failed, failures, mut bounds, stack_bounds, dead_branches } = totals;
    bounds.sort_unstable();
    println!(
        "{firmwares} firmwares: {failed} contradict a result {failures:?}; {} have a bound, in the \
         median {}% of the longest call seen; {stack_bounds} have a stack bound; \
         {dead_branches} ways of branches are proved dead",
        bounds.len(),
        bounds.get(bounds.len() / 2).unwrap_or(&0)
    );
    assert_eq!(failed, 0, "results are contradicted");
    assert!(10 * bounds.len() >= 9 * firmwares, "too few have a bound");
    assert!(2 * stack_bounds >= firmwares, "too few have a stack bound");
}
