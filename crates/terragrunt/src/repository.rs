//! All the units of a repository, and which of its directories they complete.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_infer::Environment;
use tflint_module::{Files, Module};
use tflint_parser::{Expr, FileKind, parse};

use crate::completion::Completion;
use crate::cycles::components;
use crate::discovery::{Found, find};
use crate::host::FileCache;
use crate::source::Source;
use crate::unit::{Entry, Gap, GapReason, Unit, UnitId, UnitKind};

/// Stacks place no more units and stacks than this, in all.
const MAX_PLACED: usize = 20_000;

#[derive(Default)]
pub struct Repository {
    top: PathBuf,
    units: Vec<Arc<Unit>>,
    /// The directories that some unit runs as its module.
    run: FxHashSet<PathBuf>,
    /// Those whose files become part of a module that we do not see whole.
    partial: FxHashSet<PathBuf>,
    /// Whether a unit that adds unknown files may run any directory.
    may_complete_any: bool,
    /// The variables and the locals that some unit adds.
    added_names: OnceLock<FxHashSet<SmolStr>>,
}

impl Repository {
    /// `entries` are the files of the units and the stacks, and `top` has its links resolved.
    pub fn discover(environment: &Environment, top: &Path, entries: &[PathBuf]) -> Repository {
        let mut repository = Repository {
            top: top.to_owned(),
            ..Repository::default()
        };
        let mut found = find_all(environment, top, entries);
        let mut absorbed = FxHashSet::default();
        for unit in &found {
            absorbed.extend(unit.absorbed.iter().cloned());
        }
        // A parent, or a stack's original, is run only as part of another unit.
        let is_absorbed = |found: &Found| {
            found.unit.entry.blocks.is_empty() && absorbed.contains(&found.unit.entry.path)
        };
        for parent in found.extract_if(.., |found| is_absorbed(found)) {
            if parent.unit.completion.adds_configuration() {
                repository.partial.insert(parent.unit.directory);
            }
        }
        link_dependencies(&mut found);
        mark_dedicated_files(&mut found);
        #[expect(clippy::mutable_key_type, reason = "a file counts by its path")]
        let mut completions: FxHashSet<Arc<Completion>> = FxHashSet::default();
        for Found {
            mut unit,
            partial,
            may_run_any,
            ..
        } in found
        {
            match completions.get(&unit.completion) {
                Some(equal) => unit.completion = equal.clone(),
                None => _ = completions.insert(unit.completion.clone()),
            }
            if let Source::Local(directory) = &unit.source {
                repository.run.insert(directory.clone());
            }
            repository.partial.extend(partial);
            repository.may_complete_any |= may_run_any && unit.completion.is_opaque();
            repository.units.push(Arc::new(unit));
        }
        repository
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn is_empty(&self) -> bool {
        self.units.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.units.len()).map(UnitId)
    }

    pub fn unit(&self, id: UnitId) -> &Arc<Unit> {
        &self.units[id.0]
    }

    /// Whether some unit runs the directory, so that it is not a root as it lies there.
    pub fn runs(&self, directory: &Path) -> bool {
        self.run.contains(directory)
    }

    /// Whether Terragrunt may add declarations to a module that is read without any unit.
    pub fn may_complete(&self, files: &dyn Files, module: &Module, is_called: bool) -> bool {
        if !module.has_configuration() {
            return false;
        }
        if self.partial.contains(&module.directory) {
            return true;
        }
        // Terragrunt generates into the root alone.
        if is_called || self.may_complete_any {
            return !is_called;
        }
        // Its unit may be one that we cannot follow, or lie in another repository.
        let mut missing =
            undeclared_references(module, "var").chain(undeclared_references(module, "local"));
        missing.any(|name| self.added_names(files).contains(name))
    }

    fn added_names(&self, files: &dyn Files) -> &FxHashSet<SmolStr> {
        self.added_names.get_or_init(|| {
            let completions = self.units.iter().map(|unit| &unit.completion);
            #[expect(clippy::mutable_key_type, reason = "a file counts by its path")]
            let completions: FxHashSet<&Arc<Completion>> = completions.collect();
            let texts = completions.iter().flat_map(|added| added.texts(files));
            let texts: FxHashSet<Vec<u8>> = texts.collect();
            texts.into_iter().flat_map(declared_names).collect()
        })
    }
}

