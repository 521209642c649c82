//! The values that a root is given, in Terraform's order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_infer::{InputLayer, InputOrigin};
use tflint_module::{
    FileId, FileRole, Files, MAX_FILE_BYTES, Module, SourceFile, TypeExpr, UnreadReason,
};
use tflint_parser::FileKind;
use tflint_report::RunError;

use crate::Loader;
use crate::batch::Interest;
use crate::directories::Directory;
use crate::links::Confined;
use crate::values_files::{ValuesProposal, fits, workspace_of};

#[derive(Default)]
pub(crate) struct InputSet {
    pub inputs: Vec<InputLayer>,
    pub workspace: Option<SmolStr>,
}

/// A proposed tfvars file that its keys confirm.
pub(crate) struct MatchedValues<'a> {
    file: SourceFile,
    shared: &'a [PathBuf],
}

/// Notes the others in the directory, so that they are checked by themselves.
pub(crate) fn fitting_values<'a>(
    loader: &Loader,
    directory: &mut Directory,
    proposals: &'a [ValuesProposal],
) -> Vec<MatchedValues<'a>> {
    // The user has said which files are in use.
    let is_named = !directory.settings.variable_files.is_empty();
    let confirm = |proposal: &ValuesProposal| {
        let bytes = read_confined(loader, &proposal.file)
            .ok()
            .filter(|_| !is_named)?;
        let file = SourceFile::new(
            proposal.file.clone(),
            kind_of(&proposal.file),
            FileRole::Values,
            bytes,
        );
        fits(&directory.module, &file).then_some(file)
    };
    let files: Vec<_> = proposals.par_iter().map(confirm).collect();
    let mut matched = Vec::new();
    let mut foreign = BTreeSet::new();
    for (proposal, file) in proposals.iter().zip(files) {
        match file {
            Some(file) => matched.push(MatchedValues {
                file,
                shared: &proposal.shared,
            }),
            None => foreign.extend(proposal.shared.iter().chain([&proposal.file])),
        }
    }
    for used in matched
        .iter()
        .flat_map(|matched| matched.shared)
        .chain(&directory.settings.variable_files)
    {
        foreign.remove(used);
    }
    directory.foreign_values = foreign.into_iter().cloned().collect();
    matched
}

/// The alternatives, of which there is at least one. Their text joins the module's files.
///
/// In each, the environment comes first, then automatic files, named files and single values.
pub(crate) fn input_sets(
    loader: &Loader,
    directory: &mut Directory,
    matched: Vec<MatchedValues>,
) -> Vec<InputSet> {
    if !directory.module.has_configuration() {
        return vec![InputSet::default()];
    }
    let settings = &directory.settings;
    let mut reader = InputReader {
        loader,
        module: Arc::make_mut(&mut directory.module),
        known: FxHashMap::default(),
        errors: &mut directory.errors,
    };
    let environment = loader.settings.environment_variables();
    let mut before = reader.assignments(InputOrigin::Environment, environment);
    for &file in &reader.module.automatic_values {
        reader
            .known
            .insert(reader.module.file(file).path.clone(), Some(file));
        before.push(InputLayer::file(InputOrigin::AutomaticFile, file));
    }
    let mut after = reader.files(&settings.variable_files);
    after.extend(reader.assignments(InputOrigin::Flag, &settings.variables));

    let alternatives = settings.alternative_values.iter();
    let mut alternatives: Vec<_> = alternatives.map(|paths| reader.files(paths)).collect();
    if alternatives.is_empty() {
        alternatives.push(Vec::new());
    }
    let in_order = |files: Vec<InputLayer>, workspace| InputSet {
        inputs: [&before[..], &files, &after].concat(),
        workspace,
    };
    let mut sets: Vec<InputSet> = alternatives
        .into_iter()
        .map(|files| in_order(files, None))
        .collect();
    if !matched.is_empty() {
        sets.retain(|set| !set.inputs.is_empty());
    }
    for matched in matched {
        let workspace = workspace_of(&matched.file.path).map(SmolStr::new);
        sets.push(in_order(reader.matched(matched), workspace));
    }
    sets
}

