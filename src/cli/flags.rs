//! The flags that commands share, and what they load.

use crate::bound::Budget;
use crate::report::Format;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueHint, value_parser};
use etcetera::BaseStrategy;

use super::parsers;
use super::session::Session;
use crate::api::{self, Effort, Loader};
pub(super) use crate::api::{Loaded, Prepared};
use crate::image::{Address, Family, LoadOptions};
use crate::problem::{Options, StateMode};

/// How to read a firmware, and what it runs on.
#[derive(Args, Debug)]
#[command(next_help_heading = "The chip")]
pub(super) struct ChipFlags {
    /// A chip (stm32f103), a bare core (cortex-m0) or a YAML file [default: inferred from the image]
    #[arg(long, value_name = "NAME|FILE")]
    target: Option<String>,
    /// A CMSIS-SVD file, for the core, register names, fields and reset values
    #[arg(long, value_name = "FILE")]
    svd: Option<PathBuf>,
    /// An ELF file, linker map or nm listing, for an image that has no symbols
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    /// Where a raw binary is loaded, if its vector table does not tell
    #[arg(long, value_name = "ADDRESS", value_parser = parsers::address)]
    base: Option<Address>,
    /// The program to take from a UF2 or Universal Hex file of several [default: that of --target]
    #[arg(long, value_name = "ID", value_parser = parsers::family)]
    family: Option<Family>,
    /// The core's clock, such as 72MHz [default: as the firmware sets it]
    #[arg(long, value_name = "HERTZ", value_parser = parsers::hertz)]
    pub clock: Option<u64>,
    /// The flash's wait states [default: as the firmware sets them]
    #[arg(long, value_name = "N")]
    wait_states: Option<u32>,
}

impl ChipFlags {
    /// Those that `thumbscrew.yaml` has keys for.
    pub fn keys(&self) -> serde_yaml::Mapping {
        let paths = [("svd", &self.svd), ("symbols", &self.symbols)];
        let paths = paths
            .into_iter()
            .filter_map(|(key, path)| Some((key.into(), path.as_ref()?.to_string_lossy().into())));
        let target = self.target.iter().map(|it| ("target".into(), it.as_str().into()));
        target.chain(paths).chain(self.clock.map(|hz| ("clock".into(), hz.into()))).collect()
    }

    /// The flags that may name a file.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let target = self.target.as_deref().map(Path::new);
        [target, self.svd.as_deref(), self.symbols.as_deref()].into_iter().flatten()
    }

    pub fn load(&self, firmware: &Path) -> miette::Result<Loaded> {
        let loader = Loader {
            image: LoadOptions {
                base: self.base,
                symbols: self.symbols.clone(),
                family: self.family,
                chip: None,
            },
            target: self.target.clone(),
            svd: self.svd.clone(),
            wait_states: self.wait_states,
        };
        Ok(loader.load(firmware)?)
    }
}

/// Where an iteration starts and ends, and what is free in it.
#[derive(Args)]
#[command(next_help_heading = "The iteration")]
pub(super) struct IterationFlags {
    /// End before this instruction and not at the return, as for the body of a while (1)
    #[arg(long, value_name = "LOCATION")]
    until: Option<String>,
    /// Start at ENTRY with the image loaded, without running the start-up code
    #[arg(long)]
    pub no_boot: bool,
    /// Call ENTRY once start-up has settled, and not where the program first calls it
    #[arg(long, conflicts_with_all = ["no_boot", "until"])]
    after_boot: bool,
    /// Which globals are free: none (boot), those that the program changes (live), or also those
    /// that start-up sets (any) [default: boot for a sequence, otherwise live]
    #[arg(long, value_name = "boot|live|any", hide_possible_values = true)]
    state: Option<StateMode>,
    /// Free or fix an argument, global, field or register: NAME=LOW..HIGH, NAME=VALUE or NAME
    #[arg(long = "input", value_name = "NAME=LOW..HIGH")]
    inputs: Vec<String>,
    /// A function, or svc:N, that does nothing and costs nothing
    #[arg(long = "stub", value_name = "SYMBOL|svc:N")]
    pub stubs: Vec<String>,
}

