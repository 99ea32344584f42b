//! Which routines run an instruction. The forms are about speed only: any operation can do without.
//!
//! A form is written once, and serves both as the pattern that takes an operation apart and as the
//! expression that puts it together again. Its variables are named after the [`Fields`] that hold them.

use super::fields::{Field, Fields};
use super::processor::{GivenUp, Quick};
use super::{DONE, Link, Routine, attempt, cut_short, go_on};
use crate::isa::Addressing::{Indexed, Literal, Offset, PostIndexed, PreIndexed};
use crate::isa::Operand::{self, Immediate, Shifted};
use crate::isa::Operation::{self, *};
use crate::isa::Size::{Byte, Half, Word};
use crate::isa::{Check, Condition, Data, Instruction, Pair, Shift, check};
use crate::machine::state::State;
use crate::value::Words;

type Step = (Routine, Fields);

/// Returns from the function if `$operation` has the form. Its routine goes on with `$rest`.
macro_rules! form {
    ($operation:ident, $rest:expr, [$($name:ident)*] $($form:tt)*) => {
        if let $($form)* = *$operation
            $(&& let Some($name) = Field::pack($name))*
        {
            let routine: Routine = |state, links| {
                #[inline(always)]
                fn operation(link: &Link) -> Option<Operation> {
                    $(let $name = link.fields.$name.unpack()?;)*
                    Some($($form)*)
                }
                attempt(state, links, operation, $rest)
            };
            return Some((routine, Fields { $($name,)* ..Fields::default() }));
        }
    };
}

/// `$result`, with the constant `$name` for whichever condition it is.
macro_rules! for_condition {
    ($condition:expr, $name:ident, $result:expr) => {
        for_condition!($condition, $name, $result; Equal NotEqual CarrySet CarryClear Minus Plus
            Overflow NoOverflow Higher LowerOrSame GreaterOrEqual Less Greater LessOrEqual Always)
    };
    ($condition:expr, $name:ident, $result:expr; $($each:ident)*) => {
        match $condition {
            $(Condition::$each => {
                const $name: Condition = Condition::$each;
                $result
            })*
        }
    };
}

/// Those of one instruction, in order, given the instruction after it.
pub fn steps(instruction: &Instruction, next: Option<&Instruction>) -> [Option<Step>; 2] {
    let Instruction { condition, ref operation, check, .. } = *instruction;
    let plain = |routine: Routine| Some((routine, Fields::default()));
    let body = || usual(operation).or_else(|| plain(any));
    match (operation, condition, check) {
        // These write before they ask, so giving up would come too late.
        (WriteSpecial { .. } | ChangeMasks { .. }, ..) => [None, plain(give_up)],
        // The decoder has given their conditions to the instructions that follow.
        (IfThen(_), Condition::Always, Check::None) => [None, None],
        (&Branch { target }, _, Check::None) => {
            let routine: Routine =
                for_condition!(condition, IF, |state, links| branch(IF, state, links));
            [None, Some((routine, Fields { value: target.0, ..Fields::default() }))]
        }
        (_, Condition::Always, Check::None) => {
            [None, next.and_then(|next| with_branch(operation, next)).or_else(body)]
        }
        (_, _, Check::None) => {
            [plain(for_condition!(condition, IF, |state, links| guard(IF, state, links))), body()]
        }
        (_, Condition::Always, _) => [plain(checked), body()],
        _ => [None, plain(give_up)],
    }
}

fn any(state: &mut State, links: &[Link]) -> usize {
    attempt(state, links, |link| Some(link.instruction.operation), go_on)
}

fn give_up(_: &mut State, links: &[Link]) -> usize {
    let [link, _, ..] = links else { return cut_short() };
    link.given_up()
}

fn checked(state: &mut State, links: &[Link]) -> usize {
    let [link, _, ..] = links else { return cut_short() };
    match check(&mut Quick { state, link }, &link.instruction) {
        Ok(()) => go_on(state, &links[1..]),
        Err(GivenUp) => link.given_up(),
    }
}

/// Whether the condition holds. If not, the instruction has been skipped.
#[inline(always)]
fn passes(condition: Condition, state: &mut State, link: &Link) -> bool {
    let holds = condition.holds(&mut Words, &state.core.registers.flags);
    if !holds {
        state.trail.skipped(link.index.into());
    }
    holds
}

/// Goes on to the instruction's operation, which is the next link, or past it.
#[inline(always)]
fn guard(condition: Condition, state: &mut State, links: &[Link]) -> usize {
    let [link, _, _, ..] = links else { return cut_short() };
    match passes(condition, state, link) {
        true => go_on(state, &links[1..]),
        false => go_on(state, &links[2..]),
    }
}

#[inline(always)]
fn branch(condition: Condition, state: &mut State, links: &[Link]) -> usize {
    let [link, _, ..] = links else { return cut_short() };
    match passes(condition, state, link) {
        true => {
            attempt(state, links, |link| Some(Branch { target: link.fields.value.unpack()? }), end)
        }
        false => DONE,
    }
}

/// What follows an instruction that ends its block.
#[inline(always)]
fn end(_: &mut State, _: &[Link]) -> usize {
    DONE
}

