//! Compares the built-in chips with an image's registers, vector table and start-up.
//!
//! A chip is a candidate if the image fits its memory and nearly every fixed device address in the
//! code is one of its registers. Each thing that speaks against a candidate adds to its cost, and
//! the cheapest is chosen if all that are as cheap take the same time.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::names::{self, KNOWN, Names};
use super::processor::Processor;
use super::scan::Scan;
use super::trial::{Trial, Verdict};
use super::vectors::{self, Vectors};
use super::{Evidence, either};
use crate::image::{Address, Image, VectorTable};
use crate::target::{RegionKind, Target, TargetError, begins_like};

/// Fewer device words than this, or fewer peripherals, could be any chip's.
const FEWEST_WORDS: usize = 8;
const FEWEST_PERIPHERALS: usize = 3;
/// The percentage of device words that a chip must explain. Models leave some registers out.
const LEAST_MATCH: usize = 80;
/// A table with more vectors than this that a chip has no interrupt for is a larger relative's.
const MOST_SPARE_VECTORS: usize = 2;
/// The cost of a clock beyond the chip's limits, which happens.
const UNUSUAL: usize = 3;
const DEVICES: std::ops::Range<Address> = Address(0x4000_0000)..Address(0x6000_0000);

/// How well a chip explains the device words that the code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub explained: usize,
    pub used: usize,
    peripherals: usize,
}

struct Candidate {
    chip: Target,
    matched: Match,
    cost: usize,
    /// How much of that a common chip is let off, against a rare one that takes the same time.
    excuse: usize,
    /// The registers are too few to show the chip, unless start-up sets wait states on it.
    is_doubtful: bool,
}

/// The [outlines](Target::outline) of those of these chips that have memory for the image, its vectors and its stack.
pub(super) fn with_room(
    image: &Image,
    names: impl IntoIterator<Item = &'static str>,
) -> Result<Vec<Target>, TargetError> {
    let mut chips: Vec<Target> =
        names.into_iter().map(Target::outline).collect::<Result<_, _>>()?;
    chips.retain(|chip| {
        let has_stack = image.vector_table().is_none_or(|table| has_stack_at(chip, table.stack));
        is_at_home(chip, image) && has_stack && chip.check_room(image).is_ok()
    });
    Ok(chips)
}

/// An image linked for an alias of flash, or for a window, would be for another vendor's chip.
fn is_at_home(chip: &Target, image: &Image) -> bool {
    let home = |table: &VectorTable| chip.region_at(table.address).cloned();
    let is_own = |table| {
        home(table).is_some_and(|it| it.alias_of.is_none() && it.kind != RegionKind::Device)
    };
    !chip.bare && image.vector_table().is_none_or(is_own)
}

fn has_stack_at(chip: &Target, top: Address) -> bool {
    chip.ram_below(top).is_some()
}

