//! Operations on value sets, forwards and backwards.
//!
//! A pointer plus a number points into the same object. Any other operation on a pointer gives a
//! number that keeps the pointer as a fragment, which comes back when parts are put together again.

use super::extent::Extent;
use super::memo::Linear;
use super::objects::{Class, FOLDED_BYTES, LOW_MEMORY};
use super::origin::{Heading, Origin, common_stride, kept_stride};
use super::piece::{Piece, Pieces, Space, Value, aligned, is_open};
use super::value::{MOST_NUMBERS, Values};
use crate::isa::Size;
use crate::machine::Kind;
use crate::value::{Binary, Domain, Range, Ranges, Unary};

/// Operands with more pairs of pieces than this are taken by their ranges.
pub const MOST_PAIRS: usize = 256;
/// No table is longer than this where a number's range alone leaves its entries to be listed.
const MOST_SCALED: u64 = 2 * MOST_NUMBERS as u64;

/// So many addresses may be put together from numbers, as from a base and short offsets.
const FEW_ADDRESSES: usize = 4;
/// No object is larger than this.
const LARGEST_BIAS: u32 = 1 << 19;

impl Values {
    /// The pointers that it holds, whole or in part.
    pub fn provenance(&mut self, value: Value) -> Value {
        if let Some(&known) = self.memo.provenances.get(&value) {
            return known;
        }
        let mut pointers = self.pointers(value);
        pointers.retain(|piece| {
            piece.space != Space::Memory
                || piece.source().address >= LOW_MEMORY
                || piece.origin.is_none()
                || piece.is_wild()
        });
        let whole = self.make(pointers, Value::NOTHING);
        let all = self.join(whole, self.fragments(value));
        *self.memo.provenances.entry(value).or_insert(all)
    }

    /// `value`, which may also be any pointer that it holds fragments of, if it is wide enough.
    pub fn reassembled(&mut self, value: Value) -> Value {
        let fragments = self.fragments(value);
        if fragments == Value::NOTHING || self.hull(value).unsigned().1 <= 0xffff {
            return value;
        }
        if let Some(&known) = self.memo.reassembled.get(&value) {
            return known;
        }
        let mut pieces = self.pieces(value);
        let hull = self.hull(value);
        pieces
            .extend(self.pieces(fragments).into_iter().filter(|p| p.words().meet(hull).is_some()));
        let whole = self.make(pieces, fragments);
        *self.memo.reassembled.entry(value).or_insert(whole)
    }

    /// `value` as a variable holds it that no pointer is copied into byte by byte.
    pub fn without_fragments(&mut self, value: Value) -> Value {
        if self.fragments(value) == Value::NOTHING {
            return value;
        }
        let known = self.memo.plain.get(&value).copied();
        let plain = known.unwrap_or_else(|| self.make(self.pieces(value), Value::NOTHING));
        *self.memo.plain.entry(value).or_insert(plain)
    }

    /// `value` as characters, which are no pointer whatever they look like.
    pub fn as_number(&mut self, value: Value) -> Value {
        match self.hull(value) {
            hull if hull.unsigned().1 <= 0xffff => self.without_fragments(value),
            _ if self.provenance(value) == Value::NOTHING => value,
            _ => Value::ANY,
        }
    }

    /// Any number of this size, with the fragments of `from`.
    pub fn part_of(&mut self, from: Value, size: Size) -> Value {
        if from == Value::NOTHING && size == Size::Word {
            return Value::ANY;
        } else if let Some(&known) = self.memo.parts.get(&(from, size)) {
            return known;
        }
        let fragments = self.provenance(from);
        let any = self.make([Piece::number(Range::between(0, size.mask()))][..].into(), fragments);
        let part = self.reassembled(any);
        *self.memo.parts.entry((from, size)).or_insert(part)
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        if let Value::Exact(word) = a {
            return Value::Exact(op.apply(word));
        }
        let each = self.pieces(a).into_iter().map(|p| Piece::number(Ranges.unary(op, p.words())));
        let fragments = if op == Unary::LeadingZeros { Value::NOTHING } else { self.provenance(a) };
        self.make(each.collect(), fragments)
    }

    pub fn binary(&mut self, op: Binary, operands: [Value; 2]) -> Value {
        self.binary_of(op, operands, [Linear::ANY; 2])
    }

