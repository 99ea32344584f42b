//! The values that an input may take, as spans of its raw bits.
//!
//! Raw bits are zero-extended and ordered as unsigned numbers, so a signed or floating-point range
//! that crosses zero is two spans. The set is never empty.

use crate::environment::{Limits, ValueType};
use crate::image::Scalar;
use crate::value::{Compare, Domain, Logic, Range};
use std::ops::RangeInclusive;

/// How a type orders its bit patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Unsigned,
    TwosComplement,
    /// IEEE 754.
    SignAndMagnitude,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Allowed {
    bits: u8,
    /// Inclusive, sorted, and neither overlapping nor touching.
    spans: Vec<(u64, u64)>,
    /// These are addresses, and it may also be any number that the program does not follow.
    pub may_be_number: bool,
}

/// The low `bits` bits, for 1 to 64.
pub const fn low_mask(bits: u8) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Allowed {
    /// Every pattern of `bits` bits.
    pub fn any(bits: u8) -> Self {
        let spans = vec![(0, low_mask(bits))];
        Self { bits, spans, may_be_number: false }
    }

    /// The listed patterns, or `None` if there are none.
    pub fn values(bits: u8, values: impl IntoIterator<Item = u64>) -> Option<Self> {
        let masked = values.into_iter().map(|value| value & low_mask(bits));
        Self::of_spans(bits, masked.map(|value| (value, value)).collect())
    }

    /// The patterns from `low` through `high` in a type's order, or `None` if `low` is the greater.
    pub fn between(bits: u8, order: Order, low: u64, high: u64) -> Option<Self> {
        let (all, sign) = (low_mask(bits), 1 << (bits - 1));
        let (low, high) = (low & all, high & all);
        let spans = match (order, low >= sign, high >= sign) {
            (Order::Unsigned, ..) | (_, false, false) | (Order::TwosComplement, true, true) => {
                vec![(low, high)]
            }
            (_, false, true) => return None,
            (Order::TwosComplement, true, false) => vec![(0, high), (low, all)],
            (Order::SignAndMagnitude, true, false) => vec![(0, high), (sign, low)],
            (Order::SignAndMagnitude, true, true) => vec![(high, low)],
        };
        Self::of_spans(bits, spans)
    }

    /// What a type holds: for an enumeration its names, for a truth zero and one.
    pub fn of_type(of: &ValueType) -> Self {
        let named = match of.scalar {
            Scalar::Bool => Self::values(of.bits, [0, 1]),
            _ => Self::values(of.bits, of.names().iter().map(|(_, value)| *value as u64)),
        };
        named.unwrap_or_else(|| Self::any(of.bits))
    }

    /// What a declaration allows.
    pub fn within(of: &ValueType, limits: &Limits) -> Self {
        let order = match (of.is_real(), of.is_signed()) {
            (true, _) => Order::SignAndMagnitude,
            (_, true) => Order::TwosComplement,
            _ => Order::Unsigned,
        };
        let listed =
            limits.values.as_ref().and_then(|all| Self::values(of.bits, all.iter().copied()));
        let ranged = limits.range.and_then(|[low, high]| Self::between(of.bits, order, low, high));
        listed.or(ranged).unwrap_or_else(|| Self::of_type(of))
    }

    /// These values and one more.
    pub fn with(self, value: u64) -> Self {
        if self.contains(value) {
            return self;
        }
        let one = Self { spans: vec![(value, value)], ..self };
        self.union(&one)
    }

    pub fn union(self, other: &Self) -> Self {
        let may_be_number = self.may_be_number || other.may_be_number;
        let both = Self::of_spans(self.bits, [&self.spans[..], &other.spans].concat());
        Self { may_be_number, ..both.unwrap_or(self) }
    }

    /// The patterns from the first through the second of each pair, or `None` if there are none.
    pub fn of_spans(bits: u8, mut given: Vec<(u64, u64)>) -> Option<Self> {
        given.retain(|(low, high)| low <= high);
        given.sort_unstable();
        let mut spans: Vec<(u64, u64)> = Vec::new();
        for (low, high) in given {
            match spans.last_mut() {
                Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
                _ => spans.push((low, high)),
            }
        }
        (!spans.is_empty()).then_some(Self { bits, spans, may_be_number: false })
    }

    /// Whether it can be nothing but `value`.
    pub fn is_only(&self, value: u64) -> bool {
        self.spans == [(value, value)] && !self.may_be_number
    }

    pub fn spans(&self) -> &[(u64, u64)] {
        &self.spans
    }

    pub fn is_any(&self) -> bool {
        self.spans == [(0, low_mask(self.bits))]
    }

    pub fn contains(&self, value: u64) -> bool {
        let next = self.spans.partition_point(|span| span.1 < value);
        self.spans.get(next).is_some_and(|span| span.0 <= value)
    }

    /// Whether `value` (low word first) is allowed. Up to 32 bits the high word is not looked at.
    pub fn holds<D: Domain>(&self, d: &mut D, value: [D::Word; 2]) -> D::Bit {
        let mut any = d.bit(false);
        for &(low, high) in &self.spans {
            let (low, high) = (constant(d, low), constant(d, high));
            let (below, above) = (self.less(d, value, low), self.less(d, high, value));
            let outside = d.logic(Logic::Or, below, above);
            let inside = d.negate(outside);
            any = d.logic(Logic::Or, any, inside);
        }
        any
    }

    fn less<D: Domain>(&self, d: &mut D, a: [D::Word; 2], b: [D::Word; 2]) -> D::Bit {
        let low = d.compare(Compare::LessUnsigned, a[0], b[0]);
        if self.bits <= 32 {
            return low;
        }
        let high = d.compare(Compare::LessUnsigned, a[1], b[1]);
        let tied = d.compare(Compare::Equal, a[1], b[1]);
        d.select_bit(tied, low, high)
    }

    /// The shortest interval that holds every allowed low word. It wraps if its start is the greater.
    pub fn hull(&self) -> RangeInclusive<u32> {
        let (Ok(first), Ok(last)) = (u32::try_from(self.nth(0)), u32::try_from(self.last())) else {
            return 0..=u32::MAX;
        };
        let gaps = self.spans.windows(2);
        let wrapped = gaps.map(|pair| (pair[1].0 as u32, pair[0].1 as u32));
        let candidates = std::iter::once((first, last)).chain(wrapped);
        let shortest = candidates.min_by_key(|(low, high)| high.wrapping_sub(*low));
        let (low, high) = shortest.unwrap_or((first, last));
        low..=high
    }

    /// The low words that have the alignment which all these values share.
    pub fn bits_in_common(&self) -> Range {
        let first = self.nth(0);
        let differing = self
            .spans
            .iter()
            .fold(0, |all, &(low, high)| all | (low ^ first) | u64::from(low != high));
        Range::with_bits(
            ((differing & differing.wrapping_neg()).wrapping_sub(1)) as u32,
            first as u32,
        )
    }

    fn last(&self) -> u64 {
        self.spans.last().map_or(0, |span| span.1)
    }

    /// How many values there are. Saturates, for all 64 bits.
    pub fn count(&self) -> u64 {
        let sizes = self.spans.iter().map(|s| (s.1 - s.0).saturating_add(1));
        sizes.fold(0, u64::saturating_add)
    }

    /// The value at `index` in unsigned order, or the last if there are fewer.
    pub fn nth(&self, mut index: u64) -> u64 {
        for &(low, high) in &self.spans {
            if index <= high - low {
                return low + index;
            }
            index -= high - low + 1;
        }
        self.last()
    }

    /// The allowed pattern closest to the low bits of `value`.
    pub fn nearest(&self, value: u64) -> u64 {
        let value = value & low_mask(self.bits);
        let clamped = self.spans.iter().map(|&(low, high)| value.clamp(low, high));
        let closest = clamped.min_by_key(|candidate| candidate.abs_diff(value));
        closest.unwrap_or(value)
    }
}

/// `value` as two words, the low one first.
pub fn constant<D: Domain>(d: &mut D, value: u64) -> [D::Word; 2] {
    [d.word(value as u32), d.word((value >> 32) as u32)]
}

/// The value of two concrete words, the low one first.
pub const fn joined(words: [u32; 2]) -> u64 {
    (words[1] as u64) << 32 | words[0] as u64
}
