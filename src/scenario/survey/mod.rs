//! What the program touches once start-up is over.
//!
//! The code that the entry, its callers, the handlers and other tasks can reach is read along every
//! branch (`walk`), and then run a few times on random peripheral values (`probe`). Both can miss a
//! store through a pointer that they cannot follow; the search reports those that it meets to
//! [`Scenario::free_more`](super::Scenario::free_more).

mod frame;
mod guess;
mod origin;
mod probe;
mod step;
mod walk;

use super::bytes::ByteSet;
use super::program::{Extent, Program};
use super::{Options, Shape};
use crate::image::Address;
use crate::isa::{Register, Size};
use crate::machine::Kind;
pub use guess::Pointees;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use walk::Walk;

/// Pointers that one reading finds stored are followed by the next, this many times at most.
const MOST_READINGS: usize = 4;
/// How far an index is taken to reach where no symbol says.
const LONGEST_UNNAMED_ARRAY: u32 = 4096;

/// What some code touches. Addresses are canonical.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub loaded: ByteSet,
    pub stored: ByteSet,
    /// The size of the narrowest store at each address that was stored to directly.
    pub store_sizes: FxHashMap<Address, u32>,
    /// For each such address: whether every store only adds to it, and what variable it adds.
    counters: FxHashMap<Address, Option<Option<Address>>>,
    pub registers_read: BTreeSet<Address>,
    pub registers_written: BTreeSet<Address>,
    /// Values that the code was read to write to registers.
    writes: FxHashSet<(Address, Size, u32)>,
    pub functions: BTreeSet<Address>,
    /// Addresses that were indexed, and whether for a store.
    indexed: FxHashSet<(Address, bool)>,
}

/// What holds for all the code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pointers {
    /// What is stored in each word of RAM, as far as it can be a pointer.
    pub stored: FxHashMap<Address, Pointees>,
    /// Words whose value is used as an address.
    pub followed: FxHashSet<Address>,
    /// The instructions that load such words, and the words that each instruction is seen to load.
    loaders: FxHashSet<Address>,
    loads: FxHashSet<(Address, Address)>,
    /// Addresses in RAM that the code holds as constants: each starts some object.
    literals: BTreeSet<Address>,
}

/// An entry that is not a handler.
#[derive(Clone, Copy)]
pub struct Entry {
    pub address: Address,
    pub shape: Shape,
    /// Its arguments are the caller's to choose.
    pub is_call: bool,
    /// Boot came to it, so it has a caller.
    pub is_reached: bool,
}

/// Where the program goes on from.
pub struct Roots<'a> {
    /// With none, the survey serves any of `handlers`.
    pub entry: Option<Entry>,
    /// The machine where start-up stopped, if that is not at the entry.
    pub settled: Option<Program<'a>>,
    /// Other code that may run, with arguments unknown.
    pub others: Vec<Address>,
    /// Those whose footprints are wanted, by exception number.
    pub handlers: BTreeMap<u16, Address>,
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// What one iteration touches.
    pub entry: Footprint,
    pub handlers: BTreeMap<u16, Footprint>,
    /// Every byte that anything stores to after start-up.
    pub stored: ByteSet,
    pub registers_written: BTreeSet<Address>,
    pub pointers: Pointers,
    /// Registers that may differ when a loop comes back to the entry.
    pub changed_registers: Vec<(Register, Pointees)>,
    /// The stored bits of each register that the entry reads, which were seen to change.
    pub changed_bits: BTreeMap<Address, u32>,
    /// Those that would change by some write in the code, whether or not a run came to it.
    pub written_bits: BTreeMap<Address, u32>,
    /// The reading ran out of steps or of time, so stores may be missing.
    pub is_partial: bool,
}

impl Survey {
    /// Surveys the handlers and the entry, and with `everything` the rest of the program too.
    pub fn take(program: &Program, roots: &Roots, everything: bool, options: &Options) -> Self {
        let mut code = program.code();
        let mut survey = Self::default();
        let mut rest = Footprint::default();
        for _ in 0..MOST_READINGS {
            let before = survey.pointers.stored.clone();
            // What was unknown to the last reading may be known to this one.
            survey.pointers.stored.values_mut().for_each(|pointees| pointees.open = false);
            let mut walk = Walk::new(program, &mut code, &mut survey.pointers, options);
            for (&exception, &handler) in &roots.handlers {
                walk.function(handler);
                survey.handlers.insert(exception, walk.take_footprint());
            }
            if let Some(entry) = roots.entry {
                walk.iteration(entry.address, entry.shape);
                survey.entry = walk.take_footprint();
            }
            if everything {
                survey.changed_registers = walk.onward(roots);
                for other in roots.others.iter().copied().chain(other_tasks(program, roots)) {
                    walk.function(other);
                }
                rest = walk.take_footprint();
            }
            survey.is_partial = walk.is_cut_short();
            if survey.is_partial || before == survey.pointers.stored {
                break;
            }
        }
        probe::handlers(program, &mut survey);
        if everything {
            probe::program(program, roots, &mut survey, &mut rest, options);
        }
        for footprint in
            [&mut survey.entry, &mut rest].into_iter().chain(survey.handlers.values_mut())
        {
            footprint.spread(program, &survey.pointers);
            survey.stored.extend(&footprint.stored);
            survey.registers_written.extend(&footprint.registers_written);
        }
        survey.pointers.follow_loads(program);
        survey
    }

