//! Finds target files, built in or on disk, and merges each over those it extends.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_yaml::{Mapping, Value};

use super::catalogue::{BuiltIn, Member};
use super::clock::CRYSTAL;
use super::error::Mistake;
use super::yaml::{Document, KeyPath, YamlError};
use super::{Target, TargetError, TimingSpec, file};

/// The most files that one target may be made of. The built-in ones use about eight.
const MOST_FILES: usize = 64;

impl Target {
    /// The built-in target of this name or part number, or else the YAML file at this path.
    pub fn load(name_or_path: &str) -> Result<Self, TargetError> {
        Self::load_without(name_or_path, None)
    }

    /// Enough to compare it with an image. Its latencies take as long to read as all the rest.
    pub(crate) fn outline(name: &str) -> Result<Self, TargetError> {
        Self::load_without(name, Some("latencies"))
    }

    fn load_without(name_or_path: &str, section: Option<&str>) -> Result<Self, TargetError> {
        let is_part = |source: &Source| matches!(source, Source::BuiltIn(it) if it.is_part());
        let source = Source::find(name_or_path, Path::new("")).filter(|found| !is_part(found));
        let source = source.ok_or_else(|| TargetError::unknown(name_or_path))?;
        let mut layers = Layers::default();
        layers.add(&source)?;
        let mut merged = layers.merged();
        if let (Some(section), Some(sections)) = (section, merged.as_mapping_mut()) {
            sections.remove(section);
        }
        let timing = layers.timing(&merged)?;
        let is_excused = |keys: &[String]| layers.is_overruled(keys);
        let built = file::build(source.name(), &merged, timing, &is_excused);
        let mut target = built.map_err(|located| {
            let document = layers.author(&located.keys);
            located.in_file(&document)
        })?;
        target.crystal_is_declared = layers.declare_crystal();
        if let Some(path) = &mut target.equipment.boot_rom_file {
            *path = layers.folder_of("boot_rom_file").join(&path);
        }
        if !target.bare {
            target.timing.cover_external(&target.regions, target.core.spec().has_caches);
            layers.check(&target.timing)?;
        }
        Ok(target)
    }
}

#[derive(Clone, PartialEq)]
enum Source {
    BuiltIn(BuiltIn),
    Member(Member),
    File(PathBuf),
}

impl Source {
    fn find(name: &str, folder: &Path) -> Option<Self> {
        let (lower, path) = (name.to_ascii_lowercase(), folder.join(name));
        let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        let named =
            BuiltIn::all().find(|it| it.name() == lower && (it.is_target() || it.is_part()));
        (named.map(Self::BuiltIn))
            .or_else(|| (is_yaml || path.is_file()).then_some(Self::File(path)))
            .or_else(|| Member::find(&lower).map(Self::Member))
            .or_else(|| BuiltIn::of_part(&lower).map(Self::BuiltIn))
    }

    fn name(&self) -> String {
        match self {
            Self::BuiltIn(file) => file.name().into(),
            Self::Member(member) => member.name.clone(),
            Self::File(path) => path.file_stem().unwrap_or_default().to_string_lossy().into(),
        }
    }

    fn read(&self) -> Result<Document, YamlError> {
        match self {
            Self::BuiltIn(file) | Self::Member(Member { family: file, .. }) => {
                file.document().cloned()
            }
            Self::File(path) => Document::open(path),
        }
    }
}

struct Layer {
    source: Source,
    document: Document,
}

/// The files of one target, each after those it extends, and each once.
#[derive(Default)]
struct Layers {
    read: Vec<Layer>,
    open: Vec<Source>,
    /// The chip whose variants count.
    member: Option<Member>,
}

impl Layers {
    fn add(&mut self, source: &Source) -> Result<(), TargetError> {
        if self.read.iter().any(|layer| layer.source == *source) {
            return Ok(());
        }
        let document = source.read()?;
        let wrong = |mistake: Mistake| mistake.at(&["extends".into()]).in_file(&document);
        if !document.value().is_mapping() {
            return Err(Mistake::expected("keys with values", "").at(&[]).in_file(&document));
        }
        if self.open.contains(source) {
            return Err(wrong(Mistake::Circular(source.name())));
        }
        if self.open.len() + self.read.len() >= MOST_FILES {
            return Err(wrong(Mistake::TooMany { what: "files in one target", limit: MOST_FILES }));
        }
        if let Source::Member(member) = source {
            self.member = Some(member.clone());
        }
        let parents = self.trees(source, &document).flat_map(|tree| match tree.get("extends") {
            Some(Value::Sequence(parents)) => parents.iter().collect(),
            parent => Vec::from_iter(parent),
        });
        let parents: Vec<_> = parents.map(file::text).collect();
        let folder = match source {
            Source::File(path) => path.parent().unwrap_or(Path::new("")),
            Source::BuiltIn(_) | Source::Member(_) => Path::new(""),
        };
        self.open.push(source.clone());
        for parent in parents {
            let name = parent.map_err(wrong)?;
            let parts = BuiltIn::all().filter(|it| it.is_part()).map(BuiltIn::name);
            let known = || Target::builtin_names().into_iter().chain(parts);
            let found = Source::find(&name, folder);
            self.add(&found.ok_or_else(|| wrong(Mistake::undefined("target", &name, known())))?)?;
        }
        self.open.pop();
        self.read.push(Layer { source: source.clone(), document });
        Ok(())
    }

