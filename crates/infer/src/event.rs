//! What the evaluator reports: a problem, where it is, and the evidence for it.

use std::path::PathBuf;

use smol_str::SmolStr;
use tflint_types::{Certainty, Value};

use crate::problem::Problem;
use crate::site::Site;

#[derive(Clone, Debug)]
pub struct Event {
    pub site: Site,
    pub problem: Problem,
    pub evidence: Evidence,
    /// Set when the problem is inside a template file. The site is then the `templatefile` call.
    pub template: Option<TemplateLine>,
    /// The place that can tell that data changed.
    pub observer: Option<Observer>,
    /// The module arguments that cause it, from the innermost call outwards.
    pub callers: Vec<Site>,
    /// The values of the outermost module's variables that cause it.
    pub inputs: Vec<Input>,
    /// Other places that fail in the same way for the same input.
    pub repeats: Vec<Site>,
}

/// What is known about a problem. Severity follows from this alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Evidence {
    /// Terraform fails whenever this code runs.
    AlwaysFails,
    /// The code surely runs, and fails for module arguments or tfvars in the repository.
    FailsForGivenInputs,
    FailsSometimes(Circumstance),
    /// It fails with the provider release whose schema we have, which may not be the one in use.
    FailsWithKnownSchema,
    /// Our schema lacks the name, and the root allows a newer release that may have it.
    MayBeInNewerRelease,
    /// Terraform rejects it and OpenTofu does not, and nothing says which of them is used.
    FailsOnTerraform,
    /// Data changes silently where something can tell.
    ChangesData,
    /// A test or a fallback can never work.
    NeverWorks,
    /// It fails only on a release that `required_version` allows and that is not the newest.
    FailsOnOlderRelease,
    MayBeIntended,
    /// We could not look.
    Unchecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Circumstance {
    /// For the legal inputs that the event names.
    Inputs,
    NotNull,
    NotEmpty,
    /// Unless a branch of the conditional fails, in which case Terraform does not compare their types.
    BothBranchesWork,
    /// Unless the map happens to have a key that is spelt like an attribute of its elements.
    NoSuchKey,
    /// When a condition that we cannot decide leads here.
    Reached,
    /// When `try` or `lookup` gives its fallback.
    Fallback,
    /// As long as the objects whose attributes it needs do not exist.
    FirstPlan,
    /// If the module, which nothing calls, is run.
    Run,
    /// Unless something creates the file before Terraform starts.
    FileAbsent,
}

impl Evidence {
    pub(crate) fn of(certainty: Certainty) -> Evidence {
        match certainty {
            Certainty::Always => Evidence::AlwaysFails,
            Certainty::UnlessNull => Evidence::FailsSometimes(Circumstance::NotNull),
            Certainty::UnlessEmpty => Evidence::FailsSometimes(Circumstance::NotEmpty),
        }
    }

    pub(crate) fn is_failure(self) -> bool {
        self.is_certain()
            || matches!(
                self,
                Evidence::FailsSometimes(_) | Evidence::FailsWithKnownSchema
            )
    }

    pub(crate) fn is_certain(self) -> bool {
        matches!(self, Evidence::AlwaysFails | Evidence::FailsForGivenInputs)
    }
}

#[derive(Clone, Debug)]
pub struct TemplateLine {
    pub path: PathBuf,
    pub line: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Observer {
    pub site: Site,
    pub kind: ObserverKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObserverKind {
    Output,
    Encoder,
    Comparison,
    AnyInput,
    /// An argument of a resource, or a typed one of a module. It converts a string back, but not a null.
    Argument,
    /// Something that picks an element by its position.
    Position,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub variable: SmolStr,
    pub value: Value,
    pub source: InputSource,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSource {
    Default,
    /// A tfvars file, the command line or the environment.
    Given,
    /// A value that the search chose, as a user would write it.
    Flag,
    /// A workspace that the module names. Its `variable` is `terraform.workspace`.
    Workspace,
}

/// What makes two events the same finding.
pub(crate) type EventKey = (Site, std::mem::Discriminant<Problem>);

impl Event {
    /// Whether it needs a value that the search chose.
    pub fn has_chosen_input(&self) -> bool {
        let mut inputs = self.inputs.iter();
        inputs.any(|input| input.source == InputSource::Flag)
    }

    pub(crate) fn key(&self) -> EventKey {
        (self.site, std::mem::discriminant(&self.problem))
    }

    pub(crate) fn new(site: Site, problem: Problem, evidence: Evidence) -> Event {
        Event {
            site,
            problem,
            evidence,
            template: None,
            observer: None,
            callers: Vec::new(),
            inputs: Vec::new(),
            repeats: Vec::new(),
        }
    }
}
