//! `suite`, against the known counts and against brute force.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::Bench;

pub fn list<'a>(document: &'a Value, key: &str) -> &'a [Value] {
    document[key].as_array().unwrap_or_else(|| panic!("no `{key}` in {document:#}"))
}

fn costs(suite: &Value) -> Vec<u64> {
    list(suite, "classes").iter().map(|class| class["cycles"].as_u64().unwrap()).collect()
}

/// The cycles of each row of a benchmark.
fn replayed(bench: &Bench, question: &str, file: &str) -> Vec<u64> {
    let replay = bench.json(&format!("replay {question} {file}"));
    list(&replay, "iterations").iter().map(|cycles| cycles.as_u64().unwrap()).collect()
}

fn has_the_known_classes(entry: &str) {
    let bench = Bench::new();
    let expected: Value = serde_json::from_str(&bench.read("expected.json")).unwrap();
    let (expected, question) =
        (&expected["single"][entry], format!("single.elf {entry} --target cortex-m0"));
    let suite =
        bench.json(&format!("suite {question} --equivalence cycles --timeout 10min --out out"));
    let costs = costs(&suite);
    assert_eq!(suite["complete"], true, "{}", suite["reasons"]);
    assert_eq!(expected["distinct_cycle_counts"], costs.len());
    assert_eq!([&expected["worst"], &expected["best"]], [costs[0], costs[costs.len() - 1]]);
    assert!(costs.is_sorted_by(|a, b| a > b));
    for (class, cycles) in list(&suite, "classes").iter().zip(costs) {
        let file = format!("out/{}", class["benchmark"].as_str().unwrap());
        assert_eq!(replayed(&bench, &question, &file), [cycles]);
    }
}

#[test]
fn ladder_has_the_known_classes() {
    has_the_known_classes("ladder");
}

#[test]
fn divide_has_the_known_classes() {
    has_the_known_classes("divide");
}

#[test]
fn command_has_the_known_classes() {
    has_the_known_classes("command");
}

/// A random function of a byte, with a note of its path in `path`. `spread` is mixed into a condition
/// without changing it, which makes the inputs too many to sweep.
fn random_program(seed: u64) -> String {
    fn block(random: &mut fastrand::Rng, depth: u32) -> String {
        let statement = |_| {
            let (number, mark) = (random.u32(1..255), random.u32(1..1000));
            let condition = match random.u8(0..4) {
                0 => format!("x < {number}"),
                1 => format!("x >> {} & 1", number % 8),
                2 => format!("(x * {number} & 255) > 100"),
                _ => format!("(x & 15) == {}", number % 16),
            };
            match random.u8(0..if depth == 0 { 2 } else { 6 }) {
                0 => format!("note({mark});"),
                1 => format!("sink = (x << {}) / divisor;", number % 24),
                2 => format!("for (uint32_t i = x >> {} & 3; i; i--) note({mark});", number % 7),
                _ => format!("if ({condition}) {{ note({mark}); {} }}", block(random, depth - 1)),
            }
        };
        (0..2 + depth / 2).map(statement).collect()
    }
    format!(
        "#include <stdint.h>
        volatile uint32_t path, sink, divisor = 3;
        void note(uint32_t mark) {{ path = path * 1000003 + mark; }}
        void step(uint32_t x, uint32_t spread) {{
            path = 0;
            x &= 255;
            if (spread * (spread + 1) & 1) note(0);
            {}
        }}
        int main(void) {{ for (;;) step(0, 0); }}",
        block(&mut fastrand::Rng::with_seed(seed), 2)
    )
}

/// The path as the program itself noted it.
fn noted_path(bench: &Bench, question: &str, file: &str) -> String {
    bench.json(&format!("replay {question} {file} --show path:4"))["shown"][0].to_string()
}

#[test]
fn both_equivalences_agree_with_brute_force() {
    for seed in 0..4 {
        let (bench, source) = (Bench::new(), random_program(seed));
        // Unoptimised, each `if` is one branch. The divider gives a path several costs.
        bench.compile("random", &source, "-O0 -mcpu=cortex-m3");
        let question = "random.elf step --target cortex-m3";
        let rows: String = (0..256).map(|x| format!("{x},0\n")).collect();
        bench.write("all.csv", format!("x,spread\n{rows}"));
        let cycles = replayed(&bench, question, "all.csv");

        // The same source, run on this computer, says which inputs share a path.
        let main = "int main(void) { for (int x = 0; x < 256; x++) { step(x, 0); \
                    __builtin_printf(\"\\\"%08x\\\"\\n\", __builtin_bswap32(path)); } }";
        bench.write("host.c", source.replace("int main(void) { for (;;) step(0, 0); }", main));
        assert!(bench.program("cc", "host.c -o host").status().unwrap().success());
        let paths = std::process::Command::new(bench.path("host")).output().unwrap().stdout;
        let mut members = BTreeMap::<String, Vec<usize>>::new();
        for (x, path) in String::from_utf8(paths).unwrap().lines().enumerate() {
            members.entry(path.to_owned()).or_default().push(x);
        }

        let spread = if seed % 2 == 0 { "--input spread=0" } else { "" };
        let suite =
            format!("suite {question} --state boot --input x=0..255 {spread} --timeout 10min");
        let by_cycles = bench.json(&format!("{suite} --equivalence cycles"));
        let distinct: BTreeSet<u64> = cycles.iter().copied().collect();
        assert_eq!(by_cycles["complete"], true, "{source}{}", by_cycles["reasons"]);
        assert_eq!(costs(&by_cycles), distinct.into_iter().rev().collect::<Vec<_>>(), "{source}");

        let by_path = bench.json(&format!("{suite} --equivalence path --out out"));
        assert_eq!(by_path["complete"], true, "{source}{}", by_path["reasons"]);
        for class in list(&by_path, "classes") {
            let file = format!("out/{}", class["benchmark"].as_str().unwrap());
            let inputs = members.remove(&noted_path(&bench, question, &file)).expect(&source);
            assert_eq!(
                class["cycles"].as_u64(),
                inputs.iter().map(|&x| cycles[x]).max(),
                "{source}"
            );
            let ranges = class["ranges"].as_array().into_iter().flatten();
            for range in ranges.filter(|range| range["input"] == "x") {
                let ends = [inputs[0], inputs[inputs.len() - 1]].map(|end| end.to_string());
                assert_eq!([&range["low"], &range["high"]], [&ends[0], &ends[1]], "{source}");
            }
        }
        assert!(members.is_empty(), "{source} misses {members:?}");
    }
}

