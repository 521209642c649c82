use tflint_infer::Evidence;
use tflint_module::Problem;
use tflint_rule_api::{Check, Context, Draft, Repair, Rule, Safety};

pub(crate) static RULE: Rule = Rule {
    name: "invalid_structure",
    page: include_str!("invalid_structure.md"),
    check: Check::Loading(check),
};

fn check(cx: &Context) -> Vec<(Evidence, Draft)> {
    let word = |problem: &Problem| {
        let Problem::Structure(problem) = problem else {
            return None;
        };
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
        Some((Evidence::AlwaysFails, draft.repair(repair)))
    };
    cx.module.problems.iter().filter_map(word).collect()
}
