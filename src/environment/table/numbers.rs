//! Numbers as spreadsheets spell them, with decimal commas and grouped digits, to plain ones.

use std::borrow::Cow;

/// Marks that only ever group digits.
const GROUPERS: [char; 5] = ['\'', '\u{2019}', '\u{a0}', '\u{202f}', '\u{2009}'];

/// What a file's other cells say about a number such as `1,234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
    /// No cell says, but the separator is not the `;` that goes with decimal commas.
    ProbablyPoint,
    Unknown,
}

/// The number could have a fraction or a thousands separator.
pub(super) struct Ambiguous;

/// A numeric text without its sign, or `None` for any other.
fn magnitude(text: &str) -> Option<&str> {
    let digits = text.trim_start_matches(['+', '-', '\u{2212}']);
    let is_numeric = |c: char| c.is_ascii_digit() || ".,eE+-".contains(c) || GROUPERS.contains(&c);
    let starts_well = digits.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    (starts_well && digits.chars().all(is_numeric) && !digits.contains("..")).then_some(digits)
}

/// Whether `mark` splits the text into thousands.
fn is_grouped(text: &str, mark: char) -> bool {
    let mut groups = text.split(mark);
    let has_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && has_digits(first)
        && groups.all(|group| group.len() == 3 && has_digits(group))
}

/// The decimal mark that this cell shows, if it can be read in only one way.
pub(super) fn evidence(cell: &str) -> Option<DecimalMark> {
    let digits = magnitude(cell)?;
    let (before, last) = digits
        .char_indices()
        .rfind(|&(_, c)| c == '.' || c == ',')
        .map(|(at, c)| (&digits[..at], c))?;
    let is_point = match (before.contains(last), is_grouped(digits, last)) {
        (false, false) => last == '.',
        (true, true) => last != '.',
        _ => return None,
    };
    Some(if is_point { DecimalMark::Point } else { DecimalMark::Comma })
}

/// The text as Rust reads numbers. What is not a number is left for the caller to refuse.
pub(super) fn plain(
    text: &str,
    file: DecimalMark,
    is_real: bool,
) -> Result<Cow<'_, str>, Ambiguous> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) || magnitude(text).is_none() {
        return Ok(text.into());
    }
    let text = text.replace('\u{2212}', "-").replace(GROUPERS, "");
    let digits = text.trim_start_matches(['+', '-']);
    let (decimal, grouper) = match evidence(&text).unwrap_or(file) {
        _ if !digits.contains(['.', ',']) => return Ok(text.into()),
        DecimalMark::Comma => (',', '.'),
        DecimalMark::Point => ('.', ','),
        DecimalMark::ProbablyPoint if !is_real || !digits.contains(',') => ('.', ','),
        DecimalMark::ProbablyPoint | DecimalMark::Unknown => return Err(Ambiguous),
    };
    let whole = digits.split(decimal).next().unwrap_or_default();
    if whole.contains(grouper) && !is_grouped(whole, grouper) {
        return Ok(text.into());
    }
    Ok(text.replace(grouper, "").replace(decimal, ".").into())
}
