//! What never changes during a run, shared by every machine and snapshot of one firmware.

use std::sync::Arc;

use super::devices::Devices;
use super::memory::{PAGE, Page, Pages};
use super::{Kind, MemoryMap, Peripherals, System};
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
                    programmed.entry(number).or_insert_with(|| Arc::new(*blank(&map, number)));
                Arc::make_mut(page)[(address.0 % PAGE) as usize] = byte;
            }
        }
        let model = Arc::new(Model::new(&target));
        Self { image, target, map, peripherals, model, programmed }
    }

    /// A page as `written` has it, or else as it was at power-on.
    pub(super) fn page<'a>(&'a self, written: &'a Pages, number: u32) -> &'a Page {
        match written.get(&number).or_else(|| self.programmed.get(&number)) {
            Some(page) => page,
            None => blank(&self.map, number),
        }
    }

    /// Whether the image gives any of the page at this canonical address.
    pub(super) fn is_programmed(&self, address: Address) -> bool {
        self.programmed.contains_key(&(address.0 / PAGE))
    }
}

/// Flash is erased to ones. RAM starts as zeros here, though on a chip it starts as anything.
fn blank(map: &MemoryMap, number: u32) -> &'static Page {
    match map.kind_at(Address(number * PAGE)) {
        Kind::Flash => &[0xff; PAGE as usize],
        _ => &[0; PAGE as usize],
    }
}
