//! What the machine can hold whenever control comes to one place, and who else can change it.

use super::analysis::Facts;
use super::extent::Extent;
use super::given::Start;
use super::interpreter::Stop;
use super::layer::Reading;
use super::loads::Reader;
use super::objects::{Class, Objects};
use super::piece::{FRAME_TOP, FrameId, Location, Space, Value};
use super::preemption::{Other, others};
use super::readers::JobId;
use super::state::{Activation, State};
use super::targets::Targets;
use super::threads::{Role, ThreadId, ThreadSet};
use super::view::{View, absorb};
use super::world::{EXCEPTION_FRAME, EXCEPTION_STACK, Footprint, World};
use crate::image::Address;
use crate::isa::{Register, Size};
use crate::machine::{Kind, Snapshot};
use crate::value::{Binary, Range};
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

/// The size of what a pointer is taken to lead to, that nothing passes to an entry.
const UNKNOWN_OBJECT: u32 = 256;
/// A pointer may hold so many small numbers, such as error codes, beside its addresses.
const FEW_NUMBERS: u64 = 256;
/// A number that is kept within so many bytes of RAM is an address.
const NARROW: u32 = 1 << 16;

pub struct Moment {
    facts: Arc<Facts>,
    pub(super) by: Activation,
    state: Box<State>,
    registers: [Value; 15],
    singles: [Value; 32],
    /// The threads that come here.
    pub(super) own: ThreadSet,
    /// One of them may run as several tasks.
    is_twice: bool,
    /// What the blocks of all the sites can hold.
    in_sites: OnceLock<Value>,
    /// The others that can store between two arrivals.
    pub(super) others: Vec<Other>,
    /// What the code from here on touches, once it has been probed.
    pub footprint: Footprint,
}

impl Facts {
    /// Every arrival at `place`. If there is none, the program is taken to be in the state `booted`.
    pub fn arriving(self: &Arc<Self>, place: Address, booted: &Snapshot) -> Moment {
        let interrupts = self.interrupts();
        let mut progress = self.progress();
        let world = &mut progress.world;
        let probe = world.threads.of(Role::Probe(world.threads.count()));
        let (mut registers, mut singles) = ([Value::NOTHING; 15], [Value::ANY; 32]);
        let (mut own, mut views) = (ThreadSet::default(), Vec::new());
        match world.arrivals.get(&place).filter(|_| self.given.start != Start::Loaded) {
            Some(arrivals) => {
                (own, registers, singles) = (
                    world.with_wild_callers(arrivals.threads),
                    arrivals.registers,
                    arrivals.singles,
                );
                views.extend(arrivals.inlined.as_ref().map(|joined| joined.all.clone()));
                views.extend(
                    arrivals
                        .summarised
                        .iter()
                        .filter_map(|id| Some(world.threads[id].view.as_ref()?.all.clone())),
                );
            }
            None => {
                views.push(world.view_after_startup(booted));
                registers[Register::SP.index()] =
                    world.values().in_frame(EXCEPTION_FRAME, EXCEPTION_STACK);
                for register in &mut registers[..4] {
                    let frame = world.new_frame(None);
                    world.frames[frame.index()].lowest -= UNKNOWN_OBJECT;
                    *register = world.values().in_frame(frame, FRAME_TOP - UNKNOWN_OBJECT);
                }
            }
        }
        views.iter().for_each(|view| world.publish(probe, view));
        let is_twice = own.iter().any(|id| match world.threads[id].role {
            Role::Task(function) => world.may_run_twice(function),
            role => role == Role::Kernel,
        });
        let others = others(world, own, is_twice, &interrupts, place);
        let by = Activation::new(JobId::QUERY, probe, EXCEPTION_FRAME);
        let (facts, state, footprint) = (self.clone(), State::new(), Footprint::default());
        Moment {
            facts,
            by,
            state,
            registers,
            singles,
            own,
            is_twice,
            in_sites: OnceLock::new(),
            others,
            footprint,
        }
    }

