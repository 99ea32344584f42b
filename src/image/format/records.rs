//! The two text formats: Intel HEX and Motorola S-records.

use ihex::Record;

use super::{Format, is_hex};
use crate::image::Address;
use crate::image::error::Problem;
use crate::image::load::Contents;
use crate::image::segment::Pieces;

/// The lines that are neither blank nor comments, with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Old tools end a file with Ctrl-Z, and some merge files that each start with a byte-order mark.
    let is_filler = |letter: char| letter.is_whitespace() || matches!(letter, '\x1a' | '\u{feff}');
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let all = (1..).zip(text.split(ending).map(move |line| line.trim_matches(is_filler)));
    all.filter(|(_, line)| !line.is_empty() && !line.starts_with([';', '#', '/']))
}

/// Records may follow an end record, as they do where two files were joined.
pub(super) fn intel_hex(text: &str) -> Result<Contents, Problem> {
    let mut pieces = Pieces::default();
    let (mut upper, mut entry, mut unended) = (0u32, None, None);
    for (line, record) in lines(text) {
        unended = Some(line);
        match Record::from_record_string(record)
            .map_err(|cause| Problem::BadHexRecord { line, cause })?
        {
            Record::Data { offset, value } => {
                pieces.add(Address(upper).plus(offset.into()), &value)?
            }
            Record::ExtendedSegmentAddress(segment) => upper = u32::from(segment) << 4,
            Record::ExtendedLinearAddress(high) => upper = u32::from(high) << 16,
            Record::StartSegmentAddress { cs, ip } => {
                entry = Some((u32::from(cs) << 4) + u32::from(ip))
            }
            Record::StartLinearAddress(start) => entry = Some(start),
            Record::EndOfFile => (upper, unended) = (0, None),
        }
    }
    finish(Format::IntelHex, pieces, entry, unended)
}

pub(super) fn s_records(text: &str) -> Result<Contents, Problem> {
    let mut pieces = Pieces::default();
    let (mut entry, mut unended, mut data_records) = (None, None, 0u32);
    for (line, record) in lines(text) {
        let bad = |cause| Problem::BadSRecord { line, cause };
        let (kind, address, data) = s_record(record).map_err(bad)?;
        unended = None;
        match kind {
            b'0' => (unended, data_records) = (Some(line), 0),
            b'1'..=b'3' => {
                pieces.add(Address(address), &data)?;
                (unended, data_records) = (Some(line), data_records + 1);
            }
            b'5' | b'6' if address != data_records => {
                return Err(bad("the count of records is wrong"));
            }
            b'5' | b'6' => {}
            _ => entry = Some(address),
        }
    }
    finish(Format::SRecord, pieces, entry, unended)
}

/// A record's kind, address and data.
fn s_record(record: &str) -> Result<(u8, u32, Vec<u8>), &'static str> {
    const LONGEST_RECORD: usize = 2 + 2 * 256;
    let (kind, address_bytes) = match record.as_bytes() {
        [b'S', kind @ (b'0' | b'1' | b'5' | b'9'), ..] => (*kind, 2),
        [b'S', kind @ (b'2' | b'6' | b'8'), ..] => (*kind, 3),
        [b'S', kind @ (b'3' | b'7'), ..] => (*kind, 4),
        _ => return Err("this is not an S-record"),
    };
    let digits = &record[2..];
    if record.len() > LONGEST_RECORD || !is_hex(digits) || !digits.len().is_multiple_of(2) {
        return Err("the record is not a row of hexadecimal bytes");
    }
    let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).ok();
    let bytes: Vec<u8> = (0..digits.len()).step_by(2).filter_map(byte).collect();
    if usize::from(bytes[0]) != bytes.len() - 1 || bytes.len() < address_bytes + 2 {
        return Err("the record is not as long as it says");
    }
    if bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte)) != 0xff {
        return Err("the checksum is wrong");
    }
    let (address, data) = bytes[1..bytes.len() - 1].split_at(address_bytes);
    Ok((kind, address.iter().fold(0, |word, &byte| word << 8 | u32::from(byte)), data.to_vec()))
}

fn finish(
    format: Format,
    pieces: Pieces,
    entry: Option<u32>,
    unended: Option<usize>,
) -> Result<Contents, Problem> {
    match unended {
        Some(line) => Err(Problem::NoEndRecord { line }),
        None => Ok(Contents {
            entry: entry.map(Address::of_code),
            ..Contents::new(format, pieces.join())
        }),
    }
}
