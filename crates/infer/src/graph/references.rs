//! Resolves one reference, as Terraform does before it evaluates anything. `try` cannot catch these failures.

use smol_str::SmolStr;
use tflint_module::{
    Dialect, ExprRef, FIRST_MODERN_RELEASE, Place, Repetition, Resource, ResourceMode, closest,
};
use tflint_parser::{Expr, Name};

use super::walk::{Context, Walker};
use super::{Edge, EdgeKind, NodeId, Resolution};
use crate::event::Evidence;
use crate::problem::{InstanceKeyFault, NameKind, Problem, ReferenceProblem};

pub(super) fn address_of(resource: &Resource) -> String {
    format!(
        "{}{}.{}",
        resource.mode.prefix(),
        resource.type_name,
        resource.name
    )
}

/// The steps nearest to a traversal's root, which are all that a reference can use.
struct Chain {
    root: ExprRef,
    steps: [Option<ExprRef>; 4],
}

impl<'a> Walker<'a> {
    pub fn traversal(&mut self, outermost: ExprRef) {
        let mut chain = Chain {
            root: outermost,
            steps: [None; 4],
        };
        loop {
            let base = match self.module.expr(chain.root) {
                Expr::Attribute { base, .. } => *base,
                Expr::Index { base, key, .. } => {
                    self.expr(outermost.with(*key));
                    *base
                }
                Expr::Name(root) => return self.reference(root, &chain),
                _ => return self.expr(chain.root),
            };
            chain.steps.rotate_right(1);
            chain.steps[0] = Some(chain.root);
            chain.root = outermost.with(base);
        }
    }

    fn note(&mut self, at: ExprRef, resolved: Resolution) {
        self.graph.resolutions[at.file.0 as usize][at.id.0 as usize] = resolved;
    }

    fn reject(&mut self, at: ExprRef, problem: ReferenceProblem) {
        self.note(at, Resolution::Invalid);
        self.report(at, Problem::Reference(problem), Evidence::AlwaysFails);
    }

    fn link(&mut self, at: ExprRef, target: NodeId) {
        self.note(at, Resolution::Node(target));
        let kind = EdgeKind::Reference(at);
        self.graph.edges.push(Edge { target, kind });
    }

    fn attribute(&self, chain: &Chain, index: usize) -> Option<(ExprRef, &'a Name)> {
        let step = chain.steps[index]?;
        match self.module.expr(step) {
            Expr::Attribute { name, .. } => Some((step, name)),
            _ => None,
        }
    }

