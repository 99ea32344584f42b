//! What a word may point at: the survey's value domain.
//!
//! It follows addresses and forgets numbers. It is a guess, good enough to tell which variables some
//! code touches, and nothing is proved with it.

use super::origin::Origin;
use crate::image::Address;
use crate::scenario::program::Program;
use crate::value::{Binary, Compare, Domain, Float, Logic, Rounding, Unary};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// A set with more members keeps these, and is open.
const MOST_POINTEES: usize = 48;
/// A pointer that moves this little in a turn of a loop is walking through one object.
const LONGEST_STEP: u32 = 256;
/// A constant further from zero than this is no offset.
const LARGEST_OFFSET: u32 = 0xffff;
/// Where a callee's frame is taken to be, so that its summary does not depend on its depth.
pub const FRAME: u32 = 0xefff_0000;

pub fn is_in_frame(address: u32) -> bool {
    address.abs_diff(FRAME) < 0x1_0000
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointee {
    pub address: Address,
    /// An unknown index was added: it is anywhere in the array at `address`.
    pub indexed: bool,
}

/// Null is always a member.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pointees {
    /// Sorted.
    pub known: SmallVec<[Pointee; 4]>,
    /// There may be others.
    pub open: bool,
}

impl Pointees {
    /// Adds `other`'s members. `widen` takes one close to a present member for a step of it.
    pub fn absorb(&mut self, other: &Self, widen: bool) {
        self.open |= other.open;
        if self.known == other.known {
            return;
        }
        let present = self.known.len();
        for &new in &other.known {
            let distance = |old: &Pointee| old.address.0.abs_diff(new.address.0);
            let room = self.known.len() < MOST_POINTEES;
            let above = self.known[..present].partition_point(|old| old.address < new.address);
            let neighbours = &mut self.known[above.saturating_sub(1)..present.min(above + 1)];
            match neighbours.iter_mut().min_by_key(|old| distance(old)) {
                Some(old) if distance(old) == 0 => old.indexed |= new.indexed,
                Some(old) if widen && distance(old) <= LONGEST_STEP => old.indexed = true,
                _ if room => self.known.push(new),
                _ => self.open = true,
            }
        }
        if self.known.len() > present {
            self.known.sort_unstable();
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Values {
    #[default]
    Unknown,
    /// Whatever the caller had in this register.
    Callers,
    Exact(u32),
    Among(u32),
}

/// The variable that a word came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Source {
    #[default]
    None,
    Loaded(Address),
    /// The variable plus a positive constant.
    Increased(Address),
    Sum(Address, Address),
    /// No variable, but one value that it can have while the registers are as at the start.
    Sample(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guess {
    pub values: Values,
    pub source: Source,
    pub origin: Origin,
}

impl Guess {
    pub const UNKNOWN: Self = Self::of(Values::Unknown);
    pub const CALLERS: Self = Self::of(Values::Callers);

    const fn of(values: Values) -> Self {
        Self { values, source: Source::None, origin: Origin::Unknown }
    }

    pub const fn exact(value: u32) -> Self {
        Self::of(Values::Exact(value))
    }
}

pub struct Guesses<'a> {
    pub program: &'a Program<'a>,
    sets: IndexSet<Pointees, FxBuildHasher>,
    /// Loops come back to the same joins again and again.
    joins: FxHashMap<(Values, Values, bool), Values>,
}

impl<'a> Guesses<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self { program, sets: IndexSet::default(), joins: FxHashMap::default() }
    }

    pub fn is_address(&self, value: u32) -> bool {
        is_in_frame(value) || self.program.may_be_address(value)
    }

    /// One value that it can have.
    pub fn sample(&self, guess: Guess) -> Option<u32> {
        if let Source::Sample(value) = guess.source { Some(value) } else { self.known(guess) }
    }

    pub fn pointees(&self, guess: Guess) -> Pointees {
        match guess.values {
            Values::Among(set) => self.sets[set as usize].clone(),
            Values::Exact(0) => Pointees::default(),
            Values::Exact(value) if self.is_address(value) => {
                let only = Pointee { address: Address(value), indexed: false };
                Pointees { known: smallvec::smallvec![only], open: false }
            }
            _ => Pointees { known: SmallVec::new(), open: true },
        }
    }

    pub fn among(&mut self, set: Pointees) -> Guess {
        if set.known.is_empty() && set.open {
            return Guess::UNKNOWN;
        }
        Guess::of(Values::Among(self.sets.insert_full(set).0 as u32))
    }

    pub fn join(&mut self, old: Guess, new: Guess, widen: bool) -> Guess {
        let source = if old.source == new.source { old.source } else { Source::None };
        let origin = old.origin.join(new.origin);
        if old.values == new.values {
            return Guess { source, origin, ..old };
        }
        let key = (old.values, new.values, widen);
        let values = self.joins.get(&key).copied().unwrap_or_else(|| {
            let mut set = self.pointees(old);
            set.absorb(&self.pointees(new), widen);
            let joined = self.among(set).values;
            self.joins.insert(key, joined);
            joined
        });
        Guess { values, source, origin }
    }

    fn origin(&self, guess: Guess) -> Origin {
        let is_offset =
            |value: u32| (value as i32).unsigned_abs() <= LARGEST_OFFSET && !self.is_address(value);
        match self.known(guess) {
            Some(value) if is_offset(value) => Origin::Number,
            Some(_) => Origin::Unknown,
            None => guess.origin,
        }
    }

    fn moved(&mut self, guess: Guess, change: impl Fn(Pointee) -> Pointee) -> Guess {
        let mut set = self.pointees(guess);
        // An offset from null is no longer null.
        set.open |= set.known.is_empty();
        set.known.iter_mut().for_each(|pointee| *pointee = change(*pointee));
        set.known.sort_unstable();
        set.known.dedup();
        self.among(set)
    }

    fn with_constant(&mut self, op: Binary, guess: Guess, constant: u32) -> Guess {
        self.moved(guess, |old| Pointee {
            address: Address(op.apply(old.address.0, constant)),
            ..old
        })
    }

    fn indexed(&mut self, guess: Guess) -> Guess {
        self.moved(guess, |old| Pointee { indexed: true, ..old })
    }

    fn add(&mut self, a: Guess, b: Guess) -> Guess {
        let is_offset = |guess: Guess| self.known(guess).filter(|&value| !self.is_address(value));
        let (sum, source) = match (is_offset(a).map(|by| (b, by)), is_offset(b).map(|by| (a, by))) {
            (Some((base, 0)), _) | (_, Some((base, 0))) => return base,
            (Some((base, by)), _) | (_, Some((base, by))) => {
                let source = match base.source {
                    Source::Loaded(from) | Source::Increased(from) if (by as i32) > 0 => {
                        Source::Increased(from)
                    }
                    _ => Source::None,
                };
                (self.with_constant(Binary::Add, base, by), source)
            }
            (None, None) => {
                // Where flash starts at zero a number may pass for an address: the higher is the base.
                let highest = |guess| self.pointees(guess).known.last().map(|last| last.address);
                let (base, other) = if highest(a) >= highest(b) { (a, b) } else { (b, a) };
                let source = match (a.source, b.source) {
                    (Source::Loaded(a), Source::Loaded(b)) => Source::Sum(a, b),
                    _ => Source::None,
                };
                match self.known(other) {
                    Some(by) => (self.with_constant(Binary::Add, base, by), source),
                    None => (self.indexed(base), source),
                }
            }
        };
        Guess { source, ..sum }
    }
}

impl Domain for Guesses<'_> {
    type Word = Guess;
    type Bit = Option<bool>;

