//! The solver against brute force, and each translation against concrete words.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use fastrand::Rng;

use super::problem::{Step, Verdict};
use super::translate::Translation;
use super::{Answer, Deadline, Query, Session, Solver};
use crate::value::random::*;
use crate::value::{
    Binary, Compare, Domain, Evaluator, Float, Logic, Node, Range, Rounding, Term, Terms,
};

const AMPLE: Duration = Duration::from_secs(600);

fn query<'a>(facts: &'a [Term], assumptions: &'a [Term]) -> Query<'a> {
    Query { facts, assumptions, horizon: Term::FIRST, limit: AMPLE, stop: &|| false }
}

/// Asserts that once the variables are pinned, the results can have their values and no others.
fn assert_forced(terms: &mut Terms, pins: &[(Term, u32)], results: &[(Term, u32)], case: &str) {
    let mut all_equal = |pairs: &[(Term, u32)]| {
        pairs.iter().fold(Term::TRUE, |all, &(term, value)| {
            let equal = terms.compare_with(Compare::Equal, term, value);
            terms.logic(Logic::And, all, equal)
        })
    };
    let (pinned, right) = (all_equal(pins), all_equal(results));
    let wrong = terms.negate(right);
    let mut session = Session::new(Term::FIRST);
    session.assert(terms, pinned);
    assert!(matches!(session.check(terms, &[right], AMPLE, &|| false), Answer::Sat(_)), "{case}");
    assert_eq!(session.check(terms, &[wrong], AMPLE, &|| false), Answer::Unsat(vec![0]), "{case}");
}

#[test]
fn each_operation_is_translated_exactly_at_every_width() {
    for mut rng in cases(60).map(Rng::with_seed) {
        let mut terms = Terms::new();
        let pins @ [(a, x), (b, y)] = [word(&mut rng), word(&mut rng)]
            .map(|value| (terms.variable(range_around(&mut rng, value)), value));
        let mut results = Vec::from(UNARY.map(|op| (terms.unary(op, a), op.apply(x))));
        results.extend(BINARY.map(|op| (terms.binary(op, a, b), op.apply(x, y))));
        results.extend(COMPARE.map(|op| (terms.compare(op, a, b), op.apply(x, y).into())));
        let case = format!("{:x?}", (x, terms.range(a), y, terms.range(b)));
        assert_forced(&mut terms, &pins, &results, &case);
    }
}

#[test]
fn floats_agree_with_the_theory_in_every_rounding_mode() {
    for mut rng in cases(1).map(Rng::with_seed) {
        for (op, rounding) in FLOAT.into_iter().flat_map(|op| ROUNDING.map(|mode| (op, mode))) {
            let mut terms = Terms::new();
            let pins = [(); 3].map(|()| (terms.variable(Range::FULL), float(&mut rng)));
            let result = terms.float(op, pins.map(|pin| pin.0), rounding);
            let expected = op.apply(pins.map(|pin| pin.1), rounding);
            assert_forced(&mut terms, &pins, &[(result, expected)], &format!("{op:?} {pins:x?}"));
        }
    }
}

/// On constants Bitwuzla computes the result itself, which is quick enough for many cases.
#[test]
fn float_arithmetic_agrees_with_bitwuzla_and_the_host() {
    for mut rng in cases(2_000).map(Rng::with_seed) {
        let (op, rounding) = (pick(&mut rng, &FLOAT), pick(&mut rng, &ROUNDING));
        let mut operands = [(); 3].map(|()| float(&mut rng));
        if rng.u8(..4) == 0 {
            operands[1] = (operands[0] ^ 1 << 31).wrapping_add(rng.u32(..2));
        }
        let [a, b, c, result] = [0, 1, 2, 3].map(Term::from_index);
        let nodes = operands.map(Node::Constant).into_iter();
        let nodes = nodes.chain([Node::Float(op, [a, b, c], rounding)]);
        let steps = nodes.map(|node| Step { node, range: Range::FULL });
        let steps: Vec<_> = [a, b, c, result].into_iter().zip(steps).collect();
        let mut translation = Translation::new(false);
        let deadline = Deadline::after(AMPLE, &|| false);
        translation.extend(&steps, deadline).unwrap();
        assert_eq!(translation.check(&[], deadline), Some(true));
        let ours = op.apply(operands, rounding);
        assert_eq!(ours, translation.value(result), "{op:?} {rounding:?} {operands:x?}");
        let [x, y, z] = operands.map(f32::from_bits);
        let host = match op {
            Float::Add => x + y,
            Float::Mul => x * y,
            Float::Div => x / y,
            Float::Sqrt => x.sqrt(),
            Float::MulAdd => x.mul_add(y, z),
            _ => continue,
        };
        let host = if host.is_nan() { Float::NAN } else { host.to_bits() };
        assert_eq!(op.apply(operands, Rounding::NearestEven), host, "{op:?} {operands:x?}");
    }
}

