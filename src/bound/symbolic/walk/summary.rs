//! Loops that are not unrolled: finding an invariant of one, and putting its summary in the dag.

use super::executor::Executor;
use super::routine::{Pending, Routine};
use crate::bound::dag::Basis;
use crate::bound::dag::{Cause, NodeId, Note, Repeat};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::{Context, Own, State};
use crate::bound::symbolic::induction::{
    Change, Invariant, Limit, Trial, absorb, at_spot, find_limit, generalise, limit_by_range,
    new_variables, sharpen, stops_at,
};
use crate::bound::symbolic::step::Scouting;
use crate::image::Address;
use crate::problem::Shared;
use crate::value::{Compare, Domain, Logic, Range, Term, Value};

pub const MOST_ROUNDS: usize = 48;
/// Stands for any number of iterations where they cost nothing.
const MANY_TRIPS: u64 = 1 << 16;
/// A modular execution first looks for a limit below this.
const FEW_TRIPS: u32 = 1 << 12;

/// One loop of one routine.
#[derive(Clone, Copy)]
pub struct Site<'r> {
    pub routine: &'r Routine,
    pub index: usize,
}

impl Site<'_> {
    pub fn of(&self) -> &super::routine::Loop {
        &self.routine.loops[self.index]
    }
}

pub struct Induction {
    pub invariant: Invariant,
    pub limit: Option<Limit>,
    /// The last trial, which changed nothing in the invariant.
    pub trial: Trial,
    pub traits: Traits,
    /// The variables of handlers that change at each arrival.
    pub polled: Vec<Shared>,
}

#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// Some path leaves the loop.
    leaves: bool,
    /// Some path stops inside it.
    stops: bool,
    pub skipped_a_store: bool,
    /// Some path writes a constant to a register.
    pub signals: bool,
    /// It is a wait that lasts for as long as the flash is busy.
    pub awaits_flash: bool,
    /// Some path cannot be followed.
    pub has_gap: bool,
    /// The first gap that ends a path. The invariant leaves out what that path would go on to do.
    pub cut_at: Option<(Gap, Address)>,
}

/// What the iterations of a summary come to.
#[derive(Clone, Copy)]
pub enum Trips {
    AtMost(u32),
    /// A wait with no latency.
    Free,
    /// Once it has come back it always does.
    Endless,
    Unbounded,
}

impl Induction {
    /// Whether the loop stores to more places than can be followed.
    pub fn forgets(&self) -> bool {
        !self.invariant.forgotten.is_empty()
    }

    pub fn is_endless(&self, terms: &crate::value::Terms) -> bool {
        let staying = &self.trial.staying;
        !self.traits.leaves || new_variables(terms, &staying.facts, staying.horizon).is_empty()
    }
}

