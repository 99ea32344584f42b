//! Where an access through a value can go, if the program keeps to its objects.

use super::extent::Extent;
use super::objects::Class;
use super::origin::{Heading, Origin};
use super::piece::{FRAME_TOP, FrameId, Location, PUSHED_ARGUMENTS, Piece, Space, Value};
use super::world::World;
use crate::image::Address;
use crate::isa::{Size, bit_band};
use crate::machine::Kind;
use crate::value::{Binary, Domain, Range, Ranges};
use smallvec::SmallVec;

/// A range of no more addresses than this is taken one by one.
const MOST_LISTED: u64 = 32;
/// A number is taken for the addresses that it can be if they span no more than this.
const WIDEST_NUMBER: u32 = 1 << 24;
/// A range that crosses more objects than this is unresolved.
const MOST_OBJECTS: usize = 4096;
/// How far above a frame its arguments are looked for, and through how many callers.
const MOST_ARGUMENT_BYTES: u32 = 1 << 12;
const MOST_CALLERS: u32 = 2;

#[derive(Default)]
pub struct Targets {
    /// Of the access, if there is one.
    size: Option<Size>,
    /// Each lies within one object. Aliases are resolved.
    pub places: SmallVec<[(Space, Range); 2]>,
    /// The bytes that bit-band aliases stand for, each with its bit if that is known.
    pub bits: SmallVec<[(Range, Option<u32>); 1]>,
    /// It may be a number that no address was seen to go into.
    pub is_unresolved: bool,
    /// It will stay so, whatever else the analysis finds.
    pub is_wild: bool,
    /// It is only a small number, such as null plus an index. Flash may be programmed by such
    /// addresses, but nothing is looked up there.
    pub starts_at_null: bool,
    /// It may walk from one object into the next, as start-up does.
    is_across: bool,
    /// The frames whose callers were looked at, and the sites whose sizes were.
    pub called: SmallVec<[FrameId; 1]>,
}

impl Targets {
    /// `caller` is a frame with the one stack pointer that it was called with.
    pub fn of(
        world: &mut World,
        address: Value,
        size: Size,
        caller: Option<(FrameId, Value)>,
    ) -> Self {
        let mut targets = Self { size: Some(size), ..Self::default() };
        match address {
            Value::Exact(word) if world.objects().is_near_null(word) => {}
            Value::Exact(word) => targets.add_memory(world, Range::exactly(word)),
            _ => targets.add(world, address, caller, MOST_CALLERS),
        }
        targets
    }

    /// Leaves out, of several places, those that a program that keeps to its objects cannot access:
    /// one that is not aligned, and for a store a constant or a variable whose address is never taken.
    pub fn sift(&mut self, world: &World, size: Size, is_store: bool) {
        let is_across = self.is_across;
        let is_sound = |&(space, range): &(Space, Range)| {
            let is_constant = is_store
                && space == Space::Memory
                && world.objects().kind(range.unsigned().0) == Kind::Flash;
            let is_only_named = is_store
                && !is_across
                && space == Space::Memory
                && range.single().is_some_and(|at| world.objects().is_only_named(at));
            !is_constant
                && !is_only_named
                && range.single().is_none_or(|at| {
                    at.is_multiple_of(size.bytes())
                        || space != Space::Memory
                        || world.objects().kind(at) == Kind::Ram
                })
        };
        if self.places.iter().any(is_sound) {
            self.places.retain(|place| is_sound(place));
        }
    }

    /// The one byte that it is, if it is sure.
    pub fn only(&self) -> Option<Location> {
        let [(space, range)] = self.places[..] else { return None };
        let is_sure = self.bits.is_empty() && !self.is_unresolved;
        range.single().filter(|_| is_sure).map(|address| Location::new(space, address))
    }

    fn add(
        &mut self,
        world: &mut World,
        address: Value,
        caller: Option<(FrameId, Value)>,
        callers: u32,
    ) {
        let pieces = world.values().pieces(address);
        let has_pointer = pieces.iter().any(|piece| world.values().class(piece) == Class::Data);
        let is_tangled = has_pointer && pieces.len() > 1;
        for piece in pieces {
            // Without symbols, any odd address in flash passes for a function's.
            if is_tangled
                && world.objects().has_symbols()
                && world.values().class(&piece) == Class::Code
            {
                continue;
            }
            let ((low, high), objects) = (piece.range.unsigned(), world.objects());
            match (piece.space, piece.origin) {
                _ if piece.is_wild() => (self.is_unresolved, self.is_wild) = (true, true),
                (Space::Entry(_), _) => self.is_unresolved |= !has_pointer,
                (Space::Frame(frame), _) => self.add_frame(world, frame, piece, caller, callers),
                (_, None) if low == high && objects.is_near_null(low) => {}
                (_, None) if low == high => self.add_memory(world, piece.range),
                (_, Some(origin)) => {
                    self.is_across |= origin.heading == Heading::Across;
                    let reach = objects
                        .reach(origin, piece.range, self.size.unwrap_or(Size::Byte))
                        .into_iter();
                    for range in reach.flat_map(|range| origin.steps_in(range)) {
                        self.add_memory(world, range);
                    }
                }
                // A number that a test or a mask keeps within RAM is an address in its own right.
                _ if high - low < WIDEST_NUMBER
                    && ([low, high]
                        .iter()
                        .any(|&it| matches!(objects.kind(it), Kind::Ram | Kind::BitBand))
                        || !has_pointer) =>
                {
                    self.starts_at_null = objects.is_near_null(low)
                        && objects.kind(low) == Kind::Flash
                        && !has_pointer;
                    if self.starts_at_null && objects.chip.map.canonical(Address(low)).0 != low {
                        continue;
                    }
                    let next =
                        |area: &Extent| (area.last < high).then(|| objects.area(area.last + 1));
                    let areas = std::iter::successors(Some(objects.area(low)), next);
                    for area in areas.filter(|_| !objects.is_near_null(high)) {
                        area.clip(piece.range)
                            .into_iter()
                            .for_each(|it| self.add_memory(world, it));
                    }
                }
                _ => self.is_unresolved |= !has_pointer,
            }
        }
    }

