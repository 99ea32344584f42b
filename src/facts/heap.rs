//! Allocators, which `allocators.txt` names, and the blocks that they give out.
//!
//! A program that keeps to its objects leaves an allocator's links alone, so these lead only into
//! the heap and to the allocator's own variables. A block whose address is the same in every
//! start-up is an object by itself. All the others that one call gets are one *site*, which lies
//! apart from the chip's memory as a frame does, so that a heap's objects do not mix.

use super::extent::Extent;
use super::library::listed;
use super::origin::{Heading, Origin};
use super::piece::{FrameId, Location, Piece, Space, Value, aligned};
use super::value::Values;
use crate::image::{Address, Image};
use crate::isa::Register;
use crate::machine::Kind;
use crate::value::Range;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const ALLOCATORS: &str = include_str!("allocators.txt");
/// What an allocator owns is a heap if it has this many bytes, and otherwise a variable.
const SMALLEST_HEAP: u32 = 256;

/// Stands for what is known of the heaps, to the jobs that depend on that.
pub const HEAPS: Location = Location(u64::MAX - 3);

/// The registers with an allocator's arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocator {
    /// The size of the block that it gives out.
    pub size: Option<Register>,
    /// The block that it takes back. If it gives one out too, that has the same contents.
    pub moved: Option<Register>,
}

pub struct Heap {
    /// The allocators' code, sorted.
    pub code: Vec<Extent>,
    allocators: FxHashMap<Address, Allocator>,
    /// The symbols, or the gaps between them, that allocators have loaded from at a known address or got from `sbrk`.
    pub own: BTreeSet<u32>,
    /// The blocks that start-up gets at known addresses, and the first bytes of those given back.
    pub blocks: BTreeSet<Extent>,
    pub freed: BTreeSet<u32>,
    /// The site of each call, by its caller's frame and its address.
    pub sites: BTreeMap<(FrameId, Address), FrameId>,
    /// A pointer to anywhere in the heaps that the sites' blocks lie in.
    pub anywhere: Value,
}

impl Heap {
    pub fn new(image: &Image) -> Self {
        let (mut code, mut allocators) = (Vec::new(), FxHashMap::default());
        for symbol in image.symbols().iter().filter(|one| image.holds_code(one.address)) {
            // A compiler's copy of a function has a suffix, and other arguments.
            let (name, suffix) = symbol.name.split_once('.').unwrap_or((&symbol.name, ""));
            if let Some(registers) = listed(ALLOCATORS, name) {
                code.push(Extent::of(symbol.address.0, symbol.size));
                let register =
                    |index: usize| registers.get(index).copied()?.filter(|_| suffix.is_empty());
                let allocator = Allocator { size: register(0), moved: register(1) };
                allocators.insert(symbol.address, allocator);
            }
        }
        let (own, blocks, freed, sites) = Default::default();
        let (code, anywhere) = (Extent::merged(code), Value::NOTHING);
        Self { code, allocators, own, blocks, freed, sites, anywhere }
    }

    pub fn is_allocator(&self, instruction: Address) -> bool {
        Extent::any_holds(&self.code, instruction.0)
    }

    /// The allocators that give out a block.
    pub fn givers(&self) -> impl Iterator<Item = Address> {
        self.allocators.iter().filter(|(_, one)| one.size.is_some()).map(|(&start, _)| start)
    }

    /// The allocator that starts at `function`, if the instruction that leads there is in none.
    pub fn entered(&self, from: Address, function: Address) -> Option<Allocator> {
        self.allocators.get(&function).copied().filter(|_| !self.is_allocator(from))
    }

    /// Notes that an allocator has business at this address, and returns whether that is news.
    pub fn claim(&mut self, values: &Values, address: u32) -> bool {
        values.objects.kind(address) == Kind::Ram
            && self.own.insert(values.objects.symbol(address).first)
    }

    /// Whether an allocator can have business at this address.
    pub fn owns(&self, values: &Values, space: Space, address: u32) -> bool {
        let objects = &values.objects;
        let is_unnamed = || objects.chip.image.object_at(Address(address)).is_none();
        space != Space::Memory
            || objects.kind(address) == Kind::Ram
                && (is_unnamed() || self.own.contains(&objects.symbol(address).first))
    }

