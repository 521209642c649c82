//! Calls to the functions on strings and numbers, which run only on known arguments.

use smol_str::SmolStr;
use tflint_builtins::{
    Builtin, CallError, DataFormat, DecodeError, ParameterKind, ResultKind, format_verbs,
    regex_result,
};
use tflint_types::{Class, Origin, Reason, Rest, Shape, Text, Type, Value, convert};

use super::{Call, Outcome, Refusal, derived_from, lone_arguments, refuse};
use crate::eval::Evaluator;
use crate::event::ObserverKind;
use crate::problem::{Fault, Problem, Role};

const FILE_READERS: [&str; 8] = [
    "file",
    "filebase64",
    "filebase64sha256",
    "filebase64sha512",
    "filemd5",
    "filesha1",
    "filesha256",
    "filesha512",
];

impl Evaluator<'_, '_> {
    pub(super) fn builtin(&mut self, builtin: &Builtin, call: &Call, is_known: bool) -> Outcome {
        if matches!(call.name, "jsonencode" | "yamlencode") {
            call.arguments
                .iter()
                .for_each(|argument| self.observe(call.id, argument, ObserverKind::Encoder));
        }
        let document = call.arguments.first().and_then(Value::as_str);
        let outcome = match DataFormat::of_decoder(builtin.name).zip(document) {
            Some((format, text)) => match self.decode(format, text, &call.arguments[0]) {
                Err(DecodeError {
                    error: CallError::Invalid { reason, .. },
                    offset,
                }) => return Ok(self.refuse_document(builtin, call, reason, offset)),
                decoded => Some(decoded.map_err(|failure| failure.error)),
            },
            None => builtin
                .evaluate
                .filter(|_| is_known)
                .map(|evaluate| evaluate(&call.arguments)),
        };
        let computed = match outcome {
            Some(Ok(result)) => Some(result),
            Some(Err(error)) => refusal(error).map_or(Ok(None), Err)?,
            None => self.on_paths(builtin, call),
        };
        let mut result = match computed {
            Some(result) => {
                self.run.fuel -= i64::from(result.weight() / 4);
                result
            }
            None => {
                lone_arguments::check(builtin, call)?;
                if FILE_READERS.contains(&call.name) {
                    self.check_file_exists(call);
                }
                self.risk_if(builtin.can_fail);
                unknown_result(builtin, call)?
            }
        };
        if let ("sort", [list]) = (call.name, &call.arguments[..]) {
            let mut changed_by = Default::default();
            list.for_each_change(&mut |part| changed_by = part.changed_by);
            result = result.map_parts(|item| Value {
                changed_by,
                ..item.clone()
            });
        }
        derived_from(result, call)
    }

    fn decode(
        &self,
        format: DataFormat,
        text: &SmolStr,
        argument: &Value,
    ) -> Result<Value, DecodeError> {
        let environment = &self.run.program.environment;
        environment.decoded(format, text, self.file_start(argument).unwrap_or_default())
    }

    /// The origin of a text that is a whole data file, and not a string inside one.
    fn file_start(&self, text: &Value) -> Option<Origin> {
        let place = self.run.program.data_place(text.origin)?;
        (place.offset == 0 && Some(&place.text) == text.as_str()).then_some(text.origin)
    }

    /// Points at the mistake, if the text is a file.
    fn refuse_document(
        &mut self,
        builtin: &Builtin,
        call: &Call,
        reason: String,
        offset: usize,
    ) -> Value {
        let mut value = call.arguments[0].clone();
        if let Some(start) = self.file_start(&value) {
            value.origin = Origin(start.0 + offset as u64);
        }
        let role = Role::Argument {
            function: call.name.into(),
            parameter: builtin.parameters[0].name.into(),
        };
        let fault = Fault::Value(reason);
        self.fail(call.written_at(0), Problem::Unfit { role, value, fault })
    }

    /// Follows a path under `path.module` into the file that it names.
    fn on_paths(&mut self, builtin: &Builtin, call: &Call) -> Option<Value> {
        let path_of = |value: &Value| match &value.shape {
            Shape::String(Text::Path(path)) => Some(path.clone()),
            _ => None,
        };
        match (call.name, &call.arguments[..]) {
            ("file", [path]) => self.read_text(path),
            ("abspath" | "pathexpand", [path]) if path_of(path).is_some() => Some(path.clone()),
            ("pathexpand", [path]) => path
                .as_str()
                .is_some_and(|it| !it.starts_with('~'))
                .then(|| path.clone()),
            ("format", [format, first, others @ ..])
                if call.more.is_none() && others.iter().all(Value::is_wholly_known) =>
            {
                let path = path_of(first)
                    .filter(|_| format.as_str().is_some_and(|it| it.starts_with("%s")))?;
                let arguments = [&[format.clone(), Value::string(&*path)], others].concat();
                let joined = (builtin.evaluate?)(&arguments).ok()?;
                Some(Shape::String(Text::Path(joined.as_str()?.as_str().into())).into())
            }
            _ => None,
        }
    }
}

