//! The memory map, and snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{PLENTY, Program, RAM};
use crate::image::{Address, Image};
use crate::isa::{Fault, Register, Size};
use crate::machine::register::{SHPR, SYST_CSR};
use crate::machine::{Field, Intent, Machine, MemoryMap, Route, Snapshot, Stop};
use crate::target::Target;

const READ: Intent = Intent { write: false, aligned: false, privileged: true };

fn stm32f103() -> Target {
    Target::load("stm32f103").unwrap()
}

#[test]
fn accesses_are_routed_or_refused() {
    let map = MemoryMap::new(&stm32f103());
    let route = |address, intent| map.route(Address(address), Size::Word, intent);
    let bit = |word, low_bit| Field { word: Address(word), low_bit, bits: 1 };
    // The example in ST's RM0008: bit 2 of the byte at 0x20000300.
    assert_eq!(route(0x2200_6008, READ), Ok(Route::MemoryBit(bit(0x2000_0300, 2))));
    assert_eq!(route(0x4242_0060, READ), Ok(Route::Device(bit(0x4002_1000, 24))));
    assert_eq!(route(0x0000_0104, READ), Ok(Route::Memory(Address(0x0800_0104))));
    assert_eq!(route(0x2000_0001, READ), Ok(Route::Memory(Address(0x2000_0001))));
    assert_eq!(route(0x2000_0001, Intent { aligned: true, ..READ }), Err(Fault::Unaligned));
    assert_eq!(route(0x0800_0000, Intent { write: true, ..READ }), Err(Fault::ReadOnly));
    assert_eq!(route(0xe000_ed00, Intent { privileged: false, ..READ }), Err(Fault::Unmapped));
    assert_eq!(route(0x23ff_fffc, READ), Err(Fault::Unmapped));
    assert_eq!(route(map.area_at(RAM).last.0 - 1, READ), Err(Fault::Unmapped));
    assert!(route(u32::MAX, READ).is_err());
}

#[test]
fn a_bit_band_write_goes_through_the_register_model() {
    // Turns the PLL on by its alias, and polls the alias of its ready bit.
    let code = "ldr r0, =0x42420060\n ldr r2, [r0, #4]\n movs r1, #1\n str r1, [r0]\n\
                1: ldr r1, [r0, #4]\n cmp r1, #0\n beq 1b\n done: b .";
    let program = Program { target: Arc::new(stm32f103()), ..Program::assemble("cortex-m3", code) };
    let mut machine = program.machine();
    program.run_to(&mut machine, "done");
    assert_eq!(machine.register(Register::new(2)), 0);
}

#[test]
fn data_is_at_its_run_address_only_without_start_up() {
    let program = Program::sample("memory", "cortex-m3");
    let mut machine = program.machine();
    assert_eq!(program.word(&machine, "beside_code"), 0);
    let at_reset = machine.snapshot();
    machine.skip_startup();
    assert_eq!(program.word(&machine, "beside_code"), 5);
    machine.restore(&at_reset);
    assert_eq!(program.word(&machine, "beside_code"), 0);
}

#[test]
fn priorities_keep_only_the_bits_that_the_chip_has() {
    let code = "movs r0, #0xff\n msr basepri, r0\n mrs r0, basepri\n done: b .";
    let program = Program { target: Arc::new(stm32f103()), ..Program::assemble("cortex-m3", code) };
    let mut machine = program.machine();
    program.run_to(&mut machine, "done");
    machine.poke(SHPR.plus(11), Size::Byte, 0xff).unwrap();
    assert_eq!(machine.register(Register::new(0)), 0xf0);
    assert_eq!(machine.stored(SHPR.plus(8)), 0xf000_0000);
}

/// Two machines trade snapshots at random, beside a plain map of bytes.
#[test]
fn snapshots_hold_what_was_written() {
    let image = Arc::new(Image::from_bytes(Address(0), [0; 4]));
    let first = Machine::new(image, Arc::new(Target::load("cortex-m3").unwrap()));
    let mut saved: Vec<(Snapshot, BTreeMap<Address, u8>)> = vec![(first.snapshot(), [].into())];
    let second = Machine::from_snapshot(&saved[0].0);
    let mut machines = [(first, BTreeMap::new()), (second, BTreeMap::new())];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..30_000 {
        let (machine, bytes) = &mut machines[random.usize(..2)];
        // These offsets share windows, and lie across pages.
        let address = RAM.plus([0, 0x100, 0xf_fd00][random.usize(..3)] + random.u32(248..264));
        let size = [Size::Byte, Size::Half, Size::Word][random.usize(..3)];
        let places = (0..size.bytes()).map(|offset| address.plus(offset));
        let expected = |bytes: &BTreeMap<Address, u8>| {
            let byte = |place| u32::from(bytes.get(&place).copied().unwrap_or(0));
            Some(places.clone().rev().fold(0, |value, place| value << 8 | byte(place)))
        };
        assert_eq!(machine.peek(address, size), expected(bytes));
        match random.u8(..20) {
            0 => saved.push((machine.snapshot(), bytes.clone())),
            1..4 => {
                let (snapshot, held) =
                    &saved[random.usize(saved.len().saturating_sub(4)..saved.len())];
                assert_eq!(snapshot.peek(address, size), expected(held));
                machine.restore(snapshot);
                bytes.clone_from(held);
            }
            _ => {
                let value = random.u32(..);
                machine.poke(address, size, value).unwrap();
                bytes.extend(places.zip(value.to_le_bytes()));
            }
        }
    }
}

#[test]
fn a_restore_brings_back_registers_and_overwritten_code() {
    let program = Program::assemble("cortex-m0", "ldr r0, =0x20000001\n blx r0\n done: b .");
    let mut machine = program.machine();
    let answer = |machine: &mut Machine| {
        program.run_to(machine, "done");
        (machine.register(Register::new(0)), machine.cycles())
    };
    machine.poke(RAM, Size::Word, 0x4770_2001).unwrap(); // movs r0, #1; bx lr
    let snapshot = machine.snapshot();
    let (first, cycles) = answer(&mut machine);
    machine.restore(&snapshot);
    machine.poke(RAM, Size::Byte, 2).unwrap();
    machine.poke(SYST_CSR, Size::Word, 5).unwrap();
    assert_eq!((first, answer(&mut machine)), (1, (2, cycles)));
    machine.restore(&snapshot);
    assert_eq!((machine.stored(SYST_CSR), answer(&mut machine)), (0, (1, cycles)));
}

#[test]
fn a_runaway_store_ends_at_the_memory_limit() {
    let code = "ldr r0, =0x20000000\n 1: str r0, [r0]\n add r0, #256\n b 1b";
    let mut machine = Program::assemble("cortex-m3", code).machine();
    let stop = std::iter::repeat_with(|| machine.run(&mut (), PLENTY)).find(|s| *s != Stop::Limit);
    assert_eq!(stop, Some(Stop::OutOfMemory));
}
