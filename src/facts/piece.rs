//! The spaces that addresses lie in, and the ranges of words that value sets are made of.

use super::origin::{Heading, Origin, common_stride, kept_stride};
use crate::value::Range;
use smallvec::SmallVec;

/// Every frame is given these addresses: its function is entered with this stack pointer.
pub const FRAME_TOP: u32 = 0xd000_0000;
/// A function with a variable number of arguments pushes r0 to r3 just below the others.
pub const PUSHED_ARGUMENTS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub u32);

impl FrameId {
    const SITE: u32 = 1 << 30;

    /// An allocation site is kept like a frame, but stands for all the blocks that are got there.
    pub fn as_site(self) -> Self {
        Self(self.0 | Self::SITE)
    }

    pub fn index(self) -> usize {
        (self.0 & !Self::SITE) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    /// Plain words, and so addresses of the chip.
    Memory,
    Frame(FrameId),
    /// Whatever this register held when the function was entered.
    Entry(u8),
}

impl Space {
    pub fn is_site(self) -> bool {
        matches!(self, Self::Frame(frame) if frame == frame.as_site())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub space: Space,
    pub origin: Option<Origin>,
    pub range: Range,
}

impl Piece {
    pub const ANY: Self = Self::number(Range::FULL);

    /// Any word, and as a pointer one to any object or function in the blob.
    pub const WILD: Self = Self {
        origin: Some(Origin {
            address: 0,
            bias: 0,
            stride: 1,
            heading: Heading::Anywhere,
            has_index: false,
        }),
        ..Self::ANY
    };

    pub fn is_wild(&self) -> bool {
        self.origin == Self::WILD.origin
    }

    pub const fn number(range: Range) -> Self {
        Self { space: Space::Memory, origin: None, range }
    }

    /// The plain word that it is, if it is just one.
    pub fn constant(&self) -> Option<u32> {
        self.range.single().filter(|_| self.space == Space::Memory)
    }

    /// The address that it was made from, or is.
    pub fn source(&self) -> Origin {
        self.origin.unwrap_or(Origin::at(self.range.ends().0))
    }

    /// The stride of its index, or zero if it is one address.
    pub fn stride(&self) -> u32 {
        match self.origin {
            Some(origin) => origin.stride.into(),
            None => self.range.single().is_none().into(),
        }
    }

    /// The stride of a pointer that may be this one or `other`.
    pub fn stride_with(&self, other: &Self) -> u16 {
        let apart = self.source().biased().abs_diff(other.source().biased());
        kept_stride(common_stride(common_stride(self.stride(), other.stride()), apart))
    }

    /// The words that it may stand for. A frame's place is not known, only its alignment.
    pub fn words(&self) -> Range {
        let (mask, value) = self.range.known_bits();
        match self.space {
            Space::Memory => self.range,
            Space::Frame(_) => Range::with_bits(mask & 3, value),
            Space::Entry(_) => Range::FULL,
        }
    }
}

pub type Pieces = SmallVec<[Piece; 4]>;

/// Whether a set may be almost any word, as one is that was loaded from where much is mixed.
pub fn is_open(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| {
        piece.is_wild() || *piece == Piece::number(piece.range) && piece.range.count() > 1 << 28
    })
}

/// A byte of the chip's memory or of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(pub u64);

impl Location {
    pub fn new(space: Space, address: u32) -> Self {
        let frame = if let Space::Frame(FrameId(id)) = space { u64::from(id) + 1 } else { 0 };
        Self(frame << 32 | u64::from(address))
    }

    pub fn space(self) -> Space {
        ((self.0 >> 32) as u32).checked_sub(1).map_or(Space::Memory, |id| Space::Frame(FrameId(id)))
    }

    pub fn address(self) -> u32 {
        self.0 as u32
    }

    pub fn plus(self, bytes: i64) -> Self {
        Self(self.0.saturating_add_signed(bytes))
    }

    pub fn word(self) -> Self {
        Self(self.0 & !3)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Exact(u32),
    /// A constant that was computed from an address, as a byte of a copy is, and that address's index.
    Part(u32, u16),
    Set(u32),
}

impl Value {
    pub const NOTHING: Self = Self::Set(0);
    pub const ANY: Self = Self::Set(1);
    pub const WILD: Self = Self::Set(2);

    pub fn exact(self) -> Option<u32> {
        match self {
            Self::Exact(word) | Self::Part(word, _) => Some(word),
            Self::Set(_) => None,
        }
    }
}

/// The words that have the alignment which the members of `range` share.
pub fn aligned(range: Range) -> Range {
    let (mask, value) = range.known_bits();
    Range::with_bits(mask & !mask.wrapping_add(1) & 0x3f, value)
}
