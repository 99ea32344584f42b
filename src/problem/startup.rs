//! The firmware once start-up has run. Many entries can share one.

use super::assumption::Assumption;
use super::definition::Problem;
use super::error::ProblemError;
use super::options::Options;
use super::stubs::Stub;
use crate::boot::{self, BootError, Ending, Help};
use crate::flow::{self, Code};
use crate::image::{Address, Image};
use crate::isa::{Features, Register, Size};
use crate::kernel::{Finder, System};
use crate::machine::bytes::ByteSet;
use crate::machine::{Machine, Snapshot};
use crate::target::{RegionKind, Target};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// With no vector table the stack starts at the end of the first RAM, or this far into it.
const FURTHEST_STACK: u32 = 0x2_0000;
/// Of the time that is left, boot may spend this much looking for ways round obstacles.
const RETRY_SHARE: f32 = 0.6;

#[derive(Clone)]
pub struct Startup {
    pub image: Arc<Image>,
    pub target: Arc<Target>,
    pub snapshot: Snapshot,
    /// Start-up code ran, so the snapshot is somewhere in the program.
    pub has_run: bool,
    /// The question is about runs from reset, whatever the snapshot is.
    pub is_from_reset: bool,
    /// The snapshot is at the entry that was asked for.
    pub reached_entry: bool,
    /// How start-up ended, if it ran.
    pub ending: Option<Ending>,
    /// Empty unless the options asked for it.
    pub system: Arc<System>,
    /// Where it was made to go on, or left a task behind.
    pub(super) forced: Vec<Help>,
    /// How far through start-up each block that it branched to first ran, from 0 to 1.
    pub first_runs: FxHashMap<Address, f32>,
    pub(super) initialised: ByteSet,
    pub(super) assumptions: Vec<Assumption>,
    pub(super) call_graph: Arc<OnceLock<flow::Program>>,
}

impl Startup {
    /// Boots until `entry` is reached, or else until start-up has settled or can go no further.
    pub fn new(
        image: Arc<Image>,
        target: Arc<Target>,
        entry: Option<Address>,
        options: &Options,
    ) -> Result<Self, ProblemError> {
        let stubs = Stub::sites(&image, options)?;
        let mut machine = Machine::new(image.clone(), target.clone());
        let mut initialised = ByteSet::default();
        for segment in image.segments().iter().filter(|segment| segment.writable) {
            initialised
                .insert(machine.chip().map.canonical(segment.run), segment.bytes.len() as u32);
        }
        let is_from_reset = !options.no_boot && image.vector_table().is_some();
        let has_run = is_from_reset && !options.boot_fails;
        let (mut assumptions, mut reached_entry) = (Vec::new(), false);
        let (mut ending, mut forced, mut first_runs) = (None, Vec::new(), FxHashMap::default());
        let mut system = Arc::default();
        if has_run {
            let finder = options.finds_tasks.then(|| Finder::new(&image, &target));
            let guide = finder.as_ref().map(|finder| finder as &dyn boot::Guide);
            let stubs: Vec<_> =
                stubs.iter().filter(|it| it.in_start_up).map(Stub::for_boot).collect();
            let now = Instant::now();
            let late = options
                .deadline
                .map(|end| now + end.saturating_duration_since(now).mul_f32(RETRY_SHARE));
            let is_spent = &|| options.is_spent();
            let is_late = &|| is_spent() || late.is_some_and(|late| Instant::now() >= late);
            let request = boot::Request { entry, stubs: &stubs, guide, is_spent, is_late };
            let booted = boot::boot(&mut machine, request)?;
            system = Arc::new(
                finder.map(|it| it.finish(&booted.visits, &booted.snapshot)).unwrap_or_default(),
            );
            machine.restore(&booted.snapshot);
            reached_entry = booted.reached_entry();
            booted.initialised.iter().for_each(|&(start, size)| initialised.insert(start, size));
            assumptions.extend(booted.helps.iter().cloned().map(Assumption::BootHelp));
            (ending, first_runs) = (Some(booted.ending.clone()), booted.first_runs);
            forced.extend(
                booted
                    .helps
                    .into_iter()
                    .filter(|help| help.is_forced() || matches!(help, Help::TaskLeft { .. })),
            );
            match booted.ending {
                Ending::Entry => {}
                Ending::Failed(error) if error.is_out_of_time() && is_spent() => {
                    return Err(error.into());
                }
                Ending::Failed(error) => assumptions.push(Assumption::Unfinished(error)),
                ending => assumptions.push(Assumption::Settled(ending.to_string())),
            }
        } else {
            machine.skip_startup();
            assumptions
                .extend((!options.no_boot && !is_from_reset).then_some(Assumption::NoVectorTable));
            if image.vector_table().is_none() {
                let stack = stack_in(&target, &image);
                let stack = stack
                    .ok_or_else(|| ProblemError::NoStack(image.path().display().to_string()))?;
                machine.registers_mut().general[Register::SP.index()] = stack;
            }
        }
        let snapshot = machine.snapshot();
        Ok(Self {
            image,
            target,
            snapshot,
            has_run,
            is_from_reset,
            reached_entry,
            ending,
            system,
            forced,
            first_runs,
            initialised,
            assumptions,
            call_graph: Arc::default(),
        })
    }

