//! The rules of one word of device space, compiled into masks.

use super::Bank;
use crate::image::Address;
use crate::target::{Bits, Effect, Formula, Register, Rule};
use crate::value::{Binary, Compare, Domain, Unary};

/// Each bit of the word has one rule, so the masks of different rules do not meet.
#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    pub reset: u32,
    /// The bits that have a rule.
    described: u32,
    /// Read as the world says, and `usual` if left alone.
    inputs: u32,
    usual: u32,
    /// Bits that the world has no say in while their gate holds a certain value.
    gated: Vec<(u32, Bits, u32)>,
    /// Inputs whose usual value is that of another field: their own bits, and its.
    likenesses: Vec<(Bits, Bits)>,
    volatile: u32,
    writable: u32,
    pub self_clearing: u32,
    /// What is stored of a lock is what its next read gives.
    locks: u32,
    cleared_by_one: u32,
    cleared_by_zero: u32,
    followers: Vec<Follower>,
    twins: Vec<Twin>,
    counters: Vec<Counter>,
    /// The words that this one is a window on.
    pub entries: Vec<Entry>,
    /// The bits of `followers` and `counters` that the world has a say in.
    timed: u32,
}

/// The world's say is the field's lowest bit: one if the source's value has arrived.
#[derive(Clone, Debug)]
struct Follower {
    own: Bits,
    source: Bits,
    inverted: bool,
}

#[derive(Clone, Debug)]
struct Twin {
    own: Bits,
    mask: u32,
    on: Bits,
    effect: Effect,
    readback: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub own: Bits,
    pub window: Bits,
    pub selector: Bits,
    pub index: u32,
}

/// What is stored is the count less the ticks since reset, so that time needs no storing.
#[derive(Clone, Debug)]
struct Counter {
    own: Bits,
    every: Formula,
    top: Option<Formula>,
}

impl Model {
    pub fn add(&mut self, register: &Register) {
        let reset = register.place.placed(register.reset);
        for (own, rule) in register.rules() {
            let mask = own.mask() & !self.described;
            if mask != 0 {
                self.described |= mask;
                self.reset |= reset & mask;
                self.add_rule(own, mask, rule);
            }
        }
        // Where one write both sets and clears a bit, setting wins.
        self.twins.sort_by_key(|twin| twin.effect);
    }

    fn add_rule(&mut self, own: Bits, mask: u32, rule: &Rule) {
        let whole = mask == own.mask();
        match *rule {
            Rule::Constant | Rule::Keeps { .. } => {}
            Rule::Stored => self.writable |= mask,
            Rule::Locks => self.locks |= mask,
            Rule::Input | Rule::Stream { .. } => {
                self.inputs |= mask;
                self.usual |= self.reset & mask;
            }
            Rule::InputIf { gate } => {
                self.add_rule(own, mask, &Rule::Input);
                self.gated.push((mask, gate, 0));
            }
            Rule::VolatileUnless { gate, shut } => {
                self.volatile |= mask;
                self.gated.push((mask, gate, shut));
            }
            Rule::InputLike { source } if whole => {
                self.inputs |= mask;
                self.likenesses.push((own, source));
            }
            Rule::Ready { .. } => {
                self.inputs |= mask;
                self.usual |= mask;
            }
            Rule::ClearsItself => self.self_clearing |= mask,
            Rule::Latched { cleared_by: true } => self.cleared_by_one |= mask,
            Rule::Latched { cleared_by: false } => self.cleared_by_zero |= mask,
            Rule::Acts { effect, on, readback } => {
                self.twins.push(Twin { own, mask, on, effect, readback });
            }
            Rule::Follows { source, inverted } if whole => {
                self.timed |= own.placed(1);
                self.usual |= own.placed(1);
                self.followers.push(Follower { own, source, inverted });
            }
            Rule::Counts { ref every, ref top } if whole => {
                self.timed |= mask;
                self.counters.push(Counter { own, every: every.clone(), top: top.clone() });
            }
            // A number with some of its bits taken by other rules is no longer that number.
            Rule::Volatile
            | Rule::InputLike { .. }
            | Rule::Follows { .. }
            | Rule::Counts { .. } => self.volatile |= mask,
        }
    }

    /// The model of an address that does `effect` to this word, which is at `address`. A read of it
    /// is an input.
    pub fn alias(&self, address: Address, effect: Effect) -> Self {
        let (on, mask) =
            (Bits { address, low_bit: 0, bits: 32 }, self.writable | self.unmodelled_mask());
        let mask = if effect == Effect::Clear { mask } else { mask | self.self_clearing };
        Self { twins: vec![Twin { own: on, mask, on, effect, readback: false }], ..Self::default() }
    }

