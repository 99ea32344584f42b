//! Inputs and callers that a type, a symbol or their absence disguises. Each program has a run that
//! calls `slow`, so its bound must cover that.

use crate::support::Bench;

pub const PRELUDE: &str = r#"
#define IN (*(volatile unsigned *)0x40000000)
#define OUT (*(volatile unsigned *)0x40000004)
#define AT(address) (*(volatile unsigned *)(address))
#define KEPT __attribute__((noipa))
#define MARK __asm volatile(".global mark\nmark: nop")
#define LOOP(setup, between) int main(void) { setup; for (;;) { step(); between; } }
KEPT void slow(void) { for (int i = 0; i < 100; i++) __asm volatile(".rept 20\nnop\n.endr"); }
KEPT void fast(void) {}
"#;
/// A `nop` takes a cycle.
pub const SLOW: u64 = 2000;
pub const WITH_FPU: &str = "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16";

pub fn built(source: &str, flags: &str) -> Bench {
    let bench = Bench::new();
    bench.compile("program", &format!("{PRELUDE}{source}"), flags);
    bench
}

#[track_caller]
fn covers_slow(bench: &Bench, question: &str, source: &str) {
    let found = bench.json(&format!("wcet {question} --target cortex-m4 --jobs 1 --timeout 10s"));
    assert!(found["bound_cycles"].as_u64() > Some(SLOW), "{source}: {found:#}");
}

#[track_caller]
fn step_covers_slow(source: &str) {
    let start = "int main(void) { *(volatile int *)0xe000ed88 = 0xf << 20; return run(); }";
    let source = format!("KEPT int run(void);\n{start}\n#define main run\n{source}");
    covers_slow(&built(&source, WITH_FPU), "program.elf step", &source);
}

#[track_caller]
fn stripped_step_covers_slow(source: &str, flags: &str) {
    let bench = built(source, &format!("-mcpu=cortex-m4 {flags}"));
    let listed = bench.program("arm-none-eabi-nm", "program.elf").output().unwrap().stdout;
    let listed = String::from_utf8(listed).unwrap();
    let address = listed.lines().find_map(|line| line.strip_suffix(" T step")).unwrap();
    assert!(bench.program("arm-none-eabi-strip", "program.elf").status().unwrap().success());
    covers_slow(&bench, &format!("program.elf 0x{address}"), source);
}

#[test]
fn an_argument_is_free_wherever_its_type_puts_it() {
    step_covers_slow(
        "KEPT void step(float _Complex x) { if (__imag__ x > 3) slow(); }
        int main(void) { for (float _Complex x = 0;; __imag__ x = IN) step(x); }",
    );
    step_covers_slow(
        "struct __attribute__((packed)) wide { long long x; };
        KEPT void step(int first, struct wide w) { if ((int)w.x == 3) slow(); }
        int main(void) { for (struct wide w = { 0 };; w.x = IN) step(0, w); }",
    );
    step_covers_slow(
        "struct padded { char a; int b; };
        KEPT void step(struct padded p) { if (((char *)&p)[1] == 3) slow(); }
        int main(void) {
            for (union { struct padded p; int words[2]; } u = { 0 };; u.words[0] = IN << 8) step(u.p);
        }",
    );
}

#[test]
fn a_pointer_may_be_a_number() {
    step_covers_slow(
        "struct { int tag; union { int *pointer; int count; }; } message; int x;
        KEPT void step(void) { if (!message.tag) OUT = *message.pointer; else if (message.count == 7) slow(); }
        LOOP(message.pointer = &x,
            if (IN) { message.tag = 1; message.count = IN; } else { message.tag = 0; message.pointer = &x; })",
    );
    step_covers_slow(
        "int x; KEPT void step(void *argument) { if ((int)argument == 7) slow(); }
        int main(void) { for (;;) step(&x), step((void *)IN); }",
    );
}

#[test]
fn the_flags_of_earlier_arithmetic_are_unknown() {
    step_covers_slow(
        "volatile float one = 1, divisor = 1, quotient;
        KEPT void step(void) { if (__builtin_arm_get_fpscr() & 2) slow(); }
        int main(void) { for (;; divisor = IN, quotient = one / divisor) step(); }",
    );
}

