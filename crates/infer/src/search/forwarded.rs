//! A typed variable that is handed to an untyped one says what the called module really gets.

use tflint_module::{ExprRef, VariableId};
use tflint_types::{Type, Value};

use super::{Witness, search_with};
use crate::analysis::Analysis;
use crate::graph::Reference;
use crate::instance::Run;
use crate::site::ModuleId;

/// No more arguments of one module are followed than this.
const MAX_FOLLOWED: usize = 8;

/// An untyped variable, with the type and the default of the one that it is given.
#[derive(Clone, Copy)]
pub(super) struct Forwarded<'a> {
    pub variable: VariableId,
    pub ty: &'a Type,
    pub default: Option<&'a Value>,
}

/// The values of the module's variables that may fail in a callee, each with the argument.
pub(super) fn failures(run: &mut Run, id: ModuleId, caller: &Analysis) -> Vec<(ExprRef, Witness)> {
    let mut failures = Vec::new();
    let program = run.program;
    let mut followed = 0;
    for (call, callee) in caller.module.call_ids().zip(&program.unit(id).callees) {
        let Some((callee_id, callee)) = callee
            .module()
            .and_then(|id| Some((id, program.analysis(id)?)))
        else {
            continue;
        };
        if !caller.graph.is_needed(caller.graph.call(call)) {
            continue;
        }
        for argument in &caller.module[call].arguments {
            let Some(Reference::Variable(own)) = caller.reference(argument.value) else {
                continue;
            };
            let Some(variable) = callee.module.variable_id(&argument.name) else {
                continue;
            };
            let ty = &caller.constraints[own.index()];
            if !ty.has_optional()
                || callee.constraints[variable.index()] != Type::Dynamic
                || followed == MAX_FOLLOWED
            {
                continue;
            }
            followed += 1;
            let default = caller.default(own);
            let forwarded = Forwarded {
                variable,
                ty,
                default,
            };
            for (_, mut witness) in search_with(run, callee_id, callee, Some(forwarded)).failures {
                witness.values.retain(|(set, _)| *set == variable);
                witness.values.iter_mut().for_each(|(set, _)| *set = own);
                failures.push((argument.value, witness));
            }
        }
    }
    failures
}
