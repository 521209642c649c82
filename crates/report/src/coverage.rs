//! What a run checked, and for the rest, why not and what would help.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One entry for each way in which a module was analysed.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub modules: Vec<ModuleCoverage>,
}

#[derive(Clone, Debug)]
pub struct ModuleCoverage {
    pub directory: PathBuf,
    /// The directories of the roots that it was analysed for.
    pub roots: Vec<Arc<Path>>,
    pub shares: Shares,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shares {
    /// With data sources and their kin. Checked means against some schema.
    pub resources: Share,
    pub calls: Share,
    /// Checked means that it has a type.
    pub inputs: Share,
    pub files: Share,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub checked: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub reason: GapReason,
    /// The file or module that it is about, if it is about one.
    pub path: Option<PathBuf>,
    /// A source with its versions, a name, or nothing where the path says it all. Never a secret.
    pub subject: String,
    /// What is particular to this one, such as the cause of a failure.
    pub detail: Option<String>,
    /// How many resources, calls, inputs, files or limits.
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    Call,
    Resource,
    Input,
    File,
    /// One of Terragrunt's.
    Unit,
    Limit,
}

/// In the order in which they are listed. [`GapReason::wording`] has the text of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum GapReason {
    ModuleNotFetched,
    ModuleFetchFailed,
    ModuleDamaged,
    ModuleMissing,
    ComputedSource,
    CallIgnored,
    CallCycle,
    SchemaNotFetched,
    SchemaFetchFailed,
    SchemaDamaged,
    UnknownResourceType,
    NeighbouringSchema,
    NeighbouringSchemaAfterFailure,
    UncertainVersion,
    NoStateProducer,
    UncertainStateProducer,
    UntypedInput,
    FileNotRead,
    UnknownTestModule,
    UnmatchedValues,
    UnitFileNotRead,
    UnknownInclude,
    UnknownUnitSource,
    UnknownUnitInputs,
    UnknownGeneration,
    UnitNotPlaced,
    UnknownStackUnit,
    EvaluationLimit,
    SearchBudget,
}

pub struct GapWording {
    pub kind: GapKind,
    /// For programs.
    pub code: &'static str,
    pub reason: &'static str,
    pub remedy: &'static str,
}

/// The shares and gaps of some modules together.
#[derive(Debug, Default)]
pub struct Tally {
    pub shares: Shares,
    /// Sorted, and equal ones added up.
    pub gaps: Vec<Gap>,
}

impl GapReason {
    pub fn wording(self) -> GapWording {
        use GapKind::{Call, File, Input, Limit, Resource, Unit};
        const NAME_PRODUCER: &str = "name its producer under [remote_state]";
        const FETCH: &str = "run `tflint-rs fetch`";
        const FETCH_SCHEMA_AGAIN: &str =
            "mend the cause and run `tflint-rs fetch`, or give a schema with --provider-schema";
        let (kind, code, reason, remedy) = match self {
            Self::ModuleNotFetched => (
                Call,
                "module_not_fetched",
                "the module has not been fetched",
                FETCH,
            ),
            Self::ModuleFetchFailed => (
                Call,
                "module_fetch_failed",
                "the module could not be fetched",
                "mend the cause and run `tflint-rs fetch`, or map the source under [modules]",
            ),
            Self::ModuleDamaged => (
                Call,
                "module_damaged",
                "the module's copy in the cache is damaged",
                FETCH,
            ),
            Self::ModuleMissing => (
                Call,
                "module_missing",
                "the source leads to no configuration that can be read",
                "correct the source, or check out what belongs there",
            ),
            Self::ComputedSource => (
                Call,
                "computed_source",
                "the source or version is invalid, or its value is not known",
                "correct it, or give its variables a value",
            ),
            Self::CallIgnored => (
                Call,
                "call_ignored",
                "the configuration says not to follow the call",
                "remove it from `ignore_module`, or set `call_module_type` to `all`",
            ),
            Self::CallCycle => (
                Call,
                "call_cycle",
                "the call leads back to its caller",
                "remove the cycle",
            ),
            Self::SchemaNotFetched => (
                Resource,
                "schema_not_fetched",
                "no schema is built in for this provider and version",
                FETCH,
            ),
            Self::SchemaFetchFailed => (
                Resource,
                "schema_fetch_failed",
                "the provider's schema could not be fetched",
                FETCH_SCHEMA_AGAIN,
            ),
            Self::SchemaDamaged => (
                Resource,
                "schema_damaged",
                "the schema in the cache is damaged",
                FETCH,
            ),
            Self::UnknownResourceType => (
                Resource,
                "unknown_resource_type",
                "the schema lacks the resource's type",
                "correct the type, or run `tflint-rs fetch --upgrade` if it is new",
            ),
            Self::NeighbouringSchema => (
                Resource,
                "neighbouring_schema",
                "checked only in part, with the schema of another release",
                FETCH,
            ),
            Self::NeighbouringSchemaAfterFailure => (
                Resource,
                "neighbouring_schema_after_failure",
                "checked only in part, since the exact schema could not be fetched",
                FETCH_SCHEMA_AGAIN,
            ),
            Self::UncertainVersion => (
                Resource,
                "uncertain_version",
                "checked only in part, since an unread module or a directory above may decide the version",
                "add a lock file, or make every call of the root readable",
            ),
            Self::NoStateProducer => (
                Resource,
                "no_state_producer",
                "no root here is known to write the state that it reads, so its outputs are unknown",
                NAME_PRODUCER,
            ),
            Self::UncertainStateProducer => (
                Resource,
                "uncertain_state_producer",
                "its outputs are checked only for inputs that tell whose state it reads",
                NAME_PRODUCER,
            ),
            Self::UnmatchedValues => (
                File,
                "unmatched_tfvars",
                "the tfvars file has no module, so only its syntax was checked",
                "map it under [[tfvars]]",
            ),
            Self::UntypedInput => (
                Input,
                "untyped_input",
                "the variable has no type, or `any`, so every argument is accepted",
                "give it a type",
            ),
            Self::FileNotRead => (
                File,
                "file_not_read",
                "the file could not be read or parsed as a whole",
                "mend what `tflint-rs check` says of it",
            ),
            Self::UnitFileNotRead => (
                Unit,
                "unit_file_not_read",
                "a file is outside the repository, too large or in JSON",
                "keep it in the repository, in HCL's native syntax",
            ),
            Self::UnknownInclude => (
                Unit,
                "unknown_include",
                "an included file is not known",
                "commit it, and name it without get_env or run_cmd",
            ),
            Self::UnknownUnitSource => (
                Unit,
                "unknown_unit_source",
                "the unit's module is not known",
                "write the source out, or give it one local branch",
            ),
            Self::UnknownUnitInputs => (
                Unit,
                "unknown_unit_inputs",
                "the names of some inputs are known only when Terragrunt runs",
                "write them out",
            ),
            Self::UnknownGeneration => (
                Unit,
                "unknown_generation",
                "what a generate block or a hook adds is not known, so the module may declare anything",
                "generate from a heredoc or with file()",
            ),
            Self::UnitNotPlaced => (
                Unit,
                "unit_not_placed",
                "it reads `values`, and no stack gives them",
                "use it in a stack of this repository",
            ),
            Self::UnknownStackUnit => (
                Unit,
                "unknown_stack_unit",
                "a stack's unit is remote, computed, repeated or overridden",
                "give it a local source and a plain path",
            ),
            Self::UnknownTestModule => (
                File,
                "unknown_test_module",
                "the module of some run is remote, or it is not clear which it is",
                "keep the file beside its module or under its `tests`, and give runs a local source",
            ),
            Self::EvaluationLimit => (
                Limit,
                "evaluation_limit",
                "evaluation reached a limit, so some values count as unknown",
                "split the module, or make its largest values smaller",
            ),
            Self::SearchBudget => (
                Limit,
                "search_budget",
                "the search for a failing input ran out of its budget",
                "split the module, or test it with tfvars files or calls",
            ),
        };
        GapWording {
            kind,
            code,
            reason,
            remedy,
        }
    }
}

