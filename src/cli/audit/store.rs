//! An audit on the disk: each entry as soon as it is finished, and whole results to merge or compare.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::analysis::audit::{Audit, Entry, ImageRecord};
use crate::cli::error::CommandError;
use crate::cli::output;
use crate::report::{File, Part};

#[derive(Serialize, Deserialize)]
struct Saved {
    /// The command's, which an entry that ran out of time is only good for.
    timeout: Option<Duration>,
    part: Part,
}

/// The finished entries of one image. With no folder it keeps nothing.
pub struct Store {
    folder: Option<PathBuf>,
    timeout: Option<Duration>,
}

fn name_of(entry: &Entry) -> String {
    format!("{}.json", entry.address)
}

impl Store {
    pub fn new(out: Option<&Path>, image: &ImageRecord, timeout: Option<Duration>) -> Self {
        Self { folder: out.map(|out| out.join(&image.fingerprint)), timeout }
    }

    /// One that cannot be read is simply done again.
    pub fn finished(&self, entry: &Entry) -> Option<Part> {
        let saved: Saved =
            serde_json::from_slice(&fs::read(self.folder.as_ref()?.join(name_of(entry))).ok()?)
                .ok()?;
        let [record] = &saved.part.audit.entries[..] else { return None };
        let is_good = (!record.timed_out || saved.timeout == self.timeout)
            && saved.part.benchmarks.keys().all(|name| stays_inside(name));
        is_good.then_some(saved.part)
    }

    /// A disk that takes nothing is reported when the result is written.
    pub fn save(&self, entry: &Entry, part: &Part) {
        let saved = Saved { timeout: self.timeout, part: part.clone() };
        if let (Some(folder), Ok(bytes)) = (&self.folder, serde_json::to_vec(&saved)) {
            let _ = output::write_files(folder, &[File::new(name_of(entry), bytes)]);
        }
    }
}

/// Whether a benchmark's name leads to a CSV file under the folder that it is joined to.
fn stays_inside(name: &str) -> bool {
    name.ends_with(".csv")
        && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn result_in(path: &Path) -> PathBuf {
    if path.is_dir() { path.join("result.json") } else { path.to_owned() }
}

/// `path` is a result, or the folder that holds it.
pub fn read_result(path: &Path) -> Result<Audit, CommandError> {
    let path = result_in(path);
    let wrong = |cause: String| CommandError::NotAnAudit { path: path.clone(), cause };
    let file = fs::File::open(&path).map_err(|cause| wrong(cause.to_string()))?;
    serde_json::from_reader(std::io::BufReader::new(file)).map_err(|cause| wrong(cause.to_string()))
}

/// The results as one, with the benchmarks that lie beside them.
pub fn merge(paths: &[PathBuf]) -> Result<Part, CommandError> {
    let mut whole = Part::default();
    for path in paths.iter().map(|path| result_in(path)) {
        let audit = read_result(&path)?;
        let differs =
            |image: &&ImageRecord| {
                whole.audit.images.iter().any(|known| {
                    known.image == image.image && known.fingerprint != image.fingerprint
                })
            };
        if let Some(image) = audit.images.iter().find(differs) {
            return Err(CommandError::OtherAudit { path, image: image.image.clone() });
        }
        let read = |name: &str| {
            Some((name.to_owned(), fs::read_to_string(path.with_file_name(name)).ok()?))
        };
        let benchmarks =
            audit.benchmarks().filter(|name| stays_inside(name)).filter_map(read).collect();
        whole.absorb(Part { audit, benchmarks });
    }
    Ok(whole)
}
