//! Whether a function and its callees store only to their own frames, whatever they are passed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Code, Graph, flatten};
use crate::image::Address;
use crate::isa::{
    Addressing, Base, Condition, Data, FloatingPoint, Flow, Instruction, Operand, Operation,
    Register, RegisterSet, Size,
};

/// What a register or a word of the frame holds. Offsets are from the stack pointer at the entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    At(i32),
    /// An address in a frame, to which an index has been added.
    Past(i32),
    Other,
}

/// A pointer that a caller passes leads to none of the callee's own words.
const LENT: Held = Held::Past(i32::MAX / 2);

impl Held {
    fn plus(self, bytes: i32) -> Self {
        match self {
            Self::At(offset) => Self::At(offset.wrapping_add(bytes)),
            Self::Past(offset) => Self::Past(offset.wrapping_add(bytes)),
            Self::Other => Self::Other,
        }
    }

    fn indexed(self) -> Self {
        if let Self::At(offset) = self { Self::Past(offset) } else { self }
    }

    fn or(self, other: Self) -> Self {
        match other {
            _ if other == self => self,
            Self::Other => other,
            _ => self.indexed(),
        }
    }
}

#[derive(Clone, PartialEq)]
struct State {
    registers: [Held; 16],
    /// The words that hold an address in a frame.
    words: BTreeMap<i32, Held>,
}

impl State {
    fn get(&self, register: Register) -> Held {
        self.registers[register.index()]
    }

    fn or(&self, other: &Self) -> Self {
        let word = |(at, held): (&i32, &Held)| Some((*at, held.or(*other.words.get(at)?)));
        Self {
            registers: std::array::from_fn(|it| self.registers[it].or(other.registers[it])),
            words: self.words.iter().filter_map(word).collect(),
        }
    }

    fn sum(&self, n: Register, operand: Operand) -> Held {
        match (self.get(n), operand) {
            (base, Operand::Immediate { value, .. }) => base.plus(value as i32),
            (Held::Other, Operand::Register(m)) => self.get(m).indexed(),
            (base, _) => base.indexed(),
        }
    }

    /// The first address of a transfer, and what it leaves in its base register.
    fn place(&self, at: Addressing) -> (Held, Option<(Register, Held)>) {
        match at {
            Addressing::Offset { n, offset } => (self.get(n).plus(offset), None),
            Addressing::PreIndexed { n, offset } => {
                (self.get(n).plus(offset), Some((n, self.get(n).plus(offset))))
            }
            Addressing::PostIndexed { n, offset } => {
                (self.get(n), Some((n, self.get(n).plus(offset))))
            }
            Addressing::Indexed { n, m, shift: 0 } => (self.sum(n, Operand::Register(m)), None),
            Addressing::Indexed { n, .. } => (self.get(n).indexed(), None),
            Addressing::Literal(_) => (Held::Other, None),
        }
    }

    /// `None` if it may not be in a frame.
    fn store(&mut self, place: Held, value: Held) -> Option<()> {
        match place {
            Held::At(offset) => _ = self.words.insert(offset & !3, value),
            Held::Past(offset) => _ = self.words.split_off(&offset),
            Held::Other => return None,
        }
        self.words.retain(|_, held| *held != Held::Other);
        Some(())
    }

    fn load(&self, place: Held) -> Held {
        let Held::At(offset) = place else { return Held::Other };
        self.words.get(&offset).copied().unwrap_or(Held::Other)
    }

    /// `None` if the instruction may store outside the frames.
    fn run(&mut self, instruction: &Instruction) -> Option<()> {
        let mut results = Vec::new();
        match instruction.operation {
            Operation::Move { d, operand: Operand::Register(m), .. } => {
                results.push((d, self.get(m)))
            }
            Operation::Add(Data { d, n, operand, .. }) => results.push((d, self.sum(n, operand))),
            Operation::Subtract(Data { d, n, operand, .. }) => results.push(match operand {
                Operand::Immediate { value, .. } => {
                    (d, self.get(n).plus(value.wrapping_neg() as i32))
                }
                // As an index, the distance from a frame to somewhere else leads there.
                Operand::Register(m) if self.get(m) != Held::Other => {
                    (self.get(n) != Held::Other).then_some((d, Held::Other))?
                }
                _ => (d, self.get(n).indexed()),
            }),
            Operation::ReverseSubtract(Data { n, .. }) if self.get(n) != Held::Other => {
                return None;
            }
            _ => {}
        }
        if let Some(Transfer { at, registers, is_store }) = Transfer::of(instruction.operation) {
            let (first, moved) = self.place(at);
            results.extend(moved);
            for (index, register) in (0..).zip(registers) {
                let place = first.plus(4 * index);
                match is_store {
                    true => self.store(place, register.map_or(Held::Other, |it| self.get(it)))?,
                    false => results.extend(register.map(|it| (it, self.load(place)))),
                }
            }
        }
        instruction.writes().iter().for_each(|it| self.registers[it.index()] = Held::Other);
        results.into_iter().for_each(|(register, held)| self.registers[register.index()] = held);
        Some(())
    }
}

