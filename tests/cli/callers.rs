//! What an entry's callers decide besides its arguments: special registers, and stores between calls.

use crate::disguises::{SLOW, WITH_FPU, built};
use crate::support::Bench;

const PRELUDE: &str = r#"
#define REGISTER(address) (*(volatile unsigned *)(address))
#define ENTRY __attribute__((noipa))
#define RARELY if (REGISTER(0x40030000) == 0x12345678)
#define START_TICKS REGISTER(0xe000e014) = 999; REGISTER(0xe000e010) = 7
#define SPECIAL(name) ({ unsigned word; __asm volatile("mrs %0, " #name : "=r"(word)); word; })
#define SET(name, word) __asm volatile("msr " #name ", %0" :: "r"(word))
#define WORK for (int i = 0; i < 100; i++) sink++
volatile int sink;
void tick(void);
__attribute__((section(".vectors"), used)) static void (*const more[13])(void) = { [11] = tick, tick };
"#;

/// Whether the exact worst case does the work. Its input must replay to it.
fn works(source: &str, command: &str, entry: &str) -> bool {
    let bench = Bench::new();
    bench.compile("program", &format!("{PRELUDE}{source}"), "-mcpu=cortex-m3");
    let question = format!("program.elf {entry} --target cortex-m3");
    let found = bench.json(&format!("{command} {question} --jobs 1 --out result"));
    assert_eq!(found["status"], "exact", "{source}: {found:#}");
    let replayed = bench.json(&format!("replay {question} result/worst.csv"));
    assert_eq!(replayed["cycles"], found["worst_cycles"], "{source}");
    found["worst_cycles"].as_u64().unwrap() > 500
}

#[test]
fn a_special_register_is_free_if_some_call_finds_it_otherwise() {
    for (test, change) in [
        ("SPECIAL(primask)", "SET(primask, 1)"),
        ("SPECIAL(faultmask)", "SET(faultmask, 1)"),
        ("SPECIAL(basepri)", "SET(basepri, 64)"),
        ("SPECIAL(control) & 1", "SET(control, 1)"),
        ("SPECIAL(ipsr)", "START_TICKS"),
        ("REGISTER(0xe000ed04) & 0x1ff", "START_TICKS"),
        ("REGISTER(0xe000ed0c) & 0x700", "REGISTER(0xe000ed0c) = 0x05fa0500"),
        ("REGISTER(0xe000ed08) == 0x20000000", "REGISTER(0xe000ed08) = 0x20000000"),
    ] {
        for (change, expected) in [(change, true), ("sink++", false)] {
            let source = format!(
                "ENTRY void step(void) {{ if ({test}) WORK; }}
                void tick(void) {{ step(); }}
                int main(void) {{ for (;;) {{ step(); RARELY {{ {change}; }} }} }}"
            );
            assert_eq!(works(&source, "wcet", "step"), expected, "{test} after {change}");
        }
    }
}

#[test]
fn a_handler_of_several_exceptions_is_bounded_for_each() {
    for (enabled, expected) in [(1, true), (0, false)] {
        let source = format!(
            "void tick(void) {{ if (SPECIAL(ipsr) == 16) WORK; }}
            int main(void) {{ START_TICKS; REGISTER(0xe000e100) = {enabled}; for (;;); }}"
        );
        assert_eq!(works(&source, "wcet", "tick"), expected);
    }
}

#[test]
fn a_sequence_covers_what_a_caller_that_is_not_run_stores() {
    for (change, expected) in [("mode = 2", true), ("sink++", false)] {
        let source = format!(
            "int mode = 1;
            ENTRY void step(void) {{ if (mode == 2) WORK; mode = 1; }}
            void tick(void) {{ step(); RARELY {change}; }}
            int main(void) {{ REGISTER(0xe000e100) = 1; for (;;); }}"
        );
        assert_eq!(works(&source, "stress --iterations 2", "step"), expected);
    }
}

