//! The commands of docs/tutorial.md print what it shows.

use std::fs;

use crate::support::{Bench, root};

/// Columns are as wide as their widest cell, so spacing is not compared.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tutorial_runs_as_written() {
    let bench = Bench::new();
    let page = fs::read_to_string(root().join("docs/tutorial.md")).unwrap().replace("\\\n", "");
    let steps: Vec<&str> = page
        .split("```console")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().split("\n$ thumbscrew ").skip(1))
        .collect();
    assert_eq!(steps.len(), page.matches("\n$ thumbscrew ").count());
    assert!(!steps.is_empty());
    for step in steps {
        let (step, code) = step.split_once("\n$ echo $?\n").unwrap_or((step, "0"));
        let (line, shown) = step.split_once('\n').unwrap();
        let ran = bench.run(line).expect(code.trim().parse().unwrap());
        let printed = squeezed(&ran.stdout);
        for expected in shown.lines() {
            assert!(printed.contains(&squeezed(expected)), "no `{expected}` in {ran}");
        }
    }
}
