use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "missing_module",
    page: include_str!("missing_module.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::MissingModule { directory } = &event.problem else {
        return None;
    };
    let message = format!(
        "there is no module at {}",
        cx.shown_path(directory).display()
    );
    Some(
        Draft::new(cx.at_site(event.site), message)
            .help("a local source is relative to the directory of this file"),
    )
}
