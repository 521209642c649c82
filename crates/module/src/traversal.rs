//! Expressions that Terraform reads as a path of names and keys, without evaluating them.

use std::fmt;

use smol_str::SmolStr;
use tflint_parser::{Expr, ExprId, Tree, parse_expression};

use crate::state_address::ObjectName;

/// `root.name[key]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Traversal {
    pub root: SmolStr,
    pub steps: Vec<TraversalStep>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TraversalStep {
    Attribute(SmolStr),
    Index(InstanceKey),
}

/// What stands in the brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum InstanceKey {
    Index(u64),
    Name(SmolStr),
    /// An expression in the traversal's own file.
    Computed(ExprId),
}

impl Traversal {
    /// Parentheses, `"${...}"`, splats and calls make an expression something else.
    pub fn read(tree: &Tree, mut id: ExprId) -> Option<Traversal> {
        let mut steps = Vec::new();
        loop {
            match tree.expr(id) {
                Expr::Attribute { base, name } => {
                    steps.push(TraversalStep::Attribute(name.text.clone()));
                    id = *base;
                }
                Expr::Index { base, key, .. } => {
                    steps.push(TraversalStep::Index(InstanceKey::read(tree, *key)));
                    id = *base;
                }
                root => {
                    steps.reverse();
                    let root = keyword(root)?;
                    return Some(Traversal { root, steps });
                }
            }
        }
    }

    /// For the places that still take a reference in quotes, as Terraform 0.11 wrote it.
    pub fn read_maybe_quoted(tree: &Tree, id: ExprId) -> Option<Traversal> {
        let Expr::String(text) = tree.expr(id) else {
            return Traversal::read(tree, id);
        };
        let (inner, root) = parse_expression(text);
        Traversal::read(&inner, root).filter(Traversal::is_static)
    }

    /// Whether every key is written out.
    pub fn is_static(&self) -> bool {
        self.computed_keys().next().is_none()
    }

    pub fn computed_keys(&self) -> impl Iterator<Item = ExprId> {
        self.steps.iter().filter_map(|step| match step {
            TraversalStep::Index(InstanceKey::Computed(id)) => Some(*id),
            _ => None,
        })
    }

    /// The resource or call with which it starts.
    pub fn object(&self) -> Option<ObjectName> {
        ObjectName::read(&self.all_steps()).map(|(object, _)| object)
    }

    /// With the root as the first.
    pub(crate) fn all_steps(&self) -> Vec<TraversalStep> {
        let root = [TraversalStep::Attribute(self.root.clone())];
        [&root[..], &self.steps].concat()
    }

    /// The name in the step at `index`, if that is an attribute.
    pub fn attribute(&self, index: usize) -> Option<&SmolStr> {
        match self.steps.get(index)? {
            TraversalStep::Attribute(name) => Some(name),
            TraversalStep::Index(_) => None,
        }
    }
}

/// Where a name is expected, `null`, `true` and `false` are names too.
fn keyword(expr: &Expr) -> Option<SmolStr> {
    match expr {
        Expr::Name(name) | Expr::Key(name) => Some(name.clone()),
        Expr::Null => Some("null".into()),
        Expr::Bool(value) => Some(value.to_string().into()),
        _ => None,
    }
}

impl InstanceKey {
    fn read(tree: &Tree, id: ExprId) -> InstanceKey {
        let written = match tree.expr(id) {
            Expr::String(text) => Some(InstanceKey::Name(text.clone())),
            Expr::Number(digits) => whole_number(digits).map(InstanceKey::Index),
            _ => None,
        };
        written.unwrap_or(InstanceKey::Computed(id))
    }
}

/// `1.0` and `1e1` are whole numbers too.
fn whole_number(digits: &str) -> Option<u64> {
    let number: f64 = digits.parse().ok()?;
    let is_whole = number.fract() == 0.0;
    digits.parse().ok().or(is_whole.then_some(number as u64))
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            InstanceKey::Index(index) => write!(f, "[{index}]"),
            InstanceKey::Name(name) => write!(f, "[{name:?}]"),
            InstanceKey::Computed(_) => f.write_str("[...]"),
        }
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| match step {
            TraversalStep::Attribute(name) => write!(f, ".{name}"),
            TraversalStep::Index(key) => write!(f, "{key}"),
        })
    }
}
