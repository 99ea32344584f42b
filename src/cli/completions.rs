//! `completions`: a shell's completion script.

use clap::{Args, CommandFactory as _};
use clap_complete::Shell;

use super::{CommandLine, Exit, terminal};

#[derive(Args)]
pub(super) struct Arguments {
    shell: Shell,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "thumbscrew", &mut script);
        terminal::print(script)?;
        Ok(Exit::Answered)
    }
}
