//! What looks like a defect and is none: a loop that time ends, and the programming of flash.

use super::Firmware;
use crate::flow::{Block, flatten};
use crate::image::Address;
use crate::isa::Size;
use crate::machine::{Access, Control, Exception, Hooks, Limits, Machine, Stop};
use crate::problem::{Startup, rate_of};
use std::collections::BTreeMap;

const LONGEST_TICK: u64 = 20_000;
const TICKS: usize = 4;

/// What one run of a handler stores to whole words.
#[derive(Default)]
struct Stores(BTreeMap<Address, u32>);

impl Hooks for Stores {
    fn store(&mut self, access: Access) -> Control {
        self.0.extend((access.size == Size::Word).then_some((access.address, access.value)));
        Control::Continue
    }

    fn exception_returned(&mut self, _: Exception) -> Control {
        Control::Stop
    }
}

/// The words that a periodic handler adds the same to in each run.
pub(super) fn clocks(startup: &Startup) -> Vec<Address> {
    let (mut machine, mut found) = (Machine::from_snapshot(&startup.snapshot), Vec::new());
    for handler in machine.enabled_exceptions() {
        machine.restore(&startup.snapshot);
        let run = |_| {
            let mut stores = Stores::default();
            machine.enter_exception(&mut stores, handler.exception).ok()?;
            (machine.run(&mut stores, Limits::instructions(LONGEST_TICK)) == Stop::Hook)
                .then_some(stores.0)
        };
        let is_periodic = rate_of(startup, None, handler.exception.0, handler.address).is_some();
        let Some(runs) =
            is_periodic.then(|| (0..TICKS).map(run).collect::<Option<Vec<_>>>()).flatten()
        else {
            continue;
        };
        let step = |word: &Address, pair: &[BTreeMap<Address, u32>]| {
            Some(pair[1].get(word)?.wrapping_sub(*pair[0].get(word)?))
        };
        let counts = |word: &&Address| {
            let first = step(word, &runs).filter(|&it| it != 0);
            first.is_some() && runs.windows(2).all(|pair| step(word, pair) == first)
        };
        found.extend(runs[0].keys().filter(counts));
    }
    found
}

impl Firmware {
    /// Whether the innermost loop here looks at the time, as a delay does and a wait with a timeout.
    pub fn is_timed_loop(&self, at: Address) -> bool {
        let Some(function) = self.program().holding(at) else { return false };
        let holds =
            |block: &Block, at: Address| block.instructions.iter().any(|it| it.address == at);
        let bodies = function.graph.loops().into_iter().map(|(head, body, depth)| {
            let blocks = flatten(body).into_iter().chain([head]).map(|id| function.graph.block(id));
            (depth, blocks.collect::<Vec<_>>())
        });
        let is_in = |blocks: &[&Block], at| blocks.iter().any(|it| holds(it, at));
        let Some((_, body)) = bodies.filter(|it| is_in(&it.1, at)).max_by_key(|it| it.0) else {
            return false;
        };
        let called =
            function.calls.iter().filter(|it| is_in(&body, it.at)).filter_map(|it| it.target);
        let theirs =
            called.flat_map(|it| self.program().reachable_from(it)).flat_map(|it| &it.accesses);
        let own = function.accesses.iter().filter(|it| is_in(&body, it.0));
        own.chain(theirs).any(|(_, access)| self.clocks.contains(&access.address))
    }

    /// Whether the function here, or one of its callers, drives the flash's controller.
    pub fn programs_flash(&self, at: Address, calls: &[Address]) -> bool {
        let functions =
            calls.iter().rev().take(2).chain([&at]).filter_map(|&it| self.program().holding(it));
        let mut words = functions.flat_map(|it| &it.accesses).map(|it| it.1.address.word());
        words.any(|word| self.startup.snapshot.chip().is_flash_command(word))
    }
}
