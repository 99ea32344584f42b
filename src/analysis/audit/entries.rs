//! The places where control enters a firmware: reset, the main loop and the handlers.

use crate::boot::Ending;
use crate::facts::Interrupt;
use crate::flow::Code;
use crate::image::{Address, Image};
use crate::isa::{Features, Flow};
use crate::kernel::Task;
use crate::machine::{Exception, Machine};
use crate::problem::Startup;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const FIRST_HANDLER: u16 = Exception::NMI.0;
const FAULTS: std::ops::RangeInclusive<u16> = Exception::HARD_FAULT.0..=Exception::USAGE_FAULT.0;
/// A handler that so many vectors share, none of them enabled, stands in for missing ones.
const SHARED_BY_DEFAULT: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// From reset until start-up has settled.
    Startup,
    /// One iteration of it.
    MainLoop,
    /// One activation of it.
    Task,
    Handler,
    FaultHandler,
    DefaultHandler,
    /// One that the user named.
    #[default]
    Function,
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub address: Address,
    pub until: Option<Address>,
    /// The exceptions that it handles.
    pub vectors: Vec<Vector>,
    /// It is only here because every function is.
    pub is_one_of_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vector {
    pub exception: u16,
    /// The program can enable it, or it needs no enabling.
    pub enabled: bool,
    /// Its preemption group as start-up left it. The lower is the more urgent.
    pub priority: i32,
    /// It can be taken at other priorities too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub priority_varies: bool,
}

impl Vector {
    /// Whether it is an interrupt that can be enabled.
    fn is_raised(&self) -> bool {
        self.enabled && self.exception >= Exception::SYS_TICK.0
    }
}

impl Entry {
    pub fn function(image: &Image, address: Address) -> Self {
        Self { name: image.describe(address), address, ..Self::default() }
    }

    pub fn task(task: &Task) -> Self {
        Self {
            name: task.name.clone(),
            kind: Kind::Task,
            address: task.function,
            ..Self::default()
        }
    }

    /// Whether stopping for good is what it is there for.
    pub fn is_meant_to_halt(&self) -> bool {
        matches!(self.kind, Kind::FaultHandler | Kind::DefaultHandler)
            && !self.vectors.iter().any(Vector::is_raised)
    }
}

/// Where start-up settled, if that is in a loop.
fn main_loop(startup: &Startup) -> Option<Address> {
    match startup.ending.as_ref().filter(|_| startup.system.tasks.is_empty())? {
        Ending::MainLoop { head: at } | Ending::Idle { at } => Some(at.address),
        _ => None,
    }
}

pub fn of(startup: &Startup, interrupts: &[Interrupt]) -> Vec<Entry> {
    let (image, head) = (&startup.image, main_loop(startup));
    let from_reset = image.vector_table().map(|table| (Kind::Startup, "start-up", table.reset));
    let threads =
        from_reset.into_iter().chain(head.map(|head| (Kind::MainLoop, "main loop", head)));
    let thread = |(kind, name, address): (Kind, &str, Address)| {
        let symbol = image.function_at(address).map(|_| image.describe(address));
        Entry {
            name: symbol.unwrap_or(name.to_owned()),
            kind,
            address,
            until: head,
            ..Entry::default()
        }
    };
    let handlers = vectors(startup, interrupts)
        .into_iter()
        .map(|(address, vectors)| handler(startup, address, vectors));
    let mut functions = BTreeSet::new();
    let tasks =
        startup.system.tasks.iter().filter(|it| !it.has_ended && functions.insert(it.function));
    let mut all: Vec<_> =
        threads.map(thread).chain(tasks.map(Entry::task)).chain(handlers).collect();
    for poll in image.rust_tasks().into_values() {
        if all.iter().all(|it| it.address != poll) {
            all.push(Entry::function(image, poll));
        }
    }
    all
}

/// By handler: those of the table in use, then those of the image's other tables.
fn vectors(startup: &Startup, interrupts: &[Interrupt]) -> BTreeMap<Address, Vec<Vector>> {
    let (tables, mut machine) =
        (startup.image.vector_tables(), Machine::from_snapshot(&startup.snapshot));
    let enabled: Vec<u16> =
        machine.enabled_exceptions().iter().map(|handler| handler.exception.0).collect();
    let listed = tables
        .iter()
        .map(|table| table.entries.len() as u16)
        .chain(interrupts.iter().map(|one| one.exception + 1))
        .max()
        .unwrap_or(0);
    let is_baseline = startup.target.core.is_baseline();
    let exists = |number: &u16| {
        matches!(number, 2 | 3 | 11 | 14..) || !is_baseline && matches!(number, 4..=6 | 12)
    };
    let mut found: BTreeMap<Address, Vec<Vector>> = BTreeMap::new();
    for exception in (FIRST_HANDLER..listed).filter(exists) {
        let in_use = machine.handler(Exception(exception));
        let priority = in_use
            .map_or(0, |handler| Interrupt::as_booted(handler, &startup.snapshot).priorities[0]);
        let known = interrupts.iter().find(|one| one.exception == exception);
        let late = known.map_or(&[][..], |known| &known.handlers);
        let is_enabled = exception < Exception::SYS_TICK.0 || enabled.contains(&exception);
        let in_use = in_use.map(|handler| handler.address);
        let others =
            tables.iter().filter_map(|table| *table.entries.get(usize::from(exception))?);
        for address in in_use.into_iter().chain(late.iter().copied()).chain(others) {
            let vectors = found.entry(address).or_default();
            if vectors.last().is_none_or(|last| last.exception != exception) {
                vectors.push(Vector {
                    exception,
                    enabled: is_enabled && in_use == Some(address) || late.contains(&address),
                    priority,
                    priority_varies: known.is_some_and(|known| known.priorities != [priority; 2]),
                });
            }
        }
    }
    found.retain(|&address, _| tables.iter().all(|table| table.reset != address));
    found
}

fn handler(startup: &Startup, address: Address, vectors: Vec<Vector>) -> Entry {
    let Startup { image, target, .. } = startup;
    let raised = vectors.iter().find(|vector| vector.is_raised());
    let is_shared = vectors.len() >= SHARED_BY_DEFAULT && raised.is_none();
    let kind = match () {
        () if vectors.iter().all(|vector| FAULTS.contains(&vector.exception)) => Kind::FaultHandler,
        () if is_shared || only_spins(startup, address) => Kind::DefaultHandler,
        () => Kind::Handler,
    };
    let first = raised.or(vectors.first()).map_or(0, |vector| vector.exception);
    let name = match (image.function_at(address), target.interrupt_name(first)) {
        (Some(symbol), _) if symbol.address == address => symbol.demangled.clone(),
        _ if is_shared => "default handler".to_owned(),
        (_, Some(name)) => name.to_owned(),
        _ => Exception(first).to_string(),
    };
    Entry { name, kind, address, vectors, ..Entry::default() }
}

/// Whether a handler goes straight into an empty loop.
fn only_spins(Startup { image, target, .. }: &Startup, handler: Address) -> bool {
    let graph = Code::new(image, Features::of(target)).function(handler);
    let is_straight = |flow| matches!(flow, Flow::Next | Flow::Branch { conditional: false, .. });
    !graph.may_return()
        && graph.instructions().all(|it| is_straight(it.flow()))
        && graph.instructions().count() <= 6
}
