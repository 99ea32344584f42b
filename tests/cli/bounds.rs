//! Bounds that take more than unrolling, the account of one, and what stands in for a missing one.

use serde_json::Value;

use crate::support::Bench;

const PRELUDE: &str = "#define REGISTER(address) (*(volatile unsigned *)(address))
#define ENTRY __attribute__((noipa))
volatile int sink;
";
const WITH_FPU: &str = "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16";

fn built(source: &str, flags: &str) -> Bench {
    let bench = Bench::new();
    bench.compile("program", &format!("{PRELUDE}{source}"), flags);
    bench
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

#[test]
fn a_conditional_bound_is_the_one_that_its_environment_gives() {
    let bench = built(
        "ENTRY void step(float angle) { while (angle >= 6.25f) angle -= 6.25f; sink = angle; }
        int main(void) {
            REGISTER(0xe000ed88) |= 0xf << 20;
            for (;;) step(*(volatile float *)0x40000000);
        }",
        WITH_FPU,
    );
    let question = "wcet program.elf step --target cortex-m4 --jobs 1 --timeout 20s";
    let open = bench.run(&format!("{question} --deadline 100000000000 --out result --json"));
    let open = open.json();
    assert_eq!((&open["status"], &open["bound_cycles"]), (&"open".into(), &Value::Null));
    assert_ne!(open["deadline"]["verdict"], "met");
    assert_eq!(open["conditional"]["environment"], bench.read("result/conditional.yaml"));

    let declared = bench.json(&format!("{question} --env result/conditional.yaml"));
    let by_hand = bench.json(&format!("{question} --input angle=-100..100"));
    assert_eq!(by_hand["status"], "exact");
    assert_eq!(declared["bound_cycles"], by_hand["bound_cycles"]);
    assert_eq!(open["conditional"]["bound_cycles"], by_hand["bound_cycles"]);
    assert_eq!(declared["conditional"], Value::Null);
}

#[test]
fn a_shared_routine_with_many_gaps_gets_one_cost_and_start_up_still_runs_it() {
    let bench = built(
        "int gain;
        #define SKIP(n) while (REGISTER(0x40000000 + 4 * n)) sink += n + REGISTER(0x40000100);
        ENTRY void report(int is_first) { if (is_first) gain = 3; else { SKIP(1) SKIP(2) SKIP(3) SKIP(4) SKIP(5) } }
        ENTRY void step(void) { report(0); for (int i = 0; i < gain; i++) sink++; report(0); }
        int main(void) { report(1); for (;;) step(); }",
        "-mcpu=cortex-m3",
    );
    let question = "wcet program.elf step --target cortex-m3 --jobs 1 --timeout 8s";
    bench.write("alone.yaml", "isolated: true\ninputs: {gain: {range: [0, 3]}}");
    let open = bench.json(&format!("{question} --env alone.yaml --out result"));
    let text = bench.read("result/conditional.yaml");
    assert!(text.contains("stubs:\n  report:") && !text.contains("loops"), "{text}");
    let declared = bench.json(&format!("{question} --env result/conditional.yaml"));
    assert_eq!(number(&declared["bound_cycles"]), number(&open["conditional"]["bound_cycles"]));

    // Only the real function sets `gain`, and with it the loop's three iterations.
    let [with, without] = ["", ", in_start_up: false"].map(|more| {
        bench.write("stub.yaml", format!("stubs: {{report: {{cost: 100{more}}}}}"));
        number(&bench.json(&format!("{question} --env stub.yaml --state boot"))["bound_cycles"])
    });
    assert!(without >= with + 3 * 5, "{with} and {without}");
}

#[test]
fn a_return_through_a_frame_that_was_overwritten_is_a_gap_at_once() {
    let bench = built(
        "__attribute__((naked)) void tick(void) {
            __asm volatile(\"mov r0, #0x40000000; ldr r0, [r0]; str r0, [sp, #28]; bx lr\");
        }
        __attribute__((section(\".vectors\"), used)) static void (*const more[])(void) = {[11] = tick};
        int main(void) { for (;;) sink++; }",
        "-mcpu=cortex-m3",
    );
    let found =
        bench.json("wcet program.elf tick --target cortex-m3 --state boot --jobs 1 --timeout 20s");
    assert!(found["reasons"][0].as_str().unwrap().contains("the target of the jump"), "{found}");
}

#[test]
fn an_index_that_wraps_by_a_remainder_is_not_taken_into_the_next_array() {
    let bench = built(
        "int ring[3], other[8], cell;
        ENTRY void put(void) { cell = (cell + 5) % 3; ring[cell] = sink; }
        ENTRY void step(void) { for (int i = 0; i < 8; i++) put(); other[sink & 7] = 1; }
        int main(void) { for (;;) step(), cell = REGISTER(0x40000000); }",
        "-mcpu=cortex-m3 -O1 -fno-toplevel-reorder",
    );
    let run = number(&bench.json("replay program.elf step --target cortex-m3")["cycles"]);
    let found = bench.json("wcet program.elf step --target cortex-m3 --jobs 1 --timeout 10s");
    assert!((run..2 * run).contains(&number(&found["bound_cycles"])), "{run} and {found}");
}

#[test]
fn the_shares_of_a_bound_add_up_and_the_busiest_function_has_the_most() {
    let bench = built(
        "ENTRY void light(void) { sink++; }
        ENTRY void heavy(unsigned n) { while (n--) sink++; }
        ENTRY void step(void) { light(); heavy(REGISTER(0x40030000) & 0xffff); }
        int main(void) { for (;;) step(); }",
        "-mcpu=cortex-m3",
    );
    let found = bench
        .json("wcet program.elf step --target stm32f407 --wait-states 5 --jobs 1 --timeout 10s");
    let path = found["bound_path"].as_array().unwrap();
    let total = |key: &str| path.iter().map(|share| number(&share[key])).sum::<u64>();
    assert_eq!(total("cycles"), number(&found["bound_cycles"]));
    assert_eq!(total("worst_cycles"), number(&found["worst_cycles"]));
    let of = |name: &str| number(&path.iter().find(|it| it["function"] == name).unwrap()["cycles"]);
    assert!(of("heavy") > 0xffff && (1..100).contains(&of("light")), "{found:#}");
    let the_loop = &found["bound_loops"][0];
    assert_eq!((&the_loop["function"], &the_loop["iterations"]), (&"heavy".into(), &0xffff.into()));
}

#[test]
fn the_account_leaves_out_a_callee_that_the_solver_has_ruled_out() {
    let bench = built(
        r#"#define WAIT(n) __attribute__((noipa)) void wait##n(unsigned x) { while (x--) __asm volatile("nop"); }
        WAIT(1) WAIT(2)
        __attribute__((noipa)) void step(void) {
            volatile unsigned x = REGISTER(0x40012440);
            if ((x * x & 3) == 2) wait1(300);
            if (x & 4) wait2(3000000);
        }
        int main(void) { for (;;) step(); }"#,
        "-mcpu=cortex-m3",
    );
    let found = bench
        .json("wcet program.elf step --target stm32f407 --wait-states 5 --jobs 1 --timeout 10s");
    let loops = found["bound_loops"].as_array().unwrap();
    assert_eq!(Vec::from_iter(loops.iter().map(|it| &it["function"])), ["wait2"], "{found:#}");
}

#[test]
fn a_return_through_any_stack_still_gives_a_result() {
    let bench = built(
        r#"struct task { unsigned *top; } tasks[2], *volatile current;
        unsigned stacks[2][64];
        __attribute__((naked)) void switch_task(void) {
            __asm volatile("ldr r3, =current\n ldr r1, [r3]\n ldr r0, [r1]\n ldmia r0!, {r4-r11}\n"
                           "msr psp, r0\n mvn lr, #2\n bx lr");
        }
        __attribute__((section(".vectors"), used)) static void (*const more[11])(void) = { [10] = switch_task };
        int main(void) {
            for (;;) {
                unsigned next = REGISTER(0x40012440) & 1;
                tasks[next].top = &stacks[next][REGISTER(0x40012444)];
                current = &tasks[next];
            }
        }"#,
        "-mcpu=cortex-m3",
    );
    let ran =
        bench.run("wcet program.elf switch_task --target stm32f103 --jobs 1 --timeout 1s --json");
    assert_eq!(ran.json()["entry"], "switch_task");
}

/// The cycles of the replay of `step` with these inputs, and its bound with none given.
fn replayed_and_bound(bench: &Bench, target: &str, inputs: &str) -> (u64, u64) {
    let question = format!("program.elf step --target {target}");
    let found = bench.json(&format!("wcet {question} --jobs 1 --timeout 20s"));
    let one = bench.json(&format!("wcet {question} --jobs 1 --timeout 20s {inputs}"));
    (number(&one["worst_cycles"]), number(&found["bound_cycles"]))
}

#[test]
fn a_pointer_to_anywhere_keeps_a_bound_if_it_decides_no_jump_or_loop() {
    let bench = built(
        "volatile unsigned char zero, one = 1, *volatile source = &zero;
        ENTRY void step(void) { if (*source) for (int i = 0; i < 50; i++) sink++; }
        int main(void) {
            for (;;) {
                step();
                if (REGISTER(0x40030000) == 0x12345678) source = (void *)REGISTER(0x40030004);
            }
        }",
        "-mcpu=cortex-m3",
    );
    let (replayed, bound) = replayed_and_bound(&bench, "stm32f103", "--input zero=1 --state boot");
    assert!(200 < replayed && replayed <= bound, "{replayed} {bound}");
}

#[test]
fn a_store_to_one_of_many_registers_is_part_of_the_bound() {
    for store in
        ["REGISTER(0x40006000 + 4 * index) = 1", "*(volatile char *)(0xe000e400 + index) = 16"]
    {
        let source = format!(
            "ENTRY void step(unsigned index) {{ {store}; for (int i = 0; i < 50; i++) sink++; }}
            int main(void) {{ for (;;) step(REGISTER(0x40030000) & 63); }}"
        );
        let bench = built(&source, "-mcpu=cortex-m3");
        let (replayed, bound) = replayed_and_bound(&bench, "stm32f103", "--input index=40");
        assert!(200 < replayed && replayed <= bound, "{store}: {replayed} {bound}");
    }
}

const WRAP: &str = "float angle;
    ENTRY void step(void) {
        angle += ((int)(REGISTER(0x40030000) & 0xfff) - 2048) * 0.001f;
        while (angle >= 6.25f) angle -= 6.25f;
        while (angle < 0) angle += 6.25f;
    }";

#[test]
fn an_angle_that_only_the_entry_stores_to_stays_wrapped() {
    let question = "wcet program.elf step --target cortex-m4 --jobs 1 --timeout 15s";
    let found = |more: &str, between: &str| {
        let main = format!(
            "int main(void) {{ REGISTER(0xe000ed88) |= 0xf << 20; for (;;) {{ step(); {between} }} }}"
        );
        built(&format!("{WRAP} {more} {main}"), WITH_FPU).json(question)
    };
    let alone = found("", "");
    assert_eq!(alone["status"], "exact");
    assert!(number(&alone["bound_cycles"]) < 60, "{alone:#}");
    for (more, between) in
        [("", "angle *= 1e9f;"), ("ENTRY void spin(void) { angle *= 1e9f; }", "spin();")]
    {
        assert_eq!(found(more, between)["status"], "open", "{between}");
    }
}

#[test]
fn euclids_algorithm_is_bounded_above_two_fibonacci_numbers() {
    let bench = built(
        "ENTRY unsigned step(unsigned a, unsigned b) { while (b) { unsigned rest = a % b; a = b, b = rest; } return a; }
        int main(void) { for (;;) sink = step(REGISTER(0x40030000), REGISTER(0x40030004)); }",
        "-mcpu=cortex-m3",
    );
    let question = "program.elf step --target cortex-m3";
    bench.write("longest.csv", "a,b\n1836311903,2971215073\n");
    let longest = number(&bench.json(&format!("replay {question} longest.csv"))["cycles"]);
    let bound = number(&bench.json(&format!("wcet {question} --timeout 3s"))["bound_cycles"]);
    assert!((longest..3 * longest).contains(&bound), "{bound} for {longest}");
}

#[test]
fn a_walk_along_a_local_array_is_no_longer_than_its_frame() {
    let bench = built(
        "ENTRY void note(void) { sink++; }
        ENTRY void step(void) {
            volatile unsigned marks[8];
            for (int i = 0; i < 8; i++) marks[i] = REGISTER(0x40030000);
            unsigned at = 0;
            while (REGISTER(0x40030004) != marks[at]) at += 1 + (REGISTER(0x40030008) & 1), note();
        }
        int main(void) { for (;;) step(); }",
        "-mcpu=cortex-m3",
    );
    let found = bench.json("wcet program.elf step --target cortex-m3 --jobs 1 --timeout 20s");
    assert!(found["faults"].to_string().contains("outside the frame"), "{found:#}");
    assert!(number(&found["worst_cycles"]) <= number(&found["bound_cycles"]), "{found:#}");
}

#[test]
fn a_tree_of_a_million_calls_is_bounded_from_summaries() {
    let level = |n: u32| {
        format!(
            "ENTRY void level{n}(void) {{ {} sink++; }}",
            format!("level{}();", n - 1).repeat(4)
        )
    };
    let levels: String = (1..=10).map(level).collect();
    let bench = built(
        &format!(
            "ENTRY void level0(void) {{ if (REGISTER(0x40030000)) sink *= 3; }} {levels}
            int main(void) {{ for (;;) level10(); }}"
        ),
        "-mcpu=cortex-m3",
    );
    let question = "program.elf level10 --target cortex-m3";
    bench.write("busy.csv", "0x40030000\n1\n");
    let busy = number(&bench.json(&format!("replay {question} busy.csv"))["cycles"]);
    let bound = number(&bench.json(&format!("wcet {question} --timeout 10s"))["bound_cycles"]);
    assert!((busy..busy + busy / 10).contains(&bound), "{bound} for {busy}");
}

#[test]
fn an_isolated_entry_has_the_pointers_of_start_up_and_meets_no_deadline() {
    let bench = built(
        "ENTRY void light(int n) { sink = n; }
        void (*volatile hook)(int) = light;
        int count;
        ENTRY void step(void) { for (int i = 0; i < (count & 15); i++) hook(i); }
        int main(void) { for (;;) { step(); hook = (void *)REGISTER(0x40030000); } }",
        "-mcpu=cortex-m3",
    );
    bench.write("alone.yaml", "isolated: true");
    let question = "wcet program.elf step --target cortex-m3 --jobs 1";
    let found = bench
        .run(&format!("{question} --env alone.yaml --deadline 100000 --json"))
        .expect(3)
        .json();
    assert_eq!(
        (&found["status"], &found["input"]["count"]),
        (&"exact".into(), &"15".into()),
        "{found:#}"
    );
    assert!(found["assumptions"].to_string().contains("isolated"));
}

#[test]
fn a_worst_input_leaves_out_what_does_not_matter() {
    let bench = built(
        "volatile unsigned noise[32]; float angle;
        ENTRY void step(void) {
            for (int i = 0; i < 32; i++) sink += noise[i];
            if (angle > 1234.5f) for (int i = 0; i < 50; i++) sink++;
        }
        int main(void) {
            REGISTER(0xe000ed88) |= 0xf << 20;
            for (;;) { noise[sink & 31] = REGISTER(0x40030000); angle = *(volatile float *)0x40030004; step(); }
        }",
        WITH_FPU,
    );
    let found = bench.json("wcet program.elf step --target cortex-m4 --jobs 1");
    let input = found["input"].as_object().unwrap();
    assert_eq!(input.keys().collect::<Vec<_>>(), ["angle"], "{found:#}");
    assert!(input["angle"].as_str().unwrap().trim_end_matches(['0', '.']).len() <= 7, "{found:#}");
}

#[test]
fn a_loop_that_moves_a_pointer_without_end_is_named_and_gets_a_conditional_bound() {
    let bench = built(
        "char buffer[64], *volatile at;
        ENTRY void step(void) {
            at = buffer;
            while (REGISTER(0x40030000)) if (REGISTER(0x40030004)) *at++ = 1;
        }
        int main(void) { for (;;) step(); }",
        "-mcpu=cortex-m3",
    );
    let found = bench.json("wcet program.elf step --target cortex-m3 --jobs 1 --timeout 10s");
    assert!(found["reasons"][0].as_str().unwrap().contains("the loop at step+"), "{found:#}");
    assert!(found["conditional"]["environment"].as_str().unwrap().starts_with("loops:"));
}

/// The hook hides the object from the facts, and nothing in the image has a type.
#[test]
fn a_method_that_boot_never_calls_gets_an_input_and_a_conditional_bound_on_a_real_object() {
    let bench = built(
        "struct device { int (*read)(void); struct device *next; int count; };
        ENTRY int sample(void) { return REGISTER(0x40030000); }
        struct device sensor = { sample }, *volatile chosen = &sensor;
        ENTRY void step(struct device *device) {
            for (int i = 0; i < (device->count & 7); i++) sink += device->read();
            sink = device->read();
            if (device->next) sink = device->next->read();
        }
        int main(void) {
            for (unsigned n = 0;; sink = (int)chosen) if (++n == 0xfffffff0) step((void *)REGISTER(0x40030008));
        }",
        "-mcpu=cortex-m3 -g0",
    );
    let question = "wcet program.elf step --target stm32f103 --jobs 1 --timeout 10s";
    let open = bench.json(&format!("{question} --out result"));
    assert!(open["status"] == "open" && number(&open["worst_cycles"]) > 30, "{open:#}");
    let declared = bench.json(&format!("{question} --env result/conditional.yaml"));
    assert_eq!(declared["bound_cycles"], open["conditional"]["bound_cycles"], "{open:#}");
    assert!(number(&declared["worst_cycles"]) > 8 * 10, "{declared:#}");
}

#[test]
fn an_entry_that_allocates_and_frees_has_a_bound_and_no_input_that_breaks_the_heap() {
    let bench = built(
        "#include <stdlib.h>
        static char *last;
        ENTRY void step(void) { char *block = malloc(8 + (REGISTER(0x40030000) & 31)); free(last); last = block; }
        int main(void) { for (;;) step(); }",
        "-mcpu=cortex-m3 -g0 -Wl,--defsym=end=_ebss -Wl,-u,malloc,-u,free,-u,_sbrk -lc_nano -lnosys",
    );
    let found = bench.json("wcet program.elf step --target cortex-m3 --jobs 1 --timeout 10s");
    assert!(number(&found["worst_cycles"]) <= number(&found["bound_cycles"]), "{found:#}");
    assert!(found["faults"].as_array().unwrap().iter().all(|it| it["shown"] == false), "{found:#}");
}

#[test]
fn a_sine_of_any_angle_is_bounded_by_the_arrays_of_its_argument_reduction() {
    let bench = built(
        "float sinf(float);
        ENTRY void step(float angle) { sink = sinf(angle); }
        int main(void) { REGISTER(0xe000ed88) |= 0xf << 20; for (;;) step(*(volatile float *)0x40000000); }",
        &format!("{WITH_FPU} -Wl,-u,sinf,--gc-sections -lm -lc"),
    );
    let found = bench.json("wcet program.elf step --target cortex-m4 --jobs 1 --timeout 12s");
    let [worst, bound] = ["worst_cycles", "bound_cycles"].map(|key| number(&found[key]));
    assert!(2000 < worst && worst <= bound && bound < 8 * worst, "{worst}, {bound}");
}

/// Its caller leaves an address in a register that it only pushes.
#[test]
fn so_is_one_in_double_precision() {
    let bench = built(
        "double sin(double); volatile float angle;
        ENTRY void step(void) { angle = sin(angle); }
        int main(void) { REGISTER(0xe000ed88) |= 0xf << 20; for (;; angle = *(volatile float *)0x40000000) step(); }",
        &format!("{WITH_FPU} -Wl,-u,sin,--gc-sections -lm -lc"),
    );
    let found = bench.json("wcet program.elf step --target cortex-m4 --jobs 1 --timeout 25s");
    let [worst, bound] = ["worst_cycles", "bound_cycles"].map(|key| number(&found[key]));
    assert!(5000 < worst && worst <= bound, "{worst}, {bound}");
}

/// The index is narrow only by a relation, so its range takes in what lies after the table.
#[test]
fn a_table_of_functions_is_not_mixed_with_the_shared_words_after_it() {
    let bench = built(
        "ENTRY void quick(void) {}
        ENTRY void slow(void) { for (int i = 0; i < 100; i++) sink++; }
        struct { void (*table[4])(void); volatile unsigned shared[60]; } all = { { quick, quick, slow, quick } };
        void tick(void) { all.shared[REGISTER(0x40030004) % 60] = REGISTER(0x40030000); }
        __attribute__((section(\".vectors\"), used)) static void (*const more[13])(void) = { [12] = tick };
        ENTRY void pick(unsigned index) { all.table[index](); }
        ENTRY void step(unsigned a, unsigned b) { if (((a ^ b) & 60) == 0) pick((a & 63) ^ (b & 63)); }
        int main(void) {
            REGISTER(0xe000e014) = 999, REGISTER(0xe000e010) = 7;
            for (;;) step(REGISTER(0x40030000), REGISTER(0x40030000));
        }",
        "-mcpu=cortex-m3",
    );
    let found = bench.json("wcet program.elf step --target cortex-m3 --jobs 1");
    assert_eq!(found["status"], "exact", "{found:#}");
    assert!(number(&found["worst_cycles"]) > 500);
}

/// The cycles of `step` once `main` has run `fill`, and the result for any contents of its arrays.
fn filled_and_any(source: &str, fill: &str, flags: &str) -> (u64, Value) {
    let main = format!("int main(void) {{ {fill}; for (;;) step(), receive(); }}");
    let bench = built(&format!("{source}\n{main}"), &format!("-mcpu=cortex-m3 {flags}"));
    let question = "program.elf step --target cortex-m3";
    let run = number(&bench.json(&format!("replay {question}"))["cycles"]);
    (run, bench.json(&format!("wcet {question} --jobs 1 --timeout 10s")))
}

#[test]
fn a_walk_along_a_variable_ends_with_it() {
    let arrays = "char a[24], b[SIZE], c[SIZE];
        ENTRY void receive(void) {
            unsigned at = REGISTER(0x40030000);
            sink = a[at % 24] = b[at % SIZE] = c[at % SIZE] = REGISTER(0x40030004);
        }
        ENTRY void scan(volatile char *text, int by) { while (*text) text += by, sink++; }
        char *strcpy(char *, const char *);";
    let fill = |first: u32| {
        format!(
            "for (int i = {first}; i < {first} + 23; i++) ((volatile char *)a)[i] = 'x';
            for (int i = {first}; i < {first} + SIZE - 1; i++) ((volatile char *)b)[i] = 'x'"
        )
    };
    for (body, first, flags) in [
        ("for (int i = 0; b[i]; i++) sink++; for (char *p = a; *p; p++) sink++;", 0, "-DSIZE=40"),
        ("for (int i = 0; b[i]; i++) sink++;", 0, "-DSIZE=3000"),
        ("for (char *p = b; *p; p++) sink++;", 0, "-DSIZE=40 -O0"),
        ("scan(a + 23, -1), scan(b + SIZE - 1, -1);", 1, "-DSIZE=40"),
        ("strcpy(c, b);", 0, "-DSIZE=40 -fno-toplevel-reorder -Wl,-u,strcpy -lc"),
    ] {
        let source = format!("{arrays} ENTRY void step(void) {{ {body} }}");
        let (longest, found) = filled_and_any(&source, &fill(first), flags);
        let bound = number(&found["bound_cycles"]);
        assert!((longest..longest * 5 / 4).contains(&bound), "{body}: {longest}, {found:#}");
        assert!(found["faults"].to_string().contains("walks along"), "{body}: {found:#}");
    }
}

#[test]
fn a_walk_is_not_kept_to_a_variable_that_it_did_not_come_from() {
    let arrays = "char before[4], text[200]; char *next[2] = { before, before };
        ENTRY void receive(void) { text[REGISTER(0x40030000) % 200] = REGISTER(0x40030004); }";
    let fill =
        "for (int i = 0; i < 199; i++) ((volatile char *)text)[i] = 'x'; before[0] = before[1] = 1";
    for body in [
        "for (int i = 0; ((volatile char *)text)[i]; i++) if (i > 2) sink = ((volatile char *)text)[i - 3];",
        "next[0] = before; for (int i = 0; (*(char *volatile *)next)[i]; i++) next[i != 1] = text;",
        "char *own[2] = { before, before }; for (int i = 0; (*(char *volatile *)own)[i]; i++) own[i != 1] = text;",
        "static volatile char moved[2]; volatile char *p = before; moved[0] = 0;
        for (int i = 0; p[i]; i++) { moved[i != 1] = 1; if (moved[0]) p = text; }",
    ] {
        let source = format!("{arrays} ENTRY void step(void) {{ {body} }}");
        let (longest, found) = filled_and_any(&source, fill, "-fno-toplevel-reorder");
        let bound = found["bound_cycles"].as_u64();
        assert!(longest > 1000 && bound.is_none_or(|it| it >= longest), "{body}: {found:#}");
    }
}

#[test]
fn a_remainder_of_any_float_is_bounded_near_that_of_the_largest() {
    let source = "float fmodf(float, float); volatile float angle = 3.4e38f;
        ENTRY void receive(void) { angle = *(volatile float *)0x40030000; }
        ENTRY void step(void) { sink = fmodf(angle, 6.28f); }";
    let (longest, found) = filled_and_any(source, "", "-Wl,-u,fmodf,--gc-sections -lm -lc");
    let bound = number(&found["bound_cycles"]);
    assert!((longest..2 * longest).contains(&bound), "{longest}, {found:#}");
}

#[test]
fn a_polynomial_in_a_float_is_not_charged_for_subnormal_doubles() {
    let source = "volatile float x = 0.7f; volatile double y;
        ENTRY void receive(void) { x = *(volatile float *)0x40030000; }
        ENTRY void step(void) { double v = x, sum = 0.3; for (int i = 0; i < 40; i++) sum = sum * v + 0.1; y = sum; }";
    let (usual, found) = filled_and_any(source, "", "");
    let [worst, bound] = ["worst_cycles", "bound_cycles"].map(|key| number(&found[key]));
    assert!(usual <= worst && worst <= bound && bound < 2 * usual, "{usual}, {found:#}");
}
