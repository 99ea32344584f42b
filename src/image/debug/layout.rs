//! From the entries that describe types to their layouts.

use std::sync::Arc;

use gimli::constants as dw;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{Entries, LONGEST_CHAIN};
use crate::image::types::{Member, Record, Shape, Type, TypeKey, Types};
use crate::image::{BitField, Enumeration, Scalar, TypeId};

/// Types nested deeper than this are taken to be empty.
const DEEPEST_NESTING: usize = 64;

/// Lays out the types that are asked for, and those that they lead to.
pub struct Layouts<'a> {
    entries: &'a Entries,
    pub types: Types,
    /// A unit may only declare a class that another defines.
    definitions: FxHashMap<String, u32>,
    begun: FxHashSet<u32>,
    pointed_to: Vec<TypeId>,
    depth: usize,
}

impl<'a> Layouts<'a> {
    pub fn new(entries: &'a Entries) -> Self {
        let is_definition = |&index: &u32| {
            let entry = &entries[index];
            matches!(
                entry.tag,
                dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type
            ) && entry.number(dw::DW_AT_byte_size).is_some()
        };
        let records = (0..entries.all.len() as u32).rev().filter(is_definition);
        let definitions =
            records.filter_map(|index| Some((entries.qualified_name(index)?, index))).collect();
        let (types, begun, pointed_to) = Default::default();
        Self { entries, types, definitions, begun, pointed_to, depth: 0 }
    }

    /// The type of a variable, member or parameter, or what a function returns.
    pub fn type_of(&mut self, index: u32) -> TypeId {
        let id = self.bare_type_of(index);
        self.lay_out(id)
    }

    pub fn finish(mut self) -> Types {
        while let Some(id) = self.pointed_to.pop() {
            self.lay_out(id);
        }
        self.types
    }

    /// Looks through typedefs, qualifiers and declarations.
    fn bare_type_of(&self, index: u32) -> TypeId {
        let entries = self.entries;
        let is_alias = |index: u32| {
            matches!(
                entries[index].tag,
                dw::DW_TAG_typedef
                    | dw::DW_TAG_const_type
                    | dw::DW_TAG_volatile_type
                    | dw::DW_TAG_restrict_type
                    | dw::DW_TAG_atomic_type
                    | dw::DW_TAG_immutable_type
            )
        };
        let chain = std::iter::successors(entries.type_of(index), |&index| entries.type_of(index));
        let Some(bare) = chain.take(LONGEST_CHAIN).find(|&index| !is_alias(index)) else {
            return TypeId::VOID;
        };
        let sized = entries
            .origins(bare)
            .find(|&index| entries[index].number(dw::DW_AT_byte_size).is_some());
        let defined = || self.definitions.get(&entries.qualified_name(bare)?).copied();
        TypeId(TypeKey::Described(sized.or_else(defined).unwrap_or(bare)))
    }

    fn lay_out(&mut self, id: TypeId) -> TypeId {
        let TypeKey::Described(index) = id.0 else { return id };
        if self.depth < DEEPEST_NESTING && self.begun.insert(index) {
            self.depth += 1;
            let layout = self.layout(index);
            self.depth -= 1;
            self.types.0.insert(index, layout);
        }
        // A type that is begun and not done would contain itself.
        if self.types.0.contains_key(&index) { id } else { TypeId::VOID }
    }

    fn layout(&mut self, index: u32) -> Type {
        let entry = &self.entries[index];
        let size = entry.unsigned(dw::DW_AT_byte_size).unwrap_or(0);
        match entry.tag {
            dw::DW_TAG_base_type => base_type(entry.unsigned(dw::DW_AT_encoding), size),
            dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type => {
                let target = self.bare_type_of(index);
                self.pointed_to.push(target);
                Type::scalar(Scalar::Pointer(target), 4)
            }
            dw::DW_TAG_ptr_to_member_type => {
                let is_method = self
                    .entries
                    .type_of(index)
                    .is_some_and(|to| self.entries[to].tag == dw::DW_TAG_subroutine_type);
                Type::raw(if is_method { 8 } else { 4 })
            }
            dw::DW_TAG_enumeration_type => self.enumeration(index, size),
            dw::DW_TAG_array_type => {
                let first = self.entries.children(index, dw::DW_TAG_subrange_type).next();
                first.map_or(Type::raw(0), |first| self.dimension(first))
            }
            dw::DW_TAG_subrange_type => self.dimension(index),
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type
                if size != 0 =>
            {
                self.record(index, size)
            }
            _ => Type::raw(size),
        }
    }

