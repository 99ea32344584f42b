//! The library functions that are known by name, from the lists beside this file.

use super::extent::Extent;
use super::objects::is_text;
use crate::image::{Address, Image, Symbol, SymbolKind};
use crate::isa::Register;
use rustc_hash::{FxHashMap, FxHashSet};

const FORMATTERS: &str = include_str!("formatters.txt");
const STRINGS: &str = include_str!("strings.txt");
const STREAMS: &str = include_str!("streams.txt");
const MATHEMATICS: &str = include_str!("mathematics.txt");

/// The registers that `list` gives after this name, if it has the name. A `-` stands for none.
pub fn listed(list: &str, name: &str) -> Option<Vec<Option<Register>>> {
    let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut lines = lines.map(str::split_whitespace);
    let words = lines.find_map(|mut words| (words.next() == Some(name)).then_some(words))?;
    Some(words.map(|word| Some(Register::new(word.strip_prefix('r')?.parse().ok()?))).collect())
}

/// The functions that format text. They only read their format and their arguments, so any number
/// can stand for those, and all calls are alike. `%n` stores through an argument, so an image with
/// such a format has none.
#[derive(Default)]
pub struct Formatters {
    /// The registers that have the format and the `va_list` of each.
    read_only: FxHashMap<Address, Vec<Register>>,
    code: Vec<Extent>,
}

impl Formatters {
    pub fn new(image: &Image) -> Self {
        let mut found = Self::default();
        for symbol in image.symbols().iter().filter(|one| one.name.contains("rintf")) {
            if let Some(registers) = listed(FORMATTERS, &symbol.name) {
                let registers = Vec::from_iter(registers.into_iter().flatten());
                found.code.push(Extent::of(symbol.address.0, symbol.size));
                found
                    .read_only
                    .extend((!registers.is_empty()).then_some((symbol.address, registers)));
            }
        }
        if found.code.is_empty() || has_count(image) { Self::default() } else { found }
    }

    pub fn read_only(&self, function: Address) -> Option<&[Register]> {
        self.read_only.get(&function).map(Vec::as_slice)
    }

    pub fn contains(&self, instruction: Address) -> bool {
        self.code.iter().any(|code| code.contains(instruction.0))
    }
}

fn names_in(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

/// The code that handles only text.
pub struct Text {
    strings: Vec<Extent>,
    streams: Vec<Extent>,
}

impl Text {
    pub fn new(image: &Image) -> Self {
        let formatters = FORMATTERS.lines().filter(|line| !line.starts_with('#'));
        let formatters = formatters.filter_map(|line| line.split_whitespace().next());
        let code = |names: Vec<&str>| {
            let is_listed = |name: &str| {
                names
                    .iter()
                    .any(|it| it.strip_suffix('*').map_or(name == *it, |it| name.starts_with(it)))
            };
            let functions = image.symbols().iter().filter(|it| it.kind == SymbolKind::Function);
            let listed = functions.filter(|it| is_listed(&it.name));
            Extent::merged(listed.map(|it| Extent::of(it.address.0, it.size)).collect())
        };
        Self {
            strings: code(names_in(STRINGS).collect()),
            streams: code(names_in(STREAMS).chain(formatters).collect()),
        }
    }

    /// Whether all that this instruction loads from outside its frame is characters.
    pub fn loads_in_words(&self, instruction: Address) -> bool {
        Extent::any_holds(&self.strings, instruction.0)
    }

    /// Whether its bytes are characters, and what else it loads is not.
    pub fn loads_singly(&self, instruction: Address) -> bool {
        Extent::any_holds(&self.streams, instruction.0)
    }
}

/// The functions that `mathematics.txt` names.
pub fn mathematics(image: &Image) -> FxHashSet<Address> {
    let names: FxHashSet<&str> = names_in(MATHEMATICS).collect();
    let is_listed = |name: &str| {
        let prefixes = ["__ieee754_", "__kernel_", "__hardfp_"];
        let name = prefixes.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
        names.contains(name) || name.strip_suffix('f').is_some_and(|it| names.contains(it))
    };
    let listed = image.symbols().iter().filter(|it| is_listed(&it.name));
    listed.map(|it| it.address).filter(|&it| image.holds_code(it)).collect()
}

/// Whether this is one of the run-time ABI's among them.
pub fn is_soft_float(symbol: &Symbol) -> bool {
    symbol.name.starts_with("__aeabi_") && names_in(MATHEMATICS).any(|it| it == symbol.name)
}

pub fn is_setjmp(image: &Image, function: Address) -> bool {
    is_one_of(image, function, &["setjmp", "sigsetjmp"])
}

/// Whether this is what an allocator asks for more memory.
pub fn is_sbrk(image: &Image, function: Address) -> bool {
    is_one_of(image, function, &["sbrk"])
}

fn is_one_of(image: &Image, function: Address, names: &[&str]) -> bool {
    let is_named = |name: &str| names.contains(&name.trim_start_matches('_'));
    image.function_at(function).is_some_and(|one| one.address == function && is_named(&one.name))
}

fn has_count(image: &Image) -> bool {
    let is_code =
        |at: Address| image.function_at(at).is_some_and(|one| at.0 - one.address.0 < one.size);
    image.segments().iter().any(|segment| {
        let mut offsets = (0..).zip(0..segment.bytes.len());
        offsets.any(|(by, at)| is_count(&segment.bytes[at..]) && !is_code(segment.run.plus(by)))
    })
}

/// Whether these bytes start with `%n`, perhaps with a length, and go on as a string does.
fn is_count(bytes: &[u8]) -> bool {
    let [b'%', rest @ ..] = bytes else { return false };
    let mut rest = rest.iter().skip_while(|byte| b"hljzt$0123456789".contains(byte));
    rest.next() == Some(&b'n') && rest.find(|&&byte| !is_text(byte)) == Some(&0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_told_from_other_conversions() {
        for format in ["%n\0", "%hhn items\n\0", "%2$ln\0"] {
            assert!(is_count(format.as_bytes()), "{format}");
        }
        for other in ["%d\n\0", "%s n\0", "n\0", "%n\x01\x02"] {
            assert!(!is_count(other.as_bytes()), "{other}");
        }
    }

    #[test]
    fn a_list_gives_the_registers_after_a_name() {
        let list = "# free r9\n\nfree - r0\nrealloc r1 r0\ntrim\n";
        let [r0, r1] = [0, 1].map(|it| Some(Register::new(it)));
        assert_eq!(listed(list, "trim"), Some(Vec::new()));
        assert_eq!(listed(list, "free"), Some(vec![None, r0]));
        assert_eq!(listed(list, "realloc"), Some(vec![r1, r0]));
        assert_eq!(
            [listed(list, "#"), listed(list, ""), listed(list, "alloc")],
            [None, None, None]
        );
    }
}
