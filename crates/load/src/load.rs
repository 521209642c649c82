//! Reads a batch of modules and everything that they call.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tflint_infer::{Callee, Environment, Focus, ModuleId, Ownership, Program, Unit};
use tflint_module::{
    Call, FileId, FileRole, Files, InstalledModules, MAX_FILE_BYTES, Module, ModuleSource,
    SourceFile, Trees, TypeExpr, UnreadReason, VersionConstraint,
};
use tflint_parser::{Expr, FileKind};
use tflint_report::{RunError, guarded};
use tflint_settings::{CallModules, ModuleSettings};

use crate::Loader;
use crate::selection::{Batch, Interest};

pub struct LoadedProgram<'a> {
    pub program: Program<'a>,
    /// By module.
    pub members: Vec<Member>,
    pub errors: Vec<RunError>,
}

/// What the run knows of a module, beside what the evaluator does.
#[derive(Clone)]
pub struct Member {
    pub interest: Interest,
    pub settings: Arc<ModuleSettings>,
}

/// A directory that is waiting to be read.
#[derive(Clone)]
struct Wanted {
    interest: Interest,
    ownership: Ownership,
    /// The `.terraform/modules` of the module that leads here.
    installed: Option<Arc<InstalledModules>>,
}

struct Loaded {
    module: Module,
    wanted: Wanted,
    settings: Arc<ModuleSettings>,
    targets: Vec<CallTarget>,
    /// Why its own configuration could not be used.
    problem: Option<RunError>,
}

pub enum CallTarget {
    Directory(PathBuf, Ownership),
    Missing,
    Unavailable,
}

pub fn load<'a>(loader: &Loader<'a>, batch: &Batch) -> LoadedProgram<'a> {
    let mut loaded: BTreeMap<PathBuf, Loaded> = BTreeMap::new();
    let mut failures: BTreeMap<PathBuf, RunError> = BTreeMap::new();
    let trees = Trees::default();
    let first = |interest| Wanted {
        interest,
        ownership: Ownership::Local,
        installed: None,
    };
    let mut wave: BTreeMap<PathBuf, Wanted> = batch
        .modules
        .iter()
        .map(|(path, interest)| (path.clone(), first(*interest)))
        .collect();
    while !wave.is_empty() {
        let results: Vec<_> = Vec::from_iter(wave)
            .into_par_iter()
            .with_max_len(1)
            .map(|(path, wanted)| {
                (
                    guarded(&path, || read(loader, &trees, &path, wanted)).flatten(),
                    path,
                )
            })
            .collect();
        let mut next = Vec::new();
        for (result, path) in results {
            match result {
                Ok(it) => {
                    // Of a mere caller's calls, only those to what was asked for matter.
                    next.extend(
                        it.called()
                            .filter(|_| it.wanted.interest != Interest::Caller),
                    );
                    loaded.insert(path, it);
                }
                Err(error) => _ = failures.insert(path, error),
            }
        }
        wave = next
            .into_iter()
            .rev()
            .filter(|(path, _)| !loaded.contains_key(path) && !failures.contains_key(path))
            .collect();
    }
    let mut errors: Vec<RunError> = failures.into_values().collect();
    let mut ordered = callees_first(loaded);
    for file in &batch.loose_files {
        match read_loose(loader, file) {
            Ok(it) => ordered.push((it, Vec::new())),
            Err(error) => errors.push(error),
        }
    }
    let mut is_called = vec![false; ordered.len()];
    for id in ordered
        .iter()
        .flat_map(|(_, callees)| callees)
        .filter_map(Callee::module)
    {
        is_called[id.index()] = true;
    }
    let focuses = focuses(loader, &ordered, &is_called);
    let (mut units, mut members) = (Vec::new(), Vec::new());
    for (((mut it, callees), is_called), focus) in ordered.into_iter().zip(is_called).zip(focuses) {
        errors.extend(it.problem.take());
        let is_root =
            (!is_called || it.settings.is_entry_point) && it.wanted.interest == Interest::Asked;
        let value_sets = match it.wanted.interest {
            Interest::Callee => Vec::new(),
            _ => value_sets(loader, &mut it, is_root, &mut errors),
        };
        let distant_providers = loader.ancestors.distant_providers(loader, &it.module);
        units.push(Unit {
            module: Arc::new(it.module),
            callees,
            value_sets,
            ownership: it.wanted.ownership,
            distant_providers,
            focus,
        });
        members.push(Member {
            interest: it.wanted.interest,
            settings: it.settings,
        });
    }
    let environment = Environment::new(
        loader.files,
        loader.settings.schemas(),
        loader.settings.root(),
    );
    LoadedProgram {
        program: Program::new(environment, units),
        members,
        errors,
    }
}

