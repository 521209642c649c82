use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::support::did_you_mean;

pub(crate) static RULE: Rule = Rule {
    name: "missing_file",
    page: include_str!("missing_file.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::MissingFile {
        function,
        path,
        is_anchored,
        absent,
        similar,
    } = &event.problem
    else {
        return None;
    };
    let message = format!(
        "{function}() reads `{}`, which does not exist",
        cx.shown_path(path).display()
    );
    let mut draft =
        Draft::new(cx.at_site(event.site), message).label(format!("there is no `{absent}`"));
    if !is_anchored {
        draft = draft.note("A relative path starts where Terraform runs. One under path.module starts at the module.");
    }
    Some(draft.help(match similar {
        Some(name) => did_you_mean(name),
        None => "add the file or, if it is generated, name it in .gitignore".to_owned(),
    }))
}
