//! What several formats say about a finding in the same words.

use tflint_engine::{Diagnostic, Range, Rule, Safety, Severity};

use super::Printing;

/// The other places that a finding speaks of: its related labels, then the callers that have none.
pub fn causes(diagnostic: &Diagnostic) -> impl Iterator<Item = (&Range, &str)> {
    let related = diagnostic
        .related
        .iter()
        .map(|label| (&label.range, label.text.as_str()));
    let is_labelled = |caller: &Range| {
        diagnostic
            .related
            .iter()
            .any(|it| it.range.span == caller.span && it.range.source.path == caller.source.path)
    };
    related.chain(
        diagnostic
            .callers
            .iter()
            .filter(move |it| !is_labelled(it))
            .map(|range| (range, "passed here")),
    )
}

/// What follows the code: the notes, the help and the fix on offer.
pub fn advice(diagnostic: &Diagnostic) -> impl Iterator<Item = String> {
    let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
    let verified = diagnostic.fix.iter().filter(|fix| fix.is_verified());
    let fix = verified.map(|fix| match &diagnostic.help {
        Some(help) if help.ends_with(&fix.title) => {
            format!("fix: {} does this", fix_flags(fix.safety))
        }
        _ => format!("fix: {} ({})", fix.title, fix_flags(fix.safety)),
    });
    diagnostic.notes.iter().cloned().chain(help).chain(fix)
}

/// The labels and the advice, for a format that shows no code.
pub fn details(diagnostic: &Diagnostic, printing: &Printing) -> impl Iterator<Item = String> {
    let labels = [(&diagnostic.primary.range, diagnostic.primary.text.as_str())]
        .into_iter()
        .chain(causes(diagnostic));
    let labels = labels.filter(|(_, text)| !text.is_empty());
    labels
        .map(|(range, text)| format!("{}: {text}", printing.place(range)))
        .chain(advice(diagnostic))
}

pub fn fix_flags(safety: Safety) -> &'static str {
    match safety {
        Safety::Safe => "--fix",
        Safety::Unsafe => "--fix --unsafe-fixes",
    }
}

pub fn safety_name(safety: Safety) -> &'static str {
    match safety {
        Safety::Safe => "safe",
        Safety::Unsafe => "unsafe",
    }
}

/// Where the rule's page is in the repository of tflint-rs.
pub fn page_path(rule: &Rule) -> String {
    format!(
        "rules/src/{}{}.md",
        if rule.style().is_some() { "style/" } else { "" },
        rule.name
    )
}

/// TFLint's spelling in JSON and Checkstyle.
pub fn tflint_level(severity: Severity) -> &'static str {
    match severity {
        Severity::Notice => "info",
        other => other.name(),
    }
}

/// TFLint's spelling in the compact format and JUnit.
pub fn capitalized_level(severity: Severity) -> &'static str {
    match severity {
        Severity::Notice => "Notice",
        Severity::Warning => "Warning",
        Severity::Error => "Error",
    }
}
