use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::support::origin_of;

pub(crate) static RULE: Rule = Rule {
    name: "null_overrides_default",
    page: include_str!("null_overrides_default.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let location = cx.at_site(event.site);
    match &event.problem {
        Problem::ErasedDefault { key, default, null } => Some(
            Draft::new(location, format!("merge() replaces the default of `{key}` with null when that optional attribute is left out"))
                .label("a later null wins")
                .related(origin_of(cx, null.origin, location), "left out, this attribute still exists, as null")
                .related(origin_of(cx, default.origin, location).filter(|_| !default.holds_secret()), "this default is lost")
                .help(format!(
                    "put the default in the type, as in optional({}, {}), or merge {{ for k, v in ... : k => v if v != null }}",
                    null.ty().brief(),
                    default.brief_literal().unwrap_or_else(|| "...".to_owned())
                )),
        ),
        Problem::NullSkipsDefault { variable, default } => {
            let callee = cx.in_module(variable.module);
            let declared = callee.module.variables[variable.index].default.map(|expr| callee.at_expr(expr));
            let default = default.brief_literal().map_or_else(|| "its default".to_owned(), |it| format!("its default {it}"));
            Some(
                Draft::new(location, format!("`{}` gets null here, not {default}", variable.name))
                    .related(declared, "used only when the argument is left out")
                    .help("for the default, leave the argument out, or set nullable = false on the variable"),
            )
        }
        _ => None,
    }
}
