//! `estimate`: how long each function will take to analyse.

use std::path::PathBuf;

use clap::Args;

use super::flags::{ChipFlags, EffortFlags, Loaded, OutputFlags};
use super::{Exit, output};
use crate::analysis::estimate::{self, Model};
use crate::report::EstimateReport;

#[derive(Args)]
pub(super) struct Arguments {
    /// An ELF, Intel HEX, S-record, DFU, UF2 or raw binary file
    firmware: PathBuf,
    #[command(flatten)]
    chip: ChipFlags,
    #[command(flatten)]
    _effort: EffortFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let Loaded { image, target, inferred } = self.chip.load(&self.firmware)?;
        let (model, pace_seconds) = (Model::fitted(), estimate::pace());
        let program = estimate::functions(&image, &target);
        let estimates =
            model.estimates(&program, &image, &target, pace_seconds / model.pace_seconds);
        let report = EstimateReport {
            image: &image,
            model: &model,
            estimates: &estimates,
            pace_seconds,
            remarks: &inferred,
        };
        output::deliver(&self.output, &report)?;
        Ok(Exit::Answered)
    }
}
