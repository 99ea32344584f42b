//! What a chip has beside its core, its memories and its registers, and the keys that say so.

use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;

use super::error::{Located, Mistake};
use super::file::Node;
use super::{Core, Peripheral, Target, lookup};
use crate::image::Address;

pub(super) const KEYS: &[&str] = &[
    "secure",
    "mpu_regions",
    "coprocessors",
    "boot_rom",
    "boot_rom_file",
    "second_core",
    "divider",
    "atomic_aliases",
    "no_dma",
    "dma_from_starts",
    "flash_controller",
    "outlast_reset",
];

/// How far apart a register and its three atomic aliases lie.
const ALIAS_STEP: u32 = 0x1000;

/// A set of coprocessors, by the chip that brought it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coprocessors {
    Rp2350,
}

/// A boot ROM that programs call, by the chip that brought it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BootRom {
    Rp2040,
    Rp2350,
}

/// The registers that concern another core.
#[derive(Clone, Copy, Debug)]
pub struct SecondCore {
    /// The two ends of the mailbox, through which that core is started.
    pub outbox: Address,
    pub inbox: Address,
    /// It reads as one on that core.
    pub id: Address,
    /// While it is zero, each memory serves the cores in turn.
    pub priority: Address,
}

#[derive(Clone, Debug, Default)]
pub struct Equipment {
    /// ARMv8-M: the program runs in the Secure state.
    pub secure: bool,
    /// Zero without an MPU.
    pub mpu_regions: u8,
    pub coprocessors: Option<Coprocessors>,
    pub boot_rom: Option<BootRom>,
    /// A copy of the real one.
    pub boot_rom_file: Option<PathBuf>,
    /// Where a stand-in for the boot ROM's code is, if the image has been given one.
    pub stand_in: Range<Address>,
    pub second_core: Option<SecondCore>,
    /// The first register of a divider like the RP2040's.
    pub divider: Option<Address>,
    /// Where each register has aliases that toggle, set and clear its bits.
    pub atomic_aliases: Range<Address>,
    /// The kinds of peripheral that never access memory, by the stems of their names.
    no_dma: Vec<String>,
    /// No descriptor gives a buffer by its end.
    pub dma_from_starts: bool,
    flash_controller: Option<String>,
    outlast_reset: Vec<Range<Address>>,
}

impl Equipment {
    pub(super) fn read(
        root: &Node,
        core: Core,
        peripherals: &[Peripheral],
    ) -> Result<Self, Located> {
        let register = |node: Node| {
            let name = node.text()?;
            let unknown = || Mistake::undefined("register", &name, lookup::names(peripherals));
            let found = lookup::find(peripherals, &name).ok_or_else(|| node.wrong(unknown()))?;
            Ok(found.address)
        };
        let second_core = |node: Node| {
            node.allow_only(&["outbox", "inbox", "id", "priority"])?;
            let named = |key| register(node.require(key)?);
            Ok(SecondCore {
                outbox: named("outbox")?,
                inbox: named("inbox")?,
                id: named("id")?,
                priority: named("priority")?,
            })
        };
        let extent = |node: Node| {
            node.allow_only(&["start", "size"])?;
            let (start, size) = (node.require("start")?.word()?, node.require("size")?.word()?);
            Ok::<_, Located>(Address(start)..Address(start.saturating_add(size)))
        };
        let mut equipment = Self {
            secure: root.flag("secure")? && core.is_v8(),
            coprocessors: root.get("coprocessors").map(|it| it.choice("rp2350")).transpose()?,
            boot_rom: root.get("boot_rom").map(|it| it.choice("rp2040 or rp2350")).transpose()?,
            boot_rom_file: root
                .get("boot_rom_file")
                .map(|it| it.text().map(PathBuf::from))
                .transpose()?,
            second_core: root.get("second_core").map(second_core).transpose()?,
            dma_from_starts: root.flag("dma_from_starts")?,
            divider: root.get("divider").map(register).transpose()?,
            flash_controller: root.get("flash_controller").map(|it| it.text()).transpose()?,
            atomic_aliases: root.get("atomic_aliases").map(extent).transpose()?.unwrap_or_default(),
            ..Self::default()
        };
        if let Some(node) = root.get("no_dma") {
            equipment.no_dma = node.choice("a list of names, such as [GPIO, TIM]")?;
        }
        if let Some(node) = root.get("outlast_reset") {
            // A family's list names some that not all of its chips have.
            for name in node.choice::<Vec<String>>("a list of names, such as [RTC, RCC.BDCR]")? {
                let whole = peripherals.iter().find(|it| it.name.eq_ignore_ascii_case(&name));
                let one = || lookup::find(peripherals, &name).map(|it| (it.address, 4));
                let found = whole.map(|it| (it.base, it.size)).or_else(one);
                equipment.outlast_reset.extend(found.map(|(start, size)| start..start.plus(size)));
            }
        }
        if let Some(node) = root.get("mpu_regions") {
            equipment.mpu_regions = match node.word()? {
                count @ 0..=16 => count as u8,
                count => return Err(node.wrong(Mistake::expected("0 to 16", count.to_string()))),
            };
        }
        Ok(equipment)
    }

    /// Whether a peripheral may access memory at an address that is written to it.
    pub fn may_do_dma(&self, peripheral: &Peripheral) -> bool {
        let is_instance =
            |suffix: &str| suffix.len() == 1 || suffix.bytes().all(|it| it.is_ascii_digit());
        !self.no_dma.iter().any(|stem| peripheral.name.strip_prefix(stem).is_some_and(is_instance))
    }

    /// The addresses that toggle, set and clear the bits of a register, if it has them.
    pub fn aliases_of(&self, register: Address) -> Option<[Address; 3]> {
        let has_them =
            self.atomic_aliases.contains(&register) && register.0 & (3 * ALIAS_STEP) == 0;
        has_them.then(|| [1, 2, 3].map(|index| register.plus(index * ALIAS_STEP)))
    }
}

impl Target {
    /// The peripheral that programs the flash.
    pub fn flash_controller(&self) -> Option<&Peripheral> {
        self.peripheral(self.equipment.flash_controller.as_deref().unwrap_or("FLASH"))
    }

    /// Whether this register may hold at reset what an earlier run has left there.
    pub fn outlasts_reset(&self, word: Address) -> bool {
        self.equipment.outlast_reset.iter().any(|it| it.contains(&word))
    }
}
