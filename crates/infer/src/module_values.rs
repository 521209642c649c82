//! What a module's declarations hold for given arguments, each worked out when it is asked for.

use std::cell::RefCell;

use smallvec::smallvec;
use tflint_module::{CallId, LocalId, OutputId, ResourceId, VariableId};
use tflint_types::{Reason, Value};

use crate::analysis::Analysis;
use crate::external::RunArgument;
use crate::graph::NodeId;
use crate::instance::{Bindings, PreviousEvaluation, Run, Values, evaluate};
use crate::program::Program;
use crate::site::ModuleId;

/// Whatever the evaluation raises is dropped, and a value that fails is unknown.
pub struct ModuleValues<'a> {
    analysis: &'a Analysis,
    /// Behind a box, so that the lifetime stays covariant for those who hold this.
    evaluate: Box<dyn Fn(NodeId) -> Option<Value> + 'a>,
}

impl<'a> ModuleValues<'a> {
    /// `arguments` are written in the module `driver`. Of the other variables, those that are
    /// `open` may be anything, and the rest keep their defaults.
    pub fn new(
        program: &'a Program<'a>,
        driver: ModuleId,
        id: ModuleId,
        arguments: &[RunArgument],
        open: &[VariableId],
    ) -> Option<Self> {
        let analysis = program.analysis(id)?;
        let mut run = Run::new(program, driver);
        let any_value = |variable: &VariableId| (*variable, analysis.any_value(*variable));
        let mut bindings: Bindings = open.iter().map(any_value).collect();
        bindings.extend(crate::external::receive(&mut run, driver, id, analysis, arguments).0);
        let variables = analysis.bind(&bindings);

        let mut known: Values = variables.clone();
        known.resize(analysis.graph.nodes.len(), None);
        let state = RefCell::new((run, known));
        let evaluate = move |node: NodeId| {
            let (run, known) = &mut *state.borrow_mut();
            if known[node.index()].is_none() && run.has_fuel() {
                let graph = &analysis.graph;
                let previous = smallvec![PreviousEvaluation::new(&analysis.with_defaults)];
                let slice = graph.slice(vec![node]);
                let instance = evaluate(run, id, graph, variables.clone(), &slice, previous);
                for done in slice {
                    known[done.index()].clone_from(&instance.evaluation.values[done.index()]);
                }
            }
            known[node.index()].clone()
        };
        Some(ModuleValues {
            analysis,
            evaluate: Box::new(evaluate),
        })
    }

    pub fn variable(&self, id: VariableId) -> Value {
        self.value(self.analysis.graph.variable(id))
    }

    pub fn local(&self, id: LocalId) -> Value {
        self.value(self.analysis.graph.local(id))
    }

    /// Its instances, with nothing known of their arguments.
    pub fn resource(&self, id: ResourceId) -> Value {
        self.value(self.analysis.graph.resource(id))
    }

    pub fn call(&self, id: CallId) -> Value {
        self.value(self.analysis.graph.call(id))
    }

    pub fn output(&self, id: OutputId) -> Value {
        self.value(self.analysis.graph.output(id))
    }

    /// `None` when it cannot be decided.
    pub fn passes_validations(&self, id: VariableId) -> Option<bool> {
        match self.analysis.graph.validation(id) {
            Some(node) => self.value(node).as_bool(),
            None => Some(true),
        }
    }

    fn value(&self, node: NodeId) -> Value {
        let value = (self.evaluate)(node).filter(|value| !value.holds_failure());
        value.unwrap_or_else(|| Value::unknown(Reason::Computed))
    }
}
