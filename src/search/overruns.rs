//! Looks for a series of interrupts that takes a store out of its object, from the state that start-up
//! leaves. One call on free state cannot show that such a state occurs; this does.
//!
//! It is a fuzzer on snapshots. A state is kept if the interrupt that led to it ran new code or stored
//! somewhere new. Before any random change it tries each bit of a register that is read for the first time,
//! each byte of one whose value is kept in memory, and from each new state what was new before.
//! One instruction that indexes two objects from the same base has left one of them.

use crate::bound::Budget;
use crate::image::{Address, Image};
use crate::isa::{Addressing, Data, Operand, Operation, Register, RegisterSet};
use crate::machine::{
    Access, Control, Exception, Hooks, Kind, Limits, Machine, Snapshot, Stop, Switches,
};
use crate::problem::{Startup, Stub};
use crate::replay::{Arrivals, run_system};
use crate::timing::Cycles;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque};

/// The most instructions of one interrupt, and those that the program gets after it.
const LONGEST_HANDLER: u64 = 400_000;
const PAUSE: u64 = 300;
/// A handler that takes more answers from its event is polling. That is looked at after each slice.
const MOST_ANSWERS: u32 = 200;
const SLICE: u64 = 5000;
/// The search ends after so many interrupts in a row that show nothing new, or with so many states.
const PATIENCE: u32 = 20_000;
const MOST_STATES: usize = 4096;
/// An instruction's stores are new while they have reached fewer addresses than this.
const MOST_ADDRESSES: u32 = 300;
/// A witness leaves so many cycles between its interrupts, as the world would.
const SPACING: Cycles = Cycles(20_000);
/// Without symbols, two bytes are in different objects if the code names so many addresses between them.
const NAMED_BETWEEN: usize = 2;

/// A store that leaves its object, in a run that has been replayed.
pub struct Overrun {
    pub store: Address,
    pub calls: Vec<Address>,
    /// Of the handler that it is made in.
    pub exception: Exception,
    pub arrivals: Arrivals,
}

/// One interrupt, and what its handler reads where that is not as usual.
#[derive(Clone)]
struct Event {
    exception: Exception,
    reads: BTreeMap<Address, u32>,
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

/// What the runs so far have done.
#[derive(Default)]
struct Seen {
    branches: FxHashSet<(Address, Address)>,
    /// For each instruction: how many addresses it has stored to, the lowest and the highest.
    stores: FxHashMap<Address, (u32, Address, Address)>,
    /// The registers that each handler has been tried on.
    swept: FxHashSet<(Exception, Address, Sweep)>,
}

struct World<'a> {
    event: &'a Event,
    seen: &'a mut Seen,
    /// Stores just below this are to the handler's frames.
    stack: u32,
    runs_new_code: bool,
    stores_anew: bool,
    is_over: bool,
    place: Address,
    read: Vec<(Address, Address)>,
    /// How many reads the event has answered.
    answers: u32,
    /// The register that was just read as the event says, and the first whose low byte was then stored.
    given: Option<(Address, u32)>,
    data: Option<Address>,
    stored: Option<Address>,
    calls: Vec<Address>,
}

impl Hooks for World<'_> {
    fn branched(&mut self, at: Address, target: Address) {
        self.place = target;
        self.runs_new_code |= !self.is_over && self.seen.branches.insert((at, target));
    }

    fn call(&mut self, at: Address, _: Address, _: Address) -> Control {
        self.calls.push(at);
        Control::Continue
    }

    fn returned(&mut self, _: Address, _: Address) -> Control {
        self.calls.pop();
        Control::Continue
    }

    fn store(&mut self, Access { at, address, value, .. }: Access) -> Control {
        const FRAMES: u32 = 4096;
        self.stored = Some(address);
        if !self.is_over && self.stack.wrapping_sub(address.0) > FRAMES {
            let given = self.given.filter(|it| it.1 as u8 == value as u8 && value != 0);
            self.data = self.data.or(given.map(|it| it.0));
            let (count, low, high) = self.seen.stores.entry(at).or_insert((0, address, address));
            if !(*low..=*high).contains(&address) {
                self.stores_anew |= *count < MOST_ADDRESSES;
                (*count, *low, *high) = (*count + 1, address.min(*low), address.max(*high));
            }
        }
        Control::Continue
    }

    fn outside(&mut self, register: Address, _: u32, usual: u32) -> u32 {
        if !self.is_over && !self.read.contains(&(register, self.place)) {
            self.read.push((register, self.place));
        }
        let given = self.event.reads.get(&register).copied().filter(|_| !self.is_over);
        self.given = given.map(|value| (register, value));
        self.answers += u32::from(given.is_some());
        given.unwrap_or(usual)
    }

    fn exception_returned(&mut self, exception: Exception) -> Control {
        self.is_over |= exception == self.event.exception;
        Control::Stop
    }
}

struct Fuzzer<'a> {
    image: &'a Image,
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
    /// The addresses in RAM that the image holds, sorted.
    named: Vec<u32>,
    /// By instruction and base, the nearest address that it has stored to.
    nearest: FxHashMap<(Address, u32), Address>,
}

