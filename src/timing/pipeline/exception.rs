//! Exception entry and return on a Cortex-M3 or M4: the manual's latencies, with the vector's read
//! and the first fetches running alongside the stacking.
//!
//! The stack is taken to have no wait states and the vector table to be in flash.

use super::Pipeline;
use super::fetch::Order;
use crate::timing::context::{Context, Stall};
use crate::timing::flash::Flash;
use crate::timing::state::Exception;

const ENTRY: u8 = 12;
/// On silicon this includes the cycle of a `bx`, but not those of a load to PC.
const RETURN: u8 = 10;
const TAIL_CHAIN: u8 = 6;
/// What the floating-point registers add to stacking or unstacking.
pub const FLOAT_FRAME: u8 = 17;
/// The cycles before the first fetch: the new PC has to be read, from a vector or from the stack.
const TO_FIRST_FETCH: u8 = 3;

impl Pipeline {
    pub(in crate::timing) fn take(
        &mut self,
        cx: &mut Context,
        flash: &mut Flash,
        exception: Exception,
    ) -> u32 {
        let is_loaded = self.youngest().is_some_and(|slot| slot.op.accesses_memory());
        let mut elapsed = self.empty_execute(cx, flash);
        // What was charged for a refill has passed, even though the refill is of no use now.
        while elapsed < self.credit.into() {
            self.cycle(cx, flash, None);
            elapsed += 1;
        }
        let vector = cx.settings.wait_states();
        let frame = |floats| if floats { FLOAT_FRAME } else { 0 };
        let (cycles, jump) = match exception {
            Exception::Entry { handler, floats } => {
                (ENTRY + frame(floats), Some((handler, vector)))
            }
            Exception::TailChain { handler } => (TAIL_CHAIN, Some((handler, vector))),
            Exception::Return { to, floats } => {
                (RETURN - u8::from(!is_loaded) + frame(floats), Some((to, 0)))
            }
            Exception::LazyStacking => (FLOAT_FRAME, None),
        };
        cx.blame(Stall::Exception, cycles.into());
        self.hold = cycles;
        let mut spent = 0;
        if let Some((target, waits)) = jump {
            (self.late_jump, self.is_it_folded, self.is_link_fresh) = (None, false, false);
            self.fetcher.cycle(cx, &mut self.buses, Order::Stop);
            spent = TO_FIRST_FETCH + waits;
            (0..spent).for_each(|_| self.cycle(cx, flash, None));
            self.restart(target);
        }
        elapsed += u32::from(spent);
        self.charge(elapsed, cycles.saturating_sub(spent))
    }
}