#[test]
fn a_table_that_the_linker_gathers_is_one_object() {
    let source = r#"
        struct row { void (*run)(void); int x; };
        extern struct row first_row[];
        __attribute__((section(".rows"), used)) struct row a = { fast }, b = { slow }, c = { fast };
        struct row *row; void (*chosen)(void) = fast;
        KEPT void choose(void) { chosen = row[1].run; }
        KEPT void step(void) { chosen(); }
        LOOP(row = first_row, if (IN) choose())"#;
    let bench = Bench::new();
    let gathered = "*(.data*) . = ALIGN(4); first_row = .; KEEP(*(.rows)) last_row = .;";
    bench.write("link.ld", bench.read("link.ld").replace("*(.data*)", gathered));
    bench.compile("program", &format!("{PRELUDE}{source}"), "-mcpu=cortex-m4");
    covers_slow(&bench, "program.elf step", source);
}

#[test]
fn a_mark_in_a_function_is_bounded_for_all_its_callers_or_not_at_all() {
    for source in [
        "KEPT void step(void) { MARK; OUT = 1; }
        int main(void) { for (;;) { step(); OUT = 2; step(); slow(); OUT = 3; } }",
        "KEPT int poll(int x) { MARK; OUT = x + 1; return x + 1; }
        int main(void) { for (int k = 0, m = 0;;) { k = poll(k) & 3; if (++m == 5) slow(), m = 0; } }",
    ] {
        let bench = built(source, "-mcpu=cortex-m4");
        let line = "wcet program.elf mark --until mark --target cortex-m4 --jobs 1 --timeout 10s";
        let found = bench.json(line);
        let is_declined = found["status"] == "open" && found["reasons"].to_string().contains("call");
        assert!(is_declined || found["bound_cycles"].as_u64() > Some(SLOW), "{source}: {found:#}");
    }
}

#[test]
fn a_constant_inside_a_stripped_object_does_not_end_it() {
    stripped_step_covers_slow(
        "char buffer[64], *next = buffer;
        KEPT void step(void) { if (next - buffer > 50) slow(); }
        KEPT void put(void) { if (next == buffer + 32) OUT = 1; if (next < buffer + 64) *next++ = IN; }
        LOOP(, put())",
        "-O0",
    );
    stripped_step_covers_slow(
        "int mode = 1; KEPT void change(void) { mode = 5; }
        const struct __attribute__((packed)) row { char key; void (*run)(void); }
            rows[3] = { { 1, fast }, { 2, change }, { 3, fast } };
        KEPT void run(const struct row *row) { row->run(); }
        KEPT void step(void) { if (mode == 5) slow(); }
        LOOP(, run(&rows[IN & 1]))",
        "-Os",
    );
}

#[test]
fn a_stripped_buffer_that_a_device_fills_goes_on_past_its_named_bytes() {
    stripped_step_covers_slow(
        "char buffer[16];
        KEPT void step(void) { if (((volatile char *)buffer)[15] == 3) slow(); }
        LOOP(buffer[15] = 1; *(volatile unsigned *)0x40020010 = (unsigned)buffer, )",
        "-O2",
    );
    stripped_step_covers_slow(
        "int before[5] = { 1 }; volatile char buffer[64];
        KEPT void step(void) { if (buffer[40] == 3) slow(); }
        KEPT void send(volatile char *byte) { OUT = *byte; }
        LOOP(buffer[40] = 1; *(volatile unsigned *)0x40020010 = (unsigned)buffer, send(buffer + 16))",
        "-Os",
    );
}

/// Neither the bound of `step` nor a search from `main` may leave out the run that calls `slow`.
#[track_caller]
fn comes_to_slow(source: &str, flags: &str, target: &str) {
    let bench = built(source, flags);
    let found =
        bench.json(&format!("wcet program.elf step --target {target} --jobs 1 --timeout 2s"));
    assert!(found["bound_cycles"].as_u64() > Some(SLOW), "{source}: {found:#}");
    let line =
        format!("reach program.elf main --to slow --target {target} --jobs 1 --timeout 1s --json");
    assert_ne!(bench.run(&line).json()["verdict"], "unreachable", "{source}");
}

#[test]
fn a_structure_may_be_filled_byte_by_byte() {
    for frame in [
        "struct { char head[4], length, body[20]; short crc; } frame;",
        "struct { char mode, name[8], gain; short rate; } frame;",
        "struct { short value; char unit; } frame[25];",
    ] {
        let step = "unsigned at;
            KEPT void step(void) { ((char *)&frame)[at++] = IN; if (at == sizeof frame) at = 0, slow(); }
            LOOP(, )";
        comes_to_slow(&format!("{frame} {step}"), "-mcpu=cortex-m4", "cortex-m4");
    }
}

