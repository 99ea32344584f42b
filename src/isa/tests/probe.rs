//! A processor in any domain that notes everything that an instruction asks of it.

use crate::image::Address;
use crate::isa::{
    Fault, Instruction, Jump, Processor, Registers, Request, Size, Variable, execute,
};
use crate::value::{Domain, Words, forward_domain};

pub type State = Registers<u32, bool>;

/// Each comes with two words, named here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The condition and the answer.
    Decide,
    /// The address and the value.
    Load {
        size: Size,
        aligned: bool,
    },
    /// The address and the value.
    Store {
        size: Size,
        aligned: bool,
    },
    /// The target.
    Jump(Jump),
    Skip,
    /// The operands.
    Operands(Variable),
    Request(Request),
}

/// Answers an instruction's questions. `step` counts the effects so far.
pub trait World<D: Domain> {
    fn decide(&mut self, step: usize, condition: D::Bit) -> bool;
    fn load(&mut self, d: &mut D, step: usize, address: D::Word, size: Size) -> D::Word;
    /// Sees the registers at each call that could fail.
    fn inspect(&self, _registers: &Registers<D::Word, D::Bit>) {}
}

pub struct Probe<D: Domain, W> {
    pub domain: D,
    pub world: W,
    pub registers: Registers<D::Word, D::Bit>,
    pub effects: Vec<(Effect, [D::Word; 2])>,
}

impl<D: Domain, W: World<D>> Probe<D, W> {
    #[inline(never)]
    pub fn execute(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        execute(self, instruction)
    }

    #[inline(never)]
    fn note(&mut self, effect: Effect, words: &[D::Word]) {
        if !matches!(
            effect,
            Effect::Jump(_) | Effect::Skip | Effect::Request(Request::MasksChanged)
        ) {
            self.world.inspect(&self.registers);
        }
        let zero = self.domain.word(0);
        self.effects.push((effect, [0, 1].map(|i| words.get(i).copied().unwrap_or(zero))));
    }
}

impl<D: Domain, W> Domain for Probe<D, W> {
    type Word = D::Word;
    type Bit = D::Bit;
    forward_domain!(self => self.domain);
}

impl<D: Domain, W: World<D>> Processor for Probe<D, W> {
    type Stop = Fault;

    fn registers(&mut self) -> &mut Registers<D::Word, D::Bit> {
        &mut self.registers
    }

    fn decide(&mut self, condition: D::Bit) -> Result<bool, Fault> {
        let answer = self.world.decide(self.effects.len(), condition);
        let words = [self.widen(condition), self.word(answer.into())];
        self.note(Effect::Decide, &words);
        Ok(answer)
    }

    fn load(&mut self, address: D::Word, size: Size, aligned: bool) -> Result<D::Word, Fault> {
        let value = self.world.load(&mut self.domain, self.effects.len(), address, size);
        self.note(Effect::Load { size, aligned }, &[address, value]);
        Ok(value)
    }

    fn store(
        &mut self,
        address: D::Word,
        size: Size,
        aligned: bool,
        value: D::Word,
    ) -> Result<(), Fault> {
        self.note(Effect::Store { size, aligned }, &[address, value]);
        Ok(())
    }

    fn jump_to(&mut self, target: Address, kind: Jump) {
        let target = self.word(target.0);
        self.jump(target, kind);
    }

    fn jump(&mut self, target: D::Word, kind: Jump) {
        self.note(Effect::Jump(kind), &[target]);
    }

    fn skip(&mut self) {
        self.note(Effect::Skip, &[]);
    }

    fn operands(&mut self, operation: Variable, a: D::Word, b: D::Word) -> Result<(), Fault> {
        self.note(Effect::Operands(operation), &[a, b]);
        Ok(())
    }

    fn request(&mut self, request: Request) -> Result<(), Fault> {
        self.note(Effect::Request(request), &[]);
        Ok(())
    }

    fn fault(&mut self, fault: Fault) -> Fault {
        fault
    }
}

/// Memory full of noise, but for a few bytes of code.
#[derive(Clone, Default)]
pub struct Memory {
    pub address: u32,
    pub code: Vec<u8>,
}

impl Memory {
    pub fn noise(address: u32) -> u8 {
        ((address ^ address >> 7).wrapping_mul(0x9e37_79b1) >> 24) as u8
    }

    pub fn read(&self, address: u32, bytes: u32) -> u32 {
        (0..bytes).map(|i| address.wrapping_add(i)).rev().fold(0, |value, at| {
            let code = self.code.get(at.wrapping_sub(self.address) as usize).copied();
            value << 8 | u32::from(code.unwrap_or(Self::noise(at)))
        })
    }
}

struct Concrete<'a> {
    memory: &'a Memory,
    before: &'a State,
}

impl World<Words> for Concrete<'_> {
    fn decide(&mut self, _: usize, condition: bool) -> bool {
        condition
    }

    fn load(&mut self, _: &mut Words, _: usize, address: u32, size: Size) -> u32 {
        self.memory.read(address, size.bytes())
    }

    fn inspect(&self, registers: &State) {
        assert_eq!(registers, self.before, "a register changed before a call that can fail");
    }
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub end: Result<(), Fault>,
    pub registers: State,
    pub effects: Vec<(Effect, [u32; 2])>,
}

pub fn run(instruction: &Instruction, before: &State, memory: &Memory) -> Run {
    let world = Concrete { memory, before };
    let mut probe = Probe { domain: Words, world, registers: before.clone(), effects: Vec::new() };
    let end = probe.execute(instruction);
    Run { end, registers: probe.registers, effects: probe.effects }
}
