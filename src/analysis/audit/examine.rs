//! Searches a built entry, and puts right what the search cannot know of its kind: that a fault
//! handler is meant to stop, or that a main loop has its callers' frames above it.

use super::stack::{FLOATING_POINT_FRAME, PADDING};
use super::{Entry, Firmware, Kind, Preparation, calls};
use crate::analysis::conditional::{CONDITIONAL_SHARE, Conditional, Fact, conditional, isolated};
use crate::analysis::wcet::one_iteration;
use crate::bound::{Budget, EXCEPTION_FRAME, Hazard, HazardFound, Reason, stack_top};
use crate::image::Address;
use crate::isa::{Fault, Register};
use crate::kernel::Kernel;
use crate::machine::Machine;
use crate::problem::{InputId, Problem};
use crate::search::examine::{Examination, Wanted, examine};
use crate::search::{Outcome, Status};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::PoisonError;

pub struct Examined {
    pub found: Examination,
    /// Start-up may wait for an interrupt, and the search runs none.
    pub needs_interrupts: bool,
    /// The places of loops and stores that are no findings.
    pub benign: BTreeSet<Address>,
    /// Where there is no bound.
    pub supposed: Option<Supposed>,
    /// More time may find that, or lower it.
    pub may_yet_suppose: bool,
}

/// The figures of an entry under facts that the user has not declared.
pub struct Supposed {
    pub conditional: Conditional,
    pub found: Examination,
}

type Search<'a> = &'a dyn Fn(&Problem, &Budget) -> Outcome;

impl Entry {
    fn frame_bytes(&self) -> u32 {
        if self.vectors.is_empty() { 0 } else { EXCEPTION_FRAME }
    }
}

impl Firmware {
    pub fn examine(&self, entry: &Entry, preparation: &Preparation, budget: &Budget) -> Examined {
        let Preparation { problem, options, secrets, .. } = preparation;
        let secrets: Vec<_> = secrets.iter().map(|(_, inputs)| inputs.clone()).collect();
        let needs_bound = entry.kind != Kind::Startup && !entry.is_meant_to_halt();
        let own = if needs_bound { budget.reserving(CONDITIONAL_SHARE) } else { budget.clone() };
        let mut found = self.search(entry, problem, Some(&secrets), &own);
        let is_endless = |hazard: &HazardFound| hazard.hazard == Hazard::Endless;
        let needs_interrupts = entry.kind == Kind::Startup
            && self.raises_interrupts()
            && found.outcome.hazards.iter().any(is_endless);
        if needs_interrupts {
            (found.outcome.bound, found.masked) = (None, None);
        }
        if entry.kind == Kind::Startup && (needs_interrupts || self.has_other_threads()) {
            found.stack_bytes = self.stack_of_startup(entry);
        }
        // With nowhere to settle, start-up's iteration is the program's whole life.
        if needs_interrupts
            || entry.is_meant_to_halt()
            || entry.kind == Kind::Startup && entry.until.is_none()
        {
            found.outcome.hazards.retain(|hazard| !is_endless(hazard));
        }
        if entry.is_meant_to_halt() {
            let halts = [Hazard::Fault(Fault::Breakpoint), Hazard::Reset];
            found.outcome.hazards.retain(|hazard| !halts.contains(&hazard.hazard));
        }
        if found.outcome.bound.is_none() && entry.kind != Kind::MainLoop {
            found.registers.extend(calls::registers(
                self.program(),
                self.startup.snapshot.map(),
                entry.address,
            ));
        }
        let supposed = self.suppose(entry, |facts, search| {
            needs_bound
                .then(|| conditional((problem, options), (&found.outcome, facts), budget, search))?
        });
        let is_first = |it: &Supposed| {
            budget.content_from.is_some() && it.found.outcome.status() != Status::Exact
        };
        let may_yet_suppose = needs_bound
            && found.outcome.bound.is_none()
            && supposed.as_ref().map_or(budget.is_spent(), is_first);
        let is_benign = |it: &&HazardFound| match it.hazard {
            Hazard::Fault(Fault::ReadOnly) => self.programs_flash(it.at, &it.calls),
            Hazard::Endless => entry.kind == Kind::Startup && self.is_timed_loop(it.at),
            _ => false,
        };
        let stores = found.outcome.hazards.iter().filter(is_benign).map(|it| it.at);
        let gaps = found
            .outcome
            .reasons
            .iter()
            .filter_map(|it| if let Reason::Gap { at, .. } = *it { Some(at) } else { None });
        let loops = found.arrivals.keys().copied().chain(gaps).filter(|&at| self.is_timed_loop(at));
        Examined {
            benign: stores.chain(loops).collect(),
            found,
            needs_interrupts,
            supposed,
            may_yet_suppose,
        }
    }

    /// Goes straight to conditional figures.
    pub fn examine_isolated(&self, entry: &Entry, budget: &Budget) -> Option<Supposed> {
        let (startup, options) = (self.before(entry), self.options_for(entry, budget));
        self.suppose(entry, |facts, search| isolated((&startup, &options), facts, budget, search))
    }

