//! The `timing:` key of a target file: the parameters of the general mechanisms in `timing`.
//!
//! Everything has a default, and the defaults describe a bare core whose memory never waits.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU8;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de};

use super::{Medium, Region};

/// How long things take on a chip.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TimingSpec {
    /// How far these figures were checked.
    pub validation: Validation,
    /// What was checked and what is assumed, in a sentence.
    pub note: String,
    /// Cortex-M0 and M0+: the chip has the small multiplier, which takes 32 cycles.
    pub slow_multiplier: bool,
    /// Cortex-M3: the core is older than r2p0. It has no ACTLR, so its write buffer is always on.
    pub early_revision: bool,
    /// Cortex-M3 and M4: a fetch that waits for the bus cannot be withdrawn (AHB_CONST_CTRL).
    pub constant_fetch: bool,
    /// Core cycles per clock of the bus matrix, a power of two. It multiplies every wait of the
    /// flash and of the `buses`.
    pub bus_ratio: Option<Control>,
    /// The interface in front of every region of kind `flash`.
    pub flash: FlashSpec,
    /// Address ranges with a cost of their own, by name. Anything else answers at once.
    pub buses: BTreeMap<String, BusSpec>,
}

/// How far a target's timing was checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Validation {
    /// Compared with counts recorded on the chip.
    Silicon,
    /// Taken from the manuals.
    Manual,
    /// Partly assumed.
    #[default]
    Assumed,
}

impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Silicon => "validated against silicon",
            Self::Manual => "from the manual",
            Self::Assumed => "partly assumed",
        })
    }
}

/// A number that is fixed, or that the firmware sets. For a switch, zero is off.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Control {
    Fixed(u32),
    Field(ControlField),
}

/// Not derived, since an untagged enum would refuse quoted numbers and lose a mistake's place.
impl<'de> Deserialize<'de> for Control {
    fn deserialize<D: de::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(ControlVisitor)
    }
}

struct ControlVisitor;

impl<'de> de::Visitor<'de> for ControlVisitor {
    type Value = Control;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or `register` and `bits` with optional `values`")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Control, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Control, E> {
        let number = super::yaml::parse_integer(text).and_then(|number| number.try_into().ok());
        number.map(Control::Fixed).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<Control, A::Error> {
        ControlField::deserialize(de::value::MapAccessDeserializer::new(keys)).map(Control::Field)
    }
}

impl Default for Control {
    fn default() -> Self {
        Self::Fixed(0)
    }
}

/// Some bits of a register.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ControlField {
    /// The register's address.
    pub register: u32,
    /// The lowest and the highest bit.
    pub bits: [u8; 2],
    /// What each content of the bits stands for, if not for itself. The last entry repeats.
    #[serde(default)]
    pub values: Vec<u32>,
}

/// A flash interface: an array that reads one line at a time, and what hides its wait states.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FlashSpec {
    /// How many bytes one read of the array gives.
    pub line_bytes: u32,
    /// The cycles that a read of the array adds.
    pub wait_states: Control,
    /// How many reads of the array a line takes, where the array is narrower.
    pub reads_per_line: u8,
    /// The cycles that the way to the array adds to a line, whatever the wait states.
    pub latency: u8,
    /// A flash on a serial bus. Its time for a line stands in for `wait_states`.
    pub serial: Option<SerialSpec>,
    /// Whether the line last fetched from is kept. A prefetcher or a cache that is on keeps it too.
    pub line_buffer: Control,
    /// Whether the line last loaded from is kept.
    pub data_buffer: Control,
    /// Whether those two are one buffer, so that a load displaces the code in it.
    pub one_buffer: bool,
    /// Cortex-M3 and M4: fetches and loads reach the interface over a bus each, and compete only
    /// for the array.
    pub two_buses: bool,
    /// Whether the lines after the one last fetched from are read while the array is idle.
    pub prefetch: Control,
    /// How many lines ahead the prefetcher reads.
    pub prefetch_lines: u8,
    /// It does not read past the end of an aligned block of so many lines.
    pub prefetch_block: Option<NonZeroU8>,
    /// Whether a read for the core cuts short a prefetch of another line.
    pub prefetch_yields: bool,
    /// The cycles for which the prefetcher rests when the core moves to a line that is ready.
    pub prefetch_delay: u8,
    /// The cycles added to a fetch that has to wait for the prefetcher.
    pub prefetch_penalty: u8,
    pub instruction_cache: Option<CacheSpec>,
    pub data_cache: Option<CacheSpec>,
}

