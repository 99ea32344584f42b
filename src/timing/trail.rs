//! The events of one block as they happen, with a short key that stands for them exactly.
//!
//! Within one block the instructions say which of them make accesses and of what direction, so a
//! byte for each event is enough: an access's class, the index of a skipped instruction, an operand
//! class. A branch comes last and is kept apart. Longer or stranger lists have no key.

use super::{AccessClass, Event};
use crate::image::Address;

/// Room for 64 instructions of 64 events each.
const MOST_EVENTS: usize = 1 << 12;
const KEYED_EVENTS: usize = 8;

const ACCESS: u32 = 1 << 6;
const SKIPPED: u32 = 2 << 6;
const OPERANDS: u32 = 3 << 6;
const NO_BRANCH: u32 = 1;

/// How far a trail has come.
#[derive(Clone, Copy)]
pub struct Mark {
    length: usize,
    bytes: u64,
    /// The accesses' classes or-ed together. There is a key only if they fit six bits.
    payloads: u32,
    target: u32,
}

const EMPTY: Mark = Mark { length: 0, bytes: 0, payloads: 0, target: NO_BRANCH };

pub struct Trail {
    mark: Mark,
    events: Box<[Event; MOST_EVENTS]>,
}

impl Default for Trail {
    fn default() -> Self {
        Self { mark: EMPTY, events: Box::new([Event::skipped(0); MOST_EVENTS]) }
    }
}

impl Trail {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.mark = EMPTY;
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        self.mark
    }

    /// Forgets what came after `mark`.
    #[inline(always)]
    pub fn rewind(&mut self, mark: Mark) {
        self.mark = mark;
    }

    #[inline(always)]
    pub fn events(&self) -> &[Event] {
        &self.events[..self.mark.length % MOST_EVENTS]
    }

    /// Where the block branched to, if it did.
    #[inline(always)]
    pub fn target(&self) -> Option<Address> {
        (self.mark.target != NO_BRANCH).then_some(Address(self.mark.target))
    }

    #[inline(always)]
    pub fn load(&mut self, index: usize, class: AccessClass) {
        self.access(Event::load(index, class), class);
    }

    #[inline(always)]
    pub fn store(&mut self, index: usize, class: AccessClass) {
        self.access(Event::store(index, class), class);
    }

    #[inline(always)]
    pub fn skipped(&mut self, index: usize) {
        debug_assert!(index < ACCESS as usize);
        self.keyed(Event::skipped(index), SKIPPED | index as u32);
    }

    #[inline(always)]
    pub fn operands(&mut self, index: usize, class: u32) {
        debug_assert!(class < ACCESS);
        self.keyed(Event::operands(index, class), OPERANDS | class);
    }

    #[inline(always)]
    pub fn branch(&mut self, index: usize, target: Address) {
        self.mark.target = target.0 & !1;
        self.push(Event::branch(index, target));
    }

    /// Any other event.
    pub fn rare(&mut self, event: Event) {
        self.mark.payloads = u32::MAX;
        self.push(event);
    }

    /// Equal for two whole runs of one block only if their events are equal, flash lines aside.
    #[inline(always)]
    pub(super) fn key(&self) -> Option<(u64, u32)> {
        let Mark { length, bytes, payloads, target } = self.mark;
        let is_short = length <= KEYED_EVENTS + usize::from(target != NO_BRANCH);
        (is_short && payloads < ACCESS).then_some((bytes, target))
    }

    /// The key, if there is one that is quick to be sure of.
    #[inline(always)]
    pub(super) fn usual_key(&self) -> Option<(u64, u32)> {
        let Mark { length, bytes, payloads, target } = self.mark;
        (length <= KEYED_EVENTS && payloads < ACCESS).then_some((bytes, target))
    }

    #[inline(always)]
    fn access(&mut self, event: Event, class: AccessClass) {
        let payload = class.0 & !AccessClass::LINE_MASK;
        self.mark.payloads |= payload;
        self.keyed(event, ACCESS | payload);
    }

    #[inline(always)]
    fn keyed(&mut self, event: Event, byte: u32) {
        self.mark.bytes = self.mark.bytes << 8 | u64::from(byte);
        self.push(event);
    }

    #[inline(always)]
    fn push(&mut self, event: Event) {
        let length = self.mark.length;
        self.mark.length = length + 1;
        self.events[length % MOST_EVENTS] = event;
    }
}
