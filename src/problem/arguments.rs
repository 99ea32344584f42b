//! The entry's arguments, and the fresh objects that its pointers get where boot passed none.

use super::assumption::Assumption;
use super::input::{Cell, Place};
use super::known::Known;
use super::names::{Named, Names};
use super::program::{Program, put_word};
use super::stubs::Stub;
use crate::image::{Address, Image, Parameter, Scalar, Slot, TypeId};
use crate::isa::{Register, Size};
use crate::machine::Machine;
use crate::target::Target;

/// A pointer to a number or to `void` is taken for a buffer this long.
const BUFFER_BYTES: u32 = 256;
/// Pointers inside fresh objects get objects of their own, this many levels deep; then null.
const DEEPEST_OBJECT: u32 = 2;
/// Fresh objects take at most this much of the stack's room, as a fraction and in bytes.
const STACK_SHARE: u32 = 2;
const MOST_FRESH_BYTES: u32 = 1 << 18;
/// The room above the stack pointer for the frame of a function that is entered in its middle.
const BORROWED_FRAME: u32 = 256;

#[derive(Default)]
pub struct Arguments {
    pub parameters: Vec<Parameter>,
    pub numbers: Vec<Named>,
    pub pointers: Vec<Pointer>,
    /// Where the fresh objects lie: the first byte, and how many.
    pub fresh: Vec<(Address, u32)>,
    /// RAM that neither the program's data nor its stack is likely to reach.
    pub spare: std::ops::Range<u32>,
}

/// In the snapshot it is as boot passed it, or else points at a fresh object.
#[derive(Clone)]
pub struct Pointer {
    pub named: Named,
    /// The numbers in that object, each with whether it is chosen anew in each iteration.
    pub contents: Vec<(Named, bool)>,
    pub assumption: Option<Assumption>,
    /// What it points at, unless that is a buffer of numbers.
    structure: Option<TypeId>,
}

impl Pointer {
    pub fn may_alias(&self, other: &Self) -> bool {
        self.structure == other.structure
    }
}

/// How the entry is come to.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub image: &'a Image,
    pub target: &'a Target,
    pub stubs: &'a [Stub],
    pub known: &'a Known,
    pub entry: Address,
    /// The entry is a function's first instruction.
    pub is_call: bool,
    /// Boot came to it, so the registers hold what it passed.
    pub reached: bool,
}

/// Lays fresh objects out downwards from the stack pointer, which then goes below them.
struct Layout<'a> {
    image: &'a Image,
    machine: &'a mut Machine,
    lowest: Address,
    room: u32,
    fresh: Vec<(Address, u32)>,
    /// Those of the object that is being made.
    contents: Vec<(Named, bool)>,
    assumption: Option<Assumption>,
}

