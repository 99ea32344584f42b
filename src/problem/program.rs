//! The firmware at one moment, as the analyses of this room read it.

use super::allowed::joined;
use super::input::{Cell, Place};
use super::stubs::Stub;
use crate::flow::Code;
use crate::image::{Address, Image, Variable};
use crate::isa::{Features, Register, RegisterSet, Size};
use crate::isa::{Flow, Instruction, ItState};
use crate::machine::{Kind, Machine, Snapshot};
use crate::target::Target;
use crate::value::Words;
use rustc_hash::FxHashSet;

/// Where flash starts at zero, a smaller number is not taken for an address.
const LEAST_ADDRESS: u32 = 0x100;
/// Numbers below this are common enough that they say nothing, even if memory is there.
const LEAST_TELLING_ADDRESS: u32 = 0x0008_0000;

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub image: &'a Image,
    pub target: &'a Target,
    pub state: &'a Snapshot,
    pub stubs: &'a [Stub],
}

impl<'a> Program<'a> {
    pub fn kind(&self, address: Address) -> Kind {
        self.state.map().kind_at(address)
    }

    pub fn is_device(&self, address: Address) -> bool {
        matches!(self.kind(address), Kind::Device | Kind::System)
    }

    /// The byte that an access touches, through aliases and bit-banding.
    pub fn resolve(&self, address: Address) -> Address {
        self.state.map().byte_behind(address)
    }

    /// The word of flash or RAM that holds this byte.
    pub fn word(&self, address: Address) -> Option<u32> {
        let is_memory = matches!(self.kind(address), Kind::Flash | Kind::Ram);
        is_memory.then(|| self.state.word(self.resolve(address).word()))
    }

    pub fn cell(&self, cell: Cell) -> u32 {
        match cell {
            Cell::Core(register) => self.state.registers().general[register.index()],
            Cell::Mode(mode) => self.state.registers().mode(mode),
            Cell::Single(index) => self.state.registers().single[usize::from(index)],
            Cell::Memory(word) => self.word(word).unwrap_or(0),
            Cell::Device(word) => self.state.stored(word),
            Cell::Outside(_) => 0,
        }
    }

    pub fn value(&self, place: Place) -> u64 {
        joined(place.gather(&mut Words, |_, cell| self.cell(cell)))
    }

    pub fn stack_pointer(&self) -> Address {
        Address(self.cell(Cell::Core(Register::SP)))
    }

    /// Whether `address` is in a frame of the running code or of its callers.
    pub fn is_on_stack(&self, address: Address) -> bool {
        /// Nothing says where a task's stack ends, so this much is taken.
        const TASK_FRAMES: u32 = 512;
        /// A stack pointer further than this below the first one is on another stack.
        const DEEPEST_STACK: u32 = 0x1_0000;
        let stack = self.stack_pointer();
        let top = self.image.vector_table().map(|table| table.stack.0.wrapping_sub(stack.0));
        let on_main = self.state.registers().control & 2 == 0;
        let depth = top.filter(|&depth| on_main && depth < DEEPEST_STACK).unwrap_or(TASK_FRAMES);
        let is_other_object = || {
            let object = self.image.object_at(address);
            object.is_some_and(|object| stack.0.wrapping_sub(object.address.0) > object.size)
        };
        address.0.wrapping_sub(stack.0) < depth && !is_other_object()
    }

    /// The core and the floating-point registers whose values at `start` may matter to the code from there.
    pub fn read_from(&self, start: Address) -> (RegisterSet, u32) {
        let graph = self.code().function(start);
        let singles = if Features::of(self.target).fpu { graph.singles_read().0 } else { 0 };
        (graph.live_in_given(graph.entry(), RegisterSet::EMPTY), singles)
    }

    /// The same, with those that matter to the function's callers.
    pub fn carried_at(&self, start: Address) -> (RegisterSet, u32) {
        let graph = self.code().function(start);
        match graph.may_return() {
            true => (
                graph.live_in(graph.entry()),
                if Features::of(self.target).fpu { u32::MAX } else { 0 },
            ),
            false => self.read_from(start),
        }
    }

