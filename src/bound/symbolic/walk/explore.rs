//! Follows one path at a time, with no merging and no summaries, in an order that the caller sets.
//!
//! Every path is exact, so this finds what summaries blur; but it ends only if the paths are few.
//! Handlers, and the caller's code between iterations, are still executed symbolically whole.

use super::executor::Executor;
use super::loops::is_same;
use crate::bound::asker::Asker;
use crate::bound::dag::Cause;
use crate::bound::ending::Gap;
use crate::bound::guard::Guard;
use crate::bound::symbolic::execution::{Halt, View};
use crate::bound::symbolic::graph::{Builder, State, WORK_PER_EFFORT};
use crate::bound::symbolic::step::Onward;
use crate::flow::{Block, Code};
use crate::image::Address;
use crate::isa::{Flow, ItState, Register};
use crate::machine::Exception;
use crate::problem::Shape;
use crate::solver::Answer;
use crate::value::Term;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;

/// A path that does not fork gives way to others after so many blocks.
const SLICE: u32 = 4096;
const LONGEST_BLOCK: usize = 256;
const DEEPEST_CALL: usize = 4096;
/// What a path that waits for its iteration costs in memory.
const BYTES_PER_PATH: u64 = 16 << 10;

/// Where a path has got to.
pub struct Position<'p> {
    pub pc: Address,
    /// Where each call under way returns to, outermost first.
    pub returns: &'p [Address],
    /// How many forks, and slices without one, lie behind it.
    pub depth: u64,
}

pub trait Guide {
    /// The path with the least rank runs next. `is_new` says that it has just come of a fork.
    fn rank(&mut self, code: &mut Code, position: Position, is_new: bool) -> (u64, u64);

    /// Is shown each exit, by its index, and may end the search.
    fn exit(&mut self, view: View, index: usize, asker: &mut Asker) -> ControlFlow<()>;

    /// `spent` is the search's work so far, as the solver counts it.
    fn has_had_enough(&self, spent: u64) -> bool;
}

/// Why a search by paths ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Explored {
    /// Every execution ends, or was shown to the guide as an exit.
    All,
    /// So they do, but a loop polls what a handler writes, which paths take as steady.
    AllButWaits,
    /// The guide ended it.
    Enough,
    /// There is a new place for a handler to fire at, so the search must start again.
    Outdated,
}

#[derive(Clone)]
struct Path {
    state: Box<State>,
    course: Course,
}

#[derive(Clone)]
struct Course {
    it: ItState,
    returns: Vec<Address>,
    iteration: u32,
    /// Where the iteration ends, if it is a call or a handler.
    end: Option<Address>,
    depth: u64,
    /// The last guard that the solver did not refute.
    checked: Guard,
    /// The blocks that have read a variable which a handler writes.
    polling: Vec<Address>,
}

#[derive(Default)]
struct Walk {
    blocks: FxHashMap<(Address, ItState), Rc<Block>>,
    meets_wait: bool,
}