impl IterationFlags {
    pub fn options(&self, entry: &str, environment: Option<&Path>) -> miette::Result<Options> {
        Ok(Options {
            entry: entry.to_owned(),
            until: self.until.clone(),
            no_boot: self.no_boot,
            after_boot: self.after_boot,
            state: self.state,
            stubs: self.stubs.clone(),
            environment: api::environment(environment, &self.inputs)?,
            ..Options::default()
        })
    }
}

/// What a search may spend.
#[derive(Args)]
#[command(next_help_heading = "Effort")]
pub(super) struct EffortFlags {
    /// For the whole command, which then reports what it has [default: 60s; none for replay]
    #[arg(long, value_name = "TIME", value_parser = parsers::duration)]
    pub timeout: Option<Duration>,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// With one job, no cache and no timeout reached, a seed always gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The search gives up precision rather than use more memory than this
    #[arg(long, value_name = "SIZE", value_parser = parsers::bytes, default_value = "4G")]
    pub memory: u64,
    /// Where what is proved is kept for later runs [default: your cache folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cache: Option<PathBuf>,
    /// Neither use nor keep any of it
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
}

impl EffortFlags {
    /// Has what is found about `subject` kept. Without it the same figures only come later.
    pub fn open_cache(&self, budget: &Budget, subject: (&str, &str)) {
        self.cache().inspect(|folder| _ = budget.store.open(folder, subject));
    }

    fn cache(&self) -> Option<PathBuf> {
        let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("thumbscrew"));
        self.cache.clone().or_else(usual).filter(|_| !self.no_cache)
    }

    pub fn effort(&self) -> Effort {
        let jobs = self.jobs.and_then(|count| NonZeroUsize::new(count.into()));
        Effort { timeout: self.timeout, jobs, seed: self.seed, memory: Some(self.memory) }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputFlags {
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    /// Spell out each caveat, even if the result then does not fit one screen
    #[arg(long, short)]
    pub verbose: bool,
    /// Write result.json, report.html and the benchmarks to this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
}

/// The output of a command that CI reads.
#[derive(Args)]
pub(super) struct GateOutput {
    /// What to print. --out also writes report.md, junit.xml and result.sarif
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "text",
        conflicts_with = "json",
        help_heading = "Output"
    )]
    pub format: Format,
    #[command(flatten)]
    flags: OutputFlags,
}

impl GateOutput {
    pub fn flags(&self) -> OutputFlags {
        OutputFlags { json: self.flags.json || self.format == Format::Json, ..self.flags.clone() }
    }
}

/// The arguments of every command that asks about one entry of one firmware.
#[derive(Args)]
pub(super) struct Question {
    /// An ELF, Intel HEX, S-record, DFU, UF2 or raw binary file
    pub firmware: PathBuf,
    /// A symbol, symbol+offset, an address or file.c:line
    pub entry: String,
    #[command(flatten)]
    pub iteration: IterationFlags,
    #[command(flatten)]
    pub chip: ChipFlags,
    #[command(flatten)]
    pub effort: EffortFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

impl Question {
    /// The question in each of these environments, or once in none.
    pub fn prepare_each(
        &self,
        environments: &[PathBuf],
        is_sequence: bool,
        session: &Session,
    ) -> miette::Result<Vec<Prepared>> {
        let files = environments.iter().map(|file| Some(file.as_path()));
        let files = files.chain(environments.is_empty().then_some(None));
        files.map(|file| self.prepare(file, is_sequence, session)).collect()
    }

    /// `is_sequence` says that more than one iteration will be run.
    pub fn prepare(
        &self,
        environment: Option<&Path>,
        is_sequence: bool,
        session: &Session,
    ) -> miette::Result<Prepared> {
        self.prepare_with(environment, is_sequence, session, |_| ())
    }

    /// As [`Question::prepare`], for a command that has options of its own to `adjust`.
    pub fn prepare_with(
        &self,
        environment: Option<&Path>,
        is_sequence: bool,
        session: &Session,
        adjust: impl FnOnce(&mut Options),
    ) -> miette::Result<Prepared> {
        let loaded = self.chip.load(&self.firmware)?;
        let options = self.iteration.options(&self.entry, environment)?;
        let mut options = Options { sequence: is_sequence, clock: self.chip.clock, ..options };
        adjust(&mut options);
        self.effort.open_cache(&session.budget, (&self.entry, &loaded.target.name));
        Ok(Prepared::new(loaded, options, &session.budget)?)
    }
}
