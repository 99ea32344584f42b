//! What the chip keeps, or does by itself: memory and registers that outlast a reset, bits that the
//! hardware changes, and the flash's controller. Each program has a run that calls `slow`.

use crate::disguises::{PRELUDE, SLOW, TICKING};
use crate::support::Bench;
use serde_json::Value;

/// `mode` starts as a number that is not zero, which would be freed for a harness to set.
const STEP: &str = "volatile int mode = 1; KEPT void step(void) { if (mode == 3) slow(); }\n";

fn bench_for(target: &str, source: &str, flags: &str) -> Bench {
    let bench = Bench::new();
    if !target.starts_with("stm32") {
        bench.write("link.ld", bench.read("link.ld").replace("0x08000000", "0"));
    }
    bench.compile("program", &format!("{PRELUDE}{source}"), &format!("-mcpu=cortex-m3 {flags}"));
    bench
}

fn worst_case(bench: &Bench, target: &str) -> Value {
    bench.run(&format!("wcet program.elf step --target {target} --timeout 3s --json")).json()
}

#[track_caller]
fn covers_slow(target: &str, source: &str, flags: &str) {
    let found = worst_case(&bench_for(target, source, flags), target);
    assert!(found["bound_cycles"].as_u64() > Some(SLOW), "{source}: {found:#}");
}

#[test]
fn start_up_finds_what_an_earlier_run_has_saved() {
    let saved = r#"volatile const int saved __attribute__((section(".saved"))) = 2;"#;
    for (target, place, unlock) in
        [("stm32f407", "0x0800c000", "AT(0x40023c10) = 0x201"), ("stm32l152", "0x08080000", "")]
    {
        let save = format!("if (AT(0x40020010) & 1) {{ {unlock}; AT(&saved) = 3; }}");
        let source = format!("{STEP}{saved} LOOP(mode = saved, {save})");
        covers_slow(target, &source, &format!("-Wl,--section-start=.saved={place}"));
    }
}

#[test]
fn a_backup_domain_starts_as_an_earlier_run_left_it() {
    let set_up = "if (AT(0x40023870) & 1 << 15) mode = 3; else AT(0x40023870) |= 1 << 15";
    covers_slow("stm32f407", &format!("{STEP}LOOP({set_up}, )"), "");
}

#[test]
fn flash_is_erased_around_the_word_that_is_written_or_named() {
    for erase in ["AT(0x40022014) = (unsigned)settings", "*(volatile short *)settings = 5"] {
        let source = format!(
            "const int settings[4] __attribute__((aligned(1024))) = {{ 1, 1, 1, 1 }};
            KEPT void step(void) {{ if (AT(settings + 2) == -1) slow(); }}
            LOOP(, if (AT(0x40010808)) {{ AT(0x40022010) = 2; {erase}; AT(0x40022010) = 0x42; }})"
        );
        covers_slow("stm32f103", &source, "");
    }
}

#[test]
fn a_bit_that_the_hardware_changes_may_not_have_changed_yet() {
    for (target, source) in [
        // A conversion that the last iteration has started.
        ("stm32l476", "KEPT void step(void) { if (AT(0x50040008) & 4) slow(); else AT(0x50040008) |= 4; } LOOP(, )"),
        // A crystal that start-up has given up on.
        (
            "stm32f103",
            "KEPT void step(void) { if (!(AT(0x40021000) & 1 << 17)) slow(); }
            LOOP(AT(0x40021000) |= 1 << 16; for (int n = 0; n < 0x500 && !(AT(0x40021000) & 1 << 17); n++), )",
        ),
    ] {
        covers_slow(target, source, "");
    }
}

#[test]
fn a_register_may_show_what_a_handler_has_written_to_its_twin() {
    let source = "void tick(void) { AT(0x40002308) = 0x80; }
        KEPT void step(void) { AT(0x40002304) = 0x80; if (!(AT(0x40002304) & 0x80)) slow(); } LOOP(START, )";
    covers_slow("nrf52832", &format!("{TICKING}{source}"), "");
}

#[test]
fn a_burst_of_dma_reaches_a_timers_other_registers() {
    let source = "unsigned periods[4] = { 100, 0, 50, 0 };
        KEPT void step(void) { if (AT(0x4001002c) == 100) slow(); }
        LOOP(AT(0x4001002c) = 999; AT(0x40010048) = 0x20b; AT(0x40026418) = 0x4001004c;
            AT(0x4002641c) = (unsigned)periods; AT(0x40026414) = 4; AT(0x40026410) = 0x5441, )";
    covers_slow("stm32f407", source, "");
}

