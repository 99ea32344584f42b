//! DWARF debug information.

use super::{Address, Image, NameError};

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    /// The path that the compiler recorded.
    pub file: String,
    pub line: u32,
}

/// A function, perhaps inlined, and the line that it is at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    pub line: Option<SourceLine>,
}

#[derive(Default)]
pub(super) struct DebugInfo;

impl DebugInfo {
    pub(super) fn new<'a>(_section: impl Fn(&str) -> Option<&'a [u8]>) -> Self {
        Self
    }
}

impl Image {
    pub fn line_at(&self, _address: Address) -> Option<SourceLine> {
        None
    }
    /// Innermost first.
    pub fn frames_at(&self, _address: Address) -> Vec<Frame> {
        Vec::new()
    }
    pub fn addresses_of_line(&self, _file: &str, _line: u32) -> Vec<Address> {
        Vec::new()
    }
    pub(super) fn inlined_into(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }
    pub(super) fn locate_line(&self, file: &str, line: u32) -> Result<Address, NameError> {
        Err(NameError::NoDebugInformation {
            path: self.path.clone(),
            name: format!("{file}:{line}"),
        })
    }
}
