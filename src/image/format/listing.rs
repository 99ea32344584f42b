//! Symbols from text: `nm` listings, and the maps of GNU ld, LLVM lld, Arm's armlink and IAR.

use super::is_hex;
use crate::image::symbols::{LONGEST_NAME, MOST_NAME_BYTES};
use crate::image::{Address, Symbol, SymbolKind};

/// Symbols past this count are left out.
const MOST_SYMBOLS: usize = MOST_NAME_BYTES / 128;
/// What a GNU map lists before this line was discarded.
const GNU_HEADING: &str = "Linker script and memory map";

/// The symbols in a listing. Lines that are not understood are passed over.
pub(in crate::image) fn read_symbols(text: &str) -> Vec<Symbol> {
    let lines = |text| str::split(text, ['\n', '\r']).filter(|line| !line.is_empty());
    let is_lld =
        lines(text).next().is_some_and(|line| line.split_whitespace().take(2).eq(["VMA", "LMA"]));
    let (text, is_gnu) = text.split_once(GNU_HEADING).map_or((text, false), |(_, map)| (map, true));
    let mut map = Map::default();
    for line in lines(text).filter(|line| line.len() < LONGEST_NAME) {
        if map.symbols.len() >= MOST_SYMBOLS {
            break;
        } else if is_gnu {
            map.read_gnu(line);
        } else if is_lld {
            map.read_lld(line);
        } else {
            map.symbols.extend(nm_line(line).or_else(|| table_line(line)));
        }
    }
    map.end_section();
    map.symbols
}

fn symbol(name: &str, value: u32, size: u32, kind: SymbolKind) -> Option<Symbol> {
    let address =
        if kind == SymbolKind::Function { Address::of_code(value) } else { Address(value) };
    (!name.is_empty() && !name.starts_with('$')).then(|| Symbol::new(name, address, size, kind))
}

/// The first word of a line, and the rest.
fn split(line: &str) -> (&str, &str) {
    line.trim()
        .split_once(char::is_whitespace)
        .map_or((line.trim(), ""), |(word, rest)| (word, rest.trim()))
}

fn hex(word: &str) -> Option<u32> {
    u32::from_str_radix(word, 16).ok().filter(|_| is_hex(word))
}

/// IAR groups digits: `0x800'01c1`.
fn prefixed_hex(word: &str) -> Option<u32> {
    hex(&word.strip_prefix("0x")?.replace('\'', ""))
}

/// `ADDRESS [SIZE] LETTER NAME`.
fn nm_line(line: &str) -> Option<Symbol> {
    let (value, rest) = split(line);
    let (size, rest) = match split(rest) {
        (size, rest) if size.len() > 1 => (hex(size)?, rest),
        _ => (0, rest),
    };
    let (letter, name) = split(rest);
    let kind = match letter {
        "T" | "t" | "W" | "w" => SymbolKind::Function,
        "B" | "b" | "D" | "d" | "R" | "r" | "V" | "v" | "C" | "u" => SymbolKind::Object,
        "A" | "a" => SymbolKind::Label,
        _ => return None,
    };
    // With -l a tab and the source line follow.
    let found = symbol(name.split('\t').next()?, hex(value)?, size, kind)?;
    Some(Symbol { weak: matches!(letter, "W" | "w" | "V" | "v"), ..found })
}

/// `NAME ADDRESS Thumb Code SIZE` or `NAME ADDRESS Data SIZE` from armlink; `NAME ADDRESS [SIZE] Code`
/// or `NAME ADDRESS [SIZE] Data` from IAR.
fn table_line(line: &str) -> Option<Symbol> {
    let (name, rest) = line.split_at(line.find(" 0x")?);
    let words: Vec<_> = rest.split_whitespace().collect();
    let at = words.iter().take(3).position(|word| matches!(*word, "Code" | "Data"))?;
    let kind = if words[at] == "Code" { SymbolKind::Function } else { SymbolKind::Object };
    let size = prefixed_hex(words.get(1)?).or_else(|| words.get(at + 1)?.parse().ok());
    symbol(name.trim(), prefixed_hex(words[0])?, size.unwrap_or(0), kind)
}