impl Gap {
    pub fn new(reason: GapReason, subject: impl Into<String>) -> Gap {
        Gap {
            reason,
            path: None,
            subject: subject.into(),
            detail: None,
            count: 1,
        }
    }

    pub fn at(self, path: impl Into<PathBuf>) -> Gap {
        Gap {
            path: Some(path.into()),
            ..self
        }
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Gap {
        Gap {
            detail: Some(detail.into()),
            ..self
        }
    }
}

impl Share {
    pub fn count(&mut self, is_checked: bool) {
        self.total += 1;
        self.checked += usize::from(is_checked);
    }

    /// Rounded down, so that 100 means all.
    pub fn percent(self) -> usize {
        (self.checked * 100).checked_div(self.total).unwrap_or(100)
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Share) {
        self.checked += other.checked;
        self.total += other.total;
    }
}

impl AddAssign for Shares {
    fn add_assign(&mut self, other: Shares) {
        self.resources += other.resources;
        self.calls += other.calls;
        self.inputs += other.inputs;
        self.files += other.files;
    }
}

impl Coverage {
    pub fn shares(&self) -> Shares {
        let mut shares = Shares::default();
        for module in each_once(&self.modules) {
            shares += module.shares;
        }
        shares
    }

    pub fn total(&self) -> Tally {
        Tally::of(&self.modules)
    }

    /// Each root with the modules below it.
    pub fn by_root(&self) -> Vec<(&Path, Tally)> {
        let mut below: BTreeMap<&Path, Vec<&ModuleCoverage>> = BTreeMap::new();
        for module in &self.modules {
            for root in &module.roots {
                below.entry(root).or_default().push(module);
            }
        }
        let tally = |(root, modules)| (root, Tally::of(modules));
        below.into_iter().map(tally).collect()
    }
}

impl Tally {
    fn of<'a>(modules: impl IntoIterator<Item = &'a ModuleCoverage>) -> Tally {
        let mut shares = Shares::default();
        let mut counts: BTreeMap<Gap, usize> = BTreeMap::new();
        for module in each_once(modules) {
            shares += module.shares;
            for gap in &module.gaps {
                let uncounted = Gap {
                    count: 0,
                    ..gap.clone()
                };
                *counts.entry(uncounted).or_default() += gap.count;
            }
        }
        let gaps = counts.into_iter().map(|(gap, count)| Gap { count, ..gap });
        Tally {
            shares,
            gaps: gaps.collect(),
        }
    }
}

/// A module that was analysed in several ways counts as in the one where least was checked.
fn each_once<'a>(modules: impl IntoIterator<Item = &'a ModuleCoverage>) -> Vec<&'a ModuleCoverage> {
    let mut modules: Vec<&ModuleCoverage> = modules.into_iter().collect();
    modules.sort_by_key(|module| {
        let checked = module.shares.resources.checked + module.shares.calls.checked;
        let gaps = std::cmp::Reverse(module.gaps.len());
        (module.directory.as_os_str(), checked, gaps)
    });
    modules.dedup_by_key(|module| module.directory.as_os_str());
    modules
}
