//! The latency of a wait that ends when a tick counter has gone far enough.
//!
//! Three things are proved: SysTick interrupts the wait at a known period, every run of its handler
//! adds to the counter, and no two iterations that come back are more than so many counts apart.

use super::executor::Executor;
use super::latency::Accessed;
use super::summary::Induction;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::{Context, Key, State};
use crate::bound::symbolic::induction::{cone, new_variables};
use crate::bound::symbolic::sharing::Running;
use crate::bound::waits::Source;
use crate::image::Address;
use crate::machine::Exception;
use crate::machine::register::{SYST_CSR, SYST_CVR, SYST_RVR};
use crate::problem::{Port, Shared};
use crate::target::{Access, Bits, Interval};
use crate::timing::Cycles;
use crate::value::{Binary, Compare, Domain, Node, Range, Term, Terms};
use std::collections::BTreeMap;

/// ENABLE, TICKINT and CLKSOURCE. With all three set it interrupts, and counts core cycles.
const CONTROL: Bits = Bits { address: SYST_CSR, low_bit: 0, bits: 3 };
const RELOAD: Bits = Bits { address: SYST_RVR, low_bit: 0, bits: 24 };

impl Executor<'_> {
    /// `costliest` is the most that an iteration takes.
    pub fn tick_latency(
        &mut self,
        head: Address,
        first: &State,
        induction: &Induction,
        (accessed, costliest): (&Accessed, Cycles),
    ) -> Result<Option<(Cycles, Source)>, Halt> {
        let ticks: Vec<_> = induction.polled.iter().filter(|shared| shared.is_tick).collect();
        let is_alone = !ticks.is_empty() && !self.changes_globals(first, &induction.invariant);
        let period = is_alone.then(|| self.tick_period(&mut first.clone(), accessed)).flatten();
        // A slower loop could miss the counts at which it ends.
        let Some(period) = period.filter(|period| costliest.0 < period.low) else {
            return Ok(None);
        };
        for &tick in ticks {
            // So a step from the last count that stays cannot pass for one that wraps back.
            let quarter = 1 << (8 * tick.size_of().bytes() - 2);
            let Some(span) = self.tick_span(head, tick, induction).filter(|&span| span < quarter)
            else {
                continue;
            };
            let step = self.tick_step(first, tick)?;
            if let Some(step) = step.filter(|step| step.low > 0 && step.high < quarter.into()) {
                let periods = u64::from(span) / step.low + 1;
                // A new reload value only counts from the next tick on.
                let past = self.graph.problem.known.any.facts().greatest_reload();
                let first = period.high.max(u64::from(past.min(RELOAD.mask())) + 1);
                let latency = Cycles(first + (periods - 1) * period.high + costliest.0);
                return Ok(Some((latency, Source::Tick(tick.address))));
            }
        }
        Ok(None)
    }

    /// In core cycles, if SysTick is sure to interrupt the wait.
    fn tick_period(&mut self, state: &mut State, accessed: &Accessed) -> Option<Interval> {
        let (problem, registers) = (self.graph.problem, &state.registers);
        let masks = [registers.primask, registers.faultmask, registers.basepri];
        let restarts = (Access::Write, SYST_CVR);
        let is_taken = self.records.running == Running::Program
            && masks.iter().all(|mask| mask.range.single() == Some(0))
            && problem.yields_to(Exception::SYS_TICK, registers.exception)
            && !accessed.contains(&restarts)
            && !problem.is_accessed_meanwhile(restarts.0, restarts.1)
            && self.setting(state, CONTROL, accessed) == Interval::exactly(7);
        let reload = is_taken.then(|| self.setting(state, RELOAD, accessed))?;
        (reload.low > 0).then_some(Interval { low: reload.low + 1, high: reload.high + 1 })
    }

    /// How far the counter can move, short of half way round, between two iterations that both come back.
    fn tick_span(&mut self, head: Address, tick: Shared, induction: &Induction) -> Option<u32> {
        let (staying, graph) = (&induction.trial.staying, &mut self.graph);
        let tested = new_variables(&graph.terms, &staying.facts, staying.horizon);
        let port = Port::Polled { wait: head, variable: tick.address };
        let count = *tested.iter().find(|term| graph.findings.ports.get(term) == Some(&port))?;
        let elapsed = elapsed(&graph.terms, staying, count);
        let [(earlier, mut facts), (later, more)] = [(); 2].map(|()| {
            let each = tested.iter().chain([&elapsed]);
            let own: BTreeMap<Term, Term> =
                each.map(|&term| (term, graph.terms.variable(graph.terms.range(term)))).collect();
            let facts = graph.terms.substitute(&staying.facts, |term| {
                own.get(&term).copied().or((term < staying.horizon).then_some(term))
            });
            (own[&elapsed], facts)
        });
        let moved = graph.terms.binary(Binary::Sub, later, earlier);
        let moved = graph.terms.binary_with(Binary::And, moved, tick.size_of().mask());
        facts.push(graph.terms.compare_with(
            Compare::LessUnsigned,
            moved,
            tick.size_of().mask() / 2,
        ));
        facts.extend(more);
        Some(graph.greatest(&Context { facts, horizon: staying.horizon }, moved))
    }

    /// What a run of SysTick's handler adds to the counter, whatever the handlers' variables hold.
    fn tick_step(&mut self, first: &State, tick: Shared) -> Result<Option<Interval>, Halt> {
        let (key, offset, size) = (Key::of(tick.address), tick.address.0 % 4, tick.size_of());
        let (graph, records) = (&mut self.graph, &mut self.records);
        let (mark, exits, polls, signals) =
            (graph.dag.mark(), graph.dag.exits.len(), records.polls.len(), records.signals.len());
        let outer = (
            std::mem::take(&mut records.accesses),
            records.scouting.take(),
            graph.findings.lowest_stack,
            self.stop_at,
        );
        graph.trials += 1;
        let (mut state, before) =
            (Box::new(first.clone()), graph.fresh(Range::between(0, size.mask())));
        graph.put(&mut state, key, offset, size, before);
        records.accesses.refresh(tick.address);
        // A wait in the handler is not timed by the tick.
        records.running = Running::Handler(first.stack_pointer().unwrap_or(0));
        let returned = self.run_handler(state, Exception::SYS_TICK);
        let (graph, records) = (&mut self.graph, &mut self.records);
        let is_whole = graph.dag.exits.len() == exits;
        graph.dag.go_back(mark);
        records.polls.truncate(polls);
        records.signals.truncate(signals);
        (records.accesses, records.scouting, graph.findings.lowest_stack, self.stop_at) = outer;
        (records.running, graph.trials) = (Running::Program, graph.trials - 1);
        let Some(mut end) = returned?.filter(|_| is_whole) else { return Ok(None) };
        let after = graph.get(&mut end, key, offset, size);
        let mut d = end.tracker(&mut graph.terms);
        let added = d.binary(Binary::Sub, after, before);
        let added = d.binary_with(Binary::And, added, size.mask());
        Ok(Some(self.extremes(&end, added, size.mask())))
    }
}

/// The last sum of `count` and of what the loop started with, such as the time since its start, that
/// all of the loop's tests on `count` go through. It moves as `count` does, and is easier to ask about.
fn elapsed(terms: &Terms, staying: &Context, mut count: Term) -> Term {
    let all = cone(terms, &staying.facts, staying.horizon);
    let is_fixed = |term: Term| term < staying.horizon || terms.range(term).single().is_some();
    loop {
        let users = all.iter().filter(|&&term| terms.node(term).operands().any(|it| it == count));
        let [&user] = users.collect::<Vec<_>>()[..] else { return count };
        count = match terms.node(user) {
            Node::Binary(Binary::Add, a, b) if is_fixed(a) || is_fixed(b) => user,
            Node::Binary(Binary::Sub, _, b) if is_fixed(b) => user,
            _ => return count,
        };
    }
}
