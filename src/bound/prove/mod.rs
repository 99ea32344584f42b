//! Brings the bound down to the best input, or an input up to the bound.
//!
//! The prover takes the heaviest path that is not yet refuted and asks the solver for it: its
//! weightiest edges, a stretch at a time, and then whole. A refutation's core is a conflict: every
//! path through those edges goes with it. Conflicts cannot count, so the prover also asks for any
//! path above a threshold. Several provers can share one [`SharedConflicts`].

mod conflicts;
mod cores;
mod paths;
mod slack;
mod windows;

pub use paths::weighing;

use super::asker::Asker;
use super::dag::{Dag, EdgeId};
use super::heuristics::Effort;
use super::weight::{NO_PATH, Weight};
use super::weighted::Weighted;
use crate::solver::{Answer, Resumable};
use crate::value::{Assignment, Term, Terms};
use conflicts::Conflicts;
use rustc_hash::{FxBuildHasher, FxHashMap};
use slack::{Slacks, TIERS};
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A query with more terms than this for each unit of its allowance is put off.
const TERMS_PER_EFFORT: usize = 100;
const WEIGHTY_TERMS_PER_EFFORT: usize = 8;
const FIRST_ALLOWANCE: Effort = 60;
const MOST_ALLOWANCE: Effort = 1 << 24;
const FIRST_WIDTH: usize = 16;
const MOST_WIDTH: usize = 1 << 12;
/// The most nodes that a graph is split into, as far as its width decides.
const MOST_SPLITS: usize = 1 << 23;

/// Where the prover's findings go.
pub trait Referee {
    /// Paths no heavier than this need not be looked at.
    fn to_beat(&self) -> Weight;
    /// What is proved so far.
    fn ceiling(&self) -> Weight;
    /// No execution is heavier.
    fn proved(&mut self, ceiling: Weight);
    /// An input worth replaying.
    fn propose(&mut self, model: &Assignment);
}

/// What the provers of one graph have learnt.
#[derive(Default)]
pub struct SharedConflicts(Mutex<Learnt>);

#[derive(Default)]
struct Learnt {
    conflicts: Vec<Vec<EdgeId>>,
    /// By the hash of a stretch of path. A collision can only make a stretch be passed over.
    stretches: FxHashMap<u64, Standing>,
    /// The heaviest path that the conflicts have been found to leave, with its weight.
    heaviest: Option<(Weight, Vec<EdgeId>)>,
    /// The widest that a prover has found it needs to [split](Conflicts::avoided) the graph.
    width: usize,
}

#[derive(Clone, Copy)]
enum Standing {
    Feasible,
    /// It is being asked about, or is refuted.
    Taken,
    Undecided(Effort),
}

impl SharedConflicts {
    /// `conflict` is in path order.
    pub(super) fn add(&self, conflict: Vec<EdgeId>) {
        self.lock().conflicts.push(conflict);
    }

    pub(super) fn all(&self) -> Vec<Vec<EdgeId>> {
        self.lock().conflicts.clone()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lock().conflicts.is_empty()
    }

    pub(super) fn heaviest_path(&self) -> Option<Vec<EdgeId>> {
        self.lock().heaviest.as_ref().map(|(_, path)| path.clone())
    }

    /// See [`Conflicts::avoided`].
    pub(super) fn avoided(
        &self,
        dag: &Dag,
        timed: &Weighted,
        to_beat: Weight,
        stop: &dyn Fn() -> bool,
    ) -> Option<Weighted> {
        let mut conflicts = Conflicts::new(dag);
        self.all().iter().for_each(|conflict| _ = conflicts.add(conflict));
        conflicts.avoided(dag, timed, to_beat, self.width(), stop)
    }

    fn width(&self) -> usize {
        self.lock().width.max(FIRST_WIDTH)
    }

