//! Expressions in another tool's files, whose names and functions the caller supplies.
//!
//! Such files form a module that declares nothing. Its [`Driver`] evaluates them, and may run
//! another module with the results.

use std::path::PathBuf;
use std::sync::LazyLock;

use tflint_module::{ExprRef, Place, VariableId};
use tflint_parser::{Call, ExprId};
use tflint_types::{Origin, Reason, Value};

use crate::analysis::Analysis;
use crate::eval::{Evaluator, Raised, Reach};
use crate::event::{Circumstance, Event, Evidence};
use crate::graph::{Graph, NodeId};
use crate::instance::{Bindings, Run};
use crate::observers::with_observers;
use crate::problem::{Giver, Problem};
use crate::program::Program;
use crate::severity;
use crate::site::{Anchor, ModuleId, Site, origin_of};

/// Nothing in these files refers to a declaration.
static NO_GRAPH: LazyLock<Graph> = LazyLock::new(Graph::default);

/// Checks a module that consists of another tool's files.
pub trait Driver: Send + Sync {
    fn drive(&self, program: &Program, id: ModuleId) -> Effects;
}

/// What names and functions mean in one file.
pub trait Scope {
    /// The value of a name that no loop binds.
    fn variable(&self, at: ExprRef, name: &str) -> Result<Value, Failure>;

    /// Whether [`Scope::call`] answers for this function in place of Terraform.
    fn has_function(&self, name: &str) -> bool;

    fn call(&self, at: ExprRef, name: &str, arguments: &[Value]) -> Result<Value, Failure>;

    /// The file that `file` and its kin read for this path.
    fn file_path(&self, path: &str) -> Option<PathBuf>;
}

/// Why a name or a call has no value. `try` catches either kind.
pub enum Failure {
    Sure(Box<Worded>),
    /// The value counts as unknown.
    Likely(Box<Worded>),
}

/// A problem that only the other tool has, and so comes with its words.
#[derive(Clone, Debug)]
pub struct Worded {
    /// The name of the rule that it belongs to.
    pub rule: &'static str,
    pub anchor: Anchor,
    /// If the code runs, and nothing catches the problem.
    pub evidence: Evidence,
    /// Whether a condition around it is likely to be there to prevent it.
    pub hangs_on_value: bool,
    /// Lower case, no full stop.
    pub message: String,
    pub related: Vec<(Site, String)>,
    pub note: Option<String>,
    pub help: Option<String>,
    /// The name that is misspelt at the anchor, and the one that was meant.
    pub misspelling: Option<(String, String)>,
}

/// What evaluating has found so far.
#[derive(Default)]
pub struct Effects {
    raised: Vec<Raised>,
    reported: Vec<Event>,
    pub flows: Flows,
}

/// Where the values in a driver's files come from and go, which no resolved name shows.
#[derive(Clone, Default)]
pub struct Flows {
    /// The expressions that are given to something secret.
    pub secrets: Vec<ExprRef>,
    /// Each place that involves another module, with that module.
    pub uses: Vec<(Place, ModuleId)>,
}

/// A value for a variable of the module that is run.
pub struct RunArgument {
    pub variable: VariableId,
    /// Where it is written, among the driver's files.
    pub expr: ExprRef,
    pub value: Value,
}

impl Worded {
    /// One that always fails.
    pub fn new(rule: &'static str, anchor: Anchor, message: String) -> Worded {
        Worded {
            rule,
            anchor,
            evidence: Evidence::AlwaysFails,
            hangs_on_value: false,
            message,
            related: Vec::new(),
            note: None,
            help: None,
            misspelling: None,
        }
    }

    pub fn with_evidence(self, evidence: Evidence) -> Worded {
        Worded { evidence, ..self }
    }

    pub fn hanging_on_value(mut self) -> Worded {
        self.hangs_on_value = true;
        self
    }

