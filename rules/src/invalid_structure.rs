use tflint_infer::{Circumstance, Evidence};
use tflint_module::{Problem, StructureProblem};
use tflint_parser::is_identifier;
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};

use crate::support::safety_of_renaming;

pub(crate) static RULE: Rule = Rule {
    name: "invalid_structure",
    page: include_str!("invalid_structure.md"),
    check: Check::Loading(check),
};

fn check(cx: &Context) -> Vec<(Evidence, Draft)> {
    let mut findings = Vec::new();
    for problem in &cx.module.problems {
        if let Problem::Structure(problem) = problem {
            let draft = word(cx, problem);
            findings.push(if is_in_ignored_backend(cx, problem) {
                let note = "Terraform ignores a called module's backend, so it fails only when run on its own.";
                (Evidence::FailsSometimes(Circumstance::Reached), draft.note(note))
            } else {
                (Evidence::AlwaysFails, draft)
            });
        }
    }
    for problem in &cx.module.terraform_only_problems {
        let note =
            "OpenTofu 1.8 and later accept it. If you use that, set `dialect = \"opentofu\"`.";
        findings.push((Evidence::FailsOnTerraform, word(cx, problem).note(note)));
    }
    findings
}

fn is_in_ignored_backend(cx: &Context, problem: &StructureProblem) -> bool {
    let place = problem.place;
    let mut backends = cx.module.backends();
    // The header as a whole is at fault only in what loading rejects anywhere, such as a second backend.
    cx.is_called()
        && backends.any(|backend| {
            backend.file == place.file
                && backend.block.span.contains(place.span)
                && backend.header() != place
        })
}

fn word(cx: &Context, problem: &StructureProblem) -> Draft {
    let location = cx.at(problem.place);
    let mut draft = Draft {
        help: problem.help.clone(),
        ..Draft::new(location, &problem.message)
    };
    if let Some((place, label)) = &problem.related {
        draft = draft.related(cx.at(*place), label);
    }
    let repair = problem.replacement.as_deref().map(|text| {
        let safety = safety_of_replacing(cx.text(location), text);
        Repair::replace(safety, format!("write {text}"), location, text)
    });
    draft.repair(repair)
}

/// What is not a name is the modern spelling of what was written.
fn safety_of_replacing(written: &str, meant: &str) -> Safety {
    let written = written.trim_matches('"');
    let meant = meant.trim_matches('"');
    if written != meant && is_identifier(meant) {
        safety_of_renaming(written, meant)
    } else {
        Safety::Safe
    }
}
