//! Where the cycles are spent of a graph's longest path that has not been refuted.
//!
//! The path is timed again step by step. A summarised loop or callee shares its cycles out as its own
//! longest path does. No bound depends on this.

use super::dag::{Basis, Context, EdgeId, NodeId, Note, Reached, Step};
use super::persistence::Pass;
use super::proof::Proof;
use super::timing::Clock;
use super::weight::{Sense, Weight};
use crate::image::Address;
use crate::timing::{Cycles, KnownCaches};
use smallvec::smallvec;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Account {
    /// By the first instruction of each straight run.
    pub cycles: BTreeMap<Address, Cycles>,
    /// How often the path comes to each of those.
    pub arrivals: BTreeMap<Address, u64>,
    /// The heads of all loops, each with its longest summary on the path if it has one.
    pub loops: BTreeMap<Address, Option<Summarised>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Summarised {
    pub most: u64,
    pub basis: Option<Basis>,
}

impl Account {
    /// For the worst case, over the first `iterations`. `None` if stopped.
    pub fn of(
        proof: &mut Proof,
        (entry, heads): (Address, impl Iterator<Item = Address>),
        iterations: u32,
        stop: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let path = proof.heaviest_path()?;
        let start = Context { state: proof.execution.first, caches: KnownCaches::unknown() };
        let (dag, automaton) = (&proof.dag, &mut proof.execution.automaton);
        let is_rough = proof.execution.findings.is_modular;
        let mut clock = Clock {
            counted: 0..iterations,
            is_rough,
            is_hasty: proof.is_hasty,
            ..Clock::new(dag, automaton, Sense::Worst, stop)
        };
        let mut account = Self::along(&mut clock, &path, start, entry)?;
        heads.for_each(|head| _ = account.loops.entry(head).or_default());
        Some(account)
    }

    fn along(clock: &mut Clock, path: &[EdgeId], start: Context, mut at: Address) -> Option<Self> {
        let (dag, mut account) = (clock.dag, Self::default());
        let mut reached: Reached = smallvec![(start, 0)];
        let longest = |reached: &Reached| reached.iter().max_by_key(|one| one.1).cloned();
        for edge in path.iter().map(|&edge| dag.edge(edge)) {
            for &step in dag.steps_of(edge) {
                let (context, before) = longest(&reached).filter(|_| !(clock.stop)())?;
                reached = clock.step(edge, step, reached)?;
                let gain: Weight = longest(&reached)?.1 - before;
                let inner = match step {
                    _ if gain <= 0 => continue,
                    Step::Span(span) => {
                        at = clock.automaton.start_of(span).unwrap_or(at);
                        *account.arrivals.entry(at).or_default() += 1;
                        None
                    }
                    Step::Note(note) => {
                        account.within(clock, &dag.notes[note as usize], context, at)
                    }
                };
                account.add(inner.unwrap_or_default(), Sense::Worst.cycles(gain), at);
            }
        }
        Some(account)
    }

    /// The account of one iteration of a summarised loop, or of a summarised call.
    fn within(
        &mut self,
        clock: &mut Clock,
        note: &Note,
        start: Context,
        at: Address,
    ) -> Option<Self> {
        let (dag, from, to, times) = match *note {
            Note::Repeat { repeat, most, .. } => {
                let repeat = &clock.dag.repeats[repeat];
                self.note_loop(
                    repeat.address,
                    Summarised { most: repeat.most, basis: repeat.basis },
                );
                (clock.dag, repeat.head, repeat.again, most)
            }
            Note::Call(ref callee) => (&callee.dag, NodeId::START, callee.dag.end?, 1),
            _ => return None,
        };
        let plain = Clock::new(dag, clock.automaton, clock.sense, clock.stop);
        let mut inner = Clock {
            counted: 0..u32::MAX,
            is_rough: clock.is_rough,
            is_hasty: clock.is_hasty,
            ..plain
        };
        let graph = inner.spread(from, to, start.clone(), Pass::Plain)?.weighted(to);
        let mut account = Self::along(&mut inner, &graph.heaviest_path(), start, at)?;
        account.arrivals.values_mut().for_each(|count| *count = count.saturating_mul(times));
        Some(account)
    }

    fn note_loop(&mut self, head: Address, new: Summarised) {
        let known = self.loops.entry(head).or_default();
        *known = known.filter(|known| known.most >= new.most).or(Some(new));
    }

    /// Shares `cycles` out as `inner` has its own. What is left goes to `at`.
    fn add(&mut self, inner: Self, cycles: Cycles, at: Address) {
        let (whole, mut left) =
            (inner.cycles.values().map(|one| u128::from(one.0)).sum::<u128>(), cycles);
        for (address, own) in inner.cycles {
            let share = Cycles((u128::from(cycles.0) * u128::from(own.0) / whole.max(1)) as u64);
            *self.cycles.entry(address).or_default() += share;
            left = left - share;
        }
        *self.cycles.entry(at).or_default() += left;
        for (address, count) in inner.arrivals {
            let all = self.arrivals.entry(address).or_default();
            *all = all.saturating_add(count);
        }
        for (head, summarised) in inner.loops {
            summarised.inspect(|&it| self.note_loop(head, it));
        }
    }
}
