//! The run-time ABI's arithmetic on floats, and the kinds of call of it.

use super::floats::Float;
use super::state::State;
use crate::image::{Address, Image};
use crate::value::Format;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Sum,
    Product,
    Quotient,
    From(Format),
    FromWhole,
}

/// An operation, with the format of its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arithmetic(pub Operation, pub Format);

/// What a finite operand is, unless it is zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Any,
    Normal,
    Moderate,
}

/// A kind of call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind(pub Arithmetic, pub [Operand; 2]);

/// The addresses of instructions.
pub type Reached = FxHashSet<Address>;

impl Arithmetic {
    pub fn all(image: &Image) -> FxHashMap<Address, Self> {
        let format = |letter: &str| match letter {
            "f" => Some(Format::Single),
            "d" => Some(Format::Double),
            _ => None,
        };
        let named = |name: &str| {
            let name = name.strip_prefix("__aeabi_")?;
            let (to, operation) = match (name.split_once('2'), name.split_at_checked(1)?) {
                (Some(("i" | "ui" | "l" | "ul", to)), _) => (to, Operation::FromWhole),
                (Some((from, to)), _) => (to, Operation::From(format(from)?)),
                (_, (to, "add" | "sub" | "rsub")) => (to, Operation::Sum),
                (_, (to, "mul")) => (to, Operation::Product),
                (_, (to, "div")) => (to, Operation::Quotient),
                _ => return None,
            };
            Some(Self(operation, format(to)?))
        };
        image.symbols().iter().filter_map(|it| Some((it.address, named(&it.name)?))).collect()
    }

    pub fn operands(self, state: &State) -> SmallVec<[Float; 2]> {
        let (format, count) = match self {
            Self(Operation::FromWhole, format) => (format, 0),
            Self(Operation::From(format), _) => (format, 1),
            Self(_, format) => (format, 2),
        };
        (0..count).map(|index| in_registers(state, format, index)).collect()
    }
}

pub fn in_registers(state: &State, format: Format, index: usize) -> Float {
    let words = &state.registers.general;
    match format {
        Format::Single => Float { format, high: words[index], low: words[index] },
        Format::Double => Float { format, high: words[2 * index + 1], low: words[2 * index] },
    }
}
