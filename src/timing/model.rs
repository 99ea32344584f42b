//! One chip's timing parameters, in the form that execution asks for them.

use super::access::{AccessClass, AddressMap, ClassedRange, Stretch};
use super::caches::{Price, Store};
use super::contention::Traffic;
use super::pipeline::FLOAT_FRAME;
use super::settings::{ACTLR, MPU_CACHING, SERIAL_ISSUE, Settings, Switch};
use super::{Caches, Cycles, operands};
use crate::image::Address;
use crate::isa::{Size, Variable};
use crate::target::{Bits, BusSpec, CacheSpec, Control, Core, Engine, Target, TimingSpec};
use crate::value::{Domain, Range};

/// What is fixed about a chip's timing. Threads share it.
#[derive(Debug)]
pub struct Model {
    pub(super) core: Core,
    pub(super) spec: TimingSpec,
    pub(super) buses: Vec<BusSpec>,
    pub(super) map: AddressMap,
    /// Whether the phase of a bus clock can matter.
    pub(super) has_dividers: bool,
    pub(super) registers: Vec<u32>,
    /// Other addresses through which a store changes one of those.
    triggers: Vec<Address>,
}

/// The MPU's registers, from its control register to its last attributes.
const MPU: std::ops::Range<u32> = 0xe000_ed94..0xe000_edc8;

impl Model {
    pub fn new(target: &Target) -> Self {
        let spec = target.timing.clone();
        let (core, equipment) = (target.core.spec(), &target.equipment);
        let is_dual = core.engine == Engine::DualIssue;
        let flash = &spec.flash;
        let heeds_mpu = equipment.mpu_regions > 0
            && flash.can_wait()
            && flash.instruction_cache.as_ref().is_some_and(|it| it.heeds_mpu);
        let caches = flash.instruction_cache.iter().chain(&flash.data_cache);
        let dividers = || spec.buses.values().filter_map(|bus| bus.divider.as_ref());
        let mut registers: Vec<u32> =
            [&flash.wait_states, &flash.line_buffer, &flash.data_buffer, &flash.prefetch]
                .into_iter()
                .chain(caches.map(|cache| &cache.enabled))
                .chain(dividers())
                .chain(&spec.bus_ratio)
                .chain(flash.serial.iter().flat_map(|it| it.controls()))
                .filter_map(Control::register)
                .chain((core.actlr != 0 && !spec.early_revision).then_some(if is_dual {
                    SERIAL_ISSUE
                } else {
                    ACTLR
                }))
                .chain(heeds_mpu.then_some(MPU_CACHING))
                .collect();
        registers.sort_unstable();
        registers.dedup();
        let aliases =
            registers.iter().filter_map(|&it| equipment.aliases_of(Address(it))).flatten();
        let triggers = aliases
            .chain(
                MPU.step_by(4).filter(|_| heeds_mpu).chain(is_dual.then_some(ACTLR)).map(Address),
            )
            .collect();
        // The later cores take every bus clock to be at its worst phase.
        let follows_phase = matches!(core.engine, Engine::Serial { .. } | Engine::Pipeline { .. })
            && spec.bus_ratio.is_none();
        Self {
            core: target.core,
            buses: spec.buses.values().cloned().collect(),
            map: AddressMap::new(target),
            has_dividers: follows_phase && dividers().next().is_some(),
            triggers,
            registers,
            spec,
        }
    }

    #[inline(always)]
    pub fn access_class(&self, address: Address, size: Size) -> AccessClass {
        self.map.class(address, size)
    }

    /// A quicker `access_class` for aligned accesses from `low` to `high`, if they are all alike.
    pub fn stretch(&self, low: Address, high: Address) -> Option<Stretch> {
        self.map.stretch_over(low, high)
    }