/// A load or a store, with the core register that each of its words is whole in.
struct Transfer {
    at: Addressing,
    registers: Vec<Option<Register>>,
    is_store: bool,
}

impl Transfer {
    fn of(operation: Operation) -> Option<Self> {
        use FloatingPoint as Float;
        let one = |t, size| vec![(size == Size::Word).then_some(t)];
        let all = |list: RegisterSet| Vec::from_iter(list.iter().map(Some));
        let many = |Base { n, descending, write_back }, registers: Vec<_>| {
            let bytes = 4 * registers.len() as i32;
            let at = match (descending, write_back) {
                (true, true) => Addressing::PreIndexed { n, offset: -bytes },
                (true, false) => Addressing::Offset { n, offset: -bytes },
                (false, true) => Addressing::PostIndexed { n, offset: bytes },
                (false, false) => Addressing::Offset { n, offset: 0 },
            };
            (at, registers)
        };
        let floats = |count: u8, padded: bool| vec![None; usize::from(count) + usize::from(padded)];
        let ((at, registers), is_store) = match operation {
            Operation::Load { t, at, size, .. } => ((at, one(t, size)), false),
            Operation::Store { t, at, size } | Operation::StoreExclusive { t, at, size, .. } => {
                ((at, one(t, size)), true)
            }
            Operation::LoadDual { t, at } => ((at, vec![Some(t.low), Some(t.high)]), false),
            Operation::StoreDual { t, at } => ((at, vec![Some(t.low), Some(t.high)]), true),
            Operation::LoadMultiple { base, list } => (many(base, all(list)), false),
            Operation::StoreMultiple { base, list } => (many(base, all(list)), true),
            Operation::FloatingPoint(Float::Store { count, at, .. }) => {
                ((at, floats(count, false)), true)
            }
            Operation::FloatingPoint(Float::LoadMultiple { count, base, padded, .. }) => {
                (many(base, floats(count, padded)), false)
            }
            Operation::FloatingPoint(Float::StoreMultiple { count, base, padded, .. }) => {
                (many(base, floats(count, padded)), true)
            }
            _ => return None,
        };
        Some(Self { at, registers, is_store })
    }
}

/// Only its direct calls and the jumps that its graph has are followed.
pub fn stores_locally(code: &mut Code, function: Address) -> bool {
    Calls { code, known: FxHashMap::default() }.are_local(function, [false; 4])
}

struct Calls<'a, 'c> {
    code: &'a mut Code<'c>,
    /// By the function, and which of its arguments point into a frame.
    known: FxHashMap<(Address, [bool; 4]), bool>,
}

impl Calls<'_, '_> {
    fn are_local(&mut self, function: Address, lent: [bool; 4]) -> bool {
        if let Some(&known) = self.known.get(&(function, lent)) {
            return known;
        }
        // A recursive call finds this entry.
        self.known.insert((function, lent), false);
        let mut registers = [Held::Other; 16];
        (0..4).filter(|&it| lent[it]).for_each(|it| registers[it] = LENT);
        registers[Register::SP.index()] = Held::At(0);
        let graph = self.code.function(function);
        let is_local = self.follow(&graph, State { registers, words: BTreeMap::new() }).is_some();
        self.known.insert((function, lent), is_local);
        is_local
    }

    fn follow(&mut self, graph: &Graph, entry: State) -> Option<()> {
        let (order, mut states) = (flatten(graph.order()), vec![None; graph.blocks().len()]);
        states[graph.entry().index()] = Some(entry);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &id in &order {
                let Some(mut state) = states[id.index()].clone() else { continue };
                let block = graph.block(id);
                for instruction in &block.instructions {
                    let skipped =
                        (instruction.condition != Condition::Always).then(|| state.clone());
                    match instruction.flow() {
                        Flow::Call { target, .. } if !graph.is_far_jump(id) => {
                            self.call(&mut state, target)?
                        }
                        _ => state.run(instruction)?,
                    }
                    match (skipped, instruction.flow()) {
                        (Some(skipped), Flow::Return { .. }) => state = skipped,
                        (Some(skipped), _) => state = skipped.or(&state),
                        _ => {}
                    }
                }
                for next in &block.successors {
                    let known = &mut states[next.index()];
                    let both =
                        Some(known.as_ref().map_or_else(|| state.clone(), |it| it.or(&state)));
                    has_changed |= std::mem::replace(known, both) != *known;
                }
            }
        }
        Some(())
    }

    /// The callee is taken to keep r4 to r11, and the stack pointer.
    fn call(&mut self, state: &mut State, function: Address) -> Option<()> {
        let lent = std::array::from_fn(|it| state.registers[it] != Held::Other);
        self.are_local(function, lent).then_some(())?;
        for index in [0, 1, 2, 3, 12, 14] {
            let given = std::mem::replace(&mut state.registers[index], Held::Other);
            state.store(given.indexed(), Held::Other);
        }
        Some(())
    }
}