    pub fn unmodelled_mask(&self) -> u32 {
        self.volatile | !self.described
    }

    pub fn free_mask(&self) -> u32 {
        ((self.inputs | self.unmodelled_mask()) & !self.gated_mask()) | self.latched()
    }

    pub fn kept_mask(&self) -> u32 {
        !self.outside_mask() | (self.volatile & self.gated_mask())
    }

    /// The bits whose stored value a read of this word goes by.
    pub fn state_mask(&self) -> u32 {
        let followers = self.followers.iter().fold(0, |all, it| all | it.own.mask());
        self.kept_mask() | self.self_clearing | self.latched() | followers
    }

    /// The fields, of this word or another, that a read goes by too.
    pub fn sources(&self) -> impl Iterator<Item = Bits> {
        let twins = self.twins.iter().filter(|it| it.readback).map(|it| it.on);
        let gates = self.gated.iter().map(|it| it.1);
        self.followers.iter().map(|it| it.source).chain(twins).chain(gates)
    }

    fn gated_mask(&self) -> u32 {
        self.gated.iter().fold(0, |all, (mask, ..)| all | mask)
    }

    pub fn is_counter(&self) -> bool {
        !self.counters.is_empty()
    }

    fn latched(&self) -> u32 {
        self.cleared_by_one | self.cleared_by_zero
    }

    pub fn outside_mask(&self) -> u32 {
        self.inputs | self.unmodelled_mask() | self.self_clearing | self.latched() | self.timed
    }

    /// `amend` has the last word on the usual value.
    pub fn read<B: Bank>(
        &self,
        bank: &mut B,
        address: Address,
        amend: impl Fn(u32) -> u32,
    ) -> B::Word {
        let mut value = bank.stored(address);
        if self.locks != 0 {
            let taken = bank.binary_with(Binary::And, value, !self.locks);
            bank.keep(address, taken);
        }
        if self.outside_mask() != 0 {
            value = self.read_outside(bank, address, value, amend);
        }
        for twin in self.twins.iter().filter(|twin| twin.readback) {
            let other = bank.stored(twin.on.address);
            let moved = move_bits(bank, other, twin.on, twin.own);
            value = bank.blend(value, moved, twin.mask);
        }
        value
    }

    fn read_outside<B: Bank>(
        &self,
        bank: &mut B,
        address: Address,
        stored: B::Word,
        amend: impl Fn(u32) -> u32,
    ) -> B::Word {
        let mut usual = self.usual;
        let mut direct = self.inputs | self.unmodelled_mask();
        if self.volatile != 0 {
            usual |= bank.known(stored).unwrap_or(self.reset) & self.volatile;
        }
        for &(own, source) in &self.likenesses {
            let word = bank.stored(source.address);
            usual |= bank.known(word).map_or(0, |word| own.placed(source.of(word)));
        }
        for counter in &self.counters {
            usual |= counter.usual(bank, stored).unwrap_or(0);
            direct |= counter.own.mask();
        }
        let world = bank.outside(address, self.outside_mask(), amend(usual));
        let state = self.settle(bank, address, stored, world);
        let mut value = if direct == u32::MAX { world } else { bank.blend(state, world, direct) };
        for &(mask, gate, shut) in &self.gated {
            let setting = bank.stored(gate.address);
            let setting = bank.binary_with(Binary::And, setting, gate.mask());
            let is_shut = bank.compare_with(Compare::Equal, setting, gate.placed(shut));
            let as_stored = bank.blend(value, state, mask);
            value = bank.select(is_shut, as_stored, value);
        }
        value
    }

    /// Applies the world's lasting changes: finished commands, new events and arrived values.
    fn settle<B: Bank>(
        &self,
        bank: &mut B,
        address: Address,
        stored: B::Word,
        world: B::Word,
    ) -> B::Word {
        if self.self_clearing | self.latched() == 0 && self.followers.is_empty() {
            return stored;
        }
        let lasting = bank.binary_with(Binary::Or, world, !self.self_clearing);
        let events = bank.binary_with(Binary::And, world, self.latched());
        let mut state = bank.binary(Binary::And, stored, lasting);
        state = bank.binary(Binary::Or, state, events);
        for follower in &self.followers {
            let mut source = bank.stored(follower.source.address);
            if follower.inverted {
                source = bank.unary(Unary::Not, source);
            }
            let moved = move_bits(bank, source, follower.source, follower.own);
            let changed = bank.blend(state, moved, follower.own.mask());
            let arrived = bank.test(world, follower.own.low_bit);
            state = bank.select(arrived, changed, state);
        }
        bank.keep(address, state);
        state
    }