#[test]
fn an_index_may_lead_back_from_the_end_of_an_array() {
    let source = "char before[16], stack[16], after[16], *top = stack + 16; unsigned depth = 1;
        KEPT void step(void) {
            before[0] = after[0] = 0; *(top - depth) = IN;
            if (depth++ == 16) { depth = 1; if (stack[2] == 7) slow(); stack[2] = 0; }
        }
        LOOP(, )";
    comes_to_slow(source, "-mcpu=cortex-m4 -O0", "cortex-m4");
}

#[test]
fn a_word_that_may_be_a_pointer_may_index_a_table() {
    let source = "int other; void *word; char is_number; const char table[10] = { [3] = 1 };
        KEPT void get(void) { is_number = IN & 1; word = is_number ? (void *)IN : &other; }
        KEPT void step(void) { int at = (int)word; at = at > 9 ? 9 : at < 0 ? 0 : at; if (is_number && table[at]) slow(); }
        LOOP(word = &other, get())";
    comes_to_slow(source, "-mcpu=cortex-m4", "cortex-m4");
}

#[test]
fn a_bit_band_alias_of_the_first_word_is_no_index_from_null() {
    let source = "volatile unsigned flags;
        KEPT void set(volatile void *word, int bit) { *(volatile int *)(0x22000000 + (((int)word & 0xfffff) << 5) + 4 * bit) = 1; }
        KEPT void step(void) { int is_set = flags & 2; flags = 0; if (is_set) slow(); }
        LOOP(, set(&flags, IN & 31))";
    comes_to_slow(source, "-mcpu=cortex-m3", "stm32f103");
}

#[test]
fn a_device_fills_the_buffer_however_it_is_told_of_it() {
    let shared = "volatile struct { char head[4], length, body[11]; } frames[4]; volatile unsigned descriptor[4];
        KEPT void step(void) { int length = frames[1].length; frames[1].length = 0; if (length) slow(); }
        KEPT void describe(volatile void *frame, int bytes) { descriptor[2] = (unsigned)frame + bytes; }";
    for telling in [
        "LOOP(AT(0x40020010) = (unsigned)descriptor, describe(&frames[IN & 3], 0))",
        "LOOP(AT(0x40020010) = (unsigned)descriptor, describe(frames, sizeof frames))",
        "volatile void *const list[] = { frames, 0 }; LOOP(AT(0x40020010) = (unsigned)list, )",
        "LOOP(AT(0x40020010) = ((unsigned)frames & 0xffff) | 4 << 16, )",
        "LOOP(*(volatile char *)0x40020010 = (unsigned)frames >> 8, )",
        "LOOP(AT(0x40020010) = (unsigned)frames >> 2, )",
        "unsigned low; KEPT void put(void) { AT(0x40020010) = low; } LOOP(low = (unsigned)frames & 0xffff; put(), )",
        "KEPT void put(volatile void *to) { AT(0x40020010) = ((unsigned)to - 0x20000000) / 4; } LOOP(put(frames), )",
        "KEPT void put(unsigned to, unsigned n) { AT(0x40020010) = to / n * n; } LOOP(put((unsigned)frames, 1 + (IN & 1)), )",
        r#"__asm(".section .rodata\n.align 2\n.Lunnamed: .word 5, frames, 0\n.text");
        LOOP(unsigned list; __asm("ldr %0, =.Lunnamed" : "=r"(list)); AT(0x40020010) = list, )"#,
    ] {
        comes_to_slow(&format!("{shared}\n{telling}"), "-mcpu=cortex-m4", "cortex-m4");
    }
}

#[test]
fn a_device_may_fill_a_register() {
    let source = "KEPT void step(void) { AT(0x4000002c) = 100; if (AT(0x4000002c) == 7) slow(); }
        volatile unsigned descriptor[2];\n";
    for telling in [
        "AT(0x40020010) = 0x4000002c",
        "AT(0x40020010) = 0x40000024 + (AT(0x40010808) & 8)",
        "descriptor[1] = 0x4000002c; AT(0x40020010) = (unsigned)descriptor",
    ] {
        comes_to_slow(&format!("{source}LOOP({telling}, )"), "-mcpu=cortex-m3", "stm32f103");
    }
}