    pub fn with_related(mut self, site: Site, label: &str) -> Worded {
        self.related.push((site, label.to_owned()));
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Worded {
        self.note = Some(note.into());
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Worded {
        self.help = Some(help.into());
        self
    }

    pub fn misspelt(mut self, written: &str, meant: Option<&str>) -> Worded {
        self.misspelling = meant.map(|meant| (written.to_owned(), meant.to_owned()));
        self
    }
}

impl From<Worded> for Failure {
    fn from(problem: Worded) -> Failure {
        Failure::Sure(Box::new(problem))
    }
}

impl Effects {
    pub fn append(&mut self, mut other: Effects) {
        self.raised.append(&mut other.raised);
        self.reported.append(&mut other.reported);
        self.flows.secrets.append(&mut other.flows.secrets);
        self.flows.uses.append(&mut other.flows.uses);
    }

    pub fn report(&mut self, module: ModuleId, problem: Worded) {
        let site = Site {
            module,
            anchor: problem.anchor,
        };
        let evidence = problem.evidence;
        let problem = Problem::Worded(Box::new(problem));
        self.reported.push(Event::new(site, problem, evidence));
    }

    /// Drops some of what evaluating raised.
    pub fn retain(&mut self, is_kept: impl Fn(&Event) -> bool) {
        self.raised.retain(|raised| is_kept(&raised.event));
    }

    /// Whether something surely fails.
    pub fn has_failure(&self) -> bool {
        let mut reported = self.reported.iter();
        self.raised.iter().any(Raised::surely_fails)
            || reported.any(|event| event.evidence.is_certain())
    }

    pub(crate) fn settle(self) -> (Vec<Event>, Flows) {
        let mut events = self.reported;
        for mut raised in with_observers(self.raised).0 {
            if let Some(evidence) = severity::for_external_file(&raised.event, raised.reach) {
                raised.event.evidence = evidence;
                events.push(*raised.event);
            }
        }
        (events, self.flows)
    }
}

impl Site {
    /// The origin of a value that is made here.
    pub fn origin(self) -> Origin {
        let expr = self.anchor.expr();
        expr.map_or(Origin::NONE, |expr| origin_of(self.module, expr))
    }
}

impl Program<'_> {
    /// Evaluates an expression of the module `id`. Where a part fails, the others keep their values.
    pub fn evaluate_in(&self, id: ModuleId, expr: ExprRef, scope: &dyn Scope) -> (Value, Effects) {
        let mut run = Run::new(self, id);
        let mut evaluator = Evaluator::new(&mut run, id, &NO_GRAPH, &[], NodeId(0));
        evaluator.external = Some(scope);
        evaluator.enter_file(expr.file);
        let value = evaluator.eval(expr.id);
        (value, evaluator.into_effects())
    }

    /// Runs the analysed module `target` as a root, with values from the files of `id`, and gives
    /// its outputs. A variable with no argument keeps its default, or else may be anything.
    pub fn run_from(
        &self,
        id: ModuleId,
        target: ModuleId,
        arguments: &[RunArgument],
    ) -> (Value, Effects) {
        let Some(analysis) = self.analysis(target) else {
            return (Value::unknown(Reason::Computed), Effects::default());
        };
        let mut run = Run::new(self, id);
        let (bindings, raised) = receive(&mut run, id, target, analysis, arguments);
        let mut evaluator = Evaluator::new(&mut run, id, &NO_GRAPH, &[], NodeId(0));
        evaluator.raised = raised;
        let mut written = vec![None; analysis.defaults.len()];
        for argument in arguments {
            written[argument.variable.index()] = Some(argument.expr);
        }
        if (self.environment.is_hurried)() {
            return (analysis.outputs.clone(), evaluator.into_effects());
        }
        let result = evaluator.instantiate(target, analysis, bindings);
        for caused in &result.events {
            let mut event = caused.event.clone();
            for variable in &caused.variables {
                match written[variable.index()] {
                    Some(expr) => event.callers.push(Site {
                        module: id,
                        anchor: expr.into(),
                    }),
                    // The environment may replace a default.
                    None if analysis.default(*variable).is_some() => {
                        event.evidence = severity::for_legal_inputs(event.evidence);
                    }
                    None => {}
                }
            }
            let is_observation = matches!(event.problem, Problem::Observed { .. });
            if is_observation || event.callers.len() > caused.event.callers.len() {
                evaluator.raise_event(event);
            }
        }
        (result.outputs.clone(), evaluator.into_effects())
    }

    /// As [`Program::run_from`], but only converts the values to their variables' types.
    pub fn give_to(&self, id: ModuleId, target: ModuleId, arguments: &[RunArgument]) -> Effects {
        let mut effects = Effects::default();
        if let Some(analysis) = self.analysis(target) {
            let mut run = Run::new(self, id);
            effects.raised = receive(&mut run, id, target, analysis, arguments).1;
        }
        effects
    }

    /// The outputs of an analysed module for any input.
    pub fn outputs(&self, id: ModuleId) -> Option<&Value> {
        Some(&self.analysis(id)?.outputs)
    }
}

/// The values as the variables of `target` hold them, and what converting them raised.
pub(crate) fn receive(
    run: &mut Run,
    driver: ModuleId,
    target: ModuleId,
    analysis: &Analysis,
    arguments: &[RunArgument],
) -> (Bindings, Vec<Raised>) {
    let mut evaluator = Evaluator::new(run, driver, &NO_GRAPH, &[], NodeId(0));
    let mut bindings = Bindings::new();
    for argument in arguments {
        let receiver = analysis.receiver(target, argument.variable);
        let value = argument.value.clone();
        let received = evaluator.give(&receiver, argument.expr, value, Giver::ValuesFile);
        bindings.push((argument.variable, received));
    }
    (bindings, evaluator.raised)
}

impl Evaluator<'_, '_> {
    pub(crate) fn external_name(&mut self, scope: &dyn Scope, id: ExprId, name: &str) -> Value {
        let result = scope.variable(self.at(id), name);
        self.risk_if(result.as_ref().is_ok_and(Value::is_unknown));
        result.unwrap_or_else(|failure| self.fail_externally(failure))
    }