    /// The functions of the image. Calls through pointers are followed as the booted memory has them.
    pub fn call_graph(&self) -> &flow::Program {
        self.call_graph_with([])
    }

    /// The same with more entries, which count only when it is first asked for.
    pub fn call_graph_with(&self, entries: impl IntoIterator<Item = Address>) -> &flow::Program {
        /// So much of each RAM is looked through for pointers to functions.
        const MOST_RAM_READ: u32 = 256 << 10;
        self.call_graph.get_or_init(|| {
            let memory = |address| self.snapshot.peek(address, Size::Word);
            let regions = self.target.regions.iter();
            let rams = regions.filter(|it| it.kind == RegionKind::Ram && it.alias_of.is_none());
            let places = rams.flat_map(|ram| {
                (0..ram.size.min(MOST_RAM_READ)).step_by(4).map(|offset| ram.start.plus(offset))
            });
            let words: Vec<u32> = places.filter_map(memory).filter(|word| word & 1 == 1).collect();
            let tasks = self.system.tasks.iter().map(|it| it.function);
            let entries: Vec<_> = entries.into_iter().chain(tasks).collect();
            let mut code = Code::new(&self.image, Features::of(&self.target)).with_memory(memory);
            flow::Program::discover(&mut code, &entries, &words)
        })
    }

    /// For those who have no use for a start-up that stopped half-way.
    pub fn finished(self) -> Result<Self, ProblemError> {
        match self.ending {
            Some(Ending::Failed(error)) => Err(error.into()),
            _ => Ok(self),
        }
    }

    /// Where it was made to go on, and how it ended, if it ran.
    pub fn account(&self) -> Option<String> {
        let (forced, ending) = (self.forced.iter().map(Help::to_string), self.ending.as_ref()?);
        Some(forced.chain([ending.to_string()]).collect::<Vec<_>>().join("; "))
    }
}

impl Problem {
    /// Why start-up did not finish. What it left undone may change any figure, so nothing is proved.
    pub fn boot_failure(&self) -> Option<&BootError> {
        self.assumptions.iter().find_map(|assumption| match assumption {
            Assumption::Unfinished(error) => Some(error),
            _ => None,
        })
    }
}

/// A stack above the image's data, in the RAM that holds it or else in the main one.
fn stack_in(target: &Target, image: &Image) -> Option<u32> {
    const MAIN_RAM: Address = Address(0x2000_0000);
    let rams = || target.regions.iter().filter(|region| region.kind == RegionKind::Ram);
    let ram = rams().find(|region| region.contains(MAIN_RAM)).or_else(|| rams().next())?;
    let inside = image.segments().iter().filter(|segment| ram.contains(segment.run));
    let used =
        inside.map(|segment| (segment.run.0 - ram.start.0).saturating_add(segment.size)).max();
    Some(
        ram.start.0.wrapping_add(ram.size.min(used.unwrap_or(0).saturating_add(FURTHEST_STACK)))
            & !7,
    )
}
