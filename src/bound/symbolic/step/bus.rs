//! Loads and stores at one known address: memory, bit-band aliases and registers.

use super::processor::{Stop, Symbolic};
use crate::bound::dag::Cause;
use crate::bound::ending::{Gap, Hazard};
use crate::bound::symbolic::graph::{Key, Own};
use crate::image::Address;
use crate::isa::{Processor, Size};
use crate::machine::{Bank, Kind, Route, register};
use crate::problem::{Cell, Port};
use crate::timing::Event;
use crate::value::{Binary, Domain, Value};

impl Symbolic<'_, '_> {
    pub fn load_routed(&mut self, route: Route, size: Size) -> Value {
        match route {
            Route::Memory(address) => {
                let value = self.load_memory(address, size);
                let value = match self.in_any_context(address.word(), value) {
                    other if other != value => self.binary_with(Binary::And, other, size.mask()),
                    _ => value,
                };
                let at = self.word(address.0);
                self.changed(at, &[(address.0, address)], size, value)
            }
            Route::MemoryBit(field) => {
                let address = field.word.plus(field.low_bit / 8);
                let byte = self.load_memory(address, Size::Byte);
                let at = self.word(address.0);
                let byte = self.changed(at, &[(address.0, address)], Size::Byte, byte);
                self.extract(byte, field.low_bit % 8, 1)
            }
            Route::Device(field) => field.load(self, |this, word, mask| {
                this.let_change(word);
                let value = this.graph.chip.peripherals.read(this, word);
                let value = this.in_any_context(word, value);
                this.records.polls.push(word);
                this.note_register_read(word);
                let read = this.with_devices(word, |this, words| {
                    this.graph.problem.devices.read(this, words, (word, mask), value)
                });
                let value = this.overlaid(word, read.unwrap_or(value));
                let Some(delivery) = this.records.delivering else { return value };
                let byte = this.graph.held(this.state, Own::Input(delivery.input));
                this.graph.problem.present(this, &delivery, word, value, byte)
            }),
        }
    }

    pub fn store_routed(&mut self, route: Route, size: Size, value: Value) -> Result<(), Stop> {
        match route {
            Route::Memory(address) => {
                let is_link = self.state.saved.iter().any(|saved| saved.link == address.word().0);
                if is_link
                    && self.holds_return_address(address.word())
                    && self.load_stored(address, size) != value
                {
                    let subject = self.word(address.0).term;
                    return Err(Stop::Exit(Cause::Hazard(Hazard::FrameOverwrite), Some(subject)));
                }
                self.note_store(address, size, true);
                self.store_memory(address, size, value);
            }
            Route::MemoryBit(field) => {
                let (byte, bit) = (field.word.plus(field.low_bit / 8), field.low_bit % 8);
                let (old, placed) = (
                    self.load_stored(byte, Size::Byte),
                    self.binary_with(Binary::ShiftLeft, value, bit),
                );
                let new = self.blend(old, placed, 1 << bit);
                self.note_store(byte, Size::Byte, false);
                self.store_memory(byte, Size::Byte, new);
            }
            Route::Device(field) => {
                let chip = self.graph.chip;
                let placed = self.binary_with(Binary::ShiftLeft, value, field.low_bit);
                self.heed_flash_command(field.word, placed)?;
                // A wait may feed a watchdog.
                match value.range.single() {
                    Some(_) => self.records.signals.push(field.word),
                    None => self.note_busy(),
                }
                field.store(self, value, |this, word, value, mask| {
                    this.write_register(word, value, mask);
                    this.with_devices(word, |this, words| {
                        this.graph.problem.devices.write(this, words, (word, mask), value)
                    });
                    this.graph.watch_output(this.state, word, value, mask);
                });
                if field.word == register::AIRCR {
                    let control = self.stored(field.word);
                    let resets = self.test(control, register::AIRCR_SYSRESETREQ);
                    if self.decide(resets)? {
                        return Err(Hazard::Reset.into());
                    }
                }
                if chip.model.controls(field.word) {
                    let settings = self.settings()?;
                    self.effects.events.push(Event::configure(0, settings));
                    self.let_settings_change(field.word)?;
                }
            }
        }
        Ok(())
    }