/// By module. Of a caller, only what involves an asked module is shown, through calls at any depth or a shared file.
fn focuses(loader: &Loader, ordered: &[(Loaded, Vec<Callee>)], is_called: &[bool]) -> Vec<Focus> {
    let asked = ordered
        .iter()
        .filter(|(it, _)| it.wanted.interest == Interest::Asked);
    let asked: FxHashSet<&OsStr> = asked
        .map(|(it, _)| it.module.directory.as_os_str())
        .collect();
    let is_shared = |file: &Arc<SourceFile>| {
        let real = loader.files.resolve(&file.path);
        real.as_deref()
            .and_then(Path::parent)
            .is_some_and(|it| asked.contains(it.as_os_str()))
    };
    let (mut focuses, mut is_involved) = (Vec::new(), Vec::<bool>::new());
    for ((it, callees), is_called) in ordered.iter().zip(is_called) {
        let mut involved: Vec<ModuleId> = callees.iter().filter_map(Callee::module).collect();
        involved.retain(|id| is_involved[id.index()]);
        involved.sort_unstable();
        involved.dedup();
        is_involved.push(it.wanted.interest != Interest::Callee || !involved.is_empty());
        let is_mere_caller = it.wanted.interest == Interest::Caller
            && !is_called
            && !it.module.files.iter().any(is_shared);
        focuses.push(if is_mere_caller {
            Focus::CallsTo(involved)
        } else {
            Focus::Everything
        });
    }
    focuses
}

impl Loaded {
    fn called(&self) -> impl Iterator<Item = (PathBuf, Wanted)> {
        self.targets.iter().filter_map(|target| match target {
            CallTarget::Directory(path, ownership) => Some((
                path.clone(),
                Wanted {
                    interest: Interest::Callee,
                    ownership: *ownership,
                    ..self.wanted.clone()
                },
            )),
            _ => None,
        })
    }
}

fn read(
    loader: &Loader,
    trees: &Trees,
    directory: &Path,
    mut wanted: Wanted,
) -> Result<Loaded, RunError> {
    let (settings, problem) = match loader.settings.for_module(directory) {
        Ok(settings) => (settings, None),
        Err(problem) => (
            loader.settings.without_tflint_file(directory),
            Some(problem),
        ),
    };
    let module = Module::load_sharing(loader.files, trees, directory, loader.settings.dialect())
        .map_err(|error| {
            RunError::at(
                directory,
                format!("cannot read this directory: {}", error.kind()),
            )
        })?;
    if wanted.installed.is_none()
        && module
            .calls
            .iter()
            .any(|call| matches!(call.source, ModuleSource::Remote(_)))
    {
        let data_directory = directory.join(loader.settings.data_directory());
        wanted.installed = InstalledModules::load(loader.files, &data_directory).map(Arc::new);
    }
    let targets = module
        .calls
        .iter()
        .map(|call| target_of(loader, &module, call, &wanted, &settings))
        .collect();
    Ok(Loaded {
        module,
        wanted,
        settings,
        targets,
        problem,
    })
}

