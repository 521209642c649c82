//! The shares and the gaps of each root and of the whole run.

use std::io::{self, Write};

use serde::Serialize;
use tflint_engine::Report;
use tflint_engine::coverage::{Gap, GapKind, Share, Shares, Tally};

use super::summary::counted;
use super::{Printing, could_not_start, json, plain};

pub fn write_text(report: &Report, printing: &Printing, out: &mut dyn Write) -> io::Result<()> {
    if could_not_start(report) {
        return Ok(());
    }
    let coverage = &report.summary.coverage;
    let roots = coverage.by_root();
    let mut lines = Vec::new();
    for (root, tally) in &roots {
        let heading = format!("Root {}", path_or_dot(printing, root));
        lines.push(format!("{heading}: {}", describe_shares(tally.shares)));
        lines.extend(describe_gaps(&tally.gaps, printing));
        lines.push(String::new());
    }
    let total = coverage.total();
    lines.push(format!("In total: {}", describe_shares(total.shares)));
    if roots.len() != 1 {
        lines.extend(count_gaps(&total.gaps));
    }
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "{}", plain::line(line)))
}

fn describe_shares(shares: Shares) -> String {
    let describe = |share: Share, noun| match share.total {
        0 => format!("no {noun}s"),
        total => format!(
            "{} of {} ({}%)",
            share.checked,
            counted(total, noun),
            share.percent()
        ),
    };
    format!(
        "checked {}, {}, {} and {}",
        describe(shares.resources, "resource"),
        describe(shares.calls, "module call"),
        describe(shares.inputs, "input"),
        describe(shares.files, "file"),
    )
}

/// Each reason once, with what it applies to below it.
fn describe_gaps(gaps: &[Gap], printing: &Printing) -> Vec<String> {
    let mut lines = Vec::new();
    for group in gaps.chunk_by(|left, right| left.reason == right.reason) {
        lines.push(describe_reason(group));
        for gap in group {
            let mut parts =
                Vec::from_iter(gap.path.as_ref().map(|path| path_or_dot(printing, path)));
            parts.extend(Some(gap.subject.clone()).filter(|subject| !subject.is_empty()));
            let mut line = format!("    {}", parts.join(": "));
            if gap.count > 1 {
                line += &format!(" ({})", gap.count);
            }
            if let Some(detail) = &gap.detail {
                line += &format!(": {detail}");
            }
            lines.push(line);
        }
    }
    lines
}

fn count_gaps(gaps: &[Gap]) -> impl Iterator<Item = String> {
    gaps.chunk_by(|left, right| left.reason == right.reason)
        .map(describe_reason)
}

/// `group` is not empty, and its gaps have one reason.
fn describe_reason(group: &[Gap]) -> String {
    let wording = group[0].reason.wording();
    let count = group.iter().map(|gap| gap.count).sum();
    let counted = counted(count, kind_name(wording.kind));
    format!("  {counted}: {}; {}", wording.reason, wording.remedy)
}

fn kind_name(kind: GapKind) -> &'static str {
    match kind {
        GapKind::Call => "call",
        GapKind::Resource => "resource",
        GapKind::Input => "input",
        GapKind::File => "file",
        GapKind::Unit => "unit",
        GapKind::Limit => "limit",
    }
}

fn path_or_dot(printing: &Printing, path: &std::path::Path) -> String {
    let shown = printing.path(path);
    if shown.is_empty() {
        ".".to_owned()
    } else {
        shown
    }
}

pub fn write_json(report: &Report, printing: &Printing, mut out: &mut dyn Write) -> io::Result<()> {
    let coverage = &report.summary.coverage;
    let root = |(directory, tally)| JsonRoot {
        directory: path_or_dot(printing, directory),
        tally: JsonTally::new(tally, printing),
    };
    let error = |error| json::Error::new(error, printing);
    let document = Document {
        roots: coverage.by_root().into_iter().map(root).collect(),
        total: JsonTally::new(coverage.total(), printing),
        errors: report.errors.iter().map(error).collect(),
    };
    json::write_value(&document, &mut out)
}

#[derive(Serialize)]
struct Document {
    roots: Vec<JsonRoot>,
    total: JsonTally,
    errors: Vec<json::Error>,
}

#[derive(Serialize)]
struct JsonRoot {
    directory: String,
    #[serde(flatten)]
    tally: JsonTally,
}

#[derive(Serialize)]
struct JsonTally {
    #[serde(flatten)]
    shares: JsonShares,
    gaps: Vec<JsonGap>,
}

#[derive(Serialize)]
pub struct JsonShares {
    resources: JsonShare,
    calls: JsonShare,
    inputs: JsonShare,
    files: JsonShare,
}

#[derive(Serialize)]
struct JsonShare {
    checked: usize,
    total: usize,
    percent: usize,
}

#[derive(Serialize)]
struct JsonGap {
    kind: &'static str,
    code: &'static str,
    subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    count: usize,
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    remedy: &'static str,
}

impl JsonTally {
    fn new(tally: Tally, printing: &Printing) -> JsonTally {
        let gap = |gap: Gap| {
            let wording = gap.reason.wording();
            JsonGap {
                kind: kind_name(wording.kind),
                code: wording.code,
                subject: gap.subject,
                path: gap.path.map(|path| path_or_dot(printing, &path)),
                count: gap.count,
                reason: wording.reason,
                detail: gap.detail,
                remedy: wording.remedy,
            }
        };
        JsonTally {
            shares: JsonShares::new(tally.shares),
            gaps: tally.gaps.into_iter().map(gap).collect(),
        }
    }
}

impl JsonShares {
    pub fn new(shares: Shares) -> JsonShares {
        let share = |share: Share| JsonShare {
            checked: share.checked,
            total: share.total,
            percent: share.percent(),
        };
        JsonShares {
            resources: share(shares.resources),
            calls: share(shares.calls),
            inputs: share(shares.inputs),
            files: share(shares.files),
        }
    }
}