    pub(super) fn note_heaviest(&self, graph: &Weighted) {
        let (weight, known) = (graph.heaviest(), &mut self.lock().heaviest);
        if weight != NO_PATH && known.as_ref().is_none_or(|it| weight < it.0) {
            *known = Some((weight, graph.heaviest_path()));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Learnt> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What came of looking at a stretch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Feasible,
    Refuted,
    /// Another prover has it, or the graph forgot its conflict.
    Taken,
    Undecided,
}

pub struct Prover<'a> {
    dag: &'a Dag,
    /// Copied only if a threshold has to be written.
    terms: Cow<'a, Terms>,
    timed: &'a Weighted,
    shared_conflicts: &'a SharedConflicts,
    asker: Asker<'a>,
    session: Resumable,
    session_began: Effort,
    conflicts: Conflicts,
    conflicts_read: usize,
    skip_ties: bool,
    allowance: Effort,
    threshold: Threshold,
    slacks: Slacks,
    /// The latest models of weighty edges, laid over each other.
    pieced: Assignment,
    /// Work that the solver does not see.
    graph_work: usize,
    weighty_work: Effort,
    whole_path_work: Effort,
}

struct Threshold {
    allowance: Effort,
    spent: Effort,
    /// The next query reaches down this fraction of the gap, as a power of one half.
    halvings: u32,
}

impl<'a> Prover<'a> {
    pub fn new(
        dag: &'a Dag,
        terms: &'a Terms,
        timed: &'a Weighted,
        shared_conflicts: &'a SharedConflicts,
        asker: Asker<'a>,
    ) -> Self {
        Self {
            dag,
            terms: Cow::Borrowed(terms),
            timed,
            shared_conflicts,
            asker,
            session: Resumable::default(),
            session_began: 0,
            conflicts: Conflicts::new(dag),
            conflicts_read: 0,
            skip_ties: true,
            allowance: FIRST_ALLOWANCE,
            threshold: Threshold { allowance: 2 * FIRST_ALLOWANCE, spent: 0, halvings: 0 },
            pieced: Assignment::default(),
            slacks: Slacks::new(dag, timed),
            graph_work: 0,
            weighty_work: 0,
            whole_path_work: 0,
        }
    }

    pub fn spent(&self) -> Effort {
        self.asker.spent() + (self.graph_work / 4000) as Effort
    }

    /// One round: the heaviest path is found, and confirmed, refuted or put off.
    pub fn step(&mut self, referee: &mut impl Referee) {
        let began = self.spent();
        let mut was_forgotten = false;
        for conflict in &self.shared_conflicts.lock().conflicts[self.conflicts_read..] {
            was_forgotten |= !self.conflicts.add(conflict);
            self.conflicts_read += 1;
        }
        let to_beat = referee.to_beat();
        let (width, stop) = (self.shared_conflicts.width(), || self.asker.should_stop());
        let Some(graph) = self.conflicts.avoided(self.dag, self.timed, to_beat, width, &stop)
        else {
            return;
        };
        self.graph_work += self.timed.len() + 2 * graph.links.len();
        self.shared_conflicts.note_heaviest(&graph);
        referee.proved(graph.heaviest().max(to_beat));
        if was_forgotten {
            self.widen(&graph);
        }
        if referee.ceiling() <= referee.to_beat() {
            return;
        }
        if self.asker.spent() > self.session_began + self.asker.heuristics().session_life {
            (self.session, self.session_began) = (Resumable::default(), self.asker.spent());
        }
        let links = paths::heaviest(self.dag, &graph, self.skip_ties);
        let path: Vec<_> = links.iter().map(|link| link.edge).collect();
        let is_small = self.terms.cone_size(
            &self.conditions(&path),
            Term::FIRST,
            self.asker.heuristics().small_path + 1,
        ) <= self.asker.heuristics().small_path;
        if !is_small
            && 3 * self.weighty_work <= 2 * self.spent() + self.asker.heuristics().slack_head_start
        {
            let slacks: Vec<_> = links.iter().map(|link| self.slacks.of(&graph, link)).collect();
            let is_refuted = self.refutes_weightiest(&path, &slacks, referee);
            self.weighty_work += self.spent() - began;
            if is_refuted {
                return;
            }
        }
        let in_parts = if is_small { Look::Feasible } else { self.look_at_windows(&path) };
        if in_parts == Look::Refuted {
            return;
        }
        let whole = match in_parts {
            Look::Taken => Look::Taken,
            _ => self.look_at_whole(&path, referee),
        };
        match whole {
            Look::Feasible => self.skip_ties = referee.to_beat() >= graph.heaviest(),
            Look::Undecided => self.allowance = (2 * self.allowance).min(MOST_ALLOWANCE),
            Look::Taken => self.widen(&graph),
            Look::Refuted => {}
        }
        self.whole_path_work += self.spent() - began;
        let is_due = self.whole_path_work > FIRST_ALLOWANCE + self.threshold.spent;
        if whole == Look::Taken || (is_due && whole != Look::Feasible) {
            self.ask_above_threshold(&graph, to_beat, referee);
        }
    }

