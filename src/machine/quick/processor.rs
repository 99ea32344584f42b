//! A processor that knows nothing but registers and open memory windows, and gives up at anything else.

use super::Link;
use crate::image::Address;
use crate::isa::{Fault, Jump, Processor, Registers, Request, Size, Variable};
use crate::machine::state::State;
use crate::value::{Domain, Words, forward_domain};

/// The instruction needs the full machine.
pub struct GivenUp;

pub struct Quick<'a> {
    pub state: &'a mut State,
    pub link: &'a Link,
}

impl Domain for Quick<'_> {
    type Word = u32;
    type Bit = bool;
    forward_domain!(self => Words);
}

impl Processor for Quick<'_> {
    type Stop = GivenUp;

    #[inline(always)]
    fn registers(&mut self) -> &mut Registers<u32, bool> {
        &mut self.state.core.registers
    }

    #[inline(always)]
    fn decide(&mut self, condition: bool) -> Result<bool, GivenUp> {
        Ok(condition)
    }

    #[inline(always)]
    fn load(&mut self, address: u32, size: Size, _: bool) -> Result<u32, GivenUp> {
        let state = &mut *self.state;
        let loaded = state.memory.quick_load(address, size).filter(|_| !state.is_watched);
        let (value, class) = loaded.ok_or(GivenUp)?;
        state.trail.load(self.link.index.into(), class.at(address));
        Ok(value)
    }

    #[inline(always)]
    fn store(&mut self, address: u32, size: Size, _: bool, value: u32) -> Result<(), GivenUp> {
        if self.state.is_watched {
            return Err(GivenUp);
        }
        let class = self.state.memory.quick_store(address, size, value).ok_or(GivenUp)?;
        self.state.trail.store(self.link.index.into(), class.at(address));
        Ok(())
    }

    #[inline(always)]
    fn jump_to(&mut self, target: Address, _: Jump) {
        self.state.jump_to(self.link.index.into(), target);
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, kind: Jump) {
        self.state.jump(self.link.index.into(), self.link.instruction.address, target, kind);
    }

    #[inline(always)]
    fn skip(&mut self) {
        self.state.trail.skipped(self.link.index.into());
    }

    #[inline(always)]
    fn operands(&mut self, operation: Variable, a: u32, b: u32) -> Result<(), GivenUp> {
        if matches!(operation, Variable::Divide { .. }) && b == 0 {
            return Err(GivenUp);
        }
        self.state.note_operands(self.link.index.into(), operation, a, b);
        Ok(())
    }

    #[inline(always)]
    fn request(&mut self, request: Request) -> Result<(), GivenUp> {
        (request == Request::FloatingPoint && self.state.floats_ready).then_some(()).ok_or(GivenUp)
    }

    #[inline(always)]
    fn fault(&mut self, _: Fault) -> GivenUp {
        GivenUp
    }
}
