//! `stress`: the worst sequence of iterations.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::error::CommandError;
use super::flags::Question;
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Exit, gate, parsers};
use crate::analysis::{self, Objective};
use crate::environment::Time;
use crate::report::{Sequence, WorstCaseReport};

pub(super) const MOST_ITERATIONS: i64 = 1_000_000;

#[derive(Args)]
pub(super) struct Arguments {
    /// An environment file
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// The length of the sequence
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_ITERATIONS))]
    iterations: u32,
    /// What to maximise: the sum, the dearest iteration, or the dearest K in a row
    #[arg(long, value_name = "total|peak|window:K", value_parser = parsers::objective, default_value = "total")]
    objective: Objective,
    /// Exit 0 if the objective is proved to stay within this, 1 if it does not, and otherwise 3
    #[arg(long, value_name = "CYCLES|TIME")]
    deadline: Option<Time>,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let (question, objective, iterations) =
            (&self.question, self.objective, self.iterations as usize);
        if let Objective::Window(window) = objective
            && window.get() > iterations
        {
            return Err(CommandError::LongWindow { window: window.get(), iterations }.into());
        }
        let session = Session::start(&question.effort, &question.output, Some(DEFAULT_TIMEOUT))?;
        let mut posed = question.pose(self.env.as_deref(), true, &session)?;
        let deadline =
            gate::deadline(&posed, self.deadline, objective == Objective::Peak, &session.budget)?;
        let found =
            analysis::stress(&mut posed.scenario, iterations, objective, &[], &session.budget);
        let judgement = deadline.map(|deadline| deadline.judge(&posed.scenario, &found.worst));
        let (judgement, sequence) = (judgement.as_ref(), Some(Sequence { iterations, objective }));
        session.deliver(&WorstCaseReport {
            subject: posed.subject(),
            found: &found,
            sequence,
            judgement,
        })?;
        Ok(gate::exit(&found.worst, judgement))
    }
}