    /// From a survey with no entry, the one for the handler of `exception` while `others` may run.
    pub fn for_handler(&self, exception: u16, others: &[u16]) -> Self {
        let mut survey = self.clone();
        survey.entry = survey.handlers.remove(&exception).unwrap_or_default();
        survey.handlers.retain(|other, _| others.contains(other));
        survey
    }

    /// What one call of `entry` touches, from the registers as they are.
    pub fn of_call(program: &Program, entry: Address, options: &Options) -> Footprint {
        let (mut code, mut pointers) = (program.code(), Pointers::default());
        let mut walk = Walk::new(program, &mut code, &mut pointers, options);
        walk.iteration(entry, Shape::Function { returns_to: entry });
        let mut footprint = walk.take_footprint();
        footprint.spread(program, &pointers);
        footprint
    }

    /// Whether `handler` only ever adds to the variable at `address`.
    pub fn counts_up(&self, program: &Program, handler: &Footprint, address: Address) -> bool {
        let is_steady_step = |step: Address| {
            let byte = program.word(step).map(|word| (word >> (8 * (step.0 % 4))) as u8);
            !handler.stored.meets(step, 1) && byte.is_some_and(|byte| (byte as i8) > 0)
        };
        matches!(handler.counters.get(&address), Some(Some(step)) if step.is_none_or(is_steady_step))
    }
}

impl Pointers {
    /// The end of an array that has no symbol: the next address that the code names.
    pub fn end_of_unnamed(&self, start: Address) -> Option<Address> {
        /// A compiler may fold a small offset into an array's address, and name both.
        const NEAREST: u32 = 8;
        let end = self.literals.range(start.plus(NEAREST)..).next().copied();
        end.filter(|end| self.literals.contains(&start) && end.0 - start.0 <= LONGEST_UNNAMED_ARRAY)
    }

    /// Takes for pointers the words of no type that are loaded by an instruction that loads addresses.
    fn follow_loads(&mut self, program: &Program) {
        let may_point = |word: &Address| {
            program.global_at(*word).is_none()
                && program.word(*word).is_some_and(|now| now == 0 || program.may_be_address(now))
        };
        let loads = std::mem::take(&mut self.loads).into_iter();
        let words = loads.filter(|(at, _)| self.loaders.contains(at)).map(|(_, word)| word);
        self.followed.extend(words.filter(may_point));
    }
}

impl Footprint {
    /// Adds the arrays that were indexed.
    fn spread(&mut self, program: &Program, pointers: &Pointers) {
        for &(address, is_store) in &self.indexed {
            let (start, size) = program.extent(address).map_or_else(
                || {
                    let next = pointers.literals.range(address.plus(1)..).next();
                    let room = next.map_or(u32::MAX, |next| next.0 - address.0);
                    let in_ram = program.state.map().area_at(address).last.0 - address.0;
                    (address, room.min(in_ram.saturating_add(1)).min(LONGEST_UNNAMED_ARRAY))
                },
                |extent| (extent.start, extent.size),
            );
            let bytes = if is_store { &mut self.stored } else { &mut self.loaded };
            bytes.insert(start, size);
            // Compilers fold the minus one of `array[i - 1]` into the address, which then lies before it.
            let is_array = |extent: &Extent| extent.stride.is_some();
            if !program.extent(address).is_some_and(|own| is_array(&own))
                && let Some(next) = program.extent(start.plus(size)).filter(is_array)
                && next.stride.is_some_and(|stride| address.plus(stride) == next.start)
            {
                bytes.insert(next.start, next.size);
            }
        }
    }

    fn note_store(&mut self, address: Address, size: u32) {
        self.stored.insert(address, size);
        let narrowest = self.store_sizes.entry(address).or_insert(size);
        *narrowest = size.min(*narrowest);
    }
}

/// Code addresses in RAM outside the main stack, once a scheduler runs: where other tasks go on.
fn other_tasks(program: &Program, roots: &Roots) -> BTreeSet<Address> {
    const USES_PROCESS_STACK: u32 = 2;
    /// An exception frame ends with pc and then xPSR, whose Thumb bit is set.
    const THUMB_STATE: u32 = 1 << 24;
    /// How far above a suspended task's frame its return addresses are looked for.
    const DEEPEST_TASK_STACK: u32 = 256;
    let running = roots.settled.as_ref().unwrap_or(program);
    let mut tasks = BTreeSet::new();
    if running.state.registers().control & USES_PROCESS_STACK == 0 {
        return tasks;
    }
    let segments = program.image.segments().iter().filter(|segment| segment.writable);
    let words = segments.flat_map(|s| (0..s.size / 4).map(|index| s.run.word().plus(4 * index)));
    for word in words.filter(|&word| program.kind(word) == Kind::Ram) {
        let at = |offset| running.word(word.plus(offset)).unwrap_or(0);
        if at(4) & 0x07ff_ffff & !0x0600_fe00 != THUMB_STATE || !program.is_code(at(0) | 1) {
            continue;
        }
        let above = (8..DEEPEST_TASK_STACK).step_by(4).map(at).filter(|&v| program.is_code(v));
        for address in above.chain([at(0), at(4u32.wrapping_neg())]).map(Address::of_code) {
            if program.image.holds_code(address) {
                tasks.insert(address);
            }
        }
    }
    tasks
}
