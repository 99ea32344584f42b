//! One way in to every device and system register, for any domain.

use super::devices::{Bank, Devices};
use super::system::System;
use crate::image::Address;
use crate::value::{Binary, Domain};
use smallvec::SmallVec;

/// The chip's devices and the core's own registers.
pub struct Peripherals {
    pub devices: Devices,
    pub system: System,
}

impl Peripherals {
    /// What `Bank::stored` gives for a register that has not been written.
    pub fn reset_value(&self, register: Address) -> u32 {
        if System::owns(register) {
            self.system.reset_value(register)
        } else {
            self.devices.reset_value(register)
        }
    }

    /// The words that store what a read of this register gives.
    pub fn holders(&self, register: Address) -> SmallVec<[Address; 1]> {
        if System::owns(register) {
            return self.system.holders(register);
        }
        let mut words: SmallVec<_> = self.devices.holders(register).collect();
        words.sort_unstable();
        words.dedup();
        words
    }

    pub fn read<B: Bank>(&self, bank: &mut B, register: Address) -> B::Word {
        if System::owns(register) {
            self.system.read(bank, register)
        } else {
            self.devices.read(bank, register)
        }
    }

    /// Writes the bits `mask` of `value`.
    pub fn write<B: Bank>(&self, bank: &mut B, register: Address, value: B::Word, mask: u32) {
        if System::owns(register) {
            self.system.write(bank, register, value, mask);
        } else {
            self.devices.write(bank, register, value, mask);
        }
    }
}

/// The bits that an access touches, from `low_bit` of `word`. An unaligned access runs on into the
/// next word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub word: Address,
    pub low_bit: u32,
    pub bits: u32,
}

impl Field {
    /// The field's bits in its first word and in the next.
    fn masks(self) -> (u32, u32) {
        let mask = ((1u64 << self.bits) - 1) << self.low_bit;
        (mask as u32, (mask >> 32) as u32)
    }

    /// The field's value, zero-extended. `read(d, word, mask)` gives a whole word.
    pub fn load<D: Domain>(
        self,
        d: &mut D,
        mut read: impl FnMut(&mut D, Address, u32) -> D::Word,
    ) -> D::Word {
        let (first, second) = self.masks();
        let low = read(d, self.word, first);
        let mut value = d.binary_with(Binary::ShiftRight, low, self.low_bit);
        if second != 0 {
            let high = read(d, self.word.plus(4), second);
            let high = d.binary_with(Binary::ShiftLeft, high, 32 - self.low_bit);
            value = d.binary(Binary::Or, value, high);
        }
        d.binary_with(Binary::And, value, u32::MAX >> (32 - self.bits))
    }

    /// Stores the low bits of `value`. `write(d, word, value, mask)` writes the bits `mask`.
    pub fn store<D: Domain>(
        self,
        d: &mut D,
        value: D::Word,
        mut write: impl FnMut(&mut D, Address, D::Word, u32),
    ) {
        let (first, second) = self.masks();
        let low = d.binary_with(Binary::ShiftLeft, value, self.low_bit);
        let low = d.binary_with(Binary::And, low, first);
        write(d, self.word, low, first);
        if second != 0 {
            let high = d.binary_with(Binary::ShiftRight, value, 32 - self.low_bit);
            let high = d.binary_with(Binary::And, high, second);
            write(d, self.word.plus(4), high, second);
        }
    }
}
