//! The machine as one bundle of paths leaves it, and how such states fork.

use super::floats::Floats;
use super::memory::{Key, Memory};
use super::passed::Passed;
use crate::bound::dag::{Label, NodeId, Step};
use crate::bound::guard::Guard;
use crate::image::Address;
use crate::isa::{Register, Registers};
use crate::value::{Domain, Facts, Range, Term, Terms, Tracker, Value};
use smallvec::SmallVec;
use std::rc::Rc;

/// What lies further than this from the next saved registers is on another stack.
const LARGEST_FRAME: usize = 1 << 12;

/// The edge that a state is on: it gets its end at the next fork or merge.
#[derive(Clone)]
pub struct Trail {
    pub from: NodeId,
    pub condition: Term,
    /// For [`Edge::implied`], where that is more than the condition.
    pub implied: Option<Term>,
    pub label: Label,
    pub steps: Vec<Step>,
    pub iteration: Option<u32>,
}

impl Trail {
    pub fn new(from: NodeId, iteration: Option<u32>) -> Self {
        let (condition, label) = (Term::TRUE, Label::Other);
        Self { from, condition, implied: None, label, steps: Vec::new(), iteration }
    }
}

/// Registers that a call under way has pushed: the first byte, and the last word, which is LR's if
/// that is among them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Saved {
    pub first: u32,
    pub link: u32,
    /// Clang makes room for a few locals by pushing registers, but never the last two.
    pub may_hold_locals: bool,
}

#[derive(Clone)]
pub struct State {
    pub pc: Address,
    pub registers: Registers<Value, Value>,
    pub memory: Memory,
    /// First and last words of the stretches where an absent word is unknown and not initial.
    pub forgotten: Rc<Vec<(Key, Key)>>,
    pub saved: SmallVec<[Saved; 8]>,
    pub facts: Facts,
    pub floats: Floats,
    pub passed: Passed,
    /// The latest load from one of several addresses.
    pub looked_up: Option<Rc<LookUp>>,
    pub guard: Guard,
    pub trail: Trail,
    /// Holds if the path has done anything that a wait would not, since a trial began.
    pub busy: Term,
    /// The work count at which all the state's paths had last done such a thing.
    pub surely_busy: u64,
}

impl State {
    pub fn stack_pointer(&self) -> Option<u32> {
        self.registers.general[Register::SP.index()].range.single()
    }

    /// The locals that `address` is among: up to the registers that their function has saved.
    pub fn frame_of(&self, address: u32) -> Option<std::ops::Range<u32>> {
        let mut start = self.stack_pointer()?;
        for saved in self.saved.iter().rev() {
            if (start..=saved.first).contains(&address) {
                return Some(start..saved.first).filter(|frame| frame.len() < LARGEST_FRAME);
            }
            start = saved.link.checked_add(4)?;
        }
        None
    }

    pub fn tracker<'t>(&'t self, terms: &'t mut Terms) -> Tracker<'t> {
        Tracker { terms, facts: &self.facts }
    }

    /// Narrows the state to where `condition` is `truth`. Returns whether anything is left.
    pub fn narrow(&mut self, terms: &mut Terms, condition: Value, truth: bool) -> bool {
        let mut live = values_of(&mut self.registers);
        live.retain(|value| value.range.single().is_none());
        let is_possible = self.facts.assume(terms, condition, truth, &mut live);
        drop(live);
        is_possible && self.narrow_address(terms)
    }
}

/// Every value in the registers, the general ones first and in order.
pub fn values_of(registers: &mut Registers<Value, Value>) -> SmallVec<[&mut Value; 96]> {
    let Registers {
        general,
        flags,
        greater_equal,
        other_stack,
        stack_limits,
        primask,
        faultmask,
        basepri,
        control,
        exception: _,
        alias,
        alias_of: _,
        exclusive,
        single,
        fpscr,
    } = registers;
    let flags = [
        &mut flags.negative,
        &mut flags.zero,
        &mut flags.carry,
        &mut flags.overflow,
        &mut flags.saturated,
    ];
    let others = [
        exclusive,
        greater_equal,
        other_stack,
        primask,
        faultmask,
        basepri,
        control,
        &mut fpscr.control,
        &mut fpscr.exceptions,
    ];
    general
        .iter_mut()
        .chain(flags)
        .chain(&mut fpscr.comparison)
        .chain(others)
        .chain(single)
        .chain([alias])
        .chain(stack_limits)
        .collect()
}

/// The indices in [`values_of`] that hold truth values.
pub const BITS: std::ops::Range<usize> = 16..26;
/// Those of them that are flags of the APSR and the FPSCR.
pub const FLAGS: std::ops::Range<usize> = 16..25;
/// Those from the other stack pointer to the controls of the FPSCR.
pub const MODES: std::ops::Range<usize> = 27..33;
/// Those of the floating-point registers. The exception's number follows them.
pub const SINGLES: std::ops::Range<usize> = 34..66;

/// `a` where `on_a` holds and `b` elsewhere, each with the range that its own paths gave it.
pub fn choose(terms: &mut Terms, on_a: Term, a: Value, b: Value, is_bit: bool) -> Value {
    let term = if is_bit {
        terms.select_bit(on_a, a.term, b.term)
    } else {
        terms.select(on_a, a.term, b.term)
    };
    let range = a.range.join(b.range);
    Value { term, range: range.meet(terms.range(term)).unwrap_or(range) }
}

/// A byte that was loaded from one of several addresses, and the range of what each of them holds.
pub struct LookUp {
    pub address: Value,
    pub value: Value,
    /// Sorted by address.
    pub entries: Vec<(u32, Range)>,
}
