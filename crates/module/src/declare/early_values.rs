//! A call's `source` and `version`, which have to be known before anything is installed.

use rustc_hash::FxHashSet;
use tflint_parser::Expr;

use super::collect::Collected;
use crate::context::Context;
use crate::free_names::free_names;
use crate::literal;
use crate::model::{Call, Dialect, ExprRef};
use crate::problem::{StructureProblem, quoted};
use crate::structure::{first_non_constant, sure_operands};
use crate::version::Version;

const CONST_VARIABLES_ADDED: Version = Version::new(1, 15, 0);

pub(super) fn check_early_values(cx: &mut Context, found: &Collected, calls: &[Call]) {
    let mut followed_locals = FxHashSet::default();
    let mut plain_variables = None;
    for call in calls {
        for (name, value) in [("source", call.source_argument), ("version", call.version)] {
            let Some(value) = value.filter(|value| literal::text(cx.value(*value)).is_none())
            else {
                continue;
            };
            if cx.has_unread_override || report_late_reference(cx, name, value) {
                continue;
            }
            let is_wrong_type = match cx.value(value) {
                Expr::Null => name == "source",
                other => matches!(other, Expr::Tuple(_) | Expr::Object(_)),
            };
            if is_wrong_type {
                let message = format!("`{name}` must be a string");
                cx.report_unknown(StructureProblem::new(cx.place(value), message));
                continue;
            }
            if cx.dialect == Dialect::OpenTofu {
                continue;
            }
            if !cx.required_version.allows_from(CONST_VARIABLES_ADDED) {
                report_non_constant(cx, name, value);
                continue;
            }
            let plain = plain_variables.get_or_insert_with(|| variables_without_const(cx, found));
            let search = Search {
                found,
                plain_variables: plain,
                followed_locals: &mut followed_locals,
            };
            if let Some((reference, variable)) = search.plain_variable(cx, value) {
                let message = format!("`{name}` depends on a variable that is not `const`");
                let help = format!(
                    "add `const = true` to the variable {}, or write the value out",
                    quoted(variable)
                );
                let mut problem = StructureProblem::new(cx.place(value), message).with_help(help);
                if reference.file != value.file
                    || !cx.place(value).span.contains(cx.place(reference).span)
                {
                    problem = problem.with_related(cx.place(reference), "it is read here");
                }
                cx.report_unless_opentofu(problem);
            }
        }
    }
}

/// Neither tool can wait for a resource, another module or an instance.
fn report_late_reference(cx: &mut Context, name: &str, value: ExprRef) -> bool {
    let is_early = |root: &str| matches!(root, "var" | "local" | "path" | "terraform" | "tofu");
    let names = free_names(&cx.file(value.file).tree, value.id);
    let Some(late) = names.iter().find(|free| !is_early(free.root)) else {
        return false;
    };
    let message = format!("`{name}` is needed before this is known");
    let problem = StructureProblem::new(cx.place(value.with(late.id)), message);
    cx.report_unknown(problem.with_help("write the value out, in quotes"));
    true
}

fn report_non_constant(cx: &mut Context, name: &str, value: ExprRef) {
    if let Some(part) = first_non_constant(cx, value) {
        let message = format!("before Terraform 1.15, `{name}` allows no reference or function");
        let problem = StructureProblem::new(cx.place(part), message);
        cx.report_unless_opentofu(problem.with_help("write the value out"));
    }
}

fn variables_without_const<'f>(cx: &Context, found: &'f Collected) -> FxHashSet<&'f str> {
    let plain = found.variables.iter().filter(|layers| {
        let flag = layers.argument("const");
        flag.is_none_or(|flag| literal::flag(cx.value(flag)) == Some(false))
    });
    plain
        .filter_map(|layers| Some(layers.base().block.labels.first()?.text.as_str()))
        .collect()
}

struct Search<'s> {
    found: &'s Collected,
    plain_variables: &'s FxHashSet<&'s str>,
    /// Shared by all calls, so that one mistake in a local is reported once.
    followed_locals: &'s mut FxHashSet<usize>,
}

impl Search<'_> {
    /// A variable without `const` that leaves the whole value unknown, and where it is read.
    fn plain_variable<'a>(self, cx: &Context<'a>, value: ExprRef) -> Option<(ExprRef, &'a str)> {
        let mut pending = vec![value];
        while let Some(at) = pending.pop() {
            let operands = match cx.expr(at) {
                Expr::Attribute { base, name } => match cx.expr(at.with(*base)) {
                    Expr::Name(root) if root == "var" => {
                        if self.plain_variables.contains(name.text.as_str()) {
                            return Some((at, &name.text));
                        }
                        continue;
                    }
                    Expr::Name(root) if root == "local" => {
                        let local = self.found.local_names.get(&name.text);
                        let local = local.filter(|index| self.followed_locals.insert(**index));
                        pending.extend(local.map(|index| self.found.locals[*index].value));
                        continue;
                    }
                    _ => vec![*base],
                },
                // These can be known in part, and the rest may not be used.
                Expr::Tuple(_) | Expr::Object(_) => continue,
                Expr::Call(call) if call.name.text == "format" => call.arguments.to_vec(),
                Expr::Call(call) => call.arguments.iter().copied().take(1).collect(),
                other => sure_operands(other),
            };
            pending.extend(operands.into_iter().map(|operand| at.with(operand)));
        }
        None
    }
}
