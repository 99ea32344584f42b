//! Random programs on terms and on tracked values, against the same programs on words.

use fastrand::Rng;

use crate::value::random::*;
use crate::value::{Binary, Domain, Evaluator, Facts, Range, Term, Terms, Tracker, Value, Words};

const STEPS: usize = 30;

fn variables(rng: &mut Rng, terms: &mut Terms) -> Vec<Term> {
    let mut range = || match (rng.u8(..4), word(rng)) {
        (0, _) => Range::FULL,
        (_, centre) => range_around(rng, centre),
    };
    (0..3).map(|_| terms.variable(range())).collect()
}

fn inputs(rng: &mut Rng, terms: &Terms, variables: &[Term]) -> Vec<u32> {
    variables.iter().map(|&variable| member(rng, terms.range(variable))).collect()
}

#[test]
fn terms_evaluate_like_words_and_stay_within_their_ranges() {
    for seed in cases(6_000) {
        let (mut rng, mut terms) = (Rng::with_seed(!seed), Terms::new());
        let variables = variables(&mut rng, &mut terms);
        let mut program = Program::new(&mut terms, seed, variables.clone());
        program.run(&mut terms, STEPS);
        let roots = program.values();
        for round in 0..8 {
            let inputs = inputs(&mut rng, &terms, &variables);
            let (mut roots, model) = (roots.clone(), assignment(&variables, &inputs));
            if round == 0 {
                let constant = terms.word(inputs[0]);
                roots = terms.substitute(&roots, |term| (term == variables[0]).then_some(constant));
                assert!(!terms.variables(&roots).contains(&variables[0]));
            }
            let mut evaluator = Evaluator::new(&terms, &model);
            for (&term, expected) in roots.iter().zip(concretely(seed, &inputs, STEPS)) {
                assert_eq!(evaluator.value(term), expected, "seed {seed}: {:?}", terms.node(term));
                assert!(
                    terms.range(term).contains(expected),
                    "seed {seed}: {:?}",
                    terms.node(term)
                );
            }
        }
    }
}

/// Both arms of a branch are explored and merged, or only the one that the inputs take.
#[test]
fn branches_and_merges_never_exclude_the_true_value() {
    for seed in cases(8_000) {
        let (mut rng, mut terms) = (Rng::with_seed(!seed), Terms::new());
        let variables = variables(&mut rng, &mut terms);
        let inputs = inputs(&mut rng, &terms, &variables);
        let (model, mut facts) = (assignment(&variables, &inputs), Facts::default());
        let values = variables.iter().map(|&variable| terms.value(variable)).collect();
        let mut tracked =
            Program::new(&mut Tracker { terms: &mut terms, facts: &facts }, seed, values);
        let mut concrete = Program::new(&mut Words, seed, inputs);
        for _ in 0..8 {
            tracked.run(&mut Tracker { terms: &mut terms, facts: &facts }, 4);
            concrete.run(&mut Words, 4);
            let index = tracked.bits.len() - 1 - rng.usize(..3);
            let (condition, truth) = (tracked.bits[index], concrete.bits[index]);
            let mut arm = |truth| {
                let (mut program, mut facts) = (tracked.clone(), facts.clone());
                let all = program.words.iter_mut().chain(&mut program.bits);
                let mut live: Vec<&mut Value> = all.filter(|_| rng.bool()).collect();
                facts.assume(&mut terms, condition, truth, &mut live).then_some((program, facts))
            };
            let (taken, other) = (arm(truth), arm(!truth));
            (tracked, facts) = taken.unwrap_or_else(|| panic!("seed {seed}: refused the truth"));
            if let Some((other, other_facts)) = other.filter(|_| rng.bool()) {
                facts = if truth { facts.join(&other_facts) } else { other_facts.join(&facts) };
                let mut tracker = Tracker { terms: &mut terms, facts: &facts };
                // The arm that is not taken may hold anything.
                for ours in &mut tracked.words {
                    let theirs = pick(&mut rng, &other.words);
                    let (then, otherwise) = if truth { (*ours, theirs) } else { (theirs, *ours) };
                    *ours = tracker.select(condition, then, otherwise);
                }
            }
            let mut evaluator = Evaluator::new(&terms, &model);
            let bits = concrete.bits.iter().map(|&bit| u32::from(bit));
            let expected = concrete.words.iter().copied().chain(bits);
            for (value, expected) in tracked.values().into_iter().zip(expected) {
                assert_eq!(evaluator.value(value.term), expected, "seed {seed}");
                assert!(value.range.contains(expected), "seed {seed}: {value:?}");
                assert!(facts.refine(&terms, value).range.contains(expected), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_very_deep_term_needs_no_stack() {
    let mut terms = Terms::new();
    let (x, y) = (terms.variable(Range::FULL), terms.variable(Range::FULL));
    let ops = || [Binary::Add, Binary::Mul, Binary::Xor].into_iter().cycle().take(300_000);
    let deep = ops().fold(x, |term, op| terms.binary(op, term, y));
    let expected = ops().fold(3, |word, op| op.apply(word, 12345));
    assert_eq!(Evaluator::new(&terms, &assignment(&[x, y], &[3, 12345])).value(deep), expected);
    assert_eq!(terms.variables(&[deep]), [x, y]);
    assert_eq!(terms.cone_size(&[deep], Term::FIRST, 100), 100);
    assert_eq!(terms.cone_size(&[deep], deep, 100), 3);
    let constants = [terms.word(3), terms.word(12345)];
    let folded =
        terms.substitute(&[deep], |term| Some(constants[[x, y].binary_search(&term).ok()?]));
    assert_eq!(terms.known(folded[0]), Some(expected));
}
