//! The prefetch unit: a queue of three words, and the decision to ask for another.
//!
//! It counts halfwords and never looks at them.

use super::bus::{Buses, Fate, Request};
use crate::image::Address;
use crate::timing::context::Context;

/// The queue's size, in halfwords. The first two are the instruction in decode.
const CAPACITY: u8 = 6;

/// A conditional branch whose target was asked for in decode, to be settled a cycle later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Guess {
    /// `None` for a return that is not taken, whose target no event names.
    pub target: Option<Address>,
    pub is_taken: bool,
}

/// What the later stages tell the prefetch unit in one cycle.
#[derive(Clone, Copy, Debug)]
pub(super) enum Order {
    /// Carry on. `leaving` halfwords are expected to leave the queue at the end of the cycle.
    Continue {
        leaving: u8,
    },
    Try(Guess),
    Jump(Address),
    Stop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Fetcher {
    /// Where the next request goes, unless fetching has stopped.
    next: Option<Address>,
    /// Halfwords that have arrived and have not been issued.
    pub held: u8,
    /// A taken branch still has the decode slot; what is held belongs to its target.
    pub is_behind_branch: bool,
    guess: Option<Guess>,
}

impl Fetcher {
    pub fn cycle(&mut self, cx: &Context, buses: &mut Buses, order: Order) {
        self.settle(buses);
        match order {
            Order::Stop => {
                self.flush(buses, None);
                self.is_behind_branch = false;
            }
            Order::Jump(target) => {
                self.flush(buses, Some(target));
                self.request(cx, buses);
            }
            Order::Try(guess) => {
                self.take_back(buses);
                buses.request(cx, Request { address: guess.target, fate: Fate::Guessed });
                self.guess = Some(guess);
            }
            Order::Continue { leaving } => {
                let taken = self.taken(buses);
                let leaving = if self.is_behind_branch { 0 } else { leaving };
                if taken > CAPACITY {
                    self.take_back(buses);
                } else if taken + 2 <= CAPACITY + leaving {
                    self.request(cx, buses);
                }
            }
        }
    }

    /// The halfwords in use or promised. The decode slot counts in full however little it holds.
    fn taken(&self, buses: &Buses) -> u8 {
        let held = match self.held {
            held if self.is_behind_branch => 2 + held,
            1 => 2,
            held => held,
        };
        held + 2 * buses.count(Fate::Kept)
    }

    fn request(&mut self, cx: &Context, buses: &mut Buses) {
        if let Some(next) = self.next
            && buses.request(cx, Request { address: Some(next), fate: Fate::Kept })
        {
            self.next = Some(next.word().plus(4));
        }
    }

    /// Gives up a request that the bus has not accepted yet, to be made again later.
    fn take_back(&mut self, buses: &mut Buses) {
        self.next = buses.take_back().or(self.next);
    }

    fn flush(&mut self, buses: &mut Buses, next: Option<Address>) {
        buses.change(Fate::Kept, Fate::Dropped);
        (self.next, self.held, self.is_behind_branch) = (next, 0, true);
    }

    fn settle(&mut self, buses: &mut Buses) {
        match self.guess.take() {
            Some(Guess { target: Some(target), is_taken: true }) => {
                let was_sent = buses.count(Fate::Guessed) > 0;
                self.flush(buses, Some(if was_sent { target.word().plus(4) } else { target }));
                buses.change(Fate::Guessed, Fate::Kept);
            }
            Some(_) => buses.change(Fate::Guessed, Fate::Dropped),
            None => {}
        }
    }
}
