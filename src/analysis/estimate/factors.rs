//! Counts what makes a function hard to analyse, with its callees inlined as the search has them.
//!
//! A value is taken to be symbolic if it comes from an argument, a load or a call. That is followed
//! through registers in one pass over the blocks, which is rough and quick.

use crate::flow::{Block, BlockId, Function, Program, flatten};
use crate::image::Address;
use crate::isa::{Flow, Instruction, Operation, Register, RegisterSet};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const ARGUMENTS: RegisterSet = RegisterSet(0xf);
/// Counts stop growing here: inlining makes them exponential in the depth of calls.
const MOST: f64 = 1e7;
/// Calls nested deeper are not followed.
const DEEPEST_CALL: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    Instructions,
    /// McCabe's number, less one.
    Decisions,
    SymbolicBranches,
    /// Those that test a product or a quotient.
    NonlinearBranches,
    /// Instructions in loops, and in those whose exit is symbolic.
    LoopSize,
    SymbolicLoopSize,
    /// Symbolic branches in loops.
    LoopBranches,
    /// The registers that it reads as arguments.
    Arguments,
    /// Loads and stores at symbolic addresses.
    SymbolicLoads,
    SymbolicStores,
    /// Loads and stores at constant addresses.
    GlobalAccesses,
    IndirectCalls,
    RecursiveCalls,
    /// The functions of the whole image, whose stores decide what is free.
    ImageFunctions,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Factors(BTreeMap<Factor, f64>);

impl Factors {
    pub fn get(&self, factor: Factor) -> f64 {
        self.0.get(&factor).copied().unwrap_or_default()
    }

    fn add(&mut self, factor: Factor, amount: f64) {
        self.0.insert(factor, (self.get(factor) + amount).min(MOST));
    }
}

pub fn of_all(program: &Program) -> BTreeMap<Address, Factors> {
    let mut counter = Counter { program, done: BTreeMap::new(), under_way: Vec::new() };
    program.functions().for_each(|function| counter.count(function));
    for function in program.functions() {
        let factors = counter.done.entry(function.start).or_default();
        factors.add(Factor::Arguments, arguments(function).count().into());
        factors.add(Factor::ImageFunctions, program.functions().len() as f64);
    }
    counter.done
}

fn arguments(function: &Function) -> RegisterSet {
    function.graph.live_in_given(function.graph.entry(), RegisterSet::EMPTY) & ARGUMENTS
}

struct Counter<'a> {
    program: &'a Program,
    done: BTreeMap<Address, Factors>,
    under_way: Vec<Address>,
}

impl Counter<'_> {
    fn count(&mut self, function: &Function) {
        if self.done.contains_key(&function.start)
            || self.under_way.contains(&function.start)
            || self.under_way.len() > DEEPEST_CALL
        {
            return;
        }
        self.under_way.push(function.start);
        for callee in
            function.callees().into_iter().filter_map(|callee| self.program.function(callee))
        {
            self.count(callee);
        }
        self.under_way.pop();
        self.done.insert(function.start, self.with_callees(function));
    }

    fn with_callees(&self, function: &Function) -> Factors {
        let (graph, mut total) = (&function.graph, Factors::default());
        let known: FxHashSet<Address> = function.accesses.iter().map(|&(at, _)| at).collect();
        let mut taint = Taint { symbolic: arguments(function), nonlinear: RegisterSet::EMPTY };
        let mut blocks = vec![Counts::default(); graph.blocks().len()];
        for id in flatten(graph.order()) {
            blocks[id.index()] = taint.run(graph.block(id), &known);
        }
        let mut sizes: Vec<[f64; 2]> = graph
            .blocks()
            .iter()
            .zip(&blocks)
            .map(|(block, counts)| [block.instructions.len() as f64, counts.branches])
            .collect();
        let ends: BTreeMap<Address, usize> = graph
            .blocks()
            .iter()
            .enumerate()
            .filter_map(|(index, block)| Some((block.instructions.last()?.address, index)))
            .collect();
        let mut recursive = 0.0;
        for call in &function.calls {
            let Some(callee) = call.target.and_then(|target| self.done.get(&target)) else {
                recursive += f64::from(
                    call.target.is_some_and(|target| self.program.function(target).is_some()),
                );
                continue;
            };
            callee.0.iter().for_each(|(&factor, &amount)| total.add(factor, amount));
            if let Some(&index) = ends.get(&call.at) {
                sizes[index][0] += callee.get(Factor::Instructions);
                sizes[index][1] += callee.get(Factor::SymbolicBranches);
            }
        }
        let mut looped = [0.0; 3];
        for (head, body, _) in function.loops() {
            let inside: FxHashSet<BlockId> = flatten(body).into_iter().chain([head]).collect();
            let leaves = |id: &BlockId| {
                graph.block(*id).successors.iter().any(|next| !inside.contains(next))
            };
            let is_symbolic =
                inside.iter().any(|id| leaves(id) && blocks[id.index()].branches > 0.0);
            let [size, branches] =
                [0, 1].map(|which| inside.iter().map(|id| sizes[id.index()][which]).sum::<f64>());
            looped =
                [looped[0] + size, looped[1] + size * f64::from(is_symbolic), looped[2] + branches];
        }
        let sum = |count: fn(&Counts) -> f64| blocks.iter().map(count).sum();
        let own = [
            (Factor::Instructions, function.instructions().count() as f64),
            (Factor::Decisions, (function.cyclomatic_complexity() - 1).into()),
            (Factor::SymbolicBranches, sum(|counts| counts.branches)),
            (Factor::NonlinearBranches, sum(|counts| counts.nonlinear_branches)),
            (Factor::LoopSize, looped[0]),
            (Factor::SymbolicLoopSize, looped[1]),
            (Factor::LoopBranches, looped[2]),
            (Factor::SymbolicLoads, sum(|counts| counts.loads)),
            (Factor::SymbolicStores, sum(|counts| counts.stores)),
            (Factor::GlobalAccesses, known.len() as f64),
            (
                Factor::IndirectCalls,
                function.calls.iter().filter(|call| call.is_indirect).count() as f64,
            ),
            (Factor::RecursiveCalls, recursive),
        ];
        own.into_iter().for_each(|(factor, amount)| total.add(factor, amount));
        total
    }
}

