//! What the analysis has found so far, which every job reads and adds to. It only ever grows.

use super::dma::Dma;
use super::expression::Expressions;
use super::extent::Extent;
use super::given::{Given, Start};
use super::heap::Heap;
use super::landings::Landings;
use super::layer::{Layer, Store, last_of, object_key};
use super::library::{Formatters, Text};
use super::memo::Widening;
use super::objects::{Class, Objects};
use super::piece::{FRAME_TOP, FrameId, Location, Space, Value};
use super::readers::{JobId, Readers};
use super::retained::Retained;
use super::state::{Activation, State};
use super::threads::{Role, ThreadId, ThreadSet, Threads};
use super::value::Values;
use super::view::{Joined, View};
use crate::image::Address;
use crate::isa::{Instruction, Size};
use crate::value::Range;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Frame {
    /// The callers' stack pointers, where its arguments on the stack lie.
    pub callers: Value,
    /// The real address of `FRAME_TOP`, for a frame of start-up.
    pub top: Option<u32>,
    pub lowest: u32,
    /// Where it keeps its caller's registers, which is no object.
    pub saved: Option<Extent>,
    /// The thread whose function keeps its locals there.
    pub owner: Option<ThreadId>,
    /// For a site, the last byte of its largest block.
    pub last: u32,
}

/// Every way in which control comes to one place.
pub struct Arrivals {
    pub threads: ThreadSet,
    pub registers: [Value; 15],
    pub singles: [Value; 32],
    /// Start-up's memory at its own arrivals, and the threads that come here in a summarised function.
    pub inlined: Option<Joined>,
    pub summarised: ThreadSet,
}

/// An instruction that can keep exceptions waiting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Blocker {
    pub at: Address,
    /// The one that it disables. A mask holds back all.
    pub exception: Option<u16>,
}

/// When an instruction runs: in which threads, and which others start-up has started by then.
#[derive(Default)]
pub struct During {
    pub by: ThreadSet,
    pub started: ThreadSet,
}

/// What a probe touches.
#[derive(Default)]
pub struct Footprint {
    pub loaded: BTreeSet<(Space, Extent)>,
    pub stored: BTreeSet<(Space, Extent)>,
    /// The words whose values are used as addresses.
    pub followed: BTreeSet<Location>,
    pub registers_read: BTreeSet<Address>,
    pub registers_written: BTreeSet<Address>,
    pub functions: BTreeSet<Address>,
    /// The probe was cut short, or met a call or an access that it could not follow.
    pub is_partial: bool,
}

impl Footprint {
    pub fn may_read(&self, register: Address) -> bool {
        self.is_partial || self.registers_read.contains(&register)
    }

    pub fn may_write(&self, register: Address) -> bool {
        self.is_partial || self.registers_written.contains(&register)
    }
}

/// What is done through wild pointers.
#[derive(Default)]
pub struct Wild {
    /// The first store.
    pub store: Option<Instruction>,
    /// The first through a number that no address went into.
    pub stray: Option<Address>,
    /// The threads that make calls, with the stack pointers that they have then.
    pub callers: ThreadSet,
    pub stacks: FxHashSet<Value>,
    /// The frame that stands for all of theirs.
    pub frame: Option<FrameId>,
    /// The registers that the blob's functions look at, and what they return.
    pub uses: u16,
    pub result: Option<Value>,
    /// The jobs that depend on those two.
    pub calling: BTreeSet<JobId>,
    /// The values whose pointers have joined the blob.
    pub leaked: FxHashSet<Value>,
    /// A pointer is stored through a number that no address went into, so every address that is taken joins.
    pub takes_all: bool,
}

/// A load from one of many addresses, with its thread unless they are in flash.
type Spread = (Option<ThreadId>, Space, Range, Size);

