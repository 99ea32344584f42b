//! Entry, return and tail-chaining: the stack frame and EXC_RETURN (manual, B1.5.6 to B1.5.8).

use super::floating::{CONTEXT_WORDS, store_context};
use super::priority::{members, set_active};
use super::{Exception, assign, decide_bits, is_set, set_pending};
use crate::image::Address;
use crate::isa::{
    EXCEPTION_RETURNS, Fault, ItState, Processor, Register, Size, fpscr, stack_limit, xpsr,
};
use crate::machine::Bank;
use crate::machine::system::{System, register::*};
use crate::value::Binary;

/// The registers at the start of a frame. The return address and xPSR follow.
const SAVED: [usize; 6] = [0, 1, 2, 3, 12, 14];
const BASIC_FRAME: u32 = 0x20;
const EXTENDED_FRAME: u32 = 0x68;
/// The bit of the stacked xPSR that says a word of padding aligned the frame.
const PADDED: u32 = 9;
/// The bit in which it keeps CONTROL.SFPA.
const SECURE_FLOATS: u32 = 20;
const IT_BITS: u32 = 0x0600_fc00;

const RETURN_ALWAYS: u32 = 0xffff_ffe1;
/// The bits that ARMv8-M clears outside its Secure state.
const RETURN_SECURE: u32 = 1 << 6 | 1;
pub const RETURN_PROCESS_STACK: u32 = 1 << 2;
const RETURN_THREAD: u32 = 1 << 3;
const RETURN_BASIC: u32 = 1 << 4;

const SP: usize = Register::SP.index();

/// The offsets in a frame of the return address and of xPSR.
pub const RETURN_WORDS: [u32; 2] = [0x18, 0x1c];

/// What `EXC_RETURN` tells of the code that an exception has interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupted {
    pub under: Option<Exception>,
    pub process_stack: bool,
    pub floats: bool,
}

impl Interrupted {
    /// Makes a thread such code. If it moves to the process stack, the main one goes on below the frame.
    pub fn suppose<P: Processor + Bank>(self, p: &mut P) -> Result<(), P::Stop> {
        let (control, sp) = (p.registers().control, p.registers().general[SP]);
        match (is_set(p, control, CONTROL_SPSEL)?, self.process_stack) {
            (true, false) => swap_stacks(p),
            (false, true) => {
                p.registers().other_stack = p.binary_with(Binary::Sub, sp, 2 * EXTENDED_FRAME)
            }
            _ => {}
        }
        set_control(p, self.process_stack, self.floats);
        if let Some(exception) = self.under {
            set_active(p, exception, true);
            become_current(p, exception, true);
        }
        Ok(())
    }

    /// Ends the exception that it was supposed to be under.
    pub fn withdraw<P: Processor + Bank>(self, p: &mut P) {
        if let Some(exception) = self.under {
            set_active(p, exception, false);
            become_current(p, Exception(0), true);
        }
    }
}

/// Where an entry leads.
#[derive(Clone, Copy, Debug)]
pub struct Entered<W> {
    /// The vector as read. Without its Thumb bit, the handler's first instruction faults.
    pub handler: W,
    /// The floating-point registers were stacked at once.
    pub floats: bool,
}

/// Where a return leads.
#[derive(Clone, Copy, Debug)]
pub struct Resumed<W> {
    pub address: W,
    pub it: ItState,
    /// The floating-point registers were read back.
    pub floats: bool,
}

/// Whether `Jump::Exchange` to `target` is a return from the exception being handled.
#[inline(always)]
pub const fn is_exception_return(exception: u16, target: u32) -> bool {
    target >= EXCEPTION_RETURNS.0 && exception != 0
}

