//! Every event that the evaluator raises is worded by some rule, so none is dropped in silence.

use std::collections::BTreeSet;

use tflint_engine::{Check, Checker, Context, Settings};
use tflint_infer::Problem;
use tflint_module::Disk;
use tflint_rule_api::OptionsByRule;

use crate::{Project, pages, spec};

const PROBLEMS: &str = include_str!("../../../crates/infer/src/problem.rs");
/// Two never leave the evaluator, and `Worded` names its rule itself.
const EXEMPT: [&str; 3] = ["Hazard", "Observed", "Worded"];

/// The name that a variant's declaration, or its debug form, starts with.
fn variant(text: &str) -> &str {
    text.split(|character: char| !character.is_alphanumeric())
        .next()
        .unwrap()
}

fn declared_variants() -> BTreeSet<String> {
    let (_, rest) = PROBLEMS.split_once("pub enum Problem {").unwrap();
    let (body, _) = rest.split_once("\n}").unwrap();
    let names = body
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .map(variant);
    names
        .filter(|name| !name.is_empty() && !EXEMPT.contains(name))
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_event_has_a_rule() {
    let mut examples: Vec<String> = spec::examples()
        .into_iter()
        .map(|example| example.text)
        .collect();
    examples.extend(pages::bad_examples());
    let mut unseen = declared_variants();
    let mut unworded = Vec::new();
    for text in examples {
        let project = Project::new(&text, "");
        let settings = Settings::plain(&project.root);
        let checker = Checker::new(&settings, &Disk, tflint_rules::all());
        let (group, _) = checker.analyse_with_callers(&project.root);
        let options = OptionsByRule::default();
        for event in group
            .program
            .ids()
            .flat_map(|id| group.program.findings(id))
        {
            let cx = Context::new(&group.program, event.site.module, &options, &project.root);
            let mut rules = tflint_rules::all().iter();
            let description = format!("{:?}", event.problem);
            let is_worded = rules.any(|rule| match (&event.problem, &rule.check) {
                (Problem::Worded(problem), _) => problem.rule == rule.name,
                (_, Check::Event(word)) => word(&cx, &event).is_some(),
                _ => false,
            });
            if !is_worded {
                unworded.push(format!("{description} in:\n{text}"));
            }
            unseen.remove(variant(&description));
        }
    }
    assert!(unworded.is_empty(), "no rule words {}", unworded.join("\n"));
    assert!(
        unseen.is_empty(),
        "no rule's page and nothing in testdata/spec raises {unseen:?}"
    );
}
