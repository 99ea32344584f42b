//! Loops whose branches hide from the joins which flash lines are cached, against brute force.

use super::programs::{BOARDS, Firmware};
use super::{ENVIRONMENT, NONE, brute_force, only, until_bounded};
use crate::bound::{Budget, Heuristics, Sense};
use crate::problem::{Problem, Span};
use crate::search::extreme::{Question, extreme};
use fastrand::Rng;

/// `choice` picks one of two arms, which are made of jumps so that no prefetcher hides a miss. A jump takes
/// 16 bytes.
fn arms(jumps: u32, choice: &str) -> String {
    format!(
        r#"#define JUMPS(id) __asm__ volatile(".rept {jumps}\n b 1f\n .space 14\n 1:\n .endr @" #id)
        CALLED static void pick(uint32_t bit) {{ if ({choice}) JUMPS(a); else JUMPS(b); sink = 0; }}
        CALLED void step(uint32_t x, int32_t y) {{
            for (uint32_t i = 0; i < 12; i++) for (uint32_t j = 0; j < 4; j++) pick(x >> j);
        }}
        "#
    )
}

/// With its worst case.
fn problem_of(name: &str, source: &str) -> (Problem, u64) {
    let board = BOARDS.iter().find(|board| board.0 == name).unwrap();
    let firmware = Firmware::build(board, &mut Rng::with_seed(1), source, "step(0, 0);");
    let problem = firmware.problem("step", ENVIRONMENT);
    let [(_, cold), (_, warm)] = brute_force(&problem);
    (problem, cold.max(warm).0)
}

/// The worst case, and the first bounds with the loops unrolled, summarised and modular. The first input
/// that is odd alternates between the arms.
fn figures(name: &str, jumps: u32) -> (u64, [u64; 3]) {
    let (problem, worst) = problem_of(name, &arms(jumps, "bit & 1"));
    let joining = Heuristics { cache_variants: 1, ..only(NONE) };
    let plans = [
        joining,
        Heuristics { unroll: 1 << 6, hurry_after: 0, ..joining },
        Heuristics { modular_after: 0, large_callee: 0, fewest_unrolled: 1, ..joining },
    ];
    let bounds = plans.map(|heuristics| {
        let question = Question { span: Span::ONE, sense: Sense::Worst, seeds: &[] };
        let outcome = extreme(&problem, question, &Budget { heuristics, ..until_bounded() });
        outcome.bound_cycles().unwrap_or_else(|| panic!("{name}: {:?}", outcome.reasons)).0
    });
    (worst, bounds)
}

#[test]
fn a_loop_that_fits_the_cache_is_charged_for_each_line_once() {
    for name in ["stm32f407", "stm32g474", "nrf52840", "samd51", "cc2650"] {
        let (worst, bounds) = figures(name, 16);
        let is_near = |bound: &u64| (worst..worst + worst / 4).contains(bound);
        assert!(bounds.iter().all(is_near), "{name}: {bounds:?} for {worst}");
    }
}

/// Either arm alone fits, so a claim that overlooks the other is too low.
#[test]
fn arms_that_evict_each_other_are_charged_each_time() {
    for (name, jumps) in [
        ("stm32f407", 31),
        ("stm32f407", 40),
        ("stm32g474", 31),
        ("stm32g474", 40),
        ("lpc1768", 3),
        ("samd21", 2),
        ("k64", 3),
    ] {
        let (worst, bounds) = figures(name, jumps);
        assert!(bounds.iter().all(|&bound| bound >= worst), "{name}: {bounds:?} is below {worst}");
    }
}

/// No square leaves two when divided by four, but ranges do not show that.
#[test]
fn an_arm_that_is_refuted_evicts_nothing() {
    for name in ["stm32f407", "stm32g474"] {
        let (problem, worst) =
            problem_of(name, &arms(40, "(*(volatile uint32_t *)&bit * bit & 3) == 2"));
        let question = Question { span: Span::ONE, sense: Sense::Worst, seeds: &[] };
        let bound = |budget| extreme(&problem, question, &budget).bound_cycles().unwrap().0;
        let (first, last) = (bound(until_bounded()), bound(Budget::default()));
        assert!(first > worst + worst / 2, "{name}: {first} for {worst}");
        assert!((worst..worst + worst / 20).contains(&last), "{name}: {last} for {worst}");
    }
}
