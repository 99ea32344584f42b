//! Widening: how a value set that keeps growing is made to stop.

use super::memo::Widening;
use super::objects::Class;
use super::origin::Heading;
use super::piece::{Piece, Pieces, Space, Value, aligned, is_open};
use super::value::{LONGEST_STEP, Values, order};
use crate::machine::Kind;
use crate::value::Range;

/// One that has walked through this many objects may go anywhere in their memory.
const MOST_WALKED: usize = 48;
/// One that points at so many places in an object is taken to walk it.
const MOST_MEMBERS: usize = 16;
/// A walk is not taken to end at an address that is so far off.
const LONGEST_WALK: u32 = 1 << 14;

impl Values {
    pub fn note_threshold(&mut self, constant: u32) {
        if (2..=0xffff).contains(&constant) && !self.thresholds.contains(&constant) {
            self.thresholds.rotate_right(1);
            self.thresholds[0] = constant;
        }
    }

    /// Notes what a pointer is compared with, which may be where its walk ends.
    pub fn note_end(&mut self, value: Value) {
        if self.count(value) == 1
            && value.exact().is_none_or(|word| !self.objects.is_near_null(word))
            && value != Value::ANY
            && let [only] = self.pieces(value)[..]
            && let Some(at) = only.range.single().filter(|_| self.class(&only) == Class::Data)
            && !self.ends.contains(&(only.space, at))
        {
            self.ends.rotate_right(1);
            self.ends[0] = (only.space, at);
        }
    }

    /// The range of a pointer that walks up as far as the nearest such end.
    fn up_to_end(&self, walker: &Piece, grown: Range) -> Option<Range> {
        let ((low, high), origin) = (grown.unsigned(), walker.origin?);
        let is_ahead = |&&(space, end): &&(Space, u32)| {
            space == walker.space
                && end > high
                && end - low < LONGEST_WALK
                && origin.is_in_step(end)
        };
        let end = self.ends.iter().filter(is_ahead).map(|it| it.1).min()?;
        let step = u32::max(
            origin.stride.into(),
            1 << aligned(grown).known_bits().0.trailing_ones().min(2),
        );
        let last = if end - high >= step { end - step } else { end };
        Some(Range::between(low, last).narrowed(aligned(grown)))
    }

    fn widened(&self, how: Widening, old: Range, grown: Range) -> Range {
        let ((least, most), (low, high)) = (old.ends(), grown.ends());
        let (mask, value) = grown.known_bits();
        let thresholds = self.thresholds.into_iter().flat_map(|one| [one.saturating_sub(1), one]);
        let limits =
            thresholds.filter(|_| how == Widening::Thresholds).chain([0xff, 0xffff, 0x7fff_ffff]);
        match (how, limits.filter(|&limit| low <= high && high <= limit).min()) {
            (Widening::Bits, _) => Range::with_bits(mask, value),
            (Widening::Alignment | Widening::Objects, _) | (_, None) => aligned(grown),
            (_, Some(limit)) => Range::between(
                if low < least { 0 } else { low },
                if high == most { high } else { limit },
            )
            .narrowed(aligned(grown)),
        }
    }

    /// A set that holds both, and that stops growing after a few such steps.
    pub fn widen(&mut self, old: Value, new: Value, numbers: Widening) -> Value {
        if old == Value::NOTHING || self.join(old, new) == old {
            return self.join(old, new);
        }
        let key = (old, new, numbers);
        if self.join(old, new) == Value::WILD {
            return Value::WILD;
        } else if let Some(&known) = self
            .memo
            .widenings
            .get(&key)
            .filter(|_| numbers != Widening::Thresholds || self.count(old) > 8)
        {
            return self.join(old, known);
        }
        let (mut pieces, before) = (self.pieces(old), self.pieces(old));
        for piece in self.pieces(new) {
            match self.class(&piece) {
                _ if before.binary_search_by_key(&order(&piece), order).is_ok() => {}
                Class::Number if piece.space == Space::Memory => {
                    let known = pieces.iter().filter(|known| self.is_number(known));
                    let range = match known.map(|known| known.range).reduce(Range::join) {
                        Some(range) if piece.range.within(range) => range,
                        Some(range) => self.widened(numbers, range, range.join(piece.range)),
                        None => piece.range,
                    };
                    pieces.push(Piece::number(range));
                    self.merge_numbers(&mut pieces);
                }
                Class::Data if !piece.is_wild() => self.widen_pointer(&mut pieces, piece, numbers),
                _ => pieces.push(piece),
            }
        }
        let fragments = self.widen(self.fragments(old), self.fragments(new), numbers);
        if numbers == Widening::Objects {
            self.untangle(&mut pieces, 1);
        }
        let widened = self.make(pieces, fragments);
        self.memo.widenings.insert(key, widened);
        widened
    }