impl Default for FlashSpec {
    fn default() -> Self {
        Self {
            line_bytes: 4,
            reads_per_line: 1,
            latency: 0,
            serial: None,
            wait_states: Control::default(),
            line_buffer: Control::default(),
            data_buffer: Control::default(),
            one_buffer: false,
            two_buses: false,
            prefetch: Control::default(),
            prefetch_lines: 1,
            prefetch_block: None,
            prefetch_yields: false,
            prefetch_delay: 0,
            prefetch_penalty: 0,
            instruction_cache: None,
            data_cache: None,
        }
    }
}

/// How long a serial flash takes over a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SerialSpec {
    /// Core cycles per serial clock. Zero stands for 256.
    pub divider: Control,
    /// The serial clocks of each part of a transfer: command, address, pause and data.
    pub clocks: Vec<Control>,
}

/// A cache of flash lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CacheSpec {
    pub enabled: Control,
    /// How many flash lines it holds.
    pub lines: u32,
    /// How many places a line may take. Any place, if left out.
    #[serde(default)]
    pub ways: Option<u32>,
    /// How many neighbouring flash lines share a place, and are given up together. Each is read
    /// when it is first wanted. `lines` and `ways` then count places.
    #[serde(default = "one")]
    pub sectors: u32,
    #[serde(default)]
    pub replacement: Replacement,
    /// An instruction cache that serves loads as well.
    #[serde(default)]
    pub unified: bool,
    /// An instruction cache that holds only the targets of branches.
    #[serde(default)]
    pub jumps_only: bool,
    /// An instruction cache: it and the data cache hold only what the MPU calls cacheable.
    #[serde(default)]
    pub heeds_mpu: bool,
    /// The cycles that a miss adds to the wait states.
    #[serde(default)]
    pub miss_penalty: u8,
    /// The cycles that a hit waits, unless it is a fetch of the next line.
    #[serde(default)]
    pub hit_penalty: u8,
    /// The tag of the next line is read ahead, so that a fetch of it that misses has no penalty either.
    #[serde(default)]
    pub looks_ahead: bool,
}

const fn one() -> u32 {
    1
}

/// Which line a cache gives up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Replacement {
    /// The least recently used.
    Lru,
    /// Not known: bounds cover every choice, and a replay gives up the least recently used.
    #[default]
    Unknown,
}

/// An address range behind a bridge, or a memory block with a port of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BusSpec {
    pub start: u32,
    pub size: u32,
    /// The clocks of this bus that a read adds.
    #[serde(default)]
    pub read: u8,
    /// The clocks of this bus that a write adds.
    #[serde(default)]
    pub write: u8,
    /// Core cycles per clock of this bus, a power of two. An access waits for the clock's edge.
    #[serde(default)]
    pub divider: Option<Control>,
    /// The Cortex-M0+ I/O port, where an access takes one cycle in all.
    #[serde(default)]
    pub single_cycle: bool,
    /// Cortex-M7: memory that the core's caches hold lines of. A miss costs a read and the cache's
    /// `miss_penalty`.
    #[serde(default)]
    pub cached: bool,
    /// A way to the flash that passes its caches by. A read adds the flash's time for a line.
    #[serde(default)]
    pub uncached_flash: bool,
    /// Registers that maintain the caches: a write empties them, and takes this many cycles more.
    #[serde(default)]
    pub empties_caches: Option<u16>,
    /// Cortex-M3 and M4: the bus matrix takes a cycle to connect the core to this memory, at the
    /// start of each run of transfers.
    #[serde(default)]
    pub arbitrated: bool,
}

