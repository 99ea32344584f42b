//! A state that stands for every arrival at a loop's head.
//!
//! It is found by trial: run a turn from the state so far, and loosen whatever came back different.
//! A counter stays exact, as its first value plus its stride times the number of turns. Anything
//! else that changes keeps only a range.

use super::Unfolder;
use super::ask::Context;
use super::forms::Forms;
use super::memory::{Cell, Key};
use super::state::{BITS, State, choose, values_of};
use crate::isa::{Register, Size};
use crate::value::{Assignment, Binary, Compare, Domain, Evaluator, Range, Term, Value};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A range is joined this often before it is widened, and widened this often before it is full.
const JOINS: u8 = 2;
const WIDENINGS: u8 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spot {
    /// An index into [`values_of`].
    Register(usize),
    Piece(Key, u32, Size),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It goes up by `stride` each turn, and wraps within `mask`.
    Counter {
        stride: u32,
        mask: u32,
    },
    Varying {
        range: Range,
        loosened: u8,
    },
    Lost,
}

#[derive(Clone, Default)]
pub struct Invariant {
    pub changes: BTreeMap<Spot, Change>,
    pub forms: Forms,
    smashed: Vec<(Key, Key)>,
}

/// One turn, run from a general state.
pub struct Trial {
    pub general: Box<State>,
    pub again: Box<State>,
    /// How many turns came before, if counters are wanted.
    pub turns: Option<Value>,
    /// What the turn's coming back depends on, and the first term of the trial.
    pub staying: Context,
}