    /// Every state in which start-up enters a loop that it never leaves, if it enters one.
    pub fn after_startup(self: &Arc<Self>) -> Option<Moment> {
        let mut progress = self.progress();
        let world = &mut progress.world;
        let mut views = world.threads.iter().filter_map(|(_, thread)| thread.entered.clone());
        let mut state = State::new();
        state.memory = views.next()?;
        for view in views {
            absorb(&mut state.memory.globals, &view.globals, &mut world.domain.values, None);
        }
        [ThreadId::RESET, ThreadId::CALLS].into_iter().for_each(|id| state.started.insert(id));
        let by = Activation {
            is_startup: true,
            ..Activation::new(JobId::QUERY, ThreadId::CALLS, EXCEPTION_FRAME)
        };
        let (registers, singles) = ([Value::NOTHING; 15], [Value::NOTHING; 32]);
        let (facts, own, others, footprint) =
            (self.clone(), ThreadSet::default(), Vec::new(), Footprint::default());
        Some(Moment {
            facts,
            by,
            state,
            registers,
            singles,
            own,
            is_twice: false,
            in_sites: OnceLock::new(),
            others,
            footprint,
        })
    }
}

impl Moment {
    pub fn facts(&self) -> &Arc<Facts> {
        &self.facts
    }

    /// Whether any run comes here.
    pub fn is_reached(&self) -> bool {
        self.own.iter().next().is_some()
    }

    pub(super) fn with_world<T>(&self, look: impl FnOnce(&mut World) -> T) -> T {
        look(&mut self.facts.progress().world)
    }

    /// Whether a task comes here, that other tasks can take the core from.
    pub fn is_among_tasks(&self) -> bool {
        self.is_twice
            || self.with_world(|world| {
                let mut tasks =
                    world.threads.iter().filter(|(_, one)| matches!(one.role, Role::Task(_)));
                let is_handler = |id: ThreadId| matches!(world.threads[id].role, Role::Handler(_));
                let threads: Vec<_> = self.own.iter().filter(|&id| !is_handler(id)).collect();
                tasks.any(|(task, _)| {
                    threads
                        .iter()
                        .any(|&id| id != task && id != ThreadId::RESET && id != ThreadId::CALLS)
                })
            })
    }

    /// Finds what the code from `place` on touches, and adds what it stores if its registers and
    /// `free` hold any numbers.
    pub fn probe(&mut self, place: Address, free: &[Extent], stop: &Stop) {
        let mut progress = self.facts.progress();
        let (world, mut state) = (&mut progress.world, State::new());
        for (index, &value) in self.registers.iter().enumerate() {
            let is_stack = index == Register::SP.index();
            state.set(
                Register::new(index as u8),
                if is_stack { value } else { world.values().join(value, Value::ANY) },
            );
        }
        let declared = Extent::merged(world.declared.iter().chain(free).copied().collect());
        let declared = std::mem::replace(&mut world.declared, declared);
        world.footprint = Some(Footprint::default());
        let thread = self.by.thread;
        let halt =
            self.facts.interpret(&mut progress, stop, |this| this.probe(thread, place, state));
        progress.world.declared = declared;
        self.footprint = progress.world.footprint.take().unwrap_or_default();
        self.footprint.is_partial |= halt.is_some();
        let heaps = progress.world.heap.extents(&progress.world.domain.values);
        for accessed in [&mut self.footprint.loaded, &mut self.footprint.stored] {
            if accessed.iter().any(|(space, _)| space.is_site()) {
                accessed.retain(|(space, _)| !space.is_site());
                accessed.extend(heaps.iter().map(|&heap| (Space::Memory, heap)));
            }
        }
        self.in_sites = OnceLock::new();
    }

    pub fn reader<'a>(&'a self, world: &'a mut World) -> Reader<'a> {
        Reader { world, by: &self.by, state: &self.state, reading: Reading::Stored }
    }

    fn held(&self, world: &mut World, location: Location, size: Size) -> Value {
        let mut value = self.reader(world).at(location, size).0;
        if world.heap.may_be_in_site(&world.domain.values, location) {
            let more = self.in_sites(world, size);
            value = world.values().join(value, more);
        }
        world.real(value)
    }

    pub(super) fn in_sites(&self, world: &mut World, size: Size) -> Value {
        let all = *self.in_sites.get_or_init(|| {
            let sites: Vec<_> = world.heap.sites.values().map(|&site| Space::Frame(site)).collect();
            sites.into_iter().fold(Value::ANY, |all, site| {
                let held = match world.is_overwritten(site, Extent::ALL) {
                    true => Value::WILD,
                    false => self.reader(world).words_in(site, Extent::ALL),
                };
                let held = world.real(held);
                world.values().join(all, held)
            })
        });
        if size == Size::Word { all } else { world.values().part_of(Value::NOTHING, size) }
    }

