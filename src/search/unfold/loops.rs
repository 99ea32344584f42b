//! Decides, turn by turn, whether to go on unrolling a loop.
//!
//! Unrolling is exact, and most loops end by their ranges alone. One that goes on is first shown to
//! the solver, which may know that no input gets this far; then it is studied, and summarised if
//! unrolling it to its limit would cost too much.

use super::limit::{Basis, Limit};
use super::routine::{Pending, Routine};
use super::state::{State, values_of};
use super::summary::{Site, Study, Turns};
use super::{Halt, Unfolder};
use crate::scenario::Shared;
use crate::search::Hazard;
use crate::search::dag::Cause;
use crate::search::guard::Guard;

/// The solver is first asked after this many turns that could have been the last.
const FIRST_DOUBT: u64 = 12;
/// A loop is first studied after this many of those, or after this many turns of much work.
const FIRST_STUDY: u64 = 72;
const FEWEST_TURNS: u64 = 6;
/// Once the solver has been asked so often in vain about a loop, a study has to come first.
const EAGER_DOUBTS: u32 = 3;
/// A loop that could have ended, and then for so many turns could not, may never end.
const STUCK_TURNS: u64 = 3;
/// One that has been stuck so often, and gone on, merely skips some counts.
const MOST_STICKINGS: u32 = 2;
/// How often a call starts over to unroll one loop less far.
const MOST_HINTS: usize = 4;
/// No plan unrolls a loop for more work than this.
pub const MOST_UNROLLING: u64 = 1 << 26;

/// What earlier calls have shown about one loop.
#[derive(Clone, Default)]
pub struct LoopLore {
    /// The most turns after which ranges alone have ended it.
    ended_after: u64,
    /// Numbers of turns that the solver has found to be one too many.
    hints: Vec<u64>,
    vain_doubts: u32,
    /// Its turns are decided by constants, and a study has given nothing better than unrolling.
    resists: bool,
    /// Its limit is best found at once, before its own turns clutter the question.
    is_studied_first: bool,
    /// Whether nothing can leave it, once it has been found endless.
    is_sealed: Option<bool>,
    /// The call sites from which it is known not to be a wait.
    computing_for: Vec<Option<crate::image::Address>>,
}

struct Progress {
    /// The guard at each arrival so far.
    guards: Vec<Guard>,
    /// Turns in which some path left while another came back.
    undecided: u64,
    began: u64,
    /// Where the last turn began: in work, and in the log of polls.
    last: (u64, usize),
    unchanged: bool,
    /// Turns since the last that some path left in.
    stuck: u64,
    /// How often it has been stuck and then left again.
    stickings: u32,
    /// A study has just found no limit that can be trusted to be tight.
    is_open: bool,
    /// The most turns, as declared or as a study has found.
    most: Option<u64>,
    /// The first arrival.
    first: Option<Box<State>>,
    next_doubt: u64,
    next_study: (u64, u64),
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
    Summarise(Box<Study>, Turns),
}

