//! Decoded blocks: straight runs of instructions, decoded once and found again by address.
//!
//! A block ends at any branch, before a breakpoint, and before bytes that do not decode. When its
//! bytes change it goes stale, and comes back to life if they decode the same again.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Use;
use super::memory::PAGE;
use super::quick::Chain;
use super::state::State;
use crate::image::Address;
use crate::isa::{DecodeError, Decoder, Features, Flow, Instruction, ItState, Size};
use crate::target::Target;
use crate::timing::Latest;

/// The most instructions in a block.
pub(super) const LONGEST_BLOCK: usize = 64;
/// Slots in the table that leads from an address to its block.
const RECENT: usize = 1 << 14;
/// The key of a stale block, which no address has.
const STALE: u64 = u64::MAX;
const NO_BLOCK: u32 = u32::MAX;

pub(super) struct Block {
    key: u64,
    pub instructions: Box<[Instruction]>,
    pub chain: Chain,
    pub timing: Latest,
    /// Where it falls through to, and in what state.
    pub next: Address,
    pub it_after: ItState,
    pub breakpoint: bool,
    /// The address and flow of its last instruction.
    pub last: Address,
    pub flow: Flow,
    /// The blocks that last came after it: by a branch, and by falling through. Only guesses.
    successors: [Cell<u32>; 2],
}

/// Why no block starts at an address.
pub(super) enum Unrunnable {
    NoCode,
    Protected,
    Undecodable(DecodeError),
}

pub(super) struct Code {
    decoder: Decoder,
    blocks: Vec<Block>,
    recent: Box<[u32; RECENT]>,
    starting_at: FxHashMap<Address, SmallVec<[u32; 2]>>,
    /// The live blocks on each canonical page, among some that have gone stale.
    on_page: FxHashMap<u32, Vec<u32>>,
    /// Every address that has ever had a breakpoint, and whether it has one now.
    cuts: FxHashMap<Address, bool>,
    /// The MPU has had a say, so only `recent` knows what may be run, and no successors are kept.
    is_guarded: bool,
}

#[inline(always)]
fn key_of(pc: Address, it: ItState) -> u64 {
    u64::from(pc.0) | u64::from(it.bits()) << 32
}

impl Code {
    pub fn new(target: &Target) -> Self {
        Self {
            decoder: Decoder::new(Features::of(target)),
            blocks: Vec::new(),
            recent: Box::new([0; RECENT]),
            starting_at: FxHashMap::default(),
            on_page: FxHashMap::default(),
            cuts: FxHashMap::default(),
            is_guarded: false,
        }
    }

    /// Forgets everything but the breakpoints.
    pub fn start_over(&mut self, target: &Target) {
        let (cuts, is_guarded) = (std::mem::take(&mut self.cuts), self.is_guarded);
        *self = Self { cuts, is_guarded, ..Self::new(target) };
    }

    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// The block at `pc`, if it was used lately.
    #[inline(always)]
    pub fn recent(&self, pc: Address, it: ItState) -> Option<&Block> {
        self.block_if(self.recent[pc.0 as usize / 2 % RECENT], pc, it)
    }

    /// The same, once `last` has run. A host can follow a guess before it has worked out `pc`.
    #[inline(always)]
    pub fn after(&self, last: &Block, pc: Address, it: ItState) -> Option<&Block> {
        let guessed = |way: usize| self.block_if(last.successors[way].get(), pc, it);
        if let Some(block) = guessed(0) {
            return Some(block);
        } else if let Some(block) = guessed(1) {
            return Some(block);
        }
        let index = self.recent[pc.0 as usize / 2 % RECENT];
        if !self.is_guarded {
            last.successors[usize::from(pc == last.next)].set(index);
        }
        self.block_if(index, pc, it)
    }

    #[inline(always)]
    fn block_if(&self, index: u32, pc: Address, it: ItState) -> Option<&Block> {
        self.blocks.get(index as usize).filter(|block| block.key == key_of(pc, it))
    }

    /// Makes sure that [`Code::recent`] finds the next block to run.
    #[inline(never)]
    pub fn prepare(&mut self, state: &mut State) -> Result<(), Unrunnable> {
        let (pc, key) = (state.core.pc, key_of(state.core.pc, state.core.it));
        if !state.memory.allows(pc, 2, Use::Fetch) {
            return Err(Unrunnable::Protected);
        }
        let mut here = self.starting_at.get(&pc).into_iter().flatten().copied();
        let index = match here.find(|&index| self.blocks[index as usize].key == key) {
            Some(index) => index,
            None => self.build(state)?,
        };
        self.recent[pc.0 as usize / 2 % RECENT] = index;
        Ok(())
    }

