//! What the search relies on, checked on random runs of every target.

mod operands;
mod persistence;
mod random;
mod slowest;

use std::sync::Arc;

use random::{Piece, Run};

use super::{Automaton, Caches, Cycles, Event, Footprint, KnownCaches, Model, Rebates, StateId};
use crate::image::Address;
use crate::isa::Size;
use crate::target::Target;

const RUNS_PER_TARGET: u64 = 12;

/// Every shipped way of timing, and bare cores with wait states.
fn models() -> Vec<(String, Arc<Model>)> {
    let mut targets: Vec<Target> = Vec::new();
    for target in Target::builtin_names().into_iter().map(|name| Target::load(name).unwrap()) {
        if !targets.iter().any(|it| (it.core, &it.timing) == (target.core, &target.timing)) {
            targets.push(target);
        }
    }
    for core in ["cortex-m0", "cortex-m3"] {
        let mut target = Target::load(core).unwrap();
        target.timing.fix_wait_states(2).unwrap();
        targets.push(target);
    }
    targets.iter().map(|target| (target.name.clone(), Arc::new(Model::new(target)))).collect()
}

fn for_each_run(check: impl Fn(&str, &mut Automaton, &Run, &mut fastrand::Rng)) {
    for (name, model) in models() {
        let mut automaton = Automaton::new(Arc::clone(&model));
        for seed in 0..RUNS_PER_TARGET {
            let mut random = fastrand::Rng::with_seed(seed);
            let run = Run::new(&model, &mut random);
            check(&format!("{name}, seed {seed}"), &mut automaton, &run, &mut random);
        }
    }
}

fn total(automaton: &mut Automaton, run: &Run, pieces: &[Piece], caches: &mut Caches) -> Cycles {
    let mut state = automaton.start(run.entry, run.settings);
    let mut total = Cycles(0);
    for piece in pieces {
        let span = run.span(automaton, piece, false);
        let cycles;
        (state, cycles) = automaton.advance(state, span, caches);
        total += cycles;
    }
    total + automaton.finish(state, caches)
}

#[test]
fn where_a_run_is_cut_does_not_change_its_total() {
    for_each_run(|name, automaton, run, random| {
        let [whole, some, each] = [0, 30, 100].map(|percent| {
            let mut caches = Caches::default();
            (total(automaton, run, &run.cut(random, percent), &mut caches), caches)
        });
        assert_eq!(whole, some, "{name}");
        assert_eq!(whole, each, "{name}");
    });
}

#[test]
fn an_explanation_adds_up_to_the_transition() {
    for_each_run(|name, automaton, run, random| {
        let mut state = automaton.start(run.entry, run.settings);
        let mut caches = Caches::default();
        for piece in run.cut(random, 10) {
            let span = run.span(automaton, &piece, false);
            let (after, parts) = automaton.explain(state, span, &mut caches.clone());
            let sum = parts.iter().map(|part| part.cycles).sum();
            assert_eq!(automaton.advance(state, span, &mut caches), (after, sum), "{name}");
            state = after;
        }
    });
}

/// Follows a concrete run through `outcomes`, and gives the most outcomes that a span had.
fn shadow(
    (name, automaton, run): (&str, &mut Automaton, &Run),
    pieces: &[Piece],
    (mut caches, mut known): (Caches, KnownCaches),
    hides_lines: bool,
) -> usize {
    let mut state: StateId = automaton.start(run.entry, run.settings);
    let mut most = 0;
    for piece in pieces {
        let vague = run.span(automaton, piece, hides_lines);
        let outcomes = automaton.outcomes(
            state,
            vague,
            &known,
            &Rebates::default(),
            &mut Footprint::default(),
        );
        let span = run.span(automaton, piece, false);
        let actual = automaton.advance(state, span, &mut caches);
        let found = outcomes.iter().find(|outcome| (outcome.state, outcome.cycles) == actual);
        known = found.unwrap_or_else(|| panic!("{name}: {actual:?} is missing")).caches.clone();
        (state, most) = (actual.0, most.max(outcomes.len()));
    }
    let owed = automaton.finish(state, &caches);
    assert!(automaton.finish_bounds(state, &known).contains(&owed), "{name}");
    most
}

