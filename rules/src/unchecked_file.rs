use tflint_infer::Evidence;
use tflint_module::{FileRole, Problem, UnreadReason};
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
            UnreadReason::NotRegularFile => "it is not a regular file".to_owned(),
            UnreadReason::TooLarge { bytes, limit } => {
                format!(
                    "at {:.1} MiB it is past the size limit of {} MiB",
                    *bytes as f64 / f64::from(1 << 20),
                    limit >> 20
                )
            }
            UnreadReason::Io(reason) => reason.clone(),
        };
        // Links to tfvars files that a pipeline writes later are common.
        let is_expected = *reason == UnreadReason::DanglingLink
            && cx.module.file(place.file).role == FileRole::Values;
        let evidence = if is_expected {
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
        .collect()
}
