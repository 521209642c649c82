//! `variable` and `output` blocks.

use tflint_parser::Expr;

use super::layers::Layers;
use super::type_expr::{output_type, variable_type};
use super::type_override::with_base_defaults;
use crate::context::Context;
use crate::literal;
use crate::model::{BlockRef, Dialect, ExprRef, Output, Place, TypeAnnotation, TypeExpr, Variable};
use crate::problem::StructureProblem;
use crate::structure::MODULE;
use crate::version::Version;

/// Also returns the types that the default goes through before it meets the variable's own.
pub(super) fn variable(cx: &mut Context, layers: &Layers) -> (Variable, Vec<TypeExpr>) {
    let base = layers.base();
    check_name_is_free(cx, base);
    check_null_default(cx, layers);
    // An invalid type is a problem even when an override replaces it.
    let types: Vec<Option<TypeAnnotation>> = layers
        .iter()
        .map(|layer| Some(variable_type(cx, layer.argument("type")?)))
        .collect();
    check_const(cx, layers);
    let earlier_types = earlier_types(layers, &types);
    let variable = Variable {
        name: base.label(0),
        declaration: base.clone(),
        constraint: final_type(types),
        default: layers.argument("default"),
        description: layers.argument("description"),
        nullable: may_be_true(cx, layers.argument("nullable")).unwrap_or(true),
        sensitive: may_be_true(cx, layers.argument("sensitive")).unwrap_or(false),
        ephemeral: may_be_true(cx, layers.argument("ephemeral")).unwrap_or(false),
        validations: base.conditions("validation"),
    };
    (variable, earlier_types)
}

/// `types` has an entry for each layer.
fn final_type(mut types: Vec<Option<TypeAnnotation>>) -> Option<TypeAnnotation> {
    let overriding = types.drain(1..).flatten().last();
    let base = types.pop()?;
    let Some(overriding) = overriding else {
        return base;
    };
    let base_type = base.as_ref().map(|base| &base.ty);
    Some(TypeAnnotation {
        expr: overriding.expr,
        ty: with_base_defaults(&overriding.ty, base_type),
    })
}

/// Terraform converts a default to the type of its own block, and again to that of each later one.
fn earlier_types(layers: &Layers, types: &[Option<TypeAnnotation>]) -> Vec<TypeExpr> {
    if types.iter().skip(1).all(Option::is_none) {
        return Vec::new();
    }
    let mut earlier = Vec::new();
    let mut has_default = false;
    for (layer, annotation) in layers.iter().zip(types) {
        let own_type = annotation.as_ref().map(|annotation| &annotation.ty);
        if layer.argument("default").is_some() {
            earlier = own_type.into_iter().cloned().collect();
            has_default = true;
        } else if has_default {
            earlier.extend(own_type.map(|ty| with_base_defaults(ty, None)));
        }
    }
    earlier
}

fn check_const(cx: &mut Context, layers: &Layers) {
    let set_flag = |cx: &Context, name: &str| {
        let flag = layers.argument(name);
        flag.filter(|flag| literal::flag(cx.value(*flag)) == Some(true))
    };
    let Some(constant) = set_flag(cx, "const") else {
        return;
    };
    for name in ["sensitive", "ephemeral"] {
        if let Some(flag) = set_flag(cx, name) {
            let message = format!("a `const` variable cannot be {name}");
            let problem = StructureProblem::new(cx.place(flag), message);
            cx.report_unknown(problem.with_related(cx.place(constant), "it is `const` here"));
        }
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
        ephemeral: layers
            .argument("ephemeral")
            .filter(|flag| may_be_true(cx, Some(*flag)) == Some(true)),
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
