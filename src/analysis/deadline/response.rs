//! The classic response-time fixed point, over each handler's bound and least interval.

use super::Slowdown;
use crate::timing::Cycles;

/// A response time that has not settled after this many rounds is taken to have no bound.
const MOST_ROUNDS: usize = 1_000_000;

/// A handler that can delay the entry.
#[derive(Clone, Debug)]
pub struct Interference {
    pub name: String,
    pub interval: Cycles,
    /// How much later than its request one run's work can come, so that two come closer.
    pub jitter: Cycles,
    /// The bound of one run, and of refilling what it displaces. `None` if none was proved.
    pub cost: Option<Cycles>,
}

/// What delays the work whose bound is judged.
#[derive(Clone, Debug)]
pub struct Delays {
    pub handlers: Vec<Interference>,
    /// How long masked interrupts can keep each iteration from starting.
    pub blocking: Cycles,
    /// How long each request can wait for the instruction, or the other exception's entry, under way.
    pub latency: Cycles,
    /// An iteration starts masked, so each handler may be pending already.
    pub starts_masked: bool,
    /// The least intervals between the entry's own requests. A late run delays the next.
    pub own_intervals: Vec<Cycles>,
    pub slowdown: Slowdown,
    /// How many the bound covers. Uncounted time lies between them, so each meets the handlers anew.
    pub iterations: u64,
}

impl Delays {
    pub const NONE: Self = Self {
        handlers: Vec::new(),
        blocking: Cycles(0),
        latency: Cycles(0),
        starts_masked: false,
        own_intervals: Vec::new(),
        slowdown: Slowdown::NONE,
        iterations: 1,
    };

    /// The least time that holds `bound` and all that can delay it, if that is within `limit`.
    pub fn response_time(&self, bound: Cycles, limit: Cycles) -> Option<Cycles> {
        // However a time is cut into n parts, rounding each up adds at most n - 1 to rounding it whole.
        let extra = self.iterations - 1 + self.iterations * u64::from(self.starts_masked);
        let (mut response, Slowdown { long, alone }) = (bound.max(Cycles(1)), self.slowdown);
        for _ in 0..MOST_ROUNDS {
            let requests = |time: Cycles, interval: Cycles| time.0.div_ceil(interval.0.max(1));
            let delay = |it: &Interference| {
                Some(it.cost? * requests(response + it.jitter, it.interval).saturating_add(extra))
            };
            let own = self.own_intervals.iter().map(|&interval| requests(response, interval));
            let work = bound * own.sum::<u64>().max(1)
                + (self.blocking + self.latency) * self.iterations
                + self.handlers.iter().map(delay).sum::<Option<Cycles>>()?;
            let next = Cycles(work.0.checked_mul(long)?.div_ceil(alone));
            if next > limit || next <= response {
                return Some(next).filter(|&next| next <= limit);
            }
            response = next;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: u64 = 2000;

    /// Runs each (interval, cost) as often as it may, a cycle at a time, until the work is done.
    /// Nothing runs for the first `blocked` cycles, and `owed` cycles of handlers are pending.
    fn simulate(
        mut work: u64,
        handlers: &[(u64, u64)],
        blocked: u64,
        mut owed: u64,
    ) -> Option<u64> {
        (0..LIMIT).find_map(|now| {
            let due = handlers.iter().filter(|(interval, _)| now % interval == 0);
            owed += due.map(|(_, cost)| cost).sum::<u64>();
            *(if owed > 0 { &mut owed } else { &mut work }) -= u64::from(now >= blocked);
            (work == 0).then_some(now + 1)
        })
    }

    fn random_handlers(random: &mut fastrand::Rng) -> (Vec<(u64, u64)>, Delays) {
        let pairs: Vec<_> =
            (0..random.u8(..4)).map(|_| (random.u64(10..200), random.u64(1..30))).collect();
        let handler = |&(interval, cost)| Interference {
            name: String::new(),
            interval: Cycles(interval),
            jitter: Cycles(0),
            cost: Some(Cycles(cost)),
        };
        let handlers = pairs.iter().map(handler).collect();
        (pairs, Delays { handlers, ..Delays::NONE })
    }

    #[test]
    fn the_response_time_is_that_of_a_simulation() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (pairs, delays) = random_handlers(&mut random);
            let (work, blocked, starts_masked) =
                (random.u64(1..500), random.u64(..90), random.bool());
            let pending = pairs.iter().map(|(_, cost)| cost * u64::from(starts_masked)).sum();
            let [blocking, latency] = [blocked / 3, blocked - blocked / 3].map(Cycles);
            let delays = Delays { blocking, latency, starts_masked, ..delays };
            assert_eq!(
                delays.response_time(Cycles(work), Cycles(LIMIT)),
                simulate(work, &pairs, blocked, pending).map(Cycles)
            );
        }
    }

