//! What the world chooses: the state that a question starts in, and each iteration's inputs.

use super::builder::Builder;
use super::memory::{Cell, Key};
use super::state::{State, choose};
use crate::bound::dag::Note;
use crate::isa::Size;
use crate::machine::Kind;
use crate::problem::{Allowed, Cell as Slot, Input, InputId, Part, Role};
use crate::value::{Binary, Compare, Domain, Range, Tracker, Value};

/// A value of the search's own, kept with the state so that it forks and merges with it.
#[derive(Clone, Copy)]
pub enum Own {
    /// The automaton's state.
    State,
    Input(InputId),
    /// The last word written to a register, by its first place among the outputs.
    Written(usize),
    PreviousInput(usize),
    PreviousOutput(usize),
    Variable(usize),
    /// A word of a device on a bus, or of what a stub hands over.
    Outside(usize),
    /// How often handlers have preempted.
    Preemptions,
    /// Where the last iteration returned to, by its index among such places.
    ReturnSite,
    /// One if the iteration has started what the target's latency of this index waits for.
    Started(usize),
    /// The store that has begun to erase the flash, until a wait has seen that through. Else zero.
    Erasing,
}

impl Own {
    pub fn is_started(key: Key) -> bool {
        key >= Self::Started(0).key(0)
    }

    fn key(self, half: u32) -> Key {
        let (kind, index) = match self {
            Self::State => (0, 0),
            Self::Input(id) => (1, id.index()),
            Self::Written(index) => (2, index),
            Self::PreviousInput(index) => (3, index),
            Self::PreviousOutput(index) => (4, index),
            Self::Variable(index) => (5, index),
            Self::Outside(index) => (0, 3 + index),
            Self::Started(index) => (6, index),
            Self::Erasing => (7, 0),
            Self::Preemptions => (0, 1),
            Self::ReturnSite => (0, 2),
        };
        Key::own(kind << 27 | (index as u32) << 1 | half)
    }
}