impl Call<'_> {
    /// Finds the arguments. Unless boot reached the entry, this also makes its frame.
    pub fn arguments(&self, machine: &mut Machine) -> Arguments {
        let top = self
            .image
            .vector_table()
            .map_or(Address(machine.register(Register::SP)), |table| table.stack);
        let spare = top.0 - self.room_below(top);
        let spare = spare.next_multiple_of(8)..spare + (top.0 - spare) / 2;
        if self.reached && !self.is_call {
            return Arguments { spare, ..Arguments::default() };
        }
        let parameters = self.parameters();
        let untyped = if parameters.is_none() { self.registers_read(machine) } else { Vec::new() };
        let parameters = parameters.unwrap_or_default();
        let stack = Address(machine.registers().general[Register::SP.index()]);
        let room = if self.reached { 0 } else { self.room_below(stack) };
        let (fresh, contents, assumption) = Default::default();
        let mut layout =
            Layout { image: self.image, machine, lowest: stack, room, fresh, contents, assumption };

        // Objects first: where stack arguments go depends on how much room those take.
        let relative = self.with_program(layout.machine, |program| {
            let names = Names { program: *program, parameters: &[] };
            let parts = parameters.iter().flat_map(|p| names.part_of_parameter(p, ""));
            parts.flatten().collect::<Vec<_>>()
        });
        let mut pointers = Vec::new();
        let mut numbers = Vec::new();
        for (named, is_pointer) in relative.into_iter().map(|named| (named, false)).chain(untyped) {
            let pointee = if let Scalar::Pointer(to) = named.scalar { Some(to) } else { None };
            if !is_pointer && pointee.is_none() {
                numbers.push(named);
                continue;
            }
            let object = (!self.reached).then(|| layout.object(&named.name, pointee, 0));
            let (contents, assumption) =
                (std::mem::take(&mut layout.contents), layout.assumption.take());
            let structure = pointee.filter(|&to| !is_buffer(self.image, Some(to)));
            pointers.push((object, Pointer { named, contents, assumption, structure }));
        }
        let on_stack = parameters.iter().flat_map(|parameter| &parameter.slots);
        let on_stack = on_stack.filter_map(|slot| match slot {
            Slot::Stack(offset) => Some(offset + 4),
            _ => None,
        });
        let frame = on_stack.max().unwrap_or(if self.is_call { 0 } else { BORROWED_FRAME });
        let moved = match self.reached {
            true => stack,
            false => Address(layout.lowest.0.wrapping_sub(frame) & !7),
        };
        layout.machine.registers_mut().general[Register::SP.index()] = moved.0;
        let rebased = |mut named: Named| {
            if let Cell::Memory(word) = named.place.cell {
                named.place.cell = Cell::Memory(word.plus(moved.0.wrapping_sub(stack.0)));
            }
            named
        };
        let pointers = pointers.into_iter().map(|(object, pointer)| {
            let named = rebased(pointer.named);
            object.inspect(|&object| layout.point(named.place, object));
            Pointer { named, ..pointer }
        });
        let (pointers, numbers) = (pointers.collect(), numbers.into_iter().map(rebased).collect());
        Arguments { parameters, numbers, pointers, fresh: layout.fresh, spare }
    }

    /// The declared parameters, unless the compiler changed them or the function is in assembly.
    fn parameters(&self) -> Option<Vec<Parameter>> {
        let symbol = self.image.function_at(self.entry);
        let is_clone = symbol.is_some_and(|symbol| {
            [".isra", ".constprop", ".part"].iter().any(|mark| symbol.name.contains(mark))
        });
        let line = self.image.line_at(self.entry);
        let is_assembly = line.is_some_and(|line| line.file.to_ascii_lowercase().ends_with(".s"));
        self.image.parameters(self.entry).filter(|_| self.is_call && !is_clone && !is_assembly)
    }

    fn with_program<T>(&self, machine: &mut Machine, look: impl FnOnce(&Program) -> T) -> T {
        let (state, Self { image, target, stubs, .. }) = (machine.snapshot(), *self);
        look(&Program { image, target, state: &state, stubs })
    }

    /// The registers that the entry or its callees read before writing them, and whether each is a pointer.
    fn registers_read(&self, machine: &mut Machine) -> Vec<(Named, bool)> {
        let (core, singles) = self.with_program(machine, |program| program.read_from(self.entry));
        let (last_core, last_single) = if self.is_call { (3, 15) } else { (12, 31) };
        let mut found = Vec::new();
        for register in core.iter().filter(|register| register.index() <= last_core) {
            let named = Named::word(format!("r{}", register.index()), Cell::Core(register));
            found.push((
                named,
                self.with_program(machine, |program| self.known.is_pointer(program, register)),
            ));
        }
        for index in (0..=last_single).filter(|index| singles >> index & 1 == 1) {
            let named = Named::word(format!("s{index}"), Cell::Single(index));
            found.push((named, false));
        }
        found
    }

    fn room_below(&self, stack: Address) -> u32 {
        let region = self.target.region_at(Address(stack.0.wrapping_sub(1)));
        let objects = self.image.symbols().iter().map(|s| s.address.0.saturating_add(s.size));
        let data = self.image.segments().iter().map(|s| s.run.0.saturating_add(s.size));
        let ends = objects.chain(data).chain(region.map(|region| region.start.0));
        let floor = ends.filter(|&end| end.saturating_add(2 * BUFFER_BYTES) < stack.0).max();
        ((stack.0 - floor.unwrap_or(0)) / STACK_SHARE).min(MOST_FRESH_BYTES)
    }
}