    /// Whether `new` looks like the next step of a walk that has come to `nearest`, and not like another
    /// member of the same structure.
    fn is_walk(&self, pieces: &Pieces, nearest: &Piece, new: &Piece) -> bool {
        let (Some(last), Some(next)) = (nearest.range.single(), new.range.single()) else {
            return true;
        };
        let (object, step) = (self.object_of(new), next.wrapping_sub(last));
        let members = pieces.iter().filter(|it| self.object_of(it) == object);
        let is_known = |at: u32| members.clone().any(|it| it.range.single() == Some(at));
        last.abs_diff(next) < 4
            || new.space == Space::Memory && !self.objects.is_variable(next)
            || is_known(last.wrapping_sub(step))
            || members.clone().count() >= MOST_MEMBERS
    }

    fn widen_pointer(&mut self, pieces: &mut Pieces, new: Piece, how: Widening) {
        let (object, source) = (self.objects.object(new.source().address), new.source());
        let is_crowded =
            pieces.len() > MOST_WALKED && new.space == Space::Memory && !is_open(pieces);
        let distance = |old: &Piece| old.source().address.abs_diff(source.address);
        let mut near = Vec::new();
        for (index, old) in pieces.iter().enumerate().filter(|(_, old)| old.space == new.space) {
            let is_same = new.space != Space::Memory || object.contains(old.source().address);
            let is_across = old.source().heading == Heading::Across
                && self.objects.area(source.address).contains(old.source().address);
            let is_step = is_crowded
                && distance(old) <= LONGEST_STEP
                && new.origin.is_none()
                && self.objects.kind(source.address) == Kind::Ram;
            if (is_same || is_across || is_step) && self.class(old) == Class::Data && !old.is_wild()
            {
                near.push((!is_same, old.origin.is_none(), distance(old), index));
            }
        }
        let Some((is_elsewhere, .., index)) = near.into_iter().min() else {
            return pieces.push(new);
        };
        if !is_elsewhere && !self.is_walk(pieces, &pieces[index], &new) {
            return pieces.push(new);
        }
        let old = &mut pieces[index];
        let (mut origin, (low, _)) = (old.source(), old.range.ends());
        // A pointer that was made from a lower address of the object is no step down.
        if !is_elsewhere && source.address < origin.address && new.origin.is_some() {
            return pieces.push(new);
        }
        let is_lower = source.biased() < origin.address
            || old.range.count() < 1 << 16 && (new.range.ends().0.wrapping_sub(low) as i32) < 0;
        let is_other_part = new.space == Space::Memory
            && !is_elsewhere
            && !is_lower
            && self
                .objects
                .confine(origin, Range::FULL)
                .iter()
                .all(|r| !r.contains(source.address));
        if is_other_part {
            return pieces.push(new);
        }
        let heading = match (is_elsewhere, is_lower) {
            (true, _) => Heading::Across,
            (_, true) => Heading::Either,
            _ => Heading::Up,
        };
        origin.heading = origin.heading.max(heading).max(source.heading);
        origin.has_index |= source.has_index;
        origin.stride = if origin.heading > Heading::Either { 1 } else { old.stride_with(&new) };
        old.origin = Some(origin);
        if !new.range.within(old.range) {
            let grown = old.range.join(new.range);
            let tries_end = how == Widening::Thresholds && origin.heading == Heading::Up;
            let bounded = tries_end.then(|| self.up_to_end(old, grown)).flatten();
            old.range = bounded.unwrap_or(aligned(grown));
        }
    }
}