/// A tfvars file that belongs to no module, as a module of its own.
pub(crate) fn read_loose(loader: &Loader, file: &Path) -> Result<Directory, RunError> {
    let folder = file.parent().unwrap_or(file);
    let mut module = Module::default();
    module.directory = folder.to_owned();
    // A link to nothing has no syntax to check, and must not block a commit.
    if loader.files.resolve(file).is_some() {
        match read_confined(loader, file) {
            Err(reason @ UnreadReason::TooLarge { .. }) => {
                module.add_unread_values(file.to_owned(), kind_of(file), reason)
            }
            read => add_values(&mut module, file, read)?,
        };
    }
    Ok(Directory {
        interest: Interest::Asked,
        ..Directory::new(module, loader.settings.for_module(folder)?)
    })
}

struct InputReader<'a> {
    loader: &'a Loader<'a>,
    module: &'a mut Module,
    /// `None` for a file that cannot be read.
    known: FxHashMap<PathBuf, Option<FileId>>,
    errors: &'a mut Vec<RunError>,
}

impl InputReader<'_> {
    fn files(&mut self, paths: &[PathBuf]) -> Vec<InputLayer> {
        let mut layers = Vec::new();
        for path in paths {
            let file = self.known.entry(path.clone()).or_insert_with(|| {
                let added = add_values(
                    self.module,
                    path,
                    self.loader.files.read(path, MAX_FILE_BYTES),
                );
                added.map_err(|error| self.errors.push(error)).ok()
            });
            layers.extend(file.map(|file| InputLayer::file(InputOrigin::NamedFile, file)));
        }
        layers
    }

    fn matched(&mut self, matched: MatchedValues) -> Vec<InputLayer> {
        let mut layers = Vec::new();
        for path in matched.shared {
            let file = self.known.entry(path.clone()).or_insert_with(|| {
                add_values(self.module, path, read_confined(self.loader, path)).ok()
            });
            layers.extend(file.map(|file| InputLayer::file(InputOrigin::SharedFile, file)));
        }
        let own = self.module.add_values(Arc::new(matched.file));
        layers.push(InputLayer::file(InputOrigin::MatchedFile, own));
        layers
    }

    /// Makes a tfvars file of each `name=value` that the module declares.
    fn assignments(
        &mut self,
        origin: InputOrigin,
        assignments: &[(String, String)],
    ) -> Vec<InputLayer> {
        let mut layers = Vec::new();
        for (name, value) in assignments {
            let Some(variable) = self.module.variable_id(name) else {
                continue;
            };
            // Only the value of a collection is an expression.
            let ty = self.module[variable]
                .constraint
                .as_ref()
                .map(|constraint| &constraint.ty);
            let text = match ty {
                None | Some(TypeExpr::String | TypeExpr::Number | TypeExpr::Bool) => {
                    format!("{name} = {}\n", tflint_types::quote(value))
                }
                Some(_) => format!("{name} = {value}\n"),
            };
            let path = match origin {
                InputOrigin::Environment => format!("<TF_VAR_{name}>"),
                _ => format!("<--var {name}>"),
            };
            let file =
                SourceFile::new(path.into(), FileKind::Native, FileRole::Values, text.into());
            layers.push(InputLayer::file(
                origin,
                self.module.add_values(Arc::new(file)),
            ));
        }
        layers
    }
}

/// For a file that was found, as opposed to one that the user named.
fn read_confined(loader: &Loader, path: &Path) -> Result<Vec<u8>, UnreadReason> {
    let is_link = loader.files.resolve(path).is_some_and(|real| real != path);
    let folder = path.parent().filter(|_| is_link);
    match folder.and_then(|folder| Confined::new(loader.files, loader.settings.root(), folder).ok())
    {
        Some(confined) => confined.read(path, MAX_FILE_BYTES),
        None => loader.files.read(path, MAX_FILE_BYTES),
    }
}

fn kind_of(path: &Path) -> FileKind {
    match path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        true => FileKind::JsonValues,
        false => FileKind::Native,
    }
}

fn add_values(
    module: &mut Module,
    path: &Path,
    read: Result<Vec<u8>, UnreadReason>,
) -> Result<FileId, RunError> {
    let kind = kind_of(path);
    match read {
        Ok(bytes) => {
            let file = SourceFile::new(path.to_owned(), kind, FileRole::Values, bytes);
            Ok(module.add_values(Arc::new(file)))
        }
        Err(reason @ (UnreadReason::Encrypted | UnreadReason::LinkOutside)) => {
            Ok(module.add_unread_values(path.to_owned(), kind, reason))
        }
        Err(reason) => Err(RunError::at(
            path,
            format!("cannot read this variables file: {reason}"),
        )),
    }
}
