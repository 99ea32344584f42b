//! Which exception may run: priorities, masks, and the escalation of faults (manual, B1.5.4).

use super::{Exception, assign, decide_bits, set_bits};
use crate::image::Address;
use crate::isa::Processor;
use crate::machine::Bank;
use crate::machine::system::{System, register::*};
use crate::value::{Binary, Compare, Domain};

/// The priority of thread mode, below that of every exception.
const THREAD: u32 = 256;

/// The exception's priority as a signed word. The lower is the more urgent.
pub fn priority<B: Bank>(bank: &mut B, exception: Exception) -> B::Word {
    let byte = match u32::from(exception.0) {
        fixed @ ..4 => return bank.word(fixed.wrapping_sub(4)),
        system @ ..16 => SHPR.plus(system - 4),
        external => NVIC_IPR.plus(external - 16),
    };
    let word = bank.stored(byte.word());
    bank.extract(word, byte.0 % 4 * 8, 8)
}

/// The part of a configurable priority that decides preemption.
fn group<B: Bank>(bank: &mut B, priority: B::Word) -> B::Word {
    let aircr = bank.stored(AIRCR);
    let split = bank.extract(aircr, 8, 3);
    let kept = bank.word(!1);
    let kept = bank.binary(Binary::ShiftLeft, kept, split);
    bank.binary(Binary::And, priority, kept)
}

fn group_of<B: Bank>(bank: &mut B, exception: Exception) -> B::Word {
    let priority = priority(bank, exception);
    if exception < Exception::MEM_MANAGE { priority } else { group(bank, priority) }
}

/// The more urgent of `level` and, if `mask` is not zero, `boost`.
fn boosted<D: Domain>(d: &mut D, level: D::Word, mask: D::Word, boost: D::Word) -> D::Word {
    let off = d.compare_with(Compare::Equal, mask, 0);
    let higher = d.compare(Compare::LessSigned, boost, level);
    let raised = d.select(higher, boost, level);
    d.select(off, level, raised)
}

/// The exceptions whose bit is set in one of the NVIC's arrays, the core's own first.
pub(super) fn members<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    array: Address,
    mut each: impl FnMut(&mut P, Exception),
) -> Result<(), P::Stop> {
    let firsts = (16..16 + system.interrupts()).step_by(32);
    for first in std::iter::once(0).chain(firsts) {
        let word = p.stored(Exception(first).place(array).0);
        for index in set_bits(decide_bits(p, word, u32::MAX)?) {
            each(p, Exception(first + index as u16));
        }
    }
    Ok(())
}

/// Whether `exception` would be taken now, or else as soon as `returning` has returned.
/// `heed_primask` is false when asking what ends a sleep.
pub fn preempts<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    exception: Exception,
    returning: Option<Exception>,
    heed_primask: bool,
) -> Result<bool, P::Stop> {
    let (zero, one, minus_one) = (p.word(0), p.word(1), p.word(u32::MAX));
    let mut level = p.word(THREAD);
    members(p, system, NVIC_IABR, |p, active| {
        if Some(active) != returning {
            let priority = group_of(p, active);
            level = boosted(p, level, one, priority);
        }
    })?;
    let registers = p.registers();
    let (basepri, primask, faultmask) = (registers.basepri, registers.primask, registers.faultmask);
    let base = group(p, basepri);
    level = boosted(p, level, basepri, base);
    if heed_primask {
        level = boosted(p, level, primask, zero);
    }
    if returning.is_none_or(|returning| returning == Exception::NMI) {
        level = boosted(p, level, faultmask, minus_one);
    }
    let own = group_of(p, exception);
    let urgent = p.compare(Compare::LessSigned, own, level);
    p.decide(urgent)
}

pub fn is_enabled<B: Bank>(bank: &mut B, exception: Exception) -> B::Bit {
    let (register, bit) = match exception.0 {
        fault @ 4..=6 => (SHCSR, u32::from(fault) + 12),
        ..16 => return bank.bit(true),
        _ => exception.place(NVIC_ISER),
    };
    let word = bank.stored(register);
    bank.test(word, bit)
}

/// Whether `exception` would be taken before the next instruction if its source asked for it now.
pub fn may_interrupt<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    exception: Exception,
) -> Result<bool, P::Stop> {
    let enabled = if exception == Exception::SYS_TICK {
        let control = p.stored(SYST_CSR);
        let counts_and_interrupts = p.binary_with(Binary::And, control, 3);
        p.compare_with(Compare::Equal, counts_and_interrupts, 3)
    } else {
        is_enabled(p, exception)
    };
    Ok(p.decide(enabled)? && preempts(p, system, exception, None, true)?)
}

/// What is taken for a fault or an `svc`: its own exception, else HardFault, else nothing, for the
/// core locks up.
pub fn escalate<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    exception: Exception,
) -> Result<Option<Exception>, P::Stop> {
    for candidate in [exception, Exception::HARD_FAULT] {
        let enabled = is_enabled(p, candidate);
        if p.decide(enabled)? && preempts(p, system, candidate, None, true)? {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

/// The pending and enabled exception that would be taken first, masks aside.
pub fn most_urgent<P: Processor<Word = u32, Bit = bool> + Bank>(
    p: &mut P,
    system: &System,
) -> Result<Option<Exception>, P::Stop> {
    let mut best = None;
    members(p, system, NVIC_ISPR, |p, pending| {
        let rank = (priority(p, pending) as i32, pending);
        if is_enabled(p, pending) && best.is_none_or(|best| rank < best) {
            best = Some(rank);
        }
    })?;
    Ok(best.map(|(_, exception)| exception))
}

pub fn set_pending<B: Bank>(bank: &mut B, exception: Exception, pending: bool) {
    let (register, bit) = exception.place(NVIC_ISPR);
    assign(bank, register, 1 << bit, u32::from(pending) << bit);
}

pub(super) fn set_active<B: Bank>(bank: &mut B, exception: Exception, active: bool) {
    let (register, bit) = exception.place(NVIC_IABR);
    assign(bank, register, 1 << bit, u32::from(active) << bit);
}
