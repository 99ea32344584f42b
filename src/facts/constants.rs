//! Where objects start in an image that has no symbols, as far as its constants show.

use crate::flow::Code;
use crate::image::{Address, Image};
use crate::isa::{Features, Flow, ItState, Operation, RegisterSet};
use rustc_hash::FxHashMap;

/// The instruction that first reads a literal is looked for among so many after its load.
const FARTHEST_USE: usize = 8;

/// The image's words that are `wanted`, but for those that are only loaded to be compared with. Such a
/// one, as the middle of a buffer is, would cut an object short.
pub fn named_by(image: &Image, features: Features, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut counts: FxHashMap<u32, usize> = FxHashMap::default();
    image
        .words()
        .filter(|&word| wanted(word))
        .for_each(|word| *counts.entry(word).or_default() += 1);
    for literal in compared_literals(image, features, &wanted) {
        image.word(literal).and_then(|word| counts.get_mut(&word)).into_iter().for_each(|count| {
            *count = count.saturating_sub(1);
        });
    }
    counts.into_iter().filter_map(|(word, count)| (count > 0).then_some(word)).collect()
}

/// The addresses of the literals that every load of them hands to a comparison first.
fn compared_literals(
    image: &Image,
    features: Features,
    wanted: impl Fn(u32) -> bool,
) -> Vec<Address> {
    let (mut code, mut uses) = (Code::new(image, features), FxHashMap::default());
    for segment in image.segments().iter().filter(|it| image.holds_code(it.run)) {
        // Only what may be a load from the PC is worth decoding.
        let halves = (0..).step_by(2).zip(segment.bytes.as_chunks().0);
        let loads =
            halves.filter(|(_, half)| matches!(half, [_, 0x48..=0x4f] | [0x5f | 0xdf, 0xf8]));
        for (offset, _) in loads {
            let Some(load) = code.decode(segment.run.plus(offset), ItState::default()) else {
                continue;
            };
            let (Operation::Load { t, .. }, Some((literal, 4))) = (load.operation, load.literal())
            else {
                continue;
            };
            if image.word(literal).is_some_and(&wanted) {
                let next = |one: &crate::isa::Instruction| {
                    code.decode(one.next(), one.it_after()).filter(|_| one.flow() == Flow::Next)
                };
                let mut later = std::iter::successors(Some(load), next).skip(1).take(FARTHEST_USE);
                let is_compared = later.find(|one| one.reads().contains(t)).is_some_and(|one| {
                    one.writes() & RegisterSet::CORE == RegisterSet::EMPTY
                        && one.writes() != RegisterSet::EMPTY
                });
                *uses.entry(literal).or_insert(true) &= is_compared;
            }
        }
    }
    uses.into_iter().filter_map(|(literal, is_compared)| is_compared.then_some(literal)).collect()
}