    /// Whether `address` lies below a stack pointer, in no object but a stack.
    pub fn may_be_new_frame(&self, address: Address) -> bool {
        let object = self.image.object_at(address);
        let is_below = |&top: &u32| {
            address.0 < top && object.is_none_or(|it| top.wrapping_sub(it.address.0) <= it.size)
        };
        self.kind(address) == Kind::Ram
            && [self.stack_pointer().0, self.state.registers().other_stack].iter().any(is_below)
    }

    pub fn may_be_address(&self, value: u32) -> bool {
        match self.kind(Address(value)) {
            Kind::Flash => {
                value >= LEAST_ADDRESS && self.image.read(self.resolve(Address(value)), 1).is_some()
            }
            // One past the end of RAM is where stacks and backward loops start.
            Kind::Unmapped => self.kind(Address(value.wrapping_sub(1))) == Kind::Ram,
            Kind::Ram | Kind::Device | Kind::System | Kind::BitBand => value >= LEAST_ADDRESS,
        }
    }

    /// Whether a word of no known type is much more likely a pointer to memory than a number.
    pub fn looks_like_pointer(&self, value: u32) -> bool {
        match self.kind(Address(value)) {
            Kind::Ram => value >= LEAST_TELLING_ADDRESS && self.is_in_use(Address(value)),
            Kind::Flash => value >= LEAST_TELLING_ADDRESS && self.may_be_address(value),
            _ => false,
        }
    }

    /// Whether RAM here lies below the program's stack or in one of its segments. A bare core has
    /// RAM almost everywhere, so that it is RAM says little.
    fn is_in_use(&self, address: Address) -> bool {
        const LARGEST_RAM: u32 = 1 << 20;
        let top = self.image.vector_table().map_or(self.stack_pointer(), |table| table.stack);
        let mut segments = self.image.segments().iter();
        top.0.wrapping_sub(address.0) <= LARGEST_RAM
            || segments.any(|one| address.0.wrapping_sub(one.run.0) <= one.size)
    }

    pub fn is_code(&self, pointer: u32) -> bool {
        let address = self.resolve(Address::of_code(pointer));
        pointer & 1 == 1 && self.image.holds_code(address)
    }

    /// How many instructions in these blocks are `wanted`.
    pub fn count_in(
        &self,
        sorted_blocks: Vec<Address>,
        wanted: impl Fn(&Instruction) -> bool,
    ) -> usize {
        let (mut code, mut seen, mut found) = (self.code(), FxHashSet::default(), 0);
        for block in sorted_blocks.into_iter().rev() {
            let first = code.decode(block, ItState::default());
            let next = |one: &Instruction| {
                code.decode(one.next(), one.it_after()).filter(|_| one.flow() == Flow::Next)
            };
            let own = std::iter::successors(first, next).take_while(|one| seen.insert(one.address));
            found += own.filter(&wanted).count();
        }
        found
    }

    /// A reader of this program's code.
    pub fn code(self) -> Code<'a> {
        let code = Code::new(self.image, Features::of(self.target));
        let mut code = code.with_memory(move |address| self.word(address));
        Stub::functions(self.stubs).for_each(|function| code.stub(function));
        Stub::stores(self.stubs).for_each(|store| code.stub_runs(&store));
        code
    }

    pub fn global_at(&self, address: Address) -> Option<&'a Variable> {
        let globals = self.image.globals();
        let global = globals[..globals.partition_point(|g| g.address <= address)].last()?;
        (address.0 - global.address.0 < self.image.size_of(global.type_id)).then_some(global)
    }
}

/// Writes a word of memory that a place names. Places are only made where memory is mapped.
#[inline]
pub fn put_word(machine: &mut Machine, word: Address, value: u32) {
    let _ = machine.poke(word, Size::Word, value);
}
