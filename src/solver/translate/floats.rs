//! Floating-point operations in Bitwuzla's theory of them, on and to bit patterns.

use bitwuzla_sys::{
    BITWUZLA_KIND_FP_ADD as ADD, BITWUZLA_KIND_FP_DIV as DIV, BITWUZLA_KIND_FP_FMA as FMA,
    BITWUZLA_KIND_FP_GEQ as AT_LEAST, BITWUZLA_KIND_FP_IS_NAN as IS_NAN,
    BITWUZLA_KIND_FP_LEQ as AT_MOST, BITWUZLA_KIND_FP_MUL as MUL, BITWUZLA_KIND_FP_SQRT as SQRT,
    BITWUZLA_KIND_FP_TO_FP_FROM_BV as FROM_BITS, BITWUZLA_KIND_FP_TO_FP_FROM_SBV as FROM_SIGNED,
    BITWUZLA_KIND_FP_TO_FP_FROM_UBV as FROM_UNSIGNED, BITWUZLA_KIND_FP_TO_SBV as TO_SIGNED,
    BITWUZLA_KIND_FP_TO_UBV as TO_UNSIGNED,
};

use super::{CHOOSE, EQUAL, Expression, Form, Shape, Translation};
use crate::value::{Float, Rounding};

/// Bits of exponent and of significand.
const SINGLE: &[u64] = &[8, 24];

impl Translation {
    pub(super) fn float(
        &self,
        op: Float,
        words: [Expression; 3],
        rounding: Rounding,
    ) -> (Form, u32) {
        let solver = &self.bitwuzla;
        let mode = solver.rounding(rounding);
        let [a, b, c] = words.map(|word| self.single(word));
        let converted = |kind| self.pattern(solver.indexed(kind, [mode, words[0]], SINGLE));
        let whole = |kind| solver.indexed(kind, [mode, a], &[32]);
        let (bits, gates) = match op {
            Float::Add => (self.pattern(solver.apply(ADD, [mode, a, b])), 6_000),
            Float::Mul => (self.pattern(solver.apply(MUL, [mode, a, b])), 10_000),
            Float::Div => (self.pattern(solver.apply(DIV, [mode, a, b])), 25_000),
            Float::Sqrt => (self.pattern(solver.apply(SQRT, [mode, a])), 40_000),
            Float::MulAdd => (self.pattern(solver.apply(FMA, [mode, a, b, c])), 20_000),
            Float::FromSigned => (converted(FROM_SIGNED), 3_000),
            Float::FromUnsigned => (converted(FROM_UNSIGNED), 3_000),
            Float::ToSigned => {
                (self.saturate(a, whole(TO_SIGNED), i32::MIN.into(), i32::MAX.into()), 3_000)
            }
            Float::ToUnsigned => (self.saturate(a, whole(TO_UNSIGNED), 0, u32::MAX.into()), 3_000),
        };
        (Form::Vector(bits, Shape::WORD), gates)
    }

    fn single(&self, bits: Expression) -> Expression {
        self.bitwuzla.indexed(FROM_BITS, [bits], SINGLE)
    }

    /// The theory has no way from a float to its bits, so they are an unknown that is tied to it.
    fn pattern(&self, float: Expression) -> Expression {
        let solver = &self.bitwuzla;
        let bits = solver.unknown(32);
        solver.assert(solver.apply(EQUAL, [self.single(bits), float]));
        solver.apply(CHOOSE, [solver.apply(IS_NAN, [float]), solver.constant(32, Float::NAN), bits])
    }

    /// `whole`, except where the theory leaves the conversion of `float` open.
    fn saturate(&self, float: Expression, whole: Expression, least: i64, most: i64) -> Expression {
        let solver = &self.bitwuzla;
        let beyond = |kind, limit: i64| {
            solver.apply(kind, [float, self.single(solver.constant(32, (limit as f32).to_bits()))])
        };
        let cases = [
            (beyond(AT_MOST, least), least),
            (beyond(AT_LEAST, most + 1), most),
            (solver.apply(IS_NAN, [float]), 0),
        ];
        cases.into_iter().fold(whole, |otherwise, (when, value)| {
            solver.apply(CHOOSE, [when, solver.constant(32, value as u32), otherwise])
        })
    }
}
