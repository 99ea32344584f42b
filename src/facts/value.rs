//! Value sets: the words that a register or a variable can hold, and where its pointers came from.
//!
//! A set is a few pieces, each a range of words. The ranges alone are always true. A piece's origin
//! adds which object it points into, for when the range is too wide to say.

use super::blob::Blob;
use super::memo::Memo;
use super::objects::{Class, Objects};
use super::origin::{Heading, Origin};
use super::piece::{FRAME_TOP, FrameId, Location, Piece, Pieces, Space, Value, is_open};
use crate::image::{Address, Leaf, Scalar};
use crate::isa::Size;
use crate::machine::Kind;
use crate::value::Range;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;

/// More numbers than this become one range, and so do more addresses than this in one object.
pub const MOST_NUMBERS: usize = 16;
const MOST_IN_OBJECT: usize = 64;
/// So do more than this that lie side by side.
const MOST_CLOSE: usize = 6;
/// A set of more pieces than this, that may be any number too, is kept less exactly.
const MOST_TANGLED: usize = 12;
/// One that cannot be any number may point into this many times more objects before it is wild.
const MOST_CLOSED: usize = 4;
/// A pointer that moves no further than this in a step is walking, and not pointing elsewhere.
pub const LONGEST_STEP: u32 = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Set {
    pieces: Box<[Piece]>,
    /// The pointers that it may hold a part of, as a byte of a copy does.
    fragments: Value,
    /// The registers of its `Space::Entry` pieces.
    entries: u16,
    hull: Range,
}

/// Every set that has been made. Equal sets are one `Value`.
pub struct Values {
    pub objects: Objects,
    sets: IndexSet<Set, FxBuildHasher>,
    classes: FxHashMap<u32, Class>,
    numbers: FxHashMap<u32, bool>,
    /// The latest constants that something was compared with or masked by, which widening tries first.
    pub thresholds: [u32; 8],
    /// The same for the addresses that a pointer was compared with.
    pub ends: [(Space, u32); 4],
    pub memo: Memo,
    described: FxHashMap<Address, bool>,
    pub blob: Blob,
    /// How many pieces and places have been gone through.
    pub effort: u64,
    /// Much work has been done, so what still grows is widened at once.
    pub is_hurried: bool,
    /// The pointers that wild ones have replaced, and that are yet to join the blob.
    pub forgotten: Vec<Piece>,
    /// A set that points into more objects than this becomes wild. None does once the facts are
    /// complete, for the blob cannot grow then.
    pub most_objects: Option<usize>,
    /// The frames that a branch has compared a pointer into with null.
    pub tested_for_null: FxHashSet<Space>,
    /// The words of variables that are looked at where nothing may have written them since reset.
    pub unset: BTreeSet<u32>,
    /// The addresses that each [`Value::Part`] was computed from.
    wholes: IndexSet<u32, FxBuildHasher>,
}

impl Values {
    pub fn new(objects: Objects) -> Self {
        let set = |pieces: &[Piece]| Set {
            pieces: pieces.into(),
            fragments: Value::NOTHING,
            entries: 0,
            hull: Range::FULL,
        };
        let sets = [set(&[]), set(&[Piece::ANY]), set(&[Piece::WILD])].into_iter().collect();
        Self {
            objects,
            sets,
            classes: FxHashMap::default(),
            numbers: FxHashMap::default(),
            thresholds: [0; 8],
            ends: [(Space::Memory, 0); 4],
            memo: Memo::default(),
            described: FxHashMap::default(),
            blob: Blob::default(),
            effort: 0,
            is_hurried: false,
            forgotten: Vec::new(),
            most_objects: None,
            tested_for_null: FxHashSet::default(),
            unset: BTreeSet::new(),
            wholes: IndexSet::default(),
        }
    }

    pub fn pieces(&self, value: Value) -> Pieces {
        match value {
            Value::Exact(word) | Value::Part(word, _) => {
                smallvec![Piece::number(Range::exactly(word))]
            }
            Value::Set(id) => SmallVec::from_slice(&self.sets[id as usize].pieces),
        }
    }