    /// Divides the addresses from `low` to `high`, inclusive, by class. Where a part reaches over
    /// several flash lines its class stands for any line, which only `outcomes` can time.
    pub fn access_classes(&self, low: Address, high: Address, size: Size) -> Vec<ClassedRange> {
        self.map.classes(low, high, size)
    }

    /// The operation's own time in cycles, or `None` if that is fixed on this core.
    #[inline(always)]
    pub fn operand_class<D: Domain>(
        &self,
        d: &mut D,
        operation: Variable,
        a: D::Word,
        b: D::Word,
    ) -> Option<D::Word> {
        let engine = self.core.spec().engine;
        match (operation, engine) {
            (_, Engine::Serial { .. }) => None,
            (Variable::Divide { signed }, Engine::Folding) => {
                Some(operands::plain_divide(d, signed, a, b))
            }
            (Variable::LongMultiply { .. }, _) if !engine.has_iterative_multiplier() => None,
            _ => Some(operands::cycles(d, operation, a, b)),
        }
    }

    pub fn settings(&self, read_register: impl Fn(Address) -> u32) -> Settings {
        Settings::read(self, |register| read_register(Address(register)))
    }

    /// Settings at which `latency`, `refill` and `slowdown` are no less than at any that the fields'
    /// `contents` allow: the most wait states, the largest dividers, and every cache that can be on.
    /// Code itself may run slower at others.
    pub fn slowest_settings(&self, contents: impl Fn(Bits) -> Vec<Range>) -> Settings {
        Settings::slowest(self, contents)
    }

    /// The registers that the settings are read from.
    pub fn setting_registers(&self) -> impl Iterator<Item = Address> {
        self.registers.iter().copied().map(Address)
    }

    /// The bits of a register that the settings depend on.
    pub fn setting_bits(&self, register: Address) -> u32 {
        let with = |others: u32, flipped: u32| {
            // With all its bits set, the MPU's word would hide those that turn the caches on.
            let other = |one: Address| if one.0 == MPU_CACHING { 0 } else { others };
            self.settings(|one| if one == register { others ^ flipped } else { other(one) })
        };
        let matters = |bit: &u32| {
            [0, u32::MAX].into_iter().any(|others| with(others, 0) != with(others, *bit))
        };
        let bits = (0..32).map(|index| 1 << index).filter(|_| self.controls(register));
        // The parts of a product can each hide the others.
        let serial = self.spec.flash.serial.iter().flat_map(|it| it.controls());
        let own = serial.filter(|control| control.register() == Some(register.0));
        own.map(Control::mask).fold(bits.filter(matters).sum(), |all, mask| all | mask)
    }

    /// Whether a store to this address can change the settings.
    pub fn controls(&self, address: Address) -> bool {
        self.registers.contains(&address.word().0) || self.triggers.contains(&address.word())
    }

    pub fn control_registers(&self) -> impl Iterator<Item = Address> {
        self.registers.iter().copied().map(Address)
    }

    /// Cold caches, at clock phase zero.
    pub fn caches(&self) -> Caches {
        let dividers = self.buses.iter().map(BusSpec::dividers).max().unwrap_or(1);
        Caches::with_period(1 << (dividers - 1))
    }

    /// The cache that serves loads from flash, if one is on.
    pub(super) fn load_cache(&self, settings: Settings) -> Option<(Store, &CacheSpec)> {
        let flash = &self.spec.flash;
        let own = flash.data_cache.as_ref().filter(|_| settings.has(Switch::DataCache));
        let shared = (flash.instruction_cache.as_ref())
            .filter(|cache| cache.unified && settings.has(Switch::InstructionCache));
        own.map(|cache| (Store::Data, cache)).or(shared.map(|cache| (Store::Instructions, cache)))
    }

    /// About the most that a miss adds to a hit. No bound depends on this being right.
    pub(super) fn price_of_miss(&self, settings: Settings, store: Store) -> Price {
        let (flash, waits) = (&self.spec.flash, self.line_waits(settings));
        let may_queue = settings.has(Switch::Prefetch) && !flash.prefetch_yields;
        self.longest_miss(settings, store).saturating_add(if may_queue { waits + 1 } else { 0 })
    }