fn is_buffer(image: &Image, pointee: Option<TypeId>) -> bool {
    let is_number =
        |to| image.scalar(to).is_some_and(|scalar| !matches!(scalar, Scalar::Pointer(_)));
    pointee.is_none_or(|to| image.size_of(to) == 0 || is_number(to))
}

impl Layout<'_> {
    fn point(&mut self, pointer: Place, to: Address) {
        match pointer.cell {
            Cell::Core(register) => self.machine.registers_mut().general[register.index()] = to.0,
            Cell::Memory(word) => put_word(self.machine, word, to.0),
            Cell::Single(_) | Cell::Mode(_) | Cell::Device(_) | Cell::Outside(_) => {}
        }
    }

    /// Makes an object for the pointer `name` and returns its address, or null if there is no room.
    fn object(&mut self, name: &str, pointee: Option<TypeId>, depth: u32) -> Address {
        let image = self.image;
        let pointee = pointee.filter(|&to| image.size_of(to) > 0);
        let element = pointee.map_or(4, |to| image.size_of(to));
        let is_buffer = is_buffer(image, pointee);
        let count = if is_buffer { (BUFFER_BYTES.min(self.room / 2) / element).max(1) } else { 1 };
        let size = (element * count).checked_next_multiple_of(8).unwrap_or(u32::MAX);
        let Some(left) = self.room.checked_sub(size) else {
            self.assumption = Some(Assumption::NoRoom { pointer: name.to_owned(), size });
            return Address(0);
        };
        let start = Address(self.lowest.0.wrapping_sub(size) & !7);
        (self.room, self.lowest) = (left, start);
        (0..size).step_by(4).for_each(|offset| put_word(self.machine, start.plus(offset), 0));
        self.fresh.push((start, size));
        if depth == 0 {
            let pointer = name.to_owned();
            self.assumption = Some(Assumption::FreshObject { pointer, size: element * count });
        }
        for index in 0..count {
            let (address, indexed) = (start.plus(index * element), format!("{name}[{index}]"));
            let Some(to) = pointee else {
                self.contents.push((Named::word(indexed, Cell::Memory(address)), true));
                continue;
            };
            let prefix = if image.scalar(to).is_some() { indexed } else { format!("{name}->") };
            for named in image.leaves(&prefix, address, to).map(Named::from) {
                match named.scalar {
                    Scalar::Pointer(inner) => {
                        let value = self.inner_pointer(&named, inner, (start, to), depth);
                        self.point(named.place, value);
                    }
                    _ => self.contents.push((named, is_buffer)),
                }
            }
        }
        start
    }

    /// A pointer inside a fresh object. One to code or to a table of virtual functions cannot be made
    /// up, so it is copied from a global of the same type.
    fn inner_pointer(
        &mut self,
        field: &Named,
        to: TypeId,
        of: (Address, TypeId),
        depth: u32,
    ) -> Address {
        if self.image.size_of(to) > 0 && !field.name.contains("_vptr") {
            return match depth < DEEPEST_OBJECT {
                true => self.object(&field.name, Some(to), depth + 1),
                false => Address(0),
            };
        }
        let offset = field.place.address().map_or(0, |address| address.0 - of.0.0);
        let model = self.image.globals().iter().find(|global| global.type_id == of.1);
        Address(
            model
                .and_then(|model| self.machine.peek(model.address.plus(offset), Size::Word))
                .unwrap_or(0),
        )
    }
}
