//! `wcet`: the worst case of one iteration.

use std::path::PathBuf;

use clap::Args;

use super::flags::Question;
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Exit, gate};
use crate::analysis;
use crate::environment::Time;
use crate::report::WorstCaseReport;

#[derive(Args)]
pub(super) struct Arguments {
    /// An environment file: inputs, waits, loop bounds, stubs
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// Exit 0 if this is proved to be met, 1 if an input breaks it, and otherwise 3
    #[arg(long, value_name = "CYCLES|TIME")]
    deadline: Option<Time>,
    /// Find the best case too
    #[arg(long)]
    best: bool,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let question = &self.question;
        let session = Session::start(&question.effort, &question.output, Some(DEFAULT_TIMEOUT))?;
        let mut posed = question.pose(self.env.as_deref(), false, &session)?;
        let deadline = gate::deadline(&posed, self.deadline, true, &session.budget)?;
        let found = analysis::wcet(&mut posed.scenario, self.best, &session.budget);
        let judgement = deadline.map(|deadline| deadline.judge(&posed.scenario, &found.worst));
        let judgement = judgement.as_ref();
        session.deliver(&WorstCaseReport {
            subject: posed.subject(),
            found: &found,
            sequence: None,
            judgement,
        })?;
        Ok(gate::exit(&found.worst, judgement))
    }
}
