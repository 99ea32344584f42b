//! Tells a wait from a loop that computes.
//!
//! A wait's coming back depends on what it reads from a register or from a handler's variable, and
//! its iterations leave nothing behind but the last value read and a count for its timeout. One
//! that counts nothing may also write constants to registers, as it does to feed a watchdog.

use super::executor::Executor;
use super::latency::Accessed;
use super::summary::{Induction, Site, Trips};
use crate::bound::dag::{Note, Repeat};
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::{Key, Own, State};
use crate::bound::symbolic::induction::{Change, Invariant, Spot, at_spot, cone, new_variables};
use crate::bound::timing::Clock;
use crate::bound::waits::{Allowance, Lack, Source, WaitFound};
use crate::bound::weight::Sense;
use crate::image::Address;
use crate::isa::Register;
use crate::machine::Kind;
use crate::problem::{Port, Shared, Wait, polled_values};
use crate::solver::Answer;
use crate::target::Access;
use crate::timing::{Cycles, Settings};
use crate::value::{Binary, Domain, Logic, Node, Term};
use std::collections::{BTreeMap, BTreeSet};

/// No iteration of a wait with a counted timeout takes longer than this.
const LONGEST_POLL: Cycles = Cycles(100);
/// A counter that allows so many iterations is meant never to run out.
const FOREVER: u32 = i32::MAX as u32 - 3;

/// One call of a wait.
pub struct Waiting {
    pub induction: Induction,
    allowance: Option<Allowance>,
    lack: Option<(usize, Lack)>,
}

/// The paths to a wait that have one setting of the wait states and the buses.
struct Side {
    state: Box<State>,
    /// What one iteration costs.
    cheapest: Cycles,
    costliest: Cycles,
}

impl Side {
    fn allowance(&self, (latency, source): (Cycles, Source)) -> Allowance {
        Allowance { trips: latency.0.div_ceil(self.cheapest.0.max(1)), latency, source }
    }
}

