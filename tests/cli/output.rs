//! What the commands print and write, and how they treat their streams and files.

use std::io::Read as _;
use std::process::Stdio;

use insta::assert_snapshot;

use crate::support::{Bench, Ran};

const LADDER: &str = "single.elf ladder --target cortex-m0 --jobs 1";
const THERMOSTAT: &str =
    "thermostat.elf control_step --target cortex-m0 --env thermostat.yaml --jobs 1";
/// Fixed, so that no snapshot depends on which of several worst inputs a search finds.
const FIXED: &str = "--input x=0x0f0f --state boot --clock 48MHz";

#[test]
fn a_worst_case_fits_one_screen() {
    let ran =
        Bench::new().run(&format!("wcet {LADDER} {FIXED} --deadline 5us --out result")).expect(0);
    assert!(ran.stdout.lines().count() <= 30);
    assert_snapshot!(ran);
}

/// Six waits, four ways to fault, four endless loops, a stub, and state both free and pinned.
const CAVEATS: &str = r"
    #define REGISTER(n) (*(volatile unsigned *)(0x40000000 + 4 * n))
    #define PART(n) volatile int a_long_name_for_state_##n, a_long_name_for_a_setting_##n = n; \
        __attribute__((noipa)) void a_long_name_for_a_part_##n(void) { \
            while (!(REGISTER(n) & 1)); \
            if (a_long_name_for_state_##n++ > a_long_name_for_a_setting_##n) sink++; \
            if (n < 4 && REGISTER(8) == n + 1) __builtin_trap(); \
            if (n < 4 && REGISTER(9) == n + 1) for (;;); }
    volatile int sink;
    PART(0) PART(1) PART(2) PART(3) PART(4) PART(5)
    __attribute__((noipa)) void logged(void) { sink++; }
    __attribute__((noipa)) void step(void) {
        a_long_name_for_a_part_0(); a_long_name_for_a_part_1(); a_long_name_for_a_part_2();
        a_long_name_for_a_part_3(); a_long_name_for_a_part_4(); a_long_name_for_a_part_5();
        logged();
    }
    int main(void) { for (;;) step(); }";

/// A loop that counts never repeats a state, so only a limit ends the run that writes its benchmark.
#[test]
fn the_benchmark_of_an_endless_loop_stops_where_the_search_did() {
    let bench = Bench::new();
    let source = "volatile unsigned ticks;
        __attribute__((noipa)) void step(unsigned x) { if (x == 7) for (;;) ticks++; }
        int main(void) { for (;;) step(0); }";
    bench.compile("spin", source, "");
    bench.json("wcet spin.elf step --target cortex-m0 --jobs 1 --out result");
    let written = bench.read("result/fault-1.csv");
    let cycles: u64 = written.trim().rsplit(',').next().unwrap().parse().unwrap();
    assert!((1 << 20..1 << 28).contains(&cycles), "{written}");
}

#[test]
fn a_result_with_many_caveats_fits_one_screen_and_counts_them() {
    let bench = Bench::new();
    bench.compile("many", CAVEATS, "");
    bench.write("a.yaml", "inputs: {sink: {range: [0, 1]}}");
    bench.write("b.yaml", "inputs: {sink: {range: [2, 3]}}");
    let height = |text: &str| -> usize {
        text.lines().map(|line| line.chars().count().div_ceil(100).max(1)).sum()
    };
    let flags = "many.elf step --stub logged --clock 8MHz --deadline 1ms --jobs 1 --out result";
    for command in ["wcet --best", "stress --iterations 2", "wcet --env a.yaml --env b.yaml"] {
        let brief = bench.run(&format!("{command} {flags}")).expect(1).stdout;
        assert!(height(&brief) <= 30, "{brief}");
        let kept = ["µs", "4 faults", "4 endless loops", "6 not counted", "`waits: {", "1 stub"];
        let run = ["Worst input", "a_long_name_for_a_part_", "many.c:", "is inferred", "--verbose"];
        for part in kept.into_iter().chain(run) {
            assert!(brief.contains(part), "no `{part}` in {brief}");
        }
    }
    let whole = bench.run(&format!("wcet {flags} --verbose")).expect(1).stdout;
    assert_eq!(whole.matches(": not counted").count(), 6, "{whole}");
}

