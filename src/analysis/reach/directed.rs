//! Explores path by path, best first. Ties are broken at random, by the seed.

use super::audit::{Audit, Auditor};
use super::hunt::Hunt;
use super::tester::Tester;
use super::{Aim, Caveat, Progress};
use crate::bound::symbolic::{Explored, Guide, Halt, Learned, Position, View, execute};
use crate::bound::{Asker, Effort};
use crate::flow::{Code, Distances};
use crate::problem::Problem;
use fastrand::Rng;
use std::ops::ControlFlow;

/// What the solver gets for an exit, at most.
const MOST_ALLOWANCE: Effort = 10_000;
/// What a fork adds to a fair rank, in instructions, and the most that distance does.
const FORK_COST: u64 = 4;
const FURTHEST: u32 = 1024;
/// One fair rank in so many leaves distance out, which is wrong where a computed jump hides the way.
const BLIND_RARITY: u8 = 8;
/// Distances to the open branches are worked out again after so many paths.
const AIMING_INTERVAL: u64 = 256;

#[derive(Clone, Copy)]
pub enum Order {
    AlongStack,
    ContextFree,
    /// As `AlongStack`, but each fork counts against a path, so no loop holds the search for ever.
    Fair,
    Newest,
    Oldest,
}

struct Director<'a> {
    hunt: &'a Hunt<'a>,
    auditor: Auditor<'a>,
    order: Order,
    effort: Effort,
    distances: Distances,
    /// How many aims were open when the distances were last aimed.
    aimed_at: usize,
    rng: Rng,
    ranked: u64,
    states: u64,
}

impl Director<'_> {
    fn distance(&mut self, code: &mut Code, Position { pc, returns, .. }: Position) -> u32 {
        if self.ranked == 0 {
            self.hunt.roots.iter().for_each(|&root| self.distances.read(code, root));
        }
        let books = self.ranked.is_multiple_of(AIMING_INTERVAL).then(|| self.hunt.books());
        if let Some(books) = books.filter(|books| books.open.len() != self.aimed_at) {
            let place =
                |aim: &Aim| if let Aim::Branch(branch) = aim { Some(branch.at) } else { None };
            let places = self.hunt.goals.places.iter().copied();
            self.distances.aim_at(books.open.iter().filter_map(place).chain(places));
            self.aimed_at = books.open.len();
        }
        self.distances.meet(code, pc, returns.last().copied());
        match self.order {
            Order::ContextFree => self.distances.without_context(pc),
            _ => self.distances.along_stack(pc, returns),
        }
    }
}

impl Guide for Director<'_> {
    fn rank(&mut self, code: &mut Code, position: Position, is_new: bool) -> (u64, u64) {
        let depth = position.depth;
        let rank = match self.order {
            Order::AlongStack | Order::ContextFree => self.distance(code, position).into(),
            Order::Fair if self.rng.u8(..BLIND_RARITY) == 0 => FORK_COST * depth,
            Order::Fair => {
                u64::from(self.distance(code, position).min(FURTHEST)) + FORK_COST * depth
            }
            Order::Newest => u64::MAX - depth,
            Order::Oldest => depth,
        };
        (self.ranked, self.states) = (self.ranked + 1, self.states + u64::from(is_new));
        (rank, self.rng.u64(..))
    }

    fn exit(&mut self, view: View, index: usize, asker: &mut Asker) -> ControlFlow<()> {
        let exit = &view.dag.exits[index];
        if !self.auditor.examine(view, exit, asker, self.effort.min(MOST_ALLOWANCE)) {
            self.auditor.leave_open(exit, false);
        }
        if self.hunt.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn has_had_enough(&self, spent: Effort) -> bool {
        spent > self.effort || self.hunt.is_over()
    }
}

pub fn search(
    hunt: &Hunt,
    problem: &Problem,
    learned: &mut Learned,
    order: Order,
    effort: Effort,
) -> (Audit, Progress) {
    let (mut plan, stop) = (hunt.watching(&hunt.plan()), || hunt.is_over());
    let mut director = Director {
        hunt,
        auditor: Auditor::new(problem, Tester::new(hunt, problem, &stop), effort),
        order,
        effort,
        distances: hunt.distances(problem),
        aimed_at: 0,
        rng: Rng::with_seed(hunt.budget.seed),
        ranked: 0,
        states: 0,
    };

    let explored =
        execute(problem, &mut plan, learned, (&stop, hunt.budget), &|_| (), |executor| {
            executor.paths(&mut director)
        });
    hunt.books().states += director.states;
    let mut audit = director.auditor.audit;
    let mut may_go_further = audit.wants_effort;
    match explored.map(|(_, explored)| explored) {
        Ok(Explored::All) => audit.is_complete = true,
        Ok(Explored::AllButWaits) => drop(audit.caveats.insert(None, Caveat::Wait)),
        Ok(Explored::Outdated) => audit.is_outdated = true,
        Ok(Explored::Enough) => may_go_further = true,
        Err(halt) => {
            audit.halted(halt);
            may_go_further = halt != Halt::OutOfMemory;
        }
    }
    (audit, if may_go_further { Progress::MayGoFurther } else { Progress::Exhausted })
}