    pub fn fragments(&self, value: Value) -> Value {
        match value {
            Value::Exact(_) => Value::NOTHING,
            Value::Part(_, whole) => Value::Exact(self.wholes[usize::from(whole)]),
            Value::Set(id) => self.sets[id as usize].fragments,
        }
    }

    /// The registers whose values on entry it may be.
    pub fn entries(&self, value: Value) -> u16 {
        if let Value::Set(id) = value { self.sets[id as usize].entries } else { 0 }
    }

    /// One range that holds all its words.
    pub fn hull(&self, value: Value) -> Range {
        match value {
            Value::Exact(word) | Value::Part(word, _) => Range::exactly(word),
            Value::Set(id) => self.sets[id as usize].hull,
        }
    }

    pub fn class(&mut self, piece: &Piece) -> Class {
        match (piece.space, piece.origin, piece.range.single()) {
            (Space::Entry(_), ..) | (Space::Memory, None, None) => Class::Number,
            (Space::Memory, None, Some(word)) if self.objects.is_near_null(word) => Class::Number,
            (Space::Memory, None, Some(word)) => {
                *self.classes.entry(word).or_insert_with(|| self.objects.class(word))
            }
            _ => Class::Data,
        }
    }

    /// Whether the debug information has a number here, that is no element of an array.
    pub fn holds_number(&mut self, address: u32) -> bool {
        *self.numbers.entry(address).or_insert_with(|| {
            let leaves = self.objects.chip.image.leaves_in(Address(address), 1);
            let is_number = |leaf: &Leaf| {
                !matches!(leaf.scalar, Scalar::Pointer(_))
                    && (!leaf.name.ends_with(']')
                        || matches!(leaf.scalar, Scalar::Float | Scalar::Double))
            };
            // A symbol alone does not say that its bytes are no array.
            let is_typed = self.objects.chip.image.is_described(Address(address));
            is_typed && !leaves.is_empty() && leaves.iter().all(is_number)
        })
    }

    /// What a variable in the blob can hold.
    pub fn in_blob(&mut self, location: Location, size: Size) -> Value {
        let is_number = location.space() == Space::Memory && self.holds_number(location.address());
        self.part_of(
            if is_number && size < Size::Word { Value::NOTHING } else { Value::WILD },
            size,
        )
    }

    /// Whether the target describes the register here.
    pub fn is_described(&mut self, register: Address) -> bool {
        *self
            .described
            .entry(register)
            .or_insert_with(|| self.objects.chip.target.register_at(register).is_some())
    }

    /// Its pieces that are addresses.
    pub fn pointers(&mut self, value: Value) -> Pieces {
        let mut pieces = self.pieces(value);
        pieces.retain(|piece| self.class(piece) != Class::Number);
        pieces
    }

    /// `value` with any number in place of the addresses of the system's and the clocks' registers.
    pub fn without_settings(&mut self, value: Value) -> Value {
        let is_setting =
            |piece: &Piece| piece.constant().is_some_and(|at| self.objects.is_setting(at));
        let mut pieces = self.pieces(value);
        if !pieces.iter().any(is_setting) {
            return value;
        }
        pieces.iter_mut().filter(|piece| is_setting(piece)).for_each(|piece| *piece = Piece::ANY);
        self.keeping_all(|this| this.make(pieces, this.fragments(value)))
    }

    pub fn number(&mut self, range: Range) -> Value {
        self.one(Piece::number(range))
    }

    pub fn one(&mut self, piece: Piece) -> Value {
        self.intern(&[piece], Value::NOTHING)
    }

    /// A constant that was computed from `address`.
    pub fn part(&mut self, word: u32, address: u32) -> Value {
        self.intern(&[Piece::number(Range::exactly(word))], Value::Exact(address))
    }

    pub fn in_frame(&mut self, frame: FrameId, address: u32) -> Value {
        self.one(Piece { space: Space::Frame(frame), origin: None, range: Range::exactly(address) })
    }

    pub fn entry(&mut self, register: usize) -> Value {
        self.one(Piece { space: Space::Entry(register as u8), ..Piece::ANY })
    }

