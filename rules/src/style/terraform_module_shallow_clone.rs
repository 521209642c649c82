//! A pinned Git module that is cloned with all its history.

use std::ops::RangeInclusive;

use tflint_parser::Span;
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety};

use super::code::Code;
use super::repository::{Repository, System};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_module_shallow_clone",
    page: include_str!("terraform_module_shallow_clone.md"),
    check: Check::Style(warning(Preset::None, check)),
};

/// From the shortest abbreviation that Git takes to a whole SHA-256.
const COMMIT_DIGITS: RangeInclusive<usize> = 4..=64;
const QUALIFIERS: [&str; 5] = ["refs/", "tags/", "heads/", "remotes/", "origin/"];

fn check(cx: &Context) -> Drafts {
    let drafts = cx.module.calls.iter().filter_map(|call| {
        let repository = Repository::of(call).filter(|it| it.system == System::Git && it.address.has_host())?;
        let (revision, depth) = (repository.address.parameter("ref")?, repository.address.parameter("depth"));
        // Git can clone a branch or a tag shallowly, and nothing else.
        let is_commit = COMMIT_DIGITS.contains(&revision.len()) && revision.bytes().all(|it| it.is_ascii_hexdigit());
        if is_commit || depth == Some("1") {
            return None;
        }
        let message = format!("module `{}` is cloned with its history", call.name);
        let draft = Draft::new(cx.at_expr(repository.source), message);
        if !is_plain_name(revision) {
            return Some(
                draft.help("set `depth=1` in the source's query, and `ref` to the bare name of a tag or branch"),
            );
        }
        let repair = depth.is_none().then(|| add_depth(cx, &repository)).flatten();
        Some(draft.help("set `depth=1` in the source's query").repair(repair))
    });
    Ok(drafts.collect())
}

/// A shallow clone gives the name to `git clone --branch`, which takes less than `git checkout` does.
fn is_plain_name(revision: &str) -> bool {
    revision != "HEAD"
        && !revision.contains(['~', '^', '@'])
        && !QUALIFIERS.iter().any(|it| revision.starts_with(it))
}

fn add_depth(cx: &Context, repository: &Repository) -> Option<Repair> {
    let code = Code::new(cx, repository.source.file);
    let source = code.tree.span(repository.source.id);
    let query = source.start as usize + code.text(source).find('?')? + 1;
    code.repair(
        Safety::Safe,
        "add `depth=1`",
        [(Span::new(query, query), "depth=1&")],
    )
}
