//! The wait states, caches and bus dividers that the registers may be set to.

use super::processor::{Stop, Symbolic};
use crate::bound::ending::Gap;
use crate::bound::symbolic::graph::candidates;
use crate::image::Address;
use crate::isa::Processor;
use crate::machine::Bank;
use crate::timing::{Event, Settings};
use crate::value::{Binary, Compare, Domain, Logic, Value};
use std::collections::BTreeSet;

/// The state splits by no more combinations of the registers' values than this.
const MOST_SPLITS: usize = 128;
/// No more than this are covered at all. Each that behaves in its own way has the graph timed again.
const MOST_COMBINED: usize = 1 << 14;

/// The bits of one register that time depends on.
struct Choice {
    register: Address,
    value: Value,
    /// Sorted.
    listed: Vec<u32>,
}

impl Symbolic<'_, '_> {
    /// `None` if they have more than `most` combinations.
    fn choices(&mut self, mut most: usize) -> Option<Vec<Choice>> {
        let model = &self.graph.chip.model;
        let each = model.setting_registers().map(|register| {
            let stored = self.stored(register);
            let value = self.binary_with(Binary::And, stored, model.setting_bits(register));
            let listed =
                candidates::listed(&self.graph.terms, &self.state.facts, value, most, false)?;
            most /= listed.len().max(1);
            Some(Choice { register, value, listed })
        });
        each.collect()
    }

    fn settings_of(&self, choices: &[Choice], values: &[u32]) -> Settings {
        self.graph.chip.model.settings(|register| {
            choices.iter().position(|it| it.register == register).map_or(0, |index| values[index])
        })
    }

    /// The settings as the registers have them now. The state splits by those that it can have.
    pub fn settings(&mut self) -> Result<Settings, Stop> {
        let (choices, mut values) = (self.choices(MOST_SPLITS).ok_or(Gap::UnknownSetting)?, vec![]);
        for Choice { value, listed, .. } in &choices {
            let mut left = &listed[..];
            while left.len() > 1 {
                let (low, high) = left.split_at(left.len() / 2);
                let is_low = self.compare_with(Compare::LessUnsigned, *value, high[0]);
                left = if self.decide(is_low)? { low } else { high };
            }
            values.push(*left.first().ok_or(Stop::Infeasible)?);
        }
        Ok(self.settings_of(&choices, &values))
    }

    /// The same, or all that it can have at once if they are too many to split by.
    pub fn possible_settings(&mut self) -> Result<BTreeSet<Settings>, Stop> {
        if self.choices(MOST_SPLITS).is_some() {
            return Ok([self.settings()?].into());
        }
        let choices = self.choices(MOST_COMBINED).ok_or(Gap::UnknownSetting)?;
        Ok(combinations(&choices).iter().map(|values| self.settings_of(&choices, values)).collect())
    }

    /// Lets a handler or a task overwrite what has just been stored to this register.
    pub fn let_settings_change(&mut self, register: Address) -> Result<(), Stop> {
        let own = self.stored(register);
        self.let_change(register);
        if self.stored(register) == own {
            return Ok(());
        }
        let choices = self.choices(MOST_SPLITS).ok_or(Gap::UnknownSetting)?;
        let events = combinations(&choices).into_iter().map(|values| {
            let holds = choices.iter().zip(&values).fold(Value::TRUE, |all, (choice, &value)| {
                let is_it = self.compare_with(Compare::Equal, choice.value, value);
                self.logic(Logic::And, all, is_it)
            });
            (holds, Event::configure(0, self.settings_of(&choices, &values)))
        });
        let events = events.collect();
        self.emit_one_of(events)
    }
}

fn combinations(choices: &[Choice]) -> Vec<Vec<u32>> {
    choices.iter().fold(vec![Vec::new()], |some, choice| {
        let with = |&value| some.iter().map(move |values| [&values[..], &[value]].concat());
        choice.listed.iter().flat_map(with).collect()
    })
}
