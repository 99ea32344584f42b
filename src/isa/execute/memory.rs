//! Loads and stores. Every access is made before any register changes.

use super::bits::sign_extend;
use super::{read, write};
use crate::isa::{Addressing, Base, Fault, Jump, Pair, Processor, Register, RegisterSet, Size};
use crate::value::{Binary, Compare};

/// The first address of a transfer, and what it leaves in its base register.
pub struct Place<W> {
    pub address: W,
    write_back: Option<(Register, W)>,
}

impl<W: Copy> Place<W> {
    #[inline(always)]
    pub fn of<P: Processor<Word = W>>(p: &mut P, at: &Addressing) -> Self {
        let moved = |p: &mut P, n, offset: i32| {
            let base = read(p, n);
            p.binary_with(Binary::Add, base, offset as u32)
        };
        let (address, write_back) = match *at {
            Addressing::Offset { n, offset } => (moved(p, n, offset), None),
            Addressing::PreIndexed { n, offset } => {
                let address = moved(p, n, offset);
                (address, Some((n, address)))
            }
            Addressing::PostIndexed { n, offset } => (read(p, n), Some((n, moved(p, n, offset)))),
            Addressing::Indexed { n, m, shift } => {
                let (base, index) = (read(p, n), read(p, m));
                let offset = p.binary_with(Binary::ShiftLeft, index, shift.into());
                (p.binary(Binary::Add, base, offset), None)
            }
            Addressing::Literal(address) => (p.word(address.0), None),
        };
        Self { address, write_back }
    }

    #[inline(always)]
    pub fn of_many<P: Processor<Word = W>>(p: &mut P, base: Base, words: u32) -> Self {
        let start = read(p, base.n);
        let step = if base.descending { (4 * words).wrapping_neg() } else { 4 * words };
        let end = p.binary_with(Binary::Add, start, step);
        let address = if base.descending { end } else { start };
        Self { address, write_back: base.write_back.then_some((base.n, end)) }
    }

    /// Loads word `index` of an aligned transfer.
    #[inline(always)]
    pub fn load<P: Processor<Word = W>>(&self, p: &mut P, index: usize) -> Result<W, P::Stop> {
        let address = p.binary_with(Binary::Add, self.address, 4 * index as u32);
        p.load(address, Size::Word, true)
    }

    /// Stores word `index` of an aligned transfer.
    #[inline(always)]
    pub fn store<P: Processor<Word = W>>(
        &self,
        p: &mut P,
        index: usize,
        value: W,
    ) -> Result<(), P::Stop> {
        let address = p.binary_with(Binary::Add, self.address, 4 * index as u32);
        p.store(address, Size::Word, true, value)
    }

    #[inline(always)]
    pub fn finish<P: Processor<Word = W>>(self, p: &mut P) {
        if let Some((n, value)) = self.write_back {
            write(p, n, value);
        }
    }
}

#[inline(always)]
pub fn load<P: Processor>(
    p: &mut P,
    t: Register,
    at: &Addressing,
    size: Size,
    signed: bool,
) -> Result<(), P::Stop> {
    let place = Place::of(p, at);
    // Words are the common case: give the processor their size as a constant.
    let value = if size == Size::Word {
        p.load(place.address, Size::Word, false)?
    } else {
        let value = p.load(place.address, size, false)?;
        if signed { sign_extend(p, value, size) } else { value }
    };
    place.finish(p);
    write(p, t, value);
    Ok(())
}

#[inline(always)]
pub fn store<P: Processor>(
    p: &mut P,
    t: Register,
    at: &Addressing,
    size: Size,
) -> Result<(), P::Stop> {
    let (place, value) = (Place::of(p, at), read(p, t));
    if size == Size::Word {
        p.store(place.address, Size::Word, false, value)?;
    } else {
        p.store(place.address, size, false, value)?;
    }
    place.finish(p);
    Ok(())
}

#[inline(never)]
pub fn load_pc<P: Processor>(p: &mut P, at: &Addressing) -> Result<(), P::Stop> {
    let place = Place::of(p, at);
    let target = place.load(p, 0)?;
    place.finish(p);
    p.jump(target, Jump::Exchange);
    Ok(())
}

#[inline(never)]
pub fn load_dual<P: Processor>(p: &mut P, t: Pair, at: &Addressing) -> Result<(), P::Stop> {
    let place = Place::of(p, at);
    let (low, high) = (place.load(p, 0)?, place.load(p, 1)?);
    place.finish(p);
    write(p, t.low, low);
    write(p, t.high, high);
    Ok(())
}

#[inline(never)]
pub fn store_dual<P: Processor>(p: &mut P, t: Pair, at: &Addressing) -> Result<(), P::Stop> {
    let place = Place::of(p, at);
    store_registers(p, place, [t.low, t.high].into_iter())
}

#[inline(never)]
pub fn load_multiple<P: Processor>(
    p: &mut P,
    base: Base,
    list: RegisterSet,
) -> Result<(), P::Stop> {
    let place = Place::of_many(p, base, list.count());
    let mut loaded = [place.address; 16];
    for (index, register) in list.iter().enumerate() {
        loaded[register.index()] = place.load(p, index)?;
    }
    place.finish(p);
    for register in (list - RegisterSet::of([Register::PC])).iter() {
        p.registers().general[register.index()] = loaded[register.index()];
    }
    if list.contains(Register::PC) {
        p.jump(loaded[Register::PC.index()], Jump::Exchange);
    }
    Ok(())
}

#[inline(never)]
pub fn store_multiple<P: Processor>(
    p: &mut P,
    base: Base,
    list: RegisterSet,
) -> Result<(), P::Stop> {
    let place = Place::of_many(p, base, list.count());
    store_registers(p, place, list.iter())
}

#[inline(always)]
fn store_registers<P: Processor>(
    p: &mut P,
    place: Place<P::Word>,
    registers: impl Iterator<Item = Register>,
) -> Result<(), P::Stop> {
    for (index, register) in registers.enumerate() {
        let value = read(p, register);
        place.store(p, index, value)?;
    }
    place.finish(p);
    Ok(())
}

/// The monitor of these cores keeps no address: any exclusive store may follow any exclusive load.
#[inline(never)]
pub fn load_exclusive<P: Processor>(
    p: &mut P,
    t: Register,
    at: &Addressing,
    size: Size,
) -> Result<(), P::Stop> {
    let address = Place::of(p, at).address;
    let value = p.load(address, size, true)?;
    p.registers().exclusive = p.bit(true);
    write(p, t, value);
    Ok(())
}

#[inline(never)]
pub fn store_exclusive<P: Processor>(
    p: &mut P,
    d: Register,
    t: Register,
    at: &Addressing,
    size: Size,
) -> Result<(), P::Stop> {
    let (address, value) = (Place::of(p, at).address, read(p, t));
    let exclusive = p.registers().exclusive;
    let passes = p.decide(exclusive)?;
    if passes {
        p.store(address, size, true, value)?;
    } else {
        let excess = p.binary_with(Binary::And, address, size.bytes() - 1);
        let aligned = p.compare_with(Compare::Equal, excess, 0);
        if !p.decide(aligned)? {
            return Err(p.fault(Fault::Unaligned));
        }
    }
    p.registers().exclusive = p.bit(false);
    let status = p.word(u32::from(!passes));
    write(p, d, status);
    Ok(())
}