/// The chip and why, or else why there is none. `named` are the chips to choose among, if any are.
pub(super) fn choose(
    image: &Arc<Image>,
    scan: &Scan,
    names: &Names,
    processor: Processor,
    mut named: Vec<Target>,
) -> Result<Result<(Target, Evidence), Evidence>, TargetError> {
    let core = processor.sign;
    if named.is_empty() {
        named = with_room(image, names.of_families.iter().copied())?;
    }
    named.retain(|chip| processor.runs_on(chip));
    let is_named = !named.is_empty();
    let chips = if is_named { named } else { unnamed(image, scan, processor)? };
    let mut candidates: Vec<Candidate> = chips
        .into_iter()
        .filter_map(|chip| Candidate::of(chip, image, scan, processor, is_named))
        .collect();
    let mentions = if candidates.len() > 1 { names::mentions(image) } else { BTreeSet::new() };
    for candidate in &mut candidates {
        let name = &candidate.chip.name;
        let is_it = |word: &String| word.get(..name.len()).is_some_and(|it| begins_like(name, it));
        candidate.cost += usize::from(!mentions.iter().any(is_it));
    }
    candidates.sort_by_cached_key(|it| (it.cost, it.rank(image)));
    let Some(nearest) = candidates.first() else { return Ok(Err(Evidence::NoChip(core))) };
    let none = match nearest.is_doubtful {
        true => Evidence::NoChip(core),
        false => Evidence::Misused { core, chip: nearest.chip.name.clone() },
    };
    let most = nearest.cost + UNUSUAL;
    candidates.retain(|it| it.cost <= most);
    let mut tried = try_each(image, candidates);
    let Some((best, trial)) = tried.first() else { return Ok(Err(none)) };

    let timing = trial.timing_of(&best.chip);
    let is_alike = |(it, trial): &(Candidate, Trial)| trial.timing_of(&it.chip) == timing;
    let name = |(it, _): &(Candidate, Trial)| it.chip.name.clone();
    let rivals = tried.iter().filter(|it| it.0.cost == best.cost && !is_alike(it));
    let chips: Vec<String> = tried.iter().take(1).chain(rivals).map(name).collect();
    if chips.len() > 1 {
        return Err(TargetError::Ambiguous { path: image.path().into(), chips: either(&chips) });
    }
    let (cost, matched) = (best.cost, best.matched);
    let is_excused = |it: &Candidate| it.place().is_some() && it.matched == matched;
    let is_equal = |it: &Candidate| it.cost <= cost + if is_excused(it) { it.excuse } else { 0 };
    tried.retain(|it| is_alike(it) && is_equal(&it.0));
    tried.sort_by_key(|(it, _)| (it.place().is_none(), it.cost));
    let equals = tried.iter().skip(1).map(name).collect();
    let (Candidate { chip, matched, .. }, _) = tried.swap_remove(0);
    Ok(Ok((chip, Evidence::Used { core, matched, equals })))
}

/// Those on which start-up could work, the cheapest first. `candidates` are in that order too.
fn try_each(image: &Arc<Image>, candidates: Vec<Candidate>) -> Vec<(Candidate, Trial)> {
    let mut tried: Vec<(Candidate, Trial)> = Vec::new();
    for mut candidate in candidates {
        let twin = tried.iter().find(|(other, _)| Trial::is_same_on(&other.chip, &candidate.chip));
        let is_beaten = |(it, trial): &(Candidate, Trial)| {
            it.cost + candidate.excuse < candidate.cost && it.can_work(trial)
        };
        if twin.is_none() && tried.iter().any(is_beaten) {
            continue;
        }
        let trial = twin.map_or_else(|| Trial::of(image, &candidate.chip), |(_, trial)| *trial);
        candidate.cost += if trial.verdict == Verdict::OutOfLimits { UNUSUAL } else { 0 };
        tried.push((candidate, trial));
    }
    // Another maker's relative of a common chip is likelier than a rare chip.
    let is_relative = (tried.first())
        .is_some_and(|(it, trial)| trial.verdict == Verdict::Relative && it.place().is_some());
    tried.retain(|(it, trial)| it.can_work(trial) && (!is_relative || it.place().is_some()));
    tried.sort_by_cached_key(|(it, _)| (it.cost, it.rank(image)));
    tried
}

/// Every chip with room for the image. The lines of a family share their core and their flash's
/// address, so one line speaks for all in that.
fn unnamed(image: &Image, scan: &Scan, processor: Processor) -> Result<Vec<Target>, TargetError> {
    let mut chips = Vec::new();
    if image.vector_table().is_none() || scan.accessed.range(DEVICES).next().is_none() {
        return Ok(chips);
    }
    for family in Target::listings().chunk_by(|one, other| one.family == other.family) {
        let first = Target::outline(family[0].name)?;
        let suits = processor.runs_on(&first) && processor.may_be_for(first.core);
        let is_near = |flash: Address| {
            image.vector_table().is_some_and(|it| it.address.0 >> 24 == flash.0 >> 24)
        };
        if suits && first.regions.iter().any(|it| it.alias_of.is_none() && is_near(it.start)) {
            chips.extend(with_room(image, family.iter().map(|line| line.name))?);
        }
    }
    Ok(chips)
}

