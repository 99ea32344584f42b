//! Decides, iteration by iteration, whether to go on unrolling a loop.
//!
//! Unrolling is exact, and most loops end by their ranges alone. One that goes on is first shown to
//! the solver, which may know that no input gets this far; then it is given an invariant, and
//! summarised if unrolling it to its limit would cost too much.

use super::executor::Executor;
use super::routine::{Pending, Routine};
use super::summary::{Induction, Site, Trips};
use crate::bound::dag::Basis;
use crate::bound::dag::Cause;
use crate::bound::ending::{Gap, Hazard};
use crate::bound::guard::Guard;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::{Builder, State, values_of};
use crate::bound::symbolic::induction::Limit;
use crate::bound::symbolic::learned::LoopHints;
use crate::bound::symbolic::plan::MOST_UNROLLING;
use crate::image::Address;
use crate::isa::Registers;
use crate::problem::Shared;
use crate::value::Range;

/// A limit above this says little more than that the loop ends.
const ALL_OF_A_TYPE: u32 = 1 << 30;
/// A loop that walks along a variable for so many iterations has left it.
const PAST_ANY_ARRAY: u32 = 1 << 20;
/// An iteration of less work than this is cheap enough to be unrolled once for each bit of a double.
const CHEAP_TRIP: u64 = 32;

struct Progress {
    /// The guard at each arrival so far.
    guards: Vec<Guard>,
    /// Iterations in which some path left while another came back.
    undecided: u64,
    began: u64,
    /// Where the last iteration began: in work, and in the log of polls.
    last: (u64, usize),
    unchanged: bool,
    /// Iterations since the last that some path left in.
    stuck: u64,
    /// How often it has been stuck and then left again.
    stickings: u32,
    /// An induction has just found no limit that can be trusted to be tight.
    is_open: bool,
    /// The most iterations, as declared or as an induction has found.
    most: Option<u64>,
    /// The first arrival.
    first: Option<Box<State>>,
    /// Its next induction has been brought forward.
    is_modular: bool,
    /// Unrolling has not ended it in an earlier call, or no longer narrows any register.
    is_hopeless: bool,
    /// Fences have been looked for.
    is_fenced: bool,
    next_question: u64,
    next_induction: (u64, u64),
}

impl Progress {
    fn made(&self) -> u64 {
        self.guards.len() as u64 - 1
    }
}

enum Next {
    Unroll,
    /// No execution gets here, in this call.
    Stop,
    /// Nor is one likely to in any other.
    Ended,
    Summarise(Box<Induction>, Trips),
    /// It has no bound, and what a summary forgets would only make false gaps of the code after it.
    GiveUp,
}

