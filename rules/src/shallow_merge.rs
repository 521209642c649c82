use tflint_infer::{Event, Problem};
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::support::{and_list, origin_of};

pub(crate) static RULE: Rule = Rule {
    name: "shallow_merge",
    page: include_str!("shallow_merge.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::ShallowMerge { key, lost, earlier } = &event.problem else {
        return None;
    };
    let location = cx.at_site(event.site);
    Some(
        Draft::new(
            location,
            format!(
                "merge() replaces all of `{key}`, so it loses {}",
                and_list(lost)
            ),
        )
        .related(
            origin_of(cx, *earlier, location),
            "this object is replaced, not merged",
        )
        .help(format!(
            "merge that level too: {key} = merge(a.{key}, b.{key})"
        )),
    )
}
