//! DWARF debug information, versions 2 to 5.
//!
//! Lines and declarations are each read on first use. A unit that is damaged gives what came before
//! the damage. A linker that discards a function leaves its records at address zero, over the code
//! of chips whose flash starts there. Those records are dropped.

mod arguments;
mod declarations;
mod entries;
mod files;
mod folded;
mod layout;
mod lines;

use std::sync::OnceLock;

use gimli::{Dwarf, DwoId, EndianArcSlice, LittleEndian, Reader as _, Unit};
use rustc_hash::FxHashMap;

use declarations::Declarations;
pub(super) use entries::Anchor;
pub(super) use files::add_names;
use lines::Lines;
pub use lines::SourceLine;

use super::symbols::LONGEST_NAME;

type Reader = EndianArcSlice<LittleEndian>;

#[derive(Default)]
pub(super) struct DebugInfo {
    dwarf: Option<Dwarf<Reader>>,
    /// What each skeleton unit stands for.
    split: FxHashMap<DwoId, Dwarf<Reader>>,
    /// The type units of a package.
    packed_types: Vec<Dwarf<Reader>>,
    lines: OnceLock<Lines>,
    declarations: OnceLock<Declarations>,
}

impl DebugInfo {
    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| self.dwarf.as_ref().map(Lines::read).unwrap_or_default())
    }

    pub(super) fn declarations(&self) -> &Declarations {
        self.declarations.get_or_init(|| Declarations::read(self))
    }
}

/// The units that can be read, always in the same order.
fn units(dwarf: &Dwarf<Reader>) -> impl Iterator<Item = Unit<Reader>> {
    const MOST_UNITS: usize = 1 << 15;
    let headers =
        dwarf.units().map_while(Result::ok).chain(dwarf.type_units().map_while(Result::ok));
    headers.take(MOST_UNITS).filter_map(|header| dwarf.unit(header).ok())
}

/// An address, unless it is one that linkers give to what they discarded.
fn kept_address(address: u64) -> Option<u32> {
    u32::try_from(address).ok().filter(|address| (2..u32::MAX - 1).contains(address))
}

fn text(string: &Reader) -> Option<String> {
    (string.len() <= LONGEST_NAME).then(|| String::from_utf8_lossy(string.bytes()).into_owned())
}

/// The last part of a path from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
