//! Raw binaries, and working out where one is loaded.
//!
//! The vector table's handlers must lie inside the file, which leaves a range of load addresses.
//! The right one is that at which most of the file's pointers land on the start of a function.

use super::{Format, word_at};
use crate::image::error::Problem;
use crate::image::load::{Contents, Inference};
use crate::image::vectors::{self, ALIGNMENT, SYSTEM_ENTRIES};
use crate::image::{Address, Segment};

/// The most that an image may load. It is held twice while it is read.
pub const MOST_RAW_BYTES: usize = 64 << 20;
/// How far into the file a header or a first-stage loader may push the vector table.
const FURTHEST_TABLE: usize = 1 << 20;
/// How many places that start like a table are tried.
const MOST_TRIES: usize = 8;
/// How far past the table the first handler may lie.
const FURTHEST_HANDLER: usize = 4 << 20;
const MOST_POINTERS: usize = 1024;

pub(super) fn parse(
    format: Format,
    file: &[u8],
    base: Option<Address>,
) -> Result<Contents, Problem> {
    if file.len() > MOST_RAW_BYTES {
        return Err(Problem::TooLarge { limit: MOST_RAW_BYTES });
    }
    let place =
        |base, bytes: &[u8]| Contents::new(format, vec![Segment::plain(base, bytes.to_vec())]);
    if let Some(base) = base {
        return Ok(place(base, file));
    }
    let offsets = (0..file.len().min(FURTHEST_TABLE)).step_by(4);
    let mut tables =
        offsets.filter(|&offset| starts_like_table(&file[offset..], offset == 0)).take(MOST_TRIES);
    let found = tables.find_map(|offset| Some((offset, table_address(&file[offset..])?)));
    let (offset, table) = found.ok_or(Problem::NoLoadAddress)?;
    // What cannot be loaded just before the table is a header for the boot ROM.
    let header =
        if offset.is_multiple_of(ALIGNMENT) && offset as u32 <= table { 0 } else { offset };
    let base = Address(table - (offset - header) as u32);
    let mut contents = place(base, &file[header..]);
    contents.inferred.extend((header != 0).then_some(Inference::Header { bytes: header }));
    contents.inferred.push(Inference::Base(base));
    Ok(contents)
}

fn starts_like_table(bytes: &[u8], is_at_start: bool) -> bool {
    let word = |number: usize| word_at(bytes, 4 * number);
    let is_handler = |number| word(number) & 1 == 1 && is_near(word(number), word(1), bytes.len());
    let is_complete = || {
        is_handler(2) && is_handler(3) && (8..=10).filter(|&number| word(number) == 0).count() >= 2
    };
    let is_usual = vectors::is_usual_stack(word(0)) && word(1) < 0x3000_0000;
    vectors::could_be_stack(word(0)) && is_handler(1) && (is_at_start && is_usual || is_complete())
}

fn is_near(a: u32, b: u32, distance: usize) -> bool {
    (a.abs_diff(b) as usize) < distance
}

/// Where the table that starts `bytes` is in memory.
fn table_address(bytes: &[u8]) -> Option<u32> {
    let reset = word_at(bytes, 4);
    let words =
        (0..bytes.len().min(FURTHEST_HANDLER)).step_by(4).map(|offset| word_at(bytes, offset));
    let is_pointer = |word: &u32| word & 1 == 1 && is_near(*word, reset, bytes.len());
    let system = words
        .clone()
        .enumerate()
        .take(SYSTEM_ENTRIES)
        .skip(1)
        .filter(|(n, _)| !vectors::is_reserved(*n));
    let system = system.map(|(_, word)| word).take_while(|word| *word == 0 || word & 1 == 1);
    let mut handlers: Vec<_> = system.filter(is_pointer).collect();
    handlers.sort_unstable();
    handlers.dedup();
    let mut seen = rustc_hash::FxHashSet::default();
    let pointers: Vec<_> =
        words.filter(|word| is_pointer(word) && seen.insert(*word)).take(MOST_POINTERS).collect();

    let highest = handlers.first()?.checked_sub(9)? / ALIGNMENT as u32 * ALIGNMENT as u32;
    let candidates = (0..=highest).rev().step_by(ALIGNMENT).take(FURTHEST_HANDLER / ALIGNMENT);
    let fitting = candidates
        .take_while(|base| handlers.iter().all(|handler| is_near(*handler, *base, bytes.len())));
    let score = |base: u32| {
        let code = |pointer: &u32| word_at(bytes, (pointer - 1).wrapping_sub(base) as usize) as u16;
        let functions =
            pointers.iter().map(code).filter(|&first| saves_return_address(first)).count();
        let handlers = handlers.iter().map(code).filter(|&first| starts_handler(first)).count();
        // Among few pointers, a round address counts for as much as some of them.
        (
            4 * functions + 8 * handlers + base.trailing_zeros().min(16) as usize,
            base.trailing_zeros(),
        )
    };
    let is_credible = |base: &u32| handlers.len() > 1 || base.trailing_zeros() >= 10;
    fitting.filter(is_credible).max_by_key(|&base| score(base))
}

/// `push {.., lr}`, in either width.
fn saves_return_address(first: u16) -> bool {
    first >> 8 == 0xb5 || first == 0xe92d
}

/// Also `b .` and `bx lr`, which are the whole of most handlers.
fn starts_handler(first: u16) -> bool {
    saves_return_address(first) || matches!(first, 0xe7fe | 0x4770)
}
