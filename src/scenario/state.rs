//! Which variables are free: the three state modes, pointers, locals and what handlers write.
//!
//! Variables are taken by their types where debug information gives them, also behind pointers into
//! the heap or the stack, and by words elsewhere.

use super::bytes::{ByteSet, pieces};
use super::names::{Named, Names};
use super::survey::{Pointees, Survey};
use super::{Allowed, Cell, Input, Role, Shared, StateMode};
use crate::image::{Address, Scalar, SymbolKind, TypeId};
use crate::isa::RegisterSet;
use crate::machine::Kind;
use crate::target::Rule;
use std::collections::{BTreeMap, VecDeque};

/// Past this many variables with types, the rest of memory goes by words.
const MOST_TYPED: usize = 1 << 17;
/// The most bytes of untyped memory that are freed before the search asks for them.
const MOST_UNTYPED_BYTES: u32 = 1 << 20;
/// The most objects found by following pointers, and the most pointers followed to each.
const MOST_OBJECTS: usize = 1024;
const LONGEST_CHAIN: usize = 4;
/// A pointer with more possible values than this is pinned.
const MOST_POINTER_VALUES: usize = 1 << 14;

/// Why a variable keeps the value that it has at the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pin {
    /// Start-up initialised it, and nothing was found to store to it afterwards.
    Initialised,
    /// A pointer that nothing was found to change.
    Pointer,
    /// A pointer that the program changes to objects that are not known.
    UnknownPointer,
    /// Bits of a register that the program writes: they set the timing, or no change was found.
    Register,
}

#[derive(Default)]
pub struct State {
    pub free: Vec<Input>,
    pub pinned: Vec<(Named, Pin)>,
    /// Free pointers that may also point at objects that were not found.
    pub incomplete: Vec<Named>,
    pub shared: BTreeMap<Address, Shared>,
    /// All that the entry can load of the state at its start, once a search has shown it.
    pub loaded: Option<ByteSet>,
}

pub struct Freeing<'a> {
    pub names: Names<'a>,
    pub survey: &'a Survey,
    pub mode: StateMode,
    pub is_sequence: bool,
    pub initialised: &'a ByteSet,
    /// Handlers whose variables are not inputs, because the environment runs them.
    pub scripted: &'a [u16],
    /// Bytes that are dealt with.
    pub taken: ByteSet,
    pub state: State,
}

