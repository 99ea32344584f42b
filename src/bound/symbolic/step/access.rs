//! Loads and stores at addresses that inputs decide.
//!
//! An address is first split until all its values lie in one kind of memory. A load then chooses
//! among the values it can see, and a store updates each word that it may hit. Past a limit the
//! load gives anything and the store forgets all that it can reach.

use super::processor::{Stop, Symbolic};
use crate::bound::dag::{Cause, Sight};
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{LookUp, candidates, choose};
use crate::bound::symbolic::sharing::Touch;
use crate::facts::Extent;
use crate::image::Address;
use crate::isa::{Fault, Processor, Size};
use crate::machine::{Area, Intent, Kind, Route};
use crate::timing::{AccessClass, Event};
use crate::value::{Binary, Compare, Domain, Logic, Node, Range, Value};
use std::rc::Rc;

/// The most that are followed in peripherals, each on a path of its own.
const MOST_REGISTERS: usize = 32;
/// The same for a store to the core's registers, as to any interrupt's priority, or to bit-band aliases.
const MOST_SYSTEM_REGISTERS: usize = 256;

/// An address whose values lie so far apart, and are not listed, may be in any memory.
const WILD_SPAN: u32 = 1 << 30;
pub const FEW_POINTERS: usize = 16;

enum Spread {
    One(Route),
    Many(Many),
}

/// Addresses of one area.
pub struct Many {
    area: Area,
    pub range: Range,
    /// Sorted. Absent where they are too many.
    pub listed: Option<Vec<u32>>,
}

impl Many {
    pub fn ends(&self) -> (u32, u32) {
        match self.listed.as_deref() {
            Some([first, .., last]) => (*first, *last),
            _ => self.range.unsigned(),
        }
    }

    fn canonical(&self, address: u32) -> Address {
        self.area.canonical.plus(address - self.area.start.0)
    }

    pub fn touches(&self, first: u32, last: u32) -> bool {
        match &self.listed {
            Some(listed) => listed
                .get(listed.partition_point(|&address| address < first))
                .is_some_and(|&address| address <= last),
            None => self.range.meet(Range::between(first, last)).is_some(),
        }
    }
}

impl Symbolic<'_, '_> {
    pub fn load_from(&mut self, address: Value, size: Size, aligned: bool) -> Result<Value, Stop> {
        if let Some(range) = self.load_from_kernel(address, size) {
            return Ok(range
                .single()
                .map(|word| self.word(word))
                .unwrap_or_else(|| self.graph.fresh(range)));
        }
        self.keep_to_fences(address, size)?;
        let address = self.follow(address)?;
        self.note_followed(address)?;
        self.keep_to_frame(address, size, Hazard::OutOfBoundsLoad)?;
        if self.records.scouting.is_some() && address.range.single().is_none() {
            return Ok(self.anything(size));
        }
        let is_link = self.keep_to_heap(address, size, false)?.is_some();
        let many = match self.spread(address, size, aligned, Event::load, false)? {
            Spread::One(route) => {
                if let Route::Memory(address) = route
                    && self.is_unknown(address)?
                {
                    let pointer = self.anything(size);
                    let is_block = self.graph.problem.points_into_heap(address.word());
                    self.records.blocks.extend(is_block.then_some(pointer.term));
                    return Ok(pointer);
                }
                let value = self.load_routed(route, size);
                if let Route::Memory(from) = route {
                    self.note_loaded(from, value);
                }
                return Ok(value);
            }
            Spread::Many(many) => many,
        };
        if self.graph.problem.devices.are_moved_by_reading(|word| many.touches(word.0, word.0 + 3))
        {
            return Err(Gap::UnknownSetting.into());
        }
        self.note_busy();
        let is_memory = matches!(many.area.kind, Kind::Flash | Kind::Ram);
        let Some(listed) = many.listed.as_ref().filter(|_| is_memory && !is_link) else {
            let value = self.anything(size);
            self.records.links.extend(is_link.then_some((value.term, address.term)));
            return Ok(value);
        };
        let (unknown, known): (Vec<u32>, Vec<u32>) = listed
            .iter()
            .partition(|&&at| !matches!(self.is_unknown(many.canonical(at)), Ok(false)));
        // A word that is not known says nothing of the paths that load another.
        if let Some(&first) = unknown.first() {
            let condition = self.is_among(address, listed, |at| unknown.binary_search(&at).is_ok());
            match self.pinned(condition)?.single() {
                Some(0) => {}
                Some(_) => {
                    return self.is_unknown(many.canonical(first)).map(|_| self.anything(size));
                }
                None => {
                    return Err(Stop::Split {
                        condition,
                        subject: Some((address.term, [many.range; 2])),
                    });
                }
            }
        }
        let addresses: Vec<(u32, Address)> =
            known.iter().map(|&at| (at, many.canonical(at))).collect();
        let entries: Vec<(u32, Value)> =
            addresses.iter().map(|&(at, from)| (at, self.load_memory(from, size))).collect();
        self.graph.meter.work += entries.len() as u64 / 4;
        let is_vague = |&(_, value): &(u32, Value)| self.is_vague(value);
        if self.records.tables_left < entries.len()
            || self.graph.findings.is_modular && entries.iter().any(is_vague)
        {
            self.graph.findings.coarse = true;
            let ranges = entries.iter().map(|(_, value)| value.range);
            let value = self.graph.fresh(ranges.reduce(Range::join).unwrap_or(Range::FULL));
            return Ok(self.changed(address, &addresses, size, value));
        }
        self.records.tables_left -= entries.len();
        // A table in flash moves with the code, and its terms should not.
        let first = if many.area.kind == Kind::Flash { listed[0] } else { 0 };
        let offset = self.binary_with(Binary::Sub, address, first);
        let value = self.look_up((offset, first), &entries);
        let found = self.changed(address, &addresses, size, value);
        if size == Size::Byte
            && entries.len() <= self.graph.plan.heuristics.most_scanned
            && found == value
        {
            let entries = entries.iter().map(|&(at, held)| (at, held.range)).collect();
            self.state.looked_up = Some(Rc::new(LookUp { address, value, entries }));
        }
        Ok(found)
    }

