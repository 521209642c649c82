use rustc_hash::FxHashSet;
use tflint_infer::{Evidence, Unresolved};
use tflint_module::{Problem, UnreadReason};
use tflint_parser::ParseErrorKind;
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::syntax_error::parse_errors;

pub(crate) static RULE: Rule = Rule {
    name: "unchecked_file",
    page: include_str!("unchecked_file.md"),
    check: Check::Loading(check),
};

fn check(cx: &Context) -> Vec<(Evidence, Draft)> {
    let unread = cx.module.problems.iter().filter_map(|problem| {
        let Problem::Unread { place, reason, .. } = problem else {
            return None;
        };
        let why = match reason {
            UnreadReason::DanglingLink => {
                "it is a link to something that does not exist".to_owned()
            }
            UnreadReason::TooLarge { bytes, limit } => {
                format!(
                    "at {:.1} MiB it is past the size limit of {} MiB",
                    *bytes as f64 / f64::from(1 << 20),
                    limit >> 20
                )
            }
            other => other.to_string(),
        };
        let evidence = if reason.is_expected(cx.module.file(place.file).role) {
            Evidence::MayBeIntended
        } else {
            Evidence::Unchecked
        };
        Some((
            evidence,
            Draft::new(cx.at(*place), format!("this file was not checked: {why}")),
        ))
    });
    let note =
        "This is a limit of tflint-rs, so the block was not checked. Terraform may accept it.";
    unread
        .chain(
            parse_errors(cx, ParseErrorKind::Limit)
                .map(|draft| (Evidence::Unchecked, draft.note(note))),
        )
        .chain(absent_submodules(cx))
        .collect()
}

/// One for each submodule, at the first call into it.
fn absent_submodules(cx: &Context) -> Vec<(Evidence, Draft)> {
    let mut seen = FxHashSet::default();
    let mut drafts = Vec::new();
    for (call, reason) in cx.unresolved_calls() {
        if let (Unresolved::AbsentSubmodule(submodule), Some(source)) =
            (reason, call.source_argument)
            && seen.insert(submodule)
        {
            let message = format!(
                "calls into `{}` were not checked: that git submodule is not checked out",
                cx.shown_path(submodule).display()
            );
            let draft =
                Draft::new(cx.at_expr(source), message).help("run `git submodule update --init`");
            drafts.push((Evidence::MayBeIntended, draft));
        }
    }
    drafts
}
