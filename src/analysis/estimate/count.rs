//! Counts what makes a function hard to analyse, with its callees inlined as the search has them.
//!
//! Each function is read in one pass over its blocks, once for each pattern of inputs among its
//! arguments. What a loop carries round is not followed, so a counter that starts known stays known.

use super::taint::{Level, Taint, Use};
use super::{Factor, Factors, SetUp};
use crate::flow::{Block, BlockId, Function, Program, flatten};
use crate::image::{Address, Image, Scalar, Slot};
use crate::isa::{Flow, RegisterSet};
use crate::target::Target;
use crate::timing;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

const ARGUMENTS: RegisterSet = RegisterSet(0xf);
/// Calls nested deeper are not followed.
const DEEPEST_CALL: usize = 200;
/// A loop of at most so many instructions, which loads from a constant address, is taken for a wait.
const LONGEST_WAIT: f32 = 12.0;

pub fn of_all(
    program: &Program,
    image: &Image,
    target: &Target,
    set_up: &SetUp,
) -> BTreeMap<Address, Factors> {
    let reach = |root: Address| program.reachable_from(root).into_iter();
    let table = image.vector_table();
    let called: FxHashSet<Address> =
        table.iter().flat_map(|table| reach(table.reset)).map(|function| function.start).collect();
    let roots: FxHashSet<Address> =
        table.iter().flat_map(|table| table.entries.iter().flatten().copied()).collect();
    let live: FxHashMap<Address, &Function> =
        roots.into_iter().flat_map(reach).map(|function| (function.start, function)).collect();
    let instructions: usize = live.values().map(|function| function.instructions().count()).sum();
    let flash = &target.timing.flash;
    let has_caches = flash.instruction_cache.is_some() || flash.data_cache.is_some();
    let may_stall = timing::Model::new(target).has_caches();
    let mut counter = Counter { program, done: FxHashMap::default(), under_way: Vec::new() };
    let of_one = |function: &Function| {
        let inputs = read_by(function) & numbers_passed(image, function.start);
        let mut factors =
            counter.count(function, Taint::of_inputs(inputs)).unwrap_or_default().factors;
        let branches = factors.amount(Factor::SymbolicBranches);
        factors.add(Factor::Arguments, inputs.count() as f32);
        factors.add(Factor::CachedBranches, if has_caches { branches } else { 0.0 });
        factors.add(Factor::StalledBranches, if may_stall { branches } else { 0.0 });
        factors.add(Factor::ImageFunctions, program.functions().len() as f32);
        factors.add(Factor::ImageInstructions, instructions as f32);
        factors.count(Factor::Uncalled, !called.contains(&function.start));
        factors.count(Factor::Unreached, !set_up.reaches(function.start));
        factors.add(Factor::SetUpMilliseconds, 1e3 * set_up.time_for(function.start).as_secs_f32());
        factors.count(Factor::SetUpCutShort, set_up.is_cut_short);
        (function.start, factors)
    };
    program.functions().map(of_one).collect()
}

fn read_by(function: &Function) -> RegisterSet {
    function.graph.live_in_given(function.graph.entry(), RegisterSet::EMPTY) & ARGUMENTS
}

/// The registers that may hold inputs. A pointer of a known type is given an object, and is none.
fn numbers_passed(image: &Image, function: Address) -> RegisterSet {
    let Some(parameters) = image.parameters(function) else { return ARGUMENTS };
    let numbers = parameters
        .iter()
        .filter(|one| !matches!(image.scalar(one.type_id), Some(Scalar::Pointer(_))));
    let bit = |slot: &Slot| if let Slot::Core(index) = slot { 1 << index } else { 0 };
    RegisterSet(numbers.flat_map(|number| &number.slots).fold(0, |all, slot| all | bit(slot)))
}

#[derive(Clone, Copy, Default)]
struct Counted {
    factors: Factors,
    /// That of what it returns, if it does.
    result: Option<Level>,
}

/// What one block does, with its callees.
#[derive(Clone, Copy, Default)]
struct Piece {
    factors: Factors,
    /// That of the condition that ends it.
    test: Option<Level>,
}

struct Counter<'a> {
    program: &'a Program,
    done: FxHashMap<(Address, Taint), Counted>,
    under_way: Vec<Address>,
}

