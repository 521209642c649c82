use tflint_infer::Evidence;
use tflint_module::Place;
use tflint_parser::ParseErrorKind;
use tflint_rule_api::{Check, Context, Draft, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "syntax_error",
    page: include_str!("syntax_error.md"),
    check: Check::Loading(check),
};

fn check(cx: &Context) -> Vec<(Evidence, Draft)> {
    parse_errors(cx, ParseErrorKind::Syntax)
        .map(|draft| (Evidence::AlwaysFails, draft))
        .collect()
}

pub(crate) fn parse_errors(cx: &Context, kind: ParseErrorKind) -> impl Iterator<Item = Draft> {
    cx.module.file_ids().flat_map(move |file| {
        let errors = cx
            .module
            .file(file)
            .tree
            .errors
            .iter()
            .filter(move |error| error.kind == kind);
        errors.map(move |error| Draft {
            help: error.help.clone(),
            ..Draft::new(
                cx.at(Place {
                    file,
                    span: error.span,
                }),
                &error.message,
            )
        })
    })
}