/// A map that lists each input section, then the symbols in it.
#[derive(Default)]
struct Map<'a> {
    symbols: Vec<Symbol>,
    /// The name of the input section being listed.
    section: &'a str,
    extent: Option<(u32, u32)>,
    /// Where its symbols start in `symbols`.
    first: usize,
}

impl<'a> Map<'a> {
    fn kind(&self) -> Option<SymbolKind> {
        let is = |names: &[&str]| names.iter().any(|name| self.section.starts_with(name));
        if is(&[".text", ".init", ".fini", ".ramfunc", ".ramtext", ".RamFunc"])
            && !self.section.contains("_array")
        {
            Some(SymbolKind::Function)
        } else {
            (!is(&[".debug", ".comment", ".ARM", ".stab"])).then_some(SymbolKind::Object)
        }
    }

    fn read_gnu(&mut self, line: &'a str) {
        let (mut word, mut rest) = split(line);
        if prefixed_hex(word).is_none() {
            if word.starts_with(['.', 'C']) || !line.starts_with(' ') {
                self.end_section();
                self.section = word;
            }
            if self.section != word {
                return;
            }
            (word, rest) = split(rest);
        }
        let Some(value) = prefixed_hex(word) else { return };
        match (prefixed_hex(split(rest).0), rest.split_once(" = ")) {
            (Some(size), _) => self.extent = self.extent.or(Some((value, size))),
            (None, Some((name, _))) if name != "." => {
                self.symbols.extend(symbol(
                    name.trim_start_matches("PROVIDE ("),
                    value,
                    0,
                    SymbolKind::Label,
                ));
            }
            (None, None) if !rest.starts_with(['(', '.']) && !rest.starts_with("ASSERT") => {
                self.symbols.extend(self.kind().and_then(|kind| symbol(rest, value, 0, kind)));
            }
            _ => {}
        }
    }

    /// `VMA LMA SIZE ALIGN NAME`, where an input section is named `file:(section)`.
    fn read_lld(&mut self, line: &'a str) {
        let (value, rest) = split(line);
        let (size, rest) = split(split(rest).1);
        let (name, Some(value), Some(size)) = (split(rest).1, hex(value), hex(size)) else {
            return;
        };
        if let Some((_, section)) = name.rsplit_once(":(") {
            self.section = section;
        } else if !name.starts_with('.') && !name.contains(" = ") {
            self.symbols.extend(self.kind().and_then(|kind| symbol(name, value, size, kind)));
        }
    }

    /// A GNU map gives no sizes, so a symbol reaches to the next. It lists no private symbols
    /// either, but a section made for one bears its name.
    fn end_section(&mut self) {
        if let (Some((start, size @ 1..)), Some(kind)) = (self.extent.take(), self.kind()) {
            let own_name = [".text.", ".data.", ".bss.", ".rodata."]
                .iter()
                .find_map(|p| self.section.strip_prefix(p));
            let is_named = self.symbols[self.first..].iter().any(|symbol| symbol.kind == kind);
            if let Some(name) = own_name.filter(|name| !is_named && !name.contains("str1.")) {
                self.symbols.extend(symbol(name.trim_start_matches("startup."), start, 0, kind));
            }
            let (mut end, mut last) = (start.saturating_add(size), start.saturating_add(size));
            for symbol in
                self.symbols[self.first..].iter_mut().rev().filter(|symbol| symbol.kind == kind)
            {
                if symbol.address.0 < last {
                    (end, last) = (last, symbol.address.0);
                }
                symbol.size = end.saturating_sub(symbol.address.0);
            }
        }
        self.first = self.symbols.len();
    }
}
