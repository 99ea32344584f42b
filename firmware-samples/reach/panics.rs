//! Three functions that panic on just one input each, and one that cannot.
#![no_std]
#![no_main]

use core::hint::black_box;

static GAINS: [u32; 5] = [1, 2, 5, 10, 20];

/// The limit is one too high.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn gain(step: u8) -> u32 {
    if step <= 5 { GAINS[usize::from(step)] } else { 0 }
}

#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn checked_gain(step: u8) -> u32 {
    GAINS[usize::from(black_box(step.min(4)))]
}

#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn period(speed: u16) -> u32 {
    1_000_000 / u32::from(speed.abs_diff(1000))
}

/// The first surrogate is no character.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn level(code: u16) -> u32 {
    if code <= 0xd800 { char::from_u32(code.into()).unwrap().into() } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    loop {
        black_box(gain(black_box(0)) + checked_gain(black_box(0)));
        black_box(period(black_box(0)) + level(black_box(0)));
    }
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
