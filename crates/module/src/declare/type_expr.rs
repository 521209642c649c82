//! Type constraints.

use tflint_parser::{Call, Expr, ObjectItem};

use crate::closest::closest;
use crate::context::Context;
use crate::literal;
use crate::model::{AttributeType, ExprRef, Place, TypeAnnotation, TypeExpr};
use crate::problem::{StructureProblem, quoted};
use crate::version::Version;

const QUOTED_TYPES_REMOVED: Version = Version::new(0, 15, 0);
const PARENTHESES_REJECTED: Version = Version::new(1, 3, 0);
const REPEATED_ATTRIBUTES_REJECTED: Version = Version::new(1, 9, 8);

const KEYWORDS: [&str; 4] = ["string", "number", "bool", "any"];
const CONSTRUCTORS: [&str; 5] = ["list", "set", "map", "object", "tuple"];
const OPTIONAL: &str = "optional";
/// What other languages call these types.
const FOREIGN_NAMES: [(&str, &str); 8] = [
    ("str", "string"),
    ("boolean", "bool"),
    ("int", "number"),
    ("integer", "number"),
    ("float", "number"),
    ("num", "number"),
    ("array", "list"),
    ("dict", "map"),
];
const TYPES_HELP: &str =
    "write `string`, `number`, `bool`, `any`, or a constructor such as `list(string)`";

/// A variable also takes the spellings of Terraform 0.11.
pub(super) fn variable_type(cx: &mut Context, at: ExprRef) -> TypeAnnotation {
    let ty = match cx.expr(at) {
        Expr::Name(name) if name == "list" || name == "map" => legacy_type(name),
        Expr::String(name) if legacy_type(name) != TypeExpr::Invalid && cx.is_native(at.file) => {
            quoted_type(cx, at, name)
        }
        _ => read(cx, at),
    };
    TypeAnnotation { expr: at, ty }
}

pub(super) fn output_type(cx: &mut Context, at: ExprRef) -> TypeAnnotation {
    TypeAnnotation {
        expr: at,
        ty: read(cx, at),
    }
}

fn legacy_type(name: &str) -> TypeExpr {
    match name {
        "string" => TypeExpr::String,
        "list" => TypeExpr::List(Box::new(TypeExpr::Any)),
        "map" => TypeExpr::Map(Box::new(TypeExpr::Any)),
        _ => TypeExpr::Invalid,
    }
}

fn quoted_type(cx: &mut Context, at: ExprRef, name: &str) -> TypeExpr {
    if !cx.surely_reaches(QUOTED_TYPES_REMOVED) {
        return legacy_type(name);
    }
    let modern = if name == "string" {
        name.to_owned()
    } else {
        format!("{name}(any)")
    };
    let problem = StructureProblem::new(cx.place(at), "a type must not be in quotes");
    invalid(
        cx,
        problem
            .with_help(format!("write `{modern}`"))
            .with_replacement(modern),
    )
}

/// The parser's limit on nesting bounds the recursion.
fn read(cx: &mut Context, at: ExprRef) -> TypeExpr {
    let place = cx.place(at);
    let problem = |message: &str, help: &str| StructureProblem::new(place, message).with_help(help);
    match cx.expr(at) {
        Expr::Missing => TypeExpr::Invalid,
        Expr::Name(name) => match name.as_str() {
            "string" => TypeExpr::String,
            "number" => TypeExpr::Number,
            "bool" => TypeExpr::Bool,
            "any" => TypeExpr::Any,
            name if CONSTRUCTORS.contains(&name) => misused_constructor(cx, place, name),
            name => unknown_type(cx, place, name),
        },
        Expr::Call(call) => constructor(cx, at, call),
        Expr::String(_) if cx.is_native(at.file) => {
            invalid(cx, problem("a type must not be in quotes", TYPES_HELP))
        }
        Expr::Object(_) => invalid(
            cx,
            problem(
                "this is not a type",
                "put the attributes inside `object({ ... })`",
            ),
        ),
        Expr::Tuple(_) => invalid(
            cx,
            problem("this is not a type", "write `list(...)` or `tuple([...])`"),
        ),
        Expr::Parenthesized(inner) if !cx.surely_reaches(PARENTHESES_REJECTED) => {
            read(cx, at.with(*inner))
        }
        Expr::Parenthesized(_) => invalid(
            cx,
            problem("a type cannot stand in parentheses", "remove them"),
        ),
        _ => invalid(cx, problem("this is not a type", TYPES_HELP)),
    }
}

