//! Goes through the runs of one test file.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_infer::{Driver, Effects, ModuleId, Program, Worded};
use tflint_module::{
    AddressKind, Argument, BlockRef, ExprRef, FileId, Files, MAX_FILE_BYTES, Module, ProviderName,
    address_kind, automatic_priority, classify,
};
use tflint_parser::{Expr, parse};
use tflint_types::Value;

use crate::location::{TestFile, source_path};
use crate::names::{Names, Visible};
use crate::overrides::{Overrides, provider_names};
use crate::variables::read_variables;

/// A test's module has no other file.
pub(crate) const FILE: FileId = FileId(0);

/// A test file, with the places that its modules have in a program.
pub struct TestCheck {
    pub file: Arc<TestFile>,
    /// By each of [`TestFile::directories`] that could be read.
    pub modules: FxHashMap<PathBuf, ModuleId>,
}

/// The state of a test file between two runs.
pub(crate) struct Checker<'a> {
    pub program: &'a Program<'a>,
    pub id: ModuleId,
    /// The test file, as a module that declares nothing.
    pub test: &'a Module,
    pub check: &'a TestCheck,
    pub effects: Effects,
    /// The `variables` at the top of the file.
    pub shared: FxHashMap<SmolStr, Given>,
    /// The `variable` blocks of the file, whose values may come from outside.
    pub declared: FxHashSet<SmolStr>,
    /// The names that a tfvars file sets for every run.
    pub set_by_files: FxHashSet<SmolStr>,
    /// Each `var.NAME` that the file has.
    pub read_variables: FxHashSet<&'a SmolStr>,
    /// The values that are known to be secret.
    pub hidden: FxHashSet<ExprRef>,
    pub run_names: Vec<SmolStr>,
    /// The outputs of the runs so far.
    pub results: FxHashMap<SmolStr, Value>,
    /// Whether some run so far has left a state behind.
    pub has_applied: bool,
    pub overrides: Overrides,
    pub providers: FxHashSet<ProviderName>,
}

/// One entry of a `variables` block.
#[derive(Clone)]
pub(crate) struct Given {
    pub argument: Argument,
    pub value: Value,
}

impl Driver for TestCheck {
    fn drive(&self, program: &Program, id: ModuleId) -> Effects {
        let test = program.module(id);
        let runs: Vec<BlockRef> = blocks_named(test, "run").collect();
        let variables = blocks_named(test, "variable");
        let mut checker = Checker {
            program,
            id,
            test,
            check: self,
            effects: Effects::default(),
            shared: FxHashMap::default(),
            declared: variables.map(|variable| variable.label(0)).collect(),
            set_by_files: self.names_in_tfvars(program),
            read_variables: read_variables(test),
            hidden: FxHashSet::default(),
            run_names: runs.iter().map(|run| run.label(0)).collect(),
            results: FxHashMap::default(),
            has_applied: false,
            overrides: Overrides::of_file(test),
            providers: provider_names(test),
        };
        checker.read_shared_variables();
        let mut targets = Vec::new();
        for run in &runs {
            targets.push(checker.check_run(run));
        }
        checker.check_shared_names(&targets);
        checker.check_shared_overrides(&targets);
        checker.effects
    }
}

pub(crate) enum RunModule {
    Known(ModuleId),
    /// With the `source` that leads nowhere.
    Missing(ExprRef),
    Unknown,
}

impl TestCheck {
    /// Whether the module of each run in `test` was read.
    pub fn knows_every_run(&self, files: &dyn Files, test: &Module) -> bool {
        blocks_named(test, "run")
            .all(|run| matches!(self.module_of(files, test, &run), RunModule::Known(_)))
    }

    pub(crate) fn module_of(&self, files: &dyn Files, test: &Module, run: &BlockRef) -> RunModule {
        let known = |directory: Option<&PathBuf>| {
            let id = directory.and_then(|directory| self.modules.get(directory));
            id.map_or(RunModule::Unknown, |id| RunModule::Known(*id))
        };
        let Some(module) = run.nested("module").next() else {
            return known(self.file.module.as_ref());
        };
        let Some((argument, start)) = module
            .argument("source")
            .zip(self.file.working_directory.as_ref())
        else {
            return RunModule::Unknown;
        };
        let path = match test.expr(argument) {
            Expr::String(source) if address_kind(source) == Some(AddressKind::Local) => {
                source_path(start, source)
            }
            _ => return RunModule::Unknown,
        };
        match files.resolve(&path) {
            None if self.file.module.is_some() => RunModule::Missing(argument),
            resolved => known(resolved.as_ref()),
        }
    }

    /// Terraform loads the automatic files of the module, and those beside the test.
    fn names_in_tfvars(&self, program: &Program) -> FxHashSet<SmolStr> {
        let files = program.environment.files;
        let folders = [
            self.file.path.parent(),
            self.file.working_directory.as_deref(),
        ];
        let mut names = FxHashSet::default();
        for folder in folders.into_iter().flatten() {
            for entry in files.list(folder).unwrap_or_default() {
                if automatic_priority(&entry.name).is_some()
                    && let Some((kind, _)) = classify(&entry.name)
                    && let Ok(bytes) = files.read(&folder.join(&entry.name), MAX_FILE_BYTES)
                {
                    let assignments = parse(bytes, kind).tree.body.attributes;
                    names.extend(
                        assignments
                            .into_iter()
                            .map(|assignment| assignment.name.text),
                    );
                }
            }
        }
        names
    }
}

impl Checker<'_> {
    pub fn report(&mut self, problem: Worded) {
        self.effects.report(self.id, problem);
    }

    /// Keeps what it raises.
    pub fn evaluate(&mut self, expr: ExprRef, visible: Visible) -> Value {
        let (value, effects) = Names::new(self, visible).evaluate(expr);
        self.effects.append(effects);
        value
    }

    /// After a syntax error or a misspelt block, a name that is not found may be in what was lost.
    pub fn is_whole(&self) -> bool {
        self.test.file(FILE).tree.errors.is_empty() && self.test.problems.is_empty()
    }
}

pub(crate) fn blocks_named<'a>(test: &'a Module, kind: &'a str) -> impl Iterator<Item = BlockRef> {
    let blocks = test.file(FILE).tree.body.blocks_named(kind);
    blocks.map(|block| BlockRef {
        file: FILE,
        block: block.clone(),
    })
}