    fn word(&mut self, value: u32) -> Guess {
        Guess::exact(value)
    }

    fn bit(&mut self, value: bool) -> Option<bool> {
        Some(value)
    }

    fn unary(&mut self, op: Unary, a: Guess) -> Guess {
        self.known(a).map_or(Guess::UNKNOWN, |a| Guess::exact(op.apply(a)))
    }

    fn binary(&mut self, op: Binary, a: Guess, b: Guess) -> Guess {
        let result = match (op, self.known(a), self.known(b)) {
            (_, Some(a), Some(b)) => return Guess::exact(op.apply(a, b)),
            (Binary::Add, ..) => self.add(a, b),
            (Binary::ShiftLeft | Binary::ShiftRight | Binary::RotateRight, _, Some(0)) => a,
            (Binary::Sub, _, Some(by)) if !self.is_address(by) => {
                self.add(a, Guess::exact(by.wrapping_neg()))
            }
            (Binary::Sub, _, None) if b.values == Values::Unknown => self.indexed(a),
            (Binary::And, _, Some(0xff | 0xffff)) => Guess { values: Values::Unknown, ..a },
            (Binary::And, _, Some(mask @ 0xffff_ff00..)) | (Binary::Or, _, Some(mask @ 0..=1)) => {
                self.with_constant(op, a, mask)
            }
            _ => Guess::UNKNOWN,
        };
        let source = match (self.sample(a), self.sample(b)) {
            (Some(a), Some(b)) => Source::Sample(op.apply(a, b)),
            _ => result.source,
        };
        Guess { origin: self.origin(a).after(op, self.origin(b), self.known(b)), source, ..result }
    }

    fn compare(&mut self, op: Compare, a: Guess, b: Guess) -> Option<bool> {
        Some(op.apply(self.known(a)?, self.known(b)?))
    }

    fn logic(&mut self, op: Logic, a: Option<bool>, b: Option<bool>) -> Option<bool> {
        Some(op.apply(a?, b?))
    }

    fn negate(&mut self, a: Option<bool>) -> Option<bool> {
        a.map(|a| !a)
    }

    fn select(&mut self, when: Option<bool>, then: Guess, otherwise: Guess) -> Guess {
        match when {
            Some(true) => then,
            Some(false) => otherwise,
            None => self.join(then, otherwise, false),
        }
    }

    fn select_bit(&mut self, when: Option<bool>, a: Option<bool>, b: Option<bool>) -> Option<bool> {
        if when? { a } else { b }
    }

    fn float(&mut self, _: Float, _: [Guess; 3], _: Rounding) -> Guess {
        Guess::UNKNOWN
    }

    fn known(&self, word: Guess) -> Option<u32> {
        match word.values {
            Values::Exact(value) => Some(value),
            _ => None,
        }
    }

    fn decided(&self, bit: Option<bool>) -> Option<bool> {
        bit
    }
}
