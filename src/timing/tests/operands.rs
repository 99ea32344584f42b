//! The branch-free operand rules against the tables that they were derived from (the CMEmu
//! authors' fit to silicon), written out plainly.

use crate::isa::Variable;
use crate::timing::{OPERAND_CLASSES, operands};
use crate::value::Words;

fn corners() -> Vec<u32> {
    let powers = (0..32).flat_map(|bit| [1u32 << bit, (1 << bit) - 1, (1 << bit) + 1, 3 << bit]);
    powers.flat_map(|value| [value, value.wrapping_neg()]).collect()
}

fn divide(signed: bool, a: u32, b: u32) -> u32 {
    if a == 0 || b == 0 {
        return 2;
    }
    let size = |value: u32| if signed { (value as i32).unsigned_abs() } else { value };
    let mut bits = size(a).ilog2() as i32 - size(b).ilog2() as i32;
    if signed && (b as i32) < 0 {
        bits += i32::from(size(b).is_power_of_two()) - i32::from(a == 1 << 31);
    }
    if bits < 0 { 3 } else { 5 + bits as u32 / 4 }
}

fn multiply(signed: bool, accumulate: bool, n: u32, m: u32) -> u32 {
    let halves = |value: u32| match (value >> 16, value & 0xffff) {
        (0, 0) => '0',
        (0, _) => 'L',
        (_, 0) => 'H',
        _ => 'B',
    };
    let negative = u32::from(signed && (n | m) >> 31 == 1);
    let (plain, accumulating, sign) = match (halves(n), halves(m)) {
        ('0', _) | (_, '0') | ('L', 'L') => (3, 3, 0),
        ('H', 'H') => (3, 5, negative),
        (_, 'L') => (4, 5, 0),
        ('L', _) => (4, 5, negative),
        ('H', _) => (4, 6, 0),
        (_, 'H') => (4, 6, negative),
        _ => (5, 7, 0),
    };
    sign + if accumulate { accumulating } else { plain }
}

#[test]
fn operand_classes_follow_the_tables() {
    let corners = corners();
    for (&a, &b) in corners.iter().flat_map(|a| corners.iter().map(move |b| (a, b))) {
        for signed in [false, true] {
            let found = operands::cycles(&mut Words, Variable::Divide { signed }, a, b);
            assert_eq!(found, divide(signed, a, b), "{a:#x} / {b:#x}, signed: {signed}");
            assert!(found < OPERAND_CLASSES);
            for accumulate in [false, true] {
                let operation = Variable::LongMultiply { signed, accumulate };
                let found = operands::cycles(&mut Words, operation, a, b);
                assert_eq!(
                    found,
                    multiply(signed, accumulate, a, b),
                    "{a:#x}, {b:#x}, {operation:?}"
                );
            }
        }
    }
}
