//! The multiplies and divides of the base architecture.

use super::data::set_negative_and_zero;
use super::notation::{Long, Scope};
use super::{read, write};
use crate::isa::{Pair, Processor, Register, Variable};
use crate::value::Binary;

#[inline(always)]
pub fn short<P: Processor>(p: &mut P, d: Register, [n, m]: [Register; 2], set_flags: bool) {
    let (a, b) = (read(p, n), read(p, m));
    let product = p.binary(Binary::Mul, a, b);
    if set_flags {
        set_negative_and_zero(p, product);
    }
    write(p, d, product);
}

#[inline(always)]
pub fn accumulate<P: Processor>(p: &mut P, d: Register, [n, m, a]: [Register; 3], subtract: bool) {
    let (n, m, a) = (read(p, n), read(p, m), read(p, a));
    let product = p.binary(Binary::Mul, n, m);
    let result = p.binary(if subtract { Binary::Sub } else { Binary::Add }, a, product);
    write(p, d, result);
}

#[inline(always)]
pub fn long<P: Processor>(
    p: &mut P,
    d: Pair,
    [n, m]: [Register; 2],
    signed: bool,
    accumulate: bool,
) -> Result<(), P::Stop> {
    let (a, b) = (read(p, n), read(p, m));
    p.operands(Variable::LongMultiply { signed, accumulate }, a, b)?;
    let s = &Scope::new(p);
    let product = Long::product(s.word(a), s.word(b), signed);
    s.write_pair(d, if accumulate { s.read_pair(d) + product } else { product });
    Ok(())
}

#[inline(always)]
pub fn divide<P: Processor>(
    p: &mut P,
    d: Register,
    [n, m]: [Register; 2],
    signed: bool,
) -> Result<(), P::Stop> {
    let (a, b) = (read(p, n), read(p, m));
    p.operands(Variable::Divide { signed }, a, b)?;
    let quotient = p.binary(if signed { Binary::DivSigned } else { Binary::DivUnsigned }, a, b);
    write(p, d, quotient);
    Ok(())
}
