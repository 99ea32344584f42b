//! What the firmware has chosen through registers, as far as time depends on it.

use super::Model;
use crate::image::Address;
use crate::target::{Bits, BusSpec, CacheSpec, Control, SerialSpec};
use crate::value::Range;

/// The Auxiliary Control Register.
pub(super) const ACTLR: u32 = 0xe000_e008;
/// No register of a chip: the machine keeps here what the MPU's regions mean for the caches.
pub const MPU_CACHING: u32 = 0xe003_f100;
/// Its bit for some cached RAM that may be uncached, or written through.
pub const RAM_UNCACHED: u32 = 1;
/// Its bit for some flash that may be uncached.
pub const FLASH_UNCACHED: u32 = 2;

/// Nor is this one. It is one if a Cortex-M7's ACTLR has any of the many bits that slow its issue.
pub const SERIAL_ISSUE: u32 = MPU_CACHING + 4;

/// Wait states, switches and bus dividers, packed. Equal behaviour gives equal settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Settings(pub(super) u64);

/// Something that is on or off, by its bit in [`Settings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Switch {
    LineBuffer = 15,
    DataBuffer,
    Prefetch,
    InstructionCache,
    DataCache,
    NoWriteBuffer,
    NoFolding,
    NoFloatOverlap,
    /// A hit in cached RAM may go to the bus all the same.
    RamUncached,
}

impl Settings {
    /// From this bit up, each bus's divider is a digit: its logarithm, in the base that
    /// `BusSpec::dividers` gives. The last digit is that of the bus matrix.
    const FIRST_DIVIDER: u32 = 24;
    pub(super) const BITS: u32 = Self::FIRST_DIVIDER + 19;

    pub(super) fn read(model: &Model, register: impl Fn(u32) -> u32) -> Self {
        Self::new(model, |control| control.value(&register), &register)
    }

    /// See [`Model::slowest_settings`].
    pub(super) fn slowest(model: &Model, contents: impl Fn(Bits) -> Vec<Range>) -> Self {
        let field =
            |register, low_bit, bits| contents(Bits { address: Address(register), low_bit, bits });
        let largest = |control: &Control| {
            let Control::Field(own) = control else { return control.value(|_| 0) };
            let [low, high] = own.bits.map(u32::from);
            // Past its table a control grows with its content, or stays as it is.
            let telling = field(own.register, low, high - low + 1).into_iter().flat_map(|range| {
                let listed = (0..own.values.len() as u32).filter(move |&it| range.contains(it));
                listed.chain(<[_; 2]>::from(range.unsigned()))
            });
            let is_divider =
                model.spec.flash.serial.as_ref().is_some_and(|it| it.divider == *control);
            let numbers = telling.map(|content| control.value(|_| content << low));
            numbers
                .max_by_key(|&it| if is_divider { SerialSpec::divisor(it) } else { it })
                .unwrap_or(0)
        };
        Self::new(model, largest, |register| {
            let is_never_cached = register == MPU_CACHING
                && !field(register, FLASH_UNCACHED.ilog2(), 1).iter().any(|it| it.contains(0));
            FLASH_UNCACHED * u32::from(is_never_cached)
        })
    }

    /// `register` serves the core's own switches, and `value` those of the target.
    fn new(
        model: &Model,
        value: impl Fn(&Control) -> u32 + Copy,
        register: impl Fn(u32) -> u32,
    ) -> Self {
        let spec = &model.spec;
        let if_used =
            |address| if model.registers.contains(&address) { register(address) } else { 0 };
        let (actlr, caching) = (if_used(ACTLR), if_used(MPU_CACHING));
        let wait_states = match &spec.flash.serial {
            Some(serial) => serial.cycles(value).min((1 << Switch::LineBuffer as u32) - 1),
            None => value(&spec.flash.wait_states),
        };
        // With no wait states to hide, buffers and caches are not followed at all.
        let waits = wait_states > 0 || spec.flash.latency > 0;
        let hides = |control: &Control| waits && value(control) != 0;
        let caches = |cache: &Option<CacheSpec>| {
            caching & FLASH_UNCACHED == 0
                && cache.as_ref().is_some_and(|cache| hides(&cache.enabled))
        };
        let keeps_line = hides(&spec.flash.line_buffer)
            || hides(&spec.flash.prefetch)
            || caches(&spec.flash.instruction_cache);
        let switches = [
            (Switch::LineBuffer, keeps_line),
            (Switch::DataBuffer, hides(&spec.flash.data_buffer)),
            (Switch::Prefetch, hides(&spec.flash.prefetch)),
            (Switch::InstructionCache, caches(&spec.flash.instruction_cache)),
            (Switch::DataCache, caches(&spec.flash.data_cache)),
            (Switch::NoWriteBuffer, actlr & 1 << 1 != 0),
            (
                Switch::NoFolding,
                actlr & model.core.spec().actlr_serialises != 0 || if_used(SERIAL_ISSUE) & 1 != 0,
            ),
            (Switch::NoFloatOverlap, actlr & 1 << 9 != 0),
            (Switch::RamUncached, caching & RAM_UNCACHED != 0),
        ];
        let switches: u32 = switches.map(|(bit, on)| u32::from(on) << bit as u32).iter().sum();
        let digit = |divider: &Option<Control>| divider.as_ref().map_or(1, value).trailing_zeros();
        let dividers = (spec.buses.values().rev()).fold(digit(&spec.bus_ratio), |digits, bus| {
            digits * bus.dividers() + digit(&bus.divider)
        });
        Self(u64::from(wait_states | switches) | u64::from(dividers) << Self::FIRST_DIVIDER)
    }

    /// The flash's wait states. Those of a serial flash are its time for a line.
    pub fn wait_states(self) -> u16 {
        (self.0 & ((1 << Switch::LineBuffer as u32) - 1)) as u16
    }

    pub(super) fn has(self, switch: Switch) -> bool {
        self.0 >> switch as u32 & 1 == 1
    }

    /// Clocks of the bus matrix per clock of the bus at this position.
    pub(super) fn divider(self, buses: &[BusSpec], bus: u8) -> u8 {
        1 << (self.digits_after(&buses[..bus.into()]) % buses[usize::from(bus)].dividers())
    }

    /// The same with no divider on the bus at this position.
    pub(super) fn undivided(self, buses: &[BusSpec], bus: u8) -> Self {
        let place: u32 = buses[..bus.into()].iter().map(BusSpec::dividers).product();
        let digit = self.divider(buses, bus).trailing_zeros();
        Self(self.0 - (u64::from(digit * place) << Self::FIRST_DIVIDER))
    }

    /// Core cycles per clock of the bus matrix.
    pub(super) fn ratio(self, buses: &[BusSpec]) -> u32 {
        1 << self.digits_after(buses)
    }

    fn digits_after(self, buses: &[BusSpec]) -> u32 {
        (self.0 >> Self::FIRST_DIVIDER) as u32
            / buses.iter().map(BusSpec::dividers).product::<u32>()
    }
}
