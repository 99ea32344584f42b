//! An audit's result in the form that is saved, merged and compared. It holds no times of day or
//! durations, so the same answers give the same bytes however the work was split.

use super::entries::{Kind, Vector};
use crate::analysis::Verdict;
use crate::search::Status;
use crate::timing::Cycles;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Audit {
    #[serde(default)]
    pub images: Vec<ImageRecord>,
    pub entries: Vec<EntryRecord>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// The image and the address of each entry, once a part has been absorbed.
    #[serde(skip)]
    pub held: rustc_hash::FxHashSet<(String, String)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ImageRecord {
    pub image: String,
    /// Of the image's contents, the flags and this program's version.
    pub fingerprint: String,
    /// Why it could not be audited at all.
    pub error: Option<String>,
    pub file_format: String,
    pub target: String,
    pub validation: String,
    pub fpu: bool,
    pub priority_bits: u8,
    /// How far start-up got.
    pub boot: String,
    pub booted: bool,
    pub inferred: Vec<String>,
    /// The addresses of the functions found.
    pub functions: Vec<String>,
    pub indirect_calls: usize,
    /// Those for which the booted state gives no target.
    pub unresolved_calls: usize,
    /// How many it has in all shards together.
    pub entries: usize,
    pub stack_room_bytes: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EntryRecord {
    pub image: String,
    pub name: String,
    pub address: String,
    pub kind: Kind,
    pub vectors: Vec<Vector>,
    pub status: Status,
    pub worst_cycles: Option<Cycles>,
    pub bound_cycles: Option<Cycles>,
    pub conditional: Option<ConditionalRecord>,
    pub stack_bytes: Option<u32>,
    /// What a task was given.
    pub stack_size: Option<u32>,
    pub masked_cycles: Option<Cycles>,
    pub excludes_waits: bool,
    pub peripherals: Vec<String>,
    pub reasons: Vec<String>,
    /// More time might improve it.
    pub timed_out: bool,
    #[serde(flatten)]
    pub worst: Shown,
    /// What to give `wcet` or `replay` after the image, for the same question.
    pub arguments: Vec<String>,
    pub deadline: Option<DeadlineRecord>,
    pub secrets: Vec<SecretRecord>,
    pub assumptions: Vec<String>,
    #[serde(default)]
    pub scope: Vec<String>,
    /// The pointers whose targets are not known. They keep their booted values, and there is no bound.
    pub pinned_pointers: Vec<String>,
}

/// The figures under an environment that the user has not declared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConditionalRecord {
    pub bound_cycles: Cycles,
    pub stack_bytes: Option<u32>,
    pub environment: String,
}

/// An input that was replayed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shown {
    pub input: Option<Value>,
    /// Its file, in the folder of `--out`.
    pub benchmark: Option<String>,
    /// Or the file of a run of the whole system.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrivals: Option<String>,
    /// It starts from a state that boot was not shown to reach.
    pub needs_freed_state: bool,
}

impl Shown {
    pub fn file(&self) -> Option<&str> {
        self.benchmark.as_deref().or(self.arrivals.as_deref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeadlineRecord {
    pub verdict: Verdict,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SecretRecord {
    pub name: String,
    pub verdict: SecretVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretVerdict {
    Dependent,
    Independent,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    ReturnAddressOverwrite,
    #[serde(rename = "stray_store")]
    OutOfBoundsStore,
    OutOfBoundsLoad,
    DivisionByZero,
    UnalignedAccess,
    UnmappedAccess,
    Fault,
    Panic,
    SecretDependentTime,
    EndlessLoop,
    UnboundedLoop,
    UnboundedRecursion,
    WaitWithoutTimeout,
    Reset,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub image: String,
    pub entry: String,
    pub entry_address: String,
    pub kind: FindingKind,
    pub address: String,
    pub function: String,
    pub text: String,
    /// The call sites from the entry to there.
    pub calls: Vec<String>,
    /// The instructions that lead up to it, and it last.
    #[serde(default)]
    pub disassembly: Vec<String>,
    #[serde(flatten)]
    pub shown: Shown,
    /// For a secret, the input that differs only there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<Shown>,
}

impl Finding {
    /// Whether an input shows it from the state that start-up leaves.
    pub fn is_from_reset(&self) -> bool {
        self.shown.input.is_some() && !self.shown.needs_freed_state
    }
}

impl Audit {
    /// Takes in another part. An entry that both have keeps the earlier result.
    pub fn absorb(&mut self, mut other: Self) {
        if self.held.len() != self.entries.len() {
            self.held =
                self.entries.iter().map(|it| (it.image.clone(), it.address.clone())).collect();
        }
        let known = |image: &String, address: &String| {
            self.held.contains(&(image.clone(), address.clone()))
        };
        other.findings.retain(|finding| !known(&finding.image, &finding.entry_address));
        other.entries.retain(|entry| !known(&entry.image, &entry.address));
        self.held.extend(other.entries.iter().map(|it| (it.image.clone(), it.address.clone())));
        other.images.retain(|image| self.images.iter().all(|known| known.image != image.image));
        self.images.extend(other.images);
        self.entries.extend(other.entries);
        self.findings.extend(other.findings);
    }

    pub fn sort(&mut self) {
        self.images.sort_by(|a, b| a.image.cmp(&b.image));
        self.entries
            .sort_by_cached_key(|entry| (entry.image.clone(), entry.kind, entry.address.clone()));
        self.findings.sort_by_cached_key(|one| {
            (
                one.image.clone(),
                (!one.is_from_reset(), one.shown.input.is_none()),
                one.kind,
                one.address.clone(),
                one.entry_address.clone(),
            )
        });
    }

    pub fn entries_of<'a>(&'a self, image: &str) -> Vec<&'a EntryRecord> {
        self.entries.iter().filter(|entry| entry.image == image).collect()
    }

    /// The names of its benchmark files.
    pub fn benchmarks(&self) -> impl Iterator<Item = &str> {
        let of_findings =
            self.findings.iter().flat_map(|finding| finding.other.iter().chain([&finding.shown]));
        self.entries.iter().map(|entry| &entry.worst).chain(of_findings).filter_map(Shown::file)
    }
}