#[test]
fn answers_and_cores_agree_with_brute_force() {
    const STEPS: usize = 14;
    let (mut solver, mut refuted, mut satisfied) = (Solver::new(), 0, 0);
    for seed in cases(100) {
        let (mut rng, mut terms) = (Rng::with_seed(!seed), Terms::new());
        let variables = [(); 3].map(|()| {
            let low = word(&mut rng).wrapping_sub(rng.u32(..8));
            let range = Range::between(low, low.wrapping_add(pick(&mut rng, &[3, 20, 27])));
            terms.variable(range.narrowed(Range::with_bits(rng.u32(..8) & rng.u32(..8), low)))
        });
        let mut program = Program::new(&mut terms, seed, variables.to_vec());
        program.run(&mut terms, STEPS);
        let [xs, ys, zs] = variables.map(|v| terms.range(v).values().collect::<Vec<_>>());
        let pairs = xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
        let runs: Vec<_> = (pairs.flat_map(|(x, y)| zs.iter().map(move |&z| [x, y, z])))
            .map(|inputs| concretely(seed, &inputs, STEPS))
            .collect();
        let (values, mut session) = (program.values(), Session::new(Term::FIRST));
        // Each condition says that one value is below what it is in some run, or is not.
        // Most agree with one run, so that refutations are not all trivial.
        let favoured = &runs[rng.usize(..runs.len())];
        let mut condition = || {
            let index = rng.usize(..values.len());
            let limit = runs[rng.usize(..runs.len())][index];
            let truth = (favoured[index] < limit) != (rng.u8(..4) == 0);
            let below = terms.compare_with(Compare::LessUnsigned, values[index], limit);
            let holds: Vec<_> = runs.iter().map(|run| (run[index] < limit) == truth).collect();
            (if truth { below } else { terms.negate(below) }, holds)
        };
        let (conditions, holds): (Vec<_>, Vec<_>) = (0..9).map(|_| condition()).unzip();
        session.assert(&terms, conditions[0]);
        for first in [1, 3, 5] {
            let assumptions = &conditions[first..first + 4];
            let possible = |core: &[usize]| {
                (0..runs.len())
                    .any(|run| holds[0][run] && core.iter().all(|i| holds[first + i][run]))
            };
            let whole = query(&conditions[..1], assumptions);
            let horizon = pick(&mut rng, &values);
            let shallow = solver.check(&terms, &Query { horizon, ..whole });
            assert!(!matches!(shallow, Answer::Unsat(core) if possible(&core)), "seed {seed}");
            let incremental = session.check(&terms, assumptions, AMPLE, &|| false);
            for answer in [solver.check(&terms, &whole), solver.check(&terms, &whole), incremental]
            {
                match answer {
                    Answer::Unknown => panic!("seed {seed}: no answer"),
                    Answer::Unsat(core) => {
                        assert!(!possible(&core), "seed {seed}");
                        refuted += 1;
                    }
                    Answer::Sat(model) => {
                        let mut evaluator = Evaluator::new(&terms, &model);
                        let mut all = assumptions.iter().chain(&conditions[..1]);
                        assert!(all.all(|&term| evaluator.value(term) == 1), "seed {seed}");
                        assert!(model.iter().all(|(term, x)| terms.range(term).contains(x)));
                        satisfied += 1;
                    }
                }
            }
        }
    }
    assert!(refuted > 100 && satisfied > 100, "{refuted} {satisfied}");
}

#[test]
fn an_unknown_takes_exactly_the_values_of_its_range() {
    for mut rng in cases(300).map(Rng::with_seed) {
        let (mut terms, centre) = (Terms::new(), word(&mut rng));
        let range = range_around(&mut rng, centre);
        let (x, copy) = (terms.variable(range), terms.variable(Range::FULL));
        let mut session = Session::new(Term::FIRST);
        let same = terms.compare(Compare::Equal, x, copy);
        session.assert(&terms, same);
        let (low, high) = range.ends();
        for probe in [low, high, low.wrapping_sub(1), high.wrapping_add(1), centre ^ 4, !centre] {
            let is_probe = terms.compare_with(Compare::Equal, copy, probe);
            let answer = session.check(&terms, &[is_probe], AMPLE, &|| false);
            assert_eq!(
                matches!(answer, Answer::Sat(_)),
                range.contains(probe),
                "{range:?} {probe}"
            );
        }
    }
}

fn factoring(terms: &mut Terms, product: u32, most: u32) -> Term {
    let [a, b] = [(); 2].map(|()| terms.variable(Range::between(2, most)));
    let multiplied = terms.binary(Binary::Mul, a, b);
    terms.compare_with(Compare::Equal, multiplied, product)
}

