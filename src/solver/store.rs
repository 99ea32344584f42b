//! What earlier runs have found, on disk.
//!
//! An answer of Bitwuzla's is filed under a digest of all that it depends on: this program, the question's
//! structure, and the work that was allowed. So none can be stale, and whatever a rebuild of the firmware
//! leaves alone is found again. It also holds the work that the answer took, which a later run is charged.
//! The search then makes the same moves with the store as without, only sooner.

use super::problem::Verdict;
use hmac_sha256::{HMAC, Hash as Sha256};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

/// A file keeps the records used last, up to so many bytes in all.
const MOST_BYTES: usize = 16 << 20;
/// What a record's key takes.
const KEY_BYTES: usize = 44;
/// A folder keeps the files written last.
const MOST_FILES: usize = 64;
const EXTENSION: &str = "answers";

pub(super) type Digest = [u8; 32];
/// Each with when this run last used it, or zero.
type Records = IndexMap<u128, (u64, Box<RawValue>)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    polls: u64,
    /// `None` if the work ran out.
    pub verdict: Option<Verdict>,
}

/// It holds and keeps nothing until it is opened.
#[derive(Default)]
pub struct Store {
    /// The file, and what tells this build of the program from others.
    place: OnceLock<(PathBuf, Digest)>,
    records: Mutex<Records>,
    uses: AtomicU64,
}

impl Store {
    /// Takes up the file for `subject`. One that is damaged or of another build counts as empty.
    pub fn open(&self, folder: &Path, subject: impl Hash) -> io::Result<()> {
        let program = std::env::current_exe()?.metadata()?;
        let build = digest((program.len(), program.modified()?));
        let file = folder.join(hex::encode(&digest(subject)[..16])).with_extension(EXTENSION);
        if self.place.set((file.clone(), build)).is_ok() {
            let bytes = std::fs::read(file)?;
            let (check, body) = bytes.split_first_chunk().ok_or(io::ErrorKind::InvalidData)?;
            HMAC::verify(body, build, check).then_some(()).ok_or(io::ErrorKind::InvalidData)?;
            let records: Vec<(u128, Box<RawValue>)> = serde_json::from_slice(body)?;
            self.records().extend(records.into_iter().map(|(key, record)| (key, (0, record))));
        }
        Ok(())
    }

    pub fn save(&self) -> io::Result<()> {
        let Some((file, build)) = self.place.get().filter(|_| self.uses.load(Relaxed) > 0) else {
            return Ok(());
        };
        let (mut records, mut bytes) = (self.records(), 0);
        records.sort_by_cached_key(|_, (used, _)| std::cmp::Reverse(*used));
        let kept = records.iter().map(|(key, (_, record))| (key, record)).take_while(|(_, it)| {
            bytes += KEY_BYTES + it.get().len();
            bytes <= MOST_BYTES
        });
        let body = serde_json::to_vec(&kept.collect::<Vec<_>>())?;
        let folder = file.parent().ok_or(io::ErrorKind::NotFound)?;
        std::fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(&[&HMAC::mac(&body, build)[..], &body].concat())?;
        new.persist(file)?;
        remove_oldest(folder)
    }

    pub fn recall<T: DeserializeOwned>(&self, key: impl Hash) -> Option<T> {
        let mut records = self.records();
        let (used, record) = records.get_mut(&shortened(key))?;
        *used = self.uses.fetch_add(1, Relaxed) + 1;
        serde_json::from_str(record.get()).ok()
    }

    pub fn keep(&self, key: impl Hash, record: &impl Serialize) {
        let used = self.uses.fetch_add(1, Relaxed) + 1;
        let record = to_raw_value(record).ok();
        self.records().extend(record.map(|record| (shortened(key), (used, record))));
    }

    fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_open(&self) -> bool {
        self.place.get().is_some()
    }
}

fn remove_oldest(folder: &Path) -> io::Result<()> {
    let mut files: Vec<(SystemTime, PathBuf)> = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == EXTENSION) {
            files.push((path.metadata()?.modified()?, path));
        }
    }
    files.sort_unstable();
    files.iter().rev().skip(MOST_FILES).try_for_each(|(_, path)| std::fs::remove_file(path))
}

/// The work of one query, counted in the times that Bitwuzla asks whether to stop.
pub struct Polls<'a> {
    store: &'a Store,
    used: AtomicU64,
    pub(super) most: u64,
}

impl<'a> Polls<'a> {
    pub fn new(store: &'a Store, most: u64) -> Self {
        Self { store, used: AtomicU64::new(0), most }
    }

    /// Counts one, and says whether that is too many.
    pub fn count(&self) -> bool {
        self.used.fetch_add(1, Relaxed) >= self.most
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    /// Where the answer to `question` is filed, if it is asked now and there is a store.
    pub(super) fn key(&self, question: impl Hash) -> Option<Digest> {
        self.store.is_open().then(|| digest((question, self.most.saturating_sub(self.used()))))
    }

    /// The record of `key`, whose work is charged.
    pub(super) fn recall(&self, key: Digest) -> Option<Record> {
        self.store.recall(key).inspect(|it: &Record| _ = self.used.fetch_add(it.polls, Relaxed))
    }

    /// Runs `solve`, and records what comes of it unless the clock cuts it short.
    pub(super) fn record(
        &self,
        key: Digest,
        solve: impl FnOnce() -> Option<Verdict>,
    ) -> Option<Verdict> {
        let began = self.used();
        let verdict = solve();
        if verdict.is_some() || self.used() > self.most {
            self.store.keep(key, &Record { polls: self.used() - began, verdict: verdict.clone() });
        }
        verdict
    }
}

fn shortened(key: impl Hash) -> u128 {
    digest(key)[..16].iter().fold(0, |all, &byte| all << 8 | u128::from(byte))
}

fn digest(content: impl Hash) -> Digest {
    struct Bytes(Vec<u8>);
    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend(bytes);
        }

        fn finish(&self) -> u64 {
            0
        }
    }
    let mut bytes = Bytes(Vec::new());
    content.hash(&mut bytes);
    Sha256::hash(&bytes.0)
}
