//! The registers of the peripherals and of the system, and the threads that writing them starts.

use super::expression::Word;
use super::extent::Extent;
use super::layer::Store;
use super::piece::{Location, Piece, Space, Value};
use super::processor::Core;
use super::threads::Role;
use super::world::Blocker;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::{Bank, Exception, Field, Kind, register};
use crate::target::Access;
use crate::value::{Domain, Range};

/// The bytes of each of the NVIC's arrays of bits that a core can have.
const NVIC_ARRAY: u32 = 32;
/// The registers that the core changes as it takes exceptions: the NVIC's pending and active bits,
/// ICSR, and SHCSR with the status of faults.
const EXCEPTION_STATUS: [std::ops::Range<u32>; 3] =
    [0xe000_e200..0xe000_e380, 0xe000_ed04..0xe000_ed08, 0xe000_ed24..0xe000_ed40];

impl Bank for Core<'_> {
    fn stored(&mut self, address: Address) -> Word {
        Word::of(self.reader().at(Location::new(Space::Memory, address.0), Size::Word).0)
    }

    fn keep(&mut self, address: Address, word: Word) {
        // A register's bits are no pointer, whatever they look like.
        let numbers = self
            .world
            .values()
            .pieces(word.value)
            .into_iter()
            .map(|piece| Piece::number(piece.words()));
        let value = self.world.values().make(numbers.collect(), Value::NOTHING);
        let store = Store { size: Size::Word, value, counts: false };
        self.store_at(Location::new(Space::Memory, address.0), store, self.is_weak);
    }

    fn outside(&mut self, _: Address, _: u32, _: u32) -> Word {
        Word::of(Value::ANY)
    }
}

