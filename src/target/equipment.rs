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
    "erasing",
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
    /// A register of the flash's controller, if that is not the one with the wait states.
    pub(super) flash_controller: Option<Address>,
    /// The registers whose writing halts the core until the flash has been erased.
    pub erasing: Range<Address>,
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
            flash_controller: root.get("flash_controller").map(register).transpose()?,
            atomic_aliases: root.get("atomic_aliases").map(extent).transpose()?.unwrap_or_default(),
            erasing: root.get("erasing").map(extent).transpose()?.unwrap_or_default(),
            ..Self::default()
        };
        if let Some(node) = root.get("no_dma") {
            equipment.no_dma = node.choice("a list of names, such as [GPIO, TIM]")?;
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
    /// Whether this word is of the flash's controller, and not the one with the wait states.
    pub fn is_flash_command(&self, word: Address) -> bool {
        self.flash_commands().any(|it| it == word)
    }

    /// All those words.
    pub fn flash_commands(&self) -> impl Iterator<Item = Address> {
        let settings = self.timing.flash.wait_states.register().map(Address);
        let controller = self.equipment.flash_controller.or(settings);
        let controller = controller.and_then(|it| self.peripheral_at(it)).into_iter();
        let words = controller.flat_map(|it| (0..it.size).step_by(4).map(|by| it.base.plus(by)));
        words.filter(move |&word| Some(word) != settings)
    }
}
