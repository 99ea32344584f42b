//! ELF executables.
//!
//! Only the header and the segments must be sound. Damage to sections or symbols costs names.

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader, Symtab};
use goblin::elf::{header, program_header, section_header, sym};

use super::raw::MOST_RAW_BYTES;
use super::{Architecture, Format, part};
use crate::image::error::Problem;
use crate::image::load::{Contents, Inference};
use crate::image::segment::MOST_SEGMENTS;
use crate::image::symbols::{LONGEST_NAME, MOST_NAME_BYTES};
use crate::image::{Address, Segment, Symbol, SymbolKind, debug};

const HEADER_BYTES: u64 = 52;
const PROGRAM_HEADER_BYTES: u64 = 32;
const SYMBOL_BYTES: usize = 16;
const ARM_ATTRIBUTES: u32 = 0x7000_0003;
const HARD_FLOAT_FLAG: u32 = 0x400;
const LAYOUT: Ctx = Ctx { container: Container::Little, le: Endian::Little };

pub(super) fn parse(file: &[u8]) -> Result<Contents, Problem> {
    let header = checked_header(file)?;
    let sections = Sections::read(file, &header);
    let mut contents = Contents::new(Format::Elf, segments(file, &header, &sections)?);
    if header.e_shnum != 0 && sections.headers.is_empty() {
        contents.inferred.push(Inference::SectionsDamaged);
    }
    contents.entry = Some(Address::of_code(header.e_entry as u32));
    contents.symbols = sections.symbols().unwrap_or_default();

    if let Some(section) = sections.of_type(ARM_ATTRIBUTES) {
        contents.architecture = Architecture::parse(sections.bytes(section));
    }
    contents.architecture.hard_float |= header.e_flags & HARD_FLOAT_FLAG != 0;
    let compressed =
        |s: &SectionHeader| s.sh_flags & u64::from(section_header::SHF_COMPRESSED) != 0;
    if sections.headers.iter().any(compressed) {
        contents.inferred.push(Inference::DebugCompressed);
    } else {
        contents.debug = debug::DebugInfo::new(|name| sections.named(name, header.e_shstrndx));
    }
    Ok(contents)
}

fn checked_header(file: &[u8]) -> Result<Header, Problem> {
    part(file, "the ELF header", 0, HEADER_BYTES)?;
    let header = Elf::parse_header(file)
        .map_err(|_| Problem::Damaged { offset: 4, cause: "the ELF header is not valid" })?;
    if header.e_machine != header::EM_ARM || header.e_ident[header::EI_CLASS] != header::ELFCLASS32
    {
        return Err(Problem::OtherMachine(header::machine_to_str(header.e_machine).into()));
    }
    if header.e_ident[header::EI_DATA] == header::ELFDATA2MSB {
        return Err(Problem::BigEndian);
    }
    match header.e_type {
        header::ET_REL => Err(Problem::Relocatable),
        header::ET_CORE => Err(Problem::Hosted("a core dump")),
        _ => Ok(header),
    }
}

fn segments(file: &[u8], header: &Header, sections: &Sections) -> Result<Vec<Segment>, Problem> {
    let count = usize::from(header.e_phnum);
    if count > MOST_SEGMENTS {
        return Err(Problem::TooManySegments);
    }
    let offset = header.e_phoff as usize;
    part(file, "the table of segments", header.e_phoff, count as u64 * PROGRAM_HEADER_BYTES)?;
    let table = ProgramHeader::parse(file, offset, count, LAYOUT)
        .map_err(|_| Problem::Damaged { offset, cause: "the table of segments is not valid" })?;
    if table.iter().any(|entry| entry.p_type == program_header::PT_INTERP) {
        return Err(Problem::Hosted("a program for an operating system"));
    }
    let mut segments = Vec::new();
    let mut total = 0;
    for entry in table.iter().filter(|e| e.p_type == program_header::PT_LOAD && e.p_memsz != 0) {
        if entry.p_filesz > entry.p_memsz {
            return Err(Problem::Damaged {
                offset,
                cause: "a segment holds more bytes than its size",
            });
        }
        let skipped = sections.headers_in(entry);
        let bytes = match entry.p_filesz - skipped {
            0 => &[],
            length => part(file, "a segment", entry.p_offset + skipped, length)?,
        };
        total += bytes.len();
        if total > MOST_RAW_BYTES {
            return Err(Problem::TooLarge { limit: MOST_RAW_BYTES });
        }
        let run = Address(entry.p_vaddr as u32).plus(skipped as u32);
        segments.push(Segment {
            // Linkers give a segment with nothing to load whatever load address comes next.
            load: if bytes.is_empty() {
                run
            } else {
                Address(entry.p_paddr as u32).plus(skipped as u32)
            },
            run,
            bytes: bytes.to_vec(),
            size: (entry.p_memsz - skipped) as u32,
            writable: entry.is_write(),
            executable: entry.is_executable(),
        });
    }
    segments.retain(|segment| segment.size != 0);
    Ok(segments)
}