    pub fn write<B: Bank>(&self, bank: &mut B, address: Address, value: B::Word, mask: u32) {
        let plain = mask & (self.writable | self.self_clearing | self.unmodelled_mask());
        if plain != 0 || self.latched() != 0 || !self.counters.is_empty() {
            let old = bank.stored(address);
            let mut new = bank.blend(old, value, plain);
            if self.self_clearing != 0 {
                // Many a command cannot be withdrawn, and firmware writes zero to it and then waits.
                let under_way = bank.binary_with(Binary::And, old, self.self_clearing);
                new = bank.binary(Binary::Or, new, under_way);
            }
            if self.latched() != 0 {
                let spares = bank.binary_with(Binary::Xor, value, self.cleared_by_one);
                let spares = bank.binary_with(Binary::Or, spares, !(self.latched() & mask));
                new = bank.binary(Binary::And, new, spares);
            }
            for counter in self.counters.iter().filter(|counter| counter.own.mask() & mask != 0) {
                let origin = counter.origin(bank, value).unwrap_or(0);
                let origin = bank.word(origin);
                new = bank.blend(new, origin, counter.own.mask());
            }
            bank.keep(address, new);
        }
        if self.locks != 0 {
            let (old, free) = (bank.stored(address), bank.word(self.reset));
            let freed = bank.blend(old, free, self.locks);
            bank.keep(address, freed);
        }
        for twin in self.twins.iter().filter(|twin| twin.mask & mask != 0) {
            twin.act(bank, value, mask);
        }
        // A write of only part of the window selects an entry, and does not change it.
        for entry in self.entries.iter().filter(|entry| entry.window.mask() & !mask == 0) {
            entry.update(bank, value);
        }
    }
}

impl Entry {
    fn update<B: Bank>(&self, bank: &mut B, value: B::Word) {
        let index = bank.extract(value, self.selector.low_bit, self.selector.bits);
        let is_selected = bank.compare_with(Compare::Equal, index, self.index);
        let old = bank.stored(self.own.address);
        let moved = move_bits(bank, value, self.window, self.own);
        let changed = bank.blend(old, moved, self.own.mask());
        let new = bank.select(is_selected, changed, old);
        bank.keep(self.own.address, new);
    }
}

impl Twin {
    fn act<B: Bank>(&self, bank: &mut B, value: B::Word, mask: u32) {
        let ones = bank.binary_with(Binary::And, value, self.mask & mask);
        let ones = move_bits(bank, ones, self.own, self.on);
        let old = bank.stored(self.on.address);
        let new = match self.effect {
            Effect::Copy => bank.blend(old, ones, self.on.placed(self.own.of(self.mask & mask))),
            Effect::Set => bank.binary(Binary::Or, old, ones),
            Effect::Toggle => bank.binary(Binary::Xor, old, ones),
            Effect::Clear => {
                let spared = bank.unary(Unary::Not, ones);
                bank.binary(Binary::And, old, spared)
            }
        };
        bank.keep(self.on.address, new);
    }
}

impl Counter {
    /// The ticks since reset within one period, and the period.
    fn phase<B: Bank>(&self, bank: &mut B) -> Option<(u64, u64)> {
        let now = bank.now();
        let mut field = |leaf: &Formula| match *leaf {
            Formula::Field(bits) => {
                let word = bank.stored(bits.address);
                bank.known(word).map(|word| bits.of(word).into())
            }
            _ => None,
        };
        let largest = u64::from(self.own.of(u32::MAX));
        let top = self.top.as_ref().map_or(Some(largest), |top| top.evaluate(&mut field))?;
        let period = top.min(largest) + 1;
        Some((now.checked_div(self.every.evaluate(&mut field)?)? % period, period))
    }

    fn usual<B: Bank>(&self, bank: &mut B, stored: B::Word) -> Option<u32> {
        let origin = u64::from(self.own.of(bank.known(stored)?));
        let (ticks, period) = self.phase(bank)?;
        Some(self.own.placed(((origin + ticks) % period) as u32))
    }

    fn origin<B: Bank>(&self, bank: &mut B, written: B::Word) -> Option<u32> {
        let count = u64::from(self.own.of(bank.known(written)?));
        let (ticks, period) = self.phase(bank)?;
        Some(self.own.placed(((count + period - ticks) % period) as u32))
    }
}

/// The `from` bits of `word` at the place of `to`, with zeros around them.
fn move_bits<D: Domain>(domain: &mut D, word: D::Word, from: Bits, to: Bits) -> D::Word {
    let field = domain.extract(word, from.low_bit, from.bits);
    domain.binary_with(Binary::ShiftLeft, field, to.low_bit)
}
