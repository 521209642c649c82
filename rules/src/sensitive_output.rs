use tflint_infer::{Circumstance, Event, Evidence, Problem, Sink};
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::Marks;

use crate::support::{declare_sensitive, with_marked_part};

pub(crate) static RULE: Rule = Rule {
    name: "sensitive_output",
    page: include_str!("sensitive_output.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Sensitive { sink, value } = &event.problem else {
        return None;
    };
    let draft = |message: String| {
        let draft = Draft::new(cx.at_site(event.site), message);
        with_marked_part(cx, draft, value, Marks::SENSITIVE, "sensitive")
    };
    let Sink::Output { name } = sink else {
        let draft = draft("the `id` of an import must not be sensitive".to_owned());
        return Some(draft.help("if the id is no secret, wrap it in nonsensitive()"));
    };
    let mut draft = draft(format!(
        "the output `{name}` holds a sensitive value, and is not declared sensitive"
    ));
    // A caller would see the whole output become sensitive.
    let is_root = matches!(
        event.evidence,
        Evidence::AlwaysFails | Evidence::FailsForGivenInputs
    );
    let safety = if is_root {
        Safety::Safe
    } else {
        Safety::Unsafe
    };
    if event.evidence == Evidence::FailsSometimes(Circumstance::Run) {
        draft = draft.note("Terraform refuses it when this module is run as a root.");
    }
    let help = if value.marks.contains(Marks::SENSITIVE) {
        "add sensitive = true"
    } else {
        "add sensitive = true, or output only the parts that are needed"
    };
    draft.repairs = declare_sensitive(cx, event, safety).unwrap_or_default();
    Some(draft.help(help))
}
