//! Which variables are free, and over what values: those that the facts leave them.
//!
//! Variables are taken by their types where debug information gives them, also behind pointers into
//! the heap or the stack, and by words elsewhere. A word that none of that covers is decided on when
//! it is first looked at.

use super::allowed::Allowed;
use super::changes::Changes;
use super::input::{Cell, Input, Part, Place, Role};
use super::known::differing_bits;
use super::known::{Known, MOST_TYPED, is_unset, numbers};
use super::names::{Named, Names};
use super::options::StateMode;
use super::startup::Startup;
use super::waits::Shared;
use crate::facts::{Extent, Moment, Space, Value, Writers};
use crate::image::{Address, Leaf, Scalar, SymbolKind, TypeId, Variable};
use crate::isa::{Flow, Instruction, ItState, RegisterSet, Size};
use crate::machine::Kind;
use crate::machine::bytes::{ByteSet, pieces};
use std::collections::{BTreeMap, VecDeque};

/// The most bytes of untyped memory that are decided on before the search asks for them.
const MOST_UNTYPED_BYTES: u32 = 1 << 16;
/// So much below a stack pointer is left until it is known whether frames or variables lie there.
const DEEPEST_FRAMES: u32 = 4096;
/// The most objects found by following pointers, and the most pointers followed to each.
const MOST_OBJECTS: usize = 1024;
const LONGEST_CHAIN: usize = 4;

/// What has been decided so far.
#[derive(Default)]
pub struct State {
    pub taken: ByteSet,
    /// Those that are yet to be added to the problem.
    pub free: Vec<Input>,
    /// Pointers whose targets are not known. Each keeps its value, and no bound covers a load of it.
    pub unknown: BTreeMap<Cell, Named>,
    pub shared: BTreeMap<Address, Shared>,
    pub changes: Changes,
    /// The bytes that change under a mask too.
    pub unmaskable: ByteSet,
    /// The bytes that the entry may load.
    pub loaded: ByteSet,
}

pub struct Freeing<'a> {
    pub names: Names<'a>,
    pub startup: &'a Startup,
    pub known: &'a mut Known,
    pub mode: StateMode,
    pub is_sequence: bool,
    /// Iterations may be under way, so nothing can be chosen anew at their starts.
    pub is_late: bool,
    /// Only the variables that the entry is seen to load are decided on at once.
    pub is_sparing: bool,
    /// Handlers whose variables are not inputs, because the environment runs them.
    pub scripted: &'a [u16],
    pub state: &'a mut State,
}

