//! Looks for a series of interrupts that takes a store out of its object, from the state that start-up
//! leaves. One call on free state cannot show that such a state occurs; this does.
//!
//! It is a fuzzer on snapshots. A state is kept if the interrupt that led to it ran new code or stored
//! somewhere new. Before any random change it tries each bit of a register that is read for the first time,
//! each byte of one whose value is kept in memory, and from each new state what was new before.

mod strays;
mod trial;

use crate::bound::Budget;
use crate::image::Address;
use crate::machine::{Exception, Limits, Machine, Snapshot, Stop, Switches};
use crate::problem::{Startup, Stub};
use crate::replay::{Arrivals, run_system};
use crate::timing::Cycles;
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, VecDeque};
use strays::IndexedStores;
use trial::{Did, Event, LONGEST_HANDLER, Seen, Trial};

/// The instructions that the program gets after an interrupt.
const PAUSE: u64 = 300;
/// A handler that takes more answers from its event is polling. That is looked at after each slice.
const MOST_ANSWERS: u32 = 200;
const SLICE: u64 = 5000;
/// The search ends after so many slices in a row that show nothing new, or with so many states.
const PATIENCE: u32 = 15_000;
const MOST_STATES: usize = 4096;
/// A witness leaves so many cycles between its interrupts, as the world would.
const SPACING: Cycles = Cycles(20_000);

/// A store that leaves its object, in a run that has been replayed.
pub struct Overrun {
    pub store: Address,
    pub calls: Vec<Address>,
    /// Of the handler that it is made in.
    pub exception: Exception,
    pub arrivals: Arrivals,
}

/// Where an event has led from an earlier state.
struct State {
    snapshot: Snapshot,
    came_from: Option<(usize, Event)>,
    /// The registers that the event's handler read, each with the target of the branch before.
    read: Vec<(Address, Address)>,
    cycles: Cycles,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sweep {
    /// For the code that reads it after a branch to this place.
    Bits(Address),
    Bytes,
}

struct Fuzzer {
    machine: Machine,
    rng: Rng,
    states: Vec<State>,
    /// Those that new code led to, and the last that plain events did, where commands are most often heard.
    seeds: Vec<usize>,
    calm: usize,
    seen: Seen,
    /// The trials that come before random ones, each with the state that it starts from.
    planned: VecDeque<(usize, Event)>,
    /// For each interrupt: its last event that handed data over, or else a plain one.
    usual: BTreeMap<Exception, Event>,
    /// The registers that each handler has been tried on.
    swept: FxHashSet<(Exception, Address, Sweep)>,
    idle: u32,
}

/// At most one for each instruction.
pub fn overruns(startup: &Startup, stubs: &[Stub], budget: &Budget) -> Vec<Overrun> {
    let mut machine = Machine::from_snapshot(&startup.snapshot);
    machine.set_switches(Switches { interrupts: true, programs_flash: true });
    let enabled = machine.enabled_exceptions().into_iter().map(|it| it.exception);
    let plain = |exception| (exception, Event { exception, reads: BTreeMap::new() });
    let usual: BTreeMap<_, _> =
        enabled.filter(|&it| it != Exception::SYS_TICK).map(plain).collect();
    let first =
        State { snapshot: machine.snapshot(), came_from: None, read: vec![], cycles: Cycles(0) };
    let mut fuzzer = Fuzzer {
        machine,
        rng: Rng::with_seed(budget.seed),
        states: vec![first],
        seeds: Vec::new(),
        calm: 0,
        seen: Seen::default(),
        planned: usual.values().map(|event| (0, event.clone())).collect(),
        usual,
        swept: FxHashSet::default(),
        idle: 0,
    };
    let mut stores = IndexedStores::new(&startup.image, startup.snapshot.map());
    let mut found = Vec::<Overrun>::new();
    while fuzzer.idle < PATIENCE && fuzzer.states.len() < MOST_STATES && !budget.is_spent() {
        let Some((from, event)) = fuzzer.planned.pop_front().or_else(|| fuzzer.draw()) else {
            break;
        };
        if !fuzzer.is_kept(from, &event) {
            continue;
        }
        fuzzer.idle = 0;
        fuzzer.machine.restore(&fuzzer.states[from].snapshot);
        let again = Trial::begin(&mut fuzzer.machine, &event, &mut fuzzer.seen);
        for (store, address, calls) in stores.strays(&mut fuzzer.machine, again) {
            if found.iter().any(|it| it.store == store) {
                continue;
            }
            let mut arrivals = fuzzer.arrivals(fuzzer.states.len() - 1);
            arrivals.ends_at = Some((store, address));
            let course = run_system(startup, stubs, &arrivals, &|| budget.is_spent());
            if course.is_at_store {
                (arrivals.end, arrivals.ends_at) = (Cycles(course.cycles), None);
                found.push(Overrun { store, calls, exception: event.exception, arrivals });
            }
        }
    }
    found
}

impl Fuzzer {
    /// A state, and an event that is like its own last or like another's.
    fn draw(&mut self) -> Option<(usize, Event)> {
        let (rng, states) = (&mut self.rng, &self.states);
        let later = |rng: &mut Rng| rng.choice(&self.seeds).copied();
        let from = later(rng)?.max(later(rng)?);
        let model = &states[if rng.bool() { from } else { later(rng)? }];
        let mut event = model.came_from.as_ref()?.1.clone();
        for _ in 0..rng.u8(..3) {
            let Some(&(register, _)) = rng.choice(&model.read) else { break };
            let held = event.reads.entry(register).or_default();
            *held = match rng.u8(..4) {
                0 => *held ^ 1 << rng.u8(..32),
                1 => rng.u32(..),
                _ => rng.u32(..0x100),
            };
        }
        Some((from, event))
    }

