//! Cycles and timers.

use std::sync::Arc;

use super::{AS_A_CHIP, Program};
use crate::image::{Address, Image, LoadOptions};
use crate::isa::Size;
use crate::machine::register::{SYST_COUNTFLAG, SYST_CSR, SYST_CVR, SYST_RVR};
use crate::machine::timers::Timers;
use crate::machine::{Exception, Hooks, Limits, Machine, Stop};
use crate::target::Target;
use crate::timing::Cycles;

/// SysTick as section B3.3.1 of the ARMv7-M manual words it, one cycle at a time.
#[test]
fn systick_agrees_with_counting_each_cycle() {
    let mut random = fastrand::Rng::with_seed(1);
    for divider in [1, 8] {
        let mut timers = Timers::default();
        timers.written(SYST_CSR, 3, divider);
        let (mut now, mut count, mut reload, mut flag) = (0, 0, 0, false);
        for _ in 0..20_000 {
            let (promised, mut first) = (timers.next_interrupt(), None);
            for _ in 0..random.u32(..60) {
                now += 1;
                if now % u64::from(divider) == 0 {
                    first = first.or((count == 1).then_some(Cycles(now)));
                    count = if count == 0 { reload } else { count - 1 };
                }
            }
            flag |= first.is_some();
            assert_eq!(timers.advance(Cycles(now)), first.is_some());
            assert_eq!(promised.filter(|&promised| promised <= Cycles(now)), first);
            assert_eq!(timers.read(SYST_CVR), count);
            match random.u8(..6) {
                0 => {
                    reload = random.u32(..20);
                    timers.written(SYST_RVR, reload, divider);
                }
                1 => {
                    (count, flag) = (0, false);
                    timers.written(SYST_CVR, 0, divider);
                }
                2 => {
                    assert_eq!(timers.read(SYST_CSR), u32::from(flag) << SYST_COUNTFLAG);
                    flag = false;
                }
                _ => {}
            }
        }
    }
}

fn start_at(program: &Program, function: &str) -> Machine {
    let mut machine = program.machine();
    machine.set_switches(AS_A_CHIP);
    machine.set_pc(program.at(function));
    machine
}

#[test]
fn sleep_skips_to_the_next_tick() {
    let program = Program::sample("ticks", "cortex-m0");
    let mut machine = start_at(&program, "sleep_through_ticks");
    program.run_to(&mut machine, "finish");
    assert_eq!(program.word(&machine, "ticks"), 1000);
    assert!((1_000_000_000..1_000_000_200).contains(&machine.cycles().0), "{}", machine.cycles());
}

/// On silicon two adjacent reads differ by 1, and by 2 more than the instructions between otherwise.
#[test]
fn the_cycle_counter_is_exact_inside_a_block() {
    let program = Program::sample("ticks", "cortex-m3");
    let mut machine = start_at(&program, "count_cycles");
    program.run_to(&mut machine, "finish");
    let counted = [0, 4].map(|offset| machine.peek(program.at("counted").plus(offset), Size::Word));
    assert_eq!(counted, [Some(1), Some(12)]);
}

#[test]
fn steps_and_short_runs_add_up_to_one_run() {
    let samples = [("ticks", "cortex-m0"), ("ticks", "cortex-m3"), ("tasks", "cortex-m4")];
    for (name, core) in samples {
        let program = Program::sample(name, core);
        let mut machines = [(); 3].map(|()| start_at(&program, "reset"));
        machines.iter_mut().for_each(|machine| machine.add_breakpoint(program.at("finish")));
        let [whole, stepped, chopped] = &mut machines;
        program.run_to(whole, "finish");
        let (mut cycles, mut instructions) = (Cycles(0), 0);
        while let step = stepped.step(&mut ())
            && step.stop.is_none()
        {
            cycles += step.cycles;
            instructions += u64::from(step.instruction.is_some());
        }
        assert_eq!((cycles, instructions), (whole.cycles(), whole.instructions()));
        let mut random = fastrand::Rng::with_seed(2);
        while chopped.run(&mut (), Limits::instructions(random.u64(..9))) == Stop::Limit {}
        let outcomes = machines.map(|machine| {
            let marks = (name == "ticks").then(|| program.word(&machine, "spins_at_ticks"));
            (machine.cycles(), machine.instructions(), machine.registers().clone(), marks)
        });
        assert_eq!(outcomes[0], outcomes[1], "{name} on {core}");
        assert_eq!(outcomes[0], outcomes[2], "{name} on {core}");
    }
}

/// Watches memory, so every access takes the full machine's way.
struct Watcher;
impl Hooks for Watcher {}

/// A step simulates the pipeline afresh, with none of the tables that a run goes through.
#[test]
fn the_quick_way_counts_as_the_plain_one_does() {
    const INSTRUCTIONS: u64 = 20_000;
    let chips = [
        ("cortex-m3", None),
        ("stm32f103", Some((0x4002_2000, 0x12))),
        ("stm32f407", Some((0x4002_3c00, 0x705))),
    ];
    for (name, (chip, flash_control)) in
        ["control", "digest", "sort"].into_iter().flat_map(|name| chips.map(|chip| (name, chip)))
    {
        let path = format!("{}/firmware-samples/speed/{name}.elf", env!("CARGO_MANIFEST_DIR"));
        let image = Image::open(path.as_ref(), &LoadOptions::default()).unwrap();
        let mut quick = Machine::new(Arc::new(image), Arc::new(Target::load(chip).unwrap()));
        if let Some((register, value)) = flash_control {
            quick.poke(Address(register), Size::Word, value).unwrap();
        }
        assert_eq!(quick.run(&mut (), Limits::instructions(200_000)), Stop::Limit);
        let mut plain = Machine::from_snapshot(&quick.snapshot());
        assert_eq!(quick.run(&mut (), Limits::instructions(INSTRUCTIONS)), Stop::Limit);
        (0..INSTRUCTIONS).for_each(|_| assert_eq!(plain.step(&mut Watcher).stop, None));
        assert_eq!(quick.registers(), plain.registers(), "{name} on {chip}");
        assert_eq!(quick.cycles(), plain.cycles(), "{name} on {chip}");
    }
}

/// The latencies in the cores' technical reference manuals.
#[test]
fn an_exception_entry_takes_the_manuals_cycles() {
    for (core, latency) in [("cortex-m0", 16), ("cortex-m0plus", 15), ("cortex-m3", 12)] {
        let program = Program::assemble(core, "b .\n.balign 4\nhandler: nop\nb .");
        let mut machine = program.machine();
        machine.settle();
        let before = machine.cycles();
        machine.enter_exception(&mut (), Exception::PEND_SV).unwrap();
        machine.settle();
        assert_eq!(machine.cycles() - before, Cycles(latency), "{core}");
    }
}
