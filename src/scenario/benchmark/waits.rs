//! The `@waits` column, which lets a replay count as the run that wrote it did.
//!
//! Waits are separated by `;`. Each is `HEAD body=BLOCK|BLOCK turns=N tick=ADDRESS/SIZE flag=ADDRESS/SIZE`,
//! where all but the head may be missing and blocks are offsets from it.

use crate::image::Address;
use crate::scenario::{Scenario, Shared, Wait, Waits};
use crate::target::yaml::parse_integer;
use std::fmt::Write;

pub fn print(scenario: &Scenario, waits: &Waits) -> String {
    let one = |wait: &Wait| {
        let offsets =
            wait.body.iter().map(|block| (block.0.wrapping_sub(wait.head.0) as i32).to_string());
        let mut text = format!(
            "{} body={}",
            scenario.location(wait.head),
            offsets.collect::<Vec<_>>().join("|")
        );
        if let Some(turns) = wait.most_turns {
            let _ = write!(text, " turns={turns}");
        }
        for Shared { address, size, is_tick } in &wait.variables {
            let _ = write!(text, " {}={address}/{size}", if *is_tick { "tick" } else { "flag" });
        }
        text
    };
    waits.iter().map(one).collect::<Vec<_>>().join("; ")
}

pub fn parse(scenario: &Scenario, text: &str) -> Option<Waits> {
    text.split(';')
        .filter(|one| !one.trim().is_empty())
        .map(|one| parse_one(scenario, one))
        .collect()
}

fn parse_one(scenario: &Scenario, text: &str) -> Option<Wait> {
    let mut words = text.split_whitespace();
    let head = scenario.image.locate(words.next()?).ok()?;
    let mut wait = Wait { head, body: Vec::new(), variables: Vec::new(), most_turns: None };
    for word in words {
        match word.split_once('=')? {
            ("body", "") => {}
            ("body", blocks) => {
                let block = |offset: &str| Some(head.plus(offset.parse::<i32>().ok()? as u32));
                wait.body = blocks.split('|').map(block).collect::<Option<_>>()?;
            }
            ("turns", turns) => wait.most_turns = Some(turns.parse().ok()?),
            (kind @ ("tick" | "flag"), variable) => {
                let (address, size) = variable.split_once('/')?;
                let address = Address(u32::try_from(parse_integer(address)?).ok()?);
                let size = size.parse().ok().filter(|size| (1..=4).contains(size))?;
                wait.variables.push(Shared { address, size, is_tick: kind == "tick" });
            }
            _ => return None,
        }
    }
    Some(wait)
}