    /// The condition that `address`, which is one of the sorted `listed`, is a `chosen` one.
    pub fn is_among(
        &mut self,
        address: Value,
        listed: &[u32],
        chosen: impl Fn(u32) -> bool,
    ) -> Value {
        if listed.iter().all(|&at| chosen(at)) {
            return Value::TRUE;
        }
        let runs = listed.chunk_by(|&a, &b| chosen(a) == chosen(b)).filter(|run| chosen(run[0]));
        runs.fold(Value::FALSE, |others, run| {
            let offset = self.binary_with(Binary::Sub, address, run[0]);
            let here =
                self.compare_with(Compare::LessUnsigned, offset, run[run.len() - 1] - run[0] + 1);
            self.logic(Logic::Or, others, here)
        })
    }

    /// Whether a value is neither a constant nor one of a few pointers.
    fn is_vague(&self, value: Value) -> bool {
        let (terms, program) = (&self.graph.terms, self.graph.problem.program());
        value.range.single().is_none()
            && !(matches!(terms.node(value.term), Node::Select(..))
                && program.may_be_address(value.range.unsigned().1)
                && candidates::listed(terms, &self.state.facts, value, FEW_POINTERS, false)
                    .is_some())
    }

    /// What a load gives that is not followed.
    fn anything(&mut self, size: Size) -> Value {
        self.note_busy();
        self.graph.fresh(Range::between(0, size.mask()))
    }

    /// Chooses among `entries`, which are sorted by address and not empty, by halves of an `offset` from `base`.
    fn look_up(&mut self, place @ (offset, base): (Value, u32), entries: &[(u32, Value)]) -> Value {
        let (first, last) = (entries[0].0 - base, entries[entries.len() - 1].0 - base);
        if first == last {
            return entries[0].1;
        }
        // The highest bit in which the addresses differ tells the halves apart.
        let bit = 31 - (first ^ last).leading_zeros();
        let (low, high) =
            entries.split_at(entries.partition_point(|(at, _)| (at - base) >> bit & 1 == 0));
        let (low, high) = (self.look_up(place, low), self.look_up(place, high));
        let is_high = self.graph.terms.test(offset.term, bit);
        choose(&mut self.graph.terms, is_high, high, low, false)
    }

