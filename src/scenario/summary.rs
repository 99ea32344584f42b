//! What was freed, pinned and assumed, and freeing more of it.

use super::assumption::List;
use super::bytes::{ByteSet, pieces};
use super::names::Named;
use super::state::Pin;
use super::{Allowed, Assumption, Cell, Input, Place, Role, Scenario, Shape, StateMode};
use crate::image::{Address, Scalar};
use crate::machine::{Kind, Machine};

impl Scenario {
    /// Frees the pinned state at these (address, size in bytes), which the program was found to store
    /// to. The entry's own frames must not be among them. Existing ids stay valid. Returns whether
    /// anything was freed.
    pub fn free_more(&mut self, stored: impl IntoIterator<Item = (Address, u32)>) -> bool {
        if self.state == StateMode::Boot {
            return false;
        }
        let (before, mut found) = (self.inputs.len(), ByteSet::default());
        stored
            .into_iter()
            .for_each(|(start, size)| found.insert(self.program().resolve(start), size));
        let is_found =
            |place: Place| place.bytes().is_some_and(|(start, size)| found.meets(start, size));
        let mut freed = Vec::new();
        self.kept.pinned.retain_mut(|(named, pin)| {
            match (*pin, is_found(named.place)) {
                (Pin::Initialised, true) => freed.push(named.clone()),
                (Pin::Pointer, true) => *pin = Pin::UnknownPointer,
                _ => {}
            }
            *pin != Pin::Initialised || !is_found(named.place)
        });
        for word in found.words() {
            let program = self.program();
            let is_callers = program.is_on_stack(word) && !matches!(self.shape, Shape::Until(_));
            let left = found.mask(word) & !self.taken.mask(word);
            if left == 0 || program.kind(word) != Kind::Ram || is_callers {
                continue;
            }
            let is_pointer = self.survey.pointers.followed.contains(&word)
                || program.word(word).is_some_and(|value| program.looks_like_pointer(value));
            let parts: Vec<_> = pieces(word, left)
                .map(|(start, size)| self.names().of_bytes(start, size))
                .collect();
            for named in parts {
                if is_pointer {
                    self.kept.pinned.push((named, Pin::UnknownPointer))
                } else {
                    freed.push(named)
                }
            }
        }
        self.taken.extend(&found);
        self.survey.entry.loaded.extend(&found);
        for named in freed {
            let present = self.program().value(named.place);
            let allowed = Allowed::of_type(&named.value_type()).with(present);
            self.add_undeclared(Input::new(named, allowed, present, Role::FreedState));
        }
        self.summarise_state();
        self.inputs.len() > before
    }

    /// Frees the unused stack from `lowest` up, so that a local that is not initialised may hold
    /// anything. Returns whether anything was freed, or `None` if that is too much.
    pub fn free_stack(&mut self, lowest: Address) -> Option<bool> {
        const MOST_BYTES: u32 = 1 << 18;
        let (before, top) = (self.inputs.len(), self.program().stack_pointer());
        if top.0.saturating_sub(lowest.0) > MOST_BYTES {
            return None;
        }
        for word in (lowest.word().0..top.0).step_by(4).map(Address) {
            if self.program().kind(word) == Kind::Ram && !self.taken.meets(word, 4) {
                self.taken.insert(word, 4);
                let named = self.names().of_bytes(word, 4);
                let (present, any) =
                    (self.program().value(named.place), Allowed::of_type(&named.value_type()));
                self.add_undeclared(Input::new(named, any, present, Role::FreedState));
            }
        }
        Some(self.inputs.len() > before)
    }

    /// The first address and the end of the array that starts here, where no symbol tells.
    pub fn unnamed_array(&self, start: Address) -> Option<(u32, u32)> {
        Some((start.0, self.survey.pointers.end_of_unnamed(start)?.0))
    }

    pub(super) fn list_assumptions(&mut self, machine: &mut Machine) {
        let is_untyped =
            |input: &&Input| input.role == Role::Argument && input.place.address().is_none();
        let untyped: List =
            self.inputs.iter().filter(is_untyped).map(|input| input.name.clone()).collect();
        if self.parameters.is_empty() && !untyped.0.is_empty() {
            self.assumptions.push(Assumption::UntypedArguments(untyped));
        }
        let others = machine.enabled_exceptions().into_iter().filter(|handler| {
            handler.address != self.entry && !self.preempting.contains(&handler.exception.0)
        });
        let left_out: List =
            others.map(|handler| self.interrupt_name(handler.exception.0)).collect();
        if !left_out.0.is_empty() {
            self.assumptions.push(Assumption::HandlersLeftOut(left_out));
        }
        for bound in &self.environment.loops {
            self.assumptions
                .push(Assumption::LoopBound { name: bound.name.clone(), turns: bound.value });
        }
        for wait in &self.environment.waits {
            self.assumptions.push(Assumption::Latency {
                name: wait.name.clone(),
                time: wait.value.to_string(),
            });
        }
        self.summarise_state();
    }

