//! Lays out a flame graph: each function as wide as its cycles, above the function that called it.

use serde::Serialize;

/// A frame narrower than this share of the whole is not drawn.
const NARROWEST: f64 = 0.0005;
const MOST_DEPTH: usize = 40;

/// A function on one chain of calls. A frame comes after its parent.
pub struct Frame {
    pub name: String,
    pub parent: Option<usize>,
    /// Without its callees.
    pub own: u64,
}

#[derive(Serialize)]
pub struct Flame {
    levels: usize,
    boxes: Vec<FlameBox>,
}

#[derive(Serialize)]
struct FlameBox {
    name: String,
    cycles: u64,
    own: u64,
    depth: usize,
    /// In percent.
    left: f64,
    width: f64,
    hue: u32,
}

impl Flame {
    pub fn new(frames: &[Frame]) -> Self {
        let mut totals: Vec<u64> = frames.iter().map(|frame| frame.own).collect();
        for (index, frame) in frames.iter().enumerate().rev() {
            if let Some(parent) = frame.parent {
                totals[parent] += totals[index];
            }
        }
        let whole = frames.iter().map(|frame| frame.own).sum::<u64>().max(1) as f64;
        // For each frame, the depth and the offset of its next callee.
        let mut next: Vec<(usize, u64)> = Vec::new();
        let mut next_root = (0, 0);
        let mut boxes = Vec::new();
        for (frame, &cycles) in frames.iter().zip(&totals) {
            let slot = frame.parent.map_or(&mut next_root, |parent| &mut next[parent]);
            let (depth, offset) = *slot;
            slot.1 += cycles;
            next.push((depth + 1, offset));
            if cycles as f64 / whole >= NARROWEST && depth < MOST_DEPTH {
                let [left, width] =
                    [offset, cycles].map(|part| (1e6 * part as f64 / whole).round() / 1e4);
                let hue =
                    frame.name.bytes().fold(0, |hash, byte| (hash * 31 + u32::from(byte)) % 47) + 5;
                boxes.push(FlameBox {
                    name: frame.name.clone(),
                    cycles,
                    own: frame.own,
                    depth,
                    left,
                    width,
                    hue,
                });
            }
        }
        Self { levels: boxes.iter().map(|frame| frame.depth + 1).max().unwrap_or(0), boxes }
    }
}