    pub fn has_breakpoint(&self, address: Address) -> bool {
        self.cuts.get(&address) == Some(&true)
    }

    pub fn set_breakpoint(&mut self, address: Address, on: bool) {
        if !on && !self.has_breakpoint(address) {
            return;
        }
        if self.cuts.insert(address, on).is_none() {
            let inside = |instruction: &Instruction| instruction.address == address;
            for block in &mut self.blocks {
                if block.next.0.wrapping_sub(address.0) as usize <= 4 * LONGEST_BLOCK
                    && block.instructions.iter().skip(1).any(inside)
                {
                    block.key = STALE;
                }
            }
        }
        for &index in self.starting_at.get(&address).into_iter().flatten() {
            self.blocks[index as usize].breakpoint = on;
        }
    }

    /// Drops the blocks on pages whose code has been overwritten, and forgets which the MPU let run.
    pub fn drop_overwritten(&mut self, state: &mut State) {
        if std::mem::take(&mut state.memory.is_guard_new) {
            self.recent.fill(NO_BLOCK);
            if !std::mem::replace(&mut self.is_guarded, true) {
                self.blocks.iter().flat_map(|it| &it.successors).for_each(|it| it.set(NO_BLOCK));
            }
        }
        while let Some(page) = state.memory.overwritten.pop() {
            for index in self.on_page.remove(&page).into_iter().flatten() {
                self.blocks[index as usize].key = STALE;
            }
        }
    }

    /// The instruction at `address`, decoded afresh.
    fn decode(
        &self,
        state: &State,
        address: Address,
        it: ItState,
    ) -> Result<Instruction, Unrunnable> {
        let halfword = |address| {
            let canonical = state.chip.map.canonical(address);
            let present =
                state.chip.map.is_executable(address) && state.memory.is_filled(canonical);
            let halfword = present.then(|| state.memory.read(canonical, Size::Half) as u16);
            halfword.ok_or(Unrunnable::NoCode)
        };
        let first = halfword(address)?;
        let second = if Instruction::size_of(first) == 4 { halfword(address.plus(2))? } else { 0 };
        self.decoder.decode(address, [first, second], it).map_err(Unrunnable::Undecodable)
    }

    fn build(&mut self, state: &mut State) -> Result<u32, Unrunnable> {
        let start = state.core.pc;
        let mut last = self.decode(state, start, state.core.it)?;
        let mut instructions = vec![last];
        while last.flow() == Flow::Next
            && instructions.len() < LONGEST_BLOCK
            && !self.cuts.contains_key(&last.next())
            && let Ok(next) = self.decode(state, last.next(), last.it_after())
        {
            instructions.push(next);
            last = next;
        }

        let here = self.starting_at.entry(start).or_default();
        let same = |&index: &u32| *self.blocks[index as usize].instructions == *instructions;
        let index = here.iter().copied().find(same).unwrap_or_else(|| {
            let code = |address| State::halfword(&state.memory, &state.chip, address);
            self.blocks.push(Block {
                key: STALE,
                timing: Latest::new(state.clock.automaton.block(&instructions, &code)),
                chain: Chain::new(&instructions),
                instructions: instructions.as_slice().into(),
                next: last.next(),
                it_after: last.it_after(),
                breakpoint: self.cuts.get(&start) == Some(&true),
                last: last.address,
                flow: last.flow(),
                successors: [NO_BLOCK; 2].map(Cell::new),
            });
            // Code that is rewritten without end must not make this list long.
            if here.len() == LONGEST_BLOCK {
                self.blocks[here.remove(0) as usize].key = STALE;
            }
            here.push(self.blocks.len() as u32 - 1);
            self.blocks.len() as u32 - 1
        });
        self.blocks[index as usize].key = key_of(start, state.core.it);
        for offset in (0..last.next().0.wrapping_sub(start.0)).step_by(2) {
            let canonical = state.chip.map.canonical(start.plus(offset));
            state.memory.watch_code(canonical);
            let on_page = self.on_page.entry(canonical.0 / PAGE).or_default();
            if on_page.last() != Some(&index) {
                on_page.push(index);
            }
        }
        Ok(index)
    }
}