impl Executor<'_> {
    /// Runs one iteration from the state, and gives those that come back as one.
    pub fn trip(
        &mut self,
        site: Site,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<Option<Box<State>>, Halt> {
        let (first, horizon) = (self.graph.dag.next_node(), self.graph.terms.next());
        let again = self.trip_apart(site, state, pending)?;
        let again = self.graph.merge_all(again);
        self.add_region(first, horizon);
        Ok(again)
    }

    /// The same, without merging them.
    pub fn trip_apart(
        &mut self,
        site: Site,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<Vec<Box<State>>, Halt> {
        let head = site.of().ranks.start;
        self.nesting += 1;
        let result = self
            .run_block(site.routine, head, state, pending)
            .and_then(|()| self.drive(site.routine, Some(site.index), site.of().body(), pending));
        self.nesting -= 1;
        result.map(|()| pending.take(head))
    }

    /// A state for the arrival after a number of iterations that is within `limit`, and that
    /// number.
    fn after_trips(&mut self, state: &mut State, limit: Option<Limit>, most: u32) -> Option<Value> {
        let trips =
            self.graph.fresh(Range::between(0, limit.map_or(most, |limit| limit.most.min(most))));
        let Some(limit) = limit else { return Some(trips) };
        let past = self.graph.terms.compare(Compare::LessUnsigned, limit.last, trips.term);
        let within = self.graph.terms.negate(past);
        self.graph.assume(state, self.graph.terms.value(within)).then_some(trips)
    }

    /// Runs an iteration from a general state, shows `look` the dag, and takes the iteration back.
    pub fn trial<T>(
        &mut self,
        site: Site,
        first: &State,
        (invariant, limit, polled): (&Invariant, Option<Limit>, &[Shared]),
        scouting: bool,
        look: impl FnOnce(&mut Self, [NodeId; 2]) -> T,
    ) -> Result<Option<(Trial, Traits, T)>, Halt> {
        let is_concrete = self.graph.meter.is_concrete;
        let (mark, exits, horizon) =
            (self.graph.dag.mark(), self.graph.dag.exits.len(), self.graph.terms.next());
        let mut general = Box::new(first.clone());
        (general.trail.iteration, general.busy) = (Some(0), Term::FALSE);
        let Some(trips) = self.after_trips(&mut general, limit, u32::MAX) else {
            self.graph.dag.go_back(mark);
            return Ok(None);
        };
        generalise(&mut self.graph, &mut general, invariant, Some(trips), false);
        let head = self.graph.close(&mut general, 1);
        self.refresh(&mut general, site.of().head(), polled);
        self.graph.meter.is_concrete = is_concrete;
        let outer = self.records.scouting;
        self.records.scouting = outer.or(scouting.then(Scouting::default));
        self.graph.trials += 1;
        let (mut pending, signals) = (Pending::default(), self.records.signals.len());
        let result = self.trip(site, general.clone(), &mut pending);
        self.graph.trials -= 1;
        let skipped_a_store =
            self.records.scouting.is_some_and(|scouting| scouting.skipped_a_store);
        self.records.scouting = outer.and(self.records.scouting);
        let stops = self.graph.dag.exits.len() > exits;
        let has_gap =
            self.graph.dag.exits[exits..].iter().any(|exit| matches!(exit.cause, Cause::Gap(_)));
        let cut_at = self.graph.dag.exits[exits..].iter().find_map(|exit| match exit.cause {
            Cause::Gap(gap) if gap != Gap::UnboundedLoop => Some((gap, exit.at)),
            _ => None,
        });
        let found = result.map(|again| {
            let mut again = again?;
            if self.records.takes_cases {
                sharpen(&mut self.graph, &mut again, invariant);
            }
            let end = self.graph.close(&mut again, 1);
            let staying = Context {
                facts: self.graph.guards.conditions(again.guard, general.guard),
                horizon,
            };
            let (leaves, signals) = (pending.count() > 0, self.records.signals.len() > signals);
            let traits = Traits {
                leaves,
                stops,
                skipped_a_store,
                signals,
                awaits_flash: false,
                has_gap,
                cut_at,
            };
            Some((
                Trial { general, again, trips: Some(trips), staying },
                traits,
                look(self, [head, end]),
            ))
        });
        self.graph.dag.go_back(mark);
        self.graph.check_limits().and(found)
    }

    pub fn settle(
        &mut self,
        site: Site,
        first: &mut State,
        invariant: &mut Invariant,
        limit: Option<Limit>,
        polled: &[Shared],
        scouting: bool,
    ) -> Result<Option<(Trial, Traits)>, Halt> {
        for _ in 0..MOST_ROUNDS {
            let Some((mut trial, traits, ())) =
                self.trial(site, first, (invariant, limit, polled), scouting, |_, _| ())?
            else {
                break;
            };
            match absorb(&mut self.graph, invariant, first, &mut trial) {
                Some(true) => {}
                Some(false) => return Ok(Some((trial, traits))),
                None => break,
            }
        }
        Ok(None)
    }

    /// Finds an invariant and a limit for the loop that `first` is at the head of, if they come cheaply.
    /// With `polled` only a wait is of interest.
    pub fn induction(
        &mut self,
        site: Site,
        first: &State,
        polled: Option<Vec<Shared>>,
        trip_work: u64,
    ) -> Result<Option<Induction>, Halt> {
        self.if_cheap(trip_work, |this| this.full_induction(site, &mut first.clone(), polled, None))
    }

    /// Gives `induction` up once it has cost more than one may.
    pub fn if_cheap(
        &mut self,
        trip_work: u64,
        induction: impl FnOnce(&mut Self) -> Result<Option<Induction>, Halt>,
    ) -> Result<Option<Induction>, Halt> {
        let (outer, coarse) = (self.graph.meter.ceiling, self.graph.findings.coarse);
        let (plan, began) = (self.graph.plan, self.graph.meter.work);
        let most = plan
            .heuristics
            .invariant_work
            .max(plan.unroll)
            .max(plan.heuristics.invariant_trips * trip_work);
        if !self.graph.is_modular() {
            self.graph.meter.ceiling = outer.min(began + most);
        }
        let is_spare = self.graph.trials == 0 && self.graph.runs_concretely();
        if is_spare {
            self.graph.meter.forks_left = self.graph.plan.heuristics.invariant_forks;
        }
        let result = induction(self);
        if is_spare {
            self.graph.meter.forks_left = u64::MAX;
        }
        (self.graph.meter.ceiling, self.graph.findings.coarse) = (outer, coarse);
        match result {
            Err(Halt::OutOfWork) if self.graph.meter.work <= outer => Ok(None),
            other => other,
        }
    }

    /// Until the limit is known a counter may be anything, and so may a pointer that counts. So the
    /// first rounds only scout: they pass over what is loaded and stored through such pointers.
    pub fn full_induction(
        &mut self,
        site: Site,
        first: &mut State,
        polled: Option<Vec<Shared>>,
        declared: Option<u32>,
    ) -> Result<Option<Induction>, Halt> {
        let (is_for_wait, polled) = (polled.is_some(), polled.unwrap_or_default());
        let (is_modular, stack) = (!is_for_wait && self.graph.is_modular(), first.stack_pointer());
        let key = |scouting| is_modular.then_some((site.of().head(), stack, scouting));
        // With few iterations no index wraps, so ranges show most limits. One below that number holds.
        let few =
            Limit { last: self.graph.terms.word(FEW_TRIPS), most: FEW_TRIPS, basis: Basis::Range };
        let (mut invariant, mut assumed) = (Invariant::default(), is_modular.then_some(few));
        self.resume(key(true), first, &mut invariant);
        let (mut trial, mut traits, by_range) = loop {
            let Some((mut trial, traits)) =
                self.settle(site, first, &mut invariant, assumed, &polled, true)?
            else {
                return Ok(None);
            };
            let by_range = assumed
                .and_then(|_| limit_by_range(&mut self.graph, first, &invariant, &mut trial));
            let by_range = by_range.filter(|limit| limit.most < FEW_TRIPS && traits.leaves);
            if by_range.is_some() || assumed.take().is_none() {
                break (trial, traits, by_range);
            }
        };
        self.summaries.invariants.extend(key(true).map(|key| (key, invariant.clone())));
        if is_for_wait && self.leaves_traces(first, &invariant) {
            return Ok(None);
        }
        let mut limit = by_range
            .or_else(|| traits.leaves.then(|| self.limit(site, first, &invariant, &mut trial))?);
        if limit.is_none() && traits.leaves && !traits.skipped_a_store && self.may_walk_heap(site) {
            limit = self.limit_by_nodes(site, first, &invariant)?;
        }
        let declared =
            declared.filter(|&most| traits.leaves && limit.is_none_or(|it| it.most > most));
        if let Some(most) = declared {
            limit = Some(Limit { last: self.graph.terms.word(most), most, basis: Basis::Declared });
        }
        // A jump through a table is only cut because the scout did not read it.
        if (traits.skipped_a_store || traits.cut_at.is_some()) && self.records.scouting.is_none() {
            invariant.changes.retain(|_, change| matches!(change, Change::Counter { .. }));
            self.resume(key(false), first, &mut invariant);
            loop {
                let Some(settled) =
                    self.settle(site, first, &mut invariant, limit, &polled, false)?
                else {
                    return Ok(None);
                };
                (trial, traits) = settled;
                let now = by_range
                    .and_then(|_| limit_by_range(&mut self.graph, first, &invariant, &mut trial));
                match limit {
                    Some(_) if declared.is_some() => break,
                    Some(assumed) if now.is_some_and(|now| now.most <= assumed.most) => break,
                    Some(assumed) if !stops_at(&mut self.graph, assumed.last, &trial) => {
                        limit = None
                    }
                    Some(_) => break,
                    None => {
                        limit = self.limit(site, first, &invariant, &mut trial);
                        break;
                    }
                }
            }
            self.summaries.invariants.extend(key(false).map(|key| (key, invariant.clone())));
        }
        if is_for_wait && self.leaves_traces(first, &invariant) {
            return Ok(None);
        }
        Ok(Some(Induction { invariant, limit, trial, traits, polled }))
    }

    /// A modular execution gives the solver little time, so where that leaves no limit it tries again,
    /// until that has once been in vain.
    fn limit(
        &mut self,
        site: Site,
        first: &mut State,
        invariant: &Invariant,
        trial: &mut Trial,
    ) -> Option<Limit> {
        let (graph, head) = (&mut self.graph, site.of().head());
        let undecided = graph.meter.undecided;
        let limit = find_limit(graph, first, invariant, trial);
        let hints = self.records.learned.loops.entry(head).or_default();
        if limit.is_some()
            || graph.meter.undecided == undecided
            || !graph.findings.is_modular
            || hints.defies_solver
        {
            return limit;
        }
        graph.meter.is_last_try = true;
        let limit = find_limit(graph, first, invariant, trial);
        (graph.meter.is_last_try, hints.defies_solver) = (false, limit.is_none());
        limit
    }

    /// Starts from the loop's last invariant, so that a nest does not multiply the rounds of its loops.
    fn resume(
        &mut self,
        key: Option<(Address, Option<u32>, bool)>,
        first: &mut State,
        invariant: &mut Invariant,
    ) {
        let Some(earlier) = key.and_then(|key| self.summaries.invariants.get(&key)) else { return };
        for (&spot, &change) in &earlier.changes {
            let change = match (change, at_spot(&mut self.graph, first, spot)) {
                (Change::Varying { range, loosened }, Some(start)) => {
                    Change::Varying { range: range.join(start.range), loosened }
                }
                (Change::Counter { mask, .. }, Some(start)) if start.range.unsigned().1 <= mask => {
                    change
                }
                _ => continue,
            };
            invariant.changes.entry(spot).or_insert(change);
        }
    }

    /// Puts the loop's whole iterations, and then its last, in the dag.
    pub fn summarise(
        &mut self,
        site: Site,
        mut state: Box<State>,
        induction: &Induction,
        trips: Trips,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        let address = site.of().head();
        if let Some((gap, at)) = induction.traits.cut_at {
            let node = self.graph.close(&mut state, 1);
            self.graph.record_exit(node, state.guard, Cause::Gap(gap), at, None);
        }
        if induction.traits.awaits_flash {
            self.graph.hold_word(&mut state, Own::Erasing, Value::FALSE);
        }
        // What is watched may first happen in a later iteration.
        let is_watched = self.graph.plan.watch.is_some() || self.graph.is_preemptible();
        if matches!(trips, Trips::Endless) && !induction.traits.stops && !is_watched {
            if let Some(again) = self.trip(site, state, pending)? {
                self.graph.exit(again, Cause::Hazard(Hazard::Endless), address, None);
            }
            return Ok(());
        }
        let counts = induction
            .invariant
            .changes
            .values()
            .any(|change| matches!(change, Change::Counter { .. }));
        let most = match trips {
            Trips::AtMost(most) => most,
            Trips::Free if !counts => 1,
            _ => u32::MAX,
        };
        let horizon = self.graph.terms.next();
        let Some(made) = self.after_trips(&mut state, induction.limit, most) else { return Ok(()) };
        let (repeat, most) = (self.graph.dag.repeats.len(), made.range.unsigned().1);
        let counted = !matches!(trips, Trips::Free);
        self.graph.dag.repeats.push(Repeat {
            address,
            head: NodeId::START,
            again: NodeId::START,
            trips: made.term,
            most: most.into(),
            last: induction.limit.map_or(Term::FALSE, |limit| limit.last),
            is_limited: matches!(trips, Trips::AtMost(_)),
            basis: induction.limit.filter(|limit| limit.most == most).map(|limit| limit.basis),
            counted,
            staying: Vec::new(),
            horizon,
        });
        let head = match trips {
            Trips::AtMost(_) | Trips::Free => {
                let ways = self.ways_round(repeat, made.term, most, counted);
                self.graph.by_one_of(&mut state, ways)
            }
            Trips::Endless | Trips::Unbounded => self.graph.close(&mut state, 1),
        };
        // With no limit the count may wrap, and then zero does not mean that nothing has changed.
        let may_wrap = counts && matches!(trips, Trips::Endless | Trips::Unbounded);
        generalise(&mut self.graph, &mut state, &induction.invariant, Some(made), !may_wrap);
        self.refresh(&mut state, address, &induction.polled);
        let guard = state.guard;
        (self.graph.dag.repeats[repeat].head, self.graph.dag.repeats[repeat].again) = (head, head);
        let Some(mut again) = self.trip(site, state, pending)? else { return Ok(()) };
        if !counted {
            self.stepper().watch_wait(&mut again, address);
        }
        let node = self.graph.close(&mut again, 1);
        self.graph.dag.repeats[repeat].again = node;
        self.graph.dag.repeats[repeat].staying = self.graph.guards.conditions(again.guard, guard);
        match trips {
            Trips::Endless => self.graph.record_exit(
                node,
                again.guard,
                Cause::Hazard(Hazard::Endless),
                address,
                None,
            ),
            Trips::Unbounded => self.graph.record_exit(
                node,
                again.guard,
                Cause::Gap(Gap::UnboundedLoop),
                address,
                None,
            ),
            Trips::AtMost(_) | Trips::Free => {
                if induction
                    .limit
                    .is_some_and(|limit| limit.basis == Basis::States && limit.most == most)
                {
                    let is_circling =
                        self.graph.terms.compare_with(Compare::Equal, made.term, most);
                    let guard = self.graph.guards.assume(again.guard, is_circling);
                    self.graph.record_exit(
                        node,
                        guard,
                        Cause::Hazard(Hazard::Endless),
                        address,
                        None,
                    );
                }
            }
        }
        Ok(())
    }

    /// No whole iteration, some, or all: the last is what the bound is about, so it can be asked
    /// for.
    fn ways_round(
        &mut self,
        repeat: usize,
        made: Term,
        most: u32,
        counted: bool,
    ) -> Vec<(Term, Vec<crate::bound::dag::Step>)> {
        let [none, all] =
            [0, most].map(|count| self.graph.terms.compare_with(Compare::Equal, made, count));
        let either = if counted { self.graph.terms.logic(Logic::Or, none, all) } else { none };
        let (some, most) = (self.graph.terms.negate(either), u64::from(most));
        let mut ways = vec![(none, Vec::new())];
        let mut add = |condition, least, most| {
            if 1 <= least && least <= most {
                ways.push((
                    condition,
                    vec![self.graph.dag.note(Note::Repeat { repeat, least, most })],
                ));
            }
        };
        if counted {
            add(some, 1, most.saturating_sub(1));
            add(all, most, most);
        } else {
            add(some, 1, MANY_TRIPS);
        }
        ways
    }
}