fn find_all(environment: &Environment, top: &Path, entries: &[PathBuf]) -> Vec<Found> {
    let cache = FileCache::new(environment.files, top);
    let first_entry = |path: &PathBuf| Entry {
        path: path.clone(),
        blocks: Vec::new(),
    };
    let mut wave: Vec<Entry> = entries.iter().map(first_entry).collect();
    let mut all = Vec::new();
    let mut placed = 0;
    while !wave.is_empty() {
        let read = |entry| find(environment, top, &cache, entry);
        let mut found: Vec<Found> = wave.into_par_iter().map(read).collect();
        wave = Vec::new();
        for stack in &mut found {
            placed += stack.components.len();
            if placed <= MAX_PLACED {
                wave.append(&mut stack.components);
            } else if !stack.components.is_empty() {
                let path = stack.unit.entry.path.clone();
                let reason = GapReason::Limit;
                stack.unit.gaps.push(Gap { path, reason });
            }
        }
        all.append(&mut found);
    }
    all
}

fn link_dependencies(found: &mut [Found]) {
    let mut by_directory = FxHashMap::default();
    for (index, Found { unit, .. }) in found.iter().enumerate() {
        if unit.kind == UnitKind::Unit {
            by_directory.insert(unit.directory.clone(), index);
        }
    }
    let index_of = |directory: &PathBuf| by_directory.get(directory).copied();
    let mut edges = Vec::new();
    for unit in found.iter() {
        edges.push(unit.waits_for.iter().filter_map(index_of).collect());
    }
    let components = components(&edges);
    for (index, found) in found.iter_mut().enumerate() {
        for directory in &found.waits_for {
            let Some(other) = index_of(directory) else {
                continue;
            };
            found.unit.known_dependencies.insert(directory.clone());
            if components[other] == components[index] {
                found.unit.cycle.insert(directory.clone());
            }
        }
        for directory in &found.producers {
            let producer = index_of(directory).map(|other| (directory.clone(), UnitId(other)));
            found.unit.producers.extend(producer);
        }
    }
}

fn mark_dedicated_files(found: &mut [Found]) {
    // `None` for a file that units of several modules read.
    let mut served: FxHashMap<PathBuf, Option<Source>> = FxHashMap::default();
    for Found { unit, .. } in found.iter() {
        for file in unit.files.iter().filter(|_| unit.kind == UnitKind::Unit) {
            let first = || Some(unit.source.clone());
            let source = served.entry(file.path.clone()).or_insert_with(first);
            source.take_if(|source| *source != unit.source);
        }
    }
    for Found { unit, .. } in found {
        let paths = unit.files.iter().map(|file| &file.path);
        let dedicated = paths.filter(|path| served.get(*path).is_some_and(Option::is_some));
        unit.dedicated_files = dedicated.cloned().collect();
    }
}

/// The names after `var.` or `local.` that the module does not declare.
pub(crate) fn undeclared_references<'m>(
    module: &'m Module,
    root: &'m str,
) -> impl Iterator<Item = &'m SmolStr> {
    let is_declared = move |name: &str| match root {
        "var" => module.variable_id(name).is_some(),
        _ => module.local_id(name).is_some(),
    };
    let names = module.files.iter().flat_map(move |file| {
        file.tree.exprs().filter_map(move |(_, expr)| {
            let Expr::Attribute { base, name } = expr else {
                return None;
            };
            matches!(file.tree.expr(*base), Expr::Name(base) if base == root).then_some(&name.text)
        })
    });
    names.filter(move |name| !is_declared(name))
}

/// Those of the variables and the locals in a file.
fn declared_names(text: Vec<u8>) -> Vec<SmolStr> {
    let body = parse(text, FileKind::Native).tree.body;
    let variables = body
        .blocks_named("variable")
        .flat_map(|block| &block.labels);
    let locals = body.blocks_named("locals");
    let locals = locals.flat_map(|block| &block.body.attributes);
    let names = variables.chain(locals.map(|local| &local.name));
    names.map(|name| name.text.clone()).collect()
}
