//! The report of `estimate`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::page::{Cell, Content, Note, Table};
use super::subject::file_name;
use super::{Page, Report, words};
use crate::analysis::estimate::{Estimate, Factor, Model};
use crate::image::Image;

const HOT_SPOTS: usize = 20;
const MOST_CAUSES: usize = 2;

pub struct EstimateReport<'a> {
    pub image: &'a Image,
    pub model: &'a Model,
    pub estimates: &'a [Estimate],
    pub pace_seconds: f64,
    pub remarks: &'a [String],
}

fn reason(estimate: &Estimate) -> String {
    let cause = |&factor: &Factor| {
        let (noun, rest) = match factor {
            Factor::Instructions => ("instruction", ""),
            Factor::Decisions => ("decision", ""),
            Factor::SymbolicBranches => ("decision", " on inputs"),
            Factor::NonlinearBranches => ("decision", " on products or quotients"),
            Factor::LoopSize => ("instruction", " in loops"),
            Factor::SymbolicLoopSize => ("instruction", " in loops that inputs end"),
            Factor::LoopBranches => ("decision", " on inputs in loops"),
            Factor::Arguments => ("free argument", ""),
            Factor::SymbolicLoads => ("load", " through computed addresses"),
            Factor::SymbolicStores => ("store", " through computed addresses"),
            Factor::GlobalAccesses => ("use", " of globals and registers"),
            Factor::IndirectCalls => ("indirect call", ""),
            Factor::RecursiveCalls => ("recursive call", ""),
            Factor::Products => ("product", " of inputs"),
            Factor::MemoryLoops => ("loop", " that memory ends"),
            Factor::DeadEnds => ("dead end", ""),
            Factor::StalledBranches => ("decision", " on inputs with wait states"),
            Factor::Waits => ("wait", ""),
            Factor::CachedBranches => ("decision", " on inputs behind a flash cache"),
            Factor::ImageFunctions
            | Factor::ImageInstructions
            | Factor::Uncalled
            | Factor::Unreached
            | Factor::SetUpMilliseconds
            | Factor::SetUpCutShort => return None,
        };
        Some(words::count(estimate.factors.get(factor) as u64, noun) + rest)
    };
    let causes =
        words::list(estimate.causes.iter().filter_map(cause).take(MOST_CAUSES), MOST_CAUSES);
    if causes.is_empty() { "setting up".to_owned() } else { causes }
}

fn time(seconds: f64) -> Cell {
    let text = match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => "hours".to_owned(),
    };
    Cell { text, number: Some(seconds) }
}

impl Report for EstimateReport<'_> {
    fn json(&self) -> Value {
        let function = |estimate: &Estimate| {
            json!({
                "name": self.image.describe(estimate.address),
                "address": estimate.address.to_string(),
                "seconds": estimate.seconds,
                "low": estimate.low,
                "high": estimate.high,
                "reason": reason(estimate),
                "factors": estimate.factors.all().collect::<BTreeMap<_, _>>(),
            })
        };
        json!({
            "command": "estimate",
            "firmware": self.image.path().to_string_lossy(),
            "pace_seconds": self.pace_seconds,
            "remarks": self.remarks,
            "functions": self.estimates.iter().map(function).collect::<Value>(),
        })
    }

    fn page(&self, _is_full: bool) -> Page {
        let mut page = Page {
            title: format!(
                "Time to analyse the functions of {}",
                file_name(&self.image.path().to_string_lossy())
            ),
            subtitle: format!(
                "{}, each on one core of this machine",
                words::count(self.estimates.len() as u64, "function")
            ),
            ..Page::default()
        };
        let row = |one: &Estimate| {
            vec![
                Cell::text(self.image.describe(one.address)),
                time(one.seconds),
                time(one.low),
                time(one.high),
                Cell::text(reason(one)),
            ]
        };
        let headings = ["Function", "Likely", "90% from", "to", "Because of"];
        page.add(
            "Hot spots",
            Content::Table(Table::new(&headings, self.estimates.iter().map(row), HOT_SPOTS)),
        );
        let Model { runs, limit_seconds, .. } = self.model;
        let basis = format!(
            "the model rests on {runs} runs of up to {limit_seconds} s; longer times are extrapolated"
        );
        page.add(
            "Note",
            Content::Notes(self.remarks.iter().chain([&basis]).map(Note::new).collect()),
        );
        page
    }
}
