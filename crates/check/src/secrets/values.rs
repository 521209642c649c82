//! A literal carries no mark until it reaches something sensitive, so where a value is written counts as well.

use std::iter::successors;

use rustc_hash::FxHashMap;
use tflint_infer::{ModuleId, Program, Site};
use tflint_module::{ExprRef, Module, Place};
use tflint_parser::Expr;
use tflint_types::Value;

use super::receivers::is_secret;
use super::secrets_of;

/// Marks the values that may give a secret away, before they are shown.
pub struct Secrecy<'a> {
    program: &'a Program<'a>,
    secrets: FxHashMap<ModuleId, Vec<Place>>,
}

impl<'a> Secrecy<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Secrecy {
            program,
            secrets: FxHashMap::default(),
        }
    }

    /// The value, marked as sensitive if some part of it was written as a secret.
    pub fn guard(&mut self, value: &Value) -> Value {
        if self.comes_from_secret(value) {
            value.sensitive()
        } else {
            value.clone()
        }
    }

    /// As [`Secrecy::guard`], and also if the code at `place` holds a secret or lies in the declaration of one.
    pub fn guard_at(&mut self, value: &Value, id: ModuleId, place: Place) -> Value {
        let module = self.program.module(id);
        let variables = module
            .variables
            .iter()
            .filter(|variable| is_secret(variable));
        let outputs = module.outputs.iter().filter(|output| output.sensitive);
        let mut declarations = variables
            .map(|variable| &variable.declaration)
            .chain(outputs.map(|output| &output.declaration));
        let is_declared = declarations.any(|declaration| {
            declaration.file == place.file && declaration.block.span.contains(place.span)
        });
        if is_declared || self.holds_secret(id, place) {
            value.sensitive()
        } else {
            self.guard(value)
        }
    }

    fn comes_from_secret(&mut self, value: &Value) -> bool {
        let mut parts = Vec::new();
        value.for_each_part(|part| parts.push(part));
        if !parts.is_empty() {
            return parts.into_iter().any(|part| self.comes_from_secret(part));
        }
        let Some(site) = Site::of_origin(value.origin).filter(|_| value.is_wholly_known()) else {
            return false;
        };
        let module = self.program.module(site.module);
        self.holds_secret(site.module, site.anchor.place(module))
            && !site
                .anchor
                .expr()
                .is_some_and(|expr| is_declassified(module, expr))
    }

    fn holds_secret(&mut self, id: ModuleId, place: Place) -> bool {
        let secrets = self
            .secrets
            .entry(id)
            .or_insert_with(|| secrets_of(self.program, id));
        let first = secrets.partition_point(|secret| {
            (secret.file, secret.span.end) <= (place.file, place.span.start)
        });
        secrets
            .get(first)
            .is_some_and(|secret| secret.file == place.file && secret.span.start < place.span.end)
    }
}

fn is_declassified(module: &Module, expr: ExprRef) -> bool {
    let tree = &module.file(expr.file).tree;
    let mut around = successors(Some(expr.id), |id| tree.parent(*id));
    around.any(|id| matches!(tree.expr(id), Expr::Call(call) if call.name.text == "nonsensitive"))
}
