//! Function calls: fitting the arguments, and the result.

mod after_apply;
mod callee;
mod conversions;
mod files;
mod lone_arguments;
mod mappings;
mod marks;
mod merge;
mod missing_file;
mod scalars;
mod sequences;
mod sets;
mod table;

use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_parser::{self as syntax, ExprId};
use tflint_types::{
    Certainty, Converter, Mapping, MappingKinds, Reason, Refinement, Rest, Sequence, SequenceKinds,
    Shape, Type, Value,
};

use crate::eval::Evaluator;
use crate::problem::{Cause, Expected, Fault, Problem, Role};
use callee::Callee;
use table::{Accepts, Parameter, Totality};

type Arguments = SmallVec<[Value; 3]>;

/// A call whose arguments fit their parameters.
pub(crate) struct Call<'a> {
    id: ExprId,
    name: &'a str,
    written: &'a [ExprId],
    arguments: Arguments,
    /// The arguments that `...` adds in unknown number.
    more: Option<Rest>,
}

/// Why a function refuses its arguments.
pub(crate) struct Refusal {
    argument: Option<usize>,
    fault: Fault,
}

type Outcome = Result<Value, Refusal>;

fn refuse<T>(argument: usize, reason: &str) -> Result<T, Refusal> {
    Err(Refusal {
        argument: Some(argument),
        fault: Fault::Value(reason.to_owned()),
    })
}

impl Call<'_> {
    fn written_at(&self, index: usize) -> ExprId {
        self.written
            .get(index)
            .or(self.written.last())
            .copied()
            .unwrap_or(self.id)
    }

    fn cause(&self) -> Cause {
        Cause::Function {
            name: self.name.into(),
            arguments: self.arguments.to_vec(),
        }
    }

    /// Each argument, with whether it is surely passed exactly once.
    fn all(&self) -> impl Iterator<Item = (&Value, bool)> + Clone {
        self.arguments
            .iter()
            .map(|it| (it, true))
            .chain(self.more.iter().map(|rest| (&rest.value, false)))
    }

    /// The arguments that are surely there.
    fn passed(&self) -> impl Iterator<Item = &Value> {
        let more = self.more.iter().filter(|more| more.at_least_one);
        self.arguments.iter().chain(more.map(|more| &more.value))
    }

    /// An argument that its parameter made a sequence.
    fn sequence(&self, index: usize) -> Result<&Sequence, Refusal> {
        self.arguments[index].as_sequence().ok_or(Refusal {
            argument: Some(index),
            fault: Fault::Kind(Expected::Sequence),
        })
    }

    fn mapping(&self, index: usize) -> Result<&Mapping, Refusal> {
        self.arguments[index].as_mapping().ok_or(Refusal {
            argument: Some(index),
            fault: Fault::Kind(Expected::Mapping),
        })
    }
}

impl Evaluator<'_, '_> {
    pub(crate) fn call(&mut self, id: ExprId, syntax: &syntax::Call) -> Value {
        let name = syntax
            .name
            .text
            .strip_prefix("core::")
            .unwrap_or(&syntax.name.text);
        match (name, &*syntax.arguments, syntax.expands_last) {
            ("try" | "can", _, true) => return self.opaque_call(&[]),
            ("try", [_, ..], _) => return self.try_each(id, &syntax.arguments),
            ("can", [argument], _) => return self.can(id, *argument),
            ("try" | "can", arguments, _) => {
                let max = (name == "can").then_some(1);
                return self.fail(
                    id,
                    Problem::ArgumentCount {
                        function: name.into(),
                        given: arguments.len(),
                        min: 1,
                        max,
                    },
                );
            }
            _ => {}
        }
        let callee = match self.find_function(id, name) {
            Ok(Some(callee)) => callee,
            Ok(None) => return self.opaque_call(&syntax.arguments),
            Err(reason) => {
                return self.fail(
                    id,
                    Problem::UnknownFunction {
                        name: name.into(),
                        reason,
                    },
                );
            }
        };
        if let ("convert", [value, constraint]) = (name, &*syntax.arguments) {
            return self.convert_call(id, *value, *constraint);
        }
        let mut originals = Arguments::new();
        for argument in &syntax.arguments {
            originals.push(self.eval(*argument));
        }
        if originals.iter().any(Value::holds_failure) {
            return Value::failed();
        }
        if !originals.iter().all(|argument| self.can_afford(argument)) {
            self.risks += 1;
            return originals
                .iter()
                .fold(Value::unknown(Reason::Limit), Value::derived_from);
        }
        let mut call = Call {
            id,
            name,
            written: &syntax.arguments,
            arguments: Arguments::new(),
            more: None,
        };
        let start = self.checkpoint();
        let has_unknown = originals.iter().any(Value::holds_unknown_at_plan);
        // Without knowing how many arguments there are, a plan does not make the call.
        let expanded = originals.last().filter(|_| syntax.expands_last);
        let unknown = expanded
            .and_then(Value::unknown_at_plan)
            .map(|list| list.result(Refinement::Dynamic));
        if syntax.expands_last
            && let Err(failed) = self.expand_last(&mut call, &mut originals)
        {
            return failed;
        }
        let result = self.apply(callee, &mut call, &originals);
        if has_unknown {
            self.postpone_risks(start);
        }
        match unknown {
            Some(unknown) => result.with_after_apply(unknown),
            None => result,
        }
    }