struct Sections<'a> {
    file: &'a [u8],
    headers: Vec<SectionHeader>,
}

impl<'a> Sections<'a> {
    fn read(file: &'a [u8], header: &Header) -> Self {
        let headers =
            SectionHeader::parse(file, header.e_shoff as usize, header.e_shnum.into(), LAYOUT);
        Self { file, headers: headers.unwrap_or_default() }
    }

    fn bytes(&self, section: &SectionHeader) -> &'a [u8] {
        section.file_range().and_then(|range| self.file.get(range)).unwrap_or_default()
    }

    fn of_type(&self, kind: u32) -> Option<&SectionHeader> {
        self.headers.iter().find(|section| section.sh_type == kind)
    }

    fn named(&self, name: &str, names: u16) -> Option<&'a [u8]> {
        let names = self.bytes(self.headers.get(usize::from(names))?);
        let section =
            self.headers.iter().find(|s| text_at(names, s.sh_name) == Some(name.as_bytes()))?;
        Some(self.bytes(section))
    }

    fn loaded(&self) -> impl Iterator<Item = &SectionHeader> {
        self.headers
            .iter()
            .filter(|s| s.is_alloc() && s.sh_size != 0 && s.sh_type != section_header::SHT_NOBITS)
    }

    /// How many bytes at the start of a segment are the file's own headers and their padding.
    /// Linkers put them there to align it to a page, and programmers do not write them.
    fn headers_in(&self, segment: &ProgramHeader) -> u64 {
        let first = self.loaded().map(|section| section.sh_offset).min();
        first.map_or(0, |first| first.saturating_sub(segment.p_offset).min(segment.p_filesz))
    }

    fn symbols(&self) -> Option<Vec<Symbol>> {
        let section = self.of_type(section_header::SHT_SYMTAB)?;
        let names = self.bytes(self.headers.get(section.sh_link as usize)?);
        let entries = self.bytes(section);
        let table = Symtab::parse(entries, 0, entries.len() / SYMBOL_BYTES, LAYOUT).ok()?;
        let mut symbols = Vec::new();
        let mut room = MOST_NAME_BYTES;
        for entry in
            table.iter().filter(|entry| entry.st_shndx != section_header::SHN_UNDEF as usize)
        {
            let value = entry.st_value as u32;
            let (kind, address) = match entry.st_type() {
                sym::STT_FUNC => (SymbolKind::Function, Address::of_code(value)),
                sym::STT_OBJECT => (SymbolKind::Object, Address(value)),
                sym::STT_NOTYPE => (SymbolKind::Label, Address(value)),
                _ => continue,
            };
            // Names that start with `$` only mark where code and data alternate.
            let Some(name @ [..=b'#' | b'%'.., ..]) = text_at(names, entry.st_name) else {
                continue;
            };
            let Some(left) = room.checked_sub(name.len() + size_of::<Symbol>()) else { break };
            room = left;
            let mut symbol =
                Symbol::new(&String::from_utf8_lossy(name), address, entry.st_size as u32, kind);
            symbol.weak = entry.st_bind() == sym::STB_WEAK;
            symbols.push(symbol);
        }
        Some(symbols)
    }
}

fn text_at(table: &[u8], offset: usize) -> Option<&[u8]> {
    let rest = table.get(offset..)?;
    rest.get(..rest.iter().take(LONGEST_NAME).position(|&byte| byte == 0)?)
}