    /// The same, given what is known of how the operands were computed.
    pub fn binary_of(&mut self, op: Binary, [a, b]: [Value; 2], forms: [Linear; 2]) -> Value {
        let forms = if matches!(op, Binary::Add | Binary::Sub | Binary::Or) {
            forms
        } else {
            [Linear::ANY; 2]
        };
        match (op, a, b) {
            (_, Value::Exact(a), Value::Exact(b)) => return self.of_constants(op, a, b),
            (Binary::And, _, Value::Exact(u32::MAX))
            | (Binary::Add | Binary::Sub | Binary::Or | Binary::Xor, _, Value::Exact(0))
            | (Binary::ShiftLeft | Binary::ShiftRight | Binary::RotateRight, _, Value::Exact(0)) => {
                return a;
            }
            (Binary::Add | Binary::Or, Value::Exact(0), _) => return b,
            _ => {}
        }
        let key = (op, [a, b], forms);
        let result = self.memo.results.get(&key).copied().unwrap_or_else(|| match op {
            Binary::Add | Binary::Sub => self.of_sets(op, [a, b], forms),
            // The others mostly work on numbers, whose fragments are never put together.
            _ => self.keeping_all(|this| this.of_sets(op, [a, b], forms)),
        });
        *self.memo.results.entry(key).or_insert(result)
    }

    /// What is cut out of a variable's address keeps it as a fragment.
    pub fn of_constants(&mut self, op: Binary, a: u32, b: u32) -> Value {
        let (result, objects) = (op.apply(a, b), &self.objects);
        let may_cut = match op {
            Binary::Add | Binary::Sub => result < a && result == a - objects.area(a).first,
            _ => keeps_much(op, b) && result < a,
        };
        if may_cut && objects.is_in_use(a) { self.part(result, a) } else { Value::Exact(result) }
    }

