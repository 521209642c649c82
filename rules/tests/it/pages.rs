//! Runs the examples on every rule's page.
//!
//! - `hcl bad` gives a finding of the rule. `text bad` stands in for what no file can show.
//! - `hcl fixed` is what all fixes make of the bad example before it. Files that do not change may be left out.
//! - `hcl good` gives no finding of the rule, and no error or warning of a type rule.
//! - `toml config` is the `.tflint-rs.toml` of the examples after it.

use tflint_engine::settings::Flags;
use tflint_engine::{Diagnostic, Report, Rule, Safety, Severity};

use crate::{Project, split_files};

const FENCE: &str = "```";

#[test]
fn every_page_is_true() {
    let failures: Vec<String> = tflint_rules::all()
        .iter()
        .flat_map(|rule| failures_of(rule))
        .collect();
    assert!(
        failures.is_empty(),
        "{} failures:\n\n{}\n",
        failures.len(),
        failures.join("\n\n")
    );
}

pub(crate) fn bad_examples() -> impl Iterator<Item = String> {
    let all = tflint_rules::all()
        .iter()
        .flat_map(|rule| fences(rule.page));
    all.filter(|fence| fence.kind == "hcl bad")
        .map(|fence| fence.text)
}

struct Fence {
    kind: &'static str,
    line: usize,
    text: String,
}

fn fences(page: &'static str) -> Vec<Fence> {
    let (mut fences, mut lines) = (Vec::new(), page.lines().zip(1..));
    while let Some((kind, line)) =
        lines.find_map(|(text, line)| Some((text.strip_prefix(FENCE)?.trim(), line)))
    {
        let body = lines
            .by_ref()
            .map(|(text, _)| text)
            .take_while(|text| *text != FENCE);
        fences.push(Fence {
            kind,
            line,
            text: body.flat_map(|text| [text, "\n"]).collect(),
        });
    }
    fences
}

fn failures_of(rule: &'static Rule) -> Vec<String> {
    let fences = fences(rule.page);
    let mut examples = Examples {
        rule,
        configuration: "",
        last_bad: None,
        offers_fix: false,
    };
    let mut failures: Vec<String> = Vec::new();
    for fence in &fences {
        failures.extend(
            examples
                .run(fence)
                .err()
                .map(|it| format!("{}.md:{}: {it}", rule.name, fence.line)),
        );
    }
    let has = |kind: &str| fences.iter().any(|fence| fence.kind == kind);
    let summary = rule.summary();
    let requirements = [
        (
            rule.page.lines().next() == Some(&format!("# {}", rule.name)),
            "a heading with its name",
        ),
        (
            !summary.is_empty() && !summary.starts_with(['#', '|']) && !summary.contains(FENCE),
            "a summary paragraph",
        ),
        (has("hcl bad") || has("text bad"), "a bad example"),
        (has("hcl good") || has("text bad"), "a good example"),
        (
            has("hcl fixed") || !examples.offers_fix,
            "an example of the fix that it offers",
        ),
        (
            rule.page.contains("safe") || !examples.offers_fix,
            "a word on whether its fix is safe",
        ),
    ];
    let unmet = requirements.into_iter().filter(|(is_met, _)| !is_met);
    failures.extend(unmet.map(|(_, part)| format!("{}.md: the page lacks {part}", rule.name)));
    failures
}

/// What the fences so far leave for those that follow.
struct Examples<'a> {
    rule: &'static Rule,
    configuration: &'a str,
    last_bad: Option<Project>,
    offers_fix: bool,
}

impl<'a> Examples<'a> {
    fn run(&mut self, fence: &'a Fence) -> Result<(), String> {
        match fence.kind {
            "toml config" => {
                self.configuration = &fence.text;
                Ok(())
            }
            "hcl bad" => self.bad(&fence.text),
            "hcl fixed" => self.fixed(&fence.text),
            "hcl good" => self.good(&fence.text),
            kind if kind.starts_with("hcl") => {
                Err("an `hcl` fence must be `bad`, `fixed` or `good`".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn bad(&mut self, text: &str) -> Result<(), String> {
        self.last_bad = None;
        let project = Project::new(text, self.configuration);
        let report = self.check(&project)?;
        let own: Vec<&Diagnostic> = report
            .diagnostics
            .iter()
            .filter(|it| it.rule.name == self.rule.name)
            .collect();
        self.offers_fix |= own.iter().any(|it| it.fix.is_some());
        self.last_bad = Some(project);
        if own.is_empty() {
            return Err(format!(
                "the bad example gives no finding of this rule{}",
                listed(&report.diagnostics)
            ));
        }
        Ok(())
    }

    fn fixed(&mut self, text: &str) -> Result<(), String> {
        let project = self
            .last_bad
            .take()
            .ok_or("no working bad example comes before this fixed one")?;
        let mut expected = project.files.clone();
        expected.extend(split_files(text));
        let actual = project.fixed(self.flags(), Safety::Unsafe);
        if actual == project.files {
            return Err("no fix changes the bad example".to_owned());
        }
        match expected
            .iter()
            .find(|(name, text)| actual.get(*name) != Some(text))
        {
            Some((name, _)) => Err(format!(
                "the fixes make this of {name}:\n{}",
                actual.get(name).map_or("", |it| it)
            )),
            None => Ok(()),
        }
    }

    fn good(&self, text: &str) -> Result<(), String> {
        let mut unwanted = self
            .check(&Project::new(text, self.configuration))?
            .diagnostics;
        unwanted.retain(|it| {
            it.rule.name == self.rule.name
                || it.rule.style().is_none() && it.severity > Severity::Notice
        });
        if unwanted.is_empty() {
            Ok(())
        } else {
            Err(format!(
                "the good example has findings{}",
                listed(&unwanted)
            ))
        }
    }

    fn check(&self, project: &Project) -> Result<Report, String> {
        let report = project.check(self.flags());
        match report.errors.first() {
            Some(error) => Err(format!("the example cannot be checked: {error}")),
            None => Ok(report),
        }
    }

    /// On a style rule's page it is the only style rule that is on.
    fn flags(&self) -> Flags {
        let style_rules = tflint_rules::all()
            .iter()
            .filter(|it| it.style().is_some() && self.rule.style().is_some());
        let (enabled_rules, disabled_rules) = style_rules
            .map(|it| it.name.to_owned())
            .partition(|name| name == self.rule.name);
        Flags {
            enabled_rules,
            disabled_rules,
            ..Flags::default()
        }
    }
}

fn listed(diagnostics: &[Diagnostic]) -> String {
    let line = |it: &Diagnostic| {
        format!(
            "\n  line {}: {} ({})",
            it.primary.range.start.line, it.message, it.rule.name
        )
    };
    diagnostics.iter().map(line).collect()
}
