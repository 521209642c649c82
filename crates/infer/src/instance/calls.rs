//! Module calls: arguments converted on the way in, outputs typed on the way out.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_module::{Argument, Call, CallId, Module, ModuleSource, Suggester};
use tflint_parser::Expr;
use tflint_types::{Field, Origin, Reason, Rest, Value};

use super::call_cache::{CallKey, CallResult};
use super::repetition::gather;
use super::{Bindings, PreviousEvaluation, Values, evaluate};
use crate::analysis::Analysis;
use crate::causes::{Caused, for_call};
use crate::eval::{Evaluator, Raised, Reach};
use crate::event::{Event, Evidence, ObserverKind};
use crate::graph::Graph;
use crate::problem::{Giver, Problem};
use crate::program::Callee;
use crate::site::{ModuleId, Site};

/// Calls nested deeper than this use the callee's summary for any input.
const MAX_CALL_DEPTH: u32 = 6;

pub(crate) fn outputs_object(module: &Module, graph: &Graph, values: &Values) -> Value {
    let fields = module.output_ids().map(|id| {
        // A failure is reported where it happens, and the other outputs are still good.
        let value = values[graph.output(id).index()]
            .clone()
            .filter(|value| !value.holds_failure());
        Field::declared(
            module[id].name.clone(),
            value.unwrap_or_else(|| Value::unknown(Reason::Computed)),
        )
    });
    let rest = module
        .has_unread_declarations
        .then(|| Rest::any_number_of(Value::unknown(Reason::Computed)));
    Value::open_object(fields.collect(), rest)
}

pub(super) fn unknown_outputs() -> Value {
    Value::open_object(
        Vec::new(),
        Some(Rest::any_number_of(Value::unknown(Reason::RemoteModule))),
    )
}