pub struct World {
    pub domain: Expressions,
    pub heap: Heap,
    pub formatters: Formatters,
    pub text: Text,
    pub threads: Threads,
    /// The stores of all the threads.
    pub stores: Layer,
    /// What each function keeps in its own frame, for its callees to read.
    pub spills: Layer,
    pub retained: Retained,
    pub frames: Vec<Frame>,
    called_with: FxHashSet<(FrameId, Value)>,
    /// The readers of `stores`, those of each thread's own layer, and those of frames that are not
    /// their own.
    pub store_readers: Readers,
    pub layer_readers: Readers,
    pub frame_readers: Readers,
    pub stale: BTreeSet<JobId>,
    /// Threads that can run, and have yet to be given a job.
    pub born: Vec<ThreadId>,
    /// The objects whose address is taken, by their first bytes, and the values that showed it.
    pub escaped: FxHashSet<Location>,
    pub escaping: IndexSet<Value, FxBuildHasher>,
    pub wild: Wild,
    /// Where each block starts that was interpreted.
    pub visited: FxHashSet<Address>,
    /// Their instructions that set a special register, each after the start of its block.
    pub mode_setters: Vec<(Address, Instruction)>,
    pub sets_process_stack: bool,
    /// The blocks that a run comes to, and not only a probe.
    pub run: FxHashSet<Address>,
    /// The functions that are not followed block by block.
    pub taken_whole: BTreeSet<Address>,
    pub taken_functions: BTreeSet<Address>,
    /// The jobs that have a store or a call that is unresolved, and one such instruction of each.
    pub unresolved: BTreeMap<JobId, Address>,
    /// The jobs that load through null. They find zero there, unless a real run has shown otherwise.
    pub null_loads: BTreeSet<JobId>,
    pub reads_null: bool,
    /// The threads that are started at some point of start-up's running job, its stages aside.
    pub started: ThreadSet,
    /// A thread has been found to start another, which start-up has yet to take into account.
    pub has_adopted: bool,
    pub is_guess: bool,
    /// See [`Given::ends_there`].
    ends_at_place: bool,
    pub has_semihosting: bool,
    /// What stack pointers are set to.
    pub stacks: Value,
    pub dma: Dma,
    /// Where the address of each function is stored outside frames, unless that is not known.
    pub homes: FxHashMap<Address, Option<BTreeSet<u32>>>,
    /// Memory in which the user declared that anything may be.
    pub declared: Vec<Extent>,
    /// The bytes of frames that each instruction can load, where not only their own function stores.
    pub lent_loads: FxHashSet<(Address, Space, Range, Size)>,
    /// The bytes of memory that each job has stored to, outside its own state.
    pub storers: FxHashSet<(JobId, Extent)>,
    pub landings: Landings,
    pub arrivals: FxHashMap<Address, Arrivals>,
    pub blockers: BTreeMap<Blocker, During>,
    pub supervisor_calls: BTreeSet<u8>,
    /// The exceptions that code can make pending.
    pub pended: BTreeSet<u16>,
    /// Where each computed call or jump to a function can go. `None` stands for anywhere.
    pub computed_calls: BTreeMap<Address, BTreeSet<Option<Address>>>,
    pub footprint: Option<Footprint>,
    /// What a load from one of many addresses finds in flash, or in a version of a thread's view.
    pub spreads: FxHashMap<Spread, (u32, Value)>,
    /// The stores to registers that the running job has made.
    pub register_stores: FxHashSet<(Option<Address>, Range, Size, Value)>,
    /// Of SysTick.
    pub greatest_reload: u32,
    /// Instructions analysed.
    pub work: u64,
    /// Stores outside the frame of the function that made them.
    pub writes: u64,
    /// Those of them that are not to registers.
    pub fills: u64,
}

/// An instruction takes about as long as this many pieces of a set do.
const PIECES_IN_INSTRUCTION: u64 = 8;
/// A frame's callers are widened once they are this many.
const MOST_CALLERS: usize = 64;
/// The frame that stands for what exception entry pushes.
pub const EXCEPTION_FRAME: FrameId = FrameId(0);
pub const EXCEPTION_STACK: u32 = FRAME_TOP - 32;

impl World {
    pub fn new(objects: Objects, given: &Given) -> Self {
        let mut world = Self {
            heap: Heap::new(&objects.chip.image),
            formatters: Formatters::new(&objects.chip.image),
            text: Text::new(&objects.chip.image),
            domain: Expressions::new(Values::new(objects)),
            threads: Threads::new(),
            stores: Layer::default(),
            spills: Layer::default(),
            retained: Retained::default(),
            frames: Vec::new(),
            called_with: FxHashSet::default(),
            null_loads: BTreeSet::new(),
            reads_null: false,
            has_adopted: false,
            started: ThreadSet::default(),
            store_readers: Readers::default(),
            layer_readers: Readers::default(),
            frame_readers: Readers::default(),
            stale: BTreeSet::new(),
            born: Vec::new(),
            escaped: FxHashSet::default(),
            escaping: IndexSet::default(),
            wild: Wild::default(),
            visited: FxHashSet::default(),
            mode_setters: Vec::new(),
            sets_process_stack: false,
            run: FxHashSet::default(),
            taken_whole: BTreeSet::new(),
            taken_functions: BTreeSet::new(),
            unresolved: BTreeMap::new(),
            stacks: Value::NOTHING,
            dma: Dma::default(),
            declared: given.inputs.clone(),
            is_guess: given.start == Start::Booted,
            ends_at_place: given.ends_there,
            lent_loads: FxHashSet::default(),
            storers: FxHashSet::default(),
            landings: Landings::default(),
            arrivals: FxHashMap::default(),
            blockers: BTreeMap::new(),
            supervisor_calls: BTreeSet::new(),
            pended: BTreeSet::new(),
            computed_calls: BTreeMap::new(),
            footprint: None,
            spreads: FxHashMap::default(),
            register_stores: FxHashSet::default(),
            greatest_reload: 0,
            has_semihosting: false,
            work: 0,
            writes: 0,
            fills: 0,
            homes: FxHashMap::default(),
        };
        let frame = world.new_frame(None);
        world.frames[frame.index()].lowest = EXCEPTION_STACK;
        world
    }

