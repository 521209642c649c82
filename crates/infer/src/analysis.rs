//! What is known of a module once it is analysed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_module::{ExprRef, Module, VariableId};
use tflint_types::{Type, Value};

use crate::demand::Demands;
use crate::event::{Event, EventKey, Evidence};
use crate::external::Flows;
use crate::graph::{Graph, Node, Reference};
use crate::instance::{Bindings, CallCache, Evaluation, Receiver, Values};
use crate::repeats::RepeatKey;
use crate::search::Weakness;
use crate::site::ModuleId;

/// A clone shares what is large.
#[derive(Clone)]
pub struct Analysis {
    /// As the module by itself shows them. [`Program::findings`](crate::Program::findings) also
    /// considers its callers, and merges repeats.
    pub events: Vec<Event>,
    pub gaps: Gaps,
    /// Empty unless the module has a driver.
    pub flows: Flows,
    /// Each variable's type, with its optional attributes and their defaults.
    pub constraints: Vec<Type>,
    /// Each variable's converted default.
    pub defaults: Vec<Option<Value>>,
    pub(crate) is_search_complete: bool,
    pub(crate) version: Version,
    pub(crate) module: Arc<Module>,
    /// By call, the analysis that it was evaluated with.
    pub(crate) callee_versions: Vec<Option<Version>>,
    pub(crate) graph: Arc<Graph>,
    pub(crate) for_any_input: Arc<Evaluation>,
    /// With each default applied, and every other variable set to something.
    pub(crate) with_defaults: Arc<Evaluation>,
    pub(crate) with_values: Option<Arc<Values>>,
    pub(crate) outputs: Value,
    /// What its state holds, if something may read that.
    pub(crate) stored_outputs: Option<Value>,
    pub(crate) evidence_at: FxHashMap<EventKey, Evidence>,
    pub(crate) repeat_keys: FxHashMap<EventKey, RepeatKey>,
    pub(crate) weaknesses: FxHashMap<VariableId, Weakness>,
    /// Few modules need them while they are analysed.
    pub(crate) uses: Arc<OnceLock<Demands>>,
    /// Kept for the search, and so that an edit to one callee does not evaluate the others again.
    pub(crate) call_cache: Arc<CallCache>,
    /// Its evaluations used up the budget.
    pub(crate) is_exhausted: bool,
}

/// Tells an analysis from every other, such as that of the same module before an edit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
    /// What `expr` refers to, if it is a whole reference: `var.name`, but not `var.name.key`.
    pub fn reference(&self, expr: ExprRef) -> Option<Reference> {
        self.graph.reference(expr)
    }

    /// Every reference that Terraform resolves in the module.
    pub fn references(&self) -> impl Iterator<Item = (ExprRef, Reference)> {
        self.graph.references()
    }

    /// False if the search for failing inputs ran out of its budget.
    pub fn is_search_complete(&self) -> bool {
        self.is_search_complete
    }

    pub fn declarations_for_any_input(&self) -> Declarations {
        self.declarations(&self.for_any_input.values)
    }

    /// With the defaults and the first set of tfvars applied.
    pub fn declarations_as_given(&self) -> Declarations {
        let values = self.with_values.as_deref();
        self.declarations(values.unwrap_or(&self.with_defaults.values))
    }

    fn declarations(&self, values: &Values) -> Declarations {
        let of_kind = |is_kind: fn(&Node) -> bool| {
            let nodes = self.graph.nodes.iter().zip(values);
            nodes
                .filter(|(node, _)| is_kind(node))
                .map(|(_, value)| value.clone().unwrap_or_else(Value::failed))
                .collect()
        };
        Declarations {
            variables: of_kind(|node| matches!(node, Node::Variable(_))),
            locals: of_kind(|node| matches!(node, Node::Local(_))),
            outputs: of_kind(|node| matches!(node, Node::Output(_))),
        }
    }

    pub(crate) fn receiver(&self, id: ModuleId, variable: VariableId) -> Receiver<'_> {
        let constraint = &self.constraints[variable.index()];
        Receiver::new(
            id,
            &self.module,
            variable,
            constraint,
            self.default(variable),
        )
    }

    pub(crate) fn default(&self, variable: VariableId) -> Option<&Value> {
        self.defaults[variable.index()].as_ref()
    }

    pub(crate) fn any_value(&self, variable: VariableId) -> Value {
        let value = &self.for_any_input.values[variable.index()];
        value.clone().unwrap_or_else(Value::failed)
    }

    /// The values of all variables, where those that are not bound keep their defaults.
    pub(crate) fn bind(&self, bindings: &Bindings) -> Values {
        let mut values = Values::with_capacity(self.graph.nodes.len());
        values.extend_from_slice(&self.with_defaults.values[..self.defaults.len()]);
        for (variable, value) in bindings {
            values[variable.index()] = Some(value.clone());
        }
        values
    }
}
