//! What a fix may use, given the releases that a module allows.

use tflint_module::{Dialect, Module, TypeExpr, Version};
use tflint_parser::{BinaryOperator, Expr};

use super::code::Code;

/// A module that says nothing of its releases is taken to run on a recent one, as is one that uses `optional()` already.
pub(crate) fn allows_optional_attributes(module: &Module) -> bool {
    let required = &module.settings.required_version;
    let mut constraints = module
        .variables
        .iter()
        .flat_map(|variable| &variable.constraint);
    module.dialect == Dialect::OpenTofu
        || required.is_any()
        || !required.allows_below(Version::new(1, 3, 0))
        || constraints.any(|constraint| has_optional(&constraint.ty))
}

fn has_optional(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::List(element) | TypeExpr::Set(element) | TypeExpr::Map(element) => {
            has_optional(element)
        }
        TypeExpr::Tuple(elements) => elements.iter().any(has_optional),
        TypeExpr::Object(attributes) => attributes
            .iter()
            .any(|attribute| attribute.optional || has_optional(&attribute.ty)),
        _ => false,
    }
}

/// Whether `test` is evaluated for a null `value` on some allowed release, though a `&&` or `||` beside it tests for one.
pub(crate) fn runs_despite_null_test(test: Code, value: Code) -> bool {
    let module = test.module();
    let short_circuits_from = match module.dialect {
        Dialect::Terraform => Version::new(1, 12, 0),
        Dialect::OpenTofu => Version::new(1, 10, 0),
    };
    let chain = test.ancestors().filter(|code| is_logical(*code)).last();
    module
        .settings
        .required_version
        .allows_below(short_circuits_from)
        && chain.is_some_and(|chain| tests_for_null(chain, value))
}

fn is_logical(code: Code) -> bool {
    matches!(
        code.expr(),
        Expr::Binary {
            operator: BinaryOperator::And | BinaryOperator::Or,
            ..
        }
    )
}

fn tests_for_null(code: Code, value: Code) -> bool {
    if let Expr::Binary { left, right, .. } = code.expr() {
        let operands = [left, right].map(|id| code.with(*id));
        if operands.iter().any(|operand| *operand.expr() == Expr::Null) {
            return operands.iter().any(|operand| operand.is_like(value));
        }
    }
    let mut found = false;
    code.expr()
        .for_each_child(&mut |child| found = found || tests_for_null(code.with(child), value));
    found
}