/// Stacks the context and makes `exception` active, whatever the masks say. The interrupted code
/// will go on at `resume` in state `it`.
pub fn enter<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    exception: Exception,
    resume: Address,
    it: ItState,
) -> Result<Entered<P::Word>, P::Stop> {
    let (control, ccr, fpccr) = (p.registers().control, p.stored(CCR), p.stored(FPCCR));
    let from_thread = p.registers().exception == 0;
    let on_process_stack = is_set(p, control, CONTROL_SPSEL)?;
    let extended = system.has_fpu() && is_set(p, control, CONTROL_FPCA)?;
    let lazy = extended && is_set(p, fpccr, FPCCR_LSPEN)?;
    let padding = if extended || is_set(p, ccr, CCR_STKALIGN)? { 4 } else { 0 };

    let sp = p.registers().general[SP];
    let frame = p.binary_with(Binary::Sub, sp, frame_size(extended));
    let frame = p.binary_with(Binary::And, frame, !padding);
    stack_limit::keep(p, frame)?;
    let padded = p.binary_with(Binary::And, sp, padding);
    let padded = p.binary_with(Binary::ShiftLeft, padded, PADDED - 2);
    let mut status = xpsr::pack(p, it);
    if system.is_secure() {
        let placed = p.binary_with(Binary::ShiftLeft, control, SECURE_FLOATS - CONTROL_SFPA);
        status = p.blend(status, placed, 1 << SECURE_FLOATS);
    }
    let tail = [p.word(resume.0), p.binary(Binary::Or, status, padded)];
    let saved = SAVED.map(|index| p.registers().general[index]);
    for (offset, value) in (0..).step_by(4).zip(saved.into_iter().chain(tail)) {
        let address = p.binary_with(Binary::Add, frame, offset);
        p.store(address, Size::Word, true, value)?;
    }
    let context = p.binary_with(Binary::Add, frame, BASIC_FRAME);
    if extended && !lazy {
        store_context(p, context)?;
    }
    let handler = vector(p, exception)?;

    if lazy {
        p.keep(FPCAR, context);
        assign(p, FPCCR, 1 << FPCCR_LSPACT, 1 << FPCCR_LSPACT);
    }
    p.registers().general[SP] = frame;
    if on_process_stack {
        swap_stacks(p);
    }
    let flag = |set, bit| if set { bit } else { 0 };
    let exc_return = RETURN_ALWAYS & !flag(system.is_v8() && !system.is_secure(), RETURN_SECURE)
        | flag(!extended, RETURN_BASIC)
        | flag(from_thread, RETURN_THREAD)
        | flag(on_process_stack, RETURN_PROCESS_STACK);
    activate(p, exception, exc_return, from_thread);
    Ok(Entered { handler, floats: extended && !lazy })
}

/// Returns from the exception being handled.
pub fn leave<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    exc_return: u32,
) -> Result<Resumed<P::Word>, P::Stop> {
    let others = check_return(p, system, exc_return)?;
    let to_process_stack = exc_return & RETURN_PROCESS_STACK != 0;
    let extended = exc_return & RETURN_BASIC == 0;
    let (ccr, fpccr) = (p.stored(CCR), p.stored(FPCCR));
    let floats = extended && !is_set(p, fpccr, FPCCR_LSPACT)?;
    let padding = if extended || is_set(p, ccr, CCR_STKALIGN)? { 4 } else { 0 };

    let registers = p.registers();
    let frame = if to_process_stack { registers.other_stack } else { registers.general[SP] };
    let mut words = [frame; 8 + CONTEXT_WORDS];
    let count = if floats { words.len() } else { 8 };
    for (offset, word) in (0..).step_by(4).zip(&mut words[..count]) {
        let address = p.binary_with(Binary::Add, frame, offset);
        *word = p.load(address, Size::Word, true)?;
    }
    let (address, status) = (words[6], words[7]);
    let fixed = decide_bits(p, status, xpsr::THUMB | xpsr::EXCEPTION | IT_BITS)?;
    let resumed = Exception((fixed & xpsr::EXCEPTION) as u16);
    if (resumed.0 == 0) != (exc_return & RETURN_THREAD != 0) {
        return Err(p.fault(Fault::BadExceptionReturn));
    }
    if fixed & xpsr::THUMB == 0 {
        return Err(p.fault(Fault::ThumbBitClear));
    }

    deactivate(p);
    become_current(p, resumed, others <= 1);
    for (index, word) in SAVED.into_iter().zip(words) {
        p.registers().general[index] = word;
    }
    xpsr::unpack(p, status);
    if floats {
        p.registers().single[..16].copy_from_slice(&words[8..24]);
        fpscr::unpack(p, words[24]);
    } else if extended {
        assign(p, FPCCR, 1 << FPCCR_LSPACT, 0);
    }
    if to_process_stack {
        swap_stacks(p);
    }
    let padded = p.binary_with(Binary::ShiftRight, status, PADDED - 2);
    let padded = p.binary_with(Binary::And, padded, padding);
    let sp = p.binary_with(Binary::Add, frame, frame_size(extended));
    p.registers().general[SP] = p.binary(Binary::Or, sp, padded);
    set_control(p, to_process_stack, extended);
    if system.is_secure() {
        let (old, placed) = (
            p.registers().control,
            p.binary_with(Binary::ShiftRight, status, SECURE_FLOATS - CONTROL_SFPA),
        );
        p.registers().control = p.blend(old, placed, 1 << CONTROL_SFPA);
    }
    Ok(Resumed {
        address: p.binary_with(Binary::And, address, !1),
        it: ItState::from_xpsr(fixed),
        floats,
    })
}