    pub fn values(&mut self) -> &mut Values {
        &mut self.domain.values
    }

    /// The work so far, with that on large sets counted in instructions too.
    pub fn effort(&self) -> u64 {
        self.work + self.domain.values.effort / PIECES_IN_INSTRUCTION
    }

    pub fn objects(&self) -> &Objects {
        &self.domain.values.objects
    }

    /// `value` with the chip's addresses in place of those in sites.
    pub fn real(&mut self, value: Value) -> Value {
        let value = self.values().reassembled(value);
        self.heap.real(&mut self.domain.values, value)
    }

    pub fn new_frame(&mut self, top: Option<u32>) -> FrameId {
        self.frames.push(Frame {
            callers: Value::NOTHING,
            top,
            lowest: FRAME_TOP,
            saved: None,
            owner: None,
            last: FRAME_TOP - 1,
        });
        FrameId(self.frames.len() as u32 - 1)
    }

    pub fn frame(&self, frame: FrameId) -> &Frame {
        &self.frames[frame.index()]
    }

    /// The thread whose locals a space holds.
    pub fn owner(&self, space: Space) -> Option<ThreadId> {
        if let Space::Frame(frame) = space { self.frames.get(frame.index())?.owner } else { None }
    }

    /// Paths may save different registers, and then only what all of them save is known.
    pub fn note_saved(&mut self, frame: FrameId, saved: Extent) {
        let known = self.frames[frame.index()].saved.get_or_insert(saved);
        *known = Extent { first: known.first.max(saved.first), last: known.last.min(saved.last) };
    }

    /// Has the running job run again when one of these has more callers, or larger blocks.
    pub fn note_called(&mut self, by: &Activation, frames: &[FrameId]) {
        for &frame in frames {
            let top = Location::new(Space::Frame(frame), FRAME_TOP);
            self.frame_readers.add(by.job, top, top);
        }
    }

    pub fn add_caller(&mut self, frame: FrameId, stack: Value) {
        let known = self.frame(frame).callers;
        if !self.called_with.insert((frame, stack)) {
            return;
        }
        // Frames hold no pointers to their callers', so these must not join the blob.
        let callers = self.values().keeping_all(|values| match values.pieces(known).len() {
            ..MOST_CALLERS => values.join(known, stack),
            _ => values.widen(known, stack, Widening::Alignment),
        });
        if std::mem::replace(&mut self.frames[frame.index()].callers, callers) != callers {
            let top = Location::new(Space::Frame(frame), FRAME_TOP);
            self.frame_readers.wake(top, top, &mut self.stale);
        }
    }

    pub fn is_probe(&self, thread: ThreadId) -> bool {
        matches!(self.threads[thread].role, Role::Probe(_))
    }

    /// Adds a store at one of `addresses`, which lie in one object.
    pub fn add_store(&mut self, thread: ThreadId, space: Space, addresses: Range, store: Store) {
        let (is_probe, values) = (self.is_probe(thread), &mut self.domain.values);
        let mut add = |layer: &mut Layer| match addresses.single() {
            Some(address) => layer.add(values, Location::new(space, address), store),
            None => layer.add_weak(values, space, addresses, store),
        };
        let (low, high) = addresses.unsigned();
        let [first, last] =
            [low, high.saturating_add(store.size.bytes() - 1)].map(|at| Location::new(space, at));
        if add(&mut self.threads[thread].stores) {
            self.layer_readers.wake(first, last, &mut self.stale);
        }
        if !is_probe && add(&mut self.stores) {
            self.store_readers.wake(first, last, &mut self.stale);
        }
    }

    /// Notes a store or a call through a pointer that is not resolved, so far.
    pub fn note_unresolved(&mut self, by: &Activation, at: Address) {
        if !self.is_probe(by.thread) {
            self.unresolved.insert(by.job, at);
        }
    }

    /// Notes that the addresses in a value are taken: it is stored, or passed to a function.
    pub fn escape(&mut self, value: Value) {
        let is_small = value.exact().is_some_and(|word| self.objects().is_near_null(word));
        if is_small || self.footprint.is_some() || !self.escaping.insert(value) {
            return;
        } else if self.wild.takes_all {
            self.leak(value);
        }
        for piece in self.values().pointers(value).into_iter().filter(|piece| !piece.is_wild()) {
            let location = Location::new(piece.space, piece.source().biased());
            if self.values().class(&piece) == Class::Data {
                let first = object_key(&self.domain.values, location);
                if self.escaped.insert(first) && self.stores.is_stray {
                    self.store_readers.wake(
                        first,
                        last_of(&self.domain.values, first),
                        &mut self.stale,
                    );
                }
            } else if self.taken_functions.insert(Address::of_code(location.address())) {
                self.stale.extend(self.unresolved.keys());
            }
        }
    }

