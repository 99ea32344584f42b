//! Standard output and standard error: colour where it is wanted, and no panic on a closed pipe.

use std::io::{self, IsTerminal, Write as _};

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};

use super::error::CommandError;
use crate::report::printable;

pub(super) fn wants_colour(stream: &impl IsTerminal) -> bool {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    stream.is_terminal() && !is_refused
}

/// A reader that has seen enough, as `head` does, is no error.
pub(super) fn written(result: io::Result<()>) -> Result<(), CommandError> {
    match result {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(CommandError::Output(cause)),
        _ => Ok(()),
    }
}

pub(super) fn print(bytes: impl AsRef<[u8]>) -> Result<(), CommandError> {
    let mut stream = io::stdout().lock();
    written(stream.write_all(bytes.as_ref()).and_then(|()| stream.flush()))
}

/// Lines are not wrapped, so that a path or a name can be searched for.
pub(super) fn complain(error: &dyn Diagnostic) {
    let mut theme = if io::stderr().is_terminal() {
        GraphicalTheme::unicode_nocolor()
    } else {
        GraphicalTheme::none()
    };
    theme.characters.error = "error:".to_owned();
    let handler =
        GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).without_cause_chain();
    let mut text = String::new();
    if handler.render_report(&mut text, error).is_err() {
        text = format!("error: {error}\n");
    }
    let lines = text.trim_end().lines().map(|line| printable(line.trim_end()) + "\n");
    let mut text: String = lines.collect::<String>().trim_start().to_owned();
    if wants_colour(&io::stderr()) {
        let red = clap::builder::styling::AnsiColor::Red.on_default().bold();
        text = text.replacen("error:", &format!("{red}error:{red:#}"), 1);
    }
    // There is nowhere left to report a failure to.
    let _ = io::stderr().write_all(text.as_bytes());
}