fn constructor(cx: &mut Context, at: ExprRef, call: &Call) -> TypeExpr {
    let (name, place) = (call.name.text.as_str(), cx.place(at));
    if name == OPTIONAL {
        let problem = StructureProblem::new(
            place,
            "`optional` can only wrap the type of an object's attribute",
        );
        return invalid(
            cx,
            problem.with_help("to make a whole variable optional, give it a `default`"),
        );
    }
    if KEYWORDS.contains(&name) {
        let problem = StructureProblem::new(place, format!("`{name}` takes no arguments"));
        return invalid(cx, problem.with_help(format!("write just `{name}`")));
    }
    if !CONSTRUCTORS.contains(&name) {
        return unknown_type(
            cx,
            Place {
                span: call.name.span,
                ..place
            },
            name,
        );
    }
    let [argument] = call.arguments[..] else {
        return misused_constructor(cx, place, name);
    };
    let argument = at.with(argument);
    match (name, cx.expr(argument)) {
        (_, Expr::Missing) => TypeExpr::Invalid,
        ("list", _) => TypeExpr::List(Box::new(read(cx, argument))),
        ("set", _) => TypeExpr::Set(Box::new(read(cx, argument))),
        ("map", _) => TypeExpr::Map(Box::new(read(cx, argument))),
        ("tuple", Expr::Tuple(items)) => {
            TypeExpr::Tuple(items.iter().map(|item| read(cx, at.with(*item))).collect())
        }
        ("object", Expr::Object(items)) => object(cx, at, items),
        _ => misused_constructor(cx, place, name),
    }
}

fn object(cx: &mut Context, at: ExprRef, items: &[ObjectItem]) -> TypeExpr {
    let mut attributes: Vec<_> = items
        .iter()
        .filter_map(|item| attribute(cx, at.with(item.key), at.with(item.value)))
        .collect();
    if attributes.len() < items.len() {
        // Without one of its names, the object would make every use of that attribute look wrong.
        return TypeExpr::Invalid;
    }
    attributes.sort_by(|left, right| left.name.cmp(&right.name));
    attributes.dedup_by(|later, earlier| {
        let is_repeat = later.name == earlier.name;
        if is_repeat && cx.surely_reaches(REPEATED_ATTRIBUTES_REJECTED) {
            cx.report_duplicate(
                &format!("attribute {}", quoted(&later.name)),
                cx.place(later.key),
                cx.place(earlier.key),
            );
            earlier.ty = TypeExpr::Invalid;
            earlier.optional |= later.optional;
        } else if is_repeat {
            // The last type wins, but `optional` and its default stay from any of them.
            earlier.ty = later.ty.clone();
            earlier.optional |= later.optional;
            earlier.default = later.default.or(earlier.default);
        }
        is_repeat
    });
    TypeExpr::Object(attributes)
}

fn attribute(cx: &mut Context, key: ExprRef, value: ExprRef) -> Option<AttributeType> {
    let name = literal::key(cx.expr(key));
    if !matches!(cx.expr(key), Expr::Key(_) | Expr::Missing) {
        let problem = StructureProblem::new(
            cx.place(key),
            "an attribute of an object type needs a bare name",
        );
        cx.report(
            match name.filter(|name| literal::is_identifier(name) && cx.is_native(key.file)) {
                Some(name) => problem
                    .with_help("remove the quotes")
                    .with_replacement(name.clone()),
                None => problem.with_help("for other keys, use `map(...)`"),
            },
        );
    }
    let (ty, optional, default) = match cx.expr(value) {
        Expr::Call(call) if call.name.text == OPTIONAL => match call.arguments[..] {
            [ty] => (read(cx, value.with(ty)), true, None),
            [ty, default] => (read(cx, value.with(ty)), true, Some(value.with(default))),
            _ => {
                let problem = StructureProblem::new(
                    cx.place(value),
                    "`optional` takes a type and at most one default",
                );
                (
                    invalid(
                        cx,
                        problem.with_help("write it like `optional(number, 80)`"),
                    ),
                    true,
                    None,
                )
            }
        },
        Expr::Call(call) => (
            read(cx, value),
            closest(&call.name.text, [OPTIONAL]).is_some(),
            None,
        ),
        _ => (read(cx, value), false, None),
    };
    Some(AttributeType {
        name: name?.clone(),
        key,
        ty,
        optional,
        default,
    })
}

fn misused_constructor(cx: &mut Context, place: Place, name: &str) -> TypeExpr {
    let (needs, example) = match name {
        "object" => (
            "its attributes in braces",
            "object({ name = string })".to_owned(),
        ),
        "tuple" => (
            "its element types in brackets",
            "tuple([string, number])".to_owned(),
        ),
        _ => ("exactly one element type", format!("{name}(string)")),
    };
    let problem = StructureProblem::new(place, format!("`{name}` needs {needs}"));
    invalid(cx, problem.with_help(format!("write it like `{example}`")))
}

fn unknown_type(cx: &mut Context, place: Place, name: &str) -> TypeExpr {
    let problem = StructureProblem::new(place, format!("unknown type {}", quoted(name)));
    let foreign = FOREIGN_NAMES
        .iter()
        .find(|(foreign, _)| foreign.eq_ignore_ascii_case(name))
        .map(|(_, ours)| *ours);
    let problem = match foreign.or_else(|| {
        closest(
            name,
            KEYWORDS.into_iter().chain(CONSTRUCTORS).chain([OPTIONAL]),
        )
    }) {
        Some(meant) => cx.suggest(problem, name, meant),
        None => problem.with_help(TYPES_HELP),
    };
    invalid(cx, problem)
}

fn invalid(cx: &mut Context, problem: StructureProblem) -> TypeExpr {
    cx.report_unknown(problem);
    TypeExpr::Invalid
}

/// Reads a type that is written inside an expression, as the second argument of `convert` is.
pub fn read_type(module: &crate::Module, at: ExprRef) -> TypeExpr {
    read(&mut Context::new(module), at)
}
