//! Functions of numbers to numbers, such as `sin` and soft-float arithmetic, taken whole.
//!
//! Followed instruction by instruction they are much of the work, their constants pass for addresses,
//! and their indices mix the pointers in their frames into their results.

use super::analysis::Facts;
use super::expression::Word;
use super::interpreter::Interpreter;
use super::library::is_soft_float;
use super::piece::Value;
use super::program::{Returns, forget_results};
use super::progress::Progress;
use super::state::{Activation, State};
use crate::flow::{Block, stores_locally};
use crate::image::Address;
use crate::isa::{Flow, Instruction, Operation, RegisterSet};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// All the code of one such function and of its callees.
pub struct Computation {
    functions: BTreeSet<Address>,
    uses_floats: bool,
}

impl Facts {
    /// Whether calls of `function` have been passed over, as part of another.
    pub fn passes_over(&self, function: Address) -> bool {
        let Progress { computations, world, .. } = &*self.progress();
        let mut whole = world.taken_whole.iter().filter(|&&it| it != function);
        whole.any(|it| computations.get(it).is_some_and(|it| it.functions.contains(&function)))
    }
}

impl Interpreter<'_> {
    /// Takes a state past a call of such a function, unless its arguments are constants.
    pub fn computed(
        &mut self,
        by: &Activation,
        function: Address,
        state: &State,
    ) -> Option<Returns> {
        if self.progress.mathematics.remove(&function) {
            let computation = self.computation(function);
            self.progress.computations.extend(computation.map(|it| (function, it)));
        }
        self.progress.computations.get(&function)?;
        let routine = self.routine(function);
        let (graph, singles) = (&routine.graph, routine.graph.singles_read().0);
        let live = graph.live_in_given(graph.entry(), RegisterSet::EMPTY).iter();
        let core = live.filter(|it| it.index() < 4).map(|it| state.get(it));
        let singles = (0..4).filter(|it| singles >> it & 1 == 1);
        let arguments =
            Vec::from_iter(core.chain(singles.map(|it| state.registers.single[it].value)));
        if arguments.iter().all(|it| it.exact().is_some()) {
            return None;
        }
        let (world, computation) =
            (&mut self.progress.world, &self.progress.computations[&function]);
        let mut state = Box::new(state.clone());
        world.arrive(function, false, by, &state);
        forget_results(&mut state);
        for &inner in computation.functions.iter().filter(|&&it| it != function) {
            world.arrive(inner, false, by, &state);
        }
        if !world.is_probe(by.thread) {
            world.run.extend(&computation.functions);
        }
        world.threads[by.thread].uses_floats |= computation.uses_floats;
        world.taken_whole.insert(function);
        world.footprint.iter_mut().for_each(|it| it.functions.extend(&computation.functions));
        state.registers.fpscr.exceptions = Word::of(Value::ANY);
        Some(Returns { to_caller: SmallVec::from_iter([state]), ..Returns::default() })
    }

    /// `None` if it names a variable, as one that sets `errno` does, or has a part that is asked about. A
    /// program's own `log` or `round` may be anything, so it must also compute with floats and store nowhere else.
    fn computation(&mut self, function: Address) -> Option<Computation> {
        let (mut called, mut waiting) = (BTreeSet::new(), vec![function]);
        let (mut functions, mut uses_floats) = (BTreeSet::new(), false);
        while let Some(function) = waiting.pop() {
            if !called.insert(function) {
                continue;
            }
            let routine = self.routine(function);
            for (block, &is_start) in routine.graph.blocks().iter().zip(&routine.is_noted) {
                functions.extend(is_start.then_some(block.start));
                self.is_closed(block).then_some(())?;
                if let Some(Flow::Call { target, .. }) = block.flow() {
                    waiting.push(target);
                }
            }
            let is_float = |it: &Instruction| matches!(it.operation, Operation::FloatingPoint(_));
            uses_floats |= routine.graph.instructions().any(is_float);
        }
        stores_locally(&mut self.code, function).then_some(())?;
        let image = &self.progress.world.objects().chip.image;
        (uses_floats
            || image.symbols().iter().any(|it| is_soft_float(it) && called.contains(&it.address)))
        .then_some(Computation { functions, uses_floats })
    }

    fn is_closed(&self, block: &Block) -> bool {
        let objects = self.progress.world.objects();
        let is_asked = |at: &Address| objects.symbol(at.0).contains(block.start.0);
        let names_variable = |one: &Instruction| {
            let literal = one.literal().and_then(|(at, _)| objects.chip.image.word(at));
            literal.is_some_and(|word| word & !0xffff != word && objects.is_in_use(word))
                || matches!(one.operation, Operation::MoveTop { .. })
        };
        !(block.is_open()
            || matches!(block.flow(), Some(Flow::IndirectCall { .. }))
            || self.given.place.iter().chain(&self.given.stubs).any(is_asked)
            || block.instructions.iter().any(names_variable))
    }
}