    /// Lets `thread`, and all that it starts, see `view`.
    pub fn publish(&mut self, thread: ThreadId, view: &View) {
        let mut sharers =
            self.threads[thread].starts.iter().filter(|&one| one != thread).collect::<Vec<_>>();
        sharers.push(thread);
        for id in sharers {
            let (thread, values) = (&mut self.threads[id], &mut self.domain.values);
            let Some(known) = &mut thread.view else {
                thread.view = Some(Joined::of(view));
                self.born.push(id);
                continue;
            };
            let with_frames = thread.role.is_main() || matches!(thread.role, Role::Probe(_));
            let grown = known.add(view, values, with_frames);
            thread.version += u32::from(!grown.is_empty());
            for word in grown {
                let is_global = word.space() == Space::Memory;
                let readers = if is_global { &mut thread.readers } else { &mut self.frame_readers };
                readers.wake(word, word, &mut self.stale);
            }
        }
    }

    /// Notes that the running code may start the thread of `role`.
    pub fn start(&mut self, role: Role, by: &Activation, state: &mut State) {
        if self.is_probe(by.thread) {
            return;
        }
        let child = self.threads.of(role);
        if by.is_inlined() {
            if !state.shown.contains(child) {
                self.publish(child, &state.memory);
                state.shown.insert(child);
            }
            state.started.extend(&self.threads[child].starts);
            self.started.extend(&state.started);
        } else if self.threads.adopt(by.thread, child) {
            self.publish(
                child,
                &self.threads[by.thread]
                    .view
                    .as_ref()
                    .map(|view| view.all.clone())
                    .unwrap_or_default(),
            );
            self.has_adopted = true;
        }
    }

    pub fn block(&mut self, blocker: Blocker, by: &Activation, state: &State) {
        if !self.is_probe(by.thread) {
            let during = self.blockers.entry(blocker).or_default();
            match by.is_inlined() && !by.is_steady() {
                true => during.started.extend(&state.started),
                false => during.by.insert(by.thread),
            }
        }
    }

    /// Notes that control is at `place`. With `is_asked` it is the one that the question is about.
    pub fn arrive(&mut self, place: Address, is_asked: bool, by: &Activation, state: &State) {
        // What a function keeps for its caller is not known in it.
        let kept = if is_asked && !self.ends_at_place { Value::ANY } else { Value::NOTHING };
        self.note_registers(place, by, (state, kept), |index| {
            is_asked || matches!(index, 0..4 | 13)
        });
        let is_probe = self.is_probe(by.thread);
        let Some(arrivals) = self.arrivals.get_mut(&place).filter(|_| !is_probe) else { return };
        let values = &mut self.domain.values;
        let is_reset = by.is_inlined() && !by.is_steady();
        arrivals.threads.insert(if is_reset { ThreadId::RESET } else { by.thread });
        for (known, word) in
            arrivals.singles.iter_mut().zip(state.registers.single).filter(|_| is_asked)
        {
            *known = values.join(*known, word.value);
        }
        match &mut arrivals.inlined {
            _ if !by.is_inlined() => arrivals.summarised.insert(by.thread),
            Some(joined) => _ = joined.add(&state.memory, values, true),
            None => arrivals.inlined = Some(Joined::of(&state.memory)),
        }
    }

    /// Notes what the `wanted` registers hold at `place`, with `kept` for what is just the caller's.
    pub fn note_registers(
        &mut self,
        place: Address,
        by: &Activation,
        (state, kept): (&State, Value),
        wanted: impl Fn(usize) -> bool,
    ) {
        if self.is_probe(by.thread) {
            return;
        }
        let values = &mut self.domain.values;
        let arrivals = self.arrivals.entry(place).or_insert_with(|| Arrivals {
            threads: ThreadSet::default(),
            registers: [Value::NOTHING; 15],
            singles: [Value::NOTHING; 32],
            inlined: None,
            summarised: ThreadSet::default(),
        });
        for (index, value) in
            state.general().into_iter().enumerate().filter(|&(index, _)| wanted(index))
        {
            let value = values.substitute(value, |_| kept);
            arrivals.registers[index] =
                values.keeping_all(|values| values.join(arrivals.registers[index], value));
        }
    }

    /// Whether the address of the object that holds this byte is taken.
    pub fn has_escaped(&self, location: Location) -> bool {
        self.escaped.contains(&object_key(&self.domain.values, location))
    }
}
