//! The tables that a linker gathers from several objects, which a pointer walks as one.

use super::extent::Extent;
use crate::image::{Address, Image};
use rustc_hash::FxHashSet;

pub fn linked_tables(image: &Image) -> Vec<Extent> {
    Extent::merged([by_names(image), by_shape(image)].concat())
}

/// Objects of one size that fill the room between two labels, whatever those are called.
fn by_shape(image: &Image) -> Vec<Extent> {
    let labels = image.symbols().iter().filter(|it| it.size == 0);
    let labels: FxHashSet<u32> = labels.map(|it| it.address.0).collect();
    let size_at = |at: u32| {
        let object = image.object_at(Address(at))?;
        (object.address.0 == at && object.size > 0).then_some(object.size)
    };
    let table_at = |&first: &u32| {
        let size = size_at(first)?;
        let next = |&at: &u32| at.checked_add(size).filter(|_| size_at(at) == Some(size));
        let end =
            std::iter::successors(Some(first), next).skip(1).find(|at| labels.contains(at))?;
        (end - first > size).then(|| Extent::of(first, end - first))
    };
    labels.iter().filter_map(table_at).collect()
}

/// What lies between labels such as `__start_NAME` and `__stop_NAME`, or `NAME_start` and `NAME_end`.
fn by_names(image: &Image) -> Vec<Extent> {
    const ENDS: [(&str, &str); 5] = [
        ("start", "stop"),
        ("start", "end"),
        ("begin", "end"),
        ("$$Base", "$$Limit"),
        ("START", "END"),
    ];
    const SECTIONS: [&str; 8] = ["data", "bss", "heap", "stack", "ram", "rom", "text", "image"];
    let labels = image.symbols().iter().filter(|it| it.size == 0);
    let tables = labels.flat_map(|first| ENDS.map(|ends| (first, ends))).filter_map(
        |(first, (start, end))| {
            let other = first.name.contains(start).then(|| first.name.replacen(start, end, 1))?;
            let lower = first.name.to_ascii_lowercase();
            let is_section = lower
                .split(|it: char| !it.is_ascii_alphabetic())
                .any(|word| SECTIONS.contains(&word));
            let bytes = image
                .symbol(&other)
                .filter(|_| !is_section)?
                .address
                .0
                .checked_sub(first.address.0)?;
            (bytes > 0).then(|| Extent::of(first.address.0, bytes))
        },
    );
    tables.collect()
}
