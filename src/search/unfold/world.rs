//! What the world chooses: the state that a question starts in, each iteration's inputs, and the
//! automaton's moves.

use super::Unfolder;
use super::memory::{Cell, Key};
use super::state::State;
use crate::environment::{StateId, Tracked, Valuation};
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Kind;
use crate::scenario::{self, Allowed, Input, InputId, Part, Role};
use crate::search::dag::Note;
use crate::value::{Binary, Compare, Domain, Logic, Range, Tracker, Value};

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
    /// How often handlers have preempted.
    Preemptions,
}

impl Own {
    fn key(self, half: u32) -> Key {
        let (kind, index) = match self {
            Self::State => (0, 0),
            Self::Input(id) => (1, id.index()),
            Self::Written(index) => (2, index),
            Self::PreviousInput(index) => (3, index),
            Self::PreviousOutput(index) => (4, index),
            Self::Variable(index) => (5, index),
            Self::Preemptions => (0, 1),
        };
        Key::own(kind << 27 | (index as u32) << 1 | half)
    }
}

/// The values that the automaton's expressions see.
pub struct Values([Vec<[Value; 2]>; 5]);

impl Values {
    pub fn valuation(&self) -> Valuation<'_, Value> {
        let [inputs, outputs, previous_inputs, previous_outputs, variables] =
            self.0.each_ref().map(Vec::as_slice);
        Valuation { inputs, outputs, previous_inputs, previous_outputs, variables }
    }
}