    fn of_sets(&mut self, op: Binary, [a, b]: [Value; 2], forms: [Linear; 2]) -> Value {
        let has_parts = [a, b].map(|it| self.fragments(it) != Value::NOTHING);
        let is_apart = self.hull(a).possible_bits() & self.hull(b).possible_bits() == 0;
        let op =
            if op == Binary::Add && has_parts == [true; 2] && is_apart { Binary::Or } else { op };
        let (mut left, mut right) = (self.pieces(a), self.pieces(b));
        if op == Binary::Mul && b.exact().is_some() {
            left = listed(left);
        } else if op == Binary::Mul && a.exact().is_some() {
            right = listed(right);
        }
        if matches!(op, Binary::Add | Binary::Sub) && self.is_base(&left) {
            self.as_index(&mut right);
        } else if op == Binary::Add && self.is_base(&right) {
            self.as_index(&mut left);
        } else if !matches!(op, Binary::Add | Binary::Sub | Binary::And | Binary::Or) {
            // The result is a number, so an address among any numbers adds nothing to it.
            [&mut left, &mut right].into_iter().for_each(|pieces| self.as_index(pieces));
        }
        if left.len() * right.len() > MOST_PAIRS {
            self.coarsen(&mut left);
            self.coarsen(&mut right);
        }
        if left.len() * right.len() > 4 * MOST_PAIRS && left.len().min(right.len()) > 1 {
            // Two wide sets of pointers: either may be the base, and the other its index.
            let (hull_a, hull_b) = (self.hull(a), self.hull(b));
            let (hull_a, hull_b) = (self.number(hull_a), self.number(hull_b));
            let (first, second) =
                (self.binary_of(op, [a, hull_b], forms), self.binary_of(op, [hull_a, b], forms));
            return self.join(first, second);
        }
        if matches!(op, Binary::Add | Binary::Sub) {
            // Nothing is added to a function's address, so where it may be a number that stands for it.
            for pieces in [&mut left, &mut right].into_iter().filter(|pieces| is_open(pieces)) {
                pieces.retain(|piece| self.class(piece) != Class::Code);
            }
            if left.len() > 1 && right.len() > 1 && is_open(&left) && is_open(&right) {
                // Either may be the base, and the other its index.
                let first = self.binary_of(op, [a, Value::ANY], forms);
                let second = if op == Binary::Add {
                    self.binary_of(op, [Value::ANY, b], forms)
                } else {
                    first
                };
                return self.join(first, second);
            }
        }
        let (mut pieces, mut lookalikes) = (Pieces::new(), Pieces::new());
        let keeps_pointers = matches!(op, Binary::Add | Binary::Sub | Binary::And | Binary::Or);
        let is_sum = matches!(op, Binary::Add | Binary::Sub);
        let is_tangled =
            [&left, &right].map(|pieces| is_sum && pieces.len() > 1 && is_open(pieces));
        for (x, y) in left.iter().flat_map(|x| right.iter().map(move |y| (x, y))) {
            let mut piece = self.of_pieces(op, [*x, *y], forms);
            if is_tangled[0] && self.class(x) == Class::Data {
                piece = self.kept_inside(x, piece);
            } else if is_tangled[1] && op == Binary::Add && self.class(y) == Class::Data {
                piece = self.kept_inside(y, piece);
            }
            let is_near = |operand: &Piece| {
                piece.space != Space::Memory
                    || piece.origin.is_some()
                    || operand.source().address.abs_diff(piece.source().address) <= LARGEST_BIAS
            };
            let is_derived = keeps_pointers
                && [x, y]
                    .into_iter()
                    .any(|operand| self.class(operand) != Class::Number && is_near(operand));
            // A number that only looks like an address is kept in a range, so as not to pass for one.
            if !is_derived && left.len() * right.len() > 1 && self.class(&piece) != Class::Number {
                lookalikes.push(piece);
            } else {
                pieces.push(piece);
            }
        }
        let is_placing =
            keeps_pointers || op == Binary::ShiftLeft && b.exact().is_some_and(|by| by >= 8);
        match lookalikes.iter().map(|piece| piece.range).reduce(Range::join) {
            Some(range) if !is_placing || lookalikes.len() > FEW_ADDRESSES => {
                pieces.push(Piece::number(range.join(Range::exactly(range.ends().0 ^ 1))));
            }
            _ => pieces.extend(lookalikes),
        }
        let fragments = match op {
            Binary::Add | Binary::Sub if b.exact().is_some() => self.fragments(a),
            Binary::Add | Binary::Sub => Value::NOTHING,
            Binary::And if b.exact().is_some_and(|mask| mask.count_ones() < 8) => Value::NOTHING,
            Binary::And | Binary::Or
                if pieces
                    .iter()
                    .any(|piece| piece.origin.is_some() || self.class(piece) != Class::Number) =>
            {
                self.join(self.fragments(a), self.fragments(b))
            }
            Binary::And | Binary::Or | Binary::Xor => {
                let (a, b) = (
                    self.provenance(a),
                    b.exact().map_or_else(|| self.provenance(b), |_| Value::NOTHING),
                );
                self.join(a, b)
            }
            Binary::ShiftLeft | Binary::ShiftRight | Binary::RotateRight
                if b.exact().is_some_and(|by| by % 8 == 0) =>
            {
                self.provenance(a)
            }
            _ if b.exact().is_none_or(|by| keeps_much(op, by)) => {
                let wholes = self.computed_from(a);
                self.make(wholes, Value::NOTHING)
            }
            _ => Value::NOTHING,
        };
        let is_listed =
            pieces.len() <= MOST_NUMBERS && pieces.iter().all(|p| p.constant().is_some());
        let value = self.make(pieces, fragments);

        if matches!(op, Binary::Or | Binary::Xor) && !is_listed {
            self.reassembled(value)
        } else {
            value
        }
    }

    /// The variables whose addresses a value surely is or was computed from, unless it may be any
    /// byte or word, as what is copied may.
    pub fn computed_from(&mut self, value: Value) -> Pieces {
        let is_narrow = |it: &Piece| {
            let (low, high) = it.range.unsigned();
            it.origin.is_some() && !it.is_wild() || low == high || low > 0xffff
        };
        let (pieces, fragments) = (self.pieces(value), self.fragments(value));
        let is_variable = |it: &Piece| {
            matches!(it.space, Space::Frame(_)) || self.objects.is_in_use(it.source().address)
        };
        match () {
            () if pieces.iter().all(|it| is_narrow(it) && is_variable(it)) => pieces,
            () if pieces.iter().all(is_narrow) => {
                self.pieces(fragments).into_iter().filter(is_variable).collect()
            }
            () => Pieces::new(),
        }
    }

