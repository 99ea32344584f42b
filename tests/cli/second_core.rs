//! The second core of an RP2040 or RP2350: its stores, and what it costs the first.

use serde_json::Value;

use crate::support::Bench;

/// `launch` follows the data sheet's handshake, and passes the function on the new stack. `work(n)` turns `n` times.
const PRELUDE: &str = r#"
    #include <stdint.h>
    #define REG(address) (*(volatile uint32_t *)(address))
    #define CALLED __attribute__((noipa))
    #define PINS REG(0xd0000004)
    #define MASKED(code) __asm volatile("cpsid i" ::: "memory"); code; __asm volatile("cpsie i" ::: "memory")
    static uint32_t stack[64];
    volatile uint8_t turns;
    CALLED void work(unsigned n) { while (n--) REG(0xd0000014) = 1; }
    static void send(uint32_t word) { while (!(REG(0xd0000050) & 2)); REG(0xd0000054) = word; }
    static uint32_t receive(void) { while (!(REG(0xd0000050) & 1)); return REG(0xd0000058); }
    __attribute__((naked)) static void begin(void) { __asm("pop {r0, pc}"); }
    CALLED void start(void (*first)(void), uint32_t *top) {
        const uint32_t words[] = {0, 0, 1, REG(0xe000ed08), (uint32_t)top, (uint32_t)first};
        for (unsigned i = 0; i < 6; i = receive() == words[i] ? i + 1 : 0) send(words[i]);
    }
    CALLED void launch(void (*function)(void *), void *argument) {
        stack[62] = (uint32_t)argument, stack[63] = (uint32_t)function;
        start(begin, &stack[62]);
    }
"#;

