//! What Terraform runs: a module in a directory, with inputs, a release and provider versions.

use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;
use tflint_module::{
    Argument, Dialect, ExprRef, FileId, InstalledModules, Module, VersionConstraint,
};

use crate::providers::ProviderVersions;
use crate::site::ModuleId;

/// One way in which a module is run. A module has one for each alternative set of inputs.
#[derive(Clone)]
pub struct Root {
    pub module: ModuleId,
    /// Where relative paths start.
    pub working_directory: PathBuf,
    pub certainty: RootCertainty,
    /// From the lowest priority to the highest.
    pub inputs: Vec<InputLayer>,
    /// `None` when it may be any.
    pub workspace: Option<SmolStr>,
    pub dialect: Dialect,
    /// The releases of Terraform or OpenTofu that it allows.
    pub release: VersionConstraint,
    pub providers: Arc<ProviderVersions>,
    pub installed: Option<Arc<InstalledModules>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RootCertainty {
    /// Nothing calls the module, so it may as well be a library.
    Possible,
    /// Something says that it is run, such as a backend, a lock file or tfvars.
    Sure,
}

/// How the repository uses a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    SureRoot,
    /// Nothing calls it, and nothing says that it is run.
    Uncalled,
    OnlyCalled,
}

/// Values for a root's variables that come from one place.
#[derive(Clone)]
pub struct InputLayer {
    pub origin: InputOrigin,
    /// Its text is among the module's files, so that a finding can point at it.
    pub file: FileId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputOrigin {
    /// `TF_VAR_name`.
    Environment,
    /// `terraform.tfvars` or `*.auto.tfvars`.
    AutomaticFile,
    /// A tfvars file that a flag or the configuration names. It may serve other modules too.
    NamedFile,
    /// A tfvars file that its place and its keys show to be one environment of the module.
    MatchedFile,
    /// One that lies beside such a file, and serves all environments.
    SharedFile,
    /// `--var`.
    Flag,
}

impl Root {
    /// A module that is run in its own directory, with no inputs.
    pub fn of(id: ModuleId, module: &Module, certainty: RootCertainty) -> Root {
        Root {
            module: id,
            working_directory: module.directory.clone(),
            certainty,
            inputs: Vec::new(),
            workspace: None,
            dialect: module.dialect,
            release: module.settings.required_version.clone(),
            providers: Arc::default(),
            installed: None,
        }
    }

    /// Whether its files were only found, so that others may well be used with them.
    pub(crate) fn is_partial(&self) -> bool {
        self.inputs
            .iter()
            .any(|layer| layer.origin == InputOrigin::MatchedFile)
    }

    /// The tfvars files among its inputs, from the lowest priority to the highest.
    pub fn input_files(&self) -> impl Iterator<Item = FileId> {
        self.inputs.iter().map(|layer| layer.file)
    }
}

impl InputLayer {
    pub fn file(origin: InputOrigin, file: FileId) -> InputLayer {
        InputLayer { origin, file }
    }

    pub(crate) fn arguments(&self, module: &Module) -> Vec<Argument> {
        let file = self.file;
        let attributes = module.file(file).tree.body.attributes.iter();
        let argument = |attribute: &tflint_parser::Attribute| Argument {
            name: attribute.name.text.clone(),
            name_span: attribute.name.span,
            value: ExprRef {
                file,
                id: attribute.value,
            },
        };
        attributes.map(argument).collect()
    }
}
