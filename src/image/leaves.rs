//! The single values inside an object. They never overlap: a union gives those of one member.

use std::ops::Range;

use super::types::{Shape, Types};
use super::{Address, BitField, Image, Leaf, TypeId, Variable};

/// Only damaged debug information describes an object of more parts than this.
const MOST_PARTS: usize = 1 << 24;

impl Image {
    /// The single values of an object, in the order of its declaration.
    pub fn leaves(
        &self,
        name: &str,
        address: Address,
        type_id: TypeId,
    ) -> impl Iterator<Item = Leaf> + use<'_> {
        self.leaves_of(&Variable { name: name.into(), address, type_id, bit_field: None })
    }

    /// The single values of a variable, which may be a bit-field.
    pub fn leaves_of(&self, variable: &Variable) -> impl Iterator<Item = Leaf> + use<'_> {
        Leaves::new(self.types(), variable.clone(), 0..u64::MAX)
    }

    /// The single values of globals that overlap `size` bytes at `address`.
    pub fn leaves_in(&self, address: Address, size: u32) -> Vec<Leaf> {
        let window = u64::from(address.0)..u64::from(address.0) + u64::from(size);
        let globals = self.globals();
        let first = globals.partition_point(|global| global.address <= address).saturating_sub(1);
        let near =
            globals[first..].iter().take_while(|global| u64::from(global.address.0) < window.end);
        near.flat_map(|global| Leaves::new(self.types(), global.clone(), window.clone())).collect()
    }
}

struct Leaves<'a> {
    types: &'a Types,
    /// The addresses of interest.
    window: Range<u64>,
    /// The parts being walked, outermost first, each with the index of its next part.
    path: Vec<(Variable, u32)>,
    parts_left: usize,
}

impl<'a> Leaves<'a> {
    fn new(types: &'a Types, whole: Variable, window: Range<u64>) -> Self {
        Self { types, window, path: vec![(whole, 0)], parts_left: MOST_PARTS }
    }
}

impl Iterator for Leaves<'_> {
    type Item = Leaf;

    fn next(&mut self) -> Option<Leaf> {
        loop {
            self.parts_left = self.parts_left.checked_sub(1)?;
            let (whole, index) = self.path.pop()?;
            let layout = self.types.get(whole.type_id);
            let start = u64::from(whole.address.0);
            let (part, index) = match layout.shape {
                Shape::Void => continue,
                Shape::Scalar(scalar) => {
                    let all = BitField { low_bit: 0, bits: 8 * layout.size };
                    let BitField { low_bit, bits } = whole.bit_field.unwrap_or(all);
                    let end = start + u64::from((low_bit + bits).div_ceil(8));
                    if start >= self.window.end || end <= self.window.start {
                        continue;
                    }
                    return Some(Leaf {
                        name: whole.name,
                        address: whole.address,
                        low_bit,
                        bits,
                        scalar,
                    });
                }
                Shape::Array { element, count } => {
                    let stride = self.types.get(element).size;
                    let Some(first) =
                        self.window.start.saturating_sub(start).checked_div(stride.into())
                    else {
                        continue;
                    };
                    let index = index.max(first as u32);
                    if index >= count
                        || start + u64::from(index) * u64::from(stride) >= self.window.end
                    {
                        continue;
                    }
                    (whole.element(index, element, stride), index)
                }
                Shape::Record(record) => {
                    let member = match record.stand_in {
                        Some(stand_in) => record.members.get(stand_in).filter(|_| index == 0),
                        None => record.members.get(index as usize),
                    };
                    let Some(member) = member else { continue };
                    (whole.member(member), index)
                }
            };
            self.path.extend([(whole, index + 1), (part, 0)]);
        }
    }
}