/// The most wait states that a flash, and the most clocks that a bus, can add.
pub const MOST_WAIT_STATES: u32 = 31;
/// The most cycles that a serial flash can take over a line.
pub const LONGEST_SERIAL_READ: u32 = (1 << 15) - 1;
/// The slowest clock that the bus matrix can have, in core cycles.
const LARGEST_RATIO: u32 = 512;
const MOST_READS_PER_LINE: u8 = 2;
/// The slowest clock that a bus can have, in core cycles.
pub const LARGEST_DIVIDER: u32 = 128;
/// How many ways the dividers of all buses together can be set.
pub const MOST_DIVIDER_SETTINGS: u64 = 1 << 19;
/// With the most clocks, this outlasts the slowest asynchronous transfer of an STM32's FSMC.
const EXTERNAL_DIVIDER: u32 = 16;
/// How many entries `buses` can have.
pub const MOST_BUSES: usize = 14;
const MOST_CACHE_LINES: u32 = 1 << 16;
const MOST_WAYS: u32 = 128;
const MOST_PREFETCH_LINES: u8 = 4;

/// A timing parameter that no chip could have, or that is past our limits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`timing.{key}` must be {wanted}")]
pub struct BadTiming {
    pub key: String,
    pub wanted: String,
}

fn require(holds: bool, key: &str, wanted: impl fmt::Display) -> Result<(), BadTiming> {
    if holds { Ok(()) } else { Err(BadTiming { key: key.to_owned(), wanted: wanted.to_string() }) }
}

impl TimingSpec {
    /// Gives the flash `count` wait states, whatever the firmware asks for.
    pub fn fix_wait_states(&mut self, count: u32) -> Result<(), BadTiming> {
        (self.flash.wait_states, self.flash.serial) = (Control::Fixed(count), None);
        self.check()
    }

    /// Gives each external window that no bus covers a very slow bus, since only the
    /// board decides how long it takes.
    pub(super) fn cover_external(&mut self, regions: &[Region], cached: bool) {
        for &Region { start, size, .. } in regions.iter().filter(|it| it.medium == Medium::External)
        {
            let covers = |bus: &BusSpec| {
                bus.start <= start.0 && bus.start + (bus.size - 1) >= start.0 + (size - 1)
            };
            if self.buses.len() < MOST_BUSES && !self.buses.values().any(covers) {
                let (read, write) = (MOST_WAIT_STATES as u8, MOST_WAIT_STATES as u8);
                // A cache reads a whole line of eight words.
                let divider = Some(Control::Fixed(EXTERNAL_DIVIDER * if cached { 8 } else { 1 }));
                let bus = BusSpec {
                    start: start.0,
                    size,
                    read,
                    write,
                    divider,
                    cached,
                    ..BusSpec::default()
                };
                self.buses.insert(format!("external_{start}"), bus);
            }
        }
    }

    /// Refuses what the types alone let through.
    pub fn check(&self) -> Result<(), BadTiming> {
        self.flash.check()?;
        require(self.buses.len() <= MOST_BUSES, "buses", format!("at most {MOST_BUSES} ranges"))?;
        self.buses.iter().try_for_each(|(name, bus)| bus.check(&format!("buses.{name}")))?;
        let is_ratio = |n: u32| n.is_power_of_two() && n <= LARGEST_RATIO;
        let wanted = format!("a power of two up to {LARGEST_RATIO}");
        self.bus_ratio.iter().try_for_each(|it| it.check("bus_ratio", is_ratio, &wanted))?;
        let dividers = self.buses.values().map(BusSpec::dividers).chain([powers(&self.bus_ratio)]);
        let settings: u64 = dividers.map(u64::from).product();
        require(settings <= MOST_DIVIDER_SETTINGS, "buses", "fewer, or have smaller dividers")
    }
}