impl Freeing<'_> {
    /// Decides on the variables. `passed` are the entry's pointer arguments.
    pub fn memory(&mut self, passed: &[Named]) {
        let program = self.names.program;
        let mut pointers: VecDeque<(Named, usize)> =
            passed.iter().map(|p| (p.clone(), 0)).collect();
        let stacks = [program.stack_pointer().0, program.state.registers().other_stack];
        self.keep_code();
        let image = program.image;
        // An array that holds a stack is a pool of memory, and its type says nothing.
        let pools = stacks.map(|sp| image.global_at(Address(sp.wrapping_sub(1))));
        let is_variable = |leaf: &Leaf| {
            let is_in = |pool: &&Variable| {
                leaf.address.0.wrapping_sub(pool.address.0) < image.size_of(pool.type_id)
            };
            program.kind(leaf.address) == Kind::Ram && !pools.iter().flatten().any(is_in)
        };
        let leaves: Vec<Leaf> = if self.is_sparing {
            let loaded = self.known.any.footprint.loaded.iter().filter(|it| it.0 == Space::Memory);
            let leaves = loaded.flat_map(|(_, it)| {
                image.leaves_in(Address(it.first), (it.last - it.first).saturating_add(1))
            });
            leaves.filter(is_variable).take(MOST_TYPED).collect()
        } else {
            let globals = image.globals().iter().filter(|it| program.kind(it.address) == Kind::Ram);
            let globals = globals.filter(|it| !pools.iter().flatten().any(|pool| pool == it));
            globals.flat_map(|global| image.leaves_of(global)).take(MOST_TYPED).collect()
        };
        let mut typed = leaves.len();
        leaves.into_iter().for_each(|leaf| self.typed(leaf.into(), 1, &mut pointers));
        for _ in 0..MOST_OBJECTS {
            let Some((name, address, to, depth)) = self.next_object(&mut pointers) else { break };
            for named in program.image.leaves(&name, address, to).take(MOST_TYPED - typed) {
                typed += 1;
                self.typed(named.into(), depth + 1, &mut pointers);
            }
        }
        let mut untyped = if self.is_sparing { ByteSet::default() } else { self.untyped_bytes() };
        self.note_footprint();
        untyped.extend(&self.state.loaded);
        // The iteration's own frames are no variables, though its stack may lie in one.
        let has_objects = image.symbols().iter().any(|it| it.kind == SymbolKind::Object);
        let may_be_frame = |word: &Address| {
            stacks.iter().any(|sp| sp.wrapping_sub(word.0) <= DEEPEST_FRAMES)
                && (has_objects || program.image.object_at(*word).is_some())
                && program.may_be_new_frame(*word)
        };
        for word in untyped.words().into_iter().filter(|word| !may_be_frame(word)) {
            self.untyped(word, untyped.mask(word));
        }
        for offset in (0..).step_by(4) {
            let Some(word) = self.known.frames.spare_word(offset) else { break };
            self.untyped(word, 0xf);
        }
    }

    /// Code and its literals are no object, so no store reaches them. Without symbols, only
    /// following the code tells where they are.
    fn keep_code(&mut self) {
        let (program, functions) = (self.names.program, &self.known.any.footprint.functions);
        let mut code = program.code();
        for &function in functions.iter().filter(|&&at| program.image.function_at(at).is_none()) {
            let is_code = |one: &&Instruction| program.image.object_at(one.address).is_none();
            for instruction in code.function(function).instructions().filter(is_code) {
                let own = (instruction.address.word(), 4);
                for (start, size) in instruction.literal().into_iter().chain([own]) {
                    self.state.taken.insert(program.resolve(start), size);
                }
            }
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
            let is_new = program.kind(address) == Kind::Ram && !self.state.taken.meets(address, 1);
            if is_new && !may_dangle && depth <= LONGEST_CHAIN && program.image.size_of(to) > 0 {
                let step = if program.image.scalar(to).is_some() { "[0]" } else { "->" };
                return Some((format!("{}{step}", pointer.name), address, to, depth));
            }
        }
        None
    }

    fn typed(&mut self, mut named: Named, depth: usize, pointers: &mut VecDeque<(Named, usize)>) {
        let Cell::Memory(word) = named.place.cell else { return };
        let word = self.names.program.resolve(word);
        named.place.cell = Cell::Memory(word);
        let Some((address, size)) = named.place.bytes() else { return };
        let is_bit_field =
            !named.place.bits.is_multiple_of(8) || !named.place.low_bit.is_multiple_of(8);
        // Members of a union overlap, and storage of bytes may hide a pointer: words serve both.
        let holds_address = || {
            let mut words =
                (0..size).step_by(4).map(|offset| self.names.program.state.word(word.plus(offset)));
            named.scalar != Scalar::Double && words.any(|it| self.is_address(it))
        };
        let hides_pointer = size != 4
            && (self.known.is_followed(word) || self.known.isolated.is_some() && holds_address());
        if self.state.taken.meets(address, size) && !is_bit_field || hides_pointer {
            return;
        }
        self.state.taken.insert(address, size);
        if matches!(named.scalar, Scalar::Pointer(_)) {
            pointers.push_back((named.clone(), depth));
        }
        self.decide(named);
    }

    /// RAM that may hold variables: objects, or without symbols the writable segments.
    fn untyped_bytes(&self) -> ByteSet {
        let program = self.names.program;
        let symbols = program.image.symbols().iter().filter(|s| s.kind == SymbolKind::Object);
        let mut spans: Vec<_> = symbols.map(|symbol| (symbol.address, symbol.size)).collect();
        if spans.is_empty() {
            let segments = program.image.segments().iter().filter(|segment| segment.writable);
            spans.extend(segments.map(|segment| (segment.run, segment.size)));
        }
        spans.sort_by_key(|&(_, size)| size);
        let (mut bytes, mut left) = (ByteSet::default(), MOST_UNTYPED_BYTES);
        for (start, size) in spans.into_iter().filter(|span| program.kind(span.0) == Kind::Ram) {
            bytes.insert(program.resolve(start), size.min(left));
            left = left.saturating_sub(size);
        }
        bytes
    }

    /// Takes in what the entry may load, as far as its frames have been placed.
    fn note_footprint(&mut self) {
        let (Known { any, frames, .. }, loaded) = (&*self.known, &mut self.state.loaded);
        for &(space, extent) in &any.footprint.loaded {
            let first = match space {
                Space::Frame(frame) => frames.address(frame, extent.first),
                _ => Some(Address(extent.first)),
            };
            let size = (extent.last - extent.first).saturating_add(1);
            first
                .filter(|_| size <= MOST_UNTYPED_BYTES)
                .inspect(|&first| loaded.insert(first, size));
        }
    }

    /// Decides on those of the bytes `mask` of a word that are not yet dealt with.
    pub fn untyped(&mut self, word: Address, mask: u8) {
        let (program, mut left) = (self.names.program, mask & !self.state.taken.mask(word));
        match program.kind(word) {
            _ if left == 0 => return,
            Kind::Device | Kind::System => return self.register(word),
            Kind::Flash | Kind::Ram if !self.is_code_or_link(word) => {}
            _ => return self.state.taken.insert(word, 4),
        }
        let meanings = self.known.frames.meanings(word).into_iter();
        let mut stores: Vec<_> = meanings.flat_map(|word| self.known.any.stores_in(word)).collect();
        let is_pinned = self.known.isolated.is_some() && self.is_address(program.state.word(word));
        stores.retain(|_| !is_pinned && !self.known.is_followed(word));
        stores.sort_unstable_by_key(|&(_, size)| size);
        let stored = stores.into_iter().map(|(offset, size)| ((1u8 << size.bytes()) - 1) << offset);
        for group in stored.chain([left]) {
            for (address, size) in pieces(word, group & left) {
                self.state.taken.insert(address, size);
                self.decide(self.names.of_bytes(address, size));
            }
            left &= !group;
        }
    }

    /// Whether this is code, or what the calls under way have saved, which the question fixes.
    fn is_code_or_link(&self, word: Address) -> bool {
        let program = self.names.program;
        if program.is_on_stack(word) {
            let frames = [&self.known.frames, &self.known.first_frames];
            let is_placed = frames.iter().any(|frames| frames.locations(word).next().is_some());
            let link =
                program.word(word).filter(|&link| program.is_code(link)).map(Address::of_code);
            let calls = |link: Address, back: u32| {
                let call =
                    program.code().decode(link.plus(back.wrapping_neg()), ItState::default());
                call.is_some_and(|call| {
                    call.next() == link
                        && matches!(call.flow(), Flow::Call { .. } | Flow::IndirectCall { .. })
                })
            };
            let runs_caller = self.is_sequence || self.mode == StateMode::Boot;
            return runs_caller && !is_placed
                || link.is_some_and(|link| calls(link, 4) || calls(link, 2));
        }
        let function = program.image.function_at(word);
        function.is_some_and(|symbol| word.0.wrapping_sub(symbol.address.0) < symbol.size)
    }

    /// Notes what other threads can store to the locals that the iteration lends them.
    pub fn lent_locals(&mut self) {
        for ((at, size), value) in self.known.any.lent_loads(self.scripted) {
            let bits = 8 * size.bytes() as u8;
            let allowed = numbers(&self.known.any.words(value), bits);
            self.state.changes.locals.extend(allowed.map(|allowed| ((at, size), allowed)));
        }
    }

    /// Frees the registers that carry values from one iteration of a loop to the next.
    pub fn locals(&mut self, live: RegisterSet, singles: u32) {
        let core = live.iter().filter(|register| register.index() <= 12);
        let core = core
            .map(|register| Named::word(format!("r{}", register.index()), Cell::Core(register)));
        let singles = (0..32).filter(|index| singles >> index & 1 == 1);
        for named in
            core.chain(singles.map(|index| Named::word(format!("s{index}"), Cell::Single(index))))
        {
            self.decide(named);
        }
    }

    /// The moment that the start state is taken from, unless the user declared it.
    pub fn start_moment(&self) -> Option<&Moment> {
        if self.mode == StateMode::Boot {
            self.known.first.as_deref()
        } else {
            Some(&self.known.any)
        }
    }

    fn is_address(&self, word: u32) -> bool {
        let program = self.names.program;
        program.looks_like_pointer(word)
            || word.is_multiple_of(4) && program.target.register_at(Address(word)).is_some()
    }

    fn is_pointer(&self, named: &Named, value: Value) -> bool {
        let is_word = named.place.low_bit == 0 && named.place.bits == 32;
        match (&named.scalar, named.place.cell) {
            (Scalar::Pointer(_), _) => is_word,
            (Scalar::Unsigned | Scalar::Signed, cell) if is_word => {
                let is_followed =
                    matches!(cell, Cell::Memory(word) if self.known.is_followed(word));
                let present = self.names.program.value(named.place) as u32;
                is_followed
                    || self.known.isolated.is_some() && self.is_address(present)
                    || !named.is_typed
                        && self.names.program.looks_like_pointer(present)
                        && self.known.any.has_pointers(value)
            }
            _ => false,
        }
    }

    fn decide(&mut self, named: Named) {
        let parts = || named.place.parts();
        let writers = parts().filter_map(|part| self.known.writers(part, self.scripted)).next();
        let is_declared_boot = self.mode == StateMode::Boot && self.known.first.is_none();
        let is_shared = writers.is_some_and(|writers| {
            writers.preempting != Value::NOTHING
                || if self.mode == StateMode::Boot {
                    writers.are_handlers || !is_declared_boot
                } else {
                    self.is_sequence
                }
        });
        let is_tick = self.share(&named, writers) && is_shared;
        if self.is_late {
            let between = named.place.bytes().filter(|_| is_shared && self.is_sequence);
            if let Some((address, size)) = between {
                self.state.changes.insert(address, size, Allowed::any(8 * size as u8));
            }
            return self.decide_start(named, is_shared);
        } else if is_tick && (self.mode == StateMode::Boot || self.is_sequence) {
            self.decide_start(named.clone(), false);
            return self.state.free.push(Input::advance_of(named));
        }
        self.decide_start(named, is_shared && !is_tick);
    }

    /// Notes what other threads can do to it in mid-iteration. Returns whether it counts ticks.
    fn share(&mut self, named: &Named, unscripted: Option<Writers>) -> bool {
        let Some((address, size)) = named.place.bytes() else { return false };
        let is_count = matches!(size, 1 | 2 | 4)
            && u32::from(named.place.bits) == 8 * size
            && !matches!(named.scalar, Scalar::Float | Scalar::Double | Scalar::Pointer(_));
        for part in named.place.parts() {
            let Cell::Memory(word) = part.cell else { continue };
            let (address, size) = (
                word.plus(u32::from(part.low_bit / 8)),
                u32::from((part.low_bit % 8 + part.bits).div_ceil(8)),
            );
            let any = if self.scripted.is_empty() && unscripted.is_none() {
                None
            } else {
                self.known.writers(part, &[])
            };
            let Some(any) = any.filter(|writers| writers.preempting != Value::NOTHING) else {
                continue;
            };
            self.state
                .shared
                .insert(address, Shared { address, size, is_tick: is_count && any.counts });
            if any.ignore_masks {
                self.state.unmaskable.insert(address, size);
            }
            let stored = self.known.writers(part, self.scripted).map(|writers| writers.preempting);
            let Some(stored) = stored.filter(|&stored| stored != Value::NOTHING) else { continue };
            let is_whole =
                part.bits == named.place.bits && u32::from(part.bits) == 8 * size && size != 3;
            let allowed = match is_whole {
                // A number that lands on a pointer is not followed.
                true => self.allowed(named, false, stored).or_else(|| {
                    let held = self.known.held(&self.known.any, part);
                    self.allowed(named, false, self.known.any.join(stored, held))
                }),
                false => Some(Allowed::any(8 * size as u8)),
            };
            match allowed {
                Some(allowed) => self.state.changes.insert(address, size, allowed),
                None if self.known.incomplete.is_some() => {}
                None => _ = self.state.unknown.insert(named.place.cell, named.clone()),
            }
        }
        is_count
            && address.0.is_multiple_of(size)
            && unscripted.is_some_and(|writers| writers.counts && writers.are_handlers)
    }

    /// The values that the facts allow something of one word or less.
    pub fn allowed(&mut self, named: &Named, is_first: bool, value: Value) -> Option<Allowed> {
        let present = self.names.program.value(named.place);
        if value == Value::NOTHING {
            return Allowed::values(named.place.bits, [present]);
        } else if value.exact().is_none()
            && self.is_pointer(named, if is_first { Value::NOTHING } else { value })
        {
            let size = if let Scalar::Pointer(to) = named.scalar {
                self.names.program.image.size_of(to)
            } else {
                0
            };
            let values = self.known.pointer(is_first, value, size)?;
            let mut allowed =
                Allowed::values(32, values).or_else(|| Allowed::values(32, [present]))?;
            allowed.may_be_number = self.known.moment(is_first).may_be_number(value);
            return Some(allowed);
        }
        numbers(&self.known.moment(is_first).words(value), named.place.bits)
    }

    fn decide_start(&mut self, named: Named, is_shared: bool) {
        let is_first = self.mode == StateMode::Boot && !is_shared;
        let Some(moment) = (if is_shared { Some(&*self.known.any) } else { self.start_moment() })
        else {
            return;
        };
        let is_spare =
            named.place.address().is_some_and(|address| self.known.frames.is_spare(address));
        let in_ram = named
            .place
            .address()
            .is_none_or(|address| self.names.program.kind(address) == Kind::Ram);
        let is_callers =
            named.place.address().is_some_and(|address| self.names.program.is_on_stack(address));
        let is_placed = |address| self.known.first_frames.locations(address).next().is_some();
        if is_first && is_callers && !named.place.address().is_some_and(is_placed) {
            return;
        }
        let values: Vec<Value> =
            named.place.parts().map(|part| self.known.held(moment, part)).collect();
        let present = self.names.program.value(named.place);
        let is_number =
            in_ram && !self.is_pointer(&named, if is_first { Value::NOTHING } else { values[0] });
        let is_free = match self.mode {
            StateMode::Any => is_number,
            StateMode::Live => {
                is_number
                    && !is_spare
                    && is_unset(&self.known.any, self.startup, &named)
                    && is_data(&named)
            }
            StateMode::Boot => false,
        };
        let is_present = |(part, value): (Part, &Value)| {
            value.exact() == Some((present >> part.from) as u32 & part.mask() >> part.low_bit)
        };
        let allowed = match values[..] {
            [value] => self.allowed(&named, is_first, value),
            _ if named.place.parts().zip(&values).all(is_present) => {
                Allowed::values(named.place.bits, [present])
            }
            _ => Some(Allowed::any(named.place.bits)),
        };
        let is_known =
            |allowed: &Allowed| allowed.count() == 1 || !self.is_of_allocator(&named, values[0]);
        let Some(mut allowed) = allowed.filter(is_known) else {
            // Where nothing will be proved anyway, the search for inputs may as well go on.
            if self.known.incomplete.is_none() {
                self.state.unknown.insert(named.place.cell, named);
            }
            return;
        };
        if let Some((_, proved)) = self.known.invariants.iter().find(|it| it.0 == named.place) {
            allowed = proved.clone();
        }
        if is_free {
            allowed = allowed.union(&Allowed::of_type(&named.value_type()));
        }
        let role = match () {
            () if is_spare => Role::Argument,
            () if is_shared => Role::HandlerWritten,
            () => Role::FreedState,
        };
        if !is_spare {
            allowed = allowed.with(present);
        }
        if !allowed.is_only(present) {
            let input = Input::new(named, allowed, present, role);
            self.state.free.push(Input { each_iteration: is_shared && !self.is_late, ..input });
        }
    }

    /// Whether the entry allocates or frees, and this is in the heap or may point into it. Such words
    /// only make sense together, so no input sets one.
    fn is_of_allocator(&self, named: &Named, value: Value) -> bool {
        let (heaps, any) = (&self.known.heaps, &self.known.any);
        let Cell::Memory(word) = named.place.cell else { return false };
        let is_in = |extents: &[Extent], at: u32| extents.iter().any(|one| one.contains(at));
        let points_there = || {
            let mut addresses = any.known_addresses(value).unwrap_or_default().into_iter();
            addresses
                .any(|(space, at)| space == Space::Memory && is_in(&heaps.blocks, at.unsigned().0))
        };
        self.known.allocates
            && (is_in(&heaps.links, word.0) || named.place.bits == 32 && points_there())
    }

    /// Frees the bits that a register stores, as far as they differ from one run to another.
    pub fn register(&mut self, word: Address) {
        let (program, chip) = (self.names.program, self.names.program.state.chip());
        let is_read = self.known.any.footprint.may_read(word);
        let is_new = !self.state.taken.meets(word, 4);
        self.state.taken.insert(word, 4);
        let Some(moment) = self.start_moment().filter(|_| is_new && self.known.isolated.is_none())
        else {
            return;
        };
        let (settings, place) = (chip.model.setting_bits(word), Place::device(word, 0, 32));
        let mut mask = match program.kind(word) {
            Kind::Device if settings == 0 || is_read => chip.peripherals.devices.state_mask(word),
            // The core itself goes by these, whether or not the code reads them.
            Kind::System => chip.peripherals.system.setting_bits(word, is_read) | settings,
            _ => settings,
        };
        if !self.startup.is_from_reset {
            mask &= !settings;
        }
        let location = crate::facts::Location::new(Space::Memory, word.0);
        let value = if settings == 0 {
            moment.value(location, Size::Word)
        } else {
            moment.value_in_program(location)
        };
        let (ranges, present) = (moment.words(value), program.value(place) as u32);
        let changed = mask & differing_bits(&ranges, present);
        let name = program.target.register_name(word).unwrap_or_else(|| word.to_string());
        let whole = Named::word(name, Cell::Device(word));
        let listed: Option<Vec<u32>> = ranges.iter().map(|range| range.single()).collect();
        let bits: Vec<u8> = (0..32).filter(|bit| changed >> bit & 1 == 1).collect();
        for run in bits.chunk_by(|a, b| a + 1 == *b || listed.is_some()) {
            let Ok(part) = whole.bits(run[0]..=run[run.len() - 1]) else { continue };
            let of = |word: u32| u64::from((word & changed | present & !changed) >> run[0]);
            let allowed = listed.as_ref().and_then(|all| {
                Allowed::values(part.place.bits, all.iter().chain([&present]).map(|&word| of(word)))
            });
            let allowed = allowed.unwrap_or_else(|| Allowed::any(part.place.bits));
            let named = Named { name: format!("stored({})", part.name), ..part };
            self.state.free.push(Input::new(named, allowed, of(present), Role::FreedState));
        }
    }
}

/// Whether it is a variable in memory that cannot be a pointer that is only ever null.
fn is_data(named: &Named) -> bool {
    matches!(named.place.cell, Cell::Memory(_)) && (named.is_typed || named.place.bits < 32)
}