    /// What memory can hold, or a register store.
    pub fn value(&self, location: Location, size: Size) -> Value {
        self.with_world(|world| self.held(world, location, size))
    }

    /// The same for a word, by the program's own runs alone and not the probe's.
    pub fn value_in_program(&self, location: Location) -> Value {
        self.with_world(|world| {
            let own = std::mem::take(&mut world.threads[self.by.thread].stores);
            let value = self.held(world, location, Size::Word);
            world.threads[self.by.thread].stores = own;
            value
        })
    }

    pub fn register(&self, register: Register) -> Value {
        let value = self.registers.get(register.index()).copied().unwrap_or(Value::NOTHING);
        self.with_world(|world| world.real(value))
    }

    pub fn single(&self, index: u8) -> Value {
        self.singles[usize::from(index)]
    }

    /// The word this far above the stack pointer.
    pub fn on_stack(&self, offset: u32) -> Value {
        self.with_world(|world| {
            let address = world
                .values()
                .binary(Binary::Add, [self.registers[Register::SP.index()], Value::Exact(offset)]);
            let places = Targets::of(world, address, Size::Byte, None).places.into_iter();
            places.fold(Value::NOTHING, |all, (space, addresses)| {
                let one = self.reader(world).among(space, addresses, Size::Word);
                let one = world.real(one);
                world.values().join(all, one)
            })
        })
    }

    pub fn join(&self, a: Value, b: Value) -> Value {
        self.with_world(|world| world.values().join(a, b))
    }

    /// `bits` bits of a value, from the one at `low`.
    pub fn bits(&self, value: Value, low: u32, bits: u32) -> Value {
        self.with_world(|world| {
            let shifted = world.values().binary(Binary::ShiftRight, [value, Value::Exact(low)]);
            world.values().binary(Binary::And, [shifted, Value::Exact(u32::MAX >> (32 - bits))])
        })
    }

    /// Ranges that hold every word of a value.
    pub fn words(&self, value: Value) -> SmallVec<[Range; 4]> {
        match value {
            Value::Exact(word) => SmallVec::from_slice(&[Range::exactly(word)]),
            _ => self.with_world(|world| {
                world.values().pieces(value).iter().map(|piece| piece.words()).collect()
            }),
        }
    }

    /// Whether some of a value are addresses of code or of data.
    pub fn has_pointers(&self, value: Value) -> bool {
        self.with_world(|world| {
            let value = world.values().provenance(value);
            value != Value::NOTHING
        })
    }

    /// Where a pointer can point if it keeps to its objects, unless no address is known to go into it.
    pub fn addresses(&self, value: Value) -> Option<Vec<(Space, Range)>> {
        self.known_addresses(value).filter(|_| !self.is_wild(value))
    }

    /// The same, leaving out where it points by being wild.
    pub fn known_addresses(&self, value: Value) -> Option<Vec<(Space, Range)>> {
        self.with_world(|world| {
            let value = world.real(value);
            let has_pointer = !world.values().pointers(value).is_empty();
            let mut found = Vec::new();
            for piece in world.values().pieces(value) {
                let (class, objects) = (world.values().class(&piece), world.objects());
                let ((low, high), is_narrow) =
                    (piece.range.unsigned(), is_narrow(objects, piece.range));
                match (piece.space, piece.origin) {
                    _ if piece.is_wild() => {}
                    (Space::Entry(_), _) => {}
                    (Space::Frame(frame), _) if low < high => {
                        let inside = Extent { first: world.frame(frame).lowest, last: FRAME_TOP }
                            .clip(piece.range);
                        found.extend(inside.map(|range| (piece.space, range)));
                    }
                    (Space::Memory, Some(origin)) => {
                        for range in objects.reach(origin, piece.range, Size::Byte) {
                            // It may also point just past its object.
                            let step = 1 << range.known_bits().0.trailing_ones().min(3);
                            let step = u32::max(step, origin.stride.into());
                            let ends = (1..=step).map(|by| range.unsigned().1.wrapping_add(by));
                            let ends = ends
                                .chain([origin.biased()])
                                .filter(|&end| piece.range.contains(end) && origin.is_in_step(end));
                            found.extend(
                                ends.map(Range::exactly)
                                    .chain(origin.steps_in(range))
                                    .map(|range| (Space::Memory, range)),
                            );
                        }
                    }
                    _ if is_narrow || class != Class::Number => {
                        found.push((piece.space, piece.range))
                    }
                    _ if has_pointer => found.extend(
                        piece.range.contains(0).then_some((Space::Memory, Range::exactly(0))),
                    ),
                    _ => return None,
                }
            }
            Some(found)
        })
    }

