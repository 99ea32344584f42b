//! Stores that may land outside their array, or on saved registers.

use super::access::{FEW_POINTERS, Many};
use super::processor::{Stop, Symbolic};
use crate::bound::dag::Cause;
use crate::bound::ending::Hazard;
use crate::bound::symbolic::graph::{Key, candidates};
use crate::facts::common_stride;
use crate::image::Address;
use crate::isa::{Processor, Size};
use crate::machine::Kind;
use crate::problem::{array_at, objects_of_store};
use crate::value::{Binary, Compare, Domain, Logic, Node, Range, Term, Terms, Value};

/// How far before an array the constant part of an address in it may lie.
const MOST_BIAS: u32 = 4;
/// How many operations before an address its base is looked for.
const DEEPEST_BASE: u32 = 6;
/// A walk that leaves a frame first comes within so many bytes of it.
const NEAR: u32 = 8;

/// A number that divides every difference between two values of `term`.
fn stride_of(terms: &Terms, term: Term, depth: u32) -> u32 {
    let of = |part| stride_of(terms, part, depth - 1);
    let by_bits = 1u32.checked_shl(terms.range(term).known_bits().0.trailing_ones()).unwrap_or(0);
    let by_form = match terms.node(term) {
        _ if depth == 0 || by_bits == 0 => None,
        Node::Binary(Binary::Add | Binary::Sub, a, b) => Some(common_stride(of(a), of(b))),
        Node::Binary(Binary::Mul, a, b) => {
            terms.known(b).and_then(|by| of(a).checked_mul((by as i32).unsigned_abs()))
        }
        Node::Binary(Binary::ShiftLeft, a, b) => {
            terms.known(b).and_then(|by| of(a).checked_mul(1u32.checked_shl(by)?))
        }
        _ => None,
    };
    by_form.map_or(by_bits, |it| it.max(by_bits))
}

impl Symbolic<'_, '_> {
    /// Remembers the address that one of `parts` is, or was computed from.
    pub fn note_origin(&mut self, sum: Value, parts: [Value; 2]) {
        let origin = parts.iter().find_map(|part| match part.range.single() {
            Some(at) => (self.graph.chip.map.kind_at(Address(at)) == Kind::Ram).then_some(at),
            None => self.records.origins.get(&part.term).copied(),
        });
        self.records.origins.extend(origin.map(|origin| (sum.term, origin)));
    }

    /// Whether `address` is from `first` to `last` on this path.
    pub fn lies_within(&mut self, address: Value, first: u32, last: u32) -> Result<bool, Stop> {
        let (range, inside) = (self.pinned(address)?, Range::between(first, last));
        if range.meet(inside).is_none() || range.within(inside) {
            return Ok(range.within(inside));
        }
        let offset = self.binary_with(Binary::Sub, address, first);
        let condition = self.compare_with(Compare::LessUnsigned, offset, last - first + 1);
        match self.pinned(condition)?.single() {
            Some(truth) if self.pins.iter().any(|&(term, _)| term == condition.term) => {
                Ok(truth != 0)
            }
            _ => {
                let outside = Range::between(last.wrapping_add(1), first.wrapping_sub(1));
                Err(Stop::Split { condition, subject: Some((address.term, [inside, outside])) })
            }
        }
    }

    /// The frame that a pointer is based in, whichever way it was computed.
    fn frame_behind(&self, pointer: Term, depth: u32) -> Option<std::ops::Range<u32>> {
        let (terms, behind) =
            (&self.graph.terms, |part| self.frame_behind(part, depth.checked_sub(1)?));
        let (low, high) = terms.range(pointer).unsigned();
        self.state.frame_of(low).filter(|frame| high <= frame.end).or_else(|| {
            match terms.node(pointer) {
                Node::Binary(Binary::Add, a, b) => behind(b).or_else(|| behind(a)),
                Node::Binary(Binary::Sub, a, b) => behind(a).filter(|_| behind(b).is_none()),
                Node::Select(_, a, b) => {
                    behind(a).filter(|frame| behind(b).as_ref() == Some(frame))
                }
                _ => None,
            }
        })
    }

    /// The frame that this instruction has indexed, if it has now come to the registers saved above that.
    fn frame_overrun(&self, address: Value) -> Option<std::ops::Range<u32>> {
        let (at, mut saved) = (address.range.single()?, self.state.saved.iter());
        let saved = saved.find(|it| !it.may_hold_locals && (it.first..=it.link).contains(&at))?;
        let frame = self.state.frame_of(saved.first)?;
        self.records.in_frames.contains(&(self.state.pc, frame.start)).then_some(frame)
    }

