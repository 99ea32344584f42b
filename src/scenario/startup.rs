//! The firmware once start-up has run. Many entries can share one.

use super::boot::{self, Ending};
use super::bytes::ByteSet;
use super::{Assumption, Options, ScenarioError, Stub};
use crate::image::{Address, Image};
use crate::isa::Register;
use crate::machine::{Machine, Snapshot};
use crate::target::{RegionKind, Target};
use std::sync::Arc;

/// With no vector table the stack starts at the end of the first RAM, or this far into it.
const FURTHEST_STACK: u32 = 0x2_0000;

#[derive(Clone)]
pub struct Startup {
    pub image: Arc<Image>,
    pub target: Arc<Target>,
    pub snapshot: Snapshot,
    /// Start-up code ran, so the snapshot is somewhere in the program.
    pub has_run: bool,
    /// The snapshot is at the entry that was asked for.
    pub reached_entry: bool,
    /// How start-up ended, if it ran.
    pub ending: Option<Ending>,
    pub(super) initialised: ByteSet,
    /// What the main loop stored while boot was making sure that start-up was over.
    pub(super) stored_later: ByteSet,
    pub(super) assumptions: Vec<Assumption>,
}

impl Startup {
    /// Boots until `entry` is reached, or else until start-up has settled.
    pub fn new(
        image: Arc<Image>,
        target: Arc<Target>,
        entry: Option<Address>,
        options: &Options,
    ) -> Result<Self, ScenarioError> {
        let stubs = Stub::sites(&image, options)?;
        let mut machine = Machine::new(image.clone(), target.clone());
        let (mut initialised, mut stored_later) = (ByteSet::default(), ByteSet::default());
        for segment in image.segments().iter().filter(|segment| segment.writable) {
            initialised
                .insert(machine.chip().map.canonical(segment.run), segment.bytes.len() as u32);
        }
        let has_run = !options.no_boot && image.vector_table().is_some();
        let (mut assumptions, mut reached_entry) = (Vec::new(), false);
        let mut ending = None;
        if has_run {
            let booted = boot::boot(&mut machine, entry, &stubs, options)?;
            reached_entry = booted.reached_entry();
            booted.initialised.iter().for_each(|&(start, size)| initialised.insert(start, size));
            booted.stored_later.iter().for_each(|&(start, size)| stored_later.insert(start, size));
            assumptions
                .extend(booted.helps.iter().map(|help| Assumption::BootHelp(help.to_string())));
            ending = Some(booted.ending.clone());
            match booted.ending {
                Ending::Entry => {}
                Ending::Failed(error) => return Err(error.into()),
                ending => assumptions.push(Assumption::Settled(ending.to_string())),
            }
        } else {
            machine.skip_startup();
            assumptions.push(if options.no_boot {
                Assumption::NoBoot
            } else {
                Assumption::NoVectorTable
            });
            if image.vector_table().is_none() {
                let stack = stack_in(&target, &image);
                let stack = stack
                    .ok_or_else(|| ScenarioError::NoStack(image.path().display().to_string()))?;
                machine.registers_mut().general[Register::SP.index()] = stack;
            }
        }
        let snapshot = machine.snapshot();
        Ok(Self {
            image,
            target,
            snapshot,
            has_run,
            reached_entry,
            ending,
            initialised,
            stored_later,
            assumptions,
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
