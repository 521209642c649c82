//! Known arguments that are wrong whatever the unknown ones beside them turn out to be.

use tflint_builtins::{Builtin, CallError};
use tflint_types::Value;

use super::{Call, Refusal};
use crate::problem::Fault;

const TIME: &str = "2000-01-01T00:00:00Z";

/// Arguments that the function accepts, and the positions at which they accept as much as any would.
fn stand_ins(function: &str) -> Option<(Vec<Value>, &'static [usize])> {
    let texts = |texts: &[&str]| texts.iter().map(|text| Value::string(*text)).collect();
    let network = Value::string("::/0");
    let zero = Value::number(0);
    Some(match function {
        "timeadd" => (texts(&[TIME, "0s"]), &[0, 1]),
        "timecmp" => (texts(&[TIME, TIME]), &[0, 1]),
        "formatdate" => (texts(&["YYYY", TIME]), &[0, 1]),
        "replace" => (texts(&["", "a", ""]), &[1]),
        "uuidv5" => (texts(&["dns", ""]), &[0]),
        "textdecodebase64" | "textencodebase64" => (texts(&["", "UTF-8"]), &[1]),
        "parseint" => (vec![Value::string("0"), Value::number(10)], &[1]),
        "cidrhost" => (vec![network, zero], &[0]),
        "cidrsubnet" => (vec![network, zero.clone(), zero], &[0]),
        _ => return None,
    })
}

/// Tries each known argument among stand-ins for the others.
pub(super) fn check(builtin: &Builtin, call: &Call) -> Result<(), Refusal> {
    let Some((evaluate, (stand_ins, positions))) = builtin.evaluate.zip(stand_ins(call.name))
    else {
        return Ok(());
    };
    for &position in positions {
        let Some(argument) = call
            .arguments
            .get(position)
            .filter(|argument| argument.is_wholly_known())
        else {
            continue;
        };
        let mut arguments = stand_ins.clone();
        arguments[position] = argument.clone();
        if let Err(CallError::Invalid { reason, .. }) = evaluate(&arguments) {
            return Err(Refusal {
                argument: Some(position),
                fault: Fault::Value(reason),
            });
        }
    }
    Ok(())
}