    /// `value` with each entry value replaced by what `given` says of its register.
    pub fn substitute(&mut self, value: Value, given: impl Fn(usize) -> Value) -> Value {
        let entries = self.entries(value);
        if entries == 0 {
            return value;
        }
        let mut rest = self.pieces(value);
        rest.retain(|piece| !matches!(piece.space, Space::Entry(_)));
        let rest = self.intern(&rest, self.fragments(value));
        let registers = (0..16).filter(|register| entries >> register & 1 == 1);
        self.keeping_all(|this| {
            registers.fold(rest, |all, register| this.join(all, given(register)))
        })
    }

    fn intern(&mut self, pieces: &[Piece], fragments: Value) -> Value {
        match pieces {
            [] => return Value::NOTHING,
            [only]
                if only.origin.is_none()
                    && let Some(word) = only.constant() =>
            {
                let is_whole = |this: &mut Self| word > 0xffff && this.class(only) != Class::Number;
                match fragments {
                    _ if fragments == Value::NOTHING || is_whole(self) => {
                        return Value::Exact(word);
                    }
                    Value::Exact(address)
                        if let Ok(whole) = self.wholes.insert_full(address).0.try_into() =>
                    {
                        return Value::Part(word, whole);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        let entry =
            |piece: &Piece| if let Space::Entry(index) = piece.space { 1 << index } else { 0 };
        let hull = pieces.iter().map(Piece::words).reduce(Range::join).unwrap_or(Range::FULL);
        let entries = pieces.iter().fold(0, |all, piece| all | entry(piece));
        Value::Set(
            self.sets.insert_full(Set { pieces: pieces.into(), fragments, entries, hull }).0 as u32,
        )
    }

    /// The set that holds all of `pieces`, in its one normal form.
    pub fn make(&mut self, mut pieces: Pieces, mut fragments: Value) -> Value {
        self.effort += pieces.len() as u64;
        if pieces.iter().any(Piece::is_wild) {
            self.beside_wild(&mut pieces, &mut fragments);
        } else if self.most_objects.is_some_and(|most| self.count(fragments) > 2 * most) {
            fragments = self.give_up(Pieces::new(), fragments);
        }
        if pieces.len() > 1 {
            pieces.sort_unstable_by_key(order);
            pieces.dedup();
            self.merge_numbers(&mut pieces);
            if pieces.len() > MOST_CLOSE || pieces.iter().any(|piece| piece.origin.is_some()) {
                self.merge_addresses(&mut pieces);
            }
            pieces.dedup_by(|next, kept| {
                let stride = kept.stride_with(next);
                let (Some(a), Some(b)) = (next.origin, &mut kept.origin) else { return false };
                let is_same = (next.space, a.address) == (kept.space, b.address)
                    && a.heading.max(b.heading) != Heading::Anywhere
                    && a.bias.abs_diff(b.bias) <= LONGEST_STEP;
                if is_same {
                    b.bias =
                        if a.bias.unsigned_abs() < b.bias.unsigned_abs() { a.bias } else { b.bias };
                    b.heading = if a.bias < 0 { Heading::Either } else { a.heading }.max(b.heading);
                    (b.stride, b.has_index) = (stride, a.has_index || b.has_index);
                    kept.range = kept.range.join(next.range);
                }
                is_same
            });
        }
        let is_tangled = pieces.len() > MOST_TANGLED && is_open(&pieces);
        if is_tangled {
            self.untangle(&mut pieces, 2);
        }
        let most = self.most_objects.map(|most| if is_tangled { most } else { MOST_CLOSED * most });
        if most.is_some_and(|most| pieces.len() > most && self.objects_in(&pieces) > most) {
            return self.give_up(pieces, fragments);
        }
        self.intern(&pieces, fragments)
    }

    /// Drops what a wild piece stands for. One that is known to be small is a number.
    fn beside_wild(&mut self, pieces: &mut Pieces, fragments: &mut Value) {
        for piece in pieces.iter_mut().filter(|piece| piece.is_wild()) {
            let is_small = self.objects.is_below_objects(piece.range);
            *piece = if is_small { Piece::number(piece.range) } else { Piece::WILD };
        }
        if !pieces.contains(&Piece::WILD) {
            return;
        }
        pieces.extend(self.pieces(std::mem::replace(fragments, Value::NOTHING)));
        pieces.retain(|piece| match self.class(piece) {
            Class::Number => piece.space != Space::Memory,
            Class::Code => !self.blob.functions.contains(&Address::of_code(piece.source().address)),
            Class::Data => piece.is_wild() || !self.blob.holds(&self.objects, piece),
        });
    }

    /// Runs `join` with no set becoming wild. It suits registers and frames, for what they hold may
    /// never be looked at again.
    pub fn keeping_all<T>(&mut self, join: impl FnOnce(&mut Self) -> T) -> T {
        let most = self.most_objects.take();
        let result = join(self);
        self.most_objects = most;
        result
    }

    pub fn is_wild(&self, value: Value) -> bool {
        matches!(value, Value::Set(id) if self.sets[id as usize].pieces.iter().any(Piece::is_wild))
    }

    /// Whether it is one of some constants.
    pub fn is_listed(&self, value: Value) -> bool {
        self.pieces(value).iter().all(|piece| piece.constant().is_some())
    }

    pub fn count(&self, value: Value) -> usize {
        if let Value::Set(id) = value { self.sets[id as usize].pieces.len() } else { 1 }
    }

    /// How many objects in memory these point into. The frames of one function's contexts count little.
    fn objects_in(&mut self, pieces: &Pieces) -> usize {
        let data: Pieces =
            pieces.iter().copied().filter(|piece| self.class(piece) == Class::Data).collect();
        let objects: FxHashSet<_> = data.iter().map(|piece| self.object_of(piece)).collect();
        let frames = objects.iter().filter(|(space, _)| *space != Space::Memory).count();
        objects.len() - frames + frames / 4
    }

    /// The wild pointer, in place of these. The addresses among them join the blob.
    fn give_up(&mut self, mut pieces: Pieces, fragments: Value) -> Value {
        let entries: Pieces =
            pieces.iter().copied().filter(|piece| matches!(piece.space, Space::Entry(_))).collect();
        pieces.extend(self.pieces(fragments));
        pieces.retain(|piece| !piece.is_wild() && self.class(piece) != Class::Number);
        self.forgotten.extend(pieces);
        let mut kept = [&[Piece::WILD], &entries[..]].concat();
        kept.sort_unstable_by_key(order);
        kept.dedup();
        self.intern(&kept, Value::NOTHING)
    }

    /// A pointer to anywhere in the object that this one came from.
    pub fn whole_object(&self, piece: &Piece) -> Piece {
        let (space, first) = self.object_of(piece);
        let (address, heading) = if space == Space::Memory {
            (first, Heading::InObject)
        } else {
            (FRAME_TOP - 1, Heading::Either)
        };
        let whole = Piece {
            space,
            origin: Some(Origin { heading, ..Origin::at(address) }),
            range: Range::FULL,
        };
        if piece.source().heading > Heading::Either { *piece } else { whole }
    }

    /// Leaves one piece for each object that a set has more than `most` wide pieces of.
    pub fn untangle(&mut self, pieces: &mut Pieces, most: usize) {
        let mut counts: FxHashMap<(Space, u32), usize> = FxHashMap::default();
        let wide = pieces.iter().filter(|piece| piece.origin.is_some());
        wide.for_each(|piece| *counts.entry(self.object_of(piece)).or_default() += 1);
        if counts.values().all(|&count| count <= most) {
            return;
        }
        for piece in pieces.iter_mut().filter(|piece| piece.origin.is_some()) {
            if counts[&self.object_of(piece)] > most {
                *piece = self.whole_object(piece);
            }
        }
        pieces.sort_unstable_by_key(order);
        pieces.dedup();
    }

    pub fn is_number(&mut self, piece: &Piece) -> bool {
        piece.space == Space::Memory && self.class(piece) == Class::Number
    }

    pub fn merge_numbers(&mut self, pieces: &mut Pieces) {
        let numbers: Pieces =
            pieces.iter().copied().filter(|piece| self.is_number(piece)).collect();
        let is_few =
            numbers.len() <= MOST_NUMBERS && numbers.iter().all(|n| n.constant().is_some());
        if numbers.len() > 1 && !is_few {
            pieces.retain(|piece| !self.is_number(piece));
            pieces.extend(numbers.iter().map(|n| n.range).reduce(Range::join).map(Piece::number));
            pieces.sort_unstable_by_key(order);
        }
    }

    /// Makes a range of the addresses in one object that are too many, and drops those that a range has.
    fn merge_addresses(&mut self, pieces: &mut Pieces) {
        let (mut plain, mut rest) = (Pieces::new(), Pieces::new());
        for &piece in pieces.iter() {
            let is_address = piece.origin.is_none() && self.class(&piece) == Class::Data;
            if is_address { plain.push(piece) } else { rest.push(piece) }
        }
        for wide in &rest {
            let Some(origin) = wide.origin.filter(|_| !plain.is_empty() && !wide.is_wild()) else {
                continue;
            };
            let reach = match wide.space {
                Space::Memory => self.objects.confine(origin, wide.range),
                _ => smallvec![wide.range],
            };
            let is_inside = |at: u32| {
                reach.iter().any(|range| range.contains(at))
                    && origin.is_in_step(at)
                    && (at >= origin.biased() || origin.heading != Heading::Up)
            };
            let object = self.object_of(wide);
            plain.retain(|one| {
                !(one.range.single().is_some_and(is_inside) && self.object_of(one) == object)
            });
        }
        let count = rest.len() + plain.len();
        for group in plain.chunk_by(|a, b| self.object_of(a) == self.object_of(b)) {
            let is_crowded = group.len() > MOST_IN_OBJECT;
            for run in
                group.chunk_by(|a, b| is_crowded || b.source().address - a.source().address <= 4)
            {
                match run.iter().map(|piece| piece.range).reduce(Range::join) {
                    Some(range)
                        if run.len() > MOST_CLOSE && (is_crowded || self.is_array(&run[0])) =>
                    {
                        rest.push(Piece { origin: Some(run[0].source()), range, ..run[0] });
                    }
                    _ => rest.extend_from_slice(run),
                }
            }
        }
        if rest.len() != pieces.len() || count != pieces.len() {
            *pieces = rest;
            pieces.sort_unstable_by_key(order);
        }
    }

    /// Whether neighbouring addresses here are likely elements, and not separate variables.
    fn is_array(&self, piece: &Piece) -> bool {
        piece.space != Space::Memory
            || self.objects.has_symbols()
            || self.objects.kind(piece.source().address) == Kind::Flash
    }

    /// The object that a pointer's piece came from. A frame is one object.
    pub fn object_of(&self, piece: &Piece) -> (Space, u32) {
        match piece.space {
            Space::Memory => (Space::Memory, self.objects.object(piece.source().address).first),
            space => (space, 0),
        }
    }

    pub fn join(&mut self, a: Value, b: Value) -> Value {
        if a == b || b == Value::NOTHING {
            return a;
        } else if a == Value::NOTHING {
            return b;
        } else if let Some(&known) =
            self.memo.joins.get(&(a, b)).or_else(|| self.memo.wild_joins.get(&(a, b)))
        {
            return known;
        }
        let mut pieces = self.pieces(a);
        pieces.extend(self.pieces(b));
        let fragments = self.join(self.fragments(a), self.fragments(b));
        let joined = self.make(pieces, fragments);
        let is_wild = self.is_wild(joined) || self.is_wild(self.fragments(joined));
        if is_wild { &mut self.memo.wild_joins } else { &mut self.memo.joins }
            .insert((a, b), joined);
        joined
    }
}

pub fn order(piece: &Piece) -> impl Ord + use<> {
    (piece.space, piece.origin, piece.range.ends(), piece.range.known_bits())
}
