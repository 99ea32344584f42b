//! What a path has shown of the magnitudes of the results of soft-float routines.
//!
//! Only the latest are kept. Forgetting one costs precision, never truth.

use crate::value::{
    Binary, Domain, Facts, Format, Magnitudes, Node, Range, Ranges, SIGN, Term, Terms, Tracker,
    Value,
};
use std::rc::Rc;

const MOST_FLOATS: usize = 96;
/// How many choices before a float its magnitudes are looked for.
const DEEPEST_CHOICE: u32 = 6;

/// A float as its words. A single's `low` is its `high` again.
#[derive(Clone, Copy)]
pub struct Float {
    pub format: Format,
    pub high: Value,
    pub low: Value,
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    format: Format,
    /// Each without what only sets its sign, if it is the high one.
    words: [Term; 2],
}

/// Oldest first.
#[derive(Clone, Default)]
pub struct Floats(Rc<Vec<(Key, Magnitudes)>>);

/// A word that is one value on each of two paths, and what it is once they have merged.
#[derive(Clone, Copy)]
pub struct Merged {
    pub sides: [Value; 2],
    pub both: Value,
}

fn unsigned(terms: &Terms, word: Term) -> Term {
    let is_sign = |it: Term| terms.range(it).possible_bits() & !SIGN == 0;
    match terms.node(word) {
        Node::Binary(Binary::Xor | Binary::Or | Binary::Add, a, b) if is_sign(b) => {
            unsigned(terms, a)
        }
        Node::Binary(Binary::And, a, b) if terms.known(b) == Some(!SIGN) => unsigned(terms, a),
        _ => word,
    }
}

impl Float {
    pub fn is_constant(self) -> bool {
        self.high.range.single().and(self.low.range.single()).is_some()
    }

    fn key(self, terms: &Terms) -> Key {
        let high = unsigned(terms, self.high.term);
        let low = if self.format == Format::Single { high } else { self.low.term };
        Key { format: self.format, words: [high, low] }
    }
}

impl Floats {
    pub fn record(&mut self, terms: &Terms, float: Float, magnitudes: Magnitudes) {
        if !magnitudes.says_anything(float.format) {
            return;
        }
        let (key, list) = (float.key(terms), Rc::make_mut(&mut self.0));
        list.retain(|it| it.0 != key);
        list.drain(..(list.len() + 1).saturating_sub(MOST_FLOATS));
        list.push((key, magnitudes));
    }

    pub fn of(&self, d: &mut Tracker, float: Float) -> Magnitudes {
        let high = d.binary_with(Binary::And, float.high, !SIGN).range;
        let by_ranges = Magnitudes::of(float.format, high, float.low.range);
        by_ranges.meet(self.by_terms(d.terms, float, DEEPEST_CHOICE))
    }

    /// A load from one of several places chooses both words by the same conditions.
    fn by_terms(&self, terms: &Terms, float: Float, depth: u32) -> Magnitudes {
        let key = float.key(terms);
        if let Some(known) = self.0.iter().rev().find(|it| it.0 == key) {
            return known.1;
        }
        let Some(Node::Select(when, a, b)) = (depth > 0).then(|| terms.node(key.words[0])) else {
            let high = Ranges.binary_with(Binary::And, terms.range(key.words[0]), !SIGN);
            return Magnitudes::of(
                float.format,
                high.narrowed(Range::between(0, !SIGN)),
                float.low.range,
            );
        };
        let lows = match terms.node(key.words[1]) {
            Node::Select(same, a, b) if same == when => [a, b],
            _ => [key.words[1]; 2],
        };
        let [first, second] = [(a, lows[0]), (b, lows[1])].map(|(high, low)| {
            self.by_terms(
                terms,
                Float { high: terms.value(high), low: terms.value(low), ..float },
                depth - 1,
            )
        });
        first.join(second)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What holds on both of two paths, on which `words` differ.
    pub fn join(terms: &mut Terms, sides: [(&Self, &Facts); 2], words: &[Merged]) -> Self {
        let [ours, theirs] = sides.map(|it| &it.0.0);
        let mut all = if Rc::ptr_eq(ours, theirs) {
            sides[0].0.clone()
        } else {
            let shared = ours.iter().filter_map(|&(key, one)| {
                Some((key, one.join(theirs.iter().find(|it| it.0 == key)?.1)))
            });
            Self(Rc::new(shared.collect()))
        };
        let words: Vec<_> =
            words.iter().filter(|it| it.sides[0].term != it.sides[1].term).collect();
        for (side, (known, _)) in sides.iter().enumerate() {
            let signless: Vec<_> =
                words.iter().map(|it| unsigned(terms, it.sides[side].term)).collect();
            for &(Key { format, words: [high, low] }, _) in known.0.iter() {
                let kept = |term| Merged { sides: [terms.value(term); 2], both: terms.value(term) };
                let highs = words.iter().zip(&signless).filter(|it| *it.1 == high).map(|it| **it.0);
                let lows = words.iter().filter(|it| it.sides[side].term == low).map(|it| **it);
                let pairs: Vec<_> = match format {
                    Format::Single => highs.map(|it| (it, it)).collect(),
                    Format::Double => {
                        let lows = lows.chain([kept(low)]);
                        let pairs = highs
                            .chain([kept(high)])
                            .flat_map(|high| lows.clone().map(move |low| (high, low)));
                        pairs.filter(|it| [it.0.both.term, it.1.both.term] != [high, low]).collect()
                    }
                };
                for (high, low) in pairs {
                    let [a, b] = [0, 1].map(|side| {
                        let float = Float { format, high: high.sides[side], low: low.sides[side] };
                        sides[side].0.of(&mut Tracker { terms, facts: sides[side].1 }, float)
                    });
                    all.record(terms, Float { format, high: high.both, low: low.both }, a.join(b));
                }
            }
        }
        all
    }
}
