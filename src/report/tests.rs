//! The wording of results that no small program gives all at once.

use crate::bound::{Bound, Budget, Gap, Hazard, HazardFound, Reason, WaitFound};
use crate::environment::StateId;
use crate::problem::{Options, Problem, Span, Stimulus, Wait};
use crate::replay::{Candidate, Replayer, Witness, build_problem};
use crate::search::Outcome;
use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::analysis::{Deadline, Objective, WorstCase};
use crate::environment::Environment;
use crate::image::{Address, Image, LoadOptions};
use crate::isa::Fault;
use crate::target::Target;
use crate::timing::Cycles;

const CASES: &str = "firmware-samples/cases";

fn problem(file: &str, options: &Options) -> Problem {
    let image = Image::open(&Path::new(CASES).join(file), &LoadOptions::default()).unwrap();
    let mut target = Target::load("cortex-m0").unwrap();
    target.fit(&image).unwrap();
    build_problem(Arc::new(image), Arc::new(target), options).unwrap()
}

/// A run in which the first declared input takes these values: in the first state, and then the second.
fn witness(problem: &Problem, values: &[u64]) -> Witness {
    let stimulus = |(index, &value): (u32, _)| Stimulus {
        values: [(problem.declared[0], value)].into(),
        state: StateId(index.min(1)),
        ..Stimulus::default()
    };
    let stimuli: Vec<Stimulus> = (0..).zip(values).map(stimulus).collect();
    let span = Span { iterations: values.len(), window: values.len(), from_any_state: false };
    let mut candidate = Candidate::new(problem, stimuli, false);
    Replayer::new(problem, span, &|| false).witness(&mut candidate, &mut ()).1.unwrap()
}

#[test]
fn every_caveat_comes_with_its_fix() {
    let mut options =
        Options { entry: "divide".to_owned(), clock: Some(48_000_000), ..Options::default() };
    options.environment.add_input_flag("x").unwrap();
    let problem = problem("single.elf", &options);
    let (at, calls) = (problem.image.locate("alarm").unwrap(), vec![problem.entry]);
    let gaps = [
        Gap::UnboundedLoop,
        Gap::UnboundedRecursion,
        Gap::UnknownJump,
        Gap::ChangedCode,
        Gap::OtherCallers,
        Gap::UnknownSetting,
    ];
    let mut reasons = gaps.map(|gap| Reason::Gap { gap, at, calls: calls.clone() }).to_vec();
    reasons.extend([
        Reason::TooLong { head: at, trips: 1 << 31, inputs: vec!["x".to_owned()] },
        Reason::TimedOut,
    ]);
    let witness = witness(&problem, &[777]);
    let mut wait = WaitFound::new(Wait::new(at, vec![at]));
    (wait.polls, wait.per_trip, wait.has_timeout) = (vec![Address(0x4000_0000)], Cycles(7), true);
    let worst = Outcome {
        bound: None,
        reasons,
        waits: vec![wait],
        hazards: vec![
            HazardFound {
                hazard: Hazard::Fault(Fault::Unaligned),
                at,
                calls,
                stimuli: Some(witness.stimuli().to_vec()),
            },
            HazardFound { hazard: Hazard::OutOfBoundsStore, at, calls: Vec::new(), stimuli: None },
        ],
        witness: Some(witness),
        ..Outcome::default()
    };
    let judgement = Deadline::new(&problem, &options, Cycles(480), &Budget::default())
        .unwrap()
        .judge(&problem, &worst);
    let subject = Subject { problem: &problem, remarks: &[], timeout: None };
    let report = WorstCaseReport {
        subject,
        found: &WorstCase { worst, ..WorstCase::default() },
        sequence: None,
        judgement: Some(&judgement),
    };
    assert_eq!(
        report.files().iter().map(|file| file.name.as_str()).collect::<Vec<_>>(),
        ["profile.folded", "fault-1.csv", "worst.csv"]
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
    let problem = problem("thermostat.elf", &options);
    let found = [([16, 19, 22], 0), ([16, 17, 18], 90)].map(|(temperatures, gap)| {
        let witness = witness(&problem, &temperatures);
        let reasons = if gap > 0 { vec![Reason::TooManyNodes] } else { Vec::new() };
        let worst = Outcome {
            bound: Some(Bound::made_up(witness.cycles + Cycles(gap), &problem)),
            witness: Some(witness),
            reasons,
            ..Outcome::default()
        };
        let deadline = Deadline::new(&problem, &options, Cycles(240), &Budget::default()).unwrap();
        (deadline.judge(&problem, &worst), WorstCase { worst, ..WorstCase::default() })
    });
    let (subject, sequence) = (
        Subject { problem: &problem, remarks: &[], timeout: None },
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