impl Unfolder<'_> {
    pub(super) fn hold(&mut self, state: &mut State, own: Own, value: [Value; 2]) {
        for (half, value) in (0..).zip(value) {
            state.memory.set(own.key(half), Cell::Whole(value));
        }
    }

    pub(super) fn held(&mut self, state: &mut State, own: Own) -> [Value; 2] {
        [0, 1].map(|half| self.get(state, own.key(half), 0, Size::Word))
    }

    fn pair(&mut self, value: u64) -> [Value; 2] {
        [value as u32, (value >> 32) as u32].map(|half| self.constant(half))
    }

    /// A fresh value that is allowed whatever its variables are.
    pub(super) fn within(&mut self, allowed: &Allowed, otherwise: u64) -> [Value; 2] {
        if allowed.count() == 1 {
            return self.pair(allowed.nth(0));
        }
        let hull = allowed.hull();
        let range = Range::between(*hull.start(), *hull.end());
        let high = (allowed.nth(u64::MAX) >> 32) as u32;
        let free = [self.fresh(range), self.fresh(Range::between(0, high))];
        if allowed.is_any()
            || (high == 0
                && allowed.count() == u64::from(hull.end().wrapping_sub(*hull.start())) + 1)
        {
            return free;
        }
        let (otherwise, facts) = (self.pair(otherwise), Default::default());
        let mut d = Tracker { terms: &mut self.terms, facts: &facts };
        // A choice among constants can be followed as a pointer or a jump's target.
        if high == 0 && allowed.count() <= MOST_LISTED {
            let listed = (0..allowed.count()).map(|index| allowed.nth(index) as u32);
            let low = listed.fold(otherwise[0], |others, value| {
                let (is_it, value) =
                    (d.compare_with(Compare::Equal, free[0], value), d.word(value));
                d.select(is_it, value, others)
            });
            return [low, otherwise[1]];
        }
        let holds = allowed.holds(&mut d, free);
        [0, 1].map(|half| d.select(holds, free[half], otherwise[half]))
    }

    /// A word as it is before the first iteration.
    pub(super) fn initial(&mut self, key: Key) -> Cell {
        if let Some(cell) = self.initial.get(&key) {
            return cell.clone();
        }
        let scenario = self.scenario;
        let word = key.address().map_or(0, |address| match self.chip.map.kind_at(address) {
            Kind::Flash | Kind::Ram => scenario.start.word(address),
            _ => scenario.start.stored(address),
        });
        let mut cell = Cell::Whole(self.constant(word));
        for &id in key.address().map_or(&[][..], |address| scenario.inputs_in(address)) {
            let input = scenario.input(id);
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
        self.initial.insert(key, cell.clone());
        cell
    }

    /// The value of an input that is chosen only before the first iteration.
    pub(super) fn first_value(&mut self, id: InputId) -> [Value; 2] {
        if let Some(terms) = self.findings.state.get(&id) {
            return terms.map(|term| self.terms.value(term));
        }
        let input = self.scenario.input(id);
        let value = self.within(&input.allowed, input.default);
        self.findings.state.insert(id, value.map(|half| half.term));
        value
    }

    pub(super) fn store_input(&mut self, state: &mut State, input: &Input, value: [Value; 2]) {
        for part in input.place.parts() {
            let mut d = Tracker { terms: &mut self.terms, facts: &state.facts };
            let value = value.map(|half| d.facts.refine(d.terms, half));
            let register = match part.cell {
                scenario::Cell::Core(register) => &mut state.registers.general[register.index()],
                scenario::Cell::Single(index) => &mut state.registers.single[usize::from(index)],
                scenario::Cell::Memory(word) | scenario::Cell::Device(word) => {
                    let cell = match part.bits == 32 && input.role != Role::Tick {
                        true => Cell::Whole(Value::FALSE),
                        false => self.cell(state, Key::of(word)),
                    };
                    let cell = lay(&mut state.tracker(&mut self.terms), &cell, input, part, value);
                    state.memory.set(Key::of(word), cell);
                    continue;
                }
            };
            *register = input.lay(&mut d, part, *register, value);
        }
    }

    /// Chooses the inputs of one iteration, and returns those that are to be stored.
    pub(super) fn choose_inputs(&mut self, state: &mut State) -> Vec<(InputId, [Value; 2])> {
        let scenario = self.scenario;
        let mut to_store = Vec::new();
        for id in scenario
            .ids()
            .filter(|&id| scenario.input(id).each_iteration && !scenario.input(id).each_read)
        {
            let input = scenario.input(id);
            let value = self.within(&input.allowed, input.default);
            self.note(state, Note::Choose(id, value.map(|half| half.term)));
            if input.role == Role::Declared || !input.is_stored_first() {
                self.hold(state, Own::Input(id), value);
            }
            if input.is_stored_first() {
                to_store.push((id, value));
            }
        }
        to_store
    }

    fn latched(&self) -> impl Iterator<Item = Address> + use<'_> {
        let parts = self
            .scenario
            .outputs
            .iter()
            .filter(|output| output.is_latched)
            .flat_map(|output| output.place.parts());
        parts.filter_map(|part| {
            if let scenario::Cell::Device(word) = part.cell { Some(word) } else { None }
        })
    }

    pub(super) fn watch_output(
        &mut self,
        state: &mut State,
        word: Address,
        value: Value,
        mask: u32,
    ) {
        let Some(index) = self.latched().position(|latched| latched == word) else { return };
        let [old, zero] = self.held(state, Own::Written(index));
        let new = state.tracker(&mut self.terms).blend(old, value, mask);
        self.hold(state, Own::Written(index), [new, zero]);
    }

    fn output(&mut self, state: &mut State, output: &scenario::Output) -> [Value; 2] {
        let words: Vec<(scenario::Cell, Value)> = output
            .place
            .parts()
            .map(|part| {
                let latched =
                    self.latched().position(|word| part.cell == scenario::Cell::Device(word));
                let word = match (part.cell, latched.filter(|_| output.is_latched)) {
                    (_, Some(index)) => self.held(state, Own::Written(index))[0],
                    (scenario::Cell::Core(register), _) => {
                        state.registers.general[register.index()]
                    }
                    (scenario::Cell::Single(index), _) => {
                        state.registers.single[usize::from(index)]
                    }
                    (scenario::Cell::Memory(word) | scenario::Cell::Device(word), _) => {
                        self.get(state, Key::of(word), 0, Size::Word)
                    }
                };
                (part.cell, word)
            })
            .collect();
        let word_in = |cell| {
            words.iter().find(|(known, _)| *known == cell).map_or(Value::FALSE, |(_, word)| *word)
        };
        output.place.gather(&mut state.tracker(&mut self.terms), |_, cell| word_in(cell))
    }

    /// Puts the automaton where the first iteration may find it.
    pub(super) fn start_automaton(&mut self, state: &mut State) {
        let (scenario, anywhere) = (self.scenario, self.plan.from_any_state);
        let automaton = &scenario.automaton;
        let all = 0..scenario.environment.states.len() as u64;
        let states = if anywhere {
            Allowed::values(32, all)
        } else {
            Allowed::values(32, automaton.initial.iter().map(|state| state.0.into()))
        };
        let value = states.map_or([Value::FALSE; 2], |states| self.within(&states, states.nth(0)));
        self.hold(state, Own::State, value);
        for (index, word) in self.latched().enumerate().collect::<Vec<_>>() {
            let value = self.pair(scenario.start.stored(word).into());
            self.hold(state, Own::Written(index), value);
        }
        let mut begin = |kind: usize, index, tracked: &Tracked, allowed: Allowed| {
            let value = match tracked.start {
                Some(start) if !anywhere => self.pair(start),
                Some(start) if !allowed.contains(start) => {
                    let (first, later, is_first) = (
                        self.pair(start),
                        self.within(&allowed, allowed.nth(0)),
                        self.fresh(Range::BIT),
                    );
                    let is_first = self.terms.test(is_first.term, 0);
                    [0, 1].map(|half| {
                        super::state::choose(
                            &mut self.terms,
                            is_first,
                            first[half],
                            later[half],
                            false,
                        )
                    })
                }
                _ => self.within(&allowed, allowed.nth(0)),
            };
            self.findings.before[kind].insert(index, value.map(|half| half.term));
            self.hold(
                state,
                [Own::PreviousInput, Own::PreviousOutput, Own::Variable][kind](index),
                value,
            );
        };
        for (index, tracked) in
            automaton.inputs.iter().enumerate().filter(|(_, input)| input.is_previous_used)
        {
            begin(0, index, tracked, scenario.input(scenario.declared[index]).allowed.clone());
        }
        for (index, tracked) in
            automaton.outputs.iter().enumerate().filter(|(_, output)| output.is_previous_used)
        {
            begin(1, index, tracked, Allowed::any(scenario.outputs[index].place.bits));
        }
        for (index, tracked) in automaton.variables.iter().enumerate() {
            let (environment, of) = (&scenario.environment, &tracked.slot.value_type);
            let limits = environment
                .limits(&environment.variables[tracked.slot.spec], of)
                .unwrap_or_default();
            begin(2, index, tracked, Allowed::within(of, &limits));
        }
    }

    pub(super) fn values(&mut self, state: &mut State, with_outputs: bool) -> Values {
        let (scenario, unused) = (self.scenario, [Value::FALSE; 2]);
        let automaton = &scenario.automaton;
        let is_seen = |tracked: &Tracked| tracked.is_used || tracked.is_previous_used;
        let outputs = automaton.outputs.iter().zip(&scenario.outputs);
        let outputs =
            outputs
                .map(|(tracked, output)| {
                    if with_outputs && is_seen(tracked) {
                        self.output(state, output)
                    } else {
                        unused
                    }
                })
                .collect();
        let mut all = |count: usize, own: &dyn Fn(usize) -> Own| {
            (0..count).map(|index| self.held(state, own(index))).collect()
        };
        Values([
            all(automaton.inputs.len(), &|index| Own::Input(scenario.declared[index])),
            outputs,
            all(automaton.inputs.len(), &Own::PreviousInput),
            all(automaton.outputs.len(), &Own::PreviousOutput),
            all(automaton.variables.len(), &Own::Variable),
        ])
    }

    /// The states that the automaton may be in.
    pub(super) fn automaton_states(&mut self, state: &mut State) -> (Value, Vec<StateId>) {
        let current = self.held(state, Own::State)[0];
        let all = 0..self.scenario.environment.states.len().max(1) as u32;
        (current, all.filter(|&id| current.range.contains(id)).map(StateId).collect())
    }

    /// Takes any edge that is enabled after an iteration. Returns whether there can be one.
    pub(super) fn move_automaton(&mut self, state: &mut State) -> bool {
        let automaton = &self.scenario.automaton;
        let ((current, sources), values) = (self.automaton_states(state), self.values(state, true));
        let widest = sources.iter().map(|&from| automaton.edges(from).count()).max().unwrap_or(0);
        let choice = self.fresh(Range::between(0, widest.saturating_sub(1) as u32));
        let mut d = state.tracker(&mut self.terms);
        let mut possible = Value::FALSE;
        let mut next: Option<(Value, Vec<[Value; 2]>)> = None;
        for (edge, to) in sources.iter().flat_map(|&from| automaton.edges(from)) {
            let (is_here, is_chosen) = (
                d.compare_with(Compare::Equal, current, edge.from.0),
                d.compare_with(Compare::Equal, choice, edge.index as u32),
            );
            let (taken, enabled) = (
                d.logic(Logic::And, is_here, is_chosen),
                automaton.enabled(&mut d, edge, &values.valuation()),
            );
            let this_way = d.logic(Logic::And, taken, enabled);
            possible = d.logic(Logic::Or, possible, this_way);
            let (mut to, mut variables) =
                (d.word(to.0), automaton.update(&mut d, edge, &values.valuation()));
            if let Some((other_to, others)) = next {
                to = d.select(taken, to, other_to);
                for (ours, theirs) in
                    variables.iter_mut().flatten().zip(others.into_iter().flatten())
                {
                    *ours = d.select(taken, *ours, theirs);
                }
            }
            next = Some((to, variables));
        }
        let Some((to, variables)) = next else { return false };
        self.hold(state, Own::State, [to, Value::FALSE]);
        for (index, value) in variables.into_iter().enumerate() {
            self.hold(state, Own::Variable(index), value);
        }
        let [inputs, outputs, ..] = values.0;
        for (index, _) in
            automaton.inputs.iter().enumerate().filter(|(_, input)| input.is_previous_used)
        {
            self.hold(state, Own::PreviousInput(index), inputs[index]);
        }
        for (index, _) in
            automaton.outputs.iter().enumerate().filter(|(_, output)| output.is_previous_used)
        {
            self.hold(state, Own::PreviousOutput(index), outputs[index]);
        }
        self.assume(state, possible)
    }
}

/// No more allowed values than this are written out one by one.
const MOST_LISTED: u64 = 32;

fn key_of(cell: scenario::Cell) -> Option<Key> {
    match cell {
        scenario::Cell::Memory(word) | scenario::Cell::Device(word) => Some(Key::of(word)),
        scenario::Cell::Core(_) | scenario::Cell::Single(_) => None,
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
