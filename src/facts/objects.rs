//! The address space as objects: which numbers may be addresses, and how far a pointer may stray.
//!
//! Symbols and types give the objects. Without symbols, each address in RAM that the image holds as
//! a constant starts one, unless it is only compared with, or is within a few bytes of the last.

use super::constants::{is_only_named, named_by};
use super::extent::Extent;
use super::origin::{Heading, Origin};
use super::tables::linked_tables;
use crate::image::{Address, FARTHEST, Symbol, SymbolKind};
use crate::isa::{Features, Size, bit_band};
use crate::machine::{Chip, Kind};
use crate::value::Range;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

const REENTRANCY: &str = "_impure_ptr";
/// Null plus a field's offset is below this, where flash does not start at zero, and where it does.
const NEAR_NULL: [u32; 2] = [0x1000, 0x80];
/// Below this, where flash starts at zero, a number may well pass for an address.
pub const LOW_MEMORY: u32 = 1 << 19;
/// A compiler folds the `- 1` of `a[i - 1]` into the address, which then lies up to this far before `a`.
pub const FOLDED_BYTES: u32 = 16;
/// An area of RAM larger than this is a bare core's, most of which no chip has.
const LARGEST_RAM: u32 = 1 << 24;
/// Flash that the image does not fill is taken to lie no further from what it does.
const LARGEST_FLASH: u32 = 1 << 21;
/// From here on, RAM is outside the chip, and a number that lies in it is seldom an address.
const EXTERNAL: u32 = 0x6000_0000;
/// The size of a peripheral's block of registers, and of one of the NVIC's arrays.
const DEVICE_BLOCK: u32 = 0x400;
const SYSTEM_BLOCK: u32 = 0x80;
const PRIORITIES: u32 = 0xe000_e400;

pub fn is_text(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace() || byte == 0x1b
}

/// What a constant may be. This only steers precision: a number that is used as an address is
/// followed too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Number,
    Code,
    Data,
}

pub struct Objects {
    pub chip: Arc<Chip>,
    /// Where each object, and each gap between two, starts. Sorted.
    starts: Vec<u32>,
    /// The blocks of the heap, sorted.
    blocks: Vec<Extent>,
    /// The tables that the linker has gathered from several objects.
    tables: Vec<Extent>,
    /// See [`Objects::is_only_named`].
    only_named: Option<Extent>,
    has_symbols: bool,
    /// The end of the RAM that the image shows itself to use.
    ram_end: u32,
    near_null: u32,
    /// The blocks of registers that set the clocks and the wait states.
    clock_blocks: Vec<u32>,
}

impl Objects {
    pub fn new(chip: Arc<Chip>, blocks: Vec<Extent>) -> Self {
        let (image, map) = (&chip.image, &chip.map);
        let (mut starts, mut end, mut has_symbols) = (vec![0], 0, false);
        for symbol in image.symbols().iter().filter(|s| s.kind != SymbolKind::Label && s.size > 0) {
            if symbol.address.0 >= end {
                starts.extend([end, symbol.address.0]);
            }
            end = end.max(symbol.address.0.saturating_add(symbol.size));
            has_symbols |= symbol.kind == SymbolKind::Object;
        }
        starts.push(end);
        let stack = image.vector_table().map(|table| table.stack.0);
        let segments = || image.segments().iter();
        // What is copied to RAM is no part of the constants before it.
        starts.extend(segments().filter(|one| one.load != one.run).map(|one| one.load.0));
        let in_ram = segments().filter(|segment| map.kind_at(segment.run) == Kind::Ram);
        let ends = in_ram.map(|segment| segment.run.0.saturating_add(segment.size));
        let ram_end = ends.chain(stack).max().unwrap_or(u32::MAX);
        starts.extend(stack.filter(|&top| image.object_at(Address(top)).is_none()));
        let is_low = |it: &&crate::image::Segment| {
            it.load.0 < NEAR_NULL[0] || !it.bytes.is_empty() && it.run.0 < NEAR_NULL[0]
        };
        let is_at_zero = segments().filter(is_low).any(|it| !is_rom_header(&chip, it.load.0));
        let near_null = NEAR_NULL[usize::from(is_at_zero)];
        let at_reset = |register| chip.peripherals.reset_value(register);
        let clocks =
            chip.target.clock_tree(&at_reset).controls().into_iter().map(|field| field.address);
        let clock_blocks =
            clocks.chain(chip.model.setting_registers()).map(|one| one.0 / DEVICE_BLOCK).collect();
        let features = Features::of(&chip.target);
        let reentrancy = image.symbol(REENTRANCY).map(|it| it.address.0);
        let mut objects = Self {
            tables: linked_tables(&chip.image),
            only_named: reentrancy
                .filter(|&it| is_only_named(image, features, it))
                .map(|it| Extent::of(it, 4)),
            chip,
            starts,
            blocks,
            has_symbols,
            ram_end,
            near_null,
            clock_blocks,
        };
        if !has_symbols {
            let mut named = named_by(&objects.chip.image, features, |word| objects.is_ram(word));
            named.sort_unstable();
            named.dedup_by(|next, last| *next - *last < FOLDED_BYTES / 2);
            objects.starts.extend(named);
        }
        objects.starts.sort_unstable();
        objects.starts.dedup();
        objects
    }