impl<'p> Evaluator<'_, 'p> {
    pub(super) fn callee(&self, call_id: CallId) -> Option<(ModuleId, &'p Analysis)> {
        let program = self.run.program;
        let id = program.unit(self.id).callees[call_id.index()].module()?;
        Some((id, program.evaluated(id)?))
    }

    pub(super) fn call_for_any_input(&self, call_id: CallId) -> Value {
        match (self.module[call_id].repetition, self.callee(call_id)) {
            (tflint_module::Repetition::Single, Some((_, analysis))) => analysis.outputs.clone(),
            _ => Value::unknown(Reason::Computed),
        }
    }

    pub(super) fn module_call(&mut self, call_id: CallId) -> Value {
        let (call, callee) = (&self.module[call_id], self.callee(call_id));
        if self.run.checks_names && self.run.depth == 0 {
            self.check_interface(
                call,
                self.run.program.unit(self.id).callees[call_id.index()],
            );
        }
        let argument = self.repetition(call.repetition);
        let rounds = self.rounds(call.repetition, argument.as_ref());
        let mut made: SmallVec<[_; 1]> = SmallVec::with_capacity(rounds.len());
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(call.repetition, &round);
            let outputs = match callee {
                Some((id, analysis)) => this.call_once(call, id, analysis),
                None => {
                    call.arguments
                        .iter()
                        .for_each(|argument| _ = this.evaluate(argument.value));
                    unknown_outputs()
                }
            };
            made.push((round, outputs));
        });
        gather(call.repetition, argument.as_ref(), &made)
    }

    fn check_interface(&mut self, call: &Call, callee: Callee) {
        let source = call
            .source_argument
            .map_or(call.declaration.header().into(), crate::Anchor::from);
        let (id, callee) = match (callee, &call.source) {
            (Callee::Module(id), _) => (id, self.run.program.module(id)),
            (Callee::Missing, ModuleSource::Local(directory)) => {
                return self.raise_at(
                    source,
                    Problem::MissingModule {
                        directory: directory.clone(),
                    },
                    Evidence::AlwaysFails,
                );
            }
            (Callee::Cyclic, _) => {
                return self.raise_at(
                    source,
                    Problem::ModuleCycle {
                        call: call.name.clone(),
                    },
                    Evidence::AlwaysFails,
                );
            }
            _ => return,
        };
        let passed: FxHashSet<&str> = call.arguments.iter().map(|it| it.name.as_str()).collect();
        let is_passed = |name: &str| passed.contains(name);
        let mut suggester = Suggester::default();
        let mut suggested = FxHashSet::default();
        for argument in call.arguments.iter().filter(|it| {
            callee.variable_index(&it.name).is_none() && !callee.has_unread_declarations
        }) {
            let unset = callee
                .variables
                .iter()
                .map(|it| it.name.as_str())
                .filter(|name| !is_passed(name));
            let suggestion = suggester.closest(&argument.name, unset).map(SmolStr::new);
            suggested.extend(suggestion.clone());
            let problem = Problem::UnknownInput {
                name: argument.name.clone(),
                suggestion,
                giver: Giver::Caller,
            };
            self.raise_at(argument.name_place(), problem, Evidence::AlwaysFails);
        }
        let variables: Vec<usize> = (0..callee.variables.len())
            .filter(|index| {
                let variable = &callee.variables[*index];
                variable.default.is_none()
                    && !is_passed(&variable.name)
                    && !suggested.contains(&variable.name)
            })
            .collect();
        // An override file that could not be read may give the default, or the argument.
        if !variables.is_empty() && !callee.has_unread_declarations {
            self.raise_at(
                call.declaration.header(),
                Problem::MissingInputs {
                    callee: id,
                    variables,
                },
                Evidence::AlwaysFails,
            );
        }
    }

    /// What the variables of the module `id` hold in the current instance of the call.
    pub(crate) fn call_arguments(
        &mut self,
        call: &Call,
        id: ModuleId,
        analysis: &Analysis,
    ) -> Bindings {
        let callee = self.run.program.module(id);
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for argument in &call.arguments {
            let value = self.evaluate(argument.value);
            let Some(variable) = callee.variable_id(&argument.name) else {
                continue;
            };
            let receiver = analysis.receiver(id, variable);
            let value = self.without_refused_marks(&receiver, argument.value, value);
            if let Some(default) = receiver
                .default
                .filter(|it| !it.is_null() && receiver.declaration.nullable)
                && *self.module.expr(argument.value) == Expr::Null
            {
                let problem = Problem::NullSkipsDefault {
                    variable: receiver.variable.clone(),
                    default: default.clone(),
                };
                self.raise_at(argument.value, problem, Evidence::MayBeIntended);
            }
            let given = if value.is_unknown() || !self.can_afford(&value) {
                self.observe(argument.value.id, &value, ObserverKind::Argument);
                receiver.any_value_for(&value)
            } else {
                self.give(&receiver, argument.value, value, Giver::Caller)
            };
            arguments.push((variable, given));
        }
        arguments
    }

    fn call_once(&mut self, call: &Call, id: ModuleId, analysis: &Analysis) -> Value {
        let callee = self.run.program.module(id);
        let arguments = self.call_arguments(call, id, analysis);
        let is_summarised =
            self.run.summarises_calls || (self.run.program.environment.is_hurried)();
        if is_summarised || self.run.depth >= MAX_CALL_DEPTH || !self.run.has_fuel() {
            self.run.mark_uncacheable();
            return analysis.outputs.clone();
        }
        let result = self.instantiate(id, analysis, arguments);
        for caused in &result.events {
            self.blame_arguments(call, callee, caused);
        }
        result.outputs.clone()
    }

    pub(crate) fn instantiate(
        &mut self,
        id: ModuleId,
        analysis: &Analysis,
        arguments: Bindings,
    ) -> Arc<CallResult> {
        let workspace = self
            .run
            .workspace
            .clone()
            .filter(|_| analysis.graph.reads_workspace());
        let postponed_by = match analysis.graph.read_back.has_data_sources {
            true => self.run.postponed_by.or(self.awaited_change()),
            false => Origin::NONE,
        };
        let outer = std::mem::replace(&mut self.run.postponed_by, postponed_by);
        let key = CallKey::new(analysis.version, workspace, postponed_by, arguments);
        let result = match self.run.cached_call(&key) {
            Some(known) => known,
            None => Arc::new(self.evaluate_call(id, analysis, &key.arguments)),
        };
        self.run.postponed_by = outer;
        self.run.limit_reuse(result.validity);
        self.run.call_cache.insert(key, result.clone());
        result
    }

    fn evaluate_call(
        &mut self,
        id: ModuleId,
        analysis: &Analysis,
        arguments: &Bindings,
    ) -> CallResult {
        let last = self.run.last_evaluations.remove(&id);
        let earlier = [&*analysis.with_defaults]
            .into_iter()
            .chain(&last)
            .chain([&*analysis.for_any_input]);
        let previous = earlier.map(PreviousEvaluation::new).collect();
        let graph = &analysis.graph;
        let values = analysis.bind(arguments);
        let ((outputs, events), validity) = self.run.with_validity(|run| {
            run.depth += 1;
            let instance = evaluate(run, id, graph, values, &graph.order, previous);
            let values = &instance.evaluation.values;
            let outputs = outputs_object(&analysis.module, graph, values);
            let events = for_call(
                run,
                id,
                analysis,
                &instance.evaluation,
                instance.raised,
                arguments,
            );
            run.depth -= 1;
            run.last_evaluations.insert(id, instance.evaluation);
            (outputs, events)
        });
        CallResult {
            outputs,
            events,
            validity,
        }
    }

    /// Raises a callee's event here, pointing at the arguments that cause it, or else at the call.
    fn blame_arguments(&mut self, call: &Call, callee: &Module, caused: &Caused) {
        const MAX_BLAMED: usize = 3;

        let mut event: Event = caused.event.clone();
        let is_cause = |argument: &&Argument| {
            callee
                .variable_id(&argument.name)
                .is_some_and(|id| caused.variables.contains(&id))
        };
        let mut causes: Vec<&Argument> = call.arguments.iter().filter(is_cause).collect();
        causes.sort_by_cached_key(|it| {
            caused
                .variables
                .iter()
                .position(|id| callee[*id].name == it.name)
        });
        let culprit = event
            .problem
            .culprit()
            .and_then(|value| Site::of_origin(value.origin))
            .filter(|site| site.module == self.id);
        let holds_culprit = |argument: &&Argument| {
            let whole = self.module.place(argument.value);
            culprit
                .map(|site| site.anchor.place(self.module))
                .is_some_and(|it| it.file == whole.file && whole.span.contains(it.span))
        };
        if causes.iter().any(holds_culprit) {
            causes.retain(holds_culprit);
        }
        let anchors = causes
            .iter()
            .take(MAX_BLAMED)
            .map(|argument| argument.value.into());
        let anchors = anchors.chain(causes.is_empty().then(|| call.declaration.header().into()));
        event.callers.extend(anchors.map(|anchor| Site {
            module: self.id,
            anchor,
        }));
        self.raised.push(Raised {
            event: Box::new(event),
            reach: Reach::Sure,
            node: self.node,
            guard: Origin::NONE,
        });
    }
}
