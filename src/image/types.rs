//! The program's types, as far as they say where values lie and what those can be.

use std::sync::Arc;

use super::Address;

/// A type of one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub(super) TypeKey);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TypeKey {
    /// The type that an entry of the debug information describes.
    Described(u32),
    /// A pointer to such a type.
    PointerTo(u32),
    /// This many bytes of no known type.
    Raw(u32),
}

impl TypeId {
    pub(super) const VOID: Self = Self::raw(0);

    pub(super) const fn raw(bytes: u32) -> Self {
        Self(TypeKey::Raw(bytes))
    }
}

/// A type's layout. No type contains itself.
#[derive(Clone, Debug)]
pub(super) struct Type {
    pub size: u32,
    pub alignment: u32,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Void,
    Scalar(Scalar),
    Array { element: TypeId, count: u32 },
    Record(Arc<Record>),
}

/// A structure, class or union.
#[derive(Debug)]
pub(super) struct Record {
    pub members: Vec<Member>,
    /// In a union, the member that stands for all: it covers every bit and allows every value.
    pub stand_in: Option<usize>,
    /// C++ passes it by address, because copying it runs code.
    pub by_reference: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    /// Empty for a base class or an anonymous union, whose members are named as the outer one's.
    pub name: String,
    pub offset: u32,
    pub type_id: TypeId,
    pub bit_field: Option<BitField>,
}

impl Type {
    pub fn scalar(scalar: Scalar, size: u32) -> Self {
        Self { size, alignment: size, shape: Shape::Scalar(scalar) }
    }

    /// An unsigned number if one has this size, and otherwise words or bytes.
    pub fn raw(size: u32) -> Self {
        let unit = if size.is_multiple_of(4) { 4 } else { 1 };
        match size {
            0 => Self { size, alignment: 1, shape: Shape::Void },
            1 | 2 | 4 => Self::scalar(Scalar::Unsigned, size),
            _ => Self {
                size,
                alignment: unit,
                shape: Shape::Array { element: TypeId::raw(unit), count: size / unit },
            },
        }
    }
}

/// The types of an image.
#[derive(Default)]
pub(super) struct Types(pub rustc_hash::FxHashMap<u32, Type>);

impl Types {
    pub fn get(&self, id: TypeId) -> Type {
        match id.0 {
            TypeKey::Described(entry) => {
                self.0.get(&entry).cloned().unwrap_or_else(|| Type::raw(0))
            }
            TypeKey::PointerTo(entry) => {
                Type::scalar(Scalar::Pointer(TypeId(TypeKey::Described(entry))), 4)
            }
            TypeKey::Raw(size) => Type::raw(size),
        }
    }

    /// The members that can be named in a type, with those of its bases and anonymous parts.
    pub fn named_members(&self, id: TypeId) -> Vec<Member> {
        const MOST_MEMBERS: usize = 1 << 14;
        let mut named = Vec::new();
        let mut pending = std::collections::VecDeque::from([(id, 0u32)]);
        let mut room = MOST_MEMBERS;
        while let Some((id, base)) = pending.pop_front() {
            let Shape::Record(record) = self.get(id).shape else { continue };
            for member in record.members.iter().take(room) {
                room -= 1;
                let offset = base.wrapping_add(member.offset);
                match member.name.is_empty() {
                    true => pending.push_back((member.type_id, offset)),
                    false => named.push(Member { offset, ..member.clone() }),
                }
            }
        }
        named
    }
}

/// How the bits of one value are read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Unsigned,
    Signed,
    Bool,
    Float,
    Double,
    Enum(Arc<Enumeration>),
    /// A pointer or reference to this type, whose size is zero for `void` and for functions.
    Pointer(TypeId),
}

/// The named values of an enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enumeration {
    pub signed: bool,
    /// In the order of the source.
    pub values: Vec<(String, i64)>,
}

/// One value in memory: `bits` bits, from bit `low_bit` (below 8) of the byte at `address`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// As C would write it: `pid.gains[2]`.
    pub name: String,
    pub address: Address,
    pub low_bit: u32,
    pub bits: u32,
    pub scalar: Scalar,
}

/// The bits that a bit-field takes, counted from the byte at its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub low_bit: u32,
    pub bits: u32,
}

/// A variable at a fixed address, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// With its namespaces, class or function: `Motor::count`, `filter::history`.
    pub name: String,
    pub address: Address,
    pub type_id: TypeId,
    pub bit_field: Option<BitField>,
}

/// An argument of a function, at the function's first instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub type_id: TypeId,
    /// Where each of its words is, lowest first.
    pub slots: Vec<Slot>,
}

/// Where one word of an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// r0 to r3.
    Core(u8),
    /// s0 to s15.
    Single(u8),
    /// This many bytes above the stack pointer.
    Stack(u32),
}

impl TypeId {
    /// Whether it is the pointer by which a structure is passed or returned.
    pub fn is_made_up_pointer(self) -> bool {
        matches!(self.0, TypeKey::PointerTo(_))
    }
}
