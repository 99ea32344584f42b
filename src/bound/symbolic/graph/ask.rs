//! The few questions that symbolic execution puts to the solver, each about the calls under way.

use super::builder::Builder;
use super::state::State;
use crate::bound::guard::Guard;
use crate::bound::heuristics::Effort;
use crate::solver::Answer;
use crate::value::{Binary, Compare, Domain, Evaluator, Node, Term, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Few loops that can be limited at all make more iterations than this.
const MODEST: u32 = 256;

/// What a loop's iterations are first held against.
const MAGNITUDES: [u32; 4] = [2 * MODEST, 1 << 12, 1 << 16, 1 << 24];

/// How many allowances a question gets where the bound hangs on it.
const LAST_TRY: Effort = 3;

/// A question that can only lower a bound may have so many terms for each unit of the plan's curiosity.
const TERMS_PER_CURIOSITY: usize = 3;
/// The solver counts no work while it encodes a question, which it does at about this rate.
const ENCODED_PER_EFFORT: usize = 8;

/// A plain question has about so many terms.
const PLAIN_TERMS: usize = 160;

/// What is known at a point, and the horizon that goes with it.
pub struct Context {
    pub facts: Vec<Term>,
    pub horizon: Term,
}

impl Builder<'_> {
    pub fn allowance(&self) -> Effort {
        match () {
            () if self.meter.is_last_try => self.plan.allowance * LAST_TRY,
            () if self.findings.is_modular => self.plan.allowance.div_ceil(5),
            () => self.plan.allowance,
        }
    }

    /// What is known since the call at `depth` began.
    fn context_from(&self, here: Guard, depth: Option<usize>) -> Context {
        let frame = depth.and_then(|depth| self.frames.get(depth));
        let (guard, horizon) =
            frame.map_or((Guard::ALWAYS, Term::FIRST), |frame| (frame.guard, frame.horizon));
        Context { facts: self.guards.conditions(here, guard), horizon }
    }

    /// The widest context that is not too large for a question about `subjects`.
    fn widest(&self, here: Guard, subjects: &[Term]) -> Context {
        let room = self.allowance() as usize * self.plan.heuristics.context_per_effort;
        let mut widest = Context { facts: Vec::new(), horizon: self.terms.next() };
        let depths = (0..self.frames.len()).rev().take(4).map(Some);
        for depth in depths.chain([None]) {
            let wider = self.context_from(here, depth);
            let roots = [&wider.facts, subjects].concat();
            if self.terms.circuit_size(&roots, wider.horizon, room) >= room {
                if widest.facts.is_empty() {
                    widest = self.lightened(wider, subjects, room).unwrap_or(widest);
                }
                break;
            }
            widest = wider;
        }
        widest.horizon =
            subjects.iter().fold(widest.horizon, |horizon, &subject| horizon.min(subject));
        widest
    }

    /// A context with only its latest simple facts, if that makes it fit: a loop's count seldom
    /// depends on what its body computes.
    fn lightened(&self, mut context: Context, subjects: &[Term], room: usize) -> Option<Context> {
        let fits =
            |roots: &[Term], room| self.terms.circuit_size(roots, context.horizon, room) < room;
        context.facts.drain(..context.facts.len().saturating_sub(self.plan.heuristics.most_sifted));
        context.facts.retain(|&fact| fits(&[fact], room / 8));
        fits(&[&context.facts, subjects].concat(), room).then_some(context)
    }

    /// The widest context, with the ranges that the registers have on this path.
    pub fn context(&mut self, state: &State, subjects: &[Term]) -> Context {
        let mut widest = self.widest(state.guard, subjects);
        for value in state.registers.general {
            if value.range.single().is_none() && value.range != self.terms.range(value.term) {
                widest.facts.push(self.in_range(value));
            }
        }
        widest
    }

    fn in_range(&mut self, Value { term, range }: Value) -> Term {
        let (low, high) = range.ends();
        let (offset, width) = (
            self.terms.binary_with(Binary::Sub, term, low),
            self.terms.word(high.wrapping_sub(low)),
        );
        let beyond = self.terms.compare(Compare::LessUnsigned, width, offset);
        self.terms.negate(beyond)
    }

    /// Runs `ask`, whose questions can only lower a bound. So that one comes early, they are left
    /// undecided where they are large, and once the plan's curiosity is spent.
    pub fn out_of_curiosity<T>(&mut self, ask: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.meter.is_curious, true);
        let answer = ask(self);
        self.meter.is_curious = outer;
        answer
    }

    /// Whether `facts` contradict each other by their last few operations alone, products aside. The work is
    /// not held against the plan.
    pub fn is_plainly_false(&mut self, facts: &[Term]) -> bool {
        let (mut near, mut level) = (FxHashSet::default(), facts.to_vec());
        let is_product = |node| {
            matches!(
                node,
                Node::Binary(Binary::Mul | Binary::MulHighUnsigned | Binary::DivUnsigned, ..)
            )
        };
        while !level.is_empty() && near.len() < PLAIN_TERMS {
            level.retain(|&term| !is_product(self.terms.node(term)) && near.insert(term));
            level = level.iter().flat_map(|&term| self.terms.node(term).operands()).collect();
        }
        let operands = near.iter().flat_map(|&term| self.terms.node(term).operands());
        let far: BTreeSet<Term> =
            operands.chain(facts.iter().copied()).filter(|it| !near.contains(it)).collect();
        let free = |term: Term| (term, self.terms.variable(self.terms.range(term)));
        let free: FxHashMap<Term, Term> = far.into_iter().map(free).collect();
        let facts = self.terms.substitute(facts, |term| free.get(&term).copied());
        let began = self.asker.spent();
        let answer =
            self.asker.possible(&self.terms, &facts, Term::FIRST, self.plan.allowance.div_ceil(10));
        self.meter.effort_apart += self.asker.spent() - began;
        matches!(answer, Answer::Unsat(_))
    }

    pub fn ask(&mut self, context: &Context, also: &[Term]) -> Answer {
        let (began, facts) = (self.asker.spent(), [&context.facts, also].concat());
        let room = TERMS_PER_CURIOSITY * self.plan.curiosity as usize;
        let size =
            self.meter.is_curious.then(|| self.terms.circuit_size(&facts, context.horizon, room));
        if size.is_some_and(|size| size >= room || self.meter.curiosity >= self.plan.curiosity) {
            (self.findings.coarse, self.meter.unasked) = (true, self.meter.unasked + 1);
            return Answer::Unknown;
        }
        let starts = self.asker.starts();
        let answer = self.asker.possible(&self.terms, &facts, context.horizon, self.allowance());
        if let Some(size) = size.filter(|_| self.asker.starts() > starts) {
            self.meter.curiosity += self.asker.spent() - began + (size / ENCODED_PER_EFFORT) as u64;
        }
        // An induction's limit on work covers its inner loops' questions too.
        if self.trials > 0 {
            let effort = self.asker.spent() - began;
            self.meter.work += super::meter::WORK_PER_EFFORT * effort;
            self.meter.effort_apart += effort;
        }
        self.meter.undecided += u64::from(answer == Answer::Unknown);
        self.findings.coarse |= answer == Answer::Unknown;
        answer
    }

    /// Whether the innermost calls alone show that no execution gets here. That answer serves for
    /// every call like them.
    pub fn is_refuted_nearby(&mut self, here: Guard) -> bool {
        let room = 4 * self.allowance() as usize * self.plan.heuristics.context_per_effort;
        for depth in (0..self.frames.len()).rev().take(2) {
            let near = self.context_from(here, Some(depth));
            if self.terms.circuit_size(&near.facts, near.horizon, room) >= room {
                break;
            }
            match self.ask(&near, &[]) {
                Answer::Sat(_) => {}
                answer => return answer != Answer::Unknown,
            }
        }
        false
    }

    /// Whether no execution gets here.
    pub fn is_refuted(&mut self, here: Guard) -> bool {
        self.is_refuted_nearby(here) || {
            let wide = self.widest(here, &[]);
            matches!(self.ask(&wide, &[]), Answer::Unsat(_))
        }
    }

    /// Every value that `term` can have here, in order, unless they are more than `most`.
    pub fn solve_values(&mut self, state: &State, term: Term, most: usize) -> Option<Vec<u32>> {
        let mut context = self.context(state, &[term]);
        if context.horizon != Term::FIRST {
            return None;
        }
        let mut values = Vec::new();
        let mut misses = 0;
        while values.len() < most && misses < 4 {
            let value = match self.ask(&context, &[]) {
                Answer::Sat(model) => Evaluator::new(&self.terms, &model).value(term),
                Answer::Unsat(_) => {
                    values.sort_unstable();
                    return Some(values);
                }
                Answer::Unknown => return None,
            };
            // A pointer that goes anywhere is given up at once.
            misses +=
                usize::from(!self.problem.image.holds_code(crate::image::Address::of_code(value)));
            let is_it = self.terms.compare_with(Compare::Equal, term, value);
            context.facts.push(self.terms.negate(is_it));
            values.push(value);
        }
        None
    }

    /// A limit on `term` that holds in `context`, as low as the solver can show.
    pub fn greatest(&mut self, context: &Context, term: Term) -> u32 {
        self.greatest_within(context, term, self.terms.range(term).unsigned())
    }

    /// The same for a loop's iterations, of which only the magnitude is needed for a first bound.
    pub fn most_trips(&mut self, context: &Context, term: Term) -> u32 {
        let (mut low, high) = self.terms.range(term).unsigned();
        for step in MAGNITUDES.into_iter().filter(|&step| step <= high) {
            let below = self.terms.compare_with(Compare::LessUnsigned, term, step);
            let reaches = self.terms.negate(below);
            match self.ask(context, &[reaches]) {
                Answer::Unsat(_) => {
                    return self
                        .out_of_curiosity(|it| it.greatest_within(context, term, (low, step - 1)));
                }
                Answer::Sat(_) => low = low.max(step),
                Answer::Unknown => {}
            }
        }
        self.out_of_curiosity(|it| it.greatest_within(context, term, (low, high)))
    }

    fn greatest_within(
        &mut self,
        context: &Context,
        term: Term,
        (mut low, mut high): (u32, u32),
    ) -> u32 {
        // A range is usually tight, so its top is tried first, unless it only comes of a wrap.
        let mut middle =
            if high >> 31 == 0 { high } else { low.max(MODEST - 1).saturating_add(1) }.min(high);
        let mut is_top_tried = middle == high;
        while low < high {
            let below = self.terms.compare_with(Compare::LessUnsigned, term, middle);
            let reaches = self.terms.negate(below);
            match self.ask(context, &[reaches]) {
                Answer::Unsat(_) => high = middle - 1,
                Answer::Sat(_) => low = middle,
                Answer::Unknown => break,
            }
            middle =
                if high >> 31 == 0 || is_top_tried { low + (high - low).div_ceil(2) } else { high };
            is_top_tried = true;
        }
        high
    }
}
