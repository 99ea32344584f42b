//! The facts about one entry, in terms of places and the values that they are allowed.

use super::allowed::{Allowed, low_mask};
use super::declared;
use super::definition::Between;
use super::frames::Frames;
use super::input::{Cell, Part, Place};
use super::names::{Named, Names};
use super::options::{Options, StateMode};
use super::program::Program;
use super::startup::Startup;
use super::stubs::Stub;
use crate::boot::StubSite;
use crate::facts::{
    Extent, Facts, Given, Heaps, Incomplete, Location, Moment, Space, Start, Value, Writers,
};
use crate::image::{Address, Scalar};
use crate::isa::{Flow, Instruction};
use crate::isa::{Register, Size};
use crate::kernel::Kernel;
use crate::machine::Kind;
use crate::machine::Snapshot;
use crate::value::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The facts get this share of the time that is left, so that an input is found even without them.
const FACTS_SHARE: f64 = 0.5;
/// They end after this share if they are not likely to be complete within that one.
const TRIAL_SHARE: f64 = 0.15;
/// Without them, so much goes to guessing what else the state can be, and as much to what the entry loads,
/// as it does if the entry is isolated.
const GUESS_SHARE: f64 = 0.1;
/// The members of a range are listed if they are no more than this: of a number, and of a pointer.
const MOST_NUMBERS: u64 = 32;
const MOST_ADDRESSES: u64 = 1 << 12;
/// A pointer to a structure with more values than this leads into a heap, and is no guide.
const MOST_STRUCTURES: u64 = 256;
/// Past this many variables with types, the rest of memory goes by words.
pub const MOST_TYPED: usize = 1 << 17;

#[derive(Clone)]
pub struct Known {
    /// Every arrival at the entry.
    pub any: Arc<Moment>,
    /// The first, where an iteration starts from boot's snapshot that no one has declared.
    pub first: Option<Arc<Moment>>,
    /// Why nothing can be proved. `any` is then a guess.
    pub incomplete: Option<Incomplete>,
    pub heaps: Heaps,
    /// The entry may call an allocator.
    pub allocates: bool,
    pub frames: Frames,
    /// The callers' frames that the entry is lent, to the facts of `first`.
    pub first_frames: Frames,
    /// Where not every caller is run between iterations: the program with the entry stubbed. What
    /// the callers store there counts as another thread's.
    callers: Option<Arc<Moment>>,
    /// If the environment leaves the rest of the program out, the state that stands for it.
    pub isolated: Option<Snapshot>,
    /// Whether start-up goes on between two calls. Its stores are not listed, so any may be made.
    is_start_up_between: bool,
    /// See [`Options::invariants`].
    pub invariants: Vec<(Place, Allowed)>,
}

/// The facts of an image under what `options` declare, and why nothing can be proved from them.
pub fn facts_of(
    startup: &Startup,
    stubs: &[Stub],
    options: &Options,
) -> (Arc<Facts>, Option<Incomplete>) {
    facts_given(startup, given(startup, stubs, options), options)
}

fn facts_given(
    startup: &Startup,
    given: Given,
    options: &Options,
) -> (Arc<Facts>, Option<Incomplete>) {
    let is_whole = !given.ends_there && given.start != Start::Alone;
    let [trial, share] = [TRIAL_SHARE, FACTS_SHARE].map(|it| end_of(options, it));
    let stop = |needed| {
        options.is_spent()
            || is_past(share, Duration::ZERO)
            || is_whole && is_past(trial, Duration::ZERO) && is_past(share, needed)
    };
    let facts = options.facts.facts(&startup.snapshot, given, &stop);
    // Boot is one real run, so the facts are wrong if they leave out any of it.
    let missed = || {
        let missed =
            facts.missed(startup.first_runs.keys().copied().filter(|_| is_whole)).into_iter();
        missed.min_by(|a, b| startup.first_runs[a].total_cmp(&startup.first_runs[b]).then(a.cmp(b)))
    };
    let incomplete = facts.incomplete().or_else(|| missed().map(Incomplete::Unsupported));
    (facts, incomplete)
}