#[test]
fn a_worst_case_as_json() {
    assert_snapshot!(Bench::new().run(&format!("wcet {LADDER} {FIXED} --json")).expect(0));
}

#[test]
fn a_replay_and_its_trace() {
    let bench = Bench::new();
    bench.write("rig.csv", "temp\n16\n15\n");
    let sequence = bench.run(&format!("replay {THERMOSTAT} rig.csv --show integral:4")).expect(0);
    let trace =
        bench.run("replay single.elf parity --target cortex-m0 --wait-states 1 --trace").expect(0);
    assert_snapshot!(format!("{sequence}\n{trace}"));
}

#[test]
fn the_worst_sequence_replays_to_its_count_however_it_is_saved() {
    let bench = Bench::new();
    let expected: serde_json::Value = serde_json::from_str(&bench.read("expected.json")).unwrap();
    let total = &expected["thermostat"]["10"]["total"];
    let found = bench.json(&format!("stress {THERMOSTAT} --iterations 10 --out result"));
    assert_eq!((&found["format"], &found["worst_cycles"]), (&1.into(), total));
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&bench.read("result/result.json")).unwrap(),
        found
    );
    let rows =
        bench.read("result/worst.csv").to_uppercase().replace(',', " ; ").replace('\n', "\r\n");
    let saved = format!("\u{feff}Rig 7\r\n\r\n{rows}");
    bench.write("saved.csv", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    for file in ["result/worst.csv", "saved.csv"] {
        assert_eq!(&bench.json(&format!("replay {THERMOSTAT} {file}"))["cycles"], total);
    }
}

#[test]
fn several_environments_are_compared() {
    let bench = Bench::new();
    bench.write("low.yaml", "inputs: {x: {values: 0}}");
    bench.write("high.yaml", "inputs: {x: {values: 0x0f0f}}");
    let line = format!(
        "wcet {LADDER} --state boot --env low.yaml --env high.yaml --deadline 150 --out result"
    );
    assert_snapshot!(bench.run(&line).expect(1));
    let found: serde_json::Value = serde_json::from_str(&bench.read("result/result.json")).unwrap();
    let replayed = |file| bench.json(&format!("replay {LADDER} result/{file}"))["cycles"].clone();
    assert_eq!(found["worst_cycles"], replayed("worst.csv"));
    assert_eq!(found["environments"][0]["worst_cycles"], replayed("1-low/worst.csv"));
    assert_eq!(found["environments"][1]["worst_cycles"], found["worst_cycles"]);
}

#[test]
fn one_job_and_one_seed_give_the_same_bytes() {
    let bench = Bench::new();
    let files = |folder: &str| {
        bench.run(&format!("wcet {LADDER} --seed 7 --out {folder}")).expect(0);
        ["result.json", "report.html", "worst.csv"]
            .map(|name| bench.read(&format!("{folder}/{name}")))
    };
    assert_eq!(files("first"), files("second"));
}

#[test]
fn a_failed_write_leaves_earlier_results_whole() {
    let bench = Bench::new();
    bench.run(&format!("replay {LADDER} --input x=1 --out result")).expect(0);
    let files = || {
        let entries = std::fs::read_dir(bench.path("result")).unwrap().flatten();
        entries
            .map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let before = files();
    // A limit on file size acts as a full disk: report.html does not fit in it.
    let script =
        format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" replay {LADDER} --input x=2 --out result");
    let output = bench
        .program("sh", "-c")
        .args([&script, env!("CARGO_BIN_EXE_thumbscrew")])
        .output()
        .unwrap();
    assert!(Ran::new(&script, &output).expect(2).stderr.contains("report.html: cannot be written"));
    assert_eq!(files(), before);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let bench = Bench::new();
    bench.write("long.csv", "i\n100000\n");
    let line = "replay single.elf countdown long.csv --target cortex-m0 --trace";
    let mut child =
        bench.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    assert_eq!(Ran::new(line, &child.wait_with_output().unwrap()).expect(0).stderr, "");
}

