//! Takes states through a routine in an order where all the paths to a block arrive before it runs,
//! and into the routines that it calls.
//!
//! The control-flow graph only gives the order. A state that leaves it by an edge it lacks adds the
//! edge, and the call starts over.

use super::callee::site_of;
use super::executor::Executor;
use super::routine::{Pending, Routine};
use crate::bound::dag::{Cause, Region};
use crate::bound::ending::Gap;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::arithmetic::Kind;
use crate::bound::symbolic::graph::{Frame, State};
use crate::bound::symbolic::step::Onward;
use crate::flow::{Block, Graph};
use crate::image::Address;
use std::ops::Range;
use std::rc::Rc;

/// Calls nested deeper than this are taken as recursion without a bound.
const DEEPEST_CALL: usize = 600;
/// So are this many of one function, in a modular execution.
const MODULAR_RECURSION: usize = 8;

impl Executor<'_> {
    pub fn routine(&mut self, start: Address) -> Rc<Routine> {
        if let Some(routine) = self.routines.get(&start) {
            return routine.clone();
        }
        let extra = self.records.learned.edges.get(&start).map_or(&[][..], |edges| edges);
        let routine =
            Rc::new(Routine::new(start, Graph::explore(start, &mut self.code, extra, &self.cuts)));
        self.routines.insert(start, routine.clone());
        routine
    }

    /// Runs from the state's `pc` until every path has left that routine or stopped. There is one
    /// state for each address that they left for.
    pub fn invoke(
        &mut self,
        mut state: Box<State>,
        called_from: Option<Address>,
        returns_to: Option<Address>,
    ) -> Result<Vec<Box<State>>, Halt> {
        self.graph.shorten(&mut state);
        let (mark, first, horizon) =
            (self.graph.dag.mark(), self.graph.dag.next_node(), self.graph.terms.next());
        self.graph.frames.push(Frame {
            start: state.pc,
            called_from,
            returns_to,
            guard: state.guard,
            horizon,
            calls: Vec::new(),
        });
        let (depth, nesting) = (self.graph.frames.len(), self.nesting);
        let left = loop {
            let routine = self.routine(state.pc);
            let mut pending = Pending::default();
            pending.at(routine.rank(routine.graph.entry())).push(state.clone());
            self.nesting = nesting + 1;
            match self.drive(&routine, None, routine.all(), &mut pending) {
                Ok(()) => break Ok(pending.left),
                Err(Halt::StartOver) => {
                    self.graph.dag.go_back(mark);
                    self.graph.frames[depth - 1].calls.clear();
                }
                Err(halt) => break Err(halt),
            }
        };
        self.graph.frames.truncate(depth - 1);
        self.nesting = nesting;
        let merged = self.merge_by_address(left?);
        self.add_region(first, horizon);
        Ok(merged)
    }

    pub fn add_region(&mut self, first: crate::bound::dag::NodeId, horizon: crate::value::Term) {
        let end = self.graph.dag.next_node();
        if end > first {
            self.graph.dag.regions.push(Region { first, end, horizon, depth: self.nesting });
        }
    }

    pub fn merge_by_address(&mut self, mut states: Vec<Box<State>>) -> Vec<Box<State>> {
        let mut merged = Vec::new();
        while let Some(address) = states.first().map(|state| state.pc) {
            let here = states.extract_if(.., |state| state.pc == address).collect();
            merged.extend(self.graph.merge_all(here));
        }
        merged
    }

    /// Runs the states that wait at `ranks`, which lie directly inside the loop `within`.
    pub fn drive(
        &mut self,
        routine: &Routine,
        within: Option<usize>,
        ranks: Range<u32>,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        while let Some(rank) = pending.first_in(&ranks) {
            for group in self.groups(routine, rank, pending.take(rank)) {
                if let Some(index) = routine.loop_at(rank, within) {
                    *pending.at(rank) = group;
                    self.run_loop(routine, index, pending)?;
                } else if let Some(state) = self.graph.merge_all(group) {
                    self.run_block(routine, rank, state, pending)?;
                }
            }
        }
        Ok(())
    }

    pub fn run_block(
        &mut self,
        routine: &Routine,
        rank: u32,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        self.check_budget()?;
        if routine.is_gate(rank) {
            pending.at(rank + 1).push(state);
            return Ok(());
        }
        let block = routine.block(rank);
        if !self.may_reach(block, &state) {
            return Ok(());
        }
        let Some(state) = self.preempted(state)? else { return Ok(()) };
        let mut arrivals = Vec::new();
        for (state, onward) in self.stepper().execute(block, state) {
            match onward {
                Onward::Call { returns_to } if routine.graph.is_far_jump(routine.id(rank)) => {
                    self.records.learned.far_returns.insert(returns_to);
                    arrivals.push((state, false));
                }
                Onward::Within => arrivals.push((state, false)),
                Onward::Return => arrivals.push((state, true)),
                Onward::Call { returns_to } => {
                    let mut call = self.begin_call(&state);
                    let gives_block =
                        self.graph.problem.heaps().gives_block(last_of(block), state.pc);
                    let known = self.as_arithmetic(&state);
                    for mut state in
                        self.call(block, state, (returns_to, known.and_then(|it| it.kind)))?
                    {
                        if state.pc == returns_to {
                            known.inspect(|&it| self.note_result(&mut state, it));
                            if gives_block {
                                self.note_block(&mut state);
                            }
                            let after = routine.graph.block_at(returns_to);
                            if let Some((call, after)) = call.take().zip(after) {
                                self.end_call(call, &mut state, routine.graph.live_in(after));
                            }
                            self.arrive(routine, block, state, pending)?;
                        } else {
                            arrivals.push((state, false));
                        }
                    }
                }
            }
        }
        let mut start_over = Ok(());
        for (state, is_return) in arrivals {
            let is_known = routine.successor(block, state.pc).is_some();
            let is_awaited =
                || self.graph.frames.iter().any(|frame| frame.returns_to == Some(state.pc));
            let is_local = || {
                routine.graph.block_at(state.pc).is_some()
                    && self.records.learned.far_returns.contains(&state.pc)
            };
            if (is_return || !is_known) && is_awaited() || is_return && !is_local() {
                pending.left.push(state);
            } else {
                // Every missing edge of a jump table is learnt before starting over.
                start_over = self.arrive(routine, block, state, pending).and(start_over);
            }
        }
        start_over
    }

    fn arrive(
        &mut self,
        routine: &Routine,
        from: &Block,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        if self.stop_at == Some(state.pc) {
            pending.left.push(state);
            return Ok(());
        }
        if let Some(rank) = routine.successor(from, state.pc) {
            pending.at(rank).push(state);
            if pending.at(rank).len() > self.graph.plan.heuristics.most_waiting {
                let merged = self.graph.merge_all(pending.take(rank));
                pending.at(rank).extend(merged);
            }
            return Ok(());
        }
        let edge = (last_of(from), state.pc);
        let edges = self.records.learned.edges.entry(routine.start).or_default();
        if !edges.contains(&edge) {
            edges.push(edge);
            self.routines.remove(&routine.start);
        } else if self
            .routines
            .get(&routine.start)
            .is_some_and(|known| std::ptr::eq(&**known, routine))
        {
            self.graph.exit(state, Cause::Gap(Gap::UnknownJump), edge.0, None);
            return Ok(());
        }
        Err(Halt::StartOver)
    }

    fn call(
        &mut self,
        from: &Block,
        mut state: Box<State>,
        (returns_to, kind): (Address, Option<Kind>),
    ) -> Result<Vec<Box<State>>, Halt> {
        if self.stop_at == Some(state.pc) {
            return Ok(vec![state]);
        }
        let site = site_of(&state, returns_to, kind).filter(|_| !self.graph.plan.looks_inside());
        let kind = site.and(kind);
        if let Some((site, kind)) = site.zip(kind) {
            self.learn_reach(&state, site, kind)?;
        }
        if let Some(summary) = self.summary_for(&mut state, site)? {
            self.records.walks.log.iter_mut().for_each(|log| log.may_see_stores = true);
            return Ok(Vec::from_iter(self.apply(&summary, state, (last_of(from), returns_to))));
        }
        let under_way = self.graph.frames.iter().filter(|frame| frame.start == state.pc).count();
        if under_way >= 8 && under_way.is_power_of_two() && self.graph.is_refuted(state.guard) {
            return Ok(Vec::new());
        }
        let is_hopeless = under_way > 0 && self.records.learned.bottomless.contains(&state.pc);
        if under_way >= MODULAR_RECURSION && self.graph.is_modular() {
            self.summaries.bottomless.insert(state.pc);
        }
        if under_way > 0 && self.summaries.bottomless.contains(&state.pc) {
            self.graph.exit(state, Cause::Gap(Gap::UnboundedRecursion), last_of(from), None);
            return Ok(Vec::new());
        } else if is_hopeless || self.graph.frames.len() >= DEEPEST_CALL {
            self.records.learned.bottomless.insert(state.pc);
            self.graph.exit(state, Cause::Gap(Gap::UnboundedRecursion), last_of(from), None);
            return Ok(Vec::new());
        }
        let (callee, began) = (state.pc, self.graph.meter.work);
        let left = self.within_reach(callee, kind, |it| {
            it.invoke(state, Some(last_of(from)), Some(returns_to))
        });
        let is_astray = left.iter().flatten().any(|state| state.pc != returns_to);
        self.summaries.refused.extend(is_astray.then_some(callee));
        let most = self.records.learned.work.entry(callee).or_default();
        *most = (self.graph.meter.work - began).max(*most);
        left
    }
}

fn last_of(block: &Block) -> Address {
    block.instructions.last().map_or(block.start, |last| last.address)
}