    fn longest_miss(&self, settings: Settings, store: Store) -> u16 {
        let penalty = store.spec(self).map_or(0, |cache| cache.miss_penalty);
        // The time of an external memory is no more than a cover, and its lines have no names.
        let ram = self.buses.iter().filter(|bus| bus.cached && bus.divider.is_none());
        let read = ram
            .map(|bus| self.in_cycles(settings, bus.read.into()))
            .fold(self.line_waits(settings), u16::max);
        read.saturating_add(self.in_cycles(settings, penalty.into()))
    }

    /// The most that it costs to fill the caches and the buffers again, after other code has run.
    pub fn refill(&self, settings: Settings) -> Cycles {
        let buffers = u64::from(self.spec.flash.prefetch_lines) + 2;
        let caches =
            [(Switch::InstructionCache, Store::Instructions), (Switch::DataCache, Store::Data)];
        let misses = caches.into_iter().filter(|it| settings.has(it.0)).filter_map(|(_, store)| {
            let cache = store.spec(self)?;
            Some(
                u64::from(cache.lines * cache.sectors)
                    * u64::from(self.longest_miss(settings, store)),
            )
        });
        Cycles(buffers * u64::from(self.line_waits(settings)) + misses.sum::<u64>())
    }

    /// The most from a request until its entry begins, where nothing masks it: another exception's entry
    /// or return, and then an instruction of this `traffic` that cannot be abandoned.
    pub fn latency(&self, settings: Settings, traffic: &Traffic) -> Cycles {
        /// A divide, or a load of every floating-point register.
        const LONGEST_INSTRUCTION: u64 = 34;
        /// Those of an unaligned word, and the fetches after a branch.
        const TRANSFERS: u64 = 3;
        let on_bus = |(index, bus): (u8, &BusSpec)| {
            let clocks = u32::from(bus.read.max(bus.write)) + 1;
            self.in_cycles(settings, clocks * u32::from(settings.divider(&self.buses, index)))
                .saturating_add(bus.empties_caches.unwrap_or(0))
        };
        let slowest =
            (0..).zip(&self.buses).filter(|it| traffic.uses(it.1)).map(on_bus).max().unwrap_or(0);
        let times = self.core.spec().exceptions;
        let waits = u64::from(slowest) + 2 * u64::from(self.line_waits(settings));
        Cycles(
            u64::from(times.entry.max(times.exit) + FLOAT_FRAME)
                + LONGEST_INSTRUCTION
                + TRANSFERS * waits,
        )
    }

    /// The cycles that it adds to read a line from the flash's array.
    pub(super) fn line_waits(&self, settings: Settings) -> u16 {
        let flash = &self.spec.flash;
        let reads = (u32::from(settings.wait_states()) + 1) * u32::from(flash.reads_per_line);
        self.in_cycles(settings, reads + u32::from(flash.latency)) - 1
    }

    /// Clocks of the bus matrix in cycles of the core.
    pub(super) fn in_cycles(&self, settings: Settings, clocks: u32) -> u16 {
        /// Far more than any chip's access takes, and it leaves room for sums.
        const MOST: u32 = 1 << 15;
        let ratio = if self.spec.bus_ratio.is_some() { settings.ratio(&self.buses) } else { 1 };
        (clocks * ratio).min(MOST) as u16
    }

    /// Whether a transition can depend on [`Caches`], or change them.
    pub fn has_caches(&self) -> bool {
        let flash = &self.spec.flash;
        let keeps_lines = flash.data_buffer.can_be_set()
            || flash.instruction_cache.is_some()
            || flash.data_cache.is_some();
        self.has_dividers
            || keeps_lines && flash.can_wait()
            || self.core.spec().engine == Engine::DualIssue
    }
}
