//! Arithmetic, logic, moves and shifts.
//!
//! Flags are stated as comparisons of the operands, so that a condition simplifies to the
//! comparison that the programmer wrote.

use super::{read, write};
use crate::isa::{Data, Operand, Processor, Register, Shift};
use crate::value::{Binary, Compare, Logic, Unary};

impl Shift {
    /// A match on constants, so that the concrete domain needs no second dispatch.
    #[inline(always)]
    fn apply<P: Processor>(self, p: &mut P, value: P::Word, amount: P::Word) -> P::Word {
        match self {
            Self::Left => p.binary(Binary::ShiftLeft, value, amount),
            Self::Right => p.binary(Binary::ShiftRight, value, amount),
            Self::RightSigned => p.binary(Binary::ShiftRightSigned, value, amount),
            Self::Rotate => p.binary(Binary::RotateRight, value, amount),
        }
    }
}

#[inline(always)]
pub fn value_of<P: Processor>(p: &mut P, operand: &Operand) -> P::Word {
    match *operand {
        Operand::Immediate { value, .. } => p.word(value),
        Operand::Register(m) => read(p, m),
        Operand::Shifted { m, shift, amount } => {
            let (value, amount) = (read(p, m), p.word(amount.into()));
            shift.apply(p, value, amount)
        }
        Operand::RotatedThroughCarry(m) => {
            let (value, carry) = (read(p, m), p.registers().flags.carry);
            let (top, none) = (p.word(1 << 31), p.word(0));
            let top = p.select(carry, top, none);
            let rest = p.binary_with(Binary::ShiftRight, value, 1);
            p.binary(Binary::Or, top, rest)
        }
    }
}

#[inline(always)]
fn is_negative<P: Processor>(p: &mut P, value: P::Word) -> P::Bit {
    p.compare_with(Compare::LessSigned, value, 0)
}

#[inline(always)]
pub fn set_negative_and_zero<P: Processor>(p: &mut P, result: P::Word) {
    p.registers().flags.negative = is_negative(p, result);
    p.registers().flags.zero = p.compare_with(Compare::Equal, result, 0);
}

/// Comes before the result is written, which may replace the operand's register.
#[inline(always)]
fn set_logical_flags<P: Processor>(p: &mut P, result: P::Word, operand: &Operand) {
    set_negative_and_zero(p, result);
    let (m, last_out) = match *operand {
        Operand::Immediate { rotated: true, value } => {
            p.registers().flags.carry = p.bit(value >> 31 != 0);
            return;
        }
        Operand::Immediate { .. } | Operand::Register(_) => return,
        Operand::Shifted { m, shift: Shift::Left, amount } => (m, 32 - amount),
        Operand::Shifted { m, amount, .. } => (m, amount - 1),
        Operand::RotatedThroughCarry(m) => (m, 0),
    };
    let value = read(p, m);
    p.registers().flags.carry = p.test(value, last_out.into());
}

/// The flags of `result`, which is `a - b`, less one if there is a `borrow`.
#[inline(always)]
fn set_difference_flags<P: Processor>(
    p: &mut P,
    [a, b]: [P::Word; 2],
    borrow: P::Bit,
    result: P::Word,
) {
    let below = is_below(p, Compare::LessUnsigned, [a, b], borrow);
    let truly_negative = is_below(p, Compare::LessSigned, [a, b], borrow);
    let negative = is_negative(p, result);
    p.registers().flags.negative = negative;
    p.registers().flags.carry = p.negate(below);
    p.registers().flags.overflow = p.logic(Logic::Xor, negative, truly_negative);
    p.registers().flags.zero = match p.decided(borrow) {
        Some(false) => p.compare(Compare::Equal, a, b),
        _ => p.compare_with(Compare::Equal, result, 0),
    };
}

/// `a < b`, or `a <= b` if `or_equal`.
#[inline(always)]
fn is_below<P: Processor>(
    p: &mut P,
    less: Compare,
    [a, b]: [P::Word; 2],
    or_equal: P::Bit,
) -> P::Bit {
    if p.decided(or_equal) == Some(false) {
        return p.compare(less, a, b);
    }
    let above = p.compare(less, b, a);
    let at_most = p.negate(above);
    if p.decided(or_equal) == Some(true) {
        return at_most;
    }
    let below = p.compare(less, a, b);
    p.select_bit(or_equal, at_most, below)
}

#[inline(always)]
fn sum<P: Processor>(p: &mut P, a: P::Word, b: P::Word, set_flags: bool) -> P::Word {
    let result = p.binary(Binary::Add, a, b);
    if set_flags {
        // a + b = a - !b - 1
        let (inverse, borrow) = (p.unary(Unary::Not, b), p.bit(true));
        set_difference_flags(p, [a, inverse], borrow, result);
    }
    result
}

