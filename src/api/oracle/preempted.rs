//! Long runs with real preemption, random inputs and requests as dense as they may be, against a schedule.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::analysis::schedule::{Basis, Context, Role, Schedule, System};
use crate::bound::Budget;
use crate::image::Address;
use crate::machine::Exception;
use crate::problem::{Rate, Stub};
use crate::replay::{Arrivals, Course, Runs, run_system_with};
use crate::timing::Cycles;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Figure {
    Activation,
    Response,
    Stack,
}

/// The most that runs showed of one figure of one context.
#[derive(Clone, Copy, Debug)]
pub struct Compared {
    pub seen: u64,
    pub bound: u64,
    pub basis: Basis,
}

pub struct LongRuns {
    schedule: Schedule,
    /// By the context's name.
    pub compared: BTreeMap<(Figure, String), Compared>,
    pub cycles: u64,
}

impl LongRuns {
    /// Each interrupt that has no period is given one by `interval`, as its user would.
    pub fn new(mut schedule: Schedule, mut interval: impl FnMut() -> u64) -> Self {
        for context in &mut schedule.contexts {
            let is_requested = |it: &u16| *it >= Exception::interrupt(0).0;
            if let Role::Handler { exceptions, .. } = &context.role
                && context.rate.is_none()
                && exceptions.iter().all(is_requested)
            {
                let intervals = exceptions.iter().map(|_| Cycles(interval())).collect();
                context.rate = Some(Rate {
                    intervals,
                    source: String::new(),
                    is_limit: true,
                    is_proved: true,
                });
            }
        }
        Self { schedule, compared: BTreeMap::new(), cycles: 0 }
    }

    /// With `is_quiet`, only the tick comes. `read` gives what a register reads as, from its usual value.
    pub fn run(
        &mut self,
        (cycles, is_quiet): (u64, bool),
        rng: &mut Rng,
        mut read: impl FnMut(&mut Rng, Address, u32) -> u32,
        budget: &Budget,
    ) {
        let Schedule { firmware, clock_hz, .. } = &self.schedule;
        let stubs = Stub::all(&firmware.startup.image, &firmware.options, *clock_hz).unwrap();
        let arrivals = self.arrivals(cycles, is_quiet, rng);
        let unlisted = &mut |register, usual| read(rng, register, usual);
        let course = run_system_with(&firmware.startup, &stubs, (&arrivals, unlisted), &|| {
            budget.is_spent()
        });
        self.cycles += course.cycles;
        self.compare(&course);
    }

    fn arrivals(&self, cycles: u64, is_quiet: bool, rng: &mut Rng) -> Arrivals {
        let (mut arrivals, mut sources) = (Arrivals::default(), BTreeMap::new());
        let has_own_ticks =
            self.schedule.firmware.startup.system.kernel.is_some_and(|it| it.tick_rate.is_some());
        for context in &self.schedule.contexts {
            let Role::Handler { exceptions, is_enabled: true, .. } = &context.role else {
                continue;
            };
            let intervals = context.rate.iter().flat_map(|it| &it.intervals);
            sources.extend(exceptions.iter().copied().zip(intervals.map(|it| it.0.max(1))));
        }
        for (exception, interval) in sources {
            let is_tick = exception == Exception::SYS_TICK.0;
            let skipped = if is_tick { has_own_ticks } else { is_quiet };
            let mut at = rng.u64(..interval);
            while at < cycles && !skipped {
                arrivals.requests.push((Cycles(at), exception));
                at += interval + if is_tick || rng.u8(..4) > 0 { 0 } else { rng.u64(..interval) };
            }
        }
        arrivals.requests.sort_unstable();
        arrivals.end = Cycles(cycles);
        arrivals
    }

