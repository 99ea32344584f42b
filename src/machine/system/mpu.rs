//! The MPU's registers, for any domain. What its regions allow is in `machine::protection`.

use super::register::{MPU_CTRL, MPU_MAIR, MPU_RBAR, MPU_REGIONS, MPU_RNR};
use crate::image::Address;
use crate::machine::{Bank, Protection};
use crate::target::{Medium, Target};
use crate::timing::{FLASH_UNCACHED, MPU_CACHING, RAM_UNCACHED};
use crate::value::Compare;

/// The bit of a PMSAv7 base that makes its low four bits the number of its region.
const VALID: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Mpu {
    pub regions: u8,
    is_v8: bool,
    /// Where the caches heed the MPU: the first and the last address of the flash and of cached RAM.
    cached: [Option<(u32, u32)>; 2],
}

impl Mpu {
    pub fn of(target: &Target) -> Self {
        let timing = &target.timing;
        let is_heeded =
            timing.flash.instruction_cache.as_ref().is_some_and(|cache| cache.heeds_mpu);
        let hull = |spans: Vec<(u32, u32)>| {
            let ends = spans.into_iter().map(|(start, size)| (start, start + (size - 1)));
            ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).filter(|_| is_heeded)
        };
        let flash =
            target.regions.iter().filter(|it| it.medium == Medium::Flash && it.alias_of.is_none());
        let ram = timing.buses.values().filter(|bus| bus.cached && bus.divider.is_none());
        Self {
            regions: target.equipment.mpu_regions,
            is_v8: target.core.is_v8(),
            cached: [
                hull(flash.map(|it| (it.start.0, it.size)).collect()),
                hull(ram.map(|it| (it.start, it.size)).collect()),
            ],
        }
    }

    pub fn owns(&self, register: Address) -> bool {
        self.regions > 0 && (MPU_CTRL..MPU_MAIR.plus(8)).contains(&register)
    }

    /// Whether this is one of the pair of registers that show the selected region, or an alias of it.
    pub fn shows_region(&self, register: Address) -> bool {
        self.owns(register) && (MPU_RBAR..MPU_RBAR.plus(32)).contains(&register)
    }

    /// The stored words that say what it allows.
    pub fn words(&self) -> impl Iterator<Item = Address> + use<> {
        let regions = (0..2 * u32::from(self.regions)).map(|index| MPU_REGIONS.plus(4 * index));
        [MPU_CTRL, MPU_MAIR, MPU_MAIR.plus(4)].into_iter().chain(regions)
    }

    /// What it allows, given what its words store, unless it is off.
    pub fn protection(&self, stored: impl FnMut(Address) -> u32) -> Option<Protection> {
        let words: Vec<u32> = self.words().map(stored).collect();
        let (&[control, low, high], regions) =
            words.split_first_chunk().filter(|_| self.regions > 0)?;
        let attributes = self.is_v8.then_some(u64::from(high) << 32 | u64::from(low));
        (control & 1 == 1).then(|| Protection::new(control, regions.as_chunks().0, attributes))
    }

    /// For the pair of registers or an alias of it: the number of the region, and which word of it.
    fn selected<B: Bank>(&self, bank: &mut B, register: Address) -> Option<(B::Word, u32)> {
        let offset = self.shows_region(register).then(|| register.0 - MPU_RBAR.0)?;
        let mut number = bank.stored(MPU_RNR);
        if self.is_v8 && offset >= 8 {
            let alias = bank.word(offset / 8);
            number = bank.blend(number, alias, 3);
        }
        Some((number, offset % 8))
    }

    pub fn read<B: Bank>(&self, bank: &mut B, register: Address) -> B::Word {
        let Some((number, offset)) = self.selected(bank, register) else {
            return bank.stored(register);
        };
        let mut value = bank.word(0);
        for region in 0..u32::from(self.regions) {
            let (is_it, word) = (
                bank.compare_with(Compare::Equal, number, region),
                bank.stored(MPU_REGIONS.plus(8 * region + offset)),
            );
            value = bank.select(is_it, word, value);
        }
        if offset == 0 && !self.is_v8 { bank.blend(value, number, 0x1f) } else { value }
    }

    pub fn write<B: Bank>(&self, bank: &mut B, register: Address, value: B::Word, mask: u32) {
        match self.selected(bank, register) {
            Some((mut number, offset)) => {
                if offset == 0 && !self.is_v8 && mask & 1 << VALID != 0 {
                    let (is_named, named) =
                        (bank.test(value, VALID), bank.extract(value, 0, VALID));
                    number = bank.select(is_named, named, number);
                    bank.keep(MPU_RNR, number);
                }
                for region in 0..u32::from(self.regions) {
                    let is_it = bank.compare_with(Compare::Equal, number, region);
                    if bank.decided(is_it) != Some(false) {
                        let word = MPU_REGIONS.plus(8 * region + offset);
                        let old = bank.stored(word);
                        let changed = bank.blend(old, value, mask);
                        let new = bank.select(is_it, changed, old);
                        bank.keep(word, new);
                    }
                }
            }
            None => {
                let writable = match register {
                    MPU_CTRL => 7,
                    MPU_RNR => 0xff,
                    _ => u32::MAX * u32::from(self.is_v8),
                };
                let old = bank.stored(register);
                let new = bank.blend(old, value, mask & writable);
                bank.keep(register, new);
            }
        }
        if self.cached != [None; 2] && register != MPU_RNR {
            self.note_caching(bank);
        }
    }

    /// Keeps what the regions mean for the caches where timing finds it. Regions that are not known
    /// can mean anything.
    fn note_caching<B: Bank>(&self, bank: &mut B) {
        let mut is_known = true;
        let protection = self.protection(|word| {
            let word = bank.stored(word);
            let known = bank.known(word);
            is_known &= known.is_some();
            known.unwrap_or(0)
        });
        let [flash, ram] = self.cached;
        let doubts = |range: Option<(u32, u32)>, is_written| {
            protection
                .as_ref()
                .zip(range)
                .is_some_and(|(it, (first, last))| !it.caches(first, last, is_written))
        };
        let caching = match is_known {
            true => bank.word(
                (FLASH_UNCACHED * u32::from(doubts(flash, false)))
                    | (RAM_UNCACHED * u32::from(doubts(ram, true))),
            ),
            false => {
                let (control, worst, none) =
                    (bank.stored(MPU_CTRL), bank.word(FLASH_UNCACHED | RAM_UNCACHED), bank.word(0));
                let is_on = bank.test(control, 0);
                bank.select(is_on, worst, none)
            }
        };
        bank.keep(Address(MPU_CACHING), caching);
    }
}
