//! `--deadline` and the exit codes.

use crate::support::Bench;

const FIRMWARE: &str = r#"
#define REGISTER(address) (*(volatile unsigned *)(address))
#define ENTRY __attribute__((noipa))
volatile unsigned sink, ticks;
ENTRY void work(unsigned n) { for (n &= 63; n; n--) sink++; }
ENTRY void fail(void) { for (;;) {} }
ENTRY void checked(unsigned n) { if (n == 7) fail(); sink = n; }
ENTRY void poll(void) { while (!(REGISTER(0x40000000) & 1)) {} }
void tick(void) { ticks++; }
__attribute__((section(".vectors"), used)) static void (*const more[12])(void) = { [11] = tick };
int main(void) {
    REGISTER(0xe000e014) = 9999;
    REGISTER(0xe000e010) = 7;
    for (;;) { work(sink); checked(0); }
}
"#;

/// What a request can wait on a Cortex-M0 whose memory never waits: another's entry, which the manual
/// gives as 16 cycles, and what docs/schedule.md allows for floating-point registers and for an instruction.
const LATENCY: u64 = 16 + 17 + 34;

fn bench() -> Bench {
    let bench = Bench::new();
    bench.compile("gate", FIRMWARE, "");
    bench
}

/// The same firmware with no interrupt to delay it.
fn undisturbed() -> Bench {
    let bench = Bench::new();
    bench.compile("gate", &FIRMWARE.replace("REGISTER(0xe000e010) = 7;", ""), "");
    bench
}

fn code(bench: &Bench, entry: &str, flags: &str, environment: &str) -> i32 {
    bench.write("env.yaml", environment);
    let ran =
        bench.run(&format!("wcet gate.elf {entry} --target cortex-m0 --env env.yaml {flags}"));
    ran.code.filter(|&code| code != 2).unwrap_or_else(|| panic!("{ran}"))
}

fn worst(bench: &Bench, entry: &str) -> u64 {
    bench.json(&format!("wcet gate.elf {entry} --target cortex-m0"))["worst_cycles"]
        .as_u64()
        .unwrap()
}

#[test]
fn a_deadline_is_met_to_the_cycle() {
    let bench = Bench::new();
    // expected.json has 190 cycles for `ladder`.
    for (deadline, code) in
        [("190", 0), ("189", 1), ("19us --clock 10MHz", 0), ("18.99us --clock 10MHz", 1)]
    {
        bench
            .run(&format!("wcet single.elf ladder --target cortex-m0 --deadline {deadline}"))
            .expect(code);
    }
}

#[test]
fn the_environment_gives_deadlines_and_the_flag_overrides_them() {
    let bench = undisturbed();
    assert_eq!(code(&bench, "work", "", "deadlines: {work: 10, poll: 9999}"), 1);
    assert_eq!(code(&bench, "work", "--deadline 9999", "deadlines: {work: 10}"), 0);
}

#[test]
fn a_path_that_never_ends_breaks_a_deadline_unless_it_is_waived() {
    let bench = undisturbed();
    assert_eq!(code(&bench, "checked", "", ""), 0);
    assert_eq!(code(&bench, "checked", "--deadline 9999", ""), 1);
    assert_eq!(code(&bench, "checked", "--deadline 9999", "waive: work"), 1);
    assert_eq!(code(&bench, "checked", "--deadline 9999", "waive: fail"), 0);
    assert_eq!(code(&bench, "fail", "", ""), 3);
}

#[test]
fn a_waived_line_is_not_its_whole_function() {
    let bench = Bench::new();
    let source = "volatile int sink;
        __attribute__((noipa)) void step(volatile int *p, int x) {
            *p = x;
            if (x == 77) for (;;);
        }
        int main(void) { for (;;) step(&sink, sink); }";
    bench.compile("gate", source, "");
    assert_eq!(code(&bench, "step", "--deadline 999", "waive: gate.c:3"), 1);
    assert_eq!(code(&bench, "step", "--deadline 999", "waive: gate.c:4"), 0);
}

