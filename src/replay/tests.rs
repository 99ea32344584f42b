//! What is free in the bundled programs, which is read off their sources.

use super::benchmark::{Reader, write};
use super::runner::Runner;
use super::trial::build_problem;
use crate::image::{Address, Image, LoadOptions};
use crate::problem::{Cell, *};
use crate::problem::{Named, Order, Place};
use crate::target::Target;
use crate::value::Words;
use std::path::{Path, PathBuf};
use std::sync::Arc;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("firmware-samples").join(name)
}

fn prepare(firmware: &Path, target: &str, options: &Options) -> Problem {
    let image = Image::open(firmware, &LoadOptions::default()).unwrap();
    let mut target = Target::load(target).unwrap();
    target.fit(&image).unwrap();
    build_problem(Arc::new(image), Arc::new(target), options).unwrap()
}

fn options(entry: &str, state: StateMode) -> Options {
    Options { entry: entry.to_owned(), state: Some(state), ..Options::default() }
}

fn oven(state: StateMode) -> Problem {
    prepare(&sample("programs/oven.elf"), "stm32f103", &options("Oven::step", state))
}

fn find<'s>(problem: &'s Problem, name: &str) -> Option<&'s Input> {
    problem.inputs().map(|(_, input)| input).find(|input| input.name == name)
}

fn address(problem: &Problem, name: &str) -> Address {
    problem.image.locate_data(name).unwrap()
}

#[test]
fn ranges_hold_what_their_types_order_between_their_ends() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let [low, high] = [random.i8(..), random.i8(..)];
        let allowed = Allowed::between(8, Order::TwosComplement, low as u64, high as u64);
        assert_eq!(allowed.is_some(), low <= high);
        let Some(allowed) = allowed else { continue };
        assert_eq!(allowed.count(), (low..=high).count() as u64);
        for raw in 0..=255u8 {
            assert_eq!(
                allowed.holds(&mut Words, [raw.into(), 0]),
                (low..=high).contains(&(raw as i8))
            );
            assert!(allowed.contains(allowed.nearest(raw.into())));
        }
    }
    let [low, high] = [-1.5f64, 2.0].map(f64::to_bits);
    let doubles = Allowed::between(64, Order::SignAndMagnitude, low, high).unwrap();
    for value in [f64::NAN, -1.6, -1.5, -0.0, 1e-310, 2.0, 2.0000001, f64::INFINITY] {
        let words = constant(&mut Words, value.to_bits());
        assert_eq!(doubles.holds(&mut Words, words), (-1.5..=2.0).contains(&value), "{value}");
    }
}

#[test]
fn an_input_is_laid_over_its_own_bits_only() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let (low, bits, old) = (random.u32(..32), random.u32(1..=64), random.u128(..));
        let place = Place::memory(Address(0), low, bits);
        let input = Input::new(
            Named::untyped(String::new(), place),
            Allowed::any(bits as u8),
            0,
            Role::Declared,
        );
        let value = random.u64(..) & low_mask(bits as u8);
        let index = |cell| if let Cell::Memory(word) = cell { word.0 as usize / 4 } else { 3 };
        let mut words = [0, 32, 64, 96].map(|shift| (old >> shift) as u32);
        for part in place.parts() {
            words[index(part.cell)] =
                input.lay(&mut Words, part, words[index(part.cell)], constant(&mut Words, value));
        }
        let expected = old & !(u128::from(low_mask(bits as u8)) << low) | u128::from(value) << low;
        assert_eq!(words, [0, 32, 64, 96].map(|shift| (expected >> shift) as u32));
        assert_eq!(joined(place.gather(&mut Words, |_, cell| words[index(cell)])), value);
    }
}

#[test]
fn each_state_mode_frees_more_than_the_last() {
    let modes = [StateMode::Boot, StateMode::Live, StateMode::Any].map(oven);
    let freed = |name| modes.each_ref().map(|problem| find(problem, name).is_some());
    for changed in ["pid.integral", "thermometer.history[3]", "oven.phase", "oven.law"] {
        assert_eq!(freed(changed), [false, true, true], "{changed}");
    }
    for only_initialised in ["pid.kp", "setpoint", "thermometer.scale"] {
        assert_eq!(freed(only_initialised), [false, false, true], "{only_initialised}");
    }
    assert!(
        modes
            .iter()
            .flat_map(|problem| problem.inputs().map(|(_, input)| input))
            .all(|input| !input.name.contains("vptr"))
    );
    assert_eq!(find(&modes[0], "advance(milliseconds)").unwrap().role, Role::Tick);
}

#[test]
fn pointers_enumerations_and_truths_keep_to_their_values() {
    let problem = oven(StateMode::Live);
    let allowed = |name| &find(&problem, name).unwrap().allowed;
    let laws = ["on_off", "pid"].map(|law| address(&problem, law).0.into());
    assert_eq!(*allowed("oven.law"), Allowed::values(32, laws).unwrap());
    assert_eq!((allowed("oven.phase").count(), allowed("oven.heating").count()), (3, 2));
}