#[test]
fn a_descriptor_leads_dma_to_a_buffer_by_its_end() {
    let source = "volatile struct { unsigned control, source, end; } descriptor;
        volatile char buffer[8] = { 1 };
        ENTRY void step(void) { if (buffer[2] == 7) WORK; }
        void tick(void) {}
        int main(void) {
            descriptor.end = (unsigned)(buffer + 8);
            REGISTER(0x41004834) = (unsigned)&descriptor;
            for (;;) step();
        }";
    assert!(works(source, "wcet", "step"));
}

#[test]
fn a_sequence_covers_the_callers_that_other_start_ups_leave() {
    for main in [
        "int local = 1; RARELY local = 2; for (;;) step(&local);",
        "int kept = REGISTER(0x40030004) == 77 ? 2 : 1; for (;;) { step(&mode); mode = kept; }",
        "volatile int kept = 1; RARELY kept = 2; for (;;) { step(&mode); mode = kept; }",
        "int kept = REGISTER(0x40030004) == 77 ? 2 : 1; for (;;) { outer(); mode = kept; }",
        "RARELY for (;;) { step(&mode); mode = 2; } for (;;) step(&mode);",
    ] {
        let source = format!(
            "int mode = 1;
            ENTRY void step(int *chosen) {{ if (*chosen == 2) WORK; }}
            ENTRY void outer(void) {{ step(&mode); sink = 0; }}
            void tick(void) {{}}
            int main(void) {{ {main} }}"
        );
        assert!(works(&source, "stress --iterations 2", "step"), "{main}");
    }
}

#[test]
fn a_mask_holds_back_a_handlers_store_and_not_dmas() {
    for (start, expected) in
        [("REGISTER(0x40020014) = (unsigned)&flag", true), ("START_TICKS", false)]
    {
        let source = format!(
            "volatile int flag;
            ENTRY void step(void) {{ SET(primask, 1); flag = 0; if (flag) WORK; SET(primask, 0); }}
            void tick(void) {{ flag = 1; }}
            int main(void) {{ {start}; for (;;) step(); }}"
        );
        assert_eq!(works(&source, "wcet", "step"), expected);
    }
}

#[test]
fn a_bound_covers_a_handlers_write_to_a_register_in_mid_iteration() {
    for (bit, expected) in [(4, true), (8, false)] {
        let source = format!(
            "{PRELUDE} #define ODR REGISTER(0x4001080c)
            ENTRY void step(void) {{ ODR = 0; if (ODR & 4) WORK; }}
            void tick(void) {{ ODR |= {bit}; }}
            int main(void) {{ START_TICKS; for (;;) step(); }}"
        );
        let bench = Bench::new();
        bench.compile("program", &source, "-mcpu=cortex-m3");
        let found = bench.json("wcet program.elf step --target stm32f103 --jobs 1");
        assert_eq!(found["bound_cycles"].as_u64().unwrap() > 500, expected);
    }
}

#[test]
fn a_handler_of_several_exceptions_is_delayed_as_the_least_urgent_is() {
    for (priority, verdict) in [(0x80, "undecided"), (0, "met")] {
        let source = format!(
            "{PRELUDE} void tick(void) {{ sink++; }}
            int main(void) {{ REGISTER(0xe000e400) = {priority}; REGISTER(0xe000e100) = {priority} >> 7; START_TICKS; for (;;); }}"
        );
        let bench = Bench::new();
        bench.compile("program", &source, "-mcpu=cortex-m3");
        let found =
            bench.run("wcet program.elf tick --target cortex-m3 --deadline 1000 --json").json();
        assert_eq!(found["deadline"]["verdict"], verdict);
    }
}

#[test]
fn a_place_that_a_handler_gets_to_is_not_unreachable_from_main() {
    for (start, verdict) in [("START_TICKS", "unknown"), ("sink++", "unreachable")] {
        let source = format!(
            "{PRELUDE} ENTRY void alarm(void) {{ sink++; }}
            void tick(void) {{ alarm(); }}
            int main(void) {{ {start}; for (;;); }}"
        );
        let bench = Bench::new();
        bench.compile("program", &source, "-mcpu=cortex-m3");
        let found = bench.run("reach program.elf main --to alarm --target cortex-m3 --json").json();
        assert_eq!(found["verdict"], verdict);
    }
}