    fn suppose(
        &self,
        entry: &Entry,
        rounds: impl FnOnce(&mut Vec<Fact>, Search) -> Option<Conditional>,
    ) -> Option<Supposed> {
        let bounded = RefCell::new(Vec::new());
        let learnt = || self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
        let mut facts = learnt().remove(&entry.name).unwrap_or_default();
        let conditional = rounds(&mut facts, &|problem, budget| {
            let found = self.search(entry, problem, None, budget);
            let outcome = found.outcome.clone();
            bounded.borrow_mut().extend(outcome.bound.is_some().then_some(found));
            outcome
        });
        learnt().insert(entry.name.clone(), facts);
        let conditional = conditional?;
        let is_its =
            |it: &Examination| it.outcome.bound_cycles() == Some(conditional.bound.cycles());
        Some(Supposed { found: bounded.into_inner().into_iter().rfind(is_its)?, conditional })
    }

    /// Without `secrets` the problem rests on guesses, and only its figures are wanted.
    fn search(
        &self,
        entry: &Entry,
        problem: &Problem,
        secrets: Option<&[Vec<InputId>]>,
        budget: &Budget,
    ) -> Examination {
        let stack_of_stub = &|function| match secrets {
            Some(_) => self.stack_by_calls(function),
            None => {
                self.stack_by_calls(function).or_else(|| self.stack_by_supposed_calls(function))
            }
        };
        let wanted = Wanted {
            secrets: secrets.unwrap_or_default(),
            places: secrets.is_some(),
            stack_of_stub,
        };
        let mut found = examine(problem, one_iteration(problem), wanted, budget);
        let start = problem.start.registers().general[Register::SP.index()];
        let with_callers =
            found.stack_bytes.zip(stack_top(problem)).map(|(own, top)| own + top - start);
        found.stack_bytes = match entry.kind {
            Kind::MainLoop if secrets.is_none() || self.has_one_depth(entry) => with_callers,
            Kind::MainLoop => {
                self.startup.image.vector_table().and_then(|it| self.stack_by_calls(it.reset))
            }
            Kind::Task if secrets.is_none() => {
                self.task_stack(entry).or_else(|| self.supposed_stack(entry, with_callers?))
            }
            Kind::Task => self.task_stack(entry),
            // Its guesses may rule out calls that runs make.
            _ if secrets.is_none() => {
                self.stack_of(entry).or_else(|| self.supposed_stack(entry, found.stack_bytes?))
            }
            _ => found.stack_bytes.or_else(|| self.stack_of(entry)),
        };
        found
    }

    /// By the call graph alone.
    pub fn stack_of(&self, entry: &Entry) -> Option<u32> {
        match entry.kind {
            Kind::MainLoop => None,
            Kind::Task => self.task_stack(entry),
            _ => Some(self.stack_by_calls(entry.address)? + entry.frame_bytes()),
        }
    }

    /// Over its whole life, with what lies on it while it is preempted.
    fn task_stack(&self, entry: &Entry) -> Option<u32> {
        Some(
            self.above_task(entry)?
                + self.stack_by_calls(entry.address)?
                + self.preempted_bytes(|it| self.stack_by_calls(it))?,
        )
    }

    /// The frame of a kernel's own start of a task, which calls the task's function.
    fn above_task(&self, entry: &Entry) -> Option<u32> {
        let start = self.task(entry)?.start.as_ref().map(|state| state.pc());
        let outer =
            start.filter(|&at| at != entry.address).and_then(|at| self.program().function(at));
        outer.map_or(Some(0), |it| it.frame_bytes)
    }

    /// By the calls that are supposed, and no less than an `activation` was found to need.
    pub fn supposed_stack(&self, entry: &Entry, activation: u32) -> Option<u32> {
        let own = self.stack_by_supposed_calls(entry.address)?;
        Some(match entry.kind {
            Kind::MainLoop => return None,
            Kind::Task => {
                (self.above_task(entry).unwrap_or(0) + own).max(activation)
                    + self.preempted_bytes(|it| self.stack_by_supposed_calls(it))?
            }
            _ => (own + entry.frame_bytes()).max(activation),
        })
    }

    fn preempted_bytes(&self, depth: impl Fn(Address) -> Option<u32>) -> Option<u32> {
        let (image, has_fpu) = (&self.startup.image, self.startup.target.fpu);
        let kernel = self.startup.system.kernel?;
        let frame = EXCEPTION_FRAME + PADDING + if has_fpu { FLOATING_POINT_FRAME } else { 0 };
        let runs = Kernel::addresses(image, &kernel.preemptions)
            .into_iter()
            .map(depth)
            .collect::<Option<Vec<_>>>()?;
        // Code that a preempted task runs can itself be interrupted.
        Some(
            frame
                + runs
                    .into_iter()
                    .max()
                    .map_or(kernel.saved_bytes[usize::from(has_fpu)], |run| run + frame),
        )
    }

    /// Whether a handler or DMA may ever store, which start-up's search leaves out.
    fn has_other_threads(&self) -> bool {
        self.facts.as_ref().is_none_or(|it| it.has_dma() || !it.interrupts().is_empty())
    }

    fn raises_interrupts(&self) -> bool {
        !Machine::from_snapshot(&self.startup.snapshot).enabled_exceptions().is_empty()
    }
}