    /// Takes in all the words whose first values the entry can load, which the survey only guessed.
    pub fn note_loaded(&mut self, words: &[Address]) {
        let mut loaded = ByteSet::default();
        words.iter().for_each(|&word| loaded.insert(word, 4));
        self.kept.loaded = Some(loaded);
        self.summarise_state();
    }

    /// The pointers that the entry loads and the program changes, and that are pinned all the same.
    /// One that is null hides all that it would lead to.
    pub fn unknown_pointers(&self) -> List {
        let loaded = self.kept.loaded.as_ref().unwrap_or(&self.survey.entry.loaded);
        let is_loaded = |named: &&Named| {
            named.place.bytes().is_none_or(|(start, size)| loaded.meets(start, size))
        };
        let name = |named: &Named| match self.program().value(named.place) {
            0 => format!("{} (null)", without_index(&named.name)),
            _ => without_index(&named.name),
        };
        self.pinned(Pin::UnknownPointer).filter(is_loaded).map(name).collect()
    }

    fn pinned(&self, why: Pin) -> impl Iterator<Item = &Named> {
        let is_declared =
            |place: Place| self.declared.iter().any(|&id| self.input(id).place.overlaps(place));
        let pinned = self.kept.pinned.iter().filter(move |(_, pin)| *pin == why);
        pinned.map(|(named, _)| named).filter(move |named| !is_declared(named.place))
    }

    /// Lists the state that the entry was seen to read, in place of any earlier lists.
    pub(super) fn summarise_state(&mut self) {
        let is_read = |place: Place| match (place.cell, place.bytes()) {
            (Cell::Memory(_), Some((start, size))) => {
                let is_padding = || {
                    self.program().global_at(start).is_some()
                        && self.image.leaves_in(start, size).is_empty()
                };
                self.survey.entry.loaded.meets(start, size) && !is_padding()
            }
            _ => true,
        };
        let inputs = |role: Role| -> List {
            let read =
                self.inputs.iter().filter(|input| input.role == role && is_read(input.place));
            read.map(|input| without_index(&input.name)).collect()
        };
        let pinned = |why: Pin| -> List {
            let read = self.pinned(why).filter(|named| is_read(named.place));
            read.map(|named| without_index(&named.name)).collect()
        };
        let ticks =
            self.kept.shared.values().filter(|shared| {
                shared.is_tick && self.survey.entry.loaded.meets(shared.address, 1)
            });
        let ticks = ticks.map(|shared| self.variable_name(shared.address, shared.size));
        let partly_known = self.kept.incomplete.iter().filter(|named| is_read(named.place));
        let narrowed = self.inputs.iter().filter(|input| {
            matches!(input.scalar, Scalar::Bool | Scalar::Enum(_))
                && input.role != Role::Declared
                && !input.allowed.is_any()
                && is_read(input.place)
        });
        type Kind = fn(List) -> Assumption;
        let lists: [(Kind, List); 9] = [
            (Assumption::Freed, inputs(Role::FreedState)),
            (Assumption::HandlerWritten, inputs(Role::HandlerWritten)),
            (Assumption::WithinTypes, narrowed.map(|input| without_index(&input.name)).collect()),
            (Assumption::Ticks, ticks.collect()),
            (Assumption::Pinned, pinned(Pin::Initialised)),
            (Assumption::FixedPointers, pinned(Pin::Pointer)),
            (Assumption::UnknownPointers, self.unknown_pointers()),
            (
                Assumption::PartlyKnownPointers,
                partly_known.map(|named| without_index(&named.name)).collect(),
            ),
            (Assumption::PinnedRegisters, pinned(Pin::Register)),
        ];
        let kinds: Vec<_> =
            lists.iter().map(|(make, _)| std::mem::discriminant(&make(List::default()))).collect();
        let mut found: Vec<_> = lists
            .into_iter()
            .filter(|(_, list)| !list.0.is_empty())
            .map(|(make, list)| make(list))
            .collect();
        found.extend((self.state == StateMode::Boot).then_some(Assumption::BootState));
        found.extend(self.survey.is_partial.then_some(Assumption::PartialSurvey));
        self.assumptions
            .retain(|old| !kinds.contains(&std::mem::discriminant(old)) && !found.contains(old));
        self.assumptions.append(&mut found);
    }
}

/// `samples[3].raw` as `samples[].raw`, so that an array is listed once.
fn without_index(name: &str) -> String {
    let mut parts = name.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |name, part| match part.split_once(']') {
        Some((index, rest)) if !index.contains(':') => format!("{name}[]{rest}"),
        _ => format!("{name}[{part}"),
    })
}
