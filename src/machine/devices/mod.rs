//! What peripheral registers do when read and written, on any value domain.
//!
//! The target's rules are compiled into masks, a word at a time. Whatever the world can decide goes
//! through [`Bank::outside`], so a rule never hides a behaviour from the bound. Peripherals do not
//! act by themselves: there are no DMA transfers, and no interrupts but those that are raised.

mod divider;
mod model;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use crate::image::Address;
use crate::target::{Bits, Effect, Rule, Target};
use crate::value::Domain;
use model::{Entry, Model};

/// Where register contents are kept, and where the world's decisions come from.
pub trait Bank: Domain {
    /// What was last kept for this word; at first its [`Devices::reset_value`].
    fn stored(&mut self, address: Address) -> Self::Word;

    fn keep(&mut self, address: Address, value: Self::Word);

    /// The bits in `mask` as the world decides them for one read of this word; the others are
    /// ignored. `usual` is what they are if nobody chooses. A read of a word calls this once, with
    /// [`Devices::outside_mask`], or never if that is zero.
    fn outside(&mut self, address: Address, mask: u32, usual: u32) -> Self::Word;

    /// Core cycles since reset. It shapes only the usual value of a counter.
    fn now(&mut self) -> u64 {
        0
    }
}

/// The peripherals of one target. It holds no state.
#[derive(Clone, Debug)]
pub struct Devices {
    models: FxHashMap<Address, Model>,
    /// Bits, as a mask and a value, whose usual value is not the one that the rules give.
    usual: FxHashMap<Address, (u32, u32)>,
    /// The bits of each word that the reads of some word go by.
    sources: FxHashMap<Address, u32>,
    divider: Option<divider::Divider>,
}

impl Devices {
    pub fn new(target: &Target) -> Self {
        let mut models = FxHashMap::<Address, Model>::default();
        for register in target.peripherals.iter().flat_map(|peripheral| &peripheral.registers) {
            models.entry(register.place.address).or_default().add(register);
            for (own, rule) in register.rules() {
                if let Rule::Keeps { window, selector, index } = *rule {
                    let entry = Entry { own, window, selector, index };
                    models.entry(window.address).or_default().entries.push(entry);
                }
            }
        }
        let aliases = models.iter().filter_map(|(&address, model)| {
            let aliases = target.equipment.aliases_of(address)?.into_iter();
            Some(
                aliases.zip(
                    [Effect::Toggle, Effect::Set, Effect::Clear]
                        .map(|effect| model.alias(address, effect)),
                ),
            )
        });
        let aliases: Vec<_> = aliases.flatten().collect();
        models.extend(aliases);
        let mut sources = FxHashMap::<Address, u32>::default();
        for field in models.values().flat_map(Model::sources) {
            *sources.entry(field.address).or_default() |= field.mask();
        }
        Self {
            models,
            sources,
            usual: FxHashMap::default(),
            divider: target.equipment.divider.map(divider::Divider),
        }
    }

    /// Says what these bits read as when nobody chooses. The world can still make them anything.
    pub fn set_usual(&mut self, address: Address, mask: u32, value: u32) {
        self.usual.insert(address, (mask, value & mask));
    }

    /// What this word holds after reset.
    pub fn reset_value(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(0, |model| model.reset)
    }

    /// The bits of this word that the world has a say in.
    pub fn outside_mask(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(u32::MAX, Model::outside_mask)
    }

    /// The bits of this word that can be relied on to hold what was stored, under some setting.
    pub fn kept_mask(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(0, Model::kept_mask)
    }

    /// The bits of this word whose stored value some read goes by.
    pub fn state_mask(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(0, Model::state_mask)
            | self.sources.get(&address).copied().unwrap_or(0)
    }

    /// The words that store what a read of this one gives.
    pub fn holders(&self, address: Address) -> impl Iterator<Item = Address> {
        let sources = self.models.get(&address).into_iter().flat_map(Model::sources);
        [address].into_iter().chain(sources.map(|it| it.address))
    }

    /// The bits of this word that start something, and clear themselves when that is done.
    pub fn commands(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(0, |model| model.self_clearing)
    }

    /// The bits of this word that no rule describes, or that are only known to be volatile.
    pub fn unmodelled_mask(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(u32::MAX, Model::unmodelled_mask)
    }

    /// The bits of this word that can read as anything at any time.
    pub fn free_mask(&self, address: Address) -> u32 {
        self.models.get(&address).map_or(u32::MAX, Model::free_mask)
    }

    /// Whether any rule describes this word.
    pub fn describes(&self, address: Address) -> bool {
        self.models.contains_key(&address)
    }

    /// Whether this word holds a count that goes up with time.
    pub fn is_counter(&self, address: Address) -> bool {
        self.models.get(&address).is_some_and(Model::is_counter)
    }

    /// The fields of this word that are windows on several settings, each with its selector.
    pub fn windows(&self, address: Address) -> impl Iterator<Item = (Bits, Bits)> {
        let entries = self.models.get(&address).into_iter().flat_map(|model| &model.entries);
        entries.map(|entry| (entry.window, entry.selector))
    }

    /// Reads the word at `address`, which is aligned.
    pub fn read<B: Bank>(&self, bank: &mut B, address: Address) -> B::Word {
        let address = self.divider.map_or(address, |divider| divider.read(bank, address));
        let (mask, value) = self.usual.get(&address).copied().unwrap_or_default();
        match self.models.get(&address) {
            Some(model) => model.read(bank, address, |usual| usual & !mask | value),
            None => bank.outside(address, u32::MAX, value),
        }
    }

    /// Writes the bits of `value` that are in `mask` to the word at `address`, which is aligned.
    pub fn write<B: Bank>(&self, bank: &mut B, address: Address, value: B::Word, mask: u32) {
        if self.divider.is_some_and(|divider| divider.write(bank, address, value)) {
            return;
        }
        match self.models.get(&address) {
            Some(model) => model.write(bank, address, value, mask),
            None => {
                let old = bank.stored(address);
                let new = bank.blend(old, value, mask);
                bank.keep(address, new);
            }
        }
    }
}