/// Ends the exception being handled and starts `next` on the same frame. Returns its vector.
pub fn chain<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    next: Exception,
    exc_return: u32,
) -> Result<P::Word, P::Stop> {
    let others = check_return(p, system, exc_return)?;
    let handler = vector(p, next)?;
    deactivate(p);
    activate(p, next, exc_return, others == 0);
    Ok(handler)
}

/// Faults on a return that the manual forbids. Gives the number of other active exceptions.
fn check_return<P: Processor + Bank>(
    p: &mut P,
    system: &System,
    exc_return: u32,
) -> Result<u32, P::Stop> {
    let current = Exception(p.registers().exception);
    let (mut others, mut is_active) = (0, false);
    members(p, system, NVIC_IABR, |_, active| {
        is_active |= active == current;
        others += u32::from(active != current);
    })?;
    let ccr = p.stored(CCR);
    let frame_exists = system.has_fpu() || exc_return & RETURN_BASIC != 0;
    // ARMv6-M leaves a clear bit 0 unpredictable. Kernels ship with it, for its cores do not look.
    // Option bytes choose the security state of many a chip, so either state's value will do.
    let ignored = if system.is_v8() { RETURN_SECURE } else { u32::from(system.is_baseline()) };
    let mode_fits = match exc_return | RETURN_BASIC | ignored {
        0xffff_fff1 => others > 0,
        0xffff_fff9 | 0xffff_fffd => others == 0 || is_set(p, ccr, CCR_NONBASETHRDENA)?,
        _ => false,
    };
    if is_active && frame_exists && mode_fits {
        Ok(others)
    } else {
        Err(p.fault(Fault::BadExceptionReturn))
    }
}

const fn frame_size(extended: bool) -> u32 {
    if extended { EXTENDED_FRAME } else { BASIC_FRAME }
}

fn vector<P: Processor + Bank>(p: &mut P, exception: Exception) -> Result<P::Word, P::Stop> {
    let table = p.stored(VTOR);
    let entry = p.binary_with(Binary::Add, table, 4 * u32::from(exception.0));
    p.load(entry, Size::Word, true)
}

fn swap_stacks<P: Processor>(p: &mut P) {
    let registers = p.registers();
    std::mem::swap(&mut registers.general[SP], &mut registers.other_stack);
}

fn set_control<P: Processor>(p: &mut P, process_stack: bool, floats: bool) {
    let bits = u32::from(process_stack) << CONTROL_SPSEL | u32::from(floats) << CONTROL_FPCA;
    let (old, new) = (p.registers().control, p.word(bits));
    p.registers().control =
        p.blend(old, new, 1 << CONTROL_SPSEL | 1 << CONTROL_FPCA | 1 << CONTROL_SFPA);
}

fn activate<P: Processor + Bank>(p: &mut P, exception: Exception, exc_return: u32, alone: bool) {
    p.registers().general[Register::LR.index()] = p.word(exc_return);
    set_control(p, false, false);
    set_pending(p, exception, false);
    set_active(p, exception, true);
    become_current(p, exception, alone);
}

fn deactivate<P: Processor + Bank>(p: &mut P) {
    let current = Exception(p.registers().exception);
    set_active(p, current, false);
    if current != Exception::NMI {
        p.registers().faultmask = p.word(0);
    }
}

/// `alone`: no other exception is active.
fn become_current<P: Processor + Bank>(p: &mut P, exception: Exception, alone: bool) {
    p.registers().exception = exception.0;
    p.registers().exclusive = p.bit(false);
    let base = u32::from(alone && exception.0 != 0) << ICSR_RETTOBASE;
    let status = p.word(u32::from(exception.0) | base);
    p.keep(ICSR, status);
}
