//! Gives a problem its undeclared inputs: arguments and state.

use super::allowed::Allowed;
use super::arguments::{Arguments, Pointer};
use super::definition::{Between, Problem, Shape};
use super::frames::Frames;
use super::input::{Cell, Input, InputId, Place, Role};
use super::known::{Known, numbers};
use super::names::Named;
use super::objects::likely_object;
use super::options::StateMode;
use super::state::{Freeing, State};
use crate::facts::Value;
use crate::image::{Address, Parameter, Scalar};
use crate::isa::{Instruction, Operation, Register, RegisterSet};
use crate::machine::Exception;
use crate::machine::register::VTOR;

/// r4 to r11.
const CALLEE_SAVED: u32 = 0xff0;
/// s16 to s31.
const CALLEE_SAVED_SINGLES: u32 = 0xffff_0000;

impl Problem {
    /// Lets `decide` add to `state`, and gives the inputs that it frees, less what is declared.
    fn freeing(
        &self,
        (known, state): (&mut Known, &mut State),
        is_late: bool,
        decide: impl FnOnce(&mut Freeing),
    ) -> Vec<Input> {
        let (names, startup, scripted) = (self.names(), &self.startup, &self.scripted_handlers());
        let (mode, is_sequence) = (self.state, self.is_sequence);
        let is_sparing = self.options.after_boot && !is_sequence;
        decide(&mut Freeing {
            names,
            startup,
            known,
            mode,
            is_sequence,
            is_late,
            is_sparing,
            scripted,
            state,
        });
        let declared = self.declared.iter().map(|&id| self.input(id).place);
        for place in declared
            .filter(|_| {
                !(state.shared.is_empty() && state.unknown.is_empty() && state.free.is_empty())
            })
            .collect::<Vec<_>>()
        {
            state.unknown.remove(&place.cell);
            place.bytes().inspect(|&(start, size)| state.changes.remove(start, size));
        }
        state.free.drain(..).flat_map(|input| self.undeclared(input)).collect()
    }

    /// Decides on the bytes `mask` of a word. `None` if they are always as the snapshot has them.
    pub(super) fn decide_late(&self, word: Address, mask: u8) -> Option<(State, Vec<InputId>)> {
        let (mut known, mut state) = (self.known.clone(), State::default());
        known.frames.seal();
        let free = self.freeing((&mut known, &mut state), true, |it| it.untyped(word, mask));
        let ids: Vec<_> =
            free.into_iter().map(|one| InputId(self.inputs.push(one) as u32)).collect();
        let is_plain = ids.is_empty() && state.shared.is_empty() && state.unknown.is_empty();
        (!is_plain).then_some((state, ids))
    }

    pub(super) fn add_undeclared(&mut self, input: Input) {
        self.undeclared(input).into_iter().for_each(|part| _ = self.add(part));
    }

    /// Those bits of an input that no declaration has taken.
    fn undeclared(&self, input: Input) -> Vec<Input> {
        let words = input.place.parts().flat_map(|part| match part.cell {
            Cell::Memory(word) | Cell::Device(word) => self.listed_in(word),
            Cell::Core(_) | Cell::Single(_) | Cell::Mode(_) | Cell::Outside(_) => &self.declared,
        });
        let others = words.map(|&id| self.input(id));
        let declared = others
            .filter(|other| other.role == Role::Declared && other.place.overlaps(input.place));
        let declared: Vec<Place> = declared.map(|other| other.place).collect();
        if declared.is_empty() {
            return vec![input];
        }
        let is_left =
            |bit: &u8| !declared.iter().any(|place| place.overlaps(input.place.slice(*bit, 1)));
        let left: Vec<u8> = (0..input.place.bits).filter(is_left).collect();
        let whole = Named::untyped(input.name.clone(), input.place);
        let part = |run: &[u8]| {
            let part = whole.bits(run[0]..=run[run.len() - 1]).ok()?;
            let (allowed, present) = (Allowed::any(part.place.bits), input.default >> run[0]);
            Some(Input {
                each_iteration: input.each_iteration,
                ..Input::new(part, allowed, present, input.role)
            })
        };
        left.chunk_by(|a, b| a + 1 == *b)
            .filter(|_| input.role != Role::Tick)
            .filter_map(part)
            .collect()
    }

