//! What a unit adds to its module: its own files, and those that it generates.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::Glob;
use smol_str::SmolStr;
use tflint_module::{
    Dialect, Entry, FileId, FileRole, Files, MAX_FILE_BYTES, Module, Place, SourceFile, Trees,
    UnreadReason, classify,
};
use tflint_parser::Span;

use crate::config::{Block, Config};
use crate::sketch::Sketch;

const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Terragrunt ends the first line of what it generates with this.
const SIGNATURE: &str = "Sig: nIlQXj57tbuaRZEa";
/// Programs that hooks often run, and that write no Terraform file.
const HARMLESS_PROGRAMS: [&str; 10] = [
    "echo",
    "terraform",
    "tofu",
    "tflint",
    "tflint-rs",
    "tfsec",
    "trivy",
    "checkov",
    "infracost",
    "conftest",
];

/// Units that add the same to a module share one analysis of it.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Completion {
    /// In the order in which Terragrunt writes them.
    additions: Vec<Addition>,
    /// Patterns of the module's files that are left out.
    excluded: Vec<SmolStr>,
    /// Whether files are added of which not even the name is known.
    is_open: bool,
    /// Whether files are added that the module may read with `file` and its kin.
    adds_data: bool,
    /// If the unit asks for one.
    dialect: Option<Dialect>,
}

#[derive(PartialEq, Eq, Hash)]
struct Addition {
    name: OsString,
    if_exists: IfExists,
    content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum IfExists {
    Overwrite,
    /// Only a file that Terragrunt has signed.
    OverwriteOwn,
    Skip,
    Fail,
    Unknown,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    /// That of a file in the repository.
    Copy(PathBuf),
    Text(SmolStr, Generator),
    Sketch(Sketch),
    /// By its bytes, so that units with equal lock files are equal.
    Lock(Vec<u8>),
    /// A tfvars file, which the unit gives as inputs.
    Values,
    Unknown,
}

/// The block that generates a file.
#[derive(Clone)]
pub(crate) struct Generator {
    pub file: Arc<SourceFile>,
    pub header: Span,
}

/// A module with what a unit adds to it.
pub struct Completed {
    pub module: Module,
    pub added: Added,
}

/// What a module has only once Terragrunt has run.
#[derive(Clone, Default)]
pub struct Added {
    pub generated: Vec<GeneratedFile>,
    /// Whether it gains files that it may read with `file` and its kin.
    pub has_data: bool,
}

#[derive(Clone)]
pub struct GeneratedFile {
    pub file: FileId,
    pub name: String,
    /// The block that generates it. `None` when the text is only like the real one.
    pub generator: Option<Place>,
}

impl PartialEq for Generator {
    fn eq(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.header == other.header
    }
}

impl Eq for Generator {}

impl Hash for Generator {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.header.hash(state);
    }
}

impl Completion {
    /// `own_directory` holds the unit's files, unless the module lies there itself.
    pub(crate) fn of(files: &dyn Files, config: &Config, own_directory: Option<&Path>) -> Self {
        let program = config
            .binary
            .as_deref()
            .and_then(|path| Path::new(path).file_stem());
        let mut completion = Completion {
            adds_data: own_directory.is_some_and(|own| holds_data(files, own)),
            dialect: (program == Some(OsStr::new("tofu"))).then_some(Dialect::OpenTofu),
            additions: own_directory.map_or_else(Vec::new, |own| own_files(files, own)),
            excluded: config.excluded_from_copy.clone(),
            is_open: config.has_unknown_generation
                || config.terraform_blocks.iter().any(may_write_files),
        };
        for generate in config.generated_files() {
            let Some(content) = &generate.content else {
                continue;
            };
            match &generate.path {
                Some(path) if is_configuration(OsStr::new(path.as_str())) => {
                    completion.additions.push(Addition {
                        name: path.as_str().into(),
                        if_exists: generate.if_exists,
                        content: content.clone(),
                    });
                }
                Some(_) => completion.adds_data = true,
                None => completion.is_open = true,
            }
        }
        completion
    }