    /// One pointer among many that steps out of its object does not become one to the next: it is
    /// not the one that the code is meant for.
    fn kept_inside(&self, base: &Piece, moved: Piece) -> Piece {
        let (from, to) = (base.source(), moved.source());
        let is_derived = moved.origin.is_none_or(|origin| origin.address == from.address);
        if base.space != Space::Memory || from.heading > Heading::Either || !is_derived {
            return moved;
        }
        let (from, to) = (from.biased(), to.biased());
        let home = self.objects.object(from);
        let is_end = from == home.first && self.objects.may_end_array(from);
        match () {
            () if home.contains(to) && moved.origin.is_some() && !is_end => {
                self.confined(moved, home)
            }
            () if home.contains(to) || is_end && to < from || !self.objects.has_symbols() => moved,
            () if self.objects.kind(from) != Kind::Ram
                && self.objects.kind(from) != Kind::Flash =>
            {
                moved
            }
            () if to.wrapping_sub(home.first.wrapping_sub(FOLDED_BYTES))
                <= home.last - home.first + FOLDED_BYTES + 1 =>
            {
                let origin = Origin { heading: Heading::InObject, ..Origin::at(home.first) };
                Piece { origin: Some(origin), range: aligned(moved.range), ..*base }
            }
            () => Piece::ANY,
        }
    }

    /// The same pointer, kept from the objects beside `home` that an index might otherwise reach.
    fn confined(&self, pointer: Piece, home: Extent) -> Piece {
        let reach = self.objects.confine(pointer.source(), pointer.range);
        if reach.iter().all(|range| home.contains(range.unsigned().0))
            || !self.objects.has_symbols()
        {
            return pointer;
        }
        let origin = Origin { heading: Heading::InObject, ..Origin::at(home.first) };
        Piece { origin: Some(origin), ..pointer }
    }

    /// Whether these are addresses, null aside, and no numbers that may pass for them.
    fn is_base(&mut self, pieces: &Pieces) -> bool {
        let mut others = pieces.iter().filter(|piece| piece.constant() != Some(0)).peekable();
        others.peek().is_some()
            && others.all(|piece| {
                self.class(piece) == Class::Data
                    && (piece.space != Space::Memory || piece.source().address >= LOW_MEMORY)
            })
    }

    /// Drops the pieces that a wide number among them has anyway.
    fn as_index(&mut self, pieces: &mut Pieces) {
        pieces.iter_mut().filter(|piece| piece.is_wild()).for_each(|piece| *piece = Piece::ANY);
        let is_wide =
            |piece: &&Piece| **piece == Piece::number(piece.range) && piece.range.count() > 1 << 16;
        if let Some(&wide) = pieces.iter().find(is_wide) {
            pieces.retain(|piece| *piece == wide || !piece.words().within(wide.range));
        }
    }

    /// Makes one range of the numbers.
    fn coarsen(&mut self, pieces: &mut Pieces) {
        let numbers = pieces.iter().filter(|piece| self.class(piece) == Class::Number);
        let hull = numbers.map(Piece::words).reduce(Range::join);
        pieces.retain(|piece| self.class(piece) != Class::Number);
        pieces.extend(hull.map(Piece::number));
    }

    fn of_pieces(&mut self, op: Binary, [a, b]: [Piece; 2], forms: [Linear; 2]) -> Piece {
        let plain = Piece::number(Ranges.binary(op, a.words(), b.words()));
        if plain.constant().is_some() && a.origin.is_none() && b.origin.is_none() {
            return plain;
        }
        // Where flash starts at zero a number may pass for an address, so the higher is the base.
        let mut rank = |piece: &Piece| {
            (self.class(piece) == Class::Data).then(|| (piece.space, piece.source().address))
        };
        let (left, right) = (rank(&a), rank(&b));
        let is_low =
            |rank: Option<(Space, u32)>| rank.is_none_or(|(_, address)| address < LOW_MEMORY);
        let is_mask = |piece: Piece| piece.constant().is_some_and(|mask| mask >= 0xffff_0000);
        match op {
            Binary::Sub if a.space == b.space && matches!(a.space, Space::Frame(_)) => {
                Piece::number(Ranges.binary(op, a.range, b.range))
            }
            Binary::Add if (a.is_wild() || b.is_wild()) && is_low(left) && is_low(right) => {
                let other = if a.is_wild() { b } else { a };
                // Either may be the base, so the other is not to be lost.
                if self.class(&other) == Class::Data
                    && !other.is_wild()
                    && self.most_objects.is_some()
                {
                    self.forgotten.push(other);
                }
                Piece::WILD
            }
            Binary::Sub if left.is_some() && is_low(right) => {
                moved(op, a, b, Linear { bias: forms[1].bias.wrapping_neg(), ..forms[1] })
            }
            Binary::And if left.is_some() && is_mask(b) => {
                let origin = a.origin.map(|origin| Origin { stride: 1, ..origin });
                Piece { range: Ranges.binary(op, a.range, b.range), origin, ..a }
            }
            Binary::Add | Binary::Or if left.max(right).is_some() => {
                let (base, by, form) =
                    if left >= right { (a, b, forms[1]) } else { (b, a, forms[0]) };
                if op == Binary::Add || by.words().unsigned().1 < 1 << 16 {
                    moved(op, base, by, form)
                } else {
                    plain
                }
            }
            _ => plain,
        }
    }

