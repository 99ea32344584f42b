//! An expression's text to tokens.

use super::ExpressionError;
use crate::environment::value_type::quoted;
use crate::target::yaml::parse_integer;

/// The longer of two symbols that start alike comes first.
const SYMBOLS: [&str; 29] = [
    "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "<", ">", "&", "|",
    "^", "!", "~", "?", ":", "(", ")", "[", "]", ",", ".", "=",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Whole(i128),
    /// `1.5`
    Decimal(f64),
    /// `1.5f`
    Single(f32),
    Name,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn unexpected(self, expected: &'static str) -> ExpressionError {
        let found = match self.kind {
            Kind::End => "the end".to_owned(),
            _ => format!("`{}`", quoted(self.text)),
        };
        ExpressionError::Unexpected { expected, found }
    }
}

/// Takes the first token off `rest`.
pub(super) fn take<'a>(rest: &mut &'a str) -> Result<Token<'a>, ExpressionError> {
    let text = rest.trim_start();
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (kind, length) = match text.as_bytes() {
        [] => (Kind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text)?,
        [b'\'', ..] => character(text)?,
        _ if text.starts_with(is_word) => {
            let mut after = text.trim_start_matches(is_word);
            while let Some(member) = after.strip_prefix("::") {
                after = member.trim_start_matches(is_word);
            }
            (Kind::Name, text.len() - after.len())
        }
        _ => match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
            Some(symbol) => (Kind::Symbol, symbol.len()),
            None => {
                return Err(Token { kind: Kind::Symbol, text }.unexpected("one of C's operators"));
            }
        },
    };
    let (text, after) = text.split_at(length);
    *rest = after;
    Ok(Token { kind, text })
}

fn number(text: &str) -> Result<(Kind, usize), ExpressionError> {
    let bytes = text.as_bytes();
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let belongs = |at: &usize| match bytes[*at] {
        b'+' | b'-' => !is_hex && matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    let length = (0..bytes.len()).take_while(belongs).count();
    let word = text[..length].to_ascii_lowercase();
    let digits = word.trim_end_matches(['u', 'l']);
    let kind = if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let single = || digits.strip_suffix('f')?.parse().ok().map(Kind::Single);
        parse_integer(digits)
            .map(Kind::Whole)
            .or_else(single)
            .or_else(|| digits.parse().ok().map(Kind::Decimal))
    } else {
        i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 })
            .ok()
            .map(Kind::Whole)
    };
    Ok((kind.ok_or_else(|| ExpressionError::BadNumber(quoted(&word)))?, length))
}

fn character(text: &str) -> Result<(Kind, usize), ExpressionError> {
    let escaped = |letter: u8| {
        Some(b"\n\r\t\0\\'\""[b"nrt0\\'\"".iter().position(|&known| known == letter)?])
    };
    let found = match *text.as_bytes() {
        [_, b'\\', b'x', _, _, b'\'', ..] => {
            u8::from_str_radix(&text[3..5], 16).ok().map(|code| (code, 6))
        }
        [_, b'\\', letter, b'\'', ..] => escaped(letter).map(|code| (code, 4)),
        [_, code, b'\'', ..] => Some((code, 3)),
        _ => None,
    };
    let (code, length) = found.ok_or_else(|| ExpressionError::BadNumber(quoted(text)))?;
    Ok((Kind::Whole(code.into()), length))
}
