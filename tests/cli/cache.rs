//! What is kept on disk changes how soon a figure comes, and not the figure.

use std::path::PathBuf;

use crate::support::{Bench, root};

/// Only the solver can tell whether both products can be what they are compared with.
fn build(bench: &Bench, second: u32) {
    let source = format!(
        "volatile unsigned sink;
        __attribute__((noipa)) void step(unsigned a, unsigned b) {{
            unsigned mixed = (a ^ a >> 7) * 0x9e3779b1u + b * b * 2;
            if (mixed == 0x12345678) for (int i = 0; i < 20; i++) sink++;
            if ((a ^ a >> 7) * 0x9e3779b1u == {second}u) for (int i = 0; i < 30; i++) sink++;
        }}
        int main(void) {{ for (;;) step(*(volatile unsigned *)0x40030000, *(volatile unsigned *)0x40030004); }}"
    );
    bench.compile("program", &source, "-mcpu=cortex-m3");
}

fn result(bench: &Bench, flag: &str) -> String {
    let line = format!("wcet program.elf step --target cortex-m3 --jobs 1 --json {flag}");
    bench.run(&line).expect(0).stdout
}

fn kept(bench: &Bench) -> PathBuf {
    std::fs::read_dir(bench.path("kept")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_result_is_the_same_with_the_answers_of_this_build_or_of_another() {
    let (bench, mut results) = (Bench::new(), Vec::new());
    // An odd difference is no doubled square, so the first build cannot run both loops.
    for second in [0x12345677, 0x12345676, 0x12345677] {
        build(&bench, second);
        let alone = result(&bench, "--no-cache");
        assert!(alone.contains("\"exact\""), "{alone}");
        (0..2).for_each(|_| assert_eq!(result(&bench, "--cache kept"), alone));
        assert!(kept(&bench).metadata().unwrap().len() > 100);
        results.push(serde_json::from_str::<serde_json::Value>(&alone).unwrap());
    }
    assert!(results[0]["bound_cycles"].as_u64() < results[1]["bound_cycles"].as_u64());
}

#[test]
fn a_damaged_file_is_not_believed_and_one_that_cannot_be_written_does_no_harm() {
    let bench = Bench::new();
    build(&bench, 0x12345676);
    let right = result(&bench, "--cache kept");
    let whole = std::fs::read(kept(&bench)).unwrap();
    let (check, body) = whole.split_at(32);
    let lies = std::str::from_utf8(body).unwrap().replace("\"Sat\"", "\"Unsat\"");
    assert_ne!(lies.as_bytes(), body);
    for damaged in [&[check, lies.as_bytes()].concat(), &whole[..whole.len() / 2], &[]] {
        std::fs::write(kept(&bench), damaged).unwrap();
        assert_eq!(result(&bench, "--cache kept"), right);
    }
    assert_eq!(result(&bench, "--cache program.c"), right);
}

#[test]
fn a_long_search_is_taken_over_as_far_as_the_rebuild_allows() {
    let bench = Bench::new();
    let source = std::fs::read_to_string(root().join("firmware-samples/search/rebuilt.c")).unwrap();
    let bound = |change: &str, flag: &str| {
        bench.compile("program", &source, &format!("-DCHANGE={change}"));
        let found =
            bench.json(&format!("wcet program.elf spin --target cortex-m0 --jobs 1 {flag}"));
        assert_eq!(found["status"], "exact", "{found:#}");
        found["bound_cycles"].as_u64().unwrap()
    };
    let first = bound("LAST_STAGE", "--cache kept");
    assert!(String::from_utf8_lossy(&std::fs::read(kept(&bench)).unwrap()).contains("conflicts"));
    assert_eq!(bound("LAST_STAGE", "--cache kept"), first);
    // Without that stage's early return there is a longer run than the old bound allows.
    let longer = bound("NONE", "--no-cache");
    assert!(longer > first);
    assert_eq!(
        [bound("NONE", "--cache kept"), bound("LAST_STAGE", "--cache kept")],
        [longer, first]
    );
}
