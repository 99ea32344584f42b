//! Runs a handler, from the exception's entry to its return.

use super::executor::Executor;
use crate::bound::dag::Label;
use crate::bound::symbolic::execution::Halt;
use crate::bound::symbolic::graph::State;
use crate::isa::Register;
use crate::machine::exception::{Exception, RETURN_PROCESS_STACK};
use crate::value::{Domain, Range};

type Ended = Result<Option<Box<State>>, Halt>;

impl Executor<'_> {
    pub fn run_handler(&mut self, state: Box<State>, exception: Exception) -> Ended {
        self.handle(state, exception, false)
    }

    /// Runs the entry over each kind of code that it can interrupt and tells apart.
    pub fn interrupt_any(&mut self, state: Box<State>, exception: Exception) -> Ended {
        // An `svc` is where the snapshot has it, with the number that an input gives it.
        let is_anywhere = self.graph.problem.context_varies() && exception != Exception::SV_CALL;
        let (at, registers) = (state.pc, state.registers.clone());
        let (mut booted, mut done) = (Some(state), Vec::new());
        for other in self.graph.problem.other_interrupted() {
            let Some(state) = booted.take() else { break };
            let coin = self.graph.fresh(Range::BIT);
            let is_other = state.tracker(&mut self.graph.terms).test(coin, 0);
            let [here, rest] = self.graph.fork(state, is_other, Label::Other);
            booted = rest;
            let Some(state) = here else { continue };
            for (state, ()) in self.stepper().attempt(state, at, |core| other.suppose(core)) {
                let Some(state) = self.handle(state, exception, is_anywhere)? else { continue };
                let withdrawn = self.stepper().attempt(state, at, |core| {
                    other.withdraw(core);
                    core.state.registers = registers.clone();
                    Ok(())
                });
                done.extend(withdrawn.into_iter().map(|it| it.0));
            }
        }
        done.extend(booted.map_or(Ok(None), |state| self.handle(state, exception, is_anywhere))?);
        Ok(self.graph.merge_all(done))
    }

    fn handle(&mut self, state: Box<State>, exception: Exception, is_anywhere: bool) -> Ended {
        let (resume, outer, mut done) = (state.pc, self.records.interrupted, Vec::new());
        for (mut state, event) in self.stepper().enter_exception(state, exception) {
            let step = self.stepper().span_of(&[], &[event]);
            state.trail.steps.push(step);
            if is_anywhere {
                let link = state.registers.general[Register::LR.index()].range.single();
                self.records.interrupted =
                    match link.is_some_and(|it| it & RETURN_PROCESS_STACK != 0) {
                        true => state.registers.other_stack.range.single(),
                        false => state.stack_pointer(),
                    };
            }
            let ended = self.run_to(state, resume, true);
            self.records.interrupted = outer;
            done.extend(ended?);
        }
        Ok(self.graph.merge_all(done))
    }
}