impl Unfolder<'_> {
    pub(super) fn at_spot(&mut self, state: &mut State, spot: Spot) -> Option<Value> {
        match spot {
            Spot::Register(index) => Some(*values_of(&mut state.registers)[index]),
            Spot::Piece(key, offset, size) => {
                self.peek(state, key).read(&mut state.tracker(&mut self.terms), offset, size)
            }
        }
    }

    pub(super) fn set_spot(&mut self, state: &mut State, spot: Spot, value: Value) {
        match spot {
            Spot::Register(index) => *values_of(&mut state.registers)[index] = value,
            Spot::Piece(key, offset, size) => self.put(state, key, offset, size, value),
        }
    }

    fn counted(
        &mut self,
        state: &State,
        first: Value,
        stride: u32,
        mask: u32,
        turns: Value,
    ) -> Value {
        let mut d = state.tracker(&mut self.terms);
        let (op, step) = if (stride as i32) < 0 {
            (Binary::Sub, stride.wrapping_neg())
        } else {
            (Binary::Add, stride)
        };
        let moved = d.binary_with(Binary::Mul, turns, step);
        let value = d.binary(op, first, moved);
        d.binary_with(Binary::And, value, mask)
    }

    /// Makes `state`, the first arrival, stand for the arrival after `turns` turns. With
    /// `exact_at_first` it stays just what it was when that is zero. Returns the variable of each
    /// spot that keeps only a range.
    pub(super) fn generalise(
        &mut self,
        state: &mut State,
        invariant: &Invariant,
        turns: Option<Value>,
        exact_at_first: bool,
    ) -> Vec<(Spot, Term)> {
        let mut variables = Vec::new();
        let at_first = turns
            .filter(|_| exact_at_first)
            .map(|turns| self.terms.compare_with(Compare::Equal, turns.term, 0));
        let mut first_state = state.clone();
        Rc::make_mut(&mut state.smashed).extend(&invariant.smashed);
        for (&spot, &change) in &invariant.changes {
            let first = self.at_spot(&mut first_state, spot);
            let value = match (change, first, turns) {
                (Change::Counter { stride, mask }, Some(first), Some(turns)) => {
                    Some(self.counted(state, first, stride, mask, turns))
                }
                (Change::Varying { range, .. }, Some(first), _) => {
                    let later = self.fresh(range);
                    variables.extend(later.range.single().is_none().then_some((spot, later.term)));
                    let is_bit = matches!(spot, Spot::Register(index) if BITS.contains(&index));
                    let later = if is_bit { self.as_bit(later) } else { later };
                    Some(at_first.map_or(later, |at_first| {
                        choose(&mut self.terms, at_first, first, later, is_bit)
                    }))
                }
                _ => None,
            };
            match (spot, value) {
                (_, Some(value)) => self.set_spot(state, spot, value),
                (Spot::Piece(key, ..), None) => state.memory.set(key, Cell::Unknown),
                (Spot::Register(_), None) => {}
            }
        }
        self.impose_forms(state, &mut first_state, &invariant.forms, at_first);
        self.work += invariant.changes.len() as u64;
        variables
    }

    pub(super) fn as_bit(&mut self, value: Value) -> Value {
        let term = self.terms.test(value.term, 0);
        self.terms.value(term)
    }

    /// The spots that may differ between the start of a trial and its end.
    fn spots_moved(&mut self, trial: &mut Trial, invariant: &mut Invariant) -> Vec<Spot> {
        let pairs = values_of(&mut trial.general.registers)
            .into_iter()
            .zip(values_of(&mut trial.again.registers));
        let mut spots: Vec<Spot> = pairs
            .enumerate()
            .filter(|(_, (a, b))| a.term != b.term)
            .map(|(index, _)| Spot::Register(index))
            .collect();
        for key in trial.general.memory.differences(&trial.again.memory) {
            let (before, after) = (self.peek(&trial.general, key), self.peek(&trial.again, key));
            if before == Cell::Unknown {
                continue;
            }
            let is_lost = after == Cell::Unknown || self.is_dead(&trial.again, key);
            let layout = if is_lost {
                vec![(0, Size::Word)]
            } else {
                Cell::common_layout(before.layout(), after.layout())
            };
            let of_word = Spot::Piece(key, 0, Size::Byte)..=Spot::Piece(key, 3, Size::Word);
            let is_stale = |spot: &Spot| {
                is_lost
                    || !matches!(*spot, Spot::Piece(_, offset, size) if layout.contains(&(offset, size)))
            };
            // A piece that is now split is loosened in its parts, each as far as it was.
            let stale: Vec<Spot> =
                invariant.changes.range(of_word).map(|(spot, _)| *spot).filter(is_stale).collect();
            for spot in stale {
                invariant.changes.remove(&spot);
                let Spot::Piece(_, start, length) = spot else { continue };
                for &(offset, size) in layout.iter().filter(|(offset, _)| {
                    !is_lost && (start..start + length.bytes()).contains(offset)
                }) {
                    let range = Range::between(0, size.mask());
                    invariant.changes.insert(
                        Spot::Piece(key, offset, size),
                        Change::Varying { range, loosened: JOINS },
                    );
                }
            }
            if is_lost {
                invariant.changes.insert(Spot::Piece(key, 0, Size::Word), Change::Lost);
            } else {
                spots.extend(
                    layout.into_iter().map(|(offset, size)| Spot::Piece(key, offset, size)),
                );
            }
        }
        spots.extend(invariant.changes.keys());
        spots.sort_unstable();
        spots.dedup();
        spots
    }

    /// Loosens `invariant` until it covers how the trial came back. Returns whether it had to, or
    /// `None` if no invariant will do.
    pub(super) fn absorb(
        &mut self,
        invariant: &mut Invariant,
        first: &mut State,
        trial: &mut Trial,
    ) -> Option<bool> {
        let before = invariant.clone();
        for &stretch in trial.again.smashed.iter() {
            if !trial.general.smashed.contains(&stretch) {
                invariant.smashed.push(stretch);
            }
        }
        let (mut doubts, mut kept, mut settled) = (0, 0, BTreeMap::new());
        for spot in self.spots_moved(trial, invariant) {
            let known = invariant.changes.get(&spot).copied();
            let values = [&mut *first, &mut trial.general, &mut trial.again]
                .map(|state| self.at_spot(state, spot));
            let ([Some(start), Some(now), Some(next)], false) =
                (values, known == Some(Change::Lost))
            else {
                invariant.changes.insert(spot, Change::Lost);
                continue;
            };
            let next = match known {
                None | Some(Change::Counter { .. }) if trial.turns.is_some() => {
                    Value { term: self.on_staying(next.term, &trial.staying, &mut settled), ..next }
                }
                _ => next,
            };
            let varying = Change::Varying { range: start.range.join(next.range), loosened: 0 };
            let change = match known {
                None if now.term == next.term
                    || next
                        .range
                        .single()
                        .is_some_and(|value| now.range.single() == Some(value)) =>
                {
                    continue;
                }
                None if trial.turns.is_some()
                    && matches!(spot, Spot::Piece(..))
                    && self.is_kept(now.term, next.term, &trial.staying, &mut kept) =>
                {
                    continue;
                }
                None if spot == Spot::Register(Register::SP.index()) => return None,
                None => {
                    trial.turns.and_then(|_| self.guess_counter(spot, now, next)).unwrap_or(varying)
                }
                Some(Change::Counter { stride, mask })
                    if !self.counts(now, next, stride, mask, &trial.staying, &mut doubts) =>
                {
                    let narrower = [0xffff, 0xff].into_iter().find(|&narrow| {
                        narrow < mask
                            && next.range.unsigned().1 <= narrow
                            && start.range.unsigned().1 <= narrow
                    });
                    narrower.map_or(varying, |mask| Change::Counter { stride, mask })
                }
                Some(Change::Varying { range, loosened }) if !next.range.within(range) => {
                    Change::Varying {
                        range: loosen(range, next.range, loosened),
                        loosened: loosened + 1,
                    }
                }
                Some(holding) => holding,
            };
            invariant.changes.insert(spot, change);
        }
        Some(before.changes != invariant.changes || before.smashed != invariant.smashed)
    }

    /// A term's value when `variable` is `value` and every other has its least.
    pub(super) fn sample(&self, term: Term, variable: Term, value: u32) -> u32 {
        let mut assignment = Assignment::default();
        assignment.set(variable, value);
        Evaluator::new(&self.terms, &assignment).value(term)
    }
}