    /// `size` bytes from byte `offset` of a value.
    pub fn extract(&mut self, value: Value, offset: u32, size: Size) -> Value {
        if let Value::Exact(word) = value
            && size < Size::Word
        {
            let part = word >> (8 * offset) & size.mask();
            let is_address = word > size.mask()
                && self.class(&Piece::number(Range::exactly(word))) != Class::Number;
            return if is_address { self.part(part, word) } else { Value::Exact(part) };
        }
        let shifted = self.binary(Binary::ShiftRight, [value, Value::Exact(8 * offset)]);
        if self.hull(shifted).unsigned().1 <= size.mask() {
            return shifted;
        }
        self.binary(Binary::And, [shifted, Value::Exact(size.mask())])
    }

    /// A word made of these parts, each with its offset. Unless they are constants, it is an address
    /// only if they hold the fragments of one.
    pub fn composed(&mut self, parts: impl IntoIterator<Item = (u32, Value)>) -> Value {
        let (mut word, mut fragments) = (Value::Exact(0), Value::NOTHING);
        for (offset, part) in parts {
            let placed = self.binary(Binary::ShiftLeft, [part, Value::Exact(8 * offset)]);
            word = self.binary(Binary::Or, [placed, word]);
            fragments = self.join(fragments, self.fragments(part));
        }
        if word.exact().is_some() || fragments == Value::NOTHING && self.pointers(word).is_empty() {
            return word;
        }
        let number = self.make([Piece::number(self.hull(word))][..].into(), fragments);
        self.reassembled(number)
    }
}

/// Whether enough of an address is left after `op` with this operand for a device to find it by.
fn keeps_much(op: Binary, by: u32) -> bool {
    match op {
        Binary::And => by.count_ones() >= 8,
        Binary::ShiftLeft | Binary::ShiftRight => by <= 16,
        Binary::Mul | Binary::DivUnsigned => (1..=1 << 16).contains(&by),
        _ => false,
    }
}

/// Small ranges as their members, so that a product keeps its stride.
fn listed(pieces: Pieces) -> Pieces {
    match pieces[..] {
        [only] if only == Piece::number(only.range) && only.range.count() <= MOST_SCALED => {
            only.range.values().map(|word| Piece::number(Range::exactly(word))).collect()
        }
        _ => pieces,
    }
}

/// A pointer moved by a number of this form.
fn moved(op: Binary, base: Piece, by: Piece, form: Linear) -> Piece {
    let range = Ranges.binary(op, base.range, by.words());
    if matches!(base.source().heading, Heading::InObject | Heading::InHeap) {
        return Piece { range: aligned(range), ..base };
    } else if base.is_wild() {
        return base;
    }
    if base.origin.is_none() && range.single().is_some() {
        return Piece { range, ..base };
    }
    let origin = base.source();
    let (bias, descends) = match by.constant() {
        Some(step) => (op.apply(0, step), false),
        None => (form.bias, op == Binary::Sub || (-0x1_0000..0).contains(&by.words().signed().0)),
    };
    let stride = match by.constant() {
        _ if op == Binary::Or || origin.heading == Heading::Across => 1,
        Some(_) => origin.stride,
        None => kept_stride(common_stride(base.stride(), form.stride())),
    };
    let heading = origin.heading.max(if descends { Heading::Either } else { Heading::Up });
    let origin = Origin { has_index: origin.has_index || by.constant().is_none(), ..origin };
    let bias = origin.bias.wrapping_add(bias as i32);
    if bias.unsigned_abs() > LARGEST_BIAS {
        // No object is so large. An index may have such a part, but a constant makes it a number.
        let origin = by.constant().is_none().then_some(Origin { heading, stride: 1, ..origin });
        return if origin.is_some() {
            Piece { range, origin, ..base }
        } else {
            Piece::number(Piece { range, ..base }.words())
        };
    }
    Piece { range, origin: Some(Origin { bias, heading, stride, ..origin }), ..base }
}
