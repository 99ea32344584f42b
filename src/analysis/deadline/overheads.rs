//! What the chip adds to a response, whatever the code that runs: the way from a request to its entry,
//! the refill after a preemption, and the other bus masters.
//!
//! Each grows with the flash's wait states and the buses' dividers, so each is taken at the slowest
//! settings that the program can make.

use std::ops::RangeInclusive;

use super::masters::{Master, Masters, Slowdown};
use crate::environment::Environment;
use crate::facts::{Facts, Location, Moment, Space};
use crate::machine::Snapshot;
use crate::target::Bits;
use crate::timing::{Cycles, Settings, Traffic};
use crate::value::Range;

#[derive(Clone, Copy, Debug)]
pub struct Overheads {
    /// From a request until its entry begins, where nothing masks it.
    pub latency: Cycles,
    /// What the preempted code may pay to read again each flash line that was buffered or cached.
    pub refill: Cycles,
    pub slowdown: Result<Slowdown, Master>,
    /// There is one, and its share is not declared.
    pub has_other_core: bool,
}

impl Overheads {
    /// For every run that the facts allow. `entries` are the arrivals at the code that is judged.
    pub fn of(
        facts: &Facts,
        entries: &[&Moment],
        other_core: Option<Traffic>,
        booted: &Snapshot,
        environment: &Environment,
    ) -> Self {
        let (masters, settings) =
            (Masters::of(facts, other_core, booted), slowest(entries, booted));
        Self::new(&masters, settings, facts.traffic(), booted, environment)
    }

    /// With the registers as start-up left them. Without the `facts` of the whole program, that is taken
    /// to use the chip's own peripherals, and those that start-up wrote to.
    pub fn as_booted(facts: Option<&Facts>, booted: &Snapshot, environment: &Environment) -> Self {
        const ON_CHIP: RangeInclusive<u32> = 0..=0x5fff_ffff;
        let traffic = facts.map(Facts::traffic).unwrap_or_else(|| {
            let written = booted.written_registers().map(|(it, _)| it.0..=it.0);
            Traffic { reads_flash: true, addresses: written.chain([ON_CHIP]).collect() }
        });
        Self::new(&Masters::as_booted(booted), booted.settings(), traffic, booted, environment)
    }

    fn new(
        masters: &Masters,
        settings: Settings,
        mut traffic: Traffic,
        booted: &Snapshot,
        environment: &Environment,
    ) -> Self {
        let chip = booted.chip();
        let memories = chip.image.segments().iter();
        traffic.addresses.extend(memories.map(|it| it.run.0..=it.run.0.saturating_add(it.size)));
        Self {
            latency: chip.model.latency(settings, &traffic),
            refill: chip.model.refill(settings),
            slowdown: masters.slowdown(environment, chip, settings),
            has_other_core: masters.other_core.is_some() && environment.second_core_share.is_none(),
        }
    }
}

/// A moment holds what any thread may store, so this covers a change in mid-iteration too.
fn slowest(entries: &[&Moment], booted: &Snapshot) -> Settings {
    booted.chip().model.slowest_settings(|field: Bits| {
        let held = entries.iter().flat_map(|any| {
            let word = any.value_in_program(Location::new(Space::Memory, field.address.0));
            any.words(any.bits(word, field.low_bit, field.bits))
        });
        held.chain([Range::exactly(field.of(booted.stored(field.address)))]).collect()
    })
}