fn given(startup: &Startup, stubs: &[Stub], options: &Options) -> Given {
    let Startup { image, target, snapshot, .. } = startup;
    let names =
        Names { program: Program { image, target, state: snapshot, stubs }, parameters: &[] };
    let calls = stubs.iter().filter_map(|stub| match stub.site {
        StubSite::SupervisorCall(number) => Some(number),
        StubSite::Function(_) => None,
    });
    let is_isolated = options.environment.isolated;
    let kept: Vec<_> =
        stubs.iter().filter(|stub| stub.in_start_up || is_isolated).cloned().collect();
    // What an isolated entry's kernel loads and stores is not followed.
    let kernel =
        Kernel::of(image).filter(|_| is_isolated).into_iter().flat_map(|it| it.code(image));
    let holder = image.locate(&options.entry).ok().and_then(|entry| image.function_at(entry));
    let kernel =
        kernel.map(|it| it.address).filter(|&it| holder.is_none_or(|own| own.address != it));
    Given {
        stubs: Stub::functions(&kept).chain(kernel).collect(),
        stubbed_calls: calls.collect(),
        stub_stores: Stub::stores(stubs).collect(),
        activations: startup
            .system
            .tasks
            .iter()
            .filter_map(|it| Some(it.activation.as_ref()?.at))
            .collect(),
        inputs: extents(declared::places_in_memory(&names, &options.environment)),
        start: match () {
            () if options.environment.isolated => Start::Alone,
            () if startup.is_from_reset => Start::Reset,
            () => Start::Loaded,
        },
        ..Given::default()
    }
}

/// When this share of the time that is left will have passed.
fn end_of(options: &Options, share: f64) -> Option<Instant> {
    let now = Instant::now();
    let end = options.deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(share));
    end.into_iter().chain(options.facts_time.map(|most| now + most)).min()
}

fn is_past(end: Option<Instant>, after: Duration) -> bool {
    end.is_some_and(|end| end.saturating_duration_since(Instant::now()) <= after)
}

fn share_of(options: &Options, share: f64) -> impl Fn(Duration) -> bool + Sync {
    let end = end_of(options, share);
    move |_| options.is_spent() || is_past(end, Duration::ZERO)
}

fn extents(places: impl IntoIterator<Item = Place>) -> Vec<Extent> {
    let bytes = places.into_iter().filter_map(Place::bytes);
    Extent::merged(bytes.map(|(start, size)| Extent::of(start.0, size)).collect())
}

impl Known {
    /// `is_call` says that the entry starts a function, and `is_reached` that boot came to it.
    pub fn new(
        startup: &Startup,
        program: Program,
        options: &Options,
        entry: Address,
        is_call: bool,
        is_reached: bool,
    ) -> Self {
        let image = program.image;
        let is_listed =
            image.vector_tables().iter().any(|table| table.entries.contains(&Some(entry)));
        let given = given(startup, program.stubs, options);
        let is_noted = is_listed
            || is_call && image.function_at(entry).is_some()
            || given.activations.contains(&entry);
        let mut given = Given { place: (!is_noted).then_some(entry), ..given };
        let (mut facts, mut incomplete) = facts_given(startup, given.clone(), options);
        if facts.passes_over(entry) {
            given.place = Some(entry);
            (facts, incomplete) = facts_given(startup, given.clone(), options);
        }
        let (arriving, mut first) =
            (|facts: &Arc<Facts>| facts.arriving(entry, &startup.snapshot), None);
        if options.state.is_none()
            && options.state() == StateMode::Boot
            && given.start == Start::Reset
        {
            incomplete = incomplete.or(facts.wild_store().map(Incomplete::WildStore));
            if incomplete.is_none() && is_reached {
                let until = Given { place: Some(entry), ends_there: true, ..given.clone() };
                let (facts, unfinished) = facts_given(startup, until, options);
                (first, incomplete) = (unfinished.is_none().then(|| arriving(&facts)), unfinished);
            } else if incomplete.is_none() {
                first = Some(arriving(&facts))
                    .filter(Moment::is_reached)
                    .map(|any| facts.after_startup().unwrap_or(any));
            }
        }
        if incomplete.is_some() && startup.is_from_reset {
            let guess = Given { start: Start::Booted, ..given };
            facts = options.facts.facts(&startup.snapshot, guess, &share_of(options, GUESS_SHARE));
        }
        let mut any = arriving(&facts);
        let globals = if options.after_boot { &[] } else { image.globals() };
        let globals = globals.iter().filter(|global| program.kind(global.address) == Kind::Ram);
        let leaves =
            globals.flat_map(|global| image.leaves_of(global)).take(MOST_TYPED).map(Named::from);
        let unset = leaves
            .filter(|named| options.state() != StateMode::Boot && is_unset(&any, startup, named));
        let unset = extents(unset.map(|named| named.place).collect::<Vec<_>>());
        let is_rough = incomplete.is_some() || options.environment.isolated;
        let share = if is_rough { GUESS_SHARE } else { FACTS_SHARE };
        any.probe(entry, &unset, &share_of(options, share));
        let heaps = any.heaps();
        Self {
            allocates: any.footprint.functions.iter().any(|&function| heaps.is_allocator(function)),
            heaps,
            any: Arc::new(any),
            first: first.map(Arc::new),
            incomplete,
            frames: Frames::default(),
            first_frames: Frames::default(),
            callers: None,
            is_start_up_between: false,
            isolated: options.environment.isolated.then(|| startup.snapshot.clone()),
            invariants: options.invariants.clone(),
        }
    }

