//! Bit-banding: each bit of the first megabyte of SRAM and of the peripherals has a word of its own.

pub const AREAS: [u32; 2] = [0x2000_0000, 0x4000_0000];
pub const AREA_BYTES: u32 = 0x10_0000;
/// Each alias lies this far above its area, and is this long.
pub const ALIAS_BYTES: u32 = 32 * AREA_BYTES;

/// Where the bits of `address` begin in an alias. An area's end gives its alias's end.
pub fn alias_of(address: u32) -> Option<u32> {
    let area = AREAS.into_iter().find(|&area| address.wrapping_sub(area) <= AREA_BYTES)?;
    Some(area + ALIAS_BYTES + (address - area) * 32)
}

/// The byte, and the bit of it, that an address in an alias stands for.
pub fn aliased_by(address: u32) -> Option<(u32, u32)> {
    AREAS.into_iter().find_map(|area| {
        let offset = address.wrapping_sub(area + ALIAS_BYTES);
        (offset < ALIAS_BYTES).then(|| (area + offset / 32, offset / 4 % 8))
    })
}
