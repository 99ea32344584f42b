//! Summaries of callees.
//!
//! A summarised callee is executed once from an outline of its caller's state, into a dag of its own.
//! Each call that fits the outline then stands for all the paths of that dag, timed from the state
//! that the call is in. A hurried execution does this for callees that only compute, such as
//! soft-float routines, and a modular one for every large callee.

use super::executor::Executor;
use super::summaries::{CallSite, Effects, Summary};
use crate::bound::dag::{Callee, Cause, Exit, NodeId, Note, Sight};
use crate::bound::exits::ask_about;
use crate::bound::guard::Guard;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::arithmetic::Kind;
use crate::bound::symbolic::graph::{
    Caller, Cell, Context, MODES, Memory, Outline, SINGLES, State, Trail, values_of,
};
use crate::bound::symbolic::sharing::Running;
use crate::bound::symbolic::step::FRAMES;
use crate::image::Address;
use crate::isa::{Register, RegisterSet, Size};
use crate::solver::Answer;
use crate::value::{Compare, Domain, Node, Range, Term};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

/// A computation is summarised if executing it takes so much work.
const WORTHWHILE: std::ops::Range<u64> = 60..40_000;
/// r4 to r11.
const PRESERVED: std::ops::Range<usize> = 4..12;
/// A call site with this many summaries gets no more.
const MOST_VARIANTS: usize = 24;

pub type Arguments = Vec<(usize, Outline)>;