/// What is symbolic in one block.
#[derive(Clone, Copy, Default)]
struct Counts {
    branches: f64,
    nonlinear_branches: f64,
    loads: f64,
    stores: f64,
}

struct Taint {
    symbolic: RegisterSet,
    nonlinear: RegisterSet,
}

impl Taint {
    /// `known` are the instructions whose addresses are constant.
    fn run(&mut self, block: &Block, known: &FxHashSet<Address>) -> Counts {
        let mut counts = Counts::default();
        for instruction in &block.instructions {
            let (reads, writes) = (instruction.reads(), instruction.writes());
            let (is_symbolic, is_nonlinear) =
                (reads.intersects(self.symbolic), reads.intersects(self.nonlinear));
            if instruction.it.is_active()
                || matches!(
                    instruction.flow(),
                    Flow::Branch { conditional: true, .. } | Flow::IndirectJump { .. }
                )
            {
                counts.branches += f64::from(is_symbolic);
                counts.nonlinear_branches += f64::from(is_nonlinear);
            }
            let is_computed = is_symbolic
                && !reads.contains(Register::SP)
                && !known.contains(&instruction.address);
            counts.loads += f64::from(is_computed && loads(instruction));
            counts.stores += f64::from(is_computed && stores(instruction));
            let set = |taint: RegisterSet, holds: bool| {
                if holds {
                    taint | (writes - RegisterSet::of([Register::SP]))
                } else {
                    taint - writes
                }
            };
            self.symbolic = set(self.symbolic, is_symbolic || loads(instruction));
            self.nonlinear =
                set(self.nonlinear, is_nonlinear || is_symbolic && multiplies(instruction));
            if matches!(instruction.flow(), Flow::Call { .. } | Flow::IndirectCall { .. }) {
                self.symbolic |= RegisterSet(1);
            }
        }
        counts
    }
}

fn loads(instruction: &Instruction) -> bool {
    use Operation::{Load, LoadDual, LoadExclusive, LoadMultiple};
    instruction.literal().is_none()
        && matches!(
            instruction.operation,
            Load { .. } | LoadDual { .. } | LoadMultiple { .. } | LoadExclusive { .. }
        )
}

fn stores(instruction: &Instruction) -> bool {
    use Operation::{Store, StoreDual, StoreExclusive, StoreMultiple};
    matches!(
        instruction.operation,
        Store { .. } | StoreDual { .. } | StoreMultiple { .. } | StoreExclusive { .. }
    )
}

fn multiplies(instruction: &Instruction) -> bool {
    use Operation::{Divide, Dsp, FloatingPoint, LongMultiply, Multiply, MultiplyAccumulate};
    matches!(
        instruction.operation,
        Multiply { .. }
            | MultiplyAccumulate { .. }
            | LongMultiply { .. }
            | Divide { .. }
            | Dsp(_)
            | FloatingPoint(_)
    )
}
