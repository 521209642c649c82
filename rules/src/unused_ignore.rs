use tflint_engine::{Check, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "unused_ignore",
    page: include_str!("unused_ignore.md"),
    check: Check::UnusedIgnore,
};
