//! Shapes of real firmware that each need a method of their own, against brute force.

use super::programs::{BOARDS, Firmware};
use super::{ENVIRONMENT, NONE, brute_force, numbered, only, until_below, until_bounded};
use crate::bound::{Budget, Hazard, Heuristics, Methods, Sense};
use crate::problem::{Problem, Span};
use crate::replay::{End, Runner};
use crate::search::extreme::{Question, extreme};
use crate::search::outcome::{Outcome, Status};
use crate::timing::Cycles;
use fastrand::Rng;
use std::time::Duration;

/// `body` as a function of `x` and `y` on a Cortex-M3, built with the flags that `seed` picks.
fn prepared(seed: u64, functions: &str, body: &str, environment: &str) -> Problem {
    let board = BOARDS.iter().find(|board| board.0 == "cortex-m3").unwrap();
    let source = format!("{functions}\nCALLED void step(uint32_t x, int32_t y) {{ {body} }}\n");
    Firmware::build(board, &mut Rng::with_seed(seed), &source, "step(0, 0);")
        .problem("step", environment)
}

fn search(problem: &Problem, heuristics: Heuristics, budget: Budget) -> Outcome {
    let question = Question { span: Span::ONE, sense: Sense::Worst, seeds: &[] };
    let budget = Budget { heuristics, ..budget };
    extreme(problem, question, &budget.at_most(Duration::from_secs(300)))
}

/// Checks that the first bound is no lower than the truth, and at most `slack` times as high.
fn assert_bounded(problem: &Problem, heuristics: Heuristics, slack: f64) {
    let [(_, Cycles(worst)), _] = brute_force(problem);
    let outcome = search(problem, heuristics, until_bounded());
    let is_near = |Cycles(bound)| worst <= bound && bound as f64 <= slack * worst as f64;
    assert!(
        outcome.bound_cycles().is_some_and(is_near),
        "{:?} for {worst}",
        outcome.bound_cycles()
    );
}

#[test]
fn draining_a_ring_takes_as_many_iterations_as_it_holds() {
    let ring = "volatile uint16_t head, tail;
        CALLED int available(void) { return (128 + head - tail) & 127; }
        CALLED int take(void) { if (head == tail) return -1; tail = (tail + 1) & 127; return 1; }";
    for (seed, drain) in [(1, "while (available()) take();"), (2, "while (take() >= 0) ;")] {
        let body = format!("head = x * 77 & 127; tail = y * 5 & 127; {drain}");
        assert_bounded(&prepared(seed, ring, &body, ENVIRONMENT), only(NONE), 1.1);
    }
}

#[test]
fn euclids_algorithm_ends_because_its_remainder_falls() {
    let body = "uint32_t a = x << 5 | 21, b = (y & 15) << 7 | x;
        while (b) { uint32_t rest = a % b; a = b; b = rest; } sink = a;";
    // Its iterations are a dozen, and the divisor's range allows two thousand.
    for seed in 0..4 {
        assert_bounded(&prepared(seed, "", body, ENVIRONMENT), only(NONE), 400.0);
    }
}

/// The first count skips most numbers, and the second loop's other test waits for a wrap.
#[test]
fn a_countdown_is_limited_by_its_start() {
    let skipping = "for (uint32_t i = x * 70 + (y & 15); i != 0; i--) sink = i;";
    let breaking = "for (uint32_t i = x * 3 + (y & 15) + 5; i != 5; i--) { sink = 0; if (i == (y & 15) * 97) break; }";
    for (seed, body) in (0..3).flat_map(|seed| [(seed, skipping), (seed, breaking)]) {
        assert_bounded(&prepared(seed, "", body, ENVIRONMENT), only(NONE), 1.1);
    }
}

#[test]
fn a_printed_number_is_as_long_as_its_digits() {
    let print =
        "CALLED uint32_t length(const char *s) { const char *p = s; while (*p) p++; return p - s; }
        CALLED void print(uint32_t n, uint32_t base) {
            char text[33], *p = text + 32;
            *p = 0;
            do *--p = '0' + (n % base & 15); while (n /= base);
            steps(length(p));
        }";
    for seed in 0..3 {
        let body = "print(x * 60000000, 10); print(y, 10);";
        assert_bounded(&prepared(seed, print, body, ENVIRONMENT), only(NONE), 1.2);
    }
}

/// A digit is below ten only by way of five soft-float routines, and the input is any double.
#[test]
fn a_decimal_place_is_one_digit() {
    let places = "volatile double number;
        CALLED void places(double x) {
            if (!(x >= 0 && x < 100)) return;
            for (int i = 0; i < 3; i++) { x = (x - (double)(int)x) * 10; steps((int)x); }
        }";
    let [(_, nines), _] = brute_force(&prepared(1, places, "places(0.9999);", ENVIRONMENT));
    let problem = prepared(1, places, "places(number);", "inputs: { number: {} }");
    // Normalising subnormals takes most of the slack.
    let near = Cycles(4 * nines.0);
    let bound = search(&problem, only(NONE), until_below(near)).bound_cycles().unwrap();
    assert!((nines..near).contains(&bound), "{bound} for {nines}");
}