    pub fn kind(&self, address: u32) -> Kind {
        self.chip.map.kind_at(Address(address))
    }

    pub fn area(&self, address: u32) -> Extent {
        let area = self.chip.map.area_at(Address(address));
        Extent { first: area.start.0, last: area.last.0 }
    }

    /// Whether the image has a variable at this address in RAM.
    pub fn is_in_use(&self, address: u32) -> bool {
        let mut segments = self.chip.image.segments().iter();
        self.kind(address) == Kind::Ram
            && segments.any(|it| address.wrapping_sub(it.run.0) < it.size)
    }

    fn is_ram(&self, value: u32) -> bool {
        let area = self.area(value);
        self.kind(value) == Kind::Ram
            && (area.last - area.first < LARGEST_RAM && area.first < EXTERNAL
                || value <= self.ram_end)
    }

    /// Whether folding a part of an index into the address of an array in RAM may have led out of it, to here.
    fn is_beside_ram(&self, value: u32) -> bool {
        let area = self.area(value);
        let edges = [area.first.wrapping_sub(1), area.last.wrapping_add(1)];
        value >= LARGEST_RAM
            && edges.into_iter().any(|it| it.abs_diff(value) <= FARTHEST && self.is_ram(it))
    }

    /// Whether this is null, or a field of what null points at.
    pub fn is_near_null(&self, address: u32) -> bool {
        address < self.near_null || address > self.near_null.wrapping_neg()
    }

    /// Whether these are small numbers, positive or negative, that are no object's address.
    pub fn is_below_objects(&self, range: Range) -> bool {
        let (low, high) = range.signed();
        let most = if self.near_null == NEAR_NULL[0] { 0xffff } else { 0xff };
        low >= -0xffff && high <= most
    }

    pub fn class(&self, value: u32) -> Class {
        if self.is_near_null(value) {
            return Class::Number;
        }
        let (image, address) = (&self.chip.image, Address(value));
        let is_data = match self.kind(value) {
            Kind::Flash | Kind::Ram if self.is_function(value) => return Class::Code,
            Kind::Flash | Kind::Device | Kind::Unmapped if self.is_beside_ram(value) => true,
            Kind::Flash if self.is_code_or_vectors(address) => false,
            Kind::Flash => {
                image.read(address, 1).is_some()
                    || value >= 1 << 20
                        && self.chip.map.canonical(address) == address
                        && self.is_filled(Extent {
                            first: value.saturating_sub(LARGEST_FLASH),
                            last: value.saturating_add(LARGEST_FLASH),
                        })
            }
            // Every small number is an address in a memory for code at zero.
            Kind::Ram if value < 1 << 20 && self.has_symbols && self.ram_end > 1 << 20 => {
                image.object_at(address).is_some()
            }
            Kind::Ram => self.is_ram(value),
            // Most floats lie in the device space, and most of those have one of these bits.
            Kind::Device if !self.chip.target.bare => {
                self.chip.target.peripheral_at(address).is_some()
                    || value & 0x00f0_00ff == 0 && value & 0xff00 != 0 && value < EXTERNAL
            }
            Kind::Device => value & 0x00f0_0000 == 0 && value < EXTERNAL,
            Kind::System => value & 0xffff_f000 == PRIORITIES & 0xffff_f000,
            Kind::BitBand => value.is_multiple_of(32) && value & 0xffff != 0,
            Kind::Unmapped => self.is_ram(value - 1),
        };
        if is_data { Class::Data } else { Class::Number }
    }

