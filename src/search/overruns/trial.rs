//! One interrupt, run from some state, and what it does that no run before it has.

use crate::image::Address;
use crate::isa::Register;
use crate::machine::{Access, Control, Exception, Hooks, Machine};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The most instructions of one interrupt.
pub const LONGEST_HANDLER: u64 = 400_000;
/// An instruction's stores are new while they have reached fewer addresses than this.
const MOST_ADDRESSES: u32 = 300;
/// To store a new number below this counts as new code: a compiler may set a flag with no branch.
const FLAGS: u32 = 2;

/// One interrupt, and what its handler reads where that is not as usual.
#[derive(Clone)]
pub struct Event {
    pub exception: Exception,
    pub reads: BTreeMap<Address, u32>,
}

/// What the runs so far have done.
#[derive(Default)]
pub struct Seen {
    branches: FxHashSet<(Address, Address)>,
    flags: FxHashSet<(Address, u32)>,
    /// For each instruction: how many addresses it has stored to, the lowest and the highest.
    stores: FxHashMap<Address, (u32, Address, Address)>,
}

/// What one run has done.
#[derive(Default)]
pub struct Did {
    pub runs_new_code: bool,
    pub stores_anew: bool,
    pub is_over: bool,
    /// The registers that it read, each with the target of the branch before.
    pub read: Vec<(Address, Address)>,
    /// How many reads the event has answered, and the latest if it answered that.
    pub answers: u32,
    given: Option<(Address, u32)>,
    /// The first of those registers whose low byte was then stored.
    pub data: Option<Address>,
    pub stored: Option<Address>,
    pub calls: Vec<Address>,
}

pub struct Trial<'a> {
    event: &'a Event,
    seen: &'a mut Seen,
    /// Stores just below this are to the handler's frames.
    stack: u32,
    place: Address,
    pub did: Did,
}

impl<'a> Trial<'a> {
    /// Raises the event's interrupt.
    pub fn begin(machine: &mut Machine, event: &'a Event, seen: &'a mut Seen) -> Self {
        machine.raise(event.exception);
        let (stack, place) = (machine.register(Register::SP), machine.pc());
        Self { event, seen, stack, place, did: Did::default() }
    }
}

impl Hooks for Trial<'_> {
    fn branched(&mut self, at: Address, target: Address) {
        self.place = target;
        self.did.runs_new_code |= !self.did.is_over && self.seen.branches.insert((at, target));
    }

    fn call(&mut self, at: Address, _: Address, _: Address) -> Control {
        self.did.calls.push(at);
        Control::Continue
    }

    fn returned(&mut self, _: Address, _: Address) -> Control {
        self.did.calls.pop();
        Control::Continue
    }

    fn store(&mut self, Access { at, address, value, .. }: Access) -> Control {
        const FRAMES: u32 = 4096;
        self.did.stored = Some(address);
        if !self.did.is_over && self.stack.wrapping_sub(address.0) > FRAMES {
            let given = self.did.given.filter(|it| it.1 as u8 == value as u8 && value != 0);
            self.did.data = self.did.data.or(given.map(|it| it.0));
            self.did.runs_new_code |= value < FLAGS && self.seen.flags.insert((at, value));
            let (count, low, high) = self.seen.stores.entry(at).or_insert((0, address, address));
            if !(*low..=*high).contains(&address) {
                self.did.stores_anew |= *count < MOST_ADDRESSES;
                (*count, *low, *high) = (*count + 1, address.min(*low), address.max(*high));
            }
        }
        Control::Continue
    }

    fn outside(&mut self, register: Address, _: u32, usual: u32) -> u32 {
        if !self.did.is_over && !self.did.read.contains(&(register, self.place)) {
            self.did.read.push((register, self.place));
        }
        let given = self.event.reads.get(&register).copied().filter(|_| !self.did.is_over);
        self.did.given = given.map(|value| (register, value));
        self.did.answers += u32::from(given.is_some());
        given.unwrap_or(usual)
    }

    fn exception_returned(&mut self, exception: Exception) -> Control {
        self.did.is_over |= exception == self.event.exception;
        Control::Stop
    }
}
