//! The arrays that indexed stores, and loads that walk, have to keep to.

use super::definition::Problem;
use crate::image::Address;
use std::collections::{BTreeMap, BTreeSet};

/// What is asked of the accesses that can leave their objects.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Confined {
    /// The first byte and the end of each object that they index.
    pub objects: BTreeMap<Address, BTreeSet<(u32, u32)>>,
    pub fences: BTreeMap<Address, BTreeSet<Fence>>,
}

impl Confined {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.fences.is_empty()
    }
}

/// The end of the variable that a load walks along.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fence {
    /// The furthest address that it may come to.
    pub last: u32,
    pub stride: i32,
}

impl Fence {
    /// The first and the last address on its near side.
    pub fn allowed(self) -> (u32, u32) {
        if self.stride > 0 { (0, self.last) } else { (self.last, u32::MAX) }
    }

    /// Whether one step of the walk passes it. Another walk by the same load may start beyond it.
    pub fn lies_between(self, from: u32, to: u32) -> bool {
        let (first, last) = self.allowed();
        (first..=last).contains(&from)
            && !(first..=last).contains(&to)
            && from.abs_diff(to) <= self.stride.unsigned_abs()
    }
}

/// The first address and the end of the array that holds `address`, or else of its object.
pub fn array_at(problem: &Problem, address: Address) -> Option<(u32, u32)> {
    let image = &problem.image;
    let whole = image.object_at(address).map(|object| (object.address, object.size))?;
    Some(ends(image.array_at(address).unwrap_or(whole)))
}

/// Where else the store `at`, whose address has these constants, may land without leaving its object. A
/// pointer to a structure is one to its first array too, and one past an array's end is one to the next.
pub fn objects_of_store(
    problem: &Problem,
    at: Address,
    constants: [Address; 2],
) -> Vec<(u32, u32)> {
    let in_runs = problem.known.any.facts().stored_by(at);
    let in_runs =
        in_runs.map(|all| all.iter().map(|it| (it.first, it.last.saturating_add(1))).collect());
    in_runs.unwrap_or_else(|| {
        constants.iter().filter_map(|&it| problem.image.aggregate_at(it)).map(ends).collect()
    })
}

fn ends((first, size): (Address, u32)) -> (u32, u32) {
    (first.0, first.0.saturating_add(size))
}