    /// Whether it may declare anything.
    pub(crate) fn adds_configuration(&self) -> bool {
        let mut names = self.additions.iter().map(|addition| &addition.name);
        self.is_open || names.any(|name| is_configuration(name))
    }

    /// Whether it adds something of which nothing is known.
    pub(crate) fn is_opaque(&self) -> bool {
        let mut additions = self.additions.iter();
        self.is_open || additions.any(|addition| addition.content == Content::Unknown)
    }

    /// The files of the repository that it puts into the module.
    pub fn copied_files(&self) -> impl Iterator<Item = &Path> {
        self.additions
            .iter()
            .filter_map(|addition| match &addition.content {
                Content::Copy(path) => Some(path.as_path()),
                _ => None,
            })
    }

    /// The text of each configuration file that it adds.
    pub(crate) fn texts(&self, files: &dyn Files) -> Vec<Vec<u8>> {
        let additions = self.additions.iter();
        additions
            .filter(|addition| is_configuration(&addition.name))
            .filter_map(|addition| addition.content.bytes(files))
            .collect()
    }

    /// Reads the module in `directory` as Terraform finds it in Terragrunt's working copy.
    pub fn load(
        &self,
        files: &dyn Files,
        trees: &Trees,
        directory: &Path,
        dialect: Option<Dialect>,
    ) -> io::Result<Completed> {
        let mut copy = WorkingCopy {
            beneath: files,
            directory,
            entries: files.list(directory)?,
            added: BTreeMap::new(),
        };
        copy.entries.retain(|entry| !self.excludes(&entry.name));
        let mut is_open = self.is_open;
        for addition in &self.additions {
            is_open |= copy.write(addition) == Written::Unknown;
        }
        let mut module = Module::load_sharing(&copy, trees, directory, dialect.or(self.dialect))?;
        let generated = copy.restore_paths(&mut module);
        if is_open {
            module = module.with_unknown_files();
        }
        Ok(Completed {
            module,
            added: Added {
                generated,
                has_data: self.adds_data || self.is_open,
            },
        })
    }

    pub(crate) fn excludes(&self, name: &OsStr) -> bool {
        let patterns = self.excluded.iter();
        let mut globs = patterns.filter_map(|pattern| Glob::new(pattern).ok());
        globs.any(|glob| glob.compile_matcher().is_match(name))
    }
}

impl Content {
    fn bytes(&self, files: &dyn Files) -> Option<Vec<u8>> {
        match self {
            Content::Copy(path) => files.read(path, MAX_FILE_BYTES).ok(),
            Content::Text(text, _) => Some(text.as_bytes().to_vec()),
            Content::Sketch(sketch) => sketch.to_terraform().map(String::into_bytes),
            Content::Lock(bytes) => Some(bytes.clone()),
            Content::Values | Content::Unknown => None,
        }
    }
}

/// Whether Terraform loads a file of this name from the module's own directory.
pub(crate) fn is_configuration(name: &OsStr) -> bool {
    Path::new(name).file_name() == Some(name)
        && classify(name).is_some_and(|(_, role)| role != FileRole::Values)
}

/// Whether an earlier run of Terragrunt wrote the file.
pub(crate) fn is_signed(files: &dyn Files, path: &Path) -> bool {
    let bytes = files.read(path, MAX_FILE_BYTES).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let first_line = text.lines().next().unwrap_or_default();
    first_line.trim_end().ends_with(SIGNATURE)
}

fn may_write_files(block: &Block) -> bool {
    let runs_before_terraform = match block.kind.as_str() {
        "before_hook" => true,
        "after_hook" => block.may_list("commands", &["init-from-module", "terragrunt-read-config"]),
        _ => false,
    };
    let program = block.texts("execute").into_iter().next().flatten();
    runs_before_terraform
        && program.is_none_or(|program| !HARMLESS_PROGRAMS.contains(&program.as_str()))
}

fn holds_data(files: &dyn Files, directory: &Path) -> bool {
    let is_data = |entry: &Entry| {
        let name = entry.name.as_encoded_bytes();
        !name.starts_with(b".") && !name.ends_with(b".hcl") && classify(&entry.name).is_none()
    };
    files
        .list(directory)
        .unwrap_or_default()
        .iter()
        .any(is_data)
}

