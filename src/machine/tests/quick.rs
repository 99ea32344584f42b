//! The quick way against the full machine, whose instructions are compared with Unicorn's.

use fastrand::Rng;

use super::{PLENTY, Program, RAM};
use crate::image::Address;
use crate::isa::{Fault, Flow, Instruction, ItState, Register, Size, execute};
use crate::machine::execution::Execution;
use crate::machine::quick::Chain;
use crate::machine::{Machine, Stop};

/// The bytes of RAM that pointers lead into, from the middle.
const BYTES: u32 = 512;

/// An instruction, perhaps under a condition, and then a conditional branch if it goes on.
fn random_block(machine: &Machine, random: &mut Rng) -> Option<Vec<Instruction>> {
    let decode = |at, halfwords, it| machine.code.decoder().decode(at, halfwords, it).ok();
    let mut block = Vec::new();
    if random.u8(..4) == 0 {
        block.push(decode(Address(0xfe), [0xbf08 | random.u16(..14) << 4, 0], ItState::default())?);
    }
    let first = if random.bool() { random.u16(..) } else { random.u16(0xe800..) };
    let second = random.u16(..) & if random.bool() { u16::MAX } else { random.u16(..) };
    let it = block.last().map_or(ItState::default(), Instruction::it_after);
    let own = decode(Address(0x100), [first, second], it)?;
    block.push(own);
    if own.flow() == Flow::Next {
        block.push(decode(own.next(), [0xd010 | random.u16(..14) << 8, 0], own.it_after())?);
    }
    Some(block)
}

fn randomise(machine: &mut Machine, random: &mut Rng) {
    let registers = machine.registers_mut();
    for word in &mut registers.general[..15] {
        *word = match random.u8(..4) {
            0 => random.u32(..),
            1 => random.u32(..40),
            _ => RAM.0 + BYTES / 2 + 4 * random.u32(..8),
        };
    }
    registers.general[Register::SP.index()] = RAM.0 + BYTES / 2;
    let flags = &mut registers.flags;
    [flags.negative, flags.zero, flags.carry, flags.overflow] = [(); 4].map(|()| random.bool());
}

#[test]
fn every_form_does_what_the_full_machine_does() {
    let mut random = Rng::with_seed(1);
    let words = || (0..BYTES).step_by(4).map(|offset| RAM.plus(offset));
    for core in ["cortex-m3", "cortex-m33"] {
        let mut quick = Program::assemble(core, "b .").machine();
        words().for_each(|at| quick.poke(at, Size::Word, random.u32(..)).unwrap());
        let (start, mut whole) = (quick.snapshot(), 0);
        let mut full = Machine::from_snapshot(&start);
        for _ in 0..150_000 {
            let Some(block) = random_block(&quick, &mut random) else { continue };
            let seed = random.u64(..);
            for machine in [&mut quick, &mut full] {
                machine.restore(&start);
                randomise(machine, &mut Rng::with_seed(seed));
                machine.state.trail.clear();
                words().step_by(64).for_each(|at| machine.state.memory.open(at, true));
            }
            let done = Chain::new(&block).run(&mut quick.state).min(block.len());
            for (index, instruction) in block[..done].iter().enumerate() {
                full.state.index = index;
                let hooks = &mut ();
                let execution = &mut Execution::between(&full.chip, &mut full.state, hooks);
                assert_eq!(execute(execution, instruction), Ok(()), "{block:?}");
            }
            assert_eq!((quick.registers(), quick.pc()), (full.registers(), full.pc()), "{block:?}");
            assert_eq!(quick.state.trail.events(), full.state.trail.events(), "{block:?}");
            // A store of many that gives up has made some of its stores, which it will make again.
            if done == block.len() {
                let is_same = |at| quick.peek(at, Size::Word) == full.peek(at, Size::Word);
                assert!(words().all(is_same), "{block:?}");
                whole += 1;
            }
        }
        assert!(whole > 50_000, "{whole}");
    }
}

#[test]
fn a_block_that_has_run_does_not_follow_another_once_the_mpu_forbids_it() {
    // The last call is of the block that the first three were, and from the same place.
    let code = "movs r4, #0
        1: bl here
        adds r4, #1
        cmp r4, #3
        blo 1b
        bhi .
        ldr r0, =0xe000ed94
        ldr r1, =here + 0x10 @ Region 0 begins there,
        str r1, [r0, #8]
        ldr r1, =0x1300000f @ has 256 bytes, and is never executed.
        str r1, [r0, #12]
        movs r1, #5
        str r1, [r0]
        isb
        b 1b
        .ltorg
        .balign 1024
        here: bx lr";
    let program = Program::assemble("cortex-m7", code);
    let here = program.at("here");
    let expected = Stop::Fault { fault: Fault::Protected, at: here, address: Some(here) };
    assert_eq!(program.machine().run(&mut (), PLENTY), expected);
}
