//! The stack of a whole image: what its entries need when they nest, and the room that there is.

use super::entries::Vector;
use super::{EntryRecord, Firmware, ImageRecord, Kind};
use crate::image::Address;
use crate::isa::Register;
use serde::Serialize;
use std::collections::BTreeMap;

/// Exception entry may pad the stack to eight bytes, and with an FPU push its registers too.
pub(super) const PADDING: u32 = 4;
pub(super) const FLOATING_POINT_FRAME: u32 = 72;
/// NMI and HardFault preempt every priority that can be set.
const FIXED_LEVELS: usize = 2;

/// The level of thread code, below every handler's.
const THREAD: (i32, u16) = (i32::MAX, 0);

impl Firmware {
    fn stack_top(&self) -> Option<Address> {
        self.startup.image.vector_table().map(|table| table.stack)
    }

    /// The bytes from the first stack pointer down to the highest variable that is known below it.
    pub fn stack_room(&self) -> Option<u32> {
        let (top, startup) = (self.stack_top()?.0, &self.startup);
        let ram = startup.target.ram_below(Address(top))?.0..top;
        let segments = startup
            .image
            .segments()
            .iter()
            .map(|segment| segment.run.0.saturating_add(segment.size));
        let accesses = self.program().functions().flat_map(|function| &function.accesses);
        let variables =
            accesses.map(|(_, access)| access.address.0.saturating_add(access.size.bytes()));
        // A booted pointer may lead into a frame, which is no variable.
        let booted = startup.snapshot.registers().general[Register::SP.index()];
        let variables =
            variables.filter(|&end| end <= booted || !(ram.start..=top).contains(&booted));
        let below = segments.chain(variables).filter(|end| ram.contains(end));
        // A bare core does not know where its RAM begins.
        Some(top - below.max().or((!startup.target.bare).then_some(ram.start))?)
    }
}

/// What the main stack of an image needs.
#[derive(Debug, Serialize)]
pub struct Need {
    /// With the deepest enabled handler of each priority nested on the thread.
    pub bytes: Option<u64>,
    /// The same over the entries that have a figure.
    pub known_bytes: u64,
    /// Were every handler enabled later, at whatever priorities nest deepest.
    pub any_priorities_bytes: Option<u64>,
    pub room_bytes: Option<u32>,
    /// The entries that make up `known_bytes`, outermost first.
    pub chain: Vec<String>,
    /// Those that count and have no figure.
    pub unknown: Vec<String>,
}

/// `None` unless `entries` are all of the image's.
pub fn need(image: &ImageRecord, entries: &[&EntryRecord]) -> Option<Need> {
    if entries.len() != image.entries {
        return None;
    }
    let extra = u64::from(PADDING + if image.fpu { FLOATING_POINT_FRAME } else { 0 });
    let bytes = |entry: &EntryRecord| {
        Some(u64::from(entry.stack_bytes?) + if entry.vectors.is_empty() { 0 } else { extra })
    };
    let mut levels: BTreeMap<(i32, u16), Vec<&EntryRecord>> = BTreeMap::new();
    for &entry in entries {
        let is_thread = matches!(entry.kind, Kind::Startup | Kind::MainLoop);
        // The system's exceptions need no enabling, but a firmware that uses one gives it a handler.
        let counts = |vector: &&Vector| vector.enabled && entry.kind == Kind::Handler;
        // One whose priority changes may nest on any other, so it has a level to itself.
        let level = |vector: &Vector| {
            (vector.priority, vector.exception * u16::from(vector.priority_varies))
        };
        let priorities = entry.vectors.iter().filter(counts).map(level);
        priorities
            .chain(is_thread.then_some(THREAD))
            .for_each(|level| levels.entry(level).or_default().push(entry));
    }
    let deepest =
        levels.values().rev().filter_map(|level| level.iter().max_by_key(|entry| bytes(entry)));
    let known_bytes = deepest.clone().filter_map(|entry| bytes(entry)).sum();
    let mut unknown: Vec<String> = levels
        .values()
        .flatten()
        .filter(|entry| entry.stack_bytes.is_none())
        .map(|entry| entry.name.clone())
        .collect();
    unknown.sort();
    unknown.dedup();
    let thread = levels.get(&THREAD)?.iter().map(|entry| bytes(entry)).collect::<Option<Vec<_>>>();
    let handlers = entries.iter().filter(|entry| entry.kind != Kind::DefaultHandler);
    let frames = handlers
        .flat_map(|entry| entry.vectors.iter().map(|_| bytes(entry)))
        .collect::<Option<Vec<_>>>();
    let any_priorities_bytes = thread.zip(frames).map(|(thread, mut frames)| {
        frames.sort_unstable();
        let nested = frames.iter().rev().take((1 << image.priority_bits.min(8)) + FIXED_LEVELS);
        thread.into_iter().max().unwrap_or(0) + nested.sum::<u64>()
    });
    Some(Need {
        bytes: unknown.is_empty().then_some(known_bytes),
        known_bytes,
        any_priorities_bytes,
        room_bytes: image.stack_room_bytes,
        chain: deepest
            .filter(|entry| entry.stack_bytes.is_some())
            .map(|entry| entry.name.clone())
            .collect(),
        unknown,
    })
}
