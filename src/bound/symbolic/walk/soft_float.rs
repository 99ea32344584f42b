//! Calls of the run-time ABI's arithmetic on floats, which a compiler takes to be IEEE 754's.
//!
//! Their code is executed like any other. But their results' magnitudes follow from their operands', and
//! where those cannot be subnormal, or are far from that, the solver rules out the code for such cases,
//! once for each routine.

use super::executor::Executor;
use super::summaries::CallSite;
use crate::bound::dag::Cause;
use crate::bound::guard::Guard;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::arithmetic::{
    Arithmetic, Kind, Operand, Operation, Reached, in_registers,
};
use crate::bound::symbolic::graph::{Float, State};
use crate::flow::Block;
use crate::image::Address;
use crate::value::{Binary, Compare, Domain, Format, Logic, Magnitudes, SIGN, Term};
use std::sync::Arc;

/// The instructions that the call under way can run.
pub enum Reach {
    Sought { given: Vec<Term>, found: Reached },
    Known(Arc<Reached>),
}

/// What is known of one call.
#[derive(Clone, Copy)]
pub struct Known {
    /// Unless nothing is known of its operands.
    pub kind: Option<Kind>,
    format: Format,
    result: Magnitudes,
}

impl Executor<'_> {
    /// `state` is at the start of a callee.
    pub fn as_arithmetic(&mut self, state: &State) -> Option<Known> {
        let arithmetic @ Arithmetic(operation, format) =
            *self.arithmetic.get(&state.pc).filter(|_| self.reach.is_none())?;
        let (mut given, mut kinds) = ([Magnitudes::WHOLE; 2], [Operand::Any; 2]);
        let operands = arithmetic.operands(state);
        for (index, &float) in operands.iter().enumerate() {
            given[index] = state.floats.of(&mut state.tracker(&mut self.graph.terms), float);
            // A subnormal makes a sum little longer.
            if !given[index].may_be_subnormal(float.format) && operation != Operation::Sum {
                kinds[index] = Operand::Normal;
            }
        }
        if operands.len() == 2 && given.iter().all(|it| it.is_moderate(format)) {
            kinds = [Operand::Moderate; 2];
        }
        let is_open = operands.iter().any(|it| !it.is_constant()) && kinds != [Operand::Any; 2];
        let result = match operation {
            Operation::Sum => given[0].plus(given[1], format),
            Operation::Product => given[0].times(given[1], format),
            Operation::Quotient => given[0].over(given[1], format),
            Operation::From(_) | Operation::FromWhole => given[0].rounded(format),
        };
        Some(Known { kind: is_open.then_some(Kind(arithmetic, kinds)), format, result })
    }

    /// `state` has just returned from the call.
    pub fn note_result(&self, state: &mut State, Known { format, result, .. }: Known) {
        let float = in_registers(state, format, 0);
        if !float.is_constant() {
            state.floats.record(&self.graph.terms, float, result);
        }
    }

    /// Finds the instructions that such a call can run, by running one on any operands of its kind.
    /// `state` is at its start.
    pub fn learn_reach(&mut self, state: &State, site: CallSite, call: Kind) -> Result<(), Halt> {
        if self.records.learned.reaches.contains_key(&(site.callee, call)) {
            return Ok(());
        }
        let modes = self.modes(state);
        let mut found = None;
        self.apart(site, true, |this| {
            let start = this.any_call(site, &modes, state);
            let given = this.operands_of_kind(&start, call);
            this.reach = Some(Reach::Sought { given, found: Reached::default() });
            let ends = this.invoke(start, None, Some(Address::of_code(site.link)));
            let sought = this.reach.take();
            let is_whole = !this.records.purity.is_spoilt
                && this.graph.dag.exits.iter().all(|it| !matches!(it.cause, Cause::Gap(_)))
                && ends?.iter().all(|it| it.pc == Address::of_code(site.link));
            this.graph.check_limits()?;
            if let Some(Reach::Sought { found: all, .. }) = sought.filter(|_| is_whole) {
                found = Some(Arc::new(all));
            }
            Ok(None)
        })?;
        self.records.learned.reaches.insert((site.callee, call), found);
        Ok(())
    }

    /// That the operands which `state` starts a call with are of its kind.
    fn operands_of_kind(&mut self, state: &State, Kind(arithmetic, operands): Kind) -> Vec<Term> {
        let terms = &mut self.graph.terms;
        let known =
            arithmetic.operands(state).into_iter().zip(operands).filter(|it| it.1 != Operand::Any);
        let conditions = known.map(|(Float { format, high, low }, kind)| {
            let (size, bias) =
                (terms.binary_with(Binary::And, high.term, !SIGN), format.bias() as u32);
            let exponent = terms.binary_with(Binary::ShiftRight, size, format.fraction().1);
            let reach = if kind == Operand::Moderate { format.moderate() as u32 } else { bias - 1 };
            let offset = terms.binary_with(Binary::Sub, exponent, bias - reach);
            let span = if kind == Operand::Moderate { 2 * reach } else { 2 * bias };
            let bits = if format == Format::Single {
                size
            } else {
                terms.binary(Binary::Or, size, low.term)
            };
            let cases = [
                terms.compare_with(Compare::LessUnsigned, offset, span),
                terms.compare_with(Compare::Equal, exponent, 2 * bias + 1),
                terms.compare_with(Compare::Equal, bits, 0),
            ];
            cases.into_iter().fold(Term::FALSE, |any, one| terms.logic(Logic::Or, any, one))
        });
        conditions.collect()
    }

    /// Whether the call under way can come to this block, for all that is known of its operands.
    pub fn may_reach(&mut self, block: &Block, state: &State) -> bool {
        match &mut self.reach {
            None => true,
            Some(Reach::Known(all)) => all.contains(&block.start),
            Some(Reach::Sought { given, found }) => {
                let is_reached = found.contains(&block.start) || self.graph.trials > 0 || {
                    let path = self.graph.guards.conditions(state.guard, Guard::ALWAYS);
                    !self.graph.is_plainly_false(&[&given[..], &path].concat())
                };
                found.extend(block.instructions.iter().map(|it| it.address).filter(|_| is_reached));
                is_reached
            }
        }
    }

    /// Runs `call` from the start of a callee, with only the instructions that its kind of call can run.
    pub fn within_reach<T>(
        &mut self,
        callee: Address,
        kind: Option<Kind>,
        call: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let known = kind.and_then(|it| self.records.learned.reaches.get(&(callee, it))?.clone());
        let Some(known) = known else { return call(self) };
        self.reach = Some(Reach::Known(known));
        let result = call(self);
        self.reach = None;
        result
    }
}
