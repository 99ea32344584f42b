//! What a problem says of one word of the machine: its inputs, and who else stores to it.

use super::allowed::Allowed;
use super::changes::Change;
use super::definition::Problem;
use super::input::Place;
use super::input::{Cell, InputId};
use super::input::{Input, Role};
use super::known::differing_bits;
use super::state::State;
use super::waits::Shared;
use crate::facts::{Heaps, Location, Space};
use crate::image::Address;
use crate::isa::Size;
use crate::value::Range;

impl Problem {
    /// Completes what the other methods here say of the word that holds this byte.
    pub fn look_at(&self, address: Address) {
        let word = address.word();
        let left = !self.kept.taken.mask(word) & 0xf;
        if left != 0 {
            self.late.decide(word, || self.decide_late(word, left));
        }
    }

    /// The same for a word of the iteration's own frames, which may hold anything at first.
    pub fn look_at_local(&self, word: Address) {
        self.late.decide(word, || {
            let (named, present) = (self.names().of_bytes(word, 4), self.start.word(word));
            let input = Input::new(named, Allowed::any(32), present.into(), Role::FreedState);
            Some((State::default(), vec![InputId(self.inputs.push(input) as u32)]))
        });
    }

    /// What has been decided about this byte: when the problem was built, and since.
    fn decided(&self, address: Address) -> impl Iterator<Item = &State> {
        std::iter::once(&self.kept).chain(self.late.get(address).map(|(state, _)| state))
    }

    /// The inputs with bits in this word of memory or of a peripheral. Staged ones are left out.
    pub fn inputs_in(&self, word: Address) -> impl Iterator<Item = InputId> {
        let late = self.late.get(word).into_iter().flat_map(|(_, ids)| ids);
        late.chain(self.listed_in(word)).copied()
    }

    /// The variable that holds this byte, if code that can preempt the entry writes it.
    pub fn handler_written(&self, address: Address) -> Option<Shared> {
        self.decided(address).find_map(|state| {
            let (_, shared) = state.shared.range(..=address).next_back()?;
            (address.0 - shared.address.0 < shared.size).then_some(*shared)
        })
    }

    /// What a load can find here, besides what the iteration itself left.
    pub fn change(&self, address: Address, size: Size) -> Option<Change<'_>> {
        let each = self.decided(address).filter_map(|state| state.changes.of(address, size));
        each.reduce(|a, b| Change::any(size, a.mask | b.mask))
    }

    /// Whether a mask keeps other threads from storing here.
    pub fn is_maskable(&self, address: Address, size: Size) -> bool {
        !self.decided(address).any(|state| state.unmaskable.meets(address, size.bytes()))
    }

    /// What code that preempts the iteration can leave in a register, if it writes it.
    pub fn register_change(&self, word: Address) -> Option<Range> {
        let part = Place::memory(word, 0, 32).parts().next()?;
        let writers = self.known.writers(part, &self.scripted_handlers())?;
        self.known.any.words(writers.preempting).into_iter().reduce(Range::join)
    }

    /// Whether each iteration starts with any value here that other code can store.
    pub fn starts_with_changes(&self, address: Address, size: Size) -> bool {
        let late = self.late.get(address).and_then(|(state, _)| state.changes.of(address, size));
        !(self.is_sequence && late.is_some()) && self.change(address, size).is_some()
    }

    /// The same for the load `at`, if `address` is in a frame that the iteration has made.
    pub fn change_of_local(&self, at: Address, address: Address, size: Size) -> Option<Change<'_>> {
        self.kept.changes.of_local(at, size).filter(|_| self.program().may_be_new_frame(address))
    }

    /// Whether the program can give the wait states or clocks in this register another value.
    pub fn setting_varies(&self, word: Address) -> bool {
        let (moment, present) = (&self.known.any, self.start.stored(word));
        let values = moment.words(moment.value_in_program(Location::new(Space::Memory, word.0)));
        differing_bits(&values, present) & self.start.chip().model.setting_bits(word) != 0
    }

    /// What the MPU allows, if it is on and neither the program nor the entry can change that.
    pub fn protection(&self) -> Option<&crate::machine::Protection> {
        let system = &self.start.chip().peripherals.system;
        let is_fixed = |word: Address| {
            let (moment, location) = (&self.known.any, Location::new(Space::Memory, word.0));
            differing_bits(
                &moment.words(moment.value(location, Size::Word)),
                self.start.stored(word),
            ) == 0
        };
        let fixed = || {
            system
                .protection(|word| self.start.stored(word))
                .filter(|_| system.protection_words().all(is_fixed))
        };
        self.protection.get_or_init(fixed).as_ref()
    }

    /// The registers by which the program may have the flash programmed.
    pub fn flash_commands(&self) -> &[Address] {
        self.flash_commands.get_or_init(|| {
            let controller = self.target.flash_controller().into_iter();
            let words =
                controller.flat_map(|it| (0..it.size).step_by(4).map(|by| it.base.plus(by)));
            let (chip, facts) = (self.start.chip(), self.known.any.facts());
            words.filter(|&it| chip.is_flash_command(it) && facts.is_written(it)).collect()
        })
    }

    pub fn heaps(&self) -> &Heaps {
        &self.known.heaps
    }

    /// Whether the pointer in this word is always null or in a block of the heap.
    pub fn points_into_heap(&self, word: Address) -> bool {
        let moment = &self.known.any;
        let addresses =
            moment.addresses(moment.value(Location::new(Space::Memory, word.0), Size::Word));
        let is_inside = |(space, range): &(Space, Range)| {
            let holds = |at: u32| self.heaps().blocks.iter().any(|one| one.contains(at));
            let (low, high) = range.unsigned();
            *space == Space::Memory
                && (high == 0
                    || holds(low) && (holds(high) || holds(high - 4))
                    || holds(low.wrapping_sub(4)) && low == high)
        };
        !self.heaps().blocks.is_empty() && addresses.is_some_and(|all| all.iter().all(is_inside))
    }

    /// Whether the entry uses this word as an address.
    pub fn is_followed(&self, word: Address) -> bool {
        self.known.is_followed(word)
    }

    /// The name of a word that is used as a pointer.
    pub fn pointer_name(&self, cell: Cell) -> String {
        match (self.unknown_pointer(cell), cell) {
            (None, Cell::Memory(word)) => self.variable_name(word, 4),
            (name, _) => name.unwrap_or_default().to_owned(),
        }
    }

    /// The name of the pointer that is here at the start, if its targets are not known.
    pub fn unknown_pointer(&self, cell: Cell) -> Option<&str> {
        let word = if let Cell::Memory(word) = cell { word } else { Address(0) };
        self.decided(word).find_map(|state| Some(&state.unknown.get(&cell)?.name[..]))
    }
}
