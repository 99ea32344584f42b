//! Clock frequencies, worked out from what the firmware wrote.

use super::{Formula, Target};
use crate::image::Address;

/// The one clock that depends on the board and not on the chip.
const CRYSTAL: &str = "crystal";
/// A longer chain of clocks is a circle. Real ones have about six links.
const LONGEST_CHAIN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    pub hz: u64,
    /// The crystal's frequency, if `hz` rests on it: the target file can only assume one.
    pub assumed_crystal_hz: Option<u64>,
}

impl Target {
    /// The core's clock, given the stored value of each register word. A bare core has none.
    pub fn core_clock(&self, stored: impl Fn(Address) -> u32) -> Option<Clock> {
        self.clock("core", stored)
    }

    /// The clock of this name, unless it is stopped or its source is not modelled.
    pub fn clock(&self, name: &str, stored: impl Fn(Address) -> u32) -> Option<Clock> {
        let mut known = vec![None; self.clocks.len()];
        let hz = self.frequency(self.clocks.get_index_of(name)?, &stored, &mut known, 0)?;
        let crystal = self.clocks.get_index_of(CRYSTAL).and_then(|index| known[index]);
        (hz > 0).then_some(Clock { hz, assumed_crystal_hz: crystal })
    }

    fn frequency(
        &self,
        index: usize,
        stored: &dyn Fn(Address) -> u32,
        known: &mut [Option<u64>],
        depth: usize,
    ) -> Option<u64> {
        if known[index].is_none() && depth < LONGEST_CHAIN {
            known[index] = self.clocks[index].evaluate(&mut |leaf| match *leaf {
                Formula::Field(bits) => Some(bits.of(stored(bits.address)).into()),
                Formula::Clock(other) => self.frequency(other, stored, known, depth + 1),
                _ => None,
            });
        }
        known[index]
    }
}
