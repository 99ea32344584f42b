//! `audit` and `estimate`: findings and their twins, stacks, gates, shards and vendor files.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Bench, Ran, root};

/// The samples' memory and nothing else, so that an address can be unmapped.
const SMALL_CHIP: &str = "extends: cortex-m0
memory:
  flash: {start: 0x08000000, size: 64K, kind: flash}
  sram: {start: 0x20000000, size: 8K, kind: ram}
  devices: {start: 0x40000000, size: 64K, kind: device}";

/// Builds `NAME.elf` from a sample.
fn build(bench: &Bench, name: &str, sample: &str, flags: &str) {
    let path = root().join(format!("firmware-samples/audit/{sample}.c"));
    bench.compile(name, &fs::read_to_string(path).unwrap(), flags);
}

fn nested() -> Bench {
    let bench = Bench::new();
    build(&bench, "nested", "nested", "");
    bench
}

fn list<'a>(document: &'a Value, key: &str) -> &'a [Value] {
    document[key].as_array().unwrap()
}

#[track_caller]
fn entry<'a>(audit: &'a Value, name: &str) -> &'a Value {
    list(audit, "entries").iter().find(|entry| entry["name"] == name).expect(name)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no figure"))
}

/// The `replay` command for a benchmark that an audit wrote to `out`.
fn replay(entry: &Value, shown: &Value) -> String {
    let words = list(entry, "arguments").iter().map(|word| word.as_str().unwrap());
    let [image, file] = [&entry["image"], &shown["benchmark"]].map(|text| text.as_str().unwrap());
    format!("replay {image} {} out/{file}", words.collect::<Vec<_>>().join(" "))
}

/// The files of the entries that an audit has saved to this folder so far.
fn saved(bench: &Bench, out: &str) -> Vec<PathBuf> {
    let folders = fs::read_dir(bench.path(out)).into_iter().flatten().flatten();
    let files = folders.filter_map(|folder| fs::read_dir(folder.path()).ok()).flatten().flatten();
    let paths = files.map(|file| file.path());
    paths.filter(|path| path.extension().is_some_and(|end| end == "json")).collect()
}

fn strip(bench: &Bench, name: &str) {
    let line = format!("-O ihex {name}.elf {name}.hex");
    assert!(bench.program("arm-none-eabi-objcopy", &line).status().unwrap().success());
}

#[test]
fn each_finding_is_shown_and_its_twin_has_none() {
    const CHIP: &str = "--target chip.yaml";
    let bench = Bench::new();
    bench.write("chip.yaml", SMALL_CHIP);
    build(&bench, "faulty", "findings", "");
    build(&bench, "fixed", "findings", "-DMENDED");
    let audit = bench.json(&format!("audit faulty.elf {CHIP} --timeout 10min --out out"));
    let expected = [
        ("waits", "wait_without_timeout", 1),
        ("loops", "unbounded_loop", 0),
        ("divides", "division_by_zero", 0),
        ("misaligns", "unaligned_access", 0),
        ("strays", "unmapped_access", 0),
        ("overflows", "return_address_overwrite", 1),
        ("spills", "stray_store", 0),
        ("recurses", "unbounded_recursion", 1),
        ("hangs", "endless_loop", 0),
        ("traps", "fault", 0),
        ("resets", "reset", 0),
    ];
    // Recursion with no bound also runs off the end of the stack's memory.
    let others = list(&audit, "findings").iter().filter(|one| one["entry"] != "recurses");
    assert_eq!(others.count() + 1, expected.len(), "{:#}", audit["findings"]);
    for (name, kind, calls) in expected {
        let is_it = |one: &&Value| one["entry"] == name && one["kind"] == kind;
        let finding = list(&audit, "findings").iter().find(is_it).expect(name);
        assert!(list(finding, "calls").len() >= calls, "{finding:#}");
        assert!(finding["input"].is_object(), "{finding:#}");
        if let Some(fault) = kind.strip_suffix("_access") {
            let ran =
                bench.run(&format!("{} {CHIP}", replay(entry(&audit, name), finding))).expect(3);
            assert!(ran.to_string().contains(fault), "{ran}");
        }
    }
    assert_eq!(
        bench.json(&format!("audit fixed.elf {CHIP} --timeout 10min"))["findings"],
        json!([])
    );
}