    /// What a file says of all its chips, and then what it says of the one in hand.
    fn trees<'a>(
        &'a self,
        source: &Source,
        document: &'a Document,
    ) -> impl Iterator<Item = &'a Value> + use<'a> {
        let member = self.member.as_ref().filter(|_| !matches!(source, Source::File(_)));
        let variants = document.value()["variants"].as_mapping().into_iter().flatten();
        let own = variants.filter(move |(chips, _)| {
            member.zip(chips.as_str()).is_some_and(|(member, chips)| member.is_among(chips))
        });
        [document.value()].into_iter().chain(own.map(|(_, tree)| tree))
    }

    fn merged(&self) -> Value {
        let mut merged = Mapping::new();
        for Layer { source, document } in &self.read {
            let trees: Vec<&Value> = self.trees(source, document).collect();
            if let Source::Member(_) = source {
                keep_only_rules(&mut merged, &trees);
            }
            let is_for_catalogue = |key: &Value| {
                !matches!(source, Source::File(_))
                    && matches!(key.as_str(), Some("lines" | "variants" | "known_as"))
            };
            for tree in trees {
                let changes = tree.as_mapping().into_iter().flatten();
                merge(&mut merged, changes.filter(|(key, _)| !is_for_catalogue(key)));
            }
        }
        Value::Mapping(merged)
    }

    /// The last file that has the most of this path: the one to blame for a mistake there.
    fn author(&self, keys: &[impl AsRef<str>]) -> Document {
        let depth = |layer: &&Layer| {
            let root = layer.document.value();
            keys.iter().scan(root, |at, key| at.get(key.as_ref()).map(|next| *at = next)).count()
        };
        self.read.iter().max_by_key(depth).map(|layer| layer.document.clone()).unwrap_or_default()
    }

    /// Whether these keys are built in, under a user's file that may have replaced what they name.
    fn is_overruled(&self, keys: &[String]) -> bool {
        let has_keys = |layer: &&Layer| {
            let mut trees = self.trees(&layer.source, &layer.document);
            trees.any(|tree| keys.iter().try_fold(tree, |at, key| at.get(key)).is_some())
        };
        let is_own = |layer: &Layer| matches!(layer.source, Source::File(_));
        self.read.iter().any(is_own)
            && self.read.iter().rfind(has_keys).is_some_and(|it| !is_own(it))
    }

    /// Where the last file is that has this key.
    fn folder_of(&self, key: &str) -> &Path {
        match self.read.iter().rfind(|layer| layer.document.value().get(key).is_some()) {
            Some(Layer { source: Source::File(path), .. }) => {
                path.parent().unwrap_or(Path::new(""))
            }
            _ => Path::new(""),
        }
    }

    fn declare_crystal(&self) -> bool {
        let mut own = self.read.iter().filter(|layer| matches!(layer.source, Source::File(_)));
        own.any(|layer| !layer.document.value()["clocks"][CRYSTAL].is_null())
    }

    fn timing(&self, merged: &Value) -> Result<TimingSpec, YamlError> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            timing: TimingSpec,
        }
        let File { timing } = self.author(&["timing"]).read_value(merged)?;
        self.check(&timing).map(|()| timing)
    }

    fn check(&self, timing: &TimingSpec) -> Result<(), YamlError> {
        timing.check().map_err(|bad| {
            let keys: Vec<_> = ["timing"].into_iter().chain(bad.key.split('.')).collect();
            let cause = format!("must be {}", bad.wanted);
            self.author(&["timing"]).error(&KeyPath::of(&keys), cause, "change the value")
        })
    }
}

/// A family's file decides which peripherals and interrupts a chip has, and where. Of the files that
/// it extends, only the registers of those peripherals remain.
fn keep_only_rules(merged: &mut Mapping, family: &[&Value]) {
    merged.shift_remove("interrupts");
    let Some(Value::Mapping(peripherals)) = merged.get_mut("peripherals") else { return };
    peripherals.retain(|name, keys| {
        if let Value::Mapping(keys) = keys {
            keys.retain(|key, _| key.as_str() == Some("registers"));
        }
        family.iter().any(|tree| tree["peripherals"].get(name).is_some())
    });
}

/// Merges mappings key by key; any other change replaces what was there, and null removes it.
fn merge<'a>(keys: &mut Mapping, changes: impl IntoIterator<Item = (&'a Value, &'a Value)>) {
    for (key, change) in changes {
        match (keys.get_mut(key), change) {
            (_, Value::Null) => drop(keys.shift_remove(key)),
            (Some(Value::Mapping(old)), Value::Mapping(changes)) => merge(old, changes),
            _ => drop(keys.insert(key.clone(), change.clone())),
        }
    }
}