const GUARDED: &str = "#include <stdint.h>
    volatile int32_t sink;
    __attribute__((noipa)) void step(int32_t x) {
        if (x == 77) __builtin_trap();
        if (x >= -5 && x <= 20) { sink = x; sink = x; }
    }
    int main(void) { for (;;) step(sink); }";

#[test]
fn a_fault_is_a_class_and_extremes_lie_at_the_ends() {
    let (bench, question) = (Bench::new(), "guarded.elf step --target cortex-m0");
    bench.compile("guarded", GUARDED, "");
    let suite = bench.json(&format!("suite {question} --extremes --out out"));
    let [inside, outside, fault] = list(&suite, "classes") else { panic!("{suite:#}") };
    assert_eq!(suite["complete"], true);
    assert_eq!(fault["input"]["x"], "77");
    assert!(fault["fault"].is_string() && inside["fault"].is_null());
    for (class, ends) in [(inside, [-5, 20]), (outside, [i32::MIN, i32::MAX])] {
        for (key, end) in ["low", "high"].into_iter().zip(ends) {
            let range = &class["ranges"][0];
            assert_eq!(range[key], end.to_string());
            let file = format!("out/{}", range[format!("{key}_benchmark")].as_str().unwrap());
            assert!(bench.read(&file).contains(&format!("\n{end},")));
            assert_eq!(class["cycles"], replayed(&bench, question, &file)[0]);
        }
    }
}

#[test]
fn a_limit_keeps_the_worst_and_every_branch() {
    let line = "suite single.elf command --target cortex-m0 --equivalence cycles --limit";
    let bench = Bench::new();
    let by_cost = bench.json(&format!("{line} 8 --variety 0"));
    let varied = bench.json(&format!("{line} 8 --variety 100"));
    let all = bench.json(&format!("{line} 19"));
    assert_eq!([&by_cost["complete"], &all["complete"]], [false, true]);
    assert_eq!(costs(&by_cost), costs(&all)[..8]);
    assert_eq!((costs(&varied).len(), costs(&varied)[0]), (8, 164));
    let covered = |suite: &Value| suite["coverage"]["branches"]["covered"].as_u64().unwrap();
    assert!(covered(&varied) > covered(&by_cost));
}

#[test]
fn a_loop_that_is_summarised_is_never_complete() {
    let suite =
        Bench::new().json("suite single.elf countdown --target cortex-m0 --limit 3 --timeout 20s");
    assert_eq!(suite["complete"], false);
    assert!(suite["reasons"].to_string().contains("the loop at countdown"), "{suite:#}");
}

#[test]
fn sequences_have_the_classes_of_every_allowed_log() {
    let bench = Bench::new();
    let question = "thermostat.elf control_step --target cortex-m0 --env thermostat.yaml";
    // From 16, the first reading falls by at most one and each later one rises by one to three.
    let mut totals = BTreeSet::new();
    for (first, second, third) in (0..18).map(|n| (15 + n % 2, 1 + n / 2 % 3, 1 + n / 6)) {
        bench.write(
            "log.csv",
            format!("temp\n{first}\n{}\n{}\n", first + second, first + second + third),
        );
        totals.insert(replayed(&bench, question, "log.csv").iter().sum::<u64>());
    }
    let suite = bench.json(&format!("suite {question} --iterations 3 --equivalence cycles"));
    assert_eq!(suite["complete"], true, "{}", suite["reasons"]);
    assert_eq!(costs(&suite), totals.into_iter().rev().collect::<Vec<_>>());
    assert_eq!(suite["coverage"]["edges"], serde_json::json!({ "covered": 2, "total": 6 }));
}

#[test]
fn environments_are_compared() {
    let bench = Bench::new();
    bench.compile("guarded", GUARDED, "");
    bench.write("normal.yaml", "inputs: { x: { at: x, range: [0, 10] } }");
    bench.write("broken.yaml", "inputs: { x: { at: x, range: [0, 100] } }");
    let both = bench.json("suite guarded.elf step --env normal.yaml --env broken.yaml --out out");
    let counts = |one: &Value| (list(one, "classes").len(), one["own_classes"].as_u64().unwrap());
    assert_eq!(
        list(&both, "environments").iter().map(counts).collect::<Vec<_>>(),
        [(1, 0), (3, 2)]
    );
    assert!(bench.path("out/2-broken/class-3.csv").exists());
}