/// Either way through an iteration has its own test of the count, and the soft-float between the
/// two decisions is too much to ask about with them.
#[test]
fn a_long_loop_and_a_distant_branch_exclude_each_other() {
    let count = "CALLED void count(uint32_t n, uint32_t bits) {
            for (;; bits >>= 1) if (bits & 1) { sink = 1; if (!--n) break; } else if (!--n) break;
        }";
    let body = "uint32_t n = x + 1, a = y << 20;
        if (n < 8) steps(100);
        for (int i = 0; i < 6; i++) a = product(a | 0x3f000000, 0x3f800001 + y);
        sink = a;
        count(n, y);";
    for seed in 0..3 {
        let problem = prepared(seed, count, body, ENVIRONMENT);
        let [(_, Cycles(worst)), _] = brute_force(&problem);
        let near = Cycles(worst + worst / 8);
        let outcome = search(&problem, only(Methods { prove: true, ..NONE }), until_below(near));
        assert!(
            outcome.bound_cycles().is_some_and(|bound| (Cycles(worst)..near).contains(&bound)),
            "{:?} for {worst}",
            outcome.bound_cycles()
        );
    }
}

#[test]
fn a_summarised_callee_costs_no_less_than_any_call() {
    let body = "uint32_t a = x << 26 | 1;
        for (int i = 0; i < 4; i++) a = product(a, i & 1 ? 0x3c000001 : y * 0x01234567);
        sink = a;";
    for seed in 0..3 {
        let hurried = Heuristics { hurry_after: 0, ..only(NONE) };
        assert_bounded(&prepared(seed, "", body, ENVIRONMENT), hurried, 4.0);
    }
}

#[test]
fn a_callee_that_reads_an_input_in_flash_is_not_summarised() {
    let scaled = "const volatile uint32_t gain __attribute__((section(\".rodata\"))) = 0x3f800000;
        CALLED uint32_t scaled(uint32_t x) { return product(x | 0x3f000000, gain) + 1; }";
    let bound = |hurry_after| {
        let problem = prepared(1, scaled, "sink = scaled(x);", "inputs: { gain: {} }");
        search(&problem, Heuristics { hurry_after, ..only(NONE) }, until_bounded())
            .bound_cycles()
            .unwrap()
    };
    assert!(bound(0) >= bound(u64::MAX));
}

/// Four bytes are too many for a sweep, but a run reads on only while they are digits.
#[test]
fn a_parser_is_tried_on_all_that_it_reads() {
    let body =
        "uint32_t n = 0; for (int i = 0; i < 4 && text[i] - 48u < 3; i++) n = n * 3 + text[i] - 48;
        if (n * n % 97 == 2) steps(9); else if (n * n % 97 == 5) steps(99);";
    let problem = prepared(1, "uint8_t text[4];", body, "inputs: { text: {} }");
    let outcome = search(&problem, only(Methods { tree: true, ..NONE }), Budget::default());
    // 14 squared is 2 modulo 97, and no square is 5. The digits of 14 in base 3 are 0112.
    let digits = outcome.witness.as_ref().unwrap().stimuli()[0].values.values().copied();
    assert_eq!(digits.collect::<Vec<_>>(), b"0112".map(u64::from));
    assert_eq!(outcome.status(), Status::Exact);
}

#[test]
fn every_call_of_an_error_handler_is_left_out_and_listed() {
    let handler = "CALLED void fail(void) { for (;;) steps(5); }";
    let body = "if (x == 3) fail(); steps(x & 7); if (y == 2) fail(); steps(y & 3);";
    let outcome =
        search(&prepared(1, handler, body, ENVIRONMENT), Heuristics::USUAL, Budget::default());
    assert_eq!(outcome.status(), Status::Exact);
    let hazards: Vec<_> = outcome.hazards.iter().map(|found| found.hazard).collect();
    assert_eq!(hazards, [Hazard::Endless]);
}

#[test]
fn a_wait_may_feed_a_watchdog_but_counted_pulses_are_work() {
    let waits = |body: &str| {
        let body = format!("if (x == 1) {{ {body} }}");
        search(&prepared(1, "", &body, ENVIRONMENT), Heuristics::USUAL, until_bounded()).waits.len()
    };
    assert_eq!(waits("while (AT(0x40000000) & 1) AT(0x40000400) = 1;"), 1);
    assert_eq!(waits("for (int i = 0; i < 99 && AT(0x40000000) & 1; i++) AT(0x40000400) = 1;"), 0);
}

/// The index is free over 16 bits, and the variables after the ring decide the time.
#[test]
fn a_store_far_outside_its_array_is_listed_and_spoils_nothing() {
    let ring = "struct { uint8_t ring[64]; uint32_t turns; } port = { .turns = 3 }; uint16_t at;";
    let body = "port.ring[at] = 1; steps(*(volatile uint32_t *)&port.turns);";
    let problem = prepared(1, ring, body, "inputs: { at: {} }");
    let outcome = search(&problem, only(NONE), Budget::default());
    assert!(
        outcome.bound_cycles().is_some_and(|bound| bound < Cycles(200)),
        "{:?}",
        outcome.bound_cycles()
    );
    assert!(outcome.hazards.iter().any(|found| found.hazard == Hazard::OutOfBoundsStore));
}

