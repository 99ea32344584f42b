//! The concrete domain.

use super::{Binary, Compare, Domain, Float, Logic, Rounding, Unary};

/// Plain `u32` and `bool`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Words;

impl Domain for Words {
    type Word = u32;
    type Bit = bool;

    #[inline(always)]
    fn word(&mut self, value: u32) -> u32 {
        value
    }
    #[inline(always)]
    fn bit(&mut self, value: bool) -> bool {
        value
    }
    #[inline(always)]
    fn unary(&mut self, op: Unary, a: u32) -> u32 {
        op.apply(a)
    }
    #[inline(always)]
    fn binary(&mut self, op: Binary, a: u32, b: u32) -> u32 {
        op.apply(a, b)
    }
    #[inline(always)]
    fn compare(&mut self, op: Compare, a: u32, b: u32) -> bool {
        op.apply(a, b)
    }
    #[inline(always)]
    fn logic(&mut self, op: Logic, a: bool, b: bool) -> bool {
        op.apply(a, b)
    }
    #[inline(always)]
    fn negate(&mut self, a: bool) -> bool {
        !a
    }
    #[inline(always)]
    fn select(&mut self, when: bool, then: u32, otherwise: u32) -> u32 {
        if when { then } else { otherwise }
    }
    #[inline(always)]
    fn select_bit(&mut self, when: bool, then: bool, otherwise: bool) -> bool {
        if when { then } else { otherwise }
    }
    #[inline]
    fn float(&mut self, op: Float, operands: [u32; 3], rounding: Rounding) -> u32 {
        op.apply(operands, rounding)
    }
    #[inline(always)]
    fn known(&self, word: u32) -> Option<u32> {
        Some(word)
    }
    #[inline(always)]
    fn decided(&self, bit: bool) -> Option<bool> {
        Some(bit)
    }
}