    /// A call that we know nothing about. Its arguments are still checked.
    fn opaque_call(&mut self, arguments: &[ExprId]) -> Value {
        self.risks += 1;
        arguments
            .iter()
            .fold(Value::unknown(Reason::NoSchema), |result, argument| {
                let value = self.eval(*argument);
                if value.holds_failure() || result.holds_failure() {
                    Value::failed()
                } else {
                    result.derived_from(&value)
                }
            })
    }

    fn expand_last(&mut self, call: &mut Call, originals: &mut Arguments) -> Result<(), Value> {
        let Some(last) = originals.pop() else {
            return Ok(());
        };
        let parameter = Parameter {
            name: "",
            accepts: Accepts::Sequence,
            nullable: false,
        };
        match self.fit(call.id, &last, &parameter) {
            Ok(fitted) => {
                let sequence = fitted.as_sequence();
                let marked = |value: &Value| value.clone().marked_like(&last);
                originals.extend(sequence.iter().flat_map(|it| &it.items).map(marked));
                call.more = sequence
                    .and_then(|it| it.rest.as_ref())
                    .map(|rest| rest.map(marked));
                Ok(())
            }
            Err(fault) => Err(self.fail(
                call.written_at(usize::MAX),
                Problem::Unfit {
                    role: Role::Expansion,
                    value: last,
                    fault,
                },
            )),
        }
    }

    /// Fits the `originals` into the call, and makes it.
    fn apply(&mut self, callee: Callee, call: &mut Call, originals: &[Value]) -> Value {
        let (given, (min, max)) = (originals.len(), callee.arity());
        if max.is_some_and(|max| given > max) || (given < min && call.more.is_none()) {
            return self.fail(
                call.id,
                Problem::ArgumentCount {
                    function: call.name.into(),
                    given,
                    min,
                    max,
                },
            );
        }
        let mut losses = Vec::new();
        for (index, original) in originals.iter().enumerate() {
            let Some(parameter) = callee.parameter(index) else {
                call.arguments.push(original.clone());
                continue;
            };
            match self.fit_noting(call.id, original, &parameter, &mut losses) {
                Ok(fitted) if fitted.is_unknown() && !matches!(parameter.accepts, Accepts::Any) => {
                    return fitted;
                }
                Ok(fitted) => call.arguments.push(fitted),
                Err(fault) => {
                    return self.refused(
                        callee,
                        call,
                        originals,
                        Refusal {
                            argument: Some(index),
                            fault,
                        },
                    );
                }
            }
        }
        if let Some((more, parameter)) = call.more.take().zip(callee.parameter(usize::MAX)) {
            match self.fit(call.id, &more.value, &parameter) {
                Ok(value) => call.more = Some(Rest { value, ..more }),
                // A filter that we could not decide may be there to keep just these out.
                Err(Fault::Null) if !more.at_least_one => return self.opaque_call(&[]),
                Err(fault) => {
                    let role = Role::Argument {
                        function: call.name.into(),
                        parameter: parameter.name.into(),
                    };
                    let problem = Problem::Unfit {
                        role,
                        value: more.value,
                        fault,
                    };
                    return self.fail_unless(
                        call.written_at(usize::MAX),
                        problem,
                        Certainty::UnlessEmpty,
                    );
                }
            }
        }
        if !losses.is_empty() && table::keeps_elements(call.name) {
            self.note_losses(call.id, losses, || Cause::Function {
                name: call.name.into(),
                arguments: originals.to_vec(),
            });
        }
        let is_known = call.more.is_none()
            && given >= min
            && call.arguments.iter().all(Value::is_wholly_known);
        let outcome = match callee {
            Callee::Own(function) => {
                self.risk_if(!is_known && function.totality == Totality::Partial);
                if given < min && !function.is_variadic {
                    Ok(Value::unknown(Reason::Computed))
                } else {
                    (function.body)(self, call)
                }
            }
            Callee::Builtin(builtin) => self.builtin(builtin, call, is_known),
            Callee::Provider(function) => {
                self.risks += 1;
                Ok(originals.iter().fold(
                    Value::of_type(&function.result, Reason::NoSchema),
                    Value::derived_from,
                ))
            }
        };
        match outcome {
            Ok(result) => {
                let result = marks::mark_result(call, result);
                after_apply::mark_result(call, self.origin(call.id), result)
            }
            Err(refusal) => self.refused(callee, call, originals, refusal),
        }
    }