    /// Whether this pointer may be into a block.
    pub fn may_have_given(&self, values: &Values, pointer: &Piece) -> bool {
        let at = pointer.source().address;
        let is_of_startup =
            || self.blocks.iter().chain(values.objects.blocks()).any(|it| it.contains(at));
        pointer.is_wild()
            || pointer.space.is_site()
            || Self::spread(values, pointer).is_some() && self.owns(values, pointer.space, at)
            || pointer.space == Space::Memory && is_of_startup()
    }

    /// Whether this byte is in one of start-up's blocks, that is never given back.
    pub fn is_kept(&self, values: &Values, address: u32) -> bool {
        let block = values.objects.object(address);
        values.objects.blocks().binary_search(&block).is_ok()
            && !self.freed.contains(&block.first)
            && !values.blob.meets(Space::Memory, block)
    }

    /// A pointer to anywhere in the heap that this one came from, if that is large enough for one.
    pub fn spread(values: &Values, pointer: &Piece) -> Option<Piece> {
        let heap = values.objects.symbol(pointer.source().address);
        let origin = Origin { heading: Heading::InHeap, ..Origin::at(heap.first) };
        let is_heap = pointer.space == Space::Memory
            && values.objects.kind(heap.first) == Kind::Ram
            && heap.last - heap.first >= SMALLEST_HEAP;
        is_heap.then(|| Piece { origin: Some(origin), range: aligned(pointer.range), ..*pointer })
    }

    /// What an allocator can find of `value` in a heap.
    pub fn links(&self, values: &mut Values, value: Value) -> Value {
        let (mut pieces, pointers) = (values.pieces(value), values.pointers(value));
        for piece in pieces.iter_mut().filter(|piece| pointers.contains(piece)) {
            let at = piece.source().address;
            let is_named = || values.objects.chip.image.object_at(Address(at)).is_some();
            *piece = match Self::spread(values, piece) {
                // A size may look like an address.
                _ if piece.space != Space::Memory || !self.owns(values, piece.space, at) => {
                    Piece::ANY
                }
                // A chunk starts on a word, though a size that was added to it may be any number.
                Some(anywhere) if anywhere.range == Range::FULL => {
                    Piece { range: Range::with_bits(3, 0), ..anywhere }
                }
                Some(anywhere) => anywhere,
                None if is_named() || piece.origin.is_none() => *piece,
                None => Piece::ANY,
            };
        }
        let links = values.make(pieces, Value::NOTHING);
        if values.is_wild(value) { values.join(links, self.anywhere) } else { links }
    }

    /// The memory that the sites' blocks lie in.
    pub fn extents(&self, values: &Values) -> Vec<Extent> {
        let heaps = values.pieces(self.anywhere).into_iter();
        heaps.map(|heap| values.objects.symbol(heap.source().address)).collect()
    }

    /// Whether this byte may be in the block of a site.
    pub fn may_be_in_site(&self, values: &Values, location: Location) -> bool {
        location.space() == Space::Memory
            && self.extents(values).iter().any(|heap| heap.contains(location.address()))
            && !self.is_kept(values, location.address())
    }

    /// `value` with the chip's addresses in place of those in sites.
    pub fn real(&self, values: &mut Values, value: Value) -> Value {
        let mut pieces = values.pieces(value);
        if !pieces.iter().any(|piece| piece.space.is_site()) {
            return value;
        }
        let anywhere = if self.anywhere == Value::NOTHING { Value::WILD } else { self.anywhere };
        let (sites, heaps) = (pieces.clone(), values.pieces(anywhere));
        pieces.retain(|piece| !piece.space.is_site());
        for site in sites.iter().filter(|piece| piece.space.is_site()) {
            pieces.extend(heaps.iter().map(|heap| Piece { range: site.words(), ..*heap }));
        }
        let mut fragments = values.pieces(values.fragments(value));
        fragments.retain(|piece| !piece.space.is_site());
        let fragments = values.make(fragments, Value::NOTHING);
        values.make(pieces, fragments)
    }
}
