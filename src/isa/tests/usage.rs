//! What an instruction says of itself agrees with what it does.

use fastrand::Rng;

use super::cases;
use super::probe::{self, Effect, Memory, State};
use crate::image::Address;
use crate::isa::{Flags, Flow, Jump, RegisterSet, SingleSet};

/// `base`, with the chosen registers taken from `other`.
fn mixed(base: &State, other: &State, set: RegisterSet, singles: SingleSet) -> State {
    let pick = |chosen: bool| if chosen { other } else { base };
    let flags = [
        RegisterSet::NEGATIVE,
        RegisterSet::ZERO,
        RegisterSet::CARRY,
        RegisterSet::OVERFLOW,
        RegisterSet::SATURATED,
    ];
    State {
        general: std::array::from_fn(|i| pick(set.0 >> i & 1 != 0).general[i]),
        flags: Flags::from_array(std::array::from_fn(|i| {
            pick(set.intersects(flags[i])).flags.to_array()[i]
        })),
        greater_equal: pick(set.intersects(RegisterSet::GREATER_EQUAL)).greater_equal,
        fpscr: pick(set.intersects(RegisterSet::FPSCR)).fpscr,
        single: std::array::from_fn(|i| pick(singles.0 >> i & 1 != 0).single[i]),
        ..base.clone()
    }
}

#[test]
fn nothing_is_read_or_written_unannounced() {
    let (rng, memory) = (&mut Rng::with_seed(9), Memory::default());
    for instruction in cases::instructions(rng, 600) {
        let (before, noise) = (cases::state(rng), cases::state(rng));
        let (writes, singles) = (instruction.writes(), instruction.writes_singles());
        let run = probe::run(&instruction, &before, &memory);
        // Putting back what it writes is as good as putting back everything.
        assert_eq!(
            mixed(&run.registers, &before, writes, singles),
            mixed(&run.registers, &before, RegisterSet::ALL, SingleSet(!0)),
            "{instruction:?}"
        );

        let unread = SingleSet(!instruction.reads_singles().0);
        let disturbed = mixed(&before, &noise, RegisterSet::ALL - instruction.reads(), unread);
        let again = probe::run(&instruction, &disturbed, &memory);
        assert_eq!(again.effects, run.effects, "{instruction:?}");
        if run.end.is_ok() && !run.effects.iter().any(|effect| effect.0 == Effect::Skip) {
            assert_eq!(
                mixed(&again.registers, &run.registers, writes, singles),
                again.registers,
                "{instruction:?}"
            );
        }
    }
}

#[test]
fn flow_and_literals_are_as_announced() {
    let rng = &mut Rng::with_seed(10);
    for instruction in cases::instructions(rng, 600) {
        let run = probe::run(&instruction, &cases::state(rng), &Memory::default());
        let last = run.effects.last().map(|&(effect, [address, _])| (effect, Address(address)));
        let agrees = match (instruction.flow(), last) {
            (Flow::Branch { target, .. }, Some((Effect::Jump(Jump::Plain), to)))
            | (Flow::Call { target, .. }, Some((Effect::Jump(Jump::Call), to))) => target == to,
            (Flow::IndirectCall { .. }, Some((Effect::Jump(Jump::CallExchange), _)))
            | (
                Flow::Return { .. } | Flow::IndirectJump { .. },
                Some((Effect::Jump(Jump::Plain | Jump::Exchange), _)),
            ) => true,
            (_, Some((Effect::Jump(_), _))) => false,
            (Flow::Next | Flow::Trap, _) => true,
            (
                Flow::Branch { conditional, .. }
                | Flow::Call { conditional, .. }
                | Flow::IndirectCall { conditional }
                | Flow::Return { conditional }
                | Flow::IndirectJump { conditional },
                last,
            ) => conditional && matches!(last, Some((Effect::Skip, _))),
        };
        assert!(agrees, "{instruction:?}: {last:?}");

        if let (Some((start, bytes)), Some((Effect::Load { size, .. }, at))) =
            (instruction.literal(), last)
        {
            assert_eq!(start.plus(bytes), at.plus(size.bytes()), "{instruction:?}");
        }
    }
}