    #[test]
    fn the_response_time_is_that_of_an_independent_library() {
        use response_time_analysis::arrival::Sporadic;
        use response_time_analysis::demand::RBF;
        use response_time_analysis::fixed_priority::floating_nonpreemptive::{
            TaskUnderAnalysis, dedicated_uniproc_rta,
        };
        use response_time_analysis::time::{Duration, Service};
        use response_time_analysis::wcet::Scalar;
        let demand = |interval: u64, jitter: u64, cost: u64| {
            RBF::new(
                Sporadic::new(Duration::from(interval), Duration::from(jitter)),
                Scalar::new(Service::from(cost)),
            )
        };
        let (mut random, mut equal) = (fastrand::Rng::with_seed(3), 0);
        for _ in 0..500 {
            let (_, mut delays) = random_handlers(&mut random);
            delays.handlers.iter_mut().for_each(|it| it.jitter = Cycles(random.u64(..50)));
            let (work, period, blocked) =
                (random.u64(1..200), random.u64(100..900), random.u64(..40));
            (delays.blocking, delays.own_intervals) = (Cycles(blocked), vec![Cycles(period)]);
            let others: Vec<_> = delays
                .handlers
                .iter()
                .map(|it| demand(it.interval.0, it.jitter.0, it.cost.unwrap().0))
                .collect();
            let task = TaskUnderAnalysis {
                rbf: &demand(period, 0, work),
                blocking_bound: Service::from(blocked),
            };
            let theirs =
                dedicated_uniproc_rta(&task, &others, Duration::from(LIMIT)).ok().map(u64::from);
            match delays.response_time(Cycles(work), Cycles(LIMIT)) {
                Some(Cycles(ours)) if ours <= period => {
                    assert_eq!(Some(ours), theirs);
                    equal += 1;
                }
                // Past the period ours is the whole busy period, which covers each run in it.
                Some(Cycles(ours)) => assert!(theirs.unwrap() <= ours),
                None => assert_eq!(theirs, None),
            }
        }
        assert!(equal > 250, "{equal}");
    }

    #[test]
    fn a_sequence_covers_its_iterations_each_met_at_the_worst_moment() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut covered = 0;
        for _ in 0..500 {
            let (pairs, delays) = random_handlers(&mut random);
            let works: Vec<u64> = (0..random.u8(1..6)).map(|_| random.u64(1..100)).collect();
            let (iterations, blocking, latency) = (works.len() as u64, Cycles(3), Cycles(4));
            let delays = Delays { iterations, blocking, latency, ..delays };
            if let Some(response) = delays.response_time(Cycles(works.iter().sum()), Cycles(LIMIT))
            {
                let each = works.iter().map(|&work| simulate(work, &pairs, 7, 0).unwrap());
                assert!(each.sum::<u64>() <= response.0, "{works:?} under {pairs:?}");
                covered += 1;
            }
        }
        assert!(covered > 300, "{covered}");
    }
}