impl Core<'_> {
    pub fn load_register(&mut self, address: u32, size: Size) -> Word {
        let chip = self.world.objects().chip.clone();
        let field = Field {
            word: Address(address).word(),
            low_bit: address % 4 * 8,
            bits: 8 * size.bytes(),
        };
        self.note_register_use(Access::Read, Range::exactly(address));
        if let Some(footprint) = &mut self.world.footprint {
            footprint.registers_read.extend(chip.peripherals.holders(field.word));
        }
        let word = field.load(self, |this, word, _| {
            let (system, read) = (&chip.peripherals.system, chip.peripherals.read(this, word));
            match system.unknown_bits(word) | system.lazy_bits(word) {
                0 => read,
                unknown => this.blend(read, Word::of(Value::ANY), unknown),
            }
        });
        let is_declared =
            EXCEPTION_STATUS.iter().any(|registers| registers.contains(&field.word.0))
                || self.may_be_left_over(field.word)
                || self.world.declared.iter().any(|one| one.meets(Extent::of(field.word.0, 4)));
        let alone =
            if is_declared { self.world.values().part_of(word.value, size) } else { word.value };
        let alone = match size {
            Size::Word => self.world.or_retained(self.by.job, (address, alone), alone),
            _ => alone,
        };
        match self.with_second_core(Address(address), alone) {
            value if value == word.value && !is_declared => word,
            value => Word::of(value),
        }
    }

    /// Whether the target does not describe a register, or it is looked at and not just changed though
    /// nothing has written it: a boot loader may have left anything. The clocks are as after reset.
    fn may_be_left_over(&mut self, word: Address) -> bool {
        let (objects, location) = (self.world.objects(), Location::new(Space::Memory, word.0));
        let is_plain = objects.kind(word.0) == Kind::Device && !objects.sets_clocks(word.0);
        let is_described = self.world.values().is_described(word);
        is_plain && !(is_described && (self.precedes_store || self.reader().is_written(location)))
    }

    /// Stores to one of these registers.
    pub fn store_registers(&mut self, addresses: Range, size: Size, word: Word) {
        // What the target does not describe is never relied on, so one such register stands for all.
        let mut registers: Vec<u32> =
            addresses.values().filter(|at| at.is_multiple_of(size.bytes())).collect();
        let (first, values) = (registers.first().copied(), self.world.values());
        registers.retain(|&at| {
            Some(at) == first
                || values.objects.kind(at) == Kind::System
                || values.is_described(Address(at))
        });
        for at in registers {
            self.store_register(
                Field { word: Address(at).word(), low_bit: at % 4 * 8, bits: 8 * size.bytes() },
                word,
            );
        }
    }

    pub fn store_register(&mut self, field: Field, value: Word) {
        let chip = self.world.objects().chip.clone();
        if chip.target.equipment.second_core.is_some_and(|it| it.outbox == field.word) {
            self.send(field.word, value.value);
        } else if chip.is_flash_command(field.word) {
            self.command_flash(value.value);
        } else if self.world.objects().kind(field.word.0) == Kind::Device {
            self.hand_over(field.word, value.value);
        }
        field.store(self, value, |this, word, value, mask| {
            this.note_register_use(Access::Write, Range::exactly(word.0));
            if let Some(footprint) = &mut this.world.footprint {
                footprint.registers_written.insert(word);
            }
            let bits = this.world.values().hull(value.value);
            this.control_exceptions(word, bits, mask);
            chip.peripherals.write(this, word, value, mask);
        });
    }

    /// The flash's controller may erase or program a constant whose address it is given.
    fn command_flash(&mut self, value: Value) {
        let (chip, values) = (self.world.objects().chip.clone(), self.world.values());
        let mut pointers = values.pointers(value);
        pointers.extend(values.computed_from(value));
        // A bit of a command may look like the flash's first address.
        let is_table = |at| chip.image.vector_tables().iter().any(|it| it.address == at);
        for pointer in pointers.iter().filter(|it| it.space == Space::Memory && !it.is_wild()) {
            let at = Address(pointer.source().address);
            if chip.map.kind_at(at) == Kind::Flash
                && chip.image.object_at(at).is_some()
                && !is_table(at)
            {
                self.erase_around(chip.map.canonical(at).0);
            }
        }
    }

    /// Notes the exceptions that a write of one of `bits` to a register can enable, pend or disable.
    fn control_exceptions(&mut self, word: Address, bits: Range, mask: u32) {
        let ones = bits.possible_bits() & mask;
        let interrupts = |array: Address| {
            let offset = word.0.wrapping_sub(array.0);
            let set = (0..32).filter(move |bit| offset < NVIC_ARRAY && ones >> bit & 1 == 1);
            set.map(move |bit| Exception::interrupt((8 * offset + bit) as u16))
        };
        let mut started: Vec<_> = interrupts(register::NVIC_ISER).collect();
        let mut stopped: Vec<_> = interrupts(register::NVIC_ICER).collect();
        if word == register::SYST_CSR && mask & 2 != 0 {
            started.extend((ones & 2 != 0).then_some(Exception::SYS_TICK));
            stopped.extend((bits.known_bits().1 & 2 == 0).then_some(Exception::SYS_TICK));
        } else if word == register::ICSR {
            let pends = [(register::ICSR_PENDSVSET, 14), (register::ICSR_PENDSTSET, 15)];
            started.extend(
                pends.iter().filter(|pend| ones >> pend.0 & 1 == 1).map(|pend| Exception(pend.1)),
            );
        }
        let mut pended: Vec<_> = interrupts(register::NVIC_ISPR).collect();
        pended.extend(started.iter().filter(|_| word == register::ICSR));
        let triggered = (0..512).filter(|&number| word == register::STIR && bits.contains(number));
        pended.extend(triggered.map(|number| Exception::interrupt(number as u16)));
        if !self.world.is_probe(self.by.thread) {
            self.world.pended.extend(pended.into_iter().map(|exception| exception.0));
        }
        if started.len() + stopped.len() == 0 {
            return;
        }
        for Exception(number) in stopped {
            self.world.block(
                Blocker { at: self.instruction.address, exception: Some(number) },
                self.by,
                self.state,
            );
        }
        // Of many that a computed write may enable, those that would only stop the program are left out.
        let vtor = self.reader().at(Location::new(Space::Memory, register::VTOR.0), Size::Word).0;
        let is_sure = bits.single().is_some() && !self.is_weak
            || self
                .world
                .values()
                .pieces(vtor)
                .iter()
                .filter_map(Piece::constant)
                .any(|table| self.world.objects().kind(table) == Kind::Ram);
        let last = Exception::interrupt(self.world.objects().chip.peripherals.system.interrupts());
        for Exception(number) in started.into_iter().filter(|&exception| exception < last) {
            if is_sure || self.world.objects().has_own_handler(number) {
                self.world.start(Role::Handler(number), self.by, self.state);
            }
        }
    }
}
