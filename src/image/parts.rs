//! The part of a variable that a pointer into it is taken to range over.

use super::types::Shape;
use super::{Address, Image};

impl Image {
    /// The first byte and the size of the outermost array that holds `address`, or of the outermost
    /// aggregate that starts there, whichever is larger.
    pub fn aggregate_at(&self, address: Address) -> Option<(Address, u32)> {
        self.part_at(address, true)
    }

    /// The same for the outermost array or union alone.
    pub fn array_at(&self, address: Address) -> Option<(Address, u32)> {
        self.part_at(address, false)
    }

    fn part_at(&self, address: Address, may_be_structure: bool) -> Option<(Address, u32)> {
        let global = self.global_at(address)?;
        let (mut start, mut layout) = (global.address, self.types().get(global.type_id));
        while address.0.wrapping_sub(start.0) < layout.size {
            let is_whole = may_be_structure && start == address;
            let record = match &layout.shape {
                Shape::Record(record) if !is_whole && record.stand_in.is_none() => record,
                Shape::Record(_) | Shape::Array { .. } => return Some((start, layout.size)),
                Shape::Void | Shape::Scalar(_) => return None,
            };
            let offset = address.0 - start.0;
            let mut holders = record
                .members
                .iter()
                .filter(|member| offset.wrapping_sub(member.offset) < self.size_of(member.type_id));
            let member = holders.next()?;
            if holders.next().is_some() {
                return Some((start, layout.size));
            }
            (start, layout) = (start.plus(member.offset), self.types().get(member.type_id));
        }
        None
    }
}
