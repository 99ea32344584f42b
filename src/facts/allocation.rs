//! Calls into an allocator. It sees only the chip's addresses, and the program only blocks and sites.

use super::blocks::BlockOperation;
use super::extent::Extent;
use super::heap::{Allocator, HEAPS, Heap};
use super::interpreter::Interpreter;
use super::library::is_sbrk;
use super::piece::{FRAME_TOP, Location, Piece, Space, Value};
use super::processor::Core;
use super::program::{Halt, Returns};
use super::state::{Activation, PASSED, State};
use super::world::World;
use crate::image::Address;
use crate::isa::Register;
use crate::value::Range;

/// No block is larger than this.
pub const SITE_BYTES: u32 = 1 << 19;

impl Interpreter<'_> {
    pub fn allocate(
        &mut self,
        by: &Activation,
        (from, function): (Address, Address),
        allocator: Allocator,
        mut state: Box<State>,
    ) -> Result<Returns, Halt> {
        let (routine, result) = (self.routine(function), Register::new(0));
        let (world, passed) = (&mut self.progress.world, state.general());
        let size = allocator.size.map(|size| passed[size.index()]);
        let moved = allocator.moved.map(|block| passed[block.index()]);
        match size.iter().chain(&moved).fold(0, |all, &one| all | world.values().entries(one))
            & PASSED
        {
            0 => {}
            callers => return Err(Halt::Uses(callers)),
        }
        let moved = moved.map(|it| world.blocks_among(it));
        let first = routine.graph.block(routine.graph.entry()).instructions.first();
        if let (Some(size), Some(moved), Some(first)) = (size, moved, first)
            && moved != Value::Exact(0)
        {
            let (site, mut copying) = (site(world, by, from, size), state.clone());
            (0..)
                .zip([site, moved, size])
                .for_each(|(index, value)| copying.set(Register::new(index), value));
            BlockOperation::Copy.perform(&mut Core::new(world, by, &mut copying, first));
        }
        // What it gives back is among its first arguments, unless it only gives out.
        let given = allocator.moved.map_or(0..3, |block| block.index()..block.index() + 1);
        for index in given.filter(|_| allocator.size.is_none() || moved.is_some()) {
            let real = give_back(world, by, moved.unwrap_or(passed[index]));
            state.set(Register::new(index as u8), real);
        }
        let mut returns = self.enter(by, (from, function), state)?;
        let world = &mut self.progress.world;
        for state in returns.to_caller.iter_mut().filter(|_| size.is_some()) {
            let is_known =
                by.is_inlined() && !by.is_steady() && moved.is_none_or(|old| old.exact().is_some());
            match (state.get(result).exact(), size.and_then(Value::exact)) {
                (Some(0), _) => {}
                (Some(at), Some(size)) if is_known && world.may_be_block(Extent::of(at, size)) => {}
                _ => {
                    let got = site(world, by, from, size.unwrap_or(Value::ANY));
                    let got = got_at(world, got, state.get(result));
                    state.set(result, got);
                }
            }
        }
        Ok(returns)
    }

    /// Takes a state past a call that an allocator makes. What `sbrk` returns is its heap.
    pub fn serve_allocator(
        &mut self,
        by: &Activation,
        (from, function): (Address, Address),
        mut state: Box<State>,
    ) -> Result<Returns, Halt> {
        let (values, first) = (self.progress.world.values(), Register::new(0));
        let gives_memory = is_sbrk(&values.objects.chip.image, function);
        // Differences of unrelated addresses would step the break out of its heap, where any number keeps it in.
        let bytes = state.get(first);
        if gives_memory
            && bytes.exact().is_none()
            && values.entries(bytes) == 0
            && values.hull(bytes).signed().0 < 0
        {
            state.set(first, Value::ANY);
        }
        let returns = self.enter(by, (from, function), state)?;
        let World { heap, domain, store_readers, stale, .. } = &mut self.progress.world;
        for state in returns.to_caller.iter().filter(|_| gives_memory) {
            for piece in domain.values.pointers(state.get(first)) {
                let is_heap = Heap::spread(&domain.values, &piece).is_some();
                if is_heap && heap.claim(&domain.values, piece.source().address) {
                    store_readers.wake(HEAPS, HEAPS, stale);
                }
            }
        }
        Ok(returns)
    }
}