    /// Runs an event, and keeps the state that it leads to if it did anything new.
    fn is_kept(&mut self, from: usize, event: &Event) -> bool {
        let machine = &mut self.machine;
        machine.restore(&self.states[from].snapshot);
        let mut trial = Trial::begin(machine, event, &mut self.seen);
        let (began, end) = (machine.cycles(), machine.instructions() + LONGEST_HANDLER);
        while !trial.did.is_over {
            self.idle += 1;
            let stop = machine.run(&mut trial, Limits::instructions(SLICE));
            let is_stuck = machine.instructions() > end || trial.did.answers > MOST_ANSWERS;
            if is_stuck || !matches!(stop, Stop::Hook | Stop::Limit) {
                return false;
            }
        }
        let Did { runs_new_code, stores_anew, data, .. } = trial.did;
        let read = std::mem::take(&mut trial.did.read);
        let kept = (runs_new_code || stores_anew).then(|| {
            machine.run(&mut trial, Limits::instructions(PAUSE));
            (machine.snapshot(), machine.cycles() - began)
        });
        read.iter()
            .for_each(|&(register, place)| self.sweep(from, event, register, Sweep::Bits(place)));
        if let Some(register) = data {
            self.sweep(from, event, register, Sweep::Bytes);
        }
        let Some((snapshot, cycles)) = kept else { return false };
        if data.is_some() {
            self.usual.insert(event.exception, event.clone());
        }
        if runs_new_code {
            self.seeds.push(self.states.len());
            if from == self.calm && event.reads.is_empty() {
                self.calm = self.states.len();
            }
        }
        for next in self.usual.values().chain([event]) {
            self.planned.push_front((self.states.len(), next.clone()));
        }
        self.states.push(State { snapshot, came_from: Some((from, event.clone())), read, cycles });
        true
    }

    /// Plans the event with each bit or byte in a register, unless that has been done.
    fn sweep(&mut self, from: usize, event: &Event, register: Address, sweep: Sweep) {
        if !self.swept.insert((event.exception, register, sweep)) {
            return;
        }
        let (from, values): (_, Vec<u32>) = match sweep {
            Sweep::Bits(_) => (from, (0..32).map(|bit| 1 << bit).collect()),
            Sweep::Bytes => (self.calm, (0..0x100).collect()),
        };
        for value in values {
            let mut event = event.clone();
            event.reads.insert(register, value);
            self.planned.push_back((from, event));
        }
    }

    /// The events that lead to a state.
    fn arrivals(&self, last: usize) -> Arrivals {
        let earlier = |state: &&State| state.came_from.as_ref().map(|it| &self.states[it.0]);
        let way: Vec<_> = std::iter::successors(Some(&self.states[last]), earlier).collect();
        let mut arrivals = Arrivals::default();
        for state in way.into_iter().rev() {
            if let Some((_, Event { exception, reads })) = &state.came_from {
                arrivals.add_request(arrivals.end, exception.0, reads);
                arrivals.end += state.cycles + SPACING;
            }
        }
        arrivals
    }
}
