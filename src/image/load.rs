//! From a file to an image: reading it, and putting together what its format gives.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::Problem;
use super::{Address, Architecture, Format, Image, ImageError, Segment, Symbol};
use super::{debug, format, symbols, vectors};

/// The largest firmware or symbol file.
pub const MOST_FILE_BYTES: usize = 96 << 20;

/// What the user knows that the file does not say.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Where a raw binary is loaded.
    pub base: Option<Address>,
    /// A linker map or an `nm` listing.
    pub symbols: Option<PathBuf>,
}

/// Something that was worked out, or done without, in reading a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inference {
    /// The load address of a file that states none.
    Base(Address),
    /// The start of a raw binary that is not loaded.
    Header {
        bytes: usize,
    },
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
            Self::Header { bytes } => {
                write!(f, "the first {bytes} bytes are taken to be a header, and are not loaded")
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

            symbols: Vec::new(),
            architecture: Architecture::default(),
            debug: debug::DebugInfo::default(),
            inferred: Vec::new(),
        }
    }

    fn add_symbols(&mut self, listing: &Path) -> Result<(), Problem> {
        let symbols = format::read_symbols(&format::text(&read_file(listing)?)?);
        if !symbols
            .iter()
            .any(|symbol| super::segment::read(&self.segments, symbol.address, 1).is_some())
        {
            return Err(Problem::NoSymbols);
        }
        self.symbols.extend(symbols);
        Ok(())
    }

    fn into_image(mut self, path: &Path) -> Image {
        let vector_tables = vectors::find(&self.segments, self.entry);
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
        let mut contents = format::read(bytes, options.base)
            .map_err(|problem| ImageError { path: path.into(), problem })?;
        if let Some(path) = &options.symbols {
            contents
                .add_symbols(path)
                .map_err(|problem| ImageError { path: path.clone(), problem })?;
        }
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
        return Err(Problem::TooLarge { limit: MOST_FILE_BYTES });
    }
    // A pipe or a device has no length to check beforehand.
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Problem::Unreadable)?;
    if bytes.len() > MOST_FILE_BYTES {
        Err(Problem::TooLarge { limit: MOST_FILE_BYTES })
    } else {
        Ok(bytes)
    }
}