    /// What lies here is only ever read at a known address, or by a small index.
    fn is_code_or_vectors(&self, address: Address) -> bool {
        let image = &self.chip.image;
        let is_inside =
            |function: &Symbol| address.0.wrapping_sub(function.address.0) < function.size;
        image.function_at(address).is_some_and(is_inside)
            || image.vector_tables().iter().any(|table| {
                address.0.wrapping_sub(table.address.0) < 4 * table.entries.len() as u32
            })
    }

    /// Whether a function may start here. A kernel keeps a task's entry without its Thumb bit.
    pub fn is_function(&self, pointer: u32) -> bool {
        let (image, start) = (&self.chip.image, Address::of_code(pointer));
        let is_named = |function: &Symbol| {
            function.address == start && (function.size > 0 || pointer & 1 == 1)
        };
        image.holds_code(start)
            && match image.function_at(start) {
                Some(function) => is_named(function),
                None => pointer & 1 == 1 && !self.has_symbols,
            }
    }

    /// Whether some vector table gives this exception a handler that is not the default one.
    pub fn has_own_handler(&self, exception: u16) -> bool {
        /// `b .`
        const SPIN: [u8; 2] = [0xfe, 0xe7];
        let image = &self.chip.image;
        let mut handlers = image
            .vector_tables()
            .iter()
            .filter_map(|table| *table.entries.get(usize::from(exception))?);
        handlers.any(|handler| image.read(handler, 2) != Some(&SPIN))
    }

    pub fn sets_clocks(&self, register: u32) -> bool {
        self.clock_blocks.contains(&(register / DEVICE_BLOCK))
    }

    /// Whether the registers here decide how the core runs: the system's, or the clocks'.
    pub fn is_setting(&self, address: u32) -> bool {
        self.kind(address) == Kind::System
            || self.kind(address) == Kind::Device && self.sets_clocks(address)
    }

    pub fn has_symbols(&self) -> bool {
        self.has_symbols
    }

    pub fn blocks(&self) -> &[Extent] {
        &self.blocks
    }

    /// Whether this byte of RAM is in a symbol or in a block of the heap, that is no entry of a table.
    pub fn is_variable(&self, address: u32) -> bool {
        self.kind(address) == Kind::Ram
            && !self.tables.iter().any(|table| table.contains(address))
            && (self.chip.image.object_at(Address(address)).is_some()
                || self.blocks.binary_search(&self.object(address)).is_ok())
    }

    /// As [`Objects::symbol`], with a heap taken apart into its blocks and what lies between them.
    pub fn object(&self, address: u32) -> Extent {
        let (whole, next) =
            (self.symbol(address), self.blocks.partition_point(|one| one.last < address));
        match self.blocks.get(next) {
            Some(&block) if block.contains(address) => block,
            after => Extent {
                first: self.blocks[..next]
                    .last()
                    .map_or(whole.first, |before| whole.first.max(before.last + 1)),
                last: after.map_or(whole.last, |after| whole.last.min(after.first - 1)),
            },
        }
    }

    /// The symbol, the gap between symbols or the block of registers that holds this byte.
    pub fn symbol(&self, address: u32) -> Extent {
        let block = |bytes: u32| Extent::of(address & !(bytes - 1), bytes);
        match self.kind(address) {
            Kind::Device => return block(DEVICE_BLOCK),
            Kind::System if address & !0xff == PRIORITIES => return block(2 * SYSTEM_BLOCK),
            Kind::System => return block(SYSTEM_BLOCK),
            _ => {}
        }
        let (next, area) = (self.starts.partition_point(|&s| s <= address), self.area(address));
        Extent {
            first: self.starts[next - 1].max(area.first),
            last: self.starts.get(next).map_or(area.last, |next| area.last.min(next - 1)),
        }
    }

