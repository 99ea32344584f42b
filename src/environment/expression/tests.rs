//! Programs are checked against Rust's own `i128`, `f32` and `f64`.

use super::*;
use crate::environment::{Limits, ValueType};
use crate::value::Words;

fn operand(name: &str, slot: u32, type_name: &str) -> Operand {
    Operand {
        name: name.to_owned(),
        load: Load { source: Source::Input, slot },
        value_type: ValueType::named(type_name).unwrap(),
        limits: Limits::default(),
        each_read: false,
    }
}

fn reader(raws: &[u64]) -> impl FnMut(&mut Words, Load) -> [u32; 2] {
    |_, load| [0, 32].map(|shift| (raws[load.slot as usize] >> shift) as u32)
}

fn condition(text: &str, operands: &[Operand]) -> Result<Program, ExpressionError> {
    Lowering::new(Scope::new(operands)).condition(text, true)
}

/// `text` over `a` and `b`, stored in a variable: a function of their raw bits.
fn function(text: &str, types: [&str; 3]) -> impl Fn(u64, u64) -> u64 + use<> {
    let operands = [operand("a", 0, types[0]), operand("b", 1, types[1])];
    let program =
        Lowering::new(Scope::new(&operands)).assignment(text, &operand("r", 0, types[2])).unwrap();
    move |a, b| {
        let [low, high] = program.value(&mut Words, reader(&[a, b]));
        u64::from(high) << 32 | u64::from(low)
    }
}

/// Bits with long runs of ones and zeros, which find carries and ties.
fn awkward(random: &mut fastrand::Rng) -> u64 {
    match random.u8(..4) {
        0 => random.u64(..),
        1 => random.i64(-3..=3) as u64,
        _ => (0..random.u8(1..5)).fold(0, |bits, _| bits ^ (u64::MAX << random.u8(..64))),
    }
}

type Model = fn(i128, i128) -> Option<i128>;
const OPERATORS: [(&str, Model); 16] = [
    ("A + B", i128::checked_add),
    ("A - B", i128::checked_sub),
    ("A * B", i128::checked_mul),
    ("A / B", |a, b| Some(a.checked_div(b).unwrap_or(0))),
    ("A % B", |a, b| Some(a.checked_rem(b).unwrap_or(a))),
    ("A & B", |a, b| Some(a & b)),
    ("A | ~B", |a, b| Some(a | !b)),
    ("-A ^ B", |a, b| Some(-a ^ b)),
    ("A << (B & 39)", |a, b| a.checked_mul(1 << (b & 39))),
    ("A >> B % 100", |a, b| Some(a >> (b % 100).max(0))),
    ("A < B", |a, b| Some((a < b).into())),
    ("A >= B", |a, b| Some((a >= b).into())),
    ("A != B", |a, b| Some((a != b).into())),
    ("A & 1 ? B : !B", |a, b| Some(if a & 1 != 0 { b } else { (b == 0).into() })),
    ("min(A, B)", |a, b| Some(a.min(b))),
    ("max(abs(A), B)", |a, b| Some(a.abs().max(b))),
];

fn random_expression(
    random: &mut fastrand::Rng,
    depth: u8,
    values: &[i128],
) -> Option<(String, i128)> {
    if depth == 0 {
        let (index, constant) = (random.usize(..=values.len()), i128::from(awkward(random) as i32));
        return Some(
            values
                .get(index)
                .map_or((format!("({constant})"), constant), |&value| (format!("v{index}"), value)),
        );
    }
    let (form, model) = OPERATORS[random.usize(..OPERATORS.len())];
    let other_depth = random.u8(..depth);
    let (a, b) = (
        random_expression(random, depth - 1, values)?,
        random_expression(random, other_depth, values)?,
    );
    Some((format!("({})", form.replace('A', &a.0).replace('B', &b.0)), model(a.1, b.1)?))
}

#[test]
fn integers_do_not_wrap() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut checked = 0;
    for _ in 0..4000 {
        let (mut operands, mut raws, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, type_name) in (0..).zip(["u8", "i16", "u32", "i32", "u64", "i64"]) {
            let mut operand = operand(&format!("v{slot}"), slot, type_name);
            let of = &operand.value_type;
            let mut three = [0; 3].map(|_| awkward(&mut random) >> (64 - of.bits));
            three.sort_by_key(|&raw| of.whole(raw));
            raws.push(three[1]);
            values.push(of.whole(three[1]));
            operand.limits.range = random.bool().then_some([three[0], three[2]]);
            operands.push(operand);
        }
        let Some((text, value)) = random_expression(&mut random, 3, &values) else { continue };
        match condition(&format!("{text} == {value} && {text} != {}", value ^ 1), &operands) {
            Err(ExpressionError::TooWide) => continue,
            program => {
                assert!(program.unwrap().truth(&mut Words, reader(&raws)), "{text} on {values:?}")
            }
        }
        checked += 1;
    }
    assert!(checked > 3500, "only {checked} were narrow enough");
}

