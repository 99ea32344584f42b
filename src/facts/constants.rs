//! What an image's constants show of its objects: where they start, and whose address is never taken.

use crate::flow::{Block, Code};
use crate::image::{Address, Image};
use crate::isa::{
    Addressing, Condition, Features, Flow, Instruction, ItState, Operand, Operation, Register,
    RegisterSet,
};
use rustc_hash::FxHashMap;

/// The instruction that first reads a literal is looked for among so many after its load.
const FARTHEST_USE: usize = 8;
/// And all that read an address, among so many.
const FARTHEST_ACCESS: usize = 256;

/// The image's words that are `wanted`, but for those that are only loaded to be compared with. Such a
/// one, as the middle of a buffer is, would cut an object short.
pub fn named_by(image: &Image, features: Features, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut counts: FxHashMap<u32, usize> = FxHashMap::default();
    image
        .words()
        .filter(|&word| wanted(word))
        .for_each(|word| *counts.entry(word).or_default() += 1);
    for literal in
        literals_where(image, &mut Code::new(image, features), &wanted, Literal::is_compared)
    {
        image.word(literal).and_then(|word| counts.get_mut(&word)).into_iter().for_each(|count| {
            *count = count.saturating_sub(1);
        });
    }
    counts.into_iter().filter_map(|(word, count)| (count > 0).then_some(word)).collect()
}

/// Whether all that the image does with this address is to load the word there, or to store it at once.
pub fn is_only_named(image: &Image, features: Features, address: u32) -> bool {
    let mut code = Code::new(image, features);
    let is_moved = |one: &Instruction| matches!(one.operation, Operation::Move { operand, .. } if operand == Operand::constant(address & 0xffff));
    let literals = literals_where(
        image,
        &mut code,
        |word| word == address,
        |it, code| it.only_names(image, code),
    );
    literals.len() == image.words().filter(|&word| word == address).count()
        && !candidates(image, |half| matches!(half, [0x40..=0x4f, 0xf2 | 0xf6]))
            .filter_map(|at| code.decode(at, ItState::default()))
            .any(|one| is_moved(&one))
}

/// The load of a literal.
struct Literal {
    load: Instruction,
    register: Register,
}

impl Literal {
    /// The instructions that follow it in memory, as far as control can fall through.
    fn later(&self, code: &mut Code) -> impl Iterator<Item = Instruction> {
        let next = |one: &Instruction| {
            let falls_through = one.condition != Condition::Always
                || matches!(
                    one.flow(),
                    Flow::Next | Flow::Call { .. } | Flow::Branch { conditional: true, .. }
                );
            code.decode(one.next(), one.it_after()).filter(|_| falls_through)
        };
        std::iter::successors(Some(self.load), next).skip(1)
    }

    fn only_names(&self, image: &Image, code: &mut Code) -> bool {
        let (own, mut is_used) = (Addressing::Offset { n: self.register, offset: 0 }, false);
        for one in Vec::from_iter(self.later(code).take(FARTHEST_ACCESS)) {
            match one.operation {
                Operation::Load { at, .. } if at == own => is_used = true,
                Operation::Store { t, at, .. }
                    if at == own
                        && t != self.register
                        && self.is_alone_before(&one, image, code) =>
                {
                    is_used = true
                }
                _ if one.reads().contains(self.register) => return false,
                _ => {}
            }
            let leaves = !matches!(one.flow(), Flow::Next | Flow::Branch { conditional: true, .. });
            if one.writes().contains(self.register) {
                break;
            } else if leaves && self.register.index() < 4 {
                return is_used && self.register.index() > 0;
            }
        }
        is_used
    }

    /// Whether no other address comes to `store` in its register.
    fn is_alone_before(&self, store: &Instruction, image: &Image, code: &mut Code) -> bool {
        let has_both = |block: &Block| {
            let has = |one: &Instruction| {
                block
                    .instructions
                    .iter()
                    .any(|it| it.address == one.address && it.condition == Condition::Always)
            };
            has(&self.load) && has(store)
        };
        image
            .function_at(store.address)
            .is_some_and(|it| code.function(it.address).blocks().iter().any(has_both))
    }

    fn is_compared(&self, code: &mut Code) -> bool {
        let mut later = self.later(code).take(FARTHEST_USE);
        let first =
            later.find(|one| one.reads().contains(self.register) || one.flow() != Flow::Next);
        first.is_some_and(|one| {
            one.writes() & RegisterSet::CORE == RegisterSet::EMPTY
                && one.writes() != RegisterSet::EMPTY
        })
    }
}

/// The places in the code whose first halfword makes them worth decoding.
fn candidates(
    image: &Image,
    may_be: impl Fn([u8; 2]) -> bool + Copy,
) -> impl Iterator<Item = Address> {
    image.segments().iter().filter(|it| image.holds_code(it.run)).flat_map(move |segment| {
        let halves = (0..).step_by(2).zip(segment.bytes.as_chunks().0);
        halves.filter(move |(_, half)| may_be(**half)).map(|(offset, _)| segment.run.plus(offset))
    })
}

/// The addresses of the `wanted` literals of whose every load `holds` is true.
fn literals_where(
    image: &Image,
    code: &mut Code,
    wanted: impl Fn(u32) -> bool,
    holds: impl Fn(&Literal, &mut Code) -> bool,
) -> Vec<Address> {
    let mut uses = FxHashMap::default();
    for at in candidates(image, |half| matches!(half, [_, 0x48..=0x4f] | [0x5f | 0xdf, 0xf8])) {
        if let Some(load) = code.decode(at, ItState::default())
            && let (Operation::Load { t, .. }, Some((literal, 4))) =
                (load.operation, load.literal())
            && image.word(literal).is_some_and(&wanted)
        {
            *uses.entry(literal).or_insert(true) &= holds(&Literal { load, register: t }, code);
        }
    }
    uses.into_iter().filter_map(|(literal, holds)| holds.then_some(literal)).collect()
}
