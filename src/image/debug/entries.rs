//! The entries of all units as one tree, with only the attributes that matter here.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use gimli::{AttributeValue, DebuggingInformationEntry, DwTag, Operation, UnitRef};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{DebugInfo, Reader, file_name, kept_address, text, units};
use crate::image::Address;
use crate::image::symbols::{LONGEST_NAME, MOST_NAME_BYTES};

/// Entries past this count are left out.
const MOST_ENTRIES: usize = 1 << 20;
const MOST_RANGES: usize = 256;
/// The longest chain of references, or of scopes, that is followed.
pub const LONGEST_CHAIN: usize = 32;

const KEPT_TAGS: [DwTag; 29] = {
    use gimli::constants::*;
    [
        DW_TAG_array_type,
        DW_TAG_atomic_type,
        DW_TAG_base_type,
        DW_TAG_class_type,
        DW_TAG_const_type,
        DW_TAG_enumeration_type,
        DW_TAG_enumerator,
        DW_TAG_formal_parameter,
        DW_TAG_inheritance,
        DW_TAG_inlined_subroutine,
        DW_TAG_member,
        DW_TAG_namespace,
        DW_TAG_pointer_type,
        DW_TAG_ptr_to_member_type,
        DW_TAG_reference_type,
        DW_TAG_restrict_type,
        DW_TAG_rvalue_reference_type,
        DW_TAG_structure_type,
        DW_TAG_subprogram,
        DW_TAG_subrange_type,
        DW_TAG_subroutine_type,
        DW_TAG_typedef,
        DW_TAG_union_type,
        DW_TAG_unspecified_parameters,
        DW_TAG_unspecified_type,
        DW_TAG_variable,
        DW_TAG_variant_part,
        DW_TAG_volatile_type,
        DW_TAG_immutable_type,
    ]
};

/// Stands for a name as the linker knows it. Those of C++ and Rust are too long to keep.
pub fn link_name_key(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

/// How one entry names another. An offset goes with the number of its file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    Info(usize, usize),
    Types(usize, usize),
    Signature(u64),
}

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Fixed(Address),
    /// In the register with this DWARF number.
    Register(u16),
    /// In memory that such a register points to.
    Behind(u16),
}

pub struct Entry {
    pub tag: DwTag,
    pub unit: usize,
    pub parent: Option<u32>,
    pub children: Vec<u32>,
    pub name: Option<Box<str>>,
    /// For a parameter, where it is at its function's first instruction.
    pub location: Option<Location>,
    /// Its code, the part with the entry point first.
    pub code: Vec<Range<u32>>,
    link_name: Option<u64>,
    numbers: SmallVec<[(gimli::DwAt, i64); 2]>,
    type_link: Option<Link>,
    origin_link: Option<Link>,
}

impl Entry {
    /// A constant or flag.
    pub fn number(&self, name: gimli::DwAt) -> Option<i64> {
        self.numbers.iter().find(|number| number.0 == name).map(|number| number.1)
    }

    pub fn unsigned(&self, name: gimli::DwAt) -> Option<u32> {
        self.number(name)?.try_into().ok()
    }

    pub fn has(&self, name: gimli::DwAt) -> bool {
        self.number(name).is_some_and(|value| value != 0)
    }
}

/// How the code finds a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    /// By its own address.
    Own,
    /// Perhaps from the address of another in the unit of this number.
    OfUnit(usize),
}

pub struct Source {
    pub anchor: Anchor,
    pub file: String,
    /// The number of the unit that has its table of lines.
    pub lines: usize,
    pub is_rust: bool,
    /// False for assembly and for `-g1`, which list functions without their parameters.
    pub has_types: bool,
}

#[derive(Default)]
pub struct Entries {
    pub all: Vec<Entry>,
    pub sources: Vec<Source>,
    links: FxHashMap<Link, u32>,
    name_bytes: usize,
    /// The number of the file that is being read.
    file: usize,
}

impl std::ops::Index<u32> for Entries {
    type Output = Entry;
    fn index(&self, index: u32) -> &Entry {
        &self.all[index as usize]
    }
}

impl Entries {
    /// What came before the damage in a unit is kept.
    pub fn read(debug: &DebugInfo) -> Self {
        let mut entries = Self::default();
        let Some(dwarf) = &debug.dwarf else { return entries };
        for (number, unit) in units(dwarf).enumerate() {
            let Some(split) = unit.dwo_id.and_then(|id| debug.split.get(&id)) else {
                let _ = entries.read_unit(unit.unit_ref(dwarf), 0, number);
                continue;
            };
            for mut part in units(split) {
                part.copy_relocated_attributes(&unit);
                let _ = entries.read_unit(part.unit_ref(split), number + 1, number);
            }
        }
        for (types, file) in debug.packed_types.iter().zip((0..usize::MAX).rev()) {
            for unit in units(types) {
                let _ = entries.read_unit(unit.unit_ref(types), file, file);
            }
        }
        entries
    }