#[test]
fn ctrl_c_and_the_timeout_give_what_was_found_so_far() {
    let bench = Bench::new();
    let line = "replay single.elf countdown rows --target cortex-m0 --json";
    let rows = "i\n1\n2000000000\n";
    assert!(bench.program("mkfifo", "rows").status().unwrap().success());
    let child = bench.command(line).stdout(Stdio::piped()).spawn().unwrap();
    // Writing to a pipe waits for its reader, so by now the signal is being caught.
    bench.write("rows", rows);
    assert!(
        bench
            .program("sh", "-c")
            .arg(format!("kill -INT {}", child.id()))
            .status()
            .unwrap()
            .success()
    );
    let interrupted = Ran::new(line, &child.wait_with_output().unwrap());
    bench.write("rows.csv", rows);
    let timed_out = bench.run(&line.replace("rows", "rows.csv --timeout 1s"));
    for ran in [interrupted, timed_out] {
        assert_eq!(ran.expect(3).json()["completed"], false);
    }
}

#[test]
fn a_timeout_during_start_up_is_not_bad_input() {
    let bench = Bench::new();
    let source = "volatile unsigned n;\n__attribute__((noipa)) void step(void) { n = 0; }\n\
                  int main(void) { while (n < 5000000) n = n + 1; step(); }";
    bench.compile("slow", source, "");
    let ran = bench.run("wcet slow.elf step --target cortex-m0 --timeout 0s").expect(3);
    assert!(ran.stderr.contains("--timeout"), "{ran}");
}

#[test]
fn a_terminal_gets_colour_unless_it_is_refused() {
    let bench = Bench::new();
    let on_terminal = |no_color: &str| {
        let line = format!("'{}' targets", env!("CARGO_BIN_EXE_thumbscrew"));
        let mut script = bench.program("script", "--quiet /dev/null --command");
        script.arg(line).env("TERM", "xterm").env("NO_COLOR", no_color).output().unwrap().stdout
    };
    assert!(on_terminal("").contains(&0x1b));
    assert!(!on_terminal("1").contains(&0x1b));
    assert!(!bench.run("targets").expect(0).stdout.contains('\x1b'));
}

#[test]
fn completions_schemas_and_targets_are_printed() {
    let bench = Bench::new();
    bench.write("completions.sh", bench.run("completions bash").expect(0).stdout);
    assert!(bench.read("completions.sh").contains("--wait-states"));
    assert!(bench.program("bash", "-n completions.sh").status().unwrap().success());
    assert!(bench.run("schema environment").expect(0).json()["properties"]["states"].is_object());
    assert!(bench.run("schema target").expect(0).json()["properties"]["extends"].is_object());
    let targets = bench.json("targets");
    assert!(
        targets["targets"].as_array().unwrap().iter().any(|target| target["name"] == "stm32f103")
    );
}

#[test]
fn an_empty_environment_is_remarked_on() {
    let bench = Bench::new();
    bench.write("env.yaml", "# to do\n");
    let remarks = bench.json(&format!("replay {LADDER} --env env.yaml"))["remarks"].to_string();
    assert!(remarks.contains("env.yaml is empty"), "{remarks}");
}

#[test]
fn symbols_are_read_whatever_ends_their_lines() {
    let bench = Bench::new();
    let listing = bench.program("arm-none-eabi-nm", "-S single.elf").output().unwrap().stdout;
    bench.write("old.txt", String::from_utf8(listing).unwrap().replace('\n', "\r"));
    assert!(
        bench.program("arm-none-eabi-strip", "single.elf -o bare.elf").status().unwrap().success()
    );
    let cycles =
        |image| bench.json(&format!("replay {image} parity --target cortex-m0"))["cycles"].clone();
    assert_eq!(cycles("bare.elf --symbols old.txt"), cycles("single.elf"));
}