    /// Whether a pointer may also be a number, which its [addresses](Moment::addresses) leave out.
    pub fn may_be_number(&self, value: Value) -> bool {
        self.with_world(|world| {
            let values = world.values();
            let mut pieces = values.pieces(value).into_iter();
            pieces.any(|piece| values.is_number(&piece) && !is_narrow(&values.objects, piece.range))
        })
    }

    pub fn is_wild(&self, value: Value) -> bool {
        self.with_world(|world| {
            let value = world.real(value);
            world.values().is_wild(value)
        })
    }

    /// A frame's size, and its real top if it is one of start-up's.
    pub fn frame(&self, frame: FrameId) -> (u32, Option<u32>) {
        self.with_world(|world| (FRAME_TOP - world.frame(frame).lowest, world.frame(frame).top))
    }

    /// The object that holds this byte, in an image that has no symbols to say.
    pub fn unnamed_object(&self, address: Address) -> Option<Extent> {
        self.with_world(|world| {
            (!world.objects().has_symbols()).then(|| world.objects().object(address.0))
        })
    }

    /// Whether any thread stores to these bytes, start-up's own course aside.
    pub fn is_stored_by_program(&self, location: Location, size: Size) -> bool {
        self.with_world(|world| {
            let mut found = SmallVec::new();
            world.stores.overlaps(
                &world.domain.values,
                (location, size),
                Reading::Stored,
                &mut found,
            );
            !found.is_empty()
                || world.heap.may_be_in_site(&world.domain.values, location)
                || world.is_strayed_to(location)
                || world
                    .is_overwritten(location.space(), Extent::of(location.address(), size.bytes()))
        })
    }

    /// Whether a branch depends on a pointer into one of these frames being null.
    pub fn is_tested_for_null(&self, pointer: Value) -> bool {
        self.with_world(|world| {
            let values = world.values();
            values.pieces(pointer).iter().any(|piece| values.tested_for_null.contains(&piece.space))
        })
    }

    /// Whether the code from here on loads or stores through some of these addresses.
    pub fn follows(&self, space: Space, addresses: Range) -> bool {
        let (first, last) = addresses.unsigned();
        let near = Extent { first, last: last.saturating_add(UNKNOWN_OBJECT) };
        let Footprint { loaded, stored, registers_read, registers_written, .. } = &self.footprint;
        let mut registers = registers_read.iter().chain(registers_written);
        loaded.iter().chain(stored).any(|(own, extent)| *own == space && extent.meets(near))
            || space == Space::Memory && registers.any(|word| near.contains(word.0))
    }

    /// The offset and size of each store that is made straight to a part of this word.
    pub fn stores_in(&self, word: Location) -> Vec<(u32, Size)> {
        self.with_world(|world| world.stores.parts_of(word).collect())
    }
}

/// Whether numbers are few or close enough to stand among a pointer's addresses.
fn is_narrow(objects: &Objects, range: Range) -> bool {
    let (low, high) = range.unsigned();
    range.count() <= FEW_NUMBERS || high - low < NARROW && objects.kind(low) == Kind::Ram
}

impl World {
    /// The same, with the words that start-up has cleared, which a snapshot does not list.
    fn view_after_startup(&mut self, state: &Snapshot) -> View {
        let mut view = self.view_of(state);
        let views = self.threads.iter().filter_map(|(_, thread)| thread.view.as_ref());
        let stored: Vec<Location> =
            views.flat_map(|known| known.all.globals.differences(&view.globals)).collect();
        for word in stored {
            if self.objects().kind(word.address()) == Kind::Ram {
                let value = Value::Exact(state.word(Address(word.address())));
                view.globals.write(self.values(), word, Size::Word, value);
            }
        }
        view
    }

    /// The memory of one concrete state.
    pub fn view_of(&mut self, state: &Snapshot) -> View {
        let mut view = View::default();
        let held = state
            .written_words()
            .map(|word| (word, state.word(word)))
            .chain(state.written_registers());
        for (word, value) in held {
            view.globals.write(
                self.values(),
                Location::new(Space::Memory, word.0),
                Size::Word,
                Value::Exact(value),
            );
        }
        view
    }
}