    fn enumeration(&mut self, index: u32, size: u32) -> Type {
        let entries = self.entries;
        let value = |child: u32| {
            Some((entries.name(child)?.into(), entries[child].number(dw::DW_AT_const_value)?))
        };
        let values: Vec<(String, i64)> =
            entries.children(index, dw::DW_TAG_enumerator).filter_map(value).collect();
        let underlying = self.type_of(index);
        let underlying = self.types.get(underlying);
        if values.is_empty() || !matches!(size, 1 | 2 | 4 | 8) {
            return if underlying.size == size { underlying } else { Type::raw(size) };
        }
        let signed = matches!(underlying.shape, Shape::Scalar(Scalar::Signed))
            || values.iter().any(|value| value.1 < 0);
        let unused = if signed { 64 - 8 * size } else { 0 };
        let values =
            values.into_iter().map(|(name, value)| (name, value << unused >> unused)).collect();
        Type::scalar(Scalar::Enum(Arc::new(Enumeration { signed, values })), size)
    }

    /// An array, from one of its dimensions inwards.
    fn dimension(&mut self, index: u32) -> Type {
        let entries = self.entries;
        let Some(array) = entries[index].parent else { return Type::raw(0) };
        let element =
            match entries.children(array, dw::DW_TAG_subrange_type).find(|&inner| inner > index) {
                Some(inner) => self.lay_out(TypeId(TypeKey::Described(inner))),
                None => self.type_of(array),
            };
        let from_bound = || entries[index].unsigned(dw::DW_AT_upper_bound)?.checked_add(1);
        let count = entries[index].unsigned(dw::DW_AT_count).or_else(from_bound).unwrap_or(0);
        let Type { size, alignment, .. } = self.types.get(element);
        size.checked_mul(count).map_or(Type::raw(0), |size| Type {
            size,
            alignment,
            shape: Shape::Array { element, count },
        })
    }

    fn record(&mut self, index: u32, size: u32) -> Type {
        let entries = self.entries;
        let entry = &entries[index];
        let mut members: Vec<_> = entry
            .children
            .iter()
            .filter_map(|&child| Some((child, self.member(child, size)?)))
            .collect();
        self.name_hidden_bases(&mut members);
        let mut members: Vec<_> = members.into_iter().map(|(_, member)| member).collect();
        let natural = members.iter().map(|member| self.types.get(member.type_id).alignment).max();
        let is_packed = natural.is_some_and(|natural| !size.is_multiple_of(natural))
            || members.iter().any(|m| {
                m.bit_field.is_none()
                    && !m.offset.is_multiple_of(self.types.get(m.type_id).alignment)
            });
        let alignment = natural
            .filter(|_| !is_packed)
            .or(entry.unsigned(dw::DW_AT_alignment))
            .unwrap_or(1)
            .max(1);
        // A Rust enumeration with fields overlays them as a union does.
        let overlaps = entry.tag == dw::DW_TAG_union_type
            || entries.children(index, dw::DW_TAG_variant_part).next().is_some();
        let stand_in = overlaps.then(|| self.stand_in(&mut members, size));
        let by_reference = self.runs_code_to_copy(index, &members);
        Type {
            size,
            alignment,
            shape: Shape::Record(Arc::new(Record { members, stand_in, by_reference })),
        }
    }

    fn member(&mut self, index: u32, room: u32) -> Option<Member> {
        let entry = &self.entries[index];
        let is_elsewhere = entry.has(dw::DW_AT_declaration) || entry.has(dw::DW_AT_virtuality);
        if !matches!(entry.tag, dw::DW_TAG_member | dw::DW_TAG_inheritance) || is_elsewhere {
            return None;
        }
        let type_id = self.type_of(index);
        let layout = self.types.get(type_id);
        let number =
            |name| entry.number(name).and_then(|value| i32::try_from(value).ok()).map(i64::from);
        let bits =
            entry.unsigned(dw::DW_AT_bit_size).filter(|_| matches!(layout.shape, Shape::Scalar(_)));
        let width = bits.map_or(8 * i64::from(layout.size), i64::from);
        // Before DWARF 4 a bit-field is counted from the top of the word that holds it.
        let from_top =
            |above| 8 * number(dw::DW_AT_byte_size).unwrap_or(layout.size.into()) - above - width;
        let within =
            number(dw::DW_AT_data_bit_offset).or(number(dw::DW_AT_bit_offset).map(from_top));
        let first_bit =
            8 * number(dw::DW_AT_data_member_location).unwrap_or(0) + within.unwrap_or(0);
        if first_bit < 0
            || first_bit + width > 8 * i64::from(room)
            || matches!(bits, Some(0 | 65..))
        {
            return None;
        }
        Some(Member {
            // GCC names a table pointer `_vptr.Class`, where a dot would read as a step.
            name: entry.name.as_deref().unwrap_or_default().replace('.', "$"),
            offset: (first_bit / 8) as u32,
            type_id,
            bit_field: bits.map(|bits| BitField { low_bit: (first_bit % 8) as u32, bits }),
        })
    }

