//! Where a pointer came from, and the steps that an index takes from there.

use crate::value::Range;
use smallvec::{SmallVec, smallvec};

/// An array with no more elements than this has them told apart.
const MOST_STEPS: u32 = 64;

/// The stride of a pointer that has either of two, where zero stands for no index at all.
pub fn common_stride(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// A stride as an origin keeps it. One below a word's is of no use.
pub fn kept_stride(stride: u32) -> u16 {
    u16::try_from(stride).ok().filter(|&stride| stride > 4).unwrap_or(1)
}

/// Which way an unknown index may lead from a pointer's origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Heading {
    Up,
    Either,
    /// Anywhere in the object, whatever is added.
    InObject,
    /// Anywhere in a heap, as an allocator's links do.
    InHeap,
    /// From object to object, as start-up walks the sections that the linker lays out.
    Across,
    /// To any object in the blob.
    Anywhere,
}

/// The address that a pointer was made from, before an unknown index was added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub address: u32,
    /// The constants added since, such as a field's offset.
    pub bias: i32,
    /// The index that was added is a multiple of this, as the size of an array's elements.
    pub stride: u16,
    pub heading: Heading,
    /// An index was added. A pointer that has only been stepped has none.
    pub has_index: bool,
}

impl Origin {
    pub fn at(address: u32) -> Self {
        Self { address, bias: 0, stride: 1, heading: Heading::Up, has_index: false }
    }

    pub fn biased(self) -> u32 {
        self.address.wrapping_add_signed(self.bias)
    }

    /// Whether an index can lead here, as far as the stride says.
    pub fn is_in_step(self, address: u32) -> bool {
        address.abs_diff(self.biased()).is_multiple_of(self.stride.into())
    }

    /// The members of `range`, which lies in one object, that an index can lead to. They are listed
    /// if the range has others too, and they are few.
    pub fn steps_in(self, range: Range) -> SmallVec<[Range; 2]> {
        let ((low, high), stride) = (range.unsigned(), u32::from(self.stride));
        let alignment: u32 = 1 << range.known_bits().0.trailing_ones().min(16);
        if alignment.is_multiple_of(stride) && self.is_in_step(low)
            || (high - low) / stride >= MOST_STEPS
        {
            return smallvec![range];
        }
        let ahead = (i64::from(self.biased()) - i64::from(low)).rem_euclid(stride.into()) as u32;
        let steps = (low.saturating_add(ahead)..=high).step_by(stride as usize);
        steps.filter(|&at| range.contains(at)).map(Range::exactly).collect()
    }
}
