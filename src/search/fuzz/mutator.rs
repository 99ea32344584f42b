//! Which part of a candidate to change, and changes that span several parts.

use crate::environment::StateId;
use crate::isa::Size;
use crate::problem::{Cell, InputId, Port, Problem, Reading, Stimulus, allowed_at, mutated};
use crate::replay::{Candidate, Runner};
use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// How many of the choices that have changed a run's time are remembered.
const LIVELY: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Input(InputId),
    Port(Port),
}

/// What is worth changing.
#[derive(Clone, Default)]
pub struct Pool {
    /// Sorted.
    inputs: Vec<InputId>,
    /// The loads of variables that other code stores to, each with its size and how often a run has made it.
    shared: IndexMap<Port, (Size, usize), FxBuildHasher>,
    lively: Vec<Choice>,
    pub hints: Vec<u32>,
}

pub struct Mutator<'a, 's> {
    pub problem: &'s Problem,
    pub runner: &'a Runner<'s>,
    pub pool: &'a Pool,
    pub rng: &'a mut Rng,
}

impl Pool {
    /// With the inputs that no load shows a run to use.
    pub fn new(problem: &Problem) -> Self {
        let is_unseen = |id: &InputId| {
            let input = problem.input(*id);
            !input.each_read
                && (!matches!(input.place.cell, Cell::Memory(_)) || !input.is_stored_first())
        };
        let mut pool = Self::default();
        problem.ids().filter(is_unseen).for_each(|id| pool.add(id));
        pool
    }

    pub fn add(&mut self, id: InputId) {
        if let Err(index) = self.inputs.binary_search(&id) {
            self.inputs.insert(index, id);
        }
    }

    pub fn add_shared(&mut self, port: Port, size: Size, count: usize) {
        let (_, most) = self.shared.entry(port).or_insert((size, 0));
        *most = count.max(*most);
    }

    pub fn praise(&mut self, choice: Choice, rng: &mut Rng) {
        if self.lively.len() < LIVELY {
            self.lively.push(choice);
        } else {
            self.lively[rng.usize(..LIVELY)] = choice;
        }
    }
}

impl Mutator<'_, '_> {
    fn choice(&mut self, stimulus: &Stimulus) -> Option<Choice> {
        let Pool { inputs, lively, .. } = self.pool;
        if self.rng.bool() && !lively.is_empty() {
            return self.rng.choice(lively).copied();
        }
        let count = inputs.len() + 2 * stimulus.reads.len();
        let index = self.rng.choice(0..count)?;
        let port = || {
            stimulus.reads.keys().nth((index - inputs.len()) / 2).map(|&port| Choice::Port(port))
        };
        inputs.get(index).map(|&id| Choice::Input(id)).or_else(port)
    }

    /// Changes one choice, in one iteration or in a run of them. `mate` may lend its value.
    pub fn change(&mut self, candidate: &mut Candidate, mate: &Candidate) -> Option<Choice> {
        let count = candidate.stimuli.len();
        let mut at = self.rng.choice(0..count)?;
        let states = self.problem.environment.states.len() as u32;
        if states > 1 && self.rng.u8(..8) == 0 {
            candidate.stimuli[at].state = StateId(self.rng.u32(..states));
        }
        let choice = self.choice(&candidate.stimuli[at])?;
        if matches!(choice, Choice::Input(id) if !self.problem.input(id).each_iteration) {
            at = 0;
        }
        let (stimulus, donor) =
            (&mut candidate.stimuli[at], mate.stimuli.get(at).filter(|_| self.rng.u8(..12) == 0));
        match (choice, donor) {
            (_, Some(donor)) => lend(choice, donor, stimulus),
            (Choice::Input(id), None) => self.change_input(stimulus, id),
            (Choice::Port(port), None) => self.change_reads(stimulus, port),
        }
        if count > 1 && self.rng.u8(..3) == 0 {
            let (earlier, later) = candidate.stimuli.split_at_mut(at + 1);
            let (length, stride) = (self.rng.usize(..=later.len()), self.rng.usize(1..=2));
            later
                .iter_mut()
                .take(length)
                .skip(stride - 1)
                .step_by(stride)
                .for_each(|to| lend(choice, &earlier[at], to));
        }
        Some(choice)
    }

    /// Has one load find the same store of other code each time, or from some time on.
    pub fn interfere(&mut self, stimulus: &mut Stimulus) -> Option<()> {
        let (&port, &(size, count)) = self.rng.choice(&self.pool.shared)?;
        let Port::Changed { variable, .. } = port else { return None };
        let allowed = self.problem.change(variable, size)?.allowed;
        let mut value = allowed.nth(self.rng.u64(..allowed.count()));
        if self.rng.bool() {
            let bits = 8 * size.bytes() as u8;
            value =
                allowed.nearest(mutated(self.rng, value, bits, Reading::Unknown, &self.pool.hints));
        }
        let values = stimulus.reads.entry(port).or_default();
        values.truncate(self.rng.usize(..=values.len()) * usize::from(self.rng.bool()));
        values.resize(count.max(values.len() + 1), value as u32);
        Some(())
    }

