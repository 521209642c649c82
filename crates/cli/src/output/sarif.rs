//! SARIF 2.1.0, with what GitHub code scanning requires.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tflint_engine::{
    Diagnostic, Fix, Position, Range, Report, Rule, RunError, Severity, relative_path,
};

use super::wording::{advice, causes, safety_name};
use super::{Printing, could_not_start, fingerprinted, json};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub's limit for a rule's descriptions.
const MAX_DESCRIPTION_CHARACTERS: usize = 1024;
const ENCODED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: Value,
    column_kind: &'static str,
    /// An empty list would tell a code host to close every alert.
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Results<'a>>,
}

/// Serialized one at a time, so that a large report is never in memory twice.
struct Results<'a> {
    report: &'a Report,
    root: &'a Path,
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let results = fingerprinted(self.report, self.root)
            .map(|(it, fingerprint)| result(it, &fingerprint, self.root));
        serializer.collect_seq(results)
    }
}

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let rules: Value = printing.rules.iter().map(|it| rule(it)).collect();
    let notifications: Value = report
        .errors
        .iter()
        .map(|error| notification(error, printing))
        .collect();
    let run = Run {
        tool: json!({ "driver": { "name": "tflint-rs", "version": env!("CARGO_PKG_VERSION"), "rules": rules } }),
        invocations: json!([{ "executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications }]),
        column_kind: "unicodeCodePoints",
        results: (!could_not_start(report)).then_some(Results {
            report,
            root: printing.root,
        }),
    };
    json::write_value(
        &Log {
            schema: SCHEMA,
            version: "2.1.0",
            runs: [run],
        },
        out,
    )
}

fn rule(rule: &Rule) -> Value {
    let summary: String = rule
        .summary()
        .chars()
        .take(MAX_DESCRIPTION_CHARACTERS)
        .collect();
    let first_sentence = summary
        .split_inclusive(". ")
        .next()
        .unwrap_or_default()
        .trim_end();
    json!({
        "id": rule.name,
        "shortDescription": { "text": first_sentence },
        "fullDescription": { "text": summary },
        "help": { "text": format!("{summary} For examples, run `tflint-rs explain {}`.", rule.name), "markdown": rule.page },
    })
}

fn result(diagnostic: &Diagnostic, fingerprint: &str, root: &Path) -> Value {
    let mut lines = vec![literal(&diagnostic.message)];
    let mut related = Vec::new();
    for (id, (range, text)) in (1..).zip(causes(diagnostic)) {
        // GitHub shows a related location only if the message links to it.
        lines.push(format!(
            "[{}]({id})",
            literal(text)
                .replace('\\', "\\\\")
                .replace('[', "\\[")
                .replace(']', "\\]")
        ));
        related
            .push(json!({ "id": id, "physicalLocation": physical(range, root), "message": { "text": literal(text) } }));
    }
    lines.extend(advice(diagnostic).map(|text| literal(&text)));
    json!({
        "ruleId": diagnostic.rule.name,
        "level": match diagnostic.severity {
            Severity::Notice => "note",
            other => other.name(),
        },
        "message": { "text": lines.join("\n") },
        "locations": [{ "physicalLocation": physical(&diagnostic.primary.range, root) }],
        "relatedLocations": related,
        "fixes": diagnostic.fix.iter().filter(|it| !it.edits.is_empty()).map(|it| fix(it, root)).collect::<Value>(),
        "partialFingerprints": { "tflint-rs/v1": fingerprint },
    })
}

fn fix(fix: &Fix, root: &Path) -> Value {
    let mut files: BTreeMap<&Path, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        let replacement = json!({ "deletedRegion": region(edit.range.start, edit.range.end), "insertedContent": { "text": edit.text } });
        files
            .entry(&edit.range.source.path)
            .or_default()
            .push(replacement);
    }
    let change = |(path, replacements)| json!({ "artifactLocation": artifact(path, root), "replacements": replacements });
    json!({
        "description": { "text": literal(&fix.title) },
        "artifactChanges": files.into_iter().map(change).collect::<Value>(),
        "properties": { "safety": safety_name(fix.safety) },
    })
}

fn notification(error: &RunError, printing: &Printing) -> Value {
    let location = |path: &Path| {
        let mut physical = json!({ "artifactLocation": artifact(path, printing.root) });
        if let Some(at) = error.position {
            physical["region"] = region(at, at);
        }
        json!({ "physicalLocation": physical })
    };
    let text = literal(&printing.at_root().error(error));
    json!({ "level": "error", "message": { "text": text }, "locations": error.path.as_deref().map(location).as_slice() })
}

fn physical(range: &Range, root: &Path) -> Value {
    json!({ "artifactLocation": artifact(&range.source.path, root), "region": region(range.start, range.end) })
}

fn artifact(path: &Path, root: &Path) -> Value {
    let path = relative_path(path, root);
    let segments = path
        .iter()
        .map(|name| percent_encode(name.as_encoded_bytes(), ENCODED_IN_URIS).to_string());
    json!({ "uri": segments.collect::<Vec<_>>().join("/"), "uriBaseId": "%SRCROOT%" })
}

fn region(start: Position, end: Position) -> Value {
    json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
}

/// Keeps text from reading as a link, `[a](b)`, or a placeholder, `{0}`.
///
/// SARIF doubles a brace to escape it, but many viewers show both. Text in which no brace can be misread is left alone,
/// so that code in it can be pasted.
fn literal(text: &str) -> String {
    let text = text.replace("](", "] (");
    let is_ambiguous = text
        .as_bytes()
        .windows(2)
        .any(|pair| matches!(pair, [b'{', b'{' | b'0'..=b'9'] | b"}}"));
    if is_ambiguous {
        text.replace('{', "{{").replace('}', "}}")
    } else {
        text
    }
}
