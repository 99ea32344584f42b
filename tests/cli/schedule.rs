//! `schedule`: periods, response times, stacks and the run that shows a miss.

use serde_json::{Value, json};

use crate::html::in_browser;
use crate::support::Bench;

/// SysTick, TIM2 and TIM3 of an STM32F103 at its reset clock, the most urgent first.
const TIMERS: &str = r#"
#define REGISTER(address) (*(volatile unsigned *)(address))
#define PRIORITY(irq) (*(volatile unsigned char *)(0xe000e400 + (irq)))
volatile unsigned sink;
__attribute__((noipa)) void work(int n) { while (n--) sink; }
void tick(void) { work(TICK_WORK); }
void fast(void) { REGISTER(0x40000010) = 0; work(FAST_WORK); }
void slow(void) { REGISTER(0x40000410) = 0; work(SLOW_WORK); }
__attribute__((section(".vectors"), used)) static void (*const more[42])(void) = { [11] = tick, [40] = fast, [41] = slow };
static void start(unsigned timer, unsigned prescaler, unsigned reload) {
    REGISTER(timer + 0x28) = prescaler, REGISTER(timer + 0x2c) = reload;
    REGISTER(timer + 0x0c) = 1, REGISTER(timer) = 1;
}
int main(void) {
    REGISTER(0x4002101c) |= 3;
    PRIORITY(28) = 0x40, PRIORITY(29) = 0x80;
    REGISTER(0xe000e014) = TICK - 1, REGISTER(0xe000e010) = 7;
    start(0x40000000, 0, FAST - 1), start(0x40000400, 9, SLOW / 10 - 1);
    REGISTER(0xe000e100) = 3u << 28;
    for (;;) {
        __asm volatile("cpsid i" ::: "memory");
        work(MASKED_WORK);
        __asm volatile("cpsie i" ::: "memory");
        MORE;
    }
}"#;

/// The periods are in cycles, and the work in iterations of a loop.
fn timers([tick, fast, slow]: [u64; 3], work: [u64; 4], more: &str) -> Bench {
    let (bench, [tick_work, fast_work, slow_work, masked]) = (Bench::new(), work);
    let flags = format!(
        "-mcpu=cortex-m3 -DTICK={tick} -DFAST={fast} -DSLOW={slow} -DTICK_WORK={tick_work} \
         -DFAST_WORK={fast_work} -DSLOW_WORK={slow_work} -DMASKED_WORK={masked} -DMORE={more}"
    );
    bench.compile("timers", TIMERS, &flags);
    bench
}

const SCHEDULE: &str = "schedule timers.elf --target stm32f103 --json --out result";

fn context<'a>(result: &'a Value, name: &str) -> &'a Value {
    let all = result["contexts"].as_array().unwrap();
    all.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("no {name} in {result}"))
}

#[track_caller]
fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn periods_come_from_the_timers_and_no_run_passes_a_response_time() {
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..6 {
        let periods = [3000..9000, 4000..9000, 30_000..60_000].map(|it| random.u64(it) / 10 * 10);
        let work = [1..60, 1..200, 500..1500, 0..40].map(|it| random.u64(it));
        let result = timers(periods, work, "").run(SCHEDULE).expect(0).json();
        for (name, period) in ["tick", "fast", "slow"].into_iter().zip(periods) {
            let it = context(&result, name);
            assert_eq!((&it["period_cycles"], &it["verdict"]), (&json!(period), &json!("met")));
            let [seen, bound] = [&it["seen"], it].map(|it| number(&it["response_cycles"]));
            assert!(number(&it["worst_cycles"]) <= seen + 12 && seen <= bound, "{it}");
            assert!(bound <= seen + seen / 3 + 400, "{it}");
        }
    }
}

#[test]
fn a_miss_that_needs_preemption_has_a_run_that_shows_it() {
    let bench = timers([2000, 4000, 20_000], [80, 200, 2000, 0], "");
    let result = bench.run(SCHEDULE).expect(1).json();
    let slow = context(&result, "slow");
    assert_eq!(
        (&slow["verdict"], &context(&result, "fast")["verdict"]),
        (&json!("broken"), &json!("met"))
    );
    assert!(number(&slow["bound_cycles"]) < 20_000, "it is in time by itself: {slow}");

    let again =
        bench.json("replay timers.elf slow --target stm32f103 --arrivals result/arrivals.csv");
    assert!(number(&context(&again, "slow")["response_cycles"]) > 20_000, "{again}");
    let probe = "return ['tick', 'fast', 'slow'].map(name => texts('svg text').some(text => text.includes(name)));";
    assert_eq!(in_browser(&bench, "result/report.html", probe), json!([true, true, true]));
}

#[test]
fn a_period_that_the_program_can_change_meets_nothing_until_it_is_declared() {
    let bench =
        timers([8000, 4000, 20_000], [5, 50, 500, 0], "REGISTER(0x4000002c)=REGISTER(0x40010808)");
    let result = bench.run(SCHEDULE).expect(3).json();
    let verdicts = ["tick", "fast", "slow"].map(|it| context(&result, it)["verdict"].clone());
    assert_eq!(verdicts, ["met", "undecided", "undecided"]);
    bench.write("env.yaml", "interrupts: {TIM2: 4000}");
    bench.run(&format!("{SCHEDULE} --env env.yaml")).expect(0);
}

