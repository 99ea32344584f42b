//! `replay`: runs a benchmark file on the concrete machine.

use std::io::{self, BufWriter, Write as _};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;

use super::error::CommandError;
use super::flags::{Loaded, Question};
use super::session::Session;
use super::{Exit, parsers, terminal};
use crate::analysis::profile::{Traced, profile};
use crate::analysis::replay::Replay;
use crate::api;
use crate::board::{self, ServeError};
use crate::bound::Budget;
use crate::infer::core_clock;
use crate::problem::{Options, Startup, StateMode, Stub, code_at};
use crate::replay::{Arrivals, End, run_system};
use crate::report::{CourseReport, ReplayReport, Tracer};

/// A trace in JSON is held in memory, so a longer one is refused.
pub(super) const MOST_TRACED_AS_JSON: u64 = 200_000;
/// With no benchmark, the facts only serve to tell which variable counts ticks.
const PLAIN_RUN_FACTS: std::time::Duration = std::time::Duration::from_millis(100);

#[derive(Args)]
pub(super) struct Arguments {
    /// The environment file that names the benchmark's columns
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// Print so many bytes of memory after the last iteration
    #[arg(long, value_name = "LOCATION:BYTES", value_parser = parsers::shown)]
    show: Vec<(String, u32)>,
    /// List each instruction with its cycles and the cause of each stall
    #[arg(long)]
    trace: bool,
    /// Serve the replay to GDB on this port of 127.0.0.1, forwards and backwards
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "1234")]
    gdb: Option<u16>,
    /// Run the whole system with real preemption, on a file of arrivals from `schedule` or `audit`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["benchmark", "trace", "gdb", "show"])]
    arrivals: Option<PathBuf>,
    #[command(flatten)]
    question: Question,
    /// A CSV file with a row for each iteration [default: one iteration on the state as booted]
    #[arg(help_heading = None)]
    benchmark: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> miette::Result<Exit> {
        let question = &self.question;
        let session = Session::start(&question.effort, &question.output, None)?;
        if let Some(file) = &self.arrivals {
            return self.with_preemption(&Arrivals::read(file)?, session);
        }
        let listener = self.gdb.map(board::listen).transpose()?;
        let mut prepared =
            question.prepare_with(self.env.as_deref(), true, &session, |options| {
                options.state.get_or_insert(StateMode::Boot);
                options.facts_time = self.benchmark.is_none().then_some(PLAIN_RUN_FACTS);
            })?;
        let image = &prepared.problem.image;
        let show = self.show.iter().map(|(place, size)| Ok((image.locate_data(place)?, *size)));
        let show = show.collect::<miette::Result<Vec<_>>>()?;
        let replay = prepared.replay(self.benchmark.as_deref(), &show, &session.budget)?;
        let mut report = ReplayReport::new(prepared.subject(), &replay);
        report.shown = self.show.iter().map(|(place, _)| place.as_str()).collect();
        if let Some(listener) = listener {
            session.hide_progress();
            let address = listener.local_addr().map_err(ServeError::from)?;
            let _ = writeln!(io::stderr(), "Waiting for GDB: target remote {address}");
            let replayed = (&prepared.problem, &replay.stimuli[..], &replay.waits);
            board::serve(&listener, replayed, &|| session.budget.is_spent())?;
        }
        if self.trace {
            session.hide_progress();
            trace(&mut report, question.output.json, &session.budget)?;
        }
        session.deliver(&report)?;
        Ok(if replay.end == End::Completed { Exit::Answered } else { Exit::Undecided })
    }

    fn with_preemption(&self, arrivals: &Arrivals, session: Session) -> miette::Result<Exit> {
        let (question, budget) = (&self.question, &session.budget);
        let Loaded { image, target, .. } = question.chip.load(&question.firmware)?;
        let options = Options {
            finds_tasks: true,
            stubs: question.iteration.stubs.clone(),
            environment: api::environment(self.env.as_deref(), &[])?,
            interrupted: budget.interrupted.clone(),
            deadline: budget.deadline,
            ..Options::default()
        };
        let startup = &Startup::new(image, target, None, &options)?;
        if startup.system.task(&startup.image, &question.entry).is_none() {
            code_at(&startup.image, "the entry", &question.entry)?;
        }
        let clock_hz = question.chip.clock.or(core_clock(&startup.snapshot).0);
        let stubs = Stub::all(&startup.image, &options, clock_hz)?;
        let course = &run_system(startup, &stubs, arrivals, &|| budget.is_spent());
        session.deliver(&CourseReport { startup, course })?;
        Ok(if course.cycles >= arrivals.end.0 { Exit::Answered } else { Exit::Undecided })
    }
}

fn trace(report: &mut ReplayReport, as_json: bool, budget: &Budget) -> Result<(), CommandError> {
    let (subject, Replay { stimuli, waits, instructions, .. }) = (report.subject, report.replay);
    let is_closed = AtomicBool::new(false);
    let stop = || budget.is_spent() || is_closed.load(Ordering::Relaxed);
    let run = |each: &mut dyn FnMut(Traced)| {
        profile(subject.problem, stimuli, waits, 0..stimuli.len(), &stop, each)
    };
    if as_json {
        if *instructions > MOST_TRACED_AS_JSON {
            return Err(CommandError::LongTrace(*instructions));
        }
        let steps = report.trace.insert(Vec::new());
        run(&mut |step| steps.push(Tracer::json(&step)));
        return Ok(());
    }
    let (mut tracer, mut stream, mut result) =
        (Tracer::new(subject), BufWriter::new(io::stdout().lock()), Ok(()));
    run(&mut |step| {
        if result.is_ok() {
            result = stream.write_all(tracer.text(&step).as_bytes());
            is_closed.store(result.is_err(), Ordering::Relaxed);
        }
    });
    terminal::written(result.and_then(|()| writeln!(stream)).and_then(|()| stream.flush()))
}
