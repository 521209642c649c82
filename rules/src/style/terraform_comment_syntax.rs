//! Comments that start with `//`.

use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety};

use super::code::{between, native_files};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_comment_syntax",
    page: include_str!("terraform_comment_syntax.md"),
    check: Check::Style(warning(Preset::All, check)),
};

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    for code in native_files(cx) {
        for comment in code
            .tree
            .comments
            .iter()
            .filter(|it| code.text(**it).starts_with("//"))
        {
            let marker = code.at(between(comment.start, comment.start + 2));
            let draft =
                Draft::new(marker, "this comment starts with `//`").help("start it with `#`");
            drafts.push(draft.repair(Repair::replace(
                Safety::Safe,
                "replace `//` with `#`",
                marker,
                "#",
            )));
        }
    }
    Ok(drafts)
}
