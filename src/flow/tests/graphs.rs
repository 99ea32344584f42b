//! Blocks, their order, jump tables and liveness.

use std::collections::BTreeSet;

use super::code;
use crate::flow::{Block, BlockId, Element, Graph, flatten, order};
use crate::image::tests::Sample;
use crate::image::{Address, Image};
use crate::isa::{Flow, Register, RegisterSet};

fn by_hand() -> Image {
    Sample::build("by_hand.s", "-mcpu=cortex-m3").image
}

/// The blocks that `from` reaches in one step or more, without leaving `within`.
fn reached(blocks: &[Block], from: BlockId, within: &[BlockId]) -> BTreeSet<BlockId> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(block) = pending.pop() {
        pending.extend(
            blocks[block.index()]
                .successors
                .iter()
                .filter(|&&next| within.contains(&next) && seen.insert(next)),
        );
    }
    seen
}

fn check_order(blocks: &[Block], elements: &[Element], heads: &[BlockId], all: &[BlockId]) {
    let rank = |block| all.iter().position(|&other| other == block).unwrap();
    for element in elements {
        let (block, heads) = match element {
            Element::Block(block) => (*block, heads.to_vec()),
            Element::Loop { head, body } => {
                let (members, heads) =
                    (flatten(std::slice::from_ref(element)), [heads, &[*head]].concat());
                assert!(
                    members
                        .iter()
                        .all(|&member| reached(blocks, member, &members).len() == members.len())
                );
                check_order(blocks, body, &heads, all);
                (*head, heads)
            }
        };
        assert!(
            blocks[block.index()]
                .successors
                .iter()
                .all(|&next| rank(next) > rank(block) || heads.contains(&next))
        );
    }
}

#[test]
fn every_edge_goes_forward_or_to_an_enclosing_head() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..2000 {
        let count = random.u32(1..14);
        let block = |_| Block {
            start: Address(0),
            instructions: Vec::new(),
            successors: (0..random.u8(..4)).map(|_| BlockId(random.u32(..count))).collect(),
            tail_calls: Default::default(),
        };
        let blocks: Vec<_> = (0..count).map(block).collect();
        let elements = order::weak_topological(&blocks, BlockId(0));
        let mut expected =
            reached(&blocks, BlockId(0), &(0..count).map(BlockId).collect::<Vec<_>>());
        expected.insert(BlockId(0));
        let all = flatten(&elements);
        assert_eq!((all.len(), all.iter().copied().collect()), (expected.len(), expected));
        check_order(&blocks, &elements, &[], &all);
    }
}

#[test]
fn tables_of_other_compilers_give_exactly_their_cases() {
    let image = by_hand();
    for name in ["added", "unguarded", "loaded", "counted"] {
        let graph = code(&image).function(image.locate(name).unwrap());
        let is_jump = |block: &&Block| {
            matches!(block.flow(), Some(Flow::IndirectJump { .. } | Flow::Call { .. }))
        };
        let jump = graph.blocks().iter().find(is_jump).unwrap();
        let cases: Vec<_> = jump.successors.iter().map(|&case| graph.block(case).start).collect();
        assert_eq!(
            cases,
            [0, 1, 2].map(|case| image.locate(&format!("{name}_{case}")).unwrap()),
            "{name}"
        );
    }
}

#[test]
fn liveness_goes_by_the_callee_and_not_by_convention() {
    let image = by_hand();
    let graph = code(&image).function(image.locate("chooser").unwrap());
    let registers =
        |numbers: &[u8]| RegisterSet::of(numbers.iter().map(|&number| Register::new(number)));
    let live = |block| graph.live_in_given(block, RegisterSet::EMPTY);
    assert_eq!(live(graph.entry()) & RegisterSet::CORE, registers(&[0, 2, 13, 14]));
    assert!(!live(graph.entry()).intersects(RegisterSet::FLAGS));
    assert!(
        live(graph.block_at(image.locate("chooser_back").unwrap()).unwrap())
            .intersects(RegisterSet::ZERO)
    );
    assert_eq!(graph.live_in(graph.entry()) & registers(&[1, 3]), registers(&[3]));
}

#[test]
fn extra_edges_and_cuts_make_blocks() {
    let image = by_hand();
    let [start, target, cut] =
        ["computed", "computed_target", "computed_cut"].map(|name| image.locate(name).unwrap());
    assert!(code(&image).function(start).blocks()[0].is_open());
    let graph = Graph::explore(start, &mut code(&image), &[(start, target)], &[cut]);
    let shape: Vec<_> =
        graph.blocks().iter().map(|block| (block.start, block.instructions.len())).collect();
    assert_eq!(shape, [(start, 1), (target, 1), (cut, 0)]);
}

#[test]
fn a_cut_keeps_the_state_of_an_it_block() {
    let image = by_hand();
    let (start, cut) = (image.locate("chooser").unwrap(), image.locate("chooser_back+4").unwrap());
    let graph = Graph::explore(start, &mut code(&image), &[], &[cut]);
    assert_eq!(
        graph.block(graph.block_at(cut).unwrap()).instructions[0].condition,
        crate::isa::Condition::NotEqual
    );
}