#[test]
fn a_handler_may_find_less_urgent_ones_masked() {
    for (change, expected) in [("SET(basepri, 64)", true), ("sink++", false)] {
        let source = format!(
            "void tick(void) {{ if (SPECIAL(basepri)) WORK; }}
            int main(void) {{ START_TICKS; for (;;) RARELY {change}; }}"
        );
        assert_eq!(works(&source, "wcet", "tick"), expected);
    }
}

/// With the arrays side by side, `b[i - 4]` compiles to the instructions of `a[i]`.
#[test]
fn an_index_with_a_constant_part_may_be_meant_for_a_neighbour() {
    let layouts = [
        "volatile int a[4], b[4];",
        "struct { volatile int a[4], b[4]; } s;\n#define a s.a\n#define b s.b",
    ];
    for layout in layouts {
        for (own, callers) in [("b[0] = 0; b[i - 4] = 1", ""), ("", "b[i - 4] = 1")] {
            let source = format!(
                "{layout}
                volatile int i = 4;
                ENTRY void step(void) {{ sink = a[0]; {own}; if (b[0]) WORK; b[0] = 0; }}
                void tick(void) {{}}
                int main(void) {{ for (;;) {{ step(); RARELY {{ i = REGISTER(0x40030004); {callers}; }} }} }}"
            );
            assert!(works(&source, "wcet", "step"), "{source}");
        }
    }
}