struct Program(Bench, &'static str);

fn built_for((target, core): (&'static str, &str), source: &str) -> Program {
    let bench = Bench::new();
    bench.write("link.ld", bench.read("link.ld").replace("0x08000000", "0x10000100"));
    bench.compile("fw", &format!("{PRELUDE}{source}"), &format!("-mcpu=cortex-{core}"));
    Program(bench, target)
}

fn built(source: &str) -> Program {
    built_for(("rp2040", "m0plus"), source)
}

impl Program {
    fn wcet(&self, flags: &str) -> Value {
        self.0.run(&format!("wcet fw.elf step --target {} --jobs 1 --json {flags}", self.1)).json()
    }

    /// Those of an exact worst case.
    fn instructions(&self) -> u64 {
        let result = self.wcet("");
        assert_eq!(result["status"], "exact", "{result}");
        result["instructions"].as_u64().unwrap()
    }

    /// A turn of `work` is three or four instructions.
    fn counts_200_turns(&self) -> bool {
        (600..850).contains(&self.instructions())
    }
}

#[test]
fn no_mask_holds_back_the_stores_of_the_other_core() {
    let step = "CALLED void step(void) { MASKED(turns = 1; work(turns)); }";
    let handler = "void irq(void) { turns = 200; }
        __attribute__((section(\".vectors\"), used)) void (*const more[])(void) = {[12] = irq};";
    let set_up = "REG(0xe000ed08) = 0x10000100;";
    for chip in [("rp2040", "m0plus"), ("rp2350", "m33")] {
        let with = |more: &str, other: &str, own: &str| {
            let source = format!(
                "{step} {more} void other(void *it) {{ {other} for (;;); }}
                int main(void) {{ {set_up} launch(other, 0); {own} for (;;) step(); }}"
            );
            built_for(chip, &source)
        };
        assert!(with("", "turns = 200;", "").counts_200_turns());
        assert!(with(handler, "REG(0xe000e100) = 1;", "").counts_200_turns());
        assert!(with("", "if (REG(0xd0000000)) turns = 200;", "").counts_200_turns());
        let job = "void job(void) { turns = 200; }";
        let runs = with(job, "((void (*)(void))receive())();", "send((uint32_t)job);");
        assert!(runs.counts_200_turns());
        // The first core's own handler is held back.
        assert!(with(handler, "", "REG(0xe000e100) = 1;").instructions() < 30);
    }
}

#[test]
fn the_first_core_stores_in_the_middle_of_the_seconds_calls() {
    let with = |passed: &str, changed: &str| {
        built(&format!(
            "CALLED void step(volatile uint8_t *count) {{ MASKED(*count = 1; work(*count)); }}
            void other(void *it) {{ for (;;) step(it); }}
            int main(void) {{ volatile uint8_t local = 0; launch(other, (void *){passed}); {changed} }}"
        ))
    };
    assert!(with("&turns", "turns = 200; for (;;);").counts_200_turns());
    let global = with("&turns", "for (;;) if (PINS & 1) turns = 200;");
    assert!(global.counts_200_turns());
    let local = with("&local", "for (;;) if (PINS & 1) local = 200;");
    assert_eq!(local.wcet("--timeout 3s")["bound_cycles"], global.wcet("")["bound_cycles"]);
}

#[test]
fn a_spinlock_that_the_other_core_takes_is_a_wait() {
    let with = |other: &str| {
        built(&format!(
            "CALLED void step(void) {{ while (!REG(0xd0000100)); turns++; REG(0xd0000100) = 1; }}
            void other(void *it) {{ for (;;) {{ {other} }} }}
            int main(void) {{ launch(other, 0); for (;;) step(); }}"
        ))
    };
    assert_eq!(with("").wcet("--state boot --deadline 10000000")["deadline"]["verdict"], "met");
    assert_eq!(
        with("step();").wcet("--state boot --deadline 10000000")["deadline"]["verdict"],
        "undecided"
    );
}

#[test]
fn a_deadline_counts_what_the_other_core_can_cost() {
    let with = |place: &str, set_up: &str| {
        built(&format!(
            "CALLED void step(void) {{ work(10); }}
            {place} void other(void) {{ for (;;) turns++; }}
            int main(void) {{ {set_up} start(other, stack + 64); for (;;) step(); }}"
        ))
    };
    let response = |program: &Program, flags: &str| {
        let result = program.wcet(&format!("--deadline 10000000 {flags}"));
        let bound = result["bound_cycles"].as_u64().unwrap();
        (result["deadline"]["verdict"] == "met")
            .then(|| result["deadline"]["response_cycles"].as_u64().unwrap() / bound)
    };
    // An access to RAM waits for one of the other core's.
    let in_ram = "__attribute__((section(\".data.code\")))";
    assert_eq!(response(&with(in_ram, ""), ""), Some(2));
    // One to the flash waits for that core's line, and then for its own: 96 clocks each, of 4 cycles.
    assert!(response(&with("", ""), "").unwrap() > 2 * 96 * 4);
    let favoured = with(in_ram, "REG(0x40030000) = 1 << 4;");
    assert_eq!(response(&favoured, ""), None);
    favoured.0.write("env.yaml", "second_core_share: 75");
    assert_eq!(response(&favoured, "--env env.yaml"), Some(4));
}

#[test]
fn a_second_core_counts_whatever_start_up_sent_it_last() {
    let response = |start: &str| {
        let program = built(&format!(
            "void tick(void) {{ work(10); }}
            __attribute__((section(\".vectors\"), used)) void (*const more[])(void) = {{[11] = tick}};
            void other(void) {{ for (;;) turns++; }}
            int main(void) {{
                REG(0xe000ed08) = 0x10000100; {start}
                REG(0xe000e014) = 0xffffff, REG(0xe000e010) = 7;
                for (;;);
            }}"
        ));
        program.0.write("env.yaml", "{isolated: true, interrupts: {SysTick: 1000000000}}");
        let result = program.0.run("schedule fw.elf --target rp2040 --env env.yaml --json").json();
        result["contexts"][0]["response_cycles"].as_u64().unwrap_or_else(|| panic!("{result}"))
    };
    // The flash's line takes 96 clocks of 4 cycles, and each access may wait for one.
    let alone = response("");
    assert!(response("start(other, stack + 64); send(0);") > 96 * 4 * alone);
}