impl Executor<'_> {
    pub fn paths(&mut self, guide: &mut dyn Guide) -> Result<Explored, Halt> {
        let (mut walk, mut waiting) = (Walk::default(), BTreeMap::new());
        let (start, mut shown, mut serial) = (self.start(), 0, 0u64);
        let mut next = self.begin_path(start, 0, 0)?;
        self.graph.check_limits()?;
        loop {
            while shown < self.graph.dag.exits.len() {
                let Builder { dag, terms, guards, findings, asker, .. } = &mut self.graph;
                if guide.exit(View { dag, terms, guards, findings }, shown, asker).is_break() {
                    return Ok(Explored::Enough);
                }
                shown += 1;
            }
            for path in next {
                let Course { returns, depth, checked, .. } = &path.course;
                let position = Position { pc: path.state.pc, returns, depth: *depth };
                let rank = guide.rank(&mut self.code, position, path.state.guard != *checked);
                serial += 1;
                waiting.insert((rank, serial), path);
            }
            if self.records.learned.learn_preemptions() {
                return Ok(Explored::Outdated);
            } else if waiting.len() as u64 * BYTES_PER_PATH > self.graph.plan.most_bytes {
                return Err(Halt::OutOfMemory);
            }
            let Some((_, path)) = waiting.pop_first() else {
                return Ok(if walk.meets_wait { Explored::AllButWaits } else { Explored::All });
            };
            if guide.has_had_enough(self.effort()) {
                return Ok(Explored::Enough);
            }
            next = self.follow(&mut walk, path)?;
            self.graph.check_limits()?;
        }
    }

    fn effort(&self) -> u64 {
        self.graph.asker.spent() + self.graph.meter.work / WORK_PER_EFFORT
    }

    fn begin_path(
        &mut self,
        state: Box<State>,
        iteration: u32,
        depth: u64,
    ) -> Result<Vec<Path>, Halt> {
        let Some(mut state) = self.prepared(state)? else { return Ok(Vec::new()) };
        state.trail.iteration = Some(iteration);
        let (states, end) = match self.graph.problem.shape {
            Shape::Until(_) => (vec![state], None),
            Shape::Function { returns_to } => {
                let link = state.registers.general[Register::LR.index()].range.single();
                (vec![state], Some(link.map_or(returns_to, Address::of_code)))
            }
            Shape::Handler { exception } => {
                let resume = state.pc;
                let entered = self.stepper().enter_exception(state, Exception(exception));
                (entered.into_iter().map(|(state, _)| state).collect(), Some(resume))
            }
        };
        let (it, returns, polling) = Default::default();
        let course = Course { it, returns, iteration, end, depth, checked: Guard::ALWAYS, polling };
        Ok(states.into_iter().map(|state| Path { state, course: course.clone() }).collect())
    }

    /// Runs a path until it forks, ends, or has had its slice.
    fn follow(&mut self, walk: &mut Walk, mut path: Path) -> Result<Vec<Path>, Halt> {
        let guard = path.state.guard;
        if guard != path.course.checked {
            let facts = self.graph.guards.conditions(guard, Guard::ALWAYS);
            self.graph.meter.work += facts.len() as u64;
            let answer = self.graph.asker.possible(
                &self.graph.terms,
                &facts,
                Term::FIRST,
                self.graph.allowance(),
            );
            if matches!(answer, Answer::Unsat(_)) {
                return Ok(Vec::new());
            }
        }
        (path.course.checked, path.course.depth) = (guard, path.course.depth + 1);
        let mut earlier: Option<Path> = None;
        for step in 1..=SLICE {
            self.check_budget()?;
            path = match <[Path; 1]>::try_from(self.step(walk, path)?) {
                Ok([only]) if only.state.guard == guard => only,
                Ok(only) => return Ok(only.into()),
                Err(several) => return Ok(several),
            };
            let is_endless = earlier.as_mut().is_some_and(|earlier| {
                (earlier.state.pc, earlier.course.iteration)
                    == (path.state.pc, path.course.iteration)
                    && is_same(&mut earlier.state, &mut path.state)
            });
            if is_endless {
                return Ok(Vec::new());
            } else if step >= 16 && step.is_power_of_two() {
                earlier = Some(path.clone());
            }
        }
        Ok(vec![path])
    }

    /// Runs one block.
    fn step(
        &mut self,
        walk: &mut Walk,
        Path { state, mut course }: Path,
    ) -> Result<Vec<Path>, Halt> {
        let key = (state.pc, course.it);
        let block = walk.blocks.entry(key).or_insert_with(|| Rc::new(self.block_at(key))).clone();
        let Some(state) = self.preempted(state)? else { return Ok(Vec::new()) };
        self.records.polls.clear();
        let departures = self.stepper().execute(&block, state);
        if self.records.polls.iter().any(|&read| self.graph.problem.handler_written(read).is_some())
        {
            match course.polling.contains(&block.start) {
                true => walk.meets_wait = true,
                false => course.polling.push(block.start),
            }
        }
        let (courses, mut paths) = (std::iter::repeat_n(course, departures.len()), Vec::new());
        for ((mut state, onward), mut course) in departures.into_iter().zip(courses) {
            let last = block.instructions.last().filter(|last| last.next() == state.pc);
            course.it = last.map_or_else(ItState::default, |last| last.it_after());
            // Time is of no interest here, and a long path would pile its spans up.
            state.trail.steps.retain(|step| matches!(step, crate::bound::dag::Step::Note(_)));
            let mut is_over = self.graph.problem.shape == Shape::Until(state.pc);
            if let Onward::Call { returns_to } = onward {
                course.returns.push(returns_to);
            } else if course.returns.last() == Some(&state.pc) {
                course.returns.pop();
            } else if course.end == Some(state.pc) {
                is_over = true;
            } else if matches!(onward, Onward::Return) {
                course.returns.pop();
            }
            if is_over {
                paths.extend(self.after_iteration(state, &course)?);
            } else if course.returns.len() > DEEPEST_CALL {
                self.graph.exit(state, Cause::Gap(Gap::UnboundedRecursion), block.start, None);
            } else {
                paths.push(Path { state, course });
            }
        }
        Ok(paths)
    }

    fn after_iteration(
        &mut self,
        mut state: Box<State>,
        course: &Course,
    ) -> Result<Vec<Path>, Halt> {
        state.trail.iteration = None;
        let next = course.iteration + 1;
        let moved = if next < self.graph.plan.iterations { self.moved(state) } else { None };
        match moved.map_or(Ok(None), |state| self.come_back(state))? {
            Some(state) => self.begin_path(state, next, course.depth),
            None => Ok(Vec::new()),
        }
    }

    fn block_at(&mut self, (start, mut it): (Address, ItState)) -> Block {
        let (mut instructions, mut address) = (Vec::new(), start);
        while let Some(instruction) = self.code.decode(address, it) {
            instructions.push(instruction);
            (address, it) = (instruction.next(), instruction.it_after());
            if instruction.flow() != Flow::Next
                || self.cuts.contains(&address)
                || instructions.len() >= LONGEST_BLOCK
            {
                break;
            }
        }
        let (successors, tail_calls) = Default::default();
        Block { start, instructions, successors, tail_calls }
    }
}
