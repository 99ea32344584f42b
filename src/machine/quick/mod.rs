//! The quick way through a block: a chain of small functions, one for each form of instruction.
//!
//! Each function is `isa::perform` itself, inlined on an operation of a fixed form, so the compiler
//! keeps only the code that applies. Their processor gives up at anything but registers and plain
//! memory. That is harmless because an instruction changes no register before its last chance to
//! fail, and the full machine runs that instruction again.

mod fields;
mod forms;
mod processor;

use std::ops::Range;

use super::state::State;
use crate::isa::{Instruction, Operation, perform};
use crate::timing::rarely;
use fields::Fields;
use processor::{GivenUp, Quick};

/// Runs all but the last of some links, which only marks their end. Returns the place of the
/// instruction that gave up, or else `DONE`.
type Routine = fn(&mut State, &[Link]) -> usize;

/// Past every instruction.
pub(super) const DONE: usize = usize::MAX;

/// One step of an instruction: its condition, its check, or its operation. Two fit a cache line.
struct Link {
    routine: Routine,
    fields: Fields,
    /// The instruction's place in its block.
    index: u8,
    instruction: Box<Instruction>,
}

impl Link {
    #[inline(always)]
    fn given_up(&self) -> usize {
        rarely();
        self.index.into()
    }
}

/// The links of a block.
pub(super) struct Chain {
    links: Box<[Link]>,
    /// Where each instruction's links begin, and then where the last link is.
    starts: Box<[u8]>,
}

impl Chain {
    /// For a block of one instruction or more.
    pub fn new(block: &[Instruction]) -> Self {
        let (mut links, mut starts) = (Vec::with_capacity(block.len() + 1), vec![0]);
        for (index, instruction) in (0..).zip(block) {
            let next = block.get(usize::from(index) + 1);
            let link = |(routine, fields)| Link {
                routine,
                fields,
                index,
                instruction: Box::new(*instruction),
            };
            links.extend(forms::steps(instruction, next).into_iter().flatten().map(link));
            starts.push(links.len() as u8);
            links.extend(next.is_none().then(|| link((|_, _| DONE, Fields::default()))));
        }
        Self { links: links.into(), starts: starts.into() }
    }

    /// Runs instructions until one needs the full machine, and returns its place, or else `DONE`.
    #[inline(always)]
    pub fn run(&self, state: &mut State) -> usize {
        go_on(state, &self.links)
    }

    /// The same for some of them. Returns the place of the first that has not run.
    #[inline(always)]
    pub fn run_part(&self, state: &mut State, part: Range<usize>) -> usize {
        let [first, last] = [self.starts[part.start], self.starts[part.end]];
        go_on(state, &self.links[first.into()..=last.into()]).min(part.end)
    }
}

/// For links that end other than by a branch.
#[inline(always)]
fn cut_short() -> usize {
    rarely();
    DONE
}

/// The calls from link to link become jumps when optimised; a block's length bounds them otherwise.
#[inline(always)]
fn go_on(state: &mut State, links: &[Link]) -> usize {
    links.first().map_or_else(cut_short, |link| (link.routine)(state, links))
}

/// Performs the first link's `operation`, unless that is `None` or gives up, and then runs `rest`.
#[inline(always)]
fn attempt(
    state: &mut State,
    links: &[Link],
    operation: impl FnOnce(&Link) -> Option<Operation>,
    rest: impl FnOnce(&mut State, &[Link]) -> usize,
) -> usize {
    let [link, _, ..] = links else { return cut_short() };
    let Some(operation) = operation(link) else { return link.given_up() };
    let mark = state.trail.mark();
    match perform(&mut Quick { state, link }, &Instruction { operation, ..*link.instruction }) {
        Ok(()) => rest(state, &links[1..]),
        Err(GivenUp) => {
            state.trail.rewind(mark);
            link.given_up()
        }
    }
}