    /// What may be more of the object that seems to end at `last`. Without symbols, any constant after
    /// it may be of a byte inside it, so that is all the variables up to the stack.
    pub fn may_go_on(&self, last: u32) -> Option<Extent> {
        if self.has_symbols {
            return None;
        }
        let image = &self.chip.image;
        let segments = image.segments().iter().map(|it| Extent::of(it.run.0, it.size));
        let variables = Extent::merged_where(segments.collect(), FOLDED_BYTES);
        let mut rest = variables.into_iter().find(|it| it.contains(last))?;
        rest.first = last.checked_add(1)? & !3;
        let stack = image.vector_table().map(|table| table.stack.0.wrapping_sub(1));
        if let Some(top) = stack.filter(|&top| rest.contains(top)) {
            rest.last = self.symbol(top).first.saturating_sub(1);
        }
        (rest.first <= rest.last).then_some(rest)
    }

    /// Whether the image gives any of these bytes of flash.
    pub fn is_filled(&self, extent: Extent) -> bool {
        self.chip.image.segments().iter().filter(|segment| !segment.bytes.is_empty()).any(
            |segment| {
                Extent::of(self.chip.map.canonical(segment.load).0, segment.bytes.len() as u32)
                    .meets(extent)
            },
        )
    }

    /// Whether this is in flash, between the symbols of an image that has some.
    pub fn is_unnamed_constant(&self, address: u32) -> bool {
        self.has_symbols
            && self.kind(address) == Kind::Flash
            && self.chip.image.object_at(Address(address)).is_none()
    }

    /// Whether this is flash that no pointer to data leads into: code, vectors, or what start-up copies.
    pub fn is_no_variable(&self, address: u32) -> bool {
        let mut copied = self.chip.image.segments().iter().filter(|one| one.load != one.run);
        self.kind(address) == Kind::Flash
            && (self.is_code_or_vectors(Address(address))
                || copied.any(|one| (address.wrapping_sub(one.load.0) as usize) < one.bytes.len()))
    }

    /// Whether a string literal lies here.
    pub fn is_string(&self, address: u32) -> bool {
        let (image, at) = (&self.chip.image, Address(address));
        let Some(word) = self.is_unnamed_constant(address).then(|| image.word(at)).flatten() else {
            return false;
        };
        let bytes = word.to_le_bytes();
        let length = bytes.iter().take_while(|&&byte| is_text(byte)).count();
        length == 4 || length > 0 && bytes[length] == 0 && self.class(word) == Class::Number
    }

    /// Whether this is in newlib's pointer to `errno` and the streams, and nothing takes its address. That
    /// lies beside others that are taken, and may be a round number. Any other variable may be reached from its
    /// neighbour's address, but this one's source file has no code.
    pub fn is_only_named(&self, address: u32) -> bool {
        self.only_named.is_some_and(|it| it.contains(address))
    }

    /// Whether an array in RAM may end just before this address.
    pub fn may_end_array(&self, address: u32) -> bool {
        let (image, last) = (&self.chip.image, Address(address.wrapping_sub(1)));
        let is_named = |at: Address| image.object_at(at).is_some();
        self.kind(last.0) == Kind::Ram
            && match &image.leaves_in(last, 1)[..] {
                _ if self.has_symbols && !is_named(last) => !is_named(Address(address)),
                [leaf, ..] if image.aggregate_at(last).is_some() => leaf.name.contains(']'),
                _ => self.kind(address) != Kind::Ram || !is_named(Address(address)),
            }
    }

    /// What an index that is added to `address` may reach.
    fn indexed_from(&self, address: u32, heading: Heading) -> Extent {
        let object = self.object(address);
        match self.chip.image.aggregate_at(Address(address)) {
            Some((start, size)) if object == self.symbol(address) => Extent::of(start.0, size),
            _ if heading == Heading::Up => Extent { first: address, ..object },
            _ => object,
        }
    }

