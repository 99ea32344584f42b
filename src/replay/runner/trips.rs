//! Counts the iterations of waits and of loops with a declared bound.

use crate::image::Address;
use crate::problem::{LoopBody, Problem, Shared, Wait, Waits};
use crate::replay::iteration::Breach;
use crate::timing::{Cycles, rarely};
use std::collections::BTreeMap;
use std::ops::Range;

/// The callers of so many calls under way are remembered.
const CALLERS: usize = 32;

struct Watched {
    span: LoopBody,
    most_trips: Option<u64>,
    fewer_trips: BTreeMap<Address, u64>,
    is_wait: bool,
    variables: Vec<Shared>,
}

/// A moment of the run, by the machine's counts.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub cycles: Cycles,
    pub instructions: u64,
}

/// A loop that the run is in.
struct Active {
    watched: usize,
    depth: i64,
    /// Where the call that its body is in comes back to, however it returns.
    resumes_at: Option<Address>,
    trips: u64,
    most_trips: Option<u64>,
    arrived: Moment,
    waited_before: Moment,
}

/// A whole iteration of a wait.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trip {
    pub head: Address,
    pub cycles: Cycles,
    /// By the machine's count of instructions.
    pub instructions: Range<u64>,
    /// The wait has a latency, so the iteration is part of the figure.
    pub is_counted: bool,
}

#[derive(Default)]
pub struct Trips {
    watched: Vec<Watched>,
    active: Vec<Active>,
    depth: i64,
    /// By depth, where each call returns to.
    callers: [Option<Address>; CALLERS],
    waited: Moment,
}

impl Trips {
    pub fn watch(&mut self, problem: &Problem, waits: &Waits) {
        self.watched.clear();
        for wait in waits.iter() {
            let span = LoopBody::of_blocks(&problem.program(), wait.head, &wait.body);
            let (most_trips, variables) = (wait.most_trips, wait.variables.clone());
            let fewer_trips = wait.fewer_trips.clone();
            self.watched.push(Watched { span, most_trips, fewer_trips, is_wait: true, variables });
        }
        for (span, most) in
            problem.loops.bounded().filter(|(span, _)| waits.at(span.head).is_none())
        {
            let (span, most_trips) = (span.clone(), Some(most));
            let (fewer_trips, variables) = Default::default();
            self.watched.push(Watched { span, most_trips, fewer_trips, is_wait: false, variables });
        }
    }

    pub fn heads(&self) -> impl Iterator<Item = Address> {
        self.watched.iter().map(|watched| watched.span.head)
    }

    pub fn variables(&self, head: Address) -> &[Shared] {
        self.watched.iter().find(|one| one.span.head == head).map_or(&[], |one| &one.variables)
    }

    #[inline]
    pub fn clear(&mut self) {
        self.active.clear();
        self.callers[self.depth as usize % CALLERS] = None;
        self.waited = Moment::default();
    }

    /// The cycles and instructions of the iterations that are not counted.
    pub fn waited(&self) -> (Cycles, u64) {
        (self.waited.cycles, self.waited.instructions)
    }

    #[inline(always)]
    pub fn call(&mut self, returns_to: Option<Address>) {
        if let Some(innermost) = self.active.last_mut().filter(|one| one.depth == self.depth) {
            innermost.resumes_at = returns_to;
        }
        self.depth += 1;
        self.callers[self.depth as usize % CALLERS] = returns_to;
    }

    #[inline(always)]
    pub fn returned(&mut self) {
        self.depth -= 1;
    }

    /// Leaves the loops that `address` is outside of.
    #[inline(always)]
    pub fn visit(&mut self, address: Address) {
        while let Some(innermost) = self.active.last_mut() {
            rarely();
            if innermost.resumes_at.take_if(|at| *at == address).is_some() {
                self.depth = innermost.depth;
            }
            let is_inside = || self.watched[innermost.watched].span.contains(address);
            if self.depth > innermost.depth || self.depth == innermost.depth && is_inside() {
                return;
            }
            self.active.pop();
        }
    }

    /// Notes an arrival at `head`, which may end an iteration of a wait.
    pub fn arrive(&mut self, head: Address, now: Moment) -> Result<Option<Trip>, Breach> {
        let Some(index) = self.watched.iter().position(|one| one.span.head == head) else {
            return Ok(None);
        };
        self.visit(head);
        let (depth, waited_before) = (self.depth, self.waited);
        let Some(active) =
            self.active.last_mut().filter(|one| (one.watched, one.depth) == (index, depth))
        else {
            let (watched, resumes_at) = (index, None);
            let Watched { most_trips, fewer_trips, .. } = &self.watched[index];
            let caller = self.callers[depth as usize % CALLERS].unwrap_or(Wait::NO_CALLER);
            self.active.push(Active {
                watched,
                depth,
                resumes_at,
                trips: 0,
                most_trips: most_trips
                    .map(|most| fewer_trips.get(&caller).copied().unwrap_or(most)),
                arrived: now,
                waited_before,
            });
            return Ok(None);
        };
        let (most_trips, is_wait) = (active.most_trips, self.watched[index].is_wait);
        let began = std::mem::replace(&mut active.arrived, now);
        let (cycles, instructions) =
            (now.cycles - began.cycles, began.instructions..now.instructions);
        active.trips += 1;
        match most_trips {
            Some(most_trips) if active.trips > most_trips && is_wait => {
                return Err(Breach::Latency { head, most_trips });
            }
            Some(most_trips) if active.trips > most_trips => {
                return Err(Breach::LoopBound { head, most_trips });
            }
            Some(_) => {}
            // Waits inside this iteration are part of it.
            None => {
                self.waited.cycles = active.waited_before.cycles + cycles;
                self.waited.instructions =
                    active.waited_before.instructions + (instructions.end - instructions.start);
                active.waited_before = self.waited;
            }
        }
        Ok(is_wait.then_some(Trip { head, cycles, instructions, is_counted: most_trips.is_some() }))
    }
}