    /// The innermost frame, if this instruction has indexed it and has now come to the unused stack below.
    fn frame_underrun(&self, address: Value) -> Option<std::ops::Range<u32>> {
        let frame = self.state.frame_of(self.state.stack_pointer()?)?;
        let (low, high) = address.range.unsigned();
        let is_below = (frame.start.saturating_sub(frame.len() as u32)..frame.start).contains(&low)
            && high < frame.end
            && self.records.in_frames.contains(&(self.state.pc, frame.start))
            && self.graph.problem.program().may_be_new_frame(Address(low));
        is_below.then_some(frame)
    }

    /// If the plan says so, ends the paths on which an index takes an access out of the frame that it is
    /// based in. No local array is larger than that, so this limits the loops that walk one.
    pub fn keep_to_frame(
        &mut self,
        address: Value,
        size: Size,
        hazard: Hazard,
    ) -> Result<(), Stop> {
        let frame =
            address.range.single().is_none().then(|| self.frame_behind(address.term, DEEPEST_BASE));
        if let Some(at) = address.range.single().filter(|_| self.may_walk)
            && let Some(frame) = self.state.frame_of(at).filter(|it| it.contains(&at))
        {
            self.records.in_frames.insert((self.state.pc, frame.start));
        }
        let frame = frame.flatten().or_else(|| self.frame_overrun(address));
        let frame = frame.or_else(|| self.frame_underrun(address));
        let Some(frame) = frame.filter(|it| it.len() >= size.bytes() as usize) else {
            return Ok(());
        };
        let last = frame.end - size.bytes();
        let (inside, pc) = (Range::between(frame.start, last), self.state.pc);
        // A constant that is taken off the index can put the base in another frame than the array.
        if address.range.meet(inside).is_some() {
            self.records.in_frames.insert((pc, frame.start));
        } else if !self.records.in_frames.contains(&(pc, frame.start)) {
            return Ok(());
        }
        let kept_to = self.records.learned.kept_to.objects.entry(pc).or_default();
        kept_to.insert((frame.start, frame.end));
        // What else a load reads is not recorded, so a replay only watches it near the frame.
        if hazard == Hazard::OutOfBoundsLoad {
            kept_to.extend([
                (0, frame.start.saturating_sub(NEAR)),
                (frame.end.saturating_add(NEAR), u32::MAX),
            ]);
        }
        if address.range.within(inside) {
            return Ok(());
        }
        self.graph.findings.may_leave_frame = true;
        if self.graph.plan.confine_to_frames && !self.lies_within(address, frame.start, last)? {
            return Err(Stop::Exit(Cause::Hazard(hazard), Some(address.term)));
        }
        Ok(())
    }

    /// Gives each of a few pointers a path of its own, if an index may take a store out of the array that
    /// it points into.
    pub fn by_array(&mut self, address: Value) -> Result<Value, Stop> {
        let (problem, terms, facts) = (self.graph.problem, &self.graph.terms, &self.state.facts);
        let (sum, offset) = terms.linear(address.term);
        let Some(Node::Binary(Binary::Add, a, b)) = sum.map(|it| terms.node(it)) else {
            return Ok(address);
        };
        let arrays = &mut self.records.learned.arrays;
        let found = [[a, b], [b, a]].into_iter().find_map(|parts| {
            let [pointer, index] = parts.map(|it| facts.refine(terms, terms.value(it)));
            let is_choice = matches!(terms.node(pointer.term), Node::Select(..));
            let bases = is_choice
                .then(|| candidates::listed(terms, facts, pointer, FEW_POINTERS, false))??;
            let may_leave = |base: &u32| {
                let first = Address(base.wrapping_add(offset));
                let array = *arrays.entry(first).or_insert_with(|| array_at(problem, first));
                array.is_some_and(|(_, end)| index.range.unsigned().1 >= end - first.0)
            };
            bases.iter().any(may_leave).then_some((pointer, index, bases))
        });
        let Some((pointer, index, bases)) = found else { return Ok(address) };
        for base in bases {
            let is_it = self.compare_with(Compare::Equal, pointer, base);
            if self.decide(is_it)? {
                return Ok(self.binary_with(Binary::Add, index, base.wrapping_add(offset)));
            }
        }
        Err(Stop::Infeasible)
    }

