//! Whether code other than the entry's own can mask interrupts.
//!
//! Every halfword of code is tried, so nothing depends on finding the functions. Data that reads as
//! such an instruction counts too.

use crate::image::Address;
use crate::isa::{Decoder, Features, ItState, Operation};
use crate::scenario::Scenario;

/// The mask and value of the first halfword of CPS and of MSR. Decoding all else would be slow.
const CANDIDATES: [(u16, u16); 2] = [(0xffe0, 0xb660), (0xffe0, 0xf380)];

/// The first instruction outside the entry's function that can set PRIMASK, FAULTMASK or BASEPRI.
pub(super) fn masking_elsewhere(scenario: &Scenario) -> Option<Address> {
    let (image, decoder) = (&scenario.image, Decoder::new(Features::of(&scenario.target)));
    let halfword = |at| {
        image
            .read(at, 2)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |&bytes| u16::from_le_bytes(bytes))
    };
    let masks = |at: Address| {
        let decoded = decoder.decode(at, [halfword(at), halfword(at.plus(2))], ItState::default());
        decoded.is_ok_and(|instruction| match instruction.operation {
            Operation::ChangeMasks { disable, .. } => disable,
            Operation::WriteSpecial { special, .. } => special.is_mask(),
            _ => false,
        })
    };
    let is_own = |at| image.function_at(at).is_some_and(|found| found.address == scenario.entry);
    // Code that is copied to RAM may be in a segment of data.
    let runnable = image.segments().iter().filter(|it| it.executable || it.run != it.load);
    let places = runnable.flat_map(|segment| {
        (0..segment.bytes.len() as u32 / 2).map(|index| segment.run.plus(2 * index))
    });
    places
        .filter(|&at| CANDIDATES.iter().any(|&(mask, value)| halfword(at) & mask == value))
        .find(|&at| masks(at) && !is_own(at))
}
