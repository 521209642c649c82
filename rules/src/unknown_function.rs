use tflint_infer::{Event, Evidence, Problem, UnknownFunctionReason};
use tflint_module::Dialect;
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Repair, Rule};

use crate::support::{Code, did_you_mean};

pub(crate) static RULE: Rule = Rule {
    name: "unknown_function",
    page: include_str!("unknown_function.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::UnknownFunction { name, reason } = &event.problem else {
        return None;
    };
    Some(word(cx, event, name, reason))
}

fn tool(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Terraform {
        "Terraform"
    } else {
        "OpenTofu"
    }
}

pub(crate) fn word(
    cx: &Context,
    event: &Event,
    name: &str,
    reason: &UnknownFunctionReason,
) -> Draft {
    let code = Code::of(cx, event);
    let name_location = code.and_then(|code| Some(code.location_of(code.call()?.name.span)));
    let draft = |message: String| {
        Draft::new(
            name_location.unwrap_or_else(|| cx.at_site(event.site)),
            message,
        )
    };
    match reason {
        UnknownFunctionReason::NoSuchName { .. } if matches!(name, "type" | "typeof") => {
            let message = if name == "type" {
                "type() exists only in `terraform console`"
            } else {
                "there is no function typeof()"
            };
            let value = code
                .and_then(|code| code.arguments().first().map(|it| it.brief()))
                .unwrap_or_else(|| "x".to_owned());
            let advice = format!(
                "to accept one value or a list, write flatten([{value}]); to test for a string, write can(tostring({value}))"
            );
            draft(message.to_owned()).help(advice)
        }
        UnknownFunctionReason::NoSuchName { suggestion } => {
            let draft = draft(format!("there is no function {name}()"));
            let Some(meant) = terraform_name_for(name).or(suggestion.as_deref()) else {
                return draft;
            };
            let repair = code
                .zip(name_location)
                .filter(|_| !name.contains("::"))
                .map(|(code, location)| {
                    Repair::replace(
                        code.safety_of_mending(event),
                        format!("write {meant}"),
                        location,
                        meant,
                    )
                });
            draft.help(did_you_mean(meant)).repair(repair)
        }
        UnknownFunctionReason::Removed => {
            let draft = draft(format!("{name}() was removed in Terraform 0.15"));
            match code.and_then(|code| Some((code, modern_form(code, name)?))) {
                Some((code, rewrite)) => {
                    rewrite.offer(draft, code.safety_of_mending(event), "for the same value")
                }
                None => draft.help(if name == "list" {
                    "write tolist([...])"
                } else {
                    "write tomap({ key = value })"
                }),
            }
        }
        UnknownFunctionReason::TooNew {
            dialect,
            major,
            minor,
        } => {
            let allows = if event.evidence == Evidence::FailsOnOlderRelease {
                "also allows older releases"
            } else {
                "allows only older releases"
            };
            draft(format!(
                "{name}() needs {} {major}.{minor}, but `required_version` {allows}",
                tool(*dialect)
            ))
            .help(format!("write required_version = \">= {major}.{minor}\""))
        }
        UnknownFunctionReason::OnlyIn(dialect) => {
            let setting = tool(*dialect).to_lowercase();
            draft(format!("{name}() exists only in {}", tool(*dialect))).help(format!(
                "if you use that, put dialect = \"{setting}\" in .tflint-rs.toml"
            ))
        }
        UnknownFunctionReason::ProviderNotRequired { provider } => draft(format!(
            "{name}() needs the provider `{provider}` in this module's `required_providers`"
        ))
        .help(format!(
            "add {provider} = {{ source = \"...\" }} to required_providers"
        )),
    }
}

/// Names from other languages.
fn terraform_name_for(name: &str) -> Option<&'static str> {
    Some(match name {
        "toint" | "int" | "tofloat" | "number" => "tonumber",
        "str" | "string" => "tostring",
        "len" | "size" => "length",
        "tolower" | "lowercase" => "lower",
        "toupper" | "uppercase" => "upper",
        "unique" | "uniq" => "distinct",
        _ => return None,
    })
}

fn modern_form(call: Code, name: &str) -> Option<crate::support::Rewrite> {
    let arguments = call.arguments();
    if call.call()?.expands_last || (name == "map" && !arguments.len().is_multiple_of(2)) {
        return None;
    }
    Some(call.rewrite(|text| {
        if name == "list" {
            return format!(
                "tolist([{}])",
                arguments
                    .iter()
                    .map(|it| text(*it))
                    .collect::<Vec<_>>()
                    .join(", ")
            );
        }
        let key = |it: Code| {
            if matches!(it.expr(), Expr::String(_) | Expr::Template(_)) {
                text(it)
            } else {
                format!("({})", text(it))
            }
        };
        let items: Vec<String> = arguments
            .chunks(2)
            .map(|pair| format!("{} = {}", key(pair[0]), text(pair[1])))
            .collect();
        if items.is_empty() {
            "tomap({})".to_owned()
        } else {
            format!("tomap({{ {} }})", items.join(", "))
        }
    }))
}
