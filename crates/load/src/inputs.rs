//! The values that a root is given, in Terraform's order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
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

/// The alternatives, of which there is at least one. Their text joins the module's files.
///
/// In each, the environment comes first, then automatic files, named files and single values.
pub(crate) fn input_sets(loader: &Loader, directory: &mut Directory) -> Vec<Vec<InputLayer>> {
    if !directory.module.has_configuration() {
        return vec![Vec::new()];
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
    let in_order = |files: Vec<InputLayer>| [&before[..], &files, &after].concat();
    alternatives.into_iter().map(in_order).collect()
}

/// A tfvars file that belongs to no module, as a module of its own.
pub(crate) fn read_loose(loader: &Loader, file: &Path) -> Result<Directory, RunError> {
    let folder = file.parent().unwrap_or(file);
    let mut module = Module::default();
    module.directory = folder.to_owned();
    // A link to nothing has no syntax to check, and must not block a commit.
    if loader.files.resolve(file).is_some()
        && let Ok(files) = Confined::new(loader.files, loader.settings.root(), folder)
    {
        add_values(&files, &mut module, file)?;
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
                let added = add_values(self.loader.files, self.module, path);
                added.map_err(|error| self.errors.push(error)).ok()
            });
            layers.extend(file.map(|file| InputLayer::file(InputOrigin::NamedFile, file)));
        }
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

fn add_values(files: &dyn Files, module: &mut Module, path: &Path) -> Result<FileId, RunError> {
    let kind = match path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        true => FileKind::JsonValues,
        false => FileKind::Native,
    };
    match files.read(path, MAX_FILE_BYTES) {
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
