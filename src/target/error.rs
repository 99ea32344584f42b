//! What can be wrong with a target, a file that describes one, or a name looked up in one.

use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use super::svd::SvdProblem;
use super::yaml::{self, KeyPath, YamlError};
use crate::image::Address;

#[derive(Debug, Error, Diagnostic)]
pub enum TargetError {
    #[error("there is no target `{name}`{suggestion}")]
    #[diagnostic(help("`thumbscrew targets` lists them; a path to a YAML file works too"))]
    Unknown { name: String, suggestion: Suggestion },
    #[error(transparent)]
    #[diagnostic(transparent)]
    File(#[from] YamlError),
    #[error("{} is not a usable SVD file: {cause}", path.display())]
    #[diagnostic(help("give the chip's CMSIS-SVD file from its vendor"))]
    Svd { path: PathBuf, cause: SvdProblem },
    #[error("{} was built for {built_for}, which is not supported", path.display())]
    #[diagnostic(help(
        "only the Cortex-M0, M0+, M23, M3, M4, M33 and M7 are modelled, and another core's timing is not theirs"
    ))]
    ForeignCore { path: PathBuf, built_for: String },
    #[error("{} fits {chips} equally well, and they differ in timing", path.display())]
    #[diagnostic(help("say which it is with --target"))]
    Ambiguous { path: PathBuf, chips: String },
    #[error("{target} has no register or field `{name}`{suggestion}")]
    #[diagnostic(help("give its address instead, or supply the chip's names with --svd FILE"))]
    NoRegister { target: String, name: String, suggestion: Suggestion },
    #[error("the image puts {size} bytes at {start}, where {target} has no memory")]
    #[diagnostic(help(
        "choose another --target, or extend this one with a file that adds the memory"
    ))]
    DoesNotFit { target: String, start: Address, size: u32 },
}

impl TargetError {
    pub fn unknown(name: &str) -> Self {
        let suggestion = Suggestion::among(name, super::Target::builtin_names());
        Self::Unknown { name: name.into(), suggestion }
    }
}

/// A fault at one key of a target file.
#[derive(Debug, Error)]
pub enum Mistake {
    #[error("this key is missing")]
    Missing,
    #[error("expected {expected}, found `{found}`")]
    Expected { expected: &'static str, found: String },
    #[error("there is no {kind} `{name}`{suggestion}")]
    Undefined { kind: &'static str, name: String, suggestion: Suggestion },
    #[error("`{0}` is defined through itself")]
    Circular(String),
    #[error("this overlaps `{0}`")]
    Overlap(String),
    #[error("`{0}` is not as wide as this field")]
    Width(String),
    #[error("more than {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
}

impl Mistake {
    pub(super) fn expected(expected: &'static str, found: impl Into<String>) -> Self {
        Self::Expected { expected, found: found.into() }
    }

    pub(super) fn undefined<S: AsRef<str>>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::Undefined { kind, name: name.into(), suggestion: Suggestion::among(name, known) }
    }

    pub(super) fn at(self, keys: &[String]) -> Located {
        Located { keys: keys.to_vec(), mistake: self }
    }

    pub(super) fn fix(&self) -> &'static str {
        match self {
            Self::Missing => "add it, or extend a target that has it",
            Self::Expected { .. } => "change the value; docs/targets.md describes every key",
            Self::Undefined { .. } => "correct the name, or define it",
            Self::Circular(_) => "break the circle",
            Self::Overlap(_) => "move or shrink one of the two",
            Self::Width(_) => "give both the same number of bits",
            Self::TooMany { .. } => "remove some",
        }
    }
}

/// A mistake and the keys that lead to it, before the file is known.
#[derive(Debug)]
pub(super) struct Located {
    pub keys: Vec<String>,
    pub mistake: Mistake,
}

impl Located {
    pub fn in_file(self, document: &yaml::Document) -> TargetError {
        let path = self.keys.iter().fold(KeyPath::default(), |path, key| path.key(key));
        document.error(&path, &self.mistake, self.mistake.fix()).into()
    }
}

/// The known name nearest to a wrong one, if any is near.
#[derive(Debug)]
pub struct Suggestion(Option<String>);

impl Suggestion {
    pub(super) fn among<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        // Nothing is near an empty name, and a report asks so about each undescribed register.
        if wrong.is_empty() {
            return Self(None);
        }
        let known: Vec<S> = known.into_iter().collect();
        Self(yaml::nearest(wrong, known.iter().map(AsRef::as_ref)).map(str::to_owned))
    }
}

impl std::fmt::Display for Suggestion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_ref().map_or(Ok(()), |name| write!(f, " (did you mean `{name}`?)"))
    }
}