#[test]
fn ram_that_nothing_writes_is_freed_once_the_search_loads_it() {
    let (problem, word) = (oven(StateMode::Live), Address(0x2000_2000));
    [word, word, address(&problem, "setpoint")].into_iter().for_each(|one| problem.look_at(one));
    let inputs: Vec<_> = problem.inputs_in(word).map(|id| problem.input(id)).collect();
    assert!(matches!(inputs[..], [only] if only.allowed.is_any()));
    assert!(find(&problem, "setpoint").is_none());
}

#[test]
fn what_the_main_loop_stores_is_free_in_a_handler() {
    let problem = prepare(
        &sample("programs/motor.elf"),
        "stm32f407",
        &options("TIM1_UP_IRQHandler", StateMode::Live),
    );
    assert_eq!(problem.shape, Shape::Handler { exception: 16 + 25 });
    let free = [
        "motor.wanted",
        "motor.flux.integral",
        "motor.tripped",
        "motor.flux.kp",
        "motor.most_volts",
    ];
    assert_eq!(free.map(|name| find(&problem, name).is_some()), [true, true, true, false, false]);
}

#[test]
fn a_tasks_local_and_another_tasks_variable_are_free() {
    let options =
        Options { until: Some("lamp_turn".to_owned()), ..options("lamp_turn", StateMode::Live) };
    let problem = prepare(&sample("programs/serial.elf"), "stm32f103", &options);
    let locals = problem
        .inputs()
        .map(|(_, input)| input)
        .filter(|input| matches!(input.place.cell, Cell::Core(_)));
    assert_eq!(locals.count(), 1);
    assert!(find(&problem, "brightness").is_some());
    assert_eq!(find(&problem, "head").unwrap().role, Role::HandlerWritten);
}

#[test]
fn a_stripped_image_frees_the_same_words() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, stripped) = (sample("cases/thermostat.elf"), folder.path().join("stripped.elf"));
    assert!(
        std::process::Command::new("arm-none-eabi-strip")
            .arg(&whole)
            .arg("-o")
            .arg(&stripped)
            .status()
            .unwrap()
            .success()
    );
    let named = prepare(&whole, "cortex-m0", &options("control_step", StateMode::Live));
    let bare = prepare(&stripped, "cortex-m0", &options(&named.entry.to_string(), StateMode::Live));
    for variable in ["setpoint", "integral", "settled", "previous", "heating", "sink"] {
        assert_eq!(
            bare.inputs_in(address(&named, variable)).next().is_none(),
            variable == "setpoint",
            "{variable}"
        );
    }
}

#[test]
fn a_written_benchmark_replays_to_its_counts_in_every_state_mode() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let prepared = |state| {
        let options = Options {
            sequence: true,
            stubs: vec!["delay".to_owned()],
            ..options("Oven::step", state)
        };
        prepare(&sample("programs/oven.elf"), "stm32f103", &options)
    };
    let counts = |problem: &Problem, stimuli: &[Stimulus]| {
        let mut runner = Runner::new(problem);
        stimuli
            .iter()
            .map(|stimulus| runner.iterate(stimulus, &mut ()))
            .map(|one| (one.cycles, one.end))
            .collect::<Vec<_>>()
    };
    let (writer, mut readers) =
        (prepared(StateMode::Any), [StateMode::Boot, StateMode::Live].map(prepared));
    let mut random = fastrand::Rng::with_seed(3);
    let mut distinct = std::collections::BTreeSet::new();
    for _ in 0..30 {
        let mut stimulus = || {
            let mut value =
                |id| writer.input(id).allowed.nth(random.u64(..writer.input(id).allowed.count()));
            let values = writer.ids().map(|id| (id, value(id))).collect();
            let reads = [(Port::Register(Address(0x4001_244c)), vec![random.u32(..4096)])].into();
            Stimulus { values, reads, ..Stimulus::default() }
        };
        let stimuli = [stimulus(), stimulus(), stimulus()];
        let expected = counts(&writer, &stimuli);
        distinct.insert(expected[0].0);
        std::fs::write(file.path(), write(&writer, &stimuli, &Waits::default()).to_csv()).unwrap();
        for problem in &mut readers {
            let mut reader = Reader::open(problem, file.path()).unwrap();
            assert_eq!(reader.ignored, [""; 0]);
            let rows: Vec<_> = std::iter::from_fn(|| reader.next(problem).unwrap()).collect();
            assert_eq!(counts(problem, &rows), expected);
        }
    }
    assert!(distinct.len() > 10);
}

#[test]
fn a_run_by_steps_stops_soon_after_it_is_told_to() {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    struct Counter<'a>(&'a AtomicU64);
    impl super::Observer for Counter<'_> {
        const STEPS: bool = true;
        fn step(&mut self, _: &crate::machine::Step, _: &crate::machine::Machine) {
            self.0.fetch_add(1, Relaxed);
        }
    }
    let problem =
        prepare(&sample("speed/sort.elf"), "cortex-m3", &options("work", StateMode::Boot));
    let steps = AtomicU64::new(0);
    let stop = || steps.load(Relaxed) >= 100_000;
    let mut runner = Runner::new(&problem);
    runner.set_stop(&stop);
    let end = runner.iterate(&Stimulus::default(), &mut Counter(&steps)).end;
    assert!(matches!(end, super::End::TooLong { .. }), "{end:?}");
    assert!((100_000..105_000).contains(&steps.load(Relaxed)), "{steps:?}");
}
