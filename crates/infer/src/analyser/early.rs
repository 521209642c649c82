//! The values that are needed before anything is installed: a call's `source` and `version`.

use std::sync::Arc;

use smol_str::SmolStr;
use tflint_module::{Call, ExprRef, Module};
use tflint_types::{Converter, Origin, Reason, Value};

use super::Analyser;
use crate::environment::Environment;
use crate::eval::Evaluator;
use crate::instance::{Bindings, Run};
use crate::program::{Callee, Focus, Ownership, Program, Unit};
use crate::root::{InputLayer, Root, RootCertainty};
use crate::site::ModuleId;

/// What a module's variables are given.
#[derive(Clone)]
pub enum EarlyInputs {
    OfRoot(Vec<InputLayer>),
    Arguments(Vec<(SmolStr, Value)>),
}

/// One call, as far as its module's inputs make it known.
pub struct EarlyCall {
    pub source: Option<SmolStr>,
    /// Null if it has none.
    pub version: Value,
    pub arguments: Vec<(SmolStr, Value)>,
}

/// By call. Resources and other modules are unknown, as they are to Terraform at that point.
pub fn early_calls(
    environment: Environment,
    module: Arc<Module>,
    inputs: &EarlyInputs,
) -> Vec<EarlyCall> {
    let unit = Unit {
        callees: vec![Callee::Unavailable; module.calls.len()],
        module,
        value_sets: Vec::new(),
        ownership: Ownership::Remote,
        distant_providers: Vec::new(),
        focus: Focus::Everything,
    };
    let program = Program::new(environment, vec![unit]);
    let id = ModuleId(0);
    let mut analyser = Analyser::for_any_input(Run::new(&program, id), id, None);
    analyser.try_defaults();
    analyser.early_calls(inputs)
}

impl Analyser<'_> {
    fn early_calls(&mut self, inputs: &EarlyInputs) -> Vec<EarlyCall> {
        let bindings = match inputs {
            EarlyInputs::Arguments(arguments) => self.bindings_of_arguments(arguments),
            EarlyInputs::OfRoot(layers) => {
                let root = Root {
                    inputs: layers.clone(),
                    ..Root::of(self.id, self.module, RootCertainty::Sure)
                };
                let assignments = self.assignments(&root);
                self.bindings(&assignments).0
            }
        };
        let values = self.evaluate(&bindings).evaluation.values;
        let graph = &self.analysis.graph;
        let mut calls = Vec::new();
        for id in self.module.call_ids() {
            let mut evaluator =
                Evaluator::new(&mut self.run, self.id, graph, &values, graph.call(id));
            calls.push(early_call(&self.module[id], |expr| {
                evaluator.evaluate(expr)
            }));
        }
        calls
    }

    fn bindings_of_arguments(&self, arguments: &[(SmolStr, Value)]) -> Bindings {
        let mut bindings = Bindings::new();
        for (name, value) in arguments {
            let Some(variable) = self.module.variable_id(name) else {
                continue;
            };
            let constraint = &self.analysis.constraints[variable.index()];
            let converted = Converter::default().convert(value, constraint).ok();
            // A null may stand for the default, and a source that rests on that is rare.
            let known = converted.filter(|_| !value.is_null());
            bindings.push((variable, known.unwrap_or(Value::unknown(Reason::Computed))));
        }
        bindings
    }
}

fn early_call(call: &Call, mut evaluate: impl FnMut(ExprRef) -> Value) -> EarlyCall {
    let source = call.source_argument.map(&mut evaluate);
    let version = call.version.map_or_else(Value::bare_null, &mut evaluate);
    let arguments = call.arguments.iter();
    EarlyCall {
        source: source
            .filter(|source| !source.holds_secret())
            .and_then(|source| source.as_str().cloned()),
        version,
        arguments: arguments
            .map(|argument| {
                (
                    argument.name.clone(),
                    without_origins(&evaluate(argument.value)),
                )
            })
            .collect(),
    }
}

/// An origin means nothing outside the program that made it.
fn without_origins(value: &Value) -> Value {
    let mut plain = value.map_parts(without_origins);
    plain.origin = Origin::NONE;
    plain.changed_by = Origin::NONE;
    plain
}