    /// Has the callers' stores count as another thread's.
    pub fn skip_callers(
        &mut self,
        startup: &Startup,
        stubs: &[Stub],
        options: &Options,
        (entry, between): (Address, Between),
    ) {
        self.is_start_up_between = self.any.is_in_start_up()
            && (between == Between::Caller || self.any.facts().only_calls_to(entry).is_none());
        if self.any.footprint.is_partial {
            self.callers = Some(self.any.clone());
            return;
        }
        let mut given = given(startup, stubs, options);
        let stored = self.any.footprint.stored.iter().filter(|(space, _)| *space == Space::Memory);
        given.inputs =
            Extent::merged(stored.map(|&(_, extent)| extent).chain(given.inputs).collect());
        given.stubs.extend([entry]);
        given.place = Some(entry);
        let facts = options.facts.facts(&startup.snapshot, given, &share_of(options, FACTS_SHARE));
        self.callers = Some(match facts.incomplete() {
            None => Arc::new(facts.arriving(entry, &startup.snapshot)),
            Some(_) => self.any.clone(),
        });
    }

    /// Whether start-ups make their first calls of `entry` from several places.
    pub fn has_several_first_callers(&self, program: Program, entry: Address) -> bool {
        let calls =
            |one: &Instruction| matches!(one.flow(), Flow::Call { target, .. } if target == entry);
        self.first.as_ref().is_some_and(|first| program.count_in(first.facts().blocks(), calls) > 1)
    }

    /// What one part of a place can hold at `moment`.
    pub fn held(&self, moment: &Moment, part: Part) -> Value {
        let (low, bits) = (u32::from(part.low_bit), u32::from(part.bits));
        if let (Some(state), Cell::Memory(word)) = (&self.isolated, part.cell) {
            return Value::Exact((state.word(word) & part.mask()) >> low);
        }
        match part.cell {
            Cell::Core(register) => moment.bits(moment.register(register), low, bits),
            Cell::Single(index) => moment.bits(moment.single(index), low, bits),
            Cell::Mode(_) | Cell::Outside(_) => Value::ANY,
            Cell::Memory(word) | Cell::Device(word) => {
                let (address, size) = around(word, part);
                let each = self
                    .meanings(moment, address)
                    .into_iter()
                    .map(|location| moment.value(location, size));
                let whole = each.fold(Value::NOTHING, |all, one| moment.join(all, one));
                if bits == 8 * size.bytes() {
                    whole
                } else {
                    moment.bits(whole, low - address.0 % 4 * 8, bits)
                }
            }
        }
    }

    fn meanings(&self, moment: &Moment, address: Address) -> smallvec::SmallVec<[Location; 1]> {
        match Arc::ptr_eq(moment.facts(), self.any.facts()) {
            true => self.frames.meanings(address),
            false => self.first_frames.meanings(address),
        }
    }

    /// The other threads that store to a part of a place, the handlers of `scripted` aside.
    pub fn writers(&self, part: Part, scripted: &[u16]) -> Option<Writers> {
        let Cell::Memory(word) = part.cell else { return None };
        let (address, size) = around(word, part);
        let each = self.frames.meanings(address).into_iter();
        let of_caller = |location| {
            let stores = self.is_start_up_between
                || self.callers.as_ref().is_some_and(|it| it.own_threads_store(location, size));
            stores.then_some(Writers {
                preempting: Value::NOTHING,
                counts: false,
                are_handlers: false,
                ignore_masks: false,
            })
        };
        each.filter_map(|at| self.any.writers(at, size, scripted).or_else(|| of_caller(at))).reduce(
            |a, b| Writers {
                preempting: self.any.join(a.preempting, b.preempting),
                counts: a.counts && b.counts,
                are_handlers: a.are_handlers || b.are_handlers,
                ignore_masks: a.ignore_masks || b.ignore_masks,
            },
        )
    }