fn own_files(files: &dyn Files, directory: &Path) -> Vec<Addition> {
    let mut additions = Vec::new();
    for entry in files.list(directory).unwrap_or_default() {
        let path = directory.join(&entry.name);
        let content = match classify(&entry.name) {
            _ if entry.is_directory => continue,
            Some((_, FileRole::Values)) => Content::Values,
            Some(_) => Content::Copy(path),
            None if entry.name == LOCK_FILE => {
                Content::Lock(files.read(&path, MAX_FILE_BYTES).unwrap_or_default())
            }
            None => continue,
        };
        additions.push(Addition {
            name: entry.name,
            if_exists: IfExists::Overwrite,
            content,
        });
    }
    additions.sort_by(|left, right| left.name.cmp(&right.name));
    additions
}

/// One directory, with files taken away and added.
struct WorkingCopy<'a> {
    beneath: &'a dyn Files,
    directory: &'a Path,
    entries: Vec<Entry>,
    added: BTreeMap<&'a OsStr, (&'a Content, Vec<u8>)>,
}

#[derive(PartialEq)]
enum Written {
    Known,
    Unknown,
}

impl<'a> WorkingCopy<'a> {
    fn write(&mut self, addition: &'a Addition) -> Written {
        let name = addition.name.as_os_str();
        if let Some(index) = self.entries.iter().position(|entry| entry.name == name) {
            let path = match self.added.get(name) {
                Some((Content::Copy(path), _)) => path.clone(),
                _ => self.directory.join(name),
            };
            match addition.if_exists {
                IfExists::Overwrite => {}
                IfExists::OverwriteOwn if is_signed(self.beneath, &path) => {}
                IfExists::Skip => return Written::Known,
                // The unit is told of the clash. Which of the two files is meant, we cannot say.
                _ => return Written::Unknown,
            }
            self.entries.swap_remove(index);
            self.added.remove(name);
        }
        let Some(bytes) = addition.content.bytes(self.beneath) else {
            return match addition.content {
                Content::Values => Written::Known,
                _ => Written::Unknown,
            };
        };
        self.entries.push(Entry {
            name: name.to_owned(),
            is_directory: false,
            is_link: false,
        });
        self.added.insert(name, (&addition.content, bytes));
        Written::Known
    }

    /// Gives each added file the path at which the user knows it, if it has one.
    fn restore_paths(&self, module: &mut Module) -> Vec<GeneratedFile> {
        let mut generated = Vec::new();
        for id in module.file_ids() {
            let file = module.files[id.0 as usize].clone();
            let name = file.path.file_name().unwrap_or_default();
            let Some((content, _)) = self.added.get(name) else {
                continue;
            };
            let path = if let Content::Copy(path) = content {
                path.clone()
            } else {
                generated.push(GeneratedFile {
                    file: id,
                    name: name.to_string_lossy().into_owned(),
                    generator: match content {
                        Content::Text(_, generator) => Some(generator.place_in(module)),
                        _ => None,
                    },
                });
                PathBuf::from(format!("<generated {}>", name.display()))
            };
            module.files[id.0 as usize] = Arc::new(SourceFile {
                path,
                kind: file.kind,
                role: file.role,
                text: file.text.clone(),
                tree: file.tree.clone(),
            });
        }
        generated
    }
}

impl Generator {
    /// Adds its file to the module, so that a finding can point there.
    fn place_in(&self, module: &mut Module) -> Place {
        let mut ids = module.file_ids();
        let known = ids.find(|id| module.file(*id).path == self.file.path);
        let file = known.unwrap_or_else(|| {
            module.files.push(self.file.clone());
            FileId(module.files.len() as u32 - 1)
        });
        let span = self.header;
        Place { file, span }
    }
}

impl Files for WorkingCopy<'_> {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        if directory == self.directory {
            Ok(self.entries.clone())
        } else {
            self.beneath.list(directory)
        }
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let name = path.strip_prefix(self.directory).unwrap_or(path);
        match self.added.get(name.as_os_str()) {
            Some((_, bytes)) => Ok(bytes.clone()),
            None => self.beneath.read(path, limit),
        }
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.beneath.resolve(path)
    }
}
