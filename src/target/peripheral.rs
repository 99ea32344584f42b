//! Peripherals, their registers and fields, with every address resolved.

use super::Rule;
use crate::image::Address;

/// A run of bits within one aligned word of device space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    /// The word, also for a register of 8 or 16 bits.
    pub address: Address,
    pub low_bit: u32,
    /// 1 to 32.
    pub bits: u32,
}

impl Bits {
    pub const fn mask(self) -> u32 {
        (u32::MAX >> (32 - self.bits)) << self.low_bit
    }

    /// These bits of `word`, moved down to bit 0.
    pub const fn of(self, word: u32) -> u32 {
        (word & self.mask()) >> self.low_bit
    }

    /// `value` moved up to these bits.
    pub const fn placed(self, value: u32) -> u32 {
        (value << self.low_bit) & self.mask()
    }
}

#[derive(Clone, Debug)]
pub struct Peripheral {
    pub name: String,
    pub base: Address,
    pub size: u32,
    /// Its interrupt's number. The exception number is 16 more.
    pub interrupt: Option<u16>,
    /// A word that no register covers has no model: each read of it is an input.
    pub registers: Vec<Register>,
}

#[derive(Clone, Debug)]
pub struct Register {
    pub name: String,
    pub place: Bits,
    pub reset: u32,
    /// What the bits outside every field's own rule do.
    pub rule: Rule,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub place: Bits,
    /// Without one, the field only names bits of its register.
    pub rule: Option<Rule>,
}

/// Where a serial peripheral hands over received data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    pub data: Bits,
    /// The flag that says data has arrived.
    pub ready: Bits,
}

impl Peripheral {
    pub fn contains(&self, address: Address) -> bool {
        address.0.wrapping_sub(self.base.0) < self.size
    }

    pub fn register(&self, name: &str) -> Option<&Register> {
        self.registers.iter().find(|register| register.name.eq_ignore_ascii_case(name))
    }

    pub fn stream(&self) -> Option<Stream> {
        self.registers.iter().flat_map(Register::rules).find_map(|(data, rule)| match *rule {
            Rule::Stream { ready } => Some(Stream { data, ready }),
            _ => None,
        })
    }
}

impl Register {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// Each rule with the bits it is written for. Where two share a bit, the first has it.
    pub fn rules(&self) -> impl Iterator<Item = (Bits, &Rule)> {
        let own = self.fields.iter().filter_map(|field| Some((field.place, field.rule.as_ref()?)));
        own.chain([(self.place, &self.rule)])
    }
}
