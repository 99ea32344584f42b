//! The program's types, as far as they say where values lie and what those can be.

use std::sync::Arc;

use super::Address;

/// A type of one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub(super) u32);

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