#[test]
fn fuzzing_keeps_a_checksum_valid() {
    let environment = "inputs: { frame: {} }
states:
  only:
    assume: crc(0xa001, 0xffff, frame[0], frame[1], frame[2], frame[3]) == 0
    next: { to: only }";
    let body = "steps(frame[0] & 15); steps(frame[1] >> 4);";
    let problem = prepared(1, "uint8_t frame[4];", body, environment);
    let outcome = search(&problem, only(Methods { fuzz: true, ..NONE }), Budget::default());
    assert_eq!(outcome.status(), Status::Exact);
}

/// A cursor that moves on along a table in flash while its entries are alike.
#[test]
fn a_byte_that_steps_round_a_table_makes_at_most_a_lap() {
    let table = "const uint8_t times[256] = {[40] = 1, [41] = 1}, flat[256];
        const uint8_t *volatile next;";
    let plain = "uint8_t i = x * 4; do sink = ++i; while (times[i] != y);";
    // It changes tables once, and remembers on the stack that it did.
    let switching = "const uint8_t *now = flat, *pending = y & 1 ? times : 0; volatile int seen = 0;
        uint8_t i = x * 4;
        do { if (++i == 7 && pending) now = pending, pending = 0, i = 50, seen = 1; } while (!now[i]);
        next = seen ? now : 0;";
    for (seed, body) in [(1, plain), (2, switching)] {
        assert_ends_or_circles(&prepared(seed, table, body, ENVIRONMENT), 10);
    }
}

#[test]
fn a_list_of_known_nodes_is_no_longer_than_they_are_many() {
    let nodes = "struct node { struct node *volatile next; } nodes[4];";
    let body = "for (int i = 0; i < 4; i++) {
            uint32_t to = (x + 64 * (y & 15)) >> 2 * i & 3;
            nodes[i].next = to == 0 ? 0 : to == 1 ? nodes + 1 : to == 2 ? nodes + 2 : nodes + 3;
        }
        for (struct node *at = nodes; at; at = at->next) steps(9);";
    for seed in 0..3 {
        assert_ends_or_circles(&prepared(seed, nodes, body, ENVIRONMENT), 2);
    }
}

/// The same byte with a wide counter beside it, which ends the loop only after many laps.
#[test]
fn a_loop_that_more_state_decides_is_not_limited_by_its_byte() {
    let body =
        "uint8_t i = x; uint32_t n = y; do n = n * 5 + (times[++i] | 1); while (n >> 20 != 77);";
    let problem = prepared(1, "const uint8_t times[256] = {[40] = 2};", body, ENVIRONMENT);
    let [(_, worst), _] = brute_force(&problem);
    let bound = search(&problem, only(NONE), until_bounded().at_most(Duration::from_secs(5)))
        .bound_cycles();
    assert!(bound.is_none_or(|bound| bound >= worst));
}

/// Checks the first bound against the inputs that end, and that the others are owned up to.
fn assert_ends_or_circles(problem: &Problem, slack: u64) {
    const FAR_MORE_THAN_A_LAP: u64 = 20_000;
    let (mut runner, mut worst, mut circles) = (Runner::new(problem), 0, false);
    runner.set_limit(FAR_MORE_THAN_A_LAP);
    for number in 0..1024 {
        runner.reset();
        let iteration = runner.iterate(&numbered(problem, number), &mut ());
        match iteration.end {
            End::Completed => worst = worst.max(iteration.cycles.0),
            _ => circles = true,
        }
    }
    let outcome = search(problem, only(NONE), until_bounded());
    let is_near = |Cycles(bound)| (worst..=slack * worst).contains(&bound);
    assert!(
        outcome.bound_cycles().is_some_and(is_near),
        "{:?} for {worst}",
        outcome.bound_cycles()
    );
    assert!(circles && outcome.hazards.iter().any(|found| found.hazard == Hazard::Endless));
}

/// Each record has a length, and all of them together are no longer than the frame.
#[test]
fn records_of_uneven_length_share_one_frame() {
    let body = "uint32_t lengths = x << 4 | y & 15;
        for (uint32_t at = 0; at < 24; lengths >>= 1) {
            uint32_t length = (lengths & 7) + 1;
            for (uint32_t i = 0; i < length; i++) sink = sink * 3 + i;
            at += length;
        }";
    let mut gains = 0;
    for seed in 0..4 {
        let problem = prepared(seed, "", body, ENVIRONMENT);
        let [(_, worst), _] = brute_force(&problem);
        let [apart, merged] = [Heuristics::USUAL.most_partitions, 0].map(|most_partitions| {
            search(&problem, Heuristics { most_partitions, ..only(NONE) }, until_bounded())
                .bound_cycles()
                .unwrap()
        });
        assert!(worst <= apart && apart <= merged, "{worst}, {apart}, {merged}");
        gains += u32::from(apart.0 * 3 < merged.0 * 2);
    }
    assert!(gains > 0);
}