/// A range that holds both, and that cannot be loosened for ever.
fn loosen(old: Range, new: Range, loosened: u8) -> Range {
    let joined = old.join(new);
    if loosened < JOINS {
        return joined;
    } else if loosened >= JOINS + WIDENINGS {
        return Range::FULL;
    }
    let widen =
        |(old_low, old_high): (i64, i64), (low, high): (i64, i64), floor: i64, ceiling: i64| {
            let steps = [0, 0xff, 0xffff, i32::MAX.into(), u32::MAX.into()];
            let high = if high > old_high {
                steps.into_iter().find(|&step| step >= high).unwrap_or(ceiling)
            } else {
                high
            };
            let low = if low < old_low {
                steps.into_iter().map(|step| -step).find(|&step| step <= low).unwrap_or(floor)
            } else {
                low
            };
            Range::between(low.max(floor) as u32, high.min(ceiling) as u32)
        };
    let unsigned = |range: Range| (range.unsigned().0.into(), range.unsigned().1.into());
    let signed = |range: Range| (range.signed().0.into(), range.signed().1.into());
    let as_unsigned = widen(unsigned(old), unsigned(joined), 0, u32::MAX.into());
    let as_signed = widen(signed(old), signed(joined), i32::MIN.into(), i32::MAX.into());
    let widened = if as_signed.count() < as_unsigned.count() { as_signed } else { as_unsigned };
    let (known, value) = joined.known_bits();
    widened.meet(Range::with_bits(known & 3, value & 3)).unwrap_or(Range::FULL)
}
