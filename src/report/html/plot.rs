//! Lays out values over the iterations of a sequence: a lane each, as one path.
//!
//! A lane is `iterations` units wide and [`HEIGHT`] high, and the page stretches it to fit.

use std::fmt::Write as _;

use serde::Serialize;

const HEIGHT: f64 = 1000.0;
/// A longer sequence is drawn in groups of iterations, each from its least to its greatest value.
const MOST_STEPS: usize = 20_000;

#[derive(Serialize)]
pub struct Plot {
    pub iterations: usize,
    pub lanes: Vec<Lane>,
}

#[derive(Serialize)]
pub struct Lane {
    name: String,
    role: &'static str,
    low: String,
    high: String,
    path: String,
    /// How many iterations make one step.
    stride: usize,
    /// The text of each step, a line each. An empty line repeats the one before.
    readings: String,
    mark: Option<Mark>,
}

/// A level to compare with, such as the deadline.
#[derive(Serialize)]
struct Mark {
    label: String,
    y: f64,
}

impl Lane {
    /// `role` picks the colour: `input`, `output`, `state` or `cycles`. `spell` words a value.
    pub fn new(
        name: &str,
        role: &'static str,
        values: &[f64],
        mark: Option<(String, f64)>,
        spell: impl Fn(f64) -> String,
    ) -> Self {
        let baseline = (role == "cycles").then_some(0.0);
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let (low, high) = extremes(finite.chain(baseline).chain(mark.as_ref().map(|mark| mark.1)));
        let y = |value: f64| match (high / 2.0 - value / 2.0) / (high / 2.0 - low / 2.0) {
            share if share.is_nan() => HEIGHT / 2.0,
            share => (share.clamp(0.0, 1.0) * HEIGHT).round(),
        };
        let stride = values.len().div_ceil(MOST_STEPS).max(1);
        let mut path = format!("M0 {}", values.first().map_or(0.0, |&first| y(first)));
        let (mut readings, mut last) = (String::new(), None);
        for (step, group) in values.chunks(stride).enumerate() {
            let (least, most) = extremes(group.iter().copied());
            if last.replace((least, most)) != Some((least, most)) {
                let _ = write!(path, "H{}V{}", step * stride, y(least));
                readings += &spell(least);
                if least < most {
                    let _ = write!(path, "V{}", y(most));
                    let _ = write!(readings, " to {}", spell(most));
                }
            }
            readings.push('\n');
        }
        let _ = write!(path, "H{}", values.len());
        let mark = mark.map(|(label, level)| Mark { label, y: y(level) });
        Self {
            name: name.to_owned(),
            role,
            low: spell(low),
            high: spell(high),
            path,
            stride,
            readings,
            mark,
        }
    }
}

/// NaN if there is no number.
fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::NAN, f64::NAN), |(low, high), value| (low.min(value), high.max(value)))
}