    pub(super) fn free_state(&mut self, mut arguments: Arguments, is_call: bool) {
        self.free_lazy_stacking(&mut arguments.spare);
        let (stack, is_reached) = (self.program().stack_pointer(), self.startup.reached_entry);
        self.known.frames = Frames::new(stack, arguments.spare.clone());
        let is_trip = !is_call && is_reached;
        if is_trip {
            let own = self.known.any.register(Register::SP);
            self.known.frames.lay_under(&self.known.any, own, stack.0, true);
        }
        self.fresh.iter().for_each(|&(start, size)| self.kept.taken.insert(start, size));
        let places =
            arguments.numbers.iter().chain(arguments.pointers.iter().map(|one| &one.named));
        for (start, size) in places.filter_map(|named| named.place.bytes()) {
            self.kept.taken.insert(start, size);
        }
        let all = arguments.numbers.iter().chain(arguments.pointers.iter().map(|one| &one.named));
        let filled = |one: &Named| {
            if one.widened { Place { low_bit: 0, bits: 32, ..one.place } } else { one.place }
        };
        if self.state != StateMode::Boot {
            self.free_the_rest(&all.map(filled).collect::<Vec<_>>());
        }
        for named in arguments.numbers {
            self.free_number(named);
        }
        let mut passed = Vec::new();
        for pointer in &arguments.pointers {
            self.free_pointer(pointer, &arguments.pointers);
            passed.extend(is_reached.then(|| pointer.named.clone()));
        }
        if let Shape::Handler { exception } = self.shape {
            // Whatever else the vector may hold, the question is about this handler.
            let vector = Address(self.start.stored(VTOR)).plus(4 * u32::from(exception));
            self.kept.taken.insert(self.program().resolve(vector), 4);
            self.kept.taken.insert(VTOR, 4);
        }
        if self.shape == (Shape::Handler { exception: Exception::SV_CALL.0 }) {
            self.free_supervisor_call();
        }
        let mut carried = is_trip.then(|| self.program().carried_at(self.entry));
        // The caller is run between iterations, with the locals that each start-up leaves it.
        if let Shape::Function { returns_to } = self.shape
            && self.known.first.is_some()
            && is_reached
        {
            let (live, singles) = self.program().read_from(returns_to);
            carried = Some((RegisterSet(live.0 & CALLEE_SAVED), singles & CALLEE_SAVED_SINGLES));
        }
        let settings: Vec<Address> = self.start.chip().model.setting_registers().collect();
        let (mut known, mut kept) = (self.known.clone(), std::mem::take(&mut self.kept));
        let free = self.freeing((&mut known, &mut kept), false, |freeing| {
            carried.inspect(|&(live, singles)| freeing.locals(live, singles));
            freeing.memory(&passed);
            freeing.lent_locals();
            let read = freeing.known.any.footprint.registers_read.clone();
            read.into_iter().chain(settings).for_each(|word| freeing.register(word));
        });
        (self.known, self.kept) = (known, kept);
        free.into_iter().for_each(|input| _ = self.add(input));
    }

    /// Whether the code between two calls has locals other than the caller's registers. Another
    /// start-up may leave those otherwise.
    pub(super) fn caller_has_hidden_locals(&self) -> bool {
        let (Shape::Function { returns_to }, program) = (self.shape, self.program()) else {
            return false;
        };
        let graph = program.code().function(returns_to);
        let is_frame = |register: Register| {
            register == Register::SP
                || CALLEE_SAVED >> register.index() & 1 == 1
                    && program.is_on_stack(Address(program.cell(Cell::Core(register))))
        };
        let loads_local = |one: &Instruction| {
            matches!(
                one.operation,
                Operation::Load { .. }
                    | Operation::LoadDual { .. }
                    | Operation::LoadMultiple { .. }
            ) && (one.reads() & RegisterSet::CORE).iter().any(is_frame)
        };
        graph.may_return() || graph.instructions().any(loads_local)
    }

    /// Whether an iteration that starts under the call of the code at `place` may be under another call
    /// than the snapshot's.
    pub fn has_other_callers(&self, place: Address) -> bool {
        matches!(self.shape, Shape::Until(_))
            && self.startup.reached_entry
            && self.state != StateMode::Boot
            && self.known.any.facts().has_several_callers(place)
    }

