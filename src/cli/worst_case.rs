//! What `wcet` and `stress` share: a search in each environment, the deadline, and the exit code.

use std::path::PathBuf;

use clap::Args;

use super::flags::{Prepared, Question};
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Exit, output};
use crate::analysis::{Verdict, WorstCase};
use crate::bound::Budget;
use crate::environment::Time;
use crate::report::{Comparison, Sequence, Subject, WorstCaseReport};

#[derive(Args)]
pub(super) struct WorstCaseFlags {
    /// An environment file. Give several to compare them
    #[arg(long, value_name = "FILE")]
    env: Vec<PathBuf>,
    /// Exit with 0 if the figure is proved to stay within this, 1 if an input exceeds it, or else 3
    #[arg(long, value_name = "CYCLES|TIME")]
    deadline: Option<Time>,
    #[command(flatten)]
    question: Question,
}

impl WorstCaseFlags {
    /// Every file is read before the first search, so that a mistake in the last is not found late.
    pub fn run(
        self,
        sequence: Option<Sequence>,
        search: impl Fn(&mut Prepared, &Budget) -> miette::Result<WorstCase>,
    ) -> miette::Result<Exit> {
        let question = &self.question;
        let session = Session::start(&question.effort, &question.output, Some(DEFAULT_TIMEOUT))?;
        output::spare(&question.output, "worst.csv")?;
        let mut prepared = question.prepare_each(&self.env, sequence.is_some(), &session)?;
        let mut results = Vec::new();
        for (left, prepared) in (1..=prepared.len()).rev().zip(&mut prepared) {
            let budget = session.budget.share(1.0 / left as f64);
            let deadline = prepared.deadline(self.deadline, sequence, &budget)?;
            let found = prepared.search(sequence, &budget, &search)?;
            let judgement =
                deadline.map(|deadline| deadline.judge(&prepared.problem, &found.worst));
            results.push((found, judgement));
        }
        let reports =
            prepared.iter().zip(&results).map(|(prepared, (found, judgement))| WorstCaseReport {
                subject: Subject { timeout: session.budget.deadline, ..prepared.subject() },
                found,
                sequence,
                judgement: judgement.as_ref(),
            });
        let reports: Vec<_> = reports.collect();
        let exit = exit(&reports);
        match reports.as_slice() {
            [only] => session.deliver(only)?,
            several => session.deliver(&Comparison(several))?,
        }
        Ok(exit)
    }
}

fn exit(reports: &[WorstCaseReport]) -> Exit {
    let judgements = reports.iter().filter_map(|report| report.judgement);
    let is_answered = reports.iter().all(|report| report.found.worst.witness.is_some());
    match Verdict::of_all(judgements.map(|judgement| judgement.verdict)) {
        Verdict::Broken => Exit::Broken,
        Verdict::Met if is_answered => Exit::Answered,
        _ => Exit::Undecided,
    }
}