impl Freeing<'_> {
    /// Decides on all the variables. `passed` are the entry's pointer arguments.
    pub fn memory(&mut self, passed: &[Named]) {
        let program = self.names.program;
        let mut pointers: VecDeque<(Named, usize)> =
            passed.iter().map(|p| (p.clone(), 0)).collect();
        let stacks = [program.stack_pointer().0, program.state.registers().other_stack];
        let mut typed = 0;
        for global in program.image.globals() {
            let size = program.image.size_of(global.type_id);
            // An array that holds a stack is a pool of memory, and its type says nothing.
            let is_pool =
                stacks.iter().any(|sp| sp.wrapping_sub(global.address.0 + 1) < size - 1.min(size));
            if program.kind(global.address) != Kind::Ram || is_pool {
                continue;
            }
            for named in program.image.leaves_of(global).take(MOST_TYPED - typed).map(Named::from) {
                typed += 1;
                self.typed(named, 1, &mut pointers);
            }
        }
        for _ in 0..MOST_OBJECTS {
            let Some((name, address, to, depth)) = self.next_object(&mut pointers) else { break };
            for named in program.image.leaves(&name, address, to).take(MOST_TYPED - typed) {
                typed += 1;
                self.typed(named.into(), depth + 1, &mut pointers);
            }
        }
        let untyped = self.untyped_bytes();
        for word in untyped.words() {
            self.untyped(word, untyped.mask(word));
        }
    }

    /// The next object that only a pointer leads to: its name, address, type and depth.
    fn next_object(
        &self,
        pointers: &mut VecDeque<(Named, usize)>,
    ) -> Option<(String, Address, TypeId, usize)> {
        let program = self.names.program;
        while let Some((pointer, depth)) = pointers.pop_front() {
            let Scalar::Pointer(to) = pointer.scalar else { continue };
            let address = Address(program.value(pointer.place) as u32);
            // A global that points into the stack may have been left dangling.
            let may_dangle = depth > 0 && program.is_on_stack(address);
            let is_new = program.kind(address) == Kind::Ram && !self.taken.meets(address, 1);
            if is_new && !may_dangle && depth <= LONGEST_CHAIN && program.image.size_of(to) > 0 {
                let step = if program.image.scalar(to).is_some() { "[0]" } else { "->" };
                return Some((format!("{}{step}", pointer.name), address, to, depth));
            }
        }
        None
    }

    fn typed(&mut self, mut named: Named, depth: usize, pointers: &mut VecDeque<(Named, usize)>) {
        let program = self.names.program;
        let Cell::Memory(word) = named.place.cell else { return };
        named.place.cell = Cell::Memory(program.resolve(word));
        let Some((address, size)) = named.place.bytes() else { return };
        let is_bit_field =
            !named.place.bits.is_multiple_of(8) || !named.place.low_bit.is_multiple_of(8);
        let is_pointer = matches!(named.scalar, Scalar::Pointer(_));
        // Members of a union overlap, and storage of bytes may hide a pointer: words serve both.
        let hides_pointer = !is_pointer
            && size != 4
            && self.survey.pointers.followed.contains(&word)
            && program.word(word).is_some_and(|value| program.looks_like_pointer(value));
        if self.taken.meets(address, size) && !is_bit_field || hides_pointer {
            return;
        }
        self.taken.insert(address, size);
        if is_pointer {
            pointers.push_back((named.clone(), depth));
        }
        self.decide(named);
    }

    /// RAM that may hold variables: objects, or without symbols the writable segments, and whatever
    /// the survey saw touched.
    fn untyped_bytes(&self) -> ByteSet {
        let program = self.names.program;
        let symbols = program.image.symbols().iter().filter(|s| s.kind == SymbolKind::Object);
        let mut spans: Vec<_> = symbols.map(|symbol| (symbol.address, symbol.size)).collect();
        if spans.is_empty() {
            let segments = program.image.segments().iter().filter(|segment| segment.writable);
            spans.extend(segments.map(|segment| (segment.run, segment.size)));
        }
        let (mut bytes, mut left) = (self.survey.stored.clone(), MOST_UNTYPED_BYTES);
        for (start, size) in spans.into_iter().filter(|span| program.kind(span.0) == Kind::Ram) {
            bytes.insert(program.resolve(start), size.min(left));
            left = left.saturating_sub(size);
        }
        bytes.extend(&self.survey.entry.loaded);
        bytes
    }

    /// Decides on those of the bytes `mask` of a word that are not yet dealt with.
    pub fn untyped(&mut self, word: Address, mask: u8) {
        let program = self.names.program;
        let (stored, mut left) = (self.survey.stored.mask(word), mask & !self.taken.mask(word));
        let is_code =
            |symbol: &crate::image::Symbol| word.0.wrapping_sub(symbol.address.0) < symbol.size;
        if program.kind(word) != Kind::Ram || program.image.function_at(word).is_some_and(is_code) {
            return;
        }
        if program.is_on_stack(word) {
            left &= stored;
        }
        let handlers =
            self.survey.handlers.values().fold(0, |all, one| all | one.stored.mask(word));
        let counters = self.survey.handlers.values().flat_map(|handler| {
            let starts = (0..4).map(|offset| word.plus(offset));
            starts.filter(|&start| self.survey.counts_up(&program, handler, start)).filter_map(
                |start| Some(((1u8 << handler.store_sizes.get(&start)?) - 1) << (start.0 % 4)),
            )
        });
        let is_pointer =
            left == 0xf && self.is_pointer(&Named::word(String::new(), Cell::Memory(word)));
        let mut groups: Vec<u8> = if is_pointer { vec![left] } else { counters.collect() };
        groups.extend([handlers, stored | !self.initialised.mask(word), left]);
        for group in groups {
            for (address, size) in pieces(word, group & left) {
                self.taken.insert(address, size);
                self.decide(self.names.of_bytes(address, size));
            }
            left &= !group;
        }
    }

    /// Frees the stored bits of peripheral registers that the entry reads and the program changes.
    pub fn registers(&mut self) {
        let (program, survey) = (self.names.program, self.survey);
        let chip = program.state.chip();
        let written = survey.registers_written.iter();
        let written = written.filter_map(|&word| program.target.register_at(word));
        let acted_on: Vec<Address> = (written.flat_map(|(_, register)| register.rules()))
            .filter_map(
                |(_, rule)| if let Rule::Acts { on, .. } = rule { Some(on.address) } else { None },
            )
            .collect();
        for &word in
            survey.entry.registers_read.iter().filter(|&&word| program.kind(word) == Kind::Device)
        {
            let stored = !chip.peripherals.devices.outside_mask(word);
            let bits_of = |found: &BTreeMap<Address, u32>| found.get(&word).copied().unwrap_or(0);
            let is_written = survey.registers_written.contains(&word);
            // Code that no probe ran may write any bit.
            let changed = match bits_of(&survey.changed_bits) & stored {
                _ if chip.model.controls(word) => 0,
                0 if is_written => stored,
                seen => seen | bits_of(&survey.written_bits) & stored,
            };
            let name = program.target.register_name(word).unwrap_or_else(|| word.to_string());
            let whole = Named::word(name, Cell::Device(word));
            if changed != stored && (is_written || acted_on.contains(&word)) {
                let rest = if changed == 0 { "" } else { "the rest of " };
                let named = Named { name: format!("{rest}{}", whole.name), ..whole.clone() };
                self.state.pinned.push((named, Pin::Register));
            }
            let bits: Vec<u8> = (0..32).filter(|bit| changed >> bit & 1 == 1).collect();
            for run in bits.chunk_by(|a, b| a + 1 == *b) {
                if let Ok(part) = whole.bits(run[0]..=run[run.len() - 1]) {
                    self.free(
                        Named { name: format!("stored({})", part.name), ..part },
                        Role::FreedState,
                    );
                }
            }
        }
    }

    /// Frees the registers that carry values from one turn of a loop to the next.
    pub fn locals(&mut self, live: RegisterSet, singles: u32) {
        let changed = self.survey.changed_registers.iter().filter(|(r, _)| live.contains(*r));
        for (register, pointees) in changed {
            let named = Named::word(format!("r{}", register.index()), Cell::Core(*register));
            let value = self.names.program.value(named.place) as u32;
            let is_pointer = !pointees.known.is_empty() && value == 0 && !pointees.open
                || self.names.program.looks_like_pointer(value);
            match is_pointer {
                true => self.pointer(named, Some(pointees), Role::FreedState),
                false => self.free(named, Role::FreedState),
            }
        }
        for index in (0..32).filter(|index| singles >> index & 1 == 1) {
            self.free(Named::word(format!("s{index}"), Cell::Single(index)), Role::FreedState);
        }
    }

    fn is_pointer(&self, named: &Named) -> bool {
        let (program, pointers) = (self.names.program, &self.survey.pointers);
        match (&named.scalar, named.place) {
            (Scalar::Pointer(_), _) => true,
            (
                Scalar::Unsigned | Scalar::Signed,
                super::Place { cell: Cell::Memory(word), low_bit: 0, bits: 32 },
            ) => {
                let stored = pointers.stored.get(&word).into_iter().flat_map(|to| &to.known);
                let mut values = stored.map(|to| to.address.0).chain(program.word(word));
                let looks_so = values.any(|value| program.looks_like_pointer(value));
                pointers.followed.contains(&word) || looks_so && named.scalar == Scalar::Unsigned
            }
            _ => false,
        }
    }

    fn decide(&mut self, named: Named) {
        let (program, survey) = (self.names.program, self.survey);
        let Some((address, size)) = named.place.bytes() else { return };
        let writers = || survey.handlers.iter().filter(|(_, one)| one.stored.meets(address, size));
        let is_pointer = self.is_pointer(&named);
        let is_no_count = !named.place.bits.is_multiple_of(8)
            || matches!(named.scalar, Scalar::Float | Scalar::Double);
        let is_tick = !is_pointer
            && !is_no_count
            && size <= 4
            && writers().all(|(_, handler)| survey.counts_up(&program, handler, address));
        if writers().next().is_some() {
            for offset in (0..size).step_by(4) {
                let (address, size) = (address.plus(offset), (size - offset).min(4));
                self.state.shared.insert(address, Shared { address, size, is_tick });
            }
        }
        let is_shared = writers().any(|(exception, _)| !self.scripted.contains(exception));
        let role = if is_shared { Role::HandlerWritten } else { Role::FreedState };
        let is_stored = survey.stored.meets(address, size);
        match self.mode {
            _ if is_shared && is_tick => self.tick(named),
            StateMode::Boot if !is_shared => {}
            _ if is_pointer && !is_stored => self.state.pinned.push((named, Pin::Pointer)),
            _ if is_pointer => self.pointer(named, survey.pointers.stored.get(&address), role),
            StateMode::Live if !is_stored && self.initialised.meets(address, size) => {
                self.state.pinned.push((named, Pin::Initialised));
            }
            _ => self.free(named, role),
        }
    }

    fn free(&mut self, named: Named, role: Role) {
        let allowed = Allowed::of_type(&named.value_type());
        self.free_within(named, allowed, role);
    }

    fn free_within(&mut self, named: Named, allowed: Allowed, role: Role) {
        let present = self.names.program.value(named.place);
        let input = Input::new(named, allowed.with(present), present, role);
        self.state.free.push(Input { each_iteration: role == Role::HandlerWritten, ..input });
    }

    fn tick(&mut self, named: Named) {
        if self.mode != StateMode::Boot {
            self.free(named.clone(), Role::FreedState);
        }
        if self.mode == StateMode::Boot || self.is_sequence {
            self.state.free.push(Input::advance_of(named));
        }
    }

    /// A pointer that the program changes ranges over null and what it stores there.
    fn pointer(&mut self, named: Named, stored: Option<&Pointees>, role: Role) {
        let program = self.names.program;
        let Some(stored) =
            stored.filter(|to| !to.open || !to.known.is_empty() && !self.is_link(&named))
        else {
            return self.state.pinned.push((named, Pin::UnknownPointer));
        };
        let step = match named.scalar {
            Scalar::Pointer(to) => program.image.size_of(to).max(1),
            _ => 4,
        };
        let (mut values, mut is_complete) = (vec![0], !stored.open);
        for pointee in &stored.known {
            match program.extent(pointee.address).filter(|_| pointee.indexed) {
                Some(extent) => {
                    let positions =
                        extent.positions(pointee.address, step).take(MOST_POINTER_VALUES);
                    values.extend(positions.map(|address| u64::from(address.0)));
                }
                None => {
                    is_complete &= !pointee.indexed;
                    values.push(pointee.address.0.into());
                }
            }
        }
        // What lacks even the one object that it is known to have, in a heap say, is no guide.
        let is_astray =
            !is_complete && !values.contains(&program.value(named.place)) && self.is_link(&named);
        let allowed = Allowed::values(32, values.iter().copied());
        match allowed.filter(|_| values.len() <= MOST_POINTER_VALUES && !is_astray) {
            Some(allowed) => {
                if !is_complete {
                    self.state.incomplete.push(named.clone());
                }
                self.free_within(named, allowed, role);
            }
            None => self.state.pinned.push((named, Pin::UnknownPointer)),
        }
    }

    /// Whether this points into a linked structure, or at what has no type. Freeing such pointers one
    /// by one, to some of their values, makes shapes that the program never builds.
    fn is_link(&self, pointer: &Named) -> bool {
        let image = self.names.program.image;
        let Scalar::Pointer(to) = pointer.scalar else { return true };
        let links = |from: TypeId| {
            image.leaves("", Address(0), from).take(64).filter_map(|leaf| match leaf.scalar {
                Scalar::Pointer(next) => Some(next),
                _ => None,
            })
        };
        links(to).any(|next| next == to || links(next).any(|after| after == next))
    }
}
