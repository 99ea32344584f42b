//! A limit on a loop that walks along a variable, as `strlen` does: it ends with that.
//!
//! A load that every iteration makes, one stride on from the last, came from the object of its first address.
//! A fence at the end of that makes a hazard of going on, and its comparison limits the loop like any other.

use super::executor::Executor;
use super::summary::Site;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::{Context, State};
use crate::bound::symbolic::induction::{Invariant, Trial, new_variables, sample};
use crate::bound::symbolic::step::{Fenced, Load, Log};
use crate::isa::Size;
use crate::problem::Fence;
use crate::solver::Answer;
use crate::value::{Binary, Compare, Domain, Logic, Term};

/// Code that reads text by the word may start so many bytes before it, and read so many past its end.
const READ_AHEAD: u32 = 8;

impl Executor<'_> {
    /// Puts up the fences of the loop that `first` is the first arrival at. Returns whether there are any.
    pub fn fence(&mut self, site: Site, first: &State) -> Result<bool, Halt> {
        let (mut first, mut invariant) = (first.clone(), Invariant::default());
        if self.settle(site, &mut first, &mut invariant, None, &[], true)?.is_none() {
            return Ok(false);
        }
        let depth = self.graph.frames.len();
        let log = Log { depth, loads: Vec::new(), may_see_stores: false };
        let outer = self.records.walks.log.replace(log);
        let tried = self.trial(site, &first, (&invariant, None, &[]), true, |_, _| ());
        let log = std::mem::replace(&mut self.records.walks.log, outer);
        let (Some((trial, traits, ())), Some(mut log)) = (tried?, log) else { return Ok(false) };
        // What a scout passes over could move the pointer to another object.
        if traits.cut_at.is_some() || traits.skipped_a_store && log.may_see_stores {
            return Ok(false);
        }
        let before = self.records.walks.fenced.len();
        log.loads.sort_by_key(|it| it.at);
        for loads in log.loads.chunk_by(|a, b| a.at == b.at) {
            let fences: Option<Vec<_>> =
                loads.iter().map(|&it| self.fence_of(it, &first, &trial)).collect();
            let fences = fences.filter(|all| all.iter().all(|it| it.stride == all[0].stride));
            let reach = |it: &Fence| i64::from(it.last) * i64::from(it.stride.signum());
            if let Some(fence) = fences.into_iter().flatten().max_by_key(reach) {
                let at = loads[0].at;
                self.records.learned.kept_to.fences.entry(at).or_default().insert(fence);
                self.records.walks.fenced.push(Fenced { at, depth, fence });
            }
        }
        Ok(self.records.walks.fenced.len() > before)
    }

    fn fence_of(&mut self, load: Load, first: &State, trial: &Trial) -> Option<Fence> {
        let (start, stride) = self.as_walk(load, trial)?;
        let terms = &self.graph.terms;
        let (least, most) = first.facts.refine(terms, terms.value(start)).range.unsigned();
        let (facts, ahead) = (
            self.graph.problem.known.any.facts(),
            if load.size == Size::Word { READ_AHEAD } else { 0 },
        );
        let variable = |at: u32| facts.variable_at(at).filter(|_| first.frame_of(at).is_none());
        let last = if stride > 0 {
            variable(most.checked_add(ahead.saturating_sub(1))?)?.last.checked_add(ahead)?
        } else {
            variable(least)?.first.checked_sub(ahead)?
        };
        let fence = Fence { last, stride };
        (fence.allowed() != (0, u32::MAX) && self.is_always_made(load, trial)).then_some(fence)
    }

    /// The first address of a load, and its stride, if that is all that it depends on.
    fn as_walk(&mut self, Load { address, .. }: Load, trial: &Trial) -> Option<(Term, i32)> {
        let (graph, trips, horizon) = (&mut self.graph, trial.trips?.term, trial.staying.horizon);
        new_variables(&graph.terms, &[address], horizon).into_iter().eq([trips]).then_some(())?;
        let [first, second] = [0, 1].map(|trip| sample(graph, address, trips, trip));
        let (terms, stride) = (&mut graph.terms, second.wrapping_sub(first));
        let zero = terms.word(0);
        let start = terms.substitute(&[address], |term| {
            if term == trips { Some(zero) } else { (term < horizon).then_some(term) }
        })[0];
        let way = terms.binary_with(Binary::Mul, trips, stride);
        let expected = terms.binary(Binary::Add, start, way);
        let is_expected = terms.compare(Compare::Equal, address, expected);
        let (strays, anywhere) =
            (terms.negate(is_expected), Context { facts: Vec::new(), horizon });
        (stride != 0 && matches!(graph.ask(&anywhere, &[strays]), Answer::Unsat(_)))
            .then_some((start, stride as i32))
    }

    /// The first address of `if (i) a[i - 1]` lies in another object.
    fn is_always_made(&mut self, load: Load, trial: &Trial) -> bool {
        let graph = &mut self.graph;
        graph.guards.is_within(trial.again.guard, load.guard) || {
            let conditions = graph.guards.conditions(load.guard, trial.general.guard).into_iter();
            let is_made =
                conditions.fold(Term::TRUE, |all, it| graph.terms.logic(Logic::And, all, it));
            let is_skipped = graph.terms.negate(is_made);
            matches!(graph.ask(&trial.staying, &[is_skipped]), Answer::Unsat(_))
        }
    }
}