    /// Has the next graph forget fewer conflicts than `graph` did.
    fn widen(&mut self, graph: &Weighted) {
        if graph.len() < MOST_SPLITS / 4 {
            let wider = (2 * self.shared_conflicts.width()).min(MOST_WIDTH);
            self.shared_conflicts.lock().width = wider;
        }
    }

    fn conditions(&self, edges: &[EdgeId]) -> Vec<Term> {
        edges.iter().map(|&edge| self.dag.edge(edge).implied).collect()
    }

    /// Models of those edges alone make no worst case, but often a good start for fuzzing.
    fn refutes_weightiest(
        &mut self,
        path: &[EdgeId],
        slacks: &[Weight],
        referee: &mut impl Referee,
    ) -> bool {
        let whole = self.terms.cone_size(&self.conditions(path), Term::FIRST, 4 * TIERS[0].each);
        let gap = gap(referee.ceiling(), referee.to_beat());
        let (mut is_refuted, mut is_news) = (false, false);
        for tier in TIERS.into_iter().filter(|tier| 4 * tier.each <= whole) {
            let room = tier.room;
            let allowance = (room / WEIGHTY_TERMS_PER_EFFORT) as Effort;
            self.graph_work += 32 * room;
            for edges in slack::groups((self.dag, &self.terms), (path, slacks), gap, tier) {
                let mut found = Assignment::default();
                let look = self.claim(&edges, Term::FIRST, allowance, |prover| {
                    let on_model = &mut |model: &Assignment| found.clone_from(model);
                    prover.refute(&edges, Some(Term::FIRST), allowance, on_model)
                });
                is_refuted |= look == Look::Refuted;
                is_news |= found.iter().next().is_some();
                found.iter().for_each(|(variable, value)| self.pieced.set(variable, value));
            }
            if is_refuted {
                break;
            }
        }
        if is_news {
            referee.propose(&self.pieced);
        }
        is_refuted
    }

    fn look_at_windows(&mut self, path: &[EdgeId]) -> Look {
        // Edges of stretches that will change: a longer stretch over them has to wait.
        let mut unsettled = vec![false; path.len()];
        let (mut look, until) =
            (Look::Feasible, self.spent() + self.asker.heuristics().windows_at_a_time);
        for window in windows::of_path(self.dag, path) {
            if self.asker.should_stop() {
                return Look::Undecided;
            } else if look == Look::Refuted && self.spent() > until {
                break;
            }
            let stretch = &path[window.part.clone()];
            self.graph_work += stretch.len() / 8;
            if unsettled[window.part.clone()].contains(&true) {
                continue;
            }
            // Windows are many, so each gets a small share of what the whole path would.
            let allowance = FIRST_ALLOWANCE.max(self.allowance / 4);
            let found = self.claim(stretch, window.horizon, allowance, |prover| {
                let most = allowance as usize * TERMS_PER_EFFORT;
                match window.reach_back(&prover.terms, &prover.conditions(stretch), most) {
                    (_, size) if size >= most => Look::Undecided,
                    (horizon, _) => prover.refute(stretch, Some(horizon), allowance, &mut |_| ()),
                }
            });
            if matches!(found, Look::Refuted | Look::Taken) {
                unsettled[window.part].fill(true);
                look = if look == Look::Refuted { look } else { found };
            }
        }
        look
    }

