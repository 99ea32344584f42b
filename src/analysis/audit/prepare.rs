//! Asks about one entry, in just the way that `wcet` and `replay` would with the same flags.

use super::{Entry, Firmware, Kind};
use crate::boot::Ending;
use crate::bound::Budget;
use crate::kernel::Task;
use crate::problem::{InputId, Options, Problem, ProblemError, Role, Startup, StateMode};
use crate::replay::{build_problem, build_problem_after};

/// An entry's question, before the search.
pub struct Preparation {
    pub problem: Problem,
    pub options: Options,
    /// The secrets that this entry has, each with its inputs.
    pub secrets: Vec<(String, Vec<InputId>)>,
    /// Those that had to be declared as inputs.
    pub declared: Vec<String>,
}

impl Firmware {
    fn problem(&self, entry: &Entry, options: &Options) -> Result<Problem, ProblemError> {
        match entry.kind {
            Kind::Task | Kind::Handler | Kind::FaultHandler | Kind::DefaultHandler => {
                build_problem_after(&self.startup, options)
            }
            Kind::MainLoop if self.is_at(entry) => {
                build_problem_after(&self.before(entry), options)
            }
            // A second boot would only stop at the same place.
            Kind::Function
                if options.after_boot
                    || self.startup.has_run
                        && !self.startup.first_runs.contains_key(&entry.address) =>
            {
                build_problem_after(&self.startup, options)
            }
            _ => build_problem(self.startup.image.clone(), self.startup.target.clone(), options),
        }
    }

    fn is_at(&self, entry: &Entry) -> bool {
        matches!(self.startup.ending, Some(Ending::MainLoop { .. }))
            && self.startup.snapshot.pc() == entry.address
    }

    /// The start-up that an entry's question follows, where one boot serves.
    pub(super) fn before(&self, entry: &Entry) -> Startup {
        let mut startup = self.startup.clone();
        startup.reached_entry = entry.kind == Kind::MainLoop && self.is_at(entry);
        startup
    }

    pub(super) fn options_for(&self, entry: &Entry, budget: &Budget) -> Options {
        let is_task =
            entry.kind == Kind::Task && self.task(entry).is_some_and(|it| it.activation.is_some());
        Options {
            entry: if is_task { entry.name.clone() } else { entry.address.to_string() },
            until: entry.until.map(|until| until.to_string()),
            // A boot for each of an image's functions would take time quadratic in its size.
            after_boot: entry.is_one_of_all
                && self.startup.first_runs.contains_key(&entry.address)
                && self.options.state() != StateMode::Boot,
            deadline: budget.deadline,
            ..self.options.clone()
        }
    }

    pub fn task(&self, entry: &Entry) -> Option<&Task> {
        self.startup
            .system
            .tasks
            .iter()
            .find(|task| entry.kind == Kind::Task && task.name == entry.name)
    }

    pub fn prepare(
        &self,
        entry: &Entry,
        secrets: &[String],
        budget: &Budget,
    ) -> Result<Preparation, ProblemError> {
        let mut options = self.options_for(entry, budget);
        if entry.kind == Kind::Startup {
            (options.no_boot, options.state) = (true, Some(StateMode::Boot));
            let deadlines = options.environment.deadlines.clone();
            options.environment = options.environment.annotations();
            options.environment.deadlines = deadlines;
        }
        let mut problem = self.problem(entry, &options)?;
        let secrets = if entry.kind == Kind::Startup { &[] } else { secrets };
        let mut declared = Vec::new();
        for name in secrets {
            if !inputs_named(&problem, name).is_empty() {
                continue;
            }
            // A name that cannot be declared here may be another entry's argument.
            let mut wider = options.clone();
            wider.own_objects.push(name.clone());
            if let Ok(prepared) = self.problem(entry, &wider)
                && !inputs_named(&prepared, name).is_empty()
            {
                (problem, options) = (prepared, wider);
                continue;
            }
            wider.environment.add_input_flag(name)?;
            if let Ok(prepared) = self.problem(entry, &wider) {
                (problem, options) = (prepared, wider);
                declared.push(name.clone());
            }
        }
        let secrets = secrets.iter().map(|name| (name.clone(), inputs_named(&problem, name)));
        let secrets = secrets.filter(|(_, inputs)| !inputs.is_empty()).collect();
        Ok(Preparation { problem, options, secrets, declared })
    }
}

/// The arguments and declared inputs that are `name`, its parts, or what it points at. Freed state
/// does not count, since that may be only some of a variable.
fn inputs_named(problem: &Problem, name: &str) -> Vec<InputId> {
    let is_named = |id: &InputId| {
        let input = problem.input(*id);
        let rest = input.name.trim_start_matches(['*', '(']).strip_prefix(name);
        let is_pointer = matches!(input.scalar, crate::image::Scalar::Pointer(_));
        (input.role == Role::Declared || input.role == Role::Argument && !is_pointer)
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', '-', ')']))
    };
    problem.ids().filter(is_named).collect()
}
