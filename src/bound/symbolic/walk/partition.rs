//! Unrolls a nest of loops by the value of its counter, and not by the number of its iterations.
//!
//! Where an iteration moves the counter by one of several steps, a merged state has only its range, and
//! every inner loop is charged its longest in every iteration. Here each value has a state of its own,
//! which all the ways to that value share, so the inner loops are exact (trace partitioning: Rival and
//! Mauborgne, 2007).

use super::executor::Executor;
use super::routine::{Pending, Routine};
use super::summary::Site;
use crate::bound::dag::Label;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::State;
use crate::bound::symbolic::induction::{Spot, at_spot, set_spot};
use crate::isa::{Register, RegisterSet, Size};
use crate::value::{Compare, Domain, Value};
use std::collections::{BTreeMap, BTreeSet};

/// A register with fewer values than this is a flag, and no count.
const FEWEST_COUNTS: usize = 4;

/// A word that has moved one way from a constant.
#[derive(Clone, Copy)]
pub struct Counter {
    spot: Spot,
    descends: bool,
}

impl Counter {
    /// Puts its values in the order in which they come.
    fn rank(self, value: u32) -> i64 {
        i64::from(value as i32) * if self.descends { -1 } else { 1 }
    }
}

impl Executor<'_> {
    /// A counter that the iteration from `before` to `after` has moved by one of a few steps.
    pub fn uneven_counter(
        &mut self,
        site: Site,
        before: &mut State,
        after: &mut State,
    ) -> Option<Counter> {
        let routine = site.routine;
        routine.has_inner_loop(site.index).then_some(())?;
        let live = routine.graph.live_in(routine.id(site.of().ranks.start)) & RegisterSet::CORE;
        let mut locals = before.memory.differences(&after.memory);
        let frame = after.frame_of(after.stack_pointer()?).unwrap_or_default();
        locals.retain(|key| key.address().is_some_and(|at| frame.contains(&at.0)));
        let locals = locals.into_iter().map(|key| Spot::Piece(key, 0, Size::Word));
        let spots = live.iter().map(|register| Spot::Register(register.index())).chain(locals);
        let counters =
            spots.flat_map(|spot| [false, true].map(|descends| Counter { spot, descends }));
        counters.into_iter().find(|&counter| {
            let from =
                at_spot(&mut self.graph, before, counter.spot).and_then(|it| it.range.single());
            let next = from.and_then(|from| self.next_values(counter, counter.rank(from), after));
            next.is_some_and(|(_, values)| values.len() > 1)
        })
    }

    /// The counter in `state` and its values, if they are few and all come after the rank `from`.
    fn next_values(
        &mut self,
        counter: Counter,
        from: i64,
        state: &mut State,
    ) -> Option<(Value, Vec<u32>)> {
        let value = at_spot(&mut self.graph, state, counter.spot)?;
        (value.range.count() <= self.graph.plan.heuristics.most_partitions).then_some(())?;
        let values: Vec<u32> = value.range.values().collect();
        values.iter().all(|&one| counter.rank(one) > from).then_some((value, values))
    }

    /// Runs the loop on from `state` for as long as the counter goes one way and its values are few.
    /// Gives what is then left at the head.
    pub fn partition(
        &mut self,
        site: Site,
        counter: Counter,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<Option<Box<State>>, Halt> {
        self.graph.findings.is_partitioned = true;
        let outer = self.partitioned_at.replace(self.graph.frames.len());
        let left = self.by_values(site, counter, state, pending);
        self.partitioned_at = outer;
        Ok(self.graph.merge_all(left?))
    }

    fn by_values(
        &mut self,
        site: Site,
        counter: Counter,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<Vec<Box<State>>, Halt> {
        let mut waiting: BTreeMap<i64, Vec<Box<State>>> = BTreeMap::new();
        let (mut arrivals, mut from, mut others) = (vec![state], i64::MIN, Vec::new());
        for _ in 0..self.graph.plan.heuristics.most_partitions {
            for mut state in std::mem::take(&mut arrivals) {
                let Some((value, values)) = self.next_values(counter, from, &mut state) else {
                    others.push(state);
                    continue;
                };
                for (state, one) in self.split(state, counter.spot, value, &values) {
                    waiting.entry(counter.rank(one)).or_default().push(state);
                }
            }
            let Some((rank, states)) = others.is_empty().then(|| waiting.pop_first()).flatten()
            else {
                break;
            };
            let Some(state) = self.graph.merge_all(states) else { continue };
            (arrivals, from) = (self.trip_apart(site, state, pending)?, rank);
        }
        Ok(waiting.into_values().flatten().chain(arrivals).chain(others).collect())
    }

    /// The states that wait at `rank`, in the groups that are merged. In such a loop, those stay apart that
    /// have left an inner one after different counts, for the counter's step often follows from that.
    pub fn groups(
        &self,
        routine: &Routine,
        rank: u32,
        states: Vec<Box<State>>,
    ) -> Vec<Vec<Box<State>>> {
        if self.partitioned_at != Some(self.graph.frames.len()) || states.len() < FEWEST_COUNTS {
            return vec![states];
        }
        let held = |state: &State, index: usize| state.registers.general[index].range.single();
        let counts = |index: usize| {
            let all: Option<BTreeSet<u32>> = states.iter().map(|it| held(it, index)).collect();
            all.map_or(0, |all| all.len())
        };
        let live = routine.graph.live_in(routine.id(rank)) & RegisterSet::CORE;
        let wanted = FEWEST_COUNTS..=self.graph.plan.heuristics.most_partitions as usize;
        let Some(index) = live.iter().map(Register::index).find(|&it| wanted.contains(&counts(it)))
        else {
            return vec![states];
        };
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        states
            .into_iter()
            .for_each(|state| groups.entry(held(&state, index)).or_default().push(state));
        groups.into_values().collect()
    }

    /// A state for each of `values`, which are all that `value` can be, with that in `spot`.
    fn split(
        &mut self,
        state: Box<State>,
        spot: Spot,
        value: Value,
        values: &[u32],
    ) -> Vec<(Box<State>, u32)> {
        let (mut rest, mut parts) = (Some(state), Vec::new());
        for (index, &one) in values.iter().enumerate() {
            let Some(state) = rest.take() else { break };
            let is_it = match index + 1 == values.len() {
                true => Value::TRUE,
                false => {
                    state.tracker(&mut self.graph.terms).compare_with(Compare::Equal, value, one)
                }
            };
            let [part, others] = self.graph.fork(state, is_it, Label::Other);
            rest = others;
            if let Some(mut part) = part {
                let constant = self.graph.constant(one);
                set_spot(&mut self.graph, &mut part, spot, constant);
                parts.push((part, one));
            }
        }
        parts
    }
}
