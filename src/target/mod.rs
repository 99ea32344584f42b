//! Chip descriptions and SVD files.
//!
//! A [`Target`] is plain data read from YAML: what the rules mean is in `machine::devices`, and what
//! the timing parameters mean is in `timing`.

mod catalogue;
mod clock;
mod cores;
mod equipment;
mod error;
mod file;
mod formula;
mod latency;
mod layers;
mod lookup;
mod memory;
mod memory_keys;
mod peripheral;
mod region;
mod registers;
mod requests;
mod rule;
mod schema;
mod svd;
#[cfg(test)]
pub mod tests;
mod timing;
pub mod xml;
pub mod yaml;

use std::ops::RangeInclusive;

use indexmap::IndexMap;

pub use catalogue::{Listing, begins_like};
#[cfg(test)]
pub use clock::Clock;
pub use clock::ClockTree;
pub use cores::{Core, Engine, FloatUnit};
pub use equipment::{BootRom, Coprocessors, Equipment};
pub use error::TargetError;
pub use formula::{Formula, Interval};
pub use latency::{Access, Latency};
pub use memory::BitBanding;
pub use memory_keys::Remap;
pub use peripheral::{Bits, Field, Peripheral, Register};
pub use region::{Medium, Region, RegionKind};
pub use requests::Request;
pub use rule::{Effect, Rule};
pub use timing::{BadTiming, BusSpec, CacheSpec, Control, Replacement, SerialSpec, TimingSpec};

/// A chip, or a bare core.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub description: String,
    pub core: Core,
    pub fpu: bool,
    /// The floating-point unit, if there is one, does double precision.
    pub double_precision: bool,
    pub equipment: Equipment,
    /// How many of the top bits of an exception priority exist.
    pub priority_bits: u8,
    pub bit_banding: BitBanding,
    /// A bare core has no memory map of its own: [`Target::fit`] makes one around an image.
    pub bare: bool,
    /// In address order, without overlaps. The system space from 0xe0000000 belongs to the core
    /// and is not listed.
    pub regions: Vec<Region>,
    pub remap: Option<Remap>,
    pub peripherals: Vec<Peripheral>,
    /// Interrupt numbers by name. The exception number is 16 more.
    pub interrupts: IndexMap<String, u16>,
    /// Frequencies in hertz, by name. `core` is the one that cycles are counted in.
    pub clocks: IndexMap<String, Formula>,
    /// The frequencies that the data sheet allows some of those clocks.
    pub clock_limits: IndexMap<String, RangeInclusive<u64>>,
    /// The flags that come by themselves.
    pub latencies: Vec<Latency>,
    pub requests: Vec<Request>,
    /// The most of a bus that DMA can take from the core, in percent.
    pub dma_share: Option<u32>,
    /// Whether the user gave the clock `crystal`. A built-in target has only the most usual one.
    pub crystal_is_declared: bool,
    /// Core cycles per count of SysTick when it runs from its reference clock.
    pub systick_divider: u32,
    pub timing: TimingSpec,
}