impl FlashSpec {
    /// Whether a read can take any time.
    pub fn can_wait(&self) -> bool {
        self.wait_states.can_be_set() || self.latency > 0 || self.serial.is_some()
    }

    fn check(&self) -> Result<(), BadTiming> {
        let width = self.line_bytes;
        let is_width = width.is_power_of_two() && (4..=64).contains(&width);
        require(is_width, "flash.line_bytes", "4, 8, 16, 32 or 64")?;
        let few = format!("from 0 to {MOST_WAIT_STATES}");
        self.wait_states.check("flash.wait_states", |n| n <= MOST_WAIT_STATES, &few)?;
        require(u32::from(self.latency) <= MOST_WAIT_STATES, "flash.latency", &few)?;
        let is_few = (1..=MOST_READS_PER_LINE).contains(&self.reads_per_line);
        require(is_few, "flash.reads_per_line", "1 or 2")?;
        self.serial.iter().try_for_each(SerialSpec::check)?;
        self.line_buffer.check_bits("flash.line_buffer")?;
        self.data_buffer.check_bits("flash.data_buffer")?;
        self.prefetch.check_bits("flash.prefetch")?;
        let is_depth = (1..=MOST_PREFETCH_LINES).contains(&self.prefetch_lines);
        require(is_depth, "flash.prefetch_lines", format!("from 1 to {MOST_PREFETCH_LINES}"))?;
        let is_block = self.prefetch_block.is_none_or(NonZeroU8::is_power_of_two);
        require(is_block, "flash.prefetch_block", "a power of two")?;
        for (key, cycles) in [("delay", self.prefetch_delay), ("penalty", self.prefetch_penalty)] {
            require(u32::from(cycles) <= MOST_WAIT_STATES, &format!("flash.prefetch_{key}"), &few)?;
        }
        let is_plain = !self.two_buses && !self.prefetch.can_be_set();
        require(
            !self.one_buffer || is_plain,
            "flash.one_buffer",
            "false with prefetch or two buses",
        )?;
        self.instruction_cache.iter().try_for_each(|it| it.check("flash.instruction_cache"))?;
        self.data_cache.iter().try_for_each(|it| it.check("flash.data_cache"))
    }
}

impl SerialSpec {
    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        self.clocks.iter().chain([&self.divider])
    }

    /// The core cycles of one transfer, given the number that each control has.
    pub fn cycles(&self, value: impl Fn(&Control) -> u32) -> u32 {
        let clocks = self.clocks.iter().map(&value).fold(0, u32::saturating_add);
        clocks.saturating_mul(Self::divisor(value(&self.divider)))
    }

    /// What the number in `divider` divides the clock by.
    pub fn divisor(number: u32) -> u32 {
        if number == 0 { 256 } else { number }
    }

    fn check(&self) -> Result<(), BadTiming> {
        self.controls().try_for_each(|it| it.check_bits("flash.serial"))?;
        let wanted = format!("done with a line in at most {LONGEST_SERIAL_READ} cycles");
        require(self.cycles(Control::largest) <= LONGEST_SERIAL_READ, "flash.serial", wanted)
    }
}

/// How many powers of two there are from one to the largest value of a divider.
fn powers(divider: &Option<Control>) -> u32 {
    divider.as_ref().map_or(1, Control::largest).trailing_zeros() + 1
}