    /// An entry, then those that it is an instance or the definition of.
    pub fn origins(&self, index: u32) -> impl Iterator<Item = u32> {
        let origin = |&index: &u32| self.links.get(&self[index].origin_link?).copied();
        std::iter::successors(Some(index), origin).take(LONGEST_CHAIN)
    }

    pub fn name(&self, index: u32) -> Option<&str> {
        self.origins(index).find_map(|index| self[index].name.as_deref())
    }

    /// See [`link_name_key`]. A C function's link name is its name.
    pub fn link_name(&self, index: u32) -> Option<u64> {
        let mangled = self.origins(index).find_map(|index| self[index].link_name);
        mangled.or_else(|| self.name(index).map(link_name_key))
    }

    /// Stands for how an entry's type is written, which is the same in every unit.
    pub fn spelling(&self, index: u32) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        let chain = std::iter::successors(self.type_of(index), |&index| self.type_of(index));
        for part in chain.take(LONGEST_CHAIN) {
            let size = self[part].number(gimli::DW_AT_byte_size);
            (self[part].tag, self.name(part), size).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn type_of(&self, index: u32) -> Option<u32> {
        self.links.get(&self.origins(index).find_map(|index| self[index].type_link)?).copied()
    }

    /// The name with the namespaces, classes and functions around its declaration.
    pub fn qualified_name(&self, index: u32) -> Option<String> {
        let scope = |&index: &u32| self[self.origins(index).last()?].parent;
        let scopes = std::iter::successors(scope(&index), scope).take(LONGEST_CHAIN);
        let mut parts: Vec<_> =
            std::iter::once(self.name(index)?).chain(scopes.filter_map(|s| self.name(s))).collect();
        parts.reverse();
        Some(parts.join("::")).filter(|name| name.len() <= LONGEST_NAME)
    }

    pub fn children(&self, index: u32, tag: DwTag) -> impl Iterator<Item = u32> {
        self[index].children.iter().copied().filter(move |&child| self[child].tag == tag)
    }

    fn read_unit(&mut self, unit: UnitRef<Reader>, file: usize, lines: usize) -> gimli::Result<()> {
        self.file = file;
        let file = file_name(&unit.name.as_ref().and_then(text).unwrap_or_default()).into();
        let mut cursor = unit.entries();
        let root = cursor.next_dfs().ok().flatten();
        let language = root.and_then(|root| root.attr_value(gimli::DW_AT_language));
        let producer = root.and_then(|root| root.attr_value(gimli::DW_AT_producer));
        let producer = producer.and_then(|it| text(&unit.attr_string(it).ok()?));
        let anchor = match producer.is_some_and(|it| has_no_anchors(&it)) {
            true => Anchor::Own,
            false => Anchor::OfUnit(self.sources.len()),
        };
        let is_rust = language == Some(AttributeValue::Language(gimli::DW_LANG_Rust));
        self.sources.push(Source { anchor, file, lines, is_rust, has_types: false });
        let mut scopes: Vec<(isize, u32)> = Vec::new();
        while let Some(found) = cursor.next_dfs()? {
            if self.all.len() >= MOST_ENTRIES || self.name_bytes >= MOST_NAME_BYTES {
                break;
            }
            scopes.truncate(scopes.partition_point(|scope| scope.0 < found.depth()));
            if KEPT_TAGS.contains(&found.tag()) {
                let index = self.add(unit, found, scopes.last().map(|scope| scope.1));
                scopes.push((found.depth(), index));
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        unit: UnitRef<Reader>,
        found: &DebuggingInformationEntry<Reader>,
        parent: Option<u32>,
    ) -> u32 {
        let index = self.all.len() as u32;
        let mut entry = Entry {
            tag: found.tag(),
            unit: self.sources.len() - 1,
            parent,
            children: Vec::new(),
            name: None,
            location: None,
            code: Vec::new(),
            link_name: None,
            numbers: SmallVec::new(),
            type_link: None,
            origin_link: None,
        };
        let function_start = parent.and_then(|parent| Some(self[parent].code.first()?.start));
        for attribute in found.attrs() {
            match attribute.name() {
                gimli::DW_AT_name => {
                    entry.name = unit
                        .attr_string(attribute.value())
                        .ok()
                        .and_then(|name| Some(text(&name)?.into()));
                }
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    let name = unit.attr_string(attribute.value()).ok();
                    entry.link_name = name.and_then(|name| Some(link_name_key(&text(&name)?)));
                }
                gimli::DW_AT_type => entry.type_link = link(self.file, unit, attribute.value()),
                gimli::DW_AT_abstract_origin
                | gimli::DW_AT_specification
                | gimli::DW_AT_signature => {
                    entry.origin_link = link(self.file, unit, attribute.value());
                }
                gimli::DW_AT_location => {
                    let at = function_start.filter(|_| entry.tag == gimli::DW_TAG_formal_parameter);
                    entry.location = location(unit, attribute.value(), at);
                }
                gimli::DW_AT_low_pc | gimli::DW_AT_ranges => entry.code = code_ranges(unit, found),
                gimli::DW_AT_decl_file
                | gimli::DW_AT_decl_line
                | gimli::DW_AT_decl_column
                | gimli::DW_AT_high_pc => {}
                name => entry
                    .numbers
                    .extend(constant(unit, attribute.raw_value()).map(|value| (name, value))),
            }
        }
        self.name_bytes += entry.name.as_deref().map_or(0, str::len) + 8 * entry.code.len();
        self.sources[entry.unit].has_types |=
            matches!(entry.tag, gimli::DW_TAG_base_type | gimli::DW_TAG_formal_parameter);
        self.links.extend(
            link(self.file, unit, AttributeValue::UnitRef(found.offset()))
                .map(|link| (link, index)),
        );
        if let gimli::UnitType::Type { type_signature, type_offset } = unit.header.type_()
            && type_offset == found.offset()
        {
            self.links.insert(Link::Signature(type_signature.0), index);
        }
        if let Some(parent) = parent {
            self.all[parent as usize].children.push(index);
        }
        self.all.push(entry);
        index
    }
}

/// Whether GCC has recorded flags under which no two variables share a section anchor.
fn has_no_anchors(producer: &str) -> bool {
    let flags = || producer.split(' ');
    let level = flags().rfind(|flag| flag.starts_with("-O"));
    producer.starts_with("GNU")
        && flags().any(|flag| flag == "-mthumb")
        && (level.is_none_or(|it| it == "-O0") || flags().any(|flag| flag == "-fdata-sections"))
}

fn link(file: usize, unit: UnitRef<Reader>, value: AttributeValue<Reader>) -> Option<Link> {
    match value {
        AttributeValue::UnitRef(offset) => {
            let offset = unit.header.offset().0.checked_add(offset.0)?;
            Some(if unit.header.section() == gimli::SectionId::DebugInfo {
                Link::Info(file, offset)
            } else {
                Link::Types(file, offset)
            })
        }
        AttributeValue::DebugInfoRef(offset) => Some(Link::Info(file, offset.0)),
        AttributeValue::DebugTypesRef(signature) => Some(Link::Signature(signature.0)),
        _ => None,
    }
}

fn constant(unit: UnitRef<Reader>, value: AttributeValue<Reader>) -> Option<i64> {
    match value {
        AttributeValue::Flag(flag) => Some(flag.into()),
        AttributeValue::Sdata(number) => Some(number),
        // DWARF 2 gives a member's offset as an expression.
        AttributeValue::Block(_) | AttributeValue::Exprloc(_) => {
            match value.exprloc_value()?.operations(unit.encoding()).next() {
                Ok(Some(Operation::PlusConstant { value })) => Some(value as i64),
                _ => None,
            }
        }
        _ => value.udata_value().map(|number| number as i64),
    }
}

fn code_ranges(
    unit: UnitRef<Reader>,
    found: &DebuggingInformationEntry<Reader>,
) -> Vec<Range<u32>> {
    let ranges =
        unit.die_ranges(found).into_iter().flatten().map_while(Result::ok).take(MOST_RANGES);
    ranges
        .filter_map(|range| Some(kept_address(range.begin)? & !1..kept_address(range.end)? & !1))
        .collect()
}

/// A simple location. Of a list of them, the one that holds at the address `at`.
fn location(
    unit: UnitRef<Reader>,
    value: AttributeValue<Reader>,
    at: Option<u32>,
) -> Option<Location> {
    let expression = value.exprloc_value().or_else(|| {
        let at = u64::from(at?);
        let mut list = unit.attr_locations(value).ok()??;
        let mut entries = std::iter::from_fn(|| list.next().ok()?).take(MOST_RANGES);
        entries.find(|entry| entry.range.begin == at).map(|entry| entry.data)
    })?;
    let mut operations = expression.operations(unit.encoding());
    let base = match (operations.next().ok()??, operations.clone().next().ok()?) {
        (Operation::Register { register }, _) => return Some(Location::Register(register.0)),
        (Operation::RegisterOffset { register, .. }, None) => {
            return Some(Location::Behind(register.0));
        }
        (Operation::Address { address }, _) => address,
        (Operation::AddressIndex { index }, _) => unit.address(index).ok()?,
        _ => return None,
    };
    // Clang merges globals, and gives each an offset into the whole.
    let offset = match (operations.next().ok()?, operations.next().ok()?) {
        (None, _) => 0,
        (Some(Operation::PlusConstant { value }), None) => value as u32,
        _ => return None,
    };
    Some(Location::Fixed(Address(kept_address(base)?).plus(offset)))
}