impl Unfolder<'_> {
    pub(super) fn run_loop(
        &mut self,
        routine: &Routine,
        index: usize,
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        let site = Site { routine, index };
        let (head, ranks) = (site.of().head(), site.of().ranks.clone());
        self.drive(routine, Some(index), site.of().body(), pending)?;
        let declared = self.scenario.loop_bound(head, &site.of().blocks);
        if self.lore_of(site).is_sealed == Some(true) && self.stop_at.is_none() {
            if let Some(state) = self.merge_all(pending.take(ranks.start)) {
                self.exit(state, Cause::Hazard(Hazard::Endless), head, None);
            }
            return Ok(());
        }
        let usual = self.lore_of(site).ended_after;
        let mut progress = Progress {
            guards: Vec::new(),
            undecided: 0,
            began: self.work,
            last: (self.work, self.polls.len()),
            unchanged: false,
            stuck: 0,
            stickings: 0,
            is_open: false,
            most: declared,
            first: None,
            next_doubt: FIRST_DOUBT.max(usual + 2),
            // Inside a trial the bounds of inner loops are loose, so they are summarised early.
            next_study: if self.trials > 0 {
                (
                    if (1..FIRST_STUDY).contains(&usual) { usual + 2 } else { 3 },
                    self.plan.unroll / 16,
                )
            } else {
                (FIRST_STUDY, self.unroll() * if self.lore_of(site).resists { 64 } else { 1 })
            },
        };
        let mut arrival = self.merge_all(pending.take(ranks.start));
        if let Some(state) = &mut arrival {
            self.shorten(state);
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
                Next::Summarise(study, turns) => {
                    self.summarise(site, state, &study, turns, pending)?;
                    if matches!(turns, Turns::Endless) {
                        if self.lore_of(site).is_sealed.is_none() && declared.is_none() {
                            self.lore_of(site).is_sealed = Some(self.is_sealed(site));
                        }
                        break;
                    }
                    return Ok(());
                }
            }
            let (waiting, mut before) =
                (pending.count(), (progress.made() < 3).then(|| state.clone()));
            progress.last = (self.work, self.polls.len());
            arrival = self.turn(site, state, pending)?;
            let has_left = pending.count() != waiting;
            progress.undecided += u64::from(has_left);
            if has_left && progress.undecided == FIRST_DOUBT {
                self.want_lemmas(|_| true);
            }
            progress.stickings += u32::from(has_left && progress.stuck >= STUCK_TURNS);
            progress.stuck = if has_left { 0 } else { progress.stuck + 1 };
            progress.unchanged = before
                .as_mut()
                .zip(arrival.as_mut())
                .is_some_and(|(before, after)| is_same(before, after));
            progress.first = progress.first.or(before);
        }
        let lore = self.lore_of(site);
        lore.ended_after = lore.ended_after.max(progress.undecided);
        Ok(())
    }

    /// The work that unrolling one loop may take.
    fn unroll(&self) -> u64 {
        if self.is_hurried() && self.spent() / 4 > self.plan.hurry_after {
            self.plan.unroll / 8
        } else {
            self.plan.unroll
        }
    }

    fn lore_of(&mut self, site: Site) -> &mut LoopLore {
        self.lore.loops.entry(site.of().head()).or_default()
    }

    /// Summarises the loop at once if it has been a wait before, and is one here.
    fn as_known_wait(&mut self, site: Site, state: &State) -> Result<Next, Halt> {
        let head = site.of().head();
        let Some(known) = self.lore.waits.get(&head) else { return Ok(Next::Unroll) };
        let Some((study, turns)) = self.study_wait(site, state, known.wait.variables.clone())?
        else {
            return Ok(Next::Unroll);
        };
        if state.trail.iteration.is_some() && self.trials == 0 && self.lore.met.insert(head) {
            (self.on_wait)(self.lore);
        }
        Ok(Next::Summarise(Box::new(study), turns))
    }

    fn review(
        &mut self,
        site: Site,
        state: &State,
        progress: &mut Progress,
        declared: Option<u64>,
    ) -> Result<Next, Halt> {
        let made = progress.made();
        if made == 0 {
            return match self.as_known_finite(site, state, declared)? {
                Some((study, turns)) => Ok(Next::Summarise(Box::new(study), turns)),
                None => self.as_known_wait(site, state),
            };
        }
        if made <= 3 && self.is_new_wait(site, state, progress)? {
            return Err(Halt::StartOver);
        }
        if self.is_past_the_end(site, progress)? {
            return Ok(Next::Stop);
        }
        let work = self.work - progress.began;
        let is_stuck = progress.stuck == STUCK_TURNS
            && progress.undecided > 0
            && progress.stickings < MOST_STICKINGS;
        if is_stuck && self.is_refuted_nearby(state.guard) {
            return Ok(Next::Ended);
        }
        let looks_endless = progress.unchanged
            || is_stuck
            || (made == 1 && !site.of().has_exit && self.stop_at.is_none());
        let is_due = progress.undecided >= progress.next_study.0
            || (work >= progress.next_study.1 && made >= FEWEST_TURNS);
        let is_early = made == 1 && self.lore_of(site).is_studied_first;
        if !(looks_endless || is_due || is_early) {
            return Ok(Next::Unroll);
        }
        let turn_work = (work / made).max(self.work - progress.last.0).max(1);
        let study = self.study(site, state, None, turn_work)?;
        progress.began = self.work - work;
        if is_due {
            progress.next_study =
                (4 * progress.undecided.max(8), 4 * work.max(progress.next_study.1));
        }
        // The general state of a summary may reach gaps that no real turn does.
        let is_decided = is_due && progress.undecided == 0 && self.trials == 0;
        let is_worse = |study: &Study| {
            let rest = study.limit.map(|limit| u64::from(limit.most).saturating_mul(turn_work));
            is_decided && study.traits.has_gap && rest.is_some_and(|rest| rest < MOST_UNROLLING)
        };
        let Some(study) = study.filter(|study| !is_worse(study)) else {
            self.lore_of(site).resists |= is_decided;
            return Ok(Next::Unroll);
        };
        let is_small = |limit: Limit| u64::from(limit.most) <= self.plan.patience;
        if let Some(limit) = study.limit.filter(|&limit| is_early && is_small(limit)) {
            let most = declared.unwrap_or(u64::MAX).min(made + u64::from(limit.most));
            (progress.most, progress.next_doubt) = (Some(most), u64::MAX);
            progress.next_study.0 = u64::MAX;
            return Ok(Next::Unroll);
        }
        let is_late = |limit: Limit| limit.basis == Basis::Rank || (is_stuck && !is_small(limit));
        if study.limit.is_some_and(is_late)
            && !std::mem::replace(&mut self.lore_of(site).is_studied_first, true)
        {
            return Err(Halt::StartOver);
        }
        // No more turns at all may well mean that the last ones were too many already.
        progress.is_open = match study.limit {
            Some(limit) if is_due => limit.basis == Basis::Range || limit.most == 0,
            // Stuck until a counter wraps: more likely no input gets here.
            Some(limit) => limit.most == 0 || u64::from(limit.most) > self.plan.patience,
            None => is_due,
        };
        progress.next_doubt = progress.next_doubt.min(if progress.is_open {
            made.min(progress.undecided.max(1))
        } else {
            u64::MAX
        });
        let is_past = progress.is_open && self.is_past_the_end(site, progress)?;
        progress.is_open = false;
        if is_past {
            return Ok(Next::Stop);
        }
        let due = is_due.then_some((work, turn_work));
        let turns = self.turns_to_summarise(&study, progress, declared, due);
        if let (Some(Turns::Unbounded), Some(first)) = (turns, &progress.first) {
            self.start_over_if_finite(site, first)?;
        }
        Ok(turns.map_or(Next::Unroll, |turns| Next::Summarise(Box::new(study), turns)))
    }

    /// How many turns a summary is to stand for, unless it is better to go on unrolling. If the study
    /// was due, the work so far and that of a turn are given.
    fn turns_to_summarise(
        &mut self,
        study: &Study,
        progress: &mut Progress,
        declared: Option<u64>,
        due: Option<(u64, u64)>,
    ) -> Option<Turns> {
        let made = progress.made();
        let found = study.limit.map(|limit| u64::from(limit.most));
        if found.is_none() && study.is_endless(&self.terms) {
            return Some(Turns::Endless);
        }
        let Some((work, turn_work)) = due else {
            progress.most = progress.most.into_iter().chain(found.map(|rest| made + rest)).min();
            return None;
        };
        let most = found.into_iter().chain(declared.map(|most| most - made)).min();
        let Some(most) = most.and_then(|most| u32::try_from(most).ok()) else {
            let is_patient = self.is_patient(progress, work);
            self.findings.coarse |= !is_patient;
            return (!is_patient).then_some(Turns::Unbounded);
        };
        let rest = u64::from(most).saturating_mul(turn_work);
        if rest <= if self.trials > 0 { turn_work } else { self.unroll() } {
            (progress.next_study, progress.most) =
                ((u64::MAX, u64::MAX), Some(made + u64::from(most)));
            return None;
        }
        // A limit from a range may be far too high, so unrolling may still find a better one.
        let is_loose = study.limit.is_some_and(|limit| limit.basis == Basis::Range);
        if is_loose && self.is_patient(progress, work) {
            return None;
        }
        self.findings.coarse |= rest <= MOST_UNROLLING || is_loose;
        Some(Turns::AtMost(most))
    }

    fn is_patient(&self, progress: &Progress, work: u64) -> bool {
        let patience = if self.trials > 0 { FIRST_STUDY } else { self.plan.patience };
        2 * progress.undecided < patience && work < 8 * self.plan.unroll
    }

    fn is_new_wait(
        &mut self,
        site: Site,
        state: &State,
        progress: &Progress,
    ) -> Result<bool, Halt> {
        let polls = &self.polls[progress.last.1..];
        let mut shared: Vec<Shared> =
            polls.iter().filter_map(|&address| self.scenario.handler_written(address)).collect();
        shared.sort_unstable();
        shared.dedup();
        let may_be = !polls.is_empty()
            && (progress.undecided > 0 || !shared.is_empty())
            && state.surely_busy <= progress.last.0;
        let caller = self.frames.last().and_then(|frame| frame.called_from);
        if !may_be
            || self.lore.waits.contains_key(&site.of().head())
            || self.lore_of(site).computing_for.contains(&caller)
        {
            return Ok(false);
        }
        let is_wait = self.study_wait(site, state, shared)?.is_some();
        if !is_wait {
            self.lore_of(site).computing_for.push(caller);
        }
        Ok(is_wait)
    }

    /// Whether the solver shows that no execution makes this many turns.
    fn is_past_the_end(&mut self, site: Site, progress: &mut Progress) -> Result<bool, Halt> {
        let made = progress.made();
        let is_hinted = progress.undecided > 0 && self.lore_of(site).hints.contains(&made);
        let may_ask = progress.is_open || self.lore_of(site).vain_doubts < EAGER_DOUBTS;
        if !is_hinted && (progress.undecided < progress.next_doubt || !may_ask) {
            return Ok(false);
        }
        progress.next_doubt = progress.next_doubt.max(2 * progress.undecided);
        // A loop that soon ends anyway is not worth a hard question.
        let is_brief = (1..FIRST_STUDY).contains(&self.lore_of(site).ended_after);
        if is_brief && self.is_hurried() && !progress.is_open {
            self.findings.coarse = true;
            return Ok(self.is_refuted_nearby(progress.guards[made as usize]));
        }
        let mut is_reached = |guard: &Guard| !self.is_refuted(*guard);
        if is_reached(&progress.guards[made as usize]) {
            self.lore_of(site).vain_doubts += 1;
            return Ok(false);
        } else if is_hinted {
            return Ok(true);
        }
        let earliest = progress.guards.partition_point(is_reached) as u64;
        let hints = &mut self.lore_of(site).hints;
        // If even the first turns cannot happen, that says nothing about other calls.
        if earliest <= 1
            || earliest >= made
            || hints.contains(&earliest)
            || hints.len() == MOST_HINTS
        {
            return Ok(true);
        }
        hints.push(earliest);
        Err(Halt::StartOver)
    }
}

pub(super) fn is_same(a: &mut State, b: &mut State) -> bool {
    let mut pairs = values_of(&mut a.registers).into_iter().zip(values_of(&mut b.registers));
    pairs.all(|(a, b)| a.term == b.term) && a.memory.differences(&b.memory).is_empty()
}
