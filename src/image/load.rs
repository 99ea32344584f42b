//! From a file to an image: telling formats apart by their contents, and putting the parts together.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::Problem;
use super::{Address, Architecture, Image, ImageError, Profile, Segment, Symbol, SymbolKind};
use super::{debug, elf, segment, symbols, vectors};

/// The largest firmware or symbol file.
pub const MOST_FILE_BYTES: usize = 128 << 20;

/// What the user knows that the file does not say.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Where a raw binary is loaded.
    pub base: Option<Address>,
    /// A linker map or an `nm` listing.
    pub symbols: Option<PathBuf>,
}

/// A kind of firmware file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    IntelHex,
    SRecord,
    Raw,
    Dfu,
    DfuSe,
    Uf2,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Elf => "an ELF file",
            Self::IntelHex => "an Intel HEX file",
            Self::SRecord => "an S-record file",
            Self::Raw => "a raw binary",
            Self::Dfu => "a DFU file",
            Self::DfuSe => "a DfuSe file",
            Self::Uf2 => "a UF2 file",
        })
    }
}

/// Something that was worked out, or done without, in reading a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inference {
    /// The load address of a file that states none.
    Base(Address),
    /// The vector table, where that is not the start of the image.
    VectorTable(Address),
    /// A further vector table.
    Application(Address),
    NoVectorTable,
    SectionsDamaged,
    DebugCompressed,
}

impl fmt::Display for Inference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Base(at) => {
                write!(f, "loaded at {at}, going by its vector table (--base overrides this)")
            }
            Self::VectorTable(at) => write!(f, "the vector table is taken to be at {at}"),
            Self::Application(at) => {
                write!(f, "an application behind a boot loader has its vector table at {at}")
            }
            Self::NoVectorTable => {
                write!(f, "no vector table was found, so the image cannot be booted")
            }
            Self::SectionsDamaged => {
                write!(f, "the table of sections is damaged, so there are no names")
            }
            Self::DebugCompressed => write!(
                f,
                "the debug information is compressed and was not read (objcopy --decompress-debug-sections mends this)"
            ),
        }
    }
}

/// What one format's reader found.
pub(super) struct Contents {
    pub format: Format,
    pub segments: Vec<Segment>,
    /// The start address, if the file states one.
    pub entry: Option<Address>,
    /// The address and size of each section.
    pub parts: Vec<(Address, u32)>,
    pub symbols: Vec<Symbol>,
    pub architecture: Architecture,
    pub debug: debug::DebugInfo,
    pub inferred: Vec<Inference>,
}

impl Contents {
    pub fn new(format: Format, segments: Vec<Segment>) -> Self {
        Self {
            format,
            segments,
            entry: None,
            parts: Vec::new(),
            symbols: Vec::new(),
            architecture: Architecture::default(),
            debug: debug::DebugInfo::default(),
            inferred: Vec::new(),
        }
    }

    fn into_image(mut self, path: &Path) -> Image {
        let objects = self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Object);
        self.parts.extend(objects.map(|object| (object.address, object.size)));
        let vector_tables = vectors::find(&self.segments, &self.parts, self.entry);
        let start = self
            .segments
            .iter()
            .find(|segment| !segment.bytes.is_empty())
            .map(|segment| segment.load);
        match vector_tables.first() {
            None => self.inferred.push(Inference::NoVectorTable),
            Some(table) if Some(table.address) != start => {
                self.inferred.push(Inference::VectorTable(table.address))
            }
            Some(_) => {}
        }
        self.inferred.extend(
            vector_tables.iter().skip(1).map(|table| Inference::Application(table.address)),
        );
        Image {
            path: path.into(),
            format: self.format,
            segments: self.segments,
            vector_tables,
            architecture: self.architecture,
            inferred: self.inferred,
            symbols: symbols::Table::new(self.symbols),
            debug: self.debug,
            globals: std::sync::OnceLock::new(),
        }
    }
}

impl Image {
    /// Reads a firmware file of any supported format.
    pub fn open(path: &Path, options: &LoadOptions) -> Result<Self, ImageError> {
        let bytes = read_file(path).map_err(|problem| ImageError { path: path.into(), problem })?;
        Self::parse(path, &bytes, options)
    }

    /// As [`Image::open`], for a file that is already in memory.
    pub fn parse(
        name: impl AsRef<Path>,
        bytes: &[u8],
        options: &LoadOptions,
    ) -> Result<Self, ImageError> {
        let path = name.as_ref();
        let contents = read_contents(bytes, options.base)
            .map_err(|problem| ImageError { path: path.into(), problem })?;
        Ok(contents.into_image(path))
    }

    /// An image of just these bytes.
    #[cfg(test)]
    pub fn from_bytes(base: Address, bytes: impl Into<Vec<u8>>) -> Self {
        Contents::new(Format::Raw, vec![Segment::plain(base, bytes.into())])
            .into_image(Path::new("test.bin"))
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, Problem> {
    let file = std::fs::File::open(path).map_err(Problem::Unreadable)?;
    let metadata = file.metadata().map_err(Problem::Unreadable)?;
    if metadata.is_dir() {
        return Err(Problem::Folder);
    }
    if metadata.len() > MOST_FILE_BYTES as u64 {
        return Err(Problem::TooLarge);
    }
    // A pipe or a device has no length to check beforehand.
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Problem::Unreadable)?;
    if bytes.len() > MOST_FILE_BYTES { Err(Problem::TooLarge) } else { Ok(bytes) }
}

fn read_contents(bytes: &[u8], _base: Option<Address>) -> Result<Contents, Problem> {
    if bytes.is_empty() {
        return Err(Problem::Empty);
    }
    if !bytes.starts_with(b"\x7fELF") {
        return Err(Problem::NoLoadAddress);
    }
    let mut contents = elf::parse(bytes)?;
    contents.segments = segment::arrange(contents.segments)?;
    Ok(contents)
}