    /// The members of `range` that a pointer from `origin` can have for an access of `size`, if it keeps
    /// to its object, whichever that is.
    pub fn reach(&self, origin: Origin, range: Range, size: Size) -> SmallVec<[Range; 2]> {
        let mut reach = self.confine(origin, range);
        if origin.has_index && origin.heading <= Heading::Either && reach[..] != [range] {
            let alignment = 1 << range.known_bits().0.trailing_ones().min(2);
            let stride = if origin.stride == 1 { alignment } else { origin.stride.into() };
            let constants = [origin.address, origin.biased()].map(Address);
            for array in self.chip.image.arrays_meant(constants, size.bytes(), stride) {
                let inside = Extent::of(array.first, array.end - array.first).clip(range);
                reach.extend(inside.filter(|it| !reach.iter().any(|known| it.within(*known))));
            }
        }
        reach
    }

    /// The same for the object that its constants lead into.
    pub fn confine(&self, origin: Origin, range: Range) -> SmallVec<[Range; 2]> {
        let (at, (low, high)) = (origin.biased(), range.unsigned());
        let is_guarded = !self.has_symbols && high - low < 0xff;
        if origin.heading == Heading::InHeap {
            return self.symbol(origin.address).clip(range).into_iter().collect();
        } else if origin.heading == Heading::InObject {
            return self.object(origin.address).clip(range).into_iter().collect();
        } else if is_guarded || self.object(low).contains(high) && self.kind(low) != Kind::Unmapped
        {
            return smallvec![range];
        } else if let Some((byte, _)) =
            bit_band::aliased_by(at).filter(|_| self.kind(at) == Kind::BitBand)
        {
            let (object, alias) = (self.object(byte), at & !31);
            let [first, last] = [object.first, object.last]
                .map(|end| alias.wrapping_add(end.wrapping_sub(byte).wrapping_mul(32)));
            return Extent { first, last: last.wrapping_add(31) }
                .clip(range)
                .filter(|_| first <= last)
                .into_iter()
                .collect();
        } else if origin.heading == Heading::Across && self.symbol(at) != self.object(at) {
            return self.symbol(at).clip(range).into_iter().collect();
        } else if origin.heading == Heading::Across {
            return self.area(at).clip(range).into_iter().collect();
        }
        let own = self.indexed_from(at, origin.heading);
        // A step no shorter than an entry of a table leads to another.
        let step = u32::from(origin.stride).max(1 << range.known_bits().0.trailing_ones().min(16));
        if let Some(table) = self.tables.iter().find(|table| table.contains(at))
            && step > self.object(at).last - self.object(at).first
        {
            return table.clip(range).into_iter().collect();
        }
        // Without symbols, a constant that a pointer is only compared with would cut its array short.
        let is_limited = !self.has_symbols
            && origin.heading == Heading::Up
            && !origin.has_index
            && high >= at
            && self.is_ram(high)
            && self.area(at).contains(high);
        if is_limited {
            return Extent { first: at.min(origin.address), last: high }
                .clip(range)
                .into_iter()
                .collect();
        }
        let mut extents: SmallVec<[Extent; 4]> = smallvec![own];
        let mut add = |address: u32| {
            if !extents.iter().any(|known| known.contains(address)) {
                extents.push(self.indexed_from(address, origin.heading));
            }
        };
        let aggregate = self.chip.image.aggregate_at(Address(at));
        if origin.bias < 0 || aggregate.is_none() {
            add(origin.address);
        }
        let is_start = at == self.object(at).first || aggregate.is_some_and(|a| a.0.0 == at);
        if !is_start && own.last - at < FOLDED_BYTES {
            // Padding may lie between.
            add(own.last.wrapping_add(1));
            add(own.last.wrapping_add(4) & !3);
        }
        if is_start && origin.heading == Heading::Either {
            add(at.wrapping_sub(1));
        }
        if low > at && self.area(at).contains(low) {
            add(low);
        }
        extents.into_iter().filter_map(|extent| extent.clip(range)).collect()
    }
}

/// Whether this is where programs find the functions of the chip's boot ROM.
pub fn is_rom_header(chip: &Chip, address: u32) -> bool {
    chip.target.equipment.boot_rom.is_some() && crate::machine::rom::HEADER.contains(&address)
}