impl Executor<'_> {
    /// Gives each polled variable its value for one arrival at the head.
    pub fn refresh(&mut self, state: &mut State, wait: Address, polled: &[Shared]) {
        for shared in polled {
            let size = shared.size_of();
            let (key, offset) = (Key::of(shared.address), shared.address.0 % 4);
            let allowed = polled_values(self.graph.problem, *shared);
            let [chosen, _] = self.graph.within(&allowed, allowed.nth(0));
            let port = Port::Polled { wait, variable: shared.address };
            self.graph.findings.ports.insert(chosen.term, port);
            self.graph.note(state, Note::Read(port, chosen.term));
            let old = self.graph.get(state, key, offset, size);
            let new = if shared.is_tick {
                state.tracker(&mut self.graph.terms).binary(Binary::Add, old, chosen)
            } else {
                chosen
            };
            self.graph.put(state, key, offset, size, new);
            self.records.accesses.refresh(shared.address);
        }
    }

    /// The loop, if it is a wait. `polled` are the handlers' variables that it reads.
    pub fn as_wait(
        &mut self,
        site: Site,
        first: &State,
        polled: Vec<Shared>,
    ) -> Result<Option<Waiting>, Halt> {
        let logged = [&self.records.polls, &self.records.signals].map(Vec::len);
        let Some(mut induction) = self.induction(site, first, Some(polled), 0)? else {
            return Ok(None);
        };
        let Some(ports) = self.polled_ports(site, first, &mut induction) else { return Ok(None) };
        let head = site.of().head();
        let is_tested = |shared: &Shared| {
            ports.contains(&Port::Polled { wait: head, variable: shared.address })
        };
        if !induction.polled.iter().all(is_tested) {
            let fewer = induction.polled.into_iter().filter(is_tested).collect();
            return self.as_wait(site, first, fewer);
        }
        let place = |port: &Port| match *port {
            Port::Register(address)
            | Port::Call(address)
            | Port::Preempt(address)
            | Port::Polled { variable: address, .. } => Some(address),
            Port::Changed { .. } => None,
            Port::Input(id) => self.graph.problem.input(id).place.address(),
        };
        let polls: Vec<Address> =
            ports.iter().filter_map(place).collect::<BTreeSet<_>>().into_iter().collect();
        let reads = self.records.polls[logged[0]..].iter().map(|&word| (Access::Read, word));
        let writes = self.records.signals[logged[1]..].iter().map(|&word| (Access::Write, word));
        let accessed: Accessed = reads.chain(writes).collect();
        let Some(mut sides) = self.sides(site, first, &induction)? else { return Ok(None) };
        let cheapest = sides.iter().map(|side| side.cheapest).min().unwrap_or_default();
        let costliest = sides.iter().map(|side| side.costliest).max().unwrap_or_default();
        let declared = self.graph.problem.loops.latency(head, &polls);
        let (mut allowances, mut lack) = (Vec::new(), None);
        let for_all =
            |latency| sides.iter().map(|side| side.allowance(latency)).max_by_key(|it| it.trips);
        if let Some(latency) = declared {
            allowances.extend(for_all((latency, Source::Declared)));
        }
        // A loop that counts its own iterations, and does much in each, is work.
        if induction.limit.is_some() && cheapest > LONGEST_POLL && declared.is_none() {
            return Ok(None);
        } else if declared.is_none() {
            let by_tick = self.tick_latency(head, first, &induction, (&accessed, costliest))?;
            allowances.extend(by_tick.and_then(for_all));
            let awaited = self.awaited(&induction);
            let each = sides.iter_mut().map(|side| {
                let latency =
                    self.flag_latency(&mut side.state, &induction, &awaited, &accessed)?;
                Ok(side.allowance(latency))
            });
            match each.collect::<Result<Vec<_>, _>>() {
                Ok(each) => allowances.extend(each.into_iter().max_by_key(|it| it.trips)),
                Err(lacking) => lack = lacking,
            }
        }
        let counter = induction.limit.map(|limit| limit.most).filter(|&most| most < FOREVER);
        for (trips, source) in [
            (counter.map(u64::from), Source::Counter),
            (self.graph.problem.loop_bound(head, &site.of().blocks), Source::LoopBound),
        ] {
            let lasting = |trips: u64| Cycles(trips.saturating_mul(costliest.0));
            allowances.extend(trips.map(|trips| Allowance {
                trips,
                latency: lasting(trips),
                source,
            }));
        }
        let found = self.records.learned.waits.entry(head).or_insert_with(|| {
            WaitFound::new(Wait {
                most_trips: Some(0),
                ..Wait::new(head, site.of().blocks.clone())
            })
        });
        found.per_trip = found.per_trip.max(costliest);
        found.has_timeout |= induction.limit.is_some()
            || (polls.len() > 1 && induction.polled.iter().any(|shared| shared.is_tick));
        let polls_flash = polls.iter().any(|&word| self.graph.chip.is_flash_command(word));
        extend_sorted(&mut found.polls, polls);
        extend_sorted(&mut found.wait.variables, induction.polled.clone());
        let allowance = allowances.into_iter().min_by_key(|it| it.trips);
        // While the core is stalled, neither a counter nor the tick runs out.
        induction.traits.awaits_flash = polls_flash
            && allowance.is_none_or(|it| matches!(it.source, Source::Flag(_) | Source::Declared));
        Ok(Some(Waiting { induction, allowance, lack }))
    }

    /// What the iterations of a wait come to. A call that lies in an iteration is noted for the replay.
    pub fn trips_of_wait(
        &mut self,
        head: Address,
        first: &State,
        waiting: &Waiting,
    ) -> Result<Trips, Halt> {
        let is_summary = self.graph.frames.len() == 1 && !self.graph.callers.is_empty();
        let call = self.graph.frames.last().filter(|it| it.called_from.is_some() || is_summary);
        let caller = call.and_then(|frame| frame.returns_to).unwrap_or(Wait::NO_CALLER);
        let learned = &mut *self.records.learned;
        let Some(found) = learned.waits.get_mut(&head) else { return Ok(Trips::Free) };
        let trips = found.trips(caller, waiting.allowance);
        if first.trail.iteration.is_some() && self.graph.trials == 0 {
            found.lack = found.lack.or(waiting.lack);
            if found.admit(caller, waiting.allowance) {
                return Err(Halt::LongerWait);
            }
            if learned.met.insert(head) {
                (self.on_wait)(learned);
            }
        }
        Ok(trips.map_or(Trips::Free, |most| {
            u32::try_from(most).map_or(Trips::Unbounded, Trips::AtMost)
        }))
    }

    fn sides(
        &mut self,
        site: Site,
        first: &State,
        induction: &Induction,
    ) -> Result<Option<Vec<Side>>, Halt> {
        let (mark, head) = (self.graph.dag.mark(), site.of().head());
        let split = self.stepper().attempt(Box::new(first.clone()), head, |core| core.settings());
        let each = split.into_iter().map(|(state, settings)| {
            let costs = self.trip_costs(site, &state, settings, induction)?;
            Ok(costs.map(|[cheapest, costliest]| Side { state, cheapest, costliest }))
        });
        let sides: Result<Option<Vec<_>>, Halt> = each.collect();
        self.graph.dag.go_back(mark);
        Ok(sides?.filter(|sides| !sides.is_empty()))
    }

    /// The least and the most that one iteration costs.
    fn trip_costs(
        &mut self,
        site: Site,
        first: &State,
        settings: Settings,
        induction: &Induction,
    ) -> Result<Option<[Cycles; 2]>, Halt> {
        let address = site.of().head();
        let outer = self.records.scouting.take();
        let tried = self.trial(
            site,
            first,
            (&induction.invariant, induction.limit, &induction.polled),
            false,
            |this, [head, again]| {
                let repeat = Repeat {
                    address,
                    head,
                    again,
                    trips: Term::FALSE,
                    most: 1,
                    last: Term::TRUE,
                    is_limited: true,
                    basis: None,
                    counted: true,
                    staying: Vec::new(),
                    horizon: Term::FIRST,
                };
                let start = this.graph.automaton.start(address, settings);
                let [cheapest, costliest] = [Sense::Best, Sense::Worst].map(|sense| {
                    let stop = || this.graph.asker.should_stop();
                    Clock::new(&this.graph.dag, &mut this.graph.automaton, sense, &stop)
                        .per_trip(&repeat, start)
                });
                Some([cheapest?, costliest?])
            },
        );
        self.records.scouting = outer;
        Ok(tried?.and_then(|(_, _, costs)| costs))
    }

    fn is_global(&self, state: &State, key: Key) -> bool {
        key.address().is_some_and(|address| {
            self.graph.chip.map.kind_at(address) == Kind::Ram
                && !self.graph.is_on_stack(state, address)
                && !self.graph.is_dead(state, key)
        })
    }

    /// Whether the loop changes a global other than by counting, which no wait does.
    pub fn leaves_traces(&self, first: &State, invariant: &Invariant) -> bool {
        invariant.changes.iter().any(|change| match change {
            (&Spot::Piece(key, ..), Change::Varying { .. } | Change::Lost) => {
                self.is_global(first, key)
            }
            _ => false,
        })
    }

    pub fn changes_globals(&self, first: &State, invariant: &Invariant) -> bool {
        let mut spots = invariant.changes.keys();
        spots.any(|spot| matches!(*spot, Spot::Piece(key, ..) if self.is_global(first, key)))
    }

    /// The ports that decide whether the loop comes back, if it is a wait.
    fn polled_ports(
        &mut self,
        site: Site,
        first: &State,
        induction: &mut Induction,
    ) -> Option<BTreeSet<Port>> {
        let Induction { invariant, trial, polled, traits, .. } = induction;
        if !matches!(self.graph.ask(&trial.staying, &[trial.again.busy]), Answer::Unsat(_)) {
            return None;
        }
        let (horizon, trips) = (trial.staying.horizon, trial.trips?.term);
        let live = site.routine.graph.live_in(site.routine.graph.block_at(site.of().head())?);
        let mut varying = BTreeMap::new();
        let (mut counters, mut global_counters) = (0, 0);
        for (&spot, &change) in &invariant.changes {
            let (is_global, is_dead) = match spot {
                Spot::Register(index) => {
                    (false, index < 15 && !live.contains(Register::new(index as u8)))
                }
                Spot::Piece(key, ..) if Own::is_started(key) => continue,
                Spot::Piece(key, ..) => {
                    let address = key.address()?;
                    let is_ram = self.graph.chip.map.kind_at(address) == Kind::Ram;
                    (self.is_global(first, key), !is_ram || self.graph.is_dead(first, key))
                }
            };
            let is_polled = matches!(spot, Spot::Piece(key, ..) if polled.iter().any(|shared| Key::of(shared.address) == key));
            match change {
                Change::Counter { .. } if !is_polled => {
                    counters += usize::from(!is_dead);
                    global_counters += usize::from(is_global);
                }
                _ if is_global => return None,
                Change::Varying { .. } => {
                    let (now, next) = (
                        at_spot(&mut self.graph, &mut trial.general, spot)?,
                        at_spot(&mut self.graph, &mut trial.again, spot)?,
                    );
                    for variable in new_variables(&self.graph.terms, &[now.term], horizon) {
                        varying.insert(variable, (now.term, next.term, is_dead));
                    }
                }
                _ => {}
            }
        }
        let forgets = |&(now, next, is_dead): &(Term, Term, bool)| {
            is_dead || self.is_memoryless(now, next, &varying, horizon)
        };
        let mut tested = new_variables(&self.graph.terms, &trial.staying.facts, horizon);
        let is_timeout = counters == 1 && tested.contains(&trips);
        // Signals that are counted are the loop's work: clock pulses, say.
        let is_working = traits.signals && counters > 0;
        if is_working || !varying.values().all(forgets) || (global_counters > 0 && !is_timeout) {
            return None;
        }
        let carried: Vec<Term> =
            tested.iter().filter_map(|variable| Some(varying.get(variable)?.1)).collect();
        tested.extend(new_variables(&self.graph.terms, &carried, horizon));
        let port_of = |variable: &Term| self.graph.findings.ports.get(variable).copied();
        let reads =
            cone(&self.graph.terms, &[&trial.staying.facts, &carried[..]].concat(), horizon);
        let ports: BTreeSet<Port> =
            reads.iter().filter(|&&term| term >= horizon).filter_map(port_of).collect();
        // A loop that picks what it looks at by its counter is a search.
        let is_search = reads
            .iter()
            .filter(|&&term| matches!(self.graph.terms.node(term), Node::Compare(..)))
            .any(|&term| {
                let variables = new_variables(&self.graph.terms, &[term], horizon);
                variables.contains(&trips) && variables.len() > 1
            });
        tested.remove(&trips);
        (!ports.is_empty() && !is_search && self.can_go_either_way(&trial.staying, &tested))
            .then_some(ports)
    }

    /// Whether an iteration either keeps a value or replaces it with one that owes nothing to
    /// earlier iterations.
    fn is_memoryless(
        &self,
        now: Term,
        next: Term,
        varying: &BTreeMap<Term, (Term, Term, bool)>,
        horizon: Term,
    ) -> bool {
        let is_fresh = |term| {
            new_variables(&self.graph.terms, &[term], horizon)
                .iter()
                .all(|variable| !varying.contains_key(variable))
        };
        match self.graph.terms.node(next) {
            _ if next == now || is_fresh(next) => true,
            Node::Select(when, a, b) => {
                is_fresh(when)
                    && [a, b].into_iter().all(|arm| self.is_memoryless(now, arm, varying, horizon))
            }
            // Flags are set from the value that the iteration before read.
            _ => self.graph.terms.range(next).unsigned().1 <= 1,
        }
    }

    /// Whether other values of `variables` alone can turn staying into leaving.
    fn can_go_either_way(
        &mut self,
        staying: &crate::bound::symbolic::graph::Context,
        variables: &BTreeSet<Term>,
    ) -> bool {
        let others: BTreeMap<Term, Term> = variables
            .iter()
            .map(|&variable| {
                (variable, self.graph.terms.variable(self.graph.terms.range(variable)))
            })
            .collect();
        let renamed = self.graph.terms.substitute(&staying.facts, |term| {
            others.get(&term).copied().or((term < staying.horizon).then_some(term))
        });
        let stays = renamed
            .into_iter()
            .fold(Term::TRUE, |all, fact| self.graph.terms.logic(Logic::And, all, fact));
        let leaves = self.graph.terms.negate(stays);
        matches!(self.graph.ask(staying, &[leaves]), Answer::Sat(_))
    }
}

fn extend_sorted<T: Ord>(known: &mut Vec<T>, more: Vec<T>) {
    known.extend(more);
    known.sort_unstable();
    known.dedup();
}
