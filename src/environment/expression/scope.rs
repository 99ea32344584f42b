//! The names that expressions can use.

use rustc_hash::FxHashMap;

use super::{ExpressionError, Load, Source};
use crate::environment::value_type::quoted;
use crate::environment::{Limits, ValueType};
use crate::target::yaml::suggestion;

/// An input, output or variable, or one element of it.
#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    /// Its value in the present iteration.
    pub load: Load,
    pub value_type: ValueType,
    pub limits: Limits,
    pub each_read: bool,
}

impl Operand {
    /// Its value in the iteration before, which a variable does not keep.
    pub fn previous(&self) -> Option<Load> {
        let source = match self.load.source {
            Source::Input => Source::PreviousInput,
            Source::Output => Source::PreviousOutput,
            _ => return None,
        };
        Some(Load { source, ..self.load })
    }

    /// The least and greatest value of an integer, now or in the iteration before.
    pub(super) fn interval(&self, is_previous: bool) -> (i128, i128) {
        let listed =
            self.limits.range.as_ref().map(|ends| &ends[..]).or(self.limits.values.as_deref());
        let Some(listed) = listed else { return self.value_type.extremes() };
        let start = self.limits.start.filter(|_| is_previous);
        let wholes = listed.iter().chain(&start).map(|&raw| self.value_type.whole(raw));
        wholes.fold((i128::MAX, i128::MIN), |(low, high), whole| (low.min(whole), high.max(whole)))
    }
}

pub struct Scope<'a> {
    operands: &'a [Operand],
    by_name: FxHashMap<&'a str, &'a Operand>,
    constants: FxHashMap<&'a str, i128>,
}

impl<'a> Scope<'a> {
    pub fn new(operands: &'a [Operand]) -> Self {
        let by_name = operands.iter().map(|operand| (operand.name.as_str(), operand)).collect();
        let names = operands.iter().flat_map(|operand| operand.value_type.names());
        let enumerated = names.map(|(name, value)| (name.as_str(), (*value).into()));
        let constants = [("false", 0), ("true", 1)].into_iter().chain(enumerated).collect();
        Self { operands, by_name, constants }
    }

    pub(super) fn operand(&self, name: &str) -> Option<&'a Operand> {
        self.by_name.get(name).copied()
    }

    /// A truth, or a value of an operand's enumeration, with or without C++'s qualifier.
    pub(super) fn constant(&self, name: &str) -> Option<i128> {
        self.constants.get(name).or_else(|| self.constants.get(name.rsplit("::").next()?)).copied()
    }

    pub(super) fn unknown(&self, name: &str) -> ExpressionError {
        let mut constants: Vec<&str> = self.constants.keys().copied().collect();
        constants.retain(|name| !matches!(*name, "true" | "false"));
        constants.sort_unstable();
        let known = self.operands.iter().map(|operand| operand.name.as_str()).chain(constants);
        ExpressionError::UnknownName { name: quoted(name), suggestion: suggestion(name, known) }
    }
}