    fn look_at_whole(&mut self, path: &[EdgeId], referee: &mut impl Referee) -> Look {
        let allowance = self.allowance;
        let look = self.claim(path, Term::TRUE, allowance, |prover| {
            let most = 4 * allowance as usize * TERMS_PER_EFFORT;
            if prover.terms.cone_size(&prover.conditions(path), Term::FIRST, most) >= most {
                return Look::Undecided;
            }
            prover.refute(path, None, allowance, &mut |model| referee.propose(model))
        });
        // Asking again for a feasible path brings nothing new.
        if look == Look::Feasible && !self.skip_ties { Look::Taken } else { look }
    }

    /// Runs `look` on a stretch, unless that was done before or is being done.
    fn claim(
        &mut self,
        stretch: &[EdgeId],
        horizon: Term,
        allowance: Effort,
        look: impl FnOnce(&mut Self) -> Look,
    ) -> Look {
        let key = FxBuildHasher.hash_one((stretch, horizon));
        {
            let mut learnt = self.shared_conflicts.lock();
            match learnt.stretches.get(&key) {
                Some(Standing::Feasible) => return Look::Feasible,
                Some(Standing::Taken) => return Look::Taken,
                Some(&Standing::Undecided(tried)) if tried >= allowance => return Look::Undecided,
                _ => learnt.stretches.insert(key, Standing::Taken),
            };
        }
        let found = look(self);
        let standing = match found {
            Look::Feasible => Standing::Feasible,
            Look::Undecided => Standing::Undecided(allowance),
            Look::Refuted | Look::Taken => Standing::Taken,
        };
        self.shared_conflicts.lock().stretches.insert(key, standing);
        found
    }

    /// `graph` has every path that is heavier than `complete_above`.
    fn ask_above_threshold(
        &mut self,
        graph: &Weighted,
        complete_above: Weight,
        referee: &mut impl Referee,
    ) {
        let began = self.spent();
        let (ceiling, allowance) = (referee.ceiling(), self.threshold.allowance);
        let beaten = referee.to_beat().max(complete_above);
        let gap = gap(ceiling, beaten);
        let room = allowance as usize * TERMS_PER_EFFORT;
        let size = self.terms.cone_size(&self.dag.conditions(), Term::FIRST, 4 * room);
        let (mut answer, fits) = (Answer::Unknown, size < 4 * room && gap > 0);
        let mut least = ceiling;
        for _ in (0..Weight::BITS).filter(|_| fits) {
            let depth = (gap >> self.threshold.halvings.min(62)).max(1);
            least = ceiling - depth + 1;
            let written = paths::weighing(
                self.dag,
                graph,
                self.terms.to_mut(),
                least,
                graph.heaviest(),
                room + graph.len(),
            );
            self.graph_work += 4 * (room + graph.len());
            if let Some(heavy) = written {
                answer = self.asker.resuming(&mut self.session, &self.terms, &[heavy], allowance);
            }
            if written.is_some() || depth == 1 {
                break;
            }
            self.threshold.halvings += 1;
        }
        match answer {
            Answer::Sat(model) => referee.propose(&model),
            Answer::Unsat(_) => {
                referee.proved(least - 1);
                self.threshold.halvings = self.threshold.halvings.saturating_sub(1);
            }
            Answer::Unknown => {
                self.threshold.allowance = allowance.saturating_add(allowance / 2).min(1 << 16);
                self.threshold.halvings += u32::from(least < ceiling);
            }
        }
        self.threshold.spent += self.spent() - began;
    }
}

/// How far the bound may still fall.
fn gap(ceiling: Weight, to_beat: Weight) -> Weight {
    if to_beat == NO_PATH { ceiling.abs().max(1) } else { ceiling - to_beat }
}
