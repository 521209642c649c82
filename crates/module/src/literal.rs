//! The few values that loading needs, read only when they are written out.

use smol_str::SmolStr;
use tflint_parser::Expr;

/// A string, or a number where Terraform converts it to one.
pub(crate) fn text(expr: &Expr) -> Option<&SmolStr> {
    match expr {
        Expr::String(text) | Expr::Number(text) => Some(text),
        _ => None,
    }
}

pub(crate) fn flag(expr: &Expr) -> Option<bool> {
    match expr {
        Expr::Bool(value) => Some(*value),
        Expr::String(text) if text == "true" || text == "1" => Some(true),
        Expr::String(text) if text == "false" || text == "0" => Some(false),
        _ => None,
    }
}

/// An object key, bare or quoted.
pub(crate) fn key(expr: &Expr) -> Option<&SmolStr> {
    match expr {
        Expr::Key(name) | Expr::String(name) => Some(name),
        _ => None,
    }
}

/// Every character outside ASCII passes, since the letters allowed depend on Terraform's Unicode tables.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit() && c != '-')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c) || !c.is_ascii())
}
