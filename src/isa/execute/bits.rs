//! Extension, reversal, bit fields and saturation.

use super::data::value_of;
use super::notation::Scope;
use super::{read, write};
use crate::isa::{Operand, Processor, Register, Reversal, Size};
use crate::value::{Binary, Unary};

#[inline(always)]
pub fn sign_extend<P: Processor>(p: &mut P, value: P::Word, size: Size) -> P::Word {
    match size {
        Size::Byte => p.unary(Unary::SignExtendByte, value),
        Size::Half => p.unary(Unary::SignExtendHalf, value),
        Size::Word => value,
    }
}

#[inline(always)]
pub fn extended<P: Processor>(
    p: &mut P,
    m: Register,
    rotation: u8,
    size: Size,
    signed: bool,
) -> P::Word {
    let value = read(p, m);
    let value = p.binary_with(Binary::RotateRight, value, rotation.into());
    if signed {
        sign_extend(p, value, size)
    } else {
        p.binary_with(Binary::And, value, size.mask())
    }
}

/// Writes `value`, plus the register `add` if there is one.
#[inline(always)]
pub fn write_sum<P: Processor>(p: &mut P, d: Register, mut value: P::Word, add: Option<Register>) {
    if let Some(n) = add {
        let addend = read(p, n);
        value = p.binary(Binary::Add, addend, value);
    }
    write(p, d, value);
}

#[inline(always)]
pub fn count_leading_zeros<P: Processor>(p: &mut P, d: Register, m: Register) {
    let s = &Scope::new(p);
    s.write(d, s.read(m).unary(Unary::LeadingZeros));
}

#[inline(never)]
pub fn reverse<P: Processor>(p: &mut P, kind: Reversal, d: Register, m: Register) {
    let s = &Scope::new(p);
    let bytes = || s.read(m).unary(Unary::ReverseBytes);
    let result = match kind {
        Reversal::Bits => s.read(m).unary(Unary::ReverseBits),
        Reversal::Bytes => bytes(),
        Reversal::BytesInHalves => bytes().binary(Binary::RotateRight, 16),
        Reversal::BytesInSignedHalf => bytes().shift_right_signed(16),
    };
    s.write(d, result);
}

#[inline(always)]
pub fn extract_field<P: Processor>(
    p: &mut P,
    d: Register,
    n: Register,
    low: u32,
    width: u32,
    signed: bool,
) {
    let s = &Scope::new(p);
    s.write(d, s.read(n).field(low, width, signed));
}

#[inline(always)]
pub fn insert_field<P: Processor>(
    p: &mut P,
    d: Register,
    n: Option<Register>,
    low: u32,
    width: u32,
) {
    let s = &Scope::new(p);
    let mask = u32::MAX >> (32 - width) << low;
    let result = match n {
        Some(n) => s.read(d).blend(s.read(n) << low, mask),
        None => s.read(d) & !mask,
    };
    s.write(d, result);
}

#[inline(never)]
pub fn saturate<P: Processor>(p: &mut P, d: Register, operand: &Operand, bits: u8, signed: bool) {
    let value = value_of(p, operand);
    let s = &Scope::new(p);
    let (result, saturated) = s.word(value).saturate(bits.into(), signed);
    s.note_saturation(saturated);
    s.write(d, result);
}