impl CacheSpec {
    fn check(&self, key: &str) -> Result<(), BadTiming> {
        self.enabled.check_bits(&format!("{key}.enabled"))?;
        let is_size = (1..=MOST_CACHE_LINES).contains(&self.lines);
        require(is_size, &format!("{key}.lines"), format!("from 1 to {MOST_CACHE_LINES}"))?;
        let ways = self.ways.unwrap_or(self.lines);
        require(
            (1..=MOST_WAYS).contains(&ways) && self.lines.is_multiple_of(ways),
            &format!("{key}.ways"),
            format!("a divisor of `lines`, at most {MOST_WAYS}"),
        )?;
        require(matches!(self.sectors, 1 | 2 | 4 | 8), &format!("{key}.sectors"), "1, 2, 4 or 8")?;
        let is_penalty = u32::from(self.miss_penalty.max(self.hit_penalty)) <= MOST_WAIT_STATES;
        require(is_penalty, key, format!("given penalties of at most {MOST_WAIT_STATES} cycles"))
    }
}

impl BusSpec {
    /// How many powers of two there are from one to its largest divider.
    pub fn dividers(&self) -> u32 {
        powers(&self.divider)
    }

    fn check(&self, key: &str) -> Result<(), BadTiming> {
        let fits = self.size > 0 && self.start.checked_add(self.size - 1).is_some();
        require(fits, &format!("{key}.size"), "above zero, and end within the address space")?;
        require((self.start | self.size) & 3 == 0, key, "a range of whole, aligned words")?;
        let is_quick = u32::from(self.read.max(self.write)) <= MOST_WAIT_STATES;
        require(is_quick, key, format!("read and written in at most {MOST_WAIT_STATES} clocks"))?;
        let is_divider = |n: u32| n.is_power_of_two() && n <= LARGEST_DIVIDER;
        let wanted = format!("a power of two up to {LARGEST_DIVIDER}");
        let key = format!("{key}.divider");
        self.divider.iter().try_for_each(|it| it.check(&key, is_divider, &wanted))
    }
}

impl Control {
    /// The register that sets this number, if one does.
    pub fn register(&self) -> Option<u32> {
        match self {
            Self::Fixed(_) => None,
            Self::Field(field) => Some(field.register),
        }
    }

    fn largest(&self) -> u32 {
        match self {
            Self::Fixed(value) => *value,
            Self::Field(field) => {
                field.values.iter().copied().max().unwrap_or_else(|| field.largest())
            }
        }
    }

    /// The bits of its register that it is read from.
    pub fn mask(&self) -> u32 {
        match self {
            Self::Fixed(_) => 0,
            Self::Field(field) => field.largest() << field.bits[0],
        }
    }

    /// Whether the number can be other than zero.
    pub fn can_be_set(&self) -> bool {
        *self != Self::Fixed(0)
    }

    /// The number, given the contents of the chip's registers.
    pub fn value(&self, read_register: impl FnOnce(u32) -> u32) -> u32 {
        match self {
            Self::Fixed(value) => *value,
            Self::Field(field) => {
                let content = read_register(field.register) >> field.bits[0] & field.largest();
                let listed = field.values.get(content as usize).or(field.values.last());
                listed.copied().unwrap_or(content)
            }
        }
    }

    fn check_bits(&self, key: &str) -> Result<(), BadTiming> {
        let Self::Field(ControlField { register, bits: [low, high], .. }) = self else {
            return Ok(());
        };
        require(register & 3 == 0, &format!("{key}.register"), "the address of a word")?;
        require(low <= high && *high < 32, &format!("{key}.bits"), "[low, high], from 0 to 31")
    }

    fn check(
        &self,
        key: &str,
        allows: impl Fn(u32) -> bool,
        wanted: &str,
    ) -> Result<(), BadTiming> {
        self.check_bits(key)?;
        let holds = match self {
            Self::Fixed(value) => allows(*value),
            Self::Field(field) if field.values.is_empty() => (0..=field.largest()).all(allows),
            Self::Field(field) => field.values.iter().copied().all(allows),
        };
        require(holds, key, wanted)
    }
}

impl ControlField {
    fn largest(&self) -> u32 {
        u32::MAX >> (31 - (self.bits[1] - self.bits[0]))
    }
}
