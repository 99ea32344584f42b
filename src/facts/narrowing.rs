//! Comparisons of value sets, and what their outcomes show of the operands.

use super::arithmetic::MOST_PAIRS;
use super::piece::{Piece, Pieces, Space, Value};
use super::value::{MOST_NUMBERS, Values};
use crate::value::{Compare, Domain, Range, Ranges};

impl Values {
    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Option<bool> {
        if let (Value::Exact(a), Value::Exact(b)) = (a, b) {
            return Some(op.apply(a, b));
        }
        let (left, right) = (self.pieces(a), self.pieces(b));
        if left.len() * right.len() > MOST_PAIRS {
            return None;
        }
        let mut truths = left.iter().flat_map(|x| right.iter().map(move |y| compare(op, x, y)));
        let first = truths.next()??;
        truths.all(|truth| truth == Some(first)).then_some(first)
    }

    /// The members of both operands for which a comparison can come out as `truth`.
    pub fn compared(&mut self, op: Compare, truth: bool, a: Value, b: Value) -> [Value; 2] {
        if b == Value::Exact(0) {
            let frames = self.pieces(a).into_iter().map(|piece| piece.space);
            self.tested_for_null.extend(frames.filter(|space| matches!(space, Space::Frame(_))));
        }
        if let Some(&known) = self.memo.narrowings.get(&(op, truth, a, b)) {
            return known;
        }
        let both = [(a, b, 0), (b, a, 1)].map(|(own, other, side)| {
            let (others, mut kept) = (self.pieces(other), Pieces::new());
            if others.len() > MOST_NUMBERS {
                return own;
            }
            for piece in self.pieces(own) {
                let narrowed = others.iter().filter_map(|other| {
                    let (x, y) = if side == 0 { (&piece, other) } else { (other, &piece) };
                    if compare(op, x, y) == Some(!truth) {
                        return None;
                    } else if x.space != y.space
                        || matches!(x.space, Space::Entry(_))
                        || x.space.is_site() && op == Compare::Equal && !truth
                    {
                        return Some(piece.range);
                    }
                    let both = Range::compared(op, truth, x.range, y.range)?;
                    Some(in_step(&piece, [both.0, both.1][side]))
                });
                kept.extend(narrowed.reduce(Range::join).map(|range| self.narrowed(piece, range)));
            }
            self.make(kept, self.fragments(own))
        });
        *self.memo.narrowings.entry((op, truth, a, b)).or_insert(both)
    }

    /// A piece within a smaller range. A pointer that is found to be null has no origin.
    fn narrowed(&self, piece: Piece, range: Range) -> Piece {
        let range = piece.range.narrowed(range);
        match range.single() {
            Some(_) => Piece { range, origin: None, ..piece },
            None => Piece { range, ..piece },
        }
    }

    /// The members of `a` that may be in `b` too.
    pub fn meet(&mut self, a: Value, b: Value) -> Value {
        if a == b {
            return a;
        }
        let (others, mut kept) = (self.pieces(b), Pieces::new());
        if others.len() > MOST_NUMBERS {
            return b;
        }
        for piece in self.pieces(a) {
            let alike = others.iter().filter(|other| other.space == piece.space);
            let common = alike.filter_map(|other| other.range.meet(piece.range));
            match piece.origin.is_none() && piece.space == Space::Memory {
                true => kept.extend(common.map(Piece::number)),
                false => kept.extend(common.reduce(Range::join).map(|r| self.narrowed(piece, r))),
            }
        }
        self.make(kept, self.fragments(a))
    }

    /// The members of `a` that `back` keeps, given the range of a result that is in `result`.
    pub fn before(
        &mut self,
        a: Value,
        result: Value,
        back: impl Fn(Range, Range) -> Option<Range>,
    ) -> Value {
        let (results, mut kept) = (self.pieces(result), Pieces::new());
        for piece in self.pieces(a) {
            let each = results.iter().filter_map(|result| back(piece.range, result.words()));
            match piece.space {
                Space::Memory => {
                    kept.extend(each.reduce(Range::join).map(|r| self.narrowed(piece, r)))
                }
                _ => kept.push(piece),
            }
        }
        self.make(kept, self.fragments(a))
    }
}

/// `range`, to which a pointer has been narrowed, as far as the last address that its steps lead to.
fn in_step(pointer: &Piece, range: Range) -> Range {
    let (low, high) = range.unsigned();
    let Some(origin) = pointer.origin.filter(|it| it.biased() <= high && high - low < 1 << 16)
    else {
        return range;
    };
    let last = high - (high - origin.biased()) % u32::from(origin.stride);
    if last < low { range } else { range.narrowed(Range::between(low, last)) }
}

fn compare(op: Compare, a: &Piece, b: &Piece) -> Option<bool> {
    let is_null =
        |x: &Piece, y: &Piece| matches!(x.space, Space::Frame(_)) && y.constant() == Some(0);
    match a.space {
        Space::Entry(_) => None,
        // Two blocks of one site have the same offsets.
        _ if a.space == b.space && a.space.is_site() && op == Compare::Equal => {
            Ranges.compare(op, a.range, b.range).filter(|&is_equal| !is_equal)
        }
        _ if a.space == b.space => Ranges.compare(op, a.range, b.range),
        _ => (op == Compare::Equal && (is_null(a, b) || is_null(b, a))).then_some(false),
    }
}