    /// Frees what the entry reads of the argument registers and no parameter accounts for. Compilers differ
    /// in how they pass structures and floats, and a structure has padding.
    fn free_the_rest(&mut self, taken: &[Place]) {
        let is_plain = |one: &Parameter| {
            !one.type_id.is_made_up_pointer()
                && self
                    .image
                    .scalar(one.type_id)
                    .is_some_and(|it| !matches!(it, Scalar::Float | Scalar::Double))
        };
        if self.parameters.iter().all(is_plain) || !self.known.any.is_reached() {
            return;
        }
        let (core, singles) = self.program().read_from(self.entry);
        let core = core
            .iter()
            .filter(|it| it.index() < 4)
            .map(|it| (format!("r{}", it.index()), Cell::Core(it)));
        let singles = (0..16)
            .filter(|it| singles >> it & 1 == 1)
            .map(|it| (format!("s{it}"), Cell::Single(it)));
        for whole in core.chain(singles).map(|(name, cell)| Named::word(name, cell)) {
            let is_left =
                |bit: &u8| !taken.iter().any(|it| it.overlaps(whole.place.slice(*bit, 1)));
            let left: Vec<u8> = (0..32).filter(is_left).collect();
            for run in left.chunk_by(|a, b| a + 1 == *b) {
                let Ok(named) = whole.bits(run[0]..=run[run.len() - 1]) else { continue };
                let (allowed, present) =
                    (Allowed::any(named.place.bits), self.program().value(named.place));
                let input = Input::new(named, allowed, present, Role::FreedState);
                self.add_undeclared(Input {
                    each_iteration: self.between == Between::Reenter,
                    ..input
                });
            }
        }
    }

    /// What the program's own calls pass in a place, if any call is made.
    fn passed_in(&self, place: Place) -> Option<Value> {
        let (any, part) = (&self.known.any, place.parts().next()?);
        (any.is_reached() && place.bits <= 32).then(|| match part.cell {
            Cell::Memory(word) => {
                let whole = any.on_stack(word.0.wrapping_sub(self.program().stack_pointer().0));
                if part.bits == 32 {
                    whole
                } else {
                    any.bits(whole, part.low_bit.into(), part.bits.into())
                }
            }
            _ => self.known.held(any, part),
        })
    }

    /// A number is free within its type, and whatever else a caller passes.
    fn free_number(&mut self, named: Named) {
        let mut allowed = Allowed::of_type(&named.value_type());
        let passed = self.passed_in(named.place).filter(|_| !allowed.is_any());
        if let Some(passed) =
            passed.and_then(|value| numbers(&self.known.any.words(value), named.place.bits))
        {
            allowed = allowed.union(&passed);
        }
        let likely = (!named.is_typed).then(|| self.likely_object(named.place)).flatten();
        self.passed.extend(likely.map(|_| named.place));
        let present = likely.map_or_else(|| self.program().value(named.place), u64::from);
        self.add_undeclared(Input {
            each_iteration: true,
            ..Input::new(named, allowed, present, Role::Argument)
        });
    }

