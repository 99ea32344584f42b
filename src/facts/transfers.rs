//! How control leaves a block: by a call, by a jump or by a return.

use super::objects::Class;
use super::piece::{FRAME_TOP, Piece, Space, Value};
use super::program::{Halt, Program, Returns, forget_results};
use super::state::{Activation, State};
use super::walk::{MOST_APART, Walk};
use super::world::World;
use crate::flow::BlockId;
use crate::image::Address;
use crate::isa::{Flow, Instruction, Operation, Register, Special};
use smallvec::SmallVec;

/// A computed jump that can go to more places than this goes where the graph says.
const MOST_TARGETS: u64 = 256;

impl<P: Program> Walk<'_, P> {
    /// The places in the code that a value can be, and whether it can be anything else.
    fn destinations(&mut self, target: Value, are_functions: bool) -> (Vec<Address>, bool) {
        if let Some(pointer) = target.exact() {
            let is_null = self.program.world().objects().is_near_null(pointer) && pointer < 8;
            return (Vec::from_iter((!is_null).then_some(Address::of_code(pointer))), false);
        }
        let values = self.program.world().values();
        let (mut found, mut is_open) = (Vec::new(), false);
        let pieces = values.pieces(target);
        // Among nothing but constants, code may also be a bare label or lie in an array.
        let is_listed = values.is_listed(target);
        let is_named = |pointer: u32| {
            let symbols = values.objects.chip.image.symbols();
            pointer & 1 == 1
                && symbols.binary_search_by_key(&Address::of_code(pointer), |it| it.address).is_ok()
        };
        for piece in &pieces {
            let is_code = |&pointer: &u32| match are_functions {
                true => values.objects.is_function(pointer) || is_listed && is_named(pointer),
                false => values.objects.chip.image.holds_code(Address::of_code(pointer)),
            };
            match piece.space {
                Space::Memory
                    if piece.range.count() <= if are_functions { 1 } else { MOST_TARGETS } =>
                {
                    found.extend(piece.range.values().filter(is_code).map(Address::of_code));
                }
                _ => is_open = true,
            }
        }
        found.sort_unstable();
        found.dedup();
        (found, is_open)
    }

    /// Whether the stack has just been replaced, as a boot loader does before it starts another program.
    fn hands_over(&mut self, from: BlockId) -> bool {
        self.routine.graph.block(from).instructions.iter().any(|one| match one.operation {
            Operation::WriteSpecial { special, .. } => special == Special::MainStack,
            Operation::Move { d, .. } => {
                d == Register::SP && !one.reads().contains(Register::new(7))
            }
            _ => false,
        })
    }

    /// The state at a call of an unknown function, without the addresses of settings that are left over
    /// in r0 to r3. A compiler puts a constant argument in place just before the call.
    fn without_stale(&mut self, from: BlockId, state: &State) -> Box<State> {
        let (mut state, block) = (Box::new(state.clone()), self.routine.graph.block(from));
        for register in (0..4).map(Register::new) {
            let uses = |one: &&Instruction| (one.reads() | one.writes()).contains(register);
            let is_set = block
                .instructions
                .iter()
                .rev()
                .find(uses)
                .is_some_and(|one| one.writes().contains(register));
            let (value, objects) = (state.get(register), self.program.world().objects());
            if !is_set
                && !self.kept.contains(&value)
                && value.exact().is_some_and(|at| objects.is_setting(at))
            {
                state.set(register, Value::ANY);
            }
        }
        state
    }

    /// Calls each function that `target` can be.
    fn enter(
        &mut self,
        from: BlockId,
        target: Value,
        state: Box<State>,
    ) -> Result<SmallVec<[Box<State>; 2]>, Halt> {
        let (mut functions, is_open) = self.destinations(target, true);
        let (mut returned, at) = (SmallVec::new(), self.last_of(from));
        let is_direct = matches!(self.routine.graph.block(from).flow(), Some(Flow::Call { .. }));
        let world = self.program.world();
        let is_wild = world.values().is_wild(target);
        if !is_direct && !world.is_probe(self.by.thread) {
            let anywhere = (is_wild || is_open && functions.is_empty()).then_some(None);
            world
                .computed_calls
                .entry(at)
                .or_default()
                .extend(functions.iter().copied().map(Some).chain(anywhere));
        }
        if is_wild {
            let state = self.without_stale(from, &state);
            returned.push(self.program.wild_call(&self.by, state)?);
        } else if is_open && functions.is_empty() && self.hands_over(from) {
            let tables = self.program.world().objects().chip.image.vector_tables();
            functions.extend(tables.iter().skip(1).map(|table| table.reset));
        } else if is_open && functions.is_empty() {
            let state = self.without_stale(from, &state);
            returned.push(self.program.unresolved_call(&self.by, self.last_of(from), state)?);
        }
        // One of many is no part of start-up's one course.
        let by = Activation {
            widening: self.by.widening + u32::from(functions.len() > MOST_APART),
            may_be_left: !self.routine.landings.is_empty(),
            ..self.by
        };
        let states = std::iter::repeat_n(state, functions.len());
        for (function, state) in functions.into_iter().zip(states) {
            let Returns { to_caller, for_caller } =
                self.program.call(&by, (self.last_of(from), function), state)?;
            returned.extend(to_caller);
            for mut state in for_caller {
                (4..12).for_each(|index| {
                    state.set(Register::new(index), self.kept[usize::from(index)])
                });
                state.set(Register::SP, self.kept[Register::SP.index()]);
                self.leave(from, state)?;
            }
        }
        Ok(returned)
    }

    pub fn call(&mut self, from: BlockId, target: Value, state: Box<State>) -> Result<(), Halt> {
        if let Some(helper) =
            target.exact().map(Address::of_code).filter(|&to| self.program.is_switch(to))
        {
            self.program.world().taken_whole.insert(helper);
            self.program.world().note_read(self.by.thread, Some(helper.0));
            self.go_anywhere(from, &state);
            return Ok(());
        }
        if let Some(helper) =
            target.exact().map(Address::of_code).filter(|&to| self.program.is_continuation(to))
        {
            self.go(from, helper, state, true);
            return Ok(());
        }
        let next = Address::of_code(state.get(Register::LR).exact().unwrap_or(0));
        let before = (!self.routine.landings.is_empty()).then(|| state.clone());
        let returned = self.enter(from, target, state)?;
        before.into_iter().for_each(|state| self.land(from, next, &state));
        for state in returned {
            // The graph takes a function with a `bkpt` never to return.
            let world = self.program.world();
            let start = self.routine.graph.block(from).start;
            let may_be_new = world.has_semihosting
                && world.objects().object(start.0).contains(next.0)
                || self.program.is_label(next);
            self.go(from, next, state, may_be_new);
        }
        Ok(())
    }

    /// Any call that returns to `next` may end in a `longjmp` to one of this function's `setjmp`s.
    fn land(&mut self, from: BlockId, next: Address, before: &State) {
        let (registers, world) = (before.general(), self.program.world());
        if self.routine.landings.contains(&next) {
            let saved = self.saved.entry(next).or_insert(registers);
            *saved =
                std::array::from_fn(|index| world.values().join(saved[index], registers[index]));
            return;
        }
        let started = world.threads[self.by.thread].starts;
        for &landing in &self.routine.landings {
            let (mut state, saved) =
                (Box::new(before.clone()), self.saved.get(&landing).unwrap_or(&registers));
            (4..14).for_each(|index| state.set(Register::new(index), saved[usize::from(index)]));
            forget_results(&mut state);
            state.started.extend(&started);
            state.loaded.clear();
            self.go(from, landing, state, true);
        }
    }

    fn go_anywhere(&mut self, from: BlockId, state: &State) {
        let graph = &self.routine.graph;
        for &next in &graph.block(from).successors {
            self.go(from, graph.block(next).start, Box::new(state.clone()), false);
        }
    }

    pub fn jump(&mut self, from: BlockId, target: Value, state: Box<State>) -> Result<(), Halt> {
        let block = self.routine.graph.block(from);
        let world = self.program.world();
        let is_return = world.values().entries(target) >> Register::LR.index() & 1 == 1
            || self.by.link.is_some_and(|link| target == Value::Exact(link));
        let is_own_stack = world
            .values()
            .pieces(state.get(Register::SP))
            .iter()
            .all(|piece| piece.space == Space::Frame(self.by.frame));
        let are_functions = |world: &mut World, target: Value| {
            let pieces = world.values().pieces(target);
            pieces.iter().all(|piece| world.values().class(piece) == Class::Code)
        };
        // Code may set the return address by hand, and then call with a jump.
        let link = state.get(Register::LR).exact().map(Address::of_code);
        let is_call = link.is_some_and(|link| self.successor(from, link).is_some())
            && block.instructions.iter().any(|one| one.writes().contains(Register::LR));
        // The graph may know one function that a variable points at, and miss the others.
        let is_table = |conditional: bool| block.successors.len() > 1 + usize::from(conditional);
        let is_tail_call = match block.flow() {
            Some(Flow::IndirectJump { conditional }) if !is_table(conditional) => {
                let (functions, _) = self.destinations(target, true);
                self.program.world().values().is_wild(target)
                    || functions.iter().any(|&function| self.successor(from, function).is_none())
            }
            _ => false,
        };
        match (block.flow(), target.exact()) {
            _ if is_return => self.leave(from, state),
            (_, Some(pointer)) if self.successor(from, Address::of_code(pointer)).is_some() => {
                self.go(from, Address::of_code(pointer), state, false);
                Ok(())
            }
            (Some(Flow::Return { .. }), Some(pointer))
                if is_own_stack
                    && self
                        .program
                        .world()
                        .objects()
                        .chip
                        .image
                        .holds_code(Address::of_code(pointer))
                    && !are_functions(self.program.world(), target) =>
            {
                self.go(from, Address::of_code(pointer), state, true);
                Ok(())
            }
            // A division routine pops its way to the handler of a zero divisor.
            (Some(Flow::Return { .. }), _)
                if is_own_stack && are_functions(self.program.world(), target) =>
            {
                self.tail_call(from, target, state)
            }
            (Some(Flow::Return { .. }), _) => self.leave(from, state),
            (Some(Flow::IndirectJump { conditional }), _)
                if block.successors.len() > usize::from(conditional)
                    && !is_call
                    && !is_tail_call =>
            {
                // The graph has read the table, as far as it makes sense.
                let (cases, is_open) = self.destinations(target, false);
                if is_open || cases.iter().any(|&case| self.successor(from, case).is_none()) {
                    self.go_anywhere(from, &state);
                }
                let is_listed = self.program.world().values().is_listed(target);
                for case in cases {
                    let is_near =
                        self.program.world().objects().object(case.0).contains(block.start.0);
                    self.go(from, case, state.clone(), is_listed && is_near);
                }
                Ok(())
            }
            _ => self.tail_call(from, target, state),
        }
    }

    /// A jump through a pointer: to a label of this function, or to a function that returns for it.
    fn tail_call(&mut self, from: BlockId, target: Value, state: Box<State>) -> Result<(), Halt> {
        let (start, link) = (self.routine.graph.block(from).start, state.get(Register::LR));
        let entry = self.routine.graph.block(self.routine.graph.entry()).start;
        let (places, is_open) = self.destinations(target, false);
        let last = self.routine.graph.block(from).instructions.last();
        let adds = |it: &&Instruction| {
            matches!(it.operation, Operation::BranchRegister { offset: 1.., .. })
        };
        if let Some(last) = last.filter(adds).filter(|_| is_open) {
            let places = self.program.instructions_after(last);
            places.iter().for_each(|&place| self.go(from, place, state.clone(), true));
            return Ok(());
        }
        let objects = self.program.world().objects();
        let is_label = |place: &Address| {
            objects.has_symbols()
                && !objects.is_function(place.0 | 1)
                && [start, entry].iter().any(|own| objects.object(own.0).contains(place.0))
        };
        let labels: Vec<_> = places.iter().copied().filter(is_label).collect();
        labels.iter().for_each(|&label| self.go(from, label, state.clone(), true));
        let is_range = self
            .program
            .world()
            .values()
            .pieces(target)
            .iter()
            .all(|piece| (2..=MOST_TARGETS).contains(&piece.range.count()));
        // A helper that goes on in its caller picks the place from a few, not all of which are code.
        let is_helper = !self.program.world().objects().object(entry.0).contains(start.0);
        if !labels.is_empty() && labels.len() == places.len() || is_range && is_helper {
            return Ok(());
        }
        for state in self.enter(from, target, state)? {
            match link.exact().map(Address::of_code) {
                Some(to) if self.program.world().objects().chip.image.holds_code(to) => {
                    self.go(from, to, state, true)
                }
                _ => self.leave(from, state)?,
            }
        }
        Ok(())
    }

    pub fn leave(&mut self, from: BlockId, mut state: Box<State>) -> Result<(), Halt> {
        self.taken.push((from, None));
        self.note_started(&state);
        let values = self.program.world().values();
        let stacks = values.pieces(state.get(Register::SP));
        let is_own = |piece: &Piece| piece.space == Space::Frame(self.by.frame);
        let is_outer =
            stacks.iter().all(|piece| is_own(piece) && piece.range.unsigned().0 > FRAME_TOP);
        let is_moved = self.by.is_inlined() && state.get(Register::SP).exact().is_some();
        if !is_moved && !stacks.iter().all(|piece| is_own(piece) && piece.range.single().is_some())
        {
            // It comes back on its own stack, once a kernel has switched to that again.
            (4..12)
                .for_each(|index| state.set(Register::new(index), self.kept[usize::from(index)]));
        }
        let returns =
            if is_outer { &mut self.returns.for_caller } else { &mut self.returns.to_caller };
        let is_zero =
            |state: &State| state.get(Register::new(0)) == Value::Exact(0) && self.by.is_inlined();
        match returns.iter_mut().find(|known| is_zero(known) == is_zero(&state)) {
            Some(known) => _ = known.absorb(&state, values, None),
            None => returns.push(state),
        }
        Ok(())
    }
}
