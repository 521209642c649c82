use tflint_infer::{Event, Evidence, Problem, UnknownFunctionReason};
use tflint_module::Dialect;
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Repair, Rule};

use crate::support::{Code, Rewrite, did_you_mean, safety_of_renaming};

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
                        code.safety_of_mending(event)
                            .max(safety_of_renaming(name, meant)),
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

fn modern_form(call: Code, name: &str) -> Option<Rewrite> {
    let arguments = call.arguments();
    if name == "list" {
        return call.with_arguments_in("tolist([", "])");
    }
    if call.call()?.expands_last || !arguments.len().is_multiple_of(2) {
        return None;
    }
    let is_broken = arguments
        .windows(2)
        .any(|pair| pair[0].text_up_to(pair[1]).contains('\n'));
    let items = |text: &dyn Fn(Code) -> String| -> Vec<String> {
        let key = |key: Code| match key.expr() {
            Expr::String(_) | Expr::Template(_) => text(key),
            _ => format!("({})", text(key)),
        };
        let pairs = arguments.chunks(2);
        pairs
            .map(|pair| format!("{} = {}", key(pair[0]), text(pair[1])))
            .collect()
    };
    let on_one_line = call.rewrite(|text| match items(text).join(", ").as_str() {
        "" => "tomap({})".to_owned(),
        items => format!("tomap({{ {items} }})"),
    });
    if !is_broken {
        return Some(on_one_line);
    }
    let indent = call.indent();
    let separator = format!("\n{indent}  ");
    let spread = call.rewrite(|text| {
        format!(
            "tomap({{{separator}{}\n{indent}}})",
            items(text).join(&separator)
        )
    });
    Some(spread.described_as(on_one_line))
}
