//! Whole environment files, against what their text says.

use super::*;
use crate::timing::Cycles;
use crate::value::Words;

/// Inputs are of their declared type or else u32, and outputs are one bit.
fn compiled(text: &str) -> Result<(Environment, Automaton), EnvironmentError> {
    let environment = Environment::parse("env.yaml", text.as_bytes())?;
    let slots = |specs: &[ValueSpec], bits| -> Vec<Slot> {
        let usual = ValueType::new(crate::image::Scalar::Unsigned, bits);
        let slot = |(spec, declared): (usize, &ValueSpec)| Slot {
            spec,
            name: declared.name.clone(),
            value_type: declared.value_type.clone().unwrap_or(usual.clone()),
        };
        specs.iter().enumerate().map(slot).collect()
    };
    let automaton =
        environment.compile(&slots(&environment.inputs, 32), &slots(&environment.outputs, 1))?;
    Ok((environment, automaton))
}

fn findings(text: &str) -> Result<Vec<Finding>, EnvironmentError> {
    let (environment, automaton) = compiled(text)?;
    automaton.check(&environment, &|| false)
}

const THERMOSTAT: &str = include_str!("../../firmware-samples/cases/thermostat.yaml");

#[test]
fn the_thermostat_admits_what_its_file_says() {
    let (environment, automaton) = compiled(THERMOSTAT).unwrap();
    assert_eq!(environment.inputs[0].at, "0x40012440");
    assert!(automaton.inputs[0].is_previous_used && !automaton.outputs[0].is_previous_used);
    for (before, temp) in (0..64).flat_map(|before| (0..64).map(move |temp| (before, temp))) {
        let (inputs, previous_inputs) = (&[[temp, 0]], &[[before, 0]]);
        let values = Valuation {
            inputs,
            previous_inputs,
            outputs: &[],
            previous_outputs: &[],
            variables: &[],
        };
        let step = i64::from(temp) - i64::from(before);
        for (state, steps) in environment.state_ids().zip([-1..=0, 1..=3, 0..=1]) {
            assert_eq!(automaton.admits(&mut Words, state, &values), steps.contains(&step));
        }
    }
    assert_eq!(findings(THERMOSTAT).unwrap(), []);
}

#[test]
fn updates_are_simultaneous_and_stop_at_the_range() {
    let (_, automaton) = compiled(
        "variables: {a: {start: -1, range: [-5, 5]}, b: {start: 9}, heat: {start: 0.5, range: [0, 1]}}
states: {run: {next: {to: run, set: {a: -b, b: a, heat: heat + 0.75}}}}",
    )
    .unwrap();
    let variables: Vec<_> =
        automaton.start_variables().iter().map(|&raw| [raw as u32, 0]).collect();
    let values = Valuation {
        inputs: &[],
        previous_inputs: &[],
        outputs: &[],
        previous_outputs: &[],
        variables: &variables,
    };
    let updated = automaton.update(&mut Words, EdgeId { from: StateId(0), index: 0 }, &values);
    assert_eq!(updated, [[-5i32 as u32, 0], [-1i32 as u32, 0], [1f32.to_bits(), 0]]);
}

#[test]
fn the_checks_find_each_kind_of_mistake() {
    let found = findings(
        "inputs: {x: {range: [0, 9]}, y: {type: double}}
initial: a
states:
  a: {assume: x > 2, next: [{to: b, when: x * x == 49}, {to: c, when: x < 2}]}
  b: {assume: 1 < x < 5}
  c: {next: {to: d}}
  d: {assume: y < 1.5 && y > 2.5}",
    );
    let [a, b, c, d] = [0, 1, 2, 3].map(StateId);
    assert_eq!(
        found.unwrap(),
        [
            Finding::ChainedComparison(b),
            Finding::NeverTaken(EdgeId { from: a, index: 1 }),
            Finding::MayStick(a),
            Finding::DeadEnd(b),
            Finding::Unsatisfiable(d),
            Finding::Unreachable(c),
            Finding::Unreachable(d),
        ]
    );
}

#[test]
fn an_environment_that_cannot_start_is_an_error() {
    let text = "inputs: {x: {range: [0, 9], start: 9}}\nstates: {up: {assume: x > prev(x)}}";
    assert_eq!(
        findings(text).unwrap_err().to_string(),
        "env.yaml:2:23: states.up.assume: nothing satisfies this in the first iteration"
    );
    assert_eq!(findings(&text.replace(", start: 9", "")).unwrap(), []);
}

#[test]
fn a_flag_narrows_a_declared_input_or_adds_one() {
    let (mut environment, _) = compiled(THERMOSTAT).unwrap();
    environment.add_input_flag("temp=-1..0x10").unwrap();
    environment.add_input_flag("mode = 1,4").unwrap();
    let of = ValueType::named("i8").unwrap();
    let limits: Vec<_> =
        environment.inputs.iter().map(|spec| environment.limits(spec, &of).unwrap()).collect();
    assert_eq!(limits[0], Limits { range: Some([0xff, 16]), values: None, start: Some(16) });
    assert_eq!(limits[1].values, Some(vec![1, 4]));
}

#[test]
fn the_examples_in_the_manual_are_valid() {
    let manual = include_str!("../../docs/environment.md");
    let examples: Vec<&str> =
        manual.split("```").filter_map(|block| block.strip_prefix("yaml")).collect();
    assert_eq!(examples.len(), 4);
    for example in examples {
        Environment::parse("example.yaml", example.as_bytes()).unwrap();
    }
}

#[test]
fn times_round_to_the_safe_side() {
    let time = |text: &str| text.parse::<Time>().unwrap();
    assert_eq!(time("0.3 ms").floor(Some(72_000_000)), Some(Cycles(21_600)));
    assert_eq!(time("100ns").floor(Some(72_000_000)), Some(Cycles(7)));
    assert_eq!(time("0.1µs").ceiling(Some(72_000_000)), Some(Cycles(8)));
    assert_eq!(time("4_000").floor(None), Some(Cycles(4000)));
    assert_eq!(time("50us").floor(None), None);
}
