use tflint_rule_api::{Check, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "unused_ignore",
    page: include_str!("unused_ignore.md"),
    check: Check::UnusedIgnore,
};