    /// Gives its own name to a base class with a member whose name is taken.
    fn name_hidden_bases(&self, members: &mut [(u32, Member)]) {
        let mut taken: FxHashSet<_> =
            members.iter().map(|(_, member)| member.name.clone()).collect();
        for (index, base) in members
            .iter_mut()
            .filter(|(index, _)| self.entries[*index].tag == dw::DW_TAG_inheritance)
        {
            let names: Vec<_> = self
                .types
                .named_members(base.type_id)
                .into_iter()
                .map(|member| member.name)
                .collect();
            if names.iter().any(|name| taken.contains(name)) {
                base.name = self
                    .entries
                    .type_of(*index)
                    .and_then(|class| self.entries.name(class))
                    .unwrap_or("base")
                    .into();
            } else {
                taken.extend(names);
            }
        }
    }

    /// The member of a union that stands for all, added if there is none.
    fn stand_in(&self, members: &mut Vec<Member>, size: u32) -> usize {
        let innermost = |member: &Member| {
            let mut layout = self.types.get(member.type_id);
            let covers = layout.size == size && member.bit_field.is_none();
            while let Shape::Array { element, .. } = layout.shape {
                layout = self.types.get(element);
            }
            covers.then_some(layout.shape)
        };
        let is_plain = |member: &Member| {
            matches!(
                innermost(member),
                Some(Shape::Scalar(
                    Scalar::Unsigned | Scalar::Signed | Scalar::Float | Scalar::Double
                ))
            )
        };
        let is_pointer =
            |member: &Member| matches!(innermost(member), Some(Shape::Scalar(Scalar::Pointer(_))));
        if members.len() == 1 || !members.is_empty() && members.iter().all(is_pointer) {
            return 0;
        }
        members.iter().position(is_plain).unwrap_or_else(|| {
            let first = members.first().map(|member| member.name.as_str()).unwrap_or_default();
            let name = format!("{first}$bits");
            members.push(Member { name, offset: 0, type_id: TypeId::raw(size), bit_field: None });
            members.len() - 1
        })
    }

    fn runs_code_to_copy(&self, index: u32, members: &[Member]) -> bool {
        let entries = self.entries;
        if let Some(convention) = entries[index].number(dw::DW_AT_calling_convention) {
            return convention == i64::from(dw::DW_CC_pass_by_reference.0);
        }
        let takes_own_class = |method| {
            let referred = entries
                .children(method, dw::DW_TAG_formal_parameter)
                .skip(1)
                .take(1)
                .filter_map(|p| entries.type_of(p));
            referred
                .map(|reference| self.bare_type_of(reference))
                .any(|to| to.0 == TypeKey::Described(index))
        };
        let is_special = |method: u32| {
            let name = entries.name(method).unwrap_or_default();
            let is_constructor =
                entries.name(index).and_then(|class| class.split('<').next()) == Some(name);
            !entries[method].has(dw::DW_AT_defaulted)
                && (name.starts_with('~') || is_constructor && takes_own_class(method))
        };
        let inherits = |member: &Member| {
            member.name.starts_with("_vptr")
                || matches!(self.types.get(member.type_id).shape, Shape::Record(record) if record.by_reference)
        };
        entries.children(index, dw::DW_TAG_subprogram).any(is_special)
            || members.iter().any(inherits)
    }
}

fn base_type(encoding: Option<u32>, size: u32) -> Type {
    let scalar = match (gimli::DwAte(encoding.unwrap_or(0) as u8), size) {
        (dw::DW_ATE_float, 4) => Scalar::Float,
        (dw::DW_ATE_float, 8) => Scalar::Double,
        (dw::DW_ATE_boolean, 1 | 2 | 4) => Scalar::Bool,
        (dw::DW_ATE_signed | dw::DW_ATE_signed_char, 1 | 2 | 4 | 8) => Scalar::Signed,
        (dw::DW_ATE_complex_float, _) | (_, 0 | 3 | 5..=7 | 9..) => return Type::raw(size),
        _ => Scalar::Unsigned,
    };
    Type::scalar(scalar, size)
}