#[test]
fn derived_periods_serve_the_deadline_of_one_entry() {
    let bench = timers([8000, 4000, 20_000], [5, 200, 1500, 0], "");
    bench.write("env.yaml", "masked: 30");
    let line = "wcet timers.elf slow --target stm32f103 --env env.yaml --deadline";
    let result = bench.json(&format!("{line} 20000"));
    let bound = number(&result["bound_cycles"]);
    assert!(number(&result["deadline"]["response_cycles"]) > bound + 2 * 800, "{result}");
    bench.run(&format!("{line} {}", bound + 100)).expect(3);
}

pub fn drive(flags: &str) -> Bench {
    let bench = Bench::new();
    bench.add_samples("system");
    bench.compile(
        "drive",
        &(bench.read("kernel.c") + &bench.read("drive.c")),
        &format!("-mcpu=cortex-m3 {flags}"),
    );
    bench
}

const TASKS: &str = "schedule drive.elf --target cortex-m3 --json";

#[test]
fn tasks_come_with_their_names_priorities_periods_and_stacks() {
    let bench = drive("");
    let first = bench.run(&format!("{TASKS} --timeout 20s --out first")).expect(3).json();
    assert_eq!(first["kernel"], "FreeRTOS");
    let result = bench.run(&format!("{TASKS} --env first/conditional.yaml")).expect(0).json();
    for (name, priority, period, size) in [("control", 3, 8000, 256), ("log", 1, 40_000, 384)] {
        let it = context(&result, name);
        let found = ["priority", "period_cycles", "stack_size"].map(|key| number(&it[key]));
        assert_eq!(found, [priority, period, size]);
        for key in ["response_cycles", "stack_bytes"] {
            let (seen, bound) = (number(&it["seen"][key]), number(&it[key]));
            assert!(seen <= bound && bound <= seen + seen / 3, "{key} of {it}");
        }
    }
    // `control` takes the core three times while `log` runs.
    let [control, log] = ["control", "log"].map(|it| context(&result, it));
    let least = number(&log["bound_cycles"]) + 3 * number(&control["bound_cycles"]);
    assert!(number(&log["response_cycles"]) > least);
}

#[test]
fn a_task_is_an_entry_and_its_deadline_counts_the_others() {
    let bench = drive("");
    let [task, work] = ["log", "record"].map(|it| {
        number(&bench.json(&format!("wcet drive.elf {it} --target cortex-m3"))["bound_cycles"])
    });
    assert!(work < task && task < work + 60, "{task} and {work}");
    bench.write("env.yaml", "waive: [vTaskDelay]");
    let line =
        format!("wcet drive.elf log --target cortex-m3 --env env.yaml --deadline {}", task + 1000);
    bench.run(&line).expect(3);
}

#[test]
fn a_stack_that_is_too_small_is_named_even_with_its_deepest_call_stubbed() {
    let bench = drive("-DFAST_WORK=200 -DSLOW_WORK=1500 -DSLOW_TICKS=5 -DSLOW_WORDS=56");
    for flags in ["", "--stub record"] {
        let ran = bench
            .run(&format!("schedule drive.elf --target cortex-m3 --timeout 12s {flags}"))
            .expect(3);
        assert!(ran.stdout.contains("log may need 248 bytes, and has 224"), "{ran}");
    }
}

#[test]
fn a_chibios_thread_shares_its_working_area_with_the_kernel() {
    let source = "#define KEPT __attribute__((noipa))
        volatile int sink;
        KEPT void chSchGoSleepS(void) { sink = 1; }
        KEPT void chSchReadyI(void) { sink = 2; }
        KEPT void chThdCreateStatic(void *area, int bytes, int priority, void (*run)(void *), void *argument) { chSchReadyI(); }
        KEPT void blink(void *argument) { volatile char room[400]; for (;;) { room[0] = 0; chSchGoSleepS(); } }
        long long area[512 / 8];
        int main(void) { chThdCreateStatic(area, sizeof area, 64, blink, 0); for (;;); }";
    let bench = Bench::new();
    bench.compile("threads", source, "-mcpu=cortex-m3");
    let ran = bench.run("schedule threads.elf --target cortex-m3 --timeout 10s").expect(3);
    assert!(ran.stdout.contains("bytes, and has 384"), "{ran}");
}

#[test]
fn without_symbols_the_tasks_are_found_from_the_switches() {
    let bench = drive("");
    assert!(bench.program("arm-none-eabi-strip", "drive.elf").status().unwrap().success());
    let result = bench.run(&format!("{TASKS} --timeout 20s")).expect(3).json();
    let tasks = result["contexts"].as_array().unwrap().iter().filter(|it| it["kind"] == "task");
    let found: Vec<_> = tasks.map(|it| json!([it["name"], it["priority"]])).collect();
    assert_eq!(found, [json!(["control", 3]), json!(["log", 1]), json!(["IDLE", 0])]);
}

#[test]
fn where_nothing_was_judged_nothing_is_met() {
    let bench = Bench::new();
    bench.compile("still", "volatile int sink; int main(void) { for (;;) sink++; }", "");
    let ran = bench.run("schedule still.elf --target cortex-m0").expect(3);
    assert!(ran.stdout.contains("nothing has a deadline"), "{ran}");
}
