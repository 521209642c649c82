//! What each key means in Terraform's JSON syntax, where a block looks like any other object.

/// The kind of body that a key stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Root,
    Terraform,
    Cloud,
    RequiredProviders,
    Encryption,
    Variable,
    Output,
    Module,
    Provider,
    Resource,
    Action,
    Lifecycle,
    ActionTrigger,
    Provisioner,
    Dynamic,
    Check,
    Import,
    /// `moved` and `removed`.
    Refactoring,
    /// A body that a provider defines.
    Provided,
    /// Only arguments, whose strings are templates.
    Templates,
    /// Only arguments, whose strings are plain text.
    Literals,
}

/// How the strings in an argument's value are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    Literal,
    Template,
    /// Templates, in what may really be a provider's block, where a `"//"` key is a comment.
    ProvidedTemplate,
    /// Native syntax, without `${ }`.
    Expression,
    /// An entry of `required_providers`: literal, except for `configuration_aliases`.
    Requirement,
}

pub enum Meaning {
    Block { labels: usize, shape: Shape },
    Argument(Strings),
}

impl Shape {
    pub fn meaning(self, key: &str) -> Meaning {
        use Shape::*;
        let block = |labels, shape| Meaning::Block { labels, shape };
        match (self, key) {
            (Root, "terraform") => block(0, Terraform),
            (Root, "language") => block(0, Literals),
            (Root, "variable") => block(1, Variable),
            (Root, "locals") => block(0, Templates),
            (Root, "output") => block(1, Output),
            (Root, "module") => block(1, Module),
            (Root, "provider") => block(1, Provider),
            (Root, "resource" | "data" | "ephemeral") | (Check, "data") => block(2, Resource),
            (Root, "action") => block(2, Action),
            (Root, "check") => block(1, Check),
            (Root, "import") => block(0, Import),
            (Root, "moved" | "removed") => block(0, Refactoring),

            (Terraform, "required_providers") => block(0, RequiredProviders),
            (Terraform, "backend" | "provider_meta" | "state_store") => block(1, Literals),
            (Terraform, "cloud") => block(0, Cloud),
            (Terraform, "encryption") => block(0, Encryption),
            (Cloud, "workspaces") => block(0, Literals),
            (Encryption, "key_provider" | "method") => block(2, Templates),
            (Encryption, "state" | "plan" | "remote_state_data_sources") => block(0, Templates),
            (Variable, "validation")
            | (Output | Lifecycle, "precondition" | "postcondition")
            | (Check, "assert") => block(0, Templates),
            (Resource | Module | Refactoring, "lifecycle") => block(0, Lifecycle),
            (Resource | Refactoring, "provisioner") => block(1, Provisioner),
            (Resource | Provisioner | Refactoring, "connection") | (Module, "_") => {
                block(0, Templates)
            }
            (Resource | Provider | Provisioner, "_")
            | (Dynamic, "content")
            | (Action, "config") => block(0, Provided),
            (Lifecycle, "action_trigger") => block(0, ActionTrigger),
            _ => Meaning::Argument(self.strings(key)),
        }
    }

    fn strings(self, argument: &str) -> Strings {
        use Shape::*;
        match (self, argument) {
            (Variable | Output, "type")
            | (Resource | Module | Output, "depends_on")
            | (Resource | Action | Import, "provider")
            | (Module, "providers")
            | (Dynamic, "iterator")
            | (Lifecycle, "ignore_changes" | "replace_triggered_by")
            | (ActionTrigger, "events" | "actions")
            | (Import | Refactoring, "from" | "to")
            | (Provisioner, "when" | "on_failure")
            | (Terraform, "experiments" | "language") => Strings::Expression,
            (RequiredProviders, _) => Strings::Requirement,
            (Root | Terraform | Cloud | Variable | Literals, _)
            | (Output, "description" | "deprecated")
            | (Provider, "alias" | "version") => Strings::Literal,
            (_, "for_each") => Strings::Template,
            (Resource | Provider | Provisioner | Provided, _) => Strings::ProvidedTemplate,
            _ => Strings::Template,
        }
    }
}
