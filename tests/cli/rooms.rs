//! Each folder of `src/` uses only those above it in `lib.rs`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::root;

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).collect()
}

/// The word after each `crate::` outside comments. It is empty for `crate::{`, which could hide any.
fn named(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(|line| line.split("crate::").skip(1));
    paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

#[test]
fn no_room_uses_a_later_one() {
    let source = root().join("src");
    let lib = fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules = lib.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
    let rooms: Vec<&str> = modules.filter(|name| source.join(name).is_dir()).collect();
    assert_eq!((rooms.first(), rooms.last()), (Some(&"image"), Some(&"cli")));
    let mut wrong = Vec::new();
    for (index, room) in rooms.iter().enumerate() {
        for file in sources(&source.join(room)) {
            let code = fs::read_to_string(&file).unwrap();
            let later = named(&code).filter(|name| !rooms[..=index].contains(name));
            wrong.extend(later.map(|name| format!("{} uses crate::{name}", file.display())));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
