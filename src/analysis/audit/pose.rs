//! Asks about one entry, in just the way that `wcet` and `replay` would with the same flags.

use super::{Entry, Firmware, Kind, stack};
use crate::analysis::wcet::one_iteration;
use crate::image::Address;
use crate::isa::{Fault, Register};
use crate::machine::{Kind as Memory, Machine};
use crate::scenario::boot::Ending;
use crate::scenario::{InputId, Options, Role, Scenario, ScenarioError, StateMode};
use crate::search::examine::{EXCEPTION_FRAME, Examination, examine};
use crate::search::{Budget, Hazard, HazardFound};

/// An entry's question, before the search.
pub struct Posing {
    pub scenario: Scenario,
    pub options: Options,
    /// The secrets that this entry has, each with its inputs.
    pub secrets: Vec<(String, Vec<InputId>)>,
    /// Those that had to be declared as inputs.
    pub declared: Vec<String>,
}

pub struct Examined {
    pub found: Examination,
    /// Start-up may wait for an interrupt, and the search runs none.
    pub needs_interrupts: bool,
}

impl Firmware {
    fn scenario(&self, entry: &Entry, options: &Options) -> Result<Scenario, ScenarioError> {
        match entry.kind {
            Kind::Handler | Kind::FaultHandler | Kind::DefaultHandler => {
                Scenario::after(&self.startup, options)
            }
            // A second boot would only stop at the same place.
            Kind::MainLoop
                if matches!(self.startup.ending, Some(Ending::MainLoop { .. }))
                    && self.startup.snapshot.pc() == entry.address =>
            {
                let mut startup = self.startup.clone();
                startup.reached_entry = true;
                Scenario::after(&startup, options)
            }
            _ => Scenario::new(self.startup.image.clone(), self.startup.target.clone(), options),
        }
    }

    pub fn pose(
        &self,
        entry: &Entry,
        secrets: &[String],
        budget: &Budget,
    ) -> Result<Posing, ScenarioError> {
        let mut options = Options {
            entry: entry.address.to_string(),
            until: entry.until.map(|until| until.to_string()),
            deadline: budget.deadline,
            ..self.options.clone()
        };
        if entry.kind == Kind::Startup {
            (options.no_boot, options.state) = (true, Some(StateMode::Boot));
            let deadlines = options.environment.deadlines.clone();
            options.environment = options.environment.annotations();
            options.environment.deadlines = deadlines;
        }
        let mut scenario = self.scenario(entry, &options)?;
        let secrets = if entry.kind == Kind::Startup { &[] } else { secrets };
        let mut declared = Vec::new();
        for name in secrets {
            if !inputs_named(&scenario, name).is_empty() {
                continue;
            }
            // A name that cannot be declared here may be another entry's argument.
            let mut wider = options.clone();
            wider.environment.add_input_flag(name)?;
            if let Ok(posed) = self.scenario(entry, &wider) {
                (scenario, options) = (posed, wider);
                declared.push(name.clone());
            }
        }
        let secrets = secrets.iter().map(|name| (name.clone(), inputs_named(&scenario, name)));
        let secrets = secrets.filter(|(_, inputs)| !inputs.is_empty()).collect();
        Ok(Posing { scenario, options, secrets, declared })
    }

    pub fn examine(&self, entry: &Entry, posing: &mut Posing, budget: &Budget) -> Examined {
        let secrets: Vec<_> = posing.secrets.iter().map(|(_, inputs)| inputs.clone()).collect();
        let span = one_iteration(&posing.scenario);
        let mut found = examine(&mut posing.scenario, span, &secrets, budget);
        let is_endless = |hazard: &HazardFound| hazard.hazard == Hazard::Endless;
        let needs_interrupts = entry.kind == Kind::Startup
            && self.raises_interrupts()
            && found.outcome.hazards.iter().any(is_endless);
        if needs_interrupts {
            (found.outcome.bound, found.stack_bytes, found.masked) = (None, None, None);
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
        if found.stack_bytes.is_none() && entry.kind != Kind::MainLoop {
            let frame = if entry.vectors.is_empty() { 0 } else { EXCEPTION_FRAME };
            found.stack_bytes =
                stack::by_calls(&self.program, entry.address).map(|bytes| bytes + frame);
        }
        if entry.kind == Kind::MainLoop {
            let start = posing.scenario.start.registers().general[Register::SP.index()];
            let callers = self.stack_top().and_then(|top| top.0.checked_sub(start));
            found.stack_bytes = found.stack_bytes.zip(callers).map(|(own, callers)| own + callers);
        }
        if found.outcome.bound.is_none() && entry.kind != Kind::MainLoop {
            found.registers.extend(self.registers_in_reach(entry.address));
        }
        Examined { found, needs_interrupts }
    }

    fn raises_interrupts(&self) -> bool {
        !Machine::from_snapshot(&self.startup.snapshot).enabled_exceptions().is_empty()
    }

    pub(super) fn stack_top(&self) -> Option<Address> {
        self.startup.image.vector_table().map(|table| table.stack)
    }

    /// The registers at constant addresses in a function and in all that it is known to call.
    fn registers_in_reach(&self, function: Address) -> impl Iterator<Item = Address> {
        let accesses = self
            .program
            .reachable_from(function)
            .into_iter()
            .flat_map(|function| &function.accesses);
        let is_register = |word: &Address| {
            matches!(self.startup.snapshot.map().kind_at(*word), Memory::Device | Memory::System)
        };
        accesses.map(|(_, access)| access.address.word()).filter(is_register)
    }
}

/// The arguments and declared inputs that are `name`, its parts, or what it points at. Freed state
/// does not count, since that may be only some of a variable.
fn inputs_named(scenario: &Scenario, name: &str) -> Vec<InputId> {
    let is_named = |id: &InputId| {
        let input = scenario.input(*id);
        let rest = input.name.trim_start_matches(['*', '(']).strip_prefix(name);
        matches!(input.role, Role::Argument | Role::Declared)
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', '-', ')']))
    };
    scenario.ids().filter(is_named).collect()
}
