//! What a validation, a precondition, a postcondition and an assertion have to refer to.

use crate::context::Context;
use crate::free_names::{FreeName, free_names, is_closed};
use crate::model::{BlockRef, Condition, ExprRef, Resource, ResourceMode, Variable};
use crate::problem::{StructureProblem, quoted};
use crate::version::Version;

const VALIDATIONS_SEE_THE_MODULE: Version = Version::new(1, 9, 0);

pub(super) fn check_validations(
    cx: &mut Context,
    variable: &Variable,
    is_declared: impl Fn(&str) -> bool,
) {
    let is_own = |name: &FreeName| name.is("var", &variable.name);
    // A slip of the variable's name is reported as an undeclared reference.
    let is_undeclared = |name: &FreeName| match name.attribute {
        Some(attribute) => name.root == "var" && !is_declared(attribute),
        None => true,
    };
    for validation in &variable.validations {
        let condition = validation.condition;
        let names = names_in(cx, condition);
        if names.iter().any(is_undeclared) {
            continue;
        }
        if !names.iter().any(is_own) && is_whole(cx, condition) {
            let own = quoted(&format!("var.{}", variable.name));
            let message = format!("this validation does not test {own}");
            let help = format!("refer to {own}, or move the block to the variable that it tests");
            cx.report_unknown(StructureProblem::new(cx.place(condition), message).with_help(help));
        } else if !cx.required_version.allows_from(VALIDATIONS_SEE_THE_MODULE)
            && let Some(other) = names.iter().find(|name| !is_own(name))
        {
            let place = cx.place(condition.with(other.id));
            let message = "before Terraform 1.9, a validation can only refer to its own variable";
            let help = "raise `required_version`, or use a precondition";
            cx.report(StructureProblem::new(place, message).with_help(help));
        }
    }
}

pub(super) fn check_resource_conditions(cx: &mut Context, resource: &Resource) {
    for (kind, conditions) in [
        ("precondition", &resource.preconditions),
        ("postcondition", &resource.postconditions),
    ] {
        check_conditions(cx, kind, conditions);
    }
    if resource.mode != ResourceMode::Managed {
        return;
    }
    // In a precondition, this is a cycle.
    let parts = resource
        .postconditions
        .iter()
        .flat_map(|condition| [Some(condition.condition), condition.error_message]);
    for part in parts.flatten() {
        let names = names_in(cx, part);
        let is_own = |name: &&FreeName| name.is(&resource.type_name, &resource.name);
        if let Some(own) = names.iter().find(is_own) {
            let place = cx.place(part.with(own.id));
            let message = "a postcondition cannot refer to its own resource by name";
            cx.report_unknown(StructureProblem::new(place, message).with_help("write `self`"));
        }
    }
}

pub(super) fn check_assertions(cx: &mut Context, check: &BlockRef) {
    check_conditions(cx, "assertion", &check.conditions("assert"));
}

pub(super) fn check_conditions(cx: &mut Context, kind: &str, conditions: &[Condition]) {
    for Condition { condition, .. } in conditions {
        let tree = &cx.file(condition.file).tree;
        if is_closed(tree, condition.id) && is_whole(cx, *condition) {
            let message = format!("this {kind} refers to nothing in the module");
            let problem = StructureProblem::new(cx.place(*condition), message);
            cx.report_unknown(problem.with_help("test a variable, a local value or a resource"));
        }
    }
}

fn names_in<'a>(cx: &Context<'a>, at: ExprRef) -> Vec<FreeName<'a>> {
    free_names(&cx.file(at.file).tree, at.id)
}

/// After a syntax error, the reference may be in the part that was lost.
fn is_whole(cx: &Context, at: ExprRef) -> bool {
    cx.file(at.file).tree.errors.is_empty()
}
