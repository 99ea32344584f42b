//! Which registers and stack slots depend on inputs, followed roughly and quickly.
//!
//! A whole word loaded from memory may be a pointer, which the search pins, or a number, which it
//! frees. So it counts as an input when it is tested, and as none when it is an address.

use crate::isa::{Addressing, Instruction, Operand, Operation, Register, RegisterSet, Size};

const ARGUMENTS: u32 = 0xf;
const RESULTS: u32 = 0x3;
const FRAME_POINTER: Register = Register::new(7);
/// The bits of a set from here on stand for words of the frame.
const FIRST_SLOT: u32 = 32;

/// Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Known,
    Loaded,
    Input,
    /// A product or a quotient of inputs.
    Nonlinear,
}

const LEVELS: [Level; 3] = [Level::Loaded, Level::Input, Level::Nonlinear];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Taint {
    /// For each of `LEVELS`, the registers and slots that have at least that.
    sets: [u128; 3],
    has_frame_pointer: bool,
}

/// What one instruction does with inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    None,
    /// Through an address that they decide.
    Load,
    Store,
    Product,
}

impl Taint {
    pub fn of_inputs(registers: RegisterSet) -> Self {
        let mut taint = Self::default();
        taint.set(registers.0.into(), Level::Input);
        taint
    }

    pub fn level(&self, registers: RegisterSet) -> Level {
        self.highest(registers.0.into())
    }

    pub fn join(self, other: Self) -> Self {
        Self { sets: [0, 1, 2].map(|index| self.sets[index] | other.sets[index]), ..self }
    }

    /// What a callee that reads these registers starts with.
    pub fn passed(&self, read: RegisterSet) -> Self {
        let [loaded, input, _] = self.sets.map(|set| set & u128::from(read.0 & ARGUMENTS));
        Self { sets: [loaded, input, 0], has_frame_pointer: false }
    }

    pub fn result(&self) -> Level {
        self.highest(1)
    }

    pub fn return_with(&mut self, result: Level) {
        self.set(ARGUMENTS.into(), Level::Known);
        self.set((RESULTS | RegisterSet::FLAGS.0).into(), result);
    }

    pub fn run(&mut self, instruction: &Instruction) -> Use {
        use Operation::*;
        let (reads, writes) = (instruction.reads(), instruction.writes());
        let written = u128::from((writes - RegisterSet::of([Register::SP])).0);
        match instruction.operation {
            Load { t, at, size, .. } | LoadExclusive { t, at, size } => {
                self.load(RegisterSet::of([t]), at, size)
            }
            LoadDual { t, at } => self.load(RegisterSet::of([t.low, t.high]), at, Size::Word),
            LoadMultiple { base, list } if base.n != Register::SP => {
                self.load(list, Addressing::Offset { n: base.n, offset: 0 }, Size::Word)
            }
            Store { t, at, .. } | StoreExclusive { t, at, .. } => self.store(t, at, 1),
            StoreDual { t, at } => self.store(t.low, at, 2),
            StoreMultiple { base, .. } => {
                self.store(base.n, Addressing::Offset { n: base.n, offset: 0 }, 0)
            }
            LoadMultiple { .. } => Use::None,
            Multiply { .. }
            | MultiplyAccumulate { .. }
            | LongMultiply { .. }
            | Divide { .. }
            | Dsp(_) => {
                let inputs =
                    reads.iter().filter(|&one| self.level(RegisterSet::of([one])) > Level::Known);
                match inputs.count() + usize::from(matches!(instruction.operation, Divide { .. })) {
                    _ if self.level(reads) == Level::Known => self.compute(written, Level::Known),
                    ..=1 => self.compute(written, self.level(reads).max(Level::Input)),
                    _ => self.multiply(written),
                }
            }
            FloatingPoint(_) => self.multiply(written),
            operation => {
                if writes.contains(FRAME_POINTER) {
                    self.has_frame_pointer |= reads.contains(Register::SP);
                }
                let keeps_pointer = matches!(
                    operation,
                    Add(_) | Subtract(_) | Move { operand: Operand::Register(_), .. }
                );
                match self.level(reads) {
                    Level::Loaded if !keeps_pointer => self.compute(written, Level::Input),
                    level => self.compute(written, level),
                }
            }
        }
    }

    fn compute(&mut self, written: u128, level: Level) -> Use {
        self.set(written, level);
        Use::None
    }

    fn multiply(&mut self, written: u128) -> Use {
        self.set(written, Level::Nonlinear);
        Use::Product
    }

    fn load(&mut self, into: RegisterSet, at: Addressing, size: Size) -> Use {
        let is_computed = self.level(at.reads()) >= Level::Input;
        let level = match self.slots(at, into.count()) {
            _ if at.base().is_none() => Level::Known,
            Some(slots) => self.highest(slots),
            None if size == Size::Word && !is_computed => Level::Loaded,
            None => Level::Input,
        };
        self.set(into.0.into(), level);
        if is_computed { Use::Load } else { Use::None }
    }

    fn store(&mut self, from: Register, at: Addressing, words: u32) -> Use {
        if let Some(slots) = self.slots(at, words) {
            self.set(slots, self.level(RegisterSet::of([from])));
        }
        if self.level(at.reads()) >= Level::Input { Use::Store } else { Use::None }
    }

    /// The bits of so many words of the frame.
    fn slots(&self, at: Addressing, words: u32) -> Option<u128> {
        let Addressing::Offset { n, offset } = at else { return None };
        let is_frame = n == Register::SP || n == FRAME_POINTER && self.has_frame_pointer;
        let first = FIRST_SLOT + u32::try_from(offset).ok().filter(|_| is_frame)? / 4;
        ((1u128 << words) - 1).checked_shl(first)
    }

    fn highest(&self, bits: u128) -> Level {
        let mut reached = LEVELS.into_iter().zip(self.sets).filter(|(_, set)| set & bits != 0);
        reached.next_back().map_or(Level::Known, |(level, _)| level)
    }

    fn set(&mut self, bits: u128, level: Level) {
        for (least, set) in LEVELS.into_iter().zip(&mut self.sets) {
            *set = if level >= least { *set | bits } else { *set & !bits };
        }
    }
}
