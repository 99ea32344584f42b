//! `estimate`: how long each function will take to analyse, from reading its code and timing one set-up.
//!
//! A run sets up and then searches, and whichever takes longer is taken to be its time. The logarithm
//! of each is normal around a linear function of a few counts. `tools/fit-estimate` writes the weights
//! to `model.json`. The counts cover what a function is known to call, so one that works through
//! pointers is underestimated.

mod count;
mod factors;
mod set_up;
mod taint;

pub use factors::{Factor, Factors};
pub use set_up::SetUp;

use crate::flow::{Code, Program};
use crate::image::{Address, Image};
use crate::isa::Features;
use crate::target::Target;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::time::Instant;

/// The ends of the interval and the median, as shares of the runs.
const QUANTILES: [f64; 3] = [0.05, 0.5, 0.95];

#[derive(Deserialize)]
pub struct Model {
    /// How many runs it was fitted on, and how long each was allowed.
    pub runs: usize,
    pub limit_seconds: f64,
    /// What [`pace`] gave on the machine of those runs.
    pub pace_seconds: f64,
    set_up: Phase,
    search: Phase,
}

/// The distribution of the logarithm of one phase's time.
#[derive(Deserialize)]
struct Phase {
    intercept: f64,
    sigma: f64,
    /// For the logarithm of one more than a count.
    weights: BTreeMap<Factor, f64>,
    /// For its not being zero.
    steps: BTreeMap<Factor, f64>,
}

pub struct Estimate {
    pub address: Address,
    pub factors: Factors,
    /// The median, and the ends of the 90% interval.
    pub seconds: f64,
    pub low: f64,
    pub high: f64,
    /// The factors that add most to its search, the weightiest first. None if setting up takes longer.
    pub causes: Vec<Factor>,
}

impl Phase {
    fn term(&self, factor: Factor, count: f64) -> f64 {
        let of = |table: &BTreeMap<Factor, f64>| table.get(&factor).copied().unwrap_or_default();
        of(&self.weights) * count.ln_1p() + of(&self.steps) * count.min(1.0)
    }

    fn mean(&self, factors: &Factors) -> f64 {
        factors.all().fold(self.intercept, |sum, (factor, count)| sum + self.term(factor, count))
    }
}

impl Model {
    pub fn fitted() -> Self {
        serde_json::from_str(include_str!("model.json"))
            .expect("every test of `estimate` reads the model")
    }

    /// For every function, the slowest first, on a machine that takes `slowness` times as long.
    pub fn estimates(
        &self,
        program: &Program,
        image: &Image,
        target: &Target,
        set_up: &SetUp,
        slowness: f64,
    ) -> Vec<Estimate> {
        let counted = count::of_all(program, image, target, set_up).into_iter();
        let mut estimates: Vec<_> =
            counted.map(|(address, factors)| self.estimate(address, factors, slowness)).collect();
        estimates.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        estimates
    }

    fn estimate(&self, address: Address, factors: Factors, slowness: f64) -> Estimate {
        // The set-up was timed on this machine.
        let phases = [(&self.set_up, 1.0), (&self.search, slowness)]
            .map(|(phase, slowness)| (phase.mean(&factors) + slowness.ln(), phase.sigma));
        let [low, seconds, high] = QUANTILES.map(|share| quantile(phases, share).exp());
        let term = |&factor: &Factor| self.search.term(factor, factors.get(factor));
        let mut causes: Vec<Factor> = factors.all().map(|(factor, _)| factor).collect();
        causes.retain(|factor| term(factor) > 0.0 && phases[1].0 > phases[0].0);
        causes.sort_by(|a, b| term(b).total_cmp(&term(a)));
        Estimate { address, factors, seconds, low, high, causes }
    }
}

/// What the greater of two normal variables stays under in `share` of all cases. Each is given by
/// its mean and deviation.
fn quantile(phases: [(f64, f64); 2], share: f64) -> f64 {
    const HALVINGS: usize = 32;
    let below =
        |x: f64| phases.iter().map(|(mean, sigma)| normal((x - mean) / sigma)).product::<f64>();
    let (mut low, mut high) = (-50.0, 200.0);
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(low, high);
        *if below(middle) < share { &mut low } else { &mut high } = middle;
    }
    high
}

/// The standard normal distribution, by a logistic curve that is within 0.0002 of it.
fn normal(z: f64) -> f64 {
    1.0 / (1.0 + (-1.5976 * z - 0.070566 * z.powi(3)).exp())
}

/// The functions that can be found without running anything.
pub fn functions(image: &Image, target: &Target) -> Program {
    let mut code = Code::new(image, Features::of(target));
    Program::discover(&mut code, &[], &[])
}

/// The seconds that this machine takes to fill a hash table, which is much of what a search does.
/// The quickest of several short tries is little changed by other programs.
pub fn pace() -> f64 {
    const TRIES: usize = 9;
    const KEYS: usize = 20_000;
    let time = |_| {
        let (began, mut random) = (Instant::now(), fastrand::Rng::with_seed(0));
        let mut table = FxHashMap::<u16, u64>::default();
        (0..KEYS).for_each(|_| *table.entry(random.u16(..)).or_default() += 1);
        std::hint::black_box(table);
        began.elapsed().as_secs_f64()
    };
    (0..TRIES).map(time).fold(f64::INFINITY, f64::min)
}
