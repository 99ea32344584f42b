//! The memory map, and how a bare core gets one that suits an image.

use serde::Deserialize;

use super::{Target, TargetError};
use crate::image::{Address, Image, Segment};

/// Where the architecture's code region ends and its SRAM region begins.
const SRAM: u32 = 0x2000_0000;
/// How much RAM a bare core assumes around what the image shows of it in the code region.
const WINDOW: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RegionKind {
    Flash,
    Ram,
    Device,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: String,
    pub start: Address,
    pub size: u32,
    pub kind: RegionKind,
    /// The start of the region that this one is a second view of.
    pub alias_of: Option<Address>,
}

impl Region {
    pub fn contains(&self, address: Address) -> bool {
        address.0.wrapping_sub(self.start.0) < self.size
    }

    pub fn end(&self) -> u64 {
        u64::from(self.start.0) + u64::from(self.size)
    }
}

/// The address map of ARMv6-M and ARMv7-M. Vendors keep factory data in the upper half of the code
/// region, so that half reads as a device.
pub(super) fn architectural() -> Vec<Region> {
    let parts = [
        ("code", 0, 0x1000_0000, RegionKind::Flash),
        ("factory", 0x1000_0000, 0x1000_0000, RegionKind::Device),
        ("sram", SRAM, 0x2000_0000, RegionKind::Ram),
        ("peripherals", 0x4000_0000, 0x2000_0000, RegionKind::Device),
        ("external_ram", 0x6000_0000, 0x4000_0000, RegionKind::Ram),
        ("external_devices", 0xa000_0000, 0x4000_0000, RegionKind::Device),
        ("vendor", 0xe010_0000, 0x1ff0_0000, RegionKind::Device),
    ];
    let region = |(name, start, size, kind): (&str, _, _, _)| Region {
        name: name.into(),
        start: Address(start),
        size,
        kind,
        alias_of: None,
    };
    parts.map(region).into()
}

/// A range that an image needs, and what kind of memory it expects there.
#[derive(Clone, Copy)]
struct Need {
    start: u64,
    end: u64,
    kind: RegionKind,
}

/// The image's contents and variables, RAM last.
fn needs(image: &Image) -> Vec<Need> {
    let need = |start: Address, size: u64, kind| Need {
        start: start.0.into(),
        end: u64::from(start.0) + size,
        kind,
    };
    let segments = image.segments().iter();
    let loaded = segments.clone().map(|it| need(it.load, it.bytes.len() as u64, RegionKind::Flash));
    // Linkers mark flash as writable for the sake of `.init_array`. A program whose stack is in
    // SRAM has its variables there too, unless it copies or zeroes them.
    let uses_sram = image.vector_table().is_some_and(|table| table.stack.0 > SRAM);
    let is_variable = move |it: &Segment| !uses_sram || it.size as usize > it.bytes.len();
    let in_ram = segments.filter(move |it| it.run != it.load || (it.writable && is_variable(it)));
    let in_ram = in_ram.map(|it| need(it.run, it.size.into(), RegionKind::Ram));
    loaded.chain(in_ram).filter(|need| need.start < need.end).collect()
}

impl Target {
    pub fn region_at(&self, address: Address) -> Option<&Region> {
        self.regions.iter().find(|region| region.contains(address))
    }

    /// Shapes a bare core's memory around the image, or checks that a chip has room for it.
    pub fn fit(&mut self, image: &Image) -> Result<(), TargetError> {
        if !self.bare {
            return self.check_room(image);
        }
        let mut needs = needs(image);
        if let Some(top) = image.vector_table().map(|table| u64::from(table.stack.0 & !3)) {
            // The stack reaches down to whatever the image has below it.
            let below = needs.iter().map(|need| need.end).filter(|end| *end < top).max();
            let start = below.unwrap_or(0).max(top.saturating_sub(WINDOW));
            needs.push(Need { start, end: top, kind: RegionKind::Ram });
        }
        needs.iter_mut().for_each(|need| need.end = need.end.min(SRAM.into()));
        needs.retain(|need| need.start < need.end);
        for need in needs.iter().filter(|need| need.kind == RegionKind::Ram) {
            let (start, end) = (need.start / WINDOW * WINDOW, need.end.next_multiple_of(WINDOW));
            self.lay(Need { start, end, ..*need });
        }
        needs.into_iter().for_each(|need| self.lay(need));
        Ok(())
    }

    pub(super) fn check_room(&self, image: &Image) -> Result<(), TargetError> {
        for need in needs(image) {
            let mut at = need.start;
            while at < need.end {
                let start = Address(at as u32);
                let memory = self.region_at(start).filter(|it| it.kind != RegionKind::Device);
                let size = (need.end - at) as u32;
                let missing = || TargetError::DoesNotFit { target: self.name.clone(), start, size };
                at = memory.ok_or_else(missing)?.end();
            }
        }
        Ok(())
    }

    /// Makes room for a peripheral where there is nothing, or only a bare core's guess at RAM.
    pub(super) fn make_device(&mut self, base: Address, size: u32) {
        let is_guess =
            |region: &Region| self.bare && region.kind == RegionKind::Ram && base.0 >= SRAM;
        if self.region_at(base).is_none_or(is_guess) {
            let start = u64::from(base.0);
            let end = (start + u64::from(size).min(WINDOW)).min(1 << 32);
            self.lay(Need { start, end, kind: RegionKind::Device });
        }
    }

    /// Makes a range into memory of one kind, whatever was there.
    fn lay(&mut self, need: Need) {
        let (start, end) = (need.start & !3, need.end.next_multiple_of(4));
        let name = match need.kind {
            RegionKind::Flash => "code",
            RegionKind::Ram => "ram",
            RegionKind::Device => "device",
        };
        let piece = |of: &Region, start: u64, end: u64| {
            (start < end).then(|| Region {
                start: Address(start as u32),
                size: (end - start) as u32,
                ..of.clone()
            })
        };
        let new = Region {
            name: name.into(),
            start: Address(0),
            size: 0,
            kind: need.kind,
            alias_of: None,
        };
        let spared = self.regions.iter().flat_map(|old| {
            let from = u64::from(old.start.0);
            [piece(old, from, old.end().min(start)), piece(old, from.max(end), old.end())]
        });
        let mut regions: Vec<_> = spared.chain([piece(&new, start, end)]).flatten().collect();
        regions.sort_by_key(|region| region.start);
        regions.dedup_by(|next, last| {
            let joins = last.kind == next.kind
                && last.name == next.name
                && last.end() == u64::from(next.start.0);
            last.size += if joins { next.size } else { 0 };
            joins
        });
        self.regions = regions;
    }
}