#[test]
fn outcomes_hold_the_concrete_run_from_any_caches() {
    for_each_run(|name, automaton, run, random| {
        let pieces = run.cut(random, 20);
        let mut warm = Caches::default();
        warm.elapse(Cycles(random.u64(..16)));
        total(automaton, run, &pieces[..random.usize(..pieces.len())], &mut warm);
        for hides_lines in [false, true] {
            let start = (warm.clone(), KnownCaches::unknown());
            shadow((name, automaton, run), &pieces, start, hides_lines);
            let start = (Caches::default(), KnownCaches::cold());
            shadow((name, automaton, run), &pieces, start, hides_lines);
        }
    });
}

#[test]
fn a_join_holds_both_sides() {
    for_each_run(|name, automaton, run, random| {
        let pieces = run.cut(random, 20);
        let sides = [0, 1].map(|_| {
            let (mut caches, mut known) = (Caches::default(), KnownCaches::cold());
            for _ in 0..8 {
                let piece = &pieces[random.usize(..pieces.len())];
                let span = run.span(automaton, piece, false);
                let state = automaton.start(run.entry, run.settings);
                let outcomes = automaton.outcomes(
                    state,
                    span,
                    &known,
                    &Rebates::default(),
                    &mut Footprint::default(),
                );
                let actual = automaton.advance(state, span, &mut caches);
                let found = outcomes.into_iter().find(|it| (it.state, it.cycles) == actual);
                known = found.unwrap().caches;
            }
            (caches, known)
        });
        let joined = sides[0].1.join(&sides[1].1);
        for (caches, _) in sides {
            shadow((name, automaton, run), &pieces, (caches, joined.clone()), false);
        }
    });
}

#[test]
fn cold_caches_give_one_outcome_unless_replacement_is_unknown() {
    for_each_run(|name, automaton, run, random| {
        let start = (Caches::default(), KnownCaches::cold());
        let most = shadow((name, automaton, run), &run.cut(random, 20), start, false);
        // Nothing is known of a branch predictor either.
        let predicts = automaton.model().core.spec().engine == crate::target::Engine::DualIssue;
        assert!(most == 1 || run.has_unknown_replacement || predicts, "{name}");
    });
}

#[test]
fn a_bare_core_has_one_start_and_forgets_where_it_came_from() {
    for core in ["cortex-m0", "cortex-m0plus", "cortex-m3", "cortex-m4"] {
        let model = Arc::new(Model::new(&Target::load(core).unwrap()));
        let settings = model.settings(|_| 0);
        let mut automaton = Automaton::new(Arc::clone(&model));
        let entry = Address(0x100);
        assert_eq!(automaton.starts(entry, settings), [automaton.start(entry, settings)]);

        let entered = [0x200, 0x302].map(|from| {
            let state = automaton.start(Address(from), settings);
            let span = automaton.span(&[], &[Event::exception_entry(0, entry, false)], &|_| 0);
            automaton.advance(state, span, &mut Caches::default()).0
        });
        assert_eq!(entered[0], entered[1], "{core}");
    }
}

#[test]
fn ranges_of_addresses_get_the_classes_of_their_members() {
    let edges = [0, 0x0800_0000, 0x2000_0000, 0x2200_0000, 0x4001_0000, 0xe000_0000, u32::MAX];
    let mut random = fastrand::Rng::with_seed(1);
    for (name, model) in models() {
        for edge in edges.into_iter().cycle().take(200) {
            let low = edge.saturating_sub(20).saturating_add(random.u32(..40));
            let high = low.saturating_add(random.u32(..24));
            let size = [Size::Byte, Size::Half, Size::Word][random.usize(..3)];
            let ranges = model.access_classes(Address(low), Address(high), size);
            for address in (low..=high).map(Address) {
                let holds = |it: &&super::access::ClassedRange| {
                    (it.low..=it.high).contains(&address) && address.0 & it.mask == it.value
                };
                let classes: Vec<_> = ranges.iter().filter(holds).map(|it| it.class).collect();
                let (&[claimed], actual) = (&classes[..], model.access_class(address, size)) else {
                    panic!("{name}: {address} has the classes {classes:?}");
                };
                let shape = |class| Event::load(0, class).without_line();
                let is_vague = claimed.lines().all(|line| line.is_none());
                assert!(claimed == actual || is_vague && shape(claimed) == shape(actual), "{name}");
            }
        }
    }
}
