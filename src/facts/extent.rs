//! Stretches of the address space.

use crate::value::Range;

/// Bytes from `first` through `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extent {
    pub first: u32,
    pub last: u32,
}

impl Extent {
    pub const ALL: Self = Self { first: 0, last: u32::MAX };

    pub fn of(first: u32, bytes: u32) -> Self {
        Self { first, last: first.saturating_add(bytes.max(1) - 1) }
    }

    /// What lies before `other`, and what lies after it.
    pub fn without(self, other: Self) -> impl Iterator<Item = Self> {
        let before =
            other.first.checked_sub(1).map(|last| Self { last: last.min(self.last), ..self });
        let after =
            other.last.checked_add(1).map(|first| Self { first: first.max(self.first), ..self });
        before.into_iter().chain(after).filter(|part| part.first <= part.last)
    }

    /// The same bytes, sorted and with no two extents overlapping.
    pub fn merged(extents: Vec<Self>) -> Vec<Self> {
        Self::merged_where(extents, 1)
    }

    /// The same, joining those that start within `reach` bytes of the last one's end.
    pub fn merged_where(mut extents: Vec<Self>, reach: u32) -> Vec<Self> {
        extents.sort_unstable();
        extents.dedup_by(|next, kept| {
            let touches = next.first <= kept.last.saturating_add(reach);
            kept.last = if touches { kept.last.max(next.last) } else { kept.last };
            touches
        });
        extents
    }

    pub fn contains(self, address: u32) -> bool {
        (self.first..=self.last).contains(&address)
    }

    /// Whether one of the `merged` extents has this byte.
    pub fn any_holds(merged: &[Self], address: u32) -> bool {
        merged
            .get(merged.partition_point(|it| it.last < address))
            .is_some_and(|it| it.contains(address))
    }

    pub fn meets(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    /// The members of `range` that lie in it.
    pub fn clip(self, range: Range) -> Option<Range> {
        let inside = Range::between(self.first, self.last);
        let both = range.meet(inside)?;
        let (mask, value) = range.known_bits();
        if both.within(inside) { Some(both) } else { inside.meet(Range::with_bits(mask, value)) }
    }
}