/// Where a call in one of the user's modules leads.
pub fn target_in(
    loader: &Loader,
    module: &Module,
    call: &Call,
    settings: &ModuleSettings,
) -> CallTarget {
    let installed = InstalledModules::load(
        loader.files,
        &module.directory.join(loader.settings.data_directory()),
    );
    let caller = Wanted {
        interest: Interest::Asked,
        ownership: Ownership::Local,
        installed: installed.map(Arc::new),
    };
    target_of(loader, module, call, &caller, settings)
}

fn target_of(
    loader: &Loader,
    module: &Module,
    call: &Call,
    caller: &Wanted,
    settings: &ModuleSettings,
) -> CallTarget {
    let literal = |expr| match module.expr(expr) {
        Expr::String(text) => Some(text),
        _ => None,
    };
    if settings.call_modules == CallModules::None
        || call
            .source_argument
            .and_then(literal)
            .is_some_and(|it| settings.ignores_module(it))
    {
        return CallTarget::Unavailable;
    }
    match &call.source {
        ModuleSource::Local(path) => loader
            .files
            .resolve(path)
            .map_or(CallTarget::Missing, |real| {
                CallTarget::Directory(real, caller.ownership)
            }),
        ModuleSource::Remote(source) if settings.call_modules == CallModules::All => {
            let version = call
                .version
                .and_then(literal)
                .and_then(|text| VersionConstraint::parse(text));
            let installed = || caller.installed.as_ref()?.find(source, version.as_ref());
            let directory = loader
                .settings
                .mapped_module(source)
                .or_else(installed)
                .and_then(|it| loader.files.resolve(&it));
            directory.map_or(CallTarget::Unavailable, |real| {
                CallTarget::Directory(real, Ownership::Remote)
            })
        }
        _ => CallTarget::Unavailable,
    }
}

/// Orders the modules so that each comes after those it calls, and cuts the calls that would close a cycle.
fn callees_first(loaded: BTreeMap<PathBuf, Loaded>) -> Vec<(Loaded, Vec<Callee>)> {
    #[derive(Clone, Copy)]
    enum State {
        New,
        Open,
        Done(ModuleId),
    }
    let (paths, loaded): (Vec<PathBuf>, Vec<Loaded>) = loaded.into_iter().unzip();
    let mut states = vec![State::New; loaded.len()];
    let mut order: Vec<(usize, Vec<Callee>)> = Vec::new();
    for root in 0..loaded.len() {
        let mut path: Vec<(usize, Vec<Callee>)> = Vec::new();
        path.extend(matches!(states[root], State::New).then(|| (root, Vec::new())));
        while let Some((at, callees)) = path.last_mut() {
            states[*at] = State::Open;
            let callee = match loaded[*at].targets.get(callees.len()) {
                None => {
                    states[*at] = State::Done(ModuleId(order.len() as u32));
                    order.extend(path.pop());
                    continue;
                }
                Some(CallTarget::Missing) => Callee::Missing,
                Some(CallTarget::Unavailable) => Callee::Unavailable,
                Some(CallTarget::Directory(directory, _)) => {
                    match paths.binary_search(directory).map(|it| (it, states[it])) {
                        // An empty directory is more likely a submodule that is not checked out than a module.
                        Ok((index, _)) if !loaded[index].module.has_configuration() => {
                            Callee::Unavailable
                        }
                        Ok((_, State::Done(id))) => Callee::Module(id),
                        Ok((_, State::Open)) => Callee::Cyclic,
                        Ok((index, State::New)) => {
                            path.push((index, Vec::new()));
                            continue;
                        }
                        Err(_) => Callee::Unavailable,
                    }
                }
            };
            callees.push(callee);
        }
    }
    let mut loaded: Vec<Option<Loaded>> = loaded.into_iter().map(Some).collect();
    order
        .into_iter()
        .filter_map(|(index, callees)| Some((loaded[index].take()?, callees)))
        .collect()
}