impl Candidate {
    fn of(
        chip: Target,
        image: &Image,
        scan: &Scan,
        processor: Processor,
        is_named: bool,
    ) -> Option<Self> {
        let matched = explain(&chip, scan);
        let is_shown = matched.explained * 100 >= matched.used * LEAST_MATCH
            && matched.explained >= FEWEST_WORDS
            && matched.peripherals >= FEWEST_PERIPHERALS;
        let sets_flash = (chip.timing.flash.wait_states.register())
            .is_some_and(|register| scan.accessed.contains(&Address(register)));
        let is_doubtful = !is_named && !is_shown;
        if is_doubtful && !(sets_flash && matched.explained == matched.used) {
            return None;
        }
        let table = image.vector_table();
        let vectors = table.map(|table| Vectors::against(&chip, table)).unwrap_or_default();
        let handlers = table.map_or(0, |table| vectors::misplaced_handlers(&chip, image, table));
        if !is_named && vectors.spare > MOST_SPARE_VECTORS && lists_every_interrupt(&chip) {
            return None;
        }
        let cost =
            matched.used - matched.explained + vectors.cost() + handlers + processor.cost_on(&chip);
        // A small part has a short table, and one start-up file serves a line and its twin with a
        // cipher, whose interrupt may rename another.
        let is_twins = vectors.missing == 0 && vectors.spare <= 1;
        let excuse = if is_twins { vectors.cost() + handlers.min(2) } else { 0 };
        Some(Self { chip, matched, cost, excuse, is_doubtful })
    }

    fn can_work(&self, trial: &Trial) -> bool {
        matches!(trial.verdict, Verdict::Possible | Verdict::OutOfLimits)
            && (!self.is_doubtful || trial.sets_wait_states)
    }

    /// Where it stands among the common chips, if it is one.
    fn place(&self) -> Option<usize> {
        KNOWN.likeliest.iter().position(|name| *name == self.chip.name)
    }

    /// Orders those of one cost. Stacks start at the end of RAM; failing that, the commoner chip.
    fn rank(&self, image: &Image) -> impl Ord + use<> {
        let has_more =
            image.vector_table().is_some_and(|it| has_stack_at(&self.chip, it.stack.plus(4)));
        let place = self.place();
        (!self.chip.timing.flash.wait_states.can_be_set(), place.is_none(), has_more, place)
    }
}

/// A word is explained by a register, or by a peripheral of which the model lists few.
fn explain(chip: &Target, scan: &Scan) -> Match {
    // Bit-band aliases say nothing that the registers themselves do not.
    let is_alias =
        |word: &&Address| word.0 >> 25 == 0x21 && chip.has_bit_band_at(Address(0x4200_0000));
    let words = || scan.accessed.range(DEVICES).filter(|word| !is_alias(word));
    let owners = words().filter_map(|&word| {
        let Some(owner) = chip.peripheral_at(word) else {
            return chip.region_at(word).filter(|it| it.kind == RegionKind::Ram).map(|it| it.start);
        };
        (word == owner.base
            || owner.registers.len() < FEWEST_WORDS
            || chip.register_at(word).is_some())
        .then_some(owner.base)
    });
    let mut owners: Vec<_> = owners.collect();
    let explained = owners.len();
    owners.dedup();
    Match { explained, used: words().count(), peripherals: owners.len() }
}

/// The lines of a family are generated. Other files list only the interrupts that they describe.
fn lists_every_interrupt(chip: &Target) -> bool {
    Target::listings().iter().any(|it| it.name == chip.name && !it.parts.is_empty())
}
