//! `targets`: the built-in chips and cores.

use clap::Args;

use super::flags::OutputFlags;
use super::{Exit, output};
use crate::report::TargetsReport;
use crate::target::Target;

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let targets =
            Target::builtin_names().into_iter().map(Target::load).collect::<Result<_, _>>()?;
        output::deliver(&self.output, &TargetsReport(targets))?;
        Ok(Exit::Answered)
    }
}