impl Executor<'_> {
    pub fn run_loop(
        &mut self,
        routine: &Routine,
        index: usize,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        let fences = self.records.walks.fenced.len();
        let result = self.iterate(Site { routine, index }, pending);
        self.records.walks.fenced.truncate(fences);
        result
    }

    fn iterate(&mut self, site: Site, pending: &mut Pending) -> Result<(), Halt> {
        let Site { routine, index } = site;
        let (head, ranks) = (site.of().head(), site.of().ranks.clone());
        self.drive(routine, Some(index), site.of().body(), pending)?;
        let declared = self.graph.problem.loop_bound(head, &site.of().blocks);
        if self.hints_of(site).is_sealed == Some(true) && self.stop_at.is_none() {
            if let Some(state) = self.graph.merge_all(pending.take(ranks.start)) {
                self.graph.exit(state, Cause::Hazard(Hazard::Endless), head, None);
            }
            return Ok(());
        }
        let usual = self.hints_of(site).ended_after;
        let mut progress = Progress {
            guards: Vec::new(),
            undecided: 0,
            began: self.graph.meter.work,
            last: (self.graph.meter.work, self.records.polls.len()),
            unchanged: false,
            stuck: 0,
            stickings: 0,
            is_open: false,
            most: declared,
            first: None,
            is_hopeless: false,
            is_modular: false,
            is_fenced: declared.is_some() || !self.graph.plan.fences_walks,
            next_question: self.graph.plan.heuristics.first_question.max(usual + 2),
            // Inside a trial the bounds of inner loops are loose, so they are summarised early.
            next_induction: if self.graph.trials > 0 {
                (
                    if (1..self.graph.plan.heuristics.first_summary).contains(&usual) {
                        usual + 2
                    } else {
                        3
                    },
                    self.graph.plan.unroll / 16,
                )
            } else {
                (
                    self.graph.plan.heuristics.first_summary,
                    self.unroll() * if self.hints_of(site).resists { 64 } else { 1 },
                )
            },
        };
        if self.may_walk_heap(site) {
            progress.next_induction.0 = 2;
        }
        let mut arrival = self.graph.merge_all(pending.take(ranks.start));
        if let Some(state) = &mut arrival {
            self.graph.shorten(state);
        }
        while let Some(state) = arrival {
            progress.guards.push(state.guard);
            if progress.most.is_some_and(|most| progress.made() > most) {
                return Ok(());
            }
            match self.review(site, &state, &mut progress, declared)? {
                Next::Unroll => {}
                Next::Stop => return Ok(()),
                Next::Ended => break,
                Next::GiveUp => {
                    self.graph.exit(state, Cause::Gap(Gap::UnboundedLoop), head, None);
                    return Ok(());
                }
                Next::Summarise(induction, trips) => {
                    self.summarise(site, state, &induction, trips, pending)?;
                    if matches!(trips, Trips::Endless) {
                        if self.hints_of(site).is_sealed.is_none() && declared.is_none() {
                            self.hints_of(site).is_sealed = Some(self.is_sealed(site));
                        }
                        break;
                    }
                    return Ok(());
                }
            }
            let (waiting, mut before) =
                (pending.count(), (progress.made() < 3).then(|| state.clone()));
            progress.last = (self.graph.meter.work, self.records.polls.len());
            let ranges = progress.is_modular.then(|| ranges_of(&state));
            arrival = self.trip(site, state, pending)?;
            progress.is_hopeless |= ranges.is_some() && ranges == arrival.as_deref().map(ranges_of);
            let has_left = pending.count() != waiting;
            progress.undecided += u64::from(has_left);
            if has_left && progress.undecided == self.graph.plan.heuristics.first_question {
                self.want_lemmas(|_| true);
            }
            progress.stickings +=
                u32::from(has_left && progress.stuck >= self.graph.plan.heuristics.stuck_after);
            progress.stuck = if has_left { 0 } else { progress.stuck + 1 };
            progress.unchanged = before
                .as_mut()
                .zip(arrival.as_mut())
                .is_some_and(|(before, after)| is_same(before, after));
            let counter = (before.as_mut().zip(arrival.as_mut()))
                .filter(|_| progress.most.is_none())
                .and_then(|(before, after)| self.uneven_counter(site, before, after));
            if let Some(counter) = counter
                && let Some(state) = arrival.take()
            {
                arrival = self.partition(site, counter, state, pending)?;
            }
            progress.first = progress.first.or(before);
        }
        let learned = self.hints_of(site);
        learned.ended_after = learned.ended_after.max(progress.undecided);
        Ok(())
    }

    /// The work that unrolling one loop may take.
    fn unroll(&self) -> u64 {
        if self.graph.findings.is_modular {
            self.graph.plan.unroll / 64
        } else if self.graph.is_hurried() && self.graph.spent() / 4 > self.graph.plan.hurry_after {
            self.graph.plan.unroll / 8
        } else {
            self.graph.plan.unroll
        }
    }

    fn hints_of(&mut self, site: Site) -> &mut LoopHints {
        self.records.learned.loops.entry(site.of().head()).or_default()
    }

    /// Summarises the loop at once if it has been a wait before, and is one here.
    fn as_known_wait(&mut self, site: Site, state: &State) -> Result<Next, Halt> {
        let head = site.of().head();
        let Some(known) = self.records.learned.waits.get(&head) else { return Ok(Next::Unroll) };
        let Some(waiting) = self.as_wait(site, state, known.wait.variables.clone())? else {
            return Ok(Next::Unroll);
        };
        let trips = self.trips_of_wait(head, state, &waiting)?;
        Ok(Next::Summarise(Box::new(waiting.induction), trips))
    }

    fn review(
        &mut self,
        site: Site,
        state: &State,
        progress: &mut Progress,
        declared: Option<u64>,
    ) -> Result<Next, Halt> {
        let (made, is_modular) = (progress.made(), self.graph.is_modular());
        let key = (site.of().head(), self.graph.frames.last().and_then(|frame| frame.returns_to));
        if is_modular && !std::mem::replace(&mut progress.is_modular, true) {
            progress.is_hopeless = self.summaries.loops.contains(&key);
            let soon = if progress.is_hopeless { 1 } else { self.hints_of(site).ended_after + 2 };
            let (undecided, work) = progress.next_induction;
            progress.next_induction = (undecided.min(soon), work.min(self.unroll()));
        }
        if made == 0 {
            if !progress.is_fenced && self.hints_of(site).fenced_for.contains(&key.1) {
                progress.is_fenced = true;
                self.fence(site, state)?;
            }
            return match self.as_known_finite(site, state, declared)? {
                Some((induction, trips)) => Ok(Next::Summarise(Box::new(induction), trips)),
                None => self.as_known_wait(site, state),
            };
        }
        if self.summaries.given_up.contains(&key) {
            return Ok(Next::GiveUp);
        } else if made <= 3 && self.is_new_wait(site, state, progress)? {
            return Err(Halt::StartOver);
        }
        if self.is_past_the_end(site, progress)? {
            return Ok(Next::Stop);
        }
        let work = self.graph.meter.work - progress.began;
        let is_stuck = progress.stuck == self.graph.plan.heuristics.stuck_after
            && progress.undecided > 0
            && progress.stickings < self.graph.plan.heuristics.most_stickings;
        if is_stuck && self.graph.out_of_curiosity(|it| it.is_refuted_nearby(state.guard)) {
            return Ok(Next::Ended);
        }
        let looks_endless = progress.unchanged
            || is_stuck
            || (made == 1 && !site.of().has_exit && self.stop_at.is_none());
        let is_due = progress.undecided >= progress.next_induction.0
            || (work >= progress.next_induction.1
                && (is_modular || made >= self.graph.plan.heuristics.fewest_unrolled));
        let is_early = made == 1 && self.hints_of(site).is_summarised_first;
        if !(looks_endless || is_due || is_early) {
            return Ok(Next::Unroll);
        }
        let trip_work = (work / made).max(self.graph.meter.work - progress.last.0).max(1);
        let left = declared.and_then(|most| u32::try_from(most - made).ok());
        let induction = self.if_cheap(trip_work, |this| {
            this.full_induction(site, &mut state.clone(), None, left)
        })?;
        progress.began = self.graph.meter.work - work;
        if is_due {
            progress.next_induction =
                (4 * progress.undecided.max(8), 4 * work.max(progress.next_induction.1));
        }
        // The general state of a summary may reach gaps that no real iteration does.
        let is_decided = is_due && progress.undecided == 0 && self.graph.trials == 0;
        let most = if is_modular { self.graph.plan.unroll } else { MOST_UNROLLING };
        let is_worse = |induction: &Induction| {
            let rest = induction.limit.map(|limit| u64::from(limit.most).saturating_mul(trip_work));
            is_decided && induction.traits.has_gap && rest.is_some_and(|rest| rest < most)
        };
        let Some(induction) = induction.filter(|induction| !is_worse(induction)) else {
            self.hints_of(site).resists |= is_decided;
            return Ok(Next::Unroll);
        };
        let is_small = |limit: Limit| u64::from(limit.most) <= self.graph.plan.patience;
        if let Some(limit) = induction.limit.filter(|&limit| is_early && is_small(limit)) {
            let most = declared.unwrap_or(u64::MAX).min(made + u64::from(limit.most));
            (progress.most, progress.next_question) = (Some(most), u64::MAX);
            progress.next_induction.0 = u64::MAX;
            return Ok(Next::Unroll);
        }
        let is_late = |limit: Limit| limit.basis == Basis::Rank || (is_stuck && !is_small(limit));
        if induction.limit.is_some_and(is_late)
            && !is_modular
            && !std::mem::replace(&mut self.hints_of(site).is_summarised_first, true)
        {
            return Err(Halt::StartOver);
        }
        // No more iterations at all may well mean that the last ones were too many already.
        progress.is_open = match induction.limit {
            Some(limit) if is_due => limit.basis == Basis::Range || limit.most == 0,
            // Stuck until a counter wraps: more likely no input gets here.
            Some(limit) => limit.most == 0 || u64::from(limit.most) > self.graph.plan.patience,
            None => is_due,
        };
        progress.next_question = progress.next_question.min(if progress.is_open {
            made.min(progress.undecided.max(1))
        } else {
            u64::MAX
        });
        let is_past = progress.is_open && self.is_past_the_end(site, progress)?;
        progress.is_open = false;
        if is_past {
            return Ok(Next::Stop);
        }
        let due = is_due.then_some((work, trip_work));
        let trips = self.trips_to_summarise(&induction, progress, declared, due);
        let is_open = matches!(trips, Some(Trips::Unbounded | Trips::AtMost(PAST_ANY_ARRAY..)));
        if is_open && self.fence_at_last(site, key.1, progress)? {
            return Ok(Next::Unroll);
        } else if is_modular && matches!(trips, Some(Trips::Unbounded)) && induction.forgets() {
            self.summaries.given_up.insert(key);
            return Ok(Next::GiveUp);
        } else if is_modular {
            self.summaries
                .loops
                .extend(trips.filter(|it| !matches!(it, Trips::Endless)).map(|_| key));
        } else if let (Some(Trips::Unbounded), Some(first)) = (trips, &progress.first) {
            self.start_over_if_finite(site, first)?;
        }
        Ok(trips.map_or(Next::Unroll, |trips| Next::Summarise(Box::new(induction), trips)))
    }

    /// Returns whether a loop with no other limit has got fences, and so is due for another induction.
    fn fence_at_last(
        &mut self,
        site: Site,
        caller: Option<Address>,
        progress: &mut Progress,
    ) -> Result<bool, Halt> {
        let is_tried = std::mem::replace(&mut progress.is_fenced, true);
        let Some(first) = progress.first.as_ref().filter(|_| !is_tried) else { return Ok(false) };
        if !self.fence(site, first)? {
            return Ok(false);
        }
        self.hints_of(site).fenced_for.push(caller);
        // The iterations so far may have passed them, but a modular execution has no time to go back.
        if !progress.is_modular {
            return Err(Halt::StartOver);
        }
        (progress.next_induction, self.graph.findings.coarse) = ((0, 0), true);
        Ok(true)
    }

    /// How many iterations a summary is to stand for, unless it is better to go on unrolling. If
    /// the induction was due, the work so far and that of an iteration are given.
    fn trips_to_summarise(
        &mut self,
        induction: &Induction,
        progress: &mut Progress,
        declared: Option<u64>,
        due: Option<(u64, u64)>,
    ) -> Option<Trips> {
        let made = progress.made();
        let found = induction.limit.map(|limit| u64::from(limit.most));
        if found.is_none() && induction.is_endless(&self.graph.terms) {
            return Some(Trips::Endless);
        }
        let Some((work, trip_work)) = due else {
            progress.most = progress.most.into_iter().chain(found.map(|rest| made + rest)).min();
            return None;
        };
        let most = found.into_iter().chain(declared.map(|most| most - made)).min();
        let Some(most) = most.and_then(|most| u32::try_from(most).ok()) else {
            let is_patient = self.is_patient(progress, work);
            self.graph.findings.coarse |= !is_patient;
            return (!is_patient).then_some(Trips::Unbounded);
        };
        let rest = u64::from(most).saturating_mul(trip_work);
        let affordable = match () {
            () if declared.is_some() && induction.forgets() => self.graph.plan.unroll,
            () if self.graph.trials > 0 => trip_work,
            () => self.unroll(),
        };
        if rest <= affordable {
            (progress.next_induction, progress.most) =
                ((u64::MAX, u64::MAX), Some(made + u64::from(most)));
            return None;
        }
        // A limit from a range, or from a counter that wraps, may be far too high, so unrolling may still find a better one.
        let is_loose = induction.limit.is_some_and(|limit| {
            limit.basis == Basis::Range || progress.is_modular && limit.most > ALL_OF_A_TYPE
        });
        if is_loose && self.is_patient(progress, work) {
            return None;
        }
        self.graph.findings.coarse |= rest <= MOST_UNROLLING || is_loose;
        Some(Trips::AtMost(most))
    }

    fn is_patient(&self, progress: &Progress, work: u64) -> bool {
        let patience = if self.graph.trials > 0 || progress.is_modular {
            self.graph.plan.heuristics.first_summary
                << u32::from(work < CHEAP_TRIP * progress.made())
        } else {
            self.graph.plan.patience
        };
        let most = if progress.is_modular { self.unroll() } else { self.graph.plan.unroll };
        !progress.is_hopeless && 2 * progress.undecided < patience && work < 8 * most
    }

    fn is_new_wait(
        &mut self,
        site: Site,
        state: &State,
        progress: &Progress,
    ) -> Result<bool, Halt> {
        let polls = &self.records.polls[progress.last.1..];
        let mut shared: Vec<Shared> = polls
            .iter()
            .filter_map(|&address| self.graph.problem.handler_written(address))
            .collect();
        shared.sort_unstable();
        shared.dedup();
        let may_be = !polls.is_empty()
            && (progress.undecided > 0 || !shared.is_empty())
            && state.surely_busy <= progress.last.0;
        let caller = self.graph.frames.last().and_then(|frame| frame.called_from);
        if !may_be
            || self.records.learned.waits.contains_key(&site.of().head())
            || self.hints_of(site).computing_for.contains(&caller)
        {
            return Ok(false);
        }
        let is_wait = self.as_wait(site, state, shared)?.is_some();
        if !is_wait {
            self.hints_of(site).computing_for.push(caller);
        }
        Ok(is_wait)
    }

    /// Whether the solver shows that no execution makes this many iterations.
    fn is_past_the_end(&mut self, site: Site, progress: &mut Progress) -> Result<bool, Halt> {
        let made = progress.made();
        let is_hinted = progress.undecided > 0 && self.hints_of(site).hints.contains(&made);
        // In a modular execution, a loop that its counter limits is not worth a question.
        let may_ask = progress.is_open
            || !progress.is_modular
                && self.hints_of(site).vain_questions < self.graph.plan.heuristics.eager_questions;
        if !is_hinted && (progress.undecided < progress.next_question || !may_ask)
            || progress.is_hopeless
        {
            return Ok(false);
        }
        progress.next_question = progress.next_question.max(2 * progress.undecided);
        // A loop that soon ends anyway is not worth a hard question.
        let is_brief = (1..self.graph.plan.heuristics.first_summary)
            .contains(&self.hints_of(site).ended_after);
        let (is_needed, unasked) = (progress.is_open || is_hinted, self.graph.meter.unasked);
        let is_near =
            progress.is_modular || is_brief && self.graph.is_hurried() && !progress.is_open;
        let ask = if is_near { Builder::is_refuted_nearby } else { Builder::is_refuted };
        let mut is_reached = |&guard: &Guard| match is_needed {
            true => !ask(&mut self.graph, guard),
            false => !self.graph.out_of_curiosity(|graph| ask(graph, guard)),
        };
        if is_near {
            let is_past = !is_reached(&progress.guards[made as usize]);
            self.graph.findings.coarse = true;
            return Ok(is_past);
        }
        if is_reached(&progress.guards[made as usize]) {
            let was_asked = self.graph.meter.unasked == unasked;
            self.hints_of(site).vain_questions += u32::from(was_asked);
            return Ok(false);
        } else if is_hinted {
            return Ok(true);
        }
        let earliest = progress.guards.partition_point(is_reached) as u64;
        let most_restarts = self.graph.plan.heuristics.most_restarts;
        let hints = &mut self.hints_of(site).hints;
        // If even the first iterations cannot happen, that says nothing about other calls.
        if earliest <= 1
            || earliest >= made
            || hints.contains(&earliest)
            || hints.len() == most_restarts
        {
            return Ok(true);
        }
        hints.push(earliest);
        Err(Halt::StartOver)
    }
}

pub fn is_same(a: &mut State, b: &mut State) -> bool {
    let mut pairs = values_of(&mut a.registers).into_iter().zip(values_of(&mut b.registers));
    pairs.all(|(a, b)| a.term == b.term) && a.memory.differences(&b.memory).is_empty()
}

fn ranges_of(state: &State) -> Vec<Range> {
    let Registers { general, single, .. } = &state.registers;
    general.iter().chain(single).map(|value| value.range).collect()
}
