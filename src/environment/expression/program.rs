//! Straight-line code over any domain, and a domain that records it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::value::{Binary, Compare, Domain, Float, Logic, Rounding, Unary};

/// Over all the expressions of one environment.
pub(super) const MOST_OPERATIONS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Input,
    Output,
    PreviousInput,
    PreviousOutput,
    Variable,
}

/// A value of the iteration that a program reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Load {
    pub source: Source,
    pub slot: u32,
}

/// The result of an earlier operation. In a [`Program`], words and bits are numbered apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Word(u32),
    Load { load: Load, is_high: bool },
    Unary(Unary, [Id; 1]),
    Binary(Binary, [Id; 2]),
    Select([Id; 3]),
    Float(Float, Rounding, [Id; 3]),
    Bit(bool),
    Compare(Compare, [Id; 2]),
    Logic(Logic, [Id; 2]),
    Negate([Id; 1]),
    SelectBit([Id; 3]),
}

impl Operation {
    fn operands(&mut self) -> &mut [Id] {
        match self {
            Self::Word(_) | Self::Load { .. } | Self::Bit(_) => &mut [],
            Self::Unary(_, ids) | Self::Negate(ids) => ids,
            Self::Binary(_, ids) | Self::Compare(_, ids) | Self::Logic(_, ids) => ids,
            Self::Select(ids) | Self::Float(_, _, ids) | Self::SelectBit(ids) => ids,
        }
    }

    fn gives_bit(self) -> bool {
        matches!(
            self,
            Self::Bit(_)
                | Self::Compare(..)
                | Self::Logic(..)
                | Self::Negate(_)
                | Self::SelectBit(_)
        )
    }
}

/// Computes one truth value, or one value of up to two words.
#[derive(Clone, Debug)]
pub struct Program {
    operations: Vec<Operation>,
    results: [Id; 2],
}

/// Most programs are short enough to run without the heap.
type Results<T> = SmallVec<[T; 32]>;

impl Program {
    pub fn loads(&self) -> impl Iterator<Item = Load> {
        self.operations.iter().filter_map(|operation| match operation {
            Operation::Load { load, .. } => Some(*load),
            _ => None,
        })
    }

    pub fn truth<D: Domain>(
        &self,
        d: &mut D,
        read: impl FnMut(&mut D, Load) -> [D::Word; 2],
    ) -> D::Bit {
        let (mut words, mut bits) = Default::default();
        self.run(d, read, &mut words, &mut bits);
        bits[self.results[0].0 as usize]
    }

    pub fn value<D: Domain>(
        &self,
        d: &mut D,
        read: impl FnMut(&mut D, Load) -> [D::Word; 2],
    ) -> [D::Word; 2] {
        let (mut words, mut bits) = Default::default();
        self.run(d, read, &mut words, &mut bits);
        self.results.map(|id| words[id.0 as usize])
    }

    #[inline]
    fn run<D: Domain>(
        &self,
        d: &mut D,
        mut read: impl FnMut(&mut D, Load) -> [D::Word; 2],
        words: &mut Results<D::Word>,
        bits: &mut Results<D::Bit>,
    ) {
        for &operation in &self.operations {
            let word = |id: Id| words[id.0 as usize];
            let bit = |id: Id| bits[id.0 as usize];
            match operation {
                Operation::Word(value) => words.push(d.word(value)),
                Operation::Load { load, is_high } => {
                    words.push(read(d, load)[usize::from(is_high)])
                }
                Operation::Unary(op, [a]) => words.push(d.unary(op, word(a))),
                Operation::Binary(op, [a, b]) => words.push(d.binary(op, word(a), word(b))),
                Operation::Select([when, a, b]) => {
                    words.push(d.select(bit(when), word(a), word(b)))
                }
                Operation::Float(op, rounding, ids) => {
                    words.push(d.float(op, ids.map(word), rounding))
                }
                Operation::Bit(value) => bits.push(d.bit(value)),
                Operation::Compare(op, [a, b]) => bits.push(d.compare(op, word(a), word(b))),
                Operation::Logic(op, [a, b]) => bits.push(d.logic(op, bit(a), bit(b))),
                Operation::Negate([a]) => bits.push(d.negate(bit(a))),
                Operation::SelectBit([when, a, b]) => {
                    bits.push(d.select_bit(bit(when), bit(a), bit(b)))
                }
            }
        }
    }
}

/// Records operations, folding constants and sharing repeats.
#[derive(Default)]
pub(super) struct Builder {
    operations: IndexSet<Operation, FxBuildHasher>,
}

impl Builder {
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    pub fn load(&mut self, load: Load) -> [Id; 2] {
        [false, true].map(|is_high| self.record(Operation::Load { load, is_high }))
    }

