//! GitHub Actions workflow commands, which become annotations.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use tflint_engine::{Diagnostic, Position, Report, Severity};

use super::wording::details;
use super::{Printing, plain, remaining, summary};

/// The gravest come first, since a step shows only its first few annotations.
pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let printing = &printing.at_root();
    for error in &report.errors {
        let extent = error.position.map(|at| (at, at));
        let place = error
            .path
            .as_deref()
            .map(|path| place(printing, path, extent))
            .unwrap_or_default();
        annotate(
            Severity::Error,
            &place,
            "tflint-rs",
            &plain::lines(&printing.error(error)),
            out,
        )?;
    }
    let mut diagnostics: Vec<&Diagnostic> = remaining(report).collect();
    diagnostics.sort_by_key(|diagnostic| Reverse(diagnostic.severity));
    for diagnostic in diagnostics {
        let (range, rule) = (&diagnostic.primary.range, diagnostic.rule.name);
        // The log shows the message without the properties, so it repeats them.
        let heading = plain::line(&format!(
            "{}: {} ({rule})",
            printing.place(range),
            diagnostic.message
        ));
        let lines: Vec<String> = [heading]
            .into_iter()
            .chain(details(diagnostic, printing).map(|it| plain::lines(&it)))
            .collect();
        let place = place(printing, &range.source.path, Some((range.start, range.end)));
        annotate(diagnostic.severity, &place, rule, &lines.join("\n"), out)?;
    }
    summary::write(report, printing, out)
}

fn annotate(
    severity: Severity,
    place: &str,
    title: &str,
    message: &str,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(
        out,
        "::{} {place}title={title}::{}",
        severity.name(),
        escape_data(message)
    )
}

/// Properties, each with a comma after it. There are none for what is not a file, such as a `--var`.
fn place(printing: &Printing, path: &Path, extent: Option<(Position, Position)>) -> String {
    if !path.is_absolute() {
        return String::new();
    }
    let file = escape_data(&plain::line(&printing.path(path)))
        .replace(':', "%3A")
        .replace(',', "%2C");
    match extent {
        None => format!("file={file},"),
        // GitHub accepts columns only within one line.
        Some((start, end)) if start.line != end.line => {
            format!("file={file},line={},endLine={},", start.line, end.line)
        }
        Some((Position { line, column }, end)) => {
            format!(
                "file={file},line={line},endLine={line},col={column},endColumn={},",
                end.column
            )
        }
    }
}

fn escape_data(plain_text: &str) -> String {
    plain_text.replace('%', "%25").replace('\n', "%0A")
}
