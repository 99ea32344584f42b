//! Calls that are not run.

use super::Allowed;
use super::Port;
use crate::image::Address;
use crate::timing::Cycles;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StubSite {
    Function(Address),
    SupervisorCall(u8),
}

/// The caller's `BL` counts, then `cost`, and the caller goes on as after a taken branch.
#[derive(Clone, Debug)]
pub struct Stub {
    pub name: String,
    pub site: StubSite,
    pub cost: Cycles,
    /// What r0 may hold afterwards; by default its least value. With `None` r0 is left alone.
    pub returns: Option<Allowed>,
}

impl Stub {
    /// Supervisor calls take their ports from the top of the address space, where no code is.
    const SUPERVISOR_PORTS: u32 = 0xffff_ff00;

    /// Where its return values come from.
    pub fn port(&self) -> Port {
        Port::Call(match self.site {
            StubSite::Function(address) => address,
            StubSite::SupervisorCall(number) => Address(Self::SUPERVISOR_PORTS + u32::from(number)),
        })
    }
}
