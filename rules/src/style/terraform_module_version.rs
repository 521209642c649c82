//! A module from a registry, at any version.

use tflint_builtins::regex_matches;
use tflint_module::{AddressKind, Call, ModuleSource, address_kind};
use tflint_parser::Expr;
use tflint_rule_api::{Check, Context, Draft, Preset, Rule, Style};

use super::options::Options;
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_module_version",
    page: include_str!("terraform_module_version.md"),
    check: Check::Style(Style {
        options: &["exact"],
        ..warning(Preset::Recommended, check)
    }),
};

/// Three numbers, with no operator but `=`.
const ONE_RELEASE: &str = r"^\s*=?\s*\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]+)?\s*$";

fn check(cx: &Context) -> Drafts {
    let must_be_exact = Options(cx.options(RULE.name))
        .flag("exact")?
        .unwrap_or(false);
    let drafts = cx
        .module
        .calls
        .iter()
        .filter(|call| is_from_registry(call))
        .filter_map(|call| {
            match call
                .version
                .map(|version| (version, cx.module.expr(version)))
            {
                None | Some((_, Expr::Null)) => {
                    let message = format!(
                        "module `{}` comes from a registry and has no `version`",
                        call.name
                    );
                    Some(
                        Draft::new(cx.at(call.declaration.header()), message)
                            .help("add one, as in `version = \"1.2.0\"`"),
                    )
                }
                Some((version, Expr::String(text)))
                    if must_be_exact && regex_matches(ONE_RELEASE, text) == Ok(false) =>
                {
                    let message = format!(
                        "the version of module `{}` is not one exact release",
                        call.name
                    );
                    Some(
                        Draft::new(cx.at_expr(version), message)
                            .help("write three numbers, as in \"1.2.0\""),
                    )
                }
                Some(_) => None,
            }
        });
    Ok(drafts.collect())
}

fn is_from_registry(call: &Call) -> bool {
    matches!(&call.source, ModuleSource::Remote(address) if address_kind(address) == Some(AddressKind::Registry))
}