#[test]
fn a_wait_needs_a_latency() {
    let bench = undisturbed();
    assert_eq!(code(&bench, "poll", "--deadline 500", ""), 3);
    assert_eq!(code(&bench, "poll", "--deadline 500", "waits: {poll: 100}"), 0);
    assert_eq!(code(&bench, "poll", "--deadline 500", "waits: {poll: 1000}"), 1);
}

#[test]
fn a_handler_is_counted_as_often_as_it_can_run() {
    let bench = bench();
    let (work, tick) = (worst(&bench, "work"), worst(&bench, "tick"));
    // The second run starts just before the work would have ended.
    let environment = format!("interrupts: {{SysTick: {}}}", work + tick - 1);
    let both = work + 2 * tick;
    // Its own reload value gives it one run in 10,000 cycles.
    assert_eq!(code(&bench, "work", &format!("--deadline {}", work + tick), ""), 0);
    assert_eq!(code(&bench, "work", &format!("--deadline {}", work + tick - 1), ""), 3);
    assert_eq!(code(&bench, "work", &format!("--deadline {both}"), &environment), 0);
    assert_eq!(code(&bench, "work", &format!("--deadline {}", both - 1), &environment), 3);
    let own = tick + LATENCY;
    assert_eq!(code(&bench, "tick", &format!("--deadline {own}"), &environment), 0);
    assert_eq!(code(&bench, "tick", &format!("--deadline {}", own - 1), &environment), 3);
}

#[test]
fn no_deadline_is_met_that_a_request_in_mid_instruction_misses() {
    let (bench, start) = (Bench::new(), FIRMWARE.find("int main").unwrap());
    let main = r#"int main(void) {
        REGISTER(0xe000e014) = 9999, REGISTER(0xe000e010) = 7;
        for (;;) __asm volatile("push {r0-r12}; pop {r0-r12}");
    }"#;
    bench.compile("gate", &format!("{}{main}", &FIRMWARE[..start]), "-mcpu=cortex-m3");
    let requests = (1..40).map(|it| format!("request,{},15,,,\n", it * 10_001));
    let rows = format!("{}end,400000,,,,\n", requests.collect::<String>());
    bench.write("arrivals.csv", format!("event,cycle,exception,address,mask,value\n{rows}"));
    let question = "gate.elf tick --target cortex-m3";
    let run = bench.json(&format!("replay {question} --arrivals arrivals.csv"));
    let tick = run["contexts"].as_array().unwrap().iter().find(|it| it["name"] == "tick");
    let seen = tick.and_then(|it| it["response_cycles"].as_u64()).unwrap();

    let missed = bench.run(&format!("wcet {question} --deadline {}", seen - 1)).expect(3);
    assert!(missed.stdout.contains("can wait"), "{missed}");
    let judged = bench.json(&format!("wcet {question} --deadline 1000"));
    assert!(judged["bound_cycles"].as_u64().unwrap() < seen, "{judged}");
    let system = bench.json("schedule gate.elf --target cortex-m3");
    assert_eq!(judged["deadline"]["response_cycles"], system["contexts"][0]["response_cycles"]);
}