/// The compiler may fold that part into the constant, which then lies in some other variable.
#[test]
fn an_address_that_starts_nothing_may_be_meant_for_an_array_nearby() {
    let source =
        "#define WORDS(name) \".type \" #name \", %object; .size \" #name \", 16; \" #name \": .word 0, 1, 0, 0;\"
        __asm(\".data; .align 2;\" WORDS(other) WORDS(b) \".text\");
        extern volatile int other[4], b[4];
        volatile int i = 3;
        ENTRY void step(void) { sink = other[0]; if (b[0]) WORK; b[0] = 0; }
        void tick(void) {}
        int main(void) {
            for (;;) {
                volatile int *before;
                __asm(\"movw %0, #:lower16:b-12; movt %0, #:upper16:b-12\" : \"=r\"(before));
                step();
                RARELY { i = REGISTER(0x40030004); before[i] = 1; }
            }
        }";
    assert!(works(source, "wcet", "step"));
}

#[test]
fn a_handler_sees_what_each_way_to_its_enabling_has_stored() {
    let source = "volatile int mode;
        void tick(void) { if (mode == 2) WORK; }
        ENTRY void early(void) { START_TICKS; }
        int main(void) { mode = 2; if (REGISTER(0x40030000) != 77) { mode = 1; early(); } early(); for (;;); }";
    assert!(works(source, "wcet", "tick"));
}

#[test]
fn a_symbol_of_four_bytes_may_hold_a_pointer_that_is_copied_byte_by_byte() {
    let source = "volatile int mode, other; volatile char held[4];
        ENTRY void copy(volatile char *to, volatile char *from) { for (int i = 4; i--;) to[i] = from[i]; }
        ENTRY void step(void) { if (mode == 2) WORK; }
        void tick(void) { volatile int *to = &mode; copy(held, (char *)&to); }
        int main(void) {
            START_TICKS;
            for (volatile int *volatile to = &other;; step()) RARELY { copy((char *)&to, held); if (to) *to = 2; }
        }";
    let bench = Bench::new();
    bench.compile("program", &format!("{PRELUDE}{source}"), "-mcpu=cortex-m3 -g0");
    let found = bench.json("wcet program.elf step --target cortex-m3 --jobs 1");
    assert!(found["bound_cycles"].as_u64().unwrap() > 500, "{found:#}");
}

#[test]
fn what_a_case_of_a_jump_table_stores_is_seen_by_later_iterations() {
    let source = "volatile int mode;
        ENTRY void alarm(void) { sink = 9; }
        ENTRY void step(void) {
            for (;;) {
                if (mode == 2) alarm();
                RARELY switch (REGISTER(0x40030004)) {
                    case 0: sink = 1; break; case 1: REGISTER(0x40030008) = 5; break; case 2: mode = 2; break;
                    case 3: REGISTER(0x4003000c) = 6; break; case 4: REGISTER(0x40030010) = 7; break;
                }
            }
        }
        void tick(void) {}
        int main(void) { step(); }";
    let bench = Bench::new();
    bench.compile("program", &format!("{PRELUDE}{source}"), "");
    let found = bench.json("reach program.elf step --target cortex-m0 --state boot --to alarm");
    assert_eq!(found["verdict"], "reachable", "{found:#}");
}

/// The same code with debug information has typed arguments, and a loop's 100 iterations take over 500 cycles.
#[test]
fn a_float_that_only_a_callee_reads_is_an_input_without_debug_information() {
    let source = format!(
        "{PRELUDE}
        void tick(void) {{}}
        ENTRY void inner(float a, float b) {{ if (b > 3) WORK; }}
        void (*volatile hook)(float, float) = inner;
        ENTRY void direct(float a, float b) {{ inner(a, b); sink = 1; }}
        ENTRY void computed(float a, float b) {{ hook(a, b); sink = 1; }}
        ENTRY void run(void) {{
            for (;;) direct(0, *(volatile float *)0x40030000), computed(0, *(volatile float *)0x40030000);
        }}
        int main(void) {{ REGISTER(0xe000ed88) |= 0xf << 20; run(); }}"
    );
    let (bench, flags) = (Bench::new(), "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16");
    bench.compile("typed", &source, flags);
    bench.compile("untyped", &source, &format!("{flags} -g0"));
    for entry in ["direct", "computed"] {
        let [typed, untyped] = ["typed", "untyped"].map(|name| {
            bench.json(&format!("wcet {name}.elf {entry} --target cortex-m4 --jobs 1"))
        });
        assert!(typed["worst_cycles"].as_u64() > Some(500), "{typed:#}");
        for key in ["worst_cycles", "bound_cycles"] {
            assert_eq!(untyped[key], typed["worst_cycles"], "{entry}: {untyped:#}");
        }
    }
}

#[test]
fn a_sequence_begins_as_any_start_up_leaves_it() {
    let state = "volatile int mode = 1; KEPT void step(void) { if (mode == 3) slow(); }";
    let programs = [
        (
            3,
            "const int a[2] = { 1, 1 }, b[2] = { 1, 3 };
            KEPT void step(const int *it) { if (it[1] == 3) slow(); }
            int main(void) { for (;;) step(IN == 7 ? b : a); }"
                .to_owned(),
        ),
        (
            2,
            format!("{state} int main(void) {{ if (IN == 7) step(), mode = 3; for (;;) step(); }}"),
        ),
        (
            2,
            format!(
                "{state} KEPT void app(void) {{ step(); OUT = 1; }}
            int main(void) {{ if (IN == 7) app(), mode = 3; for (;;) app(); }}"
            ),
        ),
        (
            1,
            format!(
                "{state} int main(void) {{ step(); if (IN == 7) mode = 3, step(); for (;;); }}"
            ),
        ),
        (
            2,
            "volatile float gain = 1; KEPT void step(void) { if (gain > 2) slow(); }
            KEPT void app(void) { for (float kept = IN == 7 ? 3 : 1;; gain = kept) step(); }
            int main(void) { AT(0xe000ed88) = 0xf << 20; app(); }"
                .to_owned(),
        ),
    ];
    for (slow_calls, source) in programs {
        let found = built(&source, WITH_FPU)
            .json("stress program.elf step --iterations 3 --target cortex-m4");
        assert!(found["bound_cycles"].as_u64() > Some(slow_calls * SLOW), "{source}: {found:#}");
    }
}
