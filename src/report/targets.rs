//! The report of `targets`.

use serde_json::{Value, json};

use super::page::{Cell, Content, Table};
use super::{Page, Report};
use crate::target::Target;

pub struct TargetsReport(pub Vec<Target>);

impl Report for TargetsReport {
    fn json(&self) -> Value {
        let describe = |target: &Target| {
            json!({
                "name": target.name,
                "description": target.description,
                "core": target.core.to_string(),
                "fpu": target.fpu,
                "validation": target.timing.validation,
                "timing_note": target.timing.note,
            })
        };
        json!({ "command": "targets", "targets": self.0.iter().map(describe).collect::<Value>() })
    }

    fn page(&self, _is_full: bool) -> Page {
        let row = |target: &Target| {
            let core = format!("{}{}", target.core, if target.fpu { "F" } else { "" });
            [&target.name, &core, &target.timing.validation.to_string(), &target.description]
                .map(Cell::text)
                .to_vec()
        };
        let mut page = Page { title: "Built-in targets".to_owned(), ..Page::default() };
        let headings = ["--target", "Core", "Timing", "Description"];
        page.add(
            "Chips and bare cores",
            Content::Table(Table::new(&headings, self.0.iter().map(row), usize::MAX)),
        );
        page
    }
}
