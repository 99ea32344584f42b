//! What is known of the caches and the clock phase on all the paths to a point.
//!
//! A line's age is the number of other places of its set that were used since its own. Both of its
//! limits are kept, so sure hits and sure misses are found (Ferdinand's must and may analyses).

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Geometry, Store, lines_from, nearness};
use crate::timing::access::Line;
use crate::timing::context::{NEAR_LINES, Question};
use crate::timing::{Cycles, Event, Model, Settings};

/// The age of a line that is not in the cache.
const GONE: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Age {
    least: u8,
    most: u8,
}

/// What is known of one cache.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Known {
    /// `None` while nothing is listed, so that a chip without caches never allocates.
    ages: Option<Arc<Vec<(Line, Age)>>>,
    /// Whether a line that is not listed is surely absent.
    is_complete: bool,
}

impl Known {
    fn listed(&self) -> &[(Line, Age)] {
        self.ages.as_ref().map_or(&[], |ages| ages)
    }

    fn age(&self, line: Option<Line>) -> Age {
        let Some(line) = line else { return Age { least: 0, most: GONE } };
        match self.listed().binary_search_by_key(&line, |&(line, _)| line) {
            Ok(index) => self.listed()[index].1,
            Err(_) => self.unlisted(),
        }
    }

    fn unlisted(&self) -> Age {
        Age { least: if self.is_complete { GONE } else { 0 }, most: GONE }
    }

    /// Lists `ages`, which are in order, less those that say nothing.
    fn list(mut ages: Vec<(Line, Age)>, is_complete: bool) -> Self {
        ages.retain_mut(|(_, age)| {
            age.least = if is_complete { age.least } else { 0 };
            GONE != if is_complete { age.least } else { age.most }
        });
        Self { ages: (!ages.is_empty()).then(|| Arc::new(ages)), is_complete }
    }

    /// Each line that either lists, in order, with its age in both.
    fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Line, [Age; 2])> {
        let mut lists = [self, other].map(|it| (it.listed(), it.unlisted()));
        std::iter::from_fn(move || {
            let line = lists.iter().filter_map(|it| Some(it.0.first()?.0)).min()?;
            let ages = lists.each_mut().map(|(rest, unlisted)| match **rest {
                [(first, age), ..] if first == line => {
                    *rest = &rest[1..];
                    age
                }
                _ => *unlisted,
            });
            Some((line, ages))
        })
    }

    fn join(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        let ages = self.beside(other).map(|(line, [a, b])| {
            (line, Age { least: a.least.min(b.least), most: a.most.max(b.most) })
        });
        Self::list(ages.collect(), self.is_complete && other.is_complete)
    }

    /// Uses a line, or some line, and gives the least and the most misses that this can cause.
    fn touch(&mut self, geometry: Geometry, line: Option<Line>) -> (u8, u8) {
        let Geometry { sets, ways, is_lru, .. } = geometry;
        let (own, group) = (self.age(line), line.map(|it| geometry.group(it)));
        let mut ages = Vec::with_capacity(self.listed().len() + 1);
        ages.extend_from_slice(self.listed());
        // A place is there if any of its lines is, and is as old as that one.
        let first = ages.partition_point(|it| Some(geometry.group(it.0)) < group);
        let count =
            ages[first..].iter().take_while(|it| Some(geometry.group(it.0)) == group).count();
        let sharing = first..first + count;
        let used = ages[sharing.clone()].iter().fold(own, |place, (_, age)| Age {
            least: place.least.min(age.least),
            most: place.most.min(age.most),
        });
        let older = |age: u8| if u32::from(age) + 1 < ways { age + 1 } else { GONE };
        let set = group.filter(|_| sets > 1).map(|it| it % sets);
        for (index, (other, age)) in ages.iter_mut().enumerate() {
            if sharing.contains(&index) {
                *age = Age { least: 0, most: if age.most == GONE { GONE } else { 0 } };
            } else if set.is_some_and(|it| it != geometry.group(*other) % sets) {
                continue;
            } else if is_lru {
                age.most = if age.most < used.most { older(age.most) } else { age.most };
                age.least = if age.least <= used.least { older(age.least) } else { age.least };
            } else if used.most == GONE {
                age.most = GONE;
            }
        }
        if let Some(line) = line {
            let latest = (line, Age { least: 0, most: 0 });
            match ages.binary_search_by_key(&line, |it| it.0) {
                Ok(place) => ages[place] = latest,
                Err(place) => ages.insert(place, latest),
            }
        }
        *self = Self::list(ages, self.is_complete && line.is_some());
        ((own.least == GONE).into(), (own.most == GONE).into())
    }
}

