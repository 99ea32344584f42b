//! `init`: the entries that it lists, and the files that it drafts.

use crate::programs::bench;

#[test]
fn the_control_loop_is_listed_first() {
    let bench = bench();
    let first = |line| bench.json(line)["entries"][0]["name"].clone();
    assert_eq!(first("init oven.elf --target stm32f103"), "Oven::step");
    assert_eq!(first("init motor.elf --target stm32f407"), "TIM1_UP_IRQHandler");
    assert_eq!(first("init serial.elf --target stm32f103"), "poll");
}

#[test]
fn a_draft_lists_inputs_outputs_and_waits_and_runs_as_written() {
    let bench = bench();
    let draft = bench.run("init oven.elf Oven::step --target stm32f103").expect(0).stdout;
    for found in ["at: \"ADC1.DR", "at: \"GPIOA.ODR\"", "polls ADC1.SR", "polls milliseconds"] {
        assert!(draft.contains(found), "no {found} in\n{draft}");
    }
    bench.write("draft.yaml", draft);
    let cycles = |flags| {
        bench.json(&format!("replay oven.elf Oven::step --target stm32f103 {flags}"))["cycles"]
            .clone()
    };
    assert_eq!(cycles("--env draft.yaml"), cycles(""));
}
