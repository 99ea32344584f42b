//! The guesses that hold at one place in a function, and how two paths' are joined.

use super::guess::{Guess, Guesses};

/// An absent slot is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub general: [Guess; 16],
    pub slots: Slots,
}

/// Words of the stack, in order of address. Every block copies them, which a map makes slow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slots(Vec<(u32, Guess)>);

impl Slots {
    fn find(&self, address: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&address, |slot| slot.0)
    }

    pub fn get(&self, address: u32) -> Option<Guess> {
        self.find(address).ok().map(|index| self.0[index].1)
    }

    pub fn insert(&mut self, address: u32, guess: Guess) {
        match self.find(address) {
            Ok(index) => self.0[index].1 = guess,
            Err(index) => self.0.insert(index, (address, guess)),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(Guess) -> bool) {
        self.0.retain(|slot| keep(slot.1));
    }
}

impl Frame {
    /// Returns whether anything changed.
    pub fn absorb(&mut self, other: &Self, guesses: &mut Guesses, widen: bool) -> bool {
        let mut changed = false;
        let mut join = |old: &mut Guess, new: Guess| {
            if *old != new {
                let joined = guesses.join(*old, new, widen);
                // Another origin is not worth reading the code again.
                changed |= (joined.values, joined.source) != (old.values, old.source);
                *old = joined;
            }
        };
        self.general.iter_mut().zip(other.general).for_each(|(old, new)| join(old, new));
        let (ours, theirs) = (&mut self.slots, &other.slots);
        if !ours.0.iter().map(|slot| slot.0).eq(theirs.0.iter().map(|slot| slot.0)) {
            for &(slot, _) in &theirs.0 {
                ours.insert(slot, ours.get(slot).unwrap_or_default());
            }
        }
        let mut theirs = theirs.0.iter().peekable();
        for (slot, old) in &mut ours.0 {
            join(old, theirs.next_if(|new| new.0 == *slot).map_or(Guess::UNKNOWN, |new| new.1));
        }
        changed
    }
}
