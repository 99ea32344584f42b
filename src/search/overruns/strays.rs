//! Tells a store that leaves its object: one instruction indexes two objects from the same base.

use super::trial::{LONGEST_HANDLER, Trial};
use crate::image::{Address, Image};
use crate::isa::{Addressing, Data, Operand, Operation, Register, RegisterSet};
use crate::machine::{Kind, Machine, MemoryMap};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Without symbols, two bytes are in different objects if the code names so many addresses between them.
const NAMED_BETWEEN: usize = 2;

pub struct IndexedStores<'a> {
    image: &'a Image,
    /// The addresses in RAM that the image holds, sorted.
    named: Vec<u32>,
    /// By instruction and base, the nearest address that it has stored to.
    nearest: FxHashMap<(Address, u32), Address>,
}

impl<'a> IndexedStores<'a> {
    pub fn new(image: &'a Image, map: &MemoryMap) -> Self {
        let is_ram = |&word: &u32| map.kind_at(Address(word)) == Kind::Ram;
        let mut named: Vec<u32> = image.words().filter(is_ram).collect();
        named.sort_unstable();
        named.dedup();
        Self { image, named, nearest: FxHashMap::default() }
    }

    /// Runs a trial step by step. Gives each indexed store that leaves its object, with the address
    /// and the calls under way.
    pub fn strays(
        &mut self,
        machine: &mut Machine,
        mut trial: Trial,
    ) -> Vec<(Address, Address, Vec<Address>)> {
        let (mut bases, mut indexed) = ([None; 16], BTreeMap::new());
        for _ in 0..LONGEST_HANDLER {
            let before = machine.registers().general;
            let step = machine.step(&mut trial);
            let Some(done) = step.instruction.filter(|_| !trial.did.is_over) else { break };
            let base = |register: Register| {
                let held = *before.get(register.index())?;
                let is_ram = machine.chip().map.kind_at(Address(held)) == Kind::Ram;
                bases[register.index()].or(is_ram.then_some(held))
            };
            let made = match done.operation {
                Operation::Add(Data { n, operand: Operand::Register(m), .. }) => {
                    base(n).or(base(m))
                }
                Operation::Add(Data { n, operand: Operand::Shifted { .. }, .. })
                | Operation::Store { at: Addressing::Indexed { n, .. }, .. } => base(n),
                Operation::Add(Data { n, .. })
                | Operation::Move { operand: Operand::Register(n), .. }
                | Operation::Store { at: Addressing::Offset { n, .. }, .. } => bases[n.index()],
                _ => None,
            };
            if let Some((base, address)) = made.zip(trial.did.stored.take()) {
                indexed
                    .entry((done.address, base, address))
                    .or_insert_with(|| trial.did.calls.clone());
            }
            for register in (done.writes() & RegisterSet::CORE).iter() {
                bases[register.index()] = made;
            }
        }
        let mut strays = Vec::new();
        for ((store, base, address), calls) in indexed {
            let nearest = self.nearest.entry((store, base)).or_insert(address);
            *nearest = std::cmp::min_by_key(*nearest, address, |it| it.0.abs_diff(base));
            let nearest = *nearest;
            strays.extend(self.are_apart(nearest, address).then_some((store, address, calls)));
        }
        strays
    }

    /// Whether `other` is outside the object that holds `inside`.
    fn are_apart(&self, inside: Address, other: Address) -> bool {
        if self.image.globals().is_empty() {
            let up_to = |at: Address| self.named.partition_point(|&it| it <= at.0);
            return up_to(inside).abs_diff(up_to(other)) >= NAMED_BETWEEN;
        }
        self.image.global_at(inside).is_some_and(|it| Some(it) != self.image.global_at(other))
    }
}