#[test]
fn bisection_finds_factors_exactly_when_trial_division_does() {
    let (mut found, mut refuted) = (0, 0);
    for mut rng in cases(200).map(Rng::with_seed) {
        let (mut terms, most) = (Terms::new(), rng.u32(300..3000));
        let product = rng.u32(4..most * most);
        let fact = factoring(&mut terms, product, most);
        let Ok(groups) = super::slice::split(&terms, &query(&[fact], &[])) else { continue };
        let has_factors =
            (2..=most).any(|a| product % a == 0 && (2..=most).contains(&(product / a)));
        match groups[0].problem.bisect() {
            Some(Verdict::Sat(factors)) if factors[0] * factors[1] == product => found += 1,
            Some(Verdict::Unsat(_)) if !has_factors => refuted += 1,
            _ => panic!("{product} up to {most}"),
        }
    }
    assert!(found > 20 && refuted > 20, "{found} {refuted}");
}

#[test]
fn the_cache_ignores_names_but_not_ranges() {
    let (mut terms, mut solver) = (Terms::new(), Solver::new());
    let [first, renamed, narrower] =
        [1020, 1020, 1010].map(|most| factoring(&mut terms, 1009 * 1013, most));
    assert!(matches!(solver.check(&terms, &query(&[first], &[])), Answer::Sat(_)));
    let hurried = Query { limit: Duration::ZERO, ..query(std::slice::from_ref(&renamed), &[]) };
    let Answer::Sat(model) = solver.check(&terms, &hurried) else { panic!("not cached") };
    assert_eq!(Evaluator::new(&terms, &model).value(renamed), 1);
    assert_eq!(solver.check(&terms, &query(&[], &[first, narrower])), Answer::Unsat(vec![1]));
}

#[test]
fn a_hard_query_stops_when_told_and_the_session_goes_on() {
    let mut terms = Terms::new();
    let [a, b] = [(); 2].map(|()| terms.variable(Range::FULL));
    let prime = 0x7fff_ffff_ffff_ffe7_u64;
    let halves = [(Binary::Mul, prime as u32), (Binary::MulHighUnsigned, (prime >> 32) as u32)];
    let hard = halves.map(|(op, half)| {
        let computed = terms.binary(op, a, b);
        terms.compare_with(Compare::Equal, computed, half)
    });
    let looks = AtomicU32::new(0);
    let stop = || looks.fetch_add(1, Ordering::Relaxed) > 50;
    assert_eq!(
        Solver::new().check(&terms, &Query { stop: &stop, ..query(&hard, &[]) }),
        Answer::Unknown
    );
    let mut session = Session::new(Term::FIRST);
    assert_eq!(
        session.check(&terms, &hard, Duration::from_millis(100), &|| false),
        Answer::Unknown
    );
    let easy = terms.compare(Compare::LessSigned, a, b);
    assert!(matches!(session.check(&terms, &[easy], AMPLE, &|| false), Answer::Sat(_)));
}

#[test]
fn a_deep_condition_needs_no_stack() {
    let mut terms = Terms::new();
    let bits = [(); 7].map(|()| terms.variable(Range::BIT));
    let steps = [Logic::Xor, Logic::And, Logic::Xor, Logic::Or].into_iter().cycle();
    let steps = steps.zip(bits.into_iter().cycle()).take(40_000);
    let deep = steps.fold(Term::TRUE, |chain, (op, bit)| terms.logic(op, chain, bit));
    assert!(terms.cone_size(&[deep], Term::FIRST, usize::MAX) > 30_000);
    let answer = Session::new(Term::FIRST).check(&terms, &[deep], AMPLE, &|| false);
    let Answer::Sat(model) = answer else { panic!("{answer:?}") };
    assert_eq!(Evaluator::new(&terms, &model).value(deep), 1);
}

#[test]
fn a_cone_too_large_to_encode_is_refused_unless_a_horizon_hides_it() {
    let mut terms = Terms::new();
    let [x, y] = [(); 2].map(|()| terms.variable(Range::FULL));
    let steps = [Binary::Mul, Binary::Xor].into_iter().cycle().take(10_000);
    let deep = steps.fold(x, |chain, op| terms.binary(op, chain, y));
    let horizon = terms.next();
    let facts = [terms.compare_with(Compare::Equal, deep, 0x1234_5678)];
    let mut solver = Solver::new();
    assert_eq!(solver.check(&terms, &query(&facts, &[])), Answer::Unknown);
    let answer = solver.check(&terms, &Query { horizon, ..query(&facts, &[]) });
    assert_eq!(answer, Answer::Sat(assignment(&[deep], &[0x1234_5678])));
}
