//! The state of the core at the entry: the registers that it goes by, and what it is in the middle of.

use crate::disguises::{SLOW, TICKING, WITH_FPU, built};

/// Each program has `{0}` for the write that switches the FPU on.
#[track_caller]
fn bound_with_fpu(source: &str, entry: &str) -> u64 {
    let source = source.replace("{0}", "AT(0xe000ed88) = 0xf << 20");
    let found =
        built(&source, WITH_FPU).json(&format!("wcet program.elf {entry} --target cortex-m4"));
    found["bound_cycles"].as_u64().unwrap_or_else(|| panic!("{source}: {found:#}"))
}

#[test]
fn the_core_goes_by_registers_that_the_entry_does_not_read() {
    for source in [
        "KEPT void step(void) { if (AT(0xe000ed88)) slow(); } LOOP(, if (IN) {0})",
        "volatile int on; volatile float x; KEPT void step(void) { if (on) x *= 3, slow(); }
        LOOP(, if (IN) { {0}; on = 1; })",
        "KEPT void step(void) { if (!(AT(0xe000ef34) >> 30 & 1)) slow(); }
        LOOP({0}, if (IN) AT(0xe000ef34) = 1u << 31)",
        r#"KEPT void step(void) { int by = IN, x = 9; __asm volatile("sdiv %0, %0, %1" : "+r"(x) : "r"(by)); if (!by) slow(); }
        LOOP(AT(0xe000ed14) = 0x210, if (IN) AT(0xe000ed14) = 0x200)"#,
        "char bytes[8]; KEPT void step(void) { int odd = IN & 1; OUT = AT(bytes + odd); if (odd) slow(); }
        LOOP(AT(0xe000ed14) = 0x208, if (IN) AT(0xe000ed14) = 0x200)",
        r#"__attribute__((section(".vectors"), used)) void (*const more[])(void) = { [7] = fast };
        __attribute__((aligned(256))) void (*const other[])(void) = { [11] = slow };
        KEPT void step(void) { __asm volatile("svc 0"); } LOOP(, if (IN) AT(0xe000ed08) = (unsigned)other)"#,
    ] {
        assert!(bound_with_fpu(source, "step") > SLOW, "{source}");
    }
    let rounds = "volatile float x = 1, y = 3; void tick(void) { if (x / y < 0.33333334f) slow(); }
        int main(void) { {0}; START; for (;;) if (IN) AT(0xe000ef3c) = 3 << 22; }";
    assert!(bound_with_fpu(&format!("{TICKING}{rounds}"), "tick") > SLOW);
}

/// `tick` can preempt `irq`, from `BOTH` on.
const NESTING: &str = r#"void tick(void); KEPT void irq(void) { OUT = 1; }
    __attribute__((section(".vectors"), used)) void (*const more[])(void) = { [11] = tick, irq };
    #define BOTH AT(0xe000e014) = 99999, AT(0xe000e010) = 7, AT(0xe000e400) = 0x80, AT(0xe000e100) = 1
    #define NAKED(code) __attribute__((naked)) void tick(void) { __asm(code); }
    volatile float x; unsigned stack[64];
"#;

#[test]
fn a_handler_may_interrupt_any_code() {
    let switches =
        r#"if (IN) __asm volatile("msr psp, %0\nmsr control, %1\nb ." :: "r"(stack + 64), "r"(2))"#;
    for (handler, between) in [
        (r#"NAKED("tst lr, #4\nbne slow\nbx lr")"#, switches),
        (r#"NAKED("tst lr, #8\nbeq slow\nbx lr")"#, ""),
        (r#"NAKED("tst lr, #16\nbne slow\nbx lr")"#, "if (IN) x *= 3"),
        (
            r#"NAKED("ldr r0, [sp]\ncmp r0, #77\nbeq slow\nbx lr")"#,
            r#"__asm volatile("mov r0, %0" :: "r"(IN) : "r0")"#,
        ),
        (
            r#"NAKED("cmp r9, #77\nbeq slow\nbx lr")"#,
            r#"__asm volatile("mov r9, %0" :: "r"(IN) : "r9")"#,
        ),
        (
            r#"NAKED("ldr r0, [sp, #24]\nldr r1, =irq\nadds r0, #1\ncmp r0, r1\nbeq slow\nbx lr")"#,
            "",
        ),
        ("void tick(void) { if (!(AT(0xe000ed04) & 1 << 11)) slow(); }", ""),
        ("void tick(void) { if (AT(0xe000e300) & 1) slow(); }", ""),
    ] {
        let source =
            format!("{NESTING}{handler} int main(void) {{ {{0}}; BOTH; for (;;) {between}; }}");
        assert!(bound_with_fpu(&source, "tick") > SLOW, "{source}");
    }
}

#[test]
fn a_function_may_look_at_what_its_callers_left_in_the_core() {
    for (test, between) in [
        ("AT(0xe000ed24) & 1 << 11", ""),
        ("AT(0xe000e300) & 1", ""),
        ("AT(0xe000ef34) & 1", "x *= 3"),
        (
            r#"({ int it; __asm volatile("mov %0, r9" : "=r"(it)); it == 5; })"#,
            r#"__asm volatile("mov r9, %0" :: "r"(IN))"#,
        ),
        (
            r#"({ unsigned *it; __asm volatile("mrs %0, psp" : "=r"(it)); it == stack; })"#,
            r#"if (IN) __asm volatile("msr psp, %0" :: "r"(stack))"#,
        ),
    ] {
        let source = format!(
            "{NESTING}KEPT void step(void) {{ if ({test}) slow(); }} void tick(void) {{ step(); }} LOOP({{0}}; BOTH, {between})"
        );
        assert!(bound_with_fpu(&source, "step") > SLOW, "{source}");
    }
}

#[test]
fn what_no_code_does_to_the_core_is_not_supposed() {
    for test in ["AT(0xe000ed04) & 1 << 28", "AT(0xe000e300)", "AT(0xe000ed24) & 1 << 11"] {
        let source = format!(
            "{NESTING}KEPT void step(void) {{ if ({test}) slow(); }} void tick(void) {{}} LOOP(BOTH, )"
        );
        assert!(bound_with_fpu(&source, "step") < SLOW, "{source}");
    }
}

/// The manual's lazy stacking stores S0 to S15 and FPSCR, a cycle each.
#[test]
fn a_function_that_a_handler_calls_may_have_to_stack_the_floats() {
    let [alone, stacking] = ["", "x *= 3"].map(|between| {
        let source = format!(
            "{NESTING}volatile float y; KEPT void step(void) {{ y *= 3; }} void tick(void) {{ if (IN == 77) step(); }}
            int main(void) {{ {{0}}; BOTH; for (;;) {between}; }}"
        );
        bound_with_fpu(&source, "step")
    });
    assert_eq!(stacking, alone + 17);
}

#[test]
fn a_handler_may_undo_the_wait_states_that_the_entry_sets() {
    let source = r#"void tick(void) { AT(0x40023c00) = 7; }
        KEPT void wide(void) { __asm volatile(".rept 1200\nnop.w\n.endr"); }
        KEPT void step(void) { AT(0x40023c00) = 0; wide(); } LOOP(START, )"#;
    let found = built(&format!("{TICKING}{source}"), "-mcpu=cortex-m4")
        .json("wcet program.elf step --target stm32f407");
    // A line of four such instructions then takes eight cycles.
    assert!(found["bound_cycles"].as_u64() >= Some(1200 / 4 * 8), "{found:#}");
}
