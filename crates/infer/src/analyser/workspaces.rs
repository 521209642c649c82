//! The evaluations for each workspace that a module's code or files name.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_module::{Entry, ExprRef, Module, VariableId, is_shared_name};
use tflint_parser::{BinaryOperator, Expr, ExprId, TemplatePart, Tree};
use tflint_types::Value;

use super::Analyser;
use crate::causes::Caused;
use crate::eval::{Evaluator, Raised};
use crate::event::{Input, InputSource};
use crate::graph::{Node, NodeId, Reference, Resolution};
use crate::instance::{Bindings, Instance, Values};
use crate::site::Site;

/// No more workspaces than this are tried for one set of inputs.
const MAX_WORKSPACES: usize = 32;
/// Every configuration has it, and few that name others use it.
const DEFAULT_WORKSPACE: &str = "default";

/// Each name, with a place that gives it.
pub(super) type Workspaces = BTreeMap<SmolStr, Site>;

impl Analyser<'_> {
    /// The keys of the tables that the workspace indexes, the strings that it is compared with, and
    /// the names of the files that it selects.
    pub(super) fn named_workspaces(&mut self, values: &Values) -> Workspaces {
        let mut names = Workspaces::new();
        for read in self.workspace_reads() {
            let tree = &self.module.file(read.file).tree;
            let Some(user) = user_of(tree, read.id) else {
                continue;
            };
            match tree.expr(user) {
                Expr::Index { base, key, .. } if tree.unwrap(*key) == read.id => {
                    self.add_keys(read.with(*base), values, &mut names);
                }
                Expr::Binary {
                    operator: BinaryOperator::Equal | BinaryOperator::NotEqual,
                    left,
                    right,
                } => {
                    for side in [*left, *right] {
                        if let Expr::String(name) = tree.expr(side)
                            && !name.is_empty()
                            && name != DEFAULT_WORKSPACE
                        {
                            names
                                .entry(name.clone())
                                .or_insert(self.site(read.with(side)));
                        }
                    }
                }
                Expr::Template(parts) => {
                    for name in self.file_names(read, parts) {
                        names.entry(name).or_insert(self.site(read.with(user)));
                    }
                }
                _ => {}
            }
        }
        names
    }

    /// `input` describes a variable that a failure also needs.
    pub(super) fn try_workspaces(
        &mut self,
        workspaces: Workspaces,
        bindings: &Bindings,
        input: impl Fn(&Self, VariableId, &Values) -> Option<Input>,
    ) {
        let known: FxHashSet<_> = self
            .analysis
            .events
            .iter()
            .map(|event| event.key())
            .collect();
        for (name, site) in workspaces.into_iter().take(MAX_WORKSPACES) {
            self.run.workspace = Some(name.clone());
            let Instance {
                evaluation,
                mut raised,
            } = self.evaluate(bindings);
            raised.extend(self.validate_lookups(&evaluation.values));
            for mut caused in self.events_of(&evaluation, raised) {
                if known.contains(&caused.event.key())
                    || !self.is_new(&caused.event)
                    || !self.is_about_workspace(&caused)
                {
                    continue;
                }
                self.narrow_causes(&evaluation, &mut caused);
                let workspace = Input {
                    variable: "terraform.workspace".into(),
                    value: Value::string(name.clone()),
                    source: InputSource::Workspace,
                    site,
                };
                let others = caused
                    .variables
                    .iter()
                    .filter_map(|id| input(self, *id, &evaluation.values));
                caused.event.inputs = [workspace].into_iter().chain(others).collect();
                self.add_possible(caused);
            }
        }
        self.run.workspace = None;
    }

    fn is_about_workspace(&self, caused: &Caused) -> bool {
        let graph = &self.analysis.graph;
        caused.event.evidence.is_certain()
            && graph
                .with_dependencies(vec![caused.node])
                .contains(&graph.workspace())
    }

    /// Before it plans, Terraform checks each resource's body with the workspace known, even where
    /// there is no instance. So `count` guards no lookup in a constant table.
    fn validate_lookups(&mut self, values: &Values) -> Vec<Raised> {
        let mut raised = Vec::new();
        let graph = &self.analysis.graph;
        let mut constants = self.analysis.for_any_input.values.clone();
        for node in graph.ids().filter(|node| self.is_workspace(*node)) {
            constants[node.index()].clone_from(&values[node.index()]);
        }
        for resource in self.module.resource_ids() {
            for (node, argument) in graph
                .arguments(resource)
                .zip(&self.module[resource].arguments)
            {
                if !graph.is_needed(node) {
                    continue;
                }
                for lookup in self.unconditional_lookups(argument.value) {
                    let mut evaluator =
                        Evaluator::new(&mut self.run, self.id, graph, &constants, node);
                    evaluator.evaluate(lookup);
                    raised.append(&mut evaluator.raised);
                }
            }
        }
        raised
    }

    /// The `table[workspace]` expressions under `top` that nothing guards.
    fn unconditional_lookups(&self, top: ExprRef) -> Vec<ExprRef> {
        let tree = &self.module.file(top.file).tree;
        let mut lookups = Vec::new();
        let mut pending = vec![top.id];
        while let Some(id) = pending.pop() {
            match tree.expr(id) {
                Expr::Index { base, key, .. }
                    if self.is_workspace_read(top.with(tree.unwrap(*key)))
                        && self.is_table(top.with(*base)) =>
                {
                    lookups.push(top.with(id));
                }
                Expr::Call(call) if matches!(call.name.text.as_str(), "try" | "can") => {}
                Expr::Template(parts) => {
                    pending.extend(parts.iter().filter_map(|part| match part {
                        TemplatePart::Interpolation(inner) => Some(*inner),
                        _ => None,
                    }))
                }
                Expr::Conditional { .. }
                | Expr::For(_)
                | Expr::Binary { .. }
                | Expr::Splat { .. } => {}
                other => other.for_each_child(&mut |child| pending.push(child)),
            }
        }
        lookups
    }

    fn add_keys(&mut self, table: ExprRef, values: &Values, names: &mut Workspaces) {
        if !self.is_table(table) {
            return;
        }
        let graph = &self.analysis.graph;
        let value = Evaluator::new(&mut self.run, self.id, graph, values, graph.workspace())
            .evaluate(table);
        let Some(mapping) = value.as_mapping().filter(|_| !value.holds_secret()) else {
            return;
        };
        for field in mapping.fields.iter().filter(|field| field.is_sure()) {
            let site = Site::of_origin(field.origin).unwrap_or(self.site(table));
            if field.name != DEFAULT_WORKSPACE {
                names.entry(field.name.clone()).or_insert(site);
            }
        }
    }

    /// For `"${path.module}/workspaces/${terraform.workspace}.yaml"`, the names that such a file has.
    fn file_names(&self, read: ExprRef, parts: &[TemplatePart]) -> Vec<SmolStr> {
        let [
            ..,
            TemplatePart::Text(before),
            TemplatePart::Interpolation(_),
            TemplatePart::Text(after),
        ] = parts
        else {
            return Vec::new();
        };
        let is_in_module = match parts {
            [TemplatePart::Interpolation(start), _, _, _] => {
                self.analysis.graph.resolution(read.with(*start)) == Resolution::ModulePath
            }
            _ => parts.len() == 3,
        };
        // Any other folder may also hold files that belong to no workspace.
        let Some(folder) = before
            .strip_suffix('/')
            .filter(|folder| is_in_module && folder.ends_with("workspaces"))
        else {
            return Vec::new();
        };
        let environment = &self.run.program.environment;
        let folder =
            environment.locate(&self.module.directory.join(folder.trim_start_matches('/')));
        let entries = folder.and_then(|folder| environment.files.list(&folder).ok());
        let name = |entry: &Entry| {
            entry
                .name
                .to_str()?
                .strip_suffix(after.as_str())
                .map(SmolStr::new)
        };
        let mut names: Vec<SmolStr> = entries.iter().flatten().filter_map(name).collect();
        names.retain(|name| !is_shared_name(name) && name != DEFAULT_WORKSPACE);
        names
    }

    /// Every `terraform.workspace`, and every reference to a local that is just that.
    fn workspace_reads(&self) -> Vec<ExprRef> {
        if !self.analysis.graph.reads_workspace() {
            return Vec::new();
        }
        let references = self.analysis.references().map(|(expr, _)| expr);
        references
            .filter(|expr| self.is_workspace_read(*expr))
            .collect()
    }

    fn is_workspace_read(&self, expr: ExprRef) -> bool {
        matches!(self.analysis.graph.resolution(expr), Resolution::Node(node) if self.is_workspace(node))
    }

    fn is_workspace(&self, node: NodeId) -> bool {
        let graph = &self.analysis.graph;
        match graph.node(node) {
            Node::Workspace => true,
            Node::Local(id) => {
                graph.resolution(unwrapped(self.module, self.module[id].value))
                    == Resolution::Node(graph.workspace())
            }
            _ => false,
        }
    }

    /// A local or a variable, or an attribute of one.
    fn is_table(&self, expr: ExprRef) -> bool {
        match (self.analysis.reference(expr), self.module.expr(expr)) {
            (Some(reference), _) => {
                matches!(reference, Reference::Local(_) | Reference::Variable(_))
            }
            (None, Expr::Attribute { base, .. }) => self.is_table(expr.with(*base)),
            _ => false,
        }
    }
}

fn unwrapped(module: &Module, expr: ExprRef) -> ExprRef {
    expr.with(module.file(expr.file).tree.unwrap(expr.id))
}

/// The nearest expression around `id` that does more than wrap it.
fn user_of(tree: &Tree, id: ExprId) -> Option<ExprId> {
    let parent = tree.parent(id)?;
    match tree.expr(parent) {
        Expr::Parenthesized(_) | Expr::Interpolation(_) => user_of(tree, parent),
        _ => Some(parent),
    }
}