#[test]
fn a_pins_mask_is_no_buffer() {
    let source = |register: u32| {
        format!(
            "volatile int first = 1; KEPT void step(void) {{ if (first == 7) slow(); }}
            LOOP(*(volatile unsigned *){register:#x} = 1 << 29, )"
        )
    };
    let bound = |register| {
        let line = "wcet program.elf step --target stm32f103 --jobs 1";
        built(&source(register), "-mcpu=cortex-m3").json(line)["bound_cycles"].as_u64().unwrap()
    };
    let (pins, channel) = (0x4001_0810, 0x4002_0014);
    assert!(bound(pins) < SLOW && bound(channel) > SLOW);
}

#[test]
fn a_zero_divisor_leads_a_long_division_to_its_handler() {
    let source = "volatile int has_failed;
        KEPT long long __aeabi_ldiv0(long long quotient) { has_failed = 1; return quotient; }
        KEPT void step(void) { int failed = has_failed; has_failed = 0; if (failed) slow(); }
        LOOP(, OUT = 1000ull / (IN | 1ull * IN << 32))";
    comes_to_slow(source, "", "cortex-m0");
}

#[test]
fn a_test_of_another_value_does_not_cut_a_switch_short() {
    let source = "int mode = -1;
        KEPT void choose(unsigned other) {
            if (other > 2) return;
            switch (IN & 7) {
                case 0: OUT = 3; break; case 1: OUT = IN; break; case 2: fast(); OUT = 2; break; case 3: OUT = IN + 1; break;
                case 4: IN = 3; break; case 5: OUT = 4; IN = 1; break; case 6: mode = 1; break; case 7: OUT = 9; IN = 1;
            }
        }
        KEPT void step(void) { int was = mode; mode = -1; if (was == 1) slow(); }
        LOOP(, choose(IN))";
    comes_to_slow(source, "", "cortex-m0");
}

#[test]
fn a_goto_comes_to_every_label_that_is_stored() {
    let source = "KEPT void step(void) { static void *next = &&a; goto *next; a: next = &&b; return; b: next = &&c; return; c: slow(); }
        LOOP(, )";
    comes_to_slow(source, "-mcpu=cortex-m4", "cortex-m4");
}

/// `step` is slow once `mode` has been set to 3.
const MODE: &str =
    "int mode = -1; KEPT void step(void) { int was = mode; mode = -1; if (was == 3) slow(); }\n";

#[test]
fn a_callee_may_fill_room_that_its_caller_pops() {
    let source = "KEPT void choose(unsigned long long n) { mode = n % 10; } LOOP(, choose(1003))";
    comes_to_slow(&format!("{MODE}{source}"), "", "cortex-m0");
}

#[test]
fn a_switch_in_ram_comes_to_its_helper_through_a_veneer() {
    let cases: String =
        (0..12).map(|n| format!("case {n}: (&OUT)[{n}] = {}; break; ", 7 * n)).collect();
    let source = format!(
        r#"__attribute__((noipa, long_call, section(".data.code"))) void choose(int n) {{ switch (n) {{ {cases} case 12: mode = 3; }} }}
        LOOP(, choose(IN))"#
    );
    comes_to_slow(&format!("{MODE}{source}"), "-Os", "cortex-m0");
}

#[test]
fn a_function_is_called_however_control_comes_to_it() {
    for source in [
        r#"KEPT void set(void) { mode = 3; } void (*const table[])(void) = { fast, set };
        __attribute__((naked, noipa)) void pop_to(void (*function)(void)) { __asm("push {r0}\npop {pc}"); }
        LOOP(, pop_to(table[IN & 1]))"#,
        // movs r1, #3; str r1, [r0]; bx lr
        "const short code[] __attribute__((aligned(4))) = { 0x2103, 0x6001, 0x4770 };
        void (*volatile function)(int *) = (void *)fast;
        LOOP(, if (IN) function = (void *)((int)code + 1); function(&mode))",
    ] {
        comes_to_slow(&format!("{MODE}{source}"), "-mcpu=cortex-m4", "cortex-m4");
    }
}

#[test]
fn a_long_computation_may_return_a_pointer_that_it_was_passed() {
    let source = "typedef void (*state)(void); state now = fast;
        KEPT state next(state old, state alarm, unsigned all) {
            int t = all & 255, p = all >> 8 & 255, h = all >> 16 & 255, v = all >> 24;
            if (t > 200 && p > 100 || h > 90 && t < 5 || v < 30 || v > 240 || t * p > 30000 && h + v > 400) return alarm;
            if (t - h > 150 && p - v < 3 || (t + p + h + v) / 4 > 220) return alarm;
            return t * 3 + p * 5 == h * 7 + v || p * h - t * v > 50000 ? alarm : old;
        }
        KEPT void step(void) { now(); }
        LOOP(, now = next(now, slow, IN))";
    comes_to_slow(source, "", "cortex-m0");
}

#[test]
fn a_pointer_comes_back_from_where_it_outlasts_a_reset() {
    let hook = "void (*volatile hook)(void) = fast; KEPT void step(void) { hook(); }\n";
    for source in [
        "LOOP(AT(0x40002850) = (unsigned)slow, if (IN) hook = (void *)AT(0x40002850))",
        r#"void (*saved)(void) __attribute__((section(".noinit")));
        LOOP(if (IN) hook = saved, if (IN) { saved = slow; AT(0xe000ed0c) = 0x05fa0004; for (;;) {} })"#,
        "void (*const from[])(void) = { slow }; LOOP(AT(0x40026418) = (unsigned)from; AT(0x4002641c) = (unsigned)&hook, )",
    ] {
        comes_to_slow(&format!("{hook}{source}"), "-mcpu=cortex-m4", "stm32f407");
    }
    let source = "int other, *to = &other;
        LOOP(AT(0x40002850) = (unsigned)&mode, if (IN) to = (int *)AT(0x40002850); *to = 3)";
    comes_to_slow(&format!("{MODE}{source}"), "-mcpu=cortex-m4", "stm32f407");
}

#[test]
fn a_jump_by_any_offset_comes_to_the_rest_of_its_function() {
    let source = r#"__attribute__((naked, noipa)) void skip(int bytes, int *to) {
            __asm("add pc, r0\nnop\nbx lr\nmovs r2, #3\nstr r2, [r1]\nbx lr");
        }
        LOOP(, skip(IN, &mode))"#;
    comes_to_slow(&format!("{MODE}{source}"), "-mcpu=cortex-m4", "cortex-m4");
}

/// SysTick's handler is `tick`, from `START` on.
pub const TICKING: &str = r#"void tick(void);
    __attribute__((section(".vectors"), used)) void (*const more[])(void) = { [11] = tick };
    #define START AT(0xe000e014) = 999, AT(0xe000e010) = 7
"#;

#[test]
fn a_handler_may_return_to_other_code() {
    let source = r#"KEPT void set(void) { mode = 3; }
        void divert(unsigned *frame) { frame[6] = (unsigned)set & ~1; }
        __attribute__((naked)) void tick(void) { __asm("mov r0, sp\nb divert"); }
        LOOP(START, )"#;
    comes_to_slow(&format!("{TICKING}{MODE}{source}"), "-mcpu=cortex-m4", "cortex-m4");
}

#[test]
fn a_handler_may_make_an_exchange_fail_that_is_not_tried_again() {
    let source = |weak: u8| {
        format!(
            "{TICKING}void tick(void) {{ OUT = 1; }} int lock;
            KEPT void step(void) {{ int free = lock = 0; if (!__atomic_compare_exchange_n(&lock, &free, 1, {weak}, 0, 0)) slow(); }}
            LOOP(START, )"
        )
    };
    comes_to_slow(&source(1), "-mcpu=cortex-m4", "cortex-m4");
    let strong =
        built(&source(0), "-mcpu=cortex-m4").json("wcet program.elf step --target cortex-m4");
    assert!(
        strong["status"] == "exact" && strong["bound_cycles"].as_u64() < Some(SLOW),
        "{strong:#}"
    );
}

#[test]
fn a_programs_own_function_may_have_a_mathematical_name() {
    for source in [
        "KEPT void log(int *to, float level) { *to = level * 1.5f; } LOOP(, log(&mode, IN))",
        "KEPT void round(int *volatile *to) { **to = 3; } int *volatile held = &mode; LOOP(, round((void *)IN))",
    ] {
        comes_to_slow(&format!("{MODE}{source}"), "-mcpu=cortex-m4 -fno-builtin", "cortex-m4");
    }
    let source = "KEPT void floor(float level) { AT(0x4000002c) = level * 1.5f; }
        KEPT void step(void) { if (AT(0x4000002c) == 3) slow(); }
        LOOP(AT(0x4000002c) = 1, floor(AT(0x40020010)))";
    comes_to_slow(source, "-mcpu=cortex-m4 -fno-builtin", "stm32f407");
}

#[test]
fn a_function_with_a_mathematical_name_may_be_passed_a_register() {
    let source = "KEPT void log(volatile unsigned *port, float level) { port[11] = level * 1.5f; }
        KEPT void step(void) { if (AT(0x4000002c) == 3) slow(); }
        LOOP(AT(0x4000002c) = 1, log(&AT(0x40000000), AT(0x40020010)))";
    comes_to_slow(source, "-mcpu=cortex-m4 -fno-builtin", "stm32f407");
}

#[test]
fn a_program_may_take_the_address_of_newlibs_pointer() {
    for set in [
        "int *places[] = { &other, &mode }; KEPT void set(void) { *places[IN & 1] = 3; }",
        "KEPT void set(void) { int *volatile to = IN ? &other : &mode; *to = 3; }",
        "KEPT void set(void) { *(IN ? &other : &mode) = 3; }",
    ] {
        let source = format!("#define mode _impure_ptr\n{MODE}int other; {set} LOOP(, set())");
        comes_to_slow(&source, "-mcpu=cortex-m4 -fdata-sections", "cortex-m4");
    }
}

#[test]
fn a_stack_that_ends_with_its_array_keeps_its_return_addresses() {
    let source = r#"unsigned stack[64], *volatile taken = stack;
        void tick(void) { *(volatile unsigned *)IN = IN; }
        KEPT void step(void) { slow(), slow(), OUT = 1; }
        int main(void) { START; __asm volatile("mov sp, %0\n1: bl step\nb 1b" :: "r"(stack + 64)); }"#;
    comes_to_slow(&format!("{TICKING}{source}"), "-mcpu=cortex-m4", "cortex-m4");
}

#[test]
fn a_register_is_free_though_only_an_index_leads_to_it() {
    let source = "KEPT void step(void) { for (int i = 0; i < 200; i++) if (((volatile char *)0xe000e400)[i]) slow(); }
        LOOP(, if (IN) *(volatile char *)0xe000e455 = 0x40)";
    comes_to_slow(source, "-mcpu=cortex-m4", "cortex-m4");
}

#[test]
fn a_register_is_free_however_late_it_is_read() {
    let source = r#"KEPT void padding(int n) { OUT = n; __asm volatile(".rept 25000\nnop\n.endr"); }
        KEPT void last(void) { if (AT(0xe000e014) == 3) for (int i = 0; i < 100; i++) slow(); }
        KEPT void step(void) { padding(1), padding(2), padding(3), padding(4), padding(5), last(), OUT = 0; }
        LOOP(AT(0xe000e014) = 1, if (IN) AT(0xe000e014) = 3)"#;
    let found = built(source, "-mcpu=cortex-m4").json("wcet program.elf step --target cortex-m4");
    assert!(found["bound_cycles"].as_u64() > Some(5 * 25_000 + 100 * SLOW), "{found:#}");
}

#[test]
fn a_handler_may_write_a_register_of_the_core_in_mid_iteration() {
    for (tick, step) in [
        ("AT(0xe000e014) = 3000", "AT(0xe000e014) = 999; if (AT(0xe000e014) == 3000)"),
        ("AT(0xe000e180) = 2", "AT(0xe000e100) = 2; if (!(AT(0xe000e100) & 2))"),
        ("AT(0xe000e180) = 2", "AT(0xe000e100) = 2; if (!(AT(0xe000e180) & 2))"),
        ("AT(0xe000ed10) ^= 4", "if (AT(0xe000ed10) != AT(0xe000ed10))"),
    ] {
        let source = format!(
            "{TICKING}void tick(void) {{ {tick}; }} KEPT void step(void) {{ {step} slow(); }} LOOP(START, )"
        );
        comes_to_slow(&source, "-mcpu=cortex-m4", "cortex-m4");
    }
}

#[test]
fn what_the_core_stores_is_free_whichever_register_shows_it() {
    for (test, set) in [
        ("AT(0xe000e180) & 2", "AT(0xe000e100) = 2"),
        ("AT(0xe000eda0) & 2", "AT(0xe000eda0) = 2"),
        ("AT(0xe000ed04) & 1 << 28", r#"{ __asm("cpsid i"); AT(0xe000ed04) = 1 << 28; }"#),
    ] {
        let source = format!(
            "KEPT void step(void) {{ if ({test}) slow(); }} LOOP(, if (AT(0x40020010)) {set})"
        );
        comes_to_slow(&source, "-mcpu=cortex-m4", "stm32f407");
    }
}
