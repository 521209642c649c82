//! The first reading of one unit, before any module is loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tflint_infer::Environment;
use tflint_module::{MAX_FILE_BYTES, local_sources, normalize};

use crate::check::read_variable_files;
use crate::completion::{Completion, Content, is_configuration};
use crate::config::{Config, SourceArgument};
use crate::host::{FileCache, Host};
use crate::read::{Reader, Reading, STACK_FILE};
use crate::source::{Source, local_source};
use crate::unit::{Entry, Gap, GapReason, Unit, UnitKind};

/// A unit, with what must be matched against the others.
pub(crate) struct Found {
    pub unit: Unit,
    /// What a stack places.
    pub components: Vec<Entry>,
    /// The files that it includes, or is a copy of.
    pub absorbed: Vec<PathBuf>,
    pub waits_for: Vec<PathBuf>,
    pub producers: Vec<PathBuf>,
    /// Directories that hold only part of its module, or that may be its module.
    pub partial: Vec<PathBuf>,
    /// Whether nothing says where its module is.
    pub may_run_any: bool,
}

pub(crate) fn find(
    environment: &Environment,
    top: &Path,
    cache: &FileCache,
    entry: Entry,
) -> Found {
    let host = Host::discovering(environment.clone(), cache);
    let mut reader = Reader::new(host, top, &|_| None);
    let reading = reader.read_entry(&entry);
    let mut found = Found::at(entry);
    match reading {
        None => found.add_unread(&mut reader),
        Some(reading) if reading.path.ends_with(STACK_FILE) => found.add_stack(&reader, &reading),
        Some(reading) => found.add_unit(&mut reader, top, &reading),
    }
    let unit = &mut found.unit;
    unit.files = reader.host.module().files.clone();
    unit.data_files = sorted(reader.data_files.take());
    unit.gaps.append(&mut reader.gaps);
    if unit.kind == UnitKind::Template {
        unit.gaps
            .retain(|gap| gap.reason == GapReason::Template || unit.files.is_empty());
    }
    unit.gaps = sorted(std::mem::take(&mut unit.gaps));
    found.absorbed.append(&mut reader.included);
    found.producers = sorted(reader.producers);
    found
}

impl Found {
    fn at(entry: Entry) -> Found {
        let directory = entry.path.parent().unwrap_or(&entry.path).to_owned();
        Found {
            unit: Unit {
                kind: UnitKind::Template,
                directory,
                files: Vec::new(),
                data_files: Vec::new(),
                source: Source::Unknown,
                completion: Arc::default(),
                producers: Vec::new(),
                gaps: Vec::new(),
                entry,
                spellings: Vec::new(),
                cycle: FxHashSet::default(),
                known_dependencies: FxHashSet::default(),
                dedicated_files: FxHashSet::default(),
            },
            components: Vec::new(),
            absorbed: Vec::new(),
            waits_for: Vec::new(),
            producers: Vec::new(),
            partial: Vec::new(),
            may_run_any: false,
        }
    }

    fn note_gap(&mut self, path: &Path, reason: GapReason) {
        let path = path.to_owned();
        self.unit.gaps.push(Gap { path, reason });
    }

    fn add_unread(&mut self, reader: &mut Reader) {
        let completion = Completion::of(reader.host.files(), &Config::unknown(), None);
        self.unit.completion = Arc::new(completion);
        let path = self.unit.entry.path.clone();
        self.guess_source_from_text(reader, &path);
    }

    /// Takes the directory from a copy, if this is one.
    fn place(&mut self, reader: &Reader, reading: &Reading) -> PathBuf {
        let file = reader.locate(&reading.path);
        self.unit.directory = reading.path.parent().unwrap_or(&reading.path).to_owned();
        if !self.unit.entry.blocks.is_empty() {
            self.absorbed.push(file.clone());
        }
        file
    }

    fn add_stack(&mut self, reader: &Reader, reading: &Reading) {
        let file = self.place(reader, reading);
        if reader.lacks_values.get() {
            return self.note_gap(&file, GapReason::Template);
        }
        self.unit.kind = UnitKind::Stack;
        for index in &reading.components {
            let mut entry = self.unit.entry.clone();
            entry.blocks.push(*index);
            self.components.push(entry);
        }
    }

