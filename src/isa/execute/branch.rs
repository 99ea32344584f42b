//! Branches and calls.

use super::{read, write};
use crate::image::Address;
use crate::isa::{Jump, Processor, Register, Size};
use crate::value::{Binary, Compare};

#[inline(always)]
fn link<P: Processor>(p: &mut P, next: Address) {
    let pointer = p.word(next.0 | 1);
    write(p, Register::LR, pointer);
}

#[inline(always)]
pub fn call<P: Processor>(p: &mut P, target: Address, next: Address) {
    link(p, next);
    p.jump_to(target, Jump::Call);
}

#[inline(always)]
pub fn call_exchange<P: Processor>(p: &mut P, m: Register, next: Address) {
    let target = read(p, m);
    link(p, next);
    p.jump(target, Jump::CallExchange);
}

#[inline(always)]
pub fn exchange<P: Processor>(p: &mut P, m: Register) {
    let target = read(p, m);
    p.jump(target, Jump::Exchange);
}

#[inline(always)]
pub fn on_zero<P: Processor>(
    p: &mut P,
    n: Register,
    nonzero: bool,
    target: Address,
) -> Result<(), P::Stop> {
    let value = read(p, n);
    let zero = p.compare_with(Compare::Equal, value, 0);
    if p.decide(zero)? == nonzero {
        p.skip();
    } else {
        p.jump_to(target, Jump::Plain);
    }
    Ok(())
}

#[inline(always)]
pub fn to_register<P: Processor>(p: &mut P, m: Register, offset: u32) {
    let value = read(p, m);
    let target = p.binary_with(Binary::Add, value, offset);
    p.jump(target, Jump::Plain);
}

#[inline(never)]
pub fn by_table<P: Processor>(
    p: &mut P,
    n: Option<Register>,
    m: Register,
    size: Size,
    next: Address,
) -> Result<(), P::Stop> {
    let table = match n {
        Some(n) => read(p, n),
        None => p.word(next.0),
    };
    let index = read(p, m);
    let offset = p.binary_with(Binary::ShiftLeft, index, size.bytes().ilog2());
    let address = p.binary(Binary::Add, table, offset);
    let halfwords = p.load(address, size, false)?;
    let distance = p.binary_with(Binary::ShiftLeft, halfwords, 1);
    let target = p.binary_with(Binary::Add, distance, next.0);
    p.jump(target, Jump::Plain);
    Ok(())
}