/// One routine for a comparison and the branch after it, which is how most blocks end.
fn with_branch(operation: &Operation, next: &Instruction) -> Option<Step> {
    if matches!(next.operation, Branch { .. }) && next.check == Check::None {
        for_condition!(next.condition, IF, {
            #[inline(always)]
            fn rest(state: &mut State, links: &[Link]) -> usize {
                branch(IF, state, links)
            }
            form!(operation, rest, [n flag value] Compare { n, operand: Immediate { rotated: flag, value } });
            form!(operation, rest, [n m] Compare { n, operand: Operand::Register(m) });
            form!(operation, rest, [d n flag value] Subtract(Data { d, n, operand: Immediate { rotated: flag, value }, set_flags: true }));
        });
    }
    None
}

/// The routine for an operation of a usual form.
fn usual(operation: &Operation) -> Option<Step> {
    macro_rules! one {
        ($($form:tt)*) => {
            form!(operation, go_on, $($form)*)
        };
    }
    // `$each` is given a form's fields and its second operand, and then `$more`.
    macro_rules! operands {
        ($each:ident $($more:tt)*) => {
            $each!([flag value] (Immediate { rotated: flag, value }) $($more)*);
            $each!([m] (Operand::Register(m)) $($more)*);
            $each!([m amount] (Shifted { m, shift: Shift::Left, amount }) $($more)*);
            $each!([m amount] (Shifted { m, shift: Shift::Right, amount }) $($more)*);
            $each!([m amount] (Shifted { m, shift: Shift::RightSigned, amount }) $($more)*);
            $each!([m amount] (Shifted { m, shift: Shift::Rotate, amount }) $($more)*);
        };
    }
    macro_rules! data {
        ([$($name:ident)*] ($($operand:tt)*) $op:ident $flags:tt) => {
            one!([d n $($name)*] $op(Data { d, n, operand: $($operand)*, set_flags: $flags }))
        };
    }
    macro_rules! moves {
        ([$($name:ident)*] ($($operand:tt)*) $op:ident $flags:tt) => {
            one!([d $($name)*] $op { d, operand: $($operand)*, set_flags: $flags })
        };
    }
    macro_rules! tests {
        ([$($name:ident)*] ($($operand:tt)*) $op:ident) => {
            one!([n $($name)*] $op { n, operand: $($operand)* })
        };
    }
    macro_rules! with_and_without_flags {
        ($each:ident: $($op:ident)*) => {
            $(operands!($each $op false); operands!($each $op true);)*
        };
    }
    macro_rules! transfers {
        ($($size:ident)*) => {$(
            transfers!($size, [n value] Offset { n, offset: value });
            transfers!($size, [n m amount] Indexed { n, m, shift: amount });
            transfers!($size, [n value] PreIndexed { n, offset: value });
            transfers!($size, [n value] PostIndexed { n, offset: value });
        )*};
        ($size:ident, [$($name:ident)*] $($at:tt)*) => {
            one!([d flag $($name)*] Load { t: d, at: $($at)*, size: $size, signed: flag });
            one!([a $($name)*] Store { t: a, at: $($at)*, size: $size });
        };
    }
    with_and_without_flags!(data: Add AddWithCarry Subtract SubtractWithCarry ReverseSubtract);
    with_and_without_flags!(data: And AndNot Or Xor);
    with_and_without_flags!(moves: Move MoveNot);
    operands!(tests Compare);
    operands!(tests Test);
    operands!(tests TestEqual);
    transfers!(Word Half Byte);
    one!([d value] Load { t: d, at: Literal(value), size: Word, signed: false });
    one!([d n m flag shift] ShiftByRegister { shift, d, n, m, set_flags: flag });
    one!([d n m flag] Multiply { d, n, m, set_flags: flag });
    one!([d n m a flag] MultiplyAccumulate { d, n, m, a, subtract: flag });
    one!([d a n m flag] LongMultiply { d: Pair { low: d, high: a }, n, m, signed: false, accumulate: flag });
    one!([d a n m flag] LongMultiply { d: Pair { low: d, high: a }, n, m, signed: true, accumulate: flag });
    one!([d n m flag] Divide { d, n, m, signed: flag });
    one!([d m flag] Extend { d, m, rotation: 0, size: Byte, signed: flag, add: None });
    one!([d m flag] Extend { d, m, rotation: 0, size: Half, signed: flag, add: None });
    one!([d m] CountLeadingZeros { d, m });
    form!(operation, end, [n flag value] CompareBranch { n, nonzero: flag, target: value });
    form!(operation, end, [value] Call { target: value });
    form!(operation, end, [m] BranchExchange { m });

    // These have too many fields, or write the stack pointer.
    macro_rules! whole {
        ($($kind:pat),*) => {
            match operation {
                $($kind => |state, links| {
                    let operation = |link: &Link| match link.instruction.operation {
                        it @ $kind => Some(it),
                        _ => None,
                    };
                    attempt(state, links, operation, go_on)
                },)*
                _ => return None,
            }
        };
    }
    let routine: Routine = whole!(
        Add(Data { operand: Immediate { .. }, .. }),
        Subtract(Data { operand: Immediate { .. }, .. }),
        ExtractField { .. },
        LoadPc { .. },
        LoadDual { .. },
        StoreDual { .. },
        LoadMultiple { .. },
        StoreMultiple { .. }
    );
    Some((routine, Fields::default()))
}