    pub fn store_to(
        &mut self,
        address: Value,
        size: Size,
        aligned: bool,
        value: Value,
    ) -> Result<(), Stop> {
        if self.stores_to_kernel(address, size) {
            return Ok(());
        }
        let address = self.follow(address)?;
        let address = self.by_array(address)?;
        self.note_followed(address)?;
        self.keep_to_frame(address, size, Hazard::OutOfBoundsStore)?;
        if let Some(scouting) = &mut self.records.scouting
            && address.range.single().is_none()
        {
            scouting.skipped_a_store = true;
            return Ok(());
        }
        let heap = self.keep_to_heap(address, size, true)?;
        if heap.is_none() && self.is_wild(address)? {
            if self.graph.plan.stops_at_wild_stores {
                return Err(Stop::Exit(Cause::Gap(Gap::WildStore), Some(address.term)));
            }
            self.graph.findings.wild_stores += u64::from(self.pins.is_empty());
        }
        let mut many = match self.spread(address, size, aligned, Event::store, true)? {
            Spread::One(route) => {
                if let (Some(objects), Route::Memory(at)) =
                    (self.records.learned.kept_to.objects.get_mut(&self.state.pc), route)
                    && !objects.iter().any(|&(first, end)| (first..end).contains(&at.0))
                {
                    objects.insert((at.0, at.0.saturating_add(size.bytes())));
                }
                return self.store_routed(route, size, value);
            }
            Spread::Many(many) => many,
        };
        self.note_busy();
        if let Some(extents) = heap {
            let (first, last) = many.ends();
            self.forget_heap(extents, (first, last + (size.bytes() - 1)));
            return Ok(());
        }
        let has_array = self.keep_to_object(address, size, &many)?;
        match many.area.kind {
            Kind::Ram => {}
            Kind::Device if !has_array => return self.store_to_any_register(&many),
            _ => {
                return Err(Stop::Exit(
                    Cause::Hazard(Hazard::OutOfBoundsStore),
                    Some(address.term),
                ));
            }
        }
        self.spare_frames(address, size, &mut many)?;
        let Some(listed) = &many.listed else {
            let (first, last) = many.ends();
            self.weak_update(many.canonical(first), many.canonical(last).plus(size.bytes() - 1));
            return Ok(());
        };
        let value = self.binary_with(Binary::And, value, size.mask());
        for &at in listed {
            let (old, here) = (
                self.load_stored(many.canonical(at), size),
                self.compare_with(Compare::Equal, address, at),
            );
            let new = match self.graph.findings.is_modular && self.is_vague(value) {
                true => self.graph.fresh(value.range.join(old.range)),
                false => self.select(here, value, old),
            };
            self.note_store(many.canonical(at), size, false);
            self.store_memory(many.canonical(at), size, new);
        }
        self.graph.meter.work += listed.len() as u64;
        Ok(())
    }

    /// Whether an address may be almost any, and is based in no array.
    fn is_wild(&mut self, address: Value) -> Result<bool, Stop> {
        let (low, high) = self.pinned(address)?.unsigned();
        if high - low < WILD_SPAN || self.base.is_some() {
            return Ok(false);
        }
        let (terms, facts) = (&self.graph.terms, &self.state.facts);
        let is_based =
            self.graph.chip.map.kind_at(Address(terms.linear(address.term).1)) == Kind::Ram;
        let most = self.graph.plan.heuristics.most_addresses;
        Ok(!is_based && candidates::listed(terms, facts, address, most, false).is_none())
    }

    /// A register may act on any other, so all are forgotten. An isolated entry is declared to keep its settings.
    fn store_to_any_register(&mut self, many: &Many) -> Result<(), Stop> {
        let (problem, hits) =
            (self.graph.problem, |word: Address| many.touches(word.0, word.0 + 3));
        let mut settings = self.graph.chip.model.control_registers();
        if settings.any(|word| hits(word) && problem.setting_varies(word))
            || self.graph.latched().any(hits)
            || problem.devices.registers().any(hits)
        {
            return Err(Gap::UnknownSetting.into());
        }
        let area = Extent { first: many.area.start.0, last: many.area.last.0 };
        let kept =
            self.graph.chip.model.control_registers().filter(|_| problem.environment.isolated);
        let others = kept.fold(vec![area], |parts, word| {
            parts.into_iter().flat_map(|part| part.without(Extent::of(word.0, 4))).collect()
        });
        others.into_iter().for_each(|it| self.weak_update(Address(it.first), Address(it.last)));
        Ok(())
    }