    pub(crate) fn external_call(&mut self, scope: &dyn Scope, id: ExprId, call: &Call) -> Value {
        let arguments = call.arguments.iter();
        let arguments: Vec<Value> = arguments.map(|argument| self.eval(*argument)).collect();
        if arguments.iter().any(Value::holds_failure) {
            return Value::failed();
        }
        let result = if call.expands_last {
            Ok(Value::unknown(Reason::Computed))
        } else {
            scope.call(self.at(id), &call.name.text, &arguments)
        };
        match result {
            Ok(value) => {
                self.risk_if(!value.is_wholly_known());
                arguments.iter().fold(value, Value::derived_from)
            }
            Err(failure) => self.fail_externally(failure),
        }
    }

    fn fail_externally(&mut self, failure: Failure) -> Value {
        let (problem, evidence, value) = match failure {
            Failure::Sure(problem) => (problem, Evidence::AlwaysFails, Value::failed()),
            Failure::Likely(problem) => (
                problem,
                Evidence::FailsSometimes(Circumstance::Reached),
                Value::unknown(Reason::Computed),
            ),
        };
        self.risks += 1;
        self.raise_at(problem.anchor, Problem::Worded(problem), evidence);
        value
    }

    fn raise_event(&mut self, event: Event) {
        self.raised.push(Raised {
            event: Box::new(event),
            reach: Reach::Sure,
            node: self.node,
            guard: Origin::NONE,
        });
    }

    fn into_effects(self) -> Effects {
        Effects {
            raised: self.raised,
            ..Effects::default()
        }
    }
}