impl Counter<'_> {
    /// `None` for a recursive call.
    fn count(&mut self, function: &Function, first: Taint) -> Option<Counted> {
        if let Some(&known) = self.done.get(&(function.start, first)) {
            return Some(known);
        } else if self.under_way.contains(&function.start) || self.under_way.len() > DEEPEST_CALL {
            return None;
        }
        self.under_way.push(function.start);
        let counted = self.read(function, first);
        self.under_way.pop();
        self.done.insert((function.start, first), counted);
        Some(counted)
    }

    fn read(&mut self, function: &Function, first: Taint) -> Counted {
        let (graph, mut counted) = (&function.graph, Counted::default());
        let mut taints = vec![None; graph.blocks().len()];
        let mut pieces = vec![Piece::default(); taints.len()];
        taints[graph.entry().index()] = Some(first);
        for id in flatten(graph.order()) {
            let (block, mut taint) = (graph.block(id), taints[id.index()].unwrap_or_default());
            pieces[id.index()] = self.run(function, block, &mut taint);
            counted.factors.absorb(&pieces[id.index()].factors);
            if block.successors.is_empty() || matches!(block.flow(), Some(Flow::Return { .. })) {
                counted.result = counted.result.max(Some(taint.result()));
            }
            for next in &block.successors {
                let known = &mut taints[next.index()];
                *known = Some(known.map_or(taint, |known: Taint| known.join(taint)));
            }
        }
        counted.factors.add(Factor::Decisions, (function.cyclomatic_complexity() - 1) as f32);
        counted.factors.add(Factor::GlobalAccesses, function.accesses.len() as f32);
        add_loops(function, &pieces, &mut counted.factors);
        counted
    }

    fn run(&mut self, function: &Function, block: &Block, taint: &mut Taint) -> Piece {
        let mut piece = Piece::default();
        let factors = &mut piece.factors;
        factors.add(Factor::Instructions, block.instructions.len() as f32);
        for instruction in &block.instructions {
            let forks = matches!(
                instruction.flow(),
                Flow::Branch { conditional: true, .. } | Flow::Return { conditional: true }
            ) || block.successors.len() > 1
                && Some(instruction) == block.instructions.last();
            let level = taint.level(instruction.reads());
            if forks || instruction.it.is_active() && !instruction.it_after().is_active() {
                factors.count(Factor::SymbolicBranches, level > Level::Known);
                factors.count(Factor::NonlinearBranches, level == Level::Nonlinear);
            }
            factors.count(Factor::DeadEnds, instruction.flow() == Flow::Trap);
            piece.test = forks.then_some(level);
            match taint.run(instruction) {
                Use::None => {}
                Use::Load => factors.add(Factor::SymbolicLoads, 1.0),
                Use::Store => factors.add(Factor::SymbolicStores, 1.0),
                Use::Product => factors.add(Factor::Products, 1.0),
            }
        }
        let (program, last) = (self.program, block.instructions.last().map(|last| last.address));
        let first_call = function.calls.partition_point(|call| Some(call.at) < last);
        let mut result = None;
        for call in function.calls[first_call..].iter().take_while(|call| Some(call.at) == last) {
            factors.count(Factor::IndirectCalls, call.is_indirect);
            let callee = call.target.and_then(|target| program.function(target));
            let counted =
                callee.and_then(|callee| self.count(callee, taint.passed(read_by(callee))));
            factors.count(Factor::RecursiveCalls, callee.is_some() && counted.is_none());
            counted.iter().for_each(|counted| factors.absorb(&counted.factors));
            result = result.max(counted.and_then(|counted| counted.result).or(Some(Level::Loaded)));
        }
        result.into_iter().for_each(|result| taint.return_with(result));
        piece
    }
}

fn add_loops(function: &Function, pieces: &[Piece], factors: &mut Factors) {
    let graph = &function.graph;
    for (head, body, _) in graph.loops() {
        let inside: FxHashSet<BlockId> = flatten(body).into_iter().chain([head]).collect();
        let total = |factor: Factor| {
            inside.iter().map(|id| pieces[id.index()].factors.amount(factor)).sum()
        };
        let leaves =
            |id: &&BlockId| graph.block(**id).successors.iter().any(|next| !inside.contains(next));
        let surest_exit =
            inside.iter().filter(leaves).filter_map(|id| pieces[id.index()].test).min();
        let is_symbolic = surest_exit > Some(Level::Known);
        let instructions = || inside.iter().flat_map(|&id| &graph.block(id).instructions);
        let polls =
            || instructions().any(|one| function.accesses.iter().any(|(at, _)| *at == one.address));
        let size: f32 = total(Factor::Instructions);
        if is_symbolic && size <= LONGEST_WAIT && polls() {
            factors.add(Factor::Waits, 1.0);
        } else if surest_exit.is_some() {
            factors.add(Factor::LoopSize, size);
            let is_input = surest_exit >= Some(Level::Input);
            factors.add(Factor::SymbolicLoopSize, if is_input { size } else { 0.0 });
            factors.count(Factor::MemoryLoops, is_symbolic && !is_input);
            factors.add(Factor::LoopBranches, total(Factor::SymbolicBranches));
        } else {
            factors.add(Factor::DeadEnds, 1.0);
        }
    }
}