    fn reference(&mut self, root: &SmolStr, chain: &Chain) {
        if let Some(binding) = self.scope.iter_mut().rfind(|binding| binding.name == *root) {
            binding.is_used = true;
            let collection = binding.collection;
            return self.note(chain.root, Resolution::Bound(collection));
        }
        if root == "self" && self.context == Context::Afterwards {
            return self.note(chain.root, Resolution::Instance);
        }
        let module = self.module;
        let Some((at, name)) = self.attribute(chain, 0).filter(|_| root != "self") else {
            return self.incomplete(root, chain.root);
        };
        let (kind, node) = match (root.as_str(), name.text.as_str()) {
            ("var", name) => (
                NameKind::Variable,
                module.variable_id(name).map(|id| self.graph.variable(id)),
            ),
            ("local", name) => (
                NameKind::Local,
                module.local_id(name).map(|id| self.graph.local(id)),
            ),
            ("module", name) => (
                NameKind::Module,
                module.call_id(name).map(|id| self.graph.call(id)),
            ),
            ("each" | "count", _) => return self.instance_member(root, chain.root, at, name),
            ("path", "module") => return self.note(at, Resolution::ModulePath),
            ("path", "root") => return self.note(at, Resolution::RootPath),
            ("terraform", "workspace") => return self.link(at, self.graph.workspace()),
            ("terraform", "env")
                if !module
                    .settings
                    .required_version
                    .allows_from(FIRST_MODERN_RELEASE) =>
            {
                return self.link(at, self.graph.workspace());
            }
            ("path", "cwd") => {
                return self.note(at, Resolution::SomeString);
            }
            ("terraform", "applying") | ("action" | "caller", _) => {
                return self.note(at, Resolution::Unknown);
            }
            ("tofu", _) if module.dialect == Dialect::OpenTofu => {
                return self.note(at, Resolution::Unknown);
            }
            ("path", _) => return self.no_such_member(root, at, name, &["module", "root", "cwd"]),
            ("terraform", _) => {
                return self.no_such_member(root, at, name, &["workspace", "applying"]);
            }
            ("data", _) => return self.prefixed_resource(root, ResourceMode::Data, chain, name),
            ("ephemeral", _) => {
                return self.prefixed_resource(root, ResourceMode::Ephemeral, chain, name);
            }
            ("resource", _) => {
                return self.prefixed_resource(root, ResourceMode::Managed, chain, name);
            }
            _ => return self.resource(ResourceMode::Managed, root, (at, name), chain.steps[1]),
        };
        match node {
            Some(node) => self.link(at, node),
            None => {
                let names: Vec<&str> = match kind {
                    NameKind::Variable => {
                        module.variables.iter().map(|it| it.name.as_str()).collect()
                    }
                    NameKind::Local => module.locals.iter().map(|it| it.name.as_str()).collect(),
                    _ => module.calls.iter().map(|it| it.name.as_str()).collect(),
                };
                let suggestion = match kind {
                    NameKind::Variable
                        if module
                            .local_index(&name.text)
                            .is_some_and(|it| !self.lies_in(at, module.locals[it].value)) =>
                    {
                        Some(format!("local.{}", name.text))
                    }
                    NameKind::Local if module.variable_index(&name.text).is_some() => {
                        Some(format!("var.{}", name.text))
                    }
                    _ => self
                        .closest(&name.text, names)
                        .map(|it| format!("{root}.{it}")),
                };
                self.undeclared(at, kind, format!("{root}.{}", name.text), suggestion, name);
            }
        }
    }

    fn lies_in(&self, part: ExprRef, whole: ExprRef) -> bool {
        part.file == whole.file
            && self
                .module
                .place(whole)
                .span
                .contains(self.module.place(part).span)
    }

