//! `stress`: the worst sequence of iterations.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::flags::Posed;
use super::worst_case::WorstCaseFlags;
use super::{Exit, parsers};
use crate::analysis::seeds::seed;
use crate::analysis::{Objective, stress};
use crate::api;
use crate::scenario::{Scenario, Stimulus};
use crate::search::Budget;

pub(super) const MOST_ITERATIONS: i64 = api::MOST_ITERATIONS as i64;

#[derive(Args)]
pub(super) struct Arguments {
    /// The length of the sequence
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_ITERATIONS))]
    iterations: u32,
    /// What to maximise: the sum, the dearest iteration, or the dearest K in a row
    #[arg(long, value_name = "total|peak|window:K", value_parser = parsers::objective, default_value = "total")]
    objective: Objective,
    /// A benchmark for the search to start from. A short one is repeated, and a long one cut
    #[arg(long, value_name = "FILE")]
    start_from: Vec<PathBuf>,
    #[command(flatten)]
    flags: WorstCaseFlags,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let (objective, iterations) = (self.objective, self.iterations as usize);
        let sequence = api::sequence(iterations, objective)?;
        self.flags.run(Some(sequence), |posed, budget| {
            let seeds = seeds(posed, &self.start_from, iterations, budget)?;
            Ok(stress(&mut posed.scenario, iterations, objective, &seeds, budget))
        })
    }
}

/// A file that the environment forbids is left out, with a remark.
fn seeds(
    Posed { scenario, options, remarks }: &mut Posed,
    files: &[PathBuf],
    iterations: usize,
    budget: &Budget,
) -> miette::Result<Vec<Vec<Stimulus>>> {
    let mut seeds = Vec::new();
    if files.is_empty() {
        return Ok(seeds);
    }
    let mut twin = Scenario::new(scenario.image.clone(), scenario.target.clone(), options)?;
    for file in files {
        match seed(scenario, &mut twin, file, iterations, budget)? {
            Ok(stimuli) => seeds.push(stimuli),
            Err(violation) => remarks.push(format!("{} is not used: {violation}", file.display())),
        }
    }
    Ok(seeds)
}