#[test]
fn a_radio_stack_may_write_to_what_it_is_passed() {
    let source = r#"__attribute__((section(".vectors"), used)) void (*const none[12])(void) = { 0 };
        __attribute__((naked)) KEPT void next_event(volatile int *to) { __asm("svc 0x48\nbx lr"); }
        LOOP(, if (AT(0x50000510) & 1) next_event(&mode))"#;
    covers_slow("nrf52832", &format!("{STEP}{source}"), "");
}

#[test]
fn a_path_that_programs_the_flash_is_not_left_out() {
    for (target, write) in [
        ("stm32f407", "AT(0x40023c10) |= 1; AT(to) = 5; while (AT(0x40023c0c) >> 16 & 1);"),
        ("stm32f407", "AT(0x0800c000) = 5; AT(0x40023c10) = 0;"),
        ("stm32f407", "AT(0x40023c10) = 0x1021a;"),
        ("stm32f407", "AT(0x40023c10) = 1; AT(0x1fff7800) = 1;"),
        (
            "stm32l476",
            "AT(0x40022014) = 0x10002; for (int n = 9; n && AT(0x40022010) >> 16 & 1; n--);",
        ),
        ("stm32l152", "AT(0x08080000) = 1;"),
        ("nrf52840", "AT(0x4001e504) = 2; AT(0x4001e508) = to;"),
    ] {
        let source = format!(
            "KEPT void step(unsigned to) {{ if (to >> 12 == 0x800c) {{ {write} slow(); }} }}
            int main(void) {{ AT(0x40023c0c) = 0x89abcdef; for (;;) step(AT(0x40020010) & 1 ? 0 : 0x0800c000); }}"
        );
        let bench = bench_for(target, &source, "");
        let found = worst_case(&bench, target);
        let reason = found["reasons"][0].as_str().unwrap_or_default();
        assert!(found["status"] == "open" && reason.contains("the flash"), "{write}: {found:#}");
        let line =
            format!("reach program.elf step --to slow --target {target} --timeout 1s --json");
        assert_ne!(bench.run(&line).json()["verdict"], "unreachable", "{write}");
    }
}

/// The data sheet gives a page 40 ms, and the chip starts at 8 MHz.
#[test]
fn an_erase_that_is_waited_for_is_counted_once() {
    let source = "KEPT void step(void) {
            AT(0x40022010) = 2; AT(0x40022014) = 0x0800c000; AT(0x40022010) = 0x42;
            while (AT(0x4002200c) & 1);
            AT(0x40022010) = 0x80;
        } LOOP(, )";
    let found = worst_case(&bench_for("stm32f103", source, ""), "stm32f103");
    let bound = found["bound_cycles"].as_u64();
    assert!(bound.is_some_and(|it| (320_000..480_000).contains(&it)), "{found:#}");
}

#[test]
fn a_routine_that_also_copies_to_ram_may_program_the_flash() {
    let source = "KEPT void step(volatile int *to) { *to = 5; } int kept;
        int main(void) { AT(0x40023c10) = 0x201; for (;;) step(AT(0x40020010) & 1 ? (int *)0x0800c000 : &kept); }";
    let found = worst_case(&bench_for("stm32f407", source, ""), "stm32f407");
    assert!(found["reasons"][0].as_str().unwrap().contains("programs or erases"), "{found:#}");
}

#[test]
fn the_count_under_way_outlasts_a_lower_reload_value() {
    let source = "volatile unsigned ticks; void tick(void) { ticks++; }
        KEPT void step(void) { for (unsigned start = ticks; ticks - start < 1;); }
        LOOP(AT(0xe000e014) = 99999; AT(0xe000e010) = 7; slow(); AT(0xe000e014) = 999, )";
    let found = worst_case(&bench_for("stm32f407", &format!("{TICKING}{source}"), ""), "stm32f407");
    assert!(found["bound_cycles"].as_u64() > Some(97_000), "{found:#}");
}

#[test]
fn an_erase_is_not_timed_by_settings_that_were_made_after_it_began() {
    let source = "KEPT void step(void) {
            AT(0x40023c10) = 0x202; AT(0x40023c10) |= 1 << 16; AT(0x40023c10) = 0x200;
            while (AT(0x40023c0c) & 1 << 16);
        } LOOP(, )";
    let found = worst_case(&bench_for("stm32f407", source, ""), "stm32f407");
    assert!(found["reasons"][0].as_str().unwrap().contains("programs or erases"), "{found:#}");
}