    /// Stops suggesting once a module is so broken that it would take long.
    fn closest<'n>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        const MAX_SUGGESTIONS: usize = 200;
        (self.events.len() < MAX_SUGGESTIONS)
            .then(|| closest(name, candidates))
            .flatten()
    }

    fn undeclared(
        &mut self,
        at: ExprRef,
        kind: NameKind,
        name: String,
        suggestion: Option<String>,
        last: &Name,
    ) {
        let module = self.module;
        let may_be_declared = name.split('.').any(|word| module.may_declare_unread(word));
        // A generated file hardly declares a name that is spelt almost like one of the module's.
        let is_respelling = |meant: &String| meant.rsplit('.').next() != Some(&last.text);
        let is_typo = module.has_unknown_files()
            && suggestion.as_ref().is_some_and(is_respelling)
            && !module.has_unread_files();
        let name_place = Place {
            file: at.file,
            span: last.span,
        };
        let problem = ReferenceProblem::Undeclared {
            kind,
            name,
            suggestion,
            name_place,
        };
        if !may_be_declared {
            return self.reject(at, problem);
        }
        self.note(at, Resolution::Unknown);
        if is_typo {
            self.report(at, Problem::Reference(problem), Evidence::NeverWorks);
        }
    }

    fn incomplete(&mut self, root: &SmolStr, at: ExprRef) {
        if root == "self" {
            return self.reject(
                at,
                ReferenceProblem::OutOfScope {
                    root: root.clone(),
                    iterator: None,
                },
            );
        }
        let suggestion = if self.module.variable_index(root).is_some() {
            Some(format!("var.{root}"))
        } else if self.module.local_index(root).is_some() {
            Some(format!("local.{root}"))
        } else {
            let in_scope = self.scope.iter().map(|binding| binding.name.as_str());
            self.closest(root, in_scope.chain(["true", "false", "null"]))
                .map(str::to_owned)
        };
        self.reject(
            at,
            ReferenceProblem::Incomplete {
                root: root.clone(),
                suggestion,
            },
        );
    }

    fn no_such_member(
        &mut self,
        root: &SmolStr,
        at: ExprRef,
        name: &Name,
        members: &'static [&'static str],
    ) {
        self.reject(
            at,
            ReferenceProblem::NoSuchMember {
                root: root.clone(),
                name: name.text.clone(),
                members,
            },
        );
    }

    fn instance_member(&mut self, root: &SmolStr, root_at: ExprRef, at: ExprRef, name: &Name) {
        let members: &'static [&'static str] = match (root.as_str(), self.repetition) {
            ("each", Repetition::ForEach(_)) => &["key", "value"],
            ("count", Repetition::Count(_)) => &["index"],
            _ => {
                let iterator = self
                    .scope
                    .iter()
                    .rfind(|binding| binding.is_iterator)
                    .map(|binding| binding.name.clone());
                return self.reject(
                    at,
                    ReferenceProblem::OutOfScope {
                        root: root.clone(),
                        iterator,
                    },
                );
            }
        };
        if members.contains(&name.text.as_str()) {
            self.reads_instance = true;
            self.note(root_at, Resolution::Instance);
        } else {
            self.no_such_member(root, at, name, members);
        }
    }

    fn prefixed_resource(
        &mut self,
        root: &SmolStr,
        mode: ResourceMode,
        chain: &Chain,
        type_name: &Name,
    ) {
        match self.attribute(chain, 1) {
            Some(name) => self.resource(mode, &type_name.text, name, chain.steps[2]),
            None => self.reject(
                chain.root,
                ReferenceProblem::Incomplete {
                    root: root.clone(),
                    suggestion: None,
                },
            ),
        }
    }

    fn resource(
        &mut self,
        mode: ResourceMode,
        type_name: &SmolStr,
        (at, name): (ExprRef, &Name),
        next: Option<ExprRef>,
    ) {
        let module = self.module;
        let Some(id) = module.resource_id(mode, type_name, &name.text) else {
            return self.undeclared_resource(mode, type_name, at, name);
        };
        if let Some(check) = module.enclosing_check(id)
            && !(check.file == at.file && check.block.span.contains(module.place(at).span))
        {
            let problem = ReferenceProblem::InCheck {
                name: address_of(&module[id]),
                check: check.label(0),
            };
            return self.reject(at, problem);
        }
        self.link(at, self.graph.resource(id));
        let Some(next) = next else { return };
        let fault = match (module[id].repetition, module.expr(next)) {
            (Repetition::Count(_), Expr::Attribute { .. }) => InstanceKeyFault::MissingIndex,
            (Repetition::ForEach(_), Expr::Attribute { .. }) => InstanceKeyFault::MissingKey,
            (Repetition::Single, Expr::Index { key, .. })
                if matches!(module.expr(at.with(*key)), Expr::Number(_)) =>
            {
                InstanceKeyFault::Unexpected
            }
            _ => return,
        };
        self.note(next, Resolution::Invalid);
        let address = address_of(&module[id]);
        self.report(
            next,
            Problem::InstanceKey { address, fault },
            Evidence::AlwaysFails,
        );
    }

    fn undeclared_resource(
        &mut self,
        mode: ResourceMode,
        type_name: &SmolStr,
        at: ExprRef,
        name: &Name,
    ) {
        let written = format!("{}{type_name}.{}", mode.prefix(), name.text);
        let resources = &self.module.resources;
        let in_scope = self.scope.iter().map(|binding| binding.name.as_str());
        let is_iterator =
            mode == ResourceMode::Managed && matches!(name.text.as_str(), "key" | "value");
        let suggestion = if let Some(other) = resources
            .iter()
            .find(|it| it.type_name == *type_name && it.name == name.text)
        {
            Some(address_of(other))
        } else if let Some(root) = self.closest(
            type_name,
            in_scope.chain(["var", "local", "module", "each"]),
        ) {
            Some(format!("{root}.{}", name.text))
        } else {
            let siblings = resources
                .iter()
                .filter(|it| it.mode == mode && it.type_name == *type_name);
            self.closest(&name.text, siblings.map(|it| it.name.as_str()))
                .map(|it| format!("{}{type_name}.{it}", mode.prefix()))
        };
        let kind = if is_iterator {
            NameKind::Iterator
        } else {
            NameKind::Resource(mode)
        };
        self.undeclared(at, kind, written, suggestion, name);
    }
}