fn refusal(error: CallError) -> Option<Refusal> {
    match error {
        CallError::Invalid { argument, reason } => Some(Refusal {
            argument,
            fault: Fault::Value(reason),
        }),
        CallError::Unknown => None,
    }
}

fn unknown_result(builtin: &Builtin, call: &Call) -> Outcome {
    let list = |value: Value, at_least_one: bool| {
        Value::list_of(Rest {
            value,
            at_least_one,
        })
    };
    let first = call.arguments.first().and_then(Value::as_str);
    match (call.name, first) {
        ("format" | "formatlist", Some(format)) if call.more.is_none() => {
            check_format(format, call)?
        }
        ("regex" | "regexall", Some(pattern)) => match regex_result(pattern) {
            Ok(ty) if call.name == "regex" => {
                return Ok(Value::of_type(&ty, Reason::Computed).not_null());
            }
            Ok(ty) => {
                return Ok(list(
                    Value::of_type(&ty, Reason::Computed).not_null(),
                    false,
                ));
            }
            Err(error) => refusal(error).map_or(Ok(()), Err)?,
        },
        ("split", Some(separator)) if !separator.is_empty() => {
            return Ok(list(Value::some_string(), true));
        }
        ("join" | "sort", _) => {
            let holds_null = |it: &Value| {
                it.as_sequence()
                    .is_some_and(|it| it.items.iter().any(Value::is_null))
            };
            if let Some(index) = call.arguments.iter().position(holds_null) {
                return refuse(index, "one of its elements is null");
            }
        }
        ("parseint", _)
            if call
                .arguments
                .first()
                .and_then(Value::class)
                .is_some_and(|it| it != Class::String) =>
        {
            return refuse(0, "it must be a string");
        }
        _ => {}
    }
    Ok(match builtin.result {
        _ if call.name == "parseint" => Value::some_number(),
        _ if call.name == "regexall" => list(Value::unknown(Reason::Computed), false),
        ResultKind::Bool => Value::some_bool(),
        ResultKind::Number => Value::some_number(),
        ResultKind::String => Value::some_string(),
        ResultKind::Strings => match result_length(call) {
            Some(length) => Value::list(Type::String, vec![Value::some_string(); length]),
            None => list(Value::some_string(), false),
        },
        ResultKind::Numbers => list(Value::some_number(), false),
        ResultKind::Any => Value::unknown(Reason::Computed),
    })
}

/// The length of a list of strings, where it does not depend on what they are.
fn result_length(call: &Call) -> Option<usize> {
    if !matches!(call.name, "sort" | "formatlist") || call.more.is_some() {
        return None;
    }
    let mut length = None;
    for argument in &call.arguments {
        match argument.class()? {
            Class::Sequence => {
                length = Some(
                    argument
                        .as_sequence()?
                        .known_len()
                        .filter(|_| !argument.may_be_null())?,
                )
            }
            _ => continue,
        }
    }
    Some(length.unwrap_or(1))
}

/// Checks each verb against its argument, whose value may be unknown.
fn check_format(format: &str, call: &Call) -> Result<(), Refusal> {
    let verbs = match format_verbs(format) {
        Ok(verbs) => verbs,
        Err(error) => return refusal(error).map_or(Ok(()), Err),
    };
    // Over an empty list, `formatlist` formats nothing and so checks nothing.
    let may_be_empty = |it: &Value| {
        it.members()
            .iter()
            .any(|it| it.is_unknown() || it.as_sequence().is_some_and(|it| it.min_len() == 0))
    };
    if call.name == "formatlist" && call.arguments[1..].iter().any(may_be_empty) {
        return Ok(());
    }
    let needed = verbs
        .iter()
        .map(|verb| verb.argument + 1)
        .max()
        .unwrap_or(0);
    if needed >= call.arguments.len() {
        return refuse(0, "it has more verbs than there are values");
    }
    if needed + 1 < call.arguments.len() {
        return refuse(needed + 1, "no verb of the format uses it");
    }
    for verb in verbs {
        let wanted = match verb.needs {
            ParameterKind::Bool => Type::Bool,
            ParameterKind::Number => Type::Number,
            ParameterKind::String => Type::String,
            _ => continue,
        };
        let (index, value) = (verb.argument + 1, &call.arguments[verb.argument + 1]);
        if call.name == "formatlist" && value.class().is_none_or(|class| class == Class::Sequence) {
            continue;
        }
        let fault = if value.is_null() {
            Some(Fault::Null)
        } else {
            convert(&value.clone().not_null(), &wanted)
                .err()
                .map(Fault::Mismatch)
        };
        fault.map_or(Ok(()), |fault| {
            Err(Refusal {
                argument: Some(index),
                fault,
            })
        })?;
    }
    Ok(())
}
