//! The `thumbscrew` command.

fn main() -> std::process::ExitCode {
    thumbscrew::run_command_line()
}