/// The program that can set more wait states must be judged as the one that boots with them.
#[test]
fn the_latency_and_the_refill_are_those_of_the_slowest_flash_settings() {
    let delays = |first: u32, later: u32| {
        let main = format!(
            "int main(void) {{
                REGISTER(0x40022000) = {first}, REGISTER(0xe000e014) = 9999, REGISTER(0xe000e010) = 7;
                for (;;) {{ work(sink); if (REGISTER(0x48000010) == 9) REGISTER(0x40022000) = {later}; }}
            }}"
        );
        let (bench, start) = (Bench::new(), FIRMWARE.find("int main").unwrap());
        bench.compile("gate", &format!("{}{main}", &FIRMWARE[..start]), "");
        let [tick, work] = ["tick", "work"].map(|it| {
            bench.json(&format!("wcet gate.elf {it} --target stm32f030 --deadline 9000"))
        });
        let system = bench.json("schedule gate.elf --target stm32f030");
        let costs = [
            &tick["deadline"]["response_cycles"],
            &system["contexts"][0]["response_cycles"],
            &work["deadline"]["interference"][0]["bound_cycles"],
        ];
        costs.map(|it| it.as_u64().unwrap() - tick["bound_cycles"].as_u64().unwrap())
    };
    let (quick, slow) = (delays(0, 0), delays(1, 1));
    assert!((0..3).all(|it| quick[it] < slow[it]), "{quick:?} and {slow:?}");
    assert_eq!(delays(0, 1), slow);
}

#[test]
fn code_that_masks_interrupts_delays_a_handler() {
    let bench = Bench::new();
    let critical = r#"__asm volatile("cpsid i"); work(sink); __asm volatile("cpsie i");"#;
    bench.compile("gate", &FIRMWARE.replace("work(sink);", critical), "");
    let tick = worst(&bench, "tick");
    let within = |cycles| format!("--deadline {cycles}");
    assert_eq!(code(&bench, "tick", &within(9999), ""), 3);
    assert_eq!(code(&bench, "tick", &within(9999), "interrupts: {SysTick: 10000}"), 3);
    let environment = "{interrupts: {SysTick: 10000}, masked: 700}";
    assert_eq!(code(&bench, "tick", &within(tick + LATENCY + 700), environment), 0);
    assert_eq!(code(&bench, "tick", &within(tick + LATENCY + 699), environment), 3);
    // `work` starts masked, so one tick may be pending and another come.
    let both = worst(&bench, "work") + 2 * tick;
    assert_eq!(code(&bench, "work", &within(both), environment), 0);
    assert_eq!(code(&bench, "work", &within(both - 1), environment), 3);
}

#[test]
fn each_iteration_of_a_sequence_can_be_preempted() {
    let bench = bench();
    bench.write("env.yaml", "interrupts: {SysTick: 10000}");
    let stress =
        "stress gate.elf work --target cortex-m0 --env env.yaml --iterations 3 --input n=2";
    let all = bench.json(stress)["bound_cycles"].as_u64().unwrap() + 3 * worst(&bench, "tick");
    bench.run(&format!("{stress} --deadline {all}")).expect(0);
    bench.run(&format!("{stress} --deadline {}", all - 1)).expect(3);
}

#[test]
fn what_the_program_sets_up_after_start_up_counts() {
    let with = |first: &str, later: &str, entry: &str, flags: &str| {
        let main = format!(
            "int main(void) {{ {first}; for (;;) {{ work(sink); if (REGISTER(0x48000010) == 9) {later}; }} }}"
        );
        let (bench, start) = (Bench::new(), FIRMWARE.find("int main").unwrap());
        bench.compile("gate", &format!("{}{main}", &FIRMWARE[..start]), "");
        bench.run(&format!("wcet gate.elf {entry} --target stm32f030 {flags}")).code
    };
    let (ticks, no_ticks) = ("REGISTER(0xe000e010) = 7", "REGISTER(0xe000e010) = 5");
    let slower = "REGISTER(0x40021004) = 0xf0";
    assert_eq!(with("", "sink++", "work", "--deadline 1ms"), Some(0));
    assert_eq!(with("", ticks, "work", "--deadline 1ms"), Some(3));
    assert_eq!(with("", slower, "work", "--deadline 1ms"), Some(3));
    assert_eq!(with("", slower, "work", "--deadline 1ms --clock 8MHz"), Some(0));
    assert_eq!(with("", slower, "work", "--deadline 8000"), Some(0));
    assert_eq!(with(ticks, "sink++", "tick", "--deadline 8000"), Some(0));
    assert_eq!(with(ticks, no_ticks, "tick", "--deadline 8000"), Some(3));
}