    /// Lets the devices at a register see an access, if there are any.
    fn with_devices<T>(
        &mut self,
        register: Address,
        access: impl FnOnce(&mut Self, &mut [Value]) -> T,
    ) -> Option<T> {
        let problem = self.graph.problem;
        let theirs = problem.devices.at(register).flat_map(|device| device.layout.words());
        theirs.clone().next()?;
        let mut words = vec![Value::FALSE; problem.outside.len()];
        theirs.clone().for_each(|word| words[word] = self.graph.outside(self.state, word));
        let before = words.clone();
        let result = access(self, &mut words);
        for word in theirs.filter(|&word| words[word].term != before[word].term) {
            self.graph.hold_word(self.state, Own::Outside(word), words[word]);
        }
        Some(result)
    }

    fn holds_return_address(&mut self, word: Address) -> bool {
        let held = self.load_stored(word, Size::Word).range.single().map(Address::of_code);
        held.is_some() && self.graph.frames.iter().any(|frame| frame.returns_to == held)
    }

    /// Lays the declared inputs over a word that is being read.
    fn overlaid(&mut self, word: Address, value: Value) -> Value {
        self.graph.problem.overlay(self, word, value, |this, id, input| {
            if input.each_read {
                let chosen = this.graph.within(&input.allowed, input.default);
                this.read_port(Port::Input(id), chosen[0]);
                return chosen;
            }
            this.graph.held(this.state, Own::Input(id))
        })
    }

    /// Whether a load here may find a pointer whose targets are not known. Stops there unless the
    /// plan follows those.
    pub fn is_unknown(&mut self, address: Address) -> Result<bool, Stop> {
        let (cell, key) = (Cell::Memory(address.word()), Key::of(address));
        self.graph.look_at(address);
        if self.graph.problem.unknown_pointer(cell).is_none() {
            return Ok(false);
        }
        let first = self.graph.problem.start.word(address);
        let now = self.graph.get(self.state, key, 0, Size::Word).range;
        match now.contains(first) || self.graph.problem.handler_written(address).is_some() {
            true if !self.graph.plan.follows_unknown => Err(Gap::UnknownPointer(cell).into()),
            is_unknown => Ok(is_unknown),
        }
    }

    /// Memory as the program sees it.
    pub fn load_memory(&mut self, address: Address, size: Size) -> Value {
        let problem = self.graph.problem;
        self.graph.look_at(address);
        if let Some(shared) = problem.handler_written(address) {
            self.records.polls.push(shared.address);
        }
        let (word, offset) = (address.word(), address.0 % 4);
        // A table in flash is no constant if it was made an input.
        if self.graph.chip.map.kind_at(word) != Kind::Ram
            && problem.inputs_in(word).next().is_some()
        {
            self.records.purity.spoil();
        }
        if !problem.listed_in(word).iter().any(|&id| problem.input(id).each_read)
            || offset + size.bytes() > 4
        {
            return self.load_stored(address, size);
        }
        self.records.polls.push(word);
        let stored = self.load_stored(word, Size::Word);
        let whole = self.overlaid(word, stored);
        self.extract(whole, 8 * offset, 8 * size.bytes())
    }

    pub fn load_stored(&mut self, address: Address, size: Size) -> Value {
        if address.0.is_multiple_of(size.bytes()) {
            return self.graph.get(self.state, Key::of(address), address.0 % 4, size);
        }
        (0..size.bytes()).fold(self.word(0), |lower, index| {
            let byte = self.load_stored(address.plus(index), Size::Byte);
            let placed = self.binary_with(Binary::ShiftLeft, byte, 8 * index);
            self.binary(Binary::Or, lower, placed)
        })
    }

    pub fn store_memory(&mut self, address: Address, size: Size, value: Value) {
        if !address.0.is_multiple_of(size.bytes()) {
            for index in 0..size.bytes() {
                let byte = self.extract(value, 8 * index, 8);
                self.store_memory(address.plus(index), Size::Byte, byte);
            }
            return;
        }
        self.graph.put(self.state, Key::of(address), address.0 % 4, size, value);
    }
}