fn read_values(files: &dyn Files, path: &Path) -> Result<Arc<SourceFile>, RunError> {
    let bytes = files.read(path, MAX_FILE_BYTES).map_err(|reason| {
        let reason = match reason {
            UnreadReason::DanglingLink => "it is a link to nothing".to_owned(),
            UnreadReason::NotRegularFile => "it is not a regular file".to_owned(),
            UnreadReason::TooLarge { limit, .. } => {
                format!("it is larger than the limit of {} MiB", limit >> 20)
            }
            UnreadReason::Io(reason) => reason,
        };
        RunError::at(path, format!("cannot read this variables file: {reason}"))
    })?;
    let kind = if path.extension().is_some_and(|it| it == "json") {
        FileKind::JsonValues
    } else {
        FileKind::Native
    };
    Ok(Arc::new(SourceFile::new(
        path.to_owned(),
        kind,
        FileRole::Values,
        bytes,
    )))
}

fn read_loose(loader: &Loader, file: &Path) -> Result<Loaded, RunError> {
    let directory = file.parent().unwrap_or(file);
    let mut module = Module::default();
    module.directory = directory.to_owned();
    // A link to nothing has no syntax to check, and must not block a commit.
    if loader.files.resolve(file).is_some() {
        module.add_values(read_values(loader.files, file)?);
    }
    let wanted = Wanted {
        interest: Interest::Asked,
        ownership: Ownership::Local,
        installed: None,
    };
    Ok(Loaded {
        module,
        wanted,
        settings: loader.settings.for_module(directory)?,
        targets: Vec::new(),
        problem: None,
    })
}

/// Terraform's order: the environment, automatic files, named files, then single values.
fn value_sets(
    loader: &Loader,
    loaded: &mut Loaded,
    is_root: bool,
    errors: &mut Vec<RunError>,
) -> Vec<Vec<FileId>> {
    let (module, settings) = (&mut loaded.module, &loaded.settings);
    if !module.has_configuration() {
        return Vec::new();
    }
    let mut add_files = |module: &mut Module, paths: &[PathBuf]| -> Vec<FileId> {
        let add = |path: &PathBuf| match module.file_ids().find(|id| module.file(*id).path == *path)
        {
            Some(known) => Some(known),
            None => read_values(loader.files, path)
                .map(|file| module.add_values(file))
                .map_err(|it| errors.push(it))
                .ok(),
        };
        paths.iter().filter_map(add).collect()
    };
    let (mut before, mut after) = (module.automatic_values.clone(), Vec::new());
    if is_root {
        before.splice(
            0..0,
            add_assignments(module, "TF_VAR_", loader.settings.environment_variables()),
        );
        after.extend(add_files(module, &settings.variable_files));
        after.extend(add_assignments(module, "--var ", &settings.variables));
    }
    let mut alternatives: Vec<Vec<FileId>> = settings
        .alternative_values
        .iter()
        .map(|paths| add_files(module, paths))
        .collect();
    if alternatives.is_empty() {
        alternatives.push(Vec::new());
    }
    alternatives
        .into_iter()
        .map(|files| [&before[..], &files, &after].concat())
        .filter(|set| !set.is_empty())
        .collect()
}

/// Makes a tfvars file of each `name=value` that the module declares. Only a collection's value is an expression.
fn add_assignments(
    module: &mut Module,
    origin: &str,
    assignments: &[(String, String)],
) -> Vec<FileId> {
    let add = |(name, value): &(String, String)| {
        let constraint = module.variables[module.variable_index(name)?]
            .constraint
            .as_ref();
        let is_text = constraint
            .is_none_or(|it| matches!(it.ty, TypeExpr::String | TypeExpr::Number | TypeExpr::Bool));
        let text = format!(
            "{name} = {}\n",
            if is_text {
                tflint_types::quote(value)
            } else {
                value.clone()
            }
        );
        let path = PathBuf::from(format!("<{origin}{name}>"));
        Some(module.add_values(Arc::new(SourceFile::new(
            path,
            FileKind::Native,
            FileRole::Values,
            text.into_bytes(),
        ))))
    };
    assignments.iter().filter_map(add).collect()
}
