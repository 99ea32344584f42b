//! `estimate`: how long each function will take to analyse, from reading its code.
//!
//! The logarithm of the time is normal around a linear function of the logarithms of a few counts.
//! `tools/fit-estimate` writes the weights to `model.json`. The counts cover what a function is
//! known to call, so one that works through pointers is underestimated.

mod factors;

pub use factors::{Factor, Factors};

use crate::flow::{Code, Program};
use crate::image::{Address, Image};
use crate::isa::Features;
use crate::target::Target;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::time::Instant;

/// Nine tenths of a normal distribution lie within so many deviations of its mean.
const REACH: f64 = 1.645;

#[derive(Deserialize)]
pub struct Model {
    /// How many runs it was fitted on, and how long each was allowed.
    pub runs: usize,
    pub limit_seconds: f64,
    /// What [`pace`] gave on the machine of those runs.
    pub pace_seconds: f64,
    intercept: f64,
    sigma: f64,
    weights: BTreeMap<Factor, f64>,
}

pub struct Estimate {
    pub address: Address,
    pub factors: Factors,
    /// The median, and the ends of the 90% interval.
    pub seconds: f64,
    pub low: f64,
    pub high: f64,
    /// The factors that add most to it, the weightiest first.
    pub causes: Vec<Factor>,
}

impl Model {
    pub fn fitted() -> Self {
        serde_json::from_str(include_str!("model.json"))
            .expect("every test of `estimate` reads the model")
    }

    /// For every function, the slowest first, on a machine that takes `slowness` times as long.
    pub fn estimates(&self, program: &Program, slowness: f64) -> Vec<Estimate> {
        let estimate = |(address, factors): (Address, Factors)| {
            let terms = self
                .weights
                .iter()
                .map(|(&factor, weight)| (factor, weight * factors.get(factor).ln_1p()));
            let mut terms: Vec<_> = terms.collect();
            let seconds =
                slowness * terms.iter().fold(self.intercept, |sum, (_, term)| sum + term).exp();
            terms.retain(|&(_, term)| term > 0.0);
            terms.sort_by(|a, b| b.1.total_cmp(&a.1));
            let (spread, causes) =
                ((REACH * self.sigma).exp(), terms.iter().map(|term| term.0).collect());
            Estimate {
                address,
                factors,
                seconds,
                low: seconds / spread,
                high: seconds * spread,
                causes,
            }
        };
        let mut estimates: Vec<_> = factors::of_all(program).into_iter().map(estimate).collect();
        estimates.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        estimates
    }
}

/// The functions that can be found without running anything.
pub fn functions(image: &Image, target: &Target) -> Program {
    let mut code = Code::new(image, Features { core: target.core, fpu: target.fpu });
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