/// Keeps a line of text, once a key has opened the console.
const CONSOLE: &str = "
char line[8];
volatile unsigned is_open, length;
void receive(void) {
    char key = *(volatile unsigned *)0x40000004;
    if (!is_open) is_open = key == 'c';
    else if (key == '\\r') length = 0;
    else if (length < LIMIT) line[length++] = key;
}
__attribute__((section(\".vectors\"), used)) static void (*const vectors[])(void) = {[12] = receive};
int main(void) {
    *(volatile unsigned *)0xe000e100 = 1;
    for (;;) __asm volatile(\"wfi\");
}";

#[test]
fn a_store_that_leaves_its_array_is_shown_by_a_series_of_interrupts() {
    let bench = Bench::new();
    let shown = |limit: u32| {
        bench.compile("console", CONSOLE, &format!("-DLIMIT={limit}"));
        let audit = bench.json(&format!("audit console.elf --timeout 10min --out out{limit}"));
        list(&audit, "findings").iter().find(|it| it["arrivals"].is_string()).cloned()
    };
    assert_eq!(shown(8), None);
    let finding = shown(9).expect("the ninth letter is outside");
    assert_eq!((&finding["kind"], &finding["entry"]), (&json!("stray_store"), &json!("receive")));
    assert_eq!(finding["needs_freed_state"], false);
    assert!(list(&finding["input"], "interrupts").len() >= 10, "{finding:#}");
    let file = finding["arrivals"].as_str().unwrap();
    bench.run(&format!("replay console.elf receive --arrivals out9/{file}")).expect(0);
}

#[test]
fn a_zero_divisor_is_found_without_symbols_and_in_hardware() {
    let bench = Bench::new();
    for core in ["cortex-m0", "cortex-m3"] {
        for (flags, count) in [("", 1), ("-DMENDED", 0)] {
            build(&bench, "sample", "findings", &format!("-mcpu={core} -DONLY=divides {flags}"));
            strip(&bench, "sample");
            let audit = bench.json(&format!("audit sample.hex --target {core}"));
            let is_shown =
                |one: &&Value| one["kind"] == "division_by_zero" && one["input"].is_object();
            assert_eq!(list(&audit, "findings").iter().filter(is_shown).count(), count, "{core}");
        }
    }
}

#[test]
fn stacks_are_those_that_the_compiler_reports() {
    let bench = Bench::new();
    build(&bench, "nested", "nested", "-fstack-usage");
    let usage = bench.read("nested.elf-nested.su");
    let frame = |name: &str| -> u64 {
        let line = usage.lines().find(|line| line.contains(&format!(":{name}\t"))).expect(name);
        line.split('\t').nth(1).unwrap().parse().unwrap()
    };
    let audit = bench.json("audit nested.elf");
    let stack = |name| number(&entry(&audit, name)["stack_bytes"]);
    for (name, levels) in [("deep", 4), ("unused", 6), ("masks", 0), ("leaks", 0)] {
        let least = 32 + frame(name) + levels * frame("descend");
        assert!((least..=least + 4).contains(&stack(name)), "{name}: {} for {least}", stack(name));
    }
    let thread = list(&audit, "entries").iter().find(|one| one["kind"] == "main_loop").unwrap();
    let thread = number(&thread["stack_bytes"]);
    assert!(thread >= frame("main") + 2 * frame("descend"));
    // `deep` and `masks` share a priority, as do `leaks` and `keeps`. Each level may be padded.
    let need = &audit["images"][0]["stack"];
    assert_eq!(need["bytes"], thread + stack("deep") + stack("leaks").max(stack("keeps")) + 8);
    assert!(number(&need["any_priorities_bytes"]) > thread + stack("unused") + stack("deep"));
    assert_eq!(need["room_bytes"], 8192 - 4);
}

#[test]
fn the_stack_of_a_main_loop_covers_every_way_into_it() {
    let shared =
        "KEPT void deep(void) { volatile char room[1000]; room[0] = 1; } KEPT void use(void *it) {}
        KEPT void app(void) { for (;;) if (IN) deep(); }";
    let need = |main: &str| {
        let bench = crate::disguises::built(&format!("{shared} {main}"), "-mcpu=cortex-m4");
        bench.json("audit program.elf --target cortex-m4")["images"][0]["stack"]["bytes"].as_u64()
    };
    let service =
        "KEPT void service(void) { volatile char room[600]; room[0] = 1; app(); room[1] = 1; }
        int main(void) { if (IN) service(); app(); }";
    assert!(need(service) > Some(1600));
    for main in [
        "int main(void) { char room[IN ? 600 : 8]; for (;;) use(room), deep(); }",
        "int main(void) { for (int n = 0;;) if (IN && n < 20) n++, use(__builtin_alloca(100)); }",
    ] {
        assert!(need(main).is_none_or(|bytes| bytes > 1600), "{main}");
    }
}

#[test]
fn the_stack_of_start_up_covers_a_callback_that_a_handler_sets() {
    let source = "void (*volatile hook)(void);
        void deep(void) { volatile char room[400]; room[0] = 0; }
        void handler(void) { hook = deep; }
        __attribute__((section(\".vectors\"), used)) static void (*const more[])(void) = {[12] = handler};
        int main(void) {
            *(volatile unsigned *)0xe000e100 = 1;
            if (hook) hook();
            for (;;) __asm volatile(\"wfi\");
        }";
    let bench = Bench::new();
    bench.compile("early", source, "");
    let audit = bench.json("audit early.elf");
    let startup = list(&audit, "entries").iter().find(|one| one["kind"] == "startup").unwrap();
    assert!(number(&startup["stack_bytes"]) > 400, "{startup:#}");
}

#[test]
fn masked_stretches_and_peripherals_are_reported() {
    let audit = nested().json("audit nested.elf");
    // Twelve `nop`s and the `cpsie`, at one cycle each by the Cortex-M0's manual.
    assert_eq!(entry(&audit, "masks")["masked_cycles"], 13);
    assert_eq!(entry(&audit, "deep")["masked_cycles"], 0);
    assert_eq!(entry(&audit, "deep")["peripherals"], json!(["0x40001000", "0x40002000"]));
    assert_eq!(entry(&audit, "unused")["vectors"][0]["enabled"], false);
}

#[test]
fn worst_inputs_replay_and_stripping_changes_no_figure() {
    let bench = nested();
    strip(&bench, "nested");
    let (audit, stripped) =
        (bench.json("audit nested.elf --out out"), bench.json("audit nested.hex"));
    for one in list(&audit, "entries").iter().filter(|one| !one["worst_cycles"].is_null()) {
        assert_eq!(bench.json(&replay(one, one))["cycles"], one["worst_cycles"], "{one:#}");
    }
    let figures = |audit: &Value| -> Vec<[Value; 4]> {
        let keys = ["address", "status", "bound_cycles", "stack_bytes"];
        list(audit, "entries").iter().map(|one| keys.map(|key| one[key].clone())).collect()
    };
    assert_eq!(figures(&audit), figures(&stripped));
    let [named, found] = [&audit, &stripped].map(|audit| list(&audit["images"][0], "functions"));
    assert!(named.iter().all(|function| found.contains(function)));
}

#[test]
fn a_secret_leaks_from_one_comparison_and_not_from_its_twin() {
    let bench = nested();
    let audit = bench.json("audit nested.elf --secret key --out out");
    assert_eq!(entry(&audit, "keeps")["secrets"][0]["verdict"], "independent");
    let [finding] = list(&audit, "findings") else { panic!("{:#}", audit["findings"]) };
    let pair = [finding, &finding["other"]];
    let [one, other] =
        pair.map(|shown| bench.json(&replay(entry(&audit, "leaks"), shown))["cycles"].clone());
    assert_ne!(one, other);
    let public = pair.map(|shown| {
        let mut input = shown["input"].as_object().unwrap().clone();
        input.retain(|name, _| !name.starts_with("key"));
        input
    });
    assert_eq!(public[0], public[1]);
    bench.run("audit nested.elf --secret kye").expect(2);
}

#[test]
fn growth_and_deadlines_are_gates() {
    let bench = nested();
    build(&bench, "grown", "nested", "-DGROWN");
    let old = bench.json("audit nested.elf --out old");
    bench.run("audit nested.elf --baseline old/result.json").expect(0);
    let ran = bench.run("audit grown.elf --baseline old --tolerance 5% --out new").expect(1);
    assert!(ran.stdout.contains("bytes of stack before"), "{ran}");
    bench.run("audit --merge new --baseline old --tolerance 600%").expect(0);
    bench.run("audit nested.elf --baseline nested.c").expect(2);
    let bound = number(&entry(&old, "deep")["bound_cycles"]);
    let others: u64 = ["leaks", "keeps", "masks"]
        .map(|name| number(&entry(&old, name)["bound_cycles"]))
        .iter()
        .sum();
    let rates = "masked: 13\ninterrupts: {leaks: 9999, keeps: 9999, masks: 9999}";
    // A request waits for an M0's entry of 16 cycles, 17 of floating-point registers, and an instruction of 34.
    let response = bound + others + 13 + (16 + 17 + 34);
    let limits = [
        ("deep", response, 0),
        ("deep", response - 1, 3),
        ("deep", bound - 1, 1),
        ("depe", bound, 2),
    ];
    for (name, limit, code) in limits {
        bench.write("limits.yaml", format!("deadlines: {{{name}: {limit}}}\n{rates}"));
        bench.run("audit nested.elf --env limits.yaml").expect(code);
    }
}

#[test]
fn shards_under_gnu_parallel_merge_to_a_single_run() {
    let bench = nested();
    build(&bench, "fixed", "findings", "-DMENDED");
    let audit = "audit nested.elf fixed.elf --jobs 1 --timeout 10min";
    let mut killed = bench
        .command(&format!("{audit} --shard 1/3 --out shard1"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while saved(&bench, "shard1").is_empty() && killed.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    let first = saved(&bench, "shard1").remove(0);
    let written = || fs::metadata(&first).unwrap().modified().unwrap();
    let before = written();

    let mut parallel = bench.program("parallel", "--will-cite --quote");
    let line = format!("{audit} --shard {{}}/3 --out shard{{}} ::: 1 2 3");
    let ran = parallel
        .arg(env!("CARGO_BIN_EXE_thumbscrew"))
        .args(line.split(' '))
        .output()
        .expect("run tools/setup");
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(written(), before, "a finished entry is not done again");
    assert_eq!(bench.json("audit --merge shard3 shard1 shard2 --out merged"), bench.json(audit));
    bench.run("audit --merge shard1 shard2").expect(3);
}

/// Two handlers that are done at once, and one that keeps the solver busy.
fn with_a_hard_handler() -> Bench {
    let bench = Bench::new();
    let source = "#define DATA (*(volatile unsigned *)0x40001000)
        void first(void) { DATA = 1; }
        void second(void) { DATA = 2; }
        void hard(void) {
            unsigned x = DATA, y = DATA;
            for (int i = 0; i < 4000; i++) if (((x = x * x + y) >> 9) == 77) DATA = y++;
        }
        int main(void) { for (;;) DATA = 0; }
        __attribute__((section(\".vectors\"), used))
        static void (*const vectors[])(void) = {[12] = first, hard, second};";
    bench.compile("hard", source, "");
    bench
}

#[test]
fn a_killed_entry_does_not_take_the_others_down() {
    let bench = with_a_hard_handler();
    let mut audit = bench.command("audit hard.elf --jobs 2 --timeout 10min --json");
    let audit = audit.arg("--out=out").stdout(Stdio::piped()).spawn().unwrap();
    // One job does all the others, while the second is at the hard one.
    let others = 5;
    while saved(&bench, "out").len() < others {
        std::thread::sleep(Duration::from_millis(10));
    }
    // Its job may have yet to start a worker, so they are killed until the audit ends.
    while saved(&bench, "out").len() == others && !bench.path("out/result.json").exists() {
        let threads = fs::read_dir(format!("/proc/{}/task", audit.id())).unwrap().flatten();
        let children =
            threads.filter_map(|task| fs::read_to_string(task.path().join("children")).ok());
        let kill = format!("kill -KILL {}", children.collect::<String>());
        bench.program("sh", "-c").arg(kill).stderr(Stdio::null()).status().unwrap();
        std::thread::sleep(Duration::from_millis(10));
    }
    let audit = Ran::new("audit", &audit.wait_with_output().unwrap()).expect(0).json();
    assert!(entry(&audit, "hard")["reasons"][0].as_str().unwrap().contains("SIGKILL"));
    assert!(["first", "second"].iter().all(|name| entry(&audit, name)["status"] == "exact"));
    assert_eq!(saved(&bench, "out").len(), others, "a lost entry is done again on resuming");
}

#[test]
fn an_entry_that_outgrows_the_memory_is_ended_alone() {
    let audit = with_a_hard_handler().json("audit hard.elf --memory 64M --timeout 15s");
    assert!(entry(&audit, "hard")["reasons"].to_string().contains("--memory"), "{audit:#}");
    assert!(["first", "second"].iter().all(|name| entry(&audit, name)["status"] == "exact"));
}

/// The search counts its own memory, but not that of the replays.
#[test]
fn a_job_that_passes_the_memory_is_killed_and_replaced() {
    let bench = Bench::new();
    let source = "void hungry(void) { for (unsigned at = 0x60000000; at < 0x6c000000; at += 256) *(volatile int *)at = 1; }
        void modest(void) { for (unsigned n = *(volatile unsigned *)0x40001000 & 7; n; n--) *(volatile unsigned *)0x40001000 = n; }
        int main(void) { for (;;); }
        __attribute__((section(\".vectors\"), used))
        static void (*const vectors[])(void) = {[12] = hungry, modest};";
    bench.compile("hungry", source, "");
    bench.write(
        "roomy.yaml",
        "extends: cortex-m0
memory:
  flash: {kind: flash, start: 0x08000000, size: 64K}
  sram: {kind: ram, start: 0x20000000, size: 64K}
  devices: {kind: device, start: 0x40000000, size: 1M}
  sdram: {kind: ram, start: 0x60000000, size: 192M}
",
    );
    let audit = bench.json("audit hungry.elf --target roomy.yaml --memory 100M --timeout 10min");
    let reason = entry(&audit, "hungry")["reasons"][0].to_string();
    assert!(reason.contains("its process ran out of memory"), "{reason}");
    assert_eq!(entry(&audit, "modest")["status"], "exact");
}

#[test]
fn a_pointer_whose_targets_are_not_known_takes_the_bound_away() {
    let bench = Bench::new();
    let source = "#define DATA (*(volatile unsigned *)0x40001000)
        void (*volatile hook)(void), (*volatile unused)(void);
        unsigned pool[64], *volatile object;
        void calls(void) { if (hook) hook(); }
        void reads(void) { DATA = *object; }
        __attribute__((noipa)) void place(unsigned at) { object = pool + at; }
        int main(void) {
            place(5);
            for (;;) if (DATA == 0x12345678) hook = unused = (void (*)(void))DATA, place(DATA & 3);
        }
        __attribute__((section(\".vectors\"), used))
        static void (*const vectors[])(void) = {[12] = calls, reads};";
    bench.compile("pins", source, "");
    strip(&bench, "pins");
    let [named, stripped] = ["elf", "hex"].map(|form| bench.json(&format!("audit pins.{form}")));
    assert_eq!(entry(&named, "calls")["pinned_pointers"], json!(["hook"]));
    assert!(
        bench.run("audit pins.elf").stdout.contains("calls: what `hook` can point at is not known")
    );
    for calls in [entry(&named, "calls"), entry(&stripped, "interrupt 0")] {
        assert_eq!(calls["status"], "open");
    }
    for reads in [entry(&named, "reads"), entry(&stripped, "interrupt 1")] {
        assert_eq!(reads["status"], "exact", "{reads:#}");
    }
}

#[test]
fn pointers_are_known_by_their_use_in_a_stripped_image() {
    let bench = Bench::new();
    let source = "#define DATA (*(volatile unsigned *)0x40001000)
        void (*callbacks[4])(void);
        char *cursor;
        unsigned length;
        __attribute__((noipa)) void put(char *to, unsigned n) { while (n--) *to++ = DATA; }
        void handler(void) {
            for (int i = 0; i < 4; i++) if (callbacks[i]) callbacks[i]();
            if (cursor) put(cursor, 2);
            for (unsigned i = 0; i < (length & 7); i++) DATA = i;
        }
        int main(void) { for (;;) length = DATA; }
        __attribute__((section(\".vectors\"), used))
        static void (*const vectors[])(void) = {[12] = handler};";
    bench.compile("calls", source, "-Os");
    strip(&bench, "calls");
    let [named, stripped] = ["elf", "hex"].map(|form| bench.json(&format!("audit calls.{form}")));
    let (named, stripped) = (entry(&named, "handler"), entry(&stripped, "interrupt 0"));
    assert_eq!(stripped["status"], "exact", "{stripped:#}");
    assert_eq!(stripped["bound_cycles"], named["bound_cycles"]);
}

#[test]
fn a_bad_image_does_not_stop_the_others() {
    let audit = nested().run("audit missing.hex nested.elf --json").expect(2).json();
    assert_eq!(entry(&audit, "deep")["status"], "exact");
    assert!(audit["images"][0]["error"].is_string());
}

#[test]
fn a_stripped_vendor_image_is_audited() {
    let bench = Bench::new();
    let line = "/usr/lib/firmware-tomu/toboot.elf -o toboot.elf";
    assert!(bench.program("arm-none-eabi-strip", line).status().unwrap().success());
    let audit = bench.json("audit toboot.elf --timeout 10min");
    assert_eq!(audit["images"][0]["booted"], true);
    let entries = list(&audit, "entries");
    for name in ["interrupt 12", "interrupt 15"] {
        assert_eq!(entry(&audit, name)["status"], "exact");
    }
    // Without symbols, nothing says that the USB handler's copies stop short of its pointer `dev`.
    assert_eq!(entry(&audit, "interrupt 19")["pinned_pointers"], json!(["0x2000117c"]));
    assert!(entries.iter().all(|one| one["status"] == "exact" || !list(one, "reasons").is_empty()));
}

#[test]
fn estimates_rank_a_search_above_straight_code() {
    let bench = Bench::new();
    let source = "int add(int a) { return a + 1; }
        int collatz(unsigned n) { int steps = 0; for (; n > 1; steps++) n = n & 1 ? n * n + 1 : n / 3; return steps; }
        int main(void) { return 0; }";
    bench.compile("mixed", source, "");
    let estimate = bench.json("estimate mixed.elf");
    let functions = list(&estimate, "functions");
    let rank = |name| functions.iter().position(|one| one["name"] == name).unwrap();
    assert!(rank("collatz") < rank("add"), "{estimate:#}");
    for function in functions {
        let [low, likely, high] =
            ["low", "seconds", "high"].map(|key| function[key].as_f64().unwrap());
        assert!(0.0 < low && low < likely && likely < high);
    }
    bench.run("estimate mixed.elf --stub colatz").expect(2);
}