    fn set(&self, stimulus: &mut Stimulus, id: InputId, value: u64) {
        stimulus.values.insert(id, self.problem.input(id).allowed.nearest(value));
    }

    fn change_input(&mut self, stimulus: &mut Stimulus, id: InputId) {
        let (problem, inputs) = (self.problem, &self.pool.inputs[..]);
        let (input, now) = (problem.input(id), problem.value(id, stimulus));
        let reading = Reading::of(&input.scalar, input.place.bits);
        let is_alike = |other: &InputId| {
            problem.input(*other).place.bits == input.place.bits
                && problem.input(*other).scalar == input.scalar
        };
        let other = self.rng.choice(inputs).copied().filter(is_alike);
        let value = match (self.rng.u8(..20), other) {
            (0, _) => input.default,
            (1..=5, _) if !input.allowed.is_any() => {
                input.allowed.nth(self.rng.u64(..input.allowed.count()))
            }
            (6, Some(other)) => problem.value(other, stimulus),
            (7, Some(other)) => mutated(
                self.rng,
                problem.value(other, stimulus),
                input.place.bits,
                reading,
                &self.pool.hints,
            ),
            (8, Some(other)) => {
                let theirs = problem.value(other, stimulus);
                self.set(stimulus, other, now);
                theirs
            }
            (9, Some(_)) => {
                // Neighbours of one type are likely an array: it gets equal values, or a ramp.
                let start =
                    if self.rng.bool() { 0 } else { inputs.partition_point(|&other| other < id) };
                let length =
                    if self.rng.bool() { inputs.len() } else { self.rng.usize(1..=inputs.len()) };
                let (step, scatter) = (self.rng.i64(-1..=1), self.rng.u8(..4) == 0);
                let mut value = mutated(self.rng, now, input.place.bits, reading, &self.pool.hints);
                for &element in inputs[start..].iter().filter(|other| is_alike(other)).take(length)
                {
                    self.set(stimulus, element, value);
                    value = if scatter {
                        mutated(self.rng, value, input.place.bits, reading, &[])
                    } else {
                        value.wrapping_add_signed(step)
                    };
                }
                return;
            }
            (10, Some(other)) if reading != Reading::Float && self.rng.u8(..4) == 0 => {
                // Neighbours in Fibonacci's sequence make the longest chain of remainders.
                let most = input.allowed.nth(u64::MAX) >> self.rng.u8(..2);
                let next =
                    |&(a, b): &(u64, u64)| Some((b, a.checked_add(b).filter(|&sum| sum <= most)?));
                let (lesser, greater) =
                    std::iter::successors(Some((0, 1)), next).last().unwrap_or_default();
                self.set(stimulus, other, greater);
                lesser
            }
            _ => mutated(self.rng, now, input.place.bits, reading, &self.pool.hints),
        };
        self.set(stimulus, id, value);
    }

    fn change_reads(&mut self, stimulus: &mut Stimulus, port: Port) {
        let (mask, allowed) = (self.runner.mask(port), allowed_at(self.problem, port));
        let Some(values) =
            stimulus.reads.get_mut(&port).filter(|values| !values.is_empty() && mask != 0)
        else {
            return;
        };
        let (shift, at) = (mask.trailing_zeros(), self.rng.usize(..values.len()));
        let bits = (32 - mask.leading_zeros() - shift) as u8;
        let reading =
            if bits == 32 && self.rng.u8(..4) == 0 { Reading::Unknown } else { Reading::Integer };
        let value =
            (mutated(self.rng, (values[at] >> shift).into(), bits, reading, &self.pool.hints)
                as u32)
                << shift;
        let value = match &allowed {
            Some(allowed) => allowed.nearest(value.into()) as u32,
            None => value & mask,
        };
        let flipped = values[at] ^ value;
        match self.rng.u8(..10) {
            0 => values.fill(value),
            1 => values[at..].fill(value),
            2 => values.insert(at, value),
            3 if allowed.is_none() => {
                values.iter_mut().filter(|_| self.rng.bool()).for_each(|one| *one ^= flipped)
            }
            _ => values[at] = value,
        }
    }
}

fn lend(choice: Choice, from: &Stimulus, to: &mut Stimulus) {
    match choice {
        Choice::Input(id) => to.values.extend(from.values.get(&id).map(|&value| (id, value))),
        Choice::Port(port) => {
            to.reads.extend(from.reads.get(&port).map(|values| (port, values.clone())))
        }
    }
}
