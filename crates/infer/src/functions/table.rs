//! The functions whose result depends on the shape of their arguments. Those on known scalars are in `builtins`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tflint_builtins::Availability;
use tflint_types::{Shape, Type, Value};

use super::{Call, Outcome, conversions, files, mappings, marks, merge, sequences, sets};
use crate::eval::Evaluator;

pub(super) struct Function {
    name: &'static str,
    pub parameters: Vec<Parameter<'static>>,
    pub required: usize,
    /// The last parameter may be repeated.
    pub is_variadic: bool,
    pub totality: Totality,
    pub availability: Availability,
    pub body: Body,
}

type Body = fn(&mut Evaluator, &Call) -> Outcome;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Totality {
    /// It succeeds whenever its arguments fit, or its body says when it may not.
    Total,
    Partial,
}

#[derive(Clone)]
pub(super) struct Parameter<'a> {
    pub name: &'a str,
    pub accepts: Accepts,
    pub nullable: bool,
}

#[derive(Clone)]
pub(super) enum Accepts {
    Any,
    /// The argument is converted to it.
    Type(Type),
    Sequence,
    ListOrTuple,
    Mapping,
}

impl<'a> Parameter<'a> {
    pub fn of_builtin(it: &'a tflint_builtins::Parameter) -> Self {
        Parameter {
            name: it.name,
            accepts: Accepts::of(it.ty()),
            nullable: it.nullable,
        }
    }

    pub fn of_provider(it: &'a tflint_schemas::Parameter) -> Self {
        Parameter {
            name: &it.name,
            accepts: Accepts::of(it.ty.clone()),
            nullable: it.nullable,
        }
    }
}

impl Accepts {
    /// Whether the value surely fits as it is. Most arguments do.
    pub fn takes_unchanged(&self, value: &Value) -> bool {
        match (self, &value.shape) {
            (Accepts::Sequence, Shape::Sequence(_)) | (Accepts::Mapping, Shape::Mapping(_)) => true,
            (Accepts::Type(Type::String), Shape::String(_)) => {
                value.has_exact_type() && value.after_apply.is_none()
            }
            _ => false,
        }
    }

    fn of(ty: Type) -> Accepts {
        if ty == Type::Dynamic {
            Accepts::Any
        } else {
            Accepts::Type(ty)
        }
    }
}

