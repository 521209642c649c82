//! The ways to name a provider configuration: `provider`, `providers` and `configuration_aliases`.

use std::fmt;

use smol_str::SmolStr;
use tflint_parser::{Expr, Tree};

use crate::literal;
use crate::model::{Call, ExprRef, Module, ProviderConfig, RequiredProvider};
use crate::traversal::{Traversal, TraversalStep};

/// `aws`, or `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderName {
    pub local_name: SmolStr,
    pub alias: Option<SmolStr>,
}

#[derive(Clone, Debug)]
pub struct ProviderReference {
    pub name: ProviderName,
    /// It picks one instance of an OpenTofu provider that has `for_each`.
    pub has_key: bool,
    pub expr: ExprRef,
}

/// One entry of a call's `providers`.
#[derive(Clone, Debug)]
pub struct PassedProvider {
    pub in_callee: ProviderReference,
    pub in_caller: ProviderReference,
}

impl ProviderReference {
    pub(crate) fn read(tree: &Tree, expr: ExprRef) -> Option<ProviderReference> {
        let traversal = Traversal::read_maybe_quoted(tree, tree.unwrap(expr.id))?;
        let (alias, has_key) = match &traversal.steps[..] {
            [] => (None, false),
            [TraversalStep::Attribute(alias)] => (Some(alias.clone()), false),
            [TraversalStep::Attribute(alias), TraversalStep::Index(_)] => {
                (Some(alias.clone()), true)
            }
            _ => return None,
        };
        let local_name = traversal.root;
        Some(ProviderReference {
            name: ProviderName { local_name, alias },
            has_key,
            expr,
        })
    }
}

impl ProviderConfig {
    pub fn provider_name(&self) -> ProviderName {
        ProviderName {
            local_name: self.name.clone(),
            alias: self.alias.clone(),
        }
    }
}

impl Module {
    pub fn provider_reference(&self, expr: ExprRef) -> Option<ProviderReference> {
        ProviderReference::read(&self.file(expr.file).tree, expr)
    }

    /// `None` when some of `providers` cannot be read.
    pub fn passed_providers(&self, call: &Call) -> Option<Vec<PassedProvider>> {
        let Some(map) = call.providers else {
            return Some(Vec::new());
        };
        let Expr::Object(items) = self.expr(map) else {
            return None;
        };
        let passed = items.iter().map(|item| {
            Some(PassedProvider {
                in_callee: self.provider_reference(map.with(item.key))?,
                in_caller: self.provider_reference(map.with(item.value))?,
            })
        });
        passed.collect()
    }

    /// The configurations that a caller has to pass.
    pub fn configuration_aliases(&self) -> impl Iterator<Item = ProviderReference> {
        let lists = self
            .settings
            .required_providers
            .iter()
            .filter_map(|required| self.requirement_item(required, "configuration_aliases"));
        lists.flat_map(|list| {
            let items = self.list_items(list);
            items.filter_map(|item| self.provider_reference(item))
        })
    }

    /// The value of `source`, `version` or `configuration_aliases` in an entry of `required_providers`.
    pub fn requirement_item(&self, required: &RequiredProvider, name: &str) -> Option<ExprRef> {
        let entry = required.declaration.value;
        let Expr::Object(items) = self.expr(entry) else {
            return None;
        };
        let item = items.iter().rfind(|item| {
            literal::key(self.expr(entry.with(item.key))).is_some_and(|key| key == name)
        })?;
        Some(entry.with(item.value))
    }

    /// The items of a list that is written out in brackets.
    pub fn list_items(&self, list: ExprRef) -> impl Iterator<Item = ExprRef> {
        let items = match self.expr(list) {
            Expr::Tuple(items) => &items[..],
            _ => &[],
        };
        items.iter().map(move |item| list.with(*item))
    }
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.alias {
            Some(alias) => write!(f, "{}.{alias}", self.local_name),
            None => f.write_str(&self.local_name),
        }
    }
}
