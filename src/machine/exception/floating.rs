//! The floating-point context: access checks and lazy stacking (manual, B1.5.7).

use super::{assign, decide_bits, is_set};
use crate::isa::{Fault, Processor, Size, fpscr};
use crate::machine::Bank;
use crate::machine::system::{System, register::*};
use crate::value::Binary;

/// S0 to S15 and FPSCR.
pub(super) const CONTEXT_WORDS: usize = 17;
pub const LAZY_BYTES: u32 = 4 * CONTEXT_WORDS as u32;

pub(super) fn store_context<P: Processor>(p: &mut P, at: P::Word) -> Result<(), P::Stop> {
    for index in 0..CONTEXT_WORDS {
        let value = match index {
            ..16 => p.registers().single[index],
            _ => fpscr::pack(p),
        };
        let address = p.binary_with(Binary::Add, at, 4 * index as u32);
        p.store(address, Size::Word, true, value)?;
    }
    Ok(())
}

/// Answers `Request::FloatingPoint`. Returns whether the interrupted code's context was stacked now.
/// Doing it twice is harmless, so the instruction may be run again after a split.
pub fn use_floating_point<P: Processor + Bank>(
    p: &mut P,
    system: &System,
) -> Result<bool, P::Stop> {
    let (cpacr, fpccr) = (p.stored(CPACR), p.stored(FPCCR));
    let allowed = match decide_bits(p, cpacr, 3 << 20)? >> 20 {
        3 => true,
        1 => {
            let privileged = system.is_privileged(p);
            p.decide(privileged)?
        }
        _ => false,
    };
    if !allowed {
        return Err(p.fault(Fault::FpuOff));
    }
    let automatic = is_set(p, fpccr, FPCCR_ASPEN)?;
    let owed = is_set(p, fpccr, FPCCR_LSPACT)?;
    if owed {
        let at = p.stored(FPCAR);
        store_context(p, at)?;
        assign(p, FPCCR, 1 << FPCCR_LSPACT, 0);
    }
    if automatic {
        let (control, modes) = (p.registers().control, p.registers().fpscr.control);
        let in_use = p.test(control, CONTROL_FPCA);
        let defaults = p.stored(FPDSCR);
        let fresh = p.binary_with(Binary::And, defaults, fpscr::CONTROL);
        p.registers().fpscr.control = p.select(in_use, modes, fresh);
        p.registers().control = p.binary_with(
            Binary::Or,
            control,
            1 << CONTROL_FPCA | u32::from(system.is_secure()) << CONTROL_SFPA,
        );
    }
    Ok(owed)
}
