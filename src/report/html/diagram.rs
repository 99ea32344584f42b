//! Lays out an automaton: its states round an ellipse, and curved arrows between them.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use serde::Serialize;

use crate::environment::{Environment, StateId};

/// More states than this make no readable picture.
const MOST_STATES: usize = 24;
/// Half the width and half the height of a state.
const HALF: Point = (58.0, 20.0);
const MARGIN: Point = (150.0, 80.0);
const LONGEST_NAME: usize = 14;

type Point = (f64, f64);

#[derive(Serialize)]
pub struct Diagram {
    /// Half of its width and height. The origin is in the middle.
    reach: Point,
    half: Point,
    states: Vec<Node>,
    arrows: Vec<Arrow>,
}

#[derive(Serialize)]
struct Node {
    name: String,
    label: String,
    at: Point,
    is_initial: bool,
    visits: usize,
}

#[derive(Serialize)]
struct Arrow {
    path: String,
    label_at: Point,
    conditions: Vec<String>,
    taken: usize,
}

impl Diagram {
    /// `visited` is the state of each iteration of a run, which is drawn in.
    pub fn new(environment: &Environment, visited: &[StateId]) -> Option<Self> {
        let count =
            Some(environment.states.len()).filter(|count| (2..=MOST_STATES).contains(count))?;
        let radius = (
            110.0 + 26.0 * count as f64,
            if count == 2 { 0.0 } else { 50.0 + 16.0 * count as f64 },
        );
        let angle = |id: StateId| PI + TAU * f64::from(id.0) / count as f64;
        let centre = |id| (radius.0 * angle(id).cos(), radius.1 * angle(id).sin());
        let mut joined: BTreeMap<_, Vec<String>> = BTreeMap::new();
        let mut states = Vec::new();
        for id in environment.state_ids() {
            let state = environment.state(id);
            for edge in &state.next {
                joined
                    .entry((id, edge.to))
                    .or_default()
                    .push(edge.when.as_deref().unwrap_or("always").to_owned());
            }
            states.push(Node {
                name: state.name.clone(),
                label: state.name.chars().take(LONGEST_NAME).collect(),
                at: rounded(centre(id)),
                is_initial: environment.initial.contains(&id),
                visits: visited.iter().filter(|&&state| state == id).count(),
            });
        }
        let arrows = joined.into_iter().map(|((from, to), conditions)| {
            let curve = if from == to {
                circuit(centre(from), angle(from))
            } else {
                bow(centre(from), centre(to))
            };
            let [a, b, c, d] = curve.map(rounded);
            Arrow {
                path: format!("M{} {}C{} {} {} {} {} {}", a.0, a.1, b.0, b.1, c.0, c.1, d.0, d.1),
                label_at: rounded((
                    (a.0 + d.0 + 3.0 * (b.0 + c.0)) / 8.0,
                    (a.1 + d.1 + 3.0 * (b.1 + c.1)) / 8.0,
                )),
                conditions,
                taken: visited.windows(2).filter(|pair| *pair == [from, to]).count(),
            }
        });
        Some(Self {
            reach: (radius.0 + MARGIN.0, radius.1 + MARGIN.1),
            half: HALF,
            states,
            arrows: arrows.collect(),
        })
    }
}

fn rounded((x, y): Point) -> Point {
    (x.round(), y.round())
}

/// The point `beyond` the rim of the state at `centre`, in the direction of `angle`.
fn rim(centre: Point, angle: f64, beyond: f64) -> Point {
    let (sin, cos) = angle.sin_cos();
    let distance = (cos / HALF.0).hypot(sin / HALF.1).recip() + beyond;
    (centre.0 + distance * cos, centre.1 + distance * sin)
}

/// A Bézier curve that bends to one side, so that the arrow back does not cover it.
fn bow(from: Point, to: Point) -> [Point; 4] {
    const BEND: f64 = 0.22;
    let (heading, pull) =
        ((to.1 - from.1).atan2(to.0 - from.0), (to.1 - from.1).hypot(to.0 - from.0) / 5.0);
    let (out, back) = (heading - BEND, heading + PI + BEND);
    [rim(from, out, 0.0), rim(from, out, pull), rim(to, back, pull), rim(to, back, 2.0)]
}

/// A Bézier curve from a state to itself, on the side that faces outward.
fn circuit(centre: Point, outward: f64) -> [Point; 4] {
    let spread = 0.22 + 0.4 * outward.sin().abs();
    let (out, back) = (outward - spread, outward + spread);
    [rim(centre, out, 0.0), rim(centre, out, 60.0), rim(centre, back, 60.0), rim(centre, back, 2.0)]
}
