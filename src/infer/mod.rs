//! Works out what an image does not state: its core, its chip and its board's crystal.
//!
//! Names in the debug information settle the chip if they can (`names`). Otherwise the code is read
//! (`scan`), each built-in chip is compared with it (`candidates`), and start-up is tried on the
//! nearest (`trial`). All this is evidence and not proof, so the choice is always told to the user,
//! and where it is between chips that time differently none is made.

mod candidates;
mod crystal;
mod names;
mod priorities;
mod processor;
mod scan;
#[cfg(test)]
mod tests;
mod trial;
mod vectors;

use std::fmt;
use std::sync::Arc;

pub use crystal::{Crystal, core_clock};
pub use priorities::priority_bits;

use crate::image::{BootHeader, Image};
use crate::target::{Target, TargetError};
use candidates::Match;
use names::Names;
use processor::{Processor, Sign};
use scan::Scan;

/// A target that was chosen for an image, already fitted to it.
#[derive(Clone, Debug)]
pub struct Inferred {
    pub target: Target,
    pub reason: Evidence,
}

impl Inferred {
    fn new(name: &str, image: &Image, reason: Evidence) -> Result<Self, TargetError> {
        let mut target = Target::load(name)?;
        target.fit(image)?;
        Ok(Self { target, reason })
    }
}

/// Why a target was chosen.
#[derive(Clone, Debug)]
pub enum Evidence {
    /// A source file or a symbol has its name.
    Named(String),
    Header(BootHeader),
    Used {
        core: Sign,
        matched: Match,
        equals: Vec<String>,
    },
    Relative {
        core: Sign,
        relative: &'static str,
        name: String,
    },
    /// The code uses this chip's registers, but in a way that would not work on it.
    Misused {
        core: Sign,
        chip: String,
    },
    NoChip(Sign),
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NO_WAITS: &str = "so its flash and buses are timed as if they never waited";
        match self {
            Self::Named(name) => write!(f, "it was built with `{name}`"),
            Self::Header(header) => header.fmt(f),
            Self::Used { core, matched: Match { explained, used, .. }, equals } => {
                write!(
                    f,
                    "{core}, and {explained} of the {used} device registers it names are this chip's"
                )?;
                match equals.as_slice() {
                    [] => Ok(()),
                    equals => {
                        write!(f, "; {} would match as well, and time the same", either(equals))
                    }
                }
            }
            Self::Relative { core, relative, name } => {
                write!(
                    f,
                    "{core}, and `{name}` shows {relative}, which is not built in, {NO_WAITS}"
                )
            }
            Self::Misused { core, chip } => write!(
                f,
                "{core}, and it has the registers of {chip} but sets up the clock as only another chip can, {NO_WAITS}"
            ),
            Self::NoChip(core) => {
                write!(f, "{core}, and its use of registers shows no built-in chip")
            }
        }
    }
}

/// The first few of some names, as alternatives.
fn either(names: &[String]) -> String {
    const MOST_SHOWN: usize = 4;
    match names.split_at_checked(MOST_SHOWN) {
        Some((shown, rest)) if rest.len() > 1 => {
            format!("{} or {} others", shown.join(", "), rest.len())
        }
        _ => names.join(" or "),
    }
}

/// Chooses a built-in chip or a bare core for an image.
pub fn target(image: &Arc<Image>) -> Result<Inferred, TargetError> {
    let names = Names::of(image);
    let stated = Processor::stated(image, &names)?;
    if let Some(header) = image.boot_header().filter(|_| names.relative.is_none()) {
        let chip = match header {
            BootHeader::SecondStage => "rp2040",
            BootHeader::Block => "rp2350",
            BootHeader::ImageVectors => "mimxrt1062",
        };
        if !candidates::with_room(image, [chip])?.is_empty() {
            return Inferred::new(chip, image, Evidence::Header(header));
        }
    }
    let mut named = candidates::with_room(image, names.chips.iter().map(|(chip, _)| *chip))?;
    named.retain(|chip| stated.is_none_or(|processor| processor.runs_on(chip)));
    let (name, reason) = match (named.as_slice(), &names.relative) {
        ([chip], None) => (chip.name.clone(), Evidence::Named(names.source_of(&chip.name))),
        _ => {
            let scan = Scan::of(image);
            let processor = Processor::of(image, &scan, stated)?;
            let core = processor.sign;
            let chosen = match names.relative.clone() {
                Some((relative, name)) => Err(Evidence::Relative { core, relative, name }),
                None => candidates::choose(image, &scan, &names, processor, named)?,
            };
            match chosen {
                Ok((chip, reason)) => (chip.name, reason),
                Err(reason) => (processor.bare_target().into(), reason),
            }
        }
    };
    Inferred::new(&name, image, reason)
}
