//! From a file to an image: reading it, and putting together what its format gives.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::Problem;
use super::{
    Address, Architecture, Family, Format, Image, ImageError, Segment, Symbol, SymbolKind,
};
use super::{debug, format, header, segment, symbols, vectors};

/// The largest firmware or symbol file.
pub const MOST_FILE_BYTES: usize = 96 << 20;

/// What the user knows that the file does not say.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Where a raw binary is loaded.
    pub base: Option<Address>,
    /// An ELF file, a linker map or an `nm` listing.
    pub symbols: Option<PathBuf>,
    /// Which program to take from a file that holds several.
    pub family: Option<Family>,
    /// The chip's name, which picks the program if `family` does not.
    pub chip: Option<String>,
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
    /// The program that was taken from a file of several.
    Family {
        chosen: Family,
        others: Vec<Family>,
    },
    /// The first line after the last end record.
    AfterEnd {
        line: usize,
    },
    DebugUnreadable(String),
    /// Files of debug information that the image names.
    DebugMissing {
        first: String,
        count: usize,
    },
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
            Self::Family { chosen, others } => write!(
                f,
                "the program for family {chosen} is taken, and not what is for {} (--family sets another)",
                format::listed(others)
            ),
            Self::AfterEnd { line } => {
                write!(f, "from line {line} on the file is past its end record, and is not loaded")
            }
            Self::DebugUnreadable(cause) => {
                write!(
                    f,
                    "the debug information cannot be unpacked ({cause}), so there are no types"
                )
            }
            Self::DebugMissing { first, count } => write!(
                f,
                "the debug information is split off into {first}{}, which is missing or of another build, so its types are unknown (put it beside the firmware)",
                if *count > 1 { format!(" and {} more", count - 1) } else { String::new() }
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
    /// The other files that were read.
    pub files: Vec<PathBuf>,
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
            files: Vec::new(),
            symbols: Vec::new(),
            architecture: Architecture::default(),
            debug: debug::DebugInfo::default(),
            inferred: Vec::new(),
        }
    }

    fn add_names(&mut self, path: &Path) -> Result<(), Problem> {
        let names = format::read_names(path, &read_file(path)?)?;
        let is_loaded =
            |symbol: &Symbol| segment::read(&self.segments, symbol.address, 1).is_some();
        if !names.symbols.iter().any(is_loaded) {
            return Err(Problem::NoSymbols);
        }
        let differs = |function: &&Symbol| {
            let code = |segments| segment::read(segments, function.address, function.size as usize);
            code(&self.segments).zip(code(&names.segments)).is_some_and(|(own, other)| own != other)
        };
        let mut functions = names.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
        if let Some(function) = functions.find(differs) {
            return Err(Problem::OtherBuild(function.demangled.clone()));
        }
        if names.format == Format::Elf {
            (self.debug, self.architecture) = (names.debug, names.architecture);
            self.inferred.retain(|remark| !matches!(remark, Inference::DebugMissing { .. }));
            self.inferred.extend(names.inferred);
        }
        self.symbols.extend(names.symbols);
        self.files.extend(names.files.into_iter().chain([path.to_owned()]));
        Ok(())
    }

    fn into_image(mut self, path: &Path) -> Image {
        let vector_tables = match header::start(&self.segments, &self.symbols) {
            Some(start) => vec![start],
            None => vectors::find(&self.segments, self.entry),
        };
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
            files: self.files,
            format: self.format,
            segments: self.segments,
            vector_tables,
            architecture: self.architecture,
            inferred: self.inferred,
            symbols: symbols::Table::new(self.symbols),
            debug: self.debug,
            globals: std::sync::OnceLock::new(),
            siblings: Default::default(),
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
        let mut contents = format::read(path, bytes, options)
            .map_err(|problem| ImageError { path: path.into(), problem })?;
        if let Some(path) = &options.symbols {
            contents
                .add_names(path)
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

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, Problem> {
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
