//! The wording of results that no small program gives all at once.

use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::analysis::{Deadline, Objective, WorstCase};
use crate::environment::Environment;
use crate::image::{Address, Image, LoadOptions};
use crate::isa::Fault;
use crate::scenario::{Options, Runner, Scenario, Stimulus, Wait};
use crate::search::{Budget, Gap, Hazard, HazardFound, Outcome, Reason, WaitFound, Witness};
use crate::target::Target;
use crate::timing::Cycles;

const CASES: &str = "firmware-samples/cases";

fn scenario(file: &str, options: &Options) -> Scenario {
    let image = Image::open(&Path::new(CASES).join(file), &LoadOptions::default()).unwrap();
    let mut target = Target::load("cortex-m0").unwrap();
    target.fit(&image).unwrap();
    Scenario::new(Arc::new(image), Arc::new(target), options).unwrap()
}

/// A run in which the first declared input takes these values.
fn witness(scenario: &Scenario, values: &[u64]) -> Witness {
    let stimulus =
        |&value| Stimulus { values: [(scenario.declared[0], value)].into(), ..Stimulus::default() };
    let stimuli: Vec<Stimulus> = values.iter().map(stimulus).collect();
    let mut runner = Runner::new(scenario);
    let runs: Vec<_> = stimuli.iter().map(|stimulus| runner.iterate(stimulus, &mut ())).collect();
    let iterations: Vec<Cycles> = runs.iter().map(|run| run.cycles).collect();
    let instructions = runs.iter().map(|run| run.instructions).sum();
    Witness {
        cycles: iterations.iter().copied().sum(),
        instructions,
        waiting: Cycles(0),
        stimuli,
        iterations,
    }
}

#[test]
fn every_doubt_comes_with_its_mend() {
    let mut options =
        Options { entry: "divide".to_owned(), clock: Some(48_000_000), ..Options::default() };
    options.environment.add_input_flag("x").unwrap();
    let scenario = scenario("single.elf", &options);
    let (at, calls) = (scenario.image.locate("alarm").unwrap(), vec![scenario.entry]);
    let gaps = [
        Gap::UnboundedLoop,
        Gap::UnboundedRecursion,
        Gap::UnknownJump,
        Gap::ChangedCode,
        Gap::UnknownSetting,
    ];
    let mut reasons = gaps.map(|gap| Reason::Gap { gap, at, calls: calls.clone() }).to_vec();
    reasons.extend([
        Reason::TooLong { head: at, turns: 1 << 31, inputs: vec!["x".to_owned()] },
        Reason::TimedOut,
    ]);
    let witness = witness(&scenario, &[777]);
    let wait = Wait { head: at, body: vec![at], variables: Vec::new(), most_turns: None };
    let worst = Outcome {
        bound: None,
        reasons,
        waits: vec![WaitFound {
            wait,
            polls: vec![Address(0x4000_0000)],
            per_turn: Cycles(7),
            latency: None,
            has_timeout: true,
        }],
        hazards: vec![
            HazardFound {
                hazard: Hazard::Fault(Fault::Unaligned),
                at,
                calls,
                stimuli: Some(witness.stimuli.clone()),
            },
            HazardFound { hazard: Hazard::StrayStore, at, calls: Vec::new(), stimuli: None },
        ],
        witness: Some(witness),
    };
    let judgement = Deadline::new(&scenario, &options, Cycles(480), &Budget::default())
        .unwrap()
        .judge(&scenario, &worst);
    let subject = Subject { scenario: &scenario, remarks: &[] };
    let report = WorstCaseReport {
        subject,
        found: &WorstCase { worst, best: None },
        sequence: None,
        judgement: Some(&judgement),
    };
    assert_eq!(
        report.files().iter().map(|file| file.name.as_str()).collect::<Vec<_>>(),
        ["fault-1.csv", "worst.csv"]
    );
    let page = report.page(false);
    let (whole, brief) = (page.text(false), page.screenful(false));
    insta::assert_snapshot!(format!("{whole}\n{brief}\n{}", json(&report)));
}

#[test]
fn sequences_are_compared_with_the_deadline_drawn_in() {
    let environment = Environment::load(&Path::new(CASES).join("thermostat.yaml")).unwrap();
    let options = Options {
        entry: "control_step".to_owned(),
        environment,
        sequence: true,
        ..Options::default()
    };
    let scenario = scenario("thermostat.elf", &options);
    let found = [([16, 19, 22], 0), ([16, 16, 16], 90)].map(|(temperatures, gap)| {
        let witness = witness(&scenario, &temperatures);
        let reasons = if gap > 0 { vec![Reason::TooManyNodes] } else { Vec::new() };
        let worst = Outcome {
            bound: Some(witness.cycles + Cycles(gap)),
            witness: Some(witness),
            reasons,
            ..Outcome::default()
        };
        let deadline = Deadline::new(&scenario, &options, Cycles(240), &Budget::default()).unwrap();
        (deadline.judge(&scenario, &worst), WorstCase { worst, best: None })
    });
    let (subject, sequence) = (
        Subject { scenario: &scenario, remarks: &[] },
        Some(Sequence { iterations: 3, objective: Objective::Total }),
    );
    let reports = found.each_ref().map(|(judgement, found)| WorstCaseReport {
        subject,
        found,
        sequence,
        judgement: Some(judgement),
    });
    let comparison = Comparison(&reports);
    assert_eq!(comparison.page(true).html().matches("deadline ÷ 3").count(), 2);
    assert_eq!(comparison.json()["bound_cycles"], reports[1].json()["bound_cycles"]);
    insta::assert_snapshot!(comparison.page(false).text(false));
}

#[test]
fn control_characters_are_spelt_out() {
    assert_eq!(printable("a\x1b[2J\n\u{9b}é"), "a\\u{1b}[2J\\n\\u{9b}é");
}
