use tflint_infer::{Event, NameKind, Problem, ReferenceProblem};
use tflint_module::{ResourceMode, closest};
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::support::{Code, and_list, did_you_mean, safety_of_renaming};

pub(crate) static RULE: Rule = Rule {
    name: "undeclared_reference",
    page: include_str!("undeclared_reference.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Reference(problem) = &event.problem else {
        return None;
    };
    let (message, advice, replacement) = match problem {
        ReferenceProblem::Undeclared {
            kind,
            name,
            suggestion,
            ..
        } => {
            let (message, advice) = undeclared(*kind, name);
            (message, advice, suggestion.clone())
        }
        ReferenceProblem::OutOfScope { root, iterator } => {
            let (place, advice) = match (root.as_str(), iterator) {
                ("each", Some(it)) => (
                    "a resource or module with `for_each`",
                    format!("in this dynamic block, write {it}.key or {it}.value"),
                ),
                ("each", None) => (
                    "a resource or module with `for_each`",
                    "add `for_each`, or use a dynamic block".to_owned(),
                ),
                ("count", _) => (
                    "a resource or module with `count`",
                    "with `for_each`, use each.key".to_owned(),
                ),
                _ => (
                    "a provisioner, a connection or a postcondition",
                    "refer to what the value is made from".to_owned(),
                ),
            };
            (format!("`{root}` exists only inside {place}"), advice, None)
        }
        ReferenceProblem::InCheck { name, check } => (
            format!("`{name}` exists only inside the check `{check}`"),
            "move the `data` block to the top level".to_owned(),
            None,
        ),
        ReferenceProblem::NoSuchMember {
            root,
            name,
            members,
        } => {
            let near =
                closest(name, members.iter().copied()).map(|member| format!("{root}.{member}"));
            let message = format!("`{root}` has no `{name}`, only {}", and_list(*members));
            (
                message,
                format!("write {root}.{}", members[0]),
                near.or_else(|| (root == "each").then(|| format!("each.value.{name}"))),
            )
        }
        ReferenceProblem::Incomplete { root, suggestion } => {
            let is_keyword = matches!(
                root.as_str(),
                "var" | "local" | "module" | "data" | "each" | "count" | "path"
            );
            let advice = if is_keyword {
                format!("name one of them: {root}.NAME")
            } else {
                format!("for text, write \"{root}\"")
            };
            (
                format!("`{root}` on its own refers to nothing"),
                advice,
                suggestion.clone(),
            )
        }
    };
    let written = match problem {
        ReferenceProblem::Undeclared { name, .. } | ReferenceProblem::InCheck { name, .. } => {
            name.clone()
        }
        ReferenceProblem::NoSuchMember { root, name, .. } => format!("{root}.{name}"),
        ReferenceProblem::OutOfScope { root, .. } | ReferenceProblem::Incomplete { root, .. } => {
            root.to_string()
        }
    };
    let draft = Draft::new(cx.at_site(event.site), message);
    Some(match replacement.zip(Code::of(cx, event)) {
        // Terraform checks references before anything else, so no input worked before.
        Some((name, code)) => {
            let safety = safety_of_renaming(&written, &name);
            code.rewrite(|_| name.clone())
                .offer(draft.help(did_you_mean(&name)), safety, "")
        }
        None => draft.help(advice),
    })
}

fn undeclared(kind: NameKind, name: &str) -> (String, String) {
    let parts: Vec<&str> = name.rsplitn(3, '.').collect();
    let (last, before) = (parts[0], parts.get(1).copied().unwrap_or_default());
    let declaration = match kind {
        NameKind::Variable => format!("variable \"{last}\" {{}}"),
        NameKind::Local => format!("locals {{ {last} = ... }}"),
        NameKind::Module => format!("module \"{last}\" {{ ... }}"),
        NameKind::Resource(ResourceMode::Data) => format!("data \"{before}\" \"{last}\" {{ ... }}"),
        NameKind::Resource(ResourceMode::Ephemeral) => {
            format!("ephemeral \"{before}\" \"{last}\" {{ ... }}")
        }
        NameKind::Resource(_) => format!("resource \"{before}\" \"{last}\" {{ ... }}"),
        NameKind::Iterator => {
            let advice = "an iterator is named after its dynamic block, or by that block's `iterator` argument";
            return (
                format!("no dynamic block around this has the iterator `{before}`"),
                advice.to_owned(),
            );
        }
    };
    (
        format!("`{name}` is not declared in this module"),
        format!("correct the name, or add {declaration}"),
    )
}