/// At most one for each instruction.
pub fn overruns(startup: &Startup, stubs: &[Stub], budget: &Budget) -> Vec<Overrun> {
    let mut machine = Machine::from_snapshot(&startup.snapshot);
    machine.set_switches(Switches { interrupts: true, programs_flash: true });
    let enabled = machine.enabled_exceptions().into_iter().map(|it| it.exception);
    let plain = |exception| (exception, Event { exception, reads: BTreeMap::new() });
    let usual: BTreeMap<_, _> =
        enabled.filter(|&it| it != Exception::SYS_TICK).map(plain).collect();
    let is_ram = |&word: &u32| startup.snapshot.map().kind_at(Address(word)) == Kind::Ram;
    let mut named: Vec<u32> = startup.image.words().filter(is_ram).collect();
    named.sort_unstable();
    named.dedup();
    let first =
        State { snapshot: machine.snapshot(), came_from: None, read: vec![], cycles: Cycles(0) };
    let mut fuzzer = Fuzzer {
        image: &startup.image,
        machine,
        rng: Rng::with_seed(budget.seed),
        states: vec![first],
        seeds: Vec::new(),
        calm: 0,
        seen: Seen::default(),
        planned: usual.values().map(|event| (0, event.clone())).collect(),
        usual,
        named,
        nearest: FxHashMap::default(),
    };
    let (mut found, mut idle) = (Vec::<Overrun>::new(), 0);
    while idle < PATIENCE && fuzzer.states.len() < MOST_STATES && !budget.is_spent() {
        let Some((from, event)) = fuzzer.planned.pop_front().or_else(|| fuzzer.draw()) else {
            break;
        };
        idle += 1;
        if !fuzzer.is_kept(from, &event) {
            continue;
        }
        idle = 0;
        for (store, address, calls) in fuzzer.strays(from, &event) {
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

impl Fuzzer<'_> {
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

    /// Raises the event's interrupt in a state.
    fn begin<'w>(&'w mut self, from: usize, event: &'w Event) -> (&'w mut Machine, World<'w>) {
        self.machine.restore(&self.states[from].snapshot);
        self.machine.raise(event.exception);
        let (runs_new_code, stores_anew, is_over, read, answers, given, data, stored, calls) =
            Default::default();
        let (seen, machine) = (&mut self.seen, &mut self.machine);
        let (stack, place) = (machine.register(Register::SP), machine.pc());
        (
            machine,
            World {
                event,
                seen,
                stack,
                runs_new_code,
                stores_anew,
                is_over,
                place,
                read,
                answers,
                given,
                data,
                stored,
                calls,
            },
        )
    }

    /// Runs an event, and keeps the state that it leads to if it did anything new.
    fn is_kept(&mut self, from: usize, event: &Event) -> bool {
        let (machine, mut world) = self.begin(from, event);
        let (began, end) = (machine.cycles(), machine.instructions() + LONGEST_HANDLER);
        while !world.is_over {
            let stop = machine.run(&mut world, Limits::instructions(SLICE));
            let is_stuck = machine.instructions() > end || world.answers > MOST_ANSWERS;
            if is_stuck || !matches!(stop, Stop::Hook | Stop::Limit) {
                return false;
            }
        }
        let World { runs_new_code, stores_anew, data, .. } = world;
        let read = std::mem::take(&mut world.read);
        let kept = (runs_new_code || stores_anew).then(|| {
            machine.run(&mut world, Limits::instructions(PAUSE));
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
        if !self.seen.swept.insert((event.exception, register, sweep)) {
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

    /// Runs an event step by step. Gives each indexed store that leaves its object, with the address
    /// and the calls under way.
    fn strays(&mut self, from: usize, event: &Event) -> Vec<(Address, Address, Vec<Address>)> {
        let (machine, mut world) = self.begin(from, event);
        let (mut bases, mut indexed) = ([None; 16], BTreeMap::new());
        for _ in 0..LONGEST_HANDLER {
            let before = machine.registers().general;
            let step = machine.step(&mut world);
            let Some(done) = step.instruction.filter(|_| !world.is_over) else { break };
            let base = |register: Register| {
                let held = *before.get(register.index())?;
                let is_ram = machine.chip().map.kind_at(Address(held)) == Kind::Ram;
                bases[register.index()].or(is_ram.then_some(held))
            };
            let made = match done.operation {
                Operation::Add(Data { n, operand: Operand::Register(m), .. }) => {
                    base(n).or(base(m))
                }
                Operation::Add(Data { n, operand: Operand::Shifted { .. }, .. })
                | Operation::Store { at: Addressing::Indexed { n, .. }, .. } => base(n),
                Operation::Add(Data { n, .. })
                | Operation::Move { operand: Operand::Register(n), .. }
                | Operation::Store { at: Addressing::Offset { n, .. }, .. } => bases[n.index()],
                _ => None,
            };
            if let Some((base, address)) = made.zip(world.stored.take()) {
                indexed.entry((done.address, base, address)).or_insert_with(|| world.calls.clone());
            }
            for register in (done.writes() & RegisterSet::CORE).iter() {
                bases[register.index()] = made;
            }
        }
        let mut strays = Vec::new();
        for ((store, base, address), calls) in indexed {
            let nearest = self.nearest.entry((store, base)).or_insert(address);
            *nearest = std::cmp::min_by_key(*nearest, address, |it| it.0.abs_diff(base));
            let nearest = *nearest;
            strays.extend(self.are_apart(nearest, address).then_some((store, address, calls)));
        }
        strays
    }

    /// Whether `other` is outside the object that holds `inside`.
    fn are_apart(&self, inside: Address, other: Address) -> bool {
        if self.image.globals().is_empty() {
            let up_to = |at: Address| self.named.partition_point(|&it| it <= at.0);
            return up_to(inside).abs_diff(up_to(other)) >= NAMED_BETWEEN;
        }
        self.image.global_at(inside).is_some_and(|it| Some(it) != self.image.global_at(other))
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