    /// Whether the entry uses the word here as an address.
    pub fn is_followed(&self, word: Address) -> bool {
        self.frames
            .meanings(word)
            .iter()
            .any(|location| self.any.footprint.followed.contains(location))
    }

    /// Whether a register of no known type holds a pointer at the entry.
    pub fn is_pointer(&self, program: &Program, register: Register) -> bool {
        let value = self.any.register(register);
        let is_listed = self.any.words(value).iter().all(|range| range.single().is_some());
        self.any.addresses(value).unwrap_or_default().into_iter().any(|(space, addresses)| {
            let first = addresses.unsigned().0;
            let is_address = space != Space::Memory || program.may_be_address(first);
            is_address && self.any.follows(space, addresses)
                || is_listed && program.looks_like_pointer(first)
        })
    }

    /// Some of the places in memory that a wild pointer is known to be set to.
    pub fn likely_addresses(&self, value: Value) -> impl Iterator<Item = u64> + use<> {
        let known = self.any.known_addresses(value).unwrap_or_default().into_iter();
        let each = known.filter_map(|(space, at)| at.single().filter(|_| space == Space::Memory));
        each.take(MOST_NUMBERS as usize).map(u64::from)
    }

    /// The first arrival if that is wanted and known, and otherwise all.
    pub fn moment(&self, is_first: bool) -> &Arc<Moment> {
        self.first.as_ref().filter(|_| is_first).unwrap_or(&self.any)
    }

    /// The values of a pointer to `size` bytes, unless they are not known or too many.
    pub fn pointer(&mut self, is_first: bool, value: Value, size: u32) -> Option<Vec<u64>> {
        let moment = &self.moment(is_first).clone();
        let mut found = Vec::new();
        for (space, addresses) in moment.addresses(value)? {
            let addresses = match space {
                Space::Frame(frame) if Arc::ptr_eq(moment.facts(), self.any.facts()) => {
                    self.frames.place(moment, frame, addresses)?
                }
                Space::Frame(frame) => self.first_frames.place(moment, frame, addresses)?,
                _ => addresses,
            };
            let most = if size > 8 { MOST_STRUCTURES } else { MOST_ADDRESSES };
            (addresses.count() <= most && (found.len() as u64) < MOST_ADDRESSES).then_some(())?;
            found.extend(addresses.values().map(u64::from));
        }
        Some(found)
    }
}

/// The smallest access that takes in a part of a word.
pub fn around(word: Address, part: Part) -> (Address, Size) {
    let (first, last) =
        (u32::from(part.low_bit / 8), u32::from((part.low_bit + part.bits - 1) / 8));
    let size = [Size::Byte, Size::Half]
        .into_iter()
        .find(|size| first / size.bytes() == last / size.bytes());
    let size = size.unwrap_or(Size::Word);
    (word.plus(first - first % size.bytes()), size)
}

/// Whether this is a number that start-up only clears and that nothing stores to, so that only a
/// debugger or a test harness can give it a meaning.
pub fn is_unset(moment: &Moment, startup: &Startup, named: &Named) -> bool {
    let is_clear = |part: Part| {
        let Cell::Memory(word) = part.cell else { return false };
        let (address, size) = around(startup.snapshot.map().canonical(word), part);
        let location = Location::new(Space::Memory, address.0);
        !startup.initialised.meets(address, size.bytes())
            && !moment.is_stored_by_program(location, size)
    };
    !matches!(named.scalar, Scalar::Pointer(_)) && named.place.parts().all(is_clear)
}

/// The numbers of `bits` bits that lie in `ranges`, and perhaps some between them.
pub fn numbers(ranges: &[Range], bits: u8) -> Option<Allowed> {
    let spans = ranges.iter().flat_map(|&range| match range.ends() {
        _ if range.count() <= MOST_NUMBERS => range.values().map(|one| (one, one)).collect(),
        (low, high) if low <= high => vec![(low, high)],
        (low, high) => vec![(0, high), (low, u32::MAX)],
    });
    let most = low_mask(bits);
    Allowed::of_spans(bits, spans.map(|(low, high)| (low.into(), most.min(high.into()))).collect())
}

/// The bits in which some member of `ranges` may differ from `word`.
pub fn differing_bits(ranges: &[Range], word: u32) -> u32 {
    ranges
        .iter()
        .map(|range| range.known_bits())
        .fold(0, |all, (known, bits)| all | !known | bits ^ word)
}