    fn push(&mut self, space: Space, range: Range) {
        match range.count() {
            count @ 2..=MOST_LISTED if count <= 8 || range.known_bits().0 & 1 == 1 => {
                self.places.extend(range.values().map(|one| (space, Range::exactly(one))))
            }
            _ => self.places.push((space, range)),
        }
    }

    fn add_memory(&mut self, world: &World, range: Range) {
        let (objects, (low, high)) = (world.objects(), range.unsigned());
        let canonical = |address| objects.chip.map.canonical(Address(address)).0;
        match objects.kind(low) {
            Kind::Unmapped => {}
            Kind::BitBand => {
                let ends = bit_band::aliased_by(low).zip(bit_band::aliased_by(high));
                self.bits.extend(ends.map(|((first, bit), (last, _))| {
                    (
                        Range::between(canonical(first), canonical(last)),
                        (low == high).then_some(bit),
                    )
                }));
            }
            _ if low == high => self.places.push((Space::Memory, Range::exactly(canonical(low)))),
            _ => {
                let shift = Range::exactly(canonical(low).wrapping_sub(low));
                let range = Domain::binary(&mut Ranges, Binary::Add, range, shift);
                let (mut next, last) = range.unsigned();
                for _ in 0..MOST_OBJECTS {
                    let object = objects.object(next);
                    object.clip(range).into_iter().for_each(|part| self.push(Space::Memory, part));
                    if object.last >= last {
                        return;
                    }
                    next = object.last + 1;
                }
                self.is_unresolved = true;
            }
        }
    }

    fn add_frame(
        &mut self,
        world: &mut World,
        frame: FrameId,
        piece: Piece,
        caller: Option<(FrameId, Value)>,
        callers: u32,
    ) {
        let (origin, lowest) = (piece.source(), world.frame(frame).lowest);
        let start = origin.biased().min(origin.address);
        let is_bounded =
            Extent { first: lowest, last: FRAME_TOP }.contains(piece.range.unsigned().0);
        let first =
            if origin.heading == Heading::Up && !is_bounded { start } else { lowest.min(start) };
        // A local lies below the registers that the function saves.
        let saved = world.frame(frame).saved.filter(|saved| saved.first <= saved.last);
        let is_local =
            piece.range.single().is_none() && saved.is_some_and(|saved| start < saved.first);
        if first < FRAME_TOP {
            let last =
                if is_local { saved.map_or(FRAME_TOP, |saved| saved.first) } else { FRAME_TOP } - 1;
            let last = last.min(world.frame(frame).last);
            let own = (first <= last).then(|| Extent { first, last }.clip(piece.range)).flatten();
            let steps = own.into_iter().flat_map(|range| origin.steps_in(range));
            steps.for_each(|range| self.push(Space::Frame(frame), range));
        }
        if piece.space.is_site() {
            return self.called.push(frame);
        }
        let above = Extent::of(FRAME_TOP, MOST_ARGUMENT_BYTES).clip(piece.range);
        let Some(above) = above.filter(|_| {
            origin.biased() >= FRAME_TOP - PUSHED_ARGUMENTS && callers > 0 && !is_local
        }) else {
            return;
        };
        let stacks = caller.filter(|caller| caller.0 == frame).map_or_else(
            || {
                self.called.push(frame);
                world.frame(frame).callers
            },
            |caller| caller.1,
        );
        let offset = world.values().number(above);
        let offset = world.values().binary(Binary::Sub, [offset, Value::Exact(FRAME_TOP)]);
        let address = world.values().binary(Binary::Add, [stacks, offset]);
        // What an index reaches ends with the caller's own frame.
        self.add(world, address, None, if above.single().is_some() { callers - 1 } else { 0 });
    }

    /// All that a peripheral or a kernel can reach that is given the pointers in `value`.
    pub fn around(world: &mut World, value: Value, heading: Heading) -> Self {
        let spread = |piece: Piece| {
            let origin = Origin {
                heading: heading.max(piece.source().heading),
                stride: 1,
                ..piece.source()
            };
            if piece.is_wild() {
                piece
            } else {
                Piece { origin: Some(origin), range: Range::FULL, ..piece }
            }
        };
        let pieces = world.values().pieces(value).into_iter().map(spread).collect();
        let value = world.values().make(pieces, Value::NOTHING);
        let mut targets = Self::default();
        targets.add(world, value, None, 0);
        targets
    }
}
