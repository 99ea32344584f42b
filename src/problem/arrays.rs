//! The arrays that indexed stores have to keep to.

use super::definition::Problem;
use crate::image::Address;

/// For the accesses that can leave their objects: the first byte and the end of each that they index.
pub type Confined = std::collections::BTreeMap<Address, std::collections::BTreeSet<(u32, u32)>>;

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