#[inline(always)]
fn difference<P: Processor>(p: &mut P, a: P::Word, b: P::Word, set_flags: bool) -> P::Word {
    let result = p.binary(Binary::Sub, a, b);
    if set_flags {
        let borrow = p.bit(false);
        set_difference_flags(p, [a, b], borrow, result);
    }
    result
}

#[inline(always)]
pub fn add<P: Processor>(p: &mut P, fields: &Data) {
    let (a, b) = (read(p, fields.n), value_of(p, &fields.operand));
    let result = sum(p, a, b, fields.set_flags);
    write(p, fields.d, result);
}

#[inline(always)]
pub fn subtract<P: Processor>(p: &mut P, fields: &Data, reversed: bool) {
    let (a, b) = (read(p, fields.n), value_of(p, &fields.operand));
    let (a, b) = if reversed { (b, a) } else { (a, b) };
    let result = difference(p, a, b, fields.set_flags);
    write(p, fields.d, result);
}

/// `adc` when `op` adds, `sbc` when it subtracts.
#[inline(always)]
pub fn with_carry<P: Processor>(p: &mut P, fields: &Data, op: Binary) {
    let (a, b) = (read(p, fields.n), value_of(p, &fields.operand));
    let carry = p.registers().flags.carry;
    let borrow = p.negate(carry);
    let extra = p.widen(if op == Binary::Add { carry } else { borrow });
    let partial = p.binary(op, a, b);
    let result = p.binary(op, partial, extra);
    if fields.set_flags {
        let subtracted = if op == Binary::Add { p.unary(Unary::Not, b) } else { b };
        set_difference_flags(p, [a, subtracted], borrow, result);
    }
    write(p, fields.d, result);
}

#[inline(always)]
pub fn compare<P: Processor>(p: &mut P, n: Register, operand: &Operand) {
    let (a, b) = (read(p, n), value_of(p, operand));
    difference(p, a, b, true);
}

#[inline(always)]
pub fn compare_negative<P: Processor>(p: &mut P, n: Register, operand: &Operand) {
    let (a, b) = (read(p, n), value_of(p, operand));
    sum(p, a, b, true);
}

#[inline(always)]
pub fn logical<P: Processor>(p: &mut P, fields: &Data, op: Binary, invert: bool) {
    let (a, b) = (read(p, fields.n), value_of(p, &fields.operand));
    let b = if invert { p.unary(Unary::Not, b) } else { b };
    let result = p.binary(op, a, b);
    if fields.set_flags {
        set_logical_flags(p, result, &fields.operand);
    }
    write(p, fields.d, result);
}

#[inline(always)]
pub fn test<P: Processor>(p: &mut P, n: Register, operand: &Operand, op: Binary) {
    let (a, b) = (read(p, n), value_of(p, operand));
    let result = p.binary(op, a, b);
    set_logical_flags(p, result, operand);
}

#[inline(always)]
pub fn copy<P: Processor>(
    p: &mut P,
    d: Register,
    operand: &Operand,
    set_flags: bool,
    invert: bool,
) {
    let value = value_of(p, operand);
    let result = if invert { p.unary(Unary::Not, value) } else { value };
    if set_flags {
        set_logical_flags(p, result, operand);
    }
    write(p, d, result);
}

#[inline(always)]
pub fn move_top<P: Processor>(p: &mut P, d: Register, top: u16) {
    let old = read(p, d);
    let bottom = p.binary_with(Binary::And, old, 0xffff);
    let result = p.binary_with(Binary::Or, bottom, u32::from(top) << 16);
    write(p, d, result);
}

#[inline(always)]
pub fn shift_by_register<P: Processor>(
    p: &mut P,
    shift: Shift,
    d: Register,
    [n, m]: [Register; 2],
    set_flags: bool,
) {
    let (value, amount) = (read(p, n), read(p, m));
    let amount = p.binary_with(Binary::And, amount, 0xff);
    let result = shift.apply(p, value, amount);
    if set_flags {
        let one_less = p.binary_with(Binary::Sub, amount, 1);
        let nearly = shift.apply(p, value, one_less);
        let last_out = p.test(nearly, if shift == Shift::Left { 31 } else { 0 });
        let unmoved = p.compare_with(Compare::Equal, amount, 0);
        let old = p.registers().flags.carry;
        p.registers().flags.carry = p.select_bit(unmoved, old, last_out);
        set_negative_and_zero(p, result);
    }
    write(p, d, result);
}
