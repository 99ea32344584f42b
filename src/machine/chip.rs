//! What never changes during a run, shared by every machine and snapshot of one firmware.

use std::sync::Arc;

use super::devices::Devices;
use super::memory::{PAGE, Page, Pages};
use super::{MemoryMap, Peripherals, System};
use crate::image::{Address, Image};
use crate::target::Target;
use crate::timing::Model;

/// A chip with firmware programmed into it.
pub struct Chip {
    pub image: Arc<Image>,
    pub target: Arc<Target>,
    pub map: MemoryMap,
    pub peripherals: Peripherals,
    pub model: Arc<Model>,
    programmed: Pages,
}

impl Chip {
    /// Whether this is a register of the flash's controller, and none that the timing depends on.
    pub fn is_flash_command(&self, word: Address) -> bool {
        self.target.flash_controller().is_some_and(|it| it.contains(word))
            && !self.model.controls(word)
    }

    pub(super) fn new(image: Arc<Image>, target: Arc<Target>) -> Self {
        let map = MemoryMap::new(&target);
        // Where address 0 does not show the image's table, a boot loader would have pointed VTOR there.
        let table = image.vector_table().map(|table| table.address);
        let table = table.filter(|&table| map.canonical(table) != map.canonical(Address(0)));
        let peripherals = Peripherals {
            devices: Devices::new(&target),
            system: System::new(&target, table.unwrap_or_default()),
        };
        let mut programmed = Pages::default();
        for segment in image.segments() {
            for (offset, &byte) in (0..).zip(segment.bytes.iter()) {
                let address = map.canonical(segment.load.plus(offset));
                let number = address.0 / PAGE;
                let page =
                    programmed.entry(number).or_insert_with(|| Arc::new(*blank(&target, number)));
                Arc::make_mut(page)[(address.0 % PAGE) as usize] = byte;
            }
        }
        let model = Arc::new(Model::new(&target));
        Self { image, target, map, peripherals, model, programmed }
    }

    /// The same chip with its memory mapped as `stored` says, if that is not how it is mapped now.
    pub(super) fn remapped(&self, stored: impl FnOnce(Address) -> u32) -> Option<Arc<Self>> {
        let register = self.target.remap.as_ref()?.field.address;
        let word = stored(register);
        let target = Arc::new(self.target.remapped(word)?);
        let image = Arc::clone(&self.image);
        if target.remapped(self.peripherals.reset_value(register)).is_none() {
            return Some(Arc::new(Self::new(image, target)));
        }
        // Firmware remaps so that its vectors are found at address 0, whatever loader came before.
        let peripherals = Peripherals {
            devices: Devices::new(&target),
            system: System::new(&target, Address(0)),
        };
        let (map, model) = (MemoryMap::new(&target), Arc::new(Model::new(&target)));
        let programmed = self.programmed.clone();
        Some(Arc::new(Self { image, target, map, peripherals, model, programmed }))
    }

    pub(super) fn with_devices(&self, devices: Devices) -> Self {
        Self {
            image: Arc::clone(&self.image),
            target: Arc::clone(&self.target),
            map: MemoryMap::new(&self.target),
            peripherals: Peripherals { devices, system: self.peripherals.system },
            model: Arc::clone(&self.model),
            programmed: self.programmed.clone(),
        }
    }

    /// A page as `written` has it, or else as it was at power-on.
    pub(super) fn page<'a>(&'a self, written: &'a Pages, number: u32) -> &'a Page {
        match written.get(&number).or_else(|| self.programmed.get(&number)) {
            Some(page) => page,
            None => blank(&self.target, number),
        }
    }

    /// Whether the image gives any of the page at this canonical address.
    pub(super) fn is_programmed(&self, address: Address) -> bool {
        self.programmed.contains_key(&(address.0 / PAGE))
    }
}

/// Flash starts erased. RAM starts as zeros here, though on a chip it starts as anything.
fn blank(target: &Target, number: u32) -> &'static Page {
    match target.region_at(Address(number * PAGE)).map(|region| region.blank) {
        Some(0xff) => &[0xff; PAGE as usize],
        _ => &[0; PAGE as usize],
    }
}
