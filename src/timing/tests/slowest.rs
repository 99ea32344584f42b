//! The slowest settings, against trying the registers' values.

use std::collections::BTreeMap;

use super::models;
use crate::image::Address;
use crate::timing::{Model, Settings, Traffic};
use crate::value::Range;

fn figures(model: &Model, settings: Settings) -> [u64; 3] {
    let any = Traffic::any();
    [model.latency(settings, &any).0, model.refill(settings).0, model.slowdown(settings, &any)]
}

#[test]
fn no_choice_of_the_registers_has_greater_overheads_than_the_slowest() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, model) in models() {
        for count in (1..4).cycle().take(30) {
            // Sparse words, so that fields of zero are common.
            let mut word = || random.u32(..) & random.u32(..) & random.u32(..);
            let words: BTreeMap<Address, Vec<u32>> = model
                .setting_registers()
                .map(|it| (it, (0..count).map(|_| word()).collect()))
                .collect();
            let listed = model.slowest_settings(|field| {
                words[&field.address].iter().map(|&it| Range::exactly(field.of(it))).collect()
            });
            let any = model.slowest_settings(|field| vec![Range::between(0, field.of(u32::MAX))]);
            for _ in 0..20 {
                let chosen: BTreeMap<_, _> =
                    words.iter().map(|(&at, all)| (at, all[random.usize(..count)])).collect();
                let real = figures(&model, model.settings(|it| chosen[&it]));
                for most in [listed, any].map(|it| figures(&model, it)) {
                    assert!(
                        (0..3).all(|it| real[it] <= most[it]),
                        "{name}: {real:?} over {most:?}"
                    );
                }
                assert!(count > 1 || real == figures(&model, listed), "{name}: {chosen:x?}");
            }
        }
    }
}
