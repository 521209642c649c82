use tflint_infer::Evidence;
use tflint_module::{Problem, StructureProblem};
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_structure",
    page: include_str!("invalid_structure.md"),
    check: Check::Loading(check),
};

fn check(cx: &Context) -> Vec<(Evidence, Draft)> {
    let mut findings = Vec::new();
    for problem in &cx.module.problems {
        if let Problem::Structure(problem) = problem {
            findings.push((Evidence::AlwaysFails, word(cx, problem)));
        }
    }
    for problem in &cx.module.terraform_only_problems {
        let note =
            "OpenTofu 1.8 and later accept it. If you use that, set `dialect = \"opentofu\"`.";
        findings.push((Evidence::FailsOnTerraform, word(cx, problem).note(note)));
    }
    findings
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
    let repair = problem.replacement.as_ref().map(|text| {
        Repair::replace(
            Safety::Safe,
            format!("write {text}"),
            location,
            text.as_str(),
        )
    });
    draft.repair(repair)
}
