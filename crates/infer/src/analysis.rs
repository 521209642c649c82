//! What is known of a module once it is analysed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_module::Module;
use tflint_types::{Type, Value};

use crate::event::{Event, Evidence};
use crate::findings::Key;
use crate::instance::{Calls, Receiver, State, Values};
use crate::plan::{Node, Plan};
use crate::site::ModuleId;

pub struct Analysis {
    pub events: Vec<Event>,
    pub gaps: Gaps,
    /// Each variable's type, with its optional attributes and their defaults.
    pub constraints: Vec<Type>,
    /// Each variable's converted default.
    pub defaults: Vec<Option<Value>>,
    pub(crate) version: Version,
    pub(crate) module: Arc<Module>,
    /// By call, the analysis that it was evaluated with.
    pub(crate) callee_versions: Vec<Option<Version>>,
    pub(crate) plan: Plan,
    pub(crate) for_any_input: State,
    /// With each default applied, and every other variable set to something.
    pub(crate) with_defaults: State,
    pub(crate) with_values: Option<Values>,
    pub(crate) outputs: Value,
    pub(crate) evidence_at: FxHashMap<Key, Evidence>,
    /// Kept so that an edit to one callee does not evaluate the others again.
    pub(crate) calls: Calls,
}

/// Tells an analysis from every other, such as that of the same module before an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Version(u64);

impl Version {
    pub fn fresh() -> Version {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Version(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What could not be checked.
#[derive(Clone, Debug, Default)]
pub struct Gaps {
    pub unavailable_calls: usize,
    /// The sources of providers that have no schema, or none for the version in use.
    pub providers: Vec<SmolStr>,
    pub has_hit_limit: bool,
}

/// The values of a module's declarations, each list in the module's order.
pub struct Declarations {
    pub variables: Vec<Value>,
    pub locals: Vec<Value>,
    pub outputs: Vec<Value>,
}

impl Analysis {
    pub fn declarations_for_any_input(&self) -> Declarations {
        self.declarations(&self.for_any_input.values)
    }

    /// With the defaults and the first set of tfvars applied.
    pub fn declarations_as_given(&self) -> Declarations {
        self.declarations(
            self.with_values
                .as_ref()
                .unwrap_or(&self.with_defaults.values),
        )
    }

    fn declarations(&self, values: &Values) -> Declarations {
        let of_kind = |is_kind: fn(&Node) -> bool| {
            let values = self
                .plan
                .nodes
                .iter()
                .zip(values)
                .filter(|(node, _)| is_kind(node));
            values
                .map(|(_, value)| value.clone().unwrap_or_else(Value::failed))
                .collect()
        };
        Declarations {
            variables: of_kind(|node| matches!(node, Node::Variable(_))),
            locals: of_kind(|node| matches!(node, Node::Local(_))),
            outputs: of_kind(|node| matches!(node, Node::Output(_))),
        }
    }

    pub(crate) fn receiver(&self, id: ModuleId, index: usize) -> Receiver<'_> {
        Receiver::new(
            id,
            &self.module,
            index,
            &self.constraints[index],
            self.defaults[index].as_ref(),
        )
    }

    pub(crate) fn any_value(&self, variable: usize) -> Value {
        self.for_any_input.values[variable]
            .clone()
            .unwrap_or_else(Value::failed)
    }
}
