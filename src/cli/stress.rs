//! `stress`: the worst sequence of iterations.

use clap::{Args, value_parser};

use super::error::CommandError;
use super::worst_case::WorstCaseFlags;
use super::{Exit, parsers};
use crate::analysis::{Objective, stress};
use crate::report::Sequence;

pub(super) const MOST_ITERATIONS: i64 = 1_000_000;

#[derive(Args)]
pub(super) struct Arguments {
    /// The length of the sequence
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_ITERATIONS))]
    iterations: u32,
    /// What to maximise: the sum, the dearest iteration, or the dearest K in a row
    #[arg(long, value_name = "total|peak|window:K", value_parser = parsers::objective, default_value = "total")]
    objective: Objective,
    #[command(flatten)]
    flags: WorstCaseFlags,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let (objective, iterations) = (self.objective, self.iterations as usize);
        if let Objective::Window(window) = objective
            && window.get() > iterations
        {
            return Err(CommandError::LongWindow { window: window.get(), iterations }.into());
        }
        let sequence = Sequence { iterations, objective };
        self.flags.run(Some(sequence), |scenario, budget| {
            stress(scenario, iterations, objective, &[], budget)
        })
    }
}