/// A set of cache contents and clock phases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KnownCaches {
    stores: [Known; 3],
    /// The phase is known modulo `period`, which is a power of two.
    phase: u8,
    period: u8,
}

impl KnownCaches {
    /// Any contents, at any phase.
    pub fn unknown() -> Self {
        Self { stores: Default::default(), phase: 0, period: 1 }
    }

    /// Empty caches at phase zero, as a replay starts.
    pub fn cold() -> Self {
        let stores = std::array::from_fn(|_| Known { ages: None, is_complete: true });
        Self { stores, phase: 0, period: super::LONGEST_PERIOD }
    }

    /// A set that holds both.
    pub fn join(&self, other: &Self) -> Self {
        let mut period = self.period.min(other.period);
        while self.phase % period != other.phase % period {
            period /= 2;
        }
        let stores = std::array::from_fn(|store| self.stores[store].join(&other.stores[store]));
        Self { stores, phase: self.phase % period, period }
    }

    /// About how many cycles of sure hits these would lose by a join with `other`. A line that grows older
    /// counts in part.
    pub fn loss_to(&self, other: &Self, model: &Model, settings: Settings) -> u64 {
        let of_store = |store: Store| {
            let [own, theirs] = [self, other].map(|it| &it.stores[store as usize]);
            let ways = store.geometry(model).ways;
            let aged = own.beside(theirs).map(|(_, ages)| {
                let [before, after] = ages.map(|it| u32::from(it.most).min(ways));
                u64::from(after.saturating_sub(before))
            });
            let price = u64::from(model.price_of_miss(settings, store));
            (aged.sum::<u64>() * price).div_ceil(ways.into())
        };
        [Store::Instructions, Store::Data, Store::Buffer].into_iter().map(of_store).sum()
    }

    /// Lets time pass that no transition accounts for.
    pub fn elapse(&mut self, cycles: Cycles) {
        self.phase = self.phase.wrapping_add(cycles.0 as u8) % self.period;
    }

    /// Gives every answer that is possible. Whichever is followed must then be passed to `learn`.
    /// `used` is told each line that is used and whether it may miss, or `None` where the store may
    /// lose any line.
    pub(in crate::timing) fn answers(
        &mut self,
        model: &Model,
        events: &[Event],
        question: Question,
        mut used: impl FnMut(Store, Option<Line>, bool),
    ) -> std::iter::StepBy<RangeInclusive<u8>> {
        let mut touch = |store: Store, line| {
            let misses = self.stores[store as usize].touch(store.geometry(model), line);
            used(store, line, misses.1 > 0);
            misses
        };
        let (least, most) = match question {
            Question::Fetch(line) => touch(Store::Instructions, Some(line)),
            Question::Loads { store, event, pieces } => lines_from(model, events, event)
                .take(pieces.into())
                .map(|line| touch(store, line))
                .fold((0, 0), |sum, misses| (sum.0 + misses.0, sum.1 + misses.1)),
            Question::Near { event, line } => nearness(model, events, event, line)
                .map_or((0, NEAR_LINES), |answer| (answer, answer)),
            Question::Phase { after, divider } => {
                let known = self.period.min(divider);
                return (self.phase.wrapping_add(after) % known..=divider - 1)
                    .step_by(known.into());
            }
            Question::Mispredicts { .. } => (0, 1),
            Question::Disturb(store) => {
                touch(store, None);
                (0, 0)
            }
            Question::Flush(store) => {
                self.stores[store as usize] = Known { ages: None, is_complete: true };
                used(store, None, false);
                (0, 0)
            }
        };
        (least..=most).step_by(1)
    }

    pub(in crate::timing) fn learn(&mut self, question: Question, answer: u8) {
        if let Question::Phase { after, divider } = question
            && divider > self.period
        {
            (self.phase, self.period) = (answer.wrapping_sub(after) % divider, divider);
        }
    }
}