    fn add_unit(&mut self, reader: &mut Reader, top: &Path, reading: &Reading) {
        let files = reader.host.files();
        let config = &reading.config;
        let file = self.place(reader, reading);
        let home = reader.locate(&self.unit.directory);
        read_variable_files(reader, reading);

        self.unit.kind = UnitKind::Unit;
        self.unit.spellings = config.spellings().to_vec();
        let mut entries = files.list(&home).unwrap_or_default().into_iter();
        let has_own_module = entries.any(|entry| is_configuration(&entry.name));
        match &config.source {
            Some(source) => self.follow(reader, top, source),
            // An included file seldom names the module of a unit that has its own.
            None if has_own_module => self.unit.source = Source::Local(home.clone()),
            None if config.has_unknown_source => self.guess_source_from_text(reader, &file),
            None if reader.included.is_empty() => self.unit.kind = UnitKind::Template,
            None => {}
        }
        let is_own_module = self.unit.source == Source::Local(home.clone());
        let own_directory = (!is_own_module).then_some(home.as_path());
        let mut completion = Completion::of(files, config, own_directory);
        if reader.lacks_values.get() {
            // Where a stack puts it, it has other parents, and paths lead elsewhere.
            completion = Completion::of(files, &Config::unknown(), own_directory);
            self.unit.kind = UnitKind::Template;
            self.note_gap(&file, GapReason::Template);
            if let Source::Local(directory) = &self.unit.source {
                self.partial.push(directory.clone());
            }
            self.unit.source = Source::Unknown;
        }
        if !completion.adds_configuration() {
            self.partial.clear();
        }
        self.add_partial_directories(config, &completion);
        self.note_gaps(&file, config, &completion);
        self.unit.completion = Arc::new(completion);
        let dependencies = reading.dependencies.iter();
        self.waits_for = sorted(dependencies.map(|(_, path)| path.clone()).collect());
    }

    fn follow(&mut self, reader: &Reader, top: &Path, source: &SourceArgument) {
        let files = reader.host.files();
        let mut directories = Vec::new();
        for local in source.local_sources(&self.unit.directory) {
            let real = files.resolve(&reader.locate(&local.directory));
            directories.extend(real.filter(|real| files.list(real).is_ok()));
        }
        if let [only] = &directories[..] {
            self.unit.source = Source::Local(only.clone());
            return;
        }
        self.unit.source = source
            .remote(&self.unit.directory)
            .unwrap_or(Source::Unknown);
        for subdirectory in source.subdirectories() {
            let relative = subdirectory.trim_start_matches('/');
            let above = self.unit.directory.ancestors();
            let bases = above.take_while(|base| base.starts_with(top));
            let candidates = bases.map(|base| normalize(&base.join(relative)));
            directories.extend(candidates.filter_map(|path| files.resolve(&path)));
        }
        self.may_run_any = directories.is_empty() && source.may_be_anywhere();
        self.partial.append(&mut directories);
    }

    /// For a file that does not parse where it names its module.
    fn guess_source_from_text(&mut self, reader: &Reader, file: &Path) {
        let files = reader.host.files();
        let text = files.read(file, MAX_FILE_BYTES).unwrap_or_default();
        for address in local_sources(&text) {
            let local = local_source(address, &self.unit.directory);
            let real = local.and_then(|local| files.resolve(&local.directory));
            self.partial.extend(real);
        }
        self.may_run_any = self.partial.is_empty();
        self.partial.push(self.unit.directory.clone());
    }

    fn add_partial_directories(&mut self, config: &Config, completion: &Completion) {
        for file in completion.copied_files() {
            self.partial.extend(file.parent().map(Path::to_owned));
        }
        let Source::Local(module) = &self.unit.source else {
            return;
        };
        for generate in config.generated_files() {
            let Some(path) = generate.path.as_deref().map(Path::new) else {
                continue;
            };
            let is_for_callee = path.components().count() > 1
                && path.file_name().is_some_and(is_configuration)
                && generate.content.is_some();
            if is_for_callee {
                self.partial.push(normalize(&module.join(path).join("..")));
                if let Some(Content::Copy(file)) = &generate.content {
                    self.partial.extend(file.parent().map(Path::to_owned));
                }
            }
        }
    }

    fn note_gaps(&mut self, file: &Path, config: &Config, completion: &Completion) {
        if self.unit.source == Source::Unknown {
            self.note_gap(file, GapReason::UnknownSource);
        }
        if config.inputs.is_open {
            self.note_gap(file, GapReason::UnknownInputs);
        }
        if completion.is_opaque() {
            self.note_gap(file, GapReason::UnknownGeneration);
        }
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}
