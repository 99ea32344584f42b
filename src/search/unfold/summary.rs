//! Loops that are not unrolled: studying one, and putting its summary in the dag.

use super::ask::Context;
use super::invariant::{Change, Invariant, Trial};
use super::limit::{Basis, Limit, new_variables};
use super::routine::{Pending, Routine};
use super::state::State;
use super::{Halt, Scouting, Unfolder};
use crate::scenario::Shared;
use crate::search::dag::{Cause, NodeId, Note, Repeat};
use crate::search::{Gap, Hazard};
use crate::value::{Compare, Domain, Logic, Range, Term, Value};

pub const MOST_ROUNDS: usize = 48;
/// A study may cost this much work, or as much as this many turns.
const STUDY_WORK: u64 = 400_000;
const STUDY_TURNS: u64 = 40;
/// On a concrete run a study may fork this often: with more, its summary would be far from exact.
const FEW_FORKS: u64 = 256;
/// Stands for any number of turns where they cost nothing.
const MANY_TURNS: u64 = 1 << 16;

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

pub struct Study {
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
    skipped_a_store: bool,
    /// Some path writes a constant to a register.
    pub signals: bool,
    /// Some path cannot be followed.
    pub has_gap: bool,
}

/// What the turns of a summary come to.
#[derive(Clone, Copy)]
pub enum Turns {
    AtMost(u32),
    /// A wait with no latency.
    Free,
    /// Once it has come back it always does.
    Endless,
    Unbounded,
}

impl Study {
    pub fn is_endless(&self, terms: &crate::value::Terms) -> bool {
        let staying = &self.trial.staying;
        !self.traits.leaves || new_variables(terms, &staying.facts, staying.horizon).is_empty()
    }
}

