//! Makes one state of several that have come to the same place.

use super::builder::Builder;
use super::floats::{Floats, Merged};
use super::memory::{Cell, Key};
use super::scan::unnarrowed;
use super::state::{BITS, State, choose, values_of};
use crate::isa::Size;
use crate::value::{Domain, Term, Terms};
use std::rc::Rc;

impl Builder<'_> {
    pub fn merge_all(&mut self, mut states: Vec<Box<State>>) -> Option<Box<State>> {
        // The latest forks are undone first, so that guards shrink as they grew.
        states.sort_by_key(|state| state.guard);
        let last = states.pop()?;
        states.into_iter().rev().try_fold(last, |merged, state| {
            self.check_limits().ok().map(|()| self.merge(merged, state))
        })
    }

    fn merge(&mut self, mut a: Box<State>, mut b: Box<State>) -> Box<State> {
        let node = self.close(&mut a, 1);
        self.close_at(&mut b, node);
        let (guard, on_a) = self.guards.merge(&mut self.terms, a.guard, b.guard);
        let (mut words, has_floats) = (Vec::new(), !(a.floats.is_empty() && b.floats.is_empty()));
        for key in a.memory.differences(&b.memory) {
            let cell = match self.is_dead(&a, key) && self.is_dead(&b, key) {
                true => None,
                false => self.merge_cells(&a, &b, key, on_a),
            };
            if has_floats
                && let Some(Cell::Whole(both)) = cell
                && let (Cell::Whole(ours), Cell::Whole(theirs)) =
                    (self.peek(&a, key), self.peek(&b, key))
            {
                words.push(Merged { sides: [ours, theirs], both });
            }
            a.memory.set(key, cell.unwrap_or(Cell::Unknown));
            self.meter.work += 1;
        }
        let pairs = values_of(&mut a.registers).into_iter().zip(values_of(&mut b.registers));
        for (index, (ours, theirs)) in
            pairs.enumerate().filter(|(_, (ours, theirs))| ours != theirs)
        {
            let on_ours = unnarrowed(&mut self.terms, &a.facts, *ours, theirs.term);
            let on_theirs = unnarrowed(&mut self.terms, &b.facts, *theirs, ours.term);
            let both = choose(&mut self.terms, on_a, on_ours, on_theirs, BITS.contains(&index));
            words.extend(has_floats.then_some(Merged { sides: [*ours, *theirs], both }));
            *ours = both;
        }
        a.floats =
            Floats::join(&mut self.terms, [&a, &b].map(|it| (&it.floats, &it.facts)), &words);
        for &stretch in b.forgotten.iter() {
            if !a.forgotten.contains(&stretch) {
                Rc::make_mut(&mut a.forgotten).push(stretch);
            }
        }
        a.looked_up = None;
        a.passed.join(&b.passed);
        a.saved.retain(|saved| b.saved.contains(saved));
        (a.facts, a.guard) = (a.facts.join(&b.facts), guard);
        (a.busy, a.surely_busy) =
            (self.terms.select_bit(on_a, a.busy, b.busy), a.surely_busy.min(b.surely_busy));
        self.meter.work += 4;
        a
    }

    fn merge_cells(&mut self, a: &State, b: &State, key: Key, on_a: Term) -> Option<Cell> {
        let (ours, theirs) = (self.peek(a, key), self.peek(b, key));
        let piece = |terms: &mut Terms, offset, size| {
            let ours = ours.read(&mut a.tracker(terms), offset, size)?;
            let theirs = theirs.read(&mut b.tracker(terms), offset, size)?;
            Some(choose(terms, on_a, ours, theirs, false))
        };
        if let (Cell::Whole(_), Cell::Whole(_)) = (&ours, &theirs) {
            return piece(&mut self.terms, 0, Size::Word).map(Cell::Whole);
        }
        let layout = Cell::common_layout(ours.layout(), theirs.layout());
        let pieces = layout
            .into_iter()
            .map(|(offset, size)| Some((offset, size, piece(&mut self.terms, offset, size)?)));
        pieces.collect::<Option<_>>().map(Cell::from_pieces)
    }
}
