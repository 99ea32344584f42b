//! Limits on what calls return, where ranges lose them: `x - floor(x)` is below one, but not to a
//! range that has been through three soft-float routines.
//!
//! The last few calls of a function are cut out as a [`Circuit`] on their arguments, which guesses
//! a limit and has the solver prove it. Each limit narrows the arguments of the next calls, so a
//! long chain is proved a short piece at a time. That is dear, and is done only in functions where
//! an earlier unfolding saw such a result go into a long call or a loop.

use super::circuit::{Cap, Circuit, MAGNITUDE};
use super::state::State;
use super::{Frame, Lemmas, Lore, Unfolder};
use crate::image::Address;
use crate::isa::{Register, RegisterSet};
use crate::search::asker::Effort;
use crate::search::dag::Repeat;
use crate::search::guard::Guard;
use crate::value::{Range, Term, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// How many calls a circuit may span.
const MOST_CALLS: usize = 8;
/// A result of fewer terms than this is left to ranges.
const FEWEST_TERMS: usize = 100;
/// A call of this much work, or with a loop of so many turns, may be worth a limit on its arguments.
const LONG_CALL: u64 = 2000;
/// A result that cannot pass this needs no better limit.
const SMALL: u32 = 1;
/// The solver gets this many times the plan's allowance for a limit, and this many for all of them.
const ALLOWANCES: u64 = 25;
const ALL_ALLOWANCES: u64 = 100;
/// What cutting one out and running it counts for.
const EFFORT_PER_CIRCUIT: Effort = 3;

/// What outlasts an unfolding.
#[derive(Clone, Default)]
pub struct LemmaLore {
    /// The functions in which limits are looked for.
    wanted: FxHashSet<Address>,
    known: FxHashMap<Circuit, Option<u32>>,
}

impl Lore {
    pub fn wants_lemmas(&self) -> bool {
        !self.lemmas.wanted.is_empty()
    }
}

/// A call with an argument that is not constant.
pub struct Call {
    guard: Guard,
    arguments: SmallVec<[Value; 4]>,
    results: SmallVec<[Term; 2]>,
    /// On the magnitudes of its results, each with where it holds.
    caps: Vec<(Guard, Cap)>,
    /// The work done, and how many loops had been summarised, before it.
    began: (u64, usize),
}

impl Unfolder<'_> {
    pub(super) fn begin_call(&self, state: &State) -> Option<Call> {
        let given = state.registers.general[..4].iter().copied();
        let arguments: SmallVec<_> = given.filter(|value| value.range.single().is_none()).collect();
        let (guard, began) = (state.guard, (self.work, self.dag.repeats.len()));
        (self.trials == 0 && !arguments.is_empty()).then(|| Call {
            guard,
            arguments,
            results: SmallVec::new(),
            caps: Vec::new(),
            began,
        })
    }

    /// `live` are the registers that matter once it has returned.
    pub(super) fn end_call(&mut self, mut call: Call, state: &mut State, live: RegisterSet) {
        let is_given = |term| call.arguments.iter().any(|given: &Value| given.term == term);
        let (work, repeats) = call.began;
        let is_long = |repeat: &Repeat| repeat.counted && repeat.most >= LONG_CALL;
        if self.work - work >= LONG_CALL || self.dag.repeats.iter().skip(repeats).any(is_long) {
            self.want_lemmas(is_given);
        }
        let registers = [0, 1].into_iter().filter(|&index| {
            let Value { term, range } = state.registers.general[usize::from(index)];
            live.contains(Register::new(index))
                && range.single().is_none()
                && range.unsigned().1 > SMALL
                && !is_given(term)
        });
        let registers: SmallVec<[usize; 2]> = registers.map(usize::from).collect();
        call.results.extend(registers.iter().map(|&index| state.registers.general[index].term));
        let Some(Frame { start, calls, .. }) = self.frames.last_mut() else { return };
        calls.drain(..calls.len().saturating_sub(2 * MOST_CALLS));
        calls.push(call);
        let is_wanted = match self.plan.lemmas {
            Lemmas::Nowhere => false,
            Lemmas::WhereWanted => self.lore.lemmas.wanted.contains(start),
            #[cfg(test)]
            Lemmas::Everywhere => true,
        };
        if is_wanted {
            for index in registers {
                let result = self.limited(state.registers.general[index], state.guard);
                state.registers.general[index] = result;
            }
        }
    }

    /// Has the next unfolding look for limits in this function, if one of its calls has computed a
    /// result that `matters`.
    pub(super) fn want_lemmas(&mut self, matters: impl Fn(Term) -> bool) {
        let Some(Frame { start, calls, .. }) = self.frames.last() else { return };
        let is_intricate =
            |term| self.terms.cone_size(&[term], Term::FIRST, FEWEST_TERMS) >= FEWEST_TERMS;
        let mut results = calls.iter().flat_map(|call| &call.results);
        if results.any(|&term| matters(term) && is_intricate(term)) {
            let is_new = self.lore.lemmas.wanted.insert(*start);
            self.findings.coarse |= is_new || self.plan.lemmas == Lemmas::Nowhere;
        }
    }

    /// The result of the latest call, within the least limit that is found for it. A limit on its
    /// magnitude is no range, so that one is kept for the circuits to come.
    fn limited(&mut self, mut result: Value, here: Guard) -> Value {
        let mut magnitude = Cap { term: result.term, mask: MAGNITUDE, most: MAGNITUDE };
        for count in 1..=MOST_CALLS {
            if self.effort_for_lemmas() == 0 || self.asker.should_stop() {
                break;
            }
            let whole = Cap { mask: u32::MAX, most: result.range.unsigned().1, ..magnitude };
            let Some(circuit) = self.circuit(whole, here, count) else { break };
            if let Some(most) = self.limit_of(circuit) {
                result.range = result.range.narrowed(Range::between(0, most));
            }
            let may_be_negative = result.range.unsigned().1 > MAGNITUDE;
            let circuit = may_be_negative.then(|| self.circuit(magnitude, here, count)).flatten();
            if let Some(most) = circuit.and_then(|circuit| self.limit_of(circuit)) {
                magnitude.most = most;
            }
        }
        let call = self.frames.last_mut().and_then(|frame| frame.calls.last_mut());
        if let Some(call) = call.filter(|_| magnitude.most < MAGNITUDE) {
            call.caps.push((here, magnitude));
        }
        result
    }

    /// How the last `count` calls that every path to here has made give `result`.
    fn circuit(&self, result: Cap, here: Guard, count: usize) -> Option<Circuit> {
        let holds_here = |guard| self.guards.is_within(here, guard);
        let calls = self.frames.last()?.calls.iter();
        let calls: Vec<_> = calls.filter(|call| holds_here(call.guard)).collect();
        let caps = calls.iter().flat_map(|call| &call.caps);
        let caps: Vec<_> =
            caps.filter(|(guard, _)| holds_here(*guard)).map(|(_, cap)| *cap).collect();
        let calls = &calls[calls.len().checked_sub(count)?..];
        let arguments = calls.iter().map(|call| &call.arguments[..]);
        let facts = self.guards.conditions(here, calls[0].guard);
        Circuit::cut(&self.terms, arguments, (&facts, &caps), result)
    }

    fn effort_for_lemmas(&self) -> Effort {
        (ALL_ALLOWANCES * self.allowance()).saturating_sub(self.lemma_effort)
    }

    fn limit_of(&mut self, circuit: Circuit) -> Option<u32> {
        let allowance = self.effort_for_lemmas().min(ALLOWANCES * self.allowance());
        self.lemma_effort += EFFORT_PER_CIRCUIT;
        if let Some(&known) = self.lore.lemmas.known.get(&circuit) {
            return known;
        }
        let began = self.asker.spent();
        let limit = circuit.limit(&mut self.asker, allowance);
        let effort = self.asker.spent() - began;
        self.lemma_effort += effort;
        self.effort_apart += effort;
        // Most circuits are dismissed after a few runs, and are not worth their memory.
        if effort > 0 || limit.is_some() {
            self.lore.lemmas.known.insert(circuit, limit);
        }
        limit
    }
}