impl Builder<'_> {
    pub fn hold(&mut self, state: &mut State, own: Own, value: [Value; 2]) {
        for (half, value) in (0..).zip(value) {
            state.memory.set(own.key(half), Cell::Whole(value));
        }
    }

    pub fn held(&mut self, state: &mut State, own: Own) -> [Value; 2] {
        [0, 1].map(|half| self.get(state, own.key(half), 0, Size::Word))
    }

    pub fn hold_word(&mut self, state: &mut State, own: Own, value: Value) {
        state.memory.set(own.key(0), Cell::Whole(value));
    }

    pub fn outside(&mut self, state: &mut State, word: usize) -> Value {
        self.get(state, Own::Outside(word).key(0), 0, Size::Word)
    }

    pub fn started(&mut self, state: &mut State, latency: usize) -> Value {
        self.get(state, Own::Started(latency).key(0), 0, Size::Word)
    }

    pub fn erasing(&mut self, state: &mut State) -> Value {
        self.get(state, Own::Erasing.key(0), 0, Size::Word)
    }

    pub fn forget_start(&mut self, state: &mut State, latency: usize) {
        if self.started(state, latency).range.single() != Some(0) {
            let zero = self.constant(0);
            self.hold_word(state, Own::Started(latency), zero);
        }
    }

    pub fn pair(&mut self, value: u64) -> [Value; 2] {
        [value as u32, (value >> 32) as u32].map(|half| self.constant(half))
    }

    /// A fresh value that is allowed whatever its variables are.
    pub fn within(&mut self, allowed: &Allowed, otherwise: u64) -> [Value; 2] {
        let [low, high] = self.among(allowed, otherwise);
        if !allowed.may_be_number {
            return [low, high];
        }
        let (coin, number) = (self.fresh(Range::BIT), self.fresh(Range::FULL));
        let is_number = self.as_bit(coin);
        self.numbers.insert(is_number.term);
        [choose(&mut self.terms, is_number.term, number, low, false), high]
    }

    fn among(&mut self, allowed: &Allowed, otherwise: u64) -> [Value; 2] {
        if allowed.count() == 1 {
            return self.pair(allowed.nth(0));
        }
        let (hull, high) = (allowed.hull(), (allowed.nth(u64::MAX) >> 32) as u32);
        let is_interval =
            high == 0 && allowed.count() == u64::from(hull.end().wrapping_sub(*hull.start())) + 1;
        let (otherwise, facts) = (self.pair(otherwise), Default::default());
        // A choice among constants can be followed as a pointer or a jump's target.
        if high == 0 && !is_interval && allowed.count() <= self.plan.heuristics.most_listed {
            let index = self.fresh(Range::between(0, allowed.count() as u32 - 1));
            let mut d = Tracker { terms: &mut self.terms, facts: &facts };
            let first = d.word(allowed.nth(0) as u32);
            let low = (1..allowed.count()).fold(first, |others, at| {
                let (is_it, value) = (
                    d.compare_with(Compare::Equal, index, at as u32),
                    d.word(allowed.nth(at) as u32),
                );
                d.select(is_it, value, others)
            });
            return [low, otherwise[1]];
        }
        // Floats of both signs are two stretches, far apart.
        if let &[positive @ (_, ..0x8000_0000), negative @ (0x8000_0000, _)] = allowed.spans()
            && high == 0
            && !is_interval
        {
            let is_negative = self.fresh(Range::BIT);
            let [positive, negative] = [positive, negative]
                .map(|(low, high)| self.fresh(Range::between(low as u32, high as u32)));
            let mut d = Tracker { terms: &mut self.terms, facts: &facts };
            return [d.select(is_negative, negative, positive), otherwise[1]];
        }
        let free = [
            self.fresh(
                Range::between(*hull.start(), *hull.end()).narrowed(allowed.bits_in_common()),
            ),
            self.fresh(Range::between(0, high)),
        ];
        if allowed.is_any() || is_interval {
            return free;
        }
        let mut d = Tracker { terms: &mut self.terms, facts: &facts };
        let holds = allowed.holds(&mut d, free);
        [0, 1].map(|half| d.select(holds, free[half], otherwise[half]))
    }

    /// A word as it is before the first iteration.
    pub fn initial(&mut self, key: Key) -> Cell {
        if let Some(cell) = self.initial.get(&key) {
            return cell.clone();
        }
        let problem = self.problem;
        let word = key.address().map_or(0, |address| match self.chip.map.kind_at(address) {
            Kind::Flash | Kind::Ram => problem.start.word(address),
            _ => problem.start.stored(address),
        });
        let local = key.address().filter(|&address| self.is_own_frame(address));
        match local {
            Some(word) if !self.plan.pins_stack => problem.look_at_local(word),
            _ => key.address().into_iter().for_each(|address| self.look_at(address)),
        }
        let (mut cell, was_concrete) = (Cell::Whole(self.constant(word)), self.meter.is_concrete);
        for id in key.address().into_iter().flat_map(|address| problem.inputs_in(address)) {
            let input = problem.input(id);
            if input.each_iteration || !input.is_stored_first() {
                continue;
            }
            let value = self.first_value(id);
            for part in input.place.parts().filter(|part| key_of(part.cell) == Some(key)) {
                cell = lay(
                    &mut Tracker { terms: &mut self.terms, facts: &Default::default() },
                    &cell,
                    input,
                    part,
                    value,
                );
            }
        }
        // A local is seldom read before it is written.
        self.meter.is_concrete |= was_concrete && local.is_some();
        self.initial.insert(key, cell.clone());
        cell
    }

    /// The value of an input that is chosen only before the first iteration.
    pub fn first_value(&mut self, id: InputId) -> [Value; 2] {
        if let Some(terms) = self.findings.state.get(&id) {
            return terms.map(|term| self.terms.value(term));
        }
        let input = self.problem.input(id);
        let value =
            self.within(self.plan.assumed.get(&id).unwrap_or(&input.allowed), input.default);
        self.findings.state.insert(id, value.map(|half| half.term));
        value
    }

    pub fn store_input(&mut self, state: &mut State, input: &Input, value: [Value; 2]) {
        for part in input.place.parts() {
            let mut d = Tracker { terms: &mut self.terms, facts: &state.facts };
            let value = value.map(|half| d.facts.refine(d.terms, half));
            let register = match part.cell {
                Slot::Core(register) => &mut state.registers.general[register.index()],
                Slot::Single(index) => &mut state.registers.single[usize::from(index)],
                Slot::Mode(mode) => state.registers.mode_mut(mode),
                Slot::Memory(_) | Slot::Device(_) | Slot::Outside(_) => {
                    let Some(key) = key_of(part.cell) else { continue };
                    let cell = match part.bits == 32 && input.role != Role::Tick {
                        true => Cell::Whole(Value::FALSE),
                        false => self.cell(state, key),
                    };
                    let cell = lay(&mut state.tracker(&mut self.terms), &cell, input, part, value);
                    state.memory.set(key, cell);
                    continue;
                }
            };
            *register = input.lay(&mut d, part, *register, value);
        }
    }

    /// Chooses the inputs of one iteration, and returns those that are to be stored.
    pub fn choose_inputs(&mut self, state: &mut State) -> Vec<(InputId, [Value; 2])> {
        let problem = self.problem;
        // Not all that runs between two iterations is followed.
        (0..problem.target.latencies.len()).for_each(|latency| self.forget_start(state, latency));
        let mut to_store = Vec::new();
        for id in problem
            .ids()
            .filter(|&id| problem.input(id).each_iteration && !problem.input(id).each_read)
        {
            let input = problem.input(id);
            let value = self.within(&input.allowed, input.default);
            self.note(state, Note::Choose(id, value.map(|half| half.term)));
            if input.role == Role::Declared || !input.is_stored_first() {
                self.hold(state, Own::Input(id), value);
            }
            let is_any_word =
                self.plan.follows_unknown && problem.unknown_pointer(input.place.cell).is_some();
            if input.is_stored_first() && !is_any_word {
                to_store.push((id, value));
            }
        }
        to_store
    }
}

fn key_of(cell: Slot) -> Option<Key> {
    match cell {
        Slot::Memory(word) | Slot::Device(word) => Some(Key::of(word)),
        Slot::Outside(word) => Some(Own::Outside(word as usize).key(0)),
        Slot::Core(_) | Slot::Single(_) | Slot::Mode(_) => None,
    }
}

/// `cell` with one part of an input in it, as a piece of its own where it is a byte or a halfword.
fn lay(d: &mut Tracker, cell: &Cell, input: &Input, part: Part, value: [Value; 2]) -> Cell {
    let fills = |size: &Size| {
        u32::from(part.bits) == 8 * size.bytes() && part.low_bit.is_multiple_of(part.bits)
    };
    if let Some(size) = [Size::Byte, Size::Half].into_iter().find(fills)
        && part.bits == input.place.bits
        && !input.widened
    {
        let (offset, mut piece) = (u32::from(part.low_bit / 8), value[0]);
        if let (Role::Tick, Some(old)) = (input.role, cell.read(d, offset, size)) {
            piece = d.binary(Binary::Add, old, piece);
        }
        return cell.with(d, offset, size, piece);
    }
    cell.read(d, 0, Size::Word)
        .map_or(Cell::Unknown, |old| Cell::Whole(input.lay(d, part, old, value)))
}