impl Executor<'_> {
    /// A summary that covers the call which `state` is at the start of, if one is wanted.
    pub fn summary_for(
        &mut self,
        state: &mut State,
        site: Option<CallSite>,
    ) -> Result<Option<Rc<Summary>>, Halt> {
        let (is_modular, summaries) = (self.graph.is_modular(), &self.summaries);
        let work = self.records.learned.work.get(&state.pc).copied().unwrap_or(0);
        // Hard questions alone are no reason: a summary would only hide their answers.
        let is_hurried =
            self.graph.is_hurried() && self.graph.meter.work >= self.graph.plan.hurry_after / 8;
        let as_computation = (is_hurried || is_modular)
            && work >= WORTHWHILE.start
            && !summaries.impure.contains(&state.pc);
        let as_any = is_modular
            && work >= self.graph.plan.heuristics.large_callee
            && self.records.purity.below.is_none()
            && self.records.running == Running::Program
            && state.trail.iteration.is_some();
        let is_refused = self.records.purity.is_spoilt
            || summaries.refused.contains(&state.pc)
            || self.reach.is_some();
        let site = site.filter(|_| !is_refused && (as_computation || as_any));
        let Some(site) = site else { return Ok(None) };
        let given = self.arguments(state);
        if !as_any {
            let general = self.of_computation(site, given);
            return general.map_or(Ok(None), |general| self.summary(site, general, state, true));
        }
        self.summary(site, given, state, false)
    }

    /// The registers that the callee reads, and those that say what mode the core is in.
    fn arguments(&mut self, state: &mut State) -> Arguments {
        let routine = self.routine(state.pc);
        let graph = &routine.graph;
        let live = graph.live_in_given(graph.entry(), RegisterSet::EMPTY);
        let singles = graph.singles_read().0;
        let core = live.iter().map(Register::index).filter(|&index| index < 4);
        let singles =
            (0..4).filter(|index| singles >> index & 1 == 1).map(|index| SINGLES.start + index);
        let values: Vec<_> =
            values_of(&mut state.registers).into_iter().map(|value| *value).collect();
        let wanted = core.chain(singles).chain(MODES).chain([SINGLES.end]);
        wanted.map(|index| (index, self.graph.outline(state, values[index]))).collect()
    }

    /// Only those that say what mode the core is in.
    pub(super) fn modes(&mut self, state: &State) -> Arguments {
        let mut all = self.arguments(&mut state.clone());
        all.retain(|(index, _)| MODES.contains(index) || *index == SINGLES.end);
        all
    }

    /// The arguments that a computation is summarised for: only its first few sets of constants count.
    /// `None` if they say too much to be forgotten.
    fn of_computation(&self, site: CallSite, mut given: Arguments) -> Option<Arguments> {
        let heuristics = &self.graph.plan.heuristics;
        let count = |outline: &Outline| match outline {
            Outline::Among(all) => all.len() as u64,
            Outline::Within(range) => range.count(),
        };
        let is_number = |index: usize| index < 4 || SINGLES.contains(&index);
        let is_constant = given.iter().all(|(index, one)| count(one) == 1 || !is_number(*index));
        let is_telling = given.iter().any(|(index, one)| {
            *index == 0 && (2..heuristics.telling_values).contains(&count(one))
        });
        let has_room =
            self.summaries.known.get(&site).map_or(0, Vec::len) < heuristics.callee_variants;
        for (_, one) in given
            .iter_mut()
            .filter(|(index, one)| is_number(*index) && (count(one) > 1 || !has_room))
        {
            *one = Outline::ANY;
        }
        (!is_constant && !is_telling).then_some(given)
    }

    fn summary(
        &mut self,
        site: CallSite,
        given: Arguments,
        caller: &State,
        is_pure: bool,
    ) -> Result<Option<Rc<Summary>>, Halt> {
        let known = self.summaries.known.get(&site).cloned().unwrap_or_default();
        let is_constant =
            |one: &Outline| matches!(one, Outline::Within(range) if range.single().is_some());
        for summary in known.iter().filter(|it| it.is_pure || !is_pure && it.saved == caller.saved)
        {
            // A constant says too much to be covered by anything else.
            let fits = summary.arguments.len() == given.len()
                && summary.arguments.iter().zip(&given).all(|(taken, one)| {
                    taken == one
                        || taken.0 == one.0 && taken.1.covers(&one.1) && !is_constant(&one.1)
                });
            if fits && self.graph.agrees(caller, &summary.memory) {
                return Ok(Some(summary.clone()));
            }
        }
        if known.len() >= MOST_VARIANTS {
            return Ok(None);
        }
        let earlier = known.last().filter(|_| !is_pure);
        let loosened = |(index, one): (usize, Outline)| match earlier
            .and_then(|it| it.arguments.iter().find(|taken| taken.0 == index))
        {
            Some((_, taken)) => (index, one.after(taken, Size::Word)),
            None => (index, one),
        };
        let given = given.into_iter().map(loosened).collect();
        self.summaries.refused.insert(site.callee);
        self.graph.callers.push(Caller::new(caller, earlier.map(|it| it.memory.clone())));
        let made =
            self.apart(site, is_pure, |this| this.summarise_call(site, given, caller, is_pure));
        self.graph.callers.pop();
        if is_pure || !matches!(made, Ok(None)) {
            self.summaries.refused.remove(&site.callee);
        }
        let made = made?.map(Rc::new);
        self.summaries.impure.extend((is_pure && made.is_none()).then_some(site.callee));
        self.summaries.known.entry(site).or_default().extend(made.clone());
        Ok(made)
    }

    /// Runs `make` with a dag and records of its own. A computation is given up once it does more.
    pub(super) fn apart(
        &mut self,
        site: CallSite,
        is_pure: bool,
        make: impl FnOnce(&mut Self) -> Result<Option<Summary>, Halt>,
    ) -> Result<Option<Summary>, Halt> {
        let (graph, records) = (&mut self.graph, &mut self.records);
        let outer = (
            std::mem::take(&mut graph.dag),
            std::mem::take(&mut graph.frames),
            std::mem::take(&mut graph.trials),
            std::mem::take(&mut records.accesses),
            std::mem::take(&mut records.polls),
            std::mem::take(&mut records.signals),
            std::mem::take(&mut records.walks),
            records.scouting.take(),
            std::mem::replace(&mut records.purity.below, is_pure.then_some(site.stack)),
        );
        let (began, ceiling, most) = (graph.meter.work, graph.meter.ceiling, graph.plan.most_work);
        graph.meter.ceiling = if is_pure { most.min(began + WORTHWHILE.end) } else { most };
        let made = make(self);
        let (graph, records) = (&mut self.graph, &mut self.records);
        let made = graph.check_limits().and(made);
        if graph.meter.halt.is_some() {
            graph.meter.halted_in.splice(..0, outer.1.iter().map(|frame| frame.start));
        }
        (
            graph.dag,
            graph.frames,
            graph.trials,
            records.accesses,
            records.polls,
            records.signals,
            records.walks,
            records.scouting,
            records.purity.below,
        ) = outer;
        // A summary serves many calls, so its work is not held against an induction or an outer summary.
        graph.meter.ceiling = most.min(ceiling + (graph.meter.work - began));
        let is_spoilt = std::mem::take(&mut records.purity.is_spoilt);
        match made {
            Ok(_) if is_spoilt => Ok(None),
            Err(Halt::OutOfWork) if is_pure && graph.meter.work <= graph.meter.ceiling => Ok(None),
            made => made,
        }
    }

    /// The callee's start, from any caller at `site` that passes `arguments`.
    pub(super) fn any_call(
        &mut self,
        site: CallSite,
        arguments: &Arguments,
        caller: &State,
    ) -> Box<State> {
        let mut state = Box::new(State {
            pc: site.callee,
            registers: caller.registers.clone(),
            memory: Memory::default(),
            forgotten: Default::default(),
            saved: caller.saved.clone(),
            facts: Default::default(),
            floats: Default::default(),
            passed: Default::default(),
            looked_up: None,
            guard: Guard::ALWAYS,
            trail: Trail::new(NodeId::START, Some(0)),
            busy: Term::FALSE,
            surely_busy: 0,
        });
        for (index, value) in values_of(&mut state.registers).into_iter().enumerate() {
            let outline = match arguments.iter().find(|given| given.0 == index) {
                _ if index == Register::SP.index() => Outline::Within(Range::exactly(site.stack)),
                _ if index == Register::LR.index() => Outline::Within(Range::exactly(site.link)),
                given => given.map_or(Outline::ANY, |given| given.1.clone()),
            };
            *value = self.graph.fresh_register(index, &outline);
        }
        state
    }

    fn summarise_call(
        &mut self,
        site: CallSite,
        arguments: Arguments,
        caller: &State,
        is_pure: bool,
    ) -> Result<Option<Summary>, Halt> {
        let (mut start, returns_to) =
            (self.any_call(site, &arguments, caller), Address::of_code(site.link));
        let mut ends = self.within_reach(site.callee, site.kind, |it| {
            it.invoke(start.clone(), None, Some(returns_to))
        })?;
        if ends.iter().any(|end| (end.pc, end.stack_pointer()) != (returns_to, Some(site.stack))) {
            return Ok(None);
        }
        let is_plain = |note: &Note| match *note {
            Note::Repeat { repeat, .. } => self.graph.dag.repeats[repeat].counted,
            _ => matches!(note, Note::Call(_) | Note::Sight(Sight::Stack(..))),
        };
        let is_plain = !ends.is_empty() && self.graph.dag.notes.iter().all(is_plain);
        let exits = if is_pure && !is_plain { Vec::new() } else { self.standing_exits(is_pure) };
        if is_pure && !(is_plain && exits.is_empty()) {
            return Ok(None);
        }
        let mut effects = Effects::default();
        if let Some(end) = ends.first_mut() {
            self.graph.dag.end = Some(self.graph.close(end, 1));
            self.restore_saved(&start, end);
            effects = self.effects(&mut start, end);
        }
        let dag = std::mem::take(&mut self.graph.dag);
        let taken = self.graph.callers.last_mut().map(|caller| std::mem::take(&mut caller.taken));
        Ok(Some(Summary {
            arguments,
            memory: Rc::new(taken.unwrap_or_default()),
            saved: start.saved,
            is_pure,
            paths: dag.end.is_some().then(|| Arc::new(Callee::new(dag))),
            exits,
            effects,
        }))
    }

    /// Gives each register that a callee is to preserve its first value, if only paths that no run
    /// takes have left another.
    fn restore_saved(&mut self, start: &State, end: &mut State) {
        let (graph, first) = (&mut self.graph, start.registers.general);
        let facts = graph.guards.conditions(end.guard, start.guard);
        let context = Context { facts, horizon: Term::FIRST };
        for index in PRESERVED {
            let (before, after) = (first[index], &mut end.registers.general[index]);
            if matches!(graph.terms.node(after.term), Node::Select(_, a, b) if [a, b].contains(&before.term))
            {
                let is_same = graph.terms.compare(Compare::Equal, before.term, after.term);
                let differs = graph.terms.negate(is_same);
                graph.meter.is_last_try = true;
                if matches!(graph.ask(&context, &[differs]), Answer::Unsat(_)) {
                    *after = before;
                }
                graph.meter.is_last_try = false;
            }
        }
    }

    /// An exit for each place that is not refuted. Hazards are only asked about `with_hazards`.
    fn standing_exits(&mut self, with_hazards: bool) -> Vec<Exit> {
        let (allowance, graph) = (self.graph.allowance(), &mut self.graph);
        let mut standing = BTreeMap::new();
        for exit in &graph.dag.exits {
            let is_asked = with_hazards || matches!(exit.cause, Cause::Gap(_));
            let mut ask =
                || ask_about(exit, &graph.terms, &graph.guards, &mut graph.asker, allowance);
            if !(standing.contains_key(&(exit.cause, exit.at))
                || is_asked && matches!(ask(), Answer::Unsat(_)))
            {
                standing.insert((exit.cause, exit.at), exit.clone());
            }
        }
        standing.into_values().collect()
    }

    fn effects(&mut self, start: &mut State, end: &mut State) -> Effects {
        let pairs = values_of(&mut start.registers).into_iter().zip(values_of(&mut end.registers));
        let changed = pairs.enumerate().filter(|(_, (before, after))| before.term != after.term);
        let changed: Vec<_> = changed.map(|(index, (_, after))| (index, *after)).collect();
        let (graph, mut stored, mut lost) = (&mut self.graph, Vec::new(), Vec::new());
        for key in end.memory.differences(&start.memory) {
            let after = graph.peek(end, key);
            if after == Cell::Unknown || graph.is_dead(end, key) {
                lost.push(key);
                continue;
            }
            let before = graph
                .callers
                .last()
                .and_then(|it| it.cells.get(&key))
                .cloned()
                .unwrap_or(Cell::Unknown);
            let mut pieces = Vec::new();
            for (offset, size) in after.layout() {
                let [old, new] = [&before, &after].map(|cell| {
                    cell.read(&mut start.tracker(&mut graph.terms), offset, size).map(|it| it.term)
                });
                if old != new {
                    pieces.push((offset, size, graph.outline_of_piece(end, &after, offset, size)));
                }
            }
            stored.push((key, pieces));
        }
        let [polls, signals] = [&mut self.records.polls, &mut self.records.signals].map(|log| {
            log.sort_unstable();
            log.dedup();
            std::mem::take(log)
        });
        Effects {
            results: changed
                .into_iter()
                .map(|(index, value)| (index, graph.outline(end, value)))
                .collect(),
            stored,
            lost,
            forgotten: end.forgotten.to_vec(),
            touched: std::mem::take(&mut self.records.accesses.touched),
            polls,
            signals,
            may_be_busy: end.busy != Term::FALSE,
            is_surely_busy: end.surely_busy > 0,
        }
    }

    /// Takes a state from the start of a callee to its return, if it has one.
    pub fn apply(
        &mut self,
        summary: &Summary,
        mut state: Box<State>,
        (from, to): (Address, Address),
    ) -> Option<Box<State>> {
        let (graph, effects) = (&mut self.graph, &summary.effects);
        graph.findings.coarse = true;
        for exit in &summary.exits {
            let node = graph.close(&mut state, 1);
            let mut here = graph.exit_here(node, state.guard, exit.cause, exit.at);
            here.calls.extend([from].iter().chain(&exit.calls));
            graph.dag.exits.push(here);
        }
        graph.note(&mut state, Note::Call(summary.paths.clone()?));
        // Persistence counts the nodes at which a line may miss.
        graph.close(&mut state, 1);
        for (index, outline) in &effects.results {
            *values_of(&mut state.registers)[*index] = graph.fresh_register(*index, outline);
        }
        effects.forgotten.iter().for_each(|&stretch| graph.forget(&mut state, stretch));
        effects.lost.iter().for_each(|&key| state.memory.set(key, Cell::Unknown));
        for (key, pieces) in &effects.stored {
            for (offset, size, outline) in pieces {
                let value = graph.fresh_like(outline);
                graph.put(&mut state, *key, *offset, *size, value);
            }
        }
        if effects.may_be_busy {
            state.busy = Term::TRUE;
        }
        if effects.is_surely_busy {
            state.surely_busy = graph.meter.work;
        }
        if !summary.is_pure {
            self.records.accesses.after_call(&effects.touched);
            self.records.polls.extend(&effects.polls);
            self.records.signals.extend(&effects.signals);
        }
        graph.meter.work += 8 + effects.stored.len() as u64;
        (state.pc, state.looked_up) = (to, None);
        Some(state)
    }
}

pub fn site_of(state: &State, returns_to: Address, kind: Option<Kind>) -> Option<CallSite> {
    let link = state.registers.general[Register::LR.index()].range.single();
    Some(CallSite {
        callee: state.pc,
        link: link.filter(|&link| link == returns_to.0 | 1)?,
        stack: state.stack_pointer().filter(|&top| top >= FRAMES)?,
        exception: state.registers.exception,
        kind,
    })
}
