//! What a run found, and what it could not look at.

use std::io::{self, Write};

use serde::Serialize;
use tflint_engine::coverage::{Coverage, GapReason};
use tflint_engine::{Report, Safety, Severity};

use super::wording::fix_flags;
use super::{Printing, could_not_start, plain, remaining};

/// A list in the summary names this many, and counts the rest.
const MAX_NAMES: usize = 5;

/// A fixed finding counts only as fixed.
#[derive(Serialize)]
pub struct Counts {
    errors: usize,
    warnings: usize,
    notices: usize,
    fixed: usize,
    safe_fixes: usize,
    unsafe_fixes: usize,
}

impl Counts {
    pub fn of(report: &Report) -> Counts {
        let at = |severity| {
            remaining(report)
                .filter(|it| it.severity == severity)
                .count()
        };
        let fixes = |safety| {
            remaining(report)
                .filter_map(|it| it.fix.as_ref())
                .filter(|fix| fix.safety == safety && fix.is_verified())
                .count()
        };
        Counts {
            errors: at(Severity::Error),
            warnings: at(Severity::Warning),
            notices: at(Severity::Notice),
            fixed: report.diagnostics.iter().filter(|it| it.is_fixed()).count(),
            safe_fixes: fixes(Safety::Safe),
            unsafe_fixes: fixes(Safety::Unsafe),
        }
    }
}

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    lines(report, printing)
        .iter()
        .try_for_each(|line| writeln!(out, "{}", plain::line(line)))
}

/// Empty when nothing was checked, so that a failure to run never reads as a clean result.
fn lines(report: &Report, printing: &Printing) -> Vec<String> {
    let (summary, counts) = (&report.summary, Counts::of(report));
    if could_not_start(report) {
        return Vec::new();
    }
    let levels = [
        (counts.errors, "error"),
        (counts.warnings, "warning"),
        (counts.notices, "notice"),
    ];
    let found: Vec<String> = levels
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(n, noun)| counted(*n, noun))
        .collect();
    let mut lines = vec![format!(
        "Checked {} ({}): {}{}.",
        counted(summary.modules, "module"),
        counted(summary.files, "file"),
        if found.is_empty() {
            "no findings".to_owned()
        } else {
            listed(found)
        },
        if counts.fixed > 0 {
            format!(" left, {} fixed", counts.fixed)
        } else {
            String::new()
        },
    )];
    let mut add = |count: usize, line: String| lines.extend((count > 0).then_some(line));

    let safe = counts.safe_fixes;
    add(
        safe,
        format!(
            "{} can be fixed safely with {}.",
            counted(safe, "finding"),
            fix_flags(Safety::Safe)
        ),
    );
    let (count, flags) = (counts.unsafe_fixes, fix_flags(Safety::Unsafe));
    add(
        count,
        format!(
            "{} can be fixed with {flags}, which may change a value or a type.",
            counted(count, "finding")
        ),
    );
    let fixes = remaining(report).filter_map(|diagnostic| diagnostic.fix.as_ref());
    let untried: Vec<Safety> = fixes
        .filter(|fix| !fix.is_verified())
        .map(|fix| fix.safety)
        .collect();
    let flags = fix_flags(untried.iter().copied().max().unwrap_or(Safety::Safe));
    add(
        untried.len(),
        format!(
            "{} may have a fix, which {flags} would try.",
            counted(untried.len(), "finding")
        ),
    );
    add(
        summary.baselined,
        format!(
            "The baseline hides {}.",
            counted(summary.baselined, "finding")
        ),
    );

    let shares = summary.coverage.shares();
    add(
        shares.resources.total + shares.calls.total,
        describe_coverage(&summary.coverage),
    );
    add(
        summary.limited_modules.len(),
        format!("Partly checked: {}.", limits_reached(report, printing)),
    );
    add(
        report.errors.len(),
        format!(
            "The check is incomplete: {} occurred.",
            counted(report.errors.len(), "failure")
        ),
    );
    lines
}

/// The two shares, and the command that would raise them.
fn describe_coverage(coverage: &Coverage) -> String {
    let shares = coverage.shares();
    let gaps = || coverage.modules.iter().flat_map(|module| &module.gaps);
    let has = |reasons: &[GapReason]| gaps().any(|gap| reasons.contains(&gap.reason));
    let advice = if has(&[GapReason::ModuleDamaged, GapReason::SchemaDamaged]) {
        " Part of the cache is damaged; `tflint-rs fetch` mends it."
    } else if has(&[GapReason::ModuleNotFetched, GapReason::SchemaNotFetched]) {
        " `tflint-rs fetch` brings what is missing, and `tflint-rs coverage` lists it."
    } else if has(&[GapReason::NeighbouringSchema]) {
        " `tflint-rs fetch` brings the exact schemas."
    } else if shares.resources.percent().min(shares.calls.percent()) < 100 {
        " `tflint-rs coverage` lists the rest."
    } else {
        ""
    };
    format!(
        "Coverage: checked {}% of resources and {}% of module calls.{advice}",
        shares.resources.percent(),
        shares.calls.percent()
    )
}

/// "`a` and `b`, where evaluation reached a limit".
pub fn limits_reached(report: &Report, printing: &Printing) -> String {
    let modules = report.summary.limited_modules.iter();
    let names = modules.map(|path| format!("`{}`", printing.path(path)));
    format!(
        "{}, where evaluation reached a limit",
        listed(names.collect())
    )
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn listed(mut names: Vec<String>) -> String {
    if names.len() > MAX_NAMES {
        let rest = names.split_off(MAX_NAMES).len();
        names.push(format!("{rest} more"));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        last
    } else {
        format!("{} and {last}", names.join(", "))
    }
}