#[test]
fn floats_and_doubles_round_as_the_host_does() {
    type Model = fn(u64, u64) -> u64;
    fn double(raw: u64) -> f64 {
        f64::from_bits(raw)
    }
    fn single(raw: u64) -> f32 {
        f32::from_bits(raw as u32)
    }
    fn bits(real: f64) -> u64 {
        if real.is_nan() { f64::NAN } else { real }.to_bits()
    }
    let cases: [(&str, [&str; 3], Model); 12] = [
        ("a + b", ["f64"; 3], |a, b| bits(double(a) + double(b))),
        ("a - b", ["f64"; 3], |a, b| bits(double(a) - double(b))),
        ("a * b", ["f64"; 3], |a, b| bits(double(a) * double(b))),
        ("a / b", ["f64"; 3], |a, b| bits(double(a) / double(b))),
        ("a + b", ["f64", "f32", "f64"], |a, b| bits(double(a) + f64::from(single(b)))),
        ("a * 0.1 - b", ["f32", "f32", "f64"], |a, b| bits((single(a) * 0.1 - single(b)).into())),
        ("a * 0.1", ["i64", "u8", "f64"], |a, _| bits(a as i64 as f64 * 0.1)),
        ("a", ["u64", "u8", "f32"], |a, _| (a as f32).to_bits().into()),
        ("a == a ? a : 0", ["f64", "u8", "f32"], |a, _| {
            if double(a).is_nan() { 0 } else { (double(a) as f32).to_bits().into() }
        }),
        ("a", ["f64", "u8", "i64"], |a, _| double(a) as i64 as u64),
        ("a <= b", ["f64", "f64", "u8"], |a, b| (double(a) <= double(b)).into()),
        ("a != b", ["f32", "f32", "u8"], |a, b| (single(a) != single(b)).into()),
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for (text, types, model) in cases {
        let compiled = function(text, types);
        for _ in 0..4000 {
            let a = awkward(&mut random);
            let near = a.wrapping_add(awkward(&mut random) >> 6) ^ (random.u64(..2) << 63);
            let b = if random.bool() { near } else { awkward(&mut random) };
            assert_eq!(compiled(a, b), model(a, b), "{text} on {types:?}: {a:#x}, {b:#x}");
        }
    }
}

#[test]
fn precedence_and_literals_are_c() {
    let truths = [
        "1 + 2 * 3 == 7 && 7 - 2 - 1 == 4 && 1 << 2 + 1 == 8",
        "(6 & 3 == 2) == 0 && (1 | 6 ^ 3 & 5) == 7 && (1 || 0 && 0)",
        "(0 ? 1 : 0 ? 2 : 3) == 3 && -7 / 2 == -3 && -7 % 2 == -1 && -7 >> 1 == -4",
        r"0x1Fu + 0b11 + 010 == 42 && 'A' == 65 && '\n' == 10 && '\x7f' == 127 && true",
        "1.5e1 == 15 && .5f + 0.25 == 0.75 && 0xffffffff + 1 > 0xffffffff",
    ];
    for text in truths {
        assert!(condition(text, &[]).unwrap().truth(&mut Words, reader(&[])), "{text}");
    }
}

#[test]
fn arrays_take_computed_indices() {
    let operands = [operand("f[0]", 0, "u8"), operand("f[1]", 1, "u8"), operand("f[2]", 2, "u8")];
    let program = condition("f[f[0]] == 9", &operands).unwrap();
    let holds = |raws: [u64; 3]| program.truth(&mut Words, reader(&raws));
    assert_eq!([[1, 9, 0], [2, 9, 0], [2, 0, 9], [9, 9, 9]].map(holds), [true, false, true, false]);
}

#[test]
fn nesting_is_limited_long_before_length() {
    let operands = [operand("a", 0, "u8")];
    let nested = |depth| format!("{}a{}", "(a||a&&a|a^a&a==a<a+".repeat(depth), ")".repeat(depth));
    assert!(condition(&nested(MOST_DEPTH), &operands).is_ok());
    for text in [nested(MOST_DEPTH + 1), "!".repeat(100_000), "a?a:".repeat(100_000)] {
        assert_eq!(condition(&text, &operands).unwrap_err(), ExpressionError::TooDeep);
    }
    let sum = condition(&format!("{}0 == 30000", "a + ".repeat(10_000)), &operands).unwrap();
    assert!(sum.truth(&mut Words, reader(&[3])));
    let endless = condition(&"a + ".repeat(MOST_STEPS), &operands);
    assert_eq!(endless.unwrap_err(), ExpressionError::TooManySteps);
}

/// The catalogued check values, which are those of the text "123456789".
#[test]
fn a_crc_is_that_of_its_standard() {
    let of = |check: &str| {
        let text = format!("crc({check}, a, b, 51, 52, 53, 54, 55, 56, 57)");
        function(&text, ["u8", "u8", "u32"])(49, 50)
    };
    assert_eq!(of("0xa001, 0xffff"), 0x4b37);
    assert_eq!(of("0xedb88320, 0xffffffff") ^ 0xffff_ffff, 0xcbf4_3926);
}