impl Function {
    fn new<const N: usize>(
        name: &'static str,
        parameters: [Parameter<'static>; N],
        totality: Totality,
        body: Body,
    ) -> Self {
        let availability = Availability {
            terraform: Some((0, 12)),
            opentofu: Some((1, 6)),
        };
        Function {
            name,
            parameters: parameters.into(),
            required: N,
            is_variadic: false,
            totality,
            availability,
            body,
        }
    }

    fn variadic(self, required: usize) -> Self {
        Function {
            is_variadic: true,
            required,
            ..self
        }
    }

    fn required(self, required: usize) -> Self {
        Function { required, ..self }
    }

    fn since(self, terraform: (u64, u64), opentofu: Option<(u64, u64)>) -> Self {
        Function {
            availability: Availability {
                terraform: Some(terraform),
                opentofu,
            },
            ..self
        }
    }

    pub fn max_arguments(&self) -> Option<usize> {
        (!self.is_variadic).then_some(self.parameters.len())
    }
}

static FUNCTIONS: LazyLock<FxHashMap<&'static str, Function>> = LazyLock::new(|| {
    use Totality::{Partial, Total};
    const ALWAYS: Option<(u64, u64)> = Some((1, 6));
    let takes = |accepts: Accepts| {
        move |name| Parameter {
            name,
            accepts: accepts.clone(),
            nullable: false,
        }
    };
    let typed = |ty: Type| takes(Accepts::Type(ty));
    let nullable = |name| Parameter {
        name,
        accepts: Accepts::Any,
        nullable: true,
    };
    let (any, sequence) = (takes(Accepts::Any), takes(Accepts::Sequence));
    let (ordered, mapping) = (takes(Accepts::ListOrTuple), takes(Accepts::Mapping));
    let (string, number) = (typed(Type::String), typed(Type::Number));
    let (list, set) = (
        typed(Type::list(Type::Dynamic)),
        typed(Type::set(Type::Dynamic)),
    );
    let (strings, bools) = (
        typed(Type::list(Type::String)),
        typed(Type::list(Type::Bool)),
    );
    let lists_by_key = typed(Type::map(Type::list(Type::String)));
    [
        Function::new("alltrue", [bools("list")], Total, sequences::all_true)
            .since((0, 14), ALWAYS),
        Function::new("anytrue", [bools("list")], Total, sequences::any_true)
            .since((0, 14), ALWAYS),
        Function::new(
            "chunklist",
            [list("list"), number("size")],
            Partial,
            sequences::chunk_list,
        ),
        Function::new(
            "coalesce",
            [nullable("value")],
            Total,
            conversions::coalesce,
        )
        .variadic(1),
        Function::new(
            "coalescelist",
            [nullable("list")],
            Partial,
            sequences::coalesce_list,
        )
        .variadic(1),
        Function::new("compact", [strings("list")], Total, sequences::compact),
        Function::new("concat", [ordered("list")], Total, sequences::concat).variadic(1),
        Function::new(
            "contains",
            [sequence("list"), any("value")],
            Total,
            sequences::contains,
        ),
        Function::new(
            "convert",
            [nullable("value"), any("type")],
            Partial,
            conversions::unknown,
        )
        .since((1, 15), None),
        Function::new("distinct", [list("list")], Total, sequences::distinct),
        Function::new(
            "element",
            [ordered("list"), number("index")],
            Partial,
            sequences::element,
        ),
        Function::new(
            "ephemeralasnull",
            [nullable("value")],
            Total,
            marks::ephemeral_as_null,
        )
        .since((1, 10), Some((1, 11))),
        Function::new("fileexists", [string("path")], Total, files::file_exists),
        Function::new(
            "fileset",
            [string("path"), string("pattern")],
            Total,
            files::file_set,
        ),
        Function::new("flatten", [sequence("list")], Total, sequences::flatten),
        Function::new(
            "index",
            [ordered("list"), any("value")],
            Partial,
            sequences::index,
        ),
        Function::new(
            "issensitive",
            [nullable("value")],
            Total,
            marks::is_sensitive,
        )
        .since((1, 8), Some((1, 7))),
        Function::new("keys", [mapping("map")], Total, mappings::keys),
        Function::new("length", [any("value")], Total, mappings::length),
        Function::new(
            "lookup",
            [mapping("map"), string("key"), nullable("default")],
            Total,
            mappings::lookup,
        )
        .required(2),
        Function::new(
            "matchkeys",
            [list("values"), list("keys"), list("searchset")],
            Partial,
            sets::match_keys,
        ),
        Function::new("merge", [nullable("map")], Total, merge::merge).variadic(0),
        Function::new(
            "nonsensitive",
            [nullable("value")],
            Total,
            marks::nonsensitive,
        )
        .since((0, 14), ALWAYS),
        Function::new("one", [sequence("list")], Partial, sequences::one).since((0, 15), ALWAYS),
        Function::new("reverse", [sequence("list")], Total, sequences::reverse),
        Function::new("sensitive", [nullable("value")], Total, marks::sensitive)
            .since((0, 14), ALWAYS),
        Function::new("setintersection", [set("set")], Partial, sets::intersection).variadic(1),
        Function::new("setproduct", [sequence("set")], Partial, sets::product).variadic(2),
        Function::new("setsubtract", [set("a"), set("b")], Partial, sets::subtract),
        Function::new("setunion", [set("set")], Partial, sets::union).variadic(1),
        Function::new(
            "slice",
            [ordered("list"), number("start"), number("end")],
            Partial,
            sequences::slice,
        ),
        Function::new("sum", [sequence("list")], Partial, sequences::sum).since((0, 13), ALWAYS),
        Function::new(
            "templatefile",
            [string("path"), mapping("vars")],
            Total,
            files::template_file,
        ),
        Function::new(
            "templatestring",
            [string("template"), mapping("vars")],
            Partial,
            files::template_string,
        )
        .since((1, 9), Some((1, 7))),
        Function::new("tobool", [nullable("value")], Total, conversions::to_type),
        Function::new("tolist", [nullable("value")], Total, conversions::to_type),
        Function::new("tomap", [nullable("value")], Total, conversions::to_type),
        Function::new("tonumber", [nullable("value")], Total, conversions::to_type),
        Function::new("toset", [nullable("value")], Total, conversions::to_type),
        Function::new("tostring", [nullable("value")], Total, conversions::to_type),
        Function::new(
            "transpose",
            [lists_by_key("map")],
            Partial,
            mappings::transpose,
        ),
        Function::new("values", [mapping("map")], Total, mappings::values),
        Function::new(
            "zipmap",
            [strings("keys"), ordered("values")],
            Partial,
            mappings::zip_map,
        ),
    ]
    .into_iter()
    .map(|function| (function.name, function))
    .collect()
});

pub(super) fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.keys().copied()
}

/// Whether the elements of a converted argument come out again, so that a change to them can be seen.
pub(super) fn keeps_elements(name: &str) -> bool {
    matches!(
        name,
        "chunklist"
            | "compact"
            | "distinct"
            | "setintersection"
            | "setsubtract"
            | "setunion"
            | "sort"
    )
}