    /// Ends the paths on which a store leaves its array, if the plan says so or it could land
    /// almost anywhere. Returns whether it has an array.
    pub fn keep_to_object(
        &mut self,
        address: Value,
        size: Size,
        many: &Many,
    ) -> Result<bool, Stop> {
        let (problem, (low, high)) = (self.graph.problem, many.ends());
        let base = Address(self.graph.terms.linear(address.term).1);
        let arrays = &mut self.records.learned.arrays;
        let mut array =
            |address| *arrays.entry(address).or_insert_with(|| array_at(problem, address));
        let holds_all =
            |&(first, end): &(u32, u32)| first <= low && high.saturating_add(size.bytes()) <= end;
        if let Some(holder) = array(Address(low)).filter(holds_all) {
            self.records.learned.kept_to.objects.entry(self.state.pc).or_default().insert(holder);
            if let Some(base) = self.base {
                self.records.learned.indexed.entry((self.state.pc, base)).or_insert(holder);
            }
            return Ok(true);
        }
        // A compiler folds the -1 of `a[i - 1]` into the base, which then lies just before the array.
        let starts_there =
            |address: Address| array(address).filter(|(first, _)| *first == address.0);
        let extent = (0..=MOST_BIAS)
            .map(|bias| base.plus(bias))
            .find_map(starts_there)
            .or_else(|| array(base))
            .or_else(|| problem.unnamed_array(base).filter(|_| many.listed.is_none()));
        // Where the constant is only an offset from some pointer, it names no array that is in reach.
        // A split may have parted these addresses from those in the array.
        let was_split = self.pins.iter().any(|&(term, _)| term == address.term);
        let reach = if was_split { self.graph.terms.range(address.term) } else { many.range };
        let may_hold = |(first, end): (u32, u32)| {
            end - first >= size.bytes()
                && reach.meet(Range::between(first, end - size.bytes())).is_some()
        };
        let in_reach = |&(first, end): &(u32, u32)| {
            may_hold((first, end))
                && self.graph.chip.map.kind_at(Address(first)) == Kind::Ram
                && (was_split || many.touches(first, end - size.bytes()))
        };
        // An index that an unrolled loop has counted up may by now lie in the next array.
        let site = self.base.map(|base| (self.state.pc, base));
        let earlier = site.and_then(|site| self.records.learned.indexed.get(&site).copied());
        let Some((first, end)) = earlier.or(extent.filter(in_reach)) else { return Ok(false) };
        self.records.learned.indexed.extend(site.map(|site| (site, (first, end))));
        self.records.learned.kept_to.objects.entry(self.state.pc).or_default().insert((first, end));
        if !self.graph.plan.confine_stores && many.listed.is_some() {
            let spent = self.graph.spent();
            self.graph.findings.out_of_bounds_at.get_or_insert(spent);
            return Ok(true);
        }
        // The constant of `a[(i + 5) % 3]` or of `b[i - 10]` may lie in another array.
        let origin = self.records.origins.get(&address.term).copied().or(self.base);
        let stride = stride_of(&self.graph.terms, address.term, DEEPEST_BASE);
        let constants = [origin.map_or(base, Address), base];
        let others = problem.image.arrays_meant(constants, size.bytes(), stride).into_iter();
        let others = others.map(|it| (it.first, it.end));
        let mut allowed = vec![(first, end)];
        for array in others
            .chain(objects_of_store(problem, self.state.pc, constants))
            .filter(|&it| may_hold(it))
        {
            let is_known = allowed.iter().any(|it| it.0 <= array.0 && array.1 <= it.1);
            allowed.extend((!is_known).then_some(array));
        }
        self.records.learned.kept_to.objects.entry(self.state.pc).or_default().extend(&allowed);
        for (first, end) in allowed {
            if self.lies_within(address, first, end - size.bytes())? {
                return Ok(true);
            }
        }
        Err(Stop::Exit(Cause::Hazard(Hazard::OutOfBoundsStore), Some(address.term)))
    }

    /// Ends the paths on which a store that can reach the last saved registers lands on them.
    pub fn spare_frames(
        &mut self,
        address: Value,
        size: Size,
        many: &mut Many,
    ) -> Result<(), Stop> {
        let (reach, mut hits) = (size.bytes() - 1, Value::FALSE);
        for saved in self.state.saved.clone() {
            let (last, next_to_last) =
                (saved.link.saturating_add(3), saved.link.saturating_sub(4).max(saved.first));
            let telling = if saved.may_hold_locals { saved.link } else { saved.first };
            let mut starts = [(telling, saved.first), (next_to_last, next_to_last)].into_iter();
            let Some((_, first)) =
                starts.find(|(word, _)| many.touches(word.saturating_sub(reach), last))
            else {
                continue;
            };
            let first = first.saturating_sub(reach);
            let offset = self.binary_with(Binary::Sub, address, first);
            let here = self.compare_with(Compare::LessUnsigned, offset, last - first + 1);
            hits = self.logic(Logic::Or, hits, here);
            if let Some(listed) = &mut many.listed {
                listed.retain(|address| !(first..=last).contains(address));
            }
        }
        match self.decide(hits)? {
            true => Err(Stop::Exit(Cause::Hazard(Hazard::FrameOverwrite), Some(address.term))),
            false => Ok(()),
        }
    }

    pub fn weak_update(&mut self, first: Address, last: Address) {
        self.graph.forget(self.state, (Key::of(first), Key::of(last)));
    }
}
