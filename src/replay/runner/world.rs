//! The machine's hooks: what the world answers, and what the observer is shown.

use super::changed::Changed;
use super::ports::Ports;
use super::trips::Trips;
use crate::boot::StubSite;
use crate::image::Address;
use crate::machine::{Access, Control, Exception, Hooks};
use crate::problem::{
    Cell, Confined, Delivery, Devices, Fence, Port, Problem, Stimulus, constant, low_mask,
};
use crate::replay::iteration::Observer;
use crate::value::{Domain, Words};
use std::collections::{BTreeMap, BTreeSet};

/// What hooks keep from one run of the machine to the next.
#[derive(Default)]
pub struct Books {
    pub ports: Ports,
    pub changed: Changed,
    pub confined: Confined,
    /// The first of those accesses that has left its objects.
    pub out_of_bounds: Option<Address>,
    /// Where each load that has a fence last was.
    pub walked: BTreeMap<Address, u32>,
    pub trips: Trips,
    /// The last word written to each register that a latched output is in.
    pub latched: Vec<(Address, u32)>,
    /// The words of [`Cell::Outside`].
    pub outside: Vec<u32>,
    pub delivering: Option<Delivery>,
    /// How often SysTick's handler has run since the last iteration, outside a prelude.
    pub ticks_taken: u64,
    /// A hash of loads and stores, while the run is being watched for a stall.
    pub digest: Option<u64>,
}

impl Books {
    pub fn new(problem: &Problem) -> Self {
        let parts = problem.outputs.iter().filter(|o| o.is_latched).flat_map(|o| o.place.parts());
        let words = parts.filter_map(|part| match part.cell {
            Cell::Device(word) => Some((word, problem.start.stored(word))),
            _ => None,
        });
        Self { latched: words.collect(), outside: problem.outside.clone(), ..Self::default() }
    }

    pub fn reset(&mut self, problem: &Problem) {
        self.outside.copy_from_slice(&problem.outside);
        self.latched.iter_mut().for_each(|(word, value)| *value = problem.start.stored(*word));
    }

    #[inline(always)]
    fn check_bounds(&mut self, access: Access) {
        let is_inside = |&(first, end): &(u32, u32)| (first..end).contains(&access.address.0);
        let Confined { objects, fences } = &self.confined;
        let passes = |all: &BTreeSet<Fence>| {
            let from = self.walked.insert(access.at, access.address.0);
            from.is_some_and(|from| all.iter().any(|it| it.lies_between(from, access.address.0)))
        };
        if objects.get(&access.at).is_some_and(|all| !all.iter().any(is_inside))
            || fences.get(&access.at).is_some_and(passes)
        {
            self.out_of_bounds.get_or_insert(access.at);
        }
    }

    #[inline(always)]
    fn note(&mut self, address: Address, value: u32) {
        if let Some(digest) = &mut self.digest {
            let access = u64::from(address.0) << 32 | u64::from(value);
            *digest = (digest.rotate_left(23) ^ access).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
}

/// `COUNTED` is false between iterations and in a prelude.
pub struct World<'a, O, const COUNTED: bool> {
    pub problem: &'a Problem,
    pub stimulus: &'a Stimulus,
    pub observer: &'a mut O,
    pub books: &'a mut Books,
    /// The run is to stop when this handler returns.
    pub handling: Option<Exception>,
    pub has_returned: bool,
    /// The stubbed supervisor call that stopped the run.
    pub supervisor_call: Option<u8>,
}

impl<O: Observer, const COUNTED: bool> World<'_, O, COUNTED> {
    fn overlay(&mut self, word: Address, value: u32) -> u32 {
        let Self { problem, stimulus, books, observer, .. } = self;
        problem.overlay(&mut Words, word, value, |words, id, input| match input.each_read {
            true => {
                let mask = low_mask(input.place.bits) as u32;
                [
                    books.ports.ask(
                        Port::Input(id),
                        stimulus,
                        *observer,
                        mask,
                        input.default as u32,
                    ),
                    0,
                ]
            }
            false => constant(words, problem.value(id, stimulus)),
        })
    }

    /// Lets the devices at a register see an access, if there are any.
    #[inline]
    fn with_devices<T>(
        &mut self,
        register: Address,
        access: impl FnOnce(&Devices, &mut [u32]) -> T,
    ) -> Option<T> {
        let (devices, Books { outside, ports, .. }) = (&self.problem.devices, &mut *self.books);
        let positions = |words: &[u32]| {
            devices
                .at(register)
                .fold(0u32, |all, one| all.rotate_left(11) ^ words[one.layout.words().start])
        };
        devices.at(register).next()?;
        let before = positions(outside);
        let result = access(devices, outside);
        ports.moved_on |= positions(outside) != before;
        Some(result)
    }

    /// A load in an iteration for which the stimulus has other code store something.
    #[cold]
    fn changed(&mut self, access: Access) -> u32 {
        let Books { changed, ports, .. } = &mut *self.books;
        let is_prelude = !COUNTED && self.handling.is_some();
        changed.load(self.problem, access, (!is_prelude).then_some((ports, self.stimulus)), COUNTED)
    }

