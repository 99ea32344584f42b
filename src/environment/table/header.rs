//! Finds a table's separator, header and decimal mark from the start of its file.
//!
//! The header is the row, above the first data, that holds the most names that the caller knows.

use csv::StringRecord;

use super::numbers::{DecimalMark, evidence};
use super::unguard;

/// On a tie the first wins, so a lone column is read with `;`, which leaves decimal commas whole.
const SEPARATORS: [u8; 5] = [b';', b',', b'\t', b'|', b' '];
/// The header is sought in this many rows, and the decimal mark in as many after it.
const ROWS_TO_SNIFF: usize = 200;

pub(super) struct Layout {
    pub separator: u8,
    /// How many records come before the header.
    pub preamble: usize,
    pub mark: DecimalMark,
}

pub(super) fn csv_reader<R: std::io::Read>(source: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

/// Columns set apart by spaces are aligned with more of them, which make no cells.
pub(super) fn close_gaps(record: &mut StringRecord, separator: u8) {
    if separator == b' ' {
        *record = record.iter().filter(|cell| !cell.is_empty()).collect();
    }
}

/// `None` if no row holds a known name.
pub(super) fn sniff(start: &[u8], is_known: &dyn Fn(&str) -> bool) -> Option<Layout> {
    let candidates = SEPARATORS.iter().rev().filter_map(|&separator| {
        if separator != SEPARATORS[0] && !start.contains(&separator) {
            return None;
        }
        let records = || {
            csv_reader(start, separator).into_records().map_while(Result::ok).map(
                move |mut record| {
                    close_gaps(&mut record, separator);
                    record
                },
            )
        };
        let (preamble, known, width) = find_header(records().take(ROWS_TO_SNIFF), is_known)?;
        // Split at its spaces, a row that lists reads in hexadecimal looks like a header of addresses.
        let is_other = |byte: &u8| *byte != b' ' && SEPARATORS.contains(byte);
        if separator == b' ' && records().nth(preamble)?.as_slice().as_bytes().iter().any(is_other)
        {
            return None;
        }
        let rank = (known, separator != b' ', width);
        Some((rank, separator, preamble, records().skip(preamble + 1).take(ROWS_TO_SNIFF)))
    });
    let (_, separator, preamble, rows) = candidates.max_by_key(|candidate| candidate.0)?;
    let mut marks = rows
        .flat_map(|row| row.iter().filter_map(|cell| evidence(unguard(cell))).collect::<Vec<_>>());
    let mark = match marks.next() {
        Some(first) if marks.all(|mark| mark == first) => first,
        None if separator != b';' => DecimalMark::ProbablyPoint,
        _ => DecimalMark::Unknown,
    };
    Some(Layout { separator, preamble, mark })
}

/// The header's position, how many of its names are known, and how many cells it has.
fn find_header(
    records: impl Iterator<Item = StringRecord>,
    is_known: &dyn Fn(&str) -> bool,
) -> Option<(usize, usize, usize)> {
    let mut best = None;
    let mut best_columns: Vec<usize> = Vec::new();
    for (position, record) in records.enumerate() {
        let cell = |column: usize| unguard(record.get(column).unwrap_or_default());
        let is_numeric = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let is_name = |text: &str| {
            !text.is_empty()
                && text.parse::<f64>().is_err()
                && (text.starts_with('@') || is_known(text))
        };
        let columns: Vec<usize> =
            (0..record.len()).filter(|&column| is_name(cell(column))).collect();
        let is_data = best_columns.iter().any(|&column| is_numeric(cell(column)));
        if is_data {
            break;
        }
        if !columns.is_empty() && columns.len() >= best_columns.len() {
            best = Some((position, columns.len(), record.len()));
            best_columns = columns;
        }
    }
    best
}