impl Unfolder<'_> {
    /// Runs one turn from the state. Those that come back are left waiting at the head.
    pub(super) fn turn(
        &mut self,
        site: Site,
        state: Box<State>,
        pending: &mut Pending,
    ) -> Result<Option<Box<State>>, Halt> {
        let (first, horizon, head) =
            (self.dag.next_node(), self.terms.next(), site.of().ranks.start);
        self.nesting += 1;
        let result = self
            .run_block(site.routine, head, state, pending)
            .and_then(|()| self.drive(site.routine, Some(site.index), site.of().body(), pending));
        self.nesting -= 1;
        result?;
        let again = self.merge_all(pending.take(head));
        self.add_region(first, horizon);
        Ok(again)
    }

    /// A state for the arrival after a number of turns that is within `limit`, and that number.
    fn after_turns(&mut self, state: &mut State, limit: Option<Limit>, most: u32) -> Option<Value> {
        let turns = self.fresh(Range::between(0, limit.map_or(most, |limit| limit.most.min(most))));
        let Some(limit) = limit else { return Some(turns) };
        let past = self.terms.compare(Compare::LessUnsigned, limit.last, turns.term);
        let within = self.terms.negate(past);
        self.assume(state, self.terms.value(within)).then_some(turns)
    }

    /// Runs a turn from a general state, shows `look` the dag, and takes the turn back.
    pub(super) fn trial<T>(
        &mut self,
        site: Site,
        first: &State,
        (invariant, limit, polled): (&Invariant, Option<Limit>, &[Shared]),
        scouting: bool,
        look: impl FnOnce(&mut Self, [NodeId; 2]) -> T,
    ) -> Result<Option<(Trial, Traits, T)>, Halt> {
        let is_concrete = self.is_concrete;
        let (mark, exits, horizon) = (self.dag.mark(), self.dag.exits.len(), self.terms.next());
        let mut general = Box::new(first.clone());
        (general.trail.iteration, general.busy) = (Some(0), Term::FALSE);
        let Some(turns) = self.after_turns(&mut general, limit, u32::MAX) else {
            self.dag.go_back(mark);
            return Ok(None);
        };
        self.generalise(&mut general, invariant, Some(turns), false);
        let head = self.close(&mut general, 1);
        self.refresh(&mut general, site.of().head(), polled);
        self.is_concrete = is_concrete;
        let outer = self.scouting;
        self.scouting = outer.or(scouting.then(Scouting::default));
        self.trials += 1;
        let (mut pending, signals) = (Pending::default(), self.signals);
        let result = self.turn(site, general.clone(), &mut pending);
        self.trials -= 1;
        let skipped_a_store = self.scouting.is_some_and(|scouting| scouting.skipped_a_store);
        self.scouting = outer.and(self.scouting);
        let stops = self.dag.exits.len() > exits;
        let has_gap =
            self.dag.exits[exits..].iter().any(|exit| matches!(exit.cause, Cause::Gap(_)));
        let found = result.map(|again| {
            let mut again = again?;
            if self.takes_cases {
                self.sharpen(&mut again, invariant);
            }
            let end = self.close(&mut again, 1);
            let staying =
                Context { facts: self.guards.conditions(again.guard, general.guard), horizon };
            let (leaves, signals) = (pending.count() > 0, self.signals > signals);
            let traits = Traits { leaves, stops, skipped_a_store, signals, has_gap };
            Some((
                Trial { general, again, turns: Some(turns), staying },
                traits,
                look(self, [head, end]),
            ))
        });
        self.dag.go_back(mark);
        found
    }

    pub(super) fn settle(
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
            match self.absorb(invariant, first, &mut trial) {
                Some(true) => {}
                Some(false) => return Ok(Some((trial, traits))),
                None => break,
            }
        }
        Ok(None)
    }

    /// Finds an invariant and a limit for the loop that `first` is about to turn, if they come cheaply.
    /// With `polled` only a wait is of interest.
    pub(super) fn study(
        &mut self,
        site: Site,
        first: &State,
        polled: Option<Vec<Shared>>,
        turn_work: u64,
    ) -> Result<Option<Study>, Halt> {
        self.if_cheap(turn_work, |this| this.study_fully(site, &mut first.clone(), polled))
    }

    /// Gives `study` up once it has cost more than one may.
    pub(super) fn if_cheap(
        &mut self,
        turn_work: u64,
        study: impl FnOnce(&mut Self) -> Result<Option<Study>, Halt>,
    ) -> Result<Option<Study>, Halt> {
        let (outer, coarse) = (self.ceiling, self.findings.coarse);
        self.ceiling =
            outer.min(self.work + STUDY_WORK.max(self.plan.unroll).max(STUDY_TURNS * turn_work));
        let is_spare = self.trials == 0 && self.runs_concretely();
        if is_spare {
            self.forks_left = FEW_FORKS;
        }
        let result = study(self);
        if is_spare {
            self.forks_left = u64::MAX;
        }
        (self.ceiling, self.findings.coarse) = (outer, coarse);
        match result {
            Err(Halt::OutOfWork) if self.work <= outer => Ok(None),
            other => other,
        }
    }

    /// Until the limit is known a counter may be anything, and so may a pointer that counts. So the
    /// first rounds only scout: they pass over what is stored through such pointers.
    fn study_fully(
        &mut self,
        site: Site,
        first: &mut State,
        polled: Option<Vec<Shared>>,
    ) -> Result<Option<Study>, Halt> {
        let (is_for_wait, polled) = (polled.is_some(), polled.unwrap_or_default());
        let mut invariant = Invariant::default();
        let Some((mut trial, mut traits)) =
            self.settle(site, first, &mut invariant, None, &polled, true)?
        else {
            return Ok(None);
        };
        if is_for_wait && self.leaves_traces(first, &invariant) {
            return Ok(None);
        }
        let mut limit =
            traits.leaves.then(|| self.find_limit(first, &invariant, &mut trial)).flatten();
        if traits.skipped_a_store && self.scouting.is_none() {
            invariant.changes.retain(|_, change| matches!(change, Change::Counter { .. }));
            loop {
                let Some(settled) =
                    self.settle(site, first, &mut invariant, limit, &polled, false)?
                else {
                    return Ok(None);
                };
                (trial, traits) = settled;
                match limit {
                    Some(assumed) if !self.stops_at(assumed.last, &trial) => limit = None,
                    Some(_) => break,
                    None => {
                        limit = self.find_limit(first, &invariant, &mut trial);
                        break;
                    }
                }
            }
        }
        Ok(Some(Study { invariant, limit, trial, traits, polled }))
    }

    /// Puts the loop's whole turns, and then its last, in the dag.
    pub(super) fn summarise(
        &mut self,
        site: Site,
        mut state: Box<State>,
        study: &Study,
        turns: Turns,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        let address = site.of().head();
        // What is watched may first happen in a later turn.
        let is_watched = self.plan.watch.is_some() || self.is_preemptible();
        if matches!(turns, Turns::Endless) && !study.traits.stops && !is_watched {
            if let Some(again) = self.turn(site, state, pending)? {
                self.exit(again, Cause::Hazard(Hazard::Endless), address, None);
            }
            return Ok(());
        }
        let counts =
            study.invariant.changes.values().any(|change| matches!(change, Change::Counter { .. }));
        let most = match turns {
            Turns::AtMost(most) => most,
            Turns::Free if !counts => 1,
            _ => u32::MAX,
        };
        let horizon = self.terms.next();
        let Some(made) = self.after_turns(&mut state, study.limit, most) else { return Ok(()) };
        let (repeat, most) = (self.dag.repeats.len(), made.range.unsigned().1);
        let counted = !matches!(turns, Turns::Free);
        self.dag.repeats.push(Repeat {
            address,
            head: NodeId::START,
            again: NodeId::START,
            turns: made.term,
            most: most.into(),
            last: study.limit.map_or(Term::FALSE, |limit| limit.last),
            is_limited: matches!(turns, Turns::AtMost(_)),
            counted,
            staying: Vec::new(),
            horizon,
        });
        let head = match turns {
            Turns::AtMost(_) | Turns::Free => {
                let ways = self.ways_round(repeat, made.term, most, counted);
                self.by_one_of(&mut state, ways)
            }
            Turns::Endless | Turns::Unbounded => self.close(&mut state, 1),
        };
        // With no limit the count may wrap, and then zero does not mean that nothing has changed.
        let may_wrap = counts && matches!(turns, Turns::Endless | Turns::Unbounded);
        self.generalise(&mut state, &study.invariant, Some(made), !may_wrap);
        self.refresh(&mut state, address, &study.polled);
        let guard = state.guard;
        (self.dag.repeats[repeat].head, self.dag.repeats[repeat].again) = (head, head);
        let Some(mut again) = self.turn(site, state, pending)? else { return Ok(()) };
        if !counted {
            self.watch_wait(&mut again, address);
        }
        let node = self.close(&mut again, 1);
        self.dag.repeats[repeat].again = node;
        self.dag.repeats[repeat].staying = self.guards.conditions(again.guard, guard);
        match turns {
            Turns::Endless => {
                self.record_exit(node, again.guard, Cause::Hazard(Hazard::Endless), address, None)
            }
            Turns::Unbounded => {
                self.record_exit(node, again.guard, Cause::Gap(Gap::UnboundedLoop), address, None)
            }
            Turns::AtMost(_) | Turns::Free => {
                if study
                    .limit
                    .is_some_and(|limit| limit.basis == Basis::States && limit.most == most)
                {
                    let is_circling = self.terms.compare_with(Compare::Equal, made.term, most);
                    let guard = self.guards.assume(again.guard, is_circling);
                    self.record_exit(node, guard, Cause::Hazard(Hazard::Endless), address, None);
                }
            }
        }
        Ok(())
    }

    /// No whole turn, some, or all: the last is what the bound is about, so it can be asked for.
    fn ways_round(
        &mut self,
        repeat: usize,
        made: Term,
        most: u32,
        counted: bool,
    ) -> Vec<(Term, Vec<crate::search::dag::Step>)> {
        let [none, all] =
            [0, most].map(|count| self.terms.compare_with(Compare::Equal, made, count));
        let either = if counted { self.terms.logic(Logic::Or, none, all) } else { none };
        let (some, most) = (self.terms.negate(either), u64::from(most));
        let mut ways = vec![(none, Vec::new())];
        let mut add = |condition, least, most| {
            if 1 <= least && least <= most {
                ways.push((condition, vec![self.dag.note(Note::Repeat { repeat, least, most })]));
            }
        };
        if counted {
            add(some, 1, most.saturating_sub(1));
            add(all, most, most);
        } else {
            add(some, 1, MANY_TURNS);
        }
        ways
    }
}
