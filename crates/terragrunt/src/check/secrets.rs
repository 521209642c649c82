//! Which expressions of a unit's files are given to something secret.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_infer::Site;
use tflint_module::{ExprRef, Module, Variable};
use tflint_parser::Expr;
use tflint_types::Value;

use super::overrides::Overrides;
use crate::inputs::{Inputs, Written};
use crate::read::{Reader, STACK_FILE, locals_read};

/// `slips` are the undeclared inputs that stand for a variable which is no secret.
pub(super) fn note(
    reader: &mut Reader,
    inputs: &Inputs,
    overrides: &Overrides,
    target: &Module,
    slips: &FxHashSet<SmolStr>,
) {
    let secrecy = |name: &str| {
        let variable = target.variable_id(name).map(|id| &target[id]);
        variable.map(is_secret)
    };
    let mut exprs = Vec::new();
    for (name, input) in &inputs.entries {
        // A name that this module does not declare may be sensitive in another.
        if secrecy(name).unwrap_or(!slips.contains(name)) {
            add_origins(reader, &input.value, &mut exprs);
            if !matches!(input.written, Written::Within(_)) {
                exprs.push(input.written.expr());
            }
        }
    }
    for (name, given) in &overrides.values {
        exprs.extend(secrecy(name).unwrap_or(true).then_some(given.expr));
    }
    // These count even where a later file replaces them, or a failure kept them from the inputs.
    let files = reader.host.module();
    let mut locals = FxHashMap::default();
    for file in files.file_ids() {
        let tree = &files.file(file).tree;
        // Each of a stack's units would go through the values of all.
        let is_stack = files.file(file).path.ends_with(STACK_FILE);
        for (_, expr) in tree.exprs().take_while(|_| !is_stack) {
            let Expr::Object(items) = expr else { continue };
            for item in items {
                if let Expr::Key(name) | Expr::String(name) = tree.expr(item.key)
                    && secrecy(name) == Some(true)
                {
                    let id = item.value;
                    exprs.push(ExprRef { file, id });
                }
            }
        }
        for block in tree.body.blocks_named("locals") {
            for attribute in &block.body.attributes {
                let id = attribute.value;
                let name = &attribute.name.text;
                locals.insert((file, name), ExprRef { file, id });
                exprs.extend((secrecy(name) == Some(true)).then_some(ExprRef { file, id }));
            }
        }
    }
    let mut secrets = FxHashSet::default();
    while let Some(expr) = exprs.pop() {
        if secrets.insert(expr) {
            let names = locals_read(&files.file(expr.file).tree, expr.id).into_iter();
            exprs.extend(names.filter_map(|name| locals.get(&(expr.file, name))));
        }
    }
    reader.effects.flows.secrets.extend(secrets);
}

/// Where each part of the value is written, among the unit's files.
fn add_origins(reader: &Reader, value: &Value, exprs: &mut Vec<ExprRef>) {
    let site = Site::of_origin(value.origin).filter(|site| site.module == reader.host.id());
    exprs.extend(site.and_then(|site| site.anchor.expr()));
    value.for_each_part(|part| add_origins(reader, part, exprs));
}

pub(super) fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}
