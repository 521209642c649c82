//! `variable` and `output` blocks.

use tflint_parser::Expr;

use super::layers::Layers;
use super::type_expr::{output_type, variable_type};
use crate::context::Context;
use crate::literal;
use crate::model::{BlockRef, Dialect, ExprRef, Output, Place, Variable};
use crate::problem::StructureProblem;
use crate::structure::MODULE;
use crate::version::Version;

pub(super) fn variable(cx: &mut Context, layers: &Layers) -> Variable {
    let base = layers.base();
    check_name_is_free(cx, base);
    check_null_default(cx, layers);
    // An invalid type is a problem even when an override replaces it.
    let mut types: Vec<_> = layers
        .iter()
        .filter_map(|layer| Some(variable_type(cx, layer.argument("type")?)))
        .collect();
    Variable {
        name: base.label(0),
        declaration: base.clone(),
        constraint: types.pop(),
        default: layers.argument("default"),
        description: layers.argument("description"),
        nullable: may_be_true(cx, layers.argument("nullable")).unwrap_or(true),
        sensitive: may_be_true(cx, layers.argument("sensitive")).unwrap_or(false),
        ephemeral: may_be_true(cx, layers.argument("ephemeral")).unwrap_or(false),
        validations: base.conditions("validation"),
    }
}

pub(super) fn output(cx: &mut Context, layers: &Layers) -> Output {
    let base = layers.base();
    Output {
        name: base.label(0),
        declaration: base.clone(),
        value: layers.argument("value"),
        constraint: layers.argument("type").map(|at| output_type(cx, at)),
        description: layers.argument("description"),
        sensitive: may_be_true(cx, layers.argument("sensitive")).unwrap_or(false),
        preconditions: base.conditions("precondition"),
        depends_on: layers.depends_on(cx),
    }
}

/// A computed flag counts as true: such a value may be null, and is never printed.
fn may_be_true(cx: &Context, flag: Option<ExprRef>) -> Option<bool> {
    flag.map(|at| literal::flag(cx.value(at)).unwrap_or(true))
}

/// A caller could not set a variable that is named like one of a `module` block's own arguments.
fn check_name_is_free(cx: &mut Context, variable: &BlockRef) {
    let Some(label) = variable.block.labels.first() else {
        return;
    };
    let name = label.text.as_str();
    let is_reserved = match name {
        "ignore_nested_deprecations" => {
            !cx.may_run_on(Dialect::OpenTofu) && cx.surely_reaches(Version::new(1, 15, 0))
        }
        "_" => cx.surely_reaches(Version::new(1, 0, 0)),
        _ => MODULE.claims_argument(name) || MODULE.claims_block(name),
    };
    if is_reserved {
        let place = Place {
            file: variable.file,
            span: label.span,
        };
        let problem = StructureProblem::new(place, format!("a variable cannot be named `{name}`"));
        cx.report(
            problem.with_help("that name has its own meaning in a `module` block: choose another"),
        );
    }
}

/// Terraform looks after every layer, so a later override does not mend it.
fn check_null_default(cx: &mut Context, layers: &Layers) {
    let (mut nullable, mut default) = (None, None);
    for (index, layer) in layers.iter().enumerate() {
        nullable = layer.argument("nullable").or(nullable);
        default = layer.argument("default").or(default);
        if let (Some(nullable), Some(default)) = (nullable, default)
            && literal::flag(cx.value(nullable)) == Some(false)
            && *cx.value(default) == Expr::Null
            && (index == 0 || !cx.has_unread_override)
        {
            let problem = StructureProblem::new(
                cx.place(default),
                "the default is null, but the variable is not nullable",
            )
            .with_related(cx.place(nullable), "null is ruled out here")
            .with_help("remove `nullable = false`, or give another default or none");
            return cx.report(problem);
        }
    }
}