    /// The program that computes `results`, without what they do not need.
    pub fn finish(&self, results: [Id; 2]) -> Program {
        let mut needed = vec![false; self.len()];
        results.iter().for_each(|id| needed[id.0 as usize] = true);
        for (index, mut operation) in self.operations.iter().copied().enumerate().rev() {
            if needed[index] {
                operation.operands().iter().for_each(|id| needed[id.0 as usize] = true);
            }
        }
        let mut renamed = vec![Id(0); self.len()];
        let mut counts = [0, 0];
        let mut operations = Vec::new();
        for (index, mut operation) in self.operations.iter().copied().enumerate() {
            if needed[index] {
                operation.operands().iter_mut().for_each(|id| *id = renamed[id.0 as usize]);
                let count = &mut counts[usize::from(operation.gives_bit())];
                renamed[index] = Id(*count);
                *count += 1;
                operations.push(operation);
            }
        }
        Program { operations, results: results.map(|id| renamed[id.0 as usize]) }
    }

    fn record(&mut self, operation: Operation) -> Id {
        Id(self.operations.insert_full(operation).0 as u32)
    }

    fn choose(
        &mut self,
        when: Id,
        then: Id,
        otherwise: Id,
        operation: fn([Id; 3]) -> Operation,
    ) -> Id {
        match self.decided(when) {
            Some(false) => otherwise,
            None if then != otherwise => self.record(operation([when, then, otherwise])),
            _ => then,
        }
    }
}

impl Domain for Builder {
    type Word = Id;
    type Bit = Id;

    fn word(&mut self, value: u32) -> Id {
        self.record(Operation::Word(value))
    }

    fn bit(&mut self, value: bool) -> Id {
        self.record(Operation::Bit(value))
    }

    fn unary(&mut self, op: Unary, a: Id) -> Id {
        self.record(
            self.known(a).map_or(Operation::Unary(op, [a]), |a| Operation::Word(op.apply(a))),
        )
    }

    fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::{Add, And, Mul, MulHighUnsigned, Or, ShiftLeft, ShiftRight, Sub, Xor};
        match (op, self.known(a), self.known(b)) {
            (_, Some(a), Some(b)) => self.word(op.apply(a, b)),
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, _, Some(0))
            | (And, _, Some(u32::MAX))
            | (Mul, _, Some(1)) => a,
            (Add | Or | Xor, Some(0), _) => b,
            (And | Mul | MulHighUnsigned | ShiftLeft | ShiftRight, Some(0), _)
            | (And | Mul | MulHighUnsigned, _, Some(0))
            | (ShiftLeft | ShiftRight, _, Some(32..)) => self.word(0),
            _ => self.record(Operation::Binary(op, [a, b])),
        }
    }

    fn compare(&mut self, op: Compare, a: Id, b: Id) -> Id {
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => self.bit(op.apply(a, b)),
            _ if a == b => self.bit(op == Compare::Equal),
            _ => self.record(Operation::Compare(op, [a, b])),
        }
    }

    fn logic(&mut self, op: Logic, a: Id, b: Id) -> Id {
        let (constant, other) = match (self.decided(a), self.decided(b)) {
            (Some(constant), _) => (constant, b),
            (_, Some(constant)) => (constant, a),
            _ => return self.record(Operation::Logic(op, [a, b])),
        };
        match (op.apply(constant, false), op.apply(constant, true)) {
            (false, true) => other,
            (true, false) => self.negate(other),
            (always, _) => self.bit(always),
        }
    }

    fn negate(&mut self, a: Id) -> Id {
        match self.operations[a.0 as usize] {
            Operation::Bit(value) => self.bit(!value),
            Operation::Negate([original]) => original,
            _ => self.record(Operation::Negate([a])),
        }
    }

    fn select(&mut self, when: Id, then: Id, otherwise: Id) -> Id {
        self.choose(when, then, otherwise, Operation::Select)
    }

    fn select_bit(&mut self, when: Id, then: Id, otherwise: Id) -> Id {
        self.choose(when, then, otherwise, Operation::SelectBit)
    }

    fn float(&mut self, op: Float, operands: [Id; 3], rounding: Rounding) -> Id {
        match operands.map(|id| self.known(id)) {
            [Some(a), Some(b), Some(c)] => self.word(op.apply([a, b, c], rounding)),
            _ => self.record(Operation::Float(op, rounding, operands)),
        }
    }

    fn known(&self, word: Id) -> Option<u32> {
        let Operation::Word(value) = self.operations[word.0 as usize] else { return None };
        Some(value)
    }

    fn decided(&self, bit: Id) -> Option<bool> {
        let Operation::Bit(value) = self.operations[bit.0 as usize] else { return None };
        Some(value)
    }
}