    /// A pointer is what the callers pass. With no caller it is a fresh object, or another's, or null.
    /// One that the user has declared something behind stays as it is.
    fn free_pointer(&mut self, pointer: &Pointer, all: &[Pointer]) {
        let Pointer { named, contents, assumption, .. } = pointer.clone();
        let present = self.program().value(named.place);
        let passed = self.passed_in(named.place).filter(|_| !self.is_declared_behind(&named.name));
        let is_reached = self.startup.reached_entry;
        let (mut values, mut may_be_number) = (vec![present], false);
        let held = match named.place.cell {
            Cell::Core(register) => self.known.any.register(register),
            _ => passed.unwrap_or(Value::NOTHING),
        };
        if is_reached && self.program().is_on_stack(Address(present as u32))
            || !self.known.any.is_reached()
        {
            self.known.frames.lay_under(&self.known.any, held, present as u32, false);
        }
        let size = if let Scalar::Pointer(to) = named.scalar { self.image.size_of(to) } else { 0 };
        let is_boot = self.state == StateMode::Boot && is_reached;
        let in_first_call = match (self.known.first.clone(), named.place.cell) {
            (Some(first), Cell::Core(register)) if is_reached => {
                let value = first.register(register);
                self.known.first_frames.lay_under(&first, value, present as u32, false);
                self.known.pointer(true, value, size).filter(|_| !first.may_be_number(value))
            }
            _ => None,
        };
        // The caller passes the later ones.
        match (passed, in_first_call.filter(|_| is_boot && self.between == Between::Caller)) {
            (Some(_), _) if is_boot && self.known.first.is_none() => {}
            (Some(_), Some(found)) => values.extend(found),
            (Some(passed), None) => {
                may_be_number = self.known.any.may_be_number(passed);
                match self.known.pointer(false, passed, size) {
                    // There is none where the entry never looks at it.
                    Some(found) if is_reached || found.is_empty() => values.extend(found),
                    Some(found) => values = found,
                    // No bound rests on where it is known to point, but inputs may as well start there.
                    None => {
                        self.kept.unknown.insert(named.place.cell, named.clone());
                        values.extend(self.known.likely_addresses(passed));
                    }
                }
            }
            (None, _) if !is_reached && !self.is_declared_behind(&named.name) => {
                let others = all
                    .iter()
                    .filter(|other| other.may_alias(pointer) && !self.known.any.is_reached());
                values.extend(
                    others
                        .map(|other| self.program().value(other.named.place))
                        .filter(|&other| other != 0),
                );
                values.extend(self.known.any.is_tested_for_null(held).then_some(0));
            }
            (None, _) => {}
        }
        let is_unknown =
            self.incomplete().is_some() || self.kept.unknown.contains_key(&named.place.cell);
        let likely = is_unknown.then(|| self.likely_object(named.place)).flatten();
        values.extend(likely.map(u64::from));
        if values.contains(&present) {
            self.assumptions.extend(assumption);
            for (named, each_iteration) in contents {
                let allowed = Allowed::of_type(&named.value_type());
                self.add_undeclared(Input {
                    each_iteration,
                    ..Input::new(named, allowed, 0, Role::Argument)
                });
            }
        }
        let mut allowed = Allowed::values(32, values);
        allowed.iter_mut().for_each(|it| it.may_be_number = may_be_number && !is_unknown);
        if let Some(allowed) = allowed.filter(|it| !it.is_only(present)) {
            let each_iteration = self.between == Between::Reenter;
            let usual = match likely {
                Some(likely) => likely.into(),
                None if allowed.contains(present) => present,
                None => allowed.nth(u64::from(allowed.contains(0))),
            };
            self.passed.push(named.place);
            self.add_undeclared(Input {
                each_iteration,
                ..Input::new(named, allowed, usual, Role::Argument)
            });
        }
    }

    fn likely_object(&self, argument: Place) -> Option<u32> {
        let Cell::Core(register) = argument.cell else { return None };
        (!self.startup.reached_entry).then(|| likely_object(self.program(), register))?
    }

    fn is_declared_behind(&self, pointer: &str) -> bool {
        let specs = self.environment.inputs.iter().chain(&self.environment.outputs);
        let is_behind = |at: &str| {
            let rest = at.trim().trim_start_matches('*').strip_prefix(pointer);
            rest.is_some_and(|rest| {
                rest.starts_with(['-', '[', '.']) || rest.is_empty() && at.trim().starts_with('*')
            })
        };
        self.own_objects.iter().any(|name| name == pointer)
            || specs.map(|spec| &spec.at[..]).any(is_behind)
    }

    /// The handler finds the call's number before the instruction that it returns to, and its
    /// arguments in the frame.
    fn free_supervisor_call(&mut self) {
        let calls = self.known.any.facts().supervisor_calls().into_iter().map(u64::from);
        let number = self.program().resolve(self.start.pc().plus(2u32.wrapping_neg()));
        let number = self.names().of_bytes(number, 1);
        let allowed = Allowed::values(8, calls).unwrap_or_else(|| Allowed::any(8));
        self.kept.taken.insert(number.place.address().unwrap_or_default(), 1);
        self.add_undeclared(Input {
            each_iteration: true,
            ..Input::new(number, allowed, 0, Role::Argument)
        });
        for index in [0, 1, 2, 3, 12] {
            let named = Named::word(format!("r{index}"), Cell::Core(Register::new(index)));
            let present = self.program().value(named.place);
            self.add_undeclared(Input {
                each_iteration: true,
                ..Input::new(named, Allowed::any(32), present, Role::Argument)
            });
        }
    }
}