    fn refused(
        &mut self,
        callee: Callee,
        call: &Call,
        originals: &[Value],
        refusal: Refusal,
    ) -> Value {
        let function = SmolStr::new(call.name);
        let blamed = refusal
            .argument
            .and_then(|index| Some((index, originals.get(index)?, callee.parameter(index)?)));
        let (at, role, value) = match blamed {
            Some((index, value, parameter)) => (
                call.written_at(index),
                Role::Argument {
                    function,
                    parameter: parameter.name.into(),
                },
                value.clone(),
            ),
            None => (
                call.id,
                Role::Arguments { function },
                Value::tuple(originals.to_vec()),
            ),
        };
        let fault = if value.is_null() && matches!(refusal.fault, Fault::Value(_)) {
            Fault::Null
        } else {
            refusal.fault
        };
        let certainty = match &fault {
            Fault::Mismatch(mismatch) => mismatch.certainty,
            // The function has seen this null, and refused its type.
            _ if value.is_null() => Certainty::Always,
            Fault::Kind(_)
                if value.may_be_null() && blamed_accepts_null(callee, refusal.argument) =>
            {
                Certainty::UnlessNull
            }
            _ => Certainty::Always,
        };
        self.fail_unless(at, Problem::Unfit { role, value, fault }, certainty)
    }

    fn fit(&mut self, call: ExprId, value: &Value, parameter: &Parameter) -> Result<Value, Fault> {
        self.fit_noting(call, value, parameter, &mut Vec::new())
    }

    /// What the function's body gets for `value`.
    fn fit_noting(
        &mut self,
        call: ExprId,
        value: &Value,
        parameter: &Parameter,
        losses: &mut Vec<tflint_types::Loss>,
    ) -> Result<Value, Fault> {
        if value.is_null() && !parameter.nullable {
            return Err(Fault::Null);
        }
        self.risk_if(value.may_be_null() && !parameter.nullable);
        let value = if parameter.nullable {
            value.clone()
        } else {
            value.clone().not_null()
        };
        if parameter.accepts.takes_unchanged(&value) {
            return Ok(value);
        }
        let fitted = match &parameter.accepts {
            Accepts::Any => return Ok(value),
            Accepts::Type(ty) => {
                let mut converter = if ty.is_primitive() {
                    Converter::default()
                } else {
                    Converter::at(self.origin(call))
                };
                let converted = converter.convert(&value, ty).map_err(Fault::Mismatch)?;
                losses.append(&mut converter.losses);
                let always_converts = value.has_exact_type()
                    && (value.ty() == converted.ty()
                        || *ty == Type::String
                        || ty.element() == Some(&Type::Dynamic));
                self.risk_if(!always_converts && !converted.is_wholly_known());
                return Ok(converted);
            }
            Accepts::Sequence => {
                as_sequence(&value, SequenceKinds::all()).ok_or(Fault::Kind(Expected::Sequence))?
            }
            Accepts::ListOrTuple => {
                self.risk_if(
                    value
                        .as_sequence()
                        .is_some_and(|it| it.kinds.contains(SequenceKinds::SET)),
                );
                as_sequence(&value, SequenceKinds::LIST | SequenceKinds::TUPLE)
                    .ok_or(Fault::Kind(Expected::ListOrTuple))?
            }
            Accepts::Mapping => as_mapping(&value).ok_or(Fault::Kind(Expected::Mapping))?,
        };
        self.risk_if(value.class().is_none());
        Ok(fitted)
    }
}

fn blamed_accepts_null(callee: Callee, argument: Option<usize>) -> bool {
    argument
        .and_then(|index| callee.parameter(index))
        .is_some_and(|parameter| parameter.nullable)
}

/// The value, given that it is a sequence of one of `kinds`.
fn as_sequence(value: &Value, kinds: SequenceKinds) -> Option<Value> {
    if let Shape::Unknown(reason) = value.shape {
        let rest = Some(Rest::any_number_of(Value::unknown(reason)));
        return Some(value.reshaped(Sequence::shape(kinds, Type::Unknown, Vec::new(), rest)));
    }
    let member = value.members().iter().find(|it| {
        it.as_sequence()
            .is_some_and(|it| it.kinds.intersects(kinds))
    })?;
    let sequence = member.as_sequence()?;
    Some(value.reshaped(if kinds.contains(sequence.kinds) {
        member.shape.clone()
    } else {
        Sequence::shape(
            sequence.kinds & kinds,
            Type::Unknown,
            sequence.items.clone(),
            sequence.rest.clone(),
        )
    }))
}

/// The value, given that it is a mapping.
fn as_mapping(value: &Value) -> Option<Value> {
    if let Shape::Unknown(reason) = value.shape {
        let rest = Some(Rest::any_number_of(Value::unknown(reason)));
        return Some(value.reshaped(Mapping::shape(
            MappingKinds::all(),
            Type::Unknown,
            Vec::new(),
            rest,
        )));
    }
    value
        .members()
        .iter()
        .find(|it| it.as_mapping().is_some())
        .map(|member| value.reshaped(member.shape.clone()))
}

/// Gives a result the sensitivity of the arguments that it was put together from.
fn marked_by(result: impl Into<Value>, call: &Call) -> Outcome {
    Ok(call
        .arguments
        .iter()
        .fold(result.into(), Value::marked_like))
}

/// Gives a result the sensitivity of every part of the arguments, which it may reveal.
fn derived_from(result: impl Into<Value>, call: &Call) -> Outcome {
    Ok(call.all().fold(result.into(), |result, (argument, _)| {
        result.derived_from(argument)
    }))
}
