//! The expressions that are given to something secret.

use tflint_infer::{ModuleId, Program};
use tflint_module::{ExprRef, FileId, FileRole, Module, Output, TypeExpr, Variable};
use tflint_parser::{Body, Expr};
use tflint_schemas::Block;

/// What people call a credential, where no declaration or schema says that it is one.
const CREDENTIAL_ENDINGS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "access_key",
    "api_key",
    "private_key",
    "secret_key",
    "secret_string",
    "connection_string",
];

/// How much of an expression is secret.
#[derive(Clone, Copy)]
pub(super) enum Extent<'a> {
    /// A string that is the whole value. What is computed is rarely a credential, and worth seeing.
    WholeString,
    /// Every literal in it, but no key.
    Literals,
    /// Every literal, and the keys that this type does not declare.
    Data(&'a TypeExpr),
}

pub(super) type Given<'a> = Vec<(ExprRef, Extent<'a>)>;

pub(super) fn given_in<'a>(program: &'a Program, id: ModuleId) -> Given<'a> {
    let module = program.module(id);
    let mut given = Given::new();
    for variable in &module.variables {
        if let Some(extent) = extent_for(variable) {
            given.extend(variable.default.map(|default| (default, extent)));
        }
        if let Some(Extent::Data(ty)) = extent_for(variable) {
            add_attribute_defaults(ty, &mut given);
        }
    }
    for output in &module.outputs {
        if output.sensitive || is_ephemeral(module, output) {
            given.extend(output.value.map(|value| (value, Extent::Literals)));
        }
    }
    for (call, callee) in module.calls.iter().zip(&program.unit(id).callees) {
        let Some(callee) = callee.module().map(|callee| program.module(callee)) else {
            continue;
        };
        for argument in &call.arguments {
            let extent = callee
                .variable_id(&argument.name)
                .and_then(|id| extent_for(&callee[id]));
            given.extend(extent.map(|extent| (argument.value, extent)));
        }
    }
    for (declaration, schema) in program.schemas_of_blocks(id) {
        add_sensitive_arguments(
            declaration.file,
            &declaration.block.body,
            schema,
            &mut given,
        );
    }
    if let Some(analysis) = program.analysis(id) {
        let secrets = analysis.flows.secrets.iter();
        given.extend(secrets.map(|secret| (*secret, Extent::Data(&TypeExpr::Any))));
    }
    for file in module.file_ids() {
        add_values(module, file, &mut given);
        add_credentials(file, &module.file(file).tree.body, &mut given);
        add_expressions(module, file, &mut given);
    }
    given
}

pub(super) fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}

fn is_ephemeral(module: &Module, output: &Output) -> bool {
    let tree = &module.file(output.declaration.file).tree;
    let argument = output.declaration.block.body.attribute("ephemeral");
    argument.is_some_and(|argument| *tree.expr(argument.value) == Expr::Bool(true))
}

fn extent_for(variable: &Variable) -> Option<Extent<'_>> {
    if is_secret(variable) {
        let constraint = variable.constraint.as_ref();
        Some(Extent::Data(
            constraint.map_or(&TypeExpr::Any, |constraint| &constraint.ty),
        ))
    } else {
        is_credential(&variable.name).then_some(Extent::WholeString)
    }
}

pub(super) fn is_credential(name: &str) -> bool {
    let name = name.as_bytes();
    CREDENTIAL_ENDINGS.iter().any(|ending| {
        let start = name.len().checked_sub(ending.len());
        start.is_some_and(|start| name[start..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}

fn add_attribute_defaults<'a>(ty: &'a TypeExpr, given: &mut Given<'a>) {
    match ty {
        TypeExpr::List(element) | TypeExpr::Set(element) | TypeExpr::Map(element) => {
            add_attribute_defaults(element, given)
        }
        TypeExpr::Tuple(elements) => {
            for element in elements {
                add_attribute_defaults(element, given);
            }
        }
        TypeExpr::Object(attributes) => {
            for attribute in attributes {
                given.extend(
                    attribute
                        .default
                        .map(|default| (default, Extent::Data(&attribute.ty))),
                );
                add_attribute_defaults(&attribute.ty, given);
            }
        }
        _ => {}
    }
}

fn add_sensitive_arguments(file: FileId, body: &Body, schema: &Block, given: &mut Given) {
    for argument in &body.attributes {
        let attribute = schema.attribute(&argument.name.text);
        if attribute.is_some_and(|attribute| attribute.sensitive || attribute.write_only) {
            let id = argument.value;
            given.push((ExprRef { file, id }, Extent::WholeString));
        }
    }
    for block in &body.blocks {
        let (name, body) = match (
            block.labels.first(),
            block.body.blocks_named("content").next(),
        ) {
            (Some(label), Some(content)) if block.kind.text == "dynamic" => (label, &content.body),
            _ => (&block.kind, &block.body),
        };
        if let Some(nested) = schema.nested(&name.text) {
            add_sensitive_arguments(file, body, &nested.block, given);
        }
    }
}

/// From a tfvars file, the command line or the environment.
fn add_values<'a>(module: &'a Module, file: FileId, given: &mut Given<'a>) {
    let source = module.file(file);
    if source.role != FileRole::Values {
        return;
    }
    for assignment in &source.tree.body.attributes {
        let extent = match module.variable_id(&assignment.name.text) {
            Some(variable) => extent_for(&module[variable]),
            // A name that this module does not declare may be sensitive in another.
            None => Some(Extent::Data(&TypeExpr::Any)),
        };
        let id = assignment.value;
        given.extend(extent.map(|extent| (ExprRef { file, id }, extent)));
    }
}

fn add_credentials(file: FileId, body: &Body, given: &mut Given) {
    for argument in &body.attributes {
        if is_credential(&argument.name.text) {
            let id = argument.value;
            given.push((ExprRef { file, id }, Extent::WholeString));
        }
    }
    for block in &body.blocks {
        add_credentials(file, &block.body, given);
    }
}

/// The arguments of `sensitive()`, and credentials in objects.
fn add_expressions(module: &Module, file: FileId, given: &mut Given) {
    let tree = &module.file(file).tree;
    for (_, expr) in tree.exprs() {
        match expr {
            Expr::Call(call) if call.name.text == "sensitive" => {
                let arguments = call.arguments.iter().map(|&id| ExprRef { file, id });
                given.extend(arguments.map(|argument| (argument, Extent::Data(&TypeExpr::Any))));
            }
            Expr::Object(items) => {
                for item in items {
                    if matches!(tree.expr(item.key), Expr::Key(key) | Expr::String(key) if is_credential(key))
                    {
                        let id = item.value;
                        given.push((ExprRef { file, id }, Extent::WholeString));
                    }
                }
            }
            _ => {}
        }
    }
}
