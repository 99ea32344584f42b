//! Tells a loop that can never end from one that is only long.
//!
//! Now and then the run goes one instruction at a time. If it comes back to the same registers
//! twice, with the same loads and stores on the way and no new value from a port, it will for ever.

use super::world::Books;
use crate::image::Address;
use crate::isa::Registers;
use crate::machine::Machine;

const FIRST_LOOK: u64 = 1 << 12;
const LONGEST_PAUSE: u64 = 1 << 22;
/// A look lasts this fraction of the pause before it, so looking costs little.
const PAUSE_PER_STEP: u64 = 64;
const LONGEST_LOOK: u64 = 1 << 13;
/// After so many pauses, some 30 million instructions, only one in `SELDOM` ends in a look.
const EAGER_PAUSES: u64 = 12;
const SELDOM: u64 = 4;
/// A register's usual value may be a slow timer's, so a poll of one gets this many instructions.
const POLLING_PATIENCE: u64 = 1 << 24;

struct Look {
    pc: Address,
    registers: Registers<u32, bool>,
    last_seen: u64,
    last_digest: Option<u64>,
}

pub struct Stall {
    pause: u64,
    /// How many have ended.
    pauses: u64,
    /// The instruction count at which the pause, or the look, ends.
    until: u64,
    look: Option<Box<Look>>,
    /// Since when every look has found a poll of registers that do not change.
    polling_since: Option<u64>,
}

impl Stall {
    #[inline]
    pub fn new(machine: &Machine) -> Self {
        let until = machine.instructions() + FIRST_LOOK;
        Self { pause: FIRST_LOOK, pauses: 0, until, look: None, polling_since: None }
    }

    /// How many instructions may run before [`Stall::is_endless`] is asked again.
    #[inline]
    pub fn slice(&self, machine: &Machine) -> u64 {
        if self.look.is_some() {
            1
        } else {
            self.until.saturating_sub(machine.instructions()).max(1)
        }
    }

    /// Whether a pause has just ended.
    pub fn is_due(&self, machine: &Machine) -> bool {
        self.look.is_none() && machine.instructions() >= self.until
    }

    #[inline]
    pub fn is_endless(&mut self, machine: &Machine, books: &mut Books) -> bool {
        let now = machine.instructions();
        let Some(look) = &mut self.look else {
            if now >= self.until {
                self.pauses += 1;
                let is_eager = self.pauses <= EAGER_PAUSES || self.polling_since.is_some();
                if !is_eager && !self.pauses.is_multiple_of(SELDOM) {
                    self.until = now + self.pause;
                    return false;
                }
                let (pc, registers) = (machine.pc(), machine.registers().clone());
                self.look =
                    Some(Box::new(Look { pc, registers, last_seen: now, last_digest: None }));
                self.until = now + (self.pause / PAUSE_PER_STEP).min(LONGEST_LOOK);
                (books.digest, books.ports.moved_on, books.ports.was_usual) =
                    (Some(0), false, false);
            }
            return false;
        };
        if now > look.last_seen && machine.pc() == look.pc && *machine.registers() == look.registers
        {
            let digest = books.digest.replace(0);
            look.last_seen = now;
            if std::mem::replace(&mut look.last_digest, digest) == digest && !books.ports.moved_on {
                let since = *self.polling_since.get_or_insert(now);
                self.rest(now, books);
                return !books.ports.was_usual || now - since >= POLLING_PATIENCE;
            }
        }
        if now >= self.until {
            self.polling_since = None;
            self.rest(now, books);
        }
        false
    }

    fn rest(&mut self, now: u64, books: &mut Books) {
        (self.look, books.digest) = (None, None);
        self.pause = (4 * self.pause).min(LONGEST_PAUSE);
        self.until = now + self.pause;
    }
}