    fn compare(&mut self, course: &Course) {
        let Schedule { firmware, contexts, .. } = &self.schedule;
        let system = System::new(firmware, contexts).unwrap();
        let own_times = own_times(course, (system.as_booted.refill + system.as_booted.latency).0);
        // A conditional response supposes so.
        let stays_as_booted = !contexts.iter().any(Context::may_be_switched);
        for (index, context) in contexts.iter().enumerate() {
            let is_shared =
                |other: &&Context| other.runs().iter().any(|it| context.runs().contains(it));
            // A run does not tell apart the handlers of one exception.
            if contexts.iter().filter(is_shared).count() > 1
                || matches!(context.role, Role::MainLoop)
            {
                continue;
            }
            let most =
                |of: &dyn Fn(&Runs) -> Option<u64>| context.runs().iter().filter_map(of).max();
            let whole =
                |basis| context.measured.figures(basis).filter(|it| !it.outcome.excludes_waits());
            let stack = |basis| match basis {
                Basis::Proved => context.stack(),
                Basis::Conditional => context.supposed_stack(),
            };
            let mut note = |figure, seen: Option<u64>, bound: &dyn Fn(Basis) -> Option<u64>| {
                let mut bases = [Basis::Proved, Basis::Conditional].into_iter();
                if let Some((seen, (bound, basis))) =
                    seen.zip(bases.find_map(|it| Some((bound(it)?, it))))
                {
                    let known = self.compared.entry((figure, context.entry.name.clone()));
                    let known = known.or_insert(Compared { seen, bound, basis });
                    known.seen = known.seen.max(seen);
                }
            };
            note(Figure::Activation, most(&|who| own_times.get(who).copied()), &|basis| {
                Some(whole(basis)?.outcome.bound_cycles()?.0)
            });
            note(
                Figure::Response,
                most(&|who| course.responses.get(who).map(|it| it.end - it.start)),
                &|basis| {
                    let applies = basis == Basis::Proved || stays_as_booted;
                    Some(system.response(index, basis).time.ok().filter(|_| applies)?.0)
                },
            );
            note(
                Figure::Stack,
                most(&|who| course.stacks.get(who).map(|&it| it.into())),
                &|basis| stack(basis).map(u64::from),
            );
        }
    }

    pub fn excesses(&self) -> impl Iterator<Item = (&(Figure, String), &Compared)> {
        self.compared.iter().filter(|(_, it)| it.seen > it.bound)
    }

    pub fn count(&self, figure: Figure) -> usize {
        self.compared.keys().filter(|it| it.0 == figure).count()
    }
}

/// The longest that each ran in one whole activation, less `disturbance` for each time that it resumed.
fn own_times(course: &Course, disturbance: u64) -> BTreeMap<Runs, u64> {
    let (mut longest, mut under_way) = (BTreeMap::<Runs, u64>::new(), BTreeMap::<Runs, i64>::new());
    let mut ends = course.ends.iter().peekable();
    for (who, stretch) in &course.stretches {
        under_way.entry(*who).and_modify(|so_far| *so_far -= disturbance as i64);
        let mut since = stretch.start;
        while let Some(&(ended, at)) = ends.next_if(|it| it.1 <= stretch.end) {
            // One that ends in another's stretch does so just as it resumes.
            let last = match ended == *who {
                true => (at - std::mem::replace(&mut since, at)) as i64,
                false => -(disturbance as i64),
            };
            // A handler's first stretch is no resumption. A task may have been anywhere in its first activation.
            let before = match ended {
                Runs::Handler(_) => Some(under_way.remove(&ended).unwrap_or(0)),
                // A branch's wait for its target is counted with that target, so the next may feel the resumption too.
                _ if at - stretch.start < disturbance => {
                    under_way.insert(ended, -(disturbance as i64))
                }
                _ => under_way.insert(ended, 0),
            };
            let known = longest.entry(ended).or_default();
            *known = (*known).max(before.and_then(|it| u64::try_from(it + last).ok()).unwrap_or(0));
        }
        let rest = (stretch.end - since) as i64;
        if matches!(who, Runs::Handler(_)) && rest > 0 {
            under_way.entry(*who).or_default();
        }
        under_way.entry(*who).and_modify(|so_far| *so_far += rest);
    }
    longest
}
