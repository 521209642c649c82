//! Module calls: arguments converted on the way in, outputs typed on the way out.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_module::{Argument, Call, Module, ModuleSource, closest};
use tflint_parser::Expr;
use tflint_types::{Field, Reason, Rest, Value};

use super::repetition::gather;
use super::{Bindings, CallDepth, Instance, Precedent, Values, evaluate};
use crate::analysis::{Analysis, Version};
use crate::eval::{Evaluator, Raised, Reach};
use crate::event::{Event, Evidence, ObserverKind};
use crate::findings::{Caused, for_call};
use crate::plan::Plan;
use crate::problem::{Giver, Problem};
use crate::program::Callee;
use crate::site::{ModuleId, Site};

/// Calls nested deeper than this use the callee's summary for any input.
const MAX_CALL_DEPTH: u32 = 6;

pub(crate) type Calls = FxHashMap<CallKey, Arc<CallResult>>;

#[derive(PartialEq, Eq)]
pub(crate) struct CallKey {
    /// Of the other fields, which are slow to hash.
    hash: u64,
    callee: ModuleId,
    arguments: Bindings,
}

impl CallKey {
    fn new(callee: ModuleId, arguments: Bindings) -> CallKey {
        CallKey {
            hash: FxBuildHasher.hash_one((callee, &arguments)),
            callee,
            arguments,
        }
    }

    /// Of two equal keys. A result points into the source, which an edit renumbers.
    fn is_identical_to(&self, other: &CallKey) -> bool {
        self.arguments
            .iter()
            .zip(&other.arguments)
            .all(|((_, a), (_, b))| a.is_identical_to(b))
    }
}

impl Hash for CallKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// A called module, evaluated for particular arguments.
pub(crate) struct CallResult {
    /// Of the callee's analysis.
    version: Version,
    outputs: Value,
    events: Vec<Caused>,
}

pub(crate) fn outputs_object(module: &Module, plan: &Plan, values: &Values) -> Value {
    let fields = module.outputs.iter().enumerate().map(|(index, output)| {
        // A failure is reported where it happens, and the other outputs are still good.
        let value = values[plan.output(index).index()]
            .clone()
            .filter(|value| !value.holds_failure());
        Field::declared(
            output.name.clone(),
            value.unwrap_or_else(|| Value::unknown(Reason::Computed)),
        )
    });
    let rest = module
        .has_unread_declarations
        .then(|| Rest::any_number_of(Value::unknown(Reason::Computed)));
    Value::open_object(fields.collect(), rest)
}

fn unknown_outputs() -> Value {
    Value::open_object(
        Vec::new(),
        Some(Rest::any_number_of(Value::unknown(Reason::RemoteModule))),
    )
}

impl<'p> Evaluator<'_, 'p> {
    fn callee(&self, index: usize) -> Option<(ModuleId, &'p Analysis)> {
        let program = self.run.program;
        let id = program.unit(self.id).callees[index].module()?;
        Some((id, program.analysis(id)?))
    }

    pub(super) fn call_for_any_input(&self, index: usize) -> Value {
        match (self.module.calls[index].repetition, self.callee(index)) {
            (tflint_module::Repetition::Single, Some((_, analysis))) => analysis.outputs.clone(),
            _ => Value::unknown(Reason::Computed),
        }
    }

    pub(super) fn module_call(&mut self, index: usize) -> Value {
        let (call, callee) = (&self.module.calls[index], self.callee(index));
        if self.run.checks_names && self.run.depth == 0 {
            self.check_interface(call, self.run.program.unit(self.id).callees[index]);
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
        let is_passed = |name: &str| call.arguments.iter().any(|argument| argument.name == name);
        let mut suggested = Vec::new();
        for argument in call.arguments.iter().filter(|it| {
            callee.variable_index(&it.name).is_none() && !callee.has_unread_declarations
        }) {
            let unset = callee
                .variables
                .iter()
                .map(|it| it.name.as_str())
                .filter(|name| !is_passed(name));
            let suggestion = closest(&argument.name, unset).map(SmolStr::new);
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

    fn call_once(&mut self, call: &Call, id: ModuleId, analysis: &Analysis) -> Value {
        let callee = self.run.program.module(id);
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for argument in &call.arguments {
            let value = self.evaluate(argument.value);
            let Some(index) = callee.variable_index(&argument.name) else {
                continue;
            };
            let receiver = analysis.receiver(id, index);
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
                analysis.any_value(index).derived_from(&value)
            } else {
                self.give(&receiver, argument.value, value, Giver::Caller)
            };
            arguments.push((index, given));
        }
        let is_summarised =
            self.run.calls == CallDepth::Summarised || (self.run.program.environment.is_hurried)();
        if is_summarised || self.run.depth >= MAX_CALL_DEPTH || !self.run.has_fuel() {
            return analysis.outputs.clone();
        }
        let result = self.instantiate(id, analysis, arguments);
        for caused in &result.events {
            self.blame_arguments(call, callee, caused);
        }
        result.outputs.clone()
    }

    fn instantiate(
        &mut self,
        id: ModuleId,
        analysis: &Analysis,
        arguments: Bindings,
    ) -> Arc<CallResult> {
        let key = CallKey::new(id, arguments);
        if let Some(known) = self.run.memo.get(&key) {
            return known.clone();
        }
        let earlier = self
            .run
            .program
            .earlier(self.run.root)
            .and_then(|it| it.calls.get_key_value(&key));
        let earlier = earlier.filter(|(known, result)| {
            result.version == analysis.version && known.is_identical_to(&key)
        });
        let result = match earlier {
            Some((_, result)) => result.clone(),
            None => Arc::new(self.evaluate_call(analysis, &key)),
        };
        self.run.memo.insert(key, result.clone());
        result
    }

    fn evaluate_call(
        &mut self,
        analysis: &Analysis,
        CallKey {
            callee: id,
            arguments,
            ..
        }: &CallKey,
    ) -> CallResult {
        let (id, callee, plan) = (*id, &*analysis.module, &analysis.plan);
        let last = self.run.last_calls.remove(&id);
        let precedent = last.as_ref().map(|state| Precedent::new(state, plan, &[]));
        self.run.depth += 1;
        let instance = evaluate(
            self.run,
            (id, plan),
            Some(&analysis.with_defaults),
            precedent,
            arguments.iter().cloned(),
        );
        self.run.depth -= 1;
        let Instance { state, raised } = instance;
        let outputs = outputs_object(callee, plan, &state.values);
        let events = for_call(id, analysis, &state.values, raised, arguments);
        self.run.last_calls.insert(id, state);
        CallResult {
            version: analysis.version,
            outputs,
            events,
        }
    }

    /// Raises a callee's event here, pointing at the arguments that cause it, or else at the call.
    fn blame_arguments(&mut self, call: &Call, callee: &Module, caused: &Caused) {
        const MAX_BLAMED: usize = 3;

        let mut event: Event = caused.event.clone();
        let is_cause = |argument: &&Argument| {
            callee
                .variable_index(&argument.name)
                .is_some_and(|it| caused.variables.contains(&it))
        };
        let mut causes: Vec<&Argument> = call.arguments.iter().filter(is_cause).collect();
        causes.sort_by_cached_key(|it| {
            caused
                .variables
                .iter()
                .position(|index| callee.variables[*index].name == it.name)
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
        });
    }
}
