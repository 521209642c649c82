//! A module that is not laid out as main.tf, variables.tf and outputs.tf.

use tflint_rule_api::{Check, Context, Draft, Preset, Rule};

use super::code::{Code, is_whole, native_files};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_standard_module_structure",
    page: include_str!("terraform_standard_module_structure.md"),
    check: Check::Style(warning(Preset::All, check)),
};

fn check(cx: &Context) -> Drafts {
    let module = cx.module;
    let Some(first) = native_files(cx).next() else {
        return Ok(Vec::new());
    };
    let mut drafts = Vec::new();

    // Where there are blocks to move, the findings on them ask for the file.
    let expected = [
        (
            "main",
            true,
            "create it, as the place where a reader starts",
        ),
        (
            "variables",
            module.variables.is_empty() && is_whole(module),
            "create it, even if it stays empty",
        ),
        (
            "outputs",
            module.outputs.is_empty() && is_whole(module),
            "create it, even if it stays empty",
        ),
    ];
    for (stem, is_asked_for, help) in expected {
        if is_asked_for && !native_files(cx).any(|code| code.is_named(stem)) {
            let draft = Draft::new(first.top(), format!("this module has no {stem}.tf")).help(help);
            drafts.push(Draft {
                file_name: Some(format!("{stem}.tf")),
                ..draft
            });
        }
    }

    let variables = module
        .variables
        .iter()
        .map(|it| ("variables", &it.name, &it.declaration));
    let outputs = module
        .outputs
        .iter()
        .map(|it| ("outputs", &it.name, &it.declaration));
    for (stem, name, declaration) in variables.chain(outputs) {
        let code = Code::new(cx, declaration.file);
        if code.is_native() && !code.is_named(stem) {
            let message = format!(
                "{} `{name}` is outside {stem}.tf",
                declaration.block.kind.text
            );
            drafts.push(
                Draft::new(cx.at(declaration.header()), message)
                    .help(format!("move it to {stem}.tf")),
            );
        }
    }
    Ok(drafts)
}
