//! `depends_on`, `ignore_changes` and `replace_triggered_by`.

use smol_str::SmolStr;
use tflint_module::{
    AddressError, ExprRef, FIRST_MODERN_RELEASE, InstanceKey, ObjectName, Repetition, Resource,
    ResourceId, ResourceMode, Segment, StateAddress, Traversal, TraversalStep, Version, closest,
};
use tflint_parser::Expr;

use super::{AddressFault, AddressUse, Checker};
use crate::event::Evidence;
use crate::expansion::{Absence, KnownKeys};
use crate::problem::Problem;
use crate::providers::{ResourceSchema, Trust};

/// Older releases read through parentheses, and took `"*"` for `all`.
const STRICT_ADDRESSES: Version = Version::new(1, 3, 0);
/// Older releases read `replace_triggered_by` through parentheses and `"${...}"`.
const STRICT_TRIGGERS: Version = Version::new(1, 15, 0);

impl Checker<'_> {
    pub(super) fn check_meta_arguments(&mut self) {
        if !self.reaches(FIRST_MODERN_RELEASE) {
            return;
        }
        let module = self.module;
        let of_resources = module.resources.iter().map(|resource| resource.depends_on);
        let of_calls = module.calls.iter().map(|call| call.depends_on);
        let of_outputs = module.outputs.iter().map(|output| output.depends_on);
        for list in of_resources.chain(of_calls).chain(of_outputs).flatten() {
            for item in module.list_items(list) {
                self.check_dependency(item);
            }
        }
        for id in module.resource_ids() {
            let resource = &module[id];
            if resource.mode != ResourceMode::Managed {
                continue;
            }
            let items = |name| {
                let list = module.lifecycle_argument(resource, name);
                list.into_iter().flat_map(|list| module.list_items(list))
            };
            for item in items("ignore_changes") {
                self.check_ignored(id, item);
            }
            for item in items("replace_triggered_by") {
                self.check_trigger(resource, item);
            }
        }
    }

    /// Reports an item that is not a traversal, in quotes or not, with all its keys written out.
    fn read_static(&mut self, item: ExprRef, usage: AddressUse) -> Option<Traversal> {
        let tree = &self.module.file(item.file).tree;
        let is_lenient =
            matches!(tree.expr(item.id), Expr::Parenthesized(_)) && !self.reaches(STRICT_ADDRESSES);
        match Traversal::read_maybe_quoted(tree, item.id) {
            Some(traversal) if traversal.is_static() => return Some(traversal),
            Some(_) => self.reject_address(item, usage, AddressFault::ComputedKey),
            None if is_lenient => {}
            None => self.reject_expression(item, usage),
        }
        None
    }

    fn reaches(&self, release: Version) -> bool {
        self.module.settings.required_version.allows_from(release)
    }

    fn check_dependency(&mut self, item: ExprRef) {
        let usage = AddressUse::DependsOn;
        let Some(mut traversal) = self.read_static(item, usage) else {
            return;
        };
        let is_quoted = matches!(self.module.expr(item), Expr::String(_));
        let name_count = match traversal.root.as_str() {
            "data" | "ephemeral" | "resource" | "action" => 2,
            _ => 1,
        };
        if traversal.steps.len() < name_count {
            // Without quotes, it is reported with the other references.
            if is_quoted
                || !matches!(
                    self.module.expr(item),
                    Expr::Name(_) | Expr::Attribute { .. }
                )
            {
                let fault = AddressFault::Malformed(AddressError::Incomplete);
                self.reject_address(item, usage, fault);
            }
            return;
        }
        let is_value = is_value_root(&traversal.root);
        let key = match traversal.steps.get(name_count) {
            Some(TraversalStep::Index(key)) if !is_value => Some(key.clone()),
            _ => None,
        };
        let mut length = name_count + usize::from(key.is_some());
        if traversal.root == "module" && traversal.attribute(length).is_some() {
            length += 1;
        }
        if traversal.steps.len() > length {
            // A module is waited for as a whole, since nothing can name what is inside it.
            let whole = length - usize::from(traversal.root == "module");
            traversal.steps.truncate(whole.max(name_count));
            let object = traversal.to_string();
            return self.reject_address(item, usage, AddressFault::Attribute { object });
        }
        let Some(object) = traversal.object().filter(|_| !is_value) else {
            return;
        };
        match self.resource_named(&object) {
            Some(resource)
                if key.is_some() && matches!(resource.repetition, Repetition::Single) =>
            {
                let absence = Absence::NoInstance {
                    block: self.site(resource.declaration.header()),
                    keys: KnownKeys::Single,
                };
                let fault = self.missing(&address_of(object, key), 0, absence);
                self.reject_address(item, usage, fault);
            }
            None if is_quoted && !object.is_call() => self.reject_undeclared(item, usage, object),
            _ => {}
        }
    }

    fn resource_named(&self, object: &ObjectName) -> Option<&Resource> {
        Some(&self.module[self.module.resource_named(object)?])
    }

    fn reject_undeclared(&mut self, item: ExprRef, usage: AddressUse, object: ObjectName) {
        if !self.module.has_unread_declarations {
            let fault = self.missing(&address_of(object, None), 0, Absence::Undeclared(self.id));
            self.reject_address(item, usage, fault);
        }
    }

    fn check_ignored(&mut self, id: ResourceId, item: ExprRef) {
        let usage = AddressUse::IgnoreChanges;
        if matches!(self.module.expr(item), Expr::String(text) if text == "*") {
            if self.reaches(STRICT_ADDRESSES) {
                self.reject_address(item, usage, AddressFault::Wildcard);
            }
            return;
        }
        let Some(traversal) = self.read_static(item, usage) else {
            return;
        };
        let resource = &self.module[id];
        let schema = self.analysis.graph.schemas[id.index()].as_ref();
        let name = &traversal.root;
        if schema.is_some_and(|ResourceSchema { block, .. }| {
            block.attribute(name).is_some() || block.nested(name).is_some()
        }) {
            return;
        }
        if self.is_reference(&traversal, resource) {
            return self.reject_address(item, usage, AddressFault::WrongKind);
        }
        let Some(ResourceSchema { block, choice }) = schema else {
            return;
        };
        let attributes = block
            .attributes
            .iter()
            .map(|attribute| attribute.name.as_str());
        let blocks = block.blocks.iter().map(|nested| nested.name.as_str());
        let suggestion = closest(name, attributes.chain(blocks)).map(SmolStr::new);
        let evidence = match choice.trust {
            Trust::Exact => Evidence::AlwaysFails,
            Trust::Covering if choice.neighbours.is_empty() => Evidence::FailsWithKnownSchema,
            Trust::Subset => return,
            _ if suggestion.is_some() || name == "all" => Evidence::FailsWithKnownSchema,
            _ => return,
        };
        let fault = AddressFault::NoSuchArgument {
            owner: resource.type_name.clone(),
            name: name.clone(),
            suggestion,
        };
        self.raise(item, Problem::Address { usage, fault }, evidence);
    }

    /// Whether it reads as a reference to something declared, which no schema would explain.
    fn is_reference(&self, traversal: &Traversal, owner: &Resource) -> bool {
        let Some(name) = traversal.attribute(0) else {
            return false;
        };
        match traversal.root.as_str() {
            "var" => self.module.variable_id(name).is_some(),
            "local" => self.module.local_id(name).is_some(),
            root => root == owner.type_name && *name == owner.name,
        }
    }

    fn check_trigger(&mut self, owner: &Resource, item: ExprRef) {
        let usage = AddressUse::ReplaceTriggeredBy;
        let tree = &self.module.file(item.file).tree;
        let Some(traversal) = Traversal::read(tree, item.id) else {
            if tree.unwrap(item.id) == item.id || self.reaches(STRICT_TRIGGERS) {
                self.reject_expression(item, usage);
            }
            return;
        };
        if is_value_root(&traversal.root) || traversal.root == "module" {
            return self.reject_address(item, usage, AddressFault::WrongKind);
        }
        let Some(object) = traversal.object() else {
            let fault = AddressFault::Malformed(AddressError::Incomplete);
            return self.reject_address(item, usage, fault);
        };
        let own_key = match owner.repetition {
            Repetition::Count(_) => Some(("count", "index")),
            Repetition::ForEach(_) => Some(("each", "key")),
            Repetition::Single | Repetition::Enabled(_) => None,
        };
        for key in traversal.computed_keys() {
            let is_own_key =
                Traversal::read(tree, key)
                    .zip(own_key)
                    .is_some_and(|(read, (root, name))| {
                        read.root == root && read.steps == [TraversalStep::Attribute(name.into())]
                    });
            if !is_own_key && (tree.unwrap(key) == key || self.reaches(STRICT_TRIGGERS)) {
                return self.reject_address(item.with(key), usage, AddressFault::ComputedKey);
            }
        }
        if self.resource_named(&object).is_none() {
            self.reject_undeclared(item, usage, object);
        }
    }
}

/// Whether a reference that starts so is to a value, which has no instances.
fn is_value_root(root: &str) -> bool {
    matches!(
        root,
        "var" | "local" | "path" | "terraform" | "tofu" | "each" | "count" | "self"
    )
}

fn address_of(object: ObjectName, key: Option<InstanceKey>) -> StateAddress {
    StateAddress {
        segments: vec![Segment { object, key }],
    }
}