    /// Where an access goes. Emits its event, made by `event`.
    fn spread(
        &mut self,
        address: Value,
        size: Size,
        aligned: bool,
        event: fn(usize, AccessClass) -> Event,
        write: bool,
    ) -> Result<Spread, Stop> {
        // A run of weak stores does much work with no fork.
        self.graph.check_limits().map_err(|_| Stop::Infeasible)?;
        let chip = self.graph.chip;
        let mut range = self.pinned(address)?;
        let low_bits = size.bytes() - 1;
        if !range.within(Range::with_bits(low_bits, 0)) {
            let traps = chip.peripherals.system.traps_unaligned(self);
            if aligned || self.decide(traps)? {
                let offset = self.binary_with(Binary::And, address, low_bits);
                let is_aligned = self.compare_with(Compare::Equal, offset, 0);
                if !self.decide(is_aligned)? {
                    return Err(self.fault(Fault::Unaligned));
                }
                range = range.meet(Range::with_bits(low_bits, 0)).ok_or(Stop::Infeasible)?;
            }
        }
        let mut only = range.single();
        if only.is_none() {
            let pinned = Value { range, ..address };
            let terms = &self.graph.terms;
            let mut listed = candidates::listed(
                terms,
                &self.state.facts,
                pinned,
                self.graph.plan.heuristics.most_addresses
                    / if self.graph.findings.is_modular && write { 8 } else { 1 },
                self.records.takes_cases,
            );
            if let Some(listed) = &mut listed {
                self.state.keep_unscanned(terms, address.term, listed);
            }
            only = match listed.as_deref() {
                Some([]) => return Err(Stop::Infeasible),
                Some(&[only]) => Some(only),
                _ => return self.spread_over(pinned, listed, size, event, write).map(Spread::Many),
            };
        }
        let at = Address(only.unwrap_or_default());
        self.records.purity.access(chip.map.kind_at(at), at.0, at.0.saturating_add(low_bits));
        self.heed_protection(address, (at.0, at.0), size, write)?;
        if write {
            self.heed_programming(at.0)?;
        }
        let mut privileged = true;
        if chip.map.kind_at(at) == Kind::System {
            let is_privileged = chip.peripherals.system.is_privileged(self);
            privileged = self.decide(is_privileged)?;
        }
        let route =
            chip.map.route(at, size, Intent { write, aligned, privileged }).map_err(|it| {
                if it == Fault::ReadOnly { self.store_to_flash(Some(at)) } else { self.fault(it) }
            })?;
        self.effects.events.push(event(0, chip.model.access_class(at, size)));
        if let Route::Device(field) = route {
            self.sight(Sight::Register(field.word));
        }
        self.touch(|| match route {
            Route::Memory(first) => Touch::new(Kind::Ram, first, first.plus(low_bits), write),
            Route::MemoryBit(field) => Touch::new(Kind::Ram, field.word, field.word.plus(3), write),
            Route::Device(field) => Touch::new(chip.map.kind_at(field.word), at, at, write),
        });
        Ok(Spread::One(route))
    }

    fn spread_over(
        &mut self,
        address: Value,
        listed: Option<Vec<u32>>,
        size: Size,
        event: fn(usize, AccessClass) -> Event,
        write: bool,
    ) -> Result<Many, Stop> {
        let chip = self.graph.chip;
        let mut many = Many { area: *chip.map.area_at(Address(0)), range: address.range, listed };
        let (low, high) = many.ends();
        many.area = *chip.map.area_at(Address(low));
        let is_memory = matches!(many.area.kind, Kind::Flash | Kind::Ram);
        let most = if write && many.area.kind != Kind::Device {
            MOST_SYSTEM_REGISTERS
        } else {
            MOST_REGISTERS
        };
        let is_few = many.listed.as_ref().is_some_and(|listed| listed.len() <= most);
        // An access that runs over the end of its area is looked at on its own.
        let last = match many.area.last.0 - (size.bytes() - 1) {
            _ if many.area.kind == Kind::Unmapped => many.area.last.0,
            last if low > last || (is_few && !is_memory) => low,
            last => last,
        };
        if high > last {
            let condition = self.compare_with(Compare::LessUnsigned, address, last + 1);
            let sides = [Range::between(low, last), Range::between(last + 1, high)];
            return Err(Stop::Split { condition, subject: Some((address.term, sides)) });
        }
        self.heed_protection(address, (low, high), size, write)?;
        self.records.purity.access(many.area.kind, low, high.saturating_add(size.bytes() - 1));
        match many.area.kind {
            Kind::Unmapped => return Err(self.fault(Fault::Unmapped)),
            Kind::Flash if write => return Err(self.store_to_flash(None)),
            Kind::Flash => self.sight(Sight::Lookup(address.term)),
            _ if write && many.listed.is_some() => self.heed_programming(low)?,
            _ => {}
        }
        let mut events: Vec<(Value, Event)> = Vec::new();
        for part in chip.model.access_classes(Address(low), Address(high), size) {
            let inside = Range::between(part.low.0, part.high.0)
                .meet(Range::with_bits(part.mask, part.value));
            let Some(inside) = inside.and_then(|inside| inside.meet(many.range)) else { continue };
            if many
                .listed
                .as_ref()
                .is_some_and(|listed| !listed.iter().any(|&at| inside.contains(at)))
            {
                continue;
            }
            let (offset, masked) = (
                self.binary_with(Binary::Sub, address, part.low.0),
                self.binary_with(Binary::And, address, part.mask),
            );
            let width = self.word(part.high.0 - part.low.0);
            let beyond = self.compare(Compare::LessUnsigned, width, offset);
            let (within, matches) =
                (self.negate(beyond), self.compare_with(Compare::Equal, masked, part.value));
            let (condition, event) =
                (self.logic(Logic::And, within, matches), event(0, part.class));
            match events.iter().position(|(_, known)| *known == event) {
                Some(index) => events[index].0 = self.logic(Logic::Or, events[index].0, condition),
                None => events.push((condition, event)),
            }
        }
        self.emit_one_of(events)?;
        let last = || many.canonical(high).plus(size.bytes() - 1);
        self.touch(|| Touch::new(many.area.kind, many.canonical(low), last(), write));
        Ok(many)
    }
}