impl World {
    /// Those of `pointer` that an allocator can have given out.
    fn blocks_among(&mut self, pointer: Value) -> Value {
        let (heap, values) = (&self.heap, &mut self.domain.values);
        let (mut pieces, pointers) = (values.pieces(pointer), values.pointers(pointer));
        pieces.retain(|it| !pointers.contains(it) || heap.may_have_given(values, it));
        if pieces.is_empty() { Value::Exact(0) } else { values.make(pieces, Value::NOTHING) }
    }

    /// Notes a block while the first run of start-up finds them, and says whether it is an object.
    fn may_be_block(&mut self, block: Extent) -> bool {
        if self.objects().blocks().is_empty() {
            self.heap.blocks.insert(block);
            return true;
        }
        let object = self.objects().object(block.first);
        object.last >= block.last && self.objects().blocks().binary_search(&object).is_ok()
    }
}

/// The start of the blocks that the call at `from` gets.
fn site(world: &mut World, by: &Activation, from: Address, size: Value) -> Value {
    let known = world.heap.sites.get(&(by.frame, from)).copied();
    let site = known.unwrap_or_else(|| world.new_frame(None).as_site());
    world.heap.sites.insert((by.frame, from), site);
    let (first, bytes) = (FRAME_TOP - SITE_BYTES, world.values().hull(size).unsigned().1);
    let (frame, last) =
        (&mut world.frames[site.index()], Extent::of(first, bytes.min(SITE_BYTES)).last);
    if known.is_none() || last > frame.last {
        (frame.lowest, frame.last) = (first, last);
        let top = Location::new(Space::Frame(site), FRAME_TOP);
        world.frame_readers.wake(top, top, &mut world.stale);
    }
    world.values().in_frame(site, FRAME_TOP - SITE_BYTES)
}

/// What the program gets, where the allocator returns `real`.
fn got_at(world: &mut World, site: Value, real: Value) -> Value {
    let World { heap, domain, store_readers, stale, .. } = world;
    let values = &mut domain.values;
    let mut pointers = values.pointers(real);
    pointers.retain(|piece| heap.owns(values, piece.space, piece.source().address));
    let heaps = pointers.iter().filter_map(|piece| Heap::spread(values, piece));
    let heaps = heaps.map(|heap| Piece { range: Range::with_bits(3, 0), ..heap }).collect();
    let heaps = values.make(heaps, Value::NOTHING);
    let anywhere = values.join(heap.anywhere, heaps);
    if std::mem::replace(&mut heap.anywhere, anywhere) != anywhere {
        store_readers.wake(HEAPS, HEAPS, stale);
    }
    let is_null =
        |piece: &Piece| piece.origin.is_none() && piece.words().contains(0) || piece.is_wild();
    let may_fail = values.pieces(real).iter().any(is_null);
    if may_fail { values.join(site, Value::Exact(0)) } else { site }
}

/// What the allocator is given, where the program passes `pointer`.
fn give_back(world: &mut World, by: &Activation, pointer: Value) -> Value {
    let World { heap, domain, store_readers, stale, footprint, .. } = world;
    let values = &mut domain.values;
    for piece in values.pointers(pointer).iter().filter(|piece| piece.space == Space::Memory) {
        let block = values.objects.object(piece.source().address);
        let is_block = values.objects.blocks().binary_search(&block).is_ok();
        if is_block && footprint.is_none() && heap.freed.insert(block.first) {
            store_readers.wake(HEAPS, HEAPS, stale);
        }
    }
    store_readers.add(by.job, HEAPS, HEAPS);
    let real = heap.real(values, pointer);
    if values.is_wild(real) { values.join(real, heap.anywhere) } else { real }
}
