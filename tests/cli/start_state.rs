//! What a figure covers besides the state that start-up happens to leave.

use serde_json::Value;

use crate::support::Bench;

const PRELUDE: &str = r#"
#define REGISTER(address) (*(volatile unsigned *)(address))
#define ENTRY __attribute__((noipa))
#define RARELY if (REGISTER(0x40030000) == 0x12345678)
#define START_TICKS REGISTER(0xe000e014) = 999; REGISTER(0xe000e010) = 7
volatile int sink;
void tick(void);
"#;
const VECTORS: &str = r#"__attribute__((section(".vectors"), used)) static void (*const more[12])(void) = { [11] = tick };"#;

/// The exact result of `wcet`, whose worst input must replay to it.
fn exact(source: &str, compiler_flags: &str, question: &str) -> Value {
    let bench = Bench::new();
    bench.compile("program", &format!("{PRELUDE}{source}"), compiler_flags);
    let found = bench.json(&format!("wcet program.elf {question} --jobs 1 --out result"));
    assert_eq!(found["status"], "exact", "{found:#}");
    let replayed = bench.json(&format!("replay program.elf {question} result/worst.csv"));
    assert_eq!(replayed["cycles"], found["worst_cycles"]);
    found
}

fn cycles(found: &Value) -> u64 {
    found["worst_cycles"].as_u64().unwrap()
}

#[test]
fn a_bit_of_a_register_that_only_a_rare_path_sets_is_free_or_said_to_be_pinned() {
    let with = |change: &str, core: &str| {
        let source = format!(
            "#define ODR REGISTER(0x4001080c)
            #define BSRR REGISTER(0x40010810)
            ENTRY void step(void) {{ if (ODR & 32) for (int i = 0; i < 100; i++) sink++; }}
            ENTRY int five(void) {{ return 5; }}
            int main(void) {{ for (;;) {{ step(); ODR ^= 1; RARELY {change}; }} }}"
        );
        exact(&source, &format!("-mcpu=cortex-{core}"), "step --target stm32f103")
    };
    for (change, core) in [("ODR |= 32", "m3"), ("ODR |= 32", "m0"), ("BSRR = 32", "m3")] {
        assert!(cycles(&with(change, core)) > 100, "{change}");
    }
    let unseen = with("BSRR = 1 << (sink & 7)", "m3");
    assert!(unseen["assumptions"].to_string().contains("the rest of GPIOA.ODR"), "{unseen:#}");
}

#[test]
fn a_handler_stacks_the_floats_of_a_thread_that_comes_to_use_them() {
    let with = |before: &str, later: &str| {
        let source = format!(
            "{VECTORS} volatile float a, b;
            void tick(void) {{ a = a * 1.5f; }}
            ENTRY void add(void) {{ b = b + 1; }}
            int main(void) {{ REGISTER(0xe000ed88) = 0xf00000; {before}; START_TICKS; for (;;) RARELY {later}; }}"
        );
        exact(&source, "-mcpu=cortex-m4 -mfloat-abi=hard", "tick --target cortex-m4")
    };
    let (early, late, never) = (with("add()", "add()"), with("", "add()"), with("", "sink++"));
    // S0 to S15 and FPSCR are stored and loaded again.
    assert_eq!([cycles(&early), cycles(&late)], [cycles(&never) + 2 * 17; 2]);
    assert!(never["assumptions"].to_string().contains("no floating-point context"));
}

#[test]
fn a_handler_may_end_by_jumping_to_a_stub() {
    let source = format!(
        "{VECTORS} ENTRY void logged(void) {{ for (int i = 0; i < 100; i++) sink++; }}
        void tick(void) {{ sink++; logged(); }}
        int main(void) {{ START_TICKS; for (;;) sink++; }}"
    );
    let found = exact(&source, "-mcpu=cortex-m3", "tick --target cortex-m3 --stub logged");
    // The manual's entry and return, and five instructions.
    assert!((12 + 9 + 5..40).contains(&cycles(&found)), "{found:#}");
}

#[test]
fn an_enumeration_is_said_to_keep_to_its_names() {
    let source = "volatile enum { A = 1, B = 2 } flags = A;
        ENTRY void step(void) { if (flags == (A | B)) for (int i = 0; i < 100; i++) sink++; }
        int main(void) { for (;;) { step(); RARELY flags |= B; } }";
    let named = exact(source, "", "step --target cortex-m0");
    assert!(named["assumptions"].to_string().contains("their types: flags"), "{named:#}");
    assert!(cycles(&exact(source, "", "step --target cortex-m0 --input flags[7:0]")) > 100);
}