    /// A load from memory where some input is chosen at each read.
    #[cold]
    fn overlay_memory(&mut self, access: Access) -> u32 {
        let address = self.problem.start.map().canonical(access.address);
        if self.problem.program().is_device(address) {
            return access.value;
        }
        let shift = 8 * (address.0 % 4);
        let (value, seen) = (access.value << shift, access.size.mask() << shift);
        Words.blend(access.value, self.overlay(address.word(), value) >> shift, seen >> shift)
    }
}

impl<O: Observer, const COUNTED: bool> Hooks for World<'_, O, COUNTED> {
    fn watches_memory(&self) -> bool {
        O::WATCHES_MEMORY
            || self.problem.has_volatile_memory
            || self.books.digest.is_some()
            || self.books.changed.is_wanted
            || !self.books.confined.is_empty()
    }

    #[inline(always)]
    fn block(&mut self, start: Address) -> Control {
        if self.supervisor_call.is_some() {
            return Control::Stop;
        }
        self.observer.goes_to(start, false);
        if COUNTED {
            self.books.trips.visit(start);
            self.observer.block(start);
        }
        Control::Continue
    }

    #[inline(always)]
    fn branched(&mut self, at: Address, target: Address) {
        self.observer.goes_to(target, true);
        if COUNTED {
            self.observer.branched(at, target);
        }
    }

    #[inline(always)]
    fn call(&mut self, at: Address, target: Address, returns_to: Address) -> Control {
        if COUNTED {
            self.books.trips.call(Some(returns_to));
            self.observer.call(at, target);
        }
        Control::Continue
    }

    #[inline(always)]
    fn returned(&mut self, _: Address, target: Address) -> Control {
        if COUNTED {
            self.books.trips.returned();
            self.observer.returned(target);
        }
        Control::Continue
    }

    #[inline(always)]
    fn load(&mut self, access: Access) -> u32 {
        let is_plain = !self.problem.has_volatile_memory;
        let value = if is_plain { access.value } else { self.overlay_memory(access) };
        let value = if self.books.changed.is_wanted {
            self.changed(Access { value, ..access })
        } else {
            value
        };
        self.books.note(access.address, value);
        self.books.check_bounds(access);
        match COUNTED {
            true => self.observer.load(access.at, access.address, access.size, value),
            false => self.observer.uncounted_load(access.address, access.size),
        }
        value
    }

    #[inline(always)]
    fn store(&mut self, access: Access) -> Control {
        self.books.note(access.address, access.value);
        if self.books.changed.is_wanted {
            self.books.changed.store(self.problem, access);
        }
        self.books.check_bounds(access);
        if COUNTED {
            self.observer.store(access.at, access.address, access.size, access.value);
        }
        Control::Continue
    }

    fn outside(&mut self, register: Address, mask: u32, usual: u32) -> u32 {
        let mask = mask & !self.problem.declared_bits(register);
        if mask == 0 || self.books.delivering.is_some() {
            return usual;
        }
        self.books.ports.ask(Port::Register(register), self.stimulus, self.observer, mask, usual)
    }

    fn device_read(&mut self, _: Address, register: Address, mask: u32, value: u32) -> u32 {
        let value = self
            .with_devices(register, |devices, words| {
                devices.read(&mut Words, words, (register, mask), value)
            })
            .unwrap_or(value);
        let value = self.overlay(register, value);
        let Some(delivery) = self.books.delivering else { return value };
        let chosen = constant(&mut Words, self.problem.value(delivery.input, self.stimulus));
        self.problem.present(&mut Words, &delivery, register, value, chosen)
    }

    fn device_write(&mut self, _: Address, register: Address, mask: u32, value: u32) -> Control {
        self.with_devices(register, |devices, words| {
            devices.write(&mut Words, words, (register, mask), value)
        });
        for (_, latched) in self.books.latched.iter_mut().filter(|(word, _)| *word == register) {
            *latched = Words.blend(*latched, value, mask);
        }
        Control::Continue
    }

    fn masks_changed(&mut self, is_masked: bool) {
        self.books.changed.mask(self.problem, is_masked);
    }

    fn supervisor_call(&mut self, _: Address, number: u8) -> bool {
        let stub = self.problem.stub(StubSite::SupervisorCall(number));
        self.supervisor_call = stub.map(|_| number);
        stub.is_some()
    }

    fn exception_entered(&mut self, exception: Exception) -> Control {
        self.books.ticks_taken +=
            u64::from(exception == Exception::SYS_TICK && self.handling.is_none());
        self.books.trips.call(None);
        Control::Continue
    }

    fn exception_returned(&mut self, exception: Exception) -> Control {
        self.books.trips.returned();
        self.has_returned = self.handling == Some(exception);
        if self.has_returned { Control::Stop } else { Control::Continue }
    }
}
